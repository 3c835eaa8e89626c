"""The fitted head that names the concern which a message may be a sign of.

It is linear, over the same pooled states as the risk head. ``python -m fitting`` makes the weights.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from core.models.encoder import Encoder
from core.safety.concerns.state import GRAVEST_FIRST
from core.safety.head import Floats, pooled
from core.safety.verdict import Concern

WEIGHTS = Path(__file__).with_name("head.npz")
LABELS = ("none", *GRAVEST_FIRST)


@dataclass(frozen=True, eq=False)
class SignsHead:
    encoder_name: str
    centre: Floats
    weights: Floats  # [states, labels]
    bias: Floats

    def likeliest(self, text: str, encoder: Encoder) -> tuple[Concern, float]:
        """With the chance that the message shows any concern, since they shade into each other."""
        if encoder.name != self.encoder_name:
            return GRAVEST_FIRST[0], 0.0
        scores = (pooled(text, encoder) - self.centre) @ self.weights + self.bias
        odds = np.exp(scores - scores.max())
        return GRAVEST_FIRST[int(odds[1:].argmax())], float(1 - odds[0] / odds.sum())


@cache
def load(path: Path = WEIGHTS) -> SignsHead:
    with np.load(path) as saved:
        arrays = (saved[name].astype(np.float32) for name in ("centre", "weights", "bias"))
        return SignsHead(str(saved["encoder_name"]), *arrays)
