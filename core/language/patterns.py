"""The patterns and word lists of each language, from ``locales/CODE/TOPIC.toml``.

A value holds one regular expression a line, and matches where any of its lines does. A line that
starts with ``#`` is a comment. ``<name>`` stands for another value of the same file, or else of
that language's ``common.toml``.
"""

import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import regex

from core.language.catalogue import LOCALES, Language, languages

Match = regex.Match[str]

_PART = regex.compile(r"(?<!\(\?P?|\\g)<([a-z_]+)>")
_NOTHING = "(?!)"


@cache
def table(topic: str, language: Language) -> dict[str, Any]:
    """One file as it is written. It is empty where the language lacks it."""
    path = LOCALES / language / f"{topic}.toml"
    return tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}


def lines(name: str, language: Language | None = None) -> list[str]:
    """The lines of ``TOPIC.KEY`` with their parts filled in: one language's, or every one's."""
    if language is None:
        return [line for each in languages() for line in lines(name, each)]
    topic, *keys = name.split(".")
    value: Any = table(topic, language)
    for key in keys:
        value = value.get(key, {})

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
