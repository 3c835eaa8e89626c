"""Reading and writing what check-ins rest on."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Any

from sqlalchemy import bindparam, delete, update
from sqlmodel import Session, col, select

from core.config import Config
from core.features.access.permissions import may_write_to
from core.features.checkins.gates import Hold, holding
from core.features.checkins.notes import Noticed, is_stale
from core.features.checkins.occasions import Reason
from core.features.checkins.plan import plan
from core.features.checkins.quiet import QuietHours
from core.features.checkins.situation import Situation
from core.mood.state import Mood, Temperament
from core.mood.tables import HALF_LIFE_HOURS
from core.store.checkins import HardMoment, Kept, Note, Plan
from core.store.database import get, plain_rows
from core.store.tables import Chat, Conversation, Due, Message, Person
from core.store.tables.checkins import Checkin, Followup
from core.turn import due
from core.turn.context import TurnContext
from core.turn.features import Services

KIND, NUDGE = "checkin", "nudge"
SULKS_ABOVE = 0.5  # the intensity of anger or jealousy at which it starts no small talk
_FOLLOWUPS = (
    select(Followup)
    .where(Followup.conversation_id == bindparam("conversation"))
    .order_by(col(Followup.id))
)


@dataclass(frozen=True)
class Status:
    """What happens next if the person says nothing more."""

    hold: Hold | None  # the gate that is shut at this moment
    at: datetime | None  # None when nothing will be sent
    reason: Reason | None


def state_of(session: Session, person_id: int) -> Checkin:
    """The person's row. A new one is stored only if it is added to the session."""
    return get(session, Checkin, person_id) or Checkin(person_id=person_id)


def quiet_hours(state: Checkin, config: Config) -> QuietHours:
    start, end = (state.quiet or config.quiet_hours).split("-")
    return QuietHours(time.fromisoformat(start), time.fromisoformat(end))


def switch(session: Session, context: TurnContext, *, on: bool) -> Checkin:
    state = state_of(session, context.person.id)
    state.opted_in, state.asked_at = on, state.asked_at or context.now
    if on:
        contact = state.contact.hearing(context.now, context.zone)
        state.contact = contact.model_copy(update={"space": None})
        look_again(session, context, context.now)
    else:  # "Stop messaging me" means the look back too.
        state.contact = state.contact.model_copy(update={"looks_back": False})
        session.exec(delete(Due).where(*_planned_for(context.person.id)))
    session.add(state)
    return state


def switch_look_back(session: Session, context: TurnContext, *, on: bool) -> None:
    state = state_of(session, context.person.id)
    contact = state.contact
    if on:
        contact = contact.hearing(context.now, context.zone)
        state.asked_at = state.asked_at or context.now
        look_again(session, context, context.now)
    state.contact = contact.model_copy(update={"looks_back": on})
    session.add(state)


def look_again(session: Session, context: TurnContext, at: datetime) -> None:
    """Wake the job at ``at``. It then works out afresh whether, when and why to write."""
    due.plan(session, context, KIND, at)


def reconsider(session: Session, _: Services, context: TurnContext) -> None:
    """Something that the plan rests on has changed, such as the person's time zone."""
    sooner = update(Due).where(*_planned_for(context.person.id))
    session.exec(sooner.values(at=context.now, revision=Due.revision + 1))


def _planned_for(person_id: int) -> tuple[Any, ...]:
    return col(Due.person_id) == person_id, col(Due.kind) == KIND


def _followups(session: Session, conversation_id: int) -> list[Followup]:
    return list(session.exec(_FOLLOWUPS, params={"conversation": conversation_id}))


def notes_of(session: Session, conversation_id: int) -> tuple[Note, ...]:
    rows = plain_rows(session, _FOLLOWUPS, conversation=conversation_id)
    return tuple(row.kept.note for row in rows if not row.replaced_by)


def plans_told(session: Session, conversation_id: int) -> list[Plan]:
    """Also those that are off, or whose outcome is known."""
    notes = (row.kept.note for row in _followups(session, conversation_id))
    return [note for note in notes if isinstance(note, Plan)]


def keep(session: Session, context: TurnContext, noticed: Noticed, message: Message) -> None:
    """Store what a message added or called off, and let go of what is long past."""
    conversation_id = context.conversation.id
    rows = _followups(session, conversation_id)
    current = [row for row in rows if not row.replaced_by]
    # One message can tell of two exams, so what it has just added is never dropped by it.
    own = {row.kept.note.key for row in current if row.message_id == message.id}
    # Mending a typo in an old message doesn't bring back what has since been called off.
    over = {
        row.kept.note.key
        for row in rows
        if row.message_id == message.id and row.replaced_by not in (None, message.turn_id)
    }
    added = tuple(note for note in noticed.added if note.key not in over)
    noticed = Noticed(added, tuple(set(noticed.dropped) - own))
    after = noticed.applied_to([row.kept.note for row in current])
    renewed = {note.key for note in noticed.added}
    for row in rows:
        note = row.kept.note
        spare = row.replaced_by not in (None, message.turn_id)  # one is enough for an /undo
        if (spare and note.key in renewed) or is_stale(note, context.now):
            session.delete(row)
        elif not row.replaced_by and (note.key in renewed or note not in after):
            row.replaced_by = message.turn_id
    session.add_all(
        Followup(conversation_id=conversation_id, message_id=message.id, kept=Kept(note=note))
        for note in noticed.added
    )


def withdraw(session: Session, message: Message) -> None:
    """A message has been edited, so the plans and dates from its old text go."""
    for row in _followups(session, message.conversation_id):
        standing = row.message_id == message.id and not row.replaced_by
        if standing and not isinstance(row.kept.note, HardMoment):
            session.delete(row)
    session.flush()


def drop_plans_told(
    session: Session, conversation_id: int, start: datetime, end: datetime, turn_id: int
) -> None:
    """Call off the plans from messages sent in this stretch. Undoing the turn restores them."""
    told = (
        select(Followup)
        .join(Message, col(Message.id) == Followup.message_id)
        .where(Followup.conversation_id == conversation_id, col(Message.at).between(start, end))
    )
    for row in session.exec(told):
        if isinstance(row.kept.note, Plan) and not row.replaced_by:
            row.replaced_by = turn_id


def situation_of(
    session: Session, services: Services, chat: Chat, person: Person, conversation: Conversation
) -> Situation:
    config, state = services.config, state_of(session, person.id)
    tomorrow = datetime.combine(services.clock.now().date() + timedelta(days=1), time(), UTC)
    temperament = services.personas.get(conversation.persona, session).temperament
    return Situation(
        state.contact,
        notes_of(session, conversation.id),
        zone=person.zone(config.timezone),
        quiet=quiet_hours(state, config),
        seed=str(person.id),
        opted_in=state.opted_in,
        minor=person.minor,
        group=chat.group,
        reachable=chat.reachable and (chat.group or may_write_to(session, config, chat, person.id)),
        taken_over=chat.taken_by is not None,
        spent_until=None if services.budget.has_room(session, person.id) else tomorrow,
        sulks_until=_cooled(conversation.mood, temperament),
        idle=timedelta(hours=config.checkin_idle_hours),
        daily_cap=config.checkins_per_day,
        concerns=conversation.arc.watch.concerns,
    )


def _cooled(mood: Mood, temperament: Temperament) -> datetime | None:
    if mood.state not in ("angry", "jealous") or mood.intensity <= SULKS_ABOVE:
        return None
    hours = temperament.half_life_hours.get(mood.state, HALF_LIFE_HOURS[mood.state])
    return mood.as_of + timedelta(hours=hours * math.log2(mood.intensity / SULKS_ABOVE))


def next_checkin(session: Session, services: Services, conversation_id: int) -> Status | None:
    """For admins and the dashboard. None for a group, or a conversation that has no chat."""
    conversation = session.get(Conversation, conversation_id)
    if conversation is None or conversation.person_id is None or conversation.chat_id is None:
        return None
    chat = session.get_one(Chat, conversation.chat_id)
    person = session.get_one(Person, conversation.person_id)
    return status(session, services, chat, person, conversation)


def status(
    session: Session, services: Services, chat: Chat, person: Person, conversation: Conversation
) -> Status:
    situation = situation_of(session, services, chat, person, conversation)
    now = services.clock.now()
    coming = plan(situation, now)
    if coming is None:
        return Status(holding(situation, now), None, None)
    return Status(holding(situation, now), coming.at, coming.occasion.reason)
