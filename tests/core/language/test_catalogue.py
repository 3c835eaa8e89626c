from string import Formatter

import pytest

from core.language.catalogue import Text, floor_languages, languages, shipped, translations
from tools.messages import wording


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("language", languages()[1:])
def test_a_catalogue_has_all_the_wording_and_no_other(language):
    assert translations(language).keys() ^ wording().keys() == set(), "run `make messages`"


@pytest.mark.parametrize("language", [*languages()[1:], *floor_languages()])
def test_a_translation_keeps_its_placeholders(language):
    pairs = translations(language).items()
    assert [text for text, said in pairs if placeholders(text) != placeholders(said)] == []


def test_english_stands_in_and_a_value_can_be_translated_too():
    text = Text("{label}: {count}").filled(label=Text("Cancel"))
    assert (text("zh", count=1), text("xx", count=2)) == ("取消: 1", "Cancel: 2")


def test_what_a_person_wrote_is_never_taken_for_a_placeholder():
    assert Text("{what}").filled(what="{other}")("en", other="leak") == "{other}"


@pytest.mark.parametrize(("tag", "code"), [("zh-Hant", "zh"), ("EN_gb", "en"), ("../en", None)])
def test_a_tag_comes_under_its_language(tag, code):
    assert shipped(tag) == code
