"""A process's place in the cluster: one database session that stands for it, and may hold the lead.

The session holds an advisory lock on the process's worker id, so one that is killed is missed at
once. One that freezes or is cut off leaves the session idle, and the others end its connections.
Either way PostgreSQL frees all that it held.
"""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import Any

import structlog
from psycopg import AsyncConnection

from core.store.database import Lock

NOTICES = "linger"
MEMBERS = f"""
    SELECT objid::bigint AS id, application_name, state_change
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND classid = {Lock.MEMBER} AND datname = current_database()"""
# All of a process's connections have one name. Ending them frees the rows that it had locked.
_END_THE_SILENT = f"""
    SELECT pg_terminate_backend(other.pid)
    FROM ({MEMBERS}) AS member JOIN pg_stat_activity AS other USING (application_name)
    WHERE member.state_change < now() - make_interval(secs => %s)
        AND other.datname = current_database() AND other.usename = current_user"""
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
        """Counts the times that this process has become leader. 0 unless it certainly leads."""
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

    async def join(self, session: AsyncConnection[Any], me: int) -> None:
        await session.execute(f"SELECT pg_advisory_lock_shared({Lock.MEMBER}, %s::int)", [me])
        await self._beat(session)

    async def stay(self, session: AsyncConnection[Any], on_notice: Callable[[str], None]) -> None:
        """Pass on notices and keep up the heartbeat, until the session fails."""
        while True:
            async for notice in session.notifies(timeout=self._timing.beat):
                on_notice(notice.payload)
            await self._beat(session)

    def leave(self) -> None:
        self._holds_lead = False
        self._announce()

    async def _beat(self, session: AsyncConnection[Any]) -> None:
        began = monotonic()
        if (await session.execute(_END_THE_SILENT, [self._timing.silence])).rowcount:
            log.warning("a process went silent, and its work is taken over")
        if self._candidate and not self._holds_lead:
            await self._try_to_lead(session)
        self._until = began + self._timing.lease
        self._announce()

    async def _try_to_lead(self, session: AsyncConnection[Any]) -> None:
        if await (await session.execute(_TAKE_THE_LEAD)).fetchone() == (True,):
            self._from = monotonic() + (self._timing.handover if self._stood_by else 0)
            self._terms += 1
            self._holds_lead, self._stood_by = True, False
        elif not self._stood_by:
            log.info("standing by", reason="another `linger run` polls and sends")
            self._stood_by = True

    def _announce(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
