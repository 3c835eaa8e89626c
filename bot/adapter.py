"""What the program asks of a platform's adapter, and the little that adapters share."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar

import structlog

from core.backoff import Backoff
from core.delivery.platform import Platform, Reception
from core.failures import describe
from core.language.catalogue import SOURCE, Language, Text
from core.language.tags import known
from core.values import LingerError

log = structlog.get_logger()

T = TypeVar("T")

_LIKED = frozenset("👍❤🥰😍😁😂🤣🔥👏🎉🙏👌💯🤗😘🤩💘💖💕😊🫂⭐")
_DISLIKED = frozenset("👎💩🤮😡🤬🖕🤡🥱🙄😒")


@dataclass(frozen=True)
class MenuEntry:
    name: str  # without the slash
    description: Text
    admin: bool = False
    takes_text: bool = False
    who: bool = False  # a person can be picked for it
    moderator: bool = False  # with ``admin``: a group's moderators see it too


class PlatformDown(LingerError):
    """The platform can't be reached just now. Nothing says that the settings are wrong."""


class Adapter(Platform, Protocol):
    async def connect(self) -> str:
        """Check the token and return the bot's name, without receiving anything.

        Raises PlatformDown in an outage, and LingerError for a bad token. Calling it is optional:
        ``send`` and ``listen`` log in by themselves, and outlast an outage.
        """

    async def listen(
        self, reception: Reception, menu: Sequence[MenuEntry], admins: Sequence[str]
    ) -> None:
        """Receive until cancelled. ``admins`` are this platform's own user ids.

        Raises LingerError only for what can't pass, such as a revoked token.
        """

    def unheard(self) -> str | None:
        """After ``connect``: what it can't hear in groups, with the fix. None if it hears all."""

    def problem(self) -> str | None:
        """Why messages aren't arriving, with the fix, or None while they are."""

    async def close(self) -> None: ...


class BackgroundTasks:
    """Small jobs that nothing waits for. Each handles its own expected failures."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("background task failed", **describe(error))

    async def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


@dataclass
class Retry:
    """Repeats a call until it works, and says meanwhile why it doesn't."""

    passing: type[LingerError]  # the failures to wait out
    event: str  # logged at the first of them
    longest_wait: float
    preface: str = ""
    problem: str | None = None

    @classmethod
    def storing(cls) -> Self:
        return cls(LingerError, "messages not stored", 5.0, "Incoming messages can't be stored: ")

    @classmethod
    def logging_in(cls) -> Self:
        return cls(PlatformDown, "platform unreachable", 15.0)

    async def __call__(self, call: Callable[[], Awaitable[T]]) -> T:
        backoff = Backoff(longest=self.longest_wait)
        while True:
            try:
                result = await call()
            except self.passing as error:
                if not backoff.failures:
                    log.error(self.event, cause=str(error))
                self.problem = f"{self.preface}{error}"
                await backoff.wait()
            else:
                self.problem = None
                return result


def rating_of(emoji: str) -> int:
    """1, -1, or 0 for a reaction that passes no judgement. Skin tones make no difference."""
    return 1 if emoji[:1] in _LIKED else -1 if emoji[:1] in _DISLIKED else 0


def app_language(code: str | None) -> Language | None:
    return (known(code) or SOURCE) if code else None
