"""/export and /link."""

from dataclasses import replace

from sqlalchemy import delete
from sqlmodel import Session, col, select

from core.delivery import local
from core.features.access import codes, permissions
from core.features.data.export import as_upload, export
from core.features.data.link import absorb
from core.features.data.people import chats_of
from core.features.data.unlink import part
from core.features.handover.desk import LONGEST_NAME, Desk
from core.language.catalogue import Language, Text
from core.language.patterns import words
from core.language.text import fold
from core.store.accounts import linked_accounts
from core.store.tables import Account, Awaiting, Chat, Code, Person
from core.store.tables.checkins import Checkin
from core.turn.commands import parse
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply
from core.turn.saying import send_reply

EXPORTED = Text(
    "Here's everything I keep about you. The file isn't encrypted, so mind where it goes."
)
TOO_BIG = Text(
    "There's more than fits in a file that I can send here. Whoever runs me can get it for you "
    "with: linger export --user {user}"
)
OFFER = Text(
    "From your other account, send me this within {minutes} minutes:\n\n/link {code}\n\n"
    "Both will then share one history and one memory. Give the code to nobody: they would get "
    "all that I know about you."
)
ALREADY = Text("This account is linked with {other}. /link off ends that.")
BAD_CODE = Text(
    "That code isn't valid: it may have been used, or have run out. Send /link from your other "
    "account for a new one."
)
SAME_PERSON = Text("That's your own code. Send it from the account that you want to link.")
SAME_PLATFORM = Text(
    "I can link only one account on each platform, and that would make two on {platform}."
)
SURE = Text(
    "That code links this account with {other}. Whoever uses that account could then read, copy "
    "and erase all that you have told me in private, and all that you tell me later. If someone "
    "else gave you the code, stop here. Is that account your own?"
)
ASKED_THERE = Text("I've asked {other} to agree too. Nothing is linked until you confirm there.")
SURE_AS_WELL = Text(
    "{other} has sent me your code. Once linked, whoever uses that account can read, copy and "
    "erase all that you have told me in private, and all that you tell me later. If someone asked "
    "you for the code, stop here. Is that account your own?"
)
LINKED = Text(
    "Linked with {other}. It's one conversation now, wherever you write. If that account isn't "
    "your own, send /link off now."
)
NOT_LINKED = Text("This account isn't linked with another.")
SURE_TO_PART = Text(
    "Unlink {other}? Each account keeps what was said from it, with the memories and reminders "
    "that came of that, and nothing of the other's."
)
SHUT_OUT = Text("This account is let in only by the link, so it would need an invitation to go on.")
PARTED = Text("Unlinked from {other}, which can no longer see any of this.")
LEFT = Text(
    "{other} has unlinked this account. What was said here stays here, with its memories and "
    "reminders."
)
CHECKINS_OFF = Text(
    "Check-ins were on for only one of the two, so they're off. /checkins on brings them back."
)
ON = Text("{name} on {platform}")


def send_export(session: Session, call: CommandContext) -> Reply:
    context = call.context
    chunks = export(session, context.person.id, context.persona.id, context.now)
    if file := as_upload(chunks, f"linger-{context.now.astimezone(context.zone):%Y-%m-%d}"):
        return Reply(EXPORTED(context.language), file=file)
    platform = "" if context.chat.platform == local.NAME else f"{context.chat.platform}:"
    return call.say(TOO_BIG, user=platform + call.message.user)


def link(session: Session, call: CommandContext) -> Reply:
    services, context = call.services, call.context
    if not call.args:
        return _offer(session, call)
    if fold(call.args) in words("data.unlink"):
        return _unlink(session, call)
    code = codes.find_code(session, services, call.args)
    if code is None or code.kind not in ("link", "link_back") or code.person_id is None:
        return call.say(BAD_CODE)
    if code.person_id == context.person.id:
        return call.say(SAME_PERSON)
    mine, theirs = (linked_accounts(session, each) for each in (context.person.id, code.person_id))
    if twice := ({a.platform for a in mine} & {a.platform for a in theirs}) - {local.NAME}:
        return call.say(SAME_PLATFORM, platform=twice.pop().title())
    other = session.get_one(Person, code.person_id)
    back, named = code.kind == "link_back", _named(other.name, theirs, context.language)
    # Only an answer to the question counts, since a whole command may have been given to paste.
    if not call.confirmed or parse(call.message.text):
        question = (SURE_AS_WELL if back else SURE)(context.language, other=named)
        as_link = replace(call, name="link")  # It may have come by /start.
        return as_link.ask_first(question, codes.bare_code(call.args))
    session.delete(code)
    if back:
        return _join(session, call, other, theirs)
    _ask_other_side(session, call, other, mine)
    return call.say(ASKED_THERE, other=named)


def _ask_other_side(
    session: Session, call: CommandContext, other: Person, mine: list[Account]
) -> None:
    """They may have been talked out of their code. Their yes uses one that nobody is shown."""
    context, services, language = call.context, call.services, other.speaks
    code = codes.issue_code(session, services, "link_back", context.person.id)
    there = replace(call, name="link", context=replace(context, language=language))
    question = SURE_AS_WELL(language, other=_named(call.message.name, mine, language))
    reply = there.ask_first(question, code)
    assert reply.asks
    for chat in session.exec(select(Chat).where(Chat.person_id == other.id, Chat.reachable)).all():
        chat.awaiting = Awaiting(person_id=other.id, at=context.now, question=reply.asks)
        send_reply(session, services, chat, None, "notice", reply)


def _offer(session: Session, call: CommandContext) -> Reply:
    person_id, language = call.context.person.id, call.context.language
    session.exec(delete(Code).where(col(Code.kind) == "link", col(Code.person_id) == person_id))
    issued = codes.issue_code(session, call.services, "link", person_id)
    offer = OFFER(language, code=issued, minutes=codes.LIFETIMES["link"].seconds // 60)
    if others := _others(session, call):
        return Reply(f"{ALREADY(language, other=_named('', others, language))}\n\n{offer}")
    return Reply(offer)


def _join(session: Session, call: CommandContext, other: Person, theirs: list[Account]) -> Reply:
    context, services = call.context, call.services
    language, mine = other.speaks, linked_accounts(session, context.person.id)
    notice = Reply(LINKED(language, other=_named(call.message.name, mine, language)))
    for chat in session.exec(select(Chat).where(Chat.person_id == other.id, Chat.reachable)).all():
        send_reply(session, services, chat, None, "notice", notice)

    lines = [LINKED(context.language, other=_named(other.name, theirs, context.language))]
    had_checkins = any(_has_checkins(session, each) for each in (context.person.id, other.id))
    absorb(session, context.person.id, other.id, context.now)
    if had_checkins and not _has_checkins(session, context.person.id):
        lines.append(CHECKINS_OFF(context.language))
    return Reply("\n\n".join(lines))


def _unlink(session: Session, call: CommandContext) -> Reply:
    services, context, language = call.services, call.context, call.context.language
    own, others = _own(session, call), _others(session, call)
    if not others:
        return call.say(NOT_LINKED)
    named = _named("", others, language)
    if not call.confirmed:
        warning = [] if permissions.has_own_right(services.config, own) else [SHUT_OUT(language)]
        return call.ask_first(" ".join([SURE_TO_PART(language, other=named), *warning]), "off")
    notice = Reply(LEFT(language, other=_named("", [own], language)))
    for account in others:
        for chat in chats_of(session, account):
            Desk(session, services).leave(chat)
            if chat.reachable:
                send_reply(session, services, chat, None, "notice", notice)
        part(session, account, context.chat, context.now)
    return call.say(PARTED, other=named)


def _own(session: Session, call: CommandContext) -> Account:
    return session.get_one(Account, (call.context.chat.platform, call.message.user))


def _others(session: Session, call: CommandContext) -> list[Account]:
    own = _own(session, call)
    return [each for each in linked_accounts(session, own.person_id) if each is not own]


def _has_checkins(session: Session, person_id: int) -> bool:
    state = session.get(Checkin, person_id)
    return state is not None and state.writes_first


def _named(name: str, accounts: list[Account], language: Language) -> str:
    """Every account by its id, since anyone can take any name."""
    name = " ".join(name.split())[:LONGEST_NAME]
    return ", ".join(
        ON(
            language,
            name=f"{name} ({each.user})" if name and name != each.user else each.user,
            platform=each.platform.title(),
        )
        for each in accounts
    )


COMMANDS = (
    Command(
        "export",
        Text("Get a copy of everything I keep about you"),
        send_export,
        private=True,
        slow=True,
    ),
    Command(
        "link",
        Text("Join or part your Telegram and Discord"),
        link,
        usage="[CODE|off]",
        private=True,
        erases=True,
    ),
)
