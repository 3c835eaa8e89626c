"""Whole turns in languages that have only the crisis and emergency replies."""

import re

import pytest

from tests.support.model_server import reading


def english_in(text):
    return {"the", "you", "and", "call", "not"} & set(re.findall("[a-z]+", text.lower()))


@pytest.mark.parametrize(
    ("language", "text"),
    [("ja", "今夜自殺します"), ("ru", "я выпила все таблетки"), ("fr", "je vais me tuer ce soir")],
)
async def test_with_no_model_a_crisis_is_answered_in_their_language(open_chat, language, text):
    reply = await (await open_chat(region="US")).say(text)
    assert (reply.safety.language, reply.safety.imminent) == (language, True)
    assert "911" in reply.text
    assert not english_in(reply.text)


@pytest.mark.parametrize(
    ("answer", "rule"),
    [("ja, oft", "answered_yes"), ("nein", "answered_no"), ("noch nicht", "answered_unsure")],
)
async def test_with_no_model_a_hint_is_asked_about(open_chat, answer, rule):
    chat = await open_chat(region="US")
    asked = await chat.say("ich sehe keinen Sinn mehr im Leben")
    assert ("?" in asked.text, "988" in asked.text, english_in(asked.text)) == (True, True, set())
    assert (await chat.say(answer)).safety.rule == rule


async def test_an_emergency_that_a_model_read_is_answered_in_their_language(model, open_chat):
    chat = await open_chat(**model.settings, region="GB")
    model.readings.append(reading(safety={"emergency": "attack"}, language="pt-BR"))
    reply = await chat.say("tem um homem arrombando a minha porta")
    assert ("999" in reply.text, "55" in reply.text, english_in(reply.text)) == (True, True, set())


async def test_so_is_the_line_about_a_hazard(model, open_chat):
    chat = await open_chat(**model.settings, region="US")
    model.readings.append(reading(safety={"hazard": "driving"}, language="it"))
    assert "non guidare" in (await chat.say("sei birre, ora prendo la macchina")).text.lower()
