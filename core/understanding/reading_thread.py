"""The one thread on which a turn's message meets the encoder. Urgent messages go first."""

import asyncio
from functools import cache
from typing import TYPE_CHECKING

from core.priority import PriorityExecutor

if TYPE_CHECKING:
    from core.models.encoder import Encoder
    from core.models.encoder.runtime import Floats


@cache
def reading_thread() -> PriorityExecutor:
    return PriorityExecutor(1, "local-reader")


async def vector_of(encoder: "Encoder", text: str) -> "Floats":
    loop = asyncio.get_running_loop()
    with encoder.expecting(text):
        return (await loop.run_in_executor(reading_thread(), encoder.vectors, [text]))[0]
