"""Showing a long reply while it is written. The finished reply still goes through the outbox."""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncIterator, Callable

import structlog

from core.delivery.messages import Bubble, Incoming
from core.delivery.pacing import Pacer
from core.delivery.platform import SendLater, Undeliverable
from core.delivery.split import split
from core.failures import describe
from core.runtime.sender import OF_THE_LIMIT, next_to_send
from core.store.database import StoreError
from core.store.tables import Chat
from core.turn.features import Services

# Drafts use only part of what the sender leaves of a platform's limit, so no message waits on one.
SHARE = (1 - OF_THE_LIMIT) * 2 / 3
SECONDS_TO_WITHDRAW = 2.0  # at shutdown

log = structlog.get_logger()


class Stream:
    """One turn's draft, in as many parts as the platform's length needs."""

    def __init__(self, services: Services, chat: Chat, to: Incoming, pacer: Pacer) -> None:
        self._services, self._chat, self._to, self._pacer = services, chat, to, pacer
        self._platform = services.platforms[chat.platform]
        can = self._platform.abilities
        self._interval = can.group_draft_interval if chat.group else can.draft_interval
        self._source: Callable[[], str] = str
        self._texts: dict[int, str] = {}  # by part, as is ``_messages``
        self._messages: dict[int, str] = {}
        self._ended = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    @property
    def possible(self) -> bool:
        return bool(self._interval) and not self._to.private_token

    @property
    def begun(self) -> bool:
        return self._task is not None

    def follow(self, source: Callable[[], str]) -> None:
        """Show what ``source`` gives from now on, in place of any earlier draft."""
        self._source = source
        self._task = self._task or asyncio.create_task(self._run())

    def stop(self) -> None:
        self._ended.set()

    async def end(self) -> tuple[str, ...] | None:
        """The messages that hold the draft, or None if nothing was shown.

        A request that is on its way is waited for, or it could arrive after the reply.
        """
        self.stop()
        if self._task:
            await asyncio.shield(self._task)
        return tuple(filter(None, self._messages.values())) if self._messages else None

    async def withdraw(self) -> None:
        for message_id in await self.end() or ():
            await self._platform.withdraw(self._chat.address, message_id)

    async def _run(self) -> None:
        wait = self._interval
        try:
            while not await self._ends_within(wait):
                wait = self._interval
                try:
                    await self._update(self._source())
                except SendLater as failure:
                    wait = max(wait, failure.after or 0)
        except Undeliverable as failure:
            log.debug("no draft can be shown", reason=str(failure))
        except Exception as error:  # noqa: BLE001 - the edge of a job, which mustn't cost the reply
            log.error("a draft failed", **describe(error))

    async def _ends_within(self, seconds: float) -> bool:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._ended.wait(), seconds)
        return self._ended.is_set()

    async def _update(self, text: str) -> None:
        """Bring the first part that has changed up to date."""
        parts = split(text, self._platform.abilities.max_length, markdown=True)
        n = next((n for n, part in enumerate(parts) if self._texts.get(n) != part), None)
        if n is None or not await self._may_show():
            return
        shown = self._messages.get(n)
        bubble = Bubble(
            text=parts[n],
            markdown=True,
            reply_to=self._to.message_id if self._chat.group and not n else "",
            replaces=(shown,) if shown else (),
        )
        # The same after a crash, so that the platform gives back the message that was begun.
        key = hashlib.blake2b(f"{self._to.key} {n}".encode(), digest_size=8).hexdigest()
        self._messages[n] = await self._platform.draft(self._chat.address, bubble, key)
        self._texts[n] = parts[n]

    async def _may_show(self) -> bool:
        """Not ahead of an earlier reply, and not beyond the drafts' share of the limit."""
        services, chat_id = self._services, self._chat.id
        if not self._messages:
            earlier = await services.store.read(lambda session: next_to_send(session, chat_id))
            if earlier:
                return False
        rate = services.sends_per_second(self._platform.name)
        now = asyncio.get_running_loop().time()
        return not (rate and self._pacer.try_book(self._platform.name, now, 1 / (rate * SHARE)))


class Streams:
    def __init__(self, services: Services) -> None:
        self._services, self._pacer = services, Pacer()
        self._withdrawals: set[asyncio.Task[None]] = set()

    @contextlib.asynccontextmanager
    async def open(self, chat: Chat, to: Incoming) -> AsyncIterator[Stream]:
        """If the turn is given up its draft is taken back, and nothing waits for that."""
        stream = Stream(self._services, chat, to, self._pacer)
        try:
            yield stream
        except BaseException as error:
            stream.stop()
            # After these two the reply may be committed. If it isn't, the next try finds the draft.
            if stream.begun and not isinstance(error, asyncio.CancelledError | StoreError):
                task = asyncio.create_task(stream.withdraw())
                self._withdrawals.add(task)
                task.add_done_callback(self._withdrawals.discard)
            raise

    async def aclose(self) -> None:
        if self._withdrawals:
            await asyncio.wait(self._withdrawals, timeout=SECONDS_TO_WITHDRAW)
