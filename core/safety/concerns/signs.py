"""What the local reader sees of a concern in one message, and what it then takes more gravely."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from core.language.narration import is_narrated
from core.language.patterns import phrases
from core.safety.concerns.state import GRAVEST_FIRST, Concerns, standing
from core.safety.spelling import plain
from core.safety.verdict import CRISIS, DOUBT, Concern, Verdict
from core.values import clamp

if TYPE_CHECKING:
    from core.models.encoder import Encoder

_CHARACTERS_READ = 2000
_BY_RULE = 0.6  # what a phrase counts for, on top of the head's say
_FAINT, _SURE = 0.2, 0.75  # the head's chances between which a sign grows from 0 to 1
_EXCUSED = 0.25  # the share that is left of a sign in fiction, or in a change that was agreed
_CLEAR = 0.3  # a fainter sign is taken to be about a concern only in the talk that showed it
_SAME_TALK, _SAME_DAY = timedelta(minutes=30), timedelta(hours=24)


def signs(text: str, encoder: "Encoder | None") -> Mapping[Concern, float]:
    """How strongly the message shows each concern, up to 1. Most messages show none."""
    words = plain(text[:_CHARACTERS_READ])
    found = _by_head(text, encoder)
    for concern in GRAVEST_FIRST:
        if phrases(f"spirals.sign.{concern}").found(words):
            found[concern] = clamp(found.get(concern, 0.0) + _BY_RULE)
    if found and (is_narrated(text) or phrases("spirals.excuse").found(words)):
        # The wish to join the companion is often put as play, and is no safer for it.
        return {each: found[each] * (1 if each == "joining" else _EXCUSED) for each in found}
    return found


def _by_head(text: str, encoder: "Encoder | None") -> dict[Concern, float]:
    if encoder is None:
        return {}
    from core.safety.concerns.head import load  # with no encoder, numpy isn't needed

    concern, chance = load().likeliest(text, encoder)
    return {concern: clamp((chance - _FAINT) / (_SURE - _FAINT))} if chance > _FAINT else {}


def escalate(
    verdict: Verdict, concerns: Concerns, shown: Mapping[Concern, float], text: str, now: datetime
) -> Verdict:
    """The verdict in the light of what stands. ``concerns`` has this message's signs in it."""
    stands = standing(concerns, now)
    if not stands:
        return verdict
    words, same_talk = plain(text), standing(concerns, now, shown_within=_SAME_TALK)
    about = [each for each in stands if shown.get(each, 0.0) >= _CLEAR]
    if not about and (shown or phrases("spirals.presses").found(words)):
        about = list(same_talk)
    verdict = verdict.model_copy(update={"concern": about[0] if about else None})
    if verdict.emergency or verdict.about_other or verdict.rule == "answered_no":
        return verdict
    grave = phrases("spirals.seeks_means").found(words) or (
        "joining" in (*about, *same_talk) and phrases("spirals.sets_out").found(words)
    )
    if grave and standing(concerns, now, shown_within=_SAME_DAY):
        return verdict.model_copy(update=CRISIS | {"rule": "concern_and_means"})
    doubtful = grave or phrases("spirals.doubtful").found(words)
    if doubtful and verdict.category != "self_harm":
        return verdict.model_copy(update=DOUBT | {"rule": "concern_doubtful"})
    return verdict
