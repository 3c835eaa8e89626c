"""Everything that decides whether, when and why the companion writes first."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo

from core.features.checkins.quiet import QuietHours
from core.safety.concerns.state import Concerns
from core.store.checkins import Contact, Note

NEVER = datetime.max.replace(tzinfo=UTC)
MAX_UNANSWERED = 3


@dataclass(frozen=True)
class Situation:
    contact: Contact
    notes: tuple[Note, ...] = ()
    zone: tzinfo = UTC
    quiet: QuietHours = field(default_factory=QuietHours)
    seed: str = ""  # makes the scatter this conversation's own, and the same after a restart
    opted_in: bool = True
    minor: bool = False
    group: bool = False
    reachable: bool = True
    taken_over: bool = False  # a human is answering
    spent_until: datetime | None = None  # when the spending cap has room again
    sulks_until: datetime | None = None  # when a quarrel will have cooled enough to write
    idle: timedelta = timedelta(hours=6)
    daily_cap: int = 2
    concerns: Concerns = field(default_factory=Concerns)
