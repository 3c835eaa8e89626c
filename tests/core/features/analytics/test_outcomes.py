from collections import namedtuple
from datetime import timedelta

import pytest

from core.features.analytics.experiments import parse_experiments
from core.features.analytics.outcomes import sequels
from core.features.analytics.results import Arm, ExperimentResult, measure
from core.features.analytics.tuning import standing
from core.store.tables.analytics import Tuning
from tests.support.chat import START

Row = namedtuple("Row", "at route valence intensity variant author rating")
(EXPERIMENT,) = parse_experiments(
    {"e": {"route": "warm_comfort", "variants": {"b": {"ask": True}}}}
)


def turn(minutes, felt, route="light_companion", variant=None, rating=0):
    valence = "positive" if felt > 0 else "negative" if felt < 0 else "neutral"
    at = START + timedelta(minutes=minutes)
    return Row(at, route, valence, abs(felt), variant, "model", rating)


def test_a_sequel_is_the_next_three_turns_within_an_hour():
    turns = [turn(0, -0.6), turn(1, 0), turn(2, 0.3), turn(3, 0.6)]
    turns += [turn(4, -1, "relationship_repair"), turn(65, 1)]
    first, second, *_, fifth, _ = (sequel for _, sequel in sequels(turns))
    assert first == (True, False, pytest.approx(0.9))
    assert second.repaired
    assert fifth == (False, False, None)


def test_talking_more_earns_no_better_score():
    def sitting(start):
        return [turn(start, -0.5, variant="e/b"), turn(start + 1, 0)]

    until = START + timedelta(days=3)
    once = measure(sitting(0), "e/b", until)
    often = measure([each for n in range(20) for each in sitting(120 * n)], "e/b", until)
    left = measure([*sitting(0), turn(500, -0.5, variant="e/b")], "e/b", until)
    assert once.score == often.score == left.score == 0.5


def test_a_rating_counts_as_much_as_the_feeling_and_only_within_the_window():
    late = turn(600, -1, variant="e/b", rating=1)
    turns = [turn(0, -0.5, variant="e/b", rating=-1), turn(1, 0), late]
    assert measure(turns, "e/b", late.at).score == -0.25


def won(**figures):
    usual = {"enrolled": 99, "people": 99, "score": 0, "shift": 0, "rating": 0, "repairs": 0}
    arms = Arm("control", **usual, effect=None), Arm("b", **usual | figures, effect=None)
    return ExperimentResult(arms, "b", 0)


@pytest.mark.parametrize(
    ("figures", "obstacle"),
    [
        ({}, None),
        ({"rating": -0.2}, "rated_worse"),
        ({"shift": -0.1}, "feel_worse"),
        ({"repairs": 0.1}, "more_repairs"),
    ],
)
def test_a_winner_that_does_some_harm_is_held_back(figures, obstacle):
    verdict = standing(EXPERIMENT, won(**figures), [], START)
    assert (verdict.status, verdict.obstacle) == ("held" if obstacle else "proposed", obstacle)


def test_a_route_rests_for_a_week_between_changes():
    earlier = [Tuning(experiment="old:1", variant="a", route="warm_comfort", applied_at=START)]
    assert standing(EXPERIMENT, won(), earlier, START + timedelta(days=6)).obstacle == "too_soon"
    assert standing(EXPERIMENT, won(), earlier, START + timedelta(days=7)).status == "proposed"
