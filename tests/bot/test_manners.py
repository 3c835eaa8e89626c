"""Reactions and manners in a group, through the platforms' real libraries."""

from functools import partial

import pytest

from bot import checks
from core.store.tables import Chat
from tests.support.bot import Bot, texts
from tests.support.chat_server import ANA, BEN, CHEN


async def test_a_reaction_is_put_on_their_message_or_sent_if_it_is_refused(bot, server):
    private = server.private(BEN)
    server.say(BEN, "I'm boiling an egg")
    await bot.settled(1)
    before = texts(server, private)
    number = server.say(BEN, "ok")
    await bot.settled(2)
    assert (server.reactions, texts(server, private)) == ([(number, "👍")], before)

    server.takes_reactions = False
    server.say(BEN, "/checkins off")
    server.say(BEN, "now the toast")
    await bot.settled(4)
    server.say(BEN, "ok")
    await bot.settled(5)
    assert texts(server, private)[-1] == "👍"
    assert all(chat.reachable for chat in bot.rows(Chat))


@pytest.fixture
async def hearing(server, model, tmp_path):
    """It is shown all of a group's talk."""
    if server.name == "discord":
        server.content_granted = True
        server.adapter = partial(server.adapter, message_content=True)
    bot = Bot([server], model, tmp_path)
    await bot.start()
    yield bot
    await bot.stop()


async def test_in_a_group_it_answers_its_name_and_a_follow_up_but_no_aside(hearing, server):
    bot = hearing
    server.say(ANA, "Wick, hello", server.group)
    await bot.settled(1)
    server.say(ANA, "my gran died on Sunday", server.group)
    await bot.settled(2)
    assert len(bot.history("companion")) == 2

    ours = server.seen_in(server.group)[-1].id
    server.say(BEN, "I'm so sorry for your loss", server.group, reply_to=ours)
    server.say(CHEN, "Wick is kind", server.group)
    await bot.settled(4)
    assert len(bot.history("companion")) == 2
    server.say(BEN, "what can we do for her?", server.group, reply_to=ours)
    await bot.settled(5)
    assert len(bot.history("companion")) == 3


async def test_the_doctor_is_told_what_it_cannot_hear_in_groups(server):
    adapter = server.adapter()
    await checks.platform(adapter)
    assert {"telegram": "/setprivacy", "discord": "MESSAGE_CONTENT"}[
        server.name
    ] in adapter.unheard()
