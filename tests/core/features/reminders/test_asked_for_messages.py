"""Messages that a person asks for. The chat starts on Wednesday the 10th at 12:00."""

from itertools import pairwise

from tests.support.histories import bring, exported
from tests.support.model_server import reading

GOOD_MORNING = "could you text me every morning around 8? just a good morning"


async def test_a_greeting_comes_daily_unanswered_and_never_the_same_twice_running(chat):
    assert "I'll write to you every day at 08:00" in (await chat.say(GOOD_MORNING)).text
    sent = await chat.wait(days=10)
    assert [f"{each.at:%H:%M}" for each in sent] == ["08:00"] * 10
    assert all("morning" in each.text.lower() and "remind" not in each.text for each in sent)
    assert all(one.text != other.text for one, other in pairwise(sent))


async def test_a_check_on_them_comes_in_quiet_hours_with_check_ins_off(chat):
    await chat.say("/checkins off")
    await chat.say("can you check on me tonight around 11?")
    (sent,) = await chat.wait(days=2)
    assert (sent.kind, f"{sent.at:%d %H:%M}", sent.text[-1]) == ("checkin", "10 23:00", "?")


async def test_it_is_listed_moved_and_cancelled_like_a_reminder(chat):
    await chat.say(GOOD_MORNING)
    assert "a message from me (a good morning)" in (await chat.say("/remind list")).text
    assert "I'll write to you" in (await chat.say("/remind move 1 to 7am")).text
    assert [(each.kind, each.at.hour) for each in await chat.wait(days=1)] == [("checkin", 7)]
    await chat.say("stop texting me every morning")
    assert await chat.wait(days=3) == []


async def test_a_model_writes_it_and_a_written_line_stands_in(model, open_chat):
    chat = await open_chat(**model.settings)
    request = {"do": "write_to_me", "quote": GOOD_MORNING, "text": "say good morning"}
    request |= {"at": "2027-03-11T08:00", "repeat": "FREQ=DAILY"}
    model.read = lambda body: reading(requests=[request])
    await chat.say(GOOD_MORNING)
    model.replies.extend(["Up with the larks today.", "Here's your reminder: good morning."])
    fresh, replaced = await chat.wait(days=2)
    assert "say good morning" in model.prompts[-1][-1]["content"]
    model.status = 500
    (unaided,) = await chat.wait(days=1)
    assert (fresh.text, fresh.author) == ("Up with the larks today.", "model")
    assert (replaced.author, unaided.author) == ("persona", "persona")


async def test_a_group_or_a_minor_is_told_that_it_is_a_plain_reminder(chat):
    await chat.say("I'm 15 years old", user="kim")
    for place in ({"user": "kim"}, {"group": "club"}):
        assert "plain reminder" in (await chat.say("/remind check on me at 9pm", **place)).text
    assert [each.kind for each in await chat.wait(days=1)] == ["reminder"] * 2


async def test_one_asked_for_before_their_age_was_known_rings_as_a_reminder(chat):
    await chat.say("can you check on me at 9pm?")
    await chat.say("I'm 15 years old")
    assert [each.kind for each in await chat.wait(days=1)] == ["reminder"]


async def test_with_the_spending_cap_reached_the_written_line_is_sent(model, open_chat):
    chat = await open_chat(**model.settings, reader="local", daily_tokens=100)
    await chat.say("can you check on me at 9pm?")
    assert [each.author for each in await chat.wait(days=1)] == ["persona"]
    assert model.requests == []


async def test_it_is_still_a_message_after_export_and_import(open_chat):
    old = await open_chat()
    await old.say(GOOD_MORNING, user="ana")
    new = await open_chat(start=old.now)
    await new.say("hello", user="ana")
    bring(new, await exported(old, "ana"), user="ana")
    assert [(each.kind, each.at.hour) for each in await new.wait(days=1)] == [("checkin", 8)]
