"""Whom the words of a message in a group are for."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache

import regex

from core.history import Line, other_members
from core.language.patterns import Pattern, lines, words
from core.language.text import UNSPACED, fold, has_chinese
from core.understanding.local.closing import asks

_EDGE = 200  # characters at each end of a message, where a name is looked for
_AT_AN_END = regex.compile(r"\A\0|\0\W*\Z")
_TO_ALL, _CONDOLENCE, _GRIEF = (
    Pattern(f"groups.{key}", everywhere=True) for key in ("to_all", "condolence", "grief")
)


def forms_of(names: Iterable[str]) -> frozenset[str]:
    """Each name whole, and the first of its words that is no title."""
    forms = set()
    for name in map(fold, names):
        parts = regex.findall(r"[\w'-]+", name)
        forms |= {
            name,
            next((each for each in parts if each not in words("groups.not_a_name")), ""),
        }
    return frozenset(form for form in forms if len(form) > 1 or has_chinese(form))


def calls_by_name(text: str, names: Iterable[str]) -> bool:
    """Whether it is said to one of them ("hey Mira", "what now, Mira?") and not just about one."""
    return any(_call().search(marked) for marked in _marked(text, names))


def has_name_at_an_end(text: str, names: Iterable[str]) -> bool:
    """A looser sign that it is said to them: "nice one Ben"."""
    return any(_AT_AN_END.search(marked) for marked in _marked(text, names))


def is_to_all(text: str) -> bool:
    return _TO_ALL.search(fold(text[:_EDGE])) is not None


def is_condolence(text: str) -> bool:
    return _CONDOLENCE.search(fold(text[: 2 * _EDGE])) is not None


def tells_of_grief(text: str) -> bool:
    return _GRIEF.search(fold(text[:1000])) is not None


def is_for_a_member(text: str, writer: str, history: Sequence[Line]) -> bool:
    """It calls another member by name, or condoles with one."""
    if calls_by_name(text, other_members(history, writer)):
        return True
    others = (line.text for line in history if line.speaker not in (None, writer))
    return is_condolence(text) and not asks(text) and any(map(tells_of_grief, others))


def _marked(text: str, names: Iterable[str]) -> list[str]:
    """For each name in it, the text with a NUL in that name's place. Folding leaves no others."""
    plain = fold(text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]} {text[-_EDGE:]}")
    found = (_whole(form).subn("\0", plain) for form in forms_of(names) if form in plain)
    return [marked for marked, count in found if count]


@lru_cache(maxsize=256)
def _whole(form: str) -> regex.Pattern[str]:
    letter = rf"[\w--[{UNSPACED}]]"
    return regex.compile(
        rf"(?V1)(?<!{letter}){regex.escape(form)}(?:{_any('honorific')})?(?!{letter})"
    )


@cache
def _call() -> regex.Pattern[str]:
    greeting, end = f"(?:{_any('greeting')})", r"[^\w'\0]*\Z"
    spoken_to = rf"\s?(?!\.\w)[\p{{Terminal_Punctuation}}~]|\s[-—]\s|{_any('to_them')}"
    shapes = (
        r"\A@\0",
        rf"(?:\A[^\w\0\"'>:]*|[.!?。]\s*)(?:\0(?:{spoken_to}|{end})|{greeting}\0(?!'))",  # first
        rf"(?:[,、،]\s?|\b{greeting})\0{end}",  # last
        rf"[,、،]\s?\0[,、،](?:{_any('to_them')})",  # between commas
    )
    return regex.compile("|".join(shapes))


def _any(key: str) -> str:
    return "|".join(lines(f"groups.{key}"))
