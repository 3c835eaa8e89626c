"""Erasures: the steps that are still to be taken, and what keeps the erased from coming back."""

from typing import Any

from sqlmodel import Field, SQLModel

from core.store.encryption import encrypted
from core.store.tables.base import NEVER_REUSE_IDS, owned_by, serial


class ErasureStep(SQLModel, table=True):
    """One short transaction of a long erasure. A chat's steps are taken in order of id."""

    __table_args__ = NEVER_REUSE_IDS

    id: int = serial()
    chat_id: int = owned_by("chat")
    step: dict[str, Any] = encrypted(dict)  # a core.features.memory.erasure.ErasureAction


class Tombstone(SQLModel, table=True):
    """It has no foreign key, as it must outlast a link and apply to any earlier backup."""

    token: str = Field(primary_key=True)  # random, so that it is known again in a backup
    scope: dict[str, Any] = encrypted(dict)  # a core.features.memory.tombstones.Scope
    marks: bytes = encrypted(bytes)
