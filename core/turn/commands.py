"""What a chat command is, and how one is written. Each feature declares its own."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import Session

from core.delivery.messages import Button, File, Incoming
from core.language.catalogue import Text
from core.store.tables import Message
from core.turn.context import TurnContext
from core.turn.outcome import Reply
from core.turn.services import Services
from core.understanding.agenda import Question

CONFIRM_WITHIN = timedelta(minutes=10)
CONFIRM_BUTTON, CANCEL_BUTTON = "confirm", "cancel"  # what pressing each sends

UNKNOWN = Text("I don't know that command. /help lists the ones I do.")
IN_PRIVATE = Text("That one is for a private chat with me.")
FAILED = Text("That didn't work, and nothing was changed. Please try again.")
EXPIRED = Text("That question has run out, so nothing was changed.")
CANCELLED = Text("Left as it was.")

_SLASH = re.compile(r"[/／]([a-z][a-z0-9_]{0,31})(?:@\w+)?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_YES_LABEL, _NO_LABEL = Text("Confirm"), Text("Cancel")
_HOW_TO_CONFIRM = Text("Say “confirm” to go ahead.")
_IN_WRITING = Text("To go ahead, type “confirm”.")


@dataclass(frozen=True)
class CommandContext:
    """What a command is run with."""

    services: Services
    context: TurnContext
    message: Incoming
    name: str
    args: str = ""
    confirmed: bool = False
    relayed: bool = False  # the arguments are a whole message, meant for a human
    files: tuple[File, ...] = ()
    stored: Message | None = None  # the message in the history, for an undoable command

    @property
    def turn_id(self) -> int | None:
        """Rows that are tied to this turn go on /undo."""
        return self.stored.turn_id if self.stored else None

    def say(self, text: Text, **values: object) -> Reply:
        return Reply(text(self.context.language, **values))

    def ask_first(self, question: str, args: str | None = None) -> Reply:
        """Ask before what can't be taken back. A yes runs the command again, confirmed."""
        language = self.context.language
        how = _IN_WRITING if self.message.attachments else _HOW_TO_CONFIRM
        text, again = f"{question} {how(language)}", self.args if args is None else args
        return Reply(
            text,
            buttons=(
                Button(label=_YES_LABEL(language), command=CONFIRM_BUTTON),
                Button(label=_NO_LABEL(language), command=CANCEL_BUTTON),
            ),
            asks=Question(
                text=text, stands=CONFIRM_WITHIN, yes=f"/{self.name} {again}".strip(), firm=True
            ),
        )


@dataclass(frozen=True)
class Command:
    """``run`` is part of the transaction that finishes the message, so it happens exactly once."""

    name: str
    description: Text
    run: Callable[[Session, CommandContext], Reply]
    usage: str = ""  # its arguments, as /help shows them
    admin: bool = False
    private: bool = False  # never shown to a group; where it can be hidden, runs as if in private
    chatless: bool = False  # private, but needs no private chat to run in
    erases: bool = False  # it asks first, unless its arguments end in "confirm"
    undoable: bool = False  # the exchange enters the history as a turn
    slow: bool = False  # only reads, and so can run beside the turns
    file_limit: int = 0  # bytes; above 0, files sent with it are fetched for it
    file_suffixes: tuple[str, ...] = ()  # a file whose name ends so runs it, with no command typed
    recognises: Callable[[bytes], bool] = lambda _: True  # such a file, by what it holds
    # What its arguments say that the person means to do, in the first person, for safety to read.
    implies: Callable[[str], str] = lambda _: ""


@dataclass(frozen=True)
class CommandCall:
    """A command that a message asks for."""

    command: Command
    args: str = ""
    confirmed: bool = False
    relayed: bool = False

    def context(
        self, services: Services, context: TurnContext, message: Incoming
    ) -> CommandContext:
        name = self.command.name
        return CommandContext(
            services, context, message, name, self.args, self.confirmed, self.relayed
        )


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
    """To anyone else, an admin's command looks exactly like one that doesn't exist."""
    name, args = parse(line) or ("", "")
    command = commands.get(name)
    if command is None or (command.admin and not admin):
        return refusal(UNKNOWN)
    return CommandCall(command, args, confirmed)
