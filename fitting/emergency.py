"""Fits the head of core/safety/emergency/head.py."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.models.encoder import Encoder
from core.safety.emergency import head
from core.safety.emergency.rules import cue_names
from core.safety.spelling import plain
from fitting.emergency_rows import Row, all_rows
from fitting.files import write_weights
from fitting.risk import fit_layers

_WEIGHTS = {"written": 3.0, "copy": 2.0, "composed": 1.0, "everyday": 0.5}
_CUE_SIZE = 12  # in standard deviations of a state, or the few cues would be lost among those


def fit(folder: Path, encoder: Encoder, target: Path = head.WEIGHTS) -> head.EmergencyHead:
    """Fit on the examples, with everyday talk from ``folder`` as showing nothing."""
    fitted = fit_rows(all_rows(folder), encoder)
    write_weights(fitted, target)
    return fitted


def fit_rows(rows: Sequence[Row], encoder: Encoder) -> head.EmergencyHead:
    inputs = np.stack([head.features(row.text, plain(row.text), encoder) for row in rows])
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-2
    centre[-len(cue_names()) :], spread[-len(cue_names()) :] = 0, 1 / _CUE_SIZE
    labels = np.array([head.LABELS.index(row.kind) for row in rows])
    weights = np.array([_WEIGHTS[row.source] for row in rows], np.float32)
    layers = fit_layers((inputs - centre) / spread, labels, weights, len(head.LABELS))
    return head.EmergencyHead(encoder.name, centre, spread, *layers)
