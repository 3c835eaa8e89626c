"""/forget: one fact, a subject, the last message or everything. It says what will go, and asks."""

import re
from dataclasses import dataclass, replace
from hashlib import blake2b

from sqlmodel import Session, col, select

from core.features.handover.desk import Desk
from core.features.memory import erasing, erasure, subject
from core.features.memory.current_facts import Known, read_facts
from core.features.memory.erasing import ALL_THEIRS, Everything
from core.features.memory.erasure_scope import Erasure, Target
from core.features.memory.facts import searchable
from core.features.memory.keeping import LONGEST
from core.features.memory.picture import listed
from core.features.memory.survey import survey
from core.features.memory.terms import terms
from core.features.reminders import stored as reminders
from core.language.catalogue import Text
from core.language.patterns import words
from core.language.text import fold
from core.models.framing import clip
from core.store.accounts import linked_accounts
from core.store.tables import Message
from core.store.tables.cards import StoredCard
from core.store.tables.memory import Fact
from core.turn.context import TurnContext
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply
from core.understanding.local.requests.memory import what_to_forget

SHOWN, MOST_SHOWN = 10, 60  # of each kind; and of messages that don't name the subject
EVERYTHING, LAST = "everything", "that"

USAGE = Text(
    "Say what to forget: /forget 3 (a number from /memory), /forget my old job, or /forget "
    "everything."
)
NO_SUCH = Text("I have no memory with that number. /memory lists them.")
NOTHING = Text("I can't find anything about that, so there's nothing to forget.")
SURE = Text("Erase this?")
FOR_GOOD = Text("That can't be undone.")
CHANGED = Text("Something has changed since I asked, so nothing is erased yet.")
SAID = Text("• you said, on {day}: “{text}”")
THEY_SAID = Text("• they said, on {day}: “{text}”")
ONE_MEMBER = Text("Those are from different members. Erase one member's at a time.")
REPLIES = Text("• {count} of my replies")
NOTES = Text("• {count} of my own notes and summaries")
REMINDER = Text("• the reminder: {what}")
MORE = Text("• and {count} more")
SURE_OF_ALL = Text(
    "Erase everything for good? That is all our messages, memories and reminders, with every "
    "character, and what you have said to me in groups."
)
SURE_OF_GROUP = Text("Erase for good all that you have said to me in this group?")
FORGOTTEN = Text("Forgotten. It's gone from everything I keep.")
FORGOTTEN_HERE = Text("Forgotten, in this conversation.")
KEPT_APART = Text(
    "Each character and each group has a memory of its own. If you said it elsewhere, "
    "use /forget there too."
)
ALL_FORGOTTEN = Text("Everything is erased.")
CARDS_STAY = Text(
    "Only the character cards that you sent are kept. /persona remove NAME erases one."
)
STILL_LINKED = Text("Your accounts are still linked. /link off ends that.")

_NUMBERS = re.compile(r"#?\d{1,9}(?:[ ,、]+#?\d{1,9})*\.?")
# The question holds on to what it found, and to a checksum of what it showed.
_PINNED = re.compile(
    r"facts:([\d,]*) messages:([\d,]*) judged:([01]) shown:(\w+)(?: (.*))?", re.ASCII
)


@dataclass(frozen=True)
class _Found:
    target: Target
    erasure: Erasure
    apart: bool  # they may have said it in another conversation too
    shown: str = ""  # the checksum of what they were asked about, if they have been


def literally(subject: str) -> str:
    """The argument for a subject that could be taken for a number, a keyword or a confirmation."""
    return f'"{" ".join(subject[: LONGEST - 2].split())}"'


def numbered(session: Session, context: TurnContext, *, moderator: bool) -> list[Known]:
    """The facts that /memory lists. A moderator's own come first, and then each member's."""
    facts, person = read_facts(session, context.conversation.id), context.person.id
    today, members = context.now.astimezone(context.zone).date(), set[int]()
    if moderator and context.chat.group:
        members = {known.person_id for known in facts.current.values() if known.person_id}
    return [
        k for each in (person, *sorted(members - {person})) for k in listed(facts.of(each), today)
    ]


async def _prepare(call: CommandContext) -> Text | _Found | Everything | None:
    """Find what would go, or the words that say why there is nothing."""
    services, context, wanted = call.services, call.context, fold(call.args)
    read, conversation, person = services.store.read, context.conversation, context.person.id
    pinned, wanted = _PINNED.fullmatch(wanted), wanted[:LONGEST]
    if not wanted:
        return USAGE
    if wanted in words("memory_requests.everything_words"):
        if not call.confirmed:
            return None
        if not context.chat.group:
            return await read(lambda session: erasing.survey_person(session, person))
        target = ALL_THEIRS
    elif pinned:
        target = Target(pinned[5] or "", _ids(pinned[1]), _ids(pinned[2]), pinned[3] == "1")
    elif wanted in words("memory_requests.last_message_words"):
        newest = await read(lambda session: _last_message(session, conversation.id, person))
        target = Target(messages=frozenset({newest or 0}))
    elif _NUMBERS.fullmatch(wanted):
        theirs = await read(lambda session: numbered(session, context, moderator=call.moderator))
        numbers = [int(number) for number in re.findall(r"\d+", wanted)]
        if not all(1 <= number <= len(theirs) for number in numbers):
            return NO_SUCH
        target = Target(facts=frozenset(theirs[number - 1].id for number in numbers))
    else:
        theirs = await read(lambda session: read_facts(session, conversation.id).of(person))
        phrase = " ".join((what_to_forget(wanted)[1] or wanted).split())
        target = await subject.find(services, context, phrase)
        if not target.judged:
            target = replace(target, facts=frozenset(k.id for k in _about(theirs, phrase)))
    if call.moderator and context.chat.group and target.facts:
        here = (col(Fact.id).in_(target.facts), Fact.conversation_id == conversation.id)
        owners = await read(lambda session: set(session.exec(select(Fact.person_id).where(*here))))
        if len(owners := owners - {None}) > 1:
            return ONE_MEMBER
        person = next(iter(owners), None) or person
    found = await read(lambda session: survey(session, conversation, person, target))
    # A group isn't told whether they talk anywhere else.
    apart = context.chat.group or await read(lambda session: _talks_elsewhere(session, call))
    return _Found(target, found, apart, pinned[4] if pinned else "")


def _ids(written: str) -> frozenset[int]:
    return frozenset(int(each[:18]) for each in written.split(",") if each)


def forget(session: Session, call: CommandContext) -> Reply:
    context, found = call.context, call.prepared
    if found is None:
        question = SURE_OF_GROUP if context.chat.group else SURE_OF_ALL
        return call.ask_first(question(context.language), EVERYTHING)
    if isinstance(found, Text):
        return call.say(found)
    if isinstance(found, Everything):
        return _everything(session, call, found)
    found = _up_to_date(session, call, found)
    going, apart = found.erasure, found.apart
    if found.target.all_theirs:
        steps = erasure.begin_member(session, going)
        return erasing.carry_out(session, call, "member", [going], steps, call.say(ALL_FORGOTTEN))
    if not (going.facts or going.rows["message"] or _reminders(going) or _notes(going)):
        return _say(call, NOTHING, KEPT_APART) if apart else call.say(NOTHING)
    if not call.confirmed or found.shown not in ("", _checksum(going)):
        return _ask(call, found)
    done = _say(call, FORGOTTEN_HERE, KEPT_APART) if apart else call.say(FORGOTTEN)
    if going.member not in (None, context.person.id):
        done = call.say(FORGOTTEN_HERE)
    return erasing.carry_out(session, call, "some", [going], erasure.begin(session, going), done)


def _up_to_date(session: Session, call: CommandContext, found: _Found) -> _Found:
    """Messages that came in one burst with the request were stored after the survey."""
    conversation, going = call.context.conversation, found.erasure
    person = going.member or call.context.person.id
    if fold(call.args) in words("memory_requests.last_message_words"):
        newest = _last_message(session, conversation.id, person) or 0
        if newest not in found.target.messages:
            found = replace(found, target=Target(messages=frozenset({newest})))
            going = Erasure(conversation.id, going.erasures, going.reached, going.member)
    return replace(found, erasure=survey(session, conversation, person, found.target, going))


def _everything(session: Session, call: CommandContext, earlier: Everything) -> Reply:
    person = call.context.person.id
    found = erasing.survey_person(session, person, earlier)
    steps = erasing.begin_person(session, person, found)
    Desk(session, call.services).keep_watching(person)
    cards = session.exec(select(StoredCard.id).where(StoredCard.person_id == person)).all()
    accounts = linked_accounts(session, person)
    left = {CARDS_STAY: bool(cards), STILL_LINKED: len(accounts) > 1}
    done = _say(call, ALL_FORGOTTEN, *(line for line, applies in left.items() if applies))
    return erasing.carry_out(session, call, "person", [*found.own, *found.groups], steps, done)


def _say(call: CommandContext, *lines: Text) -> Reply:
    return Reply("\n".join(line(call.context.language) for line in lines))


def _talks_elsewhere(session: Session, call: CommandContext) -> bool:
    said = select(Message.id).where(
        Message.person_id == call.context.person.id,
        Message.conversation_id != call.context.conversation.id,
    )
    return session.exec(said.limit(1)).first() is not None


def _reminders(going: Erasure) -> list[str]:
    return [
        reminders.Reminder.model_validate(row["payload"]).what
        for table, row in going.others
        if table == "due" and row["kind"] == reminders.KIND
    ]


def _notes(going: Erasure) -> int:
    return len(going.own) + sum(table not in ("due", "audit") for table, _ in going.others)


def _about(theirs: list[Known], subject: str) -> list[Known]:
    """Facts on a subject that their own words may not name: "my job", said of "I'm a nurse"."""
    asked = set(terms(subject))
    return [
        k for k in theirs if asked and asked <= set(terms(searchable(k.claim.kind, k.claim.text)))
    ]


def _checksum(going: Erasure) -> str:
    """Of their own messages and reminders. What is drawn from those meanwhile goes with them."""
    shown = repr((sorted(each.id for each in going.said), sorted(_reminders(going))))
    return blake2b(shown.encode(), digest_size=6).hexdigest()


def _ask(call: CommandContext, found: _Found) -> Reply:
    """What doesn't name the subject comes first, since only the person can tell if it belongs."""
    language, target, going = call.context.language, found.target, found.erasure

    def listed(lines: list[str], total: int) -> list[str]:
        return [*lines, *([MORE(language, count=total - len(lines))] if total > len(lines) else ())]

    facts = list(dict.fromkeys(known.claim.text for known in reversed(going.facts)))
    tasks, said = _reminders(going), going.said[::-1]
    meant = [each for each in said if each.id in target.messages][:MOST_SHOWN]
    shown = sorted({*meant, *said[: max(SHOWN - len(meant), 0)]})
    quote = SAID if going.member in (None, call.context.person.id) else THEY_SAID
    quoted = [
        quote(language, day=f"{at.astimezone(call.context.zone):%Y-%m-%d}", text=_brief(text))
        for _, at, text in shown
    ]
    counts = {REPLIES: len(going.rows["message"]) - len(said), NOTES: _notes(going)}
    lines = [
        *([CHANGED(language)] if call.confirmed else ()),
        SURE(language),
        *listed([f"• {_brief(text)}" for text in facts[:SHOWN]], len(facts)),
        *listed(quoted, len(said)),
        *listed([REMINDER(language, what=_brief(what)) for what in tasks[:SHOWN]], len(tasks)),
        *(line(language, count=count) for line, count in counts.items() if count),
        FOR_GOOD(language),
    ]
    facts_at, messages_at = (",".join(map(str, ids)) for ids in (target.facts, target.messages))
    pinned = f"facts:{facts_at} messages:{messages_at} judged:{target.judged:d}"
    return call.ask_first("\n".join(lines), f"{pinned} shown:{_checksum(going)} {target.phrase}")


def _brief(text: str) -> str:
    return " ".join(clip(text, 120).split())


FORGET = Command(
    "forget",
    Text("Erase a memory, or everything"),
    forget,
    usage="N|everything",
    moderated=True,
    erases=True,
    prepare=_prepare,
)


def _last_message(session: Session, conversation_id: int, person_id: int) -> int | None:
    theirs = select(col(Message.id)).where(
        col(Message.conversation_id) == conversation_id, col(Message.person_id) == person_id
    )
    return session.connection().execute(theirs.order_by(col(Message.id).desc()).limit(1)).scalar()
