"""The patterns and word lists of each language, from ``locales/CODE/TOPIC.toml``.

A value holds one regular expression a line, and matches where any of its lines does. A line that
starts with ``#`` is a comment. ``<name>`` stands for another value of the same file, or else of
that language's ``common.toml``.

There are two ways to match a value. ``Pattern`` joins every language's lines into one expression
of the ``regex`` package, and suits a rule that reads groups. ``phrases`` uses ``re``, which is
three times as fast on long lists, and tries one language after another. It heeds two more values:

- ``script``, in ``common.toml``: the language is skipped for text in which this isn't found.
- ``frame``, in the value's table or one above it: an expression with ``{}`` where the lines go,
  which can say, for one, that they match whole words.
"""

import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

import regex

from core.language.catalogue import LOCALES, Language, floor_languages, languages

Match = regex.Match[str]

_PART = regex.compile(r"(?<!\(\?P?|\\g)<([a-z_]+)>")
_NOTHING = "(?!)"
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
    return [_PART.sub(part, line) for line in written if line and not line.startswith("#")]


@cache
def words(name: str, language: Language | None = None) -> frozenset[str]:
    """A value that lists plain words, with spaces or line breaks between them."""
    return frozenset(word for line in lines(name, language) for word in line.split())


@dataclass(frozen=True)
class Pattern:
    """``TOPIC.KEY`` in every language at once, unless one is named. Compiled on first use.

    Lines may share a group's name: the group then holds what the line that matched gave it.
    """

    name: str
    language: Language | None = None
    flags: int = 0

    @cached_property
    def compiled(self) -> regex.Pattern[str]:
        return regex.compile("|".join(lines(self.name, self.language)) or _NOTHING, self.flags)

    def search(self, text: str, start: int = 0, end: int | None = None) -> Match | None:
        return self.compiled.search(text, start, end)

    def match(self, text: str, start: int = 0, end: int | None = None) -> Match | None:
        return self.compiled.match(text, start, end)

    def fullmatch(self, text: str, start: int = 0, end: int | None = None) -> Match | None:
        return self.compiled.fullmatch(text, start, end)

    def finditer(self, text: str, start: int = 0, end: int | None = None) -> Iterator[Match]:
        return self.compiled.finditer(text, start, end)

    def sub(self, by: str | Callable[[Match], str], text: str) -> str:
        return self.compiled.sub(by, text)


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
def _scripts() -> dict[Language, re.Pattern[str]]:
    return {each: compiled("common.script", each) for each in languages() if has_script(each)}


def has_script(language: Language) -> bool:
    """Whether it is written in characters of its own, rather than in Latin letters."""
    return "script" in table("common", language)


@cache
def _latin() -> tuple[Language, ...]:
    return tuple(each for each in languages() if not has_script(each))


@lru_cache(maxsize=4)  # list after list is tried on the same text
def languages_in(text: str) -> tuple[Language, ...]:
    """Those that the text may hold: all that use Latin letters, then any whose script it has."""
    found = _latin()
    if not text.isascii():
        for language, script in _scripts().items():
            if script.search(text):
                found += (language,)
    return found


class Phrases:
    """``TOPIC.KEY`` in each language that a text may hold. Get one from :func:`phrases`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._patterns: dict[tuple[Language, ...], list[re.Pattern[str]]] = {}

    def _for(self, text: str) -> list[re.Pattern[str]]:
        held = languages_in(text)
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
    for each in languages_in(text) if language is None else (language,):
        for pattern, replacement in _rewrites(name, each):
            text = pattern.sub(replacement, text)
    return text


@cache
def _rewrites(name: str, language: Language) -> list[tuple[re.Pattern[str], str]]:
    pairs = (line.split(" => ") for line in lines(name, language))
    return [(_framed(pattern, name, language), replacement) for pattern, replacement in pairs]
