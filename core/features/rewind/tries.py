"""Putting other words in the place of a reply: in the history, among its tries, and on screen."""

from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import delete, update
from sqlmodel import Session, col, select

from core.delivery.messages import Bubble
from core.store.tables import Message, Outbox, Try, Turn
from core.turn import buttons, journal, outbox
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.outcome import Outcome
from core.turn.saying import is_urgent_reply, send_outcome
from core.turn.writes import revise

_UNCONFIRMED = ("story", "play_as", "look_up", "instruct")  # requests with no fixed reply
MOST_TRIES = 20  # of one reply; beyond that the oldest goes


@dataclass(frozen=True)
class Version:
    text: str
    secret: str | None = None


def reply_of(session: Session, turn: Turn) -> Message | None:
    said = select(Message).where(Message.turn_id == turn.id, Message.role == "companion")
    return session.exec(said).first()


def versions(session: Session, reply: Message | None) -> list[Version]:
    """All that the reply has been, oldest first."""
    if reply is None:
        return []
    rows = session.exec(select(Try).where(Try.message_id == reply.id).order_by(col(Try.id)))
    return [Version(row.text, row.secret) for row in rows] or [Version(reply.text, reply.secret)]


def is_safetys(turn: Turn) -> bool:
    """Whether safety had a say in its reply, which then stays on their screen as it was sent."""
    record, verdict = turn.record, turn.record.safety
    serious = record.directive is not None and record.directive.serious
    spoke = verdict is not None and (verdict.action != "allow" or verdict.asks_if_ai)
    return turn.author == "fixed" or serious or spoke or is_urgent_reply(record)


def put_in_place(
    session: Session,
    services: Services,
    context: TurnContext,
    turn: Turn,
    outcome: Outcome,
) -> None:
    """Make the outcome's words the turn's reply. What it said before is kept as a try."""
    old, new = reply_of(session, turn), Version("\n\n".join(outcome.bubbles), outcome.secret)
    tried = versions(session, old)
    if new.text not in (each.text for each in tried):
        tried = [*tried, new][-MOST_TRIES:]
    erasures = context.conversation.erasures + (old is not None)
    excused_at = None if outcome.record.author == "model" else context.conversation.excused_at
    revise(session, context, excused_at=excused_at, last_said_at=context.now, erasures=erasures)
    reply = journal.from_companion(context, turn, outcome.bubbles, outcome.secret)
    if old:  # What rests on its words goes with the row: its tries, and what was remembered.
        reply.recallable &= old.recallable
        session.exec(delete(Message).where(col(Message.id) == old.id))
    session.add(reply)
    session.flush()
    if len(tried) > 1:
        # Only the latest reply can be leafed through, so earlier ones needn't keep their tries.
        session.exec(delete(Try).where(col(Try.conversation_id) == turn.conversation_id))
        ties: dict[str, Any] = {
            "conversation_id": turn.conversation_id,
            "message_id": reply.id,
            "at": context.now,
        }
        session.add_all(Try(**ties, text=each.text, secret=each.secret) for each in tried)

    number = [each.text for each in tried].index(new.text) + 1
    leaves = buttons.leafing("swipe", turn.id, context.conversation.version, number, len(tried))
    under = buttons.under_scene(outcome.record, turn.id, context.conversation.version, leaves)
    shown = _on_screen(session, services, context, turn) if old else ()
    # A draft that was streamed below it is the message that stays. Otherwise the old one is edited.
    placed = {"removes": shown} if outcome.drafts is not None else {"drafts": shown or None}
    sent = replace(outcome, buttons=under, **placed)
    send_outcome(session, services, context.chat, None, sent, turn.id)


def put_in_place_of_greeting(
    session: Session, services: Services, context: TurnContext, greeting: Message, text: str
) -> None:
    """It has no turn, so no tries, and its message on the platform isn't known."""
    revise(session, context, erasures=context.conversation.erasures + 1)
    session.exec(update(Message).where(col(Message.id) == greeting.id).values(text=text))
    outbox.put(session, services, context.chat, "command", [Bubble(text=text, markdown=True)])


def _on_screen(
    session: Session, services: Services, context: TurnContext, turn: Turn
) -> tuple[str, ...]:
    """The messages that show the reply, if they may be changed. A confirmation has to stay."""
    platform = services.platforms.get(context.chat.platform)
    confirmed = any(each.do not in _UNCONFIRMED for each in turn.record.requests)
    stays = is_safetys(turn) or confirmed or turn.author == "reaction"
    if stays or not (platform and platform.abilities.edits):
        return ()
    sent = select(Outbox.utterance, Outbox.message_id).where(
        Outbox.chat_id == context.chat.id,
        Outbox.turn_id == turn.id,
        Outbox.state == "sent",
        Outbox.message_id != "",
    )
    rows = session.exec(sent.order_by(col(Outbox.id))).all()
    return tuple(message_id for utterance, message_id in rows if utterance == rows[-1][0])
