"""The record of one turn. This is a stored format: it only ever gains fields."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from core.models.calls import Usage
from core.mood.state import Mood
from core.render.directive import Directive
from core.routing.route import Route
from core.safety.verdict import Verdict
from core.tools.tool import ToolUse
from core.understanding.arc import Arc
from core.understanding.reading import Emotion, Event, Intent, RequestName, Size
from core.values import Value

FORMAT = "conversation-understanding-v1"

# Who wrote the words: a model, the persona's own lines, fixed safety text, a command,
# or the line that stands in for an answer during an outage. A reaction has no words.
Author = Literal["model", "persona", "fixed", "command", "outage", "reaction"]
Status = Literal["done", "asked", "refused"]


class Recalled(Value):
    kind: Literal["fact", "message", "summary"]
    text: str
    at: datetime
    speaker: str | None = None
    outdated: bool = False  # a fact in it has since changed
    follows: bool = False  # the one before it, in the same run of messages


class Handled(Value):
    """A request, and what came of it. It holds none of their words."""

    do: RequestName
    status: Status


class Record(Value):
    format: str = FORMAT
    safety: Verdict | None = None
    intent: Intent | None = None
    emotion: Emotion | None = None
    event: Event | None = None
    language: str | None = None
    size: Size | None = None
    requests: tuple[Handled, ...] = ()
    tools: tuple[ToolUse, ...] = ()
    route: Route | None = None
    variant: str | None = None  # of an experiment
    directive: Directive | None = None
    mood_before: Mood
    mood: Mood
    arc_before: Arc = Arc()
    recalled: tuple[Recalled, ...] = ()
    heard: str | None = None  # a voice note's transcript
    voice_changes: tuple[str, ...] = ()  # what the sound of it changed in the reading
    author: Author = "persona"
    repairs: tuple[str, ...] = ()  # what the self-check trimmed
    rejections: tuple[str, ...] = ()  # why it refused drafts
    fallbacks: tuple[str, ...] = ()  # steps that failed or ran out of time
    guess_held: bool | None = None  # None when no reply was started early
    timings_ms: dict[str, float] = Field(default_factory=dict)
    usage: Usage = Usage()
