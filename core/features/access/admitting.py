"""For admins, letting people in: /invite and /allow."""

from collections.abc import Sequence

from sqlalchemy import delete
from sqlmodel import Session, col, select

from core.delivery.messages import Address
from core.features.access import codes, permissions, who
from core.features.access.who import Who
from core.language.catalogue import Text
from core.language.text import fold
from core.store.accounts import chat_at
from core.store.tables import Admission, Chat, Code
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
    if switch in ("", "on", "off") and not (chat.group and call.message.replies_to):
        if not chat.group:
            return call.say(HOW_TO_ALLOW)
        chats = session.exec(select(Chat).where(*chat.neighbours)).all()
        title = (chat.title or "").rpartition(" #")[0] if chat.server else chat.title
        here = Who(f"{chat.platform}:{chat.community}", title or "", chats=chats)
        return _admit_group(session, call, here, on=switch != "off")
    found, switch = who.resolve_before(session, call, {"on", "off"}, groups=True)
    if not isinstance(found, Who):
        return found or call.say(HOW_TO_ALLOW)
    if found.chats:
        return _admit_group(session, call, found, on=switch != "off")
    if found.kind != "user" and not chat.server:  # Only there is it known which server it is of.
        return call.say(HOW_TO_ALLOW)
    admit = {"user": _admit_person, "role": _admit_role, "channel": _admit_channel}[found.kind]
    return admit(session, call, found, on=switch != "off")


def _admit_group(session: Session, call: CommandContext, group: Who, *, on: bool) -> Reply:
    """What was decided for a server's channels and roles one by one gives way to this."""
    platform, place = group.id.partition(":")[0], col(Admission.place)
    chats = place.in_({group.user, *(chat.chat for chat in group.chats)})
    roles = place.startswith(permissions.role_place(group.user, ""), autoescape=True)
    session.exec(delete(Admission).where(col(Admission.platform) == platform, chats | roles))
    session.add(Admission(platform=platform, place=group.user, allowed=on))
    return call.say(GROUP_IN if on else GROUP_OUT, who=who.shown(call, group))


def _admit_channel(session: Session, call: CommandContext, channel: Who, *, on: bool) -> Reply:
    """Nobody has written there yet. It is noted, so that a decision for its server reaches it."""
    here = call.context.chat
    address = Address(platform=here.platform, chat=channel.user, group=True)
    chat_at(session, address, call.message.user, call.context.now).server = here.server
    return _admit_group(session, call, channel, on=on)


def _admit_role(session: Session, call: CommandContext, role: Who, *, on: bool) -> Reply:
    chat = call.context.chat
    place = permissions.role_place(chat.server, role.user)
    if earlier := session.get(Admission, (chat.platform, place)):
        session.delete(earlier)
        session.flush()
    if on:
        session.add(Admission(platform=chat.platform, place=place, allowed=True))
    still = role.id in call.context.config.allow.split(",")
    return call.say(PERSON_IN if on else STILL_IN if still else PERSON_OUT, who=role.label)


def _admit_person(session: Session, call: CommandContext, person: Who, *, on: bool) -> Reply:
    account = who.account_for(session, call, person)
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
