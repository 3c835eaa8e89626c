"""Prometheus metrics of this process. No label names a person or a chat."""

import asyncio
import math
from collections.abc import Callable
from datetime import datetime

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from sqlalchemy import func
from sqlmodel import Session, col, select

from core.runtime.engine import Engine
from core.store.database import StoreError
from core.store.record import Record
from core.store.tables import Chat, Inbox, Outbox

SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120)
BACKLOG_SECONDS = 3

_BACKLOGS = {
    "inbox": select(func.count(), func.min(Inbox.received_at)).where(col(Inbox.done) == False),  # noqa: E712
    "outbox": select(func.count(), func.min(Outbox.created_at)).where(Outbox.state == "pending"),
}


class Metrics:
    def __init__(self, engine: Engine, problems: Callable[[], list[str]]) -> None:
        self._services, self._registry = engine.services, CollectorRegistry()
        disable_created_metrics()  # type: ignore[no-untyped-call]
        ProcessCollector(registry=self._registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "linger", registry=self._registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, "linger", registry=self._registry)

        self._turns = counter("turns", "Turns answered", "route", "author")
        self._seconds = Histogram(
            "linger_turn_seconds", "Time to write a reply", buckets=SECONDS, registry=self._registry
        )
        self._safety = counter("safety_actions", "Turns by safety action", "action")
        self._fallbacks = counter("fallbacks", "Steps that failed or ran out of time", "step")
        self._early = counter("early_replies", "Replies begun beside the reading", "used")
        self._calls = counter("model_calls", "Model calls made for replies")
        self._tokens = counter("tokens", "Tokens of those calls", "kind")
        self._sent = counter("bubbles_sent", "Messages delivered", "platform", "kind")
        self._waiting = gauge("waiting", "Messages waiting, in all processes", "queue")
        self._oldest = gauge("oldest_waiting_seconds", "Age of the oldest of them", "queue")
        gauge("active_chats", "Chats being answered").set_function(lambda: len(engine.turns))
        gauge("leading", "1 if it polls, schedules and sends").set_function(lambda: engine.leading)
        gauge("healthy", "1 if /health passes").set_function(lambda: not problems())
        engine.services.on_turn, engine.sender.on_sent = self._count_turn, self._count_sent

    async def render(self) -> bytes:
        try:
            async with asyncio.timeout(BACKLOG_SECONDS):
                backlogs = await self._services.store.read(_backlogs)
        except (StoreError, TimeoutError):
            backlogs = {}
        now = self._services.clock.now()
        for queue in _BACKLOGS:
            count, oldest = backlogs.get(queue, (math.nan, None))
            self._waiting.labels(queue).set(count)
            self._oldest.labels(queue).set((now - oldest).total_seconds() if oldest else count)
        return generate_latest(self._registry)

    def _count_turn(self, record: Record) -> None:
        self._turns.labels(record.route.name if record.route else "none", record.author).inc()
        if (milliseconds := record.timings_ms.get("turn")) is not None:
            self._seconds.observe(milliseconds / 1000)
        if record.safety:
            self._safety.labels(record.safety.action).inc()
        for step in record.fallbacks:
            self._fallbacks.labels(step).inc()
        if record.guess_held is not None:
            self._early.labels(str(record.guess_held).lower()).inc()
        self._calls.inc(record.usage.calls)
        for kind in ("input", "output", "cached"):
            self._tokens.labels(kind).inc(max(0, getattr(record.usage, f"{kind}_tokens")))

    def _count_sent(self, row: Outbox, chat: Chat, _: bool) -> None:
        self._sent.labels(chat.platform, row.kind).inc()


def _backlogs(session: Session) -> dict[str, tuple[float, datetime | None]]:
    return {queue: session.exec(statement).one() for queue, statement in _BACKLOGS.items()}
