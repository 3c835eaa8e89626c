"""Which entries of a lorebook a conversation calls up."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from random import Random
from time import monotonic

import regex

from core.language.text import HANGUL, UNSPACED, fold
from core.persona import macros
from core.persona.budget import opening, tokens
from core.persona.persona import Logic, Lorebook, LoreEntry

SCANNED_CHARACTERS = 12_000
PATTERN_SECONDS = 0.02  # for all the /pattern/ keys of one turn together
LONGEST_PATTERN = 200
LARGEST_UNROLLED = 10_000  # characters of a pattern, once its repeats are written out
MOST_PATTERNS = 64  # tried in one turn
_ROUNDS = 3  # of entries calling up entries

_PATTERN_KEY = re.compile(r"/(.+)/([gimsuy]*)", re.DOTALL)
_AT_LEAST = re.compile(r"\{(\d+)|(?<=[)}])\+")  # a count, or once or more of a group
_BEYOND_JAVASCRIPT = re.compile(r"\(\?(?![:=!<])")  # recursion and inline flags
_LETTER = re.compile(rf"[^\W_{UNSPACED}{HANGUL}]")
_LOGIC: dict[Logic, Callable[[Iterable[bool]], bool]] = {
    "and_any": any,
    "and_all": all,
    "not_any": lambda found: not any(found),
    "not_all": lambda found: not all(found),
}


def is_fixed(entry: LoreEntry) -> bool:
    """Whether it is the same on every turn, and so belongs to the unchanging part of the prompt."""
    if not entry.constant or entry.late or entry.delay or entry.groups or entry.probability < 1:
        return False
    return not (entry.never_keys or entry.only_by_others or macros.varies(entry.content))


def constants(book: Lorebook, budget: int) -> list[LoreEntry]:
    fixed = sorted(filter(is_fixed, book.entries), key=lambda entry: -entry.priority)
    return _within(fixed, book, budget)


def triggered(
    book: Lorebook,
    recent_texts: Sequence[str],
    budget: int,
    rng: Random,
    fill: Callable[[str], str] = str,
) -> list[LoreEntry]:
    """The entries that the last messages, oldest first, call up. ``fill`` expands macros."""
    fixed: list[LoreEntry] = []
    waiting: list[LoreEntry] = []
    for entry in book.entries:
        if entry.delay <= len(recent_texts):
            (fixed if is_fixed(entry) else waiting).append(entry)
    scan = _Scan(recent_texts, book.scan_depth, fill)
    found: list[LoreEntry] = []
    for round_number in range(_ROUNDS if book.recursive else 1):
        hits = [
            (entry.called_by_others if round_number else not entry.only_by_others)
            and scan.calls_up(entry)
            for entry in waiting
        ]
        called = [entry for entry, hit in zip(waiting, hits, strict=True) if hit]
        waiting = [entry for entry, hit in zip(waiting, hits, strict=True) if not hit]
        called = [entry for entry in called if rng.random() < entry.probability]
        called = _one_of_each_group(called, found, rng)
        # What was called up directly is kept before what another entry called up.
        found += sorted(called, key=lambda entry: (not entry.constant, -entry.priority))
        calling = [e.content for e in (*called, *(() if round_number else fixed)) if e.calls_others]
        if not (calling and book.recursive):
            break
        scan.add("\n".join(calling)[:SCANNED_CHARACTERS])
    return _within(found, book, budget)


def _one_of_each_group(
    called: list[LoreEntry], earlier: Sequence[LoreEntry], rng: Random
) -> list[LoreEntry]:
    def rank(entry: LoreEntry) -> tuple[bool, float]:
        # The highest of these draws falls to each entry in proportion to its weight.
        draw = rng.random() ** (1 / entry.weight) if entry.weight else 0.0
        return entry.wins_group, entry.order if entry.wins_group else draw

    kept = [entry for entry in called if not entry.groups]
    taken = {group for entry in earlier for group in entry.groups}
    for entry in sorted((entry for entry in called if entry.groups), key=rank, reverse=True):
        if taken.isdisjoint(entry.groups):
            kept.append(entry)
            taken.update(entry.groups)
    return kept


def _within(ranked: Iterable[LoreEntry], book: Lorebook, room: int) -> list[LoreEntry]:
    """Those that fit both the prompt's ``room`` and the book's own budget, in their order."""
    kept: list[LoreEntry] = []
    budget = book.token_budget or room
    for entry in ranked:
        cost, left = tokens(entry.content), room if entry.ignores_budget else min(room, budget)
        if cost <= left:
            kept.append(entry)
        elif not kept and left > 0:  # the start of the first entry is better than no lore at all
            kept.append(entry.model_copy(update={"content": opening(entry.content, left)}))
            cost = left
        else:
            continue
        room, budget = room - cost, budget - cost * (not entry.ignores_budget)
    return sorted(kept, key=lambda entry: (entry.late, not entry.before, entry.order))


class _Scan:
    def __init__(self, texts: Sequence[str], depth: int, fill: Callable[[str], str]) -> None:
        self._texts, self._depth, self._fill = texts, depth, fill
        self._lore = ""  # of the entries that have been called up
        self._by_depth: dict[int, tuple[str, str]] = {}  # the text, as it is and folded
        self._text = self._folded = ""
        self._seconds, self._patterns = PATTERN_SECONDS, MOST_PATTERNS

    def add(self, lore: str) -> None:
        self._lore += "\n".join(["", self._fill(lore), *macros.hidden_keys(lore)])
        self._by_depth.clear()

    def calls_up(self, entry: LoreEntry) -> bool:
        depth = self._depth if entry.scan_depth is None else entry.scan_depth
        depth = min(depth + entry.sticky, len(self._texts))
        if depth not in self._by_depth:
            recent = self._texts[-depth:] if depth > 0 else ()
            text = "\n".join(recent)[-SCANNED_CHARACTERS:] + self._lore
            self._by_depth[depth] = text, fold(text)
        self._text, self._folded = self._by_depth[depth]

        def occur(keys: Sequence[str]) -> Iterator[bool]:
            return (self._has(key, entry) for key in keys)

        if not entry.constant:
            if not any(occur(entry.keys)):
                return False
            if entry.secondary_keys and not _LOGIC[entry.logic](occur(entry.secondary_keys)):
                return False
            if entry.also_keys and not any(occur(entry.also_keys)):
                return False
        return not any(occur(entry.never_keys))

    def _has(self, key: str, entry: LoreEntry) -> bool:
        key = self._fill(key) if "{{" in key else key
        if key.startswith("/") and is_pattern(key):
            return self._matches(key)
        text, key = (self._text, key) if entry.case_sensitive else (self._folded, _folded_key(key))
        return _has_word(text, key) if entry.whole_words else bool(key) and key in text

    def _matches(self, key: str) -> bool:
        if self._seconds <= 0 or self._patterns <= 0:
            return False
        pattern = compiled(key)
        started = monotonic()
        try:
            return bool(pattern and pattern.search(self._text, timeout=self._seconds))
        except TimeoutError:
            return False
        finally:
            self._seconds -= monotonic() - started
            self._patterns -= 1


def _has_word(text: str, key: str) -> bool:
    """English keys match whole words; Chinese, which has no spaces, matches anywhere."""
    at = text.find(key) if key else -1
    while at >= 0:
        end = at + len(key)
        joined_before = at and _LETTER.match(key) and _LETTER.match(text, at - 1)
        if not joined_before and not (_LETTER.match(key[-1]) and _LETTER.match(text, end)):
            return True
        at = text.find(key, at + 1)
    return False


@lru_cache(maxsize=16384)
def _folded_key(key: str) -> str:
    return fold(key)


def is_pattern(key: str) -> bool:
    return _PATTERN_KEY.fullmatch(key) is not None


@lru_cache(maxsize=1024)
def compiled(key: str) -> "regex.Pattern[str] | None":
    """A ``/pattern/flags`` key, or None if it is invalid or too costly to compile."""
    parts = _PATTERN_KEY.fullmatch(key)
    if not parts or len(key) > LONGEST_PATTERN:
        return None
    # Compiling has no time limit, and copies what is repeated once more than its least count.
    # So (a{999}){999} is a million copies, and each level of ((a)+)+ doubles them.
    copies = math.prod(int(count or 1) + 1 for count in _AT_LEAST.findall(parts[1]))
    if copies * len(parts[1]) > LARGEST_UNROLLED or _BEYOND_JAVASCRIPT.search(parts[1]):
        return None
    flags = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL}
    try:
        return regex.compile(parts[1], sum(flags.get(flag, 0) for flag in set(parts[2])))
    except (regex.error, RecursionError, OverflowError, ValueError):
        return None
