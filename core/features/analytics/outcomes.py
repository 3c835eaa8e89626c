"""What followed a reply: whether the person carried on, asked for a repair, or felt otherwise."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, Protocol, TypeVar

HORIZON, NEXT_TURNS = timedelta(hours=1), 3
REPAIR = "relationship_repair"
_SIGNS = {"positive": 1, "negative": -1}


class LabelledTurn(Protocol):
    @property
    def at(self) -> datetime: ...
    @property
    def route(self) -> str | None: ...
    @property
    def valence(self) -> str | None: ...
    @property
    def intensity(self) -> float | None: ...


T = TypeVar("T", bound=LabelledTurn)


class Sequel(NamedTuple):
    carried_on: bool
    repaired: bool
    shift: float | None  # from -2 to 2; None if either side has no reading


def feeling(valence: str | None, intensity: float | None) -> float | None:
    """An emotion on one scale, from -1 (as bad as it gets) to 1."""
    return None if valence is None else _SIGNS.get(valence, 0) * (intensity or 0.0)


def sequels(turns: Sequence[T]) -> Iterator[tuple[T, Sequel]]:
    """``turns`` are one person's in one conversation, oldest first."""
    felt = [feeling(turn.valence, turn.intensity) for turn in turns]
    times = [turn.at for turn in turns]
    repairs = [turn.route == REPAIR for turn in turns]
    for n, turn in enumerate(turns):
        end, last, horizon = n + 1, min(n + 1 + NEXT_TURNS, len(turns)), times[n] + HORIZON
        while end < last and times[end] <= horizon:
            end += 1
        before, after = felt[n], [each for each in felt[n + 1 : end] if each is not None]
        shift = sum(after) / len(after) - before if after and before is not None else None
        yield turn, Sequel(end > n + 1, any(repairs[n + 1 : end]), shift)
