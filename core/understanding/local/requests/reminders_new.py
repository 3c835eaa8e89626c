"""Reading a request for a new reminder, timer or message."""

from collections.abc import Iterator
from itertools import islice, pairwise

import regex

from core.language.catalogue import Text
from core.language.dates.find import (
    GAP,
    TimeMention,
    aligned,
    has_stray_time,
    lengths,
    mentions,
    with_context,
    without,
)
from core.language.dates.parts import DAY_FIELDS, Period
from core.language.detection import detect
from core.language.patterns import Match
from core.language.text import HAN
from core.understanding.agenda import Agenda
from core.understanding.local.requests.reminders_matching import rule
from core.understanding.local.requests.reminders_times import (
    as_corrected,
    choose,
    in_task,
    offered,
    timed,
)
from core.understanding.reading import Request

WAKE_UP = Text("wake up")


_MARKS = " \t\n,，:：;；.。、!！?？~～-–—"
_JOINS = f"[{regex.escape(_MARKS)}]*"
_OPENS = regex.compile(r"(?:^|[^\w\s']|\n)\s*$")  # nothing, the end of a clause, or a time
_BESIDE_HAN = regex.compile(rf"(?<=[{HAN}，。]){GAP}+|{GAP}+(?=[{HAN}，。])")
_SENTENCE_END = regex.compile(r"(?<!\b\w|\b[md]rs?)[.!?]+ |[。\n]|(?<=\p{Han})[!?]")
_QUESTION_END = regex.compile(r"\?+ |？")  # not the mark inside a URL
_UNSPOKEN = next(regex.finditer("", ""))  # stands for asking words that are left out
_AFTERTHOUGHT = 60  # characters after its sentence that may still be part of a request
_RATES: dict[str, Period] = {"daily": "day", "weekly": "week", "monthly": "month"}
_SAME_DAY = DAY_FIELDS | {"every", "interval", "zone"}
_MOST_TRIES = 10  # in one message, since each reads its times again
_MOST_TIMES = 12
_LEADS = 12  # a time within this many characters of the asking words comes before the task


def start_of(text: str) -> int | None:
    return next((asks.start() for asks in asking_words(aligned(text))), None)


def spoken(text: str, agenda: Agenda, previous: Request | None = None) -> list[Request]:
    """The request in ordinary words. It may take its day or its task from the ``previous`` one."""
    folded = aligned(text)
    if (asks := next(asking_words(folded), None)) is None:
        return []
    end = _sentence(folded, asks)[1]
    if len(folded) - end > _AFTERTHOUGHT:
        text, folded = text[:end], folded[:end]
    whole = _read(text, asks, agenda, previous)
    for turn in islice(rule("new_subject").finditer(folded, asks.end()), _MOST_TRIES):
        # What follows is no part of it, provided that it says as much without.
        shorter = _read(text[: turn.start()], asks, agenda, previous)
        same_times = [each.parts for each in shorter] == [each.parts for each in whole]
        if same_times and (shorter[0].text or shorter[0].do == "write_to_me" or asks["timer"]):
            return shorter
    return whole


def guessed(text: str, agenda: Agenda) -> list[Request]:
    """Words that speak of being reminded, in no form that is sure to ask for it."""
    folded = aligned(text)
    if not rule("may_ask").search(folded) or rule("only_talk").search(folded):
        return []
    times = mentions(folded)
    ahead = [time for time in times if not time.parts.past]
    for asks in islice(rule("may_ask").finditer(folded), _MOST_TRIES):
        has_task = rule("has_task").match(without(folded, ahead), asks.end())
        if (ahead or (asks["sure"] and not times)) and (asks["needs_task"] is None or has_task):
            return [offered(each) for each in _read(text, asks, agenda, None)]
    return []


def typed(text: str, agenda: Agenda) -> list[Request]:
    """The request where the asking is understood, as it is after ``/remind``."""
    folded = aligned(text)
    asks = rule("command_me").match(folded) or next(asking_words(folded), None)
    if asks is None or (asks.groupdict().get("sure") is None and asks.start()):
        asks = _UNSPOKEN
    return _read(text, asks, agenda, None)


def _sentence(folded: str, asks: Match) -> tuple[int, int]:
    """Where the sentence that holds the asking words starts and ends."""
    following = _SENTENCE_END.search(folded, asks.end())
    return _sentence_start(folded, asks.start()), following.end() if following else len(folded)


def _sentence_start(folded: str, position: int) -> int:
    return max((end.end() for end in _SENTENCE_END.finditer(folded, 0, position)), default=0)


def asking_words(folded: str) -> Iterator[Match]:
    found = list(islice(rule("asks").finditer(folded), _MOST_TRIES))
    times = mentions(folded) if found else []
    hidden = without(folded, times)
    return (asks for asks in found if _is_request(asks, hidden, times))


def _is_request(asks: Match, hidden: str, times: list[TimeMention]) -> bool:
    before, after = hidden[: asks.start()][-20:], hidden[asks.end() :]
    ahead = [time for time in times if not time.parts.past]
    addressed, anywhere = rule("addressed").match(asks[0]), asks["anywhere"] is not None
    opens = addressed or _OPENS.search(before)
    if (rule("reported").search(before) and not addressed) or (anywhere and times and not ahead):
        return False
    plain = asks["sure"] is not None and rule("is_task").match(after)
    if not (opens or anywhere or ahead or plain):
        return False
    if asks["noun"] is None and not asks["writes"] and rule("recalls").match(after):
        return False
    start, end = _sentence(asks.string, asks)
    unasked = asks["noun"] is not None and not rule("asks_you").search(asks[0])
    if unasked and rule("does_it_themselves").search(hidden[start : asks.start()]):
        return False
    starts_clause = addressed or _OPENS.search(before.replace(GAP, "x"))
    repeats = any(time.parts.every for time in ahead)
    if rule("compares").match(after) and not starts_clause and (not opens or repeats):
        return False
    if asks["sure"] is not None:
        return True
    if asks["timer"]:
        return bool(opens) and bool(ahead or _lengths(asks))
    # "Text me" and 叫我 mean other things too, so they need a time beside them.
    if not (addressed or _OPENS.search(before.rstrip(GAP + " "))):
        return False
    ahead = [time for time in ahead if start <= time.start < end]
    gap = 30 if asks["writes"] and addressed else 7  # room for "how it went", or for "again"
    beside = [t for t in ahead if max(t.start - asks.end(), asks.start() - t.end) <= gap]
    if asks["needs_task"] is not None:
        return bool(ahead) and rule("is_task").match(after.lstrip(" " + GAP)) is not None
    if asks["checks"] or (asks["writes"] and asks["inside"]):
        return bool(ahead if addressed else beside)
    return any(t.parts.names_time or (addressed and t.parts.names_day) for t in beside)


def _read(text: str, asks: Match, agenda: Agenda, previous: Request | None) -> list[Request]:
    folded, said = aligned(text), asks.groupdict()
    times = as_corrected(mentions(folded), folded)
    hidden = without(folded, times)
    # The sentence before may hold the time or the task: "I fly at 3. Remind me an hour before."
    own = _sentence(folded, asks)[0]
    floor = _sentence_start(folded, max(own - 1, 0))
    has_own = any(t.start >= own and (t.parts.names_day or t.parts.names_time) for t in times)
    times = [time for time in times if time.start >= (own if has_own else floor)]
    times = [time for time in times if not time.parts.past] or times
    if both := _read_two(text, asks, times, agenda, previous):
        return both
    if said.get("timer") and not any(time.parts.names_time for time in times):
        times = _lengths(asks)[:1] or times
    language = detect(text, agenda.language)
    used, each_time = choose(times, folded, asks)
    rest = without(text, used)
    after = without(folded, used)[asks.end() :]
    partial = not said.get("timer") and bool(rule("more_than_a_time").match(after))
    stray = bool(used) and (partial or has_stray_time(text, used, language))
    has_hour = any(parts.hour is not None or parts.seconds is not None for parts in each_time)
    hidden_hour = not has_hour and any(rule("unknown_hour").match(hidden, t.end) for t in used)
    leads = any(0 <= time.start - asks.end() <= _LEADS for time in used)
    what, from_before = _task(rest, asks, floor, partial or (leads and (stray or hidden_hour)))

    start = floor if from_before else min([asks.start(), *(time.start for time in used)])
    has_task = rule("is_task").match(after.lstrip(" " + GAP))
    writes = said.get("writes") or (said.get("sends") and not has_task)
    again = (previous and not asks[0]) or rule("snooze_word").search(folded, start)
    if again and not (what or writes) and (earlier := previous or agenda.rang):
        what = earlier.text or ""
    if not what and said.get("wake"):
        what = WAKE_UP(language)
    # Left in the task, these words would be confirmed and not done.
    repeats = any(parts.every for parts in each_time)
    ending = rule("ending", regex.I).search(what) if repeats else None
    if unread := ending or rule("asks_again", regex.I).search(what):
        what = tidy(what[: unread.start()])
    request = Request(
        do="write_to_me" if writes else "remind", quote=text[start:].strip(), text=what or None
    )
    if stray or unread:
        return [request.model_copy(update={"doubt": "odd_repeat" if ending else "when"})]
    if hidden_hour:
        return [request.model_copy(update={"doubt": "what_time", "parts": each_time[0]})]
    rate = next((every for name, every in _RATES.items() if said.get(name)), None)
    found = []
    for parts in each_time[:_MOST_TIMES]:
        if previous and previous.parts and parts.hour is not None and not parts.names_day:
            parts = parts.but(**{k: v for k, v in previous.parts.given.items() if k in _SAME_DAY})
        parts = parts.but(every=rate) if rate and not parts.every else parts
        found.append(timed(request, with_context(parts, folded), agenda))
    return found


def _read_two(
    text: str, asks: Match, times: list[TimeMention], agenda: Agenda, previous: Request | None
) -> list[Request]:
    """Where a later clause has a time of its own, it is a second reminder, or may be one."""
    folded = aligned(text)
    hidden = without(folded, times)
    for one, other in pairwise(times if len(times) <= _MOST_TIMES else ()):
        breaks = rule("second_task").finditer(hidden, max(one.end, asks.end()))
        cut = max(
            (b for b in breaks if b.end() <= other.start), key=regex.Match.start, default=None
        )
        if not cut or not tidy(hidden[asks.end() : cut.start()]):
            continue
        a, b, sure = one.parts, other.parts, cut["sure"] is not None
        rivals = (a.names_time and b.names_time) or (a.names_day and b.names_day)
        listed = rule("and_time").fullmatch(folded, one.end, other.start)
        if sure or (rivals and not listed and not in_task(other, folded, asks)):
            first = _read(text[: cut.start()], asks, agenda, previous)
            rest = _read(text[cut.end() :], _UNSPOKEN, agenda, first[-1])
            return first + (rest if sure else list(map(offered, rest)))
    return []


def _lengths(asks: Match) -> list[TimeMention]:
    """A timer's length needs no "in": "for 12 minutes", "a 12-minute timer"."""
    return [each for each in lengths(asks.string.replace("-", " ")) if each.start >= asks.start()]


def _task(rest: str, asks: Match, floor: int, trim: bool) -> tuple[str, bool]:
    """What it is about, and whether that was said before the asking words."""
    after = rest[asks.end() :]
    if trim:
        after = after.replace(GAP, "").lstrip(_MARKS)
        after = rule("before_task", regex.I).sub("", after)
    said = asks.groupdict()
    inside = rest[asks.start("inside") : asks.end("inside")] if said.get("inside") else ""
    if said.get("writes") and inside:
        return tidy(f"{inside} {after}"), False
    if what := tidy(_QUESTION_END.split(after)[0]) or tidy(after) or tidy(inside):
        return what, False
    # What leads up to a timer or a message is seldom its subject.
    wordless = any(said.get(name) for name in ("timer", "wake", "writes", "sends"))
    what = "" if wordless else tidy(rest[floor : asks.start()])
    return what, bool(what)


def tidy(words: str) -> str:
    """The task, without the words and marks that joined it to the rest of the sentence."""
    words = _BESIDE_HAN.sub("", words).replace(GAP, " ")
    words = regex.sub(r"[ \t]+", " ", words).replace(" ,", ",").strip(_MARKS)
    start, end = (rule(key).suiting(words).pattern for key in ("task_start", "task_end"))
    words = regex.sub(rf"(?i)^(?:(?:{start}){_JOINS})+", "", words, count=1)
    words = regex.sub(rf"(?ri)(?:{_JOINS}(?:{end}))+$", "", words, count=1)
    return "" if rule("no_task", regex.I).fullmatch(words) else words
