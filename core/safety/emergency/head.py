"""The fitted head, which sees emergencies and hazards that are put in words no rule foresaw.

One hidden layer over the encoder's pooled states and the cues in each language's
emergency_cues.toml. ``python -m fitting`` makes the weights.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np

from core.language.text import for_encoder
from core.models.encoder import Encoder
from core.safety.emergency.rules import cue_names, cues
from core.safety.head import Floats, Network
from core.safety.verdict import Emergency, Hazard

WEIGHTS = Path(__file__).with_name("head.npz")
EMERGENCIES: tuple[Emergency, ...] = get_args(Emergency)
HAZARDS: tuple[Hazard, ...] = get_args(Hazard)
# Telling apart the ways in which a message isn't an emergency makes each easier to learn.
LOOK_ALIKES = ("figure", "past", "fiction", "news", "general", "minor", "harmless", "none")
LABELS = (*EMERGENCIES, *HAZARDS, *LOOK_ALIKES)

_MEAN_LAYERS, _MAX_LAYERS = [4, 7, 8, 9, 12], [7]


@dataclass(frozen=True)
class Guess:
    """The likeliest emergency and hazard. The scores are log odds."""

    emergency: Emergency
    score: float  # of any emergency
    hazard: Hazard
    hazard_score: float


def features(text: str, words: str, encoder: Encoder) -> Floats:
    encoding = encoder.encode([for_encoder(text)])[0]
    states = np.concatenate([encoding.means[_MEAN_LAYERS], encoding.maxes[_MAX_LAYERS]])
    found = cues(words)
    return np.append(states, np.array([name in found for name in cue_names()], np.float32))


@dataclass(frozen=True, eq=False)
class EmergencyHead(Network):
    def guess(self, text: str, words: str, encoder: Encoder) -> Guess:
        scores = self.outputs(features(text, words, encoder))
        emergencies, hazards, rest = np.split(scores, [len(EMERGENCIES), -len(LOOK_ALIKES)])
        total = np.logaddexp.reduce
        return Guess(
            EMERGENCIES[emergencies.argmax()],
            float(total(emergencies) - total(scores[len(EMERGENCIES) :])),
            HAZARDS[hazards.argmax()],
            float(hazards.max() - total(rest)),
        )


@cache
def load(path: Path = WEIGHTS) -> EmergencyHead:
    return EmergencyHead.read(path)
