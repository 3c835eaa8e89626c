"""Watching a chat's inbox while work is under way, for what should stop that work."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from core.runtime import inbox
from core.runtime.lanes import Wakeup
from core.store.store import Store
from core.store.tables import Urgency
from core.tasks import beside
from core.turn.outcome import InboundMessage

T = TypeVar("T")


class Preempted(Exception):
    """More was said before the work was done, so it starts again."""


class InboxWatcher:
    def __init__(self, store: Store, chat_id: int, woken: Wakeup) -> None:
        self._store, self._chat_id, self._woken = store, chat_id, woken
        self.serving = Urgency.ORDINARY  # of the message that the work is for

    async def unless(
        self,
        work: Awaitable[T],
        preempts: Callable[[Sequence[InboundMessage]], bool] | None = None,
        *,
        above: Urgency = Urgency.DOUBTFUL,
    ) -> T:
        """Do the work, but give it up for messages that preempt it.

        A message always does if its urgency is above both ``above`` and that of the work.
        """

        async def watch() -> None:
            while self._woken.urgency <= max(above, self.serving):
                if self._woken.is_set():
                    self._woken.clear()
                    if preempts and preempts(await self._waiting()):
                        return
                else:
                    await self._woken.wait()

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

    async def _waiting(self) -> list[InboundMessage]:
        return await self._store.run(lambda session: inbox.waiting(session, self._chat_id))
