"""Which of a person's reminders some words mean: "the dentist one", "the 5pm alarm", "2 and 3"."""

from datetime import datetime

import regex

from core.language.dates.find import aligned, mentions, without
from core.language.dates.parts import Parts
from core.language.patterns import Pattern
from core.language.text import HAN, fold
from core.understanding.agenda import Agenda, AgendaItem

_NOISE = Pattern("reminders.noise")
_PRONOUN = Pattern("reminders.pronoun")
_SUFFIX = Pattern("reminders.suffix")
_EVERYTHING = Pattern("reminders.everything")
_TIMER_WORD = Pattern("reminders.timer_word")
_WORDLESS = Pattern("reminders.wordless")
_AND = Pattern("reminders.and_number")
_RANKS = [Pattern(f"reminders.{rank}") for rank in ("first", "second", "third")]
_TERM = regex.compile(rf"[^\W_{HAN}]+|[{HAN}]{{2}}|(?<![{HAN}])[{HAN}](?![{HAN}])")
_HAN = regex.compile(f"[{HAN}]")
_NUMBERS = regex.compile(r"[\s,#]*(?:\d{1,3}(?!\d)[\s,#.!?。]*){1,20}")
_STEM = 5  # letters


def is_everything(words: str) -> bool:
    plain = fold(words)
    return bool(_EVERYTHING.search(plain)) and not terms(_EVERYTHING.sub(" ", plain))


def numbers(words: str) -> list[int]:
    """The places in a list that the words name, if they say nothing else."""
    plain = fold(words)
    for place, rank in enumerate(_RANKS, 1):
        plain = rank.sub(f" {place} ", plain)
    plain = _NOISE.sub(" ", _AND.sub(" ", plain))
    found = regex.findall(r"\d+", plain) if _NUMBERS.fullmatch(plain) else []
    return list(dict.fromkeys(map(int, found)))


def terms(text: str) -> set[str]:
    """Word stems and pairs of characters."""
    found: set[str] = set()
    for run in _NOISE.sub(" ", fold(text)).split():
        found |= {t for t in _TERM.findall(run, overlapped=True) if _HAN.match(t)}
        found |= {_SUFFIX.sub("", t)[:_STEM] for t in _TERM.findall(run) if not _HAN.match(t)}
    return found - {""}


def matching(words: str, agenda: Agenda, items: tuple[AgendaItem, ...]) -> list[AgendaItem]:
    """Those that share the most with ``words``, and at least half of them."""
    folded = _PRONOUN.sub("", aligned(words))  # or "the 5pm one" would hold two hours
    if found := _by_words(folded, items):
        return _by_time(folded, agenda, found) or found
    if not (times := mentions(folded)):
        return []
    rest = without(folded, times)
    found = _by_words(rest, items) if terms(_TIMER_WORD.sub(" ", rest)) else list(items)
    return _by_time(folded, agenda, found)


def _by_words(folded: str, items: tuple[AgendaItem, ...]) -> list[AgendaItem]:
    wanted = terms(_TIMER_WORD.sub(" ", folded))
    if not wanted and _TIMER_WORD.search(folded):
        return [item for item in items if not item.text or _WORDLESS.search(fold(item.text))]
    shared = [len(wanted & terms(item.text)) for item in items]
    best = max(*shared, len(wanted) / 2, 1)
    return [item for item, count in zip(items, shared, strict=True) if count >= best]


def _by_time(folded: str, agenda: Agenda, items: list[AgendaItem]) -> list[AgendaItem]:
    times = [time.parts for time in mentions(folded)]
    return [item for item in items if all(_falls(item, parts, agenda) for parts in times)]


def _falls(item: AgendaItem, said: Parts, agenda: Agenda) -> bool:
    at, today = item.at, agenda.now.astimezone(agenda.zone).date()
    if not isinstance(at, datetime):
        return False
    dial = 24 if said.exact else 12
    late = said.part in ("afternoon", "evening", "night")
    checks = (
        said.hour is None or (at.hour % dial, at.minute) == (said.hour % dial, said.minute),
        said.part in (None, "noon") or late == (at.hour >= 12),
        said.days is None or (at.date() - today).days == said.days,
        not said.weekdays or at.weekday() in said.weekdays,
        said.day in (None, at.day) and said.month in (None, at.month),
        said.every is None or item.repeat is not None,
    )
    return all(checks) and (said.names_day or said.names_time)
