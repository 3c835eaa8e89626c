"""One task for each key that has work, so a chat's work runs in order and chats side by side."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

import structlog

from core.backoff import Backoff
from core.failures import describe
from core.store.tables import Urgency

FIRST_RETRY, LONGEST_RETRY = 0.5, 30.0

log = structlog.get_logger()


class Wakeup(asyncio.Event):
    """Set when a lane has more to do. ``urgency`` is the highest that it has been told of."""

    urgency = Urgency.ORDINARY

    def note(self, urgency: Urgency) -> None:
        self.urgency = max(self.urgency, urgency)

    def reset(self) -> None:
        """Call this before a look at the store, so that whatever comes later sets it again."""
        self.clear()
        self.urgency = Urgency.ORDINARY


class Lanes:
    """``work`` does all that a key has waiting. Its event is set when more arrives meanwhile."""

    def __init__(
        self, work: Callable[[int, Wakeup], Awaitable[None]], *, retries: bool = True
    ) -> None:
        self._work, self._retries = work, retries
        self.failure: Exception | None = None  # without retries, what stopped a lane
        self._lanes: dict[int, tuple[asyncio.Task[None], Wakeup]] = {}
        self._open = True

    def __len__(self) -> int:
        return len(self._lanes)

    @property
    def tasks(self) -> list[asyncio.Task[None]]:
        return [task for task, _ in self._lanes.values()]

    def wake(self, key: int, urgency: Urgency = Urgency.ORDINARY) -> None:
        self.start(key)
        self.nudge(key, urgency)

    def nudge(self, key: int, urgency: Urgency = Urgency.ORDINARY) -> None:
        """Like ``wake``, but only for a lane that is running."""
        if key in self._lanes:
            _, woken = self._lanes[key]
            woken.note(urgency)
            woken.set()

    async def finish(self, key: int, urgency: int = Urgency.ORDINARY) -> None:
        """Wake a lane and wait for its end. It carries on if the wait is cancelled."""
        self.wake(key, Urgency(urgency))
        if key in self._lanes:
            await asyncio.wait([self._lanes[key][0]])

    def start(self, key: int) -> None:
        """Like ``wake``, but a lane that is already running isn't disturbed."""
        if self._open and key not in self._lanes:
            woken = Wakeup()
            self._lanes[key] = asyncio.create_task(self._run(key, woken)), woken

    async def close(self, grace: float) -> None:
        """Give running lanes some time. What they don't finish is still in the store."""
        self._open = False
        if self.tasks and grace > 0:
            await asyncio.wait(self.tasks, timeout=grace)
        tasks = self.tasks
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, key: int, woken: Wakeup) -> None:
        backoff = Backoff(FIRST_RETRY, LONGEST_RETRY)
        try:
            while True:
                woken.clear()
                try:
                    await self._work(key, woken)
                except Exception as error:  # noqa: BLE001 - the work is stored, so it can wait
                    if not self._retries:
                        self.failure = error
                        return
                    log.error("work failed, and will be tried again", lane=key, **describe(error))
                    await asyncio.sleep(FIRST_RETRY)
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(backoff.next() - FIRST_RETRY):
                            await woken.wait()
                else:
                    if not woken.is_set():
                        return
        finally:
            del self._lanes[key]
