"""The rules for joining a group's talk unasked. No model is called unless they agree."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Self

from core.history import Line
from core.language.patterns import Pattern
from core.language.text import count_words, fold
from core.understanding.addressing import is_condolence, is_to_all, tells_of_grief
from core.understanding.local.closing import asks
from core.understanding.local.cues import find_cues
from core.values import Value

REST, MOST_DOUBLINGS = timedelta(hours=4), 5  # after a remark; doubled for each that was ignored
NEXT_TRY = timedelta(minutes=45)  # after a chance that came to nothing
TAKEN_UP_WITHIN = timedelta(minutes=10)
AFTER_GRIEF, AFTER_QUARREL = timedelta(hours=12), timedelta(hours=2)
AFTER_UPSET = timedelta(minutes=30)
OWN_PAUSE = timedelta(minutes=20)  # since it last said anything there
ONE_TALK, A_LULL = timedelta(minutes=10), timedelta(seconds=90)
LINES_SEEN, A_CROWD = 5, 3
FEWEST_WORDS, MOST_WORDS = 5, 80

_QUARREL = Pattern("groups.quarrel", everywhere=True)
_UPSET = {"sad", "lonely", "anxious", "angry", "hurt"}
_READ = 1000  # characters


class Joining(Value):
    """A group's state, while joining in is switched on. It is a stored format."""

    not_before: datetime
    spoke_at: datetime | None = None  # of a remark that nobody has taken up yet
    ignored: int = 0  # remarks in a row

    def waiting(self, now: datetime, span: timedelta) -> Self:
        return self.model_copy(update={"not_before": max(self.not_before, now + span)})

    def hearing(self, text: str, at: datetime, *, at_risk: bool = False) -> Self:
        span = AFTER_GRIEF if at_risk else silence_after(text)
        return self.waiting(at, span) if span else self

    def having_spoken(self, now: datetime) -> Self:
        """A remark counts as ignored until someone takes it up."""
        ignored = min(self.ignored + 1, MOST_DOUBLINGS)
        spoken = self.model_copy(update={"spoke_at": now, "ignored": ignored})
        return spoken.waiting(now, REST)

    def spoken_to(self, now: datetime, *, kindly: bool) -> Self:
        """Being told off just after a remark is worse than being ignored."""
        if self.spoke_at is None or now - self.spoke_at > TAKEN_UP_WITHIN:
            return self
        if kindly:
            return self.model_copy(update={"spoke_at": None, "ignored": 0})
        return self.waiting(now, REST * 2**MOST_DOUBLINGS)

    def is_rested(self, now: datetime) -> bool:
        backed_off = self.spoke_at and now - self.spoke_at < REST * 2**self.ignored
        return now >= self.not_before and not backed_off


def silence_after(text: str) -> timedelta:
    """How long these words keep it out of the talk."""
    if tells_of_grief(text) or is_condolence(text):
        return AFTER_GRIEF
    cues = find_cues(text[:_READ])
    if _QUARREL.search(fold(text[:_READ])) or cues.acts.keys() & {"insult", "grievance"}:
        return AFTER_QUARREL
    return AFTER_UPSET if cues.feelings.keys() & _UPSET else timedelta(0)


def is_opening(text: str, speaker: str, history: Sequence[Line], now: datetime) -> bool:
    """A question to the whole group, or a remark in a talk that three or more are sharing."""
    if not FEWEST_WORDS <= count_words(text[:_READ]) <= MOST_WORDS or silence_after(text):
        return False
    dated = [(now - line.at, line) for line in history if line.at]
    if any(line.role == "companion" and age < OWN_PAUSE for age, line in dated):
        return False
    talk = [line for age, line in dated[-LINES_SEEN:] if age < ONE_TALK]
    last = {line.speaker for line in talk[-3:]}
    if len(last) == 2 and speaker in last:  # two people's exchange
        return False
    if asks(text):
        return is_to_all(text)
    # Any other question is for somebody in particular, and what follows it is their answer.
    if len(talk) < LINES_SEEN or any(asks(line.text) and not is_to_all(line.text) for line in talk):
        return False
    times = [line.at or now for line in talk] + [now]
    flowing = all(after - before < A_LULL for before, after in pairwise(times))
    return flowing and len({*last, speaker}) >= A_CROWD
