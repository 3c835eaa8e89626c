"""A conversation's stories as they are stored, and turning from one to another."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sql
from sqlalchemy import func, update
from sqlmodel import Session, col, select

from core.mood.step import at_rest
from core.store.record import Record
from core.store.tables import Conversation, Message, Turn
from core.store.tables.stories import StoryRole, StorySummary
from core.turn.context import HISTORY_KEPT, TurnContext, is_story

LONGEST_ROLE = 600  # characters
LONGEST_NAME = 4  # words
_NAME_ENDS = re.compile(r"[,，、:：;；(（.。]| [-–—] ")


@dataclass(frozen=True)
class Story:
    key: int | None  # as in Conversation.story
    last_id: int
    last_at: datetime


class Passage(NamedTuple):
    """A message's columns, which load several times as fast as the message."""

    id: int
    role: str
    at: datetime
    speaker: str | None
    text: str
    secret: str | None


def within(table: Any, conversation_id: int, story: int | None) -> tuple[Any, ...]:
    return table.conversation_id == conversation_id, col(table.story).is_not_distinct_from(story)


def plain_chat(context: TurnContext) -> int | None:
    return 0 if context.persona.embodied else None


def stories(session: Session, context: TurnContext) -> list[Story]:
    """Those in which anything has been said, oldest first."""
    found = (
        select(Message.story, func.max(Message.id), func.max(Message.at))
        .where(Message.conversation_id == context.conversation.id)
        .group_by(col(Message.story))
        .order_by(func.min(Message.id))
    )
    return [Story(*row) for row in session.exec(found) if is_story(row[0], context.persona)]


def new_key(session: Session, context: TurnContext) -> int:
    taken = (context.conversation.story, *(each.key for each in stories(session, context)))
    return max(int(context.now.timestamp()), *((key or 0) + 1 for key in taken))


def turn_to(session: Session, context: TurnContext, story: int | None) -> None:
    """Open another history, with the mood that it was left in."""
    which = context.conversation.id
    said = within(Message, which, story)
    latest = select(Message.id).where(*said).order_by(col(Message.id).desc())
    last_turn = select(func.max(Message.turn_id)).where(*said).scalar_subquery()
    record = session.exec(select(col(Turn.record)).where(Turn.id == last_turn)).first()
    this = col(Conversation.id) == which
    arc, left = session.exec(
        select(col(Conversation.arc), col(Conversation.story)).where(this)
    ).one()
    changes = {
        "story": story,
        "history_from": session.exec(latest.offset(HISTORY_KEPT - 1).limit(1)).first() or 0,
        "mood": record.mood if record else at_rest(context.persona.temperament, context.now),
        "arc": arc.model_copy(update={"watch": arc.watch.turning_to(story, left)}),
        "last_said_at": context.now,
        "version": Conversation.version + 1,
    }
    session.exec(update(Conversation).where(this).values(changes))


def is_elsewhere(session: Session, context: TurnContext, turn: Turn) -> bool:
    """Whether the turn belongs to a history that isn't open."""
    said = session.exec(select(Message.story).where(Message.turn_id == turn.id)).all()
    return bool(said) and context.conversation.story not in said


def after_undo(session: Session, context: TurnContext, undone: Record) -> None:
    """If it was the asking for a story, go back to where they were."""
    opened = any(each.do == "story" for each in undone.requests)
    if opened and undone.directive and undone.directive.scene:
        said = select(Message.story).where(Message.conversation_id == context.conversation.id)
        turn_to(
            session, context, session.exec(said.order_by(col(Message.id).desc()).limit(1)).first()
        )


def keep_role(session: Session, context: TurnContext, text: str, turn_id: int | None) -> None:
    this = col(Conversation.id) == context.conversation.id
    story = session.exec(select(Conversation.story).where(this)).one()
    owners = {"conversation_id": context.conversation.id, "person_id": context.person.id}
    role = " ".join(text.split())[:LONGEST_ROLE]
    owners["origin_id"] = context.chat.id
    session.add(StoryRole(**owners, story=story, turn_id=turn_id, at=context.now, text=role))


def role_of(session: Session, context: TurnContext) -> str:
    conversation = context.conversation
    theirs = select(StoryRole.text).where(
        *within(StoryRole, conversation.id, conversation.story),
        StoryRole.person_id == context.person.id,
    )
    return session.exec(theirs.order_by(col(StoryRole.id).desc()).limit(1)).first() or ""


def name_in(role: str) -> str:
    """Empty if the role doesn't begin with one."""
    name = _NAME_ENDS.split(role)[0].strip()
    return name if len(name.split()) <= LONGEST_NAME else ""


def summary_of(session: Session, conversation_id: int, story: int | None) -> StorySummary | None:
    every = select(StorySummary).where(*within(StorySummary, conversation_id, story))
    return session.exec(every.order_by(col(StorySummary.last_id).desc()).limit(1)).first()


def passages(
    session: Session, conversation_id: int, story: int | None, where: Any, limit: int
) -> list[Passage]:
    """The latest of its messages, oldest first, but none from a turn that safety answered."""
    columns = (getattr(Message, name) for name in Passage._fields)
    said = (
        sql.select(col(Turn.author), col(Message.refused), *columns)
        .select_from(Message)
        .outerjoin(Turn, col(Turn.id) == Message.turn_id)
        .where(*within(Message, conversation_id, story), where)
    )
    rows = session.connection().execute(said.order_by(col(Message.id).desc()).limit(limit)).all()
    return [Passage(*row[2:]) for row in rows[::-1] if row.author != "fixed" and not row.refused]
