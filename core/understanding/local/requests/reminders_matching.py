"""Which of a person's reminders some words mean: "the dentist one", "the 5pm alarm", "2 and 3"."""

from datetime import datetime
from functools import cache

import regex

from core.language.dates.find import aligned, mentions, without
from core.language.dates.parts import Parts
from core.language.patterns import Pattern
from core.language.text import HAN, fold
from core.understanding.agenda import Agenda, AgendaItem

_TERM = regex.compile(rf"[^\W_{HAN}]+|[{HAN}]{{2}}|(?<![{HAN}])[{HAN}](?![{HAN}])")
_HAN = regex.compile(f"[{HAN}]")
_NUMBERS = regex.compile(r"[\s,#]*(?:\d{1,3}(?!\d)[\s,#.!?。]*){1,20}")
_STEM = 5  # letters


@cache
def rule(key: str, flags: int = 0) -> Pattern:
    """A value of ``reminders.toml``, in every language."""
    return Pattern(f"reminders.{key}", flags=flags)


def is_everything(words: str) -> bool:
    plain = fold(words)
    return bool(rule("everything").search(plain)) and not terms(rule("everything").sub(" ", plain))


def numbers(words: str) -> list[int]:
    """The places in a list that the words name, if they say nothing else."""
    plain = fold(words)
    for place, rank in enumerate(("first", "second", "third"), 1):
        plain = rule(rank).sub(f" {place} ", plain)
    plain = rule("noise").sub(" ", rule("and_number").sub(" ", plain))
    found = regex.findall(r"\d+", plain) if _NUMBERS.fullmatch(plain) else []
    return list(dict.fromkeys(map(int, found)))


def terms(text: str) -> set[str]:
    """Word stems and pairs of characters."""
    found: set[str] = set()
    for run in rule("noise").sub(" ", fold(text)).split():
        found |= {t for t in _TERM.findall(run, overlapped=True) if _HAN.match(t)}
        found |= {
            rule("suffix").sub("", t)[:_STEM] for t in _TERM.findall(run) if not _HAN.match(t)
        }
    return found - {""}


def matching(words: str, agenda: Agenda, items: tuple[AgendaItem, ...]) -> list[AgendaItem]:
    """Those that share the most with ``words``, and at least half of them."""
    folded = rule("pronoun").sub("", aligned(words))  # or "the 5pm one" would hold two hours
    times, by_words = mentions(folded), _by_words(folded, items)
    rest, found = without(folded, times), by_words
    if times and not by_words:
        found = _by_words(rest, items) if terms(rule("timer_word").sub(" ", rest)) else list(items)
    return [item for item in found if all(_falls(item, t.parts, agenda) for t in times)] or by_words


def _by_words(folded: str, items: tuple[AgendaItem, ...]) -> list[AgendaItem]:
    wanted = terms(rule("timer_word").sub(" ", folded))
    if not wanted and rule("timer_word").search(folded):
        return [item for item in items if not item.text or rule("wordless").search(fold(item.text))]
    shared = [len(wanted & terms(item.text)) for item in items]
    best = max(*shared, len(wanted) / 2, 1)
    return [item for item, count in zip(items, shared, strict=True) if count >= best]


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
