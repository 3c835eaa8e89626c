"""For admins: /ledger shows a relationship's ledger and stage, and adds to it."""

import re
from typing import get_args

from sqlmodel import Session

from core.features.admin.subject import NOT_THEIRS_ALONE, Subject, subject_of
from core.features.memory import ledger
from core.features.memory.facts import LedgerKind
from core.language.catalogue import Text
from core.store.tables.memory import LedgerEntry
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply

STAGE = Text("Stage: {stage}")
NO_ENTRIES = Text("The ledger is empty.")
HOW_TO_ADD = Text(
    "Use /ledger add KIND TEXT, with up to {limit} characters. The kinds are {kinds}."
)
ADDED = Text("Added to the ledger.")


def show_ledger(session: Session, call: CommandContext) -> Reply:
    who, *added = re.split(r"(?:^|\s)add(?:\s|$)", call.args, maxsplit=1, flags=re.IGNORECASE)
    if isinstance(subject := subject_of(session, call, who), Reply):
        return subject
    if added:
        return _add(session, call, subject, added[0].split())
    context, language = subject.context, call.context.language
    entries = ledger.tail(session, context.conversation.id)
    stage = ledger.stage(context.mood.intimacy, entries, context.now, romance=context.romance)
    lines = [
        f"{each.at.astimezone(call.context.zone):%Y-%m-%d %H:%M} {each.kind}"
        + (f": {each.text}" if subject.words else "")
        for each in entries
    ]
    lines = [STAGE(language, stage=stage), *(lines or [NO_ENTRIES(language)])]
    return Reply(subject.told("\n".join(lines)))


def _add(session: Session, call: CommandContext, subject: Subject, words: list[str]) -> Reply:
    kinds, kind, context = get_args(LedgerKind), "milestone", subject.context
    if words and words[0].lower().rstrip(":") in kinds:
        kind = words.pop(0).lower().rstrip(":")
    text = " ".join(words)
    if not 0 < len(text) <= ledger.MAX_TEXT:
        return call.say(HOW_TO_ADD, limit=ledger.MAX_TEXT, kinds=", ".join(kinds))
    if not subject.exact:
        return call.say(NOT_THEIRS_ALONE)
    author = call.context.person if context.chat.group else context.person
    whose = {"conversation_id": context.conversation.id, "person_id": author.id}
    session.add(LedgerEntry(**whose, at=context.now, kind=kind, source="manual", text=text))
    return Reply(subject.told(ADDED(call.context.language)))


LEDGER = Command(
    "ledger",
    Text("The relationship's ledger and stage"),
    show_ledger,
    usage="[WHO] [add KIND TEXT]",
    admin=True,
    who=True,
)
