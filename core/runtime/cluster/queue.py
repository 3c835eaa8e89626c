"""The queue, which is Procrastinate's. A job only says where work waits: the store holds the work.

Procrastinate's own worker loop isn't used. It stops when the database restarts, and leaves a chat's
next job until its next poll.
"""

import asyncio
import contextlib
import hashlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Literal

from procrastinate.manager import get_channel_for_queues
from procrastinate.schema import SchemaManager
from psycopg import AsyncConnection
from psycopg_pool import AsyncConnectionPool

from core.runtime.lanes import Lanes
from core.store.database import Lock

Kind = Literal["turns", "background"]

SCHEMA, NOTICES = "linger_queue", "linger"
# A chat that has held its job this long makes room for another, which then shares its places.
LONG_HELD_SECONDS, LEAST_SPARE = 5.0, 16
CONNECT_SECONDS = 15
HANDFUL = 8

# A job that a crash loses is queued again by the sweep, so nothing here waits for the disk.
_PREPARE = f"""
    SELECT set_config('search_path', '{SCHEMA},' || current_setting('search_path'), false),
        set_config('synchronous_commit', 'off', false)"""
_INSTALLED = f"SELECT obj_description(to_regnamespace('{SCHEMA}'), 'pg_namespace')"
_FROM = {"turns": "chat AS work", "background": "due AS work JOIN chat ON chat.id = work.chat_id"}
_PLATFORM = {"turns": "work.platform", "background": "chat.platform"}
# Procrastinate's own batch fails whole if one of its jobs is already waiting, which here is usual.
_ENQUEUE = {
    kind: f"""
    WITH asked AS (
        SELECT work.id, {_PLATFORM[kind]} AS platform, '{kind} ' || work.id AS lock,
            work.id = ANY(%(news)s::bigint[]) AS news,
            EXISTS (
                SELECT FROM procrastinate_jobs
                WHERE status = 'doing' AND lock = '{kind} ' || work.id) AS running
        FROM {_FROM[kind]}
        WHERE work.id = ANY(%(keys)s::bigint[]) AND {_PLATFORM[kind]} = ANY(%(served)s::text[])),
    queued AS (
        INSERT INTO procrastinate_jobs (queue_name, task_name, lock, queueing_lock, args)
        SELECT '{kind} ' || platform, '{kind}', lock, lock, jsonb_build_object('key', id)
        FROM asked WHERE news OR NOT running ORDER BY id
        ON CONFLICT DO NOTHING)
    SELECT pg_notify('{NOTICES}', lock) FROM asked WHERE news AND running"""
    for kind in _FROM
}
# Procrastinate's own functions, for several jobs in one round trip.
_FETCH = """
    WITH taken AS MATERIALIZED (
        SELECT procrastinate_fetch_job_v2(%(queues)s::varchar[], %(me)s) AS job
        FROM generate_series(1, %(room)s::int))
    SELECT (job).id, ((job).args ->> 'key')::bigint FROM taken WHERE (job).id IS NOT NULL"""
_FINISH = """
    SELECT procrastinate_finish_job_v1(id, 'succeeded', true)
    FROM unnest(%(done)s::bigint[]) AS id"""
_TELL = f"SELECT pg_notify('{NOTICES}', notice) FROM unnest(%s::text[]) AS notice"


async def prepare(connection: AsyncConnection[Any]) -> None:
    await connection.execute(_PREPARE)


async def install(session: AsyncConnection[Any], *, replace: bool) -> None:
    """Put the tables in a schema of their own. Another release's are replaced, not migrated."""
    tables = SchemaManager.get_schema() + "CREATE INDEX ON procrastinate_jobs (lock);"
    version = hashlib.sha256(tables.encode()).hexdigest()[:16]
    async with session.transaction():
        await session.execute(f"SELECT pg_advisory_xact_lock({Lock.SCHEMA}, 0)")
        (found,) = await (await session.execute(_INSTALLED)).fetchone() or (None,)
        if found is None or (replace and found != version):
            await session.execute(f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE; CREATE SCHEMA {SCHEMA}")
            await session.execute(tables)
            await session.execute(f"COMMENT ON SCHEMA {SCHEMA} IS '{version}'")


@dataclass
class Intake:
    """One kind of job, as this process takes it."""

    lanes: Lanes
    places: int
    spare: int = 0
    news: asyncio.Event = field(default_factory=asyncio.Event)

    def room(self, held_since: Collection[float]) -> int:
        lately = monotonic() - LONG_HELD_SECONDS
        fresh = sum(since > lately for since in held_since)
        return max(0, min(self.places - fresh, self.places + self.spare - len(held_since)))


class Queue:
    """Each platform has its own queues, so that a process takes only what it can answer."""

    def __init__(self, platforms: Iterable[str], intakes: dict[Kind, Intake], poll: float) -> None:
        self._served, self._intakes, self._poll = list(platforms), intakes, poll
        self._names = {kind: [f"{kind} {name}" for name in self._served] for kind in intakes}
        self.channels = {
            channel: intakes[kind].news
            for kind, names in self._names.items()
            for channel in get_channel_for_queues(names)
        }
        self.taking = True
        self._asked: dict[Kind, dict[int, bool]] = {}
        self._notices: list[str] = []
        self._unsaid = asyncio.Event()
        self._connected = False

    def ask(self, kind: Kind, key: int, *, news: bool = False) -> None:
        """See that there is a job. With ``news``, a worker that is at it is told to look again."""
        if self._connected:
            asked = self._asked.setdefault(kind, {})
            asked[key] = news or asked.get(key, False)
            self._unsaid.set()

    def tell(self, notice: str) -> None:
        """Tell every process that is listening, this one included."""
        if self._connected:
            self._notices.append(notice)
            self._unsaid.set()

    async def work(self, connect: dict[str, Any], me: int, ready: Callable[[], None]) -> None:
        """Hand out jobs and take them, until a connection fails."""
        pool = AsyncConnectionPool(kwargs=connect, min_size=3, configure=prepare, open=False)
        try:
            await pool.open(wait=True, timeout=CONNECT_SECONDS)
            async with asyncio.TaskGroup() as group:
                self._connected = True
                ready()
                group.create_task(self._say(pool))
                for kind in self._intakes:
                    group.create_task(self._take(pool, me, kind, group))
        finally:
            self._connected = False
            await pool.close(timeout=1)

    async def _say(self, pool: AsyncConnectionPool[Any]) -> None:
        while await self._unsaid.wait():
            async with pool.connection() as connection:
                self._unsaid.clear()
                asked, notices, self._asked, self._notices = self._asked, self._notices, {}, []
                if notices:
                    await connection.execute(_TELL, [notices])
                for kind, keys in asked.items():
                    news = [key for key, is_news in keys.items() if is_news]
                    given = {"keys": list(keys), "news": news, "served": self._served}
                    await connection.execute(_ENQUEUE[kind], given)

    async def _take(
        self, pool: AsyncConnectionPool[Any], me: int, kind: Kind, group: asyncio.TaskGroup
    ) -> None:
        intake = self._intakes[kind]
        held_since: dict[int, float] = {}
        finished: list[int] = []

        async def hold(job: int, key: int) -> None:
            await intake.lanes.finish(key)
            del held_since[job]
            finished.append(job)
            intake.news.set()

        wanted = 1
        while True:
            intake.news.clear()
            room = min(wanted, intake.room(held_since.values())) if self.taking else 0
            done, finished[:] = finished[:], []
            given = {"done": done, "queues": self._names[kind], "me": me, "room": room}
            async with pool.connection() as connection:
                if done:
                    await connection.execute(_FINISH, given)
                taken = await (await connection.execute(_FETCH, given)).fetchall() if room else []
            for job, key in taken:
                held_since[job] = monotonic()
                group.create_task(hold(job, key))
            # One at a time shares a trickle evenly. A backlog is taken in ever larger handfuls.
            if taken and len(taken) == room:
                wanted = min(2 * wanted, HANDFUL)
                continue
            wanted = 1
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._poll):
                    await intake.news.wait()
