"""Conversations, their turns and their history."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index, UniqueConstraint, text
from sqlmodel import Field, SQLModel

from core.mood.state import Mood
from core.store.encryption import concealed, encrypted
from core.store.record import Record
from core.store.tables.base import NEVER_REUSE_IDS, Id, owned_by, refers_to, serial
from core.understanding.arc import Arc


class Conversation(SQLModel, table=True):
    """One persona with one person, on all their linked platforms, or with one group."""

    __table_args__ = (
        UniqueConstraint("person_id", "persona"),
        UniqueConstraint("group_id", "persona"),
        NEVER_REUSE_IDS,
    )

    id: int = serial()
    person_id: int | None = owned_by("person", optional=True, index=False)
    group_id: int | None = owned_by("chat", optional=True, index=False)
    persona: str
    chat_id: int | None = refers_to("chat")  # where the person last spoke
    created_at: datetime
    version: int = 0  # checked by each turn's commit, so that a stale worker can't write
    mood: Mood = encrypted(Mood, size=1024)
    arc: Arc = encrypted(Arc, default=Arc(), size=1024)
    speaker_id: int | None = Field(None, sa_type=Id)  # the person whose arc it is
    turns: int = 0
    last_heard_at: datetime | None = Field(None, index=True)
    last_said_at: datetime | None = None
    history_from: int = Field(0, sa_type=Id)  # the oldest message in the prompt
    # Which of its separate histories is open. None is the first: a story with a card's character,
    # and otherwise plain chat. 0 is plain chat with a card's. Any other is a story, numbered by
    # the second that it began in, so that two conversations can be merged.
    story: int | None = Field(default=None, sa_type=Id)
    erasures: int = 0  # rises when past messages change or go, so that caches start again
    # When they last spoke of someone else's risk.
    worried_at: datetime | None = concealed(datetime, default=None)
    excused_at: datetime | None = None  # when it said that the model is out; None once it's back


class Turn(SQLModel, table=True):
    """The labels are copied from the record, so that they can be counted without parsing it."""

    __table_args__ = (Index(None, "conversation_id", "id"), NEVER_REUSE_IDS)

    id: int = serial()
    conversation_id: int = owned_by("conversation", index=False)
    person_id: int | None = owned_by("person", optional=True)
    at: datetime = Field(index=True)
    kind: str
    platform: str
    # The chat that it took place in, by which linked accounts are told apart when they part.
    origin_id: int | None = Field(default=None, sa_type=Id)
    revision: int = Field(default=0, sa_column_kwargs={"onupdate": text("revision + 1")})
    route: str | None = concealed(default=None)
    intent: str | None = concealed(default=None)
    emotion: str | None = concealed(default=None)
    valence: str | None = concealed(default=None)
    intensity: float | None = concealed(float, default=None)
    variant: str | None = concealed(default=None, size=128)
    author: str = concealed()
    latency_ms: int = concealed(int, default=0)  # a fixed reply is quick, and costs little
    tokens: int = concealed(int, default=0)
    rating: int = concealed(int, default=0)
    record: Record = encrypted(Record, size=3072)


class Message(SQLModel, table=True):
    __table_args__ = (Index(None, "conversation_id", "id"), NEVER_REUSE_IDS)

    id: int = serial()
    conversation_id: int = owned_by("conversation", index=False)
    turn_id: int | None = owned_by("turn", optional=True)  # none if imported or overheard
    person_id: int | None = owned_by("person", optional=True)  # none for the companion's own
    role: str
    at: datetime
    speaker: str | None = encrypted(default=None)  # a name, in groups and in imported histories
    text: str = encrypted(size=512)  # the companion's bubbles are joined by blank lines
    story: int | None = Field(default=None, sa_type=Id)  # the conversation's, when it was said
    secret: str | None = encrypted(default=None)  # what the companion keeps to itself in a game
    message_id: str = ""  # the platform's
    recallable: bool = concealed(bool, default=True, size=8)  # not a boundary or a story
    refused: bool | None = concealed(bool, default=None, size=8)  # by a provider's filter
    own_words: bool = True  # false for forwards, quotes and pictures: no facts come from those
    origin_id: int | None = Field(default=None, sa_type=Id)  # as a turn's, if it has no turn


class Try(SQLModel, table=True):
    """One version of a reply that was written again or edited. The one in use is among them."""

    __table_args__ = NEVER_REUSE_IDS

    id: int = serial()
    conversation_id: int = owned_by("conversation")
    message_id: int = owned_by("message")
    at: datetime
    text: str = encrypted(size=512)
    secret: str | None = encrypted(default=None)


class Audit(SQLModel, table=True):
    """Each inference about the person's emotion, and each correction by hand or by a tool.

    A reply with no inference gets a row without details, or the gap would mark a crisis.
    """

    id: int = serial()
    conversation_id: int = owned_by("conversation")
    turn_id: int | None = owned_by("turn", optional=True)
    at: datetime
    source: str = concealed()
    action: str = concealed()
    detail: dict[str, Any] = encrypted(dict, size=256)
