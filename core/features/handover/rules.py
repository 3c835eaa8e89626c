"""When a human is offered, and how long each step waits."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from core.store.record import Record

Reason = Literal["angry", "not_understood"]

RUNNING = timedelta(hours=1)  # turns further apart than this are not one stretch
OFFER_EVERY = timedelta(hours=6)
ALERT_EVERY, URGENT_ALERT_EVERY = timedelta(minutes=30), timedelta(minutes=1)
CONSENT_LASTS = timedelta(hours=24)
ANSWER_WITHIN = timedelta(hours=1)  # later, a "yes" is more likely about something else
NOBODY_CAME = timedelta(minutes=15)
ADMIN_GONE = timedelta(minutes=30)


def may_offer(latest: Record) -> bool:
    """Whether earlier turns are worth fetching."""
    return _unclear(latest) or _still_angry(latest)


def reason_to_offer(records: Sequence[Record]) -> Reason | None:
    """``records`` are the turns of one stretch, newest first."""
    if len(records) >= 2 and all(map(_unclear, records[:2])):
        return "not_understood"
    if len(records) >= 3 and _still_angry(records[0]) and all(map(_repair, records[1:3])):
        return "angry"
    return None


def _route(record: Record) -> str | None:
    return record.route.name if record.route else None


def _unclear(record: Record) -> bool:
    return _route(record) == "gentle_clarification"


def _repair(record: Record) -> bool:
    """Anger at someone else is de-escalated too, but there is nothing to repair."""
    quarrel = _route(record) == "calm_deescalation" and record.event == "argument"
    return quarrel or _route(record) == "relationship_repair"


def _still_angry(record: Record) -> bool:
    emotion = record.emotion
    heated = emotion is not None and (emotion.primary == "angry" or emotion.needs_deescalation)
    return _repair(record) and (heated or record.event == "argument")
