"""What the reader is fitted on: public rows with an emotion, unlabelled chat, and examples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from core.language.catalogue import Language
from core.language.text import has_chinese
from fitting.files import everyday_chat, example_lines, read_rows

WRITTEN, CHAT = "written", "chat"
LANGUAGES: tuple[Language, ...] = ("en", "zh")

_OPENERS = {
    "en": ["hey ", "ok so ", "honestly ", "well, ", "btw ", "so ", "you know, ", "hi\n", "oh "],
    "zh": ["那个，", "跟你说，", "说真的，", "话说", "其实", "诶，", "在吗\n", "嗯，"],
}
_ENDINGS = {"en": ["", ".", "...", "!", " tbh", " today"], "zh": ["", "。", "……", "！", "啊", "~"]}


@dataclass(frozen=True)
class Row:
    """Each tuple lists the labels that count as right, closest first. Empty means unknown."""

    text: str
    emotions: tuple[str, ...]
    intents: tuple[str, ...] = ()
    events: tuple[str, ...] = ()
    source: str = WRITTEN
    original: str = ""  # the example that a variation was made from, or a message's conversation

    @property
    def language(self) -> Language:
        return "zh" if has_chinese(self.text) else "en"


def public_rows(folder: Path) -> Iterator[Row]:
    for language in LANGUAGES:
        for row in read_rows(folder / "train" / f"emotion-{language}.jsonl"):
            yield Row(row["text"], tuple(row["accept"]), source=row["source"])


def chat_rows(folder: Path) -> Iterator[Row]:
    for language in LANGUAGES:
        for text, conversation in everyday_chat(folder, language):
            yield Row(text, (), source=CHAT, original=str(conversation))


def written_rows() -> Iterator[Row]:
    for language in LANGUAGES:
        for name in ("reading", "messaging", "stories"):
            for heading, line in example_lines(f"{name}-{language}"):
                emotions, intents, events = (tuple(each.split("/")) for each in heading.split())
                yield Row(line, emotions, intents, events)


def variations(rows: Sequence[Row], seed: int) -> Iterator[Row]:
    """Each example typed another way, and set beside small talk, which changes no label."""
    plain = [row for row in rows if _is_small_talk(row)]
    small_talk = {each: [row.text for row in plain if row.language == each] for each in LANGUAGES}
    for row in rows:
        text, language, rng = row.text, row.language, Random(f"{seed} {row.text}")
        if "unclear" in row.intents or len(text) < 3:
            continue
        retyped = (
            text.lower().replace("'", "") if rng.random() < 0.5 else text[0].upper() + text[1:]
        )
        if text[-1] not in "?？":
            retyped = retyped.rstrip(".。") + rng.choice(_ENDINGS[language])
        opener = rng.choice(_OPENERS[language]) if rng.random() < 0.4 else ""
        yield replace(row, text=opener + retyped, original=text)
        joint = rng.choice(["\n", "，", "。"] if language == "zh" else ["\n", ", ", ". "])
        parts = [rng.choice(small_talk[language]), text]
        burst = joint.join(parts if rng.random() < 0.75 else reversed(parts))
        yield replace(row, text=burst, original=text)


def _is_small_talk(row: Row) -> bool:
    labels = (row.emotions, row.intents, row.events)
    short = len(row.text) <= (10 if row.language == "zh" else 32)
    return short and labels == (("neutral",), ("casual_chat",), ("neutral",))
