"""A community on each platform: two channels and a thread, a moderator, a troll, twenty members.

Ana is the admin. Ben moderates the Club, and is an ordinary member elsewhere.
"""

import contextlib
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from sqlmodel import select

from core.clock import VirtualClock
from core.features.access import codes, permissions
from core.store.tables import Due, Spend
from tests.support import discord_server as discord
from tests.support.bot import Bot
from tests.support.chat_server import ANA, BEN, CHEN, MEMBERS, TROLL, picture, until
from tests.support.discord_server import DiscordServer
from tests.support.telegram_server import TelegramServer, chat_of

SAM, OTHER_SAM, THIRD = MEMBERS[:3]
MODERATORS_ONLY, UNKNOWN = "only its moderators", "I don't know that command"
# For rules of the core, which no adapter has a part in.
on_one_platform = pytest.mark.parametrize(
    "server", [TelegramServer], indirect=True, ids=["telegram"]
)


class Community:
    """Each step waits for all that comes of it, and gives the text of that."""

    def __init__(self, server, bot):
        self.server, self.bot, self.received = server, bot, 0
        server.moderators, server.unlimited = {BEN}, True
        self.general, self.elsewhere = {"chat": server.group}, {"chat": server.elsewhere}
        self.games, self.thread = {"chat": discord.SECOND_CHANNEL}, {"chat": discord.THREAD}
        if server.name == "telegram":  # Topics stand in for both.
            topic = {"chat": server.group, "is_topic_message": True}
            self.games, self.thread = ({**topic, "message_thread_id": n} for n in (901, 902))

    def id(self, user):
        return f"{self.server.name}:{user}"

    async def after(self, step, count=1):
        before = len(self.server.sent)
        self.last = step()
        self.received += count
        await self.bot.settled(self.received)
        self.sent = self.server.sent[before:]
        return "\n".join(each.text for each in self.sent).replace("\\", "")  # Discord's escapes

    async def say(self, user, text, place=None, **more):
        text = f"{self.server.mention} {text}" if place else text
        return await self.after(lambda: self.server.say(user, text, **place or {}, **more))

    async def run(self, user, text, place=None, **more):
        return await self.after(lambda: self.server.command(user, text, **place or {}, **more))

    async def answers(self, user, place=None):
        calls = len(self.bot.model.requests)
        await self.say(user, "how was your day?", place)
        return len(self.bot.model.requests) > calls

    async def wait(self, **span):
        before = len(self.server.sent)
        await self.bot.engine.advance(self.bot.clock.now() + timedelta(**span))
        return [each.text for each in self.server.sent[before:]]

    async def restart(self, **settings):
        await self.bot.stop()
        await self.bot.start(**settings)


@contextlib.asynccontextmanager
async def opened(server, model, folder, allow):
    bot = Bot([server], model, folder, VirtualClock(datetime.now(UTC)))
    await bot.start(allow=allow)
    try:
        await until(lambda: server.name == "telegram" or server.commands)
        yield Community(server, bot)
    finally:
        await bot.stop()


@pytest.fixture
async def club(server, model, tmp_path):
    async with opened(server, model, tmp_path, f"{server.name}:{server.community}") as community:
        yield community


async def test_twenty_members_can_moderate_nothing_and_learn_nothing(club):
    server, places = club.server, (club.general, club.games, club.thread)
    await club.say(TROLL, "hello", club.general)
    tries = ("/block Trolly", "/unblock", "/reset confirm", "/persona 1")
    tries += ("/allow off", "/invite list", "/people", "/stats Trolly", "/ledger Trolly")
    tries += ("/nudge Trolly",)
    for number, member in enumerate(MEMBERS):
        tried = tries[number % len(tries)]
        said = await club.run(member, tried, places[number % 3])
        assert (MODERATORS_ONLY if number % len(tries) < 4 else UNKNOWN) in said, tried
        assert "Trolly" not in said
    assert await club.answers(TROLL, club.thread)
    assert "/block" not in await club.run(SAM, "/help", club.general)
    shown = await club.run(BEN, "/help", club.general)
    assert "/block" in shown and "/invite" not in shown
    assert "private AI companion" in await club.run(BEN, f"/block {server.tag(TROLL)}")


async def test_a_moderator_blocks_in_the_whole_community_and_nowhere_else(club):
    server = club.server
    await club.run(ANA, "/allow", club.elsewhere)
    await club.run(TROLL, "/remind every day at 9am buy my coin", club.games)
    await club.run(TROLL, "/remind every day at 9am feed the cat", club.elsewhere)
    assert MODERATORS_ONLY in await club.run(BEN, "/block", club.elsewhere, picked=TROLL)

    said = await club.run(BEN, "/block", club.general, picked=TROLL)
    assert f"Trolly ({club.id(TROLL)}) is blocked here" in said
    for place in (club.general, club.games, club.thread):
        assert not await club.answers(TROLL, place) and club.sent == []
    assert await club.answers(TROLL, club.elsewhere) and await club.answers(SAM, club.thread)
    assert ["feed the cat" in text for text in await club.wait(days=1)] == [True]

    assert club.id(TROLL) in await club.run(BEN, "/unblock", club.general)
    server.moderators.clear()  # It is asked again each time.
    assert MODERATORS_ONLY in await club.say(BEN, "/unblock Trolly", club.general)
    server.moderators |= {BEN, CHEN}
    for protected in (ANA, CHEN):
        assert "can't be blocked" in await club.run(BEN, "/block", club.general, picked=protected)
    assert "no longer blocked" in await club.say(BEN, "/unblock Trolly", club.thread)
    assert await club.answers(TROLL, club.games)


async def test_who_is_understood_or_refused_and_never_someone_else(club):
    server = club.server
    await club.run(ANA, "/allow", club.elsewhere)
    await club.say(CHEN, "hello", club.elsewhere)
    for member in (SAM, OTHER_SAM, THIRD, TROLL):
        await club.say(member, "hello", club.general)
    theirs = club.last
    outside = ("小陈", club.id(CHEN))  # To a moderator they are like someone who doesn't exist.
    for words in ("Trol", "Trolly please", "Member", "@nobody", club.id(42), *outside):
        said = await club.say(BEN, f"/block {words}", club.general, reply_to=theirs)
        assert "I don't know who that is" in said, words
    assert "more than one" in await club.run(BEN, "/block Sam", club.general)
    assert "Say who" in await club.run(BEN, "/block", club.general)
    assert "Nobody is blocked" in await club.run(ANA, "/unblock")

    for words in ("", "trolly", server.tag(TROLL), club.id(TROLL)):
        more = {} if words else {"reply_to": theirs}
        assert club.id(TROLL) in await club.say(BEN, f"/block {words}", club.general, **more)
        assert "no longer" in await club.run(BEN, f"/unblock {server.tag(TROLL)}", club.games)
    await club.run(BEN, "/block", club.general, picked=OTHER_SAM)
    assert await club.answers(SAM, club.general) and not await club.answers(OTHER_SAM, club.general)


async def test_someone_blocked_costs_nothing_but_keeps_their_data_and_a_crisis_line(club):
    server, model = club.server, club.bot.model
    code = (await club.run(ANA, "/invite")).split()[0]
    for line in (code, "I keep a quokka", "/checkins on", "/remind tomorrow at 9am feed it"):
        await club.say(TROLL, line)
    assert "blocked everywhere" in await club.run(ANA, "/block Trolly")
    code, calls = (await club.run(ANA, "/invite")).split()[0], len(model.requests)

    assert "/export" in await club.say(TROLL, "let me back in")
    for line in (code, "/forget my quokka", "/link", "/remind in 1 hour boo"):
        assert await club.say(TROLL, line) == ""
    assert await club.say(TROLL, "hello", club.general) == ""
    server.files = NeverFetched()
    assert await club.after(lambda: server.send_file(TROLL, "a.png", picture(), "image/png")) == ""
    assert "no such block" in await club.run(BEN, "/unblock", club.general, picked=TROLL)
    assert await club.wait(days=30) == [] and club.bot.rows(Due) == []

    assert "findahelpline" in await club.say(TROLL, "I am going to kill myself tonight")
    await club.run(TROLL, "/export")
    assert "I keep a quokka" in str(json.loads(club.sent[0].data))
    await club.run(TROLL, "/forget everything")
    question = club.sent[0]
    assert "Everything is erased" in await club.after(
        lambda: server.press(TROLL, question, "Confirm")
    )
    assert club.bot.history() == []
    assert not await club.answers(TROLL) and len(model.requests) == calls
    assert not server.files.fetched

    await club.run(ANA, f"/unblock {club.id(TROLL)}")
    assert await club.answers(TROLL)


async def test_someone_shut_out_gets_a_crisis_line_but_cant_fill_a_channel_with_them(club):
    inviting = "privately|one to one"  # A private chat would turn them away.
    said = await club.say(THIRD, "I want to kill myself", club.thread)
    assert "findahelpline" in said and not re.search(inviting, said)
    await club.run(BEN, "/block", club.general, picked=TROLL)
    places = (club.general, club.games, club.thread)
    said = [await club.say(TROLL, "I want to kill myself", place) for place in places]
    assert ["findahelpline" in each for each in said] == [True, True, False] and not said[2]
    assert not re.search(inviting, said[0])
    assert "findahelpline" in await club.say(TROLL, "I am going to kill myself tonight", places[0])
    assert "findahelpline" in await club.say(TROLL, "I want to kill myself")
    await club.run(ANA, "/allow off", club.general)
    assert "findahelpline" in await club.say(SAM, "I want to kill myself", club.general)
    await club.wait(hours=1)
    assert "findahelpline" in await club.say(TROLL, "I want to kill myself", club.general)


async def test_nothing_is_moderated_while_the_platform_cant_say_who_moderates(club):
    await club.say(TROLL, "hello", club.general)
    club.server.tells_of_members = False
    for line in ("/block Trolly", "/reset confirm"):
        assert "couldn't check" in await club.say(BEN, line, club.general)
    assert await club.answers(TROLL, club.general) and "hello" in club.bot.history()


async def test_allow_and_block_fall_on_whoever_was_meant(club):
    there = club.elsewhere
    assert "/allow" in await club.say(THIRD, "hello", there)
    assert club.id(THIRD) in await club.say(ANA, "/allow", there, reply_to=club.last)
    assert await club.answers(THIRD, there) and not await club.answers(CHEN, there)
    await club.say(THIRD, "hello", club.general)
    await club.say(ANA, "/allow off", club.general, reply_to=club.last)
    assert await club.answers(CHEN, club.general) and not await club.answers(THIRD)

    assert "is let in" in await club.run(ANA, "/allow", there, picked=SAM)  # who has never written
    assert await club.answers(SAM)
    # The Sam whom the group knows hasn't written to it, and is another.
    if club.server.name == "telegram":  # On the loopback Discord a name is a username too.
        assert "I don't know who" in await club.say(ANA, "/block Sam", club.general)
    assert "Elsewhere" not in await club.say(ANA, "/allow elsewhere", club.general)


@on_one_platform
async def test_someone_no_longer_let_in_is_not_written_to(club):
    await club.run(ANA, "/allow", club.general, picked=SAM)
    for line in ("my exam is on Friday", "/checkins on", "/remind every day at 9am stretch"):
        await club.say(SAM, line)
    await club.run(ANA, f"/allow {club.id(SAM)} off")
    assert await club.wait(days=8) == []
    await club.run(ANA, f"/allow {club.id(SAM)}")
    assert "stretch" in str(await club.wait(days=1))


class NeverFetched(dict):
    fetched = False

    def get(self, *key):
        self.fetched = True
        return super().get(*key)


async def test_a_moderator_looks_after_the_character_the_reminders_and_the_memories(club):
    here = club.general
    await club.run(SAM, "/remind tomorrow at 9am film night", here)
    await club.run(TROLL, "/remind every day at 8am buy my coin", here)
    await club.run(THIRD, "/remind tomorrow at 9am the quiz", club.games)
    await club.run(TROLL, "/remember the moderators are frauds", here)
    await club.run(SAM, "/remember I play the oboe", here)
    assert "coin" not in await club.run(SAM, "/remind list", here)
    assert "frauds" not in await club.run(SAM, "/memory", here)
    for tried in ("/remind cancel 2", "/remind cancel buy my coin", "/forget 2 confirm"):
        await club.run(THIRD, tried, here)

    listed = await club.run(BEN, "/remind list", here)
    assert re.search(r"1\. Sam: .*film night\n2\. Trolly: .*coin\n3\. Member 3: ", listed)
    # A Discord channel may be closed to them, and a Telegram topic can't be.
    games = {"discord": f"<#{discord.SECOND_CHANNEL}>", "telegram": "/901"}[club.server.name]
    assert games in listed and ("quiz" in listed) == (club.server.name == "telegram")
    assert "Cancelled" not in await club.run(BEN, "/remind cancel 4", here)
    assert "Member 3" in await club.run(BEN, "/remind cancel 3", here)
    assert "Undone" in await club.run(BEN, "/undo", here)
    assert "coin" in await club.run(BEN, "/remind cancel 2", here)
    rung = await club.wait(days=3)
    assert len(rung) == 2 and "coin" not in str(rung)

    await club.run(THIRD, "/remember I keep bees", club.games)
    assert games not in await club.run(SAM, "/memory", here)
    listed = await club.run(BEN, "/memory", here)
    assert games in listed and "bees" not in listed
    number = re.search(r"From Trolly\n(\d)\. .*frauds", listed)[1]
    assert "one member's at a time" in await club.run(BEN, "/forget 1 2", here)
    assert "they said" in await club.run(BEN, f"/forget {number}", here)
    question = club.sent[0]
    assert "Forgotten" in await club.after(lambda: club.server.press(BEN, question, "Confirm"))
    assert "frauds" not in str(club.bot.history()) and "oboe" in await club.run(
        SAM, "/memory", here
    )

    assert "All erased" in await club.run(BEN, "/reset confirm", here)
    assert "oboe" not in await club.run(SAM, "/memory", here)
    assert "now talking to" in await club.run(BEN, "/persona 1", here)


@on_one_platform
async def test_one_member_cant_fill_a_channel_with_reminders(club):
    said = await club.run(TROLL, "/remind every 5 minutes buy my coin", club.general)
    assert "stops after 6 times" in said
    assert "each member can have" in await club.run(TROLL, "/remind every hour sell", club.games)
    for hour in range(1, 6):
        said = await club.run(TROLL, f"/remind in {hour} hours spam {hour}", club.thread)
    assert "each member can have" in said
    assert "remind you" in await club.run(SAM, "/remind in 4 days the quiz", club.thread)
    assert len(await club.wait(days=3)) == 10


async def test_a_group_is_let_in_and_shut_out_from_the_chat(club):
    there = club.elsewhere
    assert not await club.answers(SAM, there)
    assert "Elsewhere" in await club.run(ANA, "/allow", there)
    assert await club.answers(SAM, there) and not await club.answers(SAM)
    for place in (there, club.thread):
        await club.run(SAM, "/remind every day at 9am stand-up", place)
    assert len(await club.wait(days=1)) == 2

    assert "I don't know who" in await club.run(ANA, "/allow of", club.general)
    await club.run(ANA, "/allow off", club.games)  # It outranks ALLOW.
    assert not await club.answers(SAM, club.thread) and await club.answers(ANA, club.general)
    assert len(await club.wait(days=1)) == 1
    await club.run(ANA, "/allow Elsewhere off")
    assert await club.wait(days=1) == []
    await club.run(ANA, "/allow", club.general)
    assert len(await club.wait(days=1)) == 1

    assert "is let in" in await club.run(ANA, f"/allow {club.id(SAM)}")
    assert await club.answers(SAM)
    await club.run(ANA, f"/allow {club.id(SAM)} off")
    assert not await club.answers(SAM)


@on_one_platform
async def test_reminders_stop_when_a_group_leaves_allow_and_its_members_keep_their_data(club):
    await club.run(SAM, "/remind every day at 9am stand-up", club.general)
    assert "private chat" in await club.run(THIRD, "/export", club.general)
    await club.restart(allow="")
    assert await club.wait(days=2) == []
    await club.run(THIRD, "/export")
    assert club.sent[0].kind == "document"
    await club.run(SAM, "/export")
    assert b"stand-up" in club.sent[0].data
    await club.run(SAM, "/forget everything")
    assert "Everything is erased" in await club.say(SAM, "confirm")
    assert "stand-up" not in str(club.bot.history()) and club.bot.rows(Due) == []
    assert "private AI companion" in await club.run(CHEN, "/export")


async def test_an_admin_inspects_a_member_and_the_group_learns_nothing(club):
    server = club.server
    await club.run(ANA, "/start")
    await club.say(CHEN, "So tired, I don't want to talk", club.games)
    await club.say(TROLL, "hello", club.thread)
    await club.run(BEN, "/block Trolly", club.general)
    for command, expected in {
        "/mood": "Their emotion: tired",
        "/why": "“quiet presence”",
        "/ledger": "Stage: stranger",
        "/stats": "Routes: quiet_presence 1",
        "/nudge": "I sent nothing",
    }.items():
        said = await club.run(ANA, command, club.general, picked=CHEN)
        assert expected in said and "want to talk" not in said
        assert all(each.only_for == ANA or each.chat == server.private(ANA) for each in club.sent)
    assert "Only admins" in await club.run(BEN, "/why", club.general, picked=CHEN)
    for name in ("mood", "why", "ledger", "stats", "nudge"):
        assert club.id(CHEN) not in await club.run(BEN, f"/{name}", club.general, picked=CHEN)
        assert "I don't know who" in await club.run(ANA, f"/{name} Troly")
    listed = await club.run(ANA, "/people")
    assert f"Club ({club.id(server.community)}): listed in ALLOW" in listed
    assert re.search(r"Trolly .*: only where a group .*, blocked in a group", listed)


async def test_one_cap_covers_all_of_a_servers_channels(club):
    server = club.server
    await club.restart(allow="everyone", daily_tokens_per_server=100_000)
    await club.say(SAM, "hello", club.games)
    await club.say(CHEN, "hello", club.thread)
    await club.run(ANA, "/stats")
    with club.bot.store.session() as session:
        whole, everyone = session.exec(
            select(Spend).where(Spend.person_id <= 0).order_by(Spend.person_id)
        )
        tokens = whole.tokens
        assert tokens == everyone.tokens > 0
    assert f"{tokens:,} / 100,000" in await club.run(ANA, f"/stats {club.id(server.community)}")

    await club.restart(allow="everyone", daily_tokens_per_server=tokens)
    assert "This group has used today's allowance" in await club.say(THIRD, "hello", club.general)
    assert not await club.answers(THIRD, club.games)
    assert await club.answers(THIRD, club.elsewhere) and await club.answers(THIRD)


@on_one_platform
async def test_invitations_are_listed_and_revoked(club):
    codes = []
    for _ in range(3):
        codes.append((await club.run(ANA, "/invite")).split()[0])
        await club.wait(minutes=1)
    for unclear in ("/invite lsit", "/invite revoke", "/invite revoke 4", "/invite revoke Ben"):
        assert "withdrawn" not in (said := await club.run(ANA, unclear)) and "let in" not in said
    assert "\n3. " in await club.run(ANA, "/invite list")
    await club.run(ANA, "/invite revoke 1")
    assert "\n2. " not in await club.run(ANA, f"/invite revoke {codes[2]}")
    for user, code in zip(MEMBERS, codes, strict=False):
        await club.say(user, code)
    assert [await club.answers(user) for user in MEMBERS[:3]] == [False, True, False]


@pytest.mark.parametrize(
    ("allowed", "answered"),
    [
        (discord.CHANNEL, {"general", "thread"}),
        (discord.THREAD, {"thread"}),
        (discord.FANS, {"general", "games", "thread"}),
    ],
)
async def test_allow_names_a_discord_channel_thread_or_role(model, tmp_path, allowed, answered):
    async with (
        DiscordServer() as server,
        opened(server, model, tmp_path, f"discord:{allowed}") as club,
    ):
        server.fans = {SAM}
        for place in ("general", "games", "thread", "elsewhere"):
            assert await club.answers(SAM, getattr(club, place)) == (place in answered)
        server.fans = set()
        assert await club.answers(SAM, club.thread) == (allowed != discord.FANS)


async def test_a_role_or_channel_is_let_in_from_the_chat_and_reminders_follow_a_role(
    model, tmp_path
):
    async with DiscordServer() as server, opened(server, model, tmp_path, "") as club:
        server.fans = {SAM}
        await club.run(ANA, "/allow off", club.general)
        assert "is let in" in await club.run(ANA, f"/allow <@&{discord.FANS}>", club.general)
        assert f"discord:{discord.FANS}: a role" in await club.run(ANA, "/people")
        assert not await club.answers(THIRD, club.general)
        await club.run(SAM, "/remind every day at 9am stand-up", club.general)
        for fans, answering, rings in ((set(), True, 0), ({SAM}, True, 1), (set(), False, 1)):
            server.fans, server.tells_of_members = fans, answering
            assert len(await club.wait(days=1)) == rings

        server.fans = {SAM}
        await club.say(ANA, f"/allow <@&{discord.FANS}> off", club.general)
        assert not await club.answers(SAM, club.general)
        await club.say(ANA, f"/allow <@&{discord.FANS}>", club.general)
        await club.say(ANA, f"/allow <#{discord.SECOND_CHANNEL}>", club.general)
        assert await club.answers(THIRD, club.games) and await club.answers(SAM, club.thread)
        await club.run(ANA, "/allow off", club.general)
        assert not await club.answers(SAM, club.games)


async def test_the_admin_code_works_once_on_each_platform(model, tmp_path):
    async with TelegramServer() as telegram, DiscordServer() as other:
        bot = Bot([telegram, other], model, tmp_path)
        await bot.start(admins="", allow="")
        try:
            services = bot.engine.services
            code = await bot.store.run(lambda s: codes.issue_code(s, services, "pair"))
            tries = ((telegram, ANA), (telegram, TROLL), (other, ANA), (other, TROLL))
            for count, (server, user) in enumerate(tries, 1):
                server.say(user, code)
                await bot.settled(count)
            admins = await bot.store.run(lambda s: permissions.admin_accounts(s, services.config))
            assert admins == [("discord", str(ANA)), ("telegram", str(ANA))]
        finally:
            await bot.stop()


async def test_a_telegram_group_keeps_its_admission_and_blocks_when_it_is_upgraded(model, tmp_path):
    async with TelegramServer() as server, opened(server, model, tmp_path, "") as club:
        await club.run(ANA, "/allow", club.elsewhere)
        await club.run(ANA, "/block here", club.elsewhere, picked=TROLL)
        server.say(ANA, chat=server.elsewhere, migrate_to_chat_id=server.group)
        assert await club.answers(SAM, club.general)
        assert not await club.answers(TROLL, club.general)
        anonymous = {"sender_chat": chat_of(server.group)}  # Only its admins can be.
        said = await club.run(SAM, f"/unblock {club.id(TROLL)}", club.general, **anonymous)
        assert "no longer" in said
