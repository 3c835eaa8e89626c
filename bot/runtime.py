"""Running with less CPU: the garbage collector and the event loop."""

import asyncio
import gc
import sys
from collections.abc import Coroutine
from typing import Any


def collect_seldom() -> None:
    """Nearly all that a turn makes dies with it, and Python's default pace costs an eighth more."""
    gc.set_threshold(30_000, 10, 10)


def serve_forever(main: Coroutine[Any, Any, None]) -> None:
    gc.freeze()  # What was imported lives for ever, so the collector needn't look at it.
    collect_seldom()
    gc.enable()
    if sys.platform == "win32":
        asyncio.run(main)
    else:
        import uvloop

        uvloop.run(main)
