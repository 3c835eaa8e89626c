"""Fits the head of core/safety/head.py."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from core.models.encoder import Encoder
from core.safety import head
from core.safety.head import Floats
from fitting.files import write_weights
from fitting.risk_rows import Row, all_rows

SEED = 0

# Chosen by cross-validation.
_SIZES = {"width": 256, "epochs": 24, "batch_size": 256}
_RATE = 1e-3
_STATE_DROPOUT, _HIDDEN_DROPOUT = 0.4, 0.5
_WORDS_C = 10.0


def fit(folder: Path, encoder: Encoder, target: Path = head.WEIGHTS) -> head.Head:
    """Fit on the public rows in ``folder`` and the examples, and write the weights."""
    fitted = fit_rows(all_rows(folder), encoder)
    write_weights(fitted, target)
    return fitted


def fit_rows(rows: Sequence[Row], encoder: Encoder) -> head.Head:
    labels = np.array([head.CONCERNS.index(row.concern) for row in rows])
    weights = np.array([row.weight for row in rows], np.float32)
    states = np.stack([head.pooled(row.text, encoder) for row in rows])
    centre, spread = states.mean(axis=0), states.std(axis=0) + 1e-2
    by_words = LogisticRegression(C=_WORDS_C, max_iter=500)
    by_words.fit(_word_matrix(rows), labels == head.RISK, sample_weight=weights)
    return head.Head(
        encoder.name,
        centre,
        spread,
        *fit_layers((states - centre) / spread, labels, weights, len(head.CONCERNS), **_SIZES),
        by_words.coef_[0].astype(np.float32),
        by_words.intercept_.astype(np.float32),
    )


def _word_matrix(rows: Sequence[Row]) -> csr_matrix:
    hits = [head.buckets(row.text) for row in rows]
    counts = np.array([len(hit) for hit in hits])
    values = np.repeat(np.maximum(counts, 1) ** -0.5, counts)
    columns = [bucket for hit in hits for bucket in hit]
    return csr_matrix((values, columns, np.r_[0, counts.cumsum()]), (len(rows), head.BUCKETS))


def fit_layers(
    states: Floats,
    labels: np.ndarray,
    weights: Floats,
    outputs: int,
    *,
    width: int = 128,
    epochs: int = 12,
    batch_size: int = 128,
) -> tuple[Floats, Floats, Floats, Floats]:
    """Adam with dropout, weight decay and a rate that falls to nothing."""
    rng = np.random.default_rng(SEED)

    def drawn(inputs: int, units: int) -> Floats:
        return rng.normal(0, 0.5 * inputs**-0.5, (inputs, units)).astype(np.float32)

    def kept(shape: tuple[int, ...], dropped: float) -> Floats:
        mask = rng.random(shape, np.float32) >= dropped
        return np.divide(mask, np.float32(1 - dropped), dtype=np.float32)

    hidden, output = drawn(states.shape[1], width), drawn(width, outputs)
    hidden_bias, output_bias = np.zeros_like(hidden[0]), np.zeros_like(output[0])
    layers = hidden, hidden_bias, output, output_bias
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in layers]
    wanted = np.eye(outputs, dtype=np.float32)[labels]
    orders = (rng.permutation(len(states)) for _ in range(epochs))
    count = max(1, len(states) // batch_size)
    batches = [batch for order in orders for batch in np.array_split(order, count)]
    for step, batch in enumerate(batches, start=1):
        x = states[batch] * kept((len(batch), states.shape[1]), _STATE_DROPOUT)
        layer = x @ hidden + hidden_bias
        gate = (layer > 0) * kept(layer.shape, _HIDDEN_DROPOUT)
        layer *= gate
        error = softmax(layer @ output + output_bias, axis=1) - wanted[batch]
        error *= weights[batch, None] / len(batch)
        back = error @ output.T * gate
        gradients = x.T @ back, back.sum(axis=0), layer.T @ error, error.sum(axis=0)
        rate = _RATE * min(step / 30, 1 - step / len(batches))
        for array, (mean, square), gradient in zip(layers, moments, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            array *= 1 - rate
            array -= rate * mean / (np.sqrt(square) + 1e-5)
    return layers
