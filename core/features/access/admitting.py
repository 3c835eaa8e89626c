"""For admins, letting people in: /invite and /allow."""

from collections.abc import Sequence

from sqlalchemy import delete
from sqlmodel import Session, col, select

from core.features.access import codes, permissions, who
from core.features.access.who import Who
from core.language.catalogue import Text
from core.language.text import fold
from core.store.tables import Account, Admission, Chat, Code
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply

INVITED = Text("{code}\nWhoever sends me this code is let in. It works once, within {days} days.")
HOW_TO_INVITE = Text(
    "Use /invite, /invite list, or /invite revoke with a code, its number in the list, or “all”."
)
NO_INVITES = Text("No invitation is open.")
INVITES = Text("Open invitations:\n{lines}\nTo withdraw one: /invite revoke 1")
INVITE = Text("{number}. made {made}, good until {until}")
REVOKED = Text("Invitations withdrawn: {count}.")
NO_SUCH = Text("That isn't an open invitation, so I did nothing.")

HOW_TO_ALLOW = Text(
    "Send /allow in a group to let it in, or name a person or a group: /allow WHO. "
    "Add “off” to take that back."
)
GROUP_IN = Text("Everyone in {who} can now talk to me there.")
GROUP_OUT = Text("In {who} I now answer only admins, and its reminders don't ring.")
PERSON_IN = Text("{who} is let in.")
PERSON_OUT = Text("{who} is no longer let in, except in groups that are.")
STILL_IN = Text("{who} is still let in, by a setting, a link or being an admin. See /block.")
STILL_BLOCKED = Text("{who} is blocked. Use /unblock first.")


def invite(session: Session, call: CommandContext) -> Reply:
    if not call.args:
        code = codes.issue_code(session, call.services, "invite")
        return call.say(INVITED, code=code, days=codes.LIFETIMES["invite"].days)
    verb, _, which = " ".join(fold(call.args).split()).partition(" ")
    live = select(Code).where(Code.kind == "invite", Code.expires_at > call.context.now)
    invites = session.exec(live.order_by(col(Code.expires_at), col(Code.digest))).all()
    if verb != "revoke" and (verb, which) != ("list", ""):
        return call.say(HOW_TO_INVITE)
    if verb == "list" or not (which or len(invites) == 1):
        return Reply(_invitations(call, invites))
    typed = codes.find_code(session, call.services, which)
    going = [c for n, c in enumerate(invites, 1) if which in ("", "all", str(n)) or c is typed]
    for each in going:
        session.delete(each)
    language, left = call.context.language, [each for each in invites if each not in going]
    done = REVOKED(language, count=len(going)) if going else NO_SUCH(language)
    return Reply(f"{done}\n{_invitations(call, left)}")


def _invitations(call: CommandContext, invites: Sequence[Code]) -> str:
    """The codes themselves aren't kept, so they can't be shown again."""
    language, lines = call.context.language, []
    for number, code in enumerate(invites, 1):
        until = code.expires_at.astimezone(call.context.zone)
        made = (code.expires_at - codes.LIFETIMES["invite"]).astimezone(call.context.zone)
        times = {"made": f"{made:%Y-%m-%d %H:%M}", "until": f"{until:%Y-%m-%d %H:%M}"}
        lines.append(INVITE(language, number=number, **times))
    return INVITES(language, lines="\n".join(lines)) if lines else NO_INVITES(language)


def allow(session: Session, call: CommandContext) -> Reply:
    chat, switch = call.context.chat, fold(call.args).strip()
    if switch in ("", "on", "off"):
        if not chat.group:
            return call.say(HOW_TO_ALLOW)
        chats = session.exec(select(Chat).where(*chat.neighbours)).all()
        title = (chat.title or "").rpartition(" #")[0] if chat.server else chat.title
        here = Who(f"{chat.platform}:{chat.community}", title or "", chats=chats)
        return _admit_group(session, call, here, on=switch != "off")
    found, switch = who.resolve_before(session, call, {"on", "off"}, groups=True, unseen=False)
    if not isinstance(found, Who):
        return found or call.say(HOW_TO_ALLOW)
    if found.account:
        return _admit_person(call, found, found.account, on=switch != "off")
    return _admit_group(session, call, found, on=switch != "off")


def _admit_group(session: Session, call: CommandContext, group: Who, *, on: bool) -> Reply:
    """What was decided for a server's channels one by one gives way to this."""
    platform, _, place = group.id.partition(":")
    places = {place, *(chat.chat for chat in group.chats)}
    earlier = (col(Admission.platform) == platform, col(Admission.place).in_(places))
    session.exec(delete(Admission).where(*earlier))
    session.add(Admission(platform=platform, place=place, allowed=on))
    return call.say(GROUP_IN if on else GROUP_OUT, who=group.label)


def _admit_person(call: CommandContext, person: Who, account: Account, *, on: bool) -> Reply:
    if on and permissions.EVERYWHERE in (account.blocked_in or ()):
        return call.say(STILL_BLOCKED, who=who.shown(call, person))
    account.invited = on
    still = permissions.is_let_in(call.context.config, account)
    done = PERSON_IN if on else STILL_IN if still else PERSON_OUT
    return call.say(done, who=who.shown(call, person))


COMMANDS = (
    Command(
        "invite",
        Text("Make a code that lets someone in"),
        invite,
        usage="[list | revoke CODE]",
        admin=True,
    ),
    Command(
        "allow",
        Text("Let in this group or server, or someone"),
        allow,
        usage="[WHO] [off]",
        admin=True,
        public=True,
        who=True,
    ),
)
