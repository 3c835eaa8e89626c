"""Moving, snoozing and timers, with no model. The chat starts on Wednesday the 10th at 12:00."""

import pytest

from core.store.tables import Due
from tests.core.features.reminders.test_reminders import rung


async def test_one_is_moved_by_its_words_and_undo_moves_it_back(chat):
    await chat.say("remind me on Friday at 3pm to go to the dentist")
    await chat.say("remind me tomorrow at 5pm to call Mum")
    await chat.say("what a day")
    assert "12 March at 18:00" in (await chat.say("move the dentist reminder to 6pm")).text
    await chat.say("move the mum reminder to 7pm")
    await chat.say("/undo")
    assert await rung(chat, days=4) == ["11 17:00", "12 18:00"]


@pytest.mark.parametrize(
    ("said", "rings"),
    [
        (["move the bins reminder to 6pm"], ["15 18:00", "22 18:00"]),
        (["move the bins reminder to Tuesday"], ["16 09:00", "23 09:00"]),
        (["change the bins reminder", "10am"], ["15 10:00", "22 10:00"]),
        (["move the bins reminder to 7", "19:00"], ["15 19:00", "22 19:00"]),
        (["change the bins reminder", "never mind"], ["15 09:00", "22 09:00"]),
        (["move the gym reminder to 6pm", "1"], ["15 18:00", "22 18:00"]),
    ],
)
async def test_a_repeating_one_keeps_repeating(chat, said, rings):
    for text in ("/remind every Monday at 9am the bins", "what a day", *said):
        await chat.say(text)
    assert await rung(chat, days=14) == rings


async def test_never_mind_still_takes_back_one_that_was_corrected(chat):
    for text in ("remind me tomorrow to buy milk", "make it 6pm", "never mind"):
        await chat.say(text)
    assert await rung(chat, days=3) == []


async def test_a_snooze_outlasts_a_restart_and_leaves_the_series_alone(chat):
    await chat.say("remind me every day at 1pm to take my pills")
    assert await rung(chat, minutes=61) == ["10 13:00"]
    await chat.restart()
    assert "13:21: take my pills" in (await chat.say("snooze that, 20 min")).text
    assert await rung(chat, days=2) == ["10 13:21", "11 13:00", "12 13:00"]


async def test_a_timer_just_after_one_rang_is_not_that_one_again(chat):
    await chat.say("/remind 1pm feed the cat")
    await chat.wait(minutes=61)
    await chat.say("set a timer for 12 minutes")
    (ring,) = await chat.wait(hours=1)
    assert (f"{ring.at:%H:%M}", "cat" in ring.text) == ("13:13", False)


async def test_cancelling_the_one_that_rang_never_takes_another(chat):
    await chat.say("/remind 1pm feed the cat")
    await chat.say("/remind 5pm call Mum")
    await chat.wait(minutes=61)
    await chat.say("cancel that reminder")
    assert await rung(chat, days=1) == ["10 17:00"]


@pytest.mark.parametrize("then", ["/reset confirm", "/forget Quince confirm", "/undo", None])
async def test_what_rang_is_not_kept(chat, then):
    await chat.say("remind me at 1pm to feed Quince")
    await chat.wait(minutes=61)
    await (chat.say(then) if then else chat.wait(hours=4))
    assert "Quince" not in str([row.payload for row in await chat.rows(Due)])
    assert "Quince" not in (await chat.say("remind me again in 15 minutes")).text


async def test_a_group_cannot_snooze_what_rang_in_private(chat):
    await chat.say("/remind 1pm see the lawyer")
    await chat.wait(minutes=61)
    assert "lawyer" not in (await chat.say("remind me again in 5 minutes", group="club")).text


async def hours_rung(chat, days):
    rings = [thing for thing in await chat.wait(days=days) if thing.kind == "reminder"]
    return [f"{thing.at:%d %H}" for thing in rings]


@pytest.mark.parametrize(
    ("said", "hours"),
    [
        (["cancel just tomorrow's pill reminder"], ["12 08", "13 08"]),
        (["don't remind me about the pills on Friday"], ["11 08", "13 08"]),
        (["skip the pills on Friday", "yes"], ["11 08", "13 08"]),
        (["明天别提醒我pills了"], ["12 08", "13 08"]),
        (["just tomorrow, move the pills reminder to 10am"], ["11 10", "12 08", "13 08"]),
        (["cancel tomorrow's pill reminder", "/undo"], ["11 08", "12 08", "13 08"]),
        (["cancel the pills reminder from tomorrow"], []),
    ],
)
async def test_one_day_of_a_series_is_changed_alone(chat, said, hours):
    for text in ("/remind every day 8am take my pills", *said):
        await chat.say(text)
    assert await hours_rung(chat, 3) == hours


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("/remind tomorrow 9am call Bob", ["11 09", "12 15"]),
        ("/remind move 1 to 7pm", ["12 19"]),
        ("move the dentist reminder to 6pm", ["12 18"]),
    ],
)
async def test_another_request_is_no_answer_to_when(chat, text, hours):
    for each in ("/remind Friday 3pm dentist", "remind me to buy milk", text):
        await chat.say(each)
    assert await hours_rung(chat, 3) == hours


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("remind me at 5pm, no wait 6pm, to call Dad", ["10 18"]),
        ("remind me Thursday, sorry Friday, at 4pm to pay", ["12 16"]),
        ("周五，不是周四，下午三点提醒我取快递", ["12 15"]),
        ("明天三点，不对，四点提醒我开会", ["11 16"]),
        ("remind me the day after tomorrow to pay", ["12 09"]),
        ("how do I set an alarm for 7am on android", []),
    ],
)
async def test_the_time_that_they_end_on_is_the_one_meant(chat, text, hours):
    await chat.say(text)
    assert await hours_rung(chat, 3) == hours
