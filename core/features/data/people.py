"""Who ``--user NAME`` is: someone at this machine, or ``telegram:ID`` or ``discord:ID``."""

import re
from datetime import datetime
from typing import Any

from sqlmodel import Session, col, select

from core.delivery.local import NAME as LOCAL
from core.delivery.messages import PLATFORMS, Address
from core.language.text import clean
from core.mood.state import Mood
from core.persona.library import Library
from core.persona.persona import Persona
from core.store.accounts import account_of, chat_at
from core.store.tables import Account, Chat, Conversation
from core.values import LingerError

LONGEST_NAME = 200
_ON_A_PLATFORM = re.compile(rf"({PLATFORMS}) ?: ?(.*)", re.IGNORECASE | re.DOTALL)


def find_account(session: Session, name: str) -> Account | None:
    return session.get(Account, (LOCAL, clean(name))) or session.get(Account, _key(name))


def known_account(session: Session, name: str) -> Account:
    if account := find_account(session, name):
        return account
    raise LingerError(f"Nothing is stored for {name!r}. Check --user and DATA_DIR.")


def open_account(session: Session, name: str, now: datetime) -> tuple[Account, Chat | None]:
    """The account and its private chat, begun if need be. That lets nobody in.

    Discord names a private chat itself, so there is none until they have written there.
    """
    account = find_account(session, name) or account_of(session, *_key(name), now)[0]
    chat = _own_chat(session, account)
    if chat is None and account.platform != "discord":
        address = Address(platform=account.platform, chat=account.user)
        chat = chat_at(session, address, account.user, now)
        if chat.person_id != account.person_id:
            raise LingerError(f"{name!r} is a group. Give --user a person's name.")
    return account, chat


def _own_chat(session: Session, account: Account) -> Chat | None:
    """Even one in which they have blocked the bot."""
    theirs = select(Chat).where(
        Chat.person_id == account.person_id, Chat.platform == account.platform
    )
    return session.exec(theirs.order_by(col(Chat.chat) != account.user, col(Chat.id))).first()


def chats_of(session: Session, account: Account) -> list[Chat]:
    """Its private chats. Only at the machine can a person have two accounts, each a chat's name."""
    here = (Chat.person_id == account.person_id, Chat.platform == account.platform)
    chats = session.exec(select(Chat).where(*here).order_by(col(Chat.id))).all()
    if shares_platform(session, account):
        return [chat for chat in chats if chat.chat == account.user]
    return list(chats)


def shares_platform(session: Session, account: Account) -> bool:
    alike = (Account.person_id == account.person_id, Account.platform == account.platform)
    return len(session.exec(select(Account.user).where(*alike)).all()) > 1


def persona_of(session: Session, library: Library, account: Account) -> Persona:
    """The one that they are talking to."""
    chat = _own_chat(session, account)
    return library.get(chat.persona if chat else None, session)


def conversations_of(session: Session, person_id: int) -> list[Conversation]:
    theirs = select(Conversation).where(Conversation.person_id == person_id)
    return list(session.exec(theirs.order_by(col(Conversation.id))))


def conversation_with(session: Session, person_id: int, persona: str) -> Conversation | None:
    return next((c for c in conversations_of(session, person_id) if c.persona == persona), None)


def open_conversation(
    session: Session, person_id: int, chat: Chat | None, persona: str, mood: Mood, now: datetime
) -> Conversation:
    """Their conversation with a persona, begun in this mood if there is none."""
    begun: dict[str, Any] = {
        "person_id": person_id,
        "persona": persona,
        "created_at": now,
        "mood": mood,
    }
    found = conversation_with(session, person_id, persona) or Conversation(**begun)
    found.chat_id = found.chat_id or (chat.id if chat else None)
    session.add(found)
    return found


def _key(name: str) -> tuple[str, str]:
    name = clean(name)
    if not 0 < len(name) <= LONGEST_NAME:
        raise LingerError(f"--user needs a name of 1 to {LONGEST_NAME} characters.")
    if (found := _ON_A_PLATFORM.fullmatch(name)) is None:
        return LOCAL, name
    platform, user = found[1].lower(), found[2]
    if not (user.isascii() and user.isdigit()):
        raise LingerError(f"--user needs the account's number, as in {platform}:12345.")
    return platform, user
