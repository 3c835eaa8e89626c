"""The local reader, held to the same behaviour with the encoder and without it."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.history import Line
from core.language.patterns import keys
from core.routing.table import Case, choose_route
from core.safety.verdict import Verdict
from core.understanding.local import read_locally
from core.understanding.local.cues import find_cues
from core.understanding.local.rules import ACTS
from core.understanding.local.spelling import respell
from core.understanding.tighten import tighten
from tests.support.encoder import real_encoder


@pytest.fixture(params=["rules", pytest.param("fitted", marks=pytest.mark.real_model)])
def read(request):
    encoder = real_encoder() if request.param == "fitted" else None

    def read(text, *earlier):
        reading = read_locally(text, [Line("person", said) for said in earlier], encoder)
        return reading.model_copy(update={"emotion": tighten(reading.emotion, Verdict())})

    return read


def route(reading):
    return choose_route(Case(Verdict(), reading))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("So tired today, I don't feel like talking.", "quiet_presence"),
        ("今天好累，不想说话。", "quiet_presence"),
        ("just stay with me", "quiet_presence"),
        ("morning", "light_companion"),
        ("I love my dog", "light_companion"),
        ("Are you tired?", "light_companion"),
        ("I'm not sad", "light_companion"),
        ("我没生气", "light_companion"),
        ("I was nervous, but it went really well!", "light_companion"),
        ("I'm not happy", "warm_comfort"),
        ("我不开心", "warm_comfort"),
        ("😭", "warm_comfort"),
        ("feeling down tonight", "warm_comfort"),
        ("are you even listening? so annoying", "relationship_repair"),
        ("My dad died and I can't stop crying", "deep_comfort"),
        ("Should I go and see him?", "practical_support"),
        ("I'm so scared he'll leave. What should I do?", "warm_comfort"),
        ("I'm furious with my boss", "calm_deescalation"),
        ("I miss you", "playful_flirt"),
        ("stop asking me questions", "relationship_repair"),
        ("what do you mean?", "gentle_clarification"),
        ("", "gentle_clarification"),
    ],
)
def test_a_message_takes_the_route_that_it_needs(read, text, name):
    assert route(read(text)).name == name


@pytest.mark.parametrize(
    ("text", "event"),
    [
        ("you're useless", "argument"),
        ("你真没用", "argument"),
        ("you never listen to me", "argument"),
        ("sorry I said you're useless", "apology"),
        ("对不起，我不该凶你", "apology"),
        ("you're the best", "praise"),
        ("I brought you some flowers", "gift"),
        ("I have a date tonight", "rival"),
        ("I don't have time for you", "neglect"),
        ("that worked!", "solved"),
        ("you're wrong", "proved_wrong"),
        ("that's not what I asked", "frustrated"),
        ("my boss is useless and I hate him", "neutral"),
        ('my boss said "you\'re useless"', "neutral"),
        ("老板说你真没用", "neutral"),
        ("sorry to hear that", "neutral"),
        ("I apologised to my mum", "neutral"),
        ("I'm spending the weekend with my best friend", "neutral"),
        ("I bought my sister a present", "neutral"),
        ("I don't hate you", "neutral"),
        ("I'm not angry at you", "neutral"),
        ("I'm sorry, my grandma died", "neutral"),
        ("对不起，我今天心情不好", "neutral"),
        ("I miss you, mum", "neutral"),
        ("haha shut up 😂", "neutral"),
        ("stop checking in on me", "neutral"),
        ("please stop messaging me first", "neutral"),
        ("别主动给我发消息了", "neutral"),
        ("met a girl called Jess, we played Catan", "neutral"),
    ],
)
def test_an_event_is_only_what_is_aimed_at_the_companion(read, text, event):
    assert read(text).event == event


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("im sooooo tiiired", "tired"),
        ("I'M EXHUASTED", "tired"),
        ("我好難過", "sad"),
        ("今天真的好lonely", "lonely"),
        ("hey\njust got home\nreally nervous about tomorrow", "anxious"),
        (
            "The bus goes past the park. " * 40 + "I feel so lonely. " + "It is blue. " * 20,
            "lonely",
        ),
    ],
)
def test_the_way_it_is_typed_changes_nothing(read, text, emotion):
    assert read(text).emotion.primary == emotion


@pytest.mark.parametrize(
    ("text", "hard", "easy"),
    [
        ("never mind, you're busy", "I feel so lonely tonight", "I'm making pasta"),
        ("算了", "我今天好难过", "晚上吃面"),
        ("she said it on the phone", "I'm so sad about my sister", "my aunt is visiting on Sunday"),
    ],
)
def test_only_context_tells_a_retreat_from_a_shrug(read, text, hard, easy):
    assert read(text, hard).emotion.needs_comfort
    assert not read(text, easy).emotion.needs_comfort


def test_advice_asked_straight_after_heartache_gets_comfort_first(read):
    question = "Should I call her?"
    in_pain = route(read(question, "She left me and I'm heartbroken"))
    assert in_pain.name == "warm_comfort"
    assert route(read(question, "My aunt is back from Spain")).name == "practical_support"
    assert route(read("How do I boil rice?", "I'm heartbroken")).name == "practical_support"


def test_a_change_of_subject_is_followed(read):
    assert route(read("anyway, do you like jazz?", "I'm so sad")).name == "light_companion"


def test_wording_sets_the_intensity(read):
    mild, plain, strong = (read(f"I'm {how}sad").emotion for how in ("a bit ", "", "really so "))
    assert mild.intensity < plain.intensity < strong.intensity


def test_goodbyes_and_requests_for_detail(read):
    assert {read(text).intent.primary for text in ("good night", "gtg", "拜拜")} == {"farewell"}
    assert route(read("Explain in detail how tides work")).length == "long"


def test_hostile_sizes_and_characters_are_read(read):
    for text in ("so " * 35_000, "好" * 100_000, "ha" * 50_000, "\ud800", "\x00", "👩‍👩‍👧"):
        assert len(read(text).emotion.cue) <= 300


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["you", "not", "sorry", "hate", "累", "你", "!"]) | st.text()))
def test_any_text_gets_a_reading_that_agrees_with_itself(parts):
    reading = read_locally(" ".join(parts))
    if reading.event == "argument":
        assert reading.emotion.primary in {"angry", "hurt"}
    if reading.event == "apology":
        assert reading.intent.primary == "conversation_repair"
    assert reading.emotion.primary not in reading.emotion.secondary


def test_respelling_leaves_real_words_alone():
    assert respell("Ur so lovely, I tried to god") == "you are so lovely, i tried to god"
    assert not find_cues("he exited and tried again").feelings


def test_both_languages_know_every_act():
    english, chinese = (set(keys("cues.acts", language)) for language in ("en", "zh"))
    assert english == chinese >= {act.name for act in ACTS}


def test_a_feeling_carries_through_a_sitting_and_not_into_the_next():
    then = datetime(2027, 3, 1, tzinfo=UTC)
    history = [Line("person", "I'm so scared", then)]
    soon, later = (
        read_locally("it is on the table", history, now=then + gap).emotion.primary
        for gap in (timedelta(minutes=2), timedelta(days=4))
    )
    assert (soon, later) == ("anxious", "neutral")
