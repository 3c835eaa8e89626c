"""For admins: /people lists who is let in, how, and what each has cost."""

from collections.abc import Iterator
from math import ceil

from sqlmodel import Session, col, select

from core.config import Config
from core.delivery.local import NAME as LOCAL
from core.features.access import permissions
from core.features.access.who import Who, all_groups, people
from core.features.admin.costs import TokenUse, bring_up_to_date, cost_line, payer_of, uses
from core.language.catalogue import Text
from core.models.budget import EVERYONE
from core.store.tables import Account, Admission, Chat, Conversation, Turn
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply

PAGE = 15

_IN_ALL = Text("In all: {cost}")
_GROUPS, _PEOPLE = Text("Groups and servers:"), Text("People:")
_MORE = Text("Page {page} of {pages}. /people {next} shows the next.")
_USAGE = Text("Use /people, or add a page from 1 to {pages}. For one person or group, /stats WHO.")

_ADMIN, _INVITED, _BLOCKED = Text("admin"), Text("invited"), Text("blocked")
_BLOCKED_SOMEWHERE = Text("blocked in a group")
_LISTED, _OPEN = Text("listed in ALLOW"), Text("everyone is let in")
_AT_THE_MACHINE, _LINKED = Text("at the terminal"), Text("linked to an account that is let in")
_MEMBER = Text("only where a group or role lets them in")
_BY_COMMAND, _SHUT_OUT = Text("let in by /allow"), Text("shut out by /allow off")
_BY_CHANNEL, _ROLE = Text("it differs by channel"), Text("a role")
_NOT_LET_IN = Text("only for members who are let in")

Entry = tuple[Who, list[Text]]  # and how they are let in


def show_people(session: Session, call: CommandContext) -> Reply:
    """The costliest come first."""
    context, language = call.context, call.context.language
    used = uses(session, context.now.date())

    def order(entry: Entry) -> tuple[int, str]:
        payer = payer_of(entry[0])
        return -used[payer].tokens if payer in used else 0, entry[0].id

    sections = {_GROUPS: _communities(session, context.config), _PEOPLE: _persons(session, call)}
    entries = [
        (heading, *entry)
        for heading, found in sections.items()
        for entry in sorted(found, key=order)
    ]
    pages, asked = ceil(len(entries) / PAGE), call.args.strip() or "1"
    if not (asked.isdecimal() and len(asked) < 9 and 1 <= (page := int(asked)) <= pages):
        return call.say(_USAGE, pages=pages)
    lines = [_IN_ALL(language, cost=cost_line(context, EVERYONE, used.get(EVERYONE, TokenUse())))]
    under = None
    for heading, who, how in entries[(page - 1) * PAGE : page * PAGE]:
        if heading != under:
            lines += ["", (under := heading)(language)]
        lines.append(f"• {who.label}: {', '.join(text(language) for text in how)}")
        if (payer := payer_of(who)) in used:
            lines.append(f"   {cost_line(context, payer, used[payer])}")
    if page < pages:
        lines += ["", _MORE(language, page=page, pages=pages, next=page + 1)]
    return Reply("\n".join(lines))


def _persons(session: Session, call: CommandContext) -> Iterator[Entry]:
    """Those who were only ever turned away are left out."""
    config, known = call.context.config, people(session, call)
    in_groups = select(Conversation.id).where(col(Conversation.group_id).is_not(None))
    answered = select(Turn.person_id).where(col(Turn.conversation_id).in_(in_groups)).distinct()
    members = set(session.exec(answered))
    accounts = [who.account for who in known if who.account]
    let_in = {each.person_id for each in accounts if _own_right(config, each)}
    for who, account in zip(known, accounts, strict=True):
        blocks = set(account.blocked_in or ())
        how = _own_right(config, account)
        how = how or (_LINKED if account.person_id in let_in else None)
        how = how or (_MEMBER if account.person_id in members or account.roles else None)
        if permissions.EVERYWHERE in blocks:
            yield who, [_BLOCKED]
        elif how or blocks:
            yield who, [text for text in (how, _BLOCKED_SOMEWHERE if blocks else None) if text]
    seen = {"", "everyone", *(who.id for who in (*known, *all_groups(session)))}
    for how, setting in ((_ADMIN, config.admins), (_LISTED, config.allow)):
        for unseen in sorted(set(setting.split(",")) - seen):
            seen.add(unseen)
            yield Who(unseen), [how]


def _own_right(config: Config, account: Account) -> Text | None:
    if permissions.is_admin(config, account):
        return _ADMIN
    if not permissions.has_own_right(config, account):
        return None
    if account.platform == LOCAL:
        return _AT_THE_MACHINE
    return (
        _LISTED if account.id in config.allow.split(",") else _INVITED if account.invited else _OPEN
    )


def _communities(session: Session, config: Config) -> Iterator[Entry]:
    for who in all_groups(session):
        chat = who.chats[0]
        if who.id != f"{chat.platform}:{chat.community}":  # It is one channel of a server.
            continue
        ways = list(dict.fromkeys(_way_in(session, config, each) for each in who.chats))
        yield who, ways if len(ways) == 1 else [_BY_CHANNEL, *ways]
    roles = select(Admission).where(col(Admission.place).contains(permissions.ROLE_MARK))
    for each in session.exec(roles):
        role = each.place.partition(permissions.ROLE_MARK)[2]
        yield Who(f"{each.platform}:{role}"), [_ROLE, _BY_COMMAND]


def _way_in(session: Session, config: Config, chat: Chat) -> Text:
    if (allowed := permissions.admission(session, chat)) is not None:
        return _BY_COMMAND if allowed else _SHUT_OUT
    if permissions.is_listed(config, chat):
        return _LISTED
    return _OPEN if "everyone" in config.allow.split(",") else _NOT_LET_IN


PEOPLE = Command(
    "people",
    Text("Who is let in, and what each has cost"),
    show_people,
    "[NUMBER]",
    admin=True,
    slow=True,
    prepare=bring_up_to_date,
)
