"""Fitting the heads for emotion, intent and event, and calibrating their confidence."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from zlib import crc32

import numpy as np
from sklearn.linear_model import LogisticRegression

from core.models.encoder import Encoder
from core.understanding.local.cues import find_cues
from core.understanding.local.features import EMOTIONS, EVENTS, INTENTS, Features, Floats, features
from core.understanding.local.fitted import (
    choose_emotion,
    evidence,
    names_pain,
    pain,
    passage,
    with_rules,
)
from core.understanding.local.heads import EMOTION, EVENT, INTENT, OUTPUTS, WEIGHTS, Heads, softmax
from core.understanding.local.rules import label_by_rules
from fitting.files import write_weights
from fitting.network import Target, fit_heads
from fitting.rows import CHAT, WRITTEN, Row, chat_rows, public_rows, variations, written_rows

SEED = 0
FOLDS = 5  # one is held back to calibrate on
WRITTEN_WEIGHT = 1.2
GUESSED_WEIGHT = 0.2
# By language, and whether the label is neutral: Chinese rows are few, and neutral ones are noisy.
PUBLIC_WEIGHTS = {("en", False): 1.0, ("en", True): 0.4, ("zh", False): 2.0, ("zh", True): 1.4}
# Public labels are lopsided, so a row counts for more the rarer its label is, up to a limit.
USUAL_COUNT, HEAVIEST = 500, 2.0
# Chat has no labels. Most of it is at ease, so it is labelled with any feeling that isn't painful,
# but for the messages in which heads fitted without it are this sure of pain.
AT_EASE = ("neutral", "happy", "playful", "confused")
SURE_OF_PAIN, SURE_OF_NAMED_PAIN = 0.8, 0.6
CHAT_WEIGHT = 0.5


def fit(folder: Path, encoder: Encoder, target: Path = WEIGHTS) -> Heads:
    heads = fit_rows([*public_rows(folder), *written_rows()], encoder, list(chat_rows(folder)))
    write_weights(heads, target)
    return heads


def fit_rows(rows: Sequence[Row], encoder: Encoder, chat: Sequence[Row] = ()) -> Heads:
    varied = [*rows, *variations([row for row in rows if row.source == WRITTEN], SEED)]
    messages = {row.text: _features(row.text, encoder) for row in (*varied, *chat)}

    def fitted_on(some: Sequence[Row]) -> Heads:
        return fit_heads([messages[row.text] for row in some], list(_targets(some)), SEED)

    def scores(heads: Heads, row: Row) -> Floats:
        return with_rules(heads.scores(messages[row.text]), find_cues(row.text))

    kept = [row for row in varied if not is_held_back(row)]
    held = [row for row in rows if is_held_back(row)]
    first = fitted_on(kept)
    at_ease = [
        replace(row, emotions=AT_EASE) for row in chat if is_at_ease(row, scores(first, row))
    ]
    trial = fitted_on([*kept, *at_ease])
    calibration = _calibrate(held, [scores(trial, row) for row in held])
    return replace(fitted_on([*varied, *at_ease]), calibration=calibration)


def is_at_ease(row: Row, scores: Floats) -> bool:
    sure = SURE_OF_NAMED_PAIN if names_pain(find_cues(row.text)) else SURE_OF_PAIN
    return pain(softmax(scores[EMOTION])) < sure


def is_held_back(row: Row) -> bool:
    """A variation goes wherever the example that it was made from goes."""
    return crc32((row.original or row.text).encode()) % FOLDS == 0


def _features(text: str, encoder: Encoder) -> Features:
    shown = passage(text)
    return features(find_cues(shown), encoder.encode([shown])[0])


def _balance(rows: Sequence[Row]) -> list[float]:
    counts = Counter((row.source, row.emotions[0]) for row in rows)
    return [
        WRITTEN_WEIGHT
        if row.source == WRITTEN
        else min(HEAVIEST, (USUAL_COUNT / counts[row.source, row.emotions[0]]) ** 0.5)
        for row in rows
    ]


def _targets(rows: Sequence[Row]) -> Iterator[Target]:
    for row, weight in zip(rows, _balance(rows), strict=True):
        known = row if row.source == WRITTEN else _guessed(row)
        aside = weight if row.source == WRITTEN else GUESSED_WEIGHT
        if row.source == CHAT:
            weight = CHAT_WEIGHT
        elif row.source != WRITTEN:
            weight *= PUBLIC_WEIGHTS[row.language, row.emotions == ("neutral",)]
        right, closest, weights = np.zeros((3, OUTPUTS), np.float32)
        for head, names, labels, share in (
            (EMOTION, EMOTIONS, known.emotions, weight),
            (INTENT, INTENTS, known.intents, aside),
            (EVENT, EVENTS, known.events, aside),
        ):
            right[head] = [name in labels or not labels for name in names]
            closest[head] = [name in labels[:1] for name in names]
            weights[head] = share if labels else 0
        if row.source == CHAT:
            closest[EMOTION] = 0  # nobody has said which of them it is
        yield Target(right, closest, weights)


def _guessed(row: Row) -> Row:
    """A public remark that addresses nobody and asks nothing is a story, and no event."""
    cues = find_cues(row.text)
    ruled, telling = label_by_rules(cues), ("casual_chat", "emotional_support")
    if (
        "you" in cues.acts
        or cues.question
        or ruled.event != "neutral"
        or ruled.intent not in telling
    ):
        return row
    return replace(row, intents=telling, events=("neutral",))


def _calibrate(rows: Sequence[Row], scores: Sequence[Floats]) -> Floats:
    signs, right = [], []
    for row, score in zip(rows, scores, strict=True):
        chances = softmax(score[EMOTION])
        chosen = choose_emotion(chances, painful=pain(chances) > 0.5)
        signs.append(evidence(chances, chosen))
        right.append(EMOTIONS[chosen] in row.emotions)
    model = LogisticRegression(fit_intercept=False).fit(signs, right, _balance(rows))
    return np.asarray(model.coef_[0], np.float32)
