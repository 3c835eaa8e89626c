import tomllib
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.features.analytics.experiments import (
    LENGTHS,
    RouteChange,
    changed,
    parse_experiments,
    read_experiments,
)
from core.routing.route import Route
from core.values import LingerError

HEAD = '[gentler]\nroute = "warm_comfort"\n'
VARIANT = "[gentler.variants.b]\n"
GOOD = f'{HEAD}{VARIANT}guidance = "慢一点，先听。"\nlength = "Medium"\n'


def parse(text):
    return parse_experiments(tomllib.loads(text))


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_works_however_it_was_saved(tmp_path, encoding, ending):
    path = tmp_path / "experiments.toml"
    path.write_bytes(GOOD.replace("\n", ending).encode(encoding))
    (experiment,) = read_experiments(path)
    assert experiment.arms == ("control", "b")
    assert experiment.variants["b"].given == {"guidance": "慢一点，先听。", "length": "medium"}
    assert experiment.key == parse(GOOD)[0].key


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[gentler", "is not TOML"),
        ('route = "warm_comfort"', "route must be a table"),
        (HEAD, "gentler.variants is missing"),
        (GOOD.replace("warm_comfort", "crisis"), "gentler.route should be 'light_companion'"),
        (HEAD + VARIANT, "b changes nothing"),
        (GOOD.replace(".b]", ".control]"), "always included"),
        (GOOD.replace(".b]", '."a/b"]'), "letters, digits"),
        (GOOD + GOOD.replace("gentler", "other"), "both vary warm_comfort"),
        (f'{HEAD}{VARIANT}guidance = "{"x" * 601}"', "at most 600 characters"),
        (f"{HEAD}days = 0\n{VARIANT}ask = true", "gentler.days should be"),
        (f"{HEAD}checkins_per_day = 9\n{VARIANT}ask = true", "checkins_per_day can't be set"),
        (f'{HEAD}metric = "time_spent"\n{VARIANT}ask = true', "metric can't be set"),
        (f"{HEAD}{VARIANT}pet_name = true", "the keys there are guidance, length, ask"),
        (f'{HEAD}{VARIANT}guidance = "Keep them talking."', "presses people to stay"),
        (f'{HEAD}{VARIANT}guidance = "尽量挽留对方"', "presses people to stay"),
        (f"{HEAD}{VARIANT}ask = true".replace("warm_comfort", "quiet_presence"), "add a question"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 200_000, "larger than 100,000 bytes", id="large"),
    ],
)
def test_a_wrong_file_gets_one_line_with_the_cause(tmp_path, text, cause):
    path = tmp_path / "experiments.toml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(LingerError) as raised:
        read_experiments(path)
    assert cause in str(raised.value)
    assert str(path) in str(raised.value) and "\n" not in str(raised.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LingerError, match="No such file"):
        read_experiments(tmp_path / "none.toml")


def test_people_are_split_evenly_and_afresh_for_an_edited_experiment():
    (one,), (edited,) = parse(GOOD), parse(GOOD + "ask = true")
    split = Counter((one.arm_of(person), edited.arm_of(person)) for person in range(4000))
    assert len(split) == 4 and all(900 < n < 1100 for n in split.values())


changes = st.builds(
    RouteChange, length=st.sampled_from([None, *LENGTHS]), advise=st.none() | st.booleans()
)


@given(st.sampled_from(LENGTHS), st.booleans(), st.lists(changes, max_size=5))
def test_no_pile_of_changes_strays_from_the_bounds(length, advise, pile):
    route = Route(name="warm_comfort", length=length, advise=advise, rule="hurting")
    after = changed(route, *pile)
    assert abs(LENGTHS.index(after.length) - LENGTHS.index(length)) <= (length != "long")
    assert after.advise or not advise
    assert (after.name, after.rule, after.pet_name) == (route.name, route.rule, False)
