"""The worker: deals with all that one chat has waiting, in order, and with a crisis at once."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence

import structlog
from sqlmodel import Session

from core.delivery import local
from core.delivery.pacing import Pacer
from core.runtime import inbox, jobs, passive
from core.runtime.agenda import ToAnswer, ToRun, next_in
from core.runtime.answering import Answering
from core.runtime.watcher import InboxWatcher, Preempted
from core.turn.context import TurnContext
from core.turn.outcome import InboundMessage, words_of
from core.turn.services import Services
from core.turn.writes import VersionConflict
from core.understanding.readers import expecting
from core.values import LingerError

RESTARTS = 3  # of one turn, by messages that arrive before its reply has left
MOST_CONFLICTS = 20  # in a row. Beyond that it is no race but a fault, and would never end.
BUSY_LOOP_SECONDS, LONGEST_QUEUE_ROUNDS = 0.01, 50

log = structlog.get_logger()


class Worker:
    def __init__(self, services: Services, pacer: Pacer | None = None) -> None:
        self._services, self._store = services, services.store
        self._pacer = pacer or Pacer()
        # A lane takes a place for one turn at a time, so a busy chat queues behind quiet ones.
        self._places = asyncio.Semaphore(services.config.concurrent_turns)
        self._door = asyncio.Lock()
        table = services.shared(jobs.job_table)
        self._kinds = [kind for kind, job in table.items() if not job.background]

    async def drain(self, chat_id: int, woken: asyncio.Event) -> None:
        services, lookout = self._services, InboxWatcher(self._store, chat_id, woken)
        restarts, conflicts, booked, more = 0, 0, False, True
        while more:
            wait, stuck = 0.0, conflicts >= MOST_CONFLICTS
            try:
                async with self._place(chat_id, lookout):
                    woken.clear()
                    found = await self._store.run(
                        lambda s: next_in(s, services, chat_id, self._kinds, lookout.urgent)
                    )
                    if found is None:
                        return
                    if isinstance(found, ToRun):
                        await self._run_job(found, lookout, stuck=stuck)
                    elif isinstance(found, passive.PassiveMessage):
                        # One that turns out to be a crisis comes round again, as a turn.
                        if not await lookout.spots_crisis([found.heard]):
                            await passive.see_to(services, found)
                    else:
                        if not (booked or found.urgent):
                            wait, booked = self._rate_limit(found.context), True
                        if await lookout.spots_crisis(_held_up(found, waits=wait > 0)):
                            continue
                        if not wait:
                            answering = Answering(services, found, lookout, restarts < RESTARTS)
                            more = await self._answer(answering, stuck=stuck)
                            restarts, booked = 0, False
                if wait:  # Their place is booked, and what comes meanwhile joins the burst.
                    await lookout.unless(asyncio.sleep(wait))
                conflicts = 0
            except Preempted:
                restarts += 1
            except VersionConflict:
                if stuck:
                    raise
                conflicts += 1

    @contextlib.asynccontextmanager
    async def _place(self, chat_id: int, lookout: InboxWatcher) -> AsyncIterator[None]:
        """A crisis needs no model, and so no place."""
        if self._places.locked():
            waiting = await self._store.run(lambda session: inbox.waiting(session, chat_id))
            await lookout.spots_crisis(waiting)
            if any(heard.inbox_id in lookout.urgent for heard in waiting):
                yield
                return
            await lookout.unless(self._places.acquire())
        else:
            await self._places.acquire()
        try:
            yield
        finally:
            self._places.release()

    async def _answer(self, answering: Answering, *, stuck: bool) -> bool:
        if stuck:
            log.error("turn failed", error="it could never be committed")
            await answering.give_up(answering.found.burst)
            return True
        if not answering.found.urgent:
            with expecting(self._services.encoder, words_of(answering.found.burst)):
                await self._admitted()
        return await answering.run()

    async def _admitted(self) -> None:
        """Under overload a turn waits here, in order, before any of its time limits has begun."""
        now = asyncio.get_running_loop().time
        async with self._door:
            for _ in range(LONGEST_QUEUE_ROUNDS):
                began = now()
                await asyncio.sleep(0)
                if now() - began < BUSY_LOOP_SECONDS:
                    return

    def _rate_limit(self, context: TurnContext) -> float:
        if self._services.clock.virtual or context.chat.platform == local.NAME:
            return 0.0
        rate, now = context.config.messages_per_minute, asyncio.get_running_loop().time()
        return self._pacer.book(context.person.id, now, 60 / rate, max(1, 2 * rate))

    async def _run_job(self, found: ToRun, lookout: InboxWatcher, *, stuck: bool) -> None:
        services, context, due = self._services, found.context, found.due
        if stuck:
            await jobs.put_off(services, due, LingerError("it could never be committed"))
            return

        def overtaken(waiting: Sequence[InboundMessage]) -> bool:
            return any(heard.message.addressed for heard in waiting)

        def commit(session: Session) -> None:
            if overtaken(inbox.waiting(session, context.chat.id)):
                raise Preempted
            jobs.settle(session, due, result, background=False)

        try:
            work = services.shared(jobs.job_table)[due.kind].run(services, context, due)
            result = await lookout.unless(work, overtaken)
            await self._store.run(commit)
        except Preempted:
            pass
        except Exception as error:  # noqa: BLE001 - the edge of a job
            await jobs.put_off(services, due, error)


def _held_up(found: ToAnswer, *, waits: bool) -> Sequence[InboundMessage]:
    """What must be screened now. A lone message that is about to have its turn needn't be."""
    return found.waiting if waits or len(found.waiting) > 1 else ()
