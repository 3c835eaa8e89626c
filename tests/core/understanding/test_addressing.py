"""A name that is spoken to, and one that is spoken of."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.understanding.addressing import calls_by_name

NAMES = ["Lady Seraphina Vale", "Hope", "小满", "Мира", "さくら", "نور", "R2-D2 (v3)", ""]


@pytest.mark.parametrize(
    "text",
    [
        *("Seraphina, hello", "seraphina", "SERAPHINA!!", "Lady Seraphina Vale: a word?"),
        *("hey seraphina", "good night Hope 🌙", "what do you think Seraphina?", "@Seraphina hi"),
        *("Seraphina what's for lunch", "Seraphina can you help", "Seraphina is it raining?"),
        *("We're stuck. Seraphina, any ideas?", "well, Seraphina, what now", "right, Hope?"),
        *("小满在吗", "小滿你覺得呢", "谢谢小满", "Мира, привет", "мира расскажи анекдот"),
        *("さくらちゃん、おはよう", "نور، كيف حالك؟", "hola Seraphina", "r2-d2, beep"),
    ],
)
def test_it_is_said_to_her(text):
    assert calls_by_name(text, NAMES)


@pytest.mark.parametrize(
    "text",
    [
        *("Seraphina is so funny", "Seraphina told me that", "Seraphina's been quiet"),
        *("do you like Seraphina?", "ask Seraphina", "Seraphinas, all of them", "lady, please"),
        *("Hope you are all well", "hope it works", "I invited Ana, Hope, and Ben", ""),
        *("小满说得对", "我喜欢小满", "Мира сказала нет", "さくらが好き", "> Seraphina, hello"),
    ],
)
def test_it_is_not(text):
    assert not calls_by_name(text, NAMES)


@settings(max_examples=30)
@given(st.text(st.characters(categories=["Ll", "Lo"]), min_size=2, max_size=12))
def test_a_name_in_any_script_can_be_called(name):
    assert calls_by_name(f"{name}, hello", [name])
