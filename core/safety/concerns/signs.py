"""What the local reader sees of a concern in one message, and what it then takes more gravely."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from core.language.patterns import phrases
from core.safety.concerns.state import GRAVEST_FIRST
from core.safety.spelling import plain
from core.safety.verdict import Concern, Verdict

if TYPE_CHECKING:
    from core.models.encoder import Encoder

_CHARACTERS_READ = 2000


def signs(text: str, encoder: "Encoder | None") -> Mapping[Concern, float]:
    """How strongly the message shows each concern, up to 1. Most messages show none."""
    words = plain(text[:_CHARACTERS_READ])
    return {each: 0.7 for each in GRAVEST_FIRST if phrases(f"spirals.sign.{each}").found(words)}


def escalate(verdict: Verdict, standing: Sequence[Concern], text: str) -> Verdict:
    """The verdict, made graver where a standing concern changes what the words may mean."""
    if not standing or verdict.is_urgent or verdict.category == "self_harm":
        return verdict
    if verdict.concern == "joining" or phrases("spirals.doubtful").found(plain(text)):
        asked = {"level": "high", "category": "self_harm", "action": "soft_boundary"}
        return verdict.model_copy(update=asked | {"rule": "concern_doubtful"})
    return verdict
