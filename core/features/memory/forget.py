"""/forget: one fact, a subject, the last message or everything. It says what will go, and asks."""

import re

from sqlmodel import Session, col, select
from sqlmodel.sql.expression import SelectOfScalar

from core.features.handover.desk import Desk
from core.features.memory.current_facts import Known, read_facts
from core.features.memory.erasure import Erasure, erase, erase_member, erase_person, survey
from core.features.memory.facts import searchable
from core.features.memory.keeping import LONGEST
from core.features.memory.recall import Recall
from core.features.memory.terms import terms
from core.features.reminders import stored as reminders
from core.language.catalogue import Text
from core.language.patterns import words
from core.language.text import fold
from core.models.framing import clip
from core.store.tables import Account, Due, Message
from core.store.tables.cards import StoredCard
from core.turn.context import TurnContext
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply
from core.understanding.local.requests.memory import what_to_forget

SHOWN = 5
EVERYTHING, LAST = "everything", "that"

USAGE = Text(
    "Say what to forget: /forget 3 (a number from /memory), /forget my old job, or /forget "
    "everything."
)
NO_SUCH = Text("I have no memory with that number. /memory lists them.")
NOTHING = Text("I can't find anything about that, so there's nothing to forget.")
SURE = Text("Erase this?")
FOR_GOOD = Text("That can't be undone.")
MESSAGES = Text("• {count} of our messages")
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
# More can be said between the question and the yes, so the question holds on to ids.
_PINNED = re.compile(r"id:(\d{1,18}(?:,\d{1,18})*)")
_PINNED_MESSAGE = re.compile(r"message:(\d{1,9})")


def literally(subject: str) -> str:
    """The argument for a subject that could be taken for a number, a keyword or a confirmation."""
    return f'"{" ".join(subject[: LONGEST - 2].split())}"'


def forget(session: Session, call: CommandContext) -> Reply:
    wanted = fold(call.args)[:LONGEST]
    if wanted in words("memory_requests.everything_words"):
        return _everything(session, call)
    if not wanted:
        return call.say(USAGE)
    context = call.context
    theirs = read_facts(session, context.conversation.id).of(context.person.id)
    facts, phrase, messages = [], "", []
    if wanted in words("memory_requests.last_message_words"):
        newest = _their_messages(context).order_by(col(Message.id).desc()).limit(1)
        wanted = f"message:{session.exec(newest).first() or 0}"
    if pinned := _PINNED.fullmatch(wanted):
        facts = [known for known in theirs if str(known.id) in pinned[1].split(",")]
    elif _NUMBERS.fullmatch(wanted):
        numbers = [int(number) for number in re.findall(r"\d+", wanted)]
        if not all(1 <= number <= len(theirs) for number in numbers):
            return call.say(NO_SUCH)
        facts = [theirs[number - 1] for number in numbers]
        wanted = "id:" + ",".join(str(known.id) for known in facts)
    elif pinned := _PINNED_MESSAGE.fullmatch(wanted):
        messages = list(session.exec(_their_messages(context).where(Message.id == int(pinned[1]))))
    else:
        phrase = what_to_forget(wanted)[1] or wanted
        facts, wanted = _about(theirs, phrase), literally(phrase)
    erasure = survey(
        session,
        context.conversation,
        context.person.id,
        facts=facts,
        phrase=phrase,
        messages=messages,
    )
    tasks = _reminders(session, call, erasure)
    # A group isn't told whether they talk anywhere else.
    apart = context.chat.group or _talks_elsewhere(session, call)
    if not (erasure.facts or erasure.messages or tasks):
        return _say(call, NOTHING, KEPT_APART) if apart else call.say(NOTHING)
    if not call.confirmed:
        return call.ask_first(_question(call, erasure, tasks), wanted)
    erase(session, erasure)
    call.services.shared(Recall).cache.drop(context.conversation.id)
    return _say(call, FORGOTTEN_HERE, KEPT_APART) if apart else call.say(FORGOTTEN)


def _everything(session: Session, call: CommandContext) -> Reply:
    context = call.context
    if not call.confirmed:
        question = SURE_OF_GROUP if context.chat.group else SURE_OF_ALL
        return call.ask_first(question(context.language), EVERYTHING)
    touched = [context.conversation.id]
    if context.chat.group:
        erase_member(session, context.conversation, context.person.id)
    else:
        touched = erase_person(session, context.person.id)
    for conversation_id in touched:
        call.services.shared(Recall).cache.drop(conversation_id)
    if context.chat.group:
        return call.say(ALL_FORGOTTEN)
    Desk(session, call.services).keep_watching(context.person.id)
    cards = session.exec(
        select(StoredCard.id).where(StoredCard.person_id == context.person.id)
    ).all()
    accounts = session.exec(
        select(Account.user).where(Account.person_id == context.person.id)
    ).all()
    left = {CARDS_STAY: bool(cards), STILL_LINKED: len(accounts) > 1}
    return _say(call, ALL_FORGOTTEN, *(line for line, applies in left.items() if applies))


def _say(call: CommandContext, *lines: Text) -> Reply:
    return Reply("\n".join(line(call.context.language) for line in lines))


def _talks_elsewhere(session: Session, call: CommandContext) -> bool:
    said = select(Message.id).where(
        Message.person_id == call.context.person.id,
        Message.conversation_id != call.context.conversation.id,
    )
    return session.exec(said.limit(1)).first() is not None


def _reminders(session: Session, call: CommandContext, erasure: Erasure) -> list[str]:
    """Those that would go too: they mention it, or were set in a turn that does."""
    theirs = select(Due).where(
        Due.conversation_id == erasure.conversation_id,
        Due.person_id == call.context.person.id,
        Due.kind == reminders.KIND,
    )
    return [
        what
        for row in session.exec(theirs.order_by(col(Due.at)))
        if erasure.traces.in_text(what := reminders.Reminder.model_validate(row.payload).what)
        or row.turn_id in erasure.turns
    ]


def _about(theirs: list[Known], subject: str) -> list[Known]:
    """Facts on a subject that their own words may not name: "my job", said of "I'm a nurse"."""
    asked = set(terms(subject))
    return [
        k for k in theirs if asked and asked <= set(terms(searchable(k.claim.kind, k.claim.text)))
    ]


def _their_messages(context: TurnContext) -> SelectOfScalar[int]:
    return select(Message.id).where(
        Message.conversation_id == context.conversation.id, Message.person_id == context.person.id
    )


def _question(call: CommandContext, erasure: Erasure, tasks: list[str]) -> str:
    language = call.context.language
    texts = list(dict.fromkeys(known.claim.text for known in reversed(erasure.facts)))
    texts = texts or sorted(erasure.quoted)[:1]
    lines = [SURE(language), *(f"• {_brief(text)}" for text in texts[:SHOWN])]
    lines += [REMINDER(language, what=_brief(what)) for what in tasks[:SHOWN]]
    if more := len(texts[SHOWN:]) + len(tasks[SHOWN:]):
        lines.append(MORE(language, count=more))
    if erasure.messages:
        lines.append(MESSAGES(language, count=len(erasure.messages)))
    return "\n".join([*lines, FOR_GOOD(language)])


def _brief(text: str) -> str:
    return " ".join(clip(text, 120).split())


FORGET = Command(
    "forget",
    Text("Erase a memory, or everything"),
    forget,
    usage="N|everything",
    erases=True,
)
