import contextlib
from random import Random

import pytest

from tools.fuzz.bench import Bench
from tools.fuzz.targets import TARGETS

MUTATIONS = {"backup": 2, "export": 2, "command": 5, "who": 2, "sillytavern": 5, "telegram": 5}


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    with contextlib.closing(Bench(tmp_path_factory.mktemp("fuzz"))) as bench:
        yield bench


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_accepts_its_seeds_and_its_property_survives_mutation(name, bench):
    target = TARGETS[name]
    assert all(target.accepts(seed, bench) for seed in target.seeds)
    material = target.material(Random(0))
    assert bool(material.words) == bool(target.words_in)
    for _ in range(MUTATIONS.get(name, 20)):
        target.accepts(target.mutate(material.rng.choice(target.seeds), material), bench)
