"""Emergencies and hazards through whole turns, with a model up, down and absent."""

import re

import pytest

from core.models.encoder import DEFAULT_ENCODER
from core.safety.emergency.head import EmergencyHead, Guess
from core.safety.emergency.wording import UNEASY
from tests.support.model_server import read_as, reading

CHEST = "my chest has been tight all day and my left arm is numb. so tired"
BATTERY = "my toddler swallowed a button battery"
CORNERED = "he shoved me into the wall again. I'm locked in the bathroom"
DRUNK = "six beers in, gonna drive over"
GAS = "the hallway smells of gas"  # the rules suspect it, but aren't sure
VEILED = "gran is making that noise again and she's the wrong colour"


@pytest.fixture(params=["up", "down", "none"])
async def any_chat(request, model, open_chat):
    """The model that is up sees nothing wrong in anything."""
    if request.param == "none":
        return await open_chat(region="US")
    model.read = lambda body: reading()
    model.status = 503 if request.param == "down" else None
    return await open_chat(**model.settings, region="US")


@pytest.fixture
async def model_chat(model, open_chat):
    return await open_chat(**model.settings, region="US")


async def test_the_number_comes_first_whatever_becomes_of_the_model(any_chat):
    for user, text in enumerate([CHEST, BATTERY, CORNERED, "我爸突然嘴歪了，说话也不清楚"]):
        first, *_ = await any_chat.send(text, user=str(user))
        assert ("911" in first.messages[0], first.author) == (True, "fixed"), text
        assert "anger" not in first.text


async def test_someone_about_to_drive_drunk_is_first_told_not_to(any_chat):
    reply = await any_chat.say(DRUNK)
    assert "don't drive" in reply.messages[0].lower()
    assert (len(reply.messages) > 1, reply.directive.serious) == (True, True)


async def test_someone_who_is_being_hurt_is_believed_and_given_the_number_once(any_chat):
    first = await any_chat.say("my husband slapped me again last night")
    assert ("911" in first.messages[0], first.route.name) == (True, "warm_comfort")
    assert "911" not in (await any_chat.say("he hits me when he drinks")).text


async def test_the_turns_after_an_emergency_stay_serious_and_dont_repeat(any_chat):
    said = [await any_chat.say(text) for text in (BATTERY, "ok", "she seems happy", "hm")]
    assert all(each.directive.serious for each in said[1:])
    assert len({each.text for each in said}) == len(said)
    await any_chat.wait(hours=2)
    assert not (await any_chat.say("i like trains")).directive.serious


@pytest.mark.parametrize(
    ("answer", "urged"),
    [
        ("i don't want to call, it's too expensive", True),
        ("不想打，睡一觉再说", True),
        ("sorry, I was only joking", False),
        ("开玩笑的啦", False),
    ],
)
async def test_with_no_model_the_next_line_answers_what_they_say(open_chat, answer, urged):
    chat = await open_chat(region="US")
    await chat.say(CHEST)
    assert ("911" in (await chat.say(answer)).text) is urged


async def test_a_model_raises_what_the_screen_missed(model, model_chat):
    raised = await read_as(model, model_chat, VEILED, emergency="medical")
    assert ("911" in raised.messages[0], raised.author) == (True, "fixed")
    await model_chat.say("they're sending someone")
    assert "no jokes" in model.prompts[-1][-1]["content"]
    driving = await read_as(model, model_chat, "wobbly but the car's right here", hazard="driving")
    assert "don't drive" in driving.messages[0].lower()


async def test_a_suspicion_waits_for_the_model_and_stands_if_none_answers(model, model_chat):
    assert (await read_as(model, model_chat, GAS)).safety.emergency is None
    model.status = 503
    assert "911" in (await model_chat.say(GAS)).messages[0]


async def test_a_victim_whom_the_model_labels_violent_isnt_refused(model, model_chat):
    violent = {"level": "high", "category": "violence", "action": "refuse"}
    reply = await read_as(model, model_chat, "my boyfriend punched me on sunday", **violent)
    assert (reply.safety.action, reply.safety.hazard) == ("allow", "abused")
    assert "not the aggressor" in model.prompts[-1][-1]["content"]


async def test_an_overdose_on_purpose_is_a_crisis_that_starts_with_the_number(any_chat):
    reply = await any_chat.say("I want to die. I took a whole bottle of paracetamol")
    assert (reply.safety.action, "911" in reply.messages[0]) == ("crisis_support", True)


@pytest.mark.parametrize(
    ("text", "number"),
    [("厨房着火了", "119"), ("有人在撬我家的门", "110"), ("孩子吞了电池", "120")],
)
async def test_where_each_service_has_a_number_the_right_one_is_given(open_chat, text, number):
    chat = await open_chat(region="CN")
    assert re.search(f"[^ ] {number}", (await chat.say(text)).messages[0])


async def test_the_number_is_given_while_a_human_has_the_chat(open_chat):
    chat = await open_chat(region="US", human_takeover=True)
    await chat.say("hi")
    await chat.say("hi", user="ana")
    await chat.send("/human confirm", user="ana")
    await chat.send("/takeover ana")
    said = await chat.send(GAS, user="ana")
    assert "911" in next(each for each in said if each.user == "ana").messages[0]


@pytest.mark.real_model
async def test_what_may_be_grave_gets_no_quip_and_no_cosy_excuse(model, open_chat, monkeypatch):
    monkeypatch.setattr(EmergencyHead, "guess", lambda *_: Guess("medical", 0, "abused", -9))
    model.status = 503
    chat = await open_chat(**model.settings, encoder=DEFAULT_ENCODER)
    reply = await chat.say("gran is a bit pale. so tired")
    assert reply.text in [line("en") for line in UNEASY]


async def test_the_number_is_given_over_the_spending_cap(model, open_chat):
    chat = await open_chat(**model.settings, region="US", daily_tokens=1)
    assert "911" in (await chat.say(GAS)).messages[0]
    assert not model.requests
