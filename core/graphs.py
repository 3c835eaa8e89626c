"""What the graphs share: a time limit and a fallback for a slow step, and each step's timing."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from time import perf_counter
from typing import TypeVar

import structlog

from core.failures import describe

T = TypeVar("T")

log = structlog.get_logger()


@dataclass
class Trace:
    timings_ms: dict[str, float] = field(default_factory=dict)
    fallbacks: list[str] = field(default_factory=list)

    async def attempt(
        self, step: str, work: Awaitable[T], seconds: float, fallback: Callable[[], T]
    ) -> T:
        """A failed step never costs the reply: this is the edge at which its failure stops."""
        began = perf_counter()
        try:
            async with asyncio.timeout(seconds):
                return await work
        except Exception as error:  # noqa: BLE001
            log.warning("step failed", step=step, **describe(error))
            self.fallbacks.append(step)
            return fallback()
        finally:
            spent = 1000 * (perf_counter() - began)
            self.timings_ms[step] = round(self.timings_ms.get(step, 0) + spent, 1)
