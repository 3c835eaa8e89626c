"""The fitted heads: one hidden layer over the encoder, plus linear terms for words and rules."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from core.understanding.local.features import EMOTIONS, EVENTS, INTENTS, Features, Floats

WEIGHTS = Path(__file__).with_name("data") / "heads.npz"

# Where each head sits among the outputs.
EMOTION = slice(0, len(EMOTIONS))
INTENT = slice(EMOTION.stop, EMOTION.stop + len(INTENTS))
EVENT = slice(INTENT.stop, INTENT.stop + len(EVENTS))
OUTPUTS = EVENT.stop


@dataclass(frozen=True, eq=False)
class Heads:
    centre: Floats
    spread: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    grams: Floats
    rules: Floats
    bias: Floats
    calibration: Floats  # see fitted.evidence

    def scores(self, message: Features) -> Floats:
        states = (message.states - self.centre) / self.spread
        layer = np.maximum(0, states @ self.hidden + self.hidden_bias)
        words = self.grams[message.grams].sum(axis=0) / len(message.grams) ** 0.5
        scores: Floats = layer @ self.output + words + message.rules @ self.rules + self.bias
        return scores


@cache
def load_heads(path: Path = WEIGHTS) -> Heads:
    with np.load(path) as arrays:
        return Heads(**{name: arrays[name].astype(np.float32) for name in arrays.files})


def softmax(scores: Floats) -> Floats:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    chances: Floats = raised / raised.sum(axis=-1, keepdims=True)
    return chances
