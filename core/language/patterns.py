"""The patterns and word lists of each language, from ``locales/CODE/TOPIC.toml``.

A value holds one regular expression a line, and matches where any of its lines does. A line that
starts with ``#`` is a comment. ``<name>`` stands for another value of the same file, or else of
that language's ``common.toml``.

There are two ways to match a value. ``Pattern`` joins languages' lines into one expression of the
``regex`` package, and suits a rule that reads groups. ``phrases`` uses ``re``, which is three
times as fast on long lists, and tries one language after another. It heeds ``frame``, in the
value's table or one above it: an expression with ``{}`` where the lines go, which can say, for
one, that they match whole words.

Both skip a language unless the text has its ``telltale``, from ``language.toml``. So a new
language costs English text next to nothing, and can't match in it.
"""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import regex

from core.language.catalogue import LOCALES, Language, floor_languages, languages
from core.language.text import has_chinese, to_simplified

Match = regex.Match[str]

_PART = regex.compile(r"(?<!\(\?P?|\\g)<([a-z_]+)>")
_NOTHING = "(?!)"
_AS_WRITTEN = ("checkin_lines", "floor")  # not matched against folded text
_GROUP = re.compile(r"(\\.|\[(?:\\.|[^]\\])*])|\((?!\?)")  # skips escapes and classes


@cache
def table(topic: str, language: Language) -> dict[str, Any]:
    """One file as it is written. It is empty where the language lacks it."""
    path = LOCALES / language / f"{topic}.toml"
    exists = (language in languages() or language in floor_languages()) and path.is_file()
    return tomllib.loads(path.read_text("utf-8")) if exists else {}


def _value(name: str, language: Language) -> Any:
    topic, *path = name.split(".")
    value: Any = table(topic, language)
    for key in path:
        value = value.get(key, {})
    return value


@cache
def keys(name: str, language: Language | None = None) -> tuple[str, ...]:
    """The keys of a file, or of the table ``TOPIC.KEY``, in the order written."""
    found = (key for each in _or_all(language) for key in _value(name, each) if key != "frame")
    return tuple(dict.fromkeys(found))


def _or_all(language: Language | None) -> tuple[Language, ...]:
    return languages() if language is None else (language,)


def lines(name: str, language: Language | None = None) -> list[str]:
    """The lines of ``TOPIC.KEY`` with their parts filled in: one language's, or every one's."""
    if language is None:
        return [line for each in languages() for line in lines(name, each)]
    topic, value = name.partition(".")[0], _value(name, language)

    def part(found: Match) -> str:
        for file in (topic, "common"):
            if choices := lines(f"{file}.{found[1]}", language):
                return f"(?:{'|'.join(choices)})"
        raise KeyError(f"{name} in {language} names {found[0]}, which is missing")

    written = value.splitlines() if value else ()
    found = [_PART.sub(part, line) for line in written if line and not line.startswith("#")]
    if topic not in _AS_WRITTEN and table("language", language).get("folded_too"):
        found += [folded for line in found if (folded := _folded(line)) != line]
    return found


def _folded(line: str) -> str:
    return to_simplified(line) if has_chinese(line) else line


@cache
def words(name: str, language: Language | None = None) -> frozenset[str]:
    """A value that lists plain words, with spaces or line breaks between them."""
    return frozenset(word for line in lines(name, language) for word in line.split())


@dataclass(frozen=True)
class Pattern:
    """``TOPIC.KEY`` in the languages that a text may hold, unless one is named.

    It is compiled on first use. Lines may share a group's name: the group then holds what the line
    that matched gave it. With ``everywhere`` no telltale is needed, which suits a lone word.
    """

    name: str
    language: Language | None = None
    flags: int = 0
    everywhere: bool = False

    @cached_property
    def compiled(self) -> regex.Pattern[str]:
        """In the languages that are always tried."""
        return self._with(())

    @cached_property
    def _others(self) -> tuple[Language, ...]:
        if self.language or self.everywhere:
            return ()
        return tuple(each for each in _having(self.name) if each not in core_languages())

    def _with(self, others: tuple[Language, ...]) -> regex.Pattern[str]:
        always = _or_all(self.language) if self.language or self.everywhere else core_languages()
        return _joined(self.name, (*always, *others), self.flags)

    def suiting(self, text: str) -> regex.Pattern[str]:
        others = self._others and languages_in(text, self._others)
        return self._with(others) if others else self.compiled

    def search(self, text: str, start: int = 0, end: int | None = None) -> Match | None:
        return self.suiting(text).search(text, start, end)

    def match(self, text: str, start: int = 0, end: int | None = None) -> Match | None:
        return self.suiting(text).match(text, start, end)

    def fullmatch(self, text: str, start: int = 0, end: int | None = None) -> Match | None:
        return self.suiting(text).fullmatch(text, start, end)

    def finditer(self, text: str, start: int = 0, end: int | None = None) -> Iterator[Match]:
        return self.suiting(text).finditer(text, start, end)

    def sub(self, by: str | Callable[[Match], str], text: str) -> str:
        return self.suiting(text).sub(by, text)


@cache
def _joined(name: str, among: tuple[Language, ...], flags: int) -> regex.Pattern[str]:
    choices = (line for language in among for line in lines(name, language))
    return regex.compile("|".join(choices) or _NOTHING, flags)


@cache
def core_languages() -> tuple[Language, ...]:
    """Those with every rule, safety's included. People mix them, so ``Pattern`` tries both."""
    return tuple(each for each in languages() if table("language", each).get("core"))


@cache
def _having(name: str) -> tuple[Language, ...]:
    return tuple(each for each in languages() if _value(name, each))


@cache
def compiled(name: str, language: Language) -> re.Pattern[str]:
    """One language's lines in their frame. Only named groups capture, since capturing is slow."""
    choices = _GROUP.sub(lambda found: found[1] or "(?:", "|".join(lines(name, language)))
    return _framed(choices, name, language) if choices else re.compile(_NOTHING)


def _framed(choices: str, name: str, language: Language) -> re.Pattern[str]:
    parent = name
    while parent := parent.rpartition(".")[0]:
        if frame := lines(f"{parent}.frame", language):
            return re.compile(frame[0].replace("{}", f"(?:{choices})"))
    return re.compile(choices)


@cache
def compiled_table(name: str, language: Language) -> dict[str, re.Pattern[str]]:
    return {key: compiled(f"{name}.{key}", language) for key in keys(name, language)}


@cache
def _telltale(language: Language) -> re.Pattern[str]:
    return re.compile("|".join(lines("language.telltale", language)), re.IGNORECASE)


@lru_cache(maxsize=32)  # list after list is tried on the same text
def languages_in(text: str, among: tuple[Language, ...] | None = None) -> tuple[Language, ...]:
    """Those whose telltale the text has, or that need none."""
    among = languages() if among is None else among
    return tuple(each for each in among if _has_telltale(text, each))


@lru_cache(maxsize=64)
def _has_telltale(text: str, language: Language) -> bool:
    return _telltale(language).search(text) is not None


class Phrases:
    """``TOPIC.KEY`` in each language that a text may hold. Get one from :func:`phrases`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._among = tuple(dict.fromkeys((*core_languages(), *_having(name))))
        self._patterns: dict[tuple[Language, ...], list[re.Pattern[str]]] = {}

    def _for(self, text: str) -> list[re.Pattern[str]]:
        held = languages_in(text, self._among)
        if held not in self._patterns:
            found = (compiled(self._name, language) for language in held)
            self._patterns[held] = [each for each in found if each.pattern != _NOTHING]
        return self._patterns[held]

    def found(self, text: str) -> bool:
        for pattern in self._for(text):  # noqa: SIM110 (faster than any(), and called often)
            if pattern.search(text):
                return True
        return False

    def starts(self, text: str) -> bool:
        return any(pattern.match(text) for pattern in self._for(text))

    def is_all_of(self, text: str) -> bool:
        return any(pattern.fullmatch(text) for pattern in self._for(text))

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        for pattern in self._for(text):
            yield from pattern.finditer(text)

    def blank(self, text: str) -> str:
        """The text with every match struck out."""
        for pattern in self._for(text):
            text = pattern.sub("~", text)
        return text


@cache
def phrases(name: str) -> Phrases:
    return Phrases(name)


@cache
def spellings(name: str) -> dict[str, str]:
    """A value whose lines read ``typed typed = meant``, by what is typed."""
    pairs = (line.split(" =") for line in lines(name))
    return {form: meant.strip() for forms, meant in pairs for form in forms.split()}


def rewrite(name: str, text: str, language: Language | None = None) -> str:
    """Apply, in order, a value whose lines read ``pattern => replacement``."""
    for each in languages_in(text, _having(name)) if language is None else (language,):
        for pattern, replacement in _rewrites(name, each):
            text = pattern.sub(replacement, text)
    return text


@cache
def _rewrites(name: str, language: Language) -> list[tuple[re.Pattern[str], str]]:
    pairs = (line.split(" => ") for line in lines(name, language))
    return [(_framed(pattern, name, language), replacement) for pattern, replacement in pairs]
