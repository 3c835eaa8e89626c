"""Making one of two: what /link and an imported export do where both sides have a value."""

from datetime import UTC, datetime

from core.store.tables import Conversation, Person
from core.store.tables.checkins import Checkin

_LONG_AGO = datetime.min.replace(tzinfo=UTC)


def _latest(*times: datetime | None) -> datetime | None:
    return max(filter(None, times), default=None)


def merge_person(kept: Person, other: Person) -> None:
    """A setting that was chosen stands, and what protects them holds if either side had it."""
    if not kept.language_fixed and (other.language_fixed or not kept.name):
        kept.language, kept.language_fixed = other.language, other.language_fixed
    kept.name = kept.name or other.name
    kept.created_at = min(kept.created_at, other.created_at)
    kept.timezone = kept.timezone or other.timezone
    kept.region = kept.region or other.region
    kept.voice = other.voice if kept.voice == "auto" else kept.voice
    kept.usual_voice = kept.usual_voice or other.usual_voice
    kept.minor = kept.minor or other.minor
    kept.crisis_at = _latest(kept.crisis_at, other.crisis_at)


def merge_checkins(kept: Checkin, other: Checkin) -> None:
    """They stay on only if no side that was asked has them off. A request for space holds."""
    asked = [side for side in (kept, other) if side.asked_at or side.opted_in]
    kept.opted_in = bool(asked) and all(side.opted_in for side in asked)
    kept.asked_at = _latest(kept.asked_at, other.asked_at)
    kept.quiet = kept.quiet or other.quiet
    both = (kept.contact, other.contact)
    spaces = [side.space for side in both if side.space]
    kept.contact = max(both, key=lambda side: side.heard or _LONG_AGO).model_copy(
        update={
            "looks_back": bool(asked) and all(side.contact.looks_back for side in asked),
            "space": max(spaces, key=lambda space: space.until, default=None),
            "sent": tuple(sorted({*both[0].sent, *both[1].sent})),
            "settled": both[1].settled | both[0].settled,
        }
    )


def merge_conversation(kept: Conversation, other: Conversation) -> None:
    """The mood is that of the later talk, and the closeness the greater of the two."""
    if kept.last_heard_at is None:
        kept.mood, kept.arc, kept.created_at = other.mood, other.arc, other.created_at
        kept.story = other.story
    else:
        later = max(kept, other, key=lambda side: side.last_heard_at or _LONG_AGO)
        intimacy = max(kept.mood.intimacy, other.mood.intimacy)
        kept.mood, kept.arc = later.mood.model_copy(update={"intimacy": intimacy}), later.arc
        kept.created_at, kept.story = min(kept.created_at, other.created_at), later.story
    kept.speaker_id = kept.person_id
    kept.last_heard_at = _latest(kept.last_heard_at, other.last_heard_at)
    kept.last_said_at = _latest(kept.last_said_at, other.last_said_at)
