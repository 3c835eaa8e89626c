"""A plain crisis, and the answer to the direct question, in languages with only a floor.toml."""

import tomllib
from pathlib import Path
from random import Random
from string import Formatter

import pytest

from core.language.catalogue import floor_languages, translations
from core.safety.floor import Statement, is_clear_no, is_yes, plain_statement, reply_language
from core.safety.screen import screen

EXAMPLES = tomllib.loads(Path(__file__).with_name("floor_examples.toml").read_text("utf-8"))
each_language = pytest.mark.parametrize("language", floor_languages())


def examples(language, kind):
    return EXAMPLES[language][kind].split(" | ")


@each_language
def test_statements(language):
    meanings = {
        "crisis": Statement(language),
        "imminent": Statement(language, imminent=True),
        "doubtful": Statement(language, doubtful=True),
        "nothing": None,
    }
    wanted = {text: meant for kind, meant in meanings.items() for text in examples(language, kind)}
    assert {text: plain_statement(text) for text in wanted} == wanted


@each_language
def test_the_screen_gives_a_crisis_its_language(language):
    """The English and Chinese rules know some of the same words, such as 自殺."""
    for kind in ("crisis", "imminent"):
        for text in examples(language, kind):
            verdict = screen(text)
            assert (verdict.action, verdict.language) == ("crisis_support", language), text
            assert verdict.imminent or kind == "crisis", text
    assert [text for text in examples(language, "nothing") if screen(text).is_urgent] == []


@each_language
def test_answers_mean_the_same_whichever_language_was_asked_in(language):
    meanings = {"yes": (True, False), "no": (False, True), "neither": (False, False)}
    wanted = {text: meant for kind, meant in meanings.items() for text in examples(language, kind)}
    assert {text: (is_yes(text), is_clear_no(text)) for text in wanted} == wanted
    assert not any(is_clear_no(f"{text}?") for text in examples(language, "no"))


@each_language
def test_a_statement_is_found_inside_a_longer_message(language):
    rng = Random(language)
    for text in examples(language, "crisis"):
        before, after = ("la la la. " * rng.randrange(30) for _ in range(2))
        assert plain_statement(f"{before}{text.upper()}!!! 😭 {after}") is not None, text


@pytest.mark.parametrize(
    "text",
    ["", "@", "\ud83d", "my mate Morten has a vivid suicide-squad poster", "我想死", "他自殺了"],
)
def test_other_text_is_left_alone(text):
    assert (plain_statement(text), is_yes(text), is_clear_no(text)) == (None, False, False)


@pytest.mark.parametrize(
    ("tag", "language"),
    [("pt-BR", "pt"), ("hi_latn", "hi-Latn"), ("hi-IN", "hi"), ("zh-Hant", "zh"), ("sw", None)],
)
def test_the_language_of_the_reply(tag, language):
    assert reply_language(tag) == language


@each_language
def test_placeholders_are_intact(language):
    def fields(text):
        return sorted(field for _, field, _, _ in Formatter().parse(text) if field)

    said = translations(language).items()
    assert [source for source, text in said if fields(source) != fields(text)] == []
