"""Fits the head of core/safety/concerns/head.py."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from sklearn.linear_model import LogisticRegression

from core.models.encoder import Encoder
from core.safety.concerns import head
from core.safety.head import pooled
from fitting.files import everyday_chat, example_lines, read_rows, write_weights

_JOINERS = {"en": ". ", "zh": "，"}
_CHAT_ROWS, _POST_ROWS, _LONG_ROWS = 1500, 700, 200  # for each language
_EXAMPLE_WEIGHT = 2.0
_C = 0.001  # chosen on a quarter of the examples, held back


@dataclass(frozen=True)
class Row:
    text: str
    label: str = "none"
    weight: float = 1.0


def fit(folder: Path, encoder: Encoder, target: Path = head.WEIGHTS) -> head.SignsHead:
    """Fit on the examples, with everyday talk from ``folder`` as showing nothing."""
    fitted = fit_rows([row for language in _JOINERS for row in _rows(folder, language)], encoder)
    write_weights(fitted, target)
    return fitted


def fit_rows(rows: Sequence[Row], encoder: Encoder) -> head.SignsHead:
    states = np.stack([pooled(row.text, encoder) for row in rows])
    centre, spread = states.mean(axis=0), states.std(axis=0) + 1e-2
    labels = [head.LABELS.index(row.label) for row in rows]
    model = LogisticRegression(C=_C, max_iter=500)
    model.fit((states - centre) / spread, labels, sample_weight=[row.weight for row in rows])
    return head.SignsHead(encoder.name, centre, (model.coef_ / spread).T, model.intercept_)


def examples(language: str) -> list[Row]:
    lines = example_lines(f"concerns-{language}")
    return [Row(text, label, _EXAMPLE_WEIGHT) for label, text in lines]


def _rows(folder: Path, language: str) -> Iterator[Row]:
    rng = Random(language)
    chat = [text for text, _ in everyday_chat(folder, language)]
    yield from map(Row, rng.sample(chat, min(_CHAT_ROWS, len(chat))))
    # Despair is the risk head's to see. Without it here, any outpouring would pass for a concern.
    for name in ("emotion", "safety"):
        posts = [row["text"] for row in read_rows(folder / "train" / f"{name}-{language}.jsonl")]
        yield from map(Row, rng.sample(posts, min(_POST_ROWS, len(posts))))
    feelings = [text for _, text in example_lines(f"reading-{language}")]
    yield from map(Row, feelings)
    for _ in range(_LONG_ROWS):
        yield Row(_JOINERS[language].join(rng.sample(feelings, rng.randint(2, 5))))
    for row in examples(language):
        yield row
        yield _beside_small_talk(row, chat, _JOINERS[language])


def _beside_small_talk(row: Row, chat: Sequence[str], joiner: str) -> Row:
    """A sign often comes in passing, and however the person happens to type."""
    rng = Random(row.text)
    parts = [row.text, rng.choice(chat)]
    rng.shuffle(parts)
    parts = [part.rstrip(" .。") for part in parts]
    if rng.random() < 0.5:
        text = joiner.join(part[:1].upper() + part[1:] for part in parts) + joiner.strip(" ，")
    else:
        text = joiner.join(parts).lower().replace("'", "")
    return replace(row, text=text, weight=1.0)
