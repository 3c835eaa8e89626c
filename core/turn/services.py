"""Everything that a turn, a job or a command works with. It is wired once, at the start."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, Any, TypeVar

from core.clock import Clock
from core.config import Config
from core.delivery.messages import Address
from core.delivery.platform import Platform
from core.models.client import Models
from core.persona.library import Library
from core.store.record import Record
from core.store.spending import Budget
from core.store.store import Store

if TYPE_CHECKING:
    from core.models.encoder import Encoder
    from core.turn.commands import Command
    from core.turn.features import Feature

T = TypeVar("T")


@dataclass
class Services:
    config: Config
    store: Store
    clock: Clock
    models: Models
    budget: Budget
    personas: Library
    platforms: Mapping[str, Platform]
    features: Sequence["Feature"] = ()
    commands: Mapping[str, "Command"] = field(default_factory=dict)
    rng: Random = field(default_factory=Random)
    encoder: "Encoder | None" = None  # None until it has loaded
    # Shows a reply's checked bubbles while the rest is still being written.
    preview: Callable[[Address, tuple[str, ...]], None] | None = None
    on_turn: Callable[[Record], None] = lambda record: None  # after each reply is committed
    _shared: dict[Any, Any] = field(default_factory=dict)

    def shared(self, make: Callable[["Services"], T]) -> T:
        """This process's one ``make(services)``: a feature's cache, or its loaded models."""
        if make not in self._shared:
            self._shared.setdefault(make, make(self))
        value: T = self._shared[make]
        return value

    async def close(self) -> None:
        for part in self._shared.values():
            if aclose := getattr(part, "aclose", None):
                await aclose()
        await self.models.close()
