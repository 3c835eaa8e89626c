"""The one transaction that ends a turn: its record, the mood, the history and the bubbles."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import structlog
from sqlmodel import Session

from core.failures import describe
from core.store.tables import Turn
from core.turn import due, journal, notices
from core.turn.commands import CommandCall, CommandContext
from core.turn.context import TurnContext
from core.turn.features import Finished
from core.turn.outcome import InboundMessage, Outcome, Reply
from core.turn.saying import awaited, send_outcome, send_reply
from core.turn.services import Services
from core.turn.writes import change

REGENERATE = "answer"

log = structlog.get_logger()


def commit_turn(
    session: Session,
    services: Services,
    context: TurnContext,
    burst: Sequence[InboundMessage],
    outcome: Outcome,
    errand: CommandCall | None = None,
) -> None:
    """Commit the answer to a burst. An ``errand`` is run here, and its reply ends the answer."""
    last = burst[-1].message
    kept = errand is None or errand.command.undoable
    if not kept:  # "Forget that…" must not write down the very thing to be forgotten.
        outcome = replace(outcome, record=journal.without_words(outcome.record))
    turn = journal.record_turn(
        session, services, context, outcome, _heard(context, outcome), len(burst) + 1
    )
    turn_id = turn.id if kept else None
    messages = [journal.from_person(context, each, turn) for each in burst] if kept else []
    session.add_all(messages)
    journal.note_person(session, context, last, outcome.record)

    replies = []
    if errand:
        call = CommandContext(
            services, context, last, errand.command.name, errand.args, errand.confirmed
        )
        call = replace(call, spoken=outcome.kind == "reply", turn_id=turn_id)
        replies.append(errand.command.run(session, call))
    send_outcome(session, services, context.chat, last, outcome, turn_id, *replies)
    said = [*(() if outcome.owed else outcome.bubbles), *(r.text for r in replies if r.text)]
    if said and kept:
        messages.append(journal.from_companion(context, turn, said))
        session.add(messages[-1])
    if outcome.owed:
        plan_regeneration(session, context, turn, services.clock.now())
    session.flush()

    changes, disclosure = _sitting(services, context, outcome)
    extra = [*outcome.notices, *disclosure]
    if kept:
        asked = any(reply.awaits for reply in replies)
        extra += _after_turn(session, services, Finished(context, turn, burst, messages, asked))
    for notice in extra:
        send_reply(session, services, context.chat, None, "notice", notice)
    if context.chat.group and journal.is_own_crisis(outcome.record):
        changes["crisis_at"] = context.now
    change(session, context.chat, **changes, awaiting=awaited(context, [*replies, *extra]))


def commit_said(
    session: Session, services: Services, context: TurnContext, outcome: Outcome
) -> Turn:
    """Commit something that the companion says unprompted. It enters the history like a reply."""
    turn = journal.record_turn(session, services, context, outcome, {}, 1)
    deliver(session, services, context, outcome, turn)
    return turn


def deliver(
    session: Session, services: Services, context: TurnContext, outcome: Outcome, turn: Turn
) -> None:
    session.add(journal.from_companion(context, turn, outcome.bubbles))
    send_outcome(session, services, context.chat, None, outcome, turn.id)


def plan_regeneration(
    session: Session, context: TurnContext, turn: Turn, at: datetime, **payload: Any
) -> None:
    """Plan to answer a turn again. In a group each person can be owed an answer of their own."""
    key = str(context.person.id) if context.chat.group else ""
    due.plan(session, context, REGENERATE, at, key=key, payload=payload, turn_id=turn.id)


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
    elif outcome.owed or "cap" in outcome.record.fallbacks:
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
    text = disclosure(context.language, name=context.persona.name(context.language))
    return {"sitting_since": since, "disclosed_at": context.now}, [Reply(text)]


def _after_turn(session: Session, services: Services, finished: Finished) -> list[Reply]:
    """A feature that fails is undone and logged, and costs neither the reply nor the others."""
    hooks = [feature.after_turn for feature in services.features if feature.after_turn]
    while hooks:
        said: list[Reply] = []
        savepoint = session.begin_nested()
        try:
            for hook in hooks:
                asked = finished.awaiting or any(reply.awaits for reply in said)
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
