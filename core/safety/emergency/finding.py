"""The verdict on an emergency or a hazard."""

from typing import TYPE_CHECKING

from core.safety.emergency.rules import Sighting, emergency_in, hazard_in
from core.safety.verdict import Category, Emergency, Hazard, Verdict

if TYPE_CHECKING:
    from core.models.encoder import Encoder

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


def danger_in(text: str, words: str, encoder: "Encoder | None") -> Verdict | None:
    """An emergency, or else a hazard. ``words`` is ``plain(text)``."""
    found = emergency_in(text, words) or hazard_in(text, words)
    return _verdict(found) if found else None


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


def _verdict(found: Sighting) -> Verdict:
    hazard = found.kind in ("abused", "driving")
    rule = found.kind if hazard else f"emergency_{found.sign}"
    return verdict_for(found.kind, rule, plain=found.plain)
