"""Which of the times in a request say when to remind, and the request that they come to."""

from datetime import date

import regex

from core.language.dates.find import TimeMention, aligned, answer
from core.language.dates.parts import CLOCK_FIELDS, DAY_FIELDS, Parts
from core.language.dates.resolve import Unclear, guess, resolve
from core.language.dates.schedule import wall_clock
from core.language.dates.written import write_schedule
from core.language.patterns import Match
from core.understanding.agenda import Agenda
from core.understanding.local.requests.reminders_matching import rule
from core.understanding.reading import Request

_NEW_SENTENCE = regex.compile(r"[.!?] |[。\n]")
_BESIDE = 2  # characters between the asking words and a time that is plainly theirs


def timed(request: Request, parts: Parts, agenda: Agenda) -> Request:
    """The request at the time that ``parts`` names, or with the doubt that must be asked about."""
    try:
        at, zone, repeat = write_schedule(resolve(parts, agenda.now, agenda.zone))
        fields: dict[str, object] = {"at": at, "zone": zone, "repeat": repeat}
    except Unclear as unclear:
        fields = {"doubt": unclear.doubt, "choices": _choices(unclear.options, agenda)}
    return request.model_copy(update={**fields, "parts": parts})


def offered(request: Request) -> Request:
    """The request as a question of yes or no, unless there is already something to ask."""
    unsettled = {"doubt": request.doubt or "whether", "at": None, "zone": None, "repeat": None}
    return request.model_copy(update=unsettled)


def only_time(text: str) -> Parts | None:
    """The time in words that say nothing else, hesitation and courtesy aside."""
    return answer(text) or answer(" ".join(rule("padding").sub(" ", aligned(text)).split()))


def end_of_day(parts: Parts) -> Parts:
    days = {name: value for name, value in parts.given.items() if name in DAY_FIELDS}
    return Parts(**days, hour=23, minute=59, exact=True)


def day_of(parts: Parts, agenda: Agenda) -> date | None:
    """The next day that the words can mean, whatever they say of the hour."""
    found = guess(end_of_day(parts), agenda.now, agenda.zone)
    return found.start.date() if found else None


def _choices(options: tuple[Parts, ...], agenda: Agenda) -> tuple[str, ...]:
    """The hours that could be meant, on one day; or else the dates, alone."""
    if len({option.hour for option in options}) > 1:
        found = (guess(option, agenda.now, agenda.zone) for option in options)
        day = next((each.start for each in found if each), wall_clock(agenda.now, agenda.zone))
        return tuple(sorted(f"{day:%Y-%m-%d}T{o.hour:02}:{o.minute:02}" for o in options))
    days = (day_of(Parts(year=o.year, month=o.month, day=o.day), agenda) for o in options)
    return tuple(sorted({day.isoformat() for day in days if day}))


def as_corrected(times: list[TimeMention], folded: str) -> list[TimeMention]:
    """ "At 5, no wait, 6" is one time, and so is "Friday, not Thursday"."""
    merged = times[:1]
    for time in times[1:]:
        last = merged[-1]
        between = folded[last.end : time.start]
        if rule("corrects_time").fullmatch(between):
            merged[-1] = TimeMention(last.start, time.end, last.parts.corrected(time.parts))
        elif rule("rules_out_time").fullmatch(between):
            merged[-1] = TimeMention(last.start, time.end, time.parts.corrected(last.parts))
        else:
            merged.append(time)
    return merged


def choose(
    times: list[TimeMention], folded: str, asks: Match
) -> tuple[list[TimeMention], list[Parts]]:
    """The mentions that say when to remind, and each time that they name.

    Other mentions belong to what the reminder is about. None is chosen where it can't be told
    which is which.
    """

    def distance(time: TimeMention) -> int:
        return max(time.start - asks.end(), asks.start() - time.end, 0)

    definite = [time for time in times if time.parts.given.keys() != {"vague"}] or times
    lead = min(definite, key=distance, default=None)
    far = lead is not None and distance(lead) > _BESIDE and lead.start > asks.start()
    if far:
        free = [t for t in definite if t.start > asks.start() and not in_task(t, folded, asks)]
        lead = free[-1] if free else None
    if lead is None:
        return [], [Parts()]
    for earlier in reversed(definite):  # "at 8am and 8pm" is led by the first
        if earlier.end <= lead.start and rule("and_time").fullmatch(
            folded, earlier.end, lead.start
        ):
            lead = earlier if _alike(earlier.parts, lead.parts) else lead
    used, parts, further = [lead], lead.parts, []
    for other in definite:
        if other is lead:
            continue
        if _alike(parts, other.parts) and rule("and_time").fullmatch(
            folded[used[-1].end : other.start]
        ):
            further.append(other.parts)
        elif _completes(parts, other, folded, asks, far=far, lead_end=lead.end):
            parts = Parts(**(other.parts.given | parts.given))
        elif far and other.start > asks.start() and not in_task(other, folded, asks):
            return [], [Parts()]
        else:
            continue
        used.append(other)
    return used, _spread([parts, *further])


def in_task(time: TimeMention, folded: str, asks: Match) -> bool:
    before = folded[asks.end() : time.start]
    if asks.groupdict().get("noun") is not None and rule("sets_for").search(before):
        return False
    return bool(
        rule("of_the_task").search(before[-80:]) or rule("describes").match(folded, time.end)
    )


def _spread(times: list[Parts]) -> list[Parts]:
    """In a list of times, what is said of the first or the last holds for them all."""
    shared = times[-1].given | times[0].given
    if len({parts.hour for parts in times}) > 1 and all(parts.hour is not None for parts in times):
        shared = {name: shared[name] for name in shared.keys() - CLOCK_FIELDS - {"part"}}
    if times[0].names_day and times[-1].names_day and not any(parts.day for parts in times):
        shared = {name: shared[name] for name in shared.keys() - DAY_FIELDS}
    return [Parts(**(shared | parts.given)) for parts in times]


def _alike(one: Parts, other: Parts) -> bool:
    return None not in (one.hour, other.hour) or None not in (one.day, other.day)


def _completes(
    parts: Parts, other: TimeMention, folded: str, asks: Match, *, far: bool, lead_end: int
) -> bool:
    """Whether ``other`` supplies what ``parts`` lacks: "tomorrow to call Mum at five"."""
    new = other.parts
    if parts.seconds is not None or new.seconds is not None:
        return False
    if new.given.keys() <= {"lasting_days", "ends"}:
        return parts.every is not None
    if (not parts.names_day and not parts.names_time) or new.given.keys() <= {"early"}:
        return True
    *earlier, sentence = _NEW_SENTENCE.split(folded[asks.end() : other.end])
    if earlier and not only_time(sentence):
        return False
    if new.every and not parts.names_day:
        return not (new.names_time and parts.names_time)
    if in_task(other, folded, asks):
        return False
    if new.names_day:
        last = not folded[other.end :].strip(" .!?。")
        # An earlier day is meant if no other task follows: "dentist Friday, remind me at 8".
        only_a_time = not folded[max(asks.end(), lead_end) :].strip(" .!?。")
        leads = other.end <= asks.start() and (only_a_time or asks.start() - other.end <= 1)
        placed = last or far or leads
        return placed and not parts.names_day and not (new.names_time and parts.names_time)
    return parts.hour is None and (new.part is None or parts.part is None)
