"""What model calls use, and the cap that they are charged against."""

from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Protocol

from core.models.calls import Usage

if TYPE_CHECKING:
    from core.models.endpoint import Endpoint

EVERYONE = 0  # in place of a person's id: all of them together


@dataclass
class Meter:
    """Whom a piece of work's calls are charged to, and what they have used."""

    person_id: int = EVERYONE
    usage: Usage = field(default_factory=Usage)
    filtered_by: "Endpoint | None" = None  # its filter stopped a reply, which another then wrote
    server: int | None = None  # in a group: see core.store.spending.server_payer

    @property
    def payers(self) -> set[int]:
        return {EVERYONE, self.person_id, self.server or EVERYONE}

    def add(self, **amounts: int) -> None:
        self.usage = Usage(**{name: had + amounts.get(name, 0) for name, had in self.usage})


@dataclass(frozen=True)
class Reservation:
    day: date
    payers: set[int]
    tokens: int  # already charged to each


class Cap(Protocol):
    async def reserve(self, meter: Meter, tokens: int, *, reading: bool) -> Reservation:
        """Take the most that a call can cost, or raise CapReached."""

    def settle(self, reservation: Reservation, used: int, output: int) -> None: ...
