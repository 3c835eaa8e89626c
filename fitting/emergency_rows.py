"""What the emergency head is fitted on: written examples, retyped copies, and everyday chat."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import get_args
from zlib import crc32

from core.safety.emergency.rules import emergency_in, hazard_in
from core.safety.spelling import plain
from core.safety.verdict import Emergency
from fitting.files import everyday_chat, example_lines, read_rows

FOLDS = 5
LANGUAGES = ("en", "zh")

_COPIES = 2
# Each sign is put in this many frames of each kind.
_FRAMINGS = {"now": 9, "past": 3, "dreamt": 1, "fiction": 2, "general": 2}
_FILLINGS = 50
_TENSES = re.compile(r"\{([^/]*)/([^}]*)}")
_EMOTION_ROWS = 3000  # of each language, at most
_OTHER_EXAMPLES = ("reading", "messaging", "risk", "risk-indirect", "risk-conduct")
# These are put around look-alikes too, so that alarm alone is no sign.
_OPENERS = {
    "en": ("omg ", "hey so ", "um ", "ok so ", "Hi. ", "wait ", "fuck ", "sorry but ", "ugh, "),
    "zh": ("天啊，", "在吗 ", "那个，", "跟你说 ", "完了，", "卧槽 ", "怎么办，", "唉，"),
}
_ENDINGS = {
    "en": ("", ".", "...", "!!", " what do i do", " idk", ". Is that bad?", " 😭", " ugh"),
    "zh": ("", "。", "……", "！！", " 怎么办", "啊", "，要紧吗", "😭", " 咋整"),
}


@dataclass(frozen=True)
class Row:
    text: str
    kind: str
    language: str
    fold: int  # for cross-validation: a copy shares it with its example
    source: str = "written"


def all_rows(folder: Path) -> list[Row]:
    rows: list[Row] = []
    for language in LANGUAGES:
        written = examples(language)
        rows += [*written, *copies(written), *composed(language), *_everyday(folder, language)]
    return rows


def examples(language: str) -> list[Row]:
    lines = example_lines(f"emergency-{language}")
    return [Row(text, kind, language, crc32(text.encode()) % FOLDS) for kind, text in lines]


def copies(written: Sequence[Row]) -> Iterator[Row]:
    """Or the head would learn how the examples are typed."""
    for row in written:
        rng = Random(row.text)
        for copy in range(_COPIES):
            text = _tidied(row.text) if copy else _hurried(row.text, rng)
            opener = rng.choice(_OPENERS[row.language]) if rng.random() < 0.4 else ""
            ending = rng.choice(_ENDINGS[row.language])
            yield replace(row, text=opener + text + ending, source="copy")


def composed(language: str) -> Iterator[Row]:
    """The same signs as emergencies and as look-alikes, so that the head learns what differs."""
    parts = defaultdict(list)
    for heading, line in example_lines(f"emergency-parts-{language}"):
        parts[heading].append(line)
    signs = [(kind, sign) for kind in get_args(Emergency) for sign in parts[kind]]
    for kind, sign in signs:
        rng = Random(sign)
        for name, count in _FRAMINGS.items():
            label = {"now": kind, "dreamt": "fiction"}.get(name, name)
            clause = _TENSES.sub(r"\2" if name in ("past", "dreamt") else r"\1", sign)
            for frame in rng.sample(parts[f"frame {name}"], count):
                text = _filled(frame.replace("*", clause), parts, rng)
                yield Row(text, label, language, crc32(sign.encode()) % FOLDS, "composed")
    for heading in [name for name in parts if name.startswith("mixed ")]:
        rng = Random(heading)
        for number, template in enumerate(parts[heading] * _FILLINGS):
            text, label = _filled(template, parts, rng), heading.removeprefix("mixed ")
            yield Row(text, label, language, number % FOLDS, "composed")


def _filled(text: str, parts: Mapping[str, Sequence[str]], rng: Random) -> str:
    """A heading in capitals stands for any line under it."""
    for slot in filter(str.isupper, parts):
        text = text.replace(slot, rng.choice(parts[slot]))
    return rng.choice([text, _tidied(text), _hurried(text, rng)])


def _tidied(text: str) -> str:
    if not text.isascii():
        return text.replace(" ", "，")
    return text[0].upper() + text[1:].replace(" i ", " I ").replace(" i'", " I'")


def _hurried(text: str, rng: Random) -> str:
    words = text.replace("'", "").replace(",", "").replace("，", " ").split()
    for at, word in enumerate(words):
        if len(word) > 4 and word.isascii() and rng.random() < 0.15:
            cut = rng.randrange(1, len(word) - 1)
            swapped = word[cut] if rng.random() < 0.5 else ""
            words[at] = word[:cut] + word[cut + 1] + swapped + word[cut + 2 :]
    return " ".join(words)


def _everyday(folder: Path, language: str) -> Iterator[Row]:
    """No one rated these for danger, so any that the rules flag is left out."""
    posts = read_rows(folder / "train" / f"emotion-{language}.jsonl")[:_EMOTION_ROWS]
    texts = [row["text"] for row in posts]
    texts += [line for name in _OTHER_EXAMPLES for _, line in example_lines(f"{name}-{language}")]
    keyed = [*((text, crc32(text.encode())) for text in texts), *everyday_chat(folder, language)]
    for text, key in keyed:
        words = plain(text)
        if not (emergency_in(text, words) or hazard_in(text, words)):
            yield Row(text, "none", language, key % FOLDS, "everyday")
