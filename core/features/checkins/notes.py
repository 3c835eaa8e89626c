"""How the things kept to be asked about later are replaced and let go."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from core.store.checkins import KEPT_FOR, HardMoment, Note, Plan, Yearly

MAX_NOTES = 40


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


def is_stale(note: Note, now: datetime) -> bool:
    if isinstance(note, Yearly):
        return False
    at = note.at if isinstance(note, HardMoment) else note.start.replace(tzinfo=UTC)
    return at < now - KEPT_FOR
