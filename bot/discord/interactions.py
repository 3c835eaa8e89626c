"""Slash commands and buttons: registering them, and holding each open for its answer."""

import asyncio
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self, cast

import discord
import structlog
from discord.http import Route

from bot.adapter import MenuEntry, app_language
from bot.discord.errors import FAILURES, is_refusal
from bot.discord.incoming import address_of, is_moderator, mentions_in, place_of, roles_of
from core.backoff import Backoff
from core.delivery.messages import Incoming, Mention
from core.language.catalogue import SOURCE, Text, shipped
from core.turn.buttons import is_stamped

log = structlog.get_logger()

MAX_DESCRIPTION = 100
# An answer can come as an ordinary message, or not at all. "Thinking…" must not outlive it.
THINKING_SECONDS = 20.0
_OPTION = Text("text")  # Discord wants one word in lower case.
_DETAILS = Text("What goes after the command")
_WHO = Text("who")
_WHOM = Text("The person that it is about")
_SERVERS_AND_DIRECT_MESSAGES = [0, 1]
# By default a person could also take the commands into servers where the bot can't hear or speak.
_INSTALLED_IN_A_SERVER = [0]


@dataclass(frozen=True)
class Ticket:
    """The right to answer an interaction. It travels through the core as ``private_token``."""

    hidden: bool
    user: str
    token: str

    def __str__(self) -> str:
        return f"{int(self.hidden)}:{self.user}:{self.token}"

    @classmethod
    def parse(cls, text: str) -> Self:
        hidden, user, token = text.split(":", 2)
        return cls(hidden == "1", user, token)


async def publish(client: discord.Client, menu: Sequence[MenuEntry]) -> None:
    route = Route("PUT", "/applications/{id}/commands", id=client.application_id)
    backoff = Backoff(first=1, longest=600)
    while True:
        try:
            await client.http.request(route, json=[_command(entry) for entry in menu])
        except FAILURES as error:
            if is_refusal(error):
                log.error("discord commands refused", cause=str(error))
                return
            await backoff.wait()
        else:
            return


def _command(entry: MenuEntry) -> dict[str, Any]:
    details = {
        "type": discord.AppCommandOptionType.string.value,
        "name": _OPTION(SOURCE),
        "name_localizations": _localised(_OPTION),
        **_described(_DETAILS),
    }
    picker = {
        "type": discord.AppCommandOptionType.user.value,
        "name": _WHO(SOURCE),
        "name_localizations": _localised(_WHO),
        **_described(_WHOM),
    }
    return {
        "type": discord.AppCommandType.chat_input.value,
        "name": entry.name,
        **_described(entry.description),
        "options": [picker] * entry.who + [details] * entry.takes_text,
        "contexts": _SERVERS_AND_DIRECT_MESSAGES,
        "integration_types": _INSTALLED_IN_A_SERVER,
        # Only tidies the menu: a server can override it. The core checks who is asking.
        "default_member_permissions": "0" if entry.admin and not entry.moderator else None,
    }


def _described(text: Text) -> dict[str, Any]:
    return {
        "description": text(SOURCE)[:MAX_DESCRIPTION],
        "description_localizations": _localised(text),
    }


def _localised(text: Text) -> dict[str, str]:
    return {
        locale.value: text(language)[:MAX_DESCRIPTION]
        for locale in discord.Locale
        if (language := shipped(locale.value)) and language != SOURCE
    }


def translate(interaction: discord.Interaction, admin_commands: Collection[str]) -> Incoming | None:
    data = cast(dict[str, Any], interaction.data or {})
    user, group = interaction.user, interaction.guild_id is not None
    mentions: tuple[Mention, ...] = ()
    if interaction.type is discord.InteractionType.application_command:
        values, mentions = _arguments(data)
        text, key = " ".join([f"/{data['name']}", *values]), str(interaction.id)
        hidden = group or data["name"] in admin_commands
        ticket = str(Ticket(hidden, str(user.id), interaction.token))
    elif interaction.type is discord.InteractionType.component and interaction.message:
        place, _, text = data["custom_id"].partition(":")
        # The same for a double click, which then counts once.
        key = f"{interaction.message.id}:button:{user.id}:{place}:{zlib.crc32(text.encode())}"
        hidden = group or interaction.message.flags.ephemeral
        ticket = str(Ticket(hidden, str(user.id), interaction.token)) if hidden else ""
    else:
        return None
    rights = user.resolved_permissions if isinstance(user, discord.Member) else None
    return Incoming(
        address=address_of(interaction.channel_id or 0, group=group),
        key=key,
        user=str(user.id),
        name=user.display_name,
        text=text,
        at=interaction.created_at,
        language=app_language(interaction.locale.value),
        private_token=ticket,
        button_of=str(interaction.message.id) if interaction.message else "",
        handle=user.name,
        mentions=mentions,
        roles=roles_of(user),
        moderator=None if rights is None else is_moderator(rights),
        **place_of(interaction.channel, interaction.guild_id, interaction.guild),
    )


def _arguments(data: dict[str, Any]) -> tuple[list[str], tuple[Mention, ...]]:
    """Whoever was picked comes first, as an account. A typed mention stays as it was typed."""
    options, users = data.get("options", ()), data.get("resolved", {}).get("users", {})
    picked: list[str] = []
    typed: list[str] = []
    for option in options:
        is_user = option.get("type") == discord.AppCommandOptionType.user.value
        (picked if is_user else typed).append(str(option.get("value", "")))
    mentions = [
        Mention(id=each, name=user.get("global_name") or user.get("username", ""))
        for each in picked
        for user in [users.get(each, {})]
    ]
    mentions += mentions_in(" ".join(typed))
    return [*(f"discord:{each}" for each in picked), *typed], tuple(mentions)


async def acknowledge(interaction: discord.Interaction, message: Incoming) -> None:
    """Discord allows 3 seconds for this, and it fixes who will see the answer."""
    try:
        if interaction.message is None:
            await interaction.response.defer(ephemeral=Ticket.parse(message.private_token).hidden)
        elif is_stamped(message.text) or (
            message.address.group and not interaction.message.flags.ephemeral
        ):
            await interaction.response.defer()  # These buttons may be wanted again.
        else:
            await interaction.response.edit_message(view=None)
    except FAILURES as error:  # The answer then goes by direct message.
        log.warning("discord interaction not acknowledged", error=type(error).__name__)


async def stop_thinking(interaction: discord.Interaction) -> None:
    await asyncio.sleep(THINKING_SECONDS)
    with suppress(*FAILURES):
        if (await interaction.original_response()).flags.loading:
            await interaction.delete_original_response()
