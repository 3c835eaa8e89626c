"""Whom a command's WHO means: an account, a mention, a name that fits only one, or a reply."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import func
from sqlmodel import Session, col, select

from core.delivery.local import NAME as LOCAL
from core.delivery.messages import PLATFORMS, Mention, MentionKind
from core.language.catalogue import Text
from core.language.text import fold
from core.store.accounts import account_of
from core.store.tables import Account, Chat, Conversation, Message, Person
from core.turn.features import CommandContext
from core.turn.outcome import Reply

MOST_LISTED = 10
_ID = re.compile(rf"({PLATFORMS}) ?: ?(-?[0-9]{{1,20}})")

NOT_UNDERSTOOD = Text(
    "I don't know who that is, so I did nothing. Reply to their message, mention them, or give "
    "their name or an account such as {platform}:12345."
)
SEVERAL = Text("That fits more than one, so I did nothing. Mention them, or give the account.")


@dataclass(frozen=True)
class Who:
    """A person or a group."""

    id: str  # as a command takes it, such as telegram:123
    name: str = ""
    account: Account | None = None  # None for a group, and for someone who has never written
    chats: Sequence[Chat] = ()  # a group's: itself and its topics, or all of a server's channels
    kind: MentionKind = "user"  # of a mention that nothing is known about
    outsider: bool = False  # the command came from a group that they have no part in

    @property
    def user(self) -> str:
        """The platform's own id."""
        return self.id.partition(":")[2]

    @property
    def label(self) -> str:
        name = " ".join(self.name.split())
        return f"{name} ({self.id})" if name else self.id


def resolve(
    session: Session,
    call: CommandContext,
    words: str,
    *,
    groups: bool = False,
    unseen: bool = False,
) -> Who | Reply | None:
    """All of ``words`` must name exactly one, or the result is the refusal to send.

    With no words it is the member whose message they replied to, or else None. Only an admin
    can name someone from outside this group. With ``unseen``, what is mentioned need never have
    been heard from.
    """
    message, wanted = call.message, _plain(words)
    if not wanted and not (message.replies_to and call.context.chat.group):
        return None
    known = people(session, call)
    if groups:
        # An anonymous admin on Telegram has the id of the group, and the group is meant.
        known = list(
            {who.id: who for who in (*known, *all_groups(session, call.context.chat))}.values()
        )
    mentioned = [m for m in message.mentions if wanted == _plain(m.name) and m.id != m.name]
    if not wanted and message.replies_to:
        mentioned = [message.replies_to]
    platform = message.address.platform
    if exact := _ID.fullmatch(wanted):
        platform = exact[1]
        picked = [each for each in message.mentions if each.id == exact[2]]
        mentioned, unseen = picked or [Mention(id=exact[2])], unseen and bool(picked)
    if mentioned:
        names = {f"{platform}:{each.id}": each.name for each in mentioned}
        found = [who for who in known if who.id in names]
        if len(names) > 1:
            return call.say(SEVERAL)
        if not found and unseen and (groups or mentioned[0].kind == "user"):
            account = session.get(Account, (platform, mentioned[0].id))
            found = [Who(*names.popitem(), account, kind=mentioned[0].kind)]
    else:
        found = _named(known, wanted)
        # The Sam that a group knows may never have written, and another Sam may have, in private.
        if unseen and len(found) == 1 and found[0].outsider and found[0].account:
            found = _named([replace(found[0], name="")], wanted)
    if len(found) == 1:
        return found[0]
    if not found:
        return call.say(NOT_UNDERSTOOD, platform="telegram" if platform == LOCAL else platform)
    listed = () if message.in_public else (who.label for who in found[:MOST_LISTED])
    return Reply("\n".join([SEVERAL(call.context.language), *listed]))


def resolve_before(
    session: Session,
    call: CommandContext,
    keywords: Collection[str],
    *,
    groups: bool = False,
) -> tuple[Who | Reply | None, str]:
    """For /block and /allow: a WHO and perhaps a keyword. A name could end in that word too."""
    whole = resolve(session, call, call.args, groups=groups, unseen=True)
    words, _, last = _plain(call.args).rpartition(" ")
    if last not in keywords:
        return whole, ""
    part = resolve(session, call, words, groups=groups, unseen=True)
    if not isinstance(whole, Who):
        return part, last
    return (call.say(SEVERAL) if isinstance(part, Who) else whole), ""


def account_for(session: Session, call: CommandContext, person: Who) -> Account:
    """It is made for someone who has never written."""
    return account_of(session, person.id.partition(":")[0], person.user, call.context.now)[0]


def shown(call: CommandContext, who: Who) -> str:
    """A group isn't told the name of a person or group from outside it."""
    return (replace(who, name="") if who.outsider and call.message.in_public else who).label


def _plain(name: str) -> str:
    return " ".join(fold(name).split())


def _named(known: Iterable[Who], wanted: str) -> list[Who]:
    """Anyone can take any name, so a name never outranks a username, nor stands for an id."""
    by_id: list[Who] = []
    by_name: dict[int | str, Who] = {}
    for who in known:
        account, name = who.account, _plain(who.name)
        handle = _plain(account.handle or "") if account else ""
        if account and account.platform == LOCAL:
            handle = _plain(account.user)
        if wanted == _plain(who.id):
            by_id.append(who)
        # A typed @name is a username. It may be that of a stranger, whose name someone here has.
        elif wanted == f"@{handle}" != "@" or (wanted in (handle, name) and wanted[0] != "@"):
            by_name[account.person_id if account else who.id] = who
        elif who.chats and wanted == f"#{name.rpartition('#')[2]}" != "#":
            by_name[who.id] = who
    return by_id or list(by_name.values())


def people(session: Session, call: CommandContext) -> list[Who]:
    """All who have written: anywhere for an admin, and otherwise in this group or server."""
    chat, admin = call.context.chat, call.context.admin
    here = select(Conversation.id).join(Chat, col(Conversation.group_id) == Chat.id)
    here = here.where(*chat.neighbours)
    latest = select(func.max(Message.id)).where(col(Message.conversation_id).in_(here))
    spoke = select(Message.person_id, Message.speaker).where(
        col(Message.id).in_(latest.group_by(col(Message.person_id)))
    )
    speakers = dict(session.exec(spoke).all()) if chat.group else {}
    every = select(Account, Person.name).join(Person).order_by(col(Person.id), Account.platform)
    found = []
    for account, name in session.exec(every):
        member = account.person_id in speakers or chat.community in (account.roles or ())
        barred = chat.community in (account.blocked_in or ())
        if admin or ((member or barred) and account.platform == chat.platform):
            shown = speakers.get(account.person_id) or name * admin
            found.append(Who(account.id, shown, account, outsider=chat.group and not member))
    return found


def all_groups(session: Session, here: Chat | None = None) -> list[Who]:
    places: dict[str, list[Chat]] = {}
    titles: dict[str, str] = {}
    every = select(Chat).where(Chat.group).order_by(col(Chat.thread), col(Chat.id))
    for chat in session.exec(every):
        title = chat.title or (chat.chat[1:] if chat.platform == LOCAL else "")
        for place, name in ((chat.chat, title), (chat.server, title.rpartition(" #")[0])):
            if place:
                places.setdefault(key := f"{chat.platform}:{place}", []).append(chat)
                titles[key] = titles.get(key) or name
    own = here.community if here else None
    return [
        Who(key, titles[key], chats=chats, outsider=chats[0].community != own)
        for key, chats in places.items()
    ]
