"""Conversations' memories as this process holds them: rebuilt from the store, and bounded."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from datetime import datetime
from time import monotonic
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, func, literal_column, select
from sqlmodel import Session, col

from core.features.memory import ledger
from core.features.memory.current_facts import CurrentFacts, claims
from core.features.memory.facts import searchable
from core.features.memory.index import Index, IndexEntry
from core.features.memory.own_side import OwnSide
from core.routing.route import Preferences
from core.store.tables import Conversation, Message
from core.store.tables.memory import Fact, LedgerEntry, MemoryProgress, MessageVector, Summary

MEGABYTE = 1 << 20
# Large memories are slow to rebuild, so a crowd of small ones must not push them out.
SMALL_BUDGET, LARGE_BUDGET, LARGE_FROM = 16 * MEGABYTE, 128 * MEGABYTE, 2 * MEGABYTE
# As tracemalloc measures them. A claim's share of the pictures is included.
EMPTY_BYTES, CLAIM_BYTES, NOTE_BYTES = 2500, 2400, 300
IN_USE_SECONDS = 600
PAGE, NEAR = 2000, 300  # messages


class Stamp(NamedTuple):
    """How far each table has come. Comparing two says what is new."""

    erasures: int = -1
    fact: int = 0
    entry: int = 0
    summary: int = 0
    message: int = 0
    encoded_to: int = 0
    revision: int = 0
    withdrawals: int = 0


def _of_conversation(value: Any, table: Any) -> Any:
    mine = select(value).where(table.conversation_id == bindparam("conversation"))
    return func.coalesce(mine.scalar_subquery(), literal_column("0"))


_STAMP = select(
    col(Conversation.erasures),
    *(_of_conversation(func.max(t.id), t) for t in (Fact, LedgerEntry, Summary, Message)),
    _of_conversation(MemoryProgress.encoded_to, MemoryProgress),
    _of_conversation(MemoryProgress.revision, MemoryProgress),
    _of_conversation(MemoryProgress.withdrawals, MemoryProgress),
).where(col(Conversation.id) == bindparam("conversation"))
_SINCE = (
    col(Message.conversation_id) == bindparam("conversation"),
    col(Message.id) > bindparam("after"),
    col(Message.id) <= bindparam("until"),
)
_MESSAGES = (
    select(
        col(Message.id), col(Message.text), col(Message.at), col(Message.role), col(Message.speaker)
    )
    .add_columns(col(Message.recallable))
    .where(*_SINCE)
    .order_by(col(Message.id))
    .limit(PAGE)
)
_FAR = select(col(Message.id)).where(*_SINCE).offset(NEAR).limit(1)
_VECTORS = (
    select(col(Message.id), col(MessageVector.vector))
    .join(MessageVector, col(MessageVector.message_id) == Message.id)
    .where(*_SINCE)
    .order_by(col(Message.id))
    .limit(PAGE)
)


def stamp_of(session: Session, conversation_id: int) -> Stamp:
    row = session.connection().execute(_STAMP, {"conversation": conversation_id}).first()
    return Stamp._make(row) if row else Stamp()


class CachedSummary(NamedTuple):
    first_id: int
    text: str
    at: datetime


class Memory:
    """One conversation's facts, ledger and summaries, and its messages once they are wanted.

    Hold ``lock`` to use the notes, and ``messages_lock`` to use the messages.
    """

    def __init__(self, conversation_id: int, erasures: int, *, group: bool) -> None:
        self.conversation_id, self.erasures = conversation_id, erasures
        self.lock, self.messages_lock = threading.Lock(), threading.Lock()
        self.known = CurrentFacts(group=group)
        self.pictures: dict[object, tuple[str, Preferences, OwnSide]] = {}  # until facts change
        self.facts, self.summaries = Index(dialogue=False), Index(dialogue=False)
        self.messages = Index()
        self.entries: list[ledger.Noted] = []
        self.latest_summaries: list[CachedSummary] = []
        self.indexed_to = self._vectors_to = 0
        self._seen = Stamp()

    @property
    def nbytes(self) -> int:
        notes = len(self.entries) + 2 * len(self.latest_summaries)
        held = EMPTY_BYTES + CLAIM_BYTES * self.known.size + NOTE_BYTES * notes
        return held + self.facts.nbytes + self.summaries.nbytes + self.messages.nbytes

    def catch_up(self, session: Session, stamp: Stamp, zone: ZoneInfo) -> None:
        seen, which = self._seen, self.conversation_id
        if stamp.withdrawals != seen.withdrawals:  # Rows have gone, so the facts start again.
            self.known, self.facts = CurrentFacts(group=self.known.group), Index(dialogue=False)
            seen = seen._replace(fact=0, revision=-1)
            self.pictures.clear()
        if stamp.fact > seen.fact:
            new = claims(session, which, seen.fact)
            for known in new:
                self.known.add(known)
            kept = [known for known in new if known.id in self.known.current]
            self.pictures.clear()
            self.facts.add(
                [
                    IndexEntry(
                        k.id,
                        searchable(c.kind, c.text),
                        k.at.astimezone(zone),
                        "person",
                        k.speaker,
                        c.about,
                    )
                    for k in kept
                    if (c := k.claim).kind != "answer"
                ]
            )
            stamp = stamp._replace(fact=max([stamp.fact, *(known.id for known in new)]))
        if stamp.entry != seen.entry:
            self.entries = ledger.tail(session, which)
        if stamp.summary > seen.summary:
            rows = (
                session.connection()
                .execute(
                    select(
                        col(Summary.id), col(Summary.first_id), col(Summary.text), col(Summary.at)
                    )
                    .where(col(Summary.conversation_id) == which)
                    .where(col(Summary.id) > seen.summary, col(Summary.id) <= stamp.summary)
                    .order_by(col(Summary.id))
                )
                .all()
            )
            self.summaries.add([IndexEntry(r.id, r.text, r.at.astimezone(zone)) for r in rows])
            self.latest_summaries = [
                *self.latest_summaries,
                *(CachedSummary(*row[1:]) for row in rows[-4:]),
            ][-4:]
        if stamp.revision != seen.revision:
            self._add_vectors(session, self.facts, Fact)
            self._add_vectors(session, self.summaries, Summary)
        self._seen = stamp._replace(
            fact=max(stamp.fact, seen.fact), summary=max(stamp.summary, seen.summary)
        )

    def is_far_behind(self, session: Session, stamp: Stamp) -> bool:
        """Whether indexing the rest would be too slow for a turn to do on its way."""
        after = self._vectors_to if stamp.encoded_to > self._vectors_to else self.indexed_to
        if stamp.message - after <= NEAR:
            return False
        wanted = {"conversation": self.conversation_id, "after": after, "until": stamp.message}
        return session.connection().execute(_FAR, wanted).first() is not None

    def index_messages(
        self, session: Session, stamp: Stamp, zone: ZoneInfo, stop: Callable[[], bool] = bool
    ) -> None:
        def page(statement: Any, after: int, until: int) -> tuple[Any, int]:
            wanted = {"conversation": self.conversation_id, "after": after, "until": until}
            rows = session.connection().execute(statement, wanted).all()
            return rows, rows[-1][0] if len(rows) == PAGE else until

        while self.indexed_to < stamp.message and not stop():
            rows, reached = page(_MESSAGES, self.indexed_to, stamp.message)
            self.messages.add(
                [
                    IndexEntry(i, text, at.astimezone(zone), *by)
                    for i, text, at, *by, recallable in rows
                    if recallable
                ]
            )
            self.indexed_to = reached
        while self._vectors_to < (until := min(stamp.encoded_to, self.indexed_to)) and not stop():
            rows, self._vectors_to = page(_VECTORS, self._vectors_to, until)
            self.messages.add_vectors([row for row in rows if row.vector])
        self.messages.postings.settle()

    def _add_vectors(self, session: Session, index: Index, table: Any) -> None:
        waiting = index.ids[~index.rows["encoded"]]
        if len(waiting):
            found = select(table.id, table.vector).where(
                table.conversation_id == self.conversation_id,
                table.id >= int(waiting[0]),
                table.vector.is_not(None),
            )
            index.add_vectors([(i, vector) for i, vector in session.connection().execute(found)])


class _Row:
    """Memories of one size class, the least recently used first."""

    def __init__(self, budget: int) -> None:
        self.budget, self.used = budget, 0
        self.held: OrderedDict[int, tuple[Memory, int, float]] = OrderedDict()

    def remove(self, conversation_id: int) -> None:
        if found := self.held.pop(conversation_id, None):
            self.used -= found[1]

    def put(self, memory: Memory, size: int) -> None:
        self.held[memory.conversation_id] = (memory, size, monotonic())
        self.used += size
        while self.used > self.budget and len(self.held) > 1:
            self.remove(next(iter(self.held)))


class IndexCache:
    def __init__(self, small: int = SMALL_BUDGET, large: int = LARGE_BUDGET) -> None:
        self._small, self._large = _Row(small), _Row(large)
        self._lock = threading.RLock()

    @property
    def nbytes(self) -> int:
        return self._small.used + self._large.used

    @property
    def crowded(self) -> bool:
        """Nearly full of memories that are in use, so that one more index would evict another."""
        with self._lock:
            oldest = next(iter(self._small.held.values()), None)
            in_use = oldest is not None and monotonic() - oldest[2] < IN_USE_SECONDS
            return in_use and self._small.used > 0.8 * self._small.budget

    def take(self, conversation_id: int, erasures: int, *, group: bool) -> Memory:
        """After any erasure a memory starts again, so that nothing erased outlives its row."""
        with self._lock:
            memory = self._find(conversation_id)
            if memory is None or memory.erasures != erasures:
                memory = Memory(conversation_id, erasures, group=group)
            self._place(memory)
            return memory

    def weigh(self, memory: Memory) -> None:
        """Account for what a memory has grown by, unless it was dropped meanwhile."""
        with self._lock:
            if self._find(memory.conversation_id) is memory:
                self._place(memory)

    def drop(self, conversation_id: int) -> None:
        with self._lock:
            self._small.remove(conversation_id)
            self._large.remove(conversation_id)

    def _find(self, conversation_id: int) -> Memory | None:
        found = self._small.held.get(conversation_id) or self._large.held.get(conversation_id)
        return found[0] if found else None

    def _place(self, memory: Memory) -> None:
        self.drop(memory.conversation_id)
        size = memory.nbytes
        (self._large if size >= LARGE_FROM else self._small).put(memory, size)
