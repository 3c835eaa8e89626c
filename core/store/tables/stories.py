"""What is kept of a story beside its messages. ``story`` is as in ``Conversation.story``."""

from datetime import datetime

from sqlalchemy import Index
from sqlmodel import Field, SQLModel

from core.store.encryption import encrypted
from core.store.tables.base import NEVER_REUSE_IDS, Id, owned_by, serial


class StorySummary(SQLModel, table=True):
    """The story up to one message. Earlier ones stay, to go on from if a later is erased."""

    __table_args__ = (Index(None, "conversation_id", "id"), NEVER_REUSE_IDS)

    id: int = serial()
    conversation_id: int = owned_by("conversation", index=False)
    story: int | None = Field(default=None, sa_type=Id)
    first_id: int = owned_by("message")
    last_id: int = owned_by("message")
    at: datetime
    text: str = encrypted()


class StoryRole(SQLModel, table=True):
    """Who someone plays. Their latest holds."""

    __table_args__ = NEVER_REUSE_IDS

    id: int = serial()
    conversation_id: int = owned_by("conversation")
    story: int | None = Field(default=None, sa_type=Id)
    turn_id: int | None = owned_by("turn", optional=True)
    person_id: int = owned_by("person")
    origin_id: int | None = Field(default=None, sa_type=Id)  # as a turn's
    at: datetime
    text: str = encrypted(size=256)
