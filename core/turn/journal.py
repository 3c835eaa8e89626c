"""What a turn leaves in the store: its record, its lines of history, and news of the person."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import insert
from sqlmodel import Session

from core.delivery.messages import Incoming
from core.safety.boundary import is_referral
from core.store import tallies
from core.store.record import Record
from core.store.tables import Audit, Message, Person, Turn
from core.turn.context import HISTORY_KEPT, HISTORY_LIMIT, TurnContext
from core.turn.features import Services
from core.turn.outcome import InboundMessage, Outcome
from core.turn.writes import change, revise

_AUDIT = insert(Audit)


def record_turn(
    session: Session,
    services: Services,
    context: TurnContext,
    outcome: Outcome,
    changes: dict[str, Any],
    new_lines: int,
) -> Turn:
    record, emotion = outcome.record, outcome.record.emotion
    if len(context.history_ids) + new_lines >= HISTORY_LIMIT:
        changes = {**changes, "history_from": context.history_ids[-HISTORY_KEPT:][0]}
    revise(session, context, mood=record.mood, arc=outcome.arc, last_said_at=context.now, **changes)
    turn = Turn(
        conversation_id=context.conversation.id,
        person_id=context.person.id,
        at=context.now,
        kind=outcome.kind,
        platform=context.chat.platform,
        origin_id=context.chat.id,
        route=record.route.name if record.route else None,
        intent=record.intent.primary if record.intent else None,
        emotion=emotion.primary if emotion else None,
        valence=emotion.valence if emotion else None,
        intensity=emotion.intensity if emotion else None,
        variant=record.variant,
        author=record.author,
        latency_ms=round(record.timings_ms.get("turn", record.timings_ms.get("generate", 0))),
        tokens=record.usage.input_tokens + record.usage.output_tokens,
        record=record,
    )
    session.add(turn)
    session.flush()
    if emotion or outcome.kind == "reply":
        entry = {"conversation_id": turn.conversation_id, "turn_id": turn.id, "at": context.now}
        entry |= {"source": "", "action": "inferred", "detail": {}}
        if emotion:
            detail = emotion.model_dump(include={"primary", "intensity", "confidence"})
            entry |= {"source": emotion.source, "detail": detail}
        session.connection().execute(_AUDIT, entry)
    verdict = record.safety
    if verdict and (is_referral(verdict) or context.arc.watch.pauses_for(verdict, context.now)):
        tallies.count(session, tallies.REFERRALS, services.clock.now())
    return turn


def without_words(record: Record) -> Record:
    emotion = record.emotion and record.emotion.model_copy(update={"cue": "", "secondary": ()})
    return record.model_copy(update={"emotion": emotion, "recalled": (), "heard": None})


def is_own_crisis(record: Record) -> bool:
    verdict = record.safety
    return verdict is not None and verdict.action == "crisis_support" and not verdict.about_other


def note_person(session: Session, context: TurnContext, message: Incoming, record: Record) -> None:
    person: Person = context.person
    change(
        session,
        person,
        name=message.name or person.name,
        language=context.language,
        minor=person.minor or bool(record.safety and record.safety.says_minor),
        crisis_at=context.now if is_own_crisis(record) else person.crisis_at,
    )


def from_person(context: TurnContext, inbound: InboundMessage, turn: Turn) -> Message:
    return Message(
        conversation_id=turn.conversation_id,
        turn_id=turn.id,
        person_id=context.person.id,
        role="person",
        at=min(inbound.message.at, context.now),
        speaker=inbound.message.name if context.chat.group else None,
        text=inbound.text,
        story=context.conversation.story,
        message_id=inbound.message.message_id,
        recallable=_recallable(context, turn),
        own_words=inbound.text == inbound.words and not inbound.unasked,
    )


def from_companion(
    context: TurnContext, turn: Turn, bubbles: Sequence[str], secret: str | None = None
) -> Message:
    return Message(
        conversation_id=turn.conversation_id,
        turn_id=turn.id,
        role="companion",
        at=context.now,
        text="\n\n".join(bubbles),
        secret=secret,
        story=context.conversation.story,
        # What a tool returned is a stranger's word, so memory never reads a reply that rests on it.
        recallable=_recallable(context, turn) and not turn.record.tools,
        own_words=False,
    )


def _recallable(context: TurnContext, turn: Turn) -> bool:
    """A story has a memory of its own."""
    return turn.author not in ("fixed", "reaction") and turn.kind != "command" and not context.story
