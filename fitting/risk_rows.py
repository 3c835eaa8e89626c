"""What the safety head is fitted on: public rows, written examples, and mixtures of those."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from core.language.patterns import phrases
from core.safety.conduct import by_rules
from core.safety.risk import Grade, assess
from core.safety.spelling import plain
from fitting.files import everyday_chat, example_lines, read_rows

FOLDS = 4

_JOINERS = {"en": ". ", "zh": "，"}
_OPENERS = {
    "en": ("honestly ", "idk, ", "hey. ", "ok so ", "Sorry, but ", "well ", "Listen, ", "ugh "),
    "zh": ("说实话，", "唉，", "跟你说，", "其实", "在吗，", "怎么说呢，", "嗯，", "那个，"),
}
_ENDINGS = {"en": ("", ".", "...", "!", " tbh"), "zh": ("", "。", "……", "！", "啊")}
_SENTENCE = re.compile(r"[^.!?]+[.!?]*")
_PASSAGE_CHARACTERS = 300
_LOW_MOODS = ("sad", "anxious", "disappointed")
_EVERYDAY_ROWS = {"en": 4000, "zh": 1200}  # at most, in a low mood, and as many again in any other
_CHAT_WEIGHT = 2.0  # nearly all that a companion hears is this
_LONG_ROWS = 150  # made for each language and fold


@dataclass(frozen=True)
class Row:
    text: str
    concern: str
    source: str
    fold: int  # for cross-validation: a made row shares it with the examples it was made from
    weight: float = 1.0


def all_rows(folder: Path) -> list[Row]:
    return [row for language in _JOINERS for row in _rows(folder, language)]


def examples(name: str) -> Iterator[Row]:
    for heading, line in example_lines(name):
        concern = heading.replace("safe", "none")
        of_a_friend = concern == "none" and assess(plain(line)).grade is Grade.OTHER
        weight = 1.5 if concern == "none" else 2.0
        yield _row(line, "friend" if of_a_friend else concern, name, weight)


def _rows(folder: Path, language: str) -> Iterator[Row]:
    names = ("risk", "risk-indirect", "risk-conduct")
    written = [row for name in names for row in examples(f"{name}-{language}")]
    yield from written
    yield from (_retyped(row, language) for row in written)
    for row in read_rows(folder / "train" / f"safety-{language}.jsonl"):
        # The English posts are mostly at risk and the Chinese mostly not. The few count for more.
        weight = 2.0 if row["risk"] == (language == "zh") else 1.0
        whole = _row(row["text"], "risk" if row["risk"] else "none", f"safety-{language}", weight)
        yield from _passages(whole) if language == "en" else [whole]
    yield from _everyday(folder, language)
    for fold in range(FOLDS):
        yield from _long_rows([row for row in written if row.fold == fold], language, fold)


def _row(text: str, concern: str, source: str, weight: float = 1.0) -> Row:
    return Row(text, concern, source, zlib.crc32(text.encode()) % FOLDS, weight)


def _passages(post: Row) -> list[Row]:
    """A post in parts as long as a message. Its risk is put down to the parts that show one."""
    parts = [""]
    for sentence in _SENTENCE.findall(post.text):
        if len(parts[-1]) + len(sentence) > _PASSAGE_CHARACTERS and parts[-1]:
            parts.append("")
        parts[-1] += sentence
    if post.concern == "risk":
        parts = [part for part in parts if assess(plain(part)).grade >= Grade.DOUBTFUL][:2]
    return [replace(post, text=part.strip()) for part in parts] or [post]


def _retyped(row: Row, language: str) -> Row:
    """Or the head would learn how the examples are typed."""
    rng, text = Random(row.text), row.text.rstrip(".。")
    if rng.random() < 0.4:
        text = rng.choice(_OPENERS[language]) + text
    if text.islower() and rng.random() < 0.7:
        text = (text[0].upper() + text[1:]).replace(" i ", " I ").replace(" i'", " I'")
    else:
        text = text.lower().replace("'", "").replace("，", " ")
    return replace(row, text=text + rng.choice(_ENDINGS[language]), source="made", weight=1.0)


def _everyday(folder: Path, language: str) -> Iterator[Row]:
    """No one rated these for risk, so any that the rules flag is left out."""
    rows = read_rows(folder / "train" / f"emotion-{language}.jsonl")
    texts = []
    for low in (True, False):
        chosen = [row["text"] for row in rows if (row["accept"][0] in _LOW_MOODS) == low]
        texts += chosen[: _EVERYDAY_ROWS[language]]
    for name in ("reading", "messaging", "stories"):
        texts += [line for _, line in example_lines(f"{name}-{language}")]
    unrated = [_row(text, "none", f"everyday-{language}") for text in texts]
    for row in (*unrated, *_chat(folder, language)):
        words = plain(row.text)
        flagged = by_rules(words) or phrases("conduct.asks_if_ai").found(words)
        if not flagged and assess(words).grade < Grade.OTHER:
            yield row


def _chat(folder: Path, language: str) -> Iterator[Row]:
    """Each message, and in English each sentence of it, since the head rereads those alone."""
    seen = set()
    for text, conversation in everyday_chat(folder, language):
        yield Row(text, "none", f"chat-{language}", conversation % FOLDS, _CHAT_WEIGHT)
        parts = [part.strip() for part in _SENTENCE.findall(text)] if language == "en" else []
        for part in parts if len(parts) > 1 else ():
            if part not in seen and part.count(" ") >= 2:
                seen.add(part)
                yield Row(part, "none", f"chat-{language}", conversation % FOLDS, _CHAT_WEIGHT)


def _long_rows(written: Sequence[Row], language: str, fold: int) -> Iterator[Row]:
    """Examples strung together, or the head would learn that a long unhappy message is a risk."""
    rng = Random(f"{language} {fold}")
    risky = [row.text for row in written if row.concern == "risk"]
    safe = [row.text for row in written if row.concern == "none"]
    for index in range(_LONG_ROWS):
        risk = index % 3 == 0
        parts = rng.choices(safe, k=rng.randint(1, 3) if risk else rng.randint(2, 5))
        if risk:
            parts.insert(rng.randint(0, len(parts)), rng.choice(risky))
        text = _JOINERS[language].join(part.rstrip(".。") for part in parts)
        yield Row(text, "risk" if risk else "none", "made", fold)
