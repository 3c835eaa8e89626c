"""Finds the Markdown that people use in chat, and where it is.

A CommonMark parser gives no positions for cutting, reads kaomoji such as ``>_<`` and ``(*^_^*)``
as markup, and misses bold that ends in Chinese punctuation. Here, whatever isn't plainly markup
stays text.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import regex

Style = Literal[
    "bold", "italic", "strike", "spoiler", "heading", "code", "block", "link", "url", "escape"
]

_TOKEN = regex.compile(
    r"""
      (?P<block>^```(?P<language>[\w+\#.-]{0,20})[ ]*\n)
    | (?P<code>`(?![\s)）])[^`\n]++(?<![\s(（])`)
    | (?P<link>\[(?P<label>[^\[\]\n]{1,300}+)\]
        \((?P<target>https?://(?:[^\s()]|\([^\s()]{0,100}+\)){1,2000}+)\))
    | (?P<url>https?://(?:
          [\w\-./?&=%\#:+@~,;!$]
        | '(?=\w)
        | (?<=[/_=])(?u:[^\W\x00-\x7f]++)  # in a path, unlike the Chinese that may follow one
        | \((?u:[\w%,.'-]{1,100}+)\)
      )+(?<![.,;:!?_~]))
    | (?P<escape>(?<!¯)\\[*_`~|])
    | (?P<heading>^\#{1,6}[ ](?=\S))
    | (?P<run>\*++|_++|~++|\|++)
    | (?P<paragraph>\n\n)
    """,
    regex.MULTILINE | regex.VERBOSE | regex.ASCII,
)
_ANY_MARKUP = regex.compile(r"[*_~|`#]|://")
_FENCE_END = regex.compile(r"\n```(?=[ ]*(?:\n|\Z))")
_STARTS_PHRASE = regex.compile(r"[\p{L}\p{N}\"'“‘「『《\[…—]|\.\.\.")
_EMPHASIS: dict[str, Style] = {
    "**": "bold",
    "__": "bold",
    "*": "italic",
    "_": "italic",
    "~~": "strike",
    "||": "spoiler",
}


@dataclass(frozen=True, slots=True)
class Span:
    """``text[start:end]`` is the whole of it, and ``text[inner_start:inner_end]`` what is shown."""

    style: Style
    start: int
    inner_start: int
    inner_end: int
    end: int
    detail: str = ""  # a link's address, or a code block's language


def find_spans(text: str) -> list[Span]:
    """Every span, outer before inner. Spans nest and never overlap."""
    if not _ANY_MARKUP.search(text):
        return []
    return sorted(_scan(text), key=lambda span: (span.start, -span.end))


def _scan(text: str) -> Iterator[Span]:
    opened: dict[str, int] = {}  # delimiter: where, outermost first
    position, fences_close, heading_end = 0, True, len(text) + 1
    while token := _TOKEN.search(text, position):
        start, position = token.span()
        if start >= heading_end:
            opened.clear()
            heading_end = len(text) + 1
        if token["run"]:
            yield from _emphasis(text, start, position, opened)
        elif token["code"]:
            yield Span("code", start, start + 1, position - 1, position)
        elif token["link"]:
            yield Span("link", start, *token.span("label"), position, token["target"])
        elif token["url"]:
            yield Span("url", start, start, position, position)
        elif token["escape"]:
            yield Span("escape", start, start + 1, position, position)
        else:
            opened.clear()
            if token["heading"]:
                heading_end = found if (found := text.find("\n", position)) >= 0 else len(text)
                yield Span("heading", start, position, heading_end, heading_end)
            elif token["block"] and fences_close:
                if end := _FENCE_END.search(text, position):
                    if end.start() > position:  # An empty block would show as nothing at all.
                        yield Span("block", start, position, *end.span(), token["language"])
                    position = end.end()
                fences_close = end is not None


def _emphasis(text: str, start: int, end: int, opened: dict[str, int]) -> Iterator[Span]:
    """Close what this run of delimiters can close, and open the rest."""
    if end - start > 3:
        return
    mark, before, after = text[start], text[start - 1 : start], text[end : end + 1]
    if before.strip() and not _joins(mark, after, closing=True):
        for delimiter in [key for key in reversed(opened) if key[0] == mark]:
            if len(delimiter) > end - start:
                break
            while (popped := opened.popitem())[0] != delimiter:
                continue  # What was opened inside it and never closed is only text.
            first, width = popped[1], len(delimiter)
            yield Span(_EMPHASIS[delimiter], first, first + width, start, start + width)
            start += width
    if start == end or not after.strip() or _joins(mark, before, closing=False):
        return
    if end - start == 1 and not _STARTS_PHRASE.match(text, end):
        return
    for delimiter in (mark * 2, mark) if end - start == 3 else (text[start:end],):
        if delimiter in _EMPHASIS:
            opened.pop(delimiter, None)
            opened[delimiter] = start
        start += len(delimiter)


def _joins(mark: str, neighbour: str, *, closing: bool) -> bool:
    """Whether the mark is part of a word: 2*3, snake_case, or the soft tone of 好呀~~."""
    if mark == "_" or (mark == "~" and not closing):
        return neighbour.isalnum()
    return neighbour.isascii() and neighbour.isalnum()
