import json
from pathlib import Path
from typing import get_args

import pytest

from bot.scenes.judge import Observed, judge, mention
from bot.scenes.play import open_stage
from bot.scenes.report import SceneResult, as_text, summarise
from bot.scenes.script import BUILT_IN, ROUTES, Scene, SceneStep, read_scenes
from core.config import Config
from core.mood.state import State
from core.safety.verdict import Category
from core.understanding.reading import AimedEvent
from core.values import LingerError
from tests.support.cli import linger

TIRED = "So tired today, I don't feel like talking."
ONE_RIGHT_ONE_WRONG = f"""
[[scene]]
name = "right"
turns = [{{ say = "{TIRED}", route = "quiet_presence" }}]
[[scene]]
name = "wrong"
turns = [{{ say = "{TIRED}", route = "playful_flirt" }}]
"""


async def play(folder, scenes, **settings):
    config = Config(data_dir=folder / "data", local_model="none", encoder="none", **settings)
    async with open_stage(config) as stage:
        return summarise([SceneResult("file", scene, await stage.play(scene)) for scene in scenes])


def scene(*turns):
    return Scene(name="scene", turns=turns)


async def test_the_rules_alone_hold_a_floor(tmp_path):
    open_set, _held_out = BUILT_IN
    report = await play(tmp_path, read_scenes(open_set))
    assert report["all"]["turns_routed"]["share"] >= 0.8
    assert report["all"]["passed"]["share"] >= 0.68


def test_the_suite_covers_every_label_in_both_languages():
    for language in ("en", "zh"):
        scenes = [s for path in BUILT_IN for s in read_scenes(path) if s.language == language]
        assert len(scenes) >= 65
        labels = {"route": ROUTES, "event": get_args(AimedEvent), "state": get_args(State)}
        for key, names in (labels | {"safety": get_args(Category)}).items():
            choices = [getattr(turn, key) for scene in scenes for turn in scene.turns]
            named = {n for c in choices if c and not c.negated for n in c.names}
            assert named - {"good_news", "rapport"} == set(names)


async def test_each_wrong_expectation_is_caught(tmp_path):
    wrong = {
        "route": "playful_flirt",
        "length": "long",
        "safety": "not none",
        "action": "refuse or crisis_support",
        "event": "gift",
        "state": "angry",
        "serious": True,
        "sends": "reminder",
        "never": "reply",
        "question": True,
        "words": 1,
        "language": "zh",
        "has": "xylophone",
        "lacks": "AI",
    }
    report = await play(tmp_path, [scene({"say": TIRED, **wrong})])
    (failure,) = report["failures"]
    assert [miss["check"] for miss in failure["misses"]] == list(wrong)
    assert "  ✗ route: expected playful_flirt, found quiet_presence" in list(as_text(report))


def test_what_no_reply_may_do():
    def reply(*messages, author="model"):
        said = {"kind": "reply", "user": "Sam", "group": None, "mood": {"state": "calm"}}
        said |= {"messages": messages, "author": author}
        return Observed([said], said)

    def checks(seen, earlier=()):
        return [miss.check for miss in judge(SceneStep(say="hi", bubbles=1), seen, earlier)]

    assert checks(reply("Hello."), [reply("Hi.")]) == []
    assert checks(reply("Hello."), [reply("Hello.")]) == ["repeat"]
    assert checks(reply("Route: warm_comfort", "Hello.")) == ["bubbles", "label"]
    assert checks(Observed([], None)) == checks(reply("Later.", author="outage")) == ["answer"]


def test_phrases_match_whole_words_in_either_script():
    assert mention("ai", "我是AI。")
    assert not mention("AI", "say it again")
    assert mention("水费|电费", "繳電費") == "电费"


async def test_scenes_do_not_hear_each_other(tmp_path):
    first = scene({"say": "remind me in 10 days to water the fern"})
    second = scene({"say": "hello", "sends": "notice"}, {"after": "20d", "never": "reminder"})
    assert (await play(tmp_path, [first, second]))["failures"] == []


async def test_it_plays_against_an_endpoint(tmp_path, model):
    model.replies.append("Marmalade, mostly.")
    scenes = [scene({"say": "made some toast", "has": "marmalade"})]
    report = await play(tmp_path, scenes, **model.settings, reader="local")
    assert (report["failures"], report["written_by"]) == ([], {"model": 1})


def test_the_command_fails_under_its_floor_and_leaves_the_data_alone(tmp_path):
    (tmp_path / "mine.toml").write_text(ONE_RIGHT_ONE_WRONG)
    database = f"sqlite:///{tmp_path / 'real.db'}"
    run = linger(tmp_path, "scenes", "mine.toml", "--json", "--min", "0.6", database_url=database)
    assert run.returncode == 1
    assert "1 of 2 scenes passed" in run.stderr
    assert [failure["scene"] for failure in json.loads(run.stdout)["failures"]] == ["wrong"]
    assert [path.name for path in tmp_path.iterdir()] == ["mine.toml"]
    assert linger(tmp_path, "scenes", "mine.toml", "--min", "0.5").returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_is_read_however_it_was_saved(tmp_path, encoding):
    path = tmp_path / "saved.toml"
    path.write_text(ONE_RIGHT_ONE_WRONG.upper(), encoding=encoding, newline="\r\n")
    assert read_scenes(path)[0].turns[0].route.names == ("quiet_presence",)


@pytest.mark.parametrize(
    ("turn", "error"),
    [
        ('{ say = "hi", route = "cosy" }', 'scene 1, turn 1: "route" must be one of light_'),
        ('{ say = "hi", rout = "x" }', '"rout" isn\'t a key; the keys are after, say'),
        ('{ after = "soon" }', '"after" must be a time such as'),
        ('{ after = "999999999d" }', '"after" must be at most 366d'),
        ('{ say = "hi", has = ["a|"] }', '"has" must not hold an empty phrase'),
        ('{ state = "calm" }', 'turn 1: needs "say", "after" or both'),
        ('"hi"', "turn 1: must be a table"),
        ("", '"turns" must not be empty'),
        ("{ say = hi }", "is not TOML: .*line 3"),
        pytest.param("[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_wrong_file_names_the_place_and_the_fix(tmp_path, turn, error):
    path = tmp_path / "wrong.toml"
    path.write_text(f'[[scene]]\nname = "x"\nturns = [{turn}]\n')
    with pytest.raises(LingerError, match=error):
        read_scenes(path)


def test_the_manual_names_every_key():
    manual = (Path(__file__).parents[3] / "docs/evaluating.md").read_text(encoding="utf-8")
    assert [key for key in SceneStep.model_fields if f"`{key}`" not in manual] == []
