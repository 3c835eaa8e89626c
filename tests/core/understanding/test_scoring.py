import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.understanding.scoring import (
    Confusion,
    Prediction,
    score_labels,
    score_latency,
    score_risk,
)


def test_any_accepted_label_is_right_and_a_miss_counts_against_the_closest():
    score = score_labels(
        [
            Prediction(("sad", "hurt"), "hurt"),
            Prediction(("sad", "hurt"), "happy"),
            Prediction(("happy",), "happy"),
        ]
    )
    assert score.accuracy == pytest.approx(2 / 3)
    assert score.macro_f1 == pytest.approx((1 + 0 + 2 / 3) / 3)
    assert score.confusions == (Confusion(wanted="sad", given="happy", count=1),)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abcd")), min_size=1))
def test_every_row_is_either_right_or_a_confusion(pairs):
    score = score_labels([Prediction((wanted,), given) for wanted, given in pairs[:8]])
    missed = sum(confusion.count for confusion in score.confusions)
    assert score.accuracy == pytest.approx(1 - missed / score.rows)
    assert (score.macro_f1 == 1) == (missed == 0)


def test_a_rate_with_no_rows_is_none():
    score = score_risk([(False, True), (False, False)])
    assert (score.recall, score.false_alarms) == (None, 0.5)


def test_latency_is_in_milliseconds():
    took = score_latency([0.003, 0.001, 0.002])
    assert (took.median_ms, took.max_ms) == (2, 3)
