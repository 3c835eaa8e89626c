"""Giving messages, facts and summaries their vectors, a batch at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import func, update
from sqlmodel import Session, col, select

from core.features.memory.index import pack
from core.features.memory.terms import terms
from core.store.database import upsert
from core.store.store import Store
from core.store.tables import Conversation, Message
from core.store.tables.memory import Fact, MemoryProgress, MessageVector, Summary

if TYPE_CHECKING:
    from core.models.encoder import Encoder

BATCH = 128
WORTH_WAITING_FOR = 4000  # messages, or about a minute; more are left to the background job


@dataclass(frozen=True)
class Batch:
    """Texts by table and id."""

    conversation_id: int
    erasures: int
    texts: dict[tuple[Any, int], str]
    messages: list[int]  # with those that aren't encoded
    reaches: int  # the last message in it
    full: bool


def progress_of(session: Session, conversation_id: int) -> MemoryProgress:
    found = session.get(MemoryProgress, conversation_id)
    return found or MemoryProgress(conversation_id=conversation_id)


def unchanged(session: Session, conversation_id: int, erasures: int) -> bool:
    """Lock the conversation, and say whether all that slow work began from is still there."""
    mine = select(Conversation.erasures).where(Conversation.id == conversation_id)
    return session.exec(mine.with_for_update(key_share=True)).first() == erasures


def waiting(session: Session, conversation_id: int) -> Batch:
    erasures = session.get_one(Conversation, conversation_id).erasures
    after = progress_of(session, conversation_id).encoded_to
    messages = session.exec(
        select(Message.id, Message.text, Message.recallable)
        .where(Message.conversation_id == conversation_id, Message.id > after)
        .order_by(col(Message.id))
        .limit(BATCH)
    ).all()
    texts: dict[tuple[Any, int], str] = {
        (Message, each): text for each, text, recallable in messages if recallable and terms(text)
    }
    facts = _unencoded(session, conversation_id, Fact, Fact.claim)
    texts |= {(Fact, each): claim["text"] for each, claim in facts}
    summaries = _unencoded(session, conversation_id, Summary, Summary.text)
    texts |= {(Summary, each): text for each, text in summaries}
    full = BATCH in (len(messages), len(facts), len(summaries))
    ids = [each for each, _, _ in messages]
    return Batch(conversation_id, erasures, texts, ids, ids[-1] if ids else after, full)


def _unencoded(session: Session, conversation_id: int, table: Any, column: Any) -> list[Any]:
    """Rows are encoded in order, so those still waiting all come after the last that was."""
    mine = table.conversation_id == conversation_id
    done = select(table.id).where(mine, table.vector.is_not(None)).order_by(table.id.desc())
    after = session.exec(done.limit(1)).first() or 0
    rest = select(table.id, column).where(mine, table.id > after).order_by(table.id)
    return list(session.exec(rest.limit(BATCH)))


def encode(encoder: "Encoder", batch: Batch) -> list[bytes]:
    return [pack(vector) for vector in encoder.vectors(list(batch.texts.values()))]


def save(session: Session, batch: Batch, vectors: list[bytes]) -> bool:
    if not unchanged(session, batch.conversation_id, batch.erasures):
        return False
    connection, messages = session.connection(), dict.fromkeys(batch.messages, b"")
    for (table, each), vector in zip(batch.texts, vectors, strict=True):
        if table is Message:
            messages[each] = vector
        else:
            connection.execute(update(table).where(table.id == each).values(vector=vector))
    if rows := [{"message_id": each, "vector": vector} for each, vector in messages.items()]:
        connection.execute(upsert(session, MessageVector).on_conflict_do_nothing(), rows)
    progress = progress_of(session, batch.conversation_id)
    progress.encoded_to = max(progress.encoded_to, batch.reaches)
    progress.revision += 1
    session.add(progress)
    return True


def backlog(session: Session, conversation_id: int) -> int:
    """How many messages the encoder has yet to see."""
    after = progress_of(session, conversation_id).encoded_to
    rest = (Message.conversation_id == conversation_id, Message.id > after)
    return session.exec(select(func.count()).where(*rest)).one()


def encode_all(
    store: Store,
    conversation_id: int,
    encoder: "Encoder",
    progress: Callable[[str, int, int], None] | None = None,
) -> None:
    """Blocks until everything has its vector. If it is interrupted, what was done is kept."""
    with store.session(writes=False) as session:
        total, done = backlog(session, conversation_id), 0
    while True:
        with store.session(writes=False) as session:
            batch = waiting(session, conversation_id)
        if not batch.texts and not batch.full:
            break
        vectors = encode(encoder, batch)
        with store.session() as session:
            done += BATCH * save(session, batch, vectors)
        if progress and done < total:
            progress("Indexing by meaning", done, total)
    if progress and total > BATCH:
        progress("Indexing by meaning", total, total)
