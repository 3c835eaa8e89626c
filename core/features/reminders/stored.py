"""Each reminder is one Due row, which holds its words encrypted."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from sqlmodel import Session, col, or_, select

from core.language.dates.schedule import Schedule
from core.store.tables import Chat, Due, Turn
from core.turn import due
from core.turn.context import TurnContext, conversation_of
from core.turn.services import Services
from core.values import Value

KIND, CANCELLED = "reminder", "cancelled_reminder"
RESTORABLE_FOR = timedelta(days=1)
MAX_REMINDERS, MAX_LENGTH = 100, 500


class Reminder(Value):
    """A stored format."""

    what: str
    schedule: Schedule
    name: str = ""  # in a group: theirs, as that group knows it


@dataclass(frozen=True)
class ReminderEntry:
    key: str
    reminder: Reminder


def add(
    session: Session,
    context: TurnContext,
    reminder: Reminder,
    *,
    key: str = "",
    turn_id: int | None = None,
) -> str:
    key, at = key or secrets.token_hex(6), reminder.schedule.first(context.zone)
    payload = reminder.model_dump(mode="json")
    due.plan(session, context, KIND, at, key=key, payload=payload, turn_id=turn_id)
    return key


def _rows(session: Session, person_id: int) -> list[Due]:
    rows = select(Due).where(Due.person_id == person_id, Due.kind == KIND)
    return list(session.exec(rows.order_by(col(Due.at), col(Due.id))))


def entries(session: Session, person_id: int, chat_id: int | None = None) -> list[ReminderEntry]:
    """A person's reminders, soonest first: all of them, or those set in one chat."""
    return [
        ReminderEntry(row.key, Reminder.model_validate(row.payload))
        for row in _rows(session, person_id)
        if chat_id in (None, row.chat_id)
    ]


def remove(session: Session, context: TurnContext, keys: list[str], turn_id: int | None) -> None:
    """They are kept for a day, tied to the turn that cancelled them, in case that is undone."""
    for row in _rows(session, context.person.id):
        if row.key in keys:
            row.payload = {**row.payload, "set_in": row.turn_id}
            row.kind, row.at, row.turn_id = CANCELLED, context.now + RESTORABLE_FOR, turn_id
            row.revision += 1


def restore(session: Session, context: TurnContext, turn_id: int) -> None:
    """Bring back what a turn cancelled or replaced."""
    for row in session.exec(select(Due).where(Due.turn_id == turn_id, Due.kind == CANCELLED)).all():
        payload = dict(row.payload)
        set_in = payload.pop("set_in")
        row.turn_id = set_in if set_in and session.get(Turn, set_in) else None
        row.kind, row.payload = KIND, payload
        row.at = Reminder.model_validate(payload).schedule.first(context.zone)
    session.flush()


def rezone(session: Session, _: Services, context: TurnContext) -> None:
    """Keep each reminder at its hour on the person's new clock.

    One whose hour has already gone by there rings now, and not never.
    """
    for row in _rows(session, context.person.id):
        row.at = Reminder.model_validate(row.payload).schedule.first(context.zone)
        row.revision += 1


@contextmanager
def spared(session: Session, services: Services, context: TurnContext) -> Iterator[None]:
    """Around the deletion of conversations: their reminders pass to those that follow them."""
    here = or_(Due.conversation_id == context.conversation.id, Due.person_id == context.person.id)
    rows = {
        row.id: row.model_dump(exclude={"id", "turn_id", "conversation_id"})
        for row in session.exec(select(Due).where(here, Due.kind == KIND))
    }
    yield
    session.flush()
    for lost in sorted(rows.keys() - session.exec(select(Due.id).where(col(Due.id).in_(rows)))):
        chat = session.get_one(Chat, rows[lost]["chat_id"], populate_existing=True)
        session.add(Due(**rows[lost], conversation_id=conversation_of(session, services, chat).id))
