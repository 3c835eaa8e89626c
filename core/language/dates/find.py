"""Finding the mentions of time in a message.

General date parsers guess on chat: to them "I may" is a month and "Friday at two" is February.
So phrases are matched here, from each language's data, and the calendar is left to dateutil.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache

from core.language.catalogue import SOURCE, Language
from core.language.dates.fields import Length, read
from core.language.dates.grammar import GAP as GAP
from core.language.dates.grammar import Grammar, Stage, grammars
from core.language.dates.parts import CLOCK_FIELDS, DAY_FIELDS, SECONDS, TICKING, Fields, Parts
from core.language.text import fold

MAX_TEXT = 2000  # characters searched; a plan is not buried deeper in a chat message than this

Found = tuple[int, int, Fields]

_TAKEN = "\x00"
_GAPS = re.compile(f"[{GAP}{_TAKEN}]+")
_LONGEST_UNTIL = 12  # characters
_LONGEST_DURATION = timedelta(days=36_500)


@dataclass(frozen=True)
class TimeMention:
    start: int
    end: int
    parts: Parts


def aligned(text: str) -> str:
    """Folded text of the same length, so that a match can be cut from the person's own words."""
    return "".join(map(_fold_character, text[:MAX_TEXT]))


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    return "\n" if character == "\n" else fold(character)[:1] or " "


def mentions(folded: str) -> list[TimeMention]:
    """Each run of neighbouring phrases that together name one time, in order."""
    return joined(folded, phrases(folded, "figures", "days", "times", "tails"))


def answer(text: str) -> Parts | None:
    """The time in a reply to "when?", where "7" or "pm" is enough and little else is said."""
    folded = aligned(text).strip(" .!?。~")
    known = grammars(folded)
    found = mentions(folded) or joined(folded, phrases(folded, "lengths"))
    if len(found) == 1 and not _without_filler(without(folded, found), known):
        return found[0].parts
    for words in (folded, _without_filler(folded, known)):
        for grammar in known:
            for phrase in grammar.data.get("answers", ()):
                match = grammar.regex(phrase["match"]).fullmatch(words)
                if match and (fields := read(grammar, phrase, match)):
                    return Parts.model_validate(fields)
    return None


def _without_filler(folded: str, known: list[Grammar]) -> str:
    for grammar in known:
        folded = grammar.named("filler").sub(" ", folded)
    return re.sub(r"^\W+|\W+$", "", " ".join(folded.split()))


def lengths(folded: str) -> list[TimeMention]:
    """Each length of time, with or without "for" or "in", as that long from now."""
    found = sorted(phrases(folded, "lengths"), key=lambda each: each[0])
    return [TimeMention(start, end, Parts.model_validate(said)) for start, end, said in found]


def duration(text: str) -> timedelta | None:
    """The first length of time in ``text``: "20 min", "for a week", 三天."""
    for found in lengths(aligned(text))[:1]:
        parts = found.parts
        seconds = (parts.seconds or 0) + (parts.days or 0) * SECONDS["day"]
        total = Length(parts.months or 0, seconds, "second").total_seconds
        return timedelta(seconds=min(total, _LONGEST_DURATION.total_seconds()))
    return None


def has_stray_time(text: str, used: Iterable[TimeMention], language: Language = SOURCE) -> bool:
    """Whether the words left over beside a mention still look like part of a time.

    Where this is true the time was only partly understood, so ask and don't confirm it. What is
    left may not show its language, so the whole text's and the chat's are tried too.
    """
    rest = aligned(_GAPS.sub(GAP, without(text, used)))
    known = {*grammars(rest), *grammars(aligned(text), language)}
    return any(grammar.named("stray").search(rest) for grammar in known)


def without(text: str, found: Iterable[TimeMention]) -> str:
    """``text`` at the same length, with ``GAP`` in place of each character of these mentions."""
    for each in found:
        text = text[: each.start] + GAP * (each.end - each.start) + text[each.end :]
    return text


def with_context(parts: Parts, folded: str) -> Parts:
    """Settle "at 7" by what it is for, where that is waking up or dinner."""
    if parts.hour is None or parts.exact or parts.part or not 4 <= parts.hour <= 11:
        return parts
    morning, evening = (
        any(grammar.named(name).search(folded) for grammar in grammars(folded))
        for name in ("of_morning", "of_evening")
    )
    return parts if morning == evening else parts.but(part="morning" if morning else "evening")


def phrases(folded: str, *stages: Stage) -> Iterator[Found]:
    """Where each phrase of these stages is, and what it says. No two overlap."""
    known, left = grammars(folded), folded
    ends: list[int] = []
    present: dict[str | None, bool] = {None: True}
    dated = [grammar for grammar in known if grammar.may_name_day(folded)]
    for stage in stages:
        tried = dated if stage in ("figures", "days", "periods") else known
        table = [(grammar, phrase) for grammar in tried for phrase in grammar.data.get(stage, ())]
        if stage == "tails":
            yield from _tails(left, ends, table)
            continue
        for grammar, phrase in table:
            if (needs := phrase.get("needs")) not in present:
                present[needs] = grammar.regex(needs).search(folded) is not None
            for match in grammar.regex(phrase["match"]).finditer(left) if present[needs] else ():
                if (fields := read(grammar, phrase, match)) is not None:
                    left = _blank(left, match)
                    ends.append(match.end())
                    yield match.start(), match.end(), fields


def _tails(left: str, ends: list[int], table: list[tuple[Grammar, Fields]]) -> Iterator[Found]:
    for end in ends:  # grows, so that one tail can follow another
        for grammar, phrase in table:
            tail = grammar.regex(phrase["match"]).match(left, end)
            if tail and (fields := read(grammar, phrase, tail)) is not None:
                left = _blank(left, tail)
                ends.append(tail.end())
                yield tail.start(), tail.end(), fields
                break


def _blank(text: str, match: re.Match[str]) -> str:
    return text[: match.start()] + _TAKEN * len(match[0]) + text[match.end() :]


def joined(folded: str, found: Iterable[Found]) -> list[TimeMention]:
    """Phrases as mentions, with neighbours laid together where they don't contradict."""
    if not (ordered := sorted(found, key=lambda each: each[0])):
        return []
    known = grammars(folded)
    repeats = any("every" in said for _, _, said in ordered)
    runs = _runs(folded, ordered, known, repeats)
    if repeats:
        runs = _runs(folded, [_as_ending(folded, run, known) for run in runs], known, repeats)
    return [TimeMention(start, end, _as_written(said, known)) for start, end, said in runs]


def _runs(folded: str, found: list[Found], known: list[Grammar], repeats: bool) -> list[Found]:
    runs: list[Found] = []
    for start, end, fields in found:
        if (
            runs
            and any(each.named("glue").fullmatch(folded, runs[-1][1], start) for each in known)
            and _fits(runs[-1][2], fields, repeats)
        ):
            first, _, earlier = runs.pop()
            runs.append((first, end, _laid_together(earlier, fields)))
        else:
            runs.append((start, end, fields))
    return runs


def _as_ending(folded: str, run: Found, known: list[Grammar]) -> Found:
    """Where something repeats, "until Friday" is when it stops."""
    start, end, said = run
    for grammar in known:
        if until := grammar.named("until").search(folded, max(0, start - _LONGEST_UNTIL), start):
            rate = {name: said[name] for name in ("every", "interval") if name in said}
            ends = Parts(**{name: value for name, value in said.items() if name not in rate})
            return until.start(), end, {**rate, "ends": ends}
    return run


def _as_written(said: Fields, known: list[Grammar]) -> Parts:
    """With the habits of the text's language, which also hold for a time written in figures."""
    parts = Parts.model_validate(said)
    for habits in (grammar.data for grammar in known if "script" in grammar.data):
        if habits.get("month_first"):
            parts = parts.but(swappable=False)
        if parts.hour is not None:
            parts = parts.but(morning_from=min(parts.morning_from, habits.get("morning_from", 12)))
    return parts


def _fits(earlier: Fields, later: Fields, repeats: bool) -> bool:
    """Whether two phrases say different things, and so can be parts of one time."""
    names = earlier.keys() | later.keys()
    if "seconds" in names and names & (DAY_FIELDS | CLOCK_FIELDS | {"part"}):
        return False
    if "lasting_days" in names and not repeats:
        return False
    shared = (earlier.keys() & later.keys()) - {"morning_from", "vague"}
    if (earlier.get("every") in TICKING) != (later.get("every") in TICKING):
        shared -= {"every"}  # "every hour on weekdays"
    return all(earlier[name] == later[name] for name in shared) and "hour" not in shared


def _laid_together(earlier: Fields, later: Fields) -> Fields:
    both = {**earlier, **later}
    if earlier.get("every") in TICKING:
        both["every"] = earlier["every"]
    if "morning_from" in earlier and "morning_from" in later:
        both["morning_from"] = min(earlier["morning_from"], later["morning_from"])
    return both
