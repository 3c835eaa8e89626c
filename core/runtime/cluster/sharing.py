"""What makes the limits of one process hold for many: a fence on sending, and a shared pacer."""

from collections.abc import Callable, Hashable
from contextvars import ContextVar

from core.delivery.messages import Address, Bubble
from core.delivery.pacing import Pacer
from core.delivery.platform import Platform
from core.runtime.cluster.member import Member

SENDING_TERM: ContextVar[int] = ContextVar("sending_term")  # the term when the bubble was read


class Deposed(BaseException):
    """The lead was lost. Like a cancellation it is no failed send: the bubble stays pending."""


class Fenced:
    """A platform that refuses a bubble which another leader may have sent meanwhile."""

    def __init__(self, platform: Platform, member: Member) -> None:
        self._platform, self._member = platform, member
        self.name, self.abilities = platform.name, platform.abilities
        self.typing, self.fetch = platform.typing, platform.fetch
        self.membership = platform.membership
        self.react = platform.react  # A second one changes nothing.
        self.draft, self.withdraw = platform.draft, platform.withdraw

    async def send(self, address: Address, bubble: Bubble, key: str) -> str:
        if self._member.term != SENDING_TERM.get():
            raise Deposed
        return await self._platform.send(address, bubble, key)


class SharedPacer(Pacer):
    """Tells the other processes of each booking, so that they count it too."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        super().__init__()
        self._tell = tell

    def book(self, key: Hashable, now: float, interval: float, burst: float = 1) -> float:
        self._tell(f"{interval} {key}")
        return super().book(str(key), now, interval, burst)

    def note(self, booking: str, now: float) -> None:
        interval, _, key = booking.partition(" ")
        super().book(key, now, float(interval))
