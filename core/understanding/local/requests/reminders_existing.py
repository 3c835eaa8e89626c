"""Reading a request to list, change, snooze or cancel reminders that exist."""

from datetime import date, datetime, timedelta
from itertools import islice

from core.language.dates.find import aligned, duration, mentions, with_context, without
from core.language.dates.parts import CLOCK_FIELDS, Parts
from core.language.dates.schedule import wall_clock
from core.language.patterns import Match
from core.understanding.agenda import Agenda, AgendaItem
from core.understanding.local.requests.reminders_matching import (
    is_everything,
    matching,
    numbers,
    rule,
    terms,
)
from core.understanding.local.requests.reminders_new import tidy
from core.understanding.local.requests.reminders_times import day_of, end_of_day, only_time, timed
from core.understanding.reading import Request, RequestName

SNOOZE = Parts(seconds=600)  # where no length is said
_JUST_NOW = timedelta(minutes=30)

_MOST_TRIES = 10


def listing(text: str, before: int | None) -> list[Request]:
    """``before`` is where the words that ask for a new one start, if there are any."""
    folded = aligned(text)
    found = rule("lists").search(folded)
    if not found or rule("cancels").search(folded) or rule("cancel_or_change").search(folded):
        return []
    if before is not None and (mentions(folded) or rule("adds").search(folded, before)):
        return []
    if not rule("asks_to_see").search(folded[found.start() : found.end() + 1].strip()):
        return []
    return [Request(do="list_reminders", quote=_quote(text, found))]


def snooze(text: str, agenda: Agenda) -> list[Request]:
    """With the word itself. Just after a ring less will do: see ``reminders_replies``."""
    if agenda.rang is None or not (found := rule("snoozes").search(aligned(text))):
        return []
    request = Request(do="remind", quote=_quote(text, found), text=agenda.rang.text or None)
    when = found["when"].strip(" ,")
    said = None if when.isdigit() else only_time(when)  # "snooze 10" may be minutes or an hour
    return [timed(request, said or (Parts() if tidy(when) else SNOOZE), agenda)]


def named(text: str, agenda: Agenda) -> list[Request]:
    """A verb of moving or dropping beside a word of one reminder's text may be meant for it."""
    folded = aligned(text)
    verb = rule("moves_or_drops").search(folded) if agenda.reminders else None
    if not verb or rule("other_object").search(folded):
        return []
    times, items = mentions(folded), agenda.reminders
    words = terms(rule("common").sub(" ", without(folded, times))) - terms(verb[0])
    shared, number = max((len(words & terms(item.text)), -n) for n, item in enumerate(items, 1))
    if not shared or (verb["needs_time"] and not times):
        return []
    do: RequestName = "change_reminder" if verb["moves"] else "cancel_reminder"
    said = times[-1].parts if times else None
    request = Request(do=do, quote=text, number=-number, parts=said, doubt="whether")
    return [request if verb["moves"] else _of_one_day(request, -number, text, agenda)]


def just_rang(agenda: Agenda) -> AgendaItem | None:
    """The one that rang, if that was so lately that "it" can only mean that one."""
    since = wall_clock(agenda.now - _JUST_NOW, agenda.zone)
    return agenda.rang if agenda.rang and agenda.rang.at >= since else None


def cancel(text: str, agenda: Agenda) -> list[Request]:
    for found in islice(rule("cancels").finditer(aligned(text)), _MOST_TRIES):
        which = f"{found['which'] or ''} {found['more'] or ''}"
        if found["sure"] or matching(which, agenda, agenda.reminders):
            return cancelling(_quote(text, found), which, agenda)
    return []


def cancelling(quote: str, which: str, agenda: Agenda) -> list[Request]:
    request = Request(do="cancel_reminder", quote=quote)
    if is_everything(which):
        return [request.model_copy(update={"kind": "everything"})]
    if chosen := picked(which, agenda):
        return [_of_one_day(request, number, quote, agenda) for number in chosen]
    return [request.model_copy(update={"text": which.strip() if terms(which) else None})]


def _of_one_day(request: Request, number: int, words: str, agenda: Agenda) -> Request:
    """A day that is named beside a repeating reminder is the only day that is meant."""
    request = request.model_copy(update={"number": number})
    repeat = agenda.reminders[number - 1].repeat if 0 < number <= len(agenda.reminders) else None
    folded = rule("possessive").sub(" ", aligned(words))
    days = [t.parts for t in mentions(folded) if t.parts.names_day and not t.parts.every]
    if not repeat or len(days) != 1 or rule("from_then_on").search(folded):
        return request
    weekly = days[0].weekdays and "WEEKLY" in repeat and "," not in repeat
    if weekly and days[0].week is None and not rule("one_day").search(folded):
        return request  # "The Monday one" is the name of that series.
    day = day_of(days[0], agenda)
    unsure = request.doubt or timed(request, end_of_day(days[0]), agenda).doubt
    one = {"at": day and day.isoformat(), "doubt": "whether" if unsure or not day else None}
    return request.model_copy(update=one)


def picked(which: str, agenda: Agenda) -> list[int]:
    """The agenda's numbers for what the words pick out. One that has gone meanwhile is 0."""
    places = {item.key: number for number, item in enumerate(agenda.reminders, 1)}
    asked = agenda.question
    if chosen := numbers(which):
        if not (asked and asked.request and shows_list(asked.request) and asked.keys):
            return chosen
        shown = dict(enumerate(asked.keys, 1))  # One may have rung since the list was shown.
        return [places.get(shown.get(number, ""), 0) for number in chosen]
    found = matching(which, agenda, agenda.reminders)
    return [places[found[0].key]] if len(found) == 1 else []


def shows_list(request: Request) -> bool:
    """Whether a question about this request holds the keys of a numbered list."""
    choosing = request.do in ("change_reminder", "cancel_reminder") and request.number is None
    return choosing or request.do == "list_reminders"


def just_set(agenda: Agenda) -> list[int]:
    """The numbers of what the last message set or changed, or asked a new time for."""
    asked = agenda.question
    if not asked or not asked.request or shows_list(asked.request):
        return []
    return [n for n, item in enumerate(agenda.reminders, 1) if item.key in asked.keys]


def change(text: str, agenda: Agenda, *, typed: bool = False) -> list[Request]:
    for found in islice(rule("changes").finditer(aligned(text)), _MOST_TRIES):
        request, rest = Request(do="change_reminder", quote=_quote(text, found)), found["rest"]
        which, said, shift = rest, None, None
        if words := rule("rewords").search(rest):
            new_text = tidy(text[found.start("rest") + words.end() : found.end("rest")])
            which, request = rest[: words.start()], request.model_copy(update={"text": new_text})
        elif (by := rule("shifts").fullmatch(rest)) and (length := duration(by["span"])):
            which, shift = by["which"], -length if by["earlier"] else length
        else:
            splits = (
                (rest[: b.start()], only_time(rest[b.end() :]))
                for b in rule("becomes").finditer(rest)
            )
            which, said = next((s for s in islice(splits, _MOST_TRIES) if s[1]), (rest, None))
        by_noun = rule("names_reminder").search(which) is not None
        understood = bool(words or shift or said)
        chosen = picked(which, agenda) if terms(which) else just_set(agenda)
        if not terms(which) and not chosen and by_noun and len(agenda.reminders) == 1:
            chosen = [] if agenda.rang else [1]
        if typed and not (by_noun or numbers(which) or not terms(which)):
            continue  # "/remind move the car at 5" sets one.
        # "Move it" counts only where it is plain what "it" is, and so does "set the reminder".
        plain = chosen or (just_rang(agenda) and not terms(which) and not found["also_sets"])
        if not (understood and plain) and (found["also_sets"] or not by_noun):
            continue
        if len(chosen) == 1 and said and rule("one_day").search(aligned(text)):
            return _for_one_day(text, chosen[0], said, agenda) or [
                changing(request, chosen[0], said, agenda)
            ]
        if len(chosen) == 1:
            return [changing(request, chosen[0], said, agenda, shift)]
        rang = agenda.rang
        means_rang = rang and (not terms(which) or matching(which, agenda, (rang,)))
        if rang and means_rang and not chosen and (said or shift):
            again = Request(do="remind", quote=request.quote, text=rang.text or None)
            later = Parts(seconds=round(abs(shift).total_seconds())) if shift else SNOOZE
            return [timed(again, said or later, agenda)]
        which = which.strip() if terms(which) else ""
        return [request.model_copy(update={"text": which or None, "parts": said})]
    return []


def _for_one_day(text: str, number: int, said: Parts, agenda: Agenda) -> list[Request]:
    """To move one day of a series is to skip that day, and set a reminder for it alone."""
    skip = _of_one_day(Request(do="cancel_reminder", quote=text), number, text, agenda)
    if not skip.at:
        return []
    if skip.doubt:
        return [Request(do="change_reminder", quote=text, number=number, doubt="when")]
    item, day = agenda.reminders[number - 1], date.fromisoformat(skip.at)
    parts = Parts(year=day.year, month=day.month, day=day.day).corrected(said)
    once = timed(Request(do="remind", quote=text, text=item.text or None), parts, agenda)
    return [skip, once]


def changing(
    request: Request,
    number: int,
    said: Parts | None,
    agenda: Agenda,
    shift: timedelta | None = None,
) -> Request:
    """The change to one reminder. What ``said`` leaves out of its time stays as it is."""
    request = request.model_copy(update={"number": number})
    if not 0 < number <= len(agenda.reminders):
        return request
    item, asked = agenda.reminders[number - 1], agenda.question
    assert isinstance(item.at, datetime)
    if shift:
        later = item.at + max(min(shift, timedelta(days=9999)), -timedelta(days=9999))
        return request.model_copy(update={"at": later.isoformat(timespec="seconds")})
    if said is None:
        return request
    earlier = asked.request.parts if asked and asked.request and asked.keys == (item.key,) else None
    base = earlier or _as_parts(item, item.at, said, agenda)
    if said.part and said.hour is None and base.exact:
        base = base.without(CLOCK_FIELDS)
    parts = with_context(corrected(base, said), aligned(item.text))
    if not item.repeat or parts.names_day or parts.seconds is not None:
        return timed(request, parts, agenda)
    # Only the hour of a series changes. The handler keeps its rule, which starts on the same day.
    daily = timed(request, parts.but(every="day"), agenda)
    at = daily.at and f"{item.at:%Y-%m-%d}T{daily.at.partition('T')[2]}"
    return daily.model_copy(update={"at": at, "repeat": None, "parts": parts})


def _as_parts(item: AgendaItem, at: datetime, said: Parts, agenda: Agenda) -> Parts:
    clock = Parts(hour=at.hour, minute=at.minute, exact=True)
    if said.every in ("day", "hour", "minute") or (item.repeat and not said.names_day):
        return clock
    if at.date() == agenda.now.astimezone(agenda.zone).date() and not said.every:
        return clock.but(days=0)
    return clock.but(year=at.year, month=at.month, day=at.day)


def corrected(parts: Parts, said: Parts) -> Parts:
    """A time, with what was said later in place of what was said before."""
    if said.every:
        parts = parts.but(interval=1)
    if said.hour is not None and said.exact:
        parts = parts.but(part=None)
    return parts.corrected(said)


def _quote(text: str, found: Match) -> str:
    return text[found.start() : found.end()].strip()
