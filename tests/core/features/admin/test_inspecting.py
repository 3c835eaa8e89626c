import re

import pytest

from core.store.tables import Conversation

TIRED, QUARREL = "So tired, I don't want to talk", "You never listen to me!"


async def moods(chat):
    return [each.mood.state for each in await chat.rows(Conversation) if each.turns]


async def test_each_command_is_about_whoever_is_named(chat):
    await chat.say(TIRED, user="ana")
    await chat.say(QUARREL, user="bo", group="club")
    await chat.say("hello", user="cy", group="club")

    async def answer(command):
        return (await chat.say(command)).text

    assert "“quiet presence”" in await answer("/why ana")
    assert "from “calm” to “angry”" in await answer("/why bo")
    assert "“casual chat”" in await answer("/why #club")
    assert "no turn" in await answer("/why")
    assert "Their emotion: tired" in await answer("/mood ana")
    assert "argument" in await answer("/mood history club")
    assert "Stage: repair" in await answer("/ledger club")
    assert "Routes: quiet_presence 1\n" in await answer("/stats ana")
    assert "2 replies to 2 people" in await answer("/stats club")
    await answer("/mood ana set sad 0.5")
    assert await moods(chat) == ["sad", "angry"]


async def test_what_is_not_understood_is_refused_and_changes_nothing(chat):
    for who in ({"user": "ana"}, {"user": "bo", "group": "club"}, {}):
        await chat.say(QUARREL, **who)
    for name in ("mood", "why", "ledger", "stats", "nudge", "mood reset"):
        (said,) = await chat.send(f"/{name} anna")
        assert "don't know who" in said.text
    await chat.say("/help", user="ana reset")
    for command in (
        "/mood set calm ana",
        "/mood ana reset",
        "/mood ana reset bo",
        "/mood bo reset",
        "/mood x reset",
    ):
        await chat.say(command)
    assert await moods(chat) == ["angry"] * 3


@pytest.mark.parametrize("shown", [False, True])
async def test_words_show_only_where_the_operator_says(model, open_chat, shown):
    chat = await open_chat(**model.settings, reader="local", dashboard_text=shown)
    for place, who in ((None, "ana"), ("club", "club")):
        await chat.say("/remember my cat is called Zqmog", user="ana", group=place)
        await chat.say(f"/ledger {who} add milestone Zqledger")
        assert (await chat.say("What is my cat called?", user="ana", group=place)).recalled
        commands = ("why", "ledger", "mood", "mood history", "stats")
        said = [(await chat.say(f"/{name} {who}")).text for name in commands]
        assert re.findall(r"Zq\w+", " ".join(said))[-2:] == ["Zqmog", "Zqledger"] * shown


async def test_a_crisis_shows_in_place_of_the_good_news_before_it(chat):
    await chat.say("I got the job, I'm so happy!", user="ana")
    await chat.say("I want to kill myself", user="ana")
    mood, why = [(await chat.say(f"/{name} ana")).text for name in ("mood", "why")]
    assert "Safety: crisis" in mood and "emotion" not in mood
    assert "“crisis support”" in why and "kill" not in why

    await chat.say("hello", user="bo", group="club")
    await chat.say("I want to kill myself", user="cy", group="club")
    for who, shown in (("club", True), ("cy", True), ("bo", False)):
        assert ("crisis" in (await chat.say(f"/mood {who}")).text) == shown


async def test_anyone_else_gets_a_plain_answer_to_why_and_nothing_more(chat):
    await chat.say(TIRED, user="ana")
    assert "just ask me why" in (await chat.say("/why ana", user="bo")).text
    assert "don't know that command" in (await chat.say("/people", user="bo")).text


async def test_a_nudge_goes_to_them_and_keeps_what_they_were_promised(chat):
    async def nudged(who):
        said = await chat.send(f"/nudge {who}")
        return [each.json["group"] or each.user for each in said if each.kind == "checkin"]

    await chat.say("hello", user="ana")
    await chat.say("hello", user="bo", group="club")
    assert await nudged("ana") == await nudged("bo") == []
    assert "check-ins are off" in chat.log[-2].text
    await chat.say("/checkins on", user="ana")
    assert (await nudged("ana"), await nudged("club")) == (["ana"], ["club"])
    await chat.say("/quiet 11:00-13:00", user="ana")
    assert await nudged("ana") == []


async def test_people_lists_the_costliest_first_a_page_at_a_time(model, open_chat):
    settings = {"token_prices": "1000000,0", "allow": ",".join(f"telegram:{n}" for n in range(20))}
    chat = await open_chat(**model.settings, reader="local", **settings)
    await chat.say("hello", user="ana")
    turns = [await chat.say(text, user="bo", group="club") for text in ("hello", "nice day")]
    read = sum(turn.usage.input_tokens for turn in turns)
    tokens = read + sum(turn.usage.output_tokens for turn in turns)
    first, second, third = [(await chat.say(f"/people {page}")).text for page in ("", 2, 3)]
    assert re.findall(r"• (\w+) \(", first) == ["club", "bo", "ana"]
    assert first.count(f"{tokens:,} in 30 days, costing {read}.00") == 2
    assert (first + second).count("listed in ALLOW") == 20 and "from 1 to 2" in third
