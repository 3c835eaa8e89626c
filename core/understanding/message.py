"""A message, with all that the readers are shown beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from core.delivery.messages import Cue
from core.history import Line
from core.language.catalogue import SOURCE, Language
from core.safety.verdict import Guardrail
from core.safety.watch import Watch
from core.understanding.agenda import Agenda
from core.understanding.manner import Contrast

CONTEXT_LINES = 6  # three exchanges


@dataclass(frozen=True)
class Group:
    """Where a message was said, for telling whom it is for."""

    companion: str  # its name
    writer: str
    talk: Sequence[Line]  # everybody's lines
    cue: Cue | None


@dataclass(frozen=True)
class MessageToRead:
    text: str  # the whole burst, with forwarded text and what its pictures show
    own: Sequence[str]  # each message that they wrote or said themselves: only these can ask
    agenda: Agenda
    history: Sequence[Line] = ()
    language: Language = SOURCE  # as far as can be told without a model
    guardrails: Sequence[Guardrail] = ()
    minor: bool = False
    romance: bool = True
    remembered: Sequence[str] = ()
    replying_to: str = ""
    edit_of: str = ""  # what it said when it was answered
    sound: Contrast = field(default_factory=dict)  # of a voice note, against their usual
    watch: Watch = field(default_factory=Watch)
    story: bool = False  # story mode is on
    after_a_break: bool = False  # and nothing has been said for hours
    group: Group | None = None

    @property
    def unasked(self) -> bool:
        """Nobody spoke to the companion, which may be about to join in."""
        return self.group is not None and self.group.cue == "unasked"

    @property
    def recent(self) -> Sequence[Line]:
        return self.history[-CONTEXT_LINES:]

    @property
    def alone(self) -> "MessageToRead":
        """Without anything that was said before it."""
        group = self.group and replace(self.group, talk=())
        return replace(self, history=(), remembered=(), replying_to="", edit_of="", group=group)

    @property
    def questioned(self) -> bool:
        """Whether the line before it asked something."""
        return any(mark in line.text for line in self.history[-1:] for mark in "?？")
