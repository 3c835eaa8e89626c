"""Slow work, kept off the event loop and out of the thread pool that every chat shares."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from importlib.util import find_spec
from typing import Generic, ParamSpec, TypeVar

import structlog

from core.priority import PriorityExecutor
from core.values import LingerError

P = ParamSpec("P")
T = TypeVar("T")

EXTRA_MISSING = "The voice extra isn't installed. Run `make install`, or `pip install '.[voice]'`."
_RETRY_SECONDS = 300

log = structlog.get_logger()


class StillLoading(Exception):
    """The model is on its way, and a later turn will have it."""


def extra_installed() -> bool:
    return all(find_spec(name) for name in ("av", "ctranslate2", "faster_whisper", "piper"))


def model_threads() -> int:
    """One core is always left for the conversations."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(4, (cores or 1) - 1))


class JobThread:
    """One thread, which takes urgent jobs first. A cancelled job leaves the queue."""

    def __init__(self, name: str) -> None:
        self._pool = PriorityExecutor(1, name)

    async def run(self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(self._pool.submit(job, *args, **kwargs))

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


class Lazy(Generic[T]):
    """A model that loads on first use, in a thread that doesn't hold up an exit.

    Callers wait only during the first ``patience`` seconds of a load, so a long download costs
    one slow answer and not many. A load that failed is tried again some minutes later.
    """

    def __init__(
        self,
        name: str,
        load: Callable[[], T],
        patience: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._name, self._load, self._patience, self._clock = name, load, patience, clock
        self._loading: Future[T | LingerError] | None = None
        self._began = 0.0

    def start(self) -> "Future[T | LingerError]":
        if self._loading is None or self._due_again(self._loading):
            self._loading, self._began = Future(), self._clock()
            self._loading.set_running_or_notify_cancel()  # so that no waiter can cancel it
            threading.Thread(target=self._fill, args=[self._loading], daemon=True).start()
        return self._loading

    async def get(self) -> T:
        loading = self.start()
        if not loading.done():
            left = self._began + self._patience - self._clock()
            try:
                await asyncio.wait_for(asyncio.wrap_future(loading), max(left, 0))
            except TimeoutError:
                raise StillLoading(self._name) from None
        model = loading.result()
        if isinstance(model, LingerError):
            raise LingerError(str(model))
        return model

    def _due_again(self, loading: "Future[T | LingerError]") -> bool:
        failed = loading.done() and isinstance(loading.result(), LingerError)
        return failed and self._clock() - self._began > _RETRY_SECONDS

    def _fill(self, loading: "Future[T | LingerError]") -> None:
        try:
            loading.set_result(self._load())
        except Exception as error:  # noqa: BLE001 - this job's edge
            cause = " ".join(str(error).split())[:300]
            log.warning("model unavailable", model=self._name, cause=cause)
            loading.set_result(LingerError(f"{self._name} can't be loaded: {cause}"))
