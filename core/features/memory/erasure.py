"""Erasing: the facts, the messages that held them, and every record, summary and job that did."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Table, delete, exists, select, type_coerce, update
from sqlmodel import Session, SQLModel, col

from core.features.memory.current_facts import Known, claims, keep
from core.features.memory.extraction import extract
from core.features.memory.keeping import LONGEST, remembered
from core.features.memory.relevance import ITEM_CHARACTERS
from core.features.memory.traces import Traces
from core.language.text import fold
from core.models.framing import clip
from core.store.batches import batches
from core.store.encryption import Encrypted
from core.store.record import Record
from core.store.tables import Account, Chat, Conversation, Message, Person, Turn
from core.store.tables.checkins import Checkin
from core.store.tables.memory import Fact, MessageVector, Summary
from core.understanding.arc import without_concerns

_RECALLED_NOTHING = '"recalled":[]'
_HANDLED = {"fact", "message", "turn"}


@dataclass
class Erasure:
    conversation_id: int
    traces: Traces
    facts: list[Known]
    member: int | None = None  # in a group, who asks: what others own stays
    messages: set[int] = field(default_factory=set)
    quoted: set[str] = field(default_factory=set)  # those messages, as a record would hold them
    turns: set[int] = field(default_factory=set)  # those in which the person said it


def survey(
    session: Session,
    conversation: Conversation,
    person_id: int,
    *,
    facts: Sequence[Known] = (),
    phrase: str = "",
    messages: Iterable[int] = (),
) -> Erasure:
    """All that would go. In a group, only the asker's words and the companion's."""
    group = conversation.group_id is not None
    theirs = [k for k in claims(session, conversation.id) if not group or k.person_id == person_id]
    sources, asked = set(messages), Traces(phrases=[phrase])
    chosen = [
        *facts,
        *(k for k in theirs if k.message_id in sources or asked.in_text(k.claim.words)),
    ]
    # What a fact replaced goes with it, or it would come back as current.
    slots = {slot for known in chosen for slot in (known.claim.slot, *known.claim.ends)}
    chosen = [known for known in theirs if known.claim.slot in slots]
    traces = Traces([known.claim for known in chosen], [phrase])
    ids = {known.id for known in chosen}
    chosen += [
        k
        for k in theirs
        if k.id not in ids and (traces.in_text(k.claim.text) or traces.in_text(k.claim.words))
    ]
    sources |= {known.message_id for known in chosen if known.message_id}

    erasure = Erasure(conversation.id, traces, chosen, person_id if group else None)
    rows = session.connection().execute(
        select(
            col(Message.id),
            col(Message.turn_id),
            col(Message.person_id),
            col(Message.role),
            col(Message.text),
        )
        .where(col(Message.conversation_id) == conversation.id)
        .order_by(col(Message.id))
    )
    for each, turn, author, role, text in rows:
        if group and role == "person" and author != person_id:
            continue
        if each in sources or turn in erasure.turns or traces.in_text(text):
            erasure.messages.add(each)
            if role == "person":
                erasure.quoted.add(clip(text, ITEM_CHARACTERS))
            if turn and role == "person":
                erasure.turns.add(turn)
    return erasure


def erase(session: Session, erasure: Erasure) -> None:
    which, run = erasure.conversation_id, session.connection().execute
    _invalidate(session, which)
    if erasure.turns:
        this = col(Conversation.id) == which
        arc = run(select(col(Conversation.arc)).where(this)).scalar_one()
        run(update(Conversation).where(this).values(arc=without_concerns(arc, erasure.member)))
    for ids in batches(sorted(known.id for known in erasure.facts)):
        run(delete(Fact).where(col(Fact.id).in_(ids)))
    messages = set(erasure.messages)
    for ids in batches(sorted(erasure.turns | _scrub_records(session, erasure))):
        held = select(col(Message.id), col(Message.turn_id), col(Message.role))
        messages |= {
            each
            for each, turn, role in run(held.where(col(Message.turn_id).in_(ids)))
            if turn in erasure.turns
            or role == "companion"  # a reply may have put it in other words
        }
    for ids in batches(sorted(messages)):
        _drop_summaries(session, which, col(Message.id).in_(ids))
        run(delete(Message).where(col(Message.id).in_(ids)))
    for ids in batches(sorted(erasure.turns)):
        # Another fact from the same message is none of this, and stays.
        run(update(Fact).where(col(Fact.turn_id).in_(ids)).values(turn_id=None))
        run(delete(Turn).where(col(Turn.id).in_(ids)))
    for table in _tables_with("conversation_id"):
        if table.name not in _HANDLED:
            _sweep(session, table, erasure)


def erase_person(session: Session, person_id: int) -> list[int]:
    """Every conversation of theirs, and their part in each group's. Gives the ids of both."""
    run = session.connection().execute
    theirs = col(Message.person_id) == person_id
    own = run(select(col(Conversation.id)).where(col(Conversation.person_id) == person_id))
    touched = list(own.scalars())
    run(delete(Conversation).where(col(Conversation.person_id) == person_id))
    for which in run(select(col(Message.conversation_id)).where(theirs).distinct()).scalars().all():
        erase_member(session, session.get_one(Conversation, which), person_id)
        touched.append(which)
    for table in _tables_with("conversation_id", "person_id"):
        run(delete(table).where(table.c.person_id == person_id))
    run(delete(Checkin).where(col(Checkin.person_id) == person_id))
    run(update(Person).where(col(Person.id) == person_id).values(name="", usual_voice=None))
    theirs_or_shared = (col(Chat.person_id) == person_id) | col(Chat.group)
    asking = select(col(Chat.id), col(Chat.awaiting)).where(col(Chat.awaiting).is_not(None))
    for chat_id, question in run(asking.where(theirs_or_shared)).all():
        if question and question.person_id == person_id:  # It may hold a reminder's words.
            run(update(Chat).where(col(Chat.id) == chat_id).values(awaiting=None))
    _unmark_asked(session, person_id)
    return touched


def _unmark_asked(session: Session, person_id: int) -> None:
    run = session.connection().execute
    marked = (
        select(col(Chat.id), col(Chat.asked), col(Account.user))
        .join(Account, col(Account.platform) == col(Chat.platform))
        .where(col(Chat.asked).is_not(None), col(Account.person_id) == person_id)
    )
    for chat_id, asked, user in run(marked).all():
        if asked and user in asked:
            others = [each for each in asked if each != user]
            run(update(Chat).where(col(Chat.id) == chat_id).values(asked=others or None))


def erase_member(session: Session, conversation: Conversation, person_id: int) -> None:
    """One person's part in a group's conversation."""
    run, which = session.connection().execute, conversation.id
    mine = select(col(Message.id)).where(
        col(Message.conversation_id) == which, col(Message.person_id) == person_id
    )
    said = run(mine).scalars().all()
    facts = [known for known in claims(session, which) if known.person_id == person_id]
    erasure = survey(session, conversation, person_id, facts=facts, messages=said)
    erase(session, erasure)
    for table in _tables_with("conversation_id", "person_id"):
        run(delete(table).where(table.c.conversation_id == which, table.c.person_id == person_id))


def amended(session: Session, message: Message, today: date, arguments: str = "") -> None:
    """A message has been edited: what was drawn from its old text goes, and the new is read.

    If it is a command that kept a fact, its new ``arguments`` are kept in that fact's place.
    """
    run = session.connection().execute
    _drop_summaries(session, message.conversation_id, col(Message.id) == message.id)
    run(delete(MessageVector).where(col(MessageVector.message_id) == message.id))
    drawn = delete(Fact).where(col(Fact.message_id) == message.id).returning(col(Fact.source))
    if "command" in run(drawn).scalars().all() and arguments:
        for claim in remembered(arguments[:LONGEST], today):
            keep(session, claim, message, "command")
    elif message.recallable and message.own_words:
        for claim in extract(message.text, today):
            keep(session, claim, message, "rule")


def _invalidate(session: Session, conversation_id: int) -> None:
    this = update(Conversation).where(col(Conversation.id) == conversation_id)
    # The version too, so that a turn under way in a linked chat starts again without it.
    changed = this.values(erasures=Conversation.erasures + 1, version=Conversation.version + 1)
    session.connection().execute(changed)


def _scrub_records(session: Session, erasure: Erasure) -> set[int]:
    """Take it out of other turns' records, and give the turns in whose prompt it had been."""
    run, traces, prompted = session.connection().execute, erasure.traces, set()
    as_json = select(col(Turn.id), type_coerce(col(Turn.record), Encrypted(str)))
    rows = run(as_json.where(col(Turn.conversation_id) == erasure.conversation_id))
    suspects = [
        (each, text)
        for each, text in rows
        if each not in erasure.turns
        and (_RECALLED_NOTHING not in text or traces.might_be_in(fold(text)))
    ]
    for each, text in suspects:
        record = Record.model_validate_json(text)
        changes: dict[str, Any] = {}
        kept = tuple(
            item
            for item in record.recalled
            if item.text not in erasure.quoted and not traces.in_text(item.text)
        )
        if kept != record.recalled:
            changes["recalled"] = kept
            prompted.add(each)
        if (emotion := record.emotion) and any(
            map(traces.in_text, (emotion.cue, *emotion.secondary))
        ):
            changes["emotion"] = emotion.model_copy(update={"cue": "", "secondary": ()})
        if (told := record.directive) and told.pet_name and traces.in_text(told.pet_name):
            guidance = tuple(line for line in told.guidance if told.pet_name not in line)
            changes["directive"] = told.model_copy(update={"pet_name": None, "guidance": guidance})
        if changes:
            run(
                update(Turn)
                .where(col(Turn.id) == each)
                .values(record=record.model_copy(update=changes))
            )
    return prompted


def _drop_summaries(session: Session, conversation_id: int, which: Any) -> None:
    within = exists().where(which, col(Message.id).between(Summary.first_id, Summary.last_id))
    mine = col(Summary.conversation_id) == conversation_id
    session.connection().execute(delete(Summary).where(mine, within))


def _sweep(session: Session, table: Table, erasure: Erasure) -> None:
    """Words are only ever stored encrypted, so this finds them in any feature's table."""
    worded = [
        c for c in table.columns if isinstance(c.type, Encrypted) and c.type.holds is not bytes
    ]
    if not worded or "id" not in table.c:
        return
    run = session.connection().execute
    held = select(table.c.id, *worded).where(table.c.conversation_id == erasure.conversation_id)
    if erasure.member and "person_id" in table.c:
        held = held.where(table.c.person_id.is_(None) | (table.c.person_id == erasure.member))
    rows, traces = run(held), erasure.traces
    for ids in batches([row[0] for row in rows if any(map(traces.in_text, _strings(row[1:])))]):
        run(delete(table).where(table.c.id.in_(ids)))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, BaseModel):
        value = value.model_dump()
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _tables_with(*columns: str) -> list[Table]:
    tables = SQLModel.metadata.tables.values()
    return [table for table in tables if all(column in table.c for column in columns)]
