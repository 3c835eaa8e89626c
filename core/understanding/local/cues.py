"""What the words of one message show, before anything is decided."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import cast

from core.language.catalogue import Language
from core.language.patterns import Pattern, compiled, compiled_table, keys, languages_in, phrases
from core.understanding.local.spelling import respell
from core.understanding.reading import EmotionName

NAMED, IMPLIED = 1.0, 0.6
_BEFORE_A_BUT = 0.5  # "I was nervous, but it went great" is about the second half
_REPEATED = 0.3
_LOOK_BACK = 40

_REPORTED = Pattern("cues.grammar.reported")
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
    languages = languages_in(text)
    feelings: dict[EmotionName, float] = defaultdict(float)
    evidence: dict[EmotionName, str] = {}
    denied: set[EmotionName] = set()
    for language in languages:
        found = sorted(_feelings(text, language), key=lambda cue: -cue[1])
        for emotion, weight, phrase in found:
            if not weight:
                denied.add(emotion)
                continue
            feelings[emotion] += weight * (_REPEATED if emotion in evidence else 1)
            evidence.setdefault(emotion, phrase)
    direct = _REPORTED.sub(",", text)
    acts = {
        name: match[0]
        for language in languages
        for name, pattern in compiled_table("cues.acts", language).items()
        if (match := pattern.search(text if name in {"people", "reference"} else direct))
    }
    mashed = len(text) < 40 and phrases("cues.grammar.keyboard_mash").is_all_of(text)
    if mashed or _ONLY_MARKS.fullmatch(text):
        acts["unclear"] = text
    return Cues(
        text=text,
        feelings=dict(feelings),
        evidence=evidence,
        acts=acts,
        denied=frozenset(denied - feelings.keys()),
        force=max((_force(text, language) for language in languages), key=abs),
        question=phrases("cues.grammar.question").found(text),
    )


def _feelings(text: str, language: Language) -> Iterator[tuple[EmotionName, float, str]]:
    """Each feeling mentioned, with its weight: zero when it is denied."""
    contrasts = _grammar("contrast", language).finditer(text)
    turn = max((match.start() for match in contrasts), default=0)
    for emotion, named, pattern in _feeling_patterns(language):
        for match in pattern.finditer(text):
            before = text[max(0, match.start() - _LOOK_BACK) : match.start()]
            if _grammar("other", language).search(before):
                continue
            weight = NAMED if named else IMPLIED
            if match.start() < turn:
                weight *= _BEFORE_A_BUT
            negator = _grammar("negator", language).search(before)
            if not negator or _grammar("not_negator", language).search(before):
                yield emotion, weight, match[0]
                continue
            yield emotion, 0, match[0]
            if emotion == "happy" and named:
                yield "sad", weight, negator[0] + match[0]


def _force(text: str, language: Language) -> float:
    if compiled("cues.extreme", language).search(text):
        return 1.0
    stronger = len(_grammar("stronger", language).findall(text))
    force = 0.25 * min(2, stronger) + 0.1 * min(3, text.count("!"))
    return force - 0.5 if _grammar("weaker", language).search(text) else force


def _grammar(name: str, language: Language) -> re.Pattern[str]:
    return compiled(f"cues.grammar.{name}", language)


@cache
def _feeling_patterns(language: Language) -> list[tuple[EmotionName, bool, re.Pattern[str]]]:
    """Each with whether it names the feeling outright, or only implies it."""
    emotions = cast(tuple[EmotionName, ...], keys("cues.feelings", language))
    return [
        (emotion, kind == "named", pattern)
        for emotion in emotions
        for kind, pattern in compiled_table(f"cues.feelings.{emotion}", language).items()
    ]
