"""The cue patterns in data/, compiled on first use."""

import re
from dataclasses import dataclass
from functools import cache

from core.files import packaged_toml
from core.language.catalogue import Language
from core.understanding.reading import EmotionName

Pattern = re.Pattern[str]

_PLACEHOLDER = re.compile(r"<([a-z]+)>")
# An English cue starts and ends at the edge of a word, unless it is a symbol.
_WHOLE_WORDS = r"(?:(?<![a-z0-9'])|(?![a-z0-9' ]))(?! )(?:{})(?:(?![a-z0-9])|(?<![a-z0-9]))"


@dataclass(frozen=True)
class Feeling:
    emotion: EmotionName
    named: bool  # said outright, not implied by a situation
    pattern: Pattern


@dataclass(frozen=True)
class Lexicon:
    feelings: tuple[Feeling, ...]
    acts: dict[str, Pattern]
    grammar: dict[str, Pattern]


@cache
def lexicon(language: Language) -> Lexicon:
    tables = packaged_toml(__package__, f"data/{language}.toml")

    def compiled(lines: str, *, whole_words: bool = language == "en") -> Pattern:
        choices = "|".join(lines.strip().splitlines())
        body = _PLACEHOLDER.sub(lambda name: tables["words"][name[1]], choices)
        return re.compile(
            _WHOLE_WORDS.format(body) if whole_words else body, re.ASCII if whole_words else 0
        )

    return Lexicon(
        feelings=tuple(
            Feeling(emotion, kind == "named", compiled(lines))
            for emotion, kinds in tables["feelings"].items()
            for kind, lines in kinds.items()
        ),
        acts={name: compiled(lines) for name, lines in tables["acts"].items()},
        grammar={
            name: compiled(lines) if name == "extreme" else compiled(lines, whole_words=False)
            for name, lines in tables["grammar"].items()
        },
    )
