"""Running with less CPU, memory and delay: the garbage collector, threads and the event loop."""

import asyncio
import contextlib
import ctypes
import gc
import platform
import sys
import threading
import time
from collections.abc import Coroutine, Iterator
from typing import Any

M_ARENA_MAX = -8  # from malloc.h
TRIM_SECONDS = 30


def collect_seldom() -> None:
    """Nearly all that a turn makes dies with it, and Python's default pace costs an eighth more."""
    gc.set_threshold(30_000, 10, 10)


@contextlib.contextmanager
def quick_switches() -> Iterator[None]:
    """For while a thread computes for long. Storing a message or recording a send takes Python's
    lock back a dozen times, and would wait 5 ms for each. Meanwhile a crash would repeat the send.
    """
    usual = sys.getswitchinterval()
    sys.setswitchinterval(0.0005)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)


def _keep_trimming(libc: ctypes.CDLL) -> None:
    """Unasked, glibc keeps most of what a busy moment has freed."""
    while True:
        time.sleep(TRIM_SECONDS)
        libc.malloc_trim(0)


def serve_forever(main: Coroutine[Any, Any, None]) -> None:
    gc.freeze()  # What was imported lives for ever, so the collector needn't look at it.
    collect_seldom()
    gc.enable()
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_ARENA_MAX, 2)  # Each thread would keep a heap of its own: 30 MB in all.
        threading.Thread(target=_keep_trimming, args=[libc], name="trim", daemon=True).start()
    if sys.platform == "win32":
        asyncio.run(main)
    else:
        import uvloop

        uvloop.run(main)
