"""All that the writer is given besides its directive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo

from core.history import Line
from core.language.catalogue import Language
from core.persona.persona import Persona
from core.render.directive import Directive
from core.store.record import Recalled
from core.understanding.arc import Arc


@dataclass(frozen=True)
class Material:
    persona: Persona
    language: Language
    now: datetime
    own_line: Callable[[Directive], tuple[str, ...]]  # what to say if the model gives nothing
    zone: tzinfo = UTC
    group: bool = False
    name: str = ""
    minor: bool = False
    story: bool = False  # story mode is on; the directive says whether this message is a scene
    story_so_far: str = ""
    history: Sequence[Line] = ()
    recently_said: Sequence[str] = ()  # by the companion, and so not to be repeated
    lines: Sequence[Line] = ()  # what they have just said
    again: bool = False  # it answers the end of the history, so there are no new lines
    unasked: bool = False  # nobody spoke to it, and it is joining in
    quote: str = ""  # the message that they reply to
    arc: Arc = field(default_factory=Arc)
    picture: str = ""  # what is known of them, which seldom changes
    standing: Sequence[str] = ()  # what is always in the note, such as their reminders
    passing: Sequence[str] = ()  # what is in it for this message only
    recalled: Sequence[Recalled] = ()
    done: Sequence[str] = ()  # what came of the requests in this message
    lead: str | None = None  # fixed words of safety's, which come before whatever is written

    @property
    def answering(self) -> bool:
        return bool(self.lines) or self.again

    @property
    def said(self) -> str:
        return "\n".join(line.text for line in self.lines)
