"""Emptying a chat's outbox: urgent bubbles first, and within the platform's limits."""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any

import structlog
from sqlalchemy import bindparam, delete, update
from sqlmodel import Session, col, select

from core.backoff import Backoff
from core.delivery.messages import LATE_AFTER, Address, Bubble
from core.delivery.pacing import Pacer
from core.delivery.platform import OutcomeUnknown, Platform, SendLater, Undeliverable
from core.failures import describe
from core.priority import at_priority
from core.runtime.lanes import Wakeup
from core.store.database import StoreError
from core.store.tables import Chat, Message, Outbox, Urgency
from core.tasks import first_of
from core.turn.features import Services
from core.turn.translation import translated_bubble

FIRST_RETRY, LONGEST_RETRY = 0.5, 60.0
LONGEST_URGENT_RETRY = 4.0
STALLED_AFTER = 120.0
# Platforms allow short bursts in a private chat, and an answer shouldn't wait on the one before.
CHAT_BURST, GROUP_BURST = 15, 2
GROUP_MARGIN = 1.12  # keeps a minute's sends, its burst included, within the limit
# An urgent reply may go beyond the burst. GROUP_MARGIN leaves room for one such send a minute.
CHAT_RESERVE, GROUP_RESERVE = 4, 1
# Sends bunch up on their way. At the full rate some are refused, and one may be a crisis line.
OF_THE_LIMIT = 0.85
BOOKED_AHEAD = 0.2  # seconds of a platform's limit that ordinary bubbles can hold at a time

_PENDING = (
    select(Outbox.id, Outbox.urgent)
    .where(Outbox.state == "pending", Outbox.chat_id == bindparam("chat"))
    .order_by(col(Outbox.id))
)
_BUBBLE = select(Outbox, Chat).join(Chat).where(Outbox.id == bindparam("which"))
_DROP = delete(Outbox).where(col(Outbox.id) == bindparam("which"))
_SETTLE = update(Outbox).where(col(Outbox.id) == bindparam("which"))

log = structlog.get_logger()


class _Overtaken(Exception):
    """An urgent bubble has come for this chat, so the one that was next stays pending."""


class Sender:
    def __init__(self, services: Services) -> None:
        self._services, self._pacer = services, Pacer()
        self._failing_since: dict[int, float] = {}
        self._last_success = 0.0
        self._bookings: dict[str, asyncio.Semaphore] = {}  # by platform
        # Also told whether it was the last bubble waiting in its chat.
        self.on_sent: Callable[[Outbox, Chat, bool], None] = lambda row, chat, last: None

    def problem(self) -> str | None:
        """One chat that can't be reached is its own trouble; nothing getting through is ours."""
        began = max(min(self._failing_since.values(), default=float("inf")), self._last_success)
        if asyncio.get_running_loop().time() - began > STALLED_AFTER:
            return f"Nothing could be sent for over {STALLED_AFTER:.0f} s."
        return None

    async def drain(self, chat_id: int, woken: Wakeup) -> None:
        found = await self._look(chat_id, woken)
        while found and found[1].platform in self._services.platforms:
            row, chat = found
            try:
                settled = await self._send(row, chat, woken)
            except _Overtaken:
                settled = None
            finally:
                self._failing_since.pop(chat_id, None)
            if settled is None:
                found = await self._look(chat_id, woken)
                continue
            # A crash before it is recorded sends it again. At this priority the store commits it
            # at once, and not at the end of a batch.
            least = Urgency.CRISIS if row.urgent else Urgency.ANSWER
            with at_priority(max(least, woken.urgency)):
                woken.reset()
                found = await self._record(row, settled)
            if settled["state"] == "sent":
                self.on_sent(row, chat, found is None)

    async def _look(self, chat_id: int, woken: Wakeup) -> tuple[Outbox, Chat] | None:
        with at_priority(woken.urgency):
            woken.reset()
            return await self._services.store.run(lambda session: next_to_send(session, chat_id))

    async def _record(self, row: Outbox, settled: dict[str, Any]) -> tuple[Outbox, Chat] | None:
        """Keep trying, for a send that isn't recorded is sent again."""
        while True:
            try:
                work = self._services.store.run(lambda session: _settle(session, row, settled))
                return await asyncio.shield(work)
            except StoreError as error:
                log.error("a send could not be recorded", **describe(error))
                await asyncio.sleep(2)

    async def _send(self, row: Outbox, chat: Chat, woken: Wakeup) -> dict[str, Any] | None:
        """What became of the bubble, or None if the outbox must be looked at again first."""
        services, loop = self._services, asyncio.get_running_loop()
        platform, bubble = services.platforms[chat.platform], row.bubble or Bubble()

        async def wait(until: Awaitable[object]) -> None:
            await (until if row.urgent else _unless_urgent(until, woken))

        if bubble.phrases and not row.urgent:
            translating = asyncio.ensure_future(translated_bubble(services, chat, bubble))
            await wait(translating)
            bubble = row.bubble = translating.result()
        if bubble.pause and not services.clock.virtual:
            await wait(asyncio.gather(platform.typing(chat.address), asyncio.sleep(bubble.pause)))
        backoff = Backoff(FIRST_RETRY, LONGEST_URGENT_RETRY if row.urgent else LONGEST_RETRY)
        while True:
            await self._pace(platform, chat.address, wait, urgent=row.urgent)
            if woken.urgency and not row.urgent:
                raise _Overtaken
            if row.expires_at and services.clock.now() >= row.expires_at:
                return {"state": "expired"}
            try:
                if bubble.reacts_to:
                    if await platform.react(chat.address, bubble.reacts_to, bubble.text):
                        return {"state": "sent", "message_id": ""}
                    if chat.group:
                        return {"state": "failed", "reason": "the reaction was refused"}
                    # In private that would be silence, so the emoji goes as a message.
                    bubble = bubble.model_copy(update={"reacts_to": ""})
                ready = _as_of(bubble, services.clock.now() - row.created_at)
                message_id = await platform.send(chat.address, ready, f"{row.utterance}{row.part}")
            except SendLater as failure:
                log.warning("send put off", platform=platform.name, reason=str(failure))
                self._failing_since.setdefault(chat.id, loop.time())
                if failure.after:  # The platform would refuse an urgent bubble too.
                    await asyncio.sleep(failure.after)
                else:
                    await wait(asyncio.sleep(backoff.next()))
                # Meanwhile the chat may have moved, or the bubble been taken back.
                now = await self._look(row.chat_id, woken)
                if now is None or now[0].id != row.id:
                    return None
                chat = now[1]
            except Undeliverable as failure:
                log.warning("undeliverable", platform=platform.name, reason=str(failure))
                if (
                    bubble.file
                    and not failure.gone
                    and (words := bubble.text or bubble.file.spoken)
                ):
                    # Files may be barred where words aren't.
                    bubble = bubble.model_copy(update={"file": None, "text": words})
                    continue
                return {"state": "failed", "reason": str(failure), "gone": failure.gone}
            except OutcomeUnknown as failure:
                log.warning("send unconfirmed", platform=platform.name, reason=str(failure))
                return {"state": "unknown", "reason": str(failure)}
            except Exception as error:  # noqa: BLE001 - one bubble mustn't block its chat for ever
                log.error("send failed", platform=platform.name, **describe(error))
                return {"state": "failed", "reason": type(error).__name__}
            else:
                self._last_success = loop.time()
                return {"state": "sent", "message_id": message_id}

    async def _pace(
        self,
        platform: Platform,
        address: Address,
        wait: Callable[[Awaitable[object]], Awaitable[None]],
        *,
        urgent: bool,
    ) -> None:
        """Ordinary bubbles book little or nothing ahead, so an urgent one never finds a queue."""
        if self._services.clock.virtual:
            return
        now, can = asyncio.get_running_loop().time, platform.abilities
        interval, burst = (
            (can.group_interval * GROUP_MARGIN, GROUP_BURST + GROUP_RESERVE * urgent)
            if address.group
            else (can.chat_interval, CHAT_BURST + CHAT_RESERVE * urgent)
        )
        while left := self._pacer.try_book((platform.name, address.chat), now(), interval, burst):
            await wait(asyncio.sleep(left))
        allowed = (can.sends_per_second or 0) * OF_THE_LIMIT
        if not (rate := self._services.config.sends_per_second or allowed):
            return
        if platform.name not in self._bookings:
            self._bookings[platform.name] = asyncio.Semaphore(math.ceil(rate * BOOKED_AHEAD))
        bookings = self._bookings[platform.name]

        async def book() -> None:
            async with contextlib.nullcontext() if urgent else bookings:
                if left := self._pacer.book(platform.name, now(), 1 / rate, max(1, rate / 100)):
                    await asyncio.sleep(left)

        await (wait(book()) if bookings.locked() else book())


async def _unless_urgent(until: Awaitable[object], woken: Wakeup) -> None:
    async def urgent() -> None:
        while not woken.urgency:
            await woken.wait()
            woken.clear()

    if await first_of(until, urgent()):
        raise _Overtaken


def _as_of(bubble: Bubble, waited: timedelta) -> Bubble:
    if bubble.if_late and waited > LATE_AFTER:
        return bubble.model_copy(update={"text": f"{bubble.text}\n{bubble.if_late}"})
    return bubble


def next_to_send(session: Session, chat_id: int) -> tuple[Outbox, Chat] | None:
    """The first that is urgent, or else the oldest."""
    if not (pending := session.connection().execute(_PENDING, {"chat": chat_id}).all()):
        return None
    first = max(pending, key=lambda row: row.urgent)
    return session.exec(_BUBBLE, params={"which": first.id}).first()


def _settle(session: Session, row: Outbox, settled: dict[str, Any]) -> tuple[Outbox, Chat] | None:
    values = {name: value for name, value in settled.items() if name != "gone"}
    values |= {"bubble": None, "urgent": False}
    if row.turn_id is None and settled["state"] == "sent":
        # It can't be rated, and the time of an alert to an admin would say whose crisis it was.
        session.connection().execute(_DROP, {"which": row.id})
    else:
        session.connection().execute(_SETTLE, {"which": row.id, **values})
    if settled.get("gone"):
        session.exec(update(Chat).where(col(Chat.id) == row.chat_id).values(reachable=False))
        waiting = (col(Outbox.chat_id) == row.chat_id, col(Outbox.state) == "pending")
        session.exec(update(Outbox).where(*waiting).values(values))
    if row.kind == "checkin" and row.part == 0 and settled["state"] in ("expired", "failed"):
        # It was never said, so a later reply must not build on it.
        session.exec(delete(Message).where(col(Message.turn_id) == (row.turn_id or 0)))
    return next_to_send(session, row.chat_id)
