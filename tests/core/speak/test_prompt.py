"""What a model that follows notes is told."""

import pytest

from core.speak.prompt import ENOUGH_QUESTIONS


@pytest.fixture
async def chat(model, open_chat):
    return await open_chat(**model.settings, reader="local")


async def test_the_history_is_dated_after_each_break(model, chat):
    await chat.say("the plumber comes tomorrow")
    await chat.say("about time too")
    await chat.wait(days=9)
    await chat.say("hello again")
    theirs = [message["content"] for message in model.prompts[-1] if message["role"] == "user"]
    assert theirs[:2] == ["[Wed 10 Mar, 12:00] the plumber comes tomorrow", "about time too"]
    assert "9 days ago" in theirs[2]


async def test_their_first_talk_is_told_of_only_once_it_is_past(model, chat):
    for hours in (0, 1, 24):
        await chat.wait(hours=hours)
        await chat.say("I made soup")
    told = ["for the first time" in prompt[-1]["content"] for prompt in model.prompts]
    assert told == [False, False, True]


async def test_it_is_told_when_it_has_asked_enough(model, chat):
    model.replies += ["What kind?", "Any good?"]
    for text in ("I made soup", "leek and potato", "and some bread too"):
        await chat.say(text)
    told = [ENOUGH_QUESTIONS in prompt[-1]["content"] for prompt in model.prompts]
    assert told == [False, False, True]


async def test_an_allergy_is_known_though_the_question_shares_no_word_with_it(model, chat):
    await chat.say("I'm allergic to peanuts")
    await chat.say("suggest a snack for a long drive")
    assert "allergic to peanuts" in model.prompts[-1][0]["content"]


async def test_a_group_is_told_nothing_of_a_member_s_age_or_time_zone(model, chat):
    await chat.say("/timezone Asia/Tokyo", user="Kit")
    await chat.say("I'm 15 years old", user="Kit")
    await chat.say("hello all", user="Ana", group="club")
    await chat.wait(hours=5)
    await chat.say("nice weather", user="Ana", group="club")
    await chat.say("it is", user="Kit", group="club")
    before, after = model.prompts[-2:]
    assert after[: len(before) - 1] == before[:-1]
    assert "17:00" in after[-1]["content"]
    assert "18" not in after[-1]["content"]
    await chat.say("and now in private", user="Kit")
    assert "under 18" in model.prompts[-1][-1]["content"]


async def test_a_break_leaves_the_start_of_the_prompt_as_it_was(model, chat):
    for text in ("I made soup", "leek and potato"):
        await chat.say(text)
    await chat.wait(days=1)
    await chat.say("hello again")
    before, after = model.prompts[-2:]
    assert after[: len(before) - 1] == before[:-1]


async def test_a_plan_that_is_asked_about_is_in_the_note_though_it_is_in_the_history(model, chat):
    await chat.say("the trip is moved to the 27th")
    await chat.say("when is the trip?")
    assert "-27]" in model.prompts[-1][-1]["content"]
