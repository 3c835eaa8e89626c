"""What the words of one message show, before anything is decided."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from core.language.text import has_chinese
from core.understanding.local.lexicon import Lexicon, lexicon
from core.understanding.local.spelling import respell
from core.understanding.reading import EmotionName

NAMED, IMPLIED = 1.0, 0.6
_BEFORE_A_BUT = 0.5  # "I was nervous, but it went great" is about the second half
_REPEATED = 0.3
_LOOK_BACK = 40

# What someone else said, or was told, is not said to the companion.
_REPORTED = re.compile(
    r'"[^"\n]{1,200}"|「[^」\n]{1,200}」'
    r"|\b(?:he|she|they|(?:my|the|a|this) \w+(?: \w+)?) (?:just |always |even |then )?"
    r"(?:said|says|told me|tells me|yelled|shouted|screamed|texted(?: me)?|wrote|was like)\b"
    r"[,:]?[^.!?,\n]{0,120}"
    r"|\bi (?:told|texted|said to) (?:him|her|them|my \w+)\b[,:]?[^.!?,\n]{0,120}"
    r"|(?:[他她妈爸]|老板|老师|朋友|同事|领导|室友|男友|女友|老公|老婆)"
    r"(?:居然|竟然|今天|刚才|还|就|又|总|[对跟和冲]我){0,3}(?:说|骂我?|吼我?)[,:]?[^。.!?,\n]{0,40}"
)
_QUESTION = re.compile(r"\?|[吗么呢]\W*$|^(?:what|how|why|who|where|when|do you|are you|can you)\b")
_KEYBOARD_MASH = re.compile(r"[a-z;]*(?:[b-df-hj-np-tv-xz]{6}|asdf|qwer|sdf|jkl)[a-z; ]{0,20}")
_ONLY_MARKS = re.compile(r"[\s.?,。、;:~\-_/]*")


@dataclass(frozen=True)
class Cues:
    text: str  # respelled
    feelings: Mapping[EmotionName, float]
    evidence: Mapping[EmotionName, str]
    acts: Mapping[str, str]  # the name of each act found, and the words that showed it
    denied: frozenset[EmotionName]  # "I'm not angry"
    force: float  # how strongly it is put: under 0 is hedged, 1 is extreme
    question: bool


def find_cues(text: str) -> Cues:
    return _cues(respell(text))


@lru_cache(maxsize=256)  # a message comes back as the history of the next few
def _cues(text: str) -> Cues:
    # The English patterns hold the emoji, and Chinese chat borrows English words.
    lexicons = [lexicon("en"), lexicon("zh")] if has_chinese(text) else [lexicon("en")]
    feelings: dict[EmotionName, float] = defaultdict(float)
    evidence: dict[EmotionName, str] = {}
    denied: set[EmotionName] = set()
    for words in lexicons:
        found = sorted(_feelings(text, words), key=lambda cue: -cue[1])
        for emotion, weight, phrase in found:
            if not weight:
                denied.add(emotion)
                continue
            feelings[emotion] += weight * (_REPEATED if emotion in evidence else 1)
            evidence.setdefault(emotion, phrase)
    direct = _REPORTED.sub(",", text)
    acts = {
        name: match[0]
        for words in lexicons
        for name, pattern in words.acts.items()
        if (match := pattern.search(text if name in {"people", "reference"} else direct))
    }
    if _ONLY_MARKS.fullmatch(text) or (len(text) < 40 and _KEYBOARD_MASH.fullmatch(text)):
        acts["unclear"] = text
    return Cues(
        text=text,
        feelings=dict(feelings),
        evidence=evidence,
        acts=acts,
        denied=frozenset(denied - feelings.keys()),
        force=max((_force(text, words) for words in lexicons), key=abs),
        question=_QUESTION.search(text) is not None,
    )


def _feelings(text: str, words: Lexicon) -> Iterator[tuple[EmotionName, float, str]]:
    """Each feeling mentioned, with its weight: zero when it is denied."""
    grammar = words.grammar
    turn = max((match.start() for match in grammar["contrast"].finditer(text)), default=0)
    for feeling in words.feelings:
        for match in feeling.pattern.finditer(text):
            before = text[max(0, match.start() - _LOOK_BACK) : match.start()]
            if grammar["other"].search(before):
                continue
            weight = NAMED if feeling.named else IMPLIED
            if match.start() < turn:
                weight *= _BEFORE_A_BUT
            negator = grammar["negator"].search(before)
            if not negator or grammar["not_negator"].search(before):
                yield feeling.emotion, weight, match[0]
                continue
            yield feeling.emotion, 0, match[0]
            if feeling.emotion == "happy" and feeling.named:
                yield "sad", weight, negator[0] + match[0]


def _force(text: str, words: Lexicon) -> float:
    grammar = words.grammar
    if grammar["extreme"].search(text):
        return 1.0
    force = 0.25 * min(2, len(grammar["stronger"].findall(text))) + 0.1 * min(3, text.count("!"))
    return force - 0.5 if grammar["weaker"].search(text) else force
