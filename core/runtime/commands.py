"""Running a command: who may, where it may be answered, and the commit that ends it."""

import contextlib
from dataclasses import replace

import structlog
from sqlmodel import Session

from core.delivery.messages import File, Incoming
from core.delivery.platform import FetchFailed
from core.failures import describe
from core.features.access.codes import find_code
from core.features.access.permissions import private_chat
from core.language.catalogue import Text, noting_untranslated
from core.runtime import inbox
from core.runtime.watcher import InboxWatcher, Preempted
from core.store.database import StoreError
from core.store.record import Record
from core.store.tables import Account, Chat
from core.turn.commands import FAILED, IN_PRIVATE, CommandCall, refusal
from core.turn.commit import commit_turn
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.loading import load_context
from core.turn.outcome import InboundMessage, Outcome, Reply
from core.turn.result import TurnResult
from core.turn.saying import awaited, send_reply
from core.turn.translation import to_translate
from core.turn.writes import VersionConflict, change

TOO_BIG = Text("That file is too big: the limit is {megabytes} MB.")
NOT_FETCHED = Text("I couldn't download that file. Please send it again.")

log = structlog.get_logger()


async def command_for_file(services: Services, message: Incoming) -> str | None:
    """The command that opens a file sent by itself, such as a character card."""
    if message.address.group or message.forwarded:
        return None
    name = message.attachments[0].name.lower()
    for command in services.commands.values():
        if name.endswith(command.file_suffixes):
            with contextlib.suppress(FetchFailed):
                (file,) = await _fetch(services, message, command.file_limit)
                if command.recognises(file.data):
                    return command.name
    return None


async def run_command(
    services: Services,
    context: TurnContext,
    inbound: InboundMessage,
    call: CommandCall,
    watcher: InboxWatcher,
) -> None:
    try:
        await _run(services, context, inbound, call, watcher)
    except (Preempted, VersionConflict, StoreError):
        raise
    except FetchFailed as failure:
        megabytes = call.command.file_limit >> 20
        why = refusal(TOO_BIG, megabytes=megabytes) if failure.too_big else refusal(NOT_FETCHED)
        await _run(services, context, inbound, why, watcher)
    except Exception as error:  # noqa: BLE001 - the edge of a command
        log.error("command failed", command=call.command.name, **describe(error))
        await _run(services, context, inbound, refusal(FAILED), watcher)


async def _run(
    services: Services,
    asked_in: TurnContext,
    inbound: InboundMessage,
    call: CommandCall,
    watcher: InboxWatcher,
) -> None:
    message = inbound.message
    if call.command.moderator or call.command.moderated:
        call = await watcher.unless(call.authorise(services, asked_in, message))
    command = call.command
    context, chat = asked_in, asked_in.chat
    if chat.group and (
        command.private or (command.admin and not (command.moderator or command.public))
    ):
        place = await services.store.run(lambda s: _place(s, services, asked_in, message, call))
        if place is None:
            await _run(services, asked_in, inbound, refusal(IN_PRIVATE), watcher)
            return
        context, chat = place
    files: tuple[File, ...] = ()
    if command.file_limit and message.attachments:
        files = await watcher.unless(_fetch(services, message, command.file_limit))
    if command.prepare:
        call = await watcher.unless(call.prepare(services, context, message))
    given = replace(call.context(services, context, message), files=files)

    def run(session: Session) -> Reply:
        with noting_untranslated() as rendered:
            return to_translate(services, command.run(session, given), rendered)

    ready = None
    if command.slow:
        ready = await watcher.unless(services.store.read(run))

    def commit(session: Session) -> None:
        inbox.finish(session, [inbound])
        if session.get_one(Account, (chat.platform, message.user)).person_id != context.person.id:
            raise VersionConflict  # It was linked or unlinked meanwhile.

        if command.undoable and ready is None:
            mood = context.mood
            record = Record(mood_before=mood, mood=mood, arc_before=context.arc, author="command")
            result = TurnResult(context, Outcome("command", record, context.arc), call=call)
            commit_turn(session, services, [inbound], result)
            return
        reply = ready or run(session)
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
    call: CommandCall,
) -> tuple[TurnContext, Chat] | None:
    """For what a group must not see: where to run it, and the chat to answer in."""
    command, own = call.command, private_chat(session, context.person.id, context.chat.platform)
    if not command.private:  # An admin's command is about the group, though not for its eyes.
        chat = context.chat if message.private_token else own
        return (context, chat) if chat else None
    if not message.private_token:
        if code := find_code(session, services, call.args):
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
