"""Parting linked accounts. Each gets back what is its own."""

import secrets
from collections.abc import Callable, Sequence
from datetime import datetime

import sqlalchemy as sql
from sqlmodel import Session, col, select

from core.features.data.divide import Parting, divide
from core.features.data.link import NOT_MOVED, Before
from core.features.data.merge_history import hold
from core.features.data.people import chats_of, conversation_with, conversations_of, shares_platform
from core.features.data.rows import referrers, table_of
from core.persona import stored_cards
from core.store.accounts import linked_accounts
from core.store.tables import Account, Chat, Code, Conversation, Message, Person, Spend, Turn
from core.store.tables.cards import StoredCard
from core.store.tables.checkins import Checkin


def part(session: Session, account: Account, stays: Chat, now: datetime) -> None:
    """The account becomes a new person. The person whom it leaves goes on in ``stays``."""
    kept = session.get_one(Person, account.person_id, with_for_update=True)
    # The age holds on both sides, or linking and parting would be a way to take it back.
    new = Person(**kept.model_dump(exclude={"id", "name", "usual_voice", "crisis_at"}))
    session.add(new)
    session.flush()
    if state := session.get(Checkin, kept.id):
        same = state.model_dump(exclude={"person_id", "contact"})
        session.add(Checkin(person_id=new.id, contact=state.contact, **same))
    chats, run = chats_of(session, account), session.connection().execute
    before = Before.model_validate(account.before_link or {})
    parting = Parting(new.id, _telling_apart(session, account, chats), before.linked_at)
    for conversation in conversations_of(session, kept.id):
        hold(session, conversation)
        conversation.version += 1  # A turn that is under way starts again.
        if conversation.chat_id in [chat.id for chat in chats]:
            conversation.chat_id = stays.id
        if theirs := divide(session, conversation, parting):
            theirs.chat_id = chats[0].id if chats else None
            _hand_over_card(session, conversation, theirs, chats)
    for chat in chats:
        chat.person_id, chat.awaiting = new.id, None
    # Or the other side could come back in with a code that it had made beforehand.
    run(sql.delete(Code).where(col(Code.person_id) == kept.id))

    if not shares_platform(session, account):
        groups = select(Conversation.id).join(Chat, col(Chat.id) == Conversation.group_id)
        there = session.exec(groups.where(Chat.platform == account.platform)).all()
        _hand_back(session, there, kept.id, new.id)
    today = session.get(Spend, (now.date(), kept.id))
    if today:  # Parting doesn't reset a daily cap.
        session.add(Spend(**today.model_dump(exclude={"person_id"}), person_id=new.id))
    account.person_id = new.id
    crisis = select(Turn.id).where(Turn.person_id == new.id, Turn.at == kept.crisis_at)
    if kept.crisis_at and session.exec(crisis).first():
        new.crisis_at, kept.crisis_at = kept.crisis_at, None
    session.flush()
    for person in (kept, new):
        _settle(session, person)
    session.flush()
    session.expire_all()


def _telling_apart(
    session: Session, account: Account, chats: Sequence[Chat]
) -> Callable[[int | None, str | None], bool | None]:
    linked = select(Chat.id).where(Chat.person_id == account.person_id)
    by_chat: dict[int | None, bool] = dict.fromkeys(session.exec(linked), False)
    by_chat |= {chat.id: True for chat in chats}
    platforms = [each.platform for each in linked_accounts(session, account.person_id)]
    by_platform: dict[str | None, bool] = {each: each == account.platform for each in platforms}
    if shares_platform(session, account):
        del by_platform[account.platform]
    return lambda chat_id, platform: by_chat.get(chat_id, by_platform.get(platform))


def _hand_over_card(
    session: Session, kept: Conversation, theirs: Conversation, chats: Sequence[Chat]
) -> None:
    """A person's own card goes with the side that talked to it. If both did, each has a copy."""
    own = (StoredCard.persona == kept.persona, StoredCard.person_id == kept.person_id)
    if card := session.exec(select(StoredCard).where(*own)).first():
        theirs.persona = stored_cards.OWN + secrets.token_hex(8)
        copy = card.model_dump(include={"name", "text"})
        session.add(StoredCard(person_id=theirs.person_id, persona=theirs.persona, **copy))
        for chat in chats:
            if chat.persona == kept.persona:
                chat.persona = theirs.persona
        left = select(Message.id).where(Message.conversation_id == kept.id).limit(1)
        if not (kept.turns or session.exec(left).first()):
            session.expunge(kept)
            stored_cards.remove(session, card.persona)


def _settle(session: Session, person: Person) -> None:
    """Give an account that is alone again its own settings, and a persona that it has talked to."""
    accounts = linked_accounts(session, person.id)
    if len(accounts) > 1:
        return
    before = Before.model_validate(accounts[0].before_link or {})
    accounts[0].before_link, person.name, person.usual_voice = None, before.name, None
    state = session.get(Checkin, person.id)
    for name, (own, merged) in before.settings.items():
        holder = person if name in Person.model_fields else state
        if holder and getattr(holder, name) == merged:  # Otherwise it has been set since.
            setattr(holder, name, own)
    said = select(Conversation.persona).join(Message).where(Conversation.person_id == person.id)
    latest = session.exec(said.order_by(col(Message.id).desc()).limit(1)).first()
    for chat in chats_of(session, accounts[0]):
        if chat.persona and not conversation_with(session, person.id, chat.persona):
            chat.persona = latest


def _hand_back(session: Session, groups: Sequence[int], kept_id: int, new_id: int) -> None:
    """What it said in its groups stays its own, to be recalled there and to be erased."""
    run, touched = session.connection().execute, set[int]()
    for column in referrers(table_of(Person)):
        table = column.table
        if "conversation_id" in table.c and table.name not in NOT_MOVED:
            there = (column == kept_id, table.c.conversation_id.in_(groups))
            moved = sql.update(table).where(*there).values({column: new_id})
            touched.update(run(moved.returning(table.c.conversation_id)).scalars())
    anew = {"version": Conversation.version + 1, "erasures": Conversation.erasures + 1}
    run(sql.update(Conversation).where(col(Conversation.id).in_(touched)).values(anew))
    spoke_last = (col(Conversation.id).in_(groups), col(Conversation.speaker_id) == kept_id)
    run(sql.update(Conversation).where(*spoke_last).values(speaker_id=new_id))
