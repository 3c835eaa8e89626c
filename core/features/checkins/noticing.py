"""Noticing what is worth asking about later: plans, and dates that come back each year."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta, tzinfo

from core.features.checkins.notes import Noticed
from core.features.checkins.subjects import Subject, subject_in, subjects
from core.language.dates.find import MAX_TEXT, Mention, aligned, mentions, with_context
from core.language.dates.parts import Parts
from core.language.dates.resolve import guess
from core.language.dates.schedule import wall_clock
from core.language.text import fold
from core.render.renderer import COMFORT
from core.store.checkins import HardMoment, Note, Plan, Yearly
from core.store.record import Record
from core.understanding.arc import STREAK_GAP

HARD_FROM = 0.5
SURE_FROM, SURE_AFTER_TURNS = 0.65, 3  # a reading's confidence, or low turns running
QUOTE_LIMIT = 200
FURTHEST_PLAN = timedelta(days=366)

_SENTENCE = re.compile(r"(?:[^.!?;。\n]|\.(?=\w)|(?<=[ap]\.m)\.)+[.!?;。]?")
_CLAUSE = re.compile(r".(?:(?!,(?! ?\d)| and (?=i\b|my\b|an? |then)| but ).)+")
_AHEAD = re.compile(r"\b(?:have|has|got|is|going|later|about to|tomorrow)\b|'s|'m|[要有得去是]")
_OVER = re.compile(
    r"\b(?:had|went|was|were|did|finished|passed|failed|bombed|aced|missed|got back)\b"
    r"|完(?![全成美整蛋])|[过砸挂]了|结束了|[考面]得"
)
_WENT = re.compile(
    r"\bit went\b|\bi (?:got the job|passed|failed|didn'?t go(?! to ))\b|(?<!\bi )\bjust left\b"
    r"|考过了|面过了|拿到offer|没去成?\W*$"
)
_REMINDS = re.compile(r"\bremind|提醒")
_ARRANGED = re.compile(r"\b(?:is|will|have an?|invited|offered|booked|scheduled|coming up)\b")
_UNREAL = re.compile(
    r"\b(?:if i|wish i|imagine|suppose|pretend|no(?! (?:idea|clue|time|way))|(?:don'?t|do not"
    r"|won'?t) have)\b|如果|假如"
    r"|要是|没有(?!准备|复习|信心|把握)|不用"
)
_OFF = re.compile(
    r"\b(?:cancell?ed|called off|not happening|fell through|is off|no longer"
    r"|not going(?! to (?!the|my))|(?:moved|pushed) (?:back|to|up|forward|it|my|the)"
    r"|postponed|rescheduled|put off|brought forward)\b"
    r"|取消|不去了|不用去|黄了|推迟|延期|改期|改[到在成]|提前到|挪到"
)
_NOT_OFF = re.compile(
    r"(?:\b(?:not|if|hope|wish|never)|n't)\b[^,.]{0,25}$|(?:没有?|不会|希望|如果)被?$"
)
_NEW_TIME = re.compile(r"\b(?:to|until|till|for|now)\b|[到在成]")
_RELATIVES = (
    "mum|mom|mother|dad|father|sister|brother|wife|husband|partner|girlfriend|boyfriend|son"
    "|daughter|grandma|grandmother|grandpa|grandfather|best friend|friend|dog|cat"
)
_RELATIVES_ZH = (
    "妈妈?|爸爸?|姐姐?|妹妹?|哥哥?|弟弟?|老婆|老公|女朋友|男朋友|对象|儿子|女儿"
    "|奶奶|爷爷|外婆|外公|闺蜜|朋友|猫|狗"
)
_WHOSE = re.compile(
    rf"(?:\bmy |^\W*)(?:little |big |baby )?({_RELATIVES})(?:'s|s\b| has| is| will| turns)"
    rf"|({_RELATIVES_ZH})"
    r"(?=的|要|有|过|生日|忌日|做|去|[今明后下周这\d])"
)
_OTHERS = re.compile(
    r"\b(?:your|his|her(?! (?:to|on|at|in|for|tomorrow|tonight)\b)"
    r"|their|(?:you|he|she|they)(?: have| has|'ve|'s|'re| are| is)"
    r"|(?!(?:it|that|there|what|today|tomorrow|let|here|\w+day)'s)\w+'s(?! (?:on|at|in|to\w+"
    r"|next|this)\b)"
    r"|my (?:boss|colleague|coworker|roommate|neighbou?r) (?:has|is))\b"
    r"|(?<![和跟与给陪])(?:[你他她]们?|同事|同学|室友|老板)(?![们好说让叫约通])"
)
_SELF = re.compile(r"\b(?:i|my|we|our)\b|我")
_YEARLY = re.compile(
    r"(?P<loss>anniversary of [^.]{0,30}(?:death|passing|losing)|忌日|祭日)"
    r"|(?P<birthday>\b(?:birthday|b-?day|i was born|i turn \d\d)\b|生日|出生)"
    r"|(?P<anniversary>\banniversary\b|纪念日)"
)


def hard_moment(record: Record, now: datetime) -> HardMoment | None:
    """A turn that calls for a gentle word the next day. Tiredness and quarrels don't."""
    verdict, emotion, route = record.safety, record.emotion, record.route
    if verdict and verdict.category == "self_harm" and not verdict.about_other:
        return HardMoment(at=now, serious=True)
    if not emotion or not route or emotion.primary == "tired" or record.event == "argument":
        return None
    hurting = route.name in COMFORT and emotion.valence == "negative"
    # A reply to a wrong guess is soon forgotten. Sympathy the next day is not.
    before = record.arc_before
    running = before.negative_turns if before.as_of and now - before.as_of < STREAK_GAP else 0
    sure = emotion.confidence >= SURE_FROM or running + 1 >= SURE_AFTER_TURNS
    return HardMoment(at=now) if hurting and sure and emotion.intensity >= HARD_FROM else None


def worth_a_look(text: str) -> bool:
    """A cheap test that spares most messages the search for times."""
    plain = fold(text[:MAX_TEXT])
    return bool(subject_in(plain)) or any(sign.search(plain) for sign in (_YEARLY, _OFF, _WENT))


def notice(text: str, now: datetime, zone: tzinfo, known: Sequence[Note] = ()) -> Noticed:
    """What a message adds to, or takes from, the things already ``known`` (oldest first)."""
    added: list[Note] = []
    dropped: list[str] = []
    plans = [note for note in known if isinstance(note, Plan)]
    for quote, clause, times in _statements(text):
        if yearly := _yearly(quote, clause, times, now, zone):
            added.append(yearly)
            continue
        subject = subject_in(clause)
        same = [plan for plan in plans if subject and plan.subject == subject.name]
        off = _OFF.search(clause)
        if off and not _NOT_OFF.search(clause[: off.start()]):
            if not subject and re.match(
                r"\W*(?:but )?(?:it|that|they)\b|.{0,3}(?:取消|改|推迟)", clause
            ):
                same = plans[-1:]
            moved = times if _NEW_TIME.search(clause, off.start()) else []
            if not moved and (day := _start(times[:1], clause, now, zone)):
                same = [plan for plan in same if plan.start.date() == day[0].date()]
            dropped += [plan.key for plan in same[:1]]
            subject = subject or (subjects()[same[0].subject] if same else None)
            if subject and (plan := _plan(subject, quote, clause, moved[-1:], now, zone)):
                added.append(plan)
        elif not subject:
            begun = [plan for plan in plans if plan.start <= wall_clock(now, zone)]
            dropped += [plan.key for plan in begun[-1:] if _WENT.search(clause)]
        elif _OVER.search(clause) and not _ahead(times) and not _ARRANGED.search(clause):
            # They have told how it went, so there is no need to ask.
            dropped += [plan.key for plan in same if _has_begun(plan, wall_clock(now, zone))]
        elif not _UNREAL.search(clause):
            plan = _plan(subject, quote, clause, times, now, zone)
            # Mentioning it again without the hour must not lose the hour.
            if plan and (plan.timed or all(plan.key != old.key for old in same)):
                added.append(plan)
            elif not plan:
                dropped += [old.key for old in same if old.start <= wall_clock(now, zone)]
    return Noticed(tuple(added), tuple(dropped))


def _statements(text: str) -> Iterator[tuple[str, str, list[Mention]]]:
    """Each clause with its times. One that has none borrows from a neighbour about nothing else."""
    folded = aligned(text)
    times = mentions(folded)
    clauses = [
        (sentence, clause, [t for t in times if clause.start() <= t.start < clause.end()])
        for sentence in _SENTENCE.finditer(folded)
        for clause in _CLAUSE.finditer(folded, sentence.start(), sentence.end())
        if not _REMINDS.search(clause[0])  # that time is the reminder's, not the plan's
    ]
    for index, (sentence, clause, own) in enumerate(clauses):
        subject = subject_in(clause[0])
        if subject and (named := subject.pattern.search(clause[0])):
            place = clause.start() + named.end()
            own = sorted(own, key=lambda t: max(t.start - place, place - t.end))
        for _, other, theirs in clauses[index + 1 : index + 2] + clauses[max(0, index - 1) : index]:
            spare = len(other[0]) - sum(t.end - t.start for t in theirs)
            bare = spare <= (14 if other[0].isascii() else 3)
            if bare and not subject_in(other[0]) and not _YEARLY.search(other[0]):
                own = own + theirs
        quote = text[sentence.start() : sentence.end()].strip()[:QUOTE_LIMIT]
        yield quote, clause[0], own


def _has_begun(plan: Plan, local: datetime) -> bool:
    return plan.start <= local if plan.timed else plan.start.date() <= local.date()


def _ahead(times: list[Mention]) -> bool:
    return any(time.parts.days or time.parts.week or time.parts.next_one for time in times)


def _whose(clause: str) -> str | None:
    """Empty for the person's own, a relative's name for theirs, and None for anyone else's."""
    if relative := _WHOSE.search(clause):
        if not re.search("[和跟陪带]我?$", clause[: relative.start()]):
            return relative[1] or relative[2]
        return ""
    other, own = _OTHERS.search(clause), _SELF.search(clause)
    if other and (
        not own
        or other.start() <= own.end() + 1
        or _YEARLY.search(clause, other.end(), other.end() + 12)
    ):
        return None
    return ""


def _start(
    times: list[Mention], clause: str, now: datetime, zone: tzinfo
) -> tuple[datetime, bool] | None:
    parts = Parts()
    for time in times:  # the nearest first; another counts only if it names no other day
        if not (parts.names_day and time.parts.names_day):
            parts = Parts(**(time.parts.given | parts.given))
    parts = with_context(parts, clause)
    if parts.every:
        return None
    timed = parts.names_time
    schedule = guess(parts if timed else parts.but(hour=23, minute=59, exact=True), now, zone)
    if not (parts.names_day or timed) or not schedule or schedule.first(zone) - now > FURTHEST_PLAN:
        return None
    start = wall_clock(schedule.first(zone), zone)
    return (start if timed else start.replace(hour=12, minute=0)), timed


def _plan(
    subject: Subject, quote: str, clause: str, times: list[Mention], now: datetime, zone: tzinfo
) -> Plan | None:
    whose, start = _whose(clause), _start(times, clause, now, zone)
    if whose is None or start is None:
        return None
    today = start[0].date() == wall_clock(now, zone).date()
    if today and not start[1] and not _AHEAD.search(clause):  # "interview today" may be over
        return None
    return Plan(subject=subject.name, start=start[0], timed=start[1], whose=whose, quote=quote)


def _yearly(
    quote: str, clause: str, times: list[Mention], now: datetime, zone: tzinfo
) -> Yearly | None:
    found, whose = _YEARLY.search(clause), _whose(clause)
    if (
        not found
        or not times
        or whose is None
        or re.search(r"party|gift|present|礼物|聚会|派对", clause)
    ):
        return None
    if (
        found.lastgroup == "birthday"
        and not whose
        and not _SELF.search(clause)
        and clause.isascii()
    ):
        return None
    parts = times[0].parts
    if parts.swappable or parts.lunar or not parts.names_day:  # a wrong day is worse than none
        return None
    if parts.past and re.search("yesterday|昨天", clause):
        day: date = wall_clock(now, zone).date() - timedelta(days=1)
    else:
        once = Mention(0, 0, parts.without(frozenset({"year", "every", "hour", "part"})))
        if parts.month and parts.day:
            try:
                day = date(2000, parts.month, parts.day)  # a leap year
            except ValueError:
                return None
        elif start := _start([once], clause, now, zone):
            day = start[0].date()
        else:
            return None
    said = {"kind": found.lastgroup, "month": day.month, "day": day.day}
    return Yearly.model_validate(said | {"whose": whose, "quote": quote})
