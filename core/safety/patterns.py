"""The lists in ``phrases/``, compiled on first use.

A list holds one regular expression a line, written against :func:`core.safety.spelling.plain`.
``<name>`` stands for an entry of ``parts.toml``, and a line that starts with ``#`` is a comment.
A line with Chinese in it matches anywhere; any other matches whole words. Every repeat is bounded,
so matching is linear in the length of the text.
"""

import re
from collections.abc import Iterator
from functools import cache

from core.files import packaged_toml
from core.language.text import has_chinese

_PART = re.compile(r"<([a-z_]+)>")
_GROUP = re.compile(r"(?<!\\)\((?!\?)")


class Phrases:
    def __init__(self, lines: list[str]) -> None:
        english = "|".join(line for line in lines if not has_chinese(line))
        chinese = "|".join(line for line in lines if has_chinese(line))
        # The look-ahead spares the English lines a try at every Chinese character.
        words = rf"(?<!\w)(?![^ -~])(?:{english})(?!\w)"
        self._english = (re.compile(words, re.ASCII),) if english else ()
        self._all = (*self._english, re.compile(chinese, re.ASCII)) if chinese else self._english

    def _for(self, text: str) -> tuple[re.Pattern[str], ...]:
        return self._english if text.isascii() else self._all

    def found(self, text: str) -> bool:
        return any(pattern.search(text) for pattern in self._for(text))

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
    """The list called ``FILE.KEY``."""
    file, key = name.split(".")
    return Phrases([_GROUP.sub("(?:", _expand(line)) for line in _lines(table(file)[key])])


@cache
def table(file: str) -> dict[str, str]:
    return packaged_toml(__package__, f"phrases/{file}.toml")


def _lines(block: str) -> list[str]:
    return [line for line in block.splitlines() if line and not line.startswith("#")]


def _expand(line: str) -> str:
    return _PART.sub(lambda part: f"({_expand('|'.join(_lines(table('parts')[part[1]])))})", line)
