"""A request's ``at``, ``zone`` and ``repeat`` as schedules, and a schedule as those three.

``repeat`` is an RFC 5545 rule. It becomes schedules with exactly its occurrences, or is refused.
It is never run as it came, because a rule that has no occurrence keeps dateutil searching.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from heapq import merge
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

from core.language.dates.parts import SECONDS, TICKING, Period
from core.language.dates.resolve import MAX_YEARS, MIN_REPEAT_MINUTES, USUAL_HOUR, Unclear
from core.language.dates.schedule import SHORTEST_MONTH, Repeat, Schedule, instant, wall_clock
from core.language.zones import parse_zone

MAX_SCHEDULES = 12  # from one rule
_MAX_COUNT = 500
_MAX_RULE = 2000  # characters
_MAX_LISTED_TIMES = 2  # more than this in a day, evenly spaced, are kept as one schedule
_DAY_MINUTES = 24 * 60
_PERIODS: dict[str, Period] = {
    "MINUTELY": "minute",
    "HOURLY": "hour",
    "DAILY": "day",
    "WEEKLY": "week",
    "MONTHLY": "month",
    "YEARLY": "year",
}
_WEEKDAYS = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
_RANGES = {
    "INTERVAL": range(1, 10**9),
    "COUNT": range(1, 10**9),
    "BYSECOND": range(60),
    "BYMINUTE": range(60),
    "BYHOUR": range(24),
    "BYMONTHDAY": range(-31, 32),
    "BYMONTH": range(1, 13),
    "BYSETPOS": range(-366, 367),
}
_BYDAY = re.compile(rf"([+-]?[1-9])?({'|'.join(_WEEKDAYS)})")


def read_moment(at: str | None, zone: str | None, own_zone: tzinfo) -> datetime | date | None:
    """A time on the person's own clock, or a date alone. It may be past. Junk gives None."""
    try:
        said, name = _moment(at), _zone(zone)
        if not isinstance(said, datetime) or not (name or said.tzinfo):
            return said
        return wall_clock(said if said.tzinfo else instant(said, ZoneInfo(name or "")), own_zone)
    except (Unclear, OverflowError):
        return None


def read_schedules(
    at: str | None, zone: str | None, repeat: str | None, now: datetime, own_zone: tzinfo
) -> list[Schedule]:
    """The schedules that a request names, soonest first, all after ``now``. Raises Unclear.

    There are several where one can't hold the rule, as with the 1st and 15th of each month.
    """
    rule = _Rule.parse(repeat) if repeat and _given(repeat) else None
    said, name = _moment(at), _zone(zone)
    if name != "UTC" and name == str(own_zone):
        name = None
    if said is not None and not now.year - 1 <= said.year <= now.year + MAX_YEARS:
        raise Unclear("past" if said.year < now.year else "too_far")
    if isinstance(said, datetime) and said.tzinfo:
        said, name = _without_offset(said, name, own_zone, repeats=rule is not None)
    clock = ZoneInfo(name) if name else own_zone
    if rule is not None:
        found = _repeating(rule, said, name, now, clock)
    elif said is None:
        raise Unclear("when")
    elif isinstance(said, datetime):
        found = [Schedule(start=said, zone=name)]
    else:
        found = [Schedule(start=datetime.combine(said, time(USUAL_HOUR[None])), zone=name)]
        if said == wall_clock(now, clock).date() and found[0].first(clock) <= now:
            raise Unclear("what_time")
    found.sort(key=lambda schedule: schedule.first(own_zone))
    if not found or found[0].first(own_zone) <= now:
        raise Unclear("past")
    if found[0].first(own_zone) > now + relativedelta(years=MAX_YEARS):
        raise Unclear("too_far")
    return found


def write_schedule(schedule: Schedule) -> tuple[str, str | None, str | None]:
    """``at``, ``zone`` and ``repeat``, from which ``read_schedules`` gives the same occurrences."""
    start = schedule.start
    at = start.isoformat(timespec="auto" if start.second or start.microsecond else "minutes")
    if (repeat := schedule.repeat) is None:
        return at, schedule.zone, None
    every, interval = ("day", 1) if repeat.between else (repeat.every, repeat.interval)
    rule: dict[str, list[object]] = {
        "FREQ": [name for name, period in _PERIODS.items() if period == every],
        "INTERVAL": [interval] if interval > 1 else [],
        "BYMONTH": [repeat.month] if repeat.month else [],
        "BYDAY": [f"{repeat.nth or ''}{_WEEKDAYS[day]}" for day in repeat.weekdays],
        "BYSETPOS": [repeat.position] if repeat.position else [],
    }
    if repeat.day and not repeat.weekdays:
        rule["BYMONTHDAY"] = [repeat.day]
        if repeat.day > SHORTEST_MONTH and not repeat.skips_short_months:
            rule |= {"BYMONTHDAY": [*range(SHORTEST_MONTH, repeat.day + 1)], "BYSETPOS": [-1]}
    if repeat.between:
        opens, closes = (each.hour * 60 + each.minute for each in repeat.between)
        times = range(opens, closes + 1, SECONDS[repeat.every] // 60 * repeat.interval)
        hours, minutes = sorted({t // 60 for t in times}), sorted({t % 60 for t in times})
        every_pair = [hour * 60 + minute for hour in hours for minute in minutes]
        rule |= {"BYHOUR": [*hours], "BYMINUTE": [*minutes]}
        if len(every_pair) > len(times):
            rule["BYSETPOS"] = [n for n, each in enumerate(every_pair, 1) if each in times]
    if repeat.last is not None:
        rule["UNTIL"] = [f"{repeat.last:%Y%m%dT%H%M%S}"]
    written = (f"{key}={','.join(map(str, values))}" for key, values in rule.items() if values)
    return at, schedule.zone, ";".join(written)


def _given(value: str) -> bool:
    return value.strip().lower() not in ("", "null", "none")


def _moment(at: str | None) -> datetime | date | None:
    if at is None or not _given(at):
        return None
    text = at.strip().upper()
    try:
        if len(text) <= len("2027-03-11"):
            return date.fromisoformat(text)
        return datetime.fromisoformat(re.sub(r"(?<=[T ])(?=\d:)", "0", text))
    except ValueError:
        raise Unclear("no_such") from None


def _zone(zone: str | None) -> str | None:
    if zone is None or not _given(zone):
        return None
    if (name := parse_zone(zone)) is None:
        raise Unclear("no_such")
    return name


def _without_offset(
    said: datetime, name: str | None, own_zone: tzinfo, *, repeats: bool
) -> tuple[datetime, str | None]:
    clock, wall = ZoneInfo(name) if name else own_zone, said.replace(tzinfo=None)
    if instant(wall, clock) == said.astimezone(UTC):
        return wall, name
    if not repeats:
        return wall_clock(said, UTC), "UTC"
    if name:
        return wall_clock(said, clock), name
    return wall, _zone(f"UTC{said:%z}" if said.utcoffset() else "UTC")


@dataclass(frozen=True)
class _Rule:
    every: Period
    numbers: dict[str, list[int]]  # by the name of the rule's part
    days: list[tuple[int, int]]  # BYDAY: which one of the month, or 0 for all, and the weekday
    until: datetime | date | None
    week_starts_monday: bool

    @classmethod
    def parse(cls, text: str) -> "_Rule":
        text = "".join(text[: _MAX_RULE + 1].upper().split()).removeprefix("RRULE:")
        pairs = [part.partition("=")[::2] for part in text.split(";") if part]
        said = dict(pairs)
        if said.get("FREQ") == "SECONDLY":
            raise Unclear("too_often")
        if len(said) != len(pairs) or len(text) > _MAX_RULE:
            raise Unclear("odd_repeat")
        try:
            every, until = _PERIODS[said.pop("FREQ")], _moment(said.pop("UNTIL", None))
            monday = _WEEKDAYS.index(said.pop("WKST", "MO")) == 0
            listed = said.pop("BYDAY").split(",") if "BYDAY" in said else []
            numbers = {key: sorted({int(n) for n in said[key].split(",")}) for key in said}
            known = all(n in _RANGES[key] for key in numbers for n in numbers[key])
        except (KeyError, ValueError):
            raise Unclear("odd_repeat") from None
        days = [_BYDAY.fullmatch(day) for day in listed]
        several = any(len(numbers.get(key, ())) > 1 for key in ("INTERVAL", "COUNT"))
        if not known or not all(days) or several or 0 in numbers.get("BYSETPOS", ()):
            raise Unclear("odd_repeat")
        by_day = sorted({(int(day[1] or 0), _WEEKDAYS.index(day[2])) for day in days if day})
        return cls(every, numbers, by_day, until, monday)

    def __getitem__(self, key: str) -> list[int]:
        return self.numbers.get(key, [])

    @property
    def interval(self) -> int:
        return self.numbers.get("INTERVAL", [1])[0]

    @property
    def step(self) -> int:
        """The longest that one repetition takes, in seconds."""
        longer = {"month": 31 * SECONDS["day"], "year": 366 * SECONDS["day"]}
        return (SECONDS | longer)[self.every] * self.interval

    @property
    def only_ticks(self) -> bool:
        """Whether it is every so many minutes or hours, day and night."""
        narrowed = self.days or self.numbers.keys() - {"INTERVAL", "COUNT", "BYSECOND"}
        return self.every in TICKING and not narrowed


def _repeating(
    rule: _Rule, said: datetime | date | None, name: str | None, now: datetime, clock: tzinfo
) -> list[Schedule]:
    if len(rule["BYSECOND"]) > 1 or (rule.only_ticks and rule.step < MIN_REPEAT_MINUTES * 60):
        raise Unclear("too_often")
    if rule.step > MAX_YEARS * 366 * SECONDS["day"]:
        raise Unclear("too_far")
    local = wall_clock(now, clock)
    if isinstance(said, datetime):
        start = said
    elif said is not None:
        start = datetime.combine(said, time(0 if rule["BYHOUR"] else USUAL_HOUR[None]))
    elif rule.only_ticks:
        start, name = wall_clock(now, UTC) + timedelta(seconds=rule.step), "UTC"
    elif not rule["BYHOUR"] and rule.every not in TICKING:
        raise Unclear("when")
    elif rule.every not in (*TICKING, "day") and not (rule.days or rule["BYMONTHDAY"]):
        raise Unclear("which_day")
    else:
        start = datetime.combine(local.date(), time())
    # The occurrence that has just gone by is a fair start. An earlier one is a mistake.
    if said and start < local - timedelta(seconds=max(rule.step, SECONDS["day"])):
        raise Unclear("past")
    until = rule.until
    if isinstance(until, date) and not isinstance(until, datetime):
        until = datetime.combine(until, time.max)
    if until and not now.year - 1 <= until.year < date.max.year:
        until = None if until.year > now.year else local
    if until and name == "UTC" and not until.tzinfo and not said:
        until = until.replace(tzinfo=clock)
    clock = ZoneInfo(name) if name else clock
    if until and until.tzinfo:
        until = wall_clock(until, clock)
    timed = start.replace(second=rule["BYSECOND"][0]) if rule["BYSECOND"] else start
    whole = [
        Schedule(start=first, zone=name, repeat=repeat) for first, repeat in _split(rule, timed)
    ]
    if len(whole) > MAX_SCHEDULES or any(count > _MAX_COUNT for count in rule["COUNT"]):
        raise Unclear("odd_repeat")
    begins = start.replace(microsecond=0)
    for count in rule["COUNT"]:
        walls = (wall for wall in merge(*(each.walls(begins) for each in whole)) if wall >= begins)
        *_, last = islice(walls, count)
        until = min(until or last, last)
    since = max(now, instant(begins, clock) - timedelta(seconds=1))
    coming = (_ending(each, until).after(since, clock) for each in whole)
    return [
        each if each.after(each.first(clock), clock) else each.model_copy(update={"repeat": None})
        for each in coming
        if each is not None
    ]


def _ending(schedule: Schedule, until: datetime | None) -> Schedule:
    if until is None or schedule.repeat is None:
        return schedule
    ends: dict[str, object] = {"until": until.date()}
    if schedule.repeat.every not in TICKING:
        if until.time() < schedule.start.time().replace(microsecond=0):
            ends["until"] = until.date() - timedelta(days=1)
    elif until.time() < time(23, 59, 59):
        ends["until_time"] = until.time()
    return schedule.model_copy(update={"repeat": schedule.repeat.model_copy(update=ends)})


def _split(rule: _Rule, start: datetime) -> Iterator[tuple[datetime, Repeat]]:
    """Repeats that together make the rule. Each starts on its first day, perhaps too early."""
    if rule.only_ticks:
        yield start, Repeat(every=rule.every, interval=rule.interval)
        return
    minutes = _minutes_of_day(rule, start)
    gaps = {later - earlier for earlier, later in pairwise(minutes)}
    if gaps and min(gaps) < MIN_REPEAT_MINUTES:
        raise Unclear("too_often")
    times = [time(*divmod(minute, 60), start.second) for minute in minutes]
    as_one = len(gaps) == 1 and (rule.every in TICKING or len(times) > _MAX_LISTED_TIMES)
    for repeat in _days(rule, start, several_times=bool(gaps)):
        if as_one and repeat.every in ("day", "week") and repeat.interval == 1:
            hours, odd = divmod(min(gaps), 60)
            ticking = Repeat(
                every="minute" if odd else "hour",
                interval=min(gaps) if odd else hours,
                weekdays=repeat.weekdays,
                between=(times[0], times[-1]),
            )
            yield datetime.combine(start.date(), times[0]), ticking
        else:
            yield from ((datetime.combine(start.date(), each), repeat) for each in times)


def _minutes_of_day(rule: _Rule, start: datetime) -> list[int]:
    hours, minutes = rule["BYHOUR"], rule["BYMINUTE"]
    step = rule.step // 60
    if rule.every in TICKING and (_DAY_MINUTES % step or rule["BYSETPOS"]):
        raise Unclear("odd_repeat")  # its times would differ from day to day
    if rule.every == "minute":
        ticks = range((start.hour * 60 + start.minute) % step, _DAY_MINUTES, step)
        found = [
            t for t in ticks if t // 60 in (hours or range(24)) and t % 60 in (minutes or range(60))
        ]
    else:
        if rule.every == "hour":
            ticks = range(start.hour % rule.interval, 24, rule.interval)
            hours = [hour for hour in ticks if hour in (hours or ticks)]
        else:
            hours = hours or [start.hour]
        found = [hour * 60 + minute for hour in hours for minute in minutes or [start.minute]]
    if rule.every == "day" and (places := rule["BYSETPOS"]):
        found = sorted({found[n - (n > 0)] for n in places if abs(n) <= len(found)})
    if not found:
        raise Unclear("no_such")
    return found


def _days(rule: _Rule, start: datetime, *, several_times: bool) -> list[Repeat]:
    """The days on which the rule falls."""
    daily = rule.every in (*TICKING, "day")
    interval = 1 if rule.every in TICKING else rule.interval
    weekdays = tuple(day for nth, day in rule.days if not nth)
    numbered, places = len(weekdays) < len(rule.days), [] if daily else rule["BYSETPOS"]
    if (rule.days and rule["BYMONTHDAY"]) or (places and (several_times or numbered)):
        raise Unclear("odd_repeat")
    if rule.every in ("month", "year") and not (weekdays and not places):
        months: list[int | None] = [*rule["BYMONTH"]] or [None]
        if rule.every == "year" and not rule["BYMONTH"]:
            if rule.days or rule["BYMONTHDAY"]:
                raise Unclear("odd_repeat")
            months = [start.month]
        one_at_a_time = len(months) == 1 or rule.every == "month" or not places
        if one_at_a_time and (rule.every == "year" or interval == 1 or not rule["BYMONTH"]):
            return [each for month in months for each in _in_month(rule, start, month)]
    elif numbered or places or rule["BYMONTH"] or rule["BYMONTHDAY"]:
        pass
    elif rule.every == "week":
        weekdays = weekdays or (start.weekday(),)
        if interval == 1 or rule.week_starts_monday:
            return [Repeat(every="week", interval=interval, weekdays=weekdays)]
        if len(weekdays) == 1 and weekdays[0] == start.weekday():
            return [Repeat(every="week", interval=interval, weekdays=weekdays)]
    elif daily and (not weekdays or (len(weekdays) == len(_WEEKDAYS))):
        return [Repeat(every="day", interval=interval)]
    elif interval == 1:
        return [Repeat(every="week", weekdays=weekdays)]
    raise Unclear("odd_repeat")


def _in_month(rule: _Rule, start: datetime, month: int | None) -> list[Repeat]:
    base = Repeat(every="year" if month else "month", interval=rule.interval, month=month)
    places, days = rule["BYSETPOS"], rule["BYMONTHDAY"] or [start.day]
    weekdays = tuple(day for _, day in rule.days)
    chosen: list[dict[str, object]]
    if rule.days:
        numbers = places or [nth for nth, _ in rule.days]
        # The fourth and the last are often the same day, which would then ring twice.
        if not set(numbers) <= {-1, 1, 2, 3, 4} or {-1, 4} <= set(numbers):
            raise Unclear("odd_repeat")
        field = "nth" if len(weekdays) == 1 else "position"
        chosen = [{"weekdays": weekdays, field: place} for place in places]
        chosen = chosen or [{"weekdays": (day,), "nth": nth} for nth, day in rule.days]
    elif places:  # the way to write "the 30th, or the last day of a shorter month"
        if places != [-1] or days != [*range(SHORTEST_MONTH, days[-1] + 1)]:
            raise Unclear("odd_repeat")
        chosen = [{"day": days[-1]}]
    else:
        if month and days[-1] > monthrange(2000, month)[1]:
            raise Unclear("no_such")
        in_short_months = days[-1] > SHORTEST_MONTH
        may_never_come = rule.interval > 1 and (days[-1], month or start.month) != (
            start.day,
            start.month,
        )
        twice = days[0] == -1 and days[-1] >= SHORTEST_MONTH
        if days[0] < -1 or 0 in days or twice or (in_short_months and may_never_come):
            raise Unclear("odd_repeat")
        chosen = [{"day": day, "skips_short_months": day > SHORTEST_MONTH} for day in days]
    return [base.model_copy(update=fields) for fields in chosen]
