"""A route, and what is known about the person that adjusts one."""

from typing import Literal

from core.values import Value

RouteName = Literal[
    "light_companion",
    "warm_comfort",
    "deep_comfort",
    "quiet_presence",
    "practical_support",
    "playful_flirt",
    "calm_deescalation",
    "relationship_repair",
    "gentle_clarification",
]
Length = Literal["very_short", "short", "medium", "long"]
Stage = Literal["stranger", "familiar", "flirty", "stable", "repair"]

GUIDANCE_LIMIT = 600


class Route(Value):
    name: RouteName
    length: Length = "short"
    ask: bool = False
    advise: bool = False
    pet_name: bool = False
    mirror: bool = False
    guidance: str = ""
    rule: str


class Preferences(Value):
    """How someone has said that they like to be answered."""

    questions: bool = True
    advice: bool = True
    emoji: bool = True
    brief: bool = False
    lengthy: bool = False
    pet_name: str | None = None  # one that they accepted
