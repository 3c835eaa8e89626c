"""Erasing what a survey found, in steps that are short enough to hold up no other chat.

The transaction that confirms an erasure takes as many as it can, and stores the rest. So a long
one is finished after a crash, and nobody is told that it is done before it is.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, timedelta
from typing import Any

from sqlalchemy import case, delete, insert, select, update
from sqlmodel import Session, SQLModel, col

from core.delivery.messages import Incoming
from core.features.memory.current_facts import keep
from core.features.memory.erasure_scope import Erasure, spans, tables_with
from core.features.memory.extraction import extract
from core.features.memory.keeping import LONGEST, remembered
from core.features.memory.vectors import unchanged
from core.store.leftovers import delete_rows
from core.store.store import signal, wipe_log
from core.store.tables import Account, Chat, Conversation, Due, Message, Outbox, Person, Turn
from core.store.tables.analytics import Digest
from core.store.tables.checkins import Checkin
from core.store.tables.erasure import ErasureStep
from core.store.tables.memory import Fact, MessageVector
from core.turn.journal import without_words
from core.turn.writes import VersionConflict
from core.understanding.arc import Arc, without_concerns, without_feelings
from core.values import Value

STEP_ROWS, SCRUBBED_ROWS = 400, 50
AT_ONCE = 1000  # rows that the confirming transaction erases itself
_HEARD = ("reply", "command")  # the turns that a conversation counts


class ErasureAction(Value):
    """One of four things to do. A stored format."""

    conversation_id: int = 0
    # Delete these rows of a table. With no table, they are turns whose records lose their words.
    table: str = ""
    ids: tuple[int, ...] = ()
    deleted: tuple[str, ...] = ()  # Look up the messages that the platform knew by these ids.
    say: str = ""  # Tell them that it is done,
    to: Incoming | None = None  # in answer to this, which holds no text.

    @property
    def weight(self) -> int:
        return len(self.ids) * (1 if self.table else STEP_ROWS // SCRUBBED_ROWS)


def begin(session: Session, erasure: Erasure) -> list[ErasureAction]:
    """Do what needs doing once, and give the steps. Raises if the survey has gone stale."""
    which, run = erasure.conversation_id, session.connection().execute
    if not unchanged(session, which, erasure.erasures):
        raise VersionConflict
    this = col(Conversation.id) == which
    arc, speaker = run(
        select(col(Conversation.arc), col(Conversation.speaker_id)).where(this)
    ).one()
    if erasure.felt_at:
        arc = without_concerns(arc, erasure.member)
    if erasure.member in (None, speaker):
        arc = without_feelings(arc, erasure.felt_at)
    _invalidate(session, which, arc=arc)
    for each, claim in erasure.rewritten.items():
        run(update(Fact).where(col(Fact.id) == each).values(claim=claim.model_dump(mode="json")))
    return _steps(erasure)


def begin_whole(session: Session, erasure: Erasure) -> list[ErasureAction]:
    """The conversation is nobody's from here on, so a new one can start while it is emptied."""
    which = erasure.conversation_id
    nobody: dict[str, Any] = dict.fromkeys(("person_id", "group_id", "chat_id", "speaker_id"))
    _invalidate(session, which, **nobody, arc=Arc(), last_heard_at=None, turns=0)
    session.connection().execute(delete(Due).where(col(Due.conversation_id) == which))
    return [*_steps(erasure), ErasureAction(table="conversation", ids=(which,))]


def begin_member(session: Session, erasure: Erasure) -> list[ErasureAction]:
    """One person's whole part in a group's conversation."""
    steps, run = begin(session, erasure), session.connection().execute
    this = col(Conversation.id) == erasure.conversation_id
    stored: Arc = run(select(col(Conversation.arc)).where(this)).scalar_one()
    blank = without_concerns(Arc(watch=stored.watch, members=stored.members), erasure.member)
    spoke_last = update(Conversation).where(this, col(Conversation.speaker_id) == erasure.member)
    run(spoke_last.values(arc=blank, speaker_id=None))
    return steps


def forget_person(session: Session, person_id: int) -> None:
    """What is kept of them outside any conversation."""
    run = session.connection().execute
    run(delete(Due).where(col(Due.person_id) == person_id))
    run(delete(Checkin).where(col(Checkin.person_id) == person_id))
    run(update(Person).where(col(Person.id) == person_id).values(name="", usual_voice=None))
    # A block stays, or erasing would be the way out of one.
    blank = dict.fromkeys(("before_link", "handle", "roles"))
    run(update(Account).where(col(Account.person_id) == person_id).values(blank))
    theirs_or_shared = (col(Chat.person_id) == person_id) | col(Chat.group)
    asking = select(col(Chat.id), col(Chat.awaiting))
    for chat_id, question in run(asking.where(theirs_or_shared)).all():
        if question and question.person_id == person_id:  # It may hold a reminder's words.
            run(update(Chat).where(col(Chat.id) == chat_id).values(awaiting=None))
    marked = (
        select(col(Chat.id), col(Chat.asked), col(Account.user))
        .join(Account, col(Account.platform) == col(Chat.platform))
        .where(col(Account.person_id) == person_id)
        .where((col(Chat.person_id) == person_id) | col(Chat.group))
    )
    for chat_id, asked, user in run(marked).all():
        if asked and user in asked:
            others = [each for each in asked if each != user]
            run(update(Chat).where(col(Chat.id) == chat_id).values(asked=others or None))
    wipe_log(session)


def take_first(session: Session, steps: Sequence[ErasureAction]) -> Sequence[ErasureAction]:
    """Take as many as fit in one transaction, and give the rest."""
    allowance = AT_ONCE
    for n, step in enumerate(steps):
        if (allowance := allowance - step.weight) < 0:
            return steps[n:]
        take(session, step)
    if steps:
        wipe_log(session, rebuild=True)
    return ()


def plan(session: Session, chat_id: int, steps: Iterable[ErasureAction]) -> None:
    """Leave steps to the chat's lane."""
    dumped = (step.model_dump(mode="json", exclude_defaults=True) for step in steps)
    if rows := [{"chat_id": chat_id, "step": step} for step in dumped]:
        hold(session, chat_id, True)
        session.connection().execute(insert(ErasureStep), rows)
        signal(session, "turns", chat_id)


def hold(session: Session, chat_id: int, erasing: bool) -> None:
    session.exec(update(Chat).where(col(Chat.id) == chat_id).values(erasing=erasing))


def take(session: Session, step: ErasureAction) -> None:
    """Taking one twice does no harm."""
    # Each time, so that nothing which was read between two steps is stored or stays in a cache.
    _invalidate(session, step.conversation_id)
    if not step.table:
        _scrub(session, step.ids)
        return
    if step.table == "message":
        _release_messages(session, step)
    elif step.table == "turn":
        _release_turns(session, step)
    delete_rows(session, SQLModel.metadata.tables[step.table], step.ids)
    if step.table == "turn":
        _recount(session, step.conversation_id)


def _steps(erasure: Erasure) -> list[ErasureAction]:
    """The newest rows first, and a row before those that it refers to."""
    parts = [("", erasure.scrubbed, SCRUBBED_ROWS)]
    for table in reversed(tables_with("id", "conversation_id")):
        parts.append((table.name, erasure.rows.get(table.name, set()), STEP_ROWS))
    return [
        ErasureAction(
            conversation_id=erasure.conversation_id, table=name, ids=tuple(ids[at : at + size])
        )
        for name, found, size in parts
        if (ids := sorted(found, reverse=True))
        for at in range(0, len(ids), size)
    ]


def _invalidate(session: Session, conversation_id: int, **values: Any) -> None:
    this = update(Conversation).where(col(Conversation.id) == conversation_id)
    # The version too, so that a turn under way in a linked chat starts again without it.
    counts = {"erasures": Conversation.erasures + 1, "version": Conversation.version + 1}
    session.connection().execute(this.values(**counts, **values))
    wipe_log(session)


def _scrub(session: Session, turns: Sequence[int]) -> None:
    run = session.connection().execute
    records = select(col(Turn.id), col(Turn.record)).where(col(Turn.id).in_(turns))
    for each, record in run(records).all():
        bare = without_words(record)
        if (told := record.directive) and told.pet_name:
            guidance = tuple(line for line in told.guidance if told.pet_name not in line)
            told = told.model_copy(update={"pet_name": None, "guidance": guidance})
            bare = bare.model_copy(update={"directive": told})
        run(update(Turn).where(col(Turn.id) == each).values(record=bare))


def _release_messages(session: Session, step: ErasureAction) -> None:
    """A summary may have been written since the survey, and a reply may not have left yet."""
    run, ids = session.connection().execute, sorted(step.ids)
    drop_summaries(session, step.conversation_id, ids)
    replies = select(col(Message.turn_id)).where(
        col(Message.id).in_(ids), col(Message.role) == "companion"
    )
    unsent = (col(Outbox.state) == "pending", col(Outbox.turn_id).in_(replies))
    waiting = run(select(col(Outbox.id), col(Outbox.urgent)).where(*unsent))
    if taken_back := [each for each, urgent in waiting if not urgent]:  # A crisis line still goes.
        these = update(Outbox).where(col(Outbox.id).in_(taken_back))
        run(these.values(state="expired", bubble=None))


def drop_summaries(session: Session, conversation_id: int, messages: Sequence[int]) -> None:
    """Those of a sitting or a story that cover one of these sorted ids."""
    run = session.connection().execute
    for table in tables_with("first_id", "last_id"):
        near = select(table.c.id, table.c.first_id, table.c.last_id).where(
            table.c.conversation_id == conversation_id,
            table.c.first_id <= messages[-1],
            table.c.last_id >= messages[0],
        )
        if spoilt := [each for each, first, last in run(near) if spans(messages, first, last)]:
            run(delete(table).where(table.c.id.in_(spoilt)))


def _release_turns(session: Session, step: ErasureAction) -> None:
    run, these = session.connection().execute, col(Turn.id).in_(step.ids)
    # Another fact from the same message is none of this, and stays.
    run(update(Fact).where(col(Fact.turn_id).in_(step.ids)).values(turn_id=None))
    turns = run(select(col(Turn.at), col(Turn.kind)).where(these)).all()
    # A day's stored figures look a little way into the next, and are counted again when wanted.
    days = {at.astimezone(UTC).date() - timedelta(back) for at, _ in turns for back in (0, 1)}
    run(delete(Digest).where(col(Digest.day).in_(days)))
    heard = sum(kind in _HEARD for _, kind in turns)
    left = case((col(Conversation.turns) > heard, Conversation.turns - heard), else_=0)
    run(update(Conversation).where(col(Conversation.id) == step.conversation_id).values(turns=left))


def _recount(session: Session, conversation_id: int) -> None:
    """When a group was last heard from mustn't be the time of a turn that is gone."""
    heard = select(col(Turn.at)).where(
        col(Turn.conversation_id) == conversation_id, col(Turn.kind).in_(_HEARD)
    )
    last = heard.order_by(col(Turn.id).desc()).limit(1).scalar_subquery()
    group = (col(Conversation.id) == conversation_id, col(Conversation.group_id).is_not(None))
    session.connection().execute(update(Conversation).where(*group).values(last_heard_at=last))


def amended(session: Session, message: Message, today: date, arguments: str = "") -> None:
    """A message has been edited: what was drawn from its old text goes, and the new is read.

    If it is a command that kept a fact, its new ``arguments`` are kept in that fact's place.
    """
    run = session.connection().execute
    drop_summaries(session, message.conversation_id, [message.id])
    wipe_log(session)
    run(delete(MessageVector).where(col(MessageVector.message_id) == message.id))
    drawn = delete(Fact).where(col(Fact.message_id) == message.id).returning(col(Fact.source))
    if "command" in run(drawn).scalars().all() and arguments:
        for claim in remembered(arguments[:LONGEST], today):
            keep(session, claim, message, "command")
    elif message.recallable and message.own_words:
        for claim in extract(message.text, today):
            keep(session, claim, message, "rule")
