"""Which turns were hard enough to go back to."""

from datetime import datetime

from core.render.renderer import COMFORT
from core.store.checkins import HardMoment
from core.store.record import Record
from core.understanding.arc import STREAK_GAP

HARD_FROM = 0.5
SURE_FROM, SURE_AFTER_TURNS = 0.65, 3  # a reading's confidence, or low turns running


def hard_moment(record: Record, now: datetime) -> HardMoment | None:
    """A turn that calls for a gentle word the next day. Tiredness and quarrels don't."""
    verdict, emotion, route = record.safety, record.emotion, record.route
    if verdict and verdict.category == "self_harm" and not verdict.about_other:
        return HardMoment(at=now, serious=True)
    if not emotion or not route or emotion.primary == "tired" or record.event == "argument":
        return None
    hurting = route.name in COMFORT and emotion.valence == "negative"
    # A reply to a wrong guess is soon forgotten. Sympathy the next day is not.
    before = record.arc_before
    running = before.negative_turns if before.as_of and now - before.as_of < STREAK_GAP else 0
    sure = emotion.confidence >= SURE_FROM or running + 1 >= SURE_AFTER_TURNS
    return HardMoment(at=now) if hurting and sure and emotion.intensity >= HARD_FROM else None
