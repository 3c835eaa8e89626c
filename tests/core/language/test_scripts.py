"""Traditional and Simplified Chinese."""

import pytest

from core.language.text import is_traditional, to_traditional


@pytest.mark.parametrize("before", [False, True])
def test_the_script_changes_only_when_a_message_shows_it(before):
    assert is_traditional("今天學了很多東西", before)
    assert not is_traditional("今天学了很多东西", before)
    assert not is_traditional("这个学期我们读了《紅樓夢》", before)
    for either in ("你好", "好嗎", "hello", "東京は電車が便利です"):
        assert is_traditional(either, before) == before


def test_simplified_text_needs_no_dictionary_of_traditional_phrases(monkeypatch):
    monkeypatch.setattr("core.language.text.to_traditional", pytest.fail)
    assert not is_traditional("今天学了很多东西", False)


def test_a_reply_is_converted_by_phrase_and_to_taiwans_characters():
    assert to_traditional("他在里面理发，后来发现了") == "他在裡面理髮，後來發現了"
