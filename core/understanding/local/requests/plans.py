"""Plans, how they went, and the dates that come back each year."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import get_args

import regex

from core.language.catalogue import Language, languages
from core.language.dates.find import GAP, TimeMention, aligned, mentions, with_context, without
from core.language.dates.parts import Parts
from core.language.dates.resolve import guess
from core.language.dates.schedule import wall_clock
from core.language.names import named_in
from core.language.patterns import Match, Pattern, lines, table
from core.understanding.agenda import Agenda, AgendaItem
from core.understanding.reading import PlanKind, Request

_QUOTE_LIMIT = 200
_MOST = 8  # requests from one message
_NAMED = 0.5  # the share of a plan's name by which a clause is about it
_SPARE_BYTES = 14  # beside its time, in a clause that says nothing else: "it starts at 2"
_ASCII = regex.ASCII  # so that a Latin word has a boundary beside a Han character
_SENTENCE = re.compile(r"(?:[^.!?;。\n]|\.(?=\w)|(?<=\.\w)\.)+[.!?;。]?")


@cache
def _pattern(key: str, language: Language | None = None) -> Pattern:
    return Pattern(f"plans.{key}", language)


def _says(key: str, text: str, start: int = 0) -> Match | None:
    return _pattern(key).search(text, start)


@dataclass(frozen=True)
class _Clause:
    quote: str  # the sentence that it is in
    written: str
    folded: str  # of the same length
    times: tuple[TimeMention, ...]  # its own, placed from its start
    borrowed: tuple[TimeMention, ...] = ()  # from a neighbour that says nothing else


@dataclass(frozen=True)
class _Event:
    name: str
    kind: PlanKind | None
    end: int = 0  # where its name ends in the clause


def find(text: str, agenda: Agenda) -> Iterator[Request]:
    folded = aligned(text)
    if not _worth_a_look(folded, agenda):
        return
    found = (_yearly(each, agenda) or _read(each, agenda) for each in _clauses(text, folded))
    yield from list(filter(None, found))[:_MOST]


def _worth_a_look(folded: str, agenda: Agenda) -> bool:
    """A cheap test that spares most messages the search for times."""
    if _any_event().search(folded) or _says("maybe_unlisted", folded):
        return True
    changes = (_says("called_off", folded), _says("went", folded))
    return any(any(changes) or named_in(plan.text, folded) for plan in agenda.plans)


@cache
def _listed() -> list[tuple[Pattern, PlanKind, str | None]]:
    """Each pattern for a common event, its kind, and its name unless the match is its name."""
    listed: list[tuple[Pattern, PlanKind, str | None]] = []
    for language in languages():
        phrases = table("plans", language).get("phrases", {})
        for kind in get_args(PlanKind):
            keys = {f"nouns.{kind}": None} | {
                f"phrases.{kind}.{name}": name for name in phrases.get(kind, ())
            }
            listed += [
                (Pattern(f"plans.{key}", language, _ASCII), kind, name)
                for key, name in keys.items()
            ]
    return listed


@cache
def _any_event() -> regex.Pattern[str]:
    events = (line for each, _, _ in _listed() for line in lines(each.name, each.language))
    yearly = (line for kind in get_args(PlanKind) for line in lines(f"plans.yearly.{kind}"))
    return regex.compile("|".join((*events, *yearly)), _ASCII)


def _clauses(text: str, folded: str) -> list[_Clause]:
    times, clauses = mentions(folded), []
    for sentence in _SENTENCE.finditer(folded):
        quote = text[sentence.start() : sentence.end()].strip()[:_QUOTE_LIMIT]
        breaks = _pattern("clause_break").finditer(folded, *sentence.span())
        inner = (edge for each in breaks for edge in each.span())
        edges = [sentence.start(), *inner, sentence.end()]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if not _says("reminder", folded[start:end]):
                own = (t for t in times if start <= t.start < end)
                placed = tuple(replace(t, start=t.start - start, end=t.end - start) for t in own)
                clauses.append(_Clause(quote, text[start:end], folded[start:end], placed))
    spare = [(), *(each.times if _only_a_time(each) else () for each in clauses), ()]
    return [replace(each, borrowed=spare[n + 2] + spare[n]) for n, each in enumerate(clauses)]


def _untimed(clause: _Clause) -> str:
    """The folded clause with spaces in place of its times."""
    return without(clause.folded, clause.times).replace(GAP, " ")


def _only_a_time(clause: _Clause) -> bool:
    brief = len(_untimed(clause).strip().encode()) <= _SPARE_BYTES
    return bool(clause.times) and brief and not _any_event().search(clause.folded)


def _event(clause: _Clause) -> _Event | None:
    """The first common event that the clause names, or else whatever it says is coming up."""
    matches = []
    if _any_event().search(clause.folded):
        searched = ((each.search(clause.folded), kind, name) for each, kind, name in _listed())
        matches = [(found, kind, name) for found, kind, name in searched if found]
    if matches:
        found, kind, name = min(matches, key=lambda each: (each[0].start(), -each[0].end()))
        modifiers = _pattern("modifiers").search(clause.folded, 0, found.start())
        start = (modifiers or found).start()
        return _Event(name or clause.written[start : found.end()], kind, found.end())
    unlisted = _says("unlisted", _untimed(clause))
    if unlisted and any(each.parts.names_day and each.parts.days != 0 for each in clause.times):
        return _Event(clause.written[slice(*unlisted.span("thing"))], None, unlisted.end("thing"))
    return None


def _read(clause: _Clause, agenda: Agenda) -> Request | None:
    folded, event = clause.folded, _event(clause)
    end = event.end if event else 0
    nearest = sorted(clause.times, key=lambda each: max(each.start - end, end - each.end))
    times = [each.parts for each in (*nearest, *clause.borrowed)]
    about = f"{folded} {event.name}" if event else folded
    named = [plan for plan in agenda.plans if named_in(plan.text, about) >= _NAMED]
    named.sort(key=lambda plan: -named_in(plan.text, about))
    off = _says("called_off", folded)
    if off and not _says("not_called_off", folded[: off.start()]):
        if not (event or named) and _pattern("that_one").match(folded):
            named = list(agenda.plans[-1:])
        return _moved_or_off(clause, agenda, event, named, off)
    local = wall_clock(agenda.now, agenda.zone)
    begun = [plan for plan in agenda.plans if _start_of(plan, time(12)) <= local]
    if not (event or named):
        return _outcome(clause, agenda, begun[-1:] if _says("went", folded) else [])
    later = any(parts.days or parts.week or parts.next_one for parts in times)
    if _says("over", folded) and not later and not _says("arranged", folded):
        return _outcome(clause, agenda, [p for p in named if _start_of(p, time()) <= local])
    if _says("unreal", folded):
        return None
    # To speak of one that has begun, with no new time, is to say how it went.
    told = _outcome(clause, agenda, [plan for plan in named if plan in begun])
    return (_plan(clause, agenda, event, times) if event else None) or told


def _start_of(plan: AgendaItem, otherwise: time) -> datetime:
    return plan.at if isinstance(plan.at, datetime) else datetime.combine(plan.at, otherwise)


def _outcome(clause: _Clause, agenda: Agenda, plans: list[AgendaItem]) -> Request | None:
    if not plans:
        return None
    number = agenda.plans.index(plans[0]) + 1
    return Request(do="outcome", quote=clause.quote, text=plans[0].text, number=number)


def _moved_or_off(
    clause: _Clause, agenda: Agenda, event: _Event | None, named: list[AgendaItem], off: Match
) -> Request | None:
    times = [each.parts for each in clause.times or clause.borrowed]
    if not (times and _says("new_time", clause.folded, off.start())):
        if at := _when(times[:1], clause, agenda):  # "Friday's exam is off" spares Monday's.
            named = [plan for plan in named if f"{plan.at:%F}" == f"{at:%F}"]
        return _outcome(clause, agenda, named)
    if not named:
        return _plan(clause, agenda, event, times[-1:]) if event else None
    parts, old = times[-1], named[0]
    if not parts.names_day:  # "moved to 4pm" keeps its day
        parts = parts.but(year=old.at.year, month=old.at.month, day=old.at.day)
    if (at := _when([parts], clause, agenda)) is None:
        return _outcome(clause, agenda, named)
    number = agenda.plans.index(old) + 1
    return Request(do="plan", quote=clause.quote, text=old.text, number=number, at=_written(at))


def _plan(clause: _Clause, agenda: Agenda, event: _Event, times: list[Parts]) -> Request | None:
    name, at = _owned(event.name, clause.folded), _when(times, clause, agenda)
    if name is None or at is None:
        return None
    if at == wall_clock(agenda.now, agenda.zone).date() and not _says("ahead", clause.folded):
        return None  # "interview today" may be over
    return Request(do="plan", quote=clause.quote, text=name, at=_written(at), kind=event.kind)


def _owned(name: str, folded: str) -> str | None:
    """The name for the person's own, with whose it is for a relative's, and None for another's."""
    for language in languages():
        if relative := _pattern("whose", language).search(folded):
            if _says("together", folded[: relative.start()]) or relative["whose"] in name.lower():
                return name
            return lines("plans.theirs", language)[0].format(whose=relative["whose"], thing=name)
    other, own = _says("someone_else", folded), _says("myself", folded)
    if other and (not own or other.start() <= own.end() + 1):
        return None
    return name


def _when(times: list[Parts], clause: _Clause, agenda: Agenda) -> datetime | date | None:
    parts = Parts()
    for each in times:  # the nearest first; another counts only if it names no other day
        if not (parts.names_day and each.names_day):
            parts = Parts(**(each.given | parts.given))
    parts = with_context(parts, clause.folded)
    if parts.every or not (parts.names_day or parts.names_time):
        return None
    whole_day = parts.but(hour=23, minute=59, exact=True)
    schedule = guess(parts if parts.names_time else whole_day, agenda.now, agenda.zone)
    if schedule is None:
        return None
    start = wall_clock(schedule.first(agenda.zone), agenda.zone)
    return start if parts.names_time else start.date()


def _written(at: datetime | date) -> str:
    return at.isoformat(timespec="minutes") if isinstance(at, datetime) else at.isoformat()


def _yearly(clause: _Clause, agenda: Agenda) -> Request | None:
    times = clause.times or clause.borrowed
    if not times or _says("celebration", clause.folded):
        return None
    for language in languages():
        data = table("plans", language)
        for kind in data.get("yearly", ()):
            if found := _pattern(f"yearly.{kind}", language).search(clause.folded):
                other = _says("someone_else", clause.folded[: found.start()][-12:])
                name = data.get("names", {}).get(kind, clause.written[slice(*found.span())])
                name = _owned(name, clause.folded)
                day = _day_of_year(times[0].parts, clause, agenda)
                if day is None or name is None or (other and not _says("whose", clause.folded)):
                    return None
                once = Request(do="plan", quote=clause.quote, text=name, at=_written(day))
                return once.model_copy(update={"repeat": "FREQ=YEARLY", "kind": kind})
    return None


def _day_of_year(parts: Parts, clause: _Clause, agenda: Agenda) -> date | None:
    if parts.swappable or parts.lunar or not parts.names_day:  # a wrong day is worse than none
        return None
    if parts.past and _says("yesterday", clause.folded):
        return wall_clock(agenda.now, agenda.zone).date() - timedelta(days=1)
    if parts.month and parts.day:
        parts = Parts(month=parts.month, day=parts.day)
    return _when([parts.without(frozenset({"year", "every", "hour", "part"}))], clause, agenda)
