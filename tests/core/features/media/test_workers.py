import asyncio
import threading

import pytest

from core.features.media.workers import Lazy, StillLoading
from core.values import LingerError


async def test_only_the_first_callers_wait_for_a_slow_download():
    now, arrived, loads = [0.0], threading.Event(), []

    def download():
        loads.append(1)
        arrived.wait()
        return "model"

    lazy = Lazy("slow", download, patience=1000, clock=lambda: now[0])
    assert not loads
    first = asyncio.create_task(lazy.get())
    await asyncio.sleep(0)
    first.cancel()  # as when a second message restarts the turn
    now[0] = 1001
    with pytest.raises(StillLoading):
        await lazy.get()
    arrived.set()
    await asyncio.wrap_future(lazy.start())
    assert (await lazy.get(), loads) == ("model", [1])


async def test_a_failed_load_is_tried_again_later_and_not_on_every_turn():
    now, outcomes = [0.0], [OSError("disk full"), "model"]

    def load():
        if isinstance(outcome := outcomes.pop(0), Exception):
            raise outcome
        return outcome

    lazy = Lazy("flaky", load, patience=60, clock=lambda: now[0])
    for _ in range(2):
        with pytest.raises(LingerError, match="flaky can't be loaded: disk full"):
            await lazy.get()
    now[0] = 600
    assert await lazy.get() == "model"
