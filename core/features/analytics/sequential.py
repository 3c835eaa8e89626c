"""Intervals that stay valid however often they are looked at.

They are confidence sequences by betting (Waudby-Smith and Ramdas, "Estimating means of bounded
random variables by betting"). A gambler bets on each score that the mean is above some value. If
it isn't, Ville's inequality gives them at most a chance of ``risk`` of ever holding ``1 / risk``
times their stake. Nothing is assumed of the scores but their bounds.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.features.analytics.experiments import CONTROL

RISK = 0.05  # of ever naming a winner among equals
FEWEST_PEOPLE = 30  # in each arm, before any verdict
# The stake is split among gamblers who each bet one share of their capital every time.
_SHARES = np.array([0.95, 0.7, 0.5, 0.3, 0.15, 0.07, 0.03, 0.01])[:, None]


@dataclass(frozen=True)
class Effect:
    """A variant's mean score less the control's."""

    estimate: float
    low: float
    high: float
    pairs: int


def effect(variant: Sequence[float], control: Sequence[float], risk: float = RISK) -> Effect | None:
    """Scores run from -1 to 1, one for each person. They are paired in order of arrival."""
    if not (pairs := min(len(variant), len(control))):
        return None
    differences = np.subtract(variant[:pairs], control[:pairs], dtype=np.float64)
    low, high = (4 * _floor((2 + sign * differences) / 4, risk / 2) - 2 for sign in (1, -1))
    return Effect(float(differences.mean()), low, -high, pairs)


def compare(scores: Mapping[str, Sequence[float]]) -> tuple[dict[str, Effect | None], str | None]:
    """Each variant against the control, with the risk shared among them, and the winner if any."""
    variants = [name for name in scores if name != CONTROL]
    effects = {n: effect(scores[n], scores[CONTROL], RISK / len(variants)) for n in variants}
    ripe = {name: each for name, each in effects.items() if each and each.pairs >= FEWEST_PEOPLE}
    if len(ripe) < len(variants):
        return effects, None
    best = max(ripe, key=lambda name: ripe[name].low)
    if ripe[best].low > 0:
        return effects, best
    return effects, CONTROL if all(each.high < 0 for each in ripe.values()) else None


def _floor(values: NDArray[np.float64], risk: float) -> float:
    """The highest mean that these values, each from 0 to 1, have ruled out from below."""
    enough = math.log(len(_SHARES) / risk)
    low, high = 0.0, float(values.mean())
    while high - low > 1e-4:
        mean = (low + high) / 2
        capital = np.log1p(_SHARES * (values / mean - 1)).sum(axis=1)
        low, high = (mean, high) if np.logaddexp.reduce(capital) >= enough else (low, mean)
    return low
