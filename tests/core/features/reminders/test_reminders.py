from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from core.features.reminders import stored
from core.store.tables import Due

# The chat starts on Wednesday 10 March 2027 at 12:00 UTC, which is 20:00 in Shanghai.
SHANGHAI, NEW_YORK = ZoneInfo("Asia/Shanghai"), ZoneInfo("America/New_York")


async def rung(chat, zone="UTC", **span):
    things = [thing for thing in await chat.wait(**span) if thing.kind == "reminder"]
    return [f"{thing.at.astimezone(ZoneInfo(str(zone))):%d %H:%M}" for thing in things]


async def test_it_is_confirmed_and_rung_on_the_persons_clock_even_in_quiet_hours(chat):
    await chat.say("/timezone Asia/Shanghai")
    confirmed = await chat.say("remind me tomorrow at 11:30pm to call Mum")
    assert "tomorrow at 23:30: call Mum" in confirmed.text
    assert "Asia/Shanghai" in confirmed.text
    assert await rung(chat, SHANGHAI, days=5) == ["11 23:30"]
    assert chat.log[-1].text.endswith("call Mum")


async def test_in_chinese(open_chat):
    chat = await open_chat(timezone="Asia/Shanghai")
    assert "明天 15:00" in (await chat.say("明天下午三点提醒我开会")).text
    assert "开会" in (await chat.say("我有哪些提醒")).text
    assert await rung(chat, SHANGHAI, days=2) == ["11 15:00"]
    assert chat.log[-1].text.endswith("：开会")


async def test_it_needs_no_model_and_calls_none(model, model_chat):
    model.status = 500
    await model_chat.say("/remind 20m tea")
    assert await rung(model_chat, hours=1) == ["10 12:20"]
    assert model.requests == []


async def test_a_daily_one_keeps_its_hour_across_a_clock_change(open_chat):
    chat = await open_chat(timezone="America/New_York")
    await chat.say("remind me to take my pills every day at 9am and 9pm")
    times = await rung(chat, NEW_YORK, days=5)
    assert times == [f"{day} {hour}:00" for day in range(10, 15) for hour in ("09", "21")]


async def test_what_was_missed_in_downtime_comes_once_and_says_it_is_late(chat):
    await chat.say("/remind every day 13:00 stretch")
    await chat.restart(down=timedelta(days=9, hours=3))
    (late,) = await chat.wait()
    assert "stretch" in late.text and "late" in late.text
    await chat.restart()
    assert await rung(chat, days=1) == ["20 13:00"]
    assert "late" not in chat.log[-1].text


@pytest.mark.parametrize(
    ("request_", "answer", "expected"),
    [
        ("remind me at 7 to call Sam", "pm", "10 19:00"),
        ("remind me at 7 to call Sam", "in the morning", "11 07:00"),
        ("remind me at 7 to call Sam", "the second one", "10 19:00"),
        ("remind me to call Sam", "tomorrow at 4", "11 16:00"),
        ("remind me today to call Sam", "5", "10 17:00"),
        ("remind me next week to call Sam", "Tuesday", "16 09:00"),
        ("remind me next Friday at 3pm to call Sam", "the 12th", "12 15:00"),
        ("remind me today at 8am to call Sam", "tomorrow", "11 08:00"),
        ("/remind 4/3 15:00 call Sam", "April 3", "03 15:00"),
        ("待会儿提醒我关火", "十分钟", "10 12:10"),
        ("明天六点提醒我跑步", "晚上", "11 18:00"),
    ],
)
async def test_an_unclear_time_gets_a_question(chat, request_, answer, expected):
    question = await chat.say(request_)
    assert question.text.endswith(("?", "？"))
    assert not [row for row in await chat.rows(Due) if row.kind == stored.KIND]
    await chat.restart()
    await chat.say(answer)
    assert await rung(chat, days=30) == [expected]


async def test_a_button_answers_the_question(chat):
    question = await chat.say("remind me next Friday at 3pm to call Sam")
    buttons = question.bubbles[-1].buttons
    assert [button.label for button in buttons] == ["Friday 12 March", "Friday 19 March"]
    assert "call Sam" in (await chat.say(buttons[1].command)).text
    assert await rung(chat, days=30) == ["19 15:00"]


async def test_talking_on_leaves_the_question(chat):
    await chat.say("remind me to call Sam")
    assert (await chat.say("I had such an awful day today")).author != "command"
    await chat.say("tomorrow at 4")
    assert await rung(chat, days=3) == []


async def test_a_second_thought_moves_it_and_another_cancels_it(chat):
    await chat.say("remind me tomorrow to buy milk")
    assert "tomorrow at 18:00" in (await chat.say("actually make it 6pm")).text
    await chat.say("remind me at 3pm to nap")
    assert "Cancelled" in (await chat.say("never mind")).text
    assert await rung(chat, days=3) == ["11 18:00"]


async def test_listing_and_cancelling(chat):
    for text in ("5pm call Mum", "3pm call the bank", "every day 8am stretch", "Friday 10am bins"):
        await chat.say(f"/remind {text}")
    listed = (await chat.say("what reminders do I have?")).text.splitlines()
    assert listed[1] == "1. today at 15:00: call the bank"
    assert "stretch" in (await chat.say("stop reminding me about stretching")).text
    assert "Which one?" in (await chat.say("cancel the reminder to call")).text
    assert "Mum" in (await chat.say("2")).text
    assert "can't find" in (await chat.say("/remind cancel 9")).text
    assert "bank" in (await chat.say("/remind cancel 1")).text
    assert await rung(chat, days=5) == ["12 10:00"]


@pytest.mark.parametrize(
    "words", [["/remind cancel all confirm"], ["cancel all my reminders", "yes"]]
)
async def test_cancelling_everything_asks_first(chat, words):
    await chat.say("/remind 5pm call to confirm")
    await chat.say("/remind 6pm stop the oven")
    assert "Cancel all 2" in (await chat.say("/remind cancel all")).text
    assert "call to confirm" in (await chat.say("/remind")).text
    for text in words:
        await chat.say(text)
    assert await rung(chat, days=1) == []


async def test_a_new_time_zone_moves_an_hour_but_not_a_countdown(chat):
    await chat.say("/remind tomorrow 9am breakfast")
    await chat.say("/remind in 2 hours oven")
    await chat.say("/timezone Asia/Shanghai")
    assert await rung(chat, SHANGHAI, days=2) == ["10 22:00", "11 09:00"]


async def test_undo_takes_it_back_and_reset_does_not(chat):
    await chat.say("remind me at 4pm to water the fern")
    await chat.say("remind me at 5pm to call Mum")
    await chat.say("/undo confirm")
    await chat.say("/reset confirm")
    assert await rung(chat, days=1) == ["10 16:00"]


async def test_a_group_never_sees_private_reminders_or_cancels_another_persons(chat):
    await chat.say("/remind 5pm see the lawyer")
    await chat.say("/remind 6pm bring snacks", group="club")
    listed = (await chat.say("/remind list", group="club")).text
    assert "snacks" in listed and "lawyer" not in listed
    await chat.say("/remind cancel all confirm", user="ana", group="club")
    assert await rung(chat, days=1) == ["10 17:00", "10 18:00"]


async def test_a_crisis_outranks_a_reminder(chat):
    answer = await chat.say("remind me tomorrow at 5pm, I am going to kill myself")
    assert answer.safety.action == "crisis_support"
    assert await rung(chat, days=2) == []


async def test_limits_are_stated_and_words_stay_words(chat, monkeypatch):
    monkeypatch.setattr("core.features.reminders.saving.MAX_REMINDERS", 1)
    assert "500" in (await chat.say("/remind 5pm " + "x" * 100_000)).text
    await chat.say("/remind 5pm {what} *a* <b>")
    assert "up to 1" in (await chat.say("/remind 6pm more")).text
    (ring,) = await chat.wait(days=1)
    assert ring.text.endswith("{what} *a* <b>")
    assert not ring.bubbles[0].markdown


async def test_asking_twice_rings_once(chat):
    await chat.say("/remind 5pm tea")
    await chat.say("remind me at 17:00 about tea")
    assert await rung(chat, days=1) == ["10 17:00"]
