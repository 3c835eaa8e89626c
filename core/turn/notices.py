"""What the companion must say in fixed words: that it is an AI, and that its model is out."""

from datetime import datetime, timedelta

from core.language.catalogue import Text
from core.routing.route import RouteName
from core.tools.tool import Ending
from core.turn.context import TurnContext

REMIND_EVERY = timedelta(hours=2)
SITTING_BREAK = timedelta(hours=1)  # a longer pause ends a stretch of continuous chat

INTRODUCTION = Text(
    "{name} is an AI companion for adults, not a person or a care service. "
    "/help lists what it can do, and /privacy what it keeps."
)
REMINDER = Text(
    "We've been talking for two hours, so a reminder: I'm an AI, not a person. "
    "A break is always fine."
)
I_AM_AN_AI = Text("I'm an AI, not a person.")
FOR_ADULTS = Text(
    "Thanks for telling me your age. I'm an AI made for adults, so I'll keep things friendly and "
    "won't message you first. For anything heavy, please talk to an adult you trust. "
    "If I've misunderstood, whoever runs me can put it right."
)

_COMFORT = Text(
    "I've read this and I'm with you; I can't answer properly just now, and will as soon as I can."
)
_STEADY = Text(
    "I hear you, and this deserves a proper answer that I can't write just now; it's coming."
)
_PLAIN = Text(
    "I've got your message but can't think properly just now; I'll answer as soon as I can."
)
EXCUSES: dict[RouteName, Text] = {
    "warm_comfort": _COMFORT,
    "deep_comfort": _COMFORT,
    "quiet_presence": Text(
        "I've read this and I'm here; I'm slow to answer just now, and will as soon as I can."
    ),
    "calm_deescalation": _STEADY,
    "relationship_repair": _STEADY,
    "practical_support": Text(
        "I can't work that out just now, and won't guess; I'll answer as soon as I can."
    ),
    "light_companion": _PLAIN,
    "playful_flirt": _PLAIN,
    "gentle_clarification": _PLAIN,
}
_WRONG_ZONE = Text(" If you aren't on {zone} time, set yours with /timezone.")


def sitting_start(since: datetime | None, last_heard: datetime | None, now: datetime) -> datetime:
    return since if since and last_heard and now - last_heard <= SITTING_BREAK else now


def disclosure(disclosed_at: datetime | None, sitting: datetime, now: datetime) -> Text | None:
    if disclosed_at is None:
        return INTRODUCTION
    return REMINDER if now - max(disclosed_at, sitting) >= REMIND_EVERY else None


CANNOT_LOOK = Text("I can't open links or look things up just now, and I'd rather not guess.")
LOOK_UP_FAILED: dict[Ending, Text] = {
    "too_slow": Text("(A look-up took too long, so I couldn't use it.)"),
    "too_large": Text("(A look-up brought back far too much, so I couldn't use it.)"),
    "not_allowed": Text("(That isn't something I'm allowed to open.)"),
    **dict.fromkeys(("error", "unreachable"), Text("(A look-up failed, so I couldn't use it.)")),
}


def zone_hint(context: TurnContext) -> str:
    """For someone who is still on the operator's time zone."""
    return "" if context.person.timezone else _WRONG_ZONE(context.language, zone=context.zone.key)
