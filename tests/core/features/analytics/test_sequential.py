import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.features.analytics.sequential import FEWEST_PEOPLE, compare, effect

scores = st.lists(st.floats(-1, 1), min_size=1, max_size=60)
SHAPES = {
    "bell": lambda rng, n: rng.normal(0.1, 0.35, n).clip(-1, 1),
    "thumbs": lambda rng, n: rng.choice([-1.0, 1.0], n),
    "rare disasters": lambda rng, n: np.where(rng.random(n) < 0.03, -1.0, 0.2),
}


def first_verdict(arms, every):
    """What an operator would act on, who looks after every so many people and stops at a winner."""
    for n in range(FEWEST_PEOPLE, len(arms["control"]) + 1, every):
        if winner := compare({name: each[:n] for name, each in arms.items()})[1]:
            return winner
    return None


@pytest.mark.parametrize(("shape", "variants"), [("bell", 1), ("thumbs", 1), ("rare disasters", 2)])
def test_equal_variants_rarely_get_a_winner_however_often_one_looks(shape, variants):
    rng, names = np.random.default_rng(1), ["control", *"ab"[:variants]]
    runs = [{name: SHAPES[shape](rng, 200) for name in names} for _ in range(100)]
    assert sum(first_verdict(arms, every=8) is not None for arms in runs) <= 5


@pytest.mark.parametrize(("lift", "winner"), [(0.2, "new"), (-0.2, "control")])
def test_a_planted_effect_is_found_whichever_way_it_goes(lift, winner):
    rng, draw = np.random.default_rng(2), SHAPES["bell"]
    runs = [
        {"control": draw(rng, 400), "new": (draw(rng, 400) + lift).clip(-1, 1)} for _ in range(30)
    ]
    assert [first_verdict(arms, every=20) for arms in runs] == [winner] * 30


def test_no_winner_comes_early_however_plain_it_looks():
    few = FEWEST_PEOPLE - 1
    assert compare({"control": [-1] * few, "new": [1] * 500})[1] is None
    assert compare({"control": [-1] * (few + 1), "new": [1] * 500})[1] == "new"
    assert compare({"control": [-1] * 500, "new": [1] * 500, "late": []})[1] is None


def test_more_variants_widen_each_interval():
    arms = {"control": [0.0] * 80, "a": [0.2] * 80}
    assert compare(arms | {"b": [0.0] * 80})[0]["a"].low < compare(arms)[0]["a"].low


@given(scores, scores)
def test_the_interval_holds_the_estimate_and_mirrors(one, other):
    found, mirrored = effect(one, other), effect(other, one)
    assert -2 <= found.low <= found.estimate <= found.high <= 2
    assert (mirrored.low, mirrored.high) == pytest.approx((-found.high, -found.low))
