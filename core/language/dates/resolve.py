"""From what was said to a schedule, or to the question that would settle it."""

from calendar import monthrange
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta, weekday

from core.language.dates.parts import DAY_FIELDS, SECONDS, TICKING, PartOfDay, Parts
from core.language.dates.schedule import Repeat, Schedule, instant, wall_clock

Doubt = Literal[
    "when",
    "what_time",
    "which_day",
    "either",
    "past",
    "no_such",
    "too_far",
    "too_often",
    "lunar",
    "odd_repeat",  # a way of repeating that no schedule can keep exactly
    "whether",  # the time is clear, but not that they are asking for anything
]

USUAL_HOUR: dict[PartOfDay | None, int] = {
    None: 9,
    "small_hours": 5,
    "morning": 9,
    "noon": 12,
    "afternoon": 15,
    "evening": 19,
    "night": 21,
}
MAX_YEARS = 10
MIN_REPEAT_MINUTES = 5
_DAY_BEGINS = 4  # before this hour, "tomorrow" may be the day that has already begun
_DAY_ENDS = 18  # of "every hour on weekdays"
_SOON = timedelta(hours=3)  # "at 7", this close to seven, is that one
_LAST_AFTERNOON_HOUR = 5  # nobody means 3 in the night without saying so
_ONE_DAY = timedelta(days=1)


class Unclear(Exception):
    """The words name no single time. With ``either``, ``options`` holds the readings."""

    def __init__(self, doubt: Doubt, *options: Parts) -> None:
        super().__init__(doubt)
        self.doubt: Doubt = doubt
        self.options = options


def resolve(parts: Parts, now: datetime, zone: tzinfo) -> Schedule:
    """The schedule that ``parts`` names, starting after ``now``. Raises Unclear."""
    if parts.lunar:
        raise Unclear("lunar")
    if parts.past:
        raise Unclear("past")
    on_the_dial = (parts.hour or 0) <= 24 and 0 <= parts.minute <= 59 and parts.second <= 59
    if not on_the_dial or abs(parts.nth or 0) > 4:
        raise Unclear("no_such")
    if parts.needs_hour and parts.hour is None:
        raise Unclear("what_time")
    if parts.skipped:
        parts = _without_skipped(parts)
    clock = ZoneInfo(parts.zone) if parts.zone else zone
    try:
        schedule = _repeating(parts, now, clock) if parts.every else _once(parts, now, clock)
        if parts.early and not schedule.repeat:
            earlier = schedule.start - timedelta(seconds=parts.early)
            schedule = schedule.model_copy(update={"start": earlier})
        first = schedule.first(zone)
    except (OverflowError, ValueError):  # a year beyond the calendar's
        raise Unclear("too_far") from None
    if first <= now:
        raise Unclear("past")
    if first > now + relativedelta(years=MAX_YEARS):
        raise Unclear("too_far")
    return schedule


def guess(parts: Parts, now: datetime, zone: tzinfo) -> Schedule | None:
    """The likeliest reading, for when nobody can be asked."""
    try:
        return resolve(parts.but(needs_hour=False), now, zone)
    except Unclear as unclear:
        guesses = (guess(option, now, zone) for option in unclear.options)
        return next(filter(None, guesses), None)


def in_week(today: date, weeks_ahead: int, day: int) -> date:
    """Weeks begin on Monday. "Next Friday" is the Friday of next week."""
    return today + timedelta(weeks=weeks_ahead, days=day - today.weekday())


def _without_skipped(parts: Parts) -> Parts:
    if parts.every is None:
        raise Unclear("which_day")
    daily = parts.every == "day" and parts.interval == 1 and not parts.weekdays
    if not (daily or parts.every in TICKING or (parts.every == "week" and parts.weekdays)):
        raise Unclear("odd_repeat")
    if not (kept := tuple(day for day in parts.weekdays or range(7) if day not in parts.skipped)):
        raise Unclear("which_day")
    return parts.but(every="week" if daily else parts.every, weekdays=kept, skipped=())


def _once(parts: Parts, now: datetime, zone: tzinfo) -> Schedule:
    if parts.seconds is not None:
        return Schedule.at(now + timedelta(seconds=parts.seconds))
    if not parts.names_day and not parts.names_time:
        raise Unclear("when")
    local = wall_clock(now, zone)
    days = _days(parts, local)
    if not parts.names_time and days == [local.date()]:
        raise Unclear("what_time")
    offset = _time_of_day(parts, local)
    walls = [datetime.combine(day, time()) + offset for day in days]
    if parts.days == 0 and parts.part in ("night", "evening", "small_hours"):
        # Said at half past midnight, "tonight at one" is half an hour away.
        if offset >= _ONE_DAY and local.hour < _DAY_BEGINS:
            walls.insert(0, walls[0] - _ONE_DAY)
        elif parts.part == "small_hours":
            walls.append(walls[0] + _ONE_DAY)
    ahead = [wall for wall in walls if instant(wall, zone) > now]
    if not ahead:
        still_that_part = parts.hour is None and parts.days == 0 and local - walls[0] < _SOON
        raise Unclear("what_time" if still_that_part else "past")
    repeat = None
    if len(parts.weekdays) > 1 and len(ahead) > 1:  # "on Monday and Thursday", once each
        until = min(ahead[-1], ahead[0] + timedelta(days=6)).date()
        repeat = Repeat(every="week", weekdays=parts.weekdays, until=until)
    return Schedule(start=ahead[0], zone=parts.zone, repeat=repeat)


def _days(parts: Parts, local: datetime) -> list[date]:
    """The days that could be meant, in order. The first still ahead is taken."""
    today = local.date()
    if shift := relativedelta(months=parts.shift_months, days=parts.shift_days):
        counted_from = parts.but(shift_months=0, shift_days=0, tomorrow=False)
        if not (parts.day or parts.weekdays or parts.days):
            raise Unclear("which_day")
        try:
            return [day + shift for day in _days(counted_from, local)]
        except Unclear as unclear:
            if not unclear.options:
                raise
            starts = (_next_date(option, today) for option in unclear.options)
            options = (_on(parts, day + shift) for day in starts if day < date.max)
            raise Unclear("either", *options) from None
    if parts.day is not None:
        return _agreeing(parts, today)
    if parts.weekdays:
        return _weekdays(parts, today)
    if parts.week is not None or (parts.vague and (parts.months or parts.grain)):
        raise Unclear("which_day")
    if parts.tomorrow and local.hour < _DAY_BEGINS:
        raise Unclear("either", _on(parts, today), _on(parts, today + _ONE_DAY))
    if parts.days is None and parts.months is None:
        return [today, today + _ONE_DAY]
    return [today + relativedelta(days=parts.days or 0, months=parts.months or 0)]


def _agrees(parts: Parts, day: date, today: date) -> bool:
    """Whether a date fits all else that was said of it, as in "Friday the 12th"."""
    return (
        (not parts.weekdays or day.weekday() in parts.weekdays)
        and (parts.days is None or day == today + timedelta(days=parts.days))
        and (parts.week is None or in_week(day, 0, 0) == in_week(today, parts.week, 0))
    )


def _agreeing(parts: Parts, today: date) -> list[date]:
    found = _dates(parts, today)
    if not (coming := [day for day in found if day >= today]):
        return found
    if not _agrees(parts, coming[0], today):
        raise Unclear("which_day")
    return [day for day in coming if _agrees(parts, day, today)]


def _dates(parts: Parts, today: date) -> list[date]:
    day, month = parts.day or 0, parts.month
    if parts.swappable and month:
        readings = (parts.but(swappable=False), parts.but(swappable=False, month=day, day=month))
        dated = sorted(((_next_date(said, today), said) for said in readings), key=lambda r: r[0])
        possible = [said for on, said in dated if on < date.max and _agrees(said, on, today)]
        if len(possible) == 1 or dated[0][0] == date.max:
            return _dates([*possible, *readings][0], today)
        raise Unclear("either", *(_on(parts, on) if parts.weekdays else said for on, said in dated))
    if month and parts.months not in (None, 12):
        raise Unclear("which_day")
    if month is None:
        ahead = range(3) if parts.months is None else [parts.months]
        months = [(d.year, d.month) for d in (today + relativedelta(months=n) for n in ahead)]
    elif parts.year or parts.months:
        months = [(parts.year or today.year + 1, month)]
    else:
        months = [(today.year + n, month) for n in range(9)]  # far enough for 29 February
    found = [
        date(year, number, 1) + relativedelta(day=31 if day == -1 else day)
        for year, number in months
        if 1 <= number <= 12 and day and day <= monthrange(year, number)[1]
    ]
    if not found:
        raise Unclear("no_such")
    return found


def _next_date(parts: Parts, today: date) -> date:
    return next((day for day in _dates(parts, today) if day >= today), date.max)


def _weekdays(parts: Parts, today: date) -> list[date]:
    if parts.months:
        raise Unclear("which_day")
    if parts.days is not None and parts.grain != "week":  # "tomorrow, Thursday"
        if not _agrees(parts, day := today + timedelta(days=parts.days), today):
            raise Unclear("which_day")
        return [day]
    if parts.week is not None or parts.days:  # "Monday in two weeks" is in that week
        weeks = parts.week or (parts.days or 0) // 7
        return [in_week(today, weeks, day) for day in parts.weekdays]
    if parts.next_one and len(parts.weekdays) > 1:
        raise Unclear("which_day")
    if parts.next_one:
        this, following = (in_week(today, weeks, parts.weekdays[0]) for weeks in (0, 1))
        if (this - today).days >= 2:
            raise Unclear("either", _on(parts, following), _on(parts, this))
        return [following]
    first = today + timedelta(days=0 if parts.names_time else 1)
    coming = sorted(first + relativedelta(weekday=weekday(day)) for day in parts.weekdays)
    return [*coming, coming[0] + timedelta(weeks=1)]


def _on(parts: Parts, day: date) -> Parts:
    return parts.without(DAY_FIELDS).but(year=day.year, month=day.month, day=day.day)


def _time_of_day(parts: Parts, local: datetime) -> timedelta:
    """From the day's midnight. "One at night" is 25 hours."""
    if parts.hour is not None:
        return timedelta(
            hours=_hour(parts, parts.hour, local), minutes=parts.minute, seconds=parts.second
        )
    named = parts.tomorrow or parts.by_name or parts.weekdays or parts.day
    counted = not named and (parts.days or parts.months)
    if parts.part is None and counted:  # "in three days" is at this time of day
        return timedelta(hours=local.hour, minutes=local.minute)
    return timedelta(hours=USUAL_HOUR[parts.part])


def hour_in_part(hour: int, part: PartOfDay) -> int:
    """An hour of the dial on the 24-hour clock, running on past 24 into the night."""
    if part in ("evening", "night") and hour % 12 < 5:
        return hour % 12 + 24
    if part == "morning" or (part == "noon" and hour >= 10):
        return hour
    return hour % 12 + (0 if part == "small_hours" else 12)


def _hour(parts: Parts, hour: int, local: datetime) -> int:
    dial = hour % 12
    if parts.part and (not parts.exact or (hour < 5 and parts.part in ("evening", "night"))):
        return hour_in_part(hour, parts.part)
    if parts.exact or hour == 12:
        return hour
    now = timedelta(hours=local.hour, minutes=local.minute)
    waits = {
        h: (timedelta(hours=h, minutes=parts.minute) - now) % _ONE_DAY for h in (dial, dial + 12)
    }
    nearest = min(waits, key=lambda h: waits[h] or _ONE_DAY)
    if not parts.names_day and waits[nearest] <= _SOON:
        return nearest
    if parts.days == 0 and nearest > 12:
        return nearest
    if parts.morning_from <= hour and (parts.names_day or nearest == hour):
        return hour
    if hour <= _LAST_AFTERNOON_HOUR:
        return hour + 12
    likelier_first = (hour + 12, hour) if hour < 8 else (hour, hour + 12)
    raise Unclear("either", *(parts.but(hour=h, exact=True) for h in likelier_first))


def _repeating(parts: Parts, now: datetime, zone: tzinfo) -> Schedule:
    assert parts.every is not None
    every, local = parts.every, wall_clock(now, zone)
    if every in TICKING:
        return _ticking(parts, now, zone)
    if parts.vague and not parts.names_time:  # "twice a day"
        raise Unclear("what_time")
    if parts.early >= SECONDS["day"] or parts.shift_days or parts.shift_months:
        raise Unclear("odd_repeat")
    if parts.interval < 1:
        raise Unclear("too_often")
    if every == "day" and parts.weekdays and parts.interval == 1 and len(parts.weekdays) > 1:
        every = "week"
    weekly = every == "week" or parts.nth is not None
    if not (every == "day" or (parts.weekdays if weekly else parts.day)):
        if not DAY_FIELDS & parts.given.keys():
            raise Unclear("which_day")
        return _repeating(_anchored(parts, local), now, zone)
    offset = _time_of_day(parts, local) - timedelta(seconds=parts.early)
    first_day = local.date() - timedelta(days=offset.days)
    if parts.week is not None:  # "every Monday from next week"
        first_day = max(first_day, in_week(local.date(), parts.week, 0))
    elif parts.days or (
        every in ("day", "week") and (parts.day or (every == "day" and parts.weekdays))
    ):
        starting = parts if every == "day" else parts.but(weekdays=())
        first_day = next((d for d in _days(starting, local) if d >= local.date()), first_day)
    elif every == "year":
        _dates(parts.but(year=None), local.date())  # raises for 30 February, and for 3/4
    elif parts.day and parts.day > 31:
        raise Unclear("no_such")
    repeat = Repeat(
        every=every,
        weekdays=tuple(sorted((day + offset.days) % 7 for day in parts.weekdays if weekly)),
        nth=parts.nth,
        month=(parts.month or local.month) if every == "year" else None,
        day=parts.day if every in ("month", "year") else None,
    )
    start = datetime.combine(first_day, time()) + offset
    return _from_now(Schedule(start=start, zone=parts.zone, repeat=repeat), parts, now, zone)


def _anchored(parts: Parts, local: datetime) -> Parts:
    """ "Every week from tomorrow" repeats on tomorrow's weekday."""
    day = next((d for d in _days(parts, local) if d >= local.date()), local.date())
    on = _on(parts, day).but(nth=None)
    return on.but(weekdays=(day.weekday(),)) if parts.every == "week" else on


def _ticking(parts: Parts, now: datetime, zone: tzinfo) -> Schedule:
    assert parts.every is not None
    step = timedelta(seconds=SECONDS[parts.every] * parts.interval)
    if step < timedelta(minutes=MIN_REPEAT_MINUTES):
        raise Unclear("too_often")
    once, local = parts.but(every=None, interval=1), wall_clock(now, zone)
    if not parts.weekdays and not (parts.ends and parts.ends.hour is not None):
        first = _once(once, now, zone).first(zone) if once.names_time else now + step
        until = _last_day(parts, wall_clock(first, zone), local)
        return Schedule.at(first, Repeat(every=parts.every, interval=parts.interval, until=until))
    opens = _time_of_day(parts.but(morning_from=6), local)
    ends = parts.ends if parts.ends and parts.ends.hour is not None else Parts(hour=_DAY_ENDS)
    closes = timedelta(hours=ends.hour or 24, minutes=ends.minute)
    if not ends.exact and (closes <= opens or ends.part in ("afternoon", "evening", "night")):
        closes += timedelta(hours=12)
    if not opens < closes <= _ONE_DAY:
        raise Unclear("no_such")
    midnight = datetime.combine(local.date(), time())
    start, last = midnight + opens, midnight + min(closes, _ONE_DAY - timedelta(minutes=1))
    repeat = Repeat(
        every=parts.every,
        interval=parts.interval,
        weekdays=parts.weekdays,
        between=(start.time(), last.time()),
    )
    return _from_now(Schedule(start=start, zone=parts.zone, repeat=repeat), parts, now, zone)


def _from_now(schedule: Schedule, parts: Parts, now: datetime, zone: tzinfo) -> Schedule:
    """An interval and an end count from the first occurrence, so that is found without them."""
    coming = schedule.after(now, zone)
    if coming is None or coming.repeat is None:
        raise Unclear("no_such")
    rest = {
        "interval": parts.interval,
        "until": _last_day(parts, coming.start, wall_clock(now, zone)),
    }
    return coming.model_copy(update={"repeat": coming.repeat.model_copy(update=rest)})


def _last_day(parts: Parts, start: datetime, local: datetime) -> date | None:
    if parts.lasting_days:
        return start.date() + timedelta(days=parts.lasting_days - 1)
    if parts.ends is None or not parts.ends.names_day:
        return None
    days = _days(parts.ends.but(next_one=False, tomorrow=False, part="night"), local)
    if (last := next((day for day in days if day >= start.date()), None)) is None:
        raise Unclear("past")
    return last
