"""The worker: deals with all that one chat has waiting, in order, and with a crisis at once."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from itertools import islice

import structlog
from sqlmodel import Session

from core.delivery import local
from core.delivery.pacing import Pacer
from core.failures import describe
from core.features.memory import erasing, erasure
from core.priority import PrioritySemaphore, at_priority
from core.runtime import answering, inbox, jobs, passive, strangers
from core.runtime.commands import run_command
from core.runtime.dispatch import (
    LONGEST_BURST,
    Erase,
    PassiveMessage,
    Perceive,
    RunCommand,
    RunJob,
    Talk,
)
from core.runtime.edits import see_to_edit
from core.runtime.lanes import Wakeup
from core.runtime.pending import Pending, next_in
from core.runtime.watcher import InboxWatcher, Preempted
from core.store.database import StoreError
from core.store.tables import Chat, Due, Urgency
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.outcome import InboundMessage
from core.turn.writes import VersionConflict
from core.values import LingerError

RESTARTS = 3  # of one turn, by messages that arrive before its reply has left
MOST_CONFLICTS = 20  # in a row. Beyond that it is no race but a fault, and would never end.
BUSY_LOOP_SECONDS, LONGEST_QUEUE_ROUNDS = 0.01, 50
# The process is behind when this many chats have work that came up within seconds of each other.
# With fewer, an early draft saves each of them more time than its CPU costs the rest.
CROWD, CROWD_SECONDS = 32, 2.0
UNSTAGGERED = 8  # turns that may begin at the same moment
LONGEST_STAGGER = 7.0  # seconds. It also holds up a risk that only the model would see.

log = structlog.get_logger()


class Worker:
    def __init__(self, services: Services, pacer: Pacer | None = None) -> None:
        self._services, self._store = services, services.store
        self._pacer = pacer or Pacer()
        self._starts = Pacer()  # of this process's turns, by platform
        # A lane takes a place for one turn at a time, so a busy chat queues behind quiet ones.
        self._places = PrioritySemaphore(services.config.concurrent_turns)
        self.admission = asyncio.Lock()  # While it is held, no ordinary turn begins.
        self._since: dict[int, float] = {}  # when each busy chat's work came up, oldest first
        table = services.shared(jobs.job_table)
        self._kinds = [kind for kind, job in table.items() if not job.background]

    async def drain(self, chat_id: int, woken: Wakeup) -> None:
        # Counted before its first look at the store, so that a backlog is known for one at once.
        self._since[chat_id] = asyncio.get_running_loop().time()
        try:
            await self._drain(chat_id, woken)
        finally:
            self._since.pop(chat_id, None)

    async def _drain(self, chat_id: int, woken: Wakeup) -> None:
        watcher = InboxWatcher(self._store, chat_id, woken)
        if self._places.locked() and not woken.urgency.goes_first:
            # A lane that a queue or a timer began hasn't been told what its chat holds.
            woken.note(await self._store.run(lambda session: inbox.most_urgent(session, chat_id)))
        restarts, conflicts, booked, more = 0, 0, False, True
        while more:
            wait, stuck = 0.0, conflicts >= MOST_CONFLICTS
            self._since.pop(chat_id, None)
            self._since[chat_id] = asyncio.get_running_loop().time()
            try:
                async with self._place(watcher, woken) as has_place:
                    if (found := await self._next(chat_id, woken, watcher)) is None:
                        return
                    if not (has_place or found.urgency.goes_first):
                        continue  # The urgent message has been dealt with.
                    if not booked and self._is_rate_limited(found):
                        wait, booked = self._rate_limit(found), True
                        if not wait and (pause := self._stagger(found)):
                            # It keeps its place, and then looks again at what may have changed.
                            await watcher.unless(asyncio.sleep(pause), above=Urgency.ORDINARY)
                            if (found := await self._next(chat_id, woken, watcher)) is None:
                                return
                    if not wait:
                        if not found.urgency.goes_first:
                            await self._store.check_room()
                        with at_priority(woken.urgency):
                            more = await self._do(found, watcher, restarts < RESTARTS, stuck=stuck)
                        if not isinstance(found.work, Perceive):
                            restarts, booked = 0, False
                if wait:  # Their turn is booked, and what comes meanwhile joins its burst.
                    await watcher.unless(asyncio.sleep(wait))
                conflicts = 0
            except Preempted:
                restarts += 1
            except VersionConflict:
                if stuck:
                    raise
                conflicts += 1

    @contextlib.asynccontextmanager
    async def _place(self, watcher: InboxWatcher, woken: Wakeup) -> AsyncIterator[bool]:
        """Whether it holds the semaphore. What goes first skips it, and a doubt goes ahead."""
        watcher.serving = Urgency.ORDINARY
        if woken.urgency.goes_first:
            yield False
            return
        if self._places.locked():
            with at_priority(woken.urgency):
                await watcher.unless(self._places.acquire(), above=woken.urgency)
        else:
            await self._places.acquire()
        try:
            yield True
        finally:
            self._places.release()

    async def _next(self, chat_id: int, woken: Wakeup, watcher: InboxWatcher) -> Pending | None:
        """The chat's next work. This also updates ``woken.urgency`` and ``watcher.serving``."""
        told = woken.urgency
        woken.reset()
        try:
            with at_priority(told):
                found = await self._store.run(
                    lambda session: next_in(session, self._services, chat_id, self._kinds)
                )
        except StoreError:
            woken.note(told)
            raise
        waiting = found.waiting if found else ()
        for each in waiting:
            woken.note(each.urgency)
        if len(waiting) == LONGEST_BURST:  # A doubtful message may be further back.
            woken.note(min(told, Urgency.DOUBTFUL))
        if found:
            watcher.serving = found.urgency
        return found

    async def _do(
        self, found: Pending, watcher: InboxWatcher, restartable: bool, *, stuck: bool
    ) -> bool:
        """Returns whether more may be waiting."""
        services, work, context = self._services, found.work, found.context
        if isinstance(work, Erase):
            await self._erase(found.chat, watcher)
            return True
        assert found.person
        if isinstance(work, PassiveMessage):
            if work.why == "edit":
                await see_to_edit(services, found.chat, found.person, work.message, watcher)
            elif work.why == "stranger":
                await strangers.turn_away(services, found.chat, found.person, work.message)
            else:
                await passive.see_to(services, found.chat, found.person, work.message)
            return True
        assert context
        if isinstance(work, RunJob):
            await self._run_job(context, work.due, watcher, stuck=stuck)
            return True
        burst = [work.message] if isinstance(work, RunCommand) else work.burst
        try:
            if stuck:
                raise LingerError("it could never be committed")
            if isinstance(work, RunCommand):
                await run_command(services, context, work.message, work.call, watcher)
            elif isinstance(work, Perceive):
                await answering.perceive(services, context, work, watcher)
            else:
                if work.call:
                    call = await work.call.authorise(services, context, burst[0].message)
                    work = replace(work, call=call)
                if ordinary := not any(each.urgency for each in found.waiting):
                    admitted = self._admitted()
                    await (watcher.unless(admitted) if self.admission.locked() else admitted)
                hurried = ordinary and self._is_behind(found.chat.id)
                return await answering.answer(
                    services, context, work, watcher, restartable=restartable, hurried=hurried
                )
        except (Preempted, VersionConflict, StoreError):
            raise
        except Exception as error:  # noqa: BLE001 - the edge of a turn
            log.error("turn failed", **describe(error))
            await answering.give_up(services, context, burst)
        return True

    async def _erase(self, chat: Chat, watcher: InboxWatcher) -> None:
        """A step that fails lets the chat go on, and the next sweep takes it up again."""
        try:
            await watcher.unless(erasing.carry_on(self._services, chat))
        except (Preempted, VersionConflict, StoreError):
            raise
        except Exception as error:  # noqa: BLE001 - the edge of a job
            log.error("erasure failed", **describe(error))
            await self._store.run(lambda session: erasure.hold(session, chat.id, False))

    async def _admitted(self) -> None:
        """Under overload a turn waits here, in order, before any of its time limits has begun."""
        now = asyncio.get_running_loop().time
        async with self.admission:
            for _ in range(LONGEST_QUEUE_ROUNDS):
                began = now()
                await asyncio.sleep(0)
                if now() - began < BUSY_LOOP_SECONDS:
                    return

    def _is_behind(self, chat_id: int) -> bool:
        crowd = list(islice(reversed(self._since.values()), CROWD))
        return len(crowd) == CROWD and crowd[-1] > self._since[chat_id] - CROWD_SECONDS

    def _is_rate_limited(self, found: Pending) -> bool:
        if self._services.clock.virtual or found.chat.platform == local.NAME:
            return False
        return isinstance(found.work, Talk | Perceive | RunCommand) and not found.urgency.goes_first

    def _stagger(self, found: Pending) -> float:
        """Seconds to wait, so that a crowd's turns begin at the pace at which replies can be sent.

        Turns that begin together share the CPU and end together, and only then queue to be sent.
        """
        services, work, platform = self._services, found.work, found.chat.platform
        if not isinstance(work, Talk) or work.call or any(each.urgency for each in found.waiting):
            return 0.0
        # Chats that queue for a place already begin one by one, as others end.
        if len(self._since) > services.config.concurrent_turns:
            return 0.0
        if not (rate := services.sends_per_second(platform)):
            return 0.0
        booking = platform, asyncio.get_running_loop().time(), 1 / rate, UNSTAGGERED
        too_long = self._starts.wait_for(*booking) > LONGEST_STAGGER
        return 0.0 if too_long else self._starts.book(*booking)

    def _rate_limit(self, found: Pending) -> float:
        assert found.person
        rate, now = self._services.config.messages_per_minute, asyncio.get_running_loop().time()
        return self._pacer.book(found.person.id, now, 60 / rate, max(1, 2 * rate))

    async def _run_job(
        self, context: TurnContext, due: Due, watcher: InboxWatcher, *, stuck: bool
    ) -> None:
        services = self._services
        if stuck:
            await jobs.put_off(services, due, LingerError("it could never be committed"))
            return

        def preempts(waiting: Sequence[InboundMessage]) -> bool:
            return any(each.message.addressed for each in waiting)

        def commit(session: Session) -> None:
            if preempts(inbox.waiting(session, context.chat.id)):
                raise Preempted
            jobs.settle(session, due, result, background=False)

        try:
            job = services.shared(jobs.job_table)[due.kind]
            async with answering.drafting(services, context, due, job) as draft:
                result = await watcher.unless(job.run(services, context, due, *draft), preempts)
                await self._store.run(commit)
        except Preempted:
            pass
        except Exception as error:  # noqa: BLE001 - the edge of a job
            await jobs.put_off(services, due, error)
