"""Telling whether a request's quotation is the person's own, and what else they said."""

import re
from collections.abc import Iterable, Iterator

from core.language.text import fold

# Words that they only pass on: in quotation marks, a block quote or a block of code.
# Folding has made every quotation mark straight, and a code fence three apostrophes.
_PASSED_ON = re.compile(
    r'"[^"]{1,2000}"|「[^」]{1,2000}」|『[^』]{1,2000}』|«[^»]{1,2000}»'
    r"|\'{3}.*?\'{3}|^>>> .*|^ *>[^\n]*"
    r"|(?<!\w)'(?:[^'\n]|(?<=\w)'(?=\w)){1,500}'(?!\w)",
    re.MULTILINE | re.DOTALL,
)
_MARKS = "\"'「」『』«»> \n"
_WORD = re.compile(r"\w+")
_LONGEST_QUOTE = 60  # words that are matched; a longer quotation is known by its two ends


def is_own(quote: str, words: str) -> bool:
    """Whether ``words`` hold the quotation, and it doesn't begin inside someone else's."""
    plain = fold(words)
    passed_on = [found.span() for found in _PASSED_ON.finditer(plain)]
    return any(
        not any(opens <= start < closes for opens, closes in passed_on)
        for start, _ in _places(quote, plain)
    )


def parted(words: str) -> tuple[str, list[str]]:
    """Their own words, and each passage that they only pass on, folded."""
    plain = fold(words)
    return _PASSED_ON.sub(" ", plain), [each.strip(_MARKS) for each in _PASSED_ON.findall(plain)]


def holds(words: str, quote: str) -> bool:
    return next(_places(quote, fold(words)), None) is not None


def remainder(words: str, quotes: Iterable[str]) -> str:
    """What is left without the quotations, folded."""
    plain = fold(words)
    for quote in quotes:
        if place := next(_places(quote, plain), None):
            plain = f"{plain[: place[0]]} {plain[place[1] :]}"
    return plain.strip()


def _places(quote: str, plain: str) -> Iterator[tuple[int, int]]:
    """Models tidy what they quote, so case, spacing and punctuation are passed over."""
    wanted = fold(quote)
    parts = [re.escape(word) for word in _WORD.findall(wanted)] or [re.escape(wanted)]
    if not wanted:
        return
    half = _LONGEST_QUOTE // 2
    ends = (parts[:half], parts[-half:]) if len(parts) > _LONGEST_QUOTE else (parts,)
    pattern = ".*?".join(r"\W*+".join(end) for end in ends)
    # A quotation doesn't start or end in the middle of a word that is written with spaces.
    for found in re.finditer(
        rf"(?<![a-z]){pattern}(?![a-z])" if wanted.isascii() else pattern, plain, re.DOTALL
    ):
        yield found.span()
