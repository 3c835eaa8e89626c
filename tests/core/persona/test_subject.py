import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.persona.subject import MessageSubject, subject_of


@pytest.mark.parametrize(
    ("text", "occasion", "words"),
    [
        ("I made dumplings", "made", "dumplings"),
        ("home at last. baked some banana bread for the office", "made", "banana bread"),
        ("saw a fox on the way in!", "saw", "a fox"),
        ("had ramen for lunch", "ate", "ramen"),
        ("I'm watching The Wire again", "watching", "The Wire"),
        ("we have a dog called pickle", "pet_named", "Pickle"),
        ("I'm moving from Hull to Cardiff next month", "moving", "Cardiff"),
        ("今天烤了一个蛋糕", "made", "蛋糕"),
        ("我最近在學吉他", "learning", "吉他"),
        ("周末去了动物园", "went", "动物园"),
    ],
)
def test_the_subject_is_in_their_own_words(text, occasion, words):
    assert subject_of(text) == MessageSubject(occasion, words)


@pytest.mark.parametrize(
    "text",
    [
        "I made a huge mistake",
        "I made it",
        "I made an attempt",
        "started bleeding",
        "he died. I made soup",
        "made her cry",
        "she made pancakes",
        "I never made pancakes",
        "have you made pancakes?",
        "saw a dead bird",
        "bought some pills",
        "I went to the doctor",
        "started drinking again",
        "我做了一个决定",
        "吃了好多",
        "买了药",
    ],
)
def test_idioms_other_people_and_grave_things_are_not_echoed(text):
    assert subject_of(text) is None


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(["I made ", "saw a ", "我做了"]), st.text("ab @/<{}.:饺子", max_size=30))
def test_an_echo_holds_no_mention_link_or_macro(start, rest):
    found = subject_of(start + rest)
    assert found is None or found.words.replace(" ", "").isalpha()
