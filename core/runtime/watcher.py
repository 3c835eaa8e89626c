"""Watching a chat's inbox while work is under way, for what should stop that work."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from core.runtime import inbox
from core.runtime.dispatch import is_crisis
from core.store.store import Store
from core.tasks import beside
from core.turn.outcome import InboundMessage

T = TypeVar("T")


class Preempted(Exception):
    """More was said before the work was done, so it starts again."""


class InboxWatcher:
    def __init__(self, store: Store, chat_id: int, woken: asyncio.Event) -> None:
        self._store, self._chat_id, self._woken = store, chat_id, woken

    async def waiting(self) -> list[InboundMessage]:
        return await self._store.run(lambda session: inbox.waiting(session, self._chat_id))

    async def unless(
        self,
        work: Awaitable[T],
        preempts: Callable[[Sequence[InboundMessage]], bool] = lambda _: False,
    ) -> T:
        """Do the work, but give it up as soon as a crisis comes, or messages that preempt it."""

        async def watch() -> None:
            while True:
                await self._woken.wait()
                self._woken.clear()
                waiting = await self.waiting()
                if preempts(waiting) or any(map(is_crisis, waiting)):
                    return

        task = asyncio.ensure_future(work)
        async with beside(watch()) as watcher:
            try:
                await asyncio.wait((task, watcher), return_when=asyncio.FIRST_COMPLETED)
                if task.done():
                    return task.result()
                watcher.result()
                raise Preempted
            finally:
                task.cancel()
