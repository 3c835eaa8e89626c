"""Making one person of two, when their accounts are linked."""

from datetime import datetime
from typing import Any

import sqlalchemy as sql
from pydantic import Field
from sqlmodel import Session, col, select

from core.features.data.merge_history import IN_ORDER, hold, in_prompt, merge_history
from core.features.data.merge_values import merge_checkins, merge_conversation, merge_person
from core.features.data.people import chats_of, conversations_of
from core.features.data.rows import referrers, table_of
from core.store.accounts import linked_accounts
from core.store.tables import Chat, Conversation, Due, Message, Person, Spend, Turn
from core.store.tables.cards import StoredCard
from core.store.tables.checkins import Checkin
from core.values import Value

# These go with the absorbed side. A person's place in an experiment follows from their id.
NOT_MOVED = ("checkin", "code", "enrolment", "memoryprogress")


class Before(Value):
    """What an account gets back when it is parted. A stored format."""

    linked_at: datetime | None = None
    name: str = ""
    # Those that the link changed, each as it was and as it became.
    settings: dict[str, tuple[Any, Any]] = Field(default_factory=dict)


def absorb(session: Session, kept_id: int, other_id: int, now: datetime) -> None:
    """All that was the other's becomes the kept person's. Rights are each account's own."""
    locked = {
        n: session.get_one(Person, n, with_for_update=True) for n in sorted((kept_id, other_id))
    }
    own = {n: (person.name, _settings(session, n)) for n, person in locked.items()}
    merge_person(locked[kept_id], locked[other_id])
    if theirs := session.get(Checkin, other_id):
        state = session.get(Checkin, kept_id) or Checkin(person_id=kept_id)
        merge_checkins(state, theirs)
        session.add(state)
    merged = _settings(session, kept_id)
    for person_id, (name, settings) in own.items():
        changed = {k: (was, merged[k]) for k, was in settings.items() if was != merged[k]}
        _mark_as_own(session, person_id, Before(linked_at=now, name=name, settings=changed))
    _add_spending(session, kept_id, other_id)
    _share_cards(session, kept_id, other_id)

    # The side that asked for the code is the one that they have been using.
    choices = select(Chat.persona).where(
        col(Chat.person_id).in_((kept_id, other_id)), col(Chat.persona).is_not(None)
    )
    persona = session.exec(choices.order_by(col(Chat.person_id) != kept_id)).first()

    by_persona = {each.persona: each for each in conversations_of(session, kept_id)}
    for other in conversations_of(session, other_id):
        if other.persona in by_persona:
            _merge(session, by_persona[other.persona], other)
    run = session.connection().execute
    # A turn that is under way as the absorbed person must start again, in a group too.
    spoke_in = select(Message.conversation_id).where(Message.person_id == other_id)
    touched = (col(Conversation.person_id) == other_id) | col(Conversation.id).in_(spoke_in)
    anew = {"version": Conversation.version + 1, "erasures": Conversation.erasures + 1}
    run(sql.update(Conversation).where(touched).values(anew))
    run(
        sql.update(Conversation)
        .where(col(Conversation.speaker_id) == other_id)
        .values(speaker_id=kept_id)
    )
    run(sql.update(Chat).where(col(Chat.person_id) == other_id).values(awaiting=None))
    _hand_over(session, table_of(Person), kept_id, other_id)
    run(sql.update(Chat).where(col(Chat.person_id) == kept_id).values(persona=persona))


def _settings(session: Session, person_id: int) -> dict[str, Any]:
    person = session.get_one(Person, person_id)
    state = session.get(Checkin, person_id) or Checkin(person_id=person_id)
    chosen = ("language", "language_fixed", "timezone", "region", "voice")
    values = {name: getattr(person, name) for name in chosen}
    return values | {"opted_in": state.opted_in, "quiet": state.quiet}


def _mark_as_own(session: Session, person_id: int, before: Before) -> None:
    """Whatever doesn't yet say which account it came from is told now, while that is certain."""
    account, *more = linked_accounts(session, person_id)
    if more:
        return
    account.before_link = before.model_dump(mode="json")
    own = select(Conversation.id).where(Conversation.person_id == person_id)
    for chat in chats_of(session, account)[:1]:
        for table, unmarked in ((Turn, sql.true()), (Message, col(Message.turn_id).is_(None))):
            rows = (col(table.conversation_id).in_(own), col(table.origin_id).is_(None), unmarked)
            session.connection().execute(sql.update(table).where(*rows).values(origin_id=chat.id))


def _hand_over(session: Session, table: sql.Table, kept_id: int, other_id: int) -> None:
    """Point everything at the kept row, and delete the other."""
    session.flush()
    run = session.connection().execute
    for column in referrers(table):
        if column.table.name not in NOT_MOVED:
            run(sql.update(column.table).where(column == other_id).values({column: kept_id}))
    run(sql.delete(table).where(table.c.id == other_id))
    session.expire_all()


def _merge(session: Session, kept: Conversation, other: Conversation) -> None:
    hold(session, kept)
    hold(session, other)
    run = session.connection().execute
    prompt_lines = len(in_prompt(session, kept)) + len(in_prompt(session, other))
    newcomers = {
        t.name: run(sql.select(t.c.id).where(t.c.conversation_id == other.id)).scalars().all()
        for t in IN_ORDER
    }
    # Both may have the same job planned, which needs doing once. Reminders' keys are random.
    planned = select(Due.kind, Due.key).where(Due.conversation_id == kept.id)
    twice = sql.tuple_(col(Due.kind), col(Due.key)).in_(session.exec(planned).all())
    run(sql.delete(Due).where(col(Due.conversation_id) == other.id, twice))
    merge_conversation(kept, other)
    kept.turns += other.turns
    _hand_over(session, table_of(Conversation), kept.id, other.id)
    merge_history(session, kept, newcomers, prompt_lines=prompt_lines)


def _share_cards(session: Session, kept_id: int, other_id: int) -> None:
    """The same card, sent from both sides, is one persona."""
    cards = session.exec(
        select(StoredCard).where(col(StoredCard.person_id).in_((kept_id, other_id)))
    ).all()
    kept = {card.text: card.persona for card in cards if card.person_id == kept_id}
    for card in cards:
        if card.person_id == other_id and card.text in kept:
            for table in (Conversation, Chat):
                same = sql.update(table).where(col(table.persona) == card.persona)
                session.exec(same.values(persona=kept[card.text]))
            session.delete(card)


def _add_spending(session: Session, kept_id: int, other_id: int) -> None:
    """Linking doesn't reset a daily cap."""
    for spent in session.exec(select(Spend).where(Spend.person_id == other_id)).all():
        total = session.get(Spend, (spent.day, kept_id)) or Spend(
            day=spent.day, person_id=kept_id, tokens=0
        )
        total.tokens, total.output = total.tokens + spent.tokens, total.output + spent.output
        session.add(total)
        session.delete(spent)
