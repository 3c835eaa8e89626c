"""Watching a chat's inbox while work is under way, for what should stop that work."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from core.runtime import inbox
from core.store.store import Store
from core.tasks import beside
from core.turn.outcome import InboundMessage
from core.turn.screening import is_crisis

T = TypeVar("T")


class Preempted(Exception):
    """More was said before the work was done, so it starts again."""


class InboxWatcher:
    def __init__(self, store: Store, chat_id: int, woken: asyncio.Event) -> None:
        self._store, self._chat_id, self._woken = store, chat_id, woken
        self._screened: set[int] = set()
        self.urgent: set[int] = set()  # the inbox ids of crises

    async def spots_crisis(self, waiting: Sequence[InboundMessage]) -> bool:
        """Whether any of these is a crisis that wasn't known of before."""
        known = len(self.urgent)
        for heard in waiting:
            if heard.inbox_id not in self._screened:
                if await is_crisis(heard.words):
                    self.urgent.add(heard.inbox_id)
                self._screened.add(heard.inbox_id)
        return len(self.urgent) > known

    async def unless(
        self,
        work: Awaitable[T],
        overtaken: Callable[[Sequence[InboundMessage]], bool] = lambda _: False,
    ) -> T:
        """Do the work, but give it up as soon as a crisis comes or new messages overtake it."""

        async def watch() -> None:
            while True:
                await self._woken.wait()
                self._woken.clear()
                waiting = await self._store.run(lambda s: inbox.waiting(s, self._chat_id))
                if overtaken(waiting) or await self.spots_crisis(waiting):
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
