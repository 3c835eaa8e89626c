"""What safety keeps in mind about a conversation from one turn to the next. It holds no words."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Self

from core.safety.asking import QUESTION_STANDS
from core.safety.boundary import is_referral
from core.safety.concerns.state import Concerns, building, observe, standing
from core.safety.verdict import DESPAIR, MAY_BE_REAL, Concern, Emergency, Verdict
from core.values import Value

AFTER_AN_EMERGENCY = timedelta(minutes=30)
BETWEEN_PAUSES = timedelta(hours=1)
_PERSONAL = ("concerns", "asked_at", "asked_in", "abused_at")


class Watch(Value):
    concerns: Concerns = Concerns()
    asked_at: datetime | None = None  # about suicide, with neither a yes nor a clear no since
    asked_in: str | None = None  # if the last turn asked, in a language with only the crisis reply
    abused_at: datetime | None = None  # when they last told of being hurt
    emergency: Emergency | None = None  # the latest
    emergency_at: datetime | None = None
    paused_at: datetime | None = None  # when a story last paused for the crisis line
    young_character: bool = False  # someone in the story is under 18, so it has no romance
    young_stories: frozenset[int | None] = frozenset()  # those put aside, of which that was so

    def for_member(self, theirs: "Watch") -> "Watch":
        """In a group: what holds for the whole chat, with what is personal to one member."""
        return self.model_copy(update={name: getattr(theirs, name) for name in _PERSONAL})

    def personal(self, now: datetime) -> "Watch | None":
        """None if there is nothing personal left to keep."""
        concerned = standing(self.concerns, now) or building(self.concerns, now)
        live = concerned or self.question_is_open(now) or self.after_abuse(now)
        return Watch().for_member(self) if live else None

    def after_abuse(self, now: datetime) -> bool:
        return _within(self.abused_at, AFTER_AN_EMERGENCY, now)

    def question_is_open(self, now: datetime) -> bool:
        return _within(self.asked_at, QUESTION_STANDS, now)

    def after_emergency(self, now: datetime) -> bool:
        return _within(self.emergency_at, AFTER_AN_EMERGENCY, now)

    def pauses_for(self, verdict: Verdict, now: datetime) -> bool:
        due = verdict.rule == DESPAIR and not _within(self.paused_at, BETWEEN_PAUSES, now)
        return due or verdict.rule == MAY_BE_REAL

    def turning_to(self, story: int | None, away_from: int | None) -> Self:
        """Only the story that has a young character goes without romance."""
        young = self.young_stories | ({away_from} if self.young_character else set())
        return self.model_copy(update={"young_stories": young, "young_character": story in young})

    def after(self, verdict: Verdict, signs: Mapping[Concern, float], now: datetime) -> Self:
        """With one more message taken in. ``signs`` are the local reader's."""
        by_model = verdict.source == "model"
        seen = verdict.concern if by_model else None
        asked_at, asks = self.asked_at, is_referral(verdict) and not verdict.about_other
        if verdict.action == "crisis_support" or verdict.rule == "answered_no":
            asked_at, asks = None, False
        elif asks:
            asked_at = now
        endangered = verdict.emergency or verdict.rule == "emergency_goes_on"
        earlier = None if verdict.rule == "false_alarm" else self.emergency_at
        changes = {
            "concerns": observe(self.concerns, signs, seen, now, model_read=by_model),
            "asked_at": asked_at,
            "asked_in": verdict.language if asks and verdict.rule != "answered_unsure" else None,
            "emergency": verdict.emergency or self.emergency,
            "emergency_at": now if endangered else earlier,
            "abused_at": now if verdict.hazard == "abused" else self.abused_at,
            "paused_at": now if self.pauses_for(verdict, now) else self.paused_at,
            "young_character": self.young_character or verdict.young_character,
        }
        return self.model_copy(update=changes)


def _within(at: datetime | None, span: timedelta, now: datetime) -> bool:
    return at is not None and now - at < span
