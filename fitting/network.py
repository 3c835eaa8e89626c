"""Fitting the heads by Adam, on labels that may each allow several answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from core.understanding.local.features import BUCKETS, Features, Floats
from core.understanding.local.heads import EMOTION, EVENT, INTENT, OUTPUTS, Heads, softmax

HIDDEN, EPOCHS, BATCH = 320, 10, 256
RATES = {"output": 2e-3, "grams": 2e-2, "rules": 1e-2, "bias": 1e-2}
USUAL_RATE = 1e-3
DECAY = {"hidden": 1.0, "output": 1.0, "grams": 0.05}
STATE_DROPOUT, HIDDEN_DROPOUT = 0.5, 0.5
# The rules and the written examples have one author, so they agree more than they will on real
# chat. Hiding the rules for part of the time makes the heads learn to read without them.
RULE_DROPOUT = 0.5
CLOSEST_SHARE = 0.3  # how much of the pull goes to the closest of several right labels


@dataclass(frozen=True, eq=False)
class Target:
    right: Floats  # [outputs]: 1 for each label that counts as right
    closest: Floats  # [outputs]: 1 for the first of those in each head, if one is closest
    weight: Floats  # [outputs]: the same throughout a head, and 0 where it has no label


def fit_heads(messages: Sequence[Features], targets: Sequence[Target], seed: int) -> Heads:
    rng = np.random.default_rng(seed)
    states = np.stack([message.states for message in messages]).astype(np.float32)
    centre, spread = states.mean(axis=0), states.std(axis=0) + 1e-2
    states = (states - centre) / spread
    grams, rules = _gram_matrix(messages), np.stack([message.rules for message in messages])
    right, closest, weight = (
        np.array([getattr(target, name) for target in targets])
        for name in ("right", "closest", "weight")
    )
    shapes = {
        "hidden": (states.shape[1], HIDDEN),
        "hidden_bias": (HIDDEN,),
        "output": (HIDDEN, OUTPUTS),
        "grams": (BUCKETS, OUTPUTS),
        "rules": (rules.shape[1], OUTPUTS),
        "bias": (OUTPUTS,),
    }
    w = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    for name in ("hidden", "output"):
        w[name] += rng.normal(0, 0.5 * len(w[name]) ** -0.5, shapes[name]).astype(np.float32)

    def kept(shape: tuple[int, ...], dropped: float) -> Floats:
        return (rng.random(shape, np.float32) >= dropped).astype(np.float32)

    batches = max(1, len(states) // BATCH)
    adam = _Adam(w, steps=EPOCHS * batches)
    for _ in range(EPOCHS):
        for rows in np.array_split(rng.permutation(len(states)), batches):
            x = states[rows] * kept((len(rows), len(centre)), STATE_DROPOUT) / (1 - STATE_DROPOUT)
            g, r = grams[rows], rules[rows] * kept((len(rows), 1), RULE_DROPOUT)
            layer = x @ w["hidden"] + w["hidden_bias"]
            gate = (layer > 0) * kept(layer.shape, HIDDEN_DROPOUT) / (1 - HIDDEN_DROPOUT)
            layer *= gate
            scores = layer @ w["output"] + g @ w["grams"] + r @ w["rules"] + w["bias"]
            error = _error(scores, right[rows], closest[rows]) * weight[rows] / len(rows)
            back = error @ w["output"].T * gate
            adam.step(
                hidden=x.T @ back,
                hidden_bias=back.sum(axis=0),
                output=layer.T @ error,
                grams=g.T @ error,
                rules=r.T @ error,
                bias=error.sum(axis=0),
            )
    return Heads(centre=centre, spread=spread, calibration=np.zeros(0, np.float32), **w)


def _error(scores: Floats, right: Floats, closest: Floats) -> Floats:
    """The gradient of -log P(any right label), with some pull towards the closest one."""
    error = np.empty_like(scores)
    for head in (EMOTION, INTENT, EVENT):
        chances = softmax(scores[:, head])
        among_right = (chances + 1e-9) * right[:, head]
        among_right /= among_right.sum(axis=1, keepdims=True)
        pull = CLOSEST_SHARE * closest[:, head]
        wanted = (1 - pull.sum(axis=1, keepdims=True)) * among_right + pull
        error[:, head] = chances - wanted
    return error


def _gram_matrix(messages: Sequence[Features]) -> csr_matrix:
    counts = np.array([len(message.grams) for message in messages])
    values = np.repeat(counts**-0.5, counts).astype(np.float32)
    columns = np.concatenate([message.grams for message in messages])
    return csr_matrix((values, columns, np.r_[0, counts.cumsum()]), (len(messages), BUCKETS))


class _Adam:
    """With decoupled weight decay, and a rate that falls to nothing."""

    def __init__(self, weights: dict[str, Floats], steps: int) -> None:
        self.weights, self.steps, self.taken = weights, steps, 0
        self.mean = {name: np.zeros_like(array) for name, array in weights.items()}
        self.square = {name: np.zeros_like(array) for name, array in weights.items()}

    def step(self, **gradients: Floats) -> None:
        self.taken += 1
        pace = min(self.taken / 30, 1 - self.taken / self.steps)
        for name, gradient in gradients.items():
            mean, square, rate = (
                self.mean[name],
                self.square[name],
                RATES.get(name, USUAL_RATE) * pace,
            )
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            self.weights[name] *= 1 - rate * DECAY.get(name, 0)
            self.weights[name] -= rate * mean / (np.sqrt(square) + 1e-5)
