"""Who may talk to the companion, and where."""

from collections.abc import Sequence

from sqlalchemy import bindparam
from sqlalchemy.orm import object_session
from sqlmodel import Session, col, select

from core.config import Config
from core.delivery.local import NAME as LOCAL
from core.delivery.messages import Incoming
from core.store.tables import Account, Admission, Chat, Conversation, Message
from core.turn.features import Services

OWNER = "me"  # Whoever is at the machine is let in, and under this name is an admin.
EVERYWHERE = "everywhere"  # in Account.blocked_in
ROLE_MARK = "@"

_ADMISSIONS = select(Admission.place, Admission.allowed).where(
    Admission.platform == bindparam("platform"),
    col(Admission.place).in_(bindparam("places", expanding=True)),
)


def is_admin(config: Config, account: Account) -> bool:
    owner = (account.platform, account.user) == (LOCAL, OWNER)
    return owner or account.admin or account.id in config.admins.split(",")


def is_blocked(account: Account, chat: Chat) -> bool:
    scopes = account.blocked_in or ()
    return EVERYWHERE in scopes or (chat.group and chat.community in scopes)


def is_allowed(
    config: Config, account: Account, chat: Chat, roles: Sequence[str] | None = None
) -> bool:
    """Whether they may talk in this chat, with these roles or else their last. An admin may."""
    if is_admin(config, account):
        return True
    if is_blocked(account, chat):
        return False
    if chat.group:
        roles = (account.roles or {}).get(chat.community, ()) if roles is None else roles
        session = object_session(account)
        assert isinstance(session, Session)
        if (decided := admission(session, chat, roles)) is not None:
            return decided
        if is_listed(config, chat, roles):
            return True
    return is_let_in(config, account)


def may_write_to(
    session: Session, config: Config, chat: Chat, person_id: int, roles: Sequence[str] = ()
) -> bool:
    """Whether this person may still get a reminder or a check-in in this chat."""
    if chat.group and admission(session, chat, roles) is False:  # Not even an admin may.
        return False
    theirs = accounts_on(session, chat.platform, person_id)
    return any(is_allowed(config, each, chat, roles) for each in theirs)


def accounts_on(session: Session, platform: str, person_id: int) -> Sequence[Account]:
    theirs = (Account.person_id == person_id, Account.platform == platform)
    return session.exec(select(Account).where(*theirs)).all()


def admission(session: Session, chat: Chat, roles: Sequence[str] = ()) -> bool | None:
    """What /allow has decided for a group, if anything. The narrowest decision holds."""
    by_role = (role_place(chat.server, each) for each in roles)
    places = list(filter(None, (chat.chat, chat.parent, *by_role, chat.server)))
    rows = session.connection().execute(_ADMISSIONS, {"platform": chat.platform, "places": places})
    decided = {row.place: row.allowed for row in rows}
    return next((decided[place] for place in places if place in decided), None)


def role_place(server: str, role: str) -> str:
    """A role, as an ``Admission.place``."""
    return f"{server}{ROLE_MARK}{role}"


def is_listed(config: Config, chat: Chat, roles: Sequence[str] = ()) -> bool:
    """Whether ALLOW names this group, what it is part of, or one of these roles."""
    ids = filter(None, (chat.chat, chat.parent, chat.server, *roles))
    return not {f"{chat.platform}:{each}" for each in ids}.isdisjoint(config.allow.split(","))


def meet(config: Config, account: Account, chat: Chat, message: Incoming) -> bool:
    """Whether a message's sender is allowed. Nothing is noted of one who never was."""
    allowed, known = is_allowed(config, account, chat, message.roles), account.roles or {}
    if chat.group and (allowed or chat.community in known):
        last = known.get(chat.community)
        roles = (last or []) if message.roles is None else sorted(message.roles)
        if roles != last:
            account.roles = {**known, chat.community: roles}
    if allowed and message.handle and message.handle != account.handle:
        account.handle = message.handle
    return allowed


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
