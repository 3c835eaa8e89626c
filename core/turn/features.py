"""Where a feature joins a turn. core.features.registry lists the features."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlmodel import Session

from core.delivery.messages import Bubble, Incoming
from core.routing.route import Route
from core.store.perceived import Perceived
from core.store.tables import Due, Message, Turn
from core.turn.actions import Handler
from core.turn.commands import Command
from core.turn.context import TurnContext
from core.turn.outcome import InboundMessage, Outcome, Recollection, Reply
from core.turn.services import Services
from core.understanding.agenda import Agenda
from core.understanding.reading import RequestName

Commit = Callable[[Session], object]


@dataclass(frozen=True)
class Finished:
    """A person's turn, as its own transaction sees it just before it commits."""

    context: TurnContext  # as it was before the turn
    turn: Turn  # with its id, and its record
    burst: Sequence[InboundMessage]
    messages: Sequence[Message]  # the burst, then the reply if there is one
    awaiting: bool  # the turn, or an earlier feature, has already asked them something


@dataclass(frozen=True)
class Job:
    """What to do when a Due row's time comes.

    ``run`` does the slow part and writes nothing. What it returns is committed together with the
    row's removal, and may plan the row again. A job runs in its chat's lane, and is called off
    when someone speaks there, to be run afresh after their turn; a ``background`` job runs
    beside the turns instead.
    """

    run: Callable[[Services, TurnContext, Due], Awaitable[Commit | None]]
    background: bool = False


@dataclass(frozen=True)
class Feature:
    commands: Sequence[Command] = ()
    requests: Mapping[RequestName, Handler] = field(default_factory=dict)
    # Adds what its requests can refer to. It runs before every turn, so it must be cheap.
    agenda: Callable[[Session, TurnContext, Agenda], Agenda] | None = None
    perceive: Callable[[Services, TurnContext, Incoming], Awaitable[Perceived]] | None = None
    recall: Callable[[Services, TurnContext, str], Awaitable[Recollection]] | None = None
    # Gives the route to use and the name of its variant. Safety and goodbyes never reach it.
    vary: Callable[[Services, TurnContext, Route], tuple[Route, str | None]] | None = None
    voice: (
        Callable[[Services, TurnContext, Outcome], Awaitable[tuple[Bubble, ...] | None]] | None
    ) = None
    # Runs inside the turn's transaction, and returns notices to send after the reply.
    after_turn: Callable[[Session, Services, Finished], Sequence[Reply]] | None = None
    zone_changed: Callable[[Session, Services, TurnContext], None] | None = None
    jobs: Mapping[str, Job] = field(default_factory=dict)
    # Runs at the start and then every few minutes, in one process.
    upkeep: Callable[[Services], Awaitable[None]] | None = None
