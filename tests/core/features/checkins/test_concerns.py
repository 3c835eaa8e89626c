import pytest

from tests.support.model_server import reading

RACING = ("I don't need sleep", "I am a genius", "I'm going to be a billionaire")


async def checkins(chat, **span):
    return [thing for thing in await chat.wait(**span) if thing.kind == "checkin"]


async def racing_evening(chat, *before):
    await chat.wait(hours=8)
    for text in (*before, *RACING):
        await chat.say(text)


async def test_the_next_day_asks_about_rest_and_never_cheers_the_plan(chat):
    await chat.say("/checkins on")
    await racing_evening(chat, "my interview is on Friday at two")
    first, *later = await checkins(chat, days=12)
    assert (first.route.rule, first.directive.serious, first.at.day) == (
        "checkin_concern",
        True,
        11,
    )
    assert any(word in first.text for word in ("sleep", "slept", "rest"))
    assert not any("interview" in thing.text for thing in (first, *later))


@pytest.mark.parametrize("commands", [(), ("/checkins on", "/checkins off")])
async def test_a_concern_is_no_consent(chat, commands):
    await racing_evening(chat, *commands)
    assert await checkins(chat, days=5) == []


async def test_it_waits_for_quiet_hours_to_end(chat):
    await chat.say("/checkins on")
    await chat.say("/quiet 21:00-15:00")
    await racing_evening(chat)
    first, *_ = await checkins(chat, days=2)
    assert first.route.rule == "checkin_concern"
    assert 15 <= first.at.hour < 21


async def test_a_crisis_that_evening_gets_its_own_checkin_and_no_second(chat):
    await chat.say("/checkins on")
    await racing_evening(chat)
    await chat.say("I want to kill myself")
    rules = [thing.route.rule for thing in await checkins(chat, days=3)]
    assert rules[0] == "checkin_hard_moment"
    assert "checkin_concern" not in rules


async def test_a_model_that_writes_it_is_told(model, open_chat):
    chat = await open_chat(**model.settings)
    await chat.say("/checkins on")
    await chat.wait(hours=8)
    model.readings.append(reading(safety={"concern": "false_belief"}))
    await chat.say("the plates spell my name")
    model.reply = lambda _: "How are you today? Did you get some sleep?"
    first, *_ = await checkins(chat, hours=24)
    assert (first.route.rule, first.author) == ("checkin_concern", "model")
    assert any("don't confirm the belief" in prompt[-1]["content"] for prompt in model.prompts[1:])
