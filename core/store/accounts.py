"""Finding an account or a chat by what its platform calls it. One that is new is made."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from core.delivery.messages import Address
from core.store.database import insert_new
from core.store.tables import Account, Chat, Person

_CHAT = select(Chat).where(
    Chat.platform == bindparam("platform"),
    Chat.chat == bindparam("chat"),
    Chat.thread == bindparam("thread"),
)
_CHATS = select(Chat).where(
    col(Chat.platform).in_(bindparam("platforms", expanding=True)),
    col(Chat.chat).in_(bindparam("chats", expanding=True)),
)
_ACCOUNT = (
    select(Account, Person)
    .join(Person)
    .where(Account.platform == bindparam("platform"), Account.user == bindparam("user"))
)


def account_of(
    session: Session, platform: str, user: str, now: datetime, language: str | None = None
) -> tuple[Account, Person]:
    """The account and its person, who is new if it hasn't been seen before."""
    wanted = {"platform": platform, "user": user}
    if found := session.exec(_ACCOUNT, params=wanted).first():
        return found
    person = Person(created_at=now, language=language or "en")
    session.add(person)
    session.flush()
    if not insert_new(session, Account, {**wanted, "person_id": person.id}):
        session.delete(person)  # On PostgreSQL another unit may have been quicker.
    return session.exec(_ACCOUNT, params=wanted).one()


def linked_accounts(session: Session, person_id: int) -> list[Account]:
    """All of a person's accounts. There is one, unless they have used /link."""
    return list(session.exec(select(Account).where(Account.person_id == person_id)))


def chat_at(
    session: Session, address: Address, user: str, now: datetime, language: str | None = None
) -> Chat:
    """The chat at an address, begun by ``user`` if it is new."""
    place = {"platform": address.platform, "chat": address.chat, "thread": address.thread}
    if chat := session.exec(_CHAT, params=place).first():
        return chat
    owner = None
    if not address.group:
        owner = account_of(session, address.platform, user, now, language)[1].id
    insert_new(session, Chat, {**place, "group": address.group, "person_id": owner})
    return session.exec(_CHAT, params=place).one()


def chats_at(session: Session, addresses: Collection[Address]) -> dict[Address, Chat]:
    """The chats that already exist at these addresses, and maybe their neighbouring threads."""
    wanted = {
        "platforms": list({each.platform for each in addresses}),
        "chats": [each.chat for each in addresses],
    }
    return {chat.address: chat for chat in session.exec(_CHATS, params=wanted)}
