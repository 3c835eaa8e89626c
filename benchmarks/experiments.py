"""Seeded simulations of an experiment whose operator stops at the first winner.

python -m benchmarks.experiments
"""

import statistics

import numpy as np

from core.features.analytics.sequential import FEWEST_PEOPLE, compare

SPREAD = 0.35  # of people's scores


def first_verdict(control, variant, every):
    for people in range(FEWEST_PEOPLE, len(control) + 1, every):
        if winner := compare({"control": control[:people], "variant": variant[:people]})[1]:
            return winner, people
    return None, len(control)


def main():
    rng = np.random.default_rng(0)

    def bell(people, lift=0.0):
        return rng.normal(lift, SPREAD, people).clip(-1, 1)

    def thumbs(people):
        return rng.choice([-1.0, 1.0], people)

    for draw in (bell, thumbs):
        wrong = sum(first_verdict(draw(300), draw(300), 1)[0] is not None for _ in range(200))
        print(f"equal, {draw.__name__}, a look after every pair: a winner in {wrong} of 200 runs")
    for lift in (0.3, 0.2, 0.1, 0.05):
        runs = [first_verdict(bell(3000), bell(3000, lift), 20) for _ in range(100)]
        found = sum(winner == "variant" for winner, _ in runs)
        people = statistics.median(people for _, people in runs)
        print(f"planted {lift}: found in {found} of 100 runs, at a median of {people:.0f} an arm")


if __name__ == "__main__":
    main()
