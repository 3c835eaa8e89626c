"""What is kept of an erasure, so that a restore or an import can't bring its rows back.

A row is known again by its time and a 32-bit checksum. No word of it can be had from those, and
the same words said at another time are another row.
"""

import secrets
import struct
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import Column, Table
from sqlmodel import Session, select

from core.delivery.messages import Address
from core.store.accounts import linked_accounts
from core.store.encryption import Encrypted
from core.store.tables.erasure import Tombstone
from core.values import Value

Mark = tuple[int, int]  # microseconds since 1970, and the checksum
Extent = Literal["some", "member", "conversation", "person"]
_PACKED = struct.Struct("<qI")
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
# Rows of these are known by what doesn't change, and all others by their words.
_KNOWN_BY = {
    "message": ("text", "message_id"),
    "fact": ("claim",),
    "turn": ("kind",),
    "due": ("kind", "key"),
}


class Scope(Value):
    """Whose erasure it was, where, and how far it went. A stored format."""

    extent: Extent
    accounts: tuple[tuple[str, str], ...]  # platform and user
    persona: str = ""
    group: Address | None = None


def accounts_of(session: Session, person_id: int) -> tuple[tuple[str, str], ...]:
    return tuple((each.platform, each.user) for each in linked_accounts(session, person_id))


def mark(at: datetime | None, text: str) -> Mark:
    checksum = blake2b(text.encode(errors="replace"), digest_size=4).digest()
    return (at - _EPOCH) // _MICROSECOND if at else 0, int.from_bytes(checksum)


def marked_columns(table: Table) -> list[Column[Any]]:
    """Those that ``marks_of`` reads."""
    named = [table.c[name] for name in _KNOWN_BY.get(table.name, ())]
    return [*([table.c.at] if "at" in table.c else ()), *(named or worded_columns(table))]


def marks_of(table: Table, row: Mapping[Any, Any]) -> list[Mark]:
    if table.name == "message":  # The platform's id finds it as it was before an edit.
        numbered = [mark(row["at"], f"#{row['message_id']}")] if row["message_id"] else []
        return [mark(row["at"], row["text"]), *numbered]
    if table.name == "fact":
        return [mark(row["at"], f"fact\n{row['claim']['slot']}\n{row['claim']['text']}")]
    names = _KNOWN_BY.get(table.name) or [column.name for column in worded_columns(table)]
    at = None if table.name == "due" else row.get("at")  # A reminder's time moves on.
    return [mark(at, "\n".join([table.name, *strings([row.get(name) for name in names])]))]


def spared(at: datetime, slot: str, text: str) -> Mark:
    """For a fact that stayed when its message went.

    A backup may hold that message's other facts in a wording that the model has since replaced, and
    no mark names those. So each goes with its message, unless it has this mark.
    """
    return mark(at, f"spared\n{slot}\n{text}")


def packed(marks: Collection[Mark]) -> bytes:
    return b"".join(_PACKED.pack(*each) for each in marks)


def unpacked(data: bytes) -> set[Mark]:
    return set(_PACKED.iter_unpack(data))


def leave(session: Session, scope: Scope, marks: bytes) -> None:
    token = secrets.token_hex(16)
    session.add(Tombstone(token=token, scope=scope.model_dump(mode="json"), marks=marks))


def erased_by(session: Session, person_id: int) -> set[Mark]:
    """All that this person has had forgotten. A /reset leaves no marks."""
    accounts, marks = set(accounts_of(session, person_id)), set[Mark]()
    for token, stored in session.exec(select(Tombstone.token, Tombstone.scope)).all():
        if accounts & set(Scope.model_validate(stored).accounts):
            marks |= unpacked(session.get_one(Tombstone, token).marks)
    return marks


def worded_columns(table: Table) -> list[Column[Any]]:
    """Words are only ever stored encrypted, so this finds them in any feature's table."""
    sealed = [(c, c.type) for c in table.columns if isinstance(c.type, Encrypted)]
    # A concealed column holds a label, such as an emotion, and none of their words.
    return [c for c, kind in sealed if kind.holds is not bytes and not kind.seals_none]


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, BaseModel):
        value = value.model_dump()
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
