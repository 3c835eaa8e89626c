"""The connection to Discord's gateway: its events, and keeping it up."""

import asyncio
import sys
from contextlib import suppress
from time import monotonic

import discord
import structlog

from bot.discord.errors import BAD_TOKEN, FAILURES, MISSING_INTENT
from bot.discord.intake import DiscordIntake
from core.backoff import Backoff
from core.connector import Connector
from core.failures import describe
from core.values import LingerError

log = structlog.get_logger()

AUTHENTICATION_FAILED, SHARDING_REQUIRED = 4004, 4011
# Discord resets the token of a bot that opens over 1,000 sessions in a day.
SLOWEST_RESTART_SECONDS = 120.0
STEADY_SECONDS = 600.0
PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,
    add_reactions=True,
    attach_files=True,
    send_voice_messages=True,
)


class Client(discord.Client):
    """Handlers only queue, and never wait, so events keep their order."""

    intake: DiscordIntake

    def __init__(self, *, message_content: bool, patience: float) -> None:
        super().__init__(
            intents=discord.Intents(
                guilds=True, messages=True, reactions=True, message_content=message_content
            ),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=30.0,
            guild_ready_timeout=min(2.0, patience / 10),
            connector=Connector(),
        )
        self._patience = patience
        self._down_since: float | None = None
        self._sessions = Backoff(first=patience / 6, longest=50)  # The library gives up at 60.
        self._session_started = monotonic()

    def problem(self) -> str | None:
        if self._down_since is None or (gap := monotonic() - self._down_since) < self._patience:
            return None
        return (
            f"Discord's gateway has been out of reach for {gap:.0f} s. "
            "Check the network, and HTTPS_PROXY if Discord needs one here."
        )

    async def stay_connected(self) -> None:
        """The library resumes by itself. This starts it afresh when it gives up or dawdles."""
        backoff = Backoff(first=self._patience / 20, longest=SLOWEST_RESTART_SECONDS)
        while True:
            started = monotonic()
            self._down_since = self._down_since or started
            try:
                await self._connect_until_stuck()
            except discord.PrivilegedIntentsRequired:
                raise LingerError(MISSING_INTENT) from None
            except discord.ConnectionClosed as closed:
                raise LingerError(_explain(closed.code)) from None
            except Exception as error:  # noqa: BLE001 - Whatever broke, a new session catches up.
                log.warning("discord gateway failed", **describe(error))
            finally:  # When cancelled too: a process that no longer leads must hear nothing more.
                if self.ws is not None:
                    with suppress(*FAILURES):
                        await self.ws.close(code=1000)
            self._down_since = self._down_since or monotonic()
            if monotonic() - started > STEADY_SECONDS:
                backoff.reset()
            await backoff.wait()

    async def _connect_until_stuck(self) -> None:
        """The library's own waits between attempts grow to a quarter of an hour."""
        started, connection = monotonic(), asyncio.create_task(self.connect())
        try:
            while not (await asyncio.wait([connection], timeout=self._patience))[0]:
                down = self._down_since and monotonic() - max(started, self._down_since)
                if down and down > SLOWEST_RESTART_SECONDS:
                    return
            connection.result()
        finally:
            connection.cancel()
            await asyncio.wait([connection])

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        """The library would open a session every 5 seconds for as long as Discord ends them."""
        if monotonic() - self._session_started > STEADY_SECONDS:
            self._sessions.reset()
        if not initial:
            await self._sessions.wait()
        self._session_started = monotonic()

    def dispatch(self, event: str, /, *args: object, **kwargs: object) -> None:
        if not self.is_closed():  # The library's wait for servers outlives a quick stop.
            super().dispatch(event, *args, **kwargs)

    async def on_connect(self) -> None:
        self._down_since = None
        self.intake.new_session()

    async def on_resumed(self) -> None:
        self._down_since = None

    async def on_disconnect(self) -> None:
        self._down_since = self._down_since or monotonic()

    async def on_ready(self) -> None:
        log.info("discord connected", bot=str(self.user), servers=len(self.guilds))
        if not self.guilds and self.application_id:
            link = discord.utils.oauth_url(self.application_id, permissions=PERMISSIONS)
            log.warning("discord in no server", fix=f"Open this to add the bot to one: {link}")

    async def on_message(self, message: discord.Message) -> None:
        self.intake.message(message, group=not isinstance(message.channel, discord.DMChannel))

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        if event.message.edited_at:  # A link's preview arriving is an update too.
            self.intake.message(event.message, group=event.guild_id is not None, edited=True)

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        self.intake.deleted(event.channel_id, [event.message_id], group=event.guild_id is not None)

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        self.intake.deleted(event.channel_id, event.message_ids, group=event.guild_id is not None)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        self.intake.interaction(interaction)

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        self.intake.reaction(event)

    async def on_raw_reaction_remove(self, event: discord.RawReactionActionEvent) -> None:
        self.intake.reaction(event)

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        self.intake.channel_gone(channel.id)

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        self.intake.channel_gone(event.thread_id)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        for channel in (*guild.channels, *guild.threads):
            self.intake.channel_gone(channel.id)

    async def on_error(self, event: str, /, *args: object, **kwargs: object) -> None:
        log.error("discord event failed", handler=event, error=type(sys.exception()).__name__)


def _explain(code: int) -> str:
    if code == AUTHENTICATION_FAILED:
        return BAD_TOKEN
    if code == SHARDING_REQUIRED:
        return "This bot is in over 2,500 Discord servers. Spread them over several bots."
    return f"Discord closed the gateway for good (code {code}). Upgrade Linger."
