"""Running a command: who may, where it may be answered, and the commit that ends it."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

import structlog
from sqlmodel import Session

from core.delivery.messages import File, Incoming
from core.delivery.platform import FetchFailed
from core.failures import describe
from core.features.access.permissions import find_code, looks_like_code, private_chat
from core.language.catalogue import Text
from core.runtime import inbox
from core.safety.boundary import is_referral
from core.safety.verdict import Verdict
from core.store.database import StoreError
from core.store.record import Record
from core.store.tables import Account, Chat
from core.turn.commands import Command, CommandCall, CommandContext, answered, parse, typed
from core.turn.commit import commit_turn
from core.turn.context import TurnContext, load_context
from core.turn.outcome import InboundMessage, Outcome
from core.turn.saying import awaited, send_reply
from core.turn.screening import is_crisis, screened
from core.turn.services import Services
from core.turn.writes import VersionConflict, change

UNKNOWN = Text("I don't know that command. /help lists the ones I do.")
IN_PRIVATE = Text("That one is for a private chat with me.")
FAILED = Text("That didn't work, and nothing was changed. Please try again.")
TOO_BIG = Text("That file is too big: the limit is {megabytes} MB.")
NOT_FETCHED = Text("I couldn't download that file. Please send it again.")

log = structlog.get_logger()


def _refusal(text: Text, **values: object) -> CommandCall:
    return CommandCall(Command("refusal", text, lambda _, call: call.say(text, **values)))


async def asked_for(
    services: Services, context: TurnContext, heard: InboundMessage
) -> CommandCall | None:
    """The command that a message is, other than in plain words. A crisis is never one."""
    message, text = heard.message, heard.message.text
    if message.forwarded:
        return None
    if looks_like_code(text) and not context.chat.group and "start" in services.commands:
        return _look_up(services, context, "start", text)
    if command := parse(text):
        # An admin who speaks for the companion may well be asking someone about suicide.
        unread = context.admin and command[0] == "takeover"
        errand = _look_up(services, context, *command)
        verdict = Verdict() if unread else await screened(command[1])
        # An undoable command's doubtful words get their turn through is_worrying.
        doubtful = is_referral(verdict) and not (errand.command.undoable or errand.command.erases)
        return None if doubtful or verdict.action == "crisis_support" else errand
    if not message.attachments and (
        answer := answered(services, context, text, pressed=not message.message_id)
    ):
        return answer
    if context.admin and context.chat.taken_by == context.person.id:
        return _look_up(services, context, "takeover", f"say {text}")
    if not heard.perceived and _openers(services, message) and not await is_crisis(text):
        for opener in _openers(services, message):
            with contextlib.suppress(FetchFailed):
                (file,) = await _fetch(services, message, opener.file_limit)
                if opener.recognises(file.data):
                    return _look_up(services, context, opener.name, "")
    return None


async def is_worrying(errand: CommandCall) -> bool:
    """Whether words that a command would keep are such that a turn must read them first."""
    return errand.command.undoable and (
        is_referral(await screened(errand.args)) or await is_crisis(errand.plan)
    )


def before_any(services: Services, burst: Sequence[InboundMessage]) -> Sequence[InboundMessage]:
    """A burst ends before a code, a button or a file that may be a command of its own."""
    for index, heard in enumerate(burst[1:], 1):
        message = heard.message
        if looks_like_code(message.text) or _openers(services, message) or not message.message_id:
            return burst[:index]
    return burst


def _openers(services: Services, message: Incoming) -> list[Command]:
    if message.address.group or not message.attachments:
        return []
    name = message.attachments[0].name.lower()
    return [command for command in services.commands.values() if name.endswith(command.opens)]


def _look_up(services: Services, context: TurnContext, name: str, args: str) -> CommandCall:
    """To anyone else, an admin's command looks exactly like one that doesn't exist."""
    command = services.commands.get(name)
    if command is None or (command.admin and not context.admin):
        return _refusal(UNKNOWN)
    return typed(command, args)


async def run_command(
    services: Services, context: TurnContext, heard: InboundMessage, errand: CommandCall
) -> None:
    try:
        await _run(services, context, heard, errand)
    except (VersionConflict, StoreError):
        raise
    except FetchFailed as failure:
        megabytes = errand.command.file_limit >> 20
        refusal = (
            _refusal(TOO_BIG, megabytes=megabytes) if failure.too_big else _refusal(NOT_FETCHED)
        )
        await _run(services, context, heard, refusal)
    except Exception as error:  # noqa: BLE001 - the edge of a command
        log.error("command failed", command=errand.command.name, **describe(error))
        await _run(services, context, heard, _refusal(FAILED))


async def _run(
    services: Services, asked_in: TurnContext, heard: InboundMessage, errand: CommandCall
) -> None:
    command, message = errand.command, heard.message
    context, chat = asked_in, asked_in.chat
    if chat.group and (command.private or command.admin):
        place = await services.store.run(lambda s: _place(s, services, asked_in, message, errand))
        if place is None:
            await _run(services, asked_in, heard, _refusal(IN_PRIVATE))
            return
        context, chat = place
    files = await _fetch(services, message, command.file_limit) if command.file_limit else ()
    call = CommandContext(
        services, context, message, command.name, errand.args, errand.confirmed, files=files
    )
    ready = None
    if command.slow:
        ready = await services.store.read(lambda session: command.run(session, call))

    def commit(session: Session) -> None:
        inbox.finish(session, [heard])
        if session.get_one(Account, (chat.platform, message.user)).person_id != context.person.id:
            raise VersionConflict  # It was linked or unlinked meanwhile.

        if command.undoable and ready is None:
            mood = context.mood
            record = Record(mood_before=mood, mood=mood, arc_before=context.arc, author="command")
            commit_turn(
                session, services, context, [heard], Outcome("command", record, context.arc), errand
            )
            return
        reply = ready or command.run(session, call)
        if chat.id == asked_in.chat.id:
            send_reply(session, services, chat, message, "command", reply)
        else:
            send_reply(session, services, chat, None, "command", replace(reply, buttons=()))
        change(session, asked_in.chat, awaiting=awaited(asked_in, [reply]))

    await services.store.run(commit)


def _place(
    session: Session,
    services: Services,
    context: TurnContext,
    message: Incoming,
    errand: CommandCall,
) -> tuple[TurnContext, Chat] | None:
    """For what a group must not see: where to run it, and the chat to answer in."""
    command, own = errand.command, private_chat(session, context.person.id, context.chat.platform)
    if not command.private:  # An admin's command is about the group, though not for its eyes.
        chat = context.chat if message.private_token else own
        return (context, chat) if chat else None
    if not message.private_token:
        if code := find_code(session, services, errand.args):
            session.delete(code)  # The whole group has seen it.
        return None
    if own:
        return load_context(
            session, services, own, context.person, admin=context.admin
        ), context.chat
    return (context, context.chat) if command.chatless else None


async def _fetch(services: Services, message: Incoming, limit: int) -> tuple[File, ...]:
    platform = services.platforms[message.address.platform]
    return tuple(
        [
            File(
                kind="document", name=attachment.name, data=await platform.fetch(attachment, limit)
            )
            for attachment in message.attachments[:1]
        ]
    )
