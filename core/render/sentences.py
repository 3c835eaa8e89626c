"""Where sentences and bubbles end."""

import re
from functools import lru_cache

from core.language.patterns import phrases

EMOJI = (
    "\U0001f000-\U0001faff\u2600-\u2712\u2714-\u27bf\u231a\u231b\u23e9-\u23fa"
    "\u2b50\u2b55\u203c\u2049"
)
EMOJI_JOINERS = "\ufe0f\u200d\u20e3\U000e0020-\U000e007f"
UNSPACED_STOPS = "。！？"
OTHER_STOPS = "؟۔।॥։።။។"  # Arabic, Urdu, Indic, Armenian, Ethiopic, Burmese and Khmer
CLOSERS = "\"'”’»」』)）\\]】*_~～"

_CODE = re.compile(r"(^ {0,3}```.*?(?:^ {0,3}```[ \t]*$|\Z)\s*)", re.MULTILINE | re.DOTALL)
_STOP = re.compile(
    rf"(?P<mark>[.!?…{UNSPACED_STOPS}{OTHER_STOPS}]+)(?P<closers>[{CLOSERS}]*)"
    rf"(?: ?[{EMOJI}][{EMOJI_JOINERS}]*)*(?P<gap>\s*)|\n\s*"
)
_ITEM = re.compile(r"[ \t]*(?:[-*•]\s|\d{1,2}[.)]\s|\d{1,2}、)")
_CAPITALISED = re.compile(r"\W*(?!I\b)(\w)")  # "I" is a capital even in lower-case chat
_INITIALS = re.compile(r"(?<=\b[^\W\d])\. [^\W\d]\.")  # the first stop of "z. B."
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


def split(text: str) -> list[str]:
    """Sentences with the space that follows each, so that joining them gives the text back.

    A line is at least one sentence, and a fenced code block is exactly one.
    """
    parts = _CODE.split(text) if "```" in text else [text]
    found: list[str] = []
    for index, part in enumerate(parts):
        found += [part] if index % 2 else _split_prose(part)
    return found


def before_the_last(text: str) -> str:
    """Of a text that is still being written, the sentences that are certainly finished."""
    return "".join(split(text)[:-1])


@lru_cache(maxsize=4)  # each rule of the self-check splits the same draft
def _split_prose(text: str) -> tuple[str, ...]:
    found, start = [], 0
    for stop in _STOP.finditer(text):
        if _ends_sentence(text, start, stop):
            found.append(text[start : stop.end()])
            start = stop.end()
    return (*found, text[start:]) if start < len(text) else tuple(found)


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    mark, following = stop["mark"], text[stop.end() : stop.end() + 1]
    if not mark or "\n" in stop["gap"] or not following:
        return True
    if mark[-1] in UNSPACED_STOPS:
        goes_on = stop["closers"] and not stop["gap"] and "ぁ" <= following <= "ゖ"  # 「…？」と
        return not goes_on and following not in "，、；"
    if mark[-1] in "!?" and following >= "\u3040":
        return True
    if not stop["gap"] or stop.start() == start:  # 3.14, example.com, a leading "…"
        return False
    if following.islower() and (stop["closers"] or mark.endswith(("..", "…"))):
        return False
    first = _CAPITALISED.match(text, start)
    if mark == "." and following.islower() and first and first[1].isupper():  # any abbreviation
        return False
    if _INITIALS.match(text, stop.start()):
        return False
    before = text[max(start, stop.start() - 8) : stop.start()]
    numbered = stop.start() - start <= 2 and before.isdigit()
    return mark != "." or not (numbered or phrases("check.abbreviation").found(before))


def is_code(sentence: str) -> bool:
    return sentence.lstrip(" ").startswith("```")


def is_item(sentence: str) -> bool:
    return _ITEM.match(sentence) is not None


def paragraphs(text: str) -> list[list[str]]:
    """Sentences grouped at blank lines. A list or code block stays with what introduces it."""
    groups: list[list[str]] = []
    previous, listing = "", False
    for sentence in split(text):
        gap = previous[len(previous.rstrip()) :]
        introduced = previous.rstrip().endswith((":", "："))
        attached = introduced or (listing and is_item(sentence))
        if not groups or (_BLANK_LINE.search(gap) and not attached):
            groups.append([])
            listing = False
        groups[-1].append(sentence)
        previous, listing = sentence, listing or is_item(sentence)
    return groups


def bubbles(text: str, most: int) -> tuple[str, ...]:
    """A bubble for each paragraph. Those past the limit stay together in the last."""
    parts = ["".join(paragraph) for paragraph in paragraphs(text)]
    last = max(most, 1) - 1
    parts[last:] = ["".join(parts[last:])]
    return tuple(filter(None, map(str.strip, parts)))
