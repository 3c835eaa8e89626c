"""Parting linked accounts. The private history can't be told apart again, so one side keeps it."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sql
from sqlmodel import Session, col, select

from core.features.data.link import NOT_MOVED
from core.features.data.rows import referrers, table_of
from core.store.tables import Account, Chat, Code, Conversation, Due, Person, Spend

# What protects them, and what a crisis line or a reminder needs, holds on both sides.
_CARRIED = {"language", "language_fixed", "timezone", "region", "minor", "crisis_at"}


def chats_of(session: Session, account: Account) -> list[Chat]:
    """Its private chats. Only at the machine can a person have two accounts, each a chat's name."""
    here = (Chat.person_id == account.person_id, Chat.platform == account.platform)
    chats = session.exec(select(Chat).where(*here)).all()
    if _shares_platform(session, account):
        return [chat for chat in chats if chat.chat == account.user]
    return list(chats)


def part(session: Session, account: Account, stays: Chat, now: datetime) -> None:
    """The account becomes a new person, with only its own part in groups."""
    kept = session.get_one(Person, account.person_id, with_for_update=True)
    new = Person(created_at=now, **kept.model_dump(include=_CARRIED))
    session.add(new)
    session.flush()
    chats, run = [chat.id for chat in chats_of(session, account)], session.connection().execute

    # A turn that is under way in the parted chat starts again, without the history.
    theirs = sql.update(Conversation).where(col(Conversation.person_id) == kept.id)
    run(theirs.values(version=Conversation.version + 1))
    run(theirs.where(col(Conversation.chat_id).in_(chats)).values(chat_id=stays.id))
    run(sql.update(Due).where(col(Due.chat_id).in_(chats)).values(chat_id=stays.id))
    afresh = {"person_id": new.id, "persona": None, "awaiting": None}
    run(sql.update(Chat).where(col(Chat.id).in_(chats)).values(afresh))
    # Or the other side could come back in with a code that it had made beforehand.
    run(sql.delete(Code).where(col(Code.person_id) == kept.id))

    if not _shares_platform(session, account):
        groups = select(Conversation.id).join(Chat, col(Chat.id) == Conversation.group_id)
        there = session.exec(groups.where(Chat.platform == account.platform)).all()
        _hand_back(session, there, kept.id, new.id)
    today = session.get(Spend, (now.date(), kept.id))
    if today:  # Parting doesn't reset a daily cap.
        session.add(Spend(day=today.day, person_id=new.id, tokens=today.tokens))
    account.person_id = new.id
    session.flush()
    session.expire_all()


def _shares_platform(session: Session, account: Account) -> bool:
    alike = (Account.person_id == account.person_id, Account.platform == account.platform)
    return len(session.exec(select(Account.user).where(*alike)).all()) > 1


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
