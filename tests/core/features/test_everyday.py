import io

import pytest
from PIL import Image

from core.features.registry import COMMANDS
from core.language.text import has_chinese
from core.store.tables import Audit, Message, Turn
from tests.support.platform import Wire, exchange, incoming, running


@pytest.mark.parametrize("name", [command.name for command in COMMANDS])
async def test_every_command_answers_in_both_languages_whatever_follows_it(chat, name):
    for language in ("en", "zh"):
        await chat.say(f"/language {language}")
        for args in ("", " {x} %s '; -- \U0001f600 " + "9" * 5000):
            answer, *_ = await chat.send(f"/{name}{args}")
            assert "didn't work" not in answer.text
            assert "没能完成" not in answer.text
            assert language == "en" or has_chinese(answer.text)


@pytest.mark.parametrize("name", [command.name for command in COMMANDS if command.admin])
async def test_others_learn_nothing_from_trying_an_admins_command(chat, name):
    unknown = await chat.say("/nonsense", user="ana")
    own_answer = chat.services.commands[name].to_others
    tried = await chat.say(f"/{name}", user="ana")
    assert tried.text == (own_answer("en") if own_answer else unknown.text)
    assert f"/{name} " not in (await chat.say("/help", user="ana")).text
    assert f"/{name} " in (await chat.say("/help")).text


async def test_undo_takes_back_the_turn_and_its_effect_on_the_mood(chat):
    before = await chat.say("hello")
    assert (await chat.say("you're useless, I hate you")).mood.state == "angry"
    assert (await chat.say("/undo")).mood == before.mood
    assert [len(await chat.rows(table)) for table in (Turn, Message, Audit)] == [1, 2, 1]
    await chat.say("/undo")
    assert "nothing" in (await chat.say("/undo")).text


async def test_in_a_group_nobody_undoes_or_resets_for_others(chat):
    await chat.say("hello", user="ana", group="club")
    await chat.say("/undo", user="bo", group="club")
    await chat.say("/reset confirm", user="bo", group="club")
    assert len(await chat.rows(Turn)) == 1


async def test_retry_replaces_the_answer_without_moving_the_mood_again(model, model_chat):
    model.replies += ["Why, thank you.", "Why, thank you.", "That made my day."]
    first = await model_chat.say("you're wonderful, thank you so much")
    again = await model_chat.say("/retry")
    assert (again.text, again.mood) == ("That made my day.", first.mood)
    assert [line.text for line in await model_chat.rows(Message)][1:] == ["That made my day."]
    assert "Why, thank" not in str(model.prompts[-1])


async def test_reset_asks_first_and_only_a_prompt_yes_counts(chat):
    await chat.say("hello")
    for answer, pause in (("cancel", 0), ("what?", 0), ("confirm", 11)):
        assert "confirm" in (await chat.say("/reset")).text
        await chat.wait(minutes=pause)
        await chat.say(answer)
        assert await chat.rows(Message)
    await chat.say("/reset")
    await chat.say("确认")
    assert not await chat.rows(Message)


@pytest.mark.parametrize(
    ("given", "shown"),
    [("asia/shanghai", "20:00"), ("北京", "20:00"), ("UTC+8", "20:00"), ("New York", "07:00")],
)
async def test_a_time_zone_is_confirmed_in_local_time(chat, given, shown):
    assert shown in (await chat.say(f"/timezone {given}")).text
    assert "don't know" in (await chat.say("/timezone ../../etc/passwd")).text
    assert shown in (await chat.say("/timezone")).text


async def test_the_region_is_their_own_then_the_operators_and_never_their_language(open_chat):
    chat = await open_chat(region="gb")
    assert "116 123" in (await chat.say("我想自杀")).text
    await chat.say("/region Australia", user="ana")
    assert "13 11 14" in (await chat.say("I want to kill myself", user="ana")).text


async def test_the_language_follows_them_unless_they_fix_it(chat):
    assert has_chinese((await chat.say("今天天气不错")).text)
    assert has_chinese((await chat.say("ok?")).text)
    await chat.say("/language English")
    assert not has_chinese((await chat.say("今天天气不错")).text)


async def test_privacy_says_where_messages_go_and_whether_admins_can_read_them(open_chat, model):
    text = (await (await open_chat()).say("/privacy")).text
    assert all(part in text for part in ("no outside model", "in a crisis", "show your words"))
    text = (await (await open_chat(**model.settings, dashboard_text=True)).say("/privacy")).text
    assert "127.0.0.1" in text
    assert "can read your messages" in text


async def test_an_admin_can_set_see_and_reset_the_mood(chat):
    mood = (await chat.say("/mood set sad 0.5 energy 0.1")).mood
    assert (mood.state, mood.intensity, mood.energy) == ("sad", 0.5, 0.1)
    assert (await chat.say("/mood set valence=7")).mood == mood
    assert "set sad" in (await chat.say("/mood history")).text
    assert (await chat.say("/mood reset")).mood.state == "calm"
    await chat.say("So tired, I don't want to talk")
    assert "“quiet presence”, by my rule “Low, and tired" in (await chat.say("/why")).text
    assert "quiet_presence 1" in (await chat.say("/stats")).text


async def test_on_a_platform_the_mood_comes_with_a_chart(tmp_path):
    wire = Wire()
    async with running(tmp_path, wire, admins="telegram:1") as engine:
        await exchange(engine, incoming("you are wonderful"), incoming("/mood"))
    assert Image.open(io.BytesIO(wire.sent[-1][1].file.data)).size == (800, 400)


async def test_japanese_is_not_taken_for_traditional_chinese(chat):
    await chat.say("今日は時間がなくて電話できなかった")
    assert "歯医者の会議" in (await chat.say("/remind 明日15時 歯医者の会議")).text
    assert "会議時間変更" in (await chat.say("/remind 明日16時 会議時間変更")).text


async def test_help_names_the_arguments_in_their_language_and_keeps_the_keywords(chat):
    await chat.say("/language ru")
    assert "/remind КОГДА ЧТО | list" in (await chat.say("/help")).text


async def test_traditional_chinese_is_answered_in_its_own_characters(chat):
    await chat.say("今天開會開了很長時間")
    assert "時區" in (await chat.say("/timezone")).text
