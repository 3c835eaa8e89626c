"""Who may talk to the companion, and where."""

from collections.abc import Iterable

from sqlalchemy import bindparam
from sqlalchemy.orm import object_session
from sqlmodel import Session, col, select

from core.config import Config
from core.delivery.local import NAME as LOCAL
from core.delivery.messages import Incoming
from core.language.catalogue import Text
from core.store.tables import Account, Admission, Chat, Conversation, Message
from core.turn.features import Services

OWNER = "me"  # Whoever is at the machine is let in, and under this name is an admin.
EVERYWHERE = "everywhere"  # in Account.blocked_in

_ADMISSIONS = select(Admission.place, Admission.allowed).where(
    Admission.platform == bindparam("platform"),
    col(Admission.place).in_(bindparam("places", expanding=True)),
)

BLOCKED = Text("You've been blocked, so I can't talk with you here.")
OWN_DATA = Text(
    "In a private chat, /export gives you a copy of what I keep about you, and "
    "/forget everything erases it."
)
TURNED_AWAY = Text(
    "This is a private AI companion. If you have a code, send it here; or ask whoever runs it "
    "to let in {account}."
)


def is_admin(config: Config, account: Account) -> bool:
    owner = (account.platform, account.user) == (LOCAL, OWNER)
    return owner or account.admin or account.id in config.admins.split(",")


def is_blocked(account: Account, chat: Chat) -> bool:
    scopes = account.blocked_in or ()
    return EVERYWHERE in scopes or (chat.group and chat.community in scopes)


def is_allowed(config: Config, account: Account, chat: Chat) -> bool:
    """Whether they may talk in this chat. An admin always may."""
    if is_admin(config, account):
        return True
    if is_blocked(account, chat):
        return False
    if chat.group:
        session = object_session(account)
        if isinstance(session, Session) and (decided := admission(session, chat)) is not None:
            return decided
        roles = (account.roles or {}).get(chat.community, ())
        if _listed(config, chat, (*_places(chat), *roles)):
            return True
    return is_let_in(config, account)


def may_ring(session: Session, config: Config, chat: Chat, person_id: int) -> bool:
    """Whether this person's reminder is still wanted in this chat."""
    theirs = select(Account).where(
        Account.person_id == person_id, Account.platform == chat.platform
    )
    accounts = session.exec(theirs).all()
    if not chat.group:
        return not any(is_blocked(each, chat) for each in accounts)
    shut = admission(session, chat) is False
    return not shut and any(is_allowed(config, each, chat) for each in accounts)


def admission(session: Session, chat: Chat) -> bool | None:
    """What /allow has decided for a group, if anything."""
    rows = session.connection().execute(
        _ADMISSIONS, {"platform": chat.platform, "places": _places(chat)}
    )
    decided = {row.place: row.allowed for row in rows}
    return next((decided[place] for place in _places(chat) if place in decided), None)


def _places(chat: Chat) -> list[str]:
    """The narrowest first."""
    return list(filter(None, (chat.chat, chat.parent, chat.server)))


def _listed(config: Config, chat: Chat, ids: Iterable[str]) -> list[str]:
    named = config.allow.split(",")
    return sorted(each for each in ids if f"{chat.platform}:{each}" in named)


def meet(config: Config, account: Account, chat: Chat, message: Incoming) -> bool:
    """Whether a message's sender is allowed. What it tells of them is kept only if they are."""
    known = account.roles or {}
    roles = known.get(chat.community, [])
    if message.roles is not None:
        roles = _listed(config, chat, message.roles)
    if chat.group and roles != known.get(chat.community, []):
        account.roles = known = {**known, chat.community: roles}
    if not is_allowed(config, account, chat):
        return False
    if chat.group and chat.community not in known:
        account.roles = {**known, chat.community: roles}
    if message.handle and message.handle != account.handle:
        account.handle = message.handle
    return True


def has_data(session: Session, account: Account) -> bool:
    """Whether they were ever let in, and so have something to export or erase."""
    said = select(Message.id).where(Message.person_id == account.person_id)
    talks = select(Conversation.id).where(Conversation.person_id == account.person_id)
    stored = (session.exec(each.limit(1)).first() for each in (said, talks))
    return bool(account.roles or account.blocked_in or any(stored))


def move(session: Session, platform: str, old: str, new: str) -> None:
    """A group has a new id, and takes its admission and its blocks along."""
    if (decided := session.get(Admission, (platform, old))) and not session.get(
        Admission, (platform, new)
    ):
        decided.place = new
    blocked = select(Account).where(
        Account.platform == platform, col(Account.blocked_in).is_not(None)
    )
    for account in session.exec(blocked).all():
        if old in (scopes := account.blocked_in or ()):
            account.blocked_in = sorted({new if each == old else each for each in scopes})


def is_let_in(config: Config, account: Account) -> bool:
    """In its own right, or while linked to an account that is."""
    if has_own_right(config, account):
        return True
    session, linked = object_session(account), Account.person_id == account.person_id
    accounts = session.scalars(select(Account).where(linked)).all() if session else ()
    return any(has_own_right(config, each) for each in accounts)


def has_own_right(config: Config, account: Account) -> bool:
    known = account.platform == LOCAL or account.invited or is_admin(config, account)
    return known or not {"everyone", account.id}.isdisjoint(config.allow.split(","))


def admin_accounts(session: Session, config: Config) -> list[tuple[str, str]]:
    """Each admin's platform and user id, whether listed in the settings or paired."""
    listed = [entry.partition(":")[::2] for entry in config.admins.split(",") if entry]
    paired = session.exec(select(Account.platform, Account.user).where(Account.admin)).all()
    return sorted({*listed, *((platform, user) for platform, user in paired)})


def unclaimed(session: Session, services: Services) -> list[str]:
    """The platforms that have no admin. The pairing code works once on each."""
    claimed = {platform for platform, _ in admin_accounts(session, services.config)}
    return [platform for platform in services.platforms if platform not in claimed]


def admin_chats(session: Session, config: Config) -> list[Chat]:
    """The private chats in which admins can be reached."""
    keys = [*admin_accounts(session, config), (LOCAL, OWNER)]
    accounts = filter(None, (session.get(Account, key) for key in keys))
    return list(filter(None, (private_chat(session, a.person_id, a.platform) for a in accounts)))


def private_chat(session: Session, person_id: int, platform: str) -> Chat | None:
    theirs = (Chat.person_id == person_id, Chat.platform == platform, Chat.reachable)
    return session.exec(select(Chat).where(*theirs).order_by(col(Chat.id)).limit(1)).first()
