"""Each reminder is one Due row, which holds its words encrypted."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import bindparam
from sqlmodel import Session, col, or_, select

from core.language.dates.schedule import Schedule, wall_clock
from core.language.dates.written import write_schedule
from core.store.database import plain_rows
from core.store.tables import Chat, Due, Message, Person, Turn
from core.turn import due
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.loading import conversation_of
from core.understanding.agenda import Agenda, AgendaItem
from core.values import Value

KIND, CANCELLED, RUNG = "reminder", "cancelled_reminder", "rung_reminder"
RESTORABLE_FOR, SNOOZABLE_FOR = timedelta(days=1), timedelta(hours=3)
MAX_REMINDERS, MAX_LENGTH = 100, 500

_ROWS = (
    select(Due)
    .where(
        Due.person_id == bindparam("person"),
        or_(Due.kind == bindparam("kind"), Due.kind == bindparam("other")),
    )
    .order_by(col(Due.at), col(Due.id))
)


class Reminder(Value):
    """A stored format."""

    what: str
    schedule: Schedule
    name: str = ""  # in a group: theirs, as that group knows it
    composed: bool = False  # the companion writes a message of its own about ``what``
    rung: int = 0  # counted only for one that is too frequent to go on in a group


@dataclass(frozen=True)
class ReminderEntry:
    key: str
    reminder: Reminder
    chat_id: int
    conversation_id: int


@dataclass(frozen=True)
class ReminderChange:
    """What one request does. It is an Action's ``apply``, which later requests can inspect."""

    context: TurnContext
    removes: tuple[str, ...] = ()  # keys
    adds: tuple[ReminderEntry, ...] = ()
    keeps: tuple[str, ...] = ()  # keys that an edited message still asks for

    def __call__(self, session: Session, message: Message) -> None:
        remove(session, self.context, self.removes, message.turn_id)
        for entry in self.adds:
            named = entry.reminder.model_copy(
                update={"name": message.speaker or entry.reminder.name}
            )
            row = Due(
                kind=KIND,
                key=entry.key,
                at=entry.reminder.schedule.first(self.context.zone),
                chat_id=entry.chat_id,
                conversation_id=entry.conversation_id,
                person_id=self.context.person.id,
                turn_id=message.turn_id,
                payload=named.model_dump(mode="json"),
            )
            session.add(row)
        session.flush()


def plan(
    session: Session, context: TurnContext, reminder: Reminder, key: str, turn_id: int | None
) -> None:
    at, payload = reminder.schedule.first(context.zone), reminder.model_dump(mode="json")
    due.plan(session, context, KIND, at, key=key, payload=payload, turn_id=turn_id)


def note_ring(session: Session, context: TurnContext, job: Due) -> None:
    """Keep the one that has just rung for a few hours, so that it can be snoozed."""
    key, payload = f"{context.chat.id}:{context.person.id}", {**job.payload, "key": job.key}
    until = context.now + SNOOZABLE_FOR
    due.plan(session, context, RUNG, until, key=key, payload=payload, turn_id=job.turn_id)


def _rows(session: Session, person_id: int, kind: str) -> list[Due]:
    return list(session.exec(_ROWS, params={"person": person_id, "kind": kind, "other": ""}))


def _entry(row: Due) -> ReminderEntry:
    reminder = Reminder.model_validate(row.payload)
    return ReminderEntry(row.key, reminder, row.chat_id, row.conversation_id)


def entries(session: Session, person_id: int) -> list[ReminderEntry]:
    """A person's reminders, soonest first."""
    return [_entry(row) for row in _rows(session, person_id, KIND)]


def agenda(session: Session, context: TurnContext, so_far: Agenda) -> Agenda:
    """A group is shown only what was set in it."""

    def item(key: str, row: Due, at: datetime | None = None) -> AgendaItem:
        reminder = Reminder.model_validate(row.payload)
        local = wall_clock(at or reminder.schedule.first(context.zone), context.zone)
        return AgendaItem(key, reminder.what, local, write_schedule(reminder.schedule)[2])

    reminders, rang = [], None
    for row in plain_rows(session, _ROWS, person=context.person.id, kind=KIND, other=RUNG):
        here = row.chat_id == context.chat.id
        if row.kind == KIND and (here or not context.chat.group):
            reminders.append(item(row.key, row))
        elif row.kind == RUNG and here and row.at > context.now:
            rang = item(row.payload["key"], row, row.at - SNOOZABLE_FOR)
    return replace(so_far, reminders=tuple(reminders), rang=rang)


def set_in(session: Session, person_id: int, turn_id: int) -> list[ReminderEntry]:
    """Those that a turn set, and that are still to ring."""
    return [_entry(row) for row in _rows(session, person_id, KIND) if row.turn_id == turn_id]


def was_withdrawn(session: Session, person_id: int, turn_id: int) -> bool:
    """Whether a later turn has lately cancelled or replaced one that this turn set."""
    rows = _rows(session, person_id, CANCELLED)
    return any(row.payload["set_in"] == turn_id != row.turn_id for row in rows)


def remove(
    session: Session, context: TurnContext, keys: tuple[str, ...], turn_id: int | None
) -> None:
    for row in _rows(session, context.person.id, KIND) if keys else ():
        if row.key in keys:
            withdraw(row, context.now, turn_id)


def withdraw(row: Due, now: datetime, turn_id: int | None) -> None:
    """It is kept for a day, tied to the turn that cancelled it, in case that is undone."""
    row.payload = {**row.payload, "set_in": row.turn_id}
    row.kind, row.at, row.turn_id = CANCELLED, now + RESTORABLE_FOR, turn_id
    row.revision += 1


def restore(session: Session, context: TurnContext, turn_id: int) -> None:
    """Bring back what a turn cancelled or replaced."""
    for row in session.exec(select(Due).where(Due.turn_id == turn_id, Due.kind == CANCELLED)).all():
        payload = dict(row.payload)
        set_in = payload.pop("set_in")
        row.turn_id = set_in if set_in and session.get(Turn, set_in) else None
        row.kind, row.payload = KIND, payload
        owner = session.get_one(Person, row.person_id)  # A moderator may have cancelled it.
        zone = owner.zone(context.config.timezone)
        row.at = Reminder.model_validate(payload).schedule.first(zone)
    session.flush()


def rezone(session: Session, _: Services, context: TurnContext) -> None:
    """Keep each reminder at its hour on the person's new clock.

    One whose hour has already gone by there rings now, and not never.
    """
    for row in _rows(session, context.person.id, KIND):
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
