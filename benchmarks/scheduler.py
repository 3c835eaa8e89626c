"""One pass of the scheduler with nothing due, over few conversations and over many.

python -m benchmarks.scheduler
"""

import asyncio
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from sqlalchemy import insert
from sqlmodel import Session

from core.companion import open_companion
from core.config import Config
from core.features.checkins.stored import KIND
from core.mood.state import Temperament
from core.mood.step import at_rest
from core.store.tables import Chat, Conversation, Due, Person
from core.understanding.arc import Arc

SIZES, PASSES = (1_000, 100_000), 500
NOW = datetime(2027, 3, 10, tzinfo=UTC)


def populate(size: int, session: Session) -> None:
    """Every conversation has a check-in planned, some time in the next day."""
    mood, ids = at_rest(Temperament(), NOW), range(1, size + 1)
    rest = {"persona": "wick", "created_at": NOW, "mood": mood, "arc": Arc()}
    tables = {
        Person: [{"id": n, "name": "", "created_at": NOW} for n in ids],
        Chat: [{"id": n, "platform": "terminal", "chat": str(n), "person_id": n} for n in ids],
        Conversation: [{"id": n, "person_id": n, "chat_id": n, **rest} for n in ids],
        Due: [
            {"kind": KIND, "at": NOW + timedelta(days=n / size), "payload": {}}
            | dict.fromkeys(("chat_id", "conversation_id", "person_id"), n)
            for n in ids
        ],
    }
    for table, rows in tables.items():
        session.connection().execute(insert(table), rows)


async def milliseconds_a_pass(size: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        config = Config(data_dir=Path(folder), local_model="none", encoder="none")
        async with open_companion(config, NOW) as companion:
            engine = companion._engine
            await engine.services.store.run(partial(populate, size))
            took = []
            for _ in range(PASSES):
                began = time.perf_counter()
                await engine.tick()
                took.append(time.perf_counter() - began)
    return statistics.median(took) * 1000


async def main() -> None:
    for size in SIZES:
        median = await milliseconds_a_pass(size)
        print(f"{size:>7,} conversations: {median:.2f} ms a pass (median of {PASSES})")


if __name__ == "__main__":
    asyncio.run(main())
