"""The parts of a message that its writer asserts: no quotation, question, wish or hearsay."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from core.features.memory.facts import Claim, FactKind
from core.language.text import fold

MAX_CHARACTERS = 3000
MAX_CLAUSE = 240

_CITED = re.compile(r"```.*?(?:```|$)|^[ \t]*>[^\n]*", re.S | re.M)
# A short quotation is a name or a title; one with "I" in it, or a long one, is somebody's speech.
_QUOTED = re.compile(r'"[^"\n]*"|“[^“”]*”|「[^「」]*」|『[^『』]*』|(?<!\w)[\'‘][Ii] [^\n]{0,200}')
_SPEECH = re.compile(r"\b(?:i|my|me|we)\b|我|.{42}", re.I | re.S)
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\w)|(?<=\b[DM][rs])\.)+[.!?。！？]*")
_CLAUSE = re.compile(
    r"[;；，、]\s*(?=\D)|,\s+(?!\d{4})|,(?=[^\d\s])|\s[-–—]+\s|—|(?<=[\u4e00-\u9fff])\s+(?=[我别不请])"
    r"|所以|因为|但是|可是"
    r"|\s(?:and|but|so|because|though)\s(?=(?:i|my|we|please|don['’]?t|stop|no)\b)",
    re.I,
)
_JOKE = re.compile(r"\b(?:just kidding|j/?k|only joking|just joking)\b|/s$|开玩笑的|骗你的|才怪")
_UNREAL = re.compile(
    r"\b(?:if|unless|suppose|supposing|imagine|pretend|hypothetically|wish|maybe|perhaps|dreamt"
    r"|dreamed|in my dream|let's say|role-?play|in (?:the|this|my) (?:story|game|novel)|translate"
    r"|for example|repeat after|yeah right)\b"
    r"|如果|要是|假如|假设|假装|万一|也许|说不定|梦见|梦到|希望我|就好了|比如|翻译|扮演"
)
_HEARSAY = re.compile(
    r"(?<!\bi )\b(?:said|says|wrote|writes|told me|tells me|claims?|thinks|texted|goes|was like)\b"
    r"|(?<![我跟你别再来实话])说[:,我]?$|(?<![我你别再来])说[:我]|[跟对和]我说|告诉我|以为"
)
_QUESTION = re.compile(
    r"\?|[吗呢么][.!。]*$|是不是|有没有|什么(?!都)|哪|谁|几[点号岁]|多少"
    r"|^(?:do|did|does|am|is|are|was|were|should|what|where|who|which|why|how)(?:'s)? "
)
_OPENER = re.compile(
    r"(?:(?:oh|ok|okay|well|so|and|but|also|btw|by the way|actually|anyway|honestly|fyi|hey|hi"
    r"|hello|yeah|yes|lol|now|guess what|just so you know|you know|these days|update|please)"
    r"\b[\s:,]*|(?:对了|其实|而且|不过|但是|可是|然后|还有|另外|话说|顺便说一下|告诉你|跟你说|嗯|哦)[\s:]*"
    r"|[^\w'\"]+)*"
)


@dataclass(frozen=True)
class Clause:
    words: str  # as written
    folded: str
    asked: bool  # part of a question, which can request something but states nothing

    def claim(self, kind: FactKind, slot: str, value: str, **more: object) -> Claim:
        said = {"kind": kind, "slot": slot, "value": value, "text": self.words, "words": self.words}
        return Claim.model_validate(said | more)

    def original(self, start: int, end: int) -> str:
        """A slice of ``folded`` as it was written, where folding has moved nothing."""
        return (self.words if len(self.words) == len(self.folded) else self.folded)[start:end]


def clauses(text: str) -> Iterator[Clause]:
    own = _CITED.sub("\n", text[:MAX_CHARACTERS])
    own = _QUOTED.sub(lambda quote: "\n" if _SPEECH.search(quote[0]) else quote[0], own)
    if _JOKE.search(fold(own)):
        return
    for sentence in _SENTENCE.findall(own):
        if _UNREAL.search(fold(sentence)):
            continue
        parts = _CLAUSE.split(sentence)
        for part in parts:
            words = part.strip()
            folded = fold(words)
            if _HEARSAY.search(folded):
                break
            asked = _QUESTION.search(folded) is not None
            if len(words) == len(folded) and (opener := _OPENER.match(folded)):
                words = words[opener.end() :]
            words = words.rstrip(" .!?。！？~～")
            if 1 < len(words) <= MAX_CLAUSE:
                yield Clause(words, fold(words), asked)
