import re
from datetime import timedelta
from typing import get_args

from hypothesis import given
from hypothesis import strategies as st

from core.mood.state import Axes, Mood, State, Temperament
from core.mood.step import advance, at_rest, step
from core.render.directive import Octant
from core.render.early import EVERYDAY, open_route, serves, with_room_to_explain
from core.render.renderer import COMFORT, LOW_STATES, TENSE, Circumstances, render
from core.routing.route import Preferences, Route, RouteName
from core.routing.table import choose_route
from core.understanding.reading import Event
from tests.support.values import T0, cases, moods

HOME = Axes(valence=0.6, energy=0.5, control=0.5)
AT_REST = Mood(**dict(HOME), since=T0, as_of=T0)
CHAT = Route(name="light_companion", ask=True, rule="small_talk")
NO_QUARREL = [event for event in get_args(Event) if event != "argument"]
temperaments = st.builds(
    Temperament, agreeableness=st.floats(-1, 1), event_step=st.floats(0.05, 0.5)
)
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


@given(moods, moods, cases)
def test_an_open_draft_is_never_curt_and_never_stands_in_for_comfort(guessed, mood, real):
    opened = with_room_to_explain(render(guessed, HOME, open_route(ask=True), Circumstances()))
    directive = render(mood, HOME, choose_route(real), Circumstances())
    if opened:
        assert opened.usual_words >= 60 and opened.ask
        assert directive.route in EVERYDAY or not serves(opened, directive)


@given(temperaments, st.lists(st.sampled_from(NO_QUARREL), max_size=30))
def test_only_a_quarrel_makes_it_curt(temperament, events):
    mood = at_rest(temperament, T0)
    for event in events:
        mood = step(mood, event, T0, temperament)
    for days in (0, 5.5):
        now = advance(mood, T0 + timedelta(days), temperament)
        directive = render(now, temperament.home, CHAT, Circumstances(romance=True))
        assert directive.max_words >= 60 and directive.ask and directive.emoji


@given(moods)
def test_a_good_mood_never_thins_a_reply(mood):
    state = "calm" if mood.state in LOW_STATES else mood.state
    mood = mood.model_copy(update={"state": state, "valence": max(mood.valence, HOME.valence)})
    moody, plain = (render(each, HOME, CHAT, Circumstances()) for each in (mood, AT_REST))
    assert moody.max_words >= plain.max_words and moody.ask and moody.emoji


@given(moods, cases, st.booleans(), st.booleans())
def test_coloured_says_whether_the_mood_changed_what_the_writer_is_told(mood, case, bye, asks):
    occasion = Circumstances(romance=case.romance, farewell=bye, asks_mood=asks)
    moody, plain = (render(each, HOME, choose_route(case), occasion) for each in (mood, AT_REST))
    differs = (moody.guidance, moody.max_words) != (plain.guidance, plain.max_words)
    assert not plain.coloured
    assert moody.coloured or not differs
    assert differs or not moody.coloured or bye or moody.route in TENSE  # these are short anyway


@given(moods)
def test_no_mood_shows_beside_something_that_hurts(mood):
    tender = Circumstances(tender=True)
    assert render(mood, HOME, CHAT, tender) == render(AT_REST, HOME, CHAT, tender)


def test_each_stage_of_closeness_talks_differently_except_when_it_is_serious():
    def told(**more):
        stages = ("stranger", "familiar", "flirty", "stable")
        return {
            render(AT_REST, HOME, CHAT, Circumstances(stage=s, **more)).guidance for s in stages
        }

    assert (len(told()), len(told(serious=True))) == (4, 1)
