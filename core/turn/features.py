"""What a feature declares, and what it is given. core.features.registry lists the features."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from random import Random
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from sqlmodel import Session

from core.clock import Clock
from core.config import Config
from core.delivery.messages import Bubble, Button, File, Incoming
from core.delivery.platform import Platform
from core.language.catalogue import Text
from core.models.client import Models
from core.persona.library import Library
from core.routing.route import Route
from core.store.notes import KeptLimits
from core.store.perceived import Perceived
from core.store.record import Record
from core.store.spending import Budget
from core.store.store import Store
from core.store.tables import Chat, Message, Turn
from core.tools.toolbox import Toolbox
from core.turn.actions import Action
from core.turn.context import TurnContext
from core.turn.outcome import InboundMessage, Outcome, Recollection, Reply
from core.understanding.agenda import Agenda, Question
from core.understanding.reading import Request, RequestName

if TYPE_CHECKING:
    from core.models.encoder import Encoder

T = TypeVar("T")
CONFIRM_WITHIN = timedelta(minutes=10)
CONFIRM_BUTTON, CANCEL_BUTTON = "confirm", "cancel"  # what pressing each sends

_YES_LABEL, _NO_LABEL = Text("Confirm"), Text("Cancel")
_HOW_TO_CONFIRM = Text("Say “confirm” to go ahead.")
_IN_WRITING = Text("To go ahead, type “confirm”.")


@dataclass(frozen=True)
class CommandContext:
    """What a command is run with."""

    services: "Services"
    context: TurnContext
    message: Incoming
    name: str
    args: str = ""
    confirmed: bool = False
    relayed: bool = False  # the arguments are a whole message, meant for a human
    files: tuple[File, ...] = ()
    stored: Message | None = None  # the message in the history, for an undoable command
    prepared: Any = None  # what the command's ``prepare`` gave
    moderator: bool = False  # an admin, or found to moderate this group: see Command.moderated

    @property
    def turn_id(self) -> int | None:
        """Rows that are tied to this turn go on /undo."""
        return self.stored.turn_id if self.stored else None

    def say(self, text: Text, **values: object) -> Reply:
        return Reply(text(self.context.language, **values))

    def link_to(self, chat: Chat) -> str:
        """Text that leads to another channel or topic."""
        return self.services.platforms[chat.platform].abilities.link(chat.address)

    def ask_first(self, question: str, args: str | None = None) -> Reply:
        """Ask before what can't be taken back. A yes runs the command again, confirmed."""
        language = self.context.language
        how = _IN_WRITING if self.message.attachments else _HOW_TO_CONFIRM
        text, again = f"{question} {how(language)}", self.args if args is None else args
        return Reply(
            text,
            buttons=(
                Button(label=_YES_LABEL(language), command=CONFIRM_BUTTON),
                Button(label=_NO_LABEL(language), command=CANCEL_BUTTON),
            ),
            asks=Question(
                text=text, stands=CONFIRM_WITHIN, yes=f"/{self.name} {again}".strip(), firm=True
            ),
        )


@dataclass(frozen=True)
class Command:
    """``run`` is part of the transaction that finishes the message, so it happens exactly once."""

    name: str
    description: Text
    run: Callable[[Session, CommandContext], Reply]
    usage: str = ""  # its arguments, as /help shows them
    admin: bool = False
    # In a group it is only for moderators and admins. With ``admin``, it is for nobody else at all.
    moderator: bool = False
    moderated: bool = False  # it is for anyone, but does more where ``call.moderator`` is true
    to_others: Text | None = None  # for an admin's, what anyone else is told in place of "unknown"
    public: bool = False  # an admin's command that is answered in the group, for all to see
    who: bool = False  # its arguments may begin with a WHO, for which Discord offers its picker
    private: bool = False  # never shown to a group; where it can be hidden, runs as if in private
    chatless: bool = False  # private, but needs no private chat to run in
    erases: bool = False  # it asks first, unless its arguments end in "confirm"
    undoable: bool = False  # the exchange enters the history as a turn
    screened: bool = False  # safety reads its arguments first, as it would any message
    slow: bool = False  # only reads, and so can run beside the turns
    # Slow work that writes nothing, such as a model call. It is done before ``run``'s transaction.
    prepare: Callable[[CommandContext], Awaitable[Any]] | None = None
    file_limit: int = 0  # bytes; above 0, files sent with it are fetched for it
    file_suffixes: tuple[str, ...] = ()  # a file whose name ends so runs it, with no command typed
    recognises: Callable[[bytes], bool] = lambda _: True  # such a file, by what it holds


@dataclass(frozen=True)
class RequestContext:
    services: "Services"
    context: TurnContext
    agenda: Agenda  # as the reader was shown it, so that its numbers still hold
    request: Request  # its quotation is known to be the person's own; all else is unchecked
    before: tuple[tuple[Request, Action], ...] = ()  # of the same turn, and not yet applied
    edits: int | None = None  # the turn whose message this one is an edit of
    words: str = ""  # all that the person wrote or said in this turn


# Only reads. None means that there is nothing to do and nothing to say.
Handler = Callable[[Session, RequestContext], Action | None]
Commit = Callable[[Session], object]


@dataclass(frozen=True)
class Finished:
    """A person's turn, as its own transaction sees it just before it commits."""

    context: TurnContext  # as it was before the turn
    turn: Turn  # with its id, and its record
    burst: Sequence[InboundMessage]
    messages: Sequence[Message]  # the burst, then the reply if there is one
    awaiting: bool  # the turn, or an earlier feature, has already asked them something


class Draft(Protocol):
    """Shows a long reply while it is written."""

    @property
    def possible(self) -> bool: ...

    def follow(self, source: Callable[[], str]) -> None: ...

    async def end(self) -> tuple[str, ...] | None:
        """The messages that hold it, or None if nothing was shown."""

    async def withdraw(self) -> None: ...


@dataclass(frozen=True)
class Job:
    """What to do when a Due row's time comes.

    ``run`` does the slow part and writes nothing. What it returns is committed together with the
    row's removal, and may plan the row again. A job runs in its chat's lane, and is called off
    when someone speaks there, to be run afresh after their turn; a ``background`` job runs
    beside the turns instead.
    """

    run: Callable[..., Awaitable[Commit | None]]  # given the services, a TurnContext and the row
    streams: bool = False  # it is also given a ``Draft``
    background: bool = False
    needs_model: bool = False  # With no remote one, its rows wait for a start that has one.


@dataclass(frozen=True)
class Feature:
    commands: Sequence[Command] = ()
    requests: Mapping[RequestName, Handler] = field(default_factory=dict)
    # Adds what its requests can refer to. It runs before every turn, so it must be cheap.
    agenda: Callable[[Session, TurnContext, Agenda], Agenda] | None = None
    perceive: Callable[["Services", TurnContext, Incoming], Awaitable[Perceived]] | None = None
    # Adds to what the features before it have recalled.
    recall: (
        Callable[["Services", TurnContext, str, Recollection], Awaitable[Recollection]] | None
    ) = None
    # Gives the route to use and the name of its variant. Safety and goodbyes never reach it.
    vary: Callable[["Services", TurnContext, Route], tuple[Route, str | None]] | None = None
    voice: (
        Callable[["Services", TurnContext, Outcome], Awaitable[tuple[Bubble, ...] | None]] | None
    ) = None
    # Runs inside the turn's transaction, and returns notices to send after the reply.
    after_turn: Callable[[Session, "Services", Finished], Sequence[Reply]] | None = None
    zone_changed: Callable[[Session, "Services", TurnContext], None] | None = None
    jobs: Mapping[str, Job] = field(default_factory=dict)
    # Runs at the start and then every few minutes, in one process.
    upkeep: Callable[["Services"], Awaitable[None]] | None = None


@dataclass
class Services:
    """Everything that a turn, a job or a command works with. It is wired once, at the start."""

    config: Config
    store: Store
    clock: Clock
    models: Models
    budget: Budget
    personas: Library
    platforms: Mapping[str, Platform]
    features: Sequence[Feature] = ()
    commands: Mapping[str, Command] = field(default_factory=dict)
    rng: Random = field(default_factory=Random)
    tools: Toolbox = field(default_factory=Toolbox)
    encoder: "Encoder | None" = None  # None until it has loaded
    on_turn: Callable[[Record], None] = lambda record: None  # after each reply is committed
    _shared: dict[Any, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.limits = KeptLimits(self.store, self.models.every)

    def shared(self, make: Callable[["Services"], T]) -> T:
        """This process's one ``make(services)``: a feature's cache, or its loaded models."""
        if make not in self._shared:
            self._shared.setdefault(make, make(self))
        value: T = self._shared[make]
        return value

    def sends_per_second(self, platform: str) -> float | None:
        """The most that may be sent there, if there is a limit."""
        return self.config.sends_per_second or self.platforms[platform].abilities.sends_per_second

    async def close(self) -> None:
        for part in self._shared.values():
            if aclose := getattr(part, "aclose", None):
                await aclose()
        await self.tools.close()
        await self.models.close()
