import asyncio
import logging
from datetime import UTC, datetime, timedelta

import pytest
from structlog.testing import capture_logs

from bot.adapter import PlatformDown
from core.delivery.messages import Bubble, Button
from core.delivery.platform import FetchFailed, Undeliverable
from core.values import LingerError
from tests.support.chat_server import ANA, BEN, MENU, Recorder, listening, until
from tests.support.discord_server import BOT, CHANNEL, GUILD, GUILDS, ROLE, THREAD, DiscordServer


@pytest.fixture
async def server():
    async with DiscordServer() as server:
        yield server


@pytest.fixture
def core():
    return Recorder()


@pytest.fixture
async def discord(server, core):
    server.content_granted = True
    adapter = server.adapter(message_content=True, patience=3)
    async with listening(adapter, core):
        await server.ready()
        yield adapter


async def meet(server, core, *chats):
    """One run of the bot, in which Ana speaks in each chat."""
    async with listening(server.adapter(), core):
        await server.ready()
        for count, chat in enumerate(chats, 1):
            server.say(ANA, f"<@{BOT}> before", chat)
            await core.next(count)
    await until(lambda: server._socket is None)


@pytest.mark.parametrize(
    ("said", "text", "addressed"),
    [
        (f"<@{BOT}>, how are you", "how are you", True),
        (f"<@{BOT}> :)", ":)", True),
        (f"<@&{ROLE}> 在吗", "在吗", True),
        (f"<@{BOT}>", "小满", True),
        ("小满你觉得呢", "小满你觉得呢", True),
        ("Mira, look", "Mira, look", True),
        (f"<@{ANA}> see <#{CHANNEL}> <a:wave:12>", "@Ana see #general :wave:", False),
        (f"<:mira:{BOT}> lunch", ":mira: lunch", False),
        ("@everyone lunch", "@everyone lunch", False),
    ],
)
async def test_ways_of_addressing_it_in_a_server(server, core, discord, said, text, addressed):
    server.say(BEN, said, CHANNEL)
    message = await core.next()
    assert (message.text, message.addressed) == (text, addressed)
    assert (message.name, message.user, message.address.group) == ("Ben", str(BEN), True)


async def test_without_the_intent_it_hears_mentions_replies_and_direct_messages(server, core):
    adapter = server.adapter()
    async with listening(adapter, core):
        await server.ready()
        ours = await adapter.send(server.address(THREAD), Bubble(text="tea?"), "1")
        server.say(BEN, "unseen", THREAD)
        server.other_bot_says(f"<@{BOT}> hello", THREAD)
        server.say(BEN, f"<@{BOT}> pinned", THREAD, type=6)
        server.say(BEN, "yes", THREAD, reply_to=ours)
        reply = await core.next()
        server.say(ANA, "hello")
        await core.next(2)
    assert core.texts == ["yes", "hello"]
    assert (reply.addressed, reply.quote, reply.address) == (True, "tea?", server.address(THREAD))


async def test_a_mention_of_its_role_is_answered_though_the_text_is_hidden(server, core):
    await meet(server, core, CHANNEL)
    server.say(BEN, f"<@&{ROLE}> while it was off", CHANNEL)
    with capture_logs() as logs:
        async with listening(server.adapter(patience=3), core):
            await core.next(2)
            server.say(BEN, f"<@&{ROLE}> are you there?", CHANNEL)
            await core.next(3)
    assert [(one.text, one.addressed) for one in core.messages[1:]] == [("小满", True)] * 2
    assert any("Message Content" in entry.get("fix", "") for entry in logs)


async def test_a_long_message_that_came_as_a_file_is_its_text(server, core):
    letter = "写了很久。" * 500 + "I don't want to wake up."
    server.send_file(ANA, "message.txt", letter.encode(), "text/plain; charset=utf-8")
    async with listening(server.adapter(), core):
        await server.ready()
        file = server.upload("message.txt", letter.encode("utf-8-sig"), "text/plain")
        server.say(ANA, "and again", attachments=[file])
        await core.next(2)
    assert core.texts == [letter, f"and again\n{letter}"]
    assert not any(message.attachments for message in core.messages)


@pytest.mark.parametrize(
    ("text", "name", "data"),
    [
        ("", "notes.txt", b"mine"),
        ("/import", "message.txt", b"{}"),
        ("", "message.txt", b"\xff\xfe\0"),
        ("", "message.txt", b"a" * 200_001),
        ("", "message.txt", None),
    ],
    ids=["another name", "a command's", "not text", "too long", "deleted"],
)
async def test_any_other_text_file_stays_a_file(server, core, discord, text, name, data):
    file = server.upload(name, data or b"", "text/plain")
    server.files[file["id"]] = data
    server.say(ANA, text, attachments=[file])
    message = await core.next()
    assert (message.text, [one.name for one in message.attachments]) == (text, [name])


async def test_a_quote_to_the_end_marks_every_line_but_is_left_alone_in_code(server, core, discord):
    server.say(ANA, "she wrote\n>>> hi\nremind me at 5")
    server.say(ANA, "```\n>>> 1\n```\nwhy?")
    await core.next(2)
    assert core.texts == ["she wrote\n> hi\n> remind me at 5", "```\n>>> 1\n```\nwhy?"]


async def test_a_forward_without_text_is_not_met_with_silence(server, core, discord):
    server.forward(ANA, "", embeds=[{"title": "Results", "description": "You didn't pass"}])
    server.forward(ANA, "", flags=1 << 15)
    unreadable = await core.next(2)
    assert (core.texts[0], core.messages[0].forwarded) == ("Results\nYou didn't pass", True)
    assert [one.kind for one in unreadable.attachments] == ["file"]


async def test_a_resume_replays_what_was_said_meanwhile(server, core, discord):
    server.say(ANA, "one")
    await core.next()
    server.history_open.clear()  # Only the resume can bring the next one.
    closing = asyncio.create_task(server.disconnect(resumable=True))
    await asyncio.sleep(0)
    server.say(ANA, "two")
    await closing
    await core.next(2)
    assert (core.texts, server.identified, server.resumed) == (["one", "two"], 1, 1)


async def test_a_lost_session_is_made_good_from_history(server, core, discord):
    server.say(ANA, "one")
    await core.next()
    closing = asyncio.create_task(server.disconnect(resumable=False))
    await asyncio.sleep(0)
    server.say(ANA, "two")
    await closing
    await core.next(2)
    assert (core.texts, server.identified, server.resumed) == (["one", "two"], 2, 0)


async def test_live_messages_neither_overtake_nor_hide_the_backlog(server, core):
    await meet(server, core, server.private(ANA))
    missed = [f"missed {number}" for number in range(230)]
    for text in missed:
        server.say(ANA, text)
    server.history_open.clear()
    async with listening(server.adapter(), core):  # This run ends before history answers.
        await server.ready()
        server.say(ANA, "live")
        server.say(BEN, f"<@{BOT}> elsewhere", CHANNEL)
        await core.next(2)
    assert core.texts == ["before", "elsewhere"]

    server.history_open.set()
    async with listening(server.adapter(patience=3), core):
        await core.next(233)
    assert core.texts[2:] == [*missed, "live"]


async def test_a_new_chats_unanswered_first_words_are_found(server, core):
    chat, adapter = server.private(ANA), server.adapter()
    server.say(ANA, "something she had erased")
    await adapter.send(server.address(chat), Bubble(text="All forgotten."), "1")
    server.say(ANA, "hello?")
    async with listening(adapter, core):
        await server.ready()
        server.say(ANA, "anyone?")
        await core.next(2)
    assert core.texts == ["hello?", "anyone?"]


async def test_a_channel_is_caught_up_for_one_day_only(server, core):
    now = datetime.now(UTC)
    async with listening(server.adapter(), core):
        await server.ready()
        server.say(ANA, f"<@{BOT}> before", CHANNEL, at=now - timedelta(days=9))
        await core.next()
    for text, age in (("stale", 48), ("first", 2), ("second", 1)):
        server.say(BEN, f"<@{BOT}> {text}", CHANNEL, at=now - timedelta(hours=age))
    async with listening(server.adapter(patience=3), core):
        last = await core.next(3)
    assert (core.texts, last.address.group) == (["before", "first", "second"], True)


async def test_a_firewalls_refusal_does_not_cost_the_backlog(server, core, discord):
    server.say(ANA, "one")
    await core.next()
    server.firewalled = 1
    closing = asyncio.create_task(server.disconnect(resumable=False))
    await asyncio.sleep(0)
    server.say(ANA, "two")
    await closing
    assert (await core.next(2)).text == "two"


@pytest.mark.parametrize("cause", ["no_history", "hidden"])
async def test_chats_that_cannot_be_read_hold_up_no_other(server, core, cause):
    await meet(server, core, server.private(ANA), CHANNEL)
    server.deleted.add(server.private(ANA))
    getattr(server, cause).add(CHANNEL)
    async with listening(server.adapter(patience=3), core):
        await server.ready()
        server.say(BEN, f"<@{BOT}> live", CHANNEL)
        await core.next(3)
        assert await until(lambda: core.reachable) == {str(server.private(ANA)): False}


async def test_messages_wait_in_order_for_a_store_that_refuses(server, core, discord):
    core.refusing = True
    for text in "abc":
        server.say(ANA, text)
    assert "The disk is full" in await until(discord.problem)
    server.say(ANA, "d")
    await until(lambda: "d" in core.refused)
    core.refusing = False
    await core.next(4)
    assert (core.texts, discord.problem()) == (["a", "b", "c", "d"], None)


async def test_an_event_that_breaks_the_library_costs_no_message(server, core):
    async with listening(server.adapter(patience=3), core):
        await server.ready()
        server.say(ANA, "one")
        await core.next()
        server.dispatch("MESSAGE_CREATE", {"id": "1"})
        server.say(ANA, "two")
        assert (await core.next(2)).text == "two"


async def test_outages_are_reported_and_outlasted(server, core, caplog):
    caplog.set_level(logging.DEBUG)
    server.down, adapter = True, server.adapter(patience=1)
    with capture_logs() as logs:
        with pytest.raises(PlatformDown):
            await adapter.connect()
        async with listening(adapter, core):
            assert "can't be reached" in await until(adapter.problem)
            server.down = False
            # Only a session that the client has been told of can be resumed.
            await until(lambda: any(log["event"] == "discord connected" for log in logs))
            server.down = True
            await server.disconnect(resumable=True)
            assert "gateway" in await until(adapter.problem)
            server.say(ANA, "a private matter")
            server.down = False
            await core.next()
            await until(lambda: adapter.problem() is None)
    assert "SECRET" not in f"{logs} {caplog.text}"
    assert "private matter" not in f"{logs} {caplog.text}"


@pytest.mark.parametrize(
    ("options", "close_with", "fix"),
    [
        ({"token": "wrong"}, None, "DISCORD_BOT_TOKEN.*Reset Token"),
        ({}, 4004, "DISCORD_BOT_TOKEN.*Reset Token"),
        ({"message_content": True}, None, "Message Content.*DISCORD_MESSAGE_CONTENT=false"),
        ({}, 4014, "Message Content.*Privileged Gateway Intents"),
    ],
)
async def test_what_cannot_pass_is_named_with_its_fix(server, core, options, close_with, fix):
    server.close_with, adapter = close_with, server.adapter(**options)
    with pytest.raises(LingerError, match=fix):
        await adapter.listen(core, MENU, [])
    await adapter.close()


async def test_slash_commands_are_registered_in_both_languages(server, discord):
    commands = await until(lambda: server.commands)
    assert commands["help"]["description_localizations"]["zh-CN"] == "查看全部命令"
    assert [len(command["options"]) for command in commands.values()] == [0, 1, 1]
    assert commands["mood"]["default_member_permissions"] == "0"
    assert all(command["integration_types"] == [0] for command in commands.values())


@pytest.mark.parametrize(
    ("command", "chat", "only_for"),
    [("/help", None, None), ("/mood set calm", None, ANA), ("/help", CHANNEL, ANA)],
)
async def test_who_sees_a_commands_answer(server, core, discord, command, chat, only_for):
    server.command(ANA, command, chat)
    asked = await core.next()
    worker = server.adapter()  # Another machine may be the one that answers.
    for key in "12":
        await worker.send(asked.address, Bubble(text=key, private_token=asked.private_token), key)
    await worker.close()
    assert asked.text == command
    assert [sent.only_for for sent in server.sent] == [only_for, only_for]


async def test_a_command_is_deferred_in_time_while_the_store_is_stuck(server, core, discord):
    core.refusing = True
    interaction = server.command(ANA, "/help", CHANNEL)
    assert (await until(lambda: interaction.response))["type"] == 5


@pytest.mark.parametrize("cause", ["expired", "dismissed"])
async def test_an_expired_answer_goes_to_the_asker_alone_or_nowhere(server, core, discord, cause):
    interaction = server.command(ANA, "/mood", CHANNEL)
    asked = await core.next()
    setattr(interaction, cause, True)
    bubble = Bubble(text="calm", private_token=asked.private_token)
    await discord.send(asked.address, bubble, "1")
    server.blocked.add(server.private(ANA))
    with pytest.raises(Undeliverable) as error:
        await discord.send(asked.address, bubble, "2")
    assert [sent.chat for sent in server.sent] == [server.private(ANA)]
    assert not error.value.gone


async def test_a_command_without_an_answer_stops_thinking(server, core, discord, monkeypatch):
    monkeypatch.setattr("bot.discord.interactions.THINKING_SECONDS", 0)
    interaction = server.command(ANA, "/help")
    await until(lambda: interaction.response and not interaction.thinking)
    assert core.texts == ["/help"]


async def test_a_button_under_a_private_answer_is_answered_privately(server, core, discord):
    server.command(ANA, "/reset", CHANNEL)
    asked = await core.next()
    buttons = tuple(Button(label=str(n), command="/reset confirm") for n in range(7))
    question = Bubble(text="Sure?", buttons=buttons, private_token=asked.private_token)
    await discord.send(asked.address, question, "1")
    click = server.press(ANA, server.sent[0], "6")
    pressed = await core.next(2)
    await discord.send(pressed.address, Bubble(text="ok", private_token=pressed.private_token), "2")
    assert (pressed.text, server.sent[1].only_for) == ("/reset confirm", ANA)
    assert click.response["data"]["components"] == []


async def test_an_edit_counts_and_a_preview_arriving_does_not(server, core, discord):
    number = server.say(ANA, "helo")
    await core.next()
    server.edit(number, "helo", by_person=False)
    server.edit(number, "hello")
    edit = await core.next(2)
    assert (edit.text, edit.edited, edit.message_id) == ("hello", True, str(number))


async def test_reactions_are_ratings(server, core, discord):
    await discord.send(server.address(CHANNEL), Bubble(text="hi"), "1")
    for emoji, remove in (("👍🏽", False), ("👍🏽", True), ("🌭", False), ("👎", False)):
        server.react(ANA, server.sent[0], emoji, remove=remove)
    await until(lambda: len(core.ratings) == 3)
    assert [rating for *_, rating in core.ratings] == [1, 0, -1]


async def test_being_removed_from_a_server_makes_its_channels_unreachable(server, core, discord):
    server.dispatch("GUILD_DELETE", {"id": str(GUILD)})
    await until(lambda: len(core.reachable) == 3)
    assert core.reachable == {str(each): False for each in GUILDS if GUILDS[each] == GUILD}


async def test_a_voice_message_is_fetched_even_after_its_address_expires(server, core, discord):
    file = server.upload("voice-message.ogg", b"OggS", "audio/ogg", duration_secs=2.5)
    server.say(ANA, attachments=[file], flags=1 << 13)
    (attachment,) = (await core.next()).attachments
    assert (attachment.kind, attachment.seconds) == ("audio", 2.5)
    server.expire_address(file)
    assert await discord.fetch(attachment, 4) == b"OggS"
    with pytest.raises(FetchFailed) as error:
        await discord.fetch(attachment, 3)
    assert error.value.too_big
