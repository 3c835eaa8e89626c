"""The directive: how one message is to be written, paced and spoken."""

from typing import Literal

from core.language.catalogue import SOURCE, Language
from core.mood.state import State
from core.routing.route import RouteName, Stage
from core.understanding.reading import Size
from core.values import Value

Octant = Literal[
    "exuberant", "eager", "relaxed", "mellow", "biting", "irritable", "cold", "crushed"
]


class Prosody(Value):
    """Factors on the voice's own pace, pitch and loudness; 1 leaves each as it is."""

    pace: float = 1.0
    pitch: float = 1.0
    energy: float = 1.0


class Directive(Value):
    route: RouteName
    language: Language = SOURCE
    octant: Octant | None = None  # None near the baseline, and where the mood is set aside
    state: State = "calm"  # calm where the mood is set aside
    coloured: bool = False  # the mood made it differ from what it would be at rest
    stage: Stage = "stranger"
    glad: bool = False  # of their good news
    candid: bool = False  # it is to say how it is
    size: Size = "chat"
    scene: bool = False  # of a story, written in character
    max_words: int = 40  # over all bubbles, as count_words counts them
    usual_words: int | None = None  # where the limit is far above it: a scene, or an early draft
    max_bubbles: int = 1
    ask: bool = False  # whether a question is allowed
    advise: bool = False
    leads: bool = False
    emoji: bool = True
    pet_name: str | None = None
    romance: bool = False
    farewell: bool = False  # the person is leaving
    serious: bool = False  # a safety action applies, or a crisis is recent
    pause: float = 1.0  # seconds between bubbles
    prosody: Prosody = Prosody()
    guidance: tuple[str, ...] = ()  # behaviour in plain sentences, for the prompt
