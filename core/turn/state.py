"""What the turn graph is run with, and the state that its nodes fill in."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TypedDict

from core.models.calls import Answer
from core.mood.state import Mood
from core.render.directive import Directive
from core.routing.route import Route
from core.safety.watch import Watch
from core.speak.graph import EarlyDraft, SpeakRun, Spoken
from core.speak.look_up import LookedUp
from core.speak.material import Material
from core.turn.act import Acted
from core.turn.commands import CommandCall
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.outcome import InboundMessage, Recollection
from core.understanding.arc import Arc
from core.understanding.graph import ReadingRun
from core.understanding.message import MessageToRead
from core.understanding.readers import Judgement, LocalReading
from core.understanding.tighten import Understood


@dataclass(frozen=True)
class TurnRun(ReadingRun, SpeakRun):
    """The tools of one turn. Its subgraphs each see their own part."""

    services: Services
    cleanup: ExitStack  # calls off the early draft when the turn ends, however it ends


class TurnState(TypedDict, total=False):
    # Given
    context: TurnContext
    burst: Sequence[InboundMessage]
    message: MessageToRead
    call: CommandCall | None  # a command that safety must see first, in place of any request
    # safety
    local: LocalReading
    recollection: Recollection
    judgement: Judgement
    watch: Watch  # with this message taken in
    early: EarlyDraft | None
    # understand
    understood: Understood
    # act
    acted: tuple[Acted, ...]
    # route
    arc: Arc
    route: Route
    variant: str | None
    # mood
    mood: Mood
    # render
    directive: Directive
    material: Material
    silent: bool  # group talk that turned out to want no answer
    leaves_story: bool  # silent too: the turn is to be taken again, in ordinary chat
    # look_up
    looked_up: LookedUp
    draft: Answer | None
    # speak, or boundary
    spoken: Spoken
