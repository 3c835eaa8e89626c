"""What is kept to be asked about later. These are stored formats."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from core.values import Value

MAX_NOTES = 40
KEPT_FOR = timedelta(days=10)  # longer than any occasion stays open


class Plan(Value):
    """Something coming up, on the person's own clock."""

    kind: Literal["plan"] = "plan"
    subject: str
    start: datetime  # without a zone
    timed: bool = True  # false when only the day is known
    whose: str = ""  # "sister", when it is not the person's own
    quote: str = ""

    @property
    def key(self) -> str:
        return f"{self.subject}:{self.whose}:{self.start:%Y-%m-%d}"


class Yearly(Value):
    kind: Literal["birthday", "anniversary", "loss"]
    month: int
    day: int
    whose: str = ""
    quote: str = ""

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.whose}"


class HardMoment(Value):
    kind: Literal["hard"] = "hard"
    at: datetime
    serious: bool = False  # a crisis, or close to one

    @property
    def key(self) -> str:
        return "hard"


Note = Plan | Yearly | HardMoment


@dataclass(frozen=True)
class Noticed:
    """``added`` replaces any note with the same key; ``dropped`` holds keys."""

    added: tuple[Note, ...] = ()
    dropped: tuple[str, ...] = ()

    def applied_to(self, notes: Sequence[Note]) -> tuple[Note, ...]:
        gone = {*self.dropped, *(note.key for note in self.added)}
        kept = [note for note in notes if note.key not in gone]
        kept += {note.key: note for note in self.added}.values()
        while len(kept) > MAX_NOTES:  # a flood of plans must not push out a birthday
            kept.remove(next((note for note in kept if isinstance(note, Plan)), kept[0]))
        return tuple(kept)


class Kept(Value):
    note: Note


def is_stale(note: Note, now: datetime) -> bool:
    if isinstance(note, Yearly):
        return False
    at = note.at if isinstance(note, HardMoment) else note.start.replace(tzinfo=UTC)
    return at < now - KEPT_FOR
