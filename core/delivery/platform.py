"""The two sides of an adapter: what it does for the core, and what the core does for it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from core.delivery.messages import Address, Attachment, Bubble, Incoming
from core.values import LingerError


@dataclass(frozen=True)
class Abilities:
    max_length: int  # UTF-16 units in one message
    voice: bool = False
    edits: bool = False  # whether a message that was sent can be changed
    typing_seconds: float = 0.0  # how long one typing signal lasts; 0 where there is none
    sends_per_second: float | None = None
    chat_interval: float = 0.0  # seconds between messages to one private chat, on average
    group_interval: float = 0.0
    draft_interval: float = 0.0  # seconds between a draft's updates; 0 where none can be shown
    group_draft_interval: float = 0.0
    link: Callable[[Address], str] = lambda address: address.chat  # text that leads to a group chat


@dataclass(frozen=True)
class Membership:
    """Someone who isn't a member has the defaults."""

    moderator: bool = False  # one of the group's own admins
    roles: tuple[str, ...] = ()


class SendLater(Exception):
    """Certainly not delivered (or safe to repeat), and the cause can pass."""

    def __init__(self, reason: str, after: float | None = None) -> None:
        super().__init__(reason)
        self.after = after  # the wait that the platform asked for, in seconds


class Undeliverable(Exception):
    """Refused for good. ``gone`` when the whole chat is: blocked, kicked or deleted."""

    def __init__(self, reason: str, *, gone: bool = False) -> None:
        super().__init__(reason)
        self.gone = gone


class OutcomeUnknown(Exception):
    """It may have arrived, so sending again could deliver it twice."""


class FetchFailed(LingerError):
    """An attachment could not be downloaded."""

    def __init__(self, reason: str, *, too_big: bool = False) -> None:
        super().__init__(reason)
        self.too_big = too_big


class Platform(Protocol):
    """Exceptions carry a short reason that holds no secret and no message text."""

    @property
    def name(self) -> str: ...

    @property
    def abilities(self) -> Abilities: ...

    async def send(self, address: Address, bubble: Bubble, key: str) -> str:
        """Send one bubble and return its message id. ``key`` is the same on every attempt."""

    async def react(self, address: Address, message_id: str, emoji: str) -> bool:
        """Put a reaction on someone's message, and say whether that worked. Never raises."""

    async def draft(self, address: Address, bubble: Bubble, key: str) -> str:
        """Show unfinished text. Returns the id of the message that holds it, if that takes one.

        It raises SendLater to be tried again, and Undeliverable to be left alone.
        """

    async def withdraw(self, address: Address, message_id: str) -> None:
        """Delete a draft's message. Never raises."""

    async def typing(self, address: Address) -> None:
        """Show that an answer is coming. Never raises."""

    async def membership(self, community: str, user: str) -> Membership | None:
        """What they are now in a Telegram group or Discord server. None if there's no answer."""

    async def fetch(self, attachment: Attachment, max_bytes: int) -> bytes: ...


class Reception(Protocol):
    """The core, as an adapter sees it. Each call raises LingerError if it can't be stored."""

    async def receive(self, messages: Sequence[Incoming], *, more: bool = False) -> None:
        """Store messages. Only after this returns may the platform be told that they arrived.

        ``more`` says that they are part of a backlog. Then only the urgent ones are answered at
        once, and the rest when a call comes without it, or ``caught_up``, or the backlog stalls.
        """

    async def held_up(self, messages: Sequence[Incoming]) -> None:
        """These wait behind others that can't be stored. A crisis among them is answered."""

    def caught_up(self, platform: str) -> None:
        """The backlog has ended."""

    async def set_reachable(self, address: Address, reachable: bool) -> None: ...

    async def move(self, address: Address, chat: str) -> None:
        """The platform has given this chat a new id."""

    async def rate(self, address: Address, message_id: str, user: str, rating: int) -> None:
        """A reaction to one of the companion's messages: 1, -1, or 0 when it is taken back."""

    async def deleted(self, address: Address, message_ids: Sequence[str]) -> None:
        """These were deleted on the platform, so they are forgotten. Unknown ids are ignored."""

    async def last_seen(self, platform: str) -> Mapping[Address, str]:
        """The id of the newest stored message in each reachable chat, for catching up."""
