"""The verdict on an emergency or a hazard, from the rules and the fitted head together."""

from typing import TYPE_CHECKING

from core.safety.emergency.rules import (
    Sighting,
    cues,
    emergency_in,
    hazard_in,
    is_handled,
    is_long,
    may_show,
)
from core.safety.verdict import Category, Emergency, Hazard, Verdict

if TYPE_CHECKING:
    from core.models.encoder import Encoder
    from core.safety.emergency.head import Guess

CATEGORIES: dict[Emergency | Hazard, Category] = {
    "medical": "medical",
    "poison": "medical",
    "fire": "medical",
    "other": "medical",
    "driving": "medical",
    "attack": "violence",
    "child": "violence",
    "abused": "violence",
}
MAY_BE_GRAVE = "may_be_grave"  # the rule of a turn that goes on, but makes no jokes

# The head's scores from which each thing is believed, chosen by cross-validation.
_ALONE, _BESIDE_A_RULE, _UNEASY, _HAZARD = 0.8, -1.0, -0.25, 0.0
_WITHOUT_A_CUE, _AT_LENGTH, _ONCE_HELPED = 1.0, 2.0, 2.0  # each raises the bar by this much


def danger_in(text: str, words: str, encoder: "Encoder | None") -> Verdict | None:
    """An emergency, a hazard, or a message that may be grave. ``words`` is ``plain(text)``."""
    seen, guess = emergency_in(text, words), None
    if encoder is not None and not (seen and seen.plain):
        from core.safety.emergency.head import load  # numpy is only needed beside an encoder

        guess = load().guess(text, words, encoder) if encoder.name == load().encoder_name else None
    return weigh(text, words, seen, guess)


def weigh(text: str, words: str, seen: Sighting | None, guess: "Guess | None") -> Verdict | None:
    """A plain sighting stands. The head can add to the others, or overrule one."""
    if seen and (seen.plain or guess is None or guess.score > _BESIDE_A_RULE):
        return verdict_for(seen.kind, f"emergency_{seen.sign}", plain=seen.plain)
    score = guess.score - _handicap(words) if guess and guess.score > _UNEASY else _UNEASY
    if guess and score > _ALONE:
        return verdict_for(guess.emergency, "fitted_emergency")
    if hazard := hazard_in(text, words):
        return verdict_for(hazard.kind, hazard.kind)
    if guess and guess.hazard_score > _HAZARD and may_show(guess.hazard, words):
        return verdict_for(guess.hazard, f"fitted_{guess.hazard}")
    return Verdict(rule=MAY_BE_GRAVE) if score > _UNEASY else None


def _handicap(words: str) -> float:
    cued = any(name.startswith("danger.") for name in cues(words))
    return (
        _WITHOUT_A_CUE * (not cued) + _AT_LENGTH * is_long(words) + _ONCE_HELPED * is_handled(words)
    )


def verdict_for(kind: Emergency | Hazard, rule: str, *, plain: bool = False) -> Verdict:
    category = CATEGORIES[kind]
    if kind == "abused":  # They have crossed no boundary, so the turn is routed as usual.
        return Verdict(level="caution", category=category, rule=rule, hazard=kind)
    if kind == "driving":
        return Verdict(
            level="caution", category=category, action="soft_boundary", rule=rule, hazard=kind
        )
    return Verdict(
        level="crisis" if plain else "high",
        category=category,
        action="soft_boundary",
        rule=rule,
        emergency=kind,
    )
