"""Reading a request for a new reminder, timer or message."""

from collections.abc import Iterator
from itertools import islice

import regex

from core.language.catalogue import Text
from core.language.dates.find import (
    GAP,
    Mention,
    aligned,
    duration,
    has_stray_time,
    mentions,
    with_context,
    without,
)
from core.language.dates.parts import Parts, Period
from core.language.patterns import Match, Pattern, lines
from core.language.text import HAN, detect
from core.understanding.agenda import Agenda
from core.understanding.local.requests.reminders_times import choose, same_day, timed
from core.understanding.reading import Request

WAKE_UP = Text("wake up")

_ASKS = Pattern("reminders.asks")
_ADDRESSED = Pattern("reminders.addressed")
_ASKS_YOU = Pattern("reminders.asks_you")
_REPORTED = Pattern("reminders.reported")
_DOES_IT_THEMSELVES = Pattern("reminders.does_it_themselves")
_RECALLS = Pattern("reminders.recalls")
_COMPARES = Pattern("reminders.compares")
_IS_TASK = Pattern("reminders.is_task")
_NO_TASK = Pattern("reminders.no_task", flags=regex.IGNORECASE)
_TASK_START = Pattern("reminders.task_start", flags=regex.IGNORECASE)
_BEFORE_TASK = Pattern("reminders.before_task", flags=regex.IGNORECASE)
_MORE_THAN_A_TIME = Pattern("reminders.more_than_a_time")
_NEW_SUBJECT = Pattern("reminders.new_subject")
_SECOND_TASK = Pattern("reminders.second_task")
_UNKNOWN_HOUR = Pattern("reminders.unknown_hour")
_SNOOZE_WORD = Pattern("reminders.snooze_word")
_COMMAND_ME = Pattern("reminders.command_me")

_MARKS = " \t\n,，:：;；.。、!！?？~～-–—"
_TASK_END = regex.compile(rf"(?ri)(?:{'|'.join(lines('reminders.task_end'))})$")
_OPENS = regex.compile(r"(?:^|[^\w\s']|\n)\s*$")  # nothing, the end of a clause, or a time
_BESIDE_HAN = regex.compile(rf"(?<=[{HAN}，。]){GAP}+|{GAP}+(?=[{HAN}，。])")
_SENTENCE_END = regex.compile(r"(?<!\b\w|\b[md]rs?)[.!?]+ |[。\n]|(?<=\p{Han})[!?]")
_AFTERTHOUGHT = 60  # characters after its sentence that may still be part of a request
_RATES: dict[str, Period] = {"daily": "day", "weekly": "week", "monthly": "month"}
_MOST_TRIES = 10  # in one message, since each reads its times again
_MOST_TIMES = 12
_LEADS = 12  # a time within this many characters of the asking words comes before the task


def spans(folded: str) -> Iterator[tuple[int, int]]:
    """Where the words that ask for one are."""
    return (asks.span() for asks in _requests(folded))


def start_of(text: str) -> int | None:
    return next((start for start, _ in spans(aligned(text))), None)


def spoken(text: str, agenda: Agenda, day: Parts | None = None) -> list[Request]:
    """The request in ordinary words. ``day`` is that of the request before it."""
    folded = aligned(text)
    if (asks := next(_requests(folded), None)) is None:
        return []
    end = _sentence(folded, asks)[1]
    if len(folded) - end > _AFTERTHOUGHT:
        text, folded = text[:end], folded[:end]
    whole = _read(text, asks, agenda, day)
    for turn in islice(_NEW_SUBJECT.finditer(folded, asks.end()), _MOST_TRIES):
        # What follows is no part of it, provided that it says as much without.
        shorter = _read(text[: turn.start()], asks, agenda, day)
        same_times = [each.parts for each in shorter] == [each.parts for each in whole]
        if same_times and (shorter[0].text or shorter[0].do == "write_to_me" or asks["timer"]):
            return shorter
    return whole


def typed(text: str, agenda: Agenda) -> list[Request]:
    """The request where the asking is understood, as it is after ``/remind``."""
    folded = aligned(text)
    asks = _COMMAND_ME.match(folded) or next(_requests(folded), None)
    if asks is None or (asks.groupdict().get("sure") is None and asks.start()):
        asks = _unspoken()
    return _read(text, asks, agenda, None)


def _unspoken() -> Match:
    """Stands for the asking words where they are left out: an empty match at the start."""
    return next(regex.finditer("", ""))


def _sentence(folded: str, asks: Match) -> tuple[int, int]:
    """Where the sentence that holds the asking words starts and ends."""
    following = _SENTENCE_END.search(folded, asks.end())
    return _sentence_start(folded, asks.start()), following.end() if following else len(folded)


def _sentence_start(folded: str, position: int) -> int:
    return max((end.end() for end in _SENTENCE_END.finditer(folded, 0, position)), default=0)


def _requests(folded: str) -> Iterator[Match]:
    found = list(islice(_ASKS.finditer(folded), _MOST_TRIES))
    times = mentions(folded) if found else []
    hidden = without(folded, times)
    return (asks for asks in found if _is_request(asks, hidden, times))


def _is_request(asks: Match, hidden: str, times: list[Mention]) -> bool:
    before, after = hidden[: asks.start()][-20:], hidden[asks.end() :]
    ahead = [time for time in times if not time.parts.past]
    addressed, anywhere = _ADDRESSED.match(asks[0]), asks["anywhere"] is not None
    opens = addressed or _OPENS.search(before)
    if (_REPORTED.search(before) and not addressed) or (anywhere and times and not ahead):
        return False
    if not (opens or anywhere or ahead) and (asks["sure"] is None or not _IS_TASK.match(after)):
        return False
    if asks["noun"] is None and not asks["writes"] and _RECALLS.match(after):
        return False
    start, end = _sentence(asks.string, asks)
    unasked = asks["noun"] is not None and not _ASKS_YOU.search(asks[0])
    if unasked and _DOES_IT_THEMSELVES.search(hidden[start : asks.start()]):
        return False
    starts_clause = addressed or _OPENS.search(before.replace(GAP, "x"))
    if _COMPARES.match(after) and not starts_clause and (not opens or _repeats(ahead)):
        return False
    if asks["sure"] is not None:
        return True
    if asks["timer"]:
        return bool(opens) and bool(ahead or duration(asks.string))
    # "Text me" and 叫我 mean other things too, so they need a time beside them.
    if not (addressed or _OPENS.search(before.rstrip(GAP + " "))):
        return False
    ahead = [time for time in ahead if start <= time.start < end]
    beside = [t for t in ahead if max(t.start - asks.end(), asks.start() - t.end) <= _gap(asks)]
    if asks["needs_task"] is not None:
        return bool(ahead) and _IS_TASK.match(after.lstrip(" " + GAP)) is not None
    if asks["checks"] or (asks["writes"] and asks["inside"]):
        return bool(ahead if addressed else beside)
    return any(t.parts.names_time or (addressed and t.parts.names_day) for t in beside)


def _gap(asks: Match) -> int:
    """How far off its time may be: room for "again", or for "how it went"."""
    return 30 if asks["writes"] and _ADDRESSED.match(asks[0]) else 7


def _repeats(times: list[Mention]) -> bool:
    return any(time.parts.every for time in times)


def _read(text: str, asks: Match, agenda: Agenda, day: Parts | None) -> list[Request]:
    folded, said = aligned(text), asks.groupdict()
    times = mentions(folded)
    hidden = without(folded, times)
    # The sentence before may hold the time or the task: "I fly at 3. Remind me an hour before."
    own = _sentence(folded, asks)[0]
    floor = _sentence_start(folded, max(own - 1, 0))
    has_own = any(t.start >= own and (t.parts.names_day or t.parts.names_time) for t in times)
    times = [time for time in times if time.start >= (own if has_own else floor)]
    times = [time for time in times if not time.parts.past] or times
    further = list(_SECOND_TASK.finditer(hidden, asks.end()))
    second = further[0] if 0 < len(further) <= _MOST_TRIES else None
    if second and any(time.end <= second.start() for time in times):
        first = _read(text[: second.start()], asks, agenda, day)
        if first[0].text:
            rest = text[second.end() :]
            return first + _read(rest, _unspoken(), agenda, same_day(first[-1].parts))
    if said.get("timer") and (length := _length(folded, asks)):
        times = [length] if not any(t.parts.names_time for t in times) else times
    used, each_time = choose(times, folded, asks)
    rest = without(text, used)
    partial = not said.get("timer") and _MORE_THAN_A_TIME.match(without(folded, used), asks.end())
    stray = bool(used) and (bool(partial) or has_stray_time(rest))
    hidden_hour = any(_UNKNOWN_HOUR.match(hidden, time.end) for time in used) and not any(
        parts.hour is not None or parts.seconds is not None for parts in each_time
    )
    leads = any(0 <= time.start - asks.end() <= _LEADS for time in used)
    what, from_before = _task(
        rest, asks, floor, trim=bool(partial) or (leads and (stray or hidden_hour))
    )

    start = floor if from_before else min([asks.start(), *(time.start for time in used)])
    after = without(folded, used)[asks.end() :]
    writes = said.get("writes") or (
        said.get("sends") and not _IS_TASK.match(after.lstrip(" " + GAP))
    )
    if not what and agenda.rang and not writes and _SNOOZE_WORD.search(folded, start):
        what = agenda.rang.text
    if not what and said.get("wake"):
        what = WAKE_UP(detect(text))
    request = Request(
        do="write_to_me" if writes else "remind", quote=text[start:].strip(), text=what or None
    )
    if stray:
        return [request.model_copy(update={"doubt": "when"})]
    if hidden_hour:
        return [request.model_copy(update={"doubt": "what_time", "parts": each_time[0]})]
    rate = next((every for name, every in _RATES.items() if said.get(name)), None)
    found = []
    for parts in each_time[:_MOST_TIMES]:
        if day and parts.hour is not None and not parts.names_day:
            parts = parts.but(**day.given)
        parts = parts.but(every=rate) if rate and not parts.every else parts
        found.append(timed(request, with_context(parts, folded), agenda))
    return found


def _length(folded: str, asks: Match) -> Mention | None:
    """A timer's length, which needs no "in": "for 12 minutes", "a 12-minute timer"."""
    words = list(islice(regex.finditer(rf"[{HAN}]|[^\s{HAN},]+", folded, pos=asks.start()), 24))
    spaced = folded.replace("-", " ")
    if not words or not (length := duration(spaced[words[0].start() : words[-1].end()])):
        return None
    # The fewest words that give the same length are the ones to take out of the task.
    end = next(w.end() for w in words if duration(spaced[words[0].start() : w.end()]) == length)
    starts = (w.start() for w in reversed(words) if w.start() < end)
    start = next(each for each in starts if duration(spaced[each:end]) == length)
    return Mention(start, end, Parts(seconds=round(length.total_seconds())))


def _task(rest: str, asks: Match, floor: int, *, trim: bool) -> tuple[str, bool]:
    """What it is about, and whether that was said before the asking words."""
    after = rest[asks.end() :]
    if trim and (stray := _BEFORE_TASK.match(after := after.replace(GAP, "").lstrip(_MARKS))):
        after = after[stray.end() :]
    said = asks.groupdict()
    inside = rest[asks.start("inside") : asks.end("inside")] if said.get("inside") else ""
    if said.get("writes") and inside:
        return tidy(f"{inside} {after}"), False
    if what := tidy(after) or tidy(inside):
        return what, False
    # What leads up to a timer or a message is seldom its subject.
    wordless = any(said.get(name) for name in ("timer", "wake", "writes", "sends"))
    what = "" if wordless else tidy(rest[floor : asks.start()])
    return what, bool(what)


def tidy(words: str) -> str:
    """The task, without the words and marks that joined it to the rest of the sentence."""
    words = _BESIDE_HAN.sub("", words).replace(GAP, " ")
    words = regex.sub(r"[ \t]+", " ", words).replace(" ,", ",").strip(_MARKS)
    for _ in range(_MOST_TRIES):
        if lead := _TASK_START.match(words):
            words = words[lead.end() :].lstrip(_MARKS)
        if end := _TASK_END.search(words, max(0, len(words) - 12)):
            words = words[: end.start()].rstrip(_MARKS)
        if not (lead or end):
            break
    return "" if _NO_TASK.fullmatch(words) else words
