"""Queues in which urgent work goes first. Work of equal priority keeps its order."""

import asyncio
import contextlib
import heapq
import itertools
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from queue import PriorityQueue
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_PRIORITY: ContextVar[int] = ContextVar("priority", default=0)
_ARRIVALS = itertools.count()

Rank = tuple[int, int]  # the lowest is served first


@contextlib.contextmanager
def at_priority(priority: int) -> Iterator[None]:
    """Applies to all that this task queues meanwhile, and to the tasks that it starts."""
    token = _PRIORITY.set(priority)
    try:
        yield
    finally:
        _PRIORITY.reset(token)


def next_rank() -> Rank:
    return -_PRIORITY.get(), next(_ARRIVALS)


class PriorityExecutor(ThreadPoolExecutor):
    """A thread that comes free takes the waiting job of the highest priority."""

    def __init__(self, threads: int, name: str) -> None:
        super().__init__(threads, name)
        self._jobs: PriorityQueue[tuple[Rank, Callable[[], Any], Future[Any]]] = PriorityQueue()

    def submit(self, job: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        result: Future[T] = Future()
        self._jobs.put((next_rank(), partial(job, *args, **kwargs), result))
        super().submit(self._run_next).add_done_callback(self._drop_if_cancelled)
        return result

    def _run_next(self) -> None:
        _, job, result = self._jobs.get_nowait()
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(job())
            except BaseException as error:  # noqa: BLE001 - handed to whoever waits for it
                result.set_exception(error)

    def _drop_if_cancelled(self, run: Future[None]) -> None:
        """A shutdown cancelled this run, so one of the jobs will never have a thread."""
        if run.cancelled():
            self._jobs.get_nowait()[-1].cancel()


class PrioritySemaphore:
    def __init__(self, size: int) -> None:
        self._free = size
        self._waiting: list[tuple[Rank, asyncio.Future[None]]] = []

    def locked(self) -> bool:
        return not self._free

    async def acquire(self) -> None:
        if self._free:
            self._free -= 1
            return
        granted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (next_rank(), granted))
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():  # It was granted just before, so pass it on.
                self.release()
            raise

    def release(self) -> None:
        while self._waiting:
            _, granted = heapq.heappop(self._waiting)
            if not granted.done():
                granted.set_result(None)
                return
        self._free += 1
