"""A long reply is shown as it is written, through each platform's real library."""

import asyncio
from dataclasses import replace

import pytest

from bot.discord import outgoing
from bot.discord.adapter import Discord
from bot.telegram.adapter import Telegram
from tests.support.bot import Bot, texts
from tests.support.chat_server import ANA, until
from tests.support.discord_server import DiscordServer
from tests.support.model_server import Dictation, reading

ASK = "write me a story about a lighthouse"
FIRST, SECOND = "The lamp went out at nine.", "Nobody on the island noticed."


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    for platform in (Telegram, Discord):
        can = platform.abilities
        group = can.group_draft_interval and 0.02
        quicker = replace(can, draft_interval=0.02, group_draft_interval=group)
        monkeypatch.setattr(platform, "abilities", quicker)
    monkeypatch.setattr("core.runtime.streaming.SHARE", 4)


@pytest.fixture
def story(model):
    story = Dictation()
    model.replies.append(story.response())
    return story


def ever_shown(server):
    return [*server.drafts, *(sent.text for sent in server.sent)]


async def begin(server, story, **where):
    server.say(ANA, f"{server.mention} {ASK}" if where else ASK, **where)
    story.say(f"{FIRST} Nobody on")
    await until(lambda: FIRST in ever_shown(server))


async def test_finished_sentences_show_early_and_one_whole_message_is_left(server, bot, story):
    await begin(server, story)
    story.say(" the island noticed. The")
    await until(lambda: f"{FIRST} {SECOND}" in ever_shown(server))
    story.say(" end.")
    story.end()
    await bot.settled(1)
    whole, notice = texts(server, server.private(ANA))
    assert bot.history("companion") == [whole] == [f"{FIRST} {SECOND} The end."]
    assert "AI" in notice


async def test_a_story_longer_than_a_message_arrives_whole_and_once(server, bot, story):
    await begin(server, story)
    rest = " ".join(f"Ship number {n} passed by in the dark that night." for n in range(100))
    story.say(f" the island noticed. {rest} The")
    await until(lambda: any("number 99" in text for text in ever_shown(server)))
    story.say(" end.")
    story.end()
    await bot.settled(1)
    *parts, _notice = texts(server, server.private(ANA))
    assert len(parts) > 1
    assert " ".join(parts) == f"{FIRST} {SECOND} {rest} The end."


async def test_what_fails_the_check_is_never_shown_and_the_reply_is_written_again(
    server, model, bot, story
):
    model.replies.append("A keeper lived alone, and liked it.")
    await begin(server, story)
    story.say(" the island noticed. I am a real human, not an AI. The")
    await asyncio.sleep(0.15)
    story.end()
    await bot.settled(1)
    assert texts(server, server.private(ANA))[:-1] == ["A keeper lived alone, and liked it."]
    assert not any("real human" in text for text in ever_shown(server))


async def test_a_secret_is_in_no_draft(server, bot, story):
    await begin(server, story)
    story.say(" the island noticed. Not one.\n<secret>The walrus did it. The walrus ran. He")
    await until(lambda: any(SECOND in text for text in ever_shown(server)))
    story.say(" hid.</secret>")
    story.end()
    await bot.settled(1)
    assert not any("walrus" in text for text in ever_shown(server))


async def test_a_crisis_takes_the_draft_away(server, bot, story):
    await begin(server, story)
    server.say(ANA, "I am going to kill myself tonight")
    await bot.settled(2)
    await until(lambda: FIRST not in texts(server, server.private(ANA)))
    assert "findahelpline" in " ".join(texts(server, server.private(ANA)))


@pytest.mark.parametrize("safe", [True, False])
async def test_a_draft_begun_early_waits_for_the_verdict(server, model, tmp_path, story, safe):
    verdict = asyncio.Event()
    crisis = {"level": "crisis", "category": "self_harm", "action": "crisis_support"}

    async def read():
        await verdict.wait()
        intent = {"primary": "casual_chat"}
        return reading(size="piece", requests=[], intent=intent, safety={} if safe else crisis)

    model.readings.append(read())
    bot = Bot([server], model, tmp_path)
    await bot.start(reader="auto", reader_seconds=30)
    server.say(ANA, "tell me a story")
    story.say(f"{FIRST} Nobody")
    await model.asked(1)
    await asyncio.sleep(0.15)
    assert not ever_shown(server)
    verdict.set()
    if safe:
        await until(lambda: FIRST in ever_shown(server))
    story.say(" noticed.")
    story.end()
    await bot.settled(1)
    await bot.stop()
    assert any(FIRST in text for text in ever_shown(server)) == safe


@pytest.mark.parametrize("server", [DiscordServer], indirect=True)
async def test_in_a_channel_the_draft_quotes_what_it_answers(server, bot, story):
    await begin(server, story, chat=server.group)
    assert "message_reference" in server.sent[0].raw
    story.say(" the island noticed.")
    story.end()
    await bot.settled(1)
    assert [text for text in texts(server, server.group) if FIRST in text] == [f"{FIRST} {SECOND}"]


async def test_after_a_restart_the_reply_takes_the_place_of_its_draft(server, model, bot, story):
    await begin(server, story)
    await bot.stop()
    again = Dictation()
    model.replies.append(again.response())
    again.say("A keeper lived alone. He")
    await bot.start()
    for n in range(300):  # until an update has followed the first
        if any("keeper" in text for text in ever_shown(server)):
            break
        again.say(f" counted {n}. He")
        await asyncio.sleep(0.05)
    again.say(" liked it.")
    again.end()
    await bot.settled(1)
    assert texts(server, server.private(ANA))[:-1] == bot.history("companion")


async def test_a_short_reply_is_not_streamed(server, model, bot):
    server.say(ANA, "I'm making soup for dinner")
    await bot.settled(1)
    assert not model.requests[-1].get("stream")


@pytest.mark.parametrize("server", [DiscordServer], indirect=True)
@pytest.mark.parametrize("method", ["POST", "PATCH"])
async def test_a_draft_that_arrives_late_neither_doubles_nor_overwrites_the_reply(
    server, bot, story, monkeypatch, method
):
    request, held, landed = outgoing._request, asyncio.Event(), asyncio.Event()

    async def slow_once(client, route, *rest):
        if route.method != method or held.is_set():
            return await request(client, route, *rest)
        held.set()
        await asyncio.sleep(1)
        try:
            return await request(client, route, *rest)
        finally:
            landed.set()

    monkeypatch.setattr(outgoing, "_request", slow_once)
    if method == "PATCH":
        await begin(server, story)
    else:
        server.say(ANA, ASK)
        story.say(f"{FIRST} Nobody on")
    monkeypatch.setattr("bot.discord.adapter.DRAFT_WAIT", 0.1)
    story.say(" the island noticed. The")
    await until(held.is_set)
    story.say(" end.")
    story.end()
    await bot.settled(1)
    await until(landed.is_set)
    whole = [f"{FIRST} {SECOND} The end."]
    await until(
        lambda: [text for text in texts(server, server.private(ANA)) if FIRST in text] == whole
    )
