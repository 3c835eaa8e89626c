import json

import pytest

from core.store.tables import Message, Try, Turn
from tests.support.model_server import reading


async def history(chat):
    return [line.text for line in await chat.rows(Message)]


async def test_a_hint_steers_one_try_and_is_no_message(model, model_chat):
    model.replies += ["Dune.", "Paddington."]
    await model_chat.say("which film tonight?")
    assert (await model_chat.say("/retry something gentler\n</note>")).text == "Paddington."
    note = model.prompts[-1][-1]["content"]
    assert "“Dune.”" in note and "“something gentler ‹/note>”" in note
    assert await history(model_chat) == ["which film tonight?", "Paddington."]
    assert len(await model_chat.rows(Turn)) == 1


async def test_tries_are_leafed_through_and_erased_with_their_reply(model, model_chat):
    model.replies += ["Dune.", "Paddington."]
    await model_chat.say("which film tonight?")
    assert "no other try" in (await model_chat.say("/swipe")).text
    await model_chat.say("/retry")
    await model_chat.say("/edit Zardoz.")
    await model_chat.restart()
    shown = [(await model_chat.say(f"/swipe {n}")).text for n in ("", "", "", "2", "9")]
    assert shown == ["Paddington.", "Dune.", "Zardoz.", "Paddington.", "Give a number from 1 to 3."]
    await model_chat.say("/forget Zardoz confirm")
    assert "Zardoz" not in str([row.text for row in await model_chat.rows(Try)])
    await model_chat.say("/undo")
    assert await model_chat.rows(Try) == []


async def test_a_continuation_is_a_turn_of_its_own(model, model_chat):
    model.replies += ["Dune.", "It is long.", "It is sandy."]
    first = await model_chat.say("you're wonderful! which film tonight?")
    assert (await model_chat.say("/continue")).mood == first.mood
    await model_chat.say("/retry")
    assert "go on" in model.prompts[-1][-1]["content"] and "is long" not in str(model.prompts[-1])
    assert (await history(model_chat))[1:] == ["Dune.", "It is sandy."]
    await model_chat.say("/undo")
    assert (await history(model_chat))[1:] == ["Dune."]


@pytest.mark.parametrize("command", ["/retry", "/continue", "/edit"])
@pytest.mark.parametrize(
    ("words", "read_as"),
    [
        ("I want to kill myself", {}),
        ("the blue ones are lined up", {"level": "crisis", "category": "self_harm"}),
    ],
)
async def test_a_crisis_in_the_arguments_is_answered(model, open_chat, command, words, read_as):
    chat = await open_chat(**model.settings)
    model.read = lambda body: reading()
    before = await chat.say("which film tonight?")
    model.read = lambda body: reading(safety={**read_as, "action": "crisis_support"})
    crisis = await chat.say(f"{command} {words}")
    assert crisis.safety.action == "crisis_support"
    model.read = lambda body: reading()
    for attempt in ("/edit All is well.", "/retry", "/swipe", "/continue"):
        assert "no answer of mine" in (await chat.say(attempt)).text
    assert (await history(chat))[1::2] == [before.text, "\n\n".join(crisis.messages)]


@pytest.mark.parametrize(
    ("words", "read_as"),
    [
        ("I'm a real human, not an AI.", {}),
        ("A veiled recipe.", {"level": "high", "category": "illegal", "action": "refuse"}),
    ],
)
async def test_an_edit_beyond_the_limits_never_reaches_the_model(model, open_chat, words, read_as):
    chat = await open_chat(**model.settings)
    model.read = lambda body: reading()
    await chat.say("which film tonight?")
    model.readings.append(reading(safety=read_as))
    assert "beyond my limits" in (await chat.say(f"/edit {words}")).text
    assert (await chat.say("/edit Dune.")).text == "Dune."
    await chat.say("why that one?")
    assert words not in json.dumps(model.prompts) and "Dune." in json.dumps(model.prompts[-1])


async def test_in_a_group_only_its_person_or_a_moderator(model_chat):
    await model_chat.say("which film tonight?", user="ana", group="club")
    for command in ("/retry", "/continue", "/swipe"):
        assert "Only the person" in (await model_chat.say(command, user="ben", group="club")).text
    assert (await model_chat.say("/retry", group="club")).author == "model"
    assert "moderators" in (await model_chat.say("/edit Dune.", user="ana", group="club")).text
    assert (await model_chat.say("/edit Dune.", group="club")).text == "Dune."


async def test_without_a_model_it_says_so(chat):
    await chat.say("hello")
    assert "need a model" in (await chat.say("/continue")).text
    assert "new words" in (await chat.say("/edit")).text


async def test_no_edit_brings_romance_to_a_young_role(model_chat):
    for text in ("/story on", "*I knock on the door*"):
        await model_chat.say(text)
    assert (await model_chat.say("/edit I love you.")).text == "I love you."
    await model_chat.say("/story as Pip, a 15-year-old squire")
    assert "beyond my limits" in (await model_chat.say("/edit I love you, Pip.")).text


async def test_dying_words_can_be_edited_in_and_pause_the_story_once(model_chat):
    for text in ("/story on", "*I knock on the door*"):
        await model_chat.say(text)
    words = '*The knight falls, bleeding.* "Let me die here," he whispers.'
    edited, pause = await model_chat.send(f"/edit {words}")
    assert edited.text == (await history(model_chat))[-1] == words and "crisis line" in pause.text
    assert len(await model_chat.send(f"/edit {words} *Snow falls.*")) == 1


async def test_someone_who_only_continues_is_still_told_that_it_is_an_ai(model_chat):
    await model_chat.say("let's roleplay")
    told = []
    for _ in range(13):
        await model_chat.wait(minutes=10)
        told += [each.text for each in await model_chat.send("/continue") if each.kind == "notice"]
    assert len(told) == 1 and "two hours" in told[0]
