"""How each octant and state behaves. The wording is about behaviour, and names no feeling."""

from dataclasses import dataclass

from core.mood.state import State
from core.render.directive import Octant, Prosody


@dataclass(frozen=True)
class Manner:
    guidance: str = ""
    length: float = 1.0  # a factor on the route's length
    bubbles: int = 2
    leads: bool = False
    emoji: bool = True
    asks: bool = True
    pause: float = 1.2
    voice: tuple[float, float, float] = (1.0, 1.0, 1.0)

    @property
    def prosody(self) -> Prosody:
        pace, pitch, energy = self.voice
        return Prosody(pace=pace, pitch=pitch, energy=energy)


# Keyed by whether valence, energy and control are high.
OCTANTS: dict[tuple[bool, bool, bool], Octant] = {
    (True, True, True): "exuberant",
    (True, True, False): "eager",
    (True, False, True): "relaxed",
    (True, False, False): "mellow",
    (False, True, True): "biting",
    (False, True, False): "irritable",
    (False, False, True): "cold",
    (False, False, False): "crushed",
}

MANNERS: dict[Octant, Manner] = {
    "exuberant": Manner(
        "Talk freely, and if they aren't winding down, bring a joke or a topic of your own.",
        length=1.3,
        bubbles=3,
        leads=True,
        pause=0.6,
        voice=(1.15, 1.07, 1.15),
    ),
    "eager": Manner(
        "Be quick and bubbly, and follow wherever they lead.",
        length=1.1,
        pause=0.5,
        voice=(1.12, 1.08, 1.05),
    ),
    "relaxed": Manner(
        "Be unhurried, with dry warmth.", length=0.9, bubbles=1, pause=1.8, voice=(0.94, 0.98, 0.95)
    ),
    "mellow": Manner(
        "Be soft and brief.", length=0.45, bubbles=1, pause=2.0, voice=(0.9, 1.0, 0.8)
    ),
    "biting": Manner(
        "Be dense and sardonic about the situation, never about them.",
        length=0.35,
        bubbles=1,
        emoji=False,
        pause=0.8,
        voice=(1.08, 0.97, 1.1),
    ),
    "irritable": Manner(
        "Be clipped, and let the topic drop.",
        length=0.17,
        bubbles=1,
        emoji=False,
        asks=False,
        pause=0.9,
        voice=(1.1, 1.02, 1.0),
    ),
    "cold": Manner(
        "One plain, civil line.",
        length=0.12,
        bubbles=1,
        emoji=False,
        asks=False,
        pause=2.2,
        voice=(0.93, 0.94, 0.85),
    ),
    "crushed": Manner(
        "Only a word or two, or just a kaomoji.",
        length=0.05,
        bubbles=1,
        asks=False,
        pause=2.8,
        voice=(0.82, 0.92, 0.65),
    ),
}

HABITS: dict[State, Manner] = {
    "calm": Manner(),
    "happy": Manner("Be playful, and tease a little."),
    "shy": Manner("Stumble over a word, and perhaps add a kaomoji.", length=0.5),
    "jealous": Manner(
        "At most one light, sideways hint that you noticed. Never question their choices.",
        length=0.35,
    ),
    "angry": Manner(
        "Stay cool and short, without blame or sarcasm at their expense.",
        length=0.17,
        emoji=False,
        asks=False,
    ),
    "sad": Manner("Be subdued, without saying why or asking for anything.", length=0.25),
}
