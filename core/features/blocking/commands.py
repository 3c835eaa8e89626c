"""/block and /unblock: everywhere for an admin, and in their own group for a moderator."""

from dataclasses import dataclass

from sqlalchemy import delete
from sqlmodel import Session, col, select

from core.features.access import permissions, who
from core.features.access.permissions import EVERYWHERE
from core.features.access.who import Who
from core.features.handover.desk import Desk
from core.language.catalogue import Text
from core.store.accounts import linked_accounts
from core.store.tables import Chat, Code, Due
from core.store.tables.checkins import Checkin
from core.turn.commands import NOT_CHECKED, moderates
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply

WHOM = Text("Say who: reply to their message with /block, or add a mention, a name or an account.")
BLOCKED = Text(
    "{who} is blocked everywhere, and their reminders and check-ins are cancelled. "
    "/unblock {account} lets them back."
)
BLOCKED_HERE = Text(
    "{who} is blocked here, and their reminders here are cancelled. "
    "/unblock {account} lets them back."
)
PROTECTED = Text("Admins and moderators can't be blocked, so I did nothing.")
UNBLOCKED = Text("{who} is unblocked.")
UNBLOCKED_HERE = Text("{who} is no longer blocked by this group.")
NOT_BLOCKED = Text("There's no such block to lift, so I did nothing.")
NOBODY = Text("Nobody is blocked.")
NOBODY_HERE = Text("This group has blocked nobody.")
LISTED = Text("Blocked:\n{lines}\nTo let one back: /unblock {account}")
MOST_LISTED = 50


@dataclass(frozen=True)
class _Target:
    who: Who
    scope: str  # EVERYWHERE, or this group's community


def _target(session: Session, call: CommandContext) -> _Target | Reply | None:
    """An admin can keep it to this group by adding "here"."""
    chat = call.context.chat
    found, here = who.resolve_before(session, call, {"here"} if chat.group else ())
    if not isinstance(found, Who):
        return found
    if call.context.admin and not here:
        return _Target(found, EVERYWHERE)
    if not found.id.startswith(f"{chat.platform}:"):
        return call.say(who.NOT_UNDERSTOOD, platform=chat.platform)
    return _Target(found, chat.community)


async def _checked(call: CommandContext) -> _Target | Reply | None:
    """Moderators can't lock each other out."""
    found = await call.services.store.read(lambda session: _target(session, call))
    if not isinstance(found, _Target) or call.context.admin:
        return found
    protected = await moderates(call.services, call.context.chat, found.who.user)
    return found if protected is False else call.say(PROTECTED if protected else NOT_CHECKED)


def block(session: Session, call: CommandContext) -> Reply:
    target = call.prepared
    if not isinstance(target, _Target):
        return target or call.say(WHOM)
    account = who.account_for(session, call, target.who)
    accounts = (
        linked_accounts(session, account.person_id) if target.scope == EVERYWHERE else [account]
    )
    if any(permissions.is_admin(call.context.config, each) for each in accounts):
        return call.say(PROTECTED)
    for each in accounts:
        each.blocked_in = sorted({*(each.blocked_in or ()), target.scope})
    jobs = delete(Due).where(col(Due.person_id) == account.person_id)
    if target.scope == EVERYWHERE:
        _end_contact(session, call, account.person_id)
    else:
        here = select(Chat.id).where(*call.context.chat.neighbours)
        jobs = jobs.where(col(Due.chat_id).in_(here))
    session.exec(jobs)
    done = BLOCKED if target.scope == EVERYWHERE else BLOCKED_HERE
    return call.say(done, who=who.shown(call, target.who), account=target.who.id)


def _end_contact(session: Session, call: CommandContext, person_id: int) -> None:
    """Check-ins need their consent again, and a code of theirs can't link a fresh account."""
    session.exec(delete(Code).where(col(Code.person_id) == person_id))
    if state := session.get(Checkin, person_id):
        state.opted_in = False
        state.contact = state.contact.model_copy(update={"looks_back": False})
    for chat in session.exec(select(Chat).where(Chat.person_id == person_id)).all():
        Desk(session, call.services).leave(chat)


def unblock(session: Session, call: CommandContext) -> Reply:
    """An admin lifts every block. A moderator isn't told of any but their group's."""
    target = _target(session, call)
    if not isinstance(target, _Target):
        return target or _listing(session, call)
    account, everywhere = who.account_for(session, call, target.who), target.scope == EVERYWHERE
    if not (account.blocked_in if everywhere else target.scope in (account.blocked_in or ())):
        return call.say(NOT_BLOCKED)
    for each in linked_accounts(session, account.person_id) if everywhere else [account]:
        left = [scope for scope in each.blocked_in or () if scope != target.scope]
        each.blocked_in = left if left and not everywhere else None
    return call.say(UNBLOCKED if everywhere else UNBLOCKED_HERE, who=who.shown(call, target.who))


def _listing(session: Session, call: CommandContext) -> Reply:
    chat = call.context.chat
    every = call.context.admin and not call.message.in_public
    blocked = [
        each
        for each in who.people(session, call)
        if each.account and each.account.blocked_in
        if every or chat.community in each.account.blocked_in
    ]
    if not blocked:
        return call.say(NOBODY if every else NOBODY_HERE)
    lines = "\n".join(who.shown(call, each) for each in blocked[:MOST_LISTED])
    return call.say(LISTED, lines=lines, account=blocked[0].id)


COMMANDS = (
    Command(
        "block",
        Text("Stop answering someone"),
        block,
        usage="WHO [here]",
        admin=True,
        moderator=True,
        who=True,
        prepare=_checked,
    ),
    Command(
        "unblock",
        Text("Lift a block, or list who is blocked"),
        unblock,
        usage="[WHO]",
        admin=True,
        moderator=True,
        who=True,
    ),
)
