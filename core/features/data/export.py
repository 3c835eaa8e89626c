"""Writing out everything about one person, as JSON with a row on each line."""

import io
import itertools
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from pydantic_core import to_json
from sqlmodel import Session, col, select

from core.delivery.messages import File
from core.features.data.layout import FORMAT, SECTIONS, VERSION, ExportSection
from core.features.data.people import conversations_of
from core.features.data.rows import Row, table_of
from core.features.reminders import stored
from core.persona.cards.container import unpack
from core.persona.cards.export import as_json
from core.store.batches import BATCH
from core.store.record import Record
from core.store.tables import Chat, Conversation
from core.turn.journal import without_words

LARGEST_UPLOAD = 9_500_000  # Discord takes 10 MB, and Telegram 50


def export(session: Session, person_id: int, persona: str, now: datetime) -> Iterator[bytes]:
    """``persona`` is the one that they are talking to."""
    head = {"format": FORMAT, "version": VERSION, "exported_at": now, "persona": persona}
    yield to_json(head)[:-1]
    own = [conversation.id for conversation in conversations_of(session, person_id)]
    for section in SECTIONS:
        yield f',\n"{section.name}":['.encode()
        for number, row in enumerate(_rows(session, section, person_id, own)):
            yield (b",\n" if number else b"\n") + to_json(row)
        yield b"]"
    yield b"}\n"


def is_export(path: Path) -> bool:
    start = to_json({"format": FORMAT})[:-1]
    with path.open("rb") as file:
        return file.read(len(start)) == start


def as_upload(chunks: Iterator[bytes], name: str, largest: int = LARGEST_UPLOAD) -> File | None:
    """The JSON itself if it fits, else zipped. None if even that is too big."""
    plain = bytearray()
    for chunk in chunks:
        plain += chunk
        if len(plain) > largest:
            break
    else:
        return File(kind="document", name=f"{name}.json", data=bytes(plain))
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open(f"{name}.json", "w") as member,
    ):
        for chunk in itertools.chain([bytes(plain)], chunks):
            member.write(chunk)
            if packed.tell() > largest:
                break
    data = packed.getvalue()
    return File(kind="document", name=f"{name}.zip", data=data) if len(data) <= largest else None


def _rows(
    session: Session, section: ExportSection, person_id: int, own: list[int]
) -> Iterator[Row]:
    table = table_of(section.model)
    columns = [column for column in table.c if column.name not in section.without]
    wanted = sql.select(*columns).where(_theirs(table, person_id, own))
    if section.name == "reminders":
        wanted = wanted.where(table.c.kind == stored.KIND)
    wanted = wanted.order_by(*table.primary_key).execution_options(yield_per=BATCH)
    with session.connection().execute(wanted) as found:
        for row in map(dict, found.mappings()):
            if section.name == "turns" and row["conversation_id"] not in own:
                row["record"] = _only_theirs(row["record"])
            if section.name == "cards":  # It is stored in whichever encoding it was sent.
                row["text"] = as_json(unpack(row["text"]))
            yield row


def _theirs(table: sql.Table, person_id: int, own: list[int]) -> Any:
    """Their own conversations whole, and from groups only what came from them."""
    if table.name == "person":
        return table.c.id == person_id
    if "conversation_id" in table.c:
        private = table.c.conversation_id.in_(own)
        if "person_id" not in table.c:
            return private
        groups = select(Conversation.id).where(col(Conversation.group_id).is_not(None))
        return private | ((table.c.person_id == person_id) & table.c.conversation_id.in_(groups))
    if "person_id" in table.c:
        return table.c.person_id == person_id
    return table.c.chat_id.in_(select(Chat.id).where(Chat.person_id == person_id))


def _only_theirs(record: Record) -> Record:
    """In a group, these parts of a record can hold what others said."""
    return without_words(record).model_copy(update={"directive": None})
