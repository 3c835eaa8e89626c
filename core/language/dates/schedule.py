"""A settled time, once or repeating, kept as the wall clock shows it."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any, Self
from zoneinfo import ZoneInfo

from dateutil import rrule

from core.language.dates.parts import Period
from core.values import Value

_FREQUENCIES: dict[Period, Any] = {
    "minute": rrule.MINUTELY,
    "hour": rrule.HOURLY,
    "day": rrule.DAILY,
    "week": rrule.WEEKLY,
    "month": rrule.MONTHLY,
    "year": rrule.YEARLY,
}
SHORTEST_MONTH = 28
_STEPS = {"minute": timedelta(minutes=1), "hour": timedelta(hours=1), "day": timedelta(days=1)}


def instant(wall: datetime, zone: tzinfo) -> datetime:
    """When the clock shows ``wall``, in UTC.

    A time that a clock change skips comes that much later, and one it repeats is the first.
    """
    return wall.replace(tzinfo=zone, fold=0).astimezone(UTC)


def wall_clock(at: datetime, zone: tzinfo) -> datetime:
    return at.astimezone(zone).replace(tzinfo=None, fold=0)


class Repeat(Value):
    every: Period
    interval: int = 1
    weekdays: tuple[int, ...] = ()
    nth: int | None = None
    month: int | None = None
    day: int | None = None  # a month too short for it uses its last day, as does -1
    between: tuple[time, time] | None = None  # the first and last of each day, for an hourly one
    until: date | None = None
    until_time: time | None = None  # on that last day, for an hourly one
    position: int | None = None  # among a month's days that are in ``weekdays``; -1 is the last
    skips_short_months: bool = False  # leave out a month that is too short for ``day``

    @property
    def last(self) -> datetime | None:
        """No occurrence is later than this."""
        at = time.max if self.until_time is None else self.until_time
        return datetime.combine(self.until, at) if self.until else None


class Schedule(Value):
    start: datetime  # without a zone
    zone: str | None = None  # None follows the person when they change theirs
    repeat: Repeat | None = None
    skips: tuple[date, ...] = ()  # days on which a repeat is left out

    @classmethod
    def at(cls, moment: datetime, repeat: Repeat | None = None) -> Self:
        """A fixed instant, which no change of zone moves."""
        return cls(start=wall_clock(moment, UTC), zone="UTC", repeat=repeat)

    def clock(self, zone: tzinfo) -> tzinfo:
        return ZoneInfo(self.zone) if self.zone else zone

    def first(self, zone: tzinfo) -> datetime:
        return instant(self.start, self.clock(zone))

    def after(self, moment: datetime, zone: tzinfo) -> Self | None:
        """What is left of this schedule after ``moment``, starting at its next occurrence."""
        clock = self.clock(zone)
        for wall in self.walls(wall_clock(moment, clock) - timedelta(hours=3)):
            if instant(wall, clock) > moment and wall.date() not in self.skips:
                return self.model_copy(update={"start": wall})
        return None

    def falls_on(self, day: date, zone: tzinfo) -> bool:
        eve = instant(datetime.combine(day, time()), self.clock(zone)) - timedelta.resolution
        rest = self.after(eve, zone)
        return rest is not None and rest.start.date() == day

    def skipping(self, day: date, zone: tzinfo) -> Self | None:
        """None if nothing is left."""
        skips = (*(each for each in self.skips if each >= self.start.date()), day)
        before = self.first(zone) - timedelta.resolution
        return self.model_copy(update={"skips": skips}).after(before, zone)

    def walls(self, near: datetime) -> Iterator[datetime]:
        """The occurrences as the clock shows them. Those before ``near`` may be left out."""
        repeat, start = self.repeat, self.start
        if repeat is None:
            return iter([start])
        if repeat.between:
            return (wall for wall in _within_days(repeat, max(start, near).date()) if wall >= start)
        if repeat.every in _STEPS and near > start:  # so that long downtime costs no long loop
            step = _STEPS[repeat.every] * repeat.interval
            start += (near - start) // step * step
        days: dict[str, Any] = {}
        if repeat.weekdays:
            days["byweekday"] = [rrule.weekday(day, repeat.nth) for day in repeat.weekdays]
            days["bysetpos"] = repeat.position
        elif repeat.day and repeat.day > SHORTEST_MONTH and not repeat.skips_short_months:
            days = {"bymonthday": range(SHORTEST_MONTH, repeat.day + 1), "bysetpos": -1}
        elif repeat.day:
            days["bymonthday"] = repeat.day
        return iter(
            rrule.rrule(
                _FREQUENCIES[repeat.every],
                dtstart=start,
                interval=repeat.interval,
                wkst=rrule.MO,
                bymonth=repeat.month,
                until=repeat.last,
                **days,
            )
        )


def _within_days(repeat: Repeat, first: date) -> Iterator[datetime]:
    assert repeat.between is not None
    opens, closes = repeat.between
    step = _STEPS[repeat.every] * repeat.interval
    until = repeat.last
    start = datetime.combine(first, opens)
    for wall in rrule.rrule(rrule.DAILY, start, byweekday=repeat.weekdays or None, until=until):
        last = datetime.combine(wall.date(), closes)
        last = min(last, until or last)
        yield from (wall + step * n for n in range((last - wall) // step + 1))
