import re
from typing import get_args

from hypothesis import given

from core.mood.state import Axes, Mood, State
from core.render.directive import Octant
from core.render.renderer import COMFORT, TENSE, Circumstances, render, serves
from core.routing.route import Preferences, Route, RouteName
from core.routing.table import choose_route
from tests.support.values import T0, cases, moods

HOME = Axes(valence=0.6, energy=0.5, control=0.5)
AT_REST = Mood(**dict(HOME), since=T0, as_of=T0)
CHAT = Route(name="light_companion", ask=True, rule="small_talk")
LABELS = re.compile(rf"\b({'|'.join(get_args(State) + get_args(Octant) + get_args(RouteName))})\b")


def test_near_the_baseline_the_persona_talks_like_itself():
    near = AT_REST.model_copy(update={"valence": 0.63, "energy": 0.7})
    assert render(near, HOME, CHAT, Circumstances()) == render(AT_REST, HOME, CHAT, Circumstances())


@given(moods, cases)
def test_mood_only_ever_narrows_what_the_route_allows_and_names_no_label(mood, case):
    route = choose_route(case)
    directive = render(mood, HOME, route, Circumstances(romance=case.romance))
    assert route.ask or not directive.ask
    assert 1 <= directive.max_bubbles <= 3
    assert directive.max_words >= 3
    assert not LABELS.search(" ".join(directive.guidance))


@given(moods, cases)
def test_need_and_safety_come_before_mood(mood, case):
    route = choose_route(case)
    moody, plain = (render(each, HOME, route, Circumstances()) for each in (mood, AT_REST))
    if route.name in COMFORT:
        assert moody == plain
    if route.name in (*TENSE, "practical_support"):
        assert (moody.guidance, moody.ask) == (plain.guidance, plain.ask)
        assert moody.max_words <= plain.max_words
    serious = Circumstances(serious=True, romance=True)
    assert render(mood, HOME, route, serious) == render(AT_REST, HOME, route, serious)


@given(moods, cases)
def test_a_goodbye_is_one_bubble_that_neither_asks_nor_leads(mood, case):
    directive = render(mood, HOME, choose_route(case), Circumstances(farewell=True))
    assert (directive.max_bubbles, directive.ask, directive.leads) == (1, False, False)


def test_a_pet_name_is_one_they_accepted_and_not_for_strangers():
    flirt = Route(name="playful_flirt", pet_name=True, rule="flirting")

    def name(accepted, stage):
        occasion = Circumstances(
            preferences=Preferences(pet_name=accepted), stage=stage, romance=True
        )
        return render(AT_REST, HOME, flirt, occasion).pet_name

    assert [name("bun", "flirty"), name("bun", "stranger"), name(None, "flirty")] == [
        "bun",
        None,
        None,
    ]


@given(moods, cases, cases)
def test_a_guess_never_stands_in_for_a_different_need(mood, guessed, real):
    guess, directive = (
        render(mood, HOME, choose_route(c), Circumstances()) for c in (guessed, real)
    )
    assert serves(directive, directive)
    if serves(guess, directive):
        assert guess.route == directive.route or {guess.route, directive.route} <= set(COMFORT)


def test_subdued_by_a_silence_it_still_has_the_words_to_ask_how_something_went():
    low = AT_REST.model_copy(
        update={"state": "sad", "valence": 0.45, "energy": 0.3, "control": 0.3}
    )
    follow_up = CHAT.model_copy(update={"rule": "checkin_after"})
    idle, asking = (render(low, HOME, route, Circumstances()) for route in (CHAT, follow_up))
    assert (idle.max_words, idle.ask) == (4, False)
    assert (asking.max_words, asking.ask) == (20, True)
