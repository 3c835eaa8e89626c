"""What a chat command is, and how a message is recognised as one."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

from sqlmodel import Session

from core.delivery.messages import Button, File, Incoming
from core.language.answers import CONFIRM, is_firm_yes, yes_or_no
from core.language.catalogue import Text
from core.language.text import fold
from core.turn.context import TurnContext
from core.turn.outcome import Reply
from core.turn.services import Services

CONFIRM_WITHIN = timedelta(minutes=10)

_SLASH = re.compile(r"[/／]([a-z][a-z0-9_]{0,31})(?:@\w+)?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)
_CONFIRMED = re.compile(rf"(?:^|\s){CONFIRM}$", re.IGNORECASE)
_YES_LABEL, _NO_LABEL = Text("Confirm"), Text("Cancel")
_HOW_TO_CONFIRM = Text("Say “confirm” to go ahead.")
_IN_WRITING = Text("To go ahead, type “confirm”.")
_EXPIRED = Text("That question has run out, so nothing was changed.")
_CANCELLED = Text("Left as it was.")


@dataclass(frozen=True)
class CommandContext:
    services: Services
    context: TurnContext
    message: Incoming
    name: str
    args: str = ""
    confirmed: bool = False
    spoken: bool = False  # in plain words, not with a slash
    files: tuple[File, ...] = ()
    turn_id: int | None = None  # of an undoable command: rows tied to it go on /undo

    def say(self, text: Text, **values: object) -> Reply:
        return Reply(text(self.context.language, **values))

    def ask_first(self, question: str, args: str | None = None) -> Reply:
        """Ask before what can't be taken back. A yes runs the command again, confirmed."""
        language = self.context.language
        how = _IN_WRITING if self.message.attachments else _HOW_TO_CONFIRM
        return Reply(
            f"{question} {how(language)}",
            buttons=(
                Button(label=_YES_LABEL(language), command="confirm"),
                Button(label=_NO_LABEL(language), command="cancel"),
            ),
            awaits=(self.name, self.args if args is None else args),
            confirms=True,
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
    erases: bool = False  # a trailing "confirm" is taken off its arguments
    undoable: bool = False  # the exchange enters the history as a turn
    slow: bool = False  # only reads, and so can run beside the turns
    file_limit: int = 0  # bytes; above 0, files sent with it are fetched for it
    opens: tuple[str, ...] = ()  # a file whose name ends so runs it, with no command typed
    recognises: Callable[[bytes], bool] = lambda _: True  # such a file, by what it holds
    # Finds it in plain words, and returns its arguments. It is given the state that the command
    # was awaiting an answer to, if any. Pure and cheap: it sees every message.
    hears: Callable[[TurnContext, str, str | None], str | None] | None = None
    # What else such a message says, which may deserve an answer too. For undoable commands.
    leaves: Callable[[str], str] = lambda _: ""
    # What its arguments say that the person means to do, in the first person, for safety to read.
    implies: Callable[[str], str] = lambda _: ""


@dataclass(frozen=True)
class CommandCall:
    """A command that a message asks for."""

    command: Command
    args: str = ""
    confirmed: bool = False

    @property
    def plan(self) -> str:
        return self.command.implies(self.args)


_CANCEL = Command("cancel", _NO_LABEL, lambda _, call: call.say(_CANCELLED))
_TOO_LATE = Command("cancel", _NO_LABEL, lambda _, call: call.say(_EXPIRED))


def parse(text: str) -> tuple[str, str] | None:
    found = _SLASH.fullmatch(text)
    return (found[1].lower(), found[2] or "") if found else None


def typed(command: Command, args: str) -> CommandCall:
    if command.erases and (found := _CONFIRMED.search(args)):
        return CommandCall(command, args[: found.start()].strip(), confirmed=True)
    return CommandCall(command, args)


def answered(
    services: Services, context: TurnContext, text: str, *, pressed: bool
) -> CommandCall | None:
    """The command that a yes or no to "are you sure?" comes to.

    A yes that may mean something else gets the question again, and one that is too late is told
    so. Taken as talk, it would leave them believing that the thing was done.
    """
    answer, asked = yes_or_no(text), context.chat.awaiting
    if answer is None:
        return None
    pressed = pressed and text in ("confirm", "cancel")
    asked = asked if asked and asked.person_id == context.person.id else None
    by_name = pressed or re.match(CONFIRM, fold(text)) is not None
    if not (asked and asked.confirms):
        for_another = not pressed and (asked or context.chat.taken_by)
        return CommandCall(_TOO_LATE) if by_name and not for_another else None
    said_at = context.conversation.last_said_at
    interrupted = said_at is not None and said_at > asked.at  # by a check-in, say
    if context.now - asked.at > CONFIRM_WITHIN:
        meant = by_name or (answer and not interrupted and not context.chat.taken_by)
        return CommandCall(_TOO_LATE) if meant else None
    if answer and (command := services.commands.get(asked.command)):
        return CommandCall(command, asked.state, by_name or (is_firm_yes(text) and not interrupted))
    return CommandCall(_CANCEL)


def spoken(services: Services, context: TurnContext, text: str) -> CommandCall | None:
    """A command in plain words. The one that is awaiting an answer hears the message first."""
    awaiting = context.chat.awaiting
    theirs = awaiting and awaiting.person_id == context.person.id
    # Only a voice note's yes gets this far. It could be misheard, so it is asked for in writing.
    confirming = awaiting and theirs and awaiting.confirms and not context.chat.group
    if confirming and (errand := answered(services, context, text, pressed=False)):
        return replace(errand, confirmed=False)
    open_to_them = awaiting and theirs and not awaiting.confirms
    states = {awaiting.command: awaiting.state} if awaiting and open_to_them else {}
    for command in sorted(services.commands.values(), key=lambda c: c.name not in states):
        barred = (command.admin and not context.admin) or (command.private and context.chat.group)
        if command.hears and not barred:
            args = command.hears(context, text, states.get(command.name))
            if args is not None:
                return CommandCall(command, args)
    return None
