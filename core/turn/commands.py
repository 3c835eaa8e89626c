"""How a chat command is written, and finding the one that a line names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from core.delivery.messages import LATE_AFTER, Incoming
from core.language.catalogue import Text
from core.store.tables import Chat
from core.turn.context import TurnContext
from core.turn.features import Command, CommandContext, Services

UNKNOWN = Text("I don't know that command. /help lists the ones I do.")
IN_PRIVATE = Text("That one is for a private chat with me.")
FAILED = Text("That didn't work, and nothing was changed. Please try again.")
EXPIRED = Text("That question has run out, so nothing was changed.")
MODERATORS_ONLY = Text("In a group, only its moderators can do that.")
NOT_CHECKED = Text("I couldn't check who moderates this group, so I did nothing. Please try again.")
BEYOND_LIMITS = Text("That goes beyond my limits, so nothing was changed.")
CANCELLED = Text("Left as it was.")

_SLASH = re.compile(r"[/／]([a-z][a-z0-9_]{0,31})(?:@\w+)?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class CommandCall:
    """A command that a message asks for."""

    command: Command
    args: str = ""
    confirmed: bool = False
    relayed: bool = False
    prepared: Any = None
    moderator: bool = False

    def context(
        self, services: Services, context: TurnContext, message: Incoming
    ) -> CommandContext:
        given = (self.command.name, self.args, self.confirmed, self.relayed)
        moderator = self.moderator or context.admin
        return CommandContext(
            services, context, message, *given, prepared=self.prepared, moderator=moderator
        )

    @property
    def needs_preparing(self) -> bool:
        return bool(self.command.prepare or self.command.moderator or self.command.moderated)

    async def authorise(
        self, services: Services, context: TurnContext, message: Incoming
    ) -> "CommandCall":
        """The call or its refusal. The platform is asked each time, since rights are taken away."""
        command = self.command
        if context.admin or self.moderator or not (command.moderator or command.moderated):
            return self
        if not context.chat.group:
            return refusal(UNKNOWN) if command.admin else self
        moderator = message.moderator if context.now - message.at < LATE_AFTER else None
        if moderator is None:
            moderator = await moderates(services, context.chat, message.user)
        if moderator or not command.moderator:
            return replace(self, moderator=bool(moderator))
        return refusal(NOT_CHECKED if moderator is None else MODERATORS_ONLY)

    async def prepare(
        self, services: Services, context: TurnContext, message: Incoming
    ) -> "CommandCall":
        """The call, if they may make it, with its slow part done."""
        call = await self.authorise(services, context, message)
        if not (prepare := call.command.prepare):
            return call
        return replace(call, prepared=await prepare(call.context(services, context, message)))


async def moderates(services: Services, chat: Chat, user: str) -> bool | None:
    """None if the platform gave no answer."""
    found = await services.platforms[chat.platform].membership(chat.community, user)
    return found.moderator if found else None


def parse(text: str) -> tuple[str, str] | None:
    """The name and the arguments, if the text is a command."""
    found = _SLASH.fullmatch(text)
    return (found[1].lower(), found[2] or "") if found else None


def refusal(text: Text, **values: object) -> CommandCall:
    """A call that does nothing but say so."""
    return CommandCall(Command("refusal", text, lambda _, call: call.say(text, **values)))


def look_up(
    commands: Mapping[str, Command], line: str, *, admin: bool, confirmed: bool = False
) -> CommandCall:
    """To anyone else, an admin's command looks like one that doesn't exist, as a rule."""
    name, args = parse(line) or ("", "")
    command = commands.get(name)
    if command is None or (command.admin and not (admin or command.moderator)):
        return refusal((command and command.to_others) or UNKNOWN)
    return CommandCall(command, args, confirmed)
