import pytest

from core.store.tables import Person


@pytest.mark.parametrize(("typed", "stored"), [("on", "on"), ("OFF", "off"), ("关闭", "off")])
async def test_the_choice_is_kept_for_that_person_alone(chat, typed, stored):
    await chat.say("hello", user="ben")
    await chat.say(f"/voice {typed}")
    await chat.restart()
    assert sorted(person.voice for person in await chat.rows(Person)) == ["auto", stored]
    assert (await chat.say("/voice")).text.startswith(f"Voice is {stored}")


async def test_anything_else_shows_the_choices_and_changes_nothing(chat):
    answer = await chat.say("/voice louder")
    assert "on auto" in answer.text
    assert [button.command for button in answer.bubbles[0].buttons] == ["/voice on", "/voice off"]


async def test_it_says_that_the_voice_is_synthetic_or_that_there_is_none(open_chat):
    chat, mute = await open_chat(), await open_chat(voice="none")
    assert "computer-generated" in (await chat.say("/voice on")).text
    assert "keep writing" in (await mute.say("/voice on")).text
    await chat.say("今天天气不错", user="chen")
    assert "还没有中文的声音" in (await chat.say("/voice on", user="chen")).text
