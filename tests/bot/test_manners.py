"""Reactions and manners in a group, through the platforms' real libraries."""

from core.store.tables import Chat
from tests.support.bot import texts
from tests.support.chat_server import BEN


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
