"""Chat spelling made plain, so that one pattern covers "ur", "you're" and "you are"."""

import re
from functools import cache

from core.language.patterns import rewrite, spellings, words
from core.language.text import fold

# A longer message is read by its two ends, which is where people say what they want.
HEAD, TAIL = 2400, 1600

_WORD = re.compile(r"[a-z][a-z0-9]*(?:'[a-z]+)?")
_RUN = re.compile(r"([a-z])\1+")
_BLANKS = re.compile(r"[^\S\n]+")


def ends_of(text: str) -> str:
    return f"{text[:HEAD]}\n{text[-TAIL:]}" if len(text) > HEAD + TAIL + 1 else text


def respell(text: str) -> str:
    """Fold ``text``, write out contractions and slang, and mend stretched or mistyped words."""
    plain = _WORD.sub(lambda word: _mend(word[0]), _BLANKS.sub(" ", fold(ends_of(text))))
    return rewrite("chat_spelling.rewrites", plain)


def _mend(word: str) -> str:
    if known := _spellings().get(word):
        return known
    if "'" in word:
        for ending, written_out in spellings("chat_spelling.endings").items():
            if word.endswith(ending):
                return f"{word.removesuffix(ending)} {written_out}"
    meant = _unstretched().get(_RUN.sub(r"\1", word), word)
    return meant if len(word) > len(meant) or len(meant) > 6 else word


@cache
def _spellings() -> dict[str, str]:
    slips = {}
    for word in sorted(words("chat_spelling.long_words")):
        for at in range(1, len(word) - 1):
            slips[word[:at] + word[at + 1 :]] = word
            slips[word[:at] + word[at + 1] + word[at] + word[at + 2 :]] = word
    for word in words("chat_spelling.not_slips"):
        slips.pop(word, None)
    return slips | spellings("chat_spelling.words")


@cache
def _unstretched() -> dict[str, str]:
    known = words("chat_spelling.long_words") | words("chat_spelling.short_words")
    return {_RUN.sub(r"\1", word): word for word in sorted(known)}
