"""The parts of a message that its writer asserts: no quotation, hypothetical or hearsay."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import regex

from core.language.patterns import Pattern, lines
from core.language.text import fold

MAX_CHARACTERS = 3000
MAX_CLAUSE = 240
LONGEST_TITLE = 41  # with its quotation marks; anything longer is somebody's speech

_CITED = regex.compile(r"```.*?(?:```|$)|^[ \t]*>[^\n]*", regex.S | regex.M)
_QUOTED = r'"[^"\n]*"|“[^“”]*”|「[^「」]*」|『[^『』]*』|{}'
_SENTENCE = r"(?:[^.!?。！？\n]|\.(?=\w)|(?<={})\.)+[.!?。！？]*"
_BREAK = r"(?i)[;；，、]\s*(?=\D)|,\s+(?!\d\d\d\d)|,(?=[^\d\s])|\s[-–—]+\s|—|{}"
_OPENERS = r"(?:{}|[^\w'\"]+)*"

_FIRST_PERSON = Pattern("statements.first_person", flags=regex.I)
_JOKE = Pattern("statements.joke")
_UNREAL = Pattern("statements.unreal")
_HEARSAY = Pattern("statements.hearsay")
_QUESTION = Pattern("statements.question")


@dataclass(frozen=True)
class Clause:
    words: str  # as written
    folded: str
    asked: bool = False  # part of a question, which can request something but states nothing

    def original(self, start: int, end: int) -> str:
        """A slice of ``folded`` as it was written, where folding has moved nothing."""
        return (self.words if len(self.words) == len(self.folded) else self.folded)[start:end]


def sentences(text: str) -> list[str]:
    """The writer's own sentences, each a slice of ``text``. A message said in jest has none."""
    own = _CITED.sub("\n", text[:MAX_CHARACTERS])
    own = _with(_QUOTED, "open_speech").sub(lambda q: "\n" if _is_speech(q[0]) else q[0], own)
    return [] if _JOKE.search(fold(own)) else _with(_SENTENCE, "abbreviation").findall(own)


def clauses(text: str) -> Iterator[Clause]:
    for sentence in sentences(text):
        if _UNREAL.search(fold(sentence)):
            continue
        for part in _with(_BREAK, "conjunction").split(sentence):
            words = part.strip()
            folded = fold(words)
            if _HEARSAY.search(folded):
                break
            asked = "?" in folded or _QUESTION.search(folded) is not None
            if len(words) == len(folded) and (opener := _with(_OPENERS, "opener").match(folded)):
                words = words[opener.end() :]
            words = words.rstrip(" .!?。！？~～")
            if 1 < len(words) <= MAX_CLAUSE:
                yield Clause(words, fold(words), asked)


def is_unasserted(folded: str) -> bool:
    """Whether what follows these words is only supposed, or is what someone else said."""
    return bool(_UNREAL.search(folded) or _HEARSAY.search(folded))


def _is_speech(quotation: str) -> bool:
    return len(quotation) > LONGEST_TITLE or _FIRST_PERSON.search(quotation) is not None


@cache
def _with(punctuation: str, key: str) -> regex.Pattern[str]:
    """A pattern about punctuation, with every language's words in its gap."""
    return regex.compile(punctuation.format("|".join(lines(f"statements.{key}"))))
