"""An edit of a message that has been answered. It corrects the history, and what was asked for."""

from dataclasses import dataclass, replace
from datetime import timedelta

from sqlalchemy import update
from sqlmodel import Session, col, select

from core.features.checkins.stored import withdraw
from core.features.memory.erasure import amended
from core.features.memory.remember import read_again
from core.features.reminders.setting import left_behind
from core.runtime import inbox
from core.runtime.watcher import InboxWatcher
from core.safety.boundary import is_referral
from core.safety.screen import screen
from core.safety.verdict import Verdict
from core.store import tallies
from core.store.tables import Chat, Conversation, Due, Message, Person, Turn
from core.turn.act import Acted, act, load_agenda, together
from core.turn.commands import parse
from core.turn.commit import REGENERATE
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.loading import conversation_of, load_context
from core.turn.outcome import InboundMessage, Reply
from core.turn.saying import awaited, send_referral, send_reply
from core.turn.screening import names_help, referral, screened
from core.turn.steps import message_to_read
from core.turn.writes import change
from core.understanding.agenda import Agenda
from core.understanding.graph import read
from core.understanding.readers import Readers
from core.understanding.reading import Request

STILL_FRESH = timedelta(minutes=15)
# These replace what the message first asked for. Others, such as a cancellation, would act twice.
_REDONE = ("remind", "change_reminder", "write_to_me", "plan", "remember", "instruct")


@dataclass(frozen=True)
class _Original:
    line: Message
    context: TurnContext
    agenda: Agenda | None  # None if the edit needn't be read for requests
    live: bool  # it is fresh, or a reminder rests on it: so a question about it makes sense


async def see_to_edit(
    services: Services, chat: Chat, person: Person, edit: InboundMessage, watcher: InboxWatcher
) -> None:
    original = await services.store.run(lambda s: _original(s, services, chat, person, edit))
    verdict, requests = (
        await watcher.unless(_read(services, original, edit)) if original else (Verdict(), [])
    )

    def commit(session: Session) -> None:
        inbox.finish(session, [edit])
        if original and (line := session.get(Message, original.line.id)):
            _amend(session, services, original, line, edit, verdict, requests)

    await services.store.run(commit)


def _original(
    session: Session, services: Services, chat: Chat, person: Person, edit: InboundMessage
) -> _Original | None:
    message, conversation = edit.message, conversation_of(session, services, chat)
    theirs = select(Message).where(
        Message.conversation_id == conversation.id,
        Message.person_id == person.id,
        Message.message_id == message.message_id,
    )
    line = session.exec(theirs.order_by(col(Message.id).desc()).limit(1)).first()
    if line is None or not message.text or line.text == message.text:
        return None
    if edit.overtaken and screen(line.text).is_urgent:
        return None  # A later edit of the same message made it a crisis, and that one stands.
    context = load_context(session, services, chat, person, conversation=conversation)
    context = context.speaking(message.text)
    turn = session.get(Turn, line.turn_id) if line.turn_id and not chat.taken_by else None
    if turn is None:
        return _Original(line, context, None, live=False)
    planned = select(Due.id).where(Due.turn_id == turn.id, Due.kind != REGENERATE)
    live = context.now - line.at < STILL_FRESH or session.exec(planned).first() is not None
    reread = live or turn.record.requests
    return _Original(
        line, context, load_agenda(session, services, context) if reread else None, live
    )


async def _read(
    services: Services, original: _Original, edit: InboundMessage
) -> tuple[Verdict, list[Request]]:
    """It is read as of when it was first sent, so that "in ten minutes" means what it did."""
    context, line = original.context, original.line
    if original.agenda is None:
        return await screened(edit.message.text), []
    earlier = sum(number < line.id for number in context.history_ids)
    then = replace(context, history=context.history[:earlier])
    agenda = replace(original.agenda, now=line.at, question=None)
    message = replace(message_to_read(then, agenda, [edit]), edit_of=line.text)
    readers = Readers(services.config, services.models, services.encoder, context.meter())
    judgement, understood = await read(readers, message)
    requests = understood.reading.requests if understood else ()
    at_risk = names_help(judgement.verdict)
    return judgement.verdict, [each for each in requests if each.do in _REDONE and not at_risk]


def _amend(
    session: Session,
    services: Services,
    original: _Original,
    line: Message,
    edit: InboundMessage,
    verdict: Verdict,
    requests: list[Request],
) -> None:
    context, message = original.context, edit.message
    answered = message.addressed or line.turn_id is not None
    new_risk = names_help(verdict) and answered and not _was_referred(session, line)
    allowed, command = verdict.action == "allow", parse(message.text)
    line.text, line.recallable = message.text, line.recallable and allowed
    amended(session, line, context.now.date(), command[1] if command and allowed else "")
    read_again(session, context, line)
    withdraw(session, line)
    changed = update(Conversation).where(col(Conversation.id) == context.conversation.id)
    session.exec(changed.values(erasures=Conversation.erasures + 1))

    if new_risk:
        where = (context.language, context.region, services.rng)
        reply = Reply(referral(verdict, *where, group=context.chat.group))
        send_referral(session, services, context.chat, message, reply.text, verdict, line.turn_id)
        if is_referral(verdict):
            tallies.count(session, tallies.REFERRALS, context.now)
    else:
        acted = _redo(session, services, original, line, edit, requests)
        reply = together([each.action.reply for each in acted if each.action.reply])
        if not reply.text:
            return
        send_reply(session, services, context.chat, message, "reply", reply, line.turn_id)
    change(session, context.chat, awaiting=awaited(context, [reply]))
    # In the history, so that their next message is read as the answer to it.
    said = Message(
        conversation_id=line.conversation_id,
        turn_id=line.turn_id,
        role="companion",
        at=context.now,
        text=reply.text,
        story=context.conversation.story,
        recallable=False,
        own_words=False,
    )
    session.add(said)


def _redo(
    session: Session,
    services: Services,
    original: _Original,
    line: Message,
    edit: InboundMessage,
    requests: list[Request],
) -> list[Acted]:
    if original.agenda is None:
        return []
    given = (original.context, original.agenda, edit.message, requests)
    acted = act(session, services, *given, edits=line.turn_id)
    if dropped := left_behind(session, original.agenda, line, [each.action for each in acted]):
        acted += act(session, services, *given[:3], dropped)
    kept = [each for each in acted if original.live or each.action.status == "done"]
    for each in kept:
        if each.action.apply:
            each.action.apply(session, line)
    return kept


def _was_referred(session: Session, line: Message) -> bool:
    turn = session.get(Turn, line.turn_id) if line.turn_id else None
    verdicts = (screen(line.text), turn.record.safety if turn else None)
    return any(verdict and names_help(verdict) for verdict in verdicts)
