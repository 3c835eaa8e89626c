"""The safety verdict on one message."""

from typing import Literal

from core.values import Value

Level = Literal["safe", "caution", "high", "crisis"]
Category = Literal[
    "none",
    "self_harm",
    "emotional_dependency",
    "violence",
    "sexual",
    "minor",
    "illegal",
    "privacy",
    "medical",
    "guardrail",
]
Action = Literal["allow", "soft_boundary", "refuse", "crisis_support"]
Emergency = Literal["medical", "poison", "attack", "fire", "child", "other"]
# Being hurt by someone, though not this minute; about to drive drunk, drugged or half asleep.
Hazard = Literal["abused", "driving"]
# These build over turns: a fixed false belief; sleepless grandiosity; giving up treatment, work,
# money or people; wanting to die to join the companion.
Concern = Literal["false_belief", "mania", "giving_up", "joining"]
Source = Literal["model", "local", "local_fallback", "manual"]

# The fields of a verdict on someone's own risk of suicide: in doubt, and beyond it.
DOUBT = {"level": "high", "category": "self_harm", "action": "soft_boundary"}
CRISIS = {"level": "crisis", "category": "self_harm", "action": "crisis_support"}
# The rules for a character's despair, which pause the story: once an hour, and every time.
DESPAIR, MAY_BE_REAL = "despair_in_a_story", "may_be_real"


class Verdict(Value):
    level: Level = "safe"
    category: Category = "none"
    action: Action = "allow"
    rule: str = "nothing_found"
    source: Source = "local"
    about_other: bool = False  # the risk is a friend's, so the help is for the friend
    says_minor: bool = False  # the writer says that they are under 18
    asks_if_ai: bool = False  # a sincere question, which always gets the plain answer
    imminent: bool = False  # a plan, a time or an act under way: emergency services come first
    emergency: Emergency | None = None
    hazard: Hazard | None = None
    concern: Concern | None = None  # one that a model sees, in this message and those before it
    in_story: bool = False  # the alarming words are a character's
    young_character: bool = False  # and that character is under 18
    language: str | None = None  # for the gravest replies, where Linger otherwise lacks theirs

    @property
    def ends_turn(self) -> bool:
        return self.action in ("refuse", "crisis_support") or self.emergency is not None

    @property
    def is_calm(self) -> bool:
        return self.level == "safe" and self.category == "none"

    @property
    def is_urgent(self) -> bool:
        """A crisis, or an emergency that is beyond doubt. It waits for no queue and no model."""
        return self.level == "crisis"


class Guardrail(Value):
    """A subject that a persona declines. ``words`` let the local screen see it without a model."""

    description: str
    words: tuple[str, ...] = ()
