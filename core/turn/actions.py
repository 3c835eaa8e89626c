"""What comes of a request: decided before the reply is written, and done in the turn's commit."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlmodel import Session

from core.store.record import Status
from core.store.tables import Message
from core.turn.outcome import Reply


@dataclass(frozen=True)
class Action:
    status: Status
    note: str = ""  # tells the writer what was or wasn't done; empty if it needn't know
    reply: Reply | None = None  # fixed words that confirm or ask, sent after the writer's own
    without_model: str = ""  # with no ``reply``: what to say if no model can
    # Does it. The message is the person's, already stored, with the id of this turn.
    apply: Callable[[Session, Message], object] | None = None
    # Or a command does it, such as "/forget Tom", and gives the reply. If it is a command that
    # erases, the message stays out of the history.
    command: str = ""
    confirmed: bool = False  # the command needn't ask first
    opens_story: bool = False  # so the reply is its first scene
