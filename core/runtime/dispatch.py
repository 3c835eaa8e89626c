"""The one pure choice of what a chat sees to next: a crisis, a command, talk, a job or nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile
from typing import Literal

from core.features.access.codes import looks_like_code
from core.language.answers import is_confirmation, without_confirmation, yes_or_no
from core.language.catalogue import Text
from core.language.patterns import words
from core.language.text import fold
from core.store.tables import Chat, Due, Urgency
from core.turn import commands
from core.turn.buttons import is_stamped
from core.turn.commands import CommandCall, look_up, parse, refusal
from core.turn.features import CANCEL_BUTTON, CONFIRM_BUTTON, Command
from core.turn.outcome import InboundMessage

LONGEST_BURST = 20
_ON_THE_LAST_TURN = ("undo", "retry", "edit", "swipe", "continue")

OVERTAKEN = Text(
    "I answered an urgent message before I got to /{name}, so I didn't run it, and nothing was "
    "changed. You can send it again if you still want it."
)


@dataclass(frozen=True)
class SenderRights:
    """Whoever sent the message that is next, and their rights in this chat."""

    person_id: int
    allowed: bool = True
    admin: bool = False
    has_code: bool = False  # they aren't let in yet, but this message is a code that would do it
    has_data: bool = False  # they aren't allowed, but once were


@dataclass(frozen=True)
class Talk:
    """A turn. With ``call``, safety reads a command's words before the command is run."""

    burst: Sequence[InboundMessage]
    call: CommandCall | None = None
    urgent: bool = False  # it holds a crisis, so nothing may hold it up


@dataclass(frozen=True)
class Perceive:
    """Attachments that must become text first. Then the chat is dispatched again."""

    burst: Sequence[InboundMessage]


@dataclass(frozen=True)
class RunCommand:
    message: InboundMessage
    call: CommandCall


@dataclass(frozen=True)
class PassiveMessage:
    """One that gets no turn."""

    message: InboundMessage
    why: Literal["stranger", "overheard", "edit"]


@dataclass(frozen=True)
class RunJob:
    due: Due


@dataclass(frozen=True)
class Erase:
    """The next step of an erasure, so that no turn sees what is half erased."""


NextWork = Talk | Perceive | RunCommand | PassiveMessage | RunJob | Erase


def next_message(waiting: Sequence[InboundMessage]) -> InboundMessage:
    """The oldest crisis, then the oldest answer to the question about suicide, then the oldest."""
    return max(waiting, key=lambda each: each.urgency if each.urgency.goes_first else 0)


def is_crisis(message: InboundMessage) -> bool:
    return message.urgency == Urgency.CRISIS


def dispatch(
    chat: Chat,
    waiting: Sequence[InboundMessage],
    sender: SenderRights | None,
    due: Due | None,
    table: Mapping[str, Command],
    now: datetime,
) -> NextWork | None:
    """A crisis first, then an erasure, then messages in their order, then jobs.

    ``sender`` is ``next_message``'s.
    """
    if chat.erasing and not any(each.urgency.goes_first for each in waiting):
        return Erase()
    if not waiting or sender is None:
        return RunJob(due) if due else None
    first = next_message(waiting)
    message, urgent = first.message, is_crisis(first)
    if not sender.allowed and (urgent or chat.group or not sender.has_code):
        call = None if urgent else _for_own_data(chat, first, sender, table, now)
        return RunCommand(first, call) if call else PassiveMessage(first, "stranger")
    if not urgent and (message.edited or not message.addressed):
        return PassiveMessage(first, "edit" if message.edited else "overheard")

    if call := _command(chat, first, sender, table, now):
        if first.overtaken:
            call = unless_stale(call)
        typed = message.addressed and not (message.edited or is_stamped(message.text))
        if call.command.screened and call.args and typed:
            words = message.model_copy(update={"text": call.args})
            return Talk([replace(first, message=words)], call, urgent)
        # An admin who speaks for the companion may well be asking someone about suicide.
        if first.urgency == Urgency.ORDINARY or call.command.name == "takeover":
            return RunCommand(first, call)
        if not urgent and call.command.erases:  # It is those very words that they want erased.
            return RunCommand(first, call)
        if not urgent and call.command.undoable:
            return Talk([first], call)

    burst = next_burst(waiting)
    if any(map(_unperceived, burst)):
        return Perceive(burst)
    if chat.taken_by not in (None, sender.person_id) and not urgent:
        burst = _with_its_edits(burst)
        said = with_edits(burst)[0].text
        return Talk(burst, CommandCall(table["human"], said, relayed=True))
    return Talk(burst, urgent=urgent)


def _for_own_data(
    chat: Chat,
    first: InboundMessage,
    sender: SenderRights,
    table: Mapping[str, Command],
    now: datetime,
) -> CommandCall | None:
    """What is left to someone who is shut out. None of it needs a model or shows in a group."""
    message = first.message
    if not sender.has_data or message.in_public or message.edited or message.attachments:
        return None
    if (call := _command(chat, first, sender, table, now)) is None:
        return None
    name, args = call.command.name, fold(call.args)
    if (
        name in ("export", "privacy")
        or (name == "forget" and args in words("memory_requests.everything_words"))
        or (name == "persona" and not chat.group and args.startswith("remove "))
        or call.command.description in (commands.CANCELLED, commands.EXPIRED)
    ):
        return unless_stale(call) if first.overtaken else call
    return None


def unless_stale(call: CommandCall) -> CommandCall:
    """For a call that was overtaken. If it could now act on the urgent turn, it only says so."""
    command = call.command
    if not (command.erases or command.name in _ON_THE_LAST_TURN):
        return call
    say_so = refusal(OVERTAKEN, name=command.name).command.run
    return replace(call, command=replace(command, run=say_so, prepare=None, file_limit=0))


def _command(
    chat: Chat,
    first: InboundMessage,
    sender: SenderRights,
    table: Mapping[str, Command],
    now: datetime,
) -> CommandCall | None:
    """The command that a message is by its form. Plain words are for the readers."""
    message, text = first.message, first.message.text
    if message.forwarded:
        return None
    if looks_like_code(text) and not chat.group:
        return look_up(table, f"/start {text}", admin=sender.admin)
    if parse(text):
        call = look_up(table, text, admin=sender.admin)
        args, confirmed = without_confirmation(call.args)
        return replace(call, args=args, confirmed=confirmed) if call.command.erases else call
    if confirmation := _confirmation(chat, first, sender, table, now):
        return confirmation
    if sender.admin and chat.taken_by == sender.person_id and not _answers(chat, text, now):
        return look_up(table, f"/takeover say {text}", admin=True)
    if first.perceived and first.perceived.command:
        return look_up(table, f"/{first.perceived.command}", admin=sender.admin)
    return None


def _answers(chat: Chat, text: str, now: datetime) -> bool:
    """Whether it is a bare yes or no to a question of the program's that is still open."""
    asked = chat.awaiting
    still_open = asked and asked.question.yes and now - asked.at <= asked.question.stands
    return bool(still_open) and yes_or_no(text) is not None


def _confirmation(
    chat: Chat,
    first: InboundMessage,
    sender: SenderRights,
    table: Mapping[str, Command],
    now: datetime,
) -> CommandCall | None:
    """A button of "are you sure?", or the word that it asks for.

    One that comes too late is told so. Taken as talk, it would leave them believing it done.
    """
    message, awaiting = first.message, chat.awaiting
    buttons = (CONFIRM_BUTTON, CANCEL_BUTTON)
    pressed = not message.message_id and message.text in buttons
    if message.attachments or not (pressed or is_confirmation(message.text)):
        return None
    theirs = awaiting if awaiting and awaiting.person_id == sender.person_id else None
    if theirs is None or not theirs.question.firm:
        about_something_else = not pressed and (chat.taken_by or (theirs and theirs.question.text))
        return None if about_something_else else refusal(commands.EXPIRED)
    if now - theirs.at > theirs.question.stands:
        return refusal(commands.EXPIRED)
    if message.text == CANCEL_BUTTON:
        return refusal(commands.CANCELLED)
    return look_up(table, theirs.question.yes, admin=sender.admin, confirmed=True)


def next_burst(waiting: Sequence[InboundMessage]) -> list[InboundMessage]:
    """The messages that are answered together with ``next_message``."""
    if not waiting or not (first := next_message(waiting)).urgency.goes_first:
        return _in_a_row(waiting)

    def can_join(each: InboundMessage) -> bool:
        # What has still to be heard or seen can wait, and so can an edit that takes a crisis back.
        amends = each.message.edited and each.message.message_id == first.message.message_id
        retracts = amends and is_crisis(first) and not is_crisis(each)
        return each is first or not (_unperceived(each) or retracts)

    # A crisis takes along what led up to it. A full list may have a gap just before the crisis.
    whole = list(takewhile(can_join, _in_a_row(waiting)))
    if is_crisis(first) and first in whole and len(waiting) < LONGEST_BURST:
        return whole
    return list(takewhile(can_join, _in_a_row(waiting[waiting.index(first) :])))


def _in_a_row(waiting: Sequence[InboundMessage]) -> list[InboundMessage]:
    """One person's talk in a row, with its edits. Whatever may be a command goes alone."""
    burst = list(waiting[:1])
    if not burst or not is_talk(burst[0]):
        return burst
    for each in waiting[1:]:
        message = each.message
        amends = message.edited and any(message.message_id == b.message.message_id for b in burst)
        if message.user != burst[0].message.user or not (is_talk(each) or amends):
            break
        burst.append(each)
    return burst


def with_edits(burst: Sequence[InboundMessage]) -> list[InboundMessage]:
    """The burst as it now reads. An edit that empties a message leaves it as it was."""
    edits = {each.message.message_id: each.message.text for each in burst if each.message.edited}
    amended = [
        replace(each, message=each.message.model_copy(update={"text": text}))
        if (text := edits.get(each.message.message_id))
        else each
        for each in burst
        if not each.message.edited
    ]
    return amended or list(burst)


def is_talk(each: InboundMessage) -> bool:
    message, text = each.message, each.message.text
    if not message.addressed or message.edited or not message.message_id:  # The last is a button.
        return False
    opens_a_file = each.perceived and each.perceived.command
    return not (parse(text) or looks_like_code(text) or is_confirmation(text) or opens_a_file)


def _unperceived(each: InboundMessage) -> bool:
    return bool(each.message.attachments) and not (each.perceived or each.message.edited)


def _with_its_edits(burst: Sequence[InboundMessage]) -> list[InboundMessage]:
    """The first message, and its edits."""
    first = burst[0].message.message_id
    return [burst[0], *(e for e in burst if e.message.edited and e.message.message_id == first)]
