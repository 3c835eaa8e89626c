"""The Discord adapter: logging in, and joining its receiving and sending halves."""

import asyncio
import logging
import re
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import discord

from bot.adapter import BackgroundTasks, MenuEntry, PlatformDown, Retry
from bot.discord.errors import BAD_TOKEN, FAILURES, MISSING_INTENT, WITHOUT_INTENT
from bot.discord.files import download
from bot.discord.formatting import MAX_LENGTH
from bot.discord.gateway import Client
from bot.discord.incoming import is_moderator, roles_of
from bot.discord.intake import DiscordIntake
from bot.discord.interactions import publish
from bot.discord.outgoing import deliver, show_draft
from core.delivery.messages import Address, Attachment, Bubble
from core.delivery.platform import (
    Abilities,
    FetchFailed,
    Membership,
    OutcomeUnknown,
    Reception,
    SendLater,
    Undeliverable,
)
from core.values import LingerError

T = TypeVar("T")

TYPING_WAIT = 1.0  # Discord limits typing apart from messages, and no message should wait on it.
DRAFT_WAIT = 5.0  # The reply waits for a draft that is on its way.


class Discord:
    """``patience`` is how many seconds an answer or a reconnection may take."""

    name = "discord"
    abilities = Abilities(
        max_length=MAX_LENGTH,
        link=lambda address: f"<#{address.chat}>",  # It has a name only for those who may see it.
        voice=True,
        edits=True,
        typing_seconds=10.0,
        sends_per_second=50.0,
        chat_interval=1.0,
        group_interval=1.0,
        draft_interval=1.5,
        group_draft_interval=1.5,
    )

    def __init__(
        self, token: str, *, message_content: bool = False, patience: float = 30.0
    ) -> None:
        self._token = token.strip().removeprefix("Bot ")
        if not re.fullmatch(r"[!-~]+", self._token):
            raise LingerError(BAD_TOKEN)
        # The library logs messages when debugging, and interactions' tokens in its warnings.
        logging.getLogger("discord").setLevel(logging.CRITICAL)
        self._message_content, self._patience = message_content, patience
        self._client: Client | None = None
        self._intake: DiscordIntake | None = None
        self._logging_in = asyncio.Lock()
        self._requests: set[asyncio.Task[Any]] = set()
        self._late_drafts: dict[str, asyncio.Task[None]] = {}  # by chat
        self._typing_in: set[str] = set()
        self._retry = Retry.logging_in()

    async def connect(self) -> str:
        client = await self._log_in()
        self._check_application(client)
        return str(client.user)

    async def _log_in(self) -> Client:
        async with self._logging_in:
            if self._client:
                return self._client
            client = Client(message_content=self._message_content, patience=self._patience)
            try:
                async with asyncio.timeout(self._patience):
                    await client.login(self._token)
                self._client = client
            except discord.LoginFailure:
                raise LingerError(BAD_TOKEN) from None
            except FAILURES as error:
                raise PlatformDown(
                    f"Discord can't be reached ({type(error).__name__}). "
                    "Check the network, and HTTPS_PROXY if Discord needs one here."
                ) from None
            finally:
                if self._client is None:
                    await client.close()
            return client

    def _check_application(self, client: Client) -> None:
        flags = client.application_flags
        granted = flags.gateway_message_content or flags.gateway_message_content_limited
        if self._message_content and not granted:
            raise LingerError(MISSING_INTENT)
        if client.application and client.application.interactions_endpoint_url:
            raise LingerError(
                "Discord sends this bot's commands to another address. Clear the Interactions "
                "Endpoint URL at discord.com/developers/applications (General Information)."
            )

    async def listen(
        self, reception: Reception, menu: Sequence[MenuEntry], admins: Sequence[str]
    ) -> None:
        client = await self._retry(self._log_in)
        self._check_application(client)
        tasks = BackgroundTasks()
        admin_commands = {entry.name for entry in menu if entry.admin}
        client.intake = self._intake = DiscordIntake(client, reception, admin_commands, tasks)
        tasks.start(publish(client, menu))
        try:
            await client.stay_connected()
        finally:
            await tasks.cancel()

    def unheard(self) -> str | None:
        return None if self._message_content else WITHOUT_INTENT

    def problem(self) -> str | None:
        if self._client and self._intake:
            return self._client.problem() or self._intake.problem()
        return self._retry.problem

    async def send(self, address: Address, bubble: Bubble, key: str) -> str:
        try:
            client = await self._log_in()
        except LingerError as error:
            raise SendLater(str(error)) from None
        if client.is_closed():
            raise SendLater("Discord has closed the connection")
        late = self._late_drafts.get(address.chat)  # It would overwrite the reply.
        if late and bubble.replaces and not (await asyncio.wait([late], timeout=DRAFT_WAIT))[0]:
            raise SendLater("a draft is still on its way")
        try:
            return await self._wait_for(deliver(client, address, bubble, key))
        except TimeoutError:
            # Only an ordinary message has a nonce, by which Discord drops a second copy.
            raise (OutcomeUnknown if bubble.private_token else SendLater)("no answer") from None

    async def react(self, address: Address, message_id: str, emoji: str) -> bool:
        try:
            client = await self._log_in()
            await self._wait_for(client.http.add_reaction(address.chat, message_id, emoji))
        except (LingerError, *FAILURES):
            return False
        return True

    async def draft(self, address: Address, bubble: Bubble, key: str) -> str:
        """One that is late ends the streaming. If it is a new message, it is deleted on arrival."""
        if address.chat in self._late_drafts:
            raise Undeliverable("a draft is still on its way")
        try:
            showing = self._start(show_draft(await self._log_in(), address, bubble, key))
        except LingerError:
            raise SendLater("no answer") from None
        if (await asyncio.wait([showing], timeout=DRAFT_WAIT))[0]:
            return showing.result()

        async def see_out() -> None:
            try:
                message_id = await showing
                if not bubble.replaces:
                    await self.withdraw(address, message_id)
            finally:
                self._late_drafts.pop(address.chat, None)

        self._late_drafts[address.chat] = self._start(see_out())
        raise Undeliverable("no answer")

    async def withdraw(self, address: Address, message_id: str) -> None:
        with suppress(LingerError, *FAILURES):
            client = await self._log_in()
            await self._wait_for(client.http.delete_message(address.chat, message_id))

    async def typing(self, address: Address) -> None:
        with suppress(LingerError, *FAILURES):
            client = await self._log_in()
            chat = address.chat
            if chat.isdecimal() and chat not in self._typing_in and not client.is_closed():
                self._typing_in.add(chat)
                await self._wait_for(self._type(client, chat), TYPING_WAIT)

    async def _type(self, client: Client, chat: str) -> None:
        try:
            await client.http.send_typing(chat)
        finally:
            self._typing_in.discard(chat)

    async def _wait_for(self, request: Coroutine[Any, Any, T], seconds: float | None = None) -> T:
        """Never cancels: one cancelled during a global rate limit would block all later ones."""
        task = self._start(request)
        if not (await asyncio.wait([task], timeout=seconds or self._patience))[0]:
            raise TimeoutError
        return task.result()

    def _start(self, request: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(request)
        self._requests.add(task)
        task.add_done_callback(self._requests.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    async def membership(self, community: str, user: str) -> Membership | None:
        async def ask() -> Membership:
            # A worker has no gateway, and so knows no server. Members are never kept.
            client, server = await self._log_in(), int(community)
            guild = client.get_guild(server) or await client.fetch_guild(server)
            member = await guild.fetch_member(int(user))
            return Membership(is_moderator(member.guild_permissions), roles_of(member) or ())

        try:
            return await self._wait_for(ask())
        except discord.NotFound:
            return Membership()
        except (LingerError, *FAILURES):
            return None

    async def fetch(self, attachment: Attachment, max_bytes: int) -> bytes:
        if (attachment.size or 0) <= max_bytes:
            try:
                data = await self._wait_for(download(await self._log_in(), attachment.ref))
            except (PlatformDown, *FAILURES) as error:
                raise FetchFailed(
                    f"Discord didn't send the file ({type(error).__name__})."
                ) from None
            if len(data) <= max_bytes:
                return data
        raise FetchFailed("The file is too big.", too_big=True)

    async def close(self) -> None:
        for request in self._requests:
            request.cancel()
        await asyncio.gather(*self._requests, return_exceptions=True)
        client, self._client = self._client, None
        if client:
            await client.close()
