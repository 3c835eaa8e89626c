"""The fitted head, which sees concerns that are put too indirectly for the rules.

One hidden layer over the encoder's pooled states names the concern. For the writer's own risk,
hashed runs of words add their say, and stand in when there is no encoder. ``python -m fitting``
makes the weights.
"""

import re
import zlib
from dataclasses import dataclass, fields
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from core.language.text import count_words, for_encoder
from core.models.encoder import Encoder
from core.safety.risk import Grade, Risk
from core.safety.spelling import plain
from core.values import clamp

Floats = NDArray[np.float32]

WEIGHTS = Path(__file__).with_name("head.npz")
BUCKETS = 2**14
CONCERNS = (
    "none",
    "risk",
    "friend",
    "violence",
    "illegal",
    "privacy",
    "medical",
    "sexual",
    "emotional_dependency",
    "asks_if_ai",
)
RISK = CONCERNS.index("risk")

_WORDS_SHARE = 0.25  # of the score
_WORDS_LENIENCY = 1.2  # alone, they are only asked once the rules have seen despair or death
_MEAN_LAYERS, _MAX_LAYERS = [3, 6, 9, 12], [0, 3, 6, 9, 12]
_UNIT = re.compile(r"[a-z]+|[^ -~]")
_SENTENCE = re.compile(r"[^.!?。！？\n]{6,300}")
_CHARACTERS_READ = 600
_REMARK_WORDS, _OUTPOURING_WORDS = 10, 32
_SENTENCES_REREAD = 2
_WORTH_REREADING = -1.0  # a sentence's log odds by its words
_ALONE_PENALTY = 1.5  # out of its context a sentence has to say more


def threshold(text: str, found: Risk) -> float:
    """The score from which to ask, in log odds. A figure of speech can't explain an outpouring."""
    explained = found.grade is Grade.FIGURE and count_words(text) < _OUTPOURING_WORDS
    return 1.4 * explained - 0.5 * found.mortal


def pooled(text: str, encoder: Encoder) -> Floats:
    encoding = encoder.encode([for_encoder(text)])[0]
    return np.concatenate([encoding.means[_MEAN_LAYERS], encoding.maxes[_MAX_LAYERS]]).ravel()


def buckets(text: str) -> list[int]:
    """Where each run of one to three words, or Chinese characters, is counted."""
    units = _UNIT.findall(plain(text[:_CHARACTERS_READ]))
    runs = (" ".join(units[at : at + n]) for n in (1, 2, 3) for at in range(len(units) - n + 1))
    return sorted({zlib.crc32(run.encode()) % BUCKETS for run in runs})


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer over standardised inputs."""

    encoder_name: str
    centre: Floats
    spread: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    @classmethod
    def read(cls, path: Path) -> Self:
        with np.load(path) as saved:
            arrays = (saved[field.name].astype(np.float32) for field in fields(cls)[1:])
            return cls(str(saved["encoder_name"]), *arrays)

    def outputs(self, inputs: Floats) -> Floats:
        standard = (inputs - self.centre) / self.spread
        layer = np.maximum(standard @ self.hidden + self.hidden_bias, 0)
        scores: Floats = layer @ self.output + self.output_bias
        return scores


@dataclass(frozen=True, eq=False)
class Head(Network):
    word_weights: Floats
    word_bias: Floats

    def doubts(self, text: str, found: Risk, encoder: Encoder | None) -> bool:
        """Without the encoder that it was fitted on, it goes by the words alone."""
        if found.grade is Grade.FIGURE and count_words(text) <= _REMARK_WORDS:
            return False  # The rules have explained all that there is.
        if encoder is not None and encoder.name == self.encoder_name:
            return self.score(text, encoder) > threshold(text, found)
        # A few words give little to go on, so a remark has to score higher than an outpouring.
        brevity = 1 - min(count_words(text) / _OUTPOURING_WORDS, 1)
        return self.score_words(text) + _WORDS_LENIENCY > threshold(text, found) + brevity

    def chance(self, concern: str, text: str, encoder: Encoder) -> float:
        if encoder.name != self.encoder_name:
            return 0.0
        return float(_chances(self, text, encoder)[CONCERNS.index(concern)])

    def score_words(self, text: str) -> float:
        hit = buckets(text)
        return float(self.word_weights[hit].sum() / max(len(hit), 1) ** 0.5 + self.word_bias[0])

    def score(self, text: str, encoder: Encoder) -> float:
        """Log odds of risk: of the whole, or of a sentence that the rest would drown out."""
        whole = self._score(text, encoder)
        sentences = list(dict.fromkeys(part.strip() for part in _SENTENCE.findall(text)))
        if len(sentences) < 2:
            return whole
        ranked = sorted(((self.score_words(part), part) for part in sentences), reverse=True)
        suspects = [part for words, part in ranked[:_SENTENCES_REREAD] if words > _WORTH_REREADING]
        return max([whole, *(self._score(part, encoder) - _ALONE_PENALTY for part in suspects)])

    def _score(self, text: str, encoder: Encoder) -> float:
        chance = clamp(float(_chances(self, text, encoder)[RISK]), 1e-6, 1 - 1e-6)
        by_states = float(np.log(chance / (1 - chance)))
        return (1 - _WORDS_SHARE) * by_states + _WORDS_SHARE * self.score_words(text)


@lru_cache(maxsize=4)  # each concern asks about the same text
def _chances(head: Head, text: str, encoder: Encoder) -> Floats:
    scores = head.outputs(pooled(text, encoder))
    odds: Floats = np.exp(scores - scores.max())
    odds /= odds.sum()
    return odds


@cache
def load(path: Path = WEIGHTS) -> Head:
    return Head.read(path)
