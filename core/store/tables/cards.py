"""Imported personas: the operator's, for everyone, and those that a person sent for themselves."""

from sqlmodel import Field, SQLModel

from core.store.encryption import encrypted
from core.store.tables.base import NEVER_REUSE_IDS, owned_by, serial


class StoredCard(SQLModel, table=True):
    """A changed card gets a new row under the same ``persona``, so a row can be cached for good."""

    __table_args__ = NEVER_REUSE_IDS

    id: int = serial()
    persona: str = Field(unique=True)  # as conversations store it; random for a person's own
    person_id: int | None = owned_by("person", optional=True)  # none if it is for everyone
    name: str = encrypted()
    text: bytes = encrypted(bytes)  # the card's JSON or the persona's TOML, without any assets
