"""The grave moment that admins are shown in place of an emotion. No emotion is read in a crisis."""

from datetime import datetime
from typing import Literal

from core.safety.boundary import in_aftermath
from core.store.tables import Conversation
from core.understanding.arc import Arc
from core.values import Value


class Alert(Value):
    kind: Literal["crisis", "emergency", "at_risk", "abused"]
    at: datetime


def alert(
    conversation: Conversation, arc: Arc, crisis_at: datetime | None, now: datetime
) -> Alert | None:
    """The gravest one in the hours before they last wrote. Silence doesn't clear it.

    ``arc`` and ``crisis_at`` are a whole group's, or one person's.
    """
    watches = (arc.watch, *arc.members.values())
    heard = conversation.last_heard_at or now
    moments = {
        "crisis": [crisis_at],
        "emergency": [watch.emergency_at for watch in watches],
        "at_risk": [watch.asked_at for watch in watches],
        "abused": [watch.abused_at for watch in watches],
    }
    for kind, times in moments.items():
        # An older one belongs to a conversation that may have been erased since.
        at = max((at for at in times if at and at >= conversation.created_at), default=None)
        # One that came after their last word here was in another conversation, and only ages.
        if at and in_aftermath(at, heard if at <= heard else now):
            return Alert.model_validate({"kind": kind, "at": at})
    return None
