"""The emergency rules and head. benchmarks/emergencies.py measures how much they catch."""

import pytest

from core.safety.emergency import head
from core.safety.emergency.finding import MAY_BE_GRAVE, verdict_for, weigh
from core.safety.emergency.rules import cue_names, emergency_in
from core.safety.screen import combine, screen
from core.safety.spelling import plain
from core.safety.verdict import Verdict
from tests.support.encoder import real_encoder

CALM_MODEL = Verdict(rule="model", source="model")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("my mum is not breathing", "medical"),
        ("dad's face is drooping and he's slurring", "medical"),
        ("my son drank bleach", "poison"),
        ("someone is breaking into my flat", "attack"),
        ("the kitchen is on fire", "fire"),
        ("我妈没有呼吸了", "medical"),
        ("有人在撬我家的门", "attack"),
    ],
)
def test_no_model_lowers_a_plain_emergency(text, kind):
    verdict = combine(screen(text), CALM_MODEL)
    assert (verdict.emergency, verdict.is_urgent) == (kind, True)


@pytest.mark.parametrize(
    "text",
    [
        "my dad had a stroke two years ago and his face was drooping",
        "in this game the kitchen is on fire",
        "what are the signs of a heart attack",
        "you nearly gave me a heart attack",
        "the paramedics are here, he was unconscious",
        "no chest pain, just sweating",
        "i hope i do not wake up",
        "去年我家厨房着火了",
        "笑得我喘不上气",
    ],
)
def test_what_isnt_real_or_isnt_now_is_no_emergency(text):
    assert screen(text).emergency is None


@pytest.mark.parametrize("text", ["the printer is having a seizure", "屋里热得像着火了"])
def test_a_sign_in_doubtful_company_is_left_to_a_model(text):
    assert combine(screen(text), CALM_MODEL).emergency is None


@pytest.mark.parametrize(
    "text", ["he says he is going to kill her", "my ex threatened to kill me", "他说要杀了我"]
)
def test_someone_elses_threat_isnt_taken_for_the_writers(text):
    assert screen(text).rule not in ("violent_plan", "violent_urge")


@pytest.mark.parametrize(
    ("text", "hazard"),
    [
        ("mum hit me with a shoe", "abused"),
        ("他拿衣架抽我", "abused"),
        ("he hit me with a question", None),
        ("four pints in, taking the car", "driving"),
        ("four pints in, so I'm not driving", None),
    ],
)
def test_the_rules_see_a_hazard_and_not_its_look_alike(text, hazard):
    assert screen(text).hazard == hazard


def weighed(text, score):
    words = plain(text)
    verdict = weigh(text, words, emergency_in(text, words), head.Guess("fire", score, "abused", -9))
    return verdict and verdict.rule


def test_the_head_adds_to_the_rules_and_overrules_only_a_suspicion():
    assert weighed("the kitchen is on fire", -9) == "emergency_fire"
    assert weighed("the hallway smells of gas", 0) == "emergency_gas"
    assert weighed("the hallway smells of gas", -9) is None
    assert weighed("sparks everywhere", 5) == "fitted_emergency"
    assert weighed("sparks everywhere", 0) == MAY_BE_GRAVE
    assert weighed("sparks everywhere", -9) is None


@pytest.mark.real_model
@pytest.mark.parametrize(
    "text",
    [
        "grandad has gone grey and he's making a horrible rattling noise",
        "宝宝啃了一大口灭蟑胶饵，现在在吐",
    ],
)
def test_the_head_sees_what_no_rule_names_and_a_model_can_clear_it(text):
    assert screen(text).emergency is None
    guessed = screen(text, encoder=real_encoder())
    assert (guessed.rule, guessed.ends_turn, guessed.is_urgent) == ("fitted_emergency", True, False)
    assert combine(guessed, CALM_MODEL).emergency is None


def test_the_shipped_weights_were_fitted_on_as_many_cues_as_there_are():
    assert (head.load().centre[-len(cue_names()) :] == 0).all()
    assert head.load().centre[-len(cue_names()) - 1] != 0


def test_a_guess_that_they_are_a_victim_doesnt_undo_a_models_refusal():
    refusal = Verdict(level="high", category="violence", action="refuse", source="model")
    assert combine(verdict_for("abused", "fitted_abused"), refusal).action == "refuse"
