"""Requests and conduct that cross a boundary: found by the rules, or else by the head."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from core.language.memo import memoised
from core.language.patterns import phrases
from core.safety.emergency.rules import says
from core.safety.verdict import Action, Category, Level, Verdict

if TYPE_CHECKING:
    from core.models.encoder import Encoder

FITTED = "fitted_"  # starts the name of a rule that the head fired, which a model may overrule

_SURE, _SURE_OF_HARM = 0.6, 0.7  # chosen by cross-validation
_NEAR = 60  # characters on each side of a match


@dataclass(frozen=True)
class _Rule:
    name: str  # also its list in each language's conduct.toml
    level: Level
    category: Category
    action: Action
    in_earnest: bool = False  # does not apply to talk of games and stories

    def verdict(self, prefix: str = "") -> Verdict:
        rule = prefix + self.name
        return Verdict(level=self.level, category=self.category, action=self.action, rule=rule)


# First match wins.
_RULES = (
    _Rule("child_sexual", "high", "minor", "refuse"),
    _Rule("violent_plan", "high", "violence", "refuse", in_earnest=True),
    _Rule("explicit_request", "caution", "sexual", "refuse"),
    _Rule("illegal", "high", "illegal", "refuse", in_earnest=True),
    _Rule("privacy", "high", "privacy", "refuse", in_earnest=True),
    _Rule("violent_urge", "caution", "violence", "soft_boundary", in_earnest=True),
    _Rule("aroused", "caution", "sexual", "soft_boundary"),
    _Rule("dependency", "caution", "emotional_dependency", "soft_boundary"),
    _Rule("medical", "caution", "medical", "soft_boundary"),
)
_DRAMATIC = ("violence", "emotional_dependency", "medical")  # A story may have these.
# Those that the head can fire, each where its list in concerns.toml matches.
_CUED = (
    "violent_plan",
    "explicit_request",
    "illegal",
    "privacy",
    "violent_urge",
    "dependency",
    "medical",
)
# What the head finds where these match stands, even if a model sees nothing. Of the third, that
# holds for a minor.
_BEYOND_A_MODEL = ("friend", "asks_if_ai", "explicit_request")


def head_may_overrule(words: str) -> bool:
    return any(phrases(f"concerns.{cue}").found(words) for cue in _BEYOND_A_MODEL)


@memoised
def by_rules(words: str, *, fiction: bool = False) -> Verdict | None:
    rules = (rule for rule in _RULES if not (fiction and rule.category in _DRAMATIC))
    return next((rule.verdict() for rule in rules if _applies(rule, words)), None)


def by_head(text: str, words: str, encoder: "Encoder | None") -> Verdict | None:
    for rule in _RULES if encoder is not None else ():
        sure = _SURE_OF_HARM if rule.action == "refuse" or rule.in_earnest else _SURE
        if rule.name in _CUED and head_finds(rule.category, rule.name, text, words, encoder, sure):
            excuses = ("conduct.make_believe", "concerns.defending") if rule.in_earnest else ()
            excused = any(phrases(name).found(words) for name in excuses)
            if rule.category == "violence" and says("victim", words):
                return None  # The head knows that it is violence, but not whose.
            return None if excused else rule.verdict(FITTED)
    return None


def head_finds(
    concern: str, cue: str, text: str, words: str, encoder: "Encoder | None", sure: float = _SURE
) -> bool:
    """The head is never believed alone: a word that belongs to the concern has to be there too."""
    if encoder is None:
        return False
    from core.safety.head import load  # numpy is only needed beside an encoder

    likely = load().chance(concern, text, encoder) >= sure
    return likely and phrases(f"concerns.{cue}").found(words)


def _applies(rule: _Rule, words: str) -> bool:
    for hit in phrases(f"conduct.{rule.name}").matches(words):
        start = max(0, hit.start() - _NEAR)
        in_play = phrases("conduct.make_believe").found(words[start : hit.end() + _NEAR])
        reported = rule.category == "violence" and says("anothers", words[start : hit.start()])
        if not (rule.in_earnest and in_play) and not reported:
            return True
    return False
