"""Quiet hours, on the person's own clock."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from typing import Self

from core.language.dates.find import answer
from core.language.dates.parts import Parts
from core.language.dates.resolve import hour_in_part
from core.language.dates.schedule import instant
from core.language.patterns import Pattern, words
from core.language.text import fold

_FROM, _TO = Pattern("checkins.quiet_from"), Pattern("checkins.quiet_to")
_DASH = re.compile(" ?[-–—~〜]+ ?")
_STEP = timedelta(minutes=15)  # every clock change falls on a quarter of an hour


@dataclass(frozen=True)
class QuietHours:
    """From ``start`` up to ``end``. Equal times mean that there are none."""

    start: time = time(22)
    end: time = time(9)

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Read "22:00-09:00", "10pm to 9am" or 晚上十点到早上九点."""
        plain = _FROM.sub("", fold(text[:100]))
        if plain in words("checkins.no_quiet_hours"):
            return cls(time(0), time(0))
        sides = _DASH.split(_TO.sub("-", plain))
        said = [
            answer(f"at {s}" if s.isdigit() else s)
            for s in (sides if len(sides) > 1 else plain.split())
        ]
        if len(said) != 2:
            return None
        start, end = (_time(parts) for parts in said)
        if start is None or end is None or start == end:
            return None
        # In "11-7" the night is meant, not twenty hours from eleven in the morning.
        bare = said[0] and not said[0].exact and not said[0].part and ":" not in plain
        if bare and end < start and 7 <= start.hour <= 12:
            start = start.replace(hour=(start.hour + 12) % 24)
        return cls(start, end)

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M}"

    def __bool__(self) -> bool:
        return self.start != self.end

    def covers(self, at: datetime, zone: tzinfo) -> bool:
        clock = at.astimezone(zone).time()
        if self.start <= self.end:
            return self.start <= clock < self.end
        return clock >= self.start or clock < self.end

    def over(self, at: datetime, zone: tzinfo) -> datetime:
        """``at`` itself, or the end of the quiet hours that it falls in."""
        while self.covers(at, zone):
            at = _next(self.end, at, zone)
        return at

    def begins(self, at: datetime, zone: tzinfo) -> datetime | None:
        """When the next quiet hours begin, after a moment outside them."""
        if not self:
            return None
        start = _next(self.start, at, zone)
        if start.astimezone(zone).utcoffset() == at.astimezone(zone).utcoffset():
            return start
        # A clock change can jump into them before the clock ever shows their start.
        probe = at.replace(minute=at.minute // 15 * 15, second=0, microsecond=0) + _STEP
        while probe < start and not self.covers(probe, zone):
            probe += _STEP
        return min(probe, start)


def _next(clock: time, at: datetime, zone: tzinfo) -> datetime:
    wall = datetime.combine(at.astimezone(zone).date(), clock)
    second_time = wall.replace(tzinfo=zone, fold=1).astimezone(at.tzinfo)
    readings = (instant(wall, zone), second_time, instant(wall + timedelta(days=1), zone))
    return next(moment for moment in readings if moment > at)


def _time(parts: Parts | None) -> time | None:
    if parts is None or parts.hour is None or parts.hour > 24 or parts.minute > 59:
        return None
    said = hour_in_part(parts.hour, parts.part) if parts.part and not parts.exact else parts.hour
    return time(said % 24, parts.minute)
