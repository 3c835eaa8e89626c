"""The one transaction that ends a turn: its record, the mood, the history and the bubbles."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import structlog
from sqlmodel import Session

from core.delivery.messages import Incoming
from core.failures import describe
from core.language.catalogue import noting_untranslated
from core.store.tables import Message, Turn
from core.turn import due, journal, notices
from core.turn.act import together
from core.turn.commands import CommandCall
from core.turn.context import TurnContext
from core.turn.features import Finished, Services
from core.turn.outcome import InboundMessage, Outcome, Reply
from core.turn.result import TurnResult
from core.turn.saying import awaited, send_outcome, send_reply
from core.turn.translation import plan_translation, to_translate
from core.turn.writes import change
from core.understanding.quotes import holds

REGENERATE = "answer"

log = structlog.get_logger()


def commit_turn(
    session: Session, services: Services, burst: Sequence[InboundMessage], result: TurnResult
) -> None:
    """Commit the answer to a burst, and do what its requests asked for."""
    context, outcome, last = result.context, result.outcome, burst[-1].message
    calls = [call for call in (result.call, *(each.call for each in result.acted)) if call]
    # These run last and outside the turn, since they may erase it or its whole conversation.
    lasting = [call for call in calls if not call.command.undoable]
    kept = _for_the_history(burst, result)
    private = kept != list(burst)
    if private:
        outcome = replace(outcome, record=journal.without_words(outcome.record))
    turn = journal.record_turn(
        session, services, context, outcome, _heard(context, outcome), len(kept) + 1
    )
    messages = [journal.from_person(context, each, turn) for each in kept]
    session.add_all(messages)
    journal.note_person(session, context, last, outcome.record)

    with noting_untranslated() as rendered:
        replies = _apply(session, services, result, last, messages)
    words = () if outcome.regenerate or private else outcome.bubbles
    if kept and (said := [*words, *filter(None, [together(replies).text])]):
        messages.append(journal.from_companion(context, turn, said, outcome.secret))
        session.add(messages[-1])
    if outcome.regenerate and not private:
        plan_regeneration(session, context, turn, services.clock.now())
    if outcome.translation_follows:
        plan_translation(session, result, turn, last)
    session.flush()

    changes, disclosure = _sitting(services, context, outcome)
    extra = [*outcome.notices, *disclosure]
    if kept:
        asked = bool(lasting) or any(reply.asks for reply in replies)
        extra += _after_turn(session, services, Finished(context, turn, kept, messages, asked))
    with noting_untranslated() as more:
        replies += [
            call.command.run(session, call.context(services, context, last)) for call in lasting
        ]

    fixed = [to_translate(services, together(replies), rendered + more)] if replies else []
    turn_id = turn.id if kept and not any(call.command.erases for call in lasting) else None
    # A bare yes or no to a command's question gets that command's answer.
    confirms = calls and not outcome.bubbles and {e.request.do for e in result.acted} == {"answer"}
    sent = replace(outcome, kind="command") if confirms else outcome
    send_outcome(session, services, context.chat, last, sent, turn_id, fixed)
    for notice in extra:
        send_reply(session, services, context.chat, None, "notice", notice)
    if context.chat.group and journal.is_own_crisis(outcome.record):
        changes["crisis_at"] = context.now
    directive = outcome.record.directive
    calm = not fixed and directive is not None and not directive.serious
    change(session, context.chat, **changes, awaiting=awaited(context, [*fixed, *extra], calm=calm))


def _for_the_history(burst: Sequence[InboundMessage], result: TurnResult) -> list[InboundMessage]:
    """A command in plain words is left out like a typed one, unless more was said and answered.

    "Forget that…" is always left out, or it would write down the very thing to be forgotten. Of
    such a message only its other requests are kept.
    """
    if result.call:
        return list(burst) if result.call.command.undoable else []
    silent = not result.outcome.bubbles
    commands = [(each.request.quote, each.call.command) for each in result.acted if each.call]
    hidden = [quote for quote, does in commands if does.erases or (silent and not does.undoable)]
    others = [each.request.quote for each in result.acted if each.request.quote not in hidden]
    # A quotation that runs over two messages is in neither, and then none is kept as it was.
    scattered = any(not any(holds(each.words, quote) for each in burst) for quote in hidden)
    kept = []
    for each in burst:
        if not (scattered or any(holds(each.words, quote) for quote in hidden)):
            kept.append(each)
        elif text := " … ".join(quote for quote in others if holds(each.words, quote)):
            message = each.message.model_copy(update={"text": text})
            kept.append(replace(each, message=message, perceived=None))
    return kept


def _apply(
    session: Session,
    services: Services,
    result: TurnResult,
    incoming: Incoming,
    messages: Sequence[Message],
) -> list[Reply]:
    """Do all that /undo can take back, each tied to the message that asked for it."""

    def run(call: CommandCall, stored: Message) -> Reply:
        given = replace(call.context(services, result.context, incoming), stored=stored)
        return call.command.run(session, given)

    if not messages or not (result.acted or result.call):
        return [each.action.reply for each in result.acted if each.action.reply]
    session.flush()
    replies = []
    for each in result.acted:
        stored = next((m for m in messages if holds(m.text, each.request.quote)), messages[-1])
        if each.action.apply:
            each.action.apply(session, stored)
        if each.action.reply:
            replies.append(each.action.reply)
        if each.call and each.call.command.undoable:
            replies.append(run(each.call, stored))
    if result.call and result.call.command.undoable:
        replies.append(run(result.call, messages[-1]))
    return replies


def commit_said(
    session: Session, services: Services, context: TurnContext, outcome: Outcome
) -> Turn:
    """Commit something that the companion says unprompted. It enters the history like a reply."""
    turn = journal.record_turn(session, services, context, outcome, {}, 1)
    deliver(session, services, context, outcome, turn)
    return turn


def commit_continuation(
    session: Session, services: Services, context: TurnContext, outcome: Outcome
) -> None:
    """Commit what they asked it to go on with. That counts as talk, though they wrote nothing."""
    counted = {"turns": context.conversation.turns + 1, "last_heard_at": context.now}
    turn = journal.record_turn(session, services, context, outcome, counted, 1)
    deliver(session, services, context, outcome, turn)
    changes, disclosure = _sitting(services, context, outcome)
    for notice in disclosure:
        send_reply(session, services, context.chat, None, "notice", notice)
    change(session, context.chat, **changes)


def deliver(
    session: Session, services: Services, context: TurnContext, outcome: Outcome, turn: Turn
) -> None:
    session.add(journal.from_companion(context, turn, outcome.bubbles, outcome.secret))
    send_outcome(session, services, context.chat, None, outcome, turn.id)


def plan_regeneration(
    session: Session, context: TurnContext, turn: Turn, at: datetime, **payload: Any
) -> None:
    """Plan to answer a turn again."""
    key = regeneration_key(context)
    due.plan(session, context, REGENERATE, at, key=key, payload=payload, turn_id=turn.id)


def regeneration_key(context: TurnContext) -> str:
    """In a group each person can have one waiting."""
    return str(context.person.id) if context.chat.group else ""


def _heard(context: TurnContext, outcome: Outcome) -> dict[str, Any]:
    """What changes in a conversation because someone has spoken in it."""
    changes: dict[str, Any] = {
        "chat_id": context.chat.id,
        "speaker_id": context.person.id,
        "turns": context.conversation.turns + 1,
        "last_heard_at": context.now,
    }
    if outcome.record.safety and outcome.record.safety.about_other:
        changes["worried_at"] = context.now
    if outcome.record.author == "model":
        changes["excused_at"] = None
    elif outcome.regenerate:
        changes["excused_at"] = context.now
    return changes


def _sitting(
    services: Services, context: TurnContext, outcome: Outcome
) -> tuple[dict[str, Any], list[Reply]]:
    """The changes to the chat's clock, and the notice that it is an AI if that is due."""
    chat, verdict = context.chat, outcome.record.safety
    since = notices.sitting_start(
        chat.sitting_since, context.conversation.last_heard_at, context.now
    )
    disclosure = notices.disclosure(chat.disclosed_at, since, context.now)
    if disclosure is None or chat.taken_by:
        return {"sitting_since": since}, []
    if verdict and verdict.category == "self_harm":
        disclosure = notices.I_AM_AN_AI
    language = (verdict and verdict.language) or context.language
    text = disclosure(language, name=context.persona.name(context.language))
    return {"sitting_since": since, "disclosed_at": context.now}, [Reply(text)]


def _after_turn(session: Session, services: Services, finished: Finished) -> list[Reply]:
    """A feature that fails is undone and logged, and costs neither the reply nor the others."""
    hooks = [feature.after_turn for feature in services.features if feature.after_turn]
    while hooks:
        said: list[Reply] = []
        savepoint = session.begin_nested()
        try:
            for hook in hooks:
                asked = finished.awaiting or any(reply.asks for reply in said)
                said += hook(session, services, replace(finished, awaiting=asked))
                session.flush()
        except Exception as error:  # noqa: BLE001
            log.error("feature failed after a turn", **describe(error))
            hooks.remove(hook)
            # If this fails too, the transaction itself is lost, and none of the turn may be kept.
            savepoint.rollback()
        else:
            savepoint.commit()
            return said
    return []
