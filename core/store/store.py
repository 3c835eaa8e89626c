"""The store: runs units of work off the event loop, and commits waiting ones together."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, PriorityQueue
from typing import Any, Literal, NamedTuple, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError, DBAPIError, InterfaceError, OperationalError
from sqlmodel import Session

from core.priority import PriorityExecutor, Rank, next_rank
from core.store.database import StoreError, connect, explain, insert_new
from core.store.encryption import Cipher
from core.store.leftovers import Leftovers
from core.store.schema import migrate, scrub
from core.store.tables import Meta, Tally, Urgency
from core.store.tallies import REFERRALS

T = TypeVar("T")
Waiting = Literal["turns", "sends"]
Signal = tuple[Waiting, int, Urgency]  # what a chat now has waiting, its id, and how urgently

BATCH = 64
ROOM = 256 << 10  # bytes: far more than a turn writes
_WIPE = "wipe_log"


class _Unit(NamedTuple):
    rank: Rank
    work: Callable[[Session], Any]
    result: Future[Any]
    loop: asyncio.AbstractEventLoop


def signal(
    session: Session, what: Waiting, chat_id: int, urgency: Urgency = Urgency.ORDINARY
) -> None:
    """Wake a chat's turns or its sender, once this unit of work is committed."""
    session.info.setdefault("signals", set()).add((what, chat_id, urgency))


def wipe_log(session: Session, *, rebuild: bool = False) -> None:
    """Once this unit is committed, empty SQLite's log, which still holds what it deleted.

    With ``rebuild`` its file is first written anew if that is quick, and otherwise by
    ``Store.rebuild_if_owed``.
    """
    info = session.connection().info
    info[_WIPE] = rebuild or info.get(_WIPE, False)


class Store:
    """A unit of work is a plain function of a session. It commits whole, or not at all.

    Rows that it returns are detached snapshots: to change one, get it again in another unit.
    Waiting units are run in order of the priority that their callers have (core.priority).
    """

    def __init__(self, url: str, secret: str) -> None:
        self.cipher = Cipher(secret)
        self.engine = connect(url, self.cipher)
        self.on_signal: Callable[[Signal], None] = lambda _: None
        self.sqlite = self.engine.dialect.name == "sqlite"
        self._writing = self.engine.execution_options(writes=True)
        self._leftovers = Leftovers()
        self._failed = False  # a write has, and no room has been found since
        self._queue: PriorityQueue[_Unit] = PriorityQueue()
        self._writers = ThreadPoolExecutor(1 if self.sqlite else 4, "store-write")
        self._readers = PriorityExecutor(3, "store-read")
        try:
            with self._explained():
                migrate(self._writing)
                scrub(self.engine)
            with self.session() as session:
                _check_key(session)
        except BaseException:
            self.close()
            raise

    async def run(self, work: Callable[[Session], T]) -> T:
        """Run a short unit that may write. On SQLite, every other such unit waits behind it."""
        result: Future[T] = Future()
        self._queue.put(_Unit(next_rank(), work, result, asyncio.get_running_loop()))
        self._writers.submit(self._run_waiting)
        return await asyncio.wrap_future(result)

    async def check_room(self) -> None:
        """After a failure, raise unless it can be written to again. Call it before costly work."""
        if self._failed:
            await self.run(_take_room)
            self._failed = False

    async def rebuild_if_owed(self) -> None:
        """Write SQLite's file anew if an erasure had to leave that. Every write waits for it."""
        if self.sqlite:
            work = self._writers.submit(self._leftovers.rebuild_if_owed, self.engine)
            await asyncio.wrap_future(work)

    async def read(self, work: Callable[[Session], T]) -> T:
        """Run a unit that only reads, however long it takes, without holding up any turn."""

        def run() -> T:
            with self.session(writes=False) as session:
                return work(session)

        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    @contextlib.contextmanager
    def session(self, *, writes: bool = True) -> Iterator[Session]:
        """One blocking transaction, for code that has no event loop."""
        engine = self._writing if writes else self.engine
        with self._explained(), Session(engine, expire_on_commit=False) as session:
            yield session
            if writes:
                session.commit()

    def close(self) -> None:
        self._writers.shutdown()
        self._readers.shutdown()
        self.engine.dispose()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            if _is_outage(error):
                raise explain(error, self.engine) from None
            raise

    def _run_waiting(self) -> None:
        if (first := self._take()) is None:
            return
        # On PostgreSQL units run side by side instead: a batch would hold its row locks too long.
        size = min(1 + self._queue.qsize(), BATCH) if self.sqlite else 1
        units, rebuild = [first], None
        try:
            with self._explained(), self._writing.begin() as connection:
                outcomes = [_attempt(connection, first.work, alone=size == 1)]
                while len(units) < size and (unit := self._take(after=units[-1])):
                    units.append(unit)
                    outcomes.append(_attempt(connection, unit.work, alone=False))
                rebuild = connection.info.pop(_WIPE, None)
        except Exception as error:  # noqa: BLE001 - handed to those who wait for it
            self._failed |= isinstance(error, StoreError)
            outcomes = [(None, error, set()) for _ in units]
        if self.sqlite:
            self._leftovers.clear(self.engine, rebuild)
        for (_, _, result, loop), (value, failure, signals) in zip(units, outcomes, strict=True):
            for raised in signals:
                loop.call_soon_threadsafe(self.on_signal, raised)
            if failure:
                result.set_exception(failure)
            else:
                result.set_result(value)

    def _take(self, after: _Unit | None = None) -> _Unit | None:
        """The next unit. One that is urgent ends its batch, unless an urgent one follows it."""
        with contextlib.suppress(Empty):
            while True:
                unit = self._queue.get_nowait()
                if after and _is_urgent(after) and not _is_urgent(unit):
                    self._queue.put(unit)
                    return None
                if unit.result.set_running_or_notify_cancel():
                    return unit
        return None


def _take_room(session: Session) -> None:
    session.add(filler := Meta(name="room", value=" " * ROOM))
    session.flush()
    session.delete(filler)


def _is_urgent(unit: _Unit) -> bool:
    return Urgency(-unit.rank[0]).goes_first


def _attempt(
    connection: Connection, work: Callable[[Session], Any], *, alone: bool
) -> tuple[Any, Exception | None, set[Signal]]:
    """Run one unit. Among others it gets a savepoint, so that its failure spares them."""
    joins: Any = "rollback_only" if alone else "create_savepoint"
    with Session(connection, expire_on_commit=False, join_transaction_mode=joins) as session:
        try:
            value = work(session)
            session.commit()
        except Exception as error:
            if alone or (isinstance(error, DBAPIError) and _is_outage(error)):
                raise
            return None, error, set()
        return value, None, session.info.get("signals", set())


def _is_outage(error: DBAPIError) -> bool:
    """The database's fault and not the statement's. A damaged SQLite file is a bare one."""
    return isinstance(error, OperationalError | InterfaceError) or type(error) is DatabaseError


def _check_key(session: Session) -> None:
    """Reading this row fails under a wrong key, before anything is written with that key."""
    if session.get(Meta, "key_check") is None:
        insert_new(session, Meta, {"name": "key_check", "value": "linger"})
        insert_new(session, Tally, {"name": REFERRALS, "days": {}})
