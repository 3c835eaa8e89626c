"""A process's place in the cluster: one database session that stands for it, and may hold the lead.

The session holds an advisory lock on the process's worker id, so one that is killed is missed at
once. One that freezes or is cut off stops its heartbeat, and the others end its sessions for it.
Either way PostgreSQL frees all that it held.
"""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import Any

import structlog
from psycopg import AsyncConnection, InterfaceError

from core.store.database import Lock

_JOIN = f"""
    WITH new AS (INSERT INTO procrastinate_workers DEFAULT VALUES RETURNING id)
    SELECT id, pg_advisory_lock({Lock.MEMBER}, id::int) FROM new"""
_BEAT = """
    UPDATE procrastinate_workers SET last_heartbeat = now() WHERE id = %(me)s
    RETURNING EXISTS (
        SELECT FROM procrastinate_workers
        WHERE id <> %(me)s AND last_heartbeat < now() - make_interval(secs => %(silence)s))"""
# All of a process's connections have one name. Ending them frees the rows that it had locked.
_END_THE_SILENT = f"""
    SELECT pg_terminate_backend(other.pid)
    FROM procrastinate_workers worker
    JOIN pg_locks held ON held.locktype = 'advisory' AND held.granted
        AND (held.classid, held.objid, held.objsubid) = ({Lock.MEMBER}, worker.id, 2)
    JOIN pg_stat_activity own ON own.pid = held.pid AND own.datname = current_database()
    JOIN pg_stat_activity other ON other.application_name = own.application_name
        AND other.datname = own.datname AND other.usename = current_user
    WHERE worker.id <> %(me)s
        AND worker.last_heartbeat < now() - make_interval(secs => %(silence)s)"""
# Their jobs only said where work was waiting. The next sweep finds that out again.
_FORGET_THE_GONE = f"""
    WITH gone AS (
        DELETE FROM procrastinate_workers
        WHERE id <> %(me)s AND pg_try_advisory_xact_lock({Lock.MEMBER}, id::int) RETURNING id)
    DELETE FROM procrastinate_jobs
    WHERE status = 'doing' AND (worker_id IS NULL OR worker_id IN (SELECT id FROM gone))"""
_TAKE_THE_LEAD = f"SELECT pg_try_advisory_lock({Lock.LEAD}, 0)"

log = structlog.get_logger()


@dataclass(frozen=True)
class Timing:
    """In seconds. A lease is shorter than the silence, so a leader stops before it is replaced."""

    beat: float = 1.0
    sweep: float = 2.0
    lease: float = 8.0
    silence: float = 10.0
    handover: float = 3.0  # for the last leader to finish, and record, a send that was under way


class Member:
    def __init__(self, timing: Timing, *, candidate: bool) -> None:
        self._timing, self._candidate = timing, candidate
        self._terms = 0
        self._holds_lead = self._stood_by = False
        self._from = self._until = 0.0
        self._changed = asyncio.Event()

    @property
    def term(self) -> int:
        """Which of this process's spells of leading it is in. 0 unless it certainly leads."""
        return self._terms if self._holds_lead and self._from <= monotonic() < self._until else 0

    @property
    def overdue(self) -> bool:
        """Whether the last heartbeat that the database answered is longer ago than a lease."""
        return 0 < self._until <= monotonic()

    async def outlast(self, term: int) -> None:
        """Wait until ``term`` is no longer the present one."""
        while self.term == term:
            left = self._until - monotonic() if term else self._timing.beat / 4
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await self._changed.wait()

    async def join(self, session: AsyncConnection[Any]) -> int:
        """Register as one of Procrastinate's workers, and return the id."""
        me = int(await _value(session, _JOIN))
        await self._beat(session, me)
        return me

    async def stay(
        self, session: AsyncConnection[Any], me: int, on_notice: Callable[[str, str], None]
    ) -> None:
        """Hear notices and keep up the heartbeat, until the session fails."""
        try:
            while True:
                async for notice in session.notifies(timeout=self._timing.beat):
                    on_notice(notice.channel, notice.payload)
                await self._beat(session, me)
        finally:
            self.leave()

    def leave(self) -> None:
        self._holds_lead = False
        self._announce()

    async def _beat(self, session: AsyncConnection[Any], me: int) -> None:
        began, given = monotonic(), {"me": me, "silence": self._timing.silence}
        if await _value(session, _BEAT, given):
            ended = await session.execute(_END_THE_SILENT, given)
            if ended.rowcount:
                log.warning("a process went silent, and its work is taken over")
        await session.execute(_FORGET_THE_GONE, given)
        if self._candidate and not self._holds_lead:
            await self._stand(session)
        self._until = began + self._timing.lease
        self._announce()

    async def _stand(self, session: AsyncConnection[Any]) -> None:
        if await _value(session, _TAKE_THE_LEAD):
            self._from = monotonic() + (self._timing.handover if self._stood_by else 0)
            self._terms += 1
            self._holds_lead, self._stood_by = True, False
        elif not self._stood_by:
            log.info("standing by", reason="another `linger run` polls and sends")
            self._stood_by = True

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()


async def _value(session: AsyncConnection[Any], statement: str, given: Any = None) -> Any:
    if (row := await (await session.execute(statement, given)).fetchone()) is None:
        raise InterfaceError("this process is no longer registered")
    return row[0]
