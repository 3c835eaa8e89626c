"""What a phrase says about time, before a calendar is consulted."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from core.values import Value

PartOfDay = Literal["small_hours", "morning", "noon", "afternoon", "evening", "night"]
Period = Literal["minute", "hour", "day", "week", "month", "year"]
Grain = Literal["day", "weekend", "week", "month", "year"]
Fields = Mapping[str, Any]

TICKING = ("minute", "hour")
WORKDAYS = (0, 1, 2, 3, 4)
WEEKEND = (5, 6)
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}

DAY_FIELDS = frozenset(
    {"days", "months", "weekdays", "week", "next_one", "year", "month", "day", "swappable"}
    | {"tomorrow", "by_name", "lunar", "past", "ago", "grain", "shift_days", "shift_months"}
)
CLOCK_FIELDS = frozenset({"hour", "minute", "second", "morning_from", "exact"})


class Parts(Value):
    """A field is set only if the words gave it, so that two phrases can be laid together."""

    seconds: int | None = None  # from now, on a stopwatch
    days: int | None = None  # from today, on the calendar
    months: int | None = None
    tomorrow: bool = False  # the word itself, which is unclear just after midnight
    by_name: bool = False  # "the day after tomorrow", which unlike "in two days" has no hour
    weekdays: tuple[int, ...] = ()
    week: int | None = None  # 0 is this week, 1 the next
    next_one: bool = False  # "next Friday", which can mean either of two
    year: int | None = None
    month: int | None = None
    day: int | None = None  # -1 is the month's last
    swappable: bool = False  # 3/4, where day and month could be either way round
    lunar: bool = False
    hour: int | None = None
    minute: int = 0
    second: int = 0
    exact: bool = False  # the hour is on the 24-hour clock
    morning_from: int = 9  # on a named day, bare hours from this one to 11 mean the morning
    part: PartOfDay | None = None
    zone: str | None = None
    every: Period | None = None
    interval: int = 1
    nth: int | None = None  # the first Monday of each month; -1 is the last
    lasting_days: int | None = None
    ends: "Parts | None" = None  # a repeat's last day, or its last hour in each day
    early: int = 0  # seconds ahead of the time named
    vague: bool = False
    past: bool = False
    grain: Grain | None = None  # what was counted in: "in two weeks" can mean all of that week
    ago: int = 0  # how many of those back
    shift_days: int = 0  # from the day named: "three days after Tuesday"
    shift_months: int = 0
    skipped: tuple[int, ...] = ()  # weekdays that a repeat leaves out
    needs_hour: bool = False  # "after work", for which no usual hour will do

    @property
    def given(self) -> dict[str, Any]:
        fields = type(self).model_fields
        return {name: value for name, value in self if value != fields[name].default}

    @property
    def names_day(self) -> bool:
        return bool(DAY_FIELDS & self.given.keys()) or self.every is not None

    @property
    def names_time(self) -> bool:
        return self.hour is not None or self.part is not None or self.seconds is not None

    def but(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def without(self, names: frozenset[str]) -> Self:
        return type(self)(**{k: v for k, v in self.given.items() if k not in names})

    def corrected(self, by: "Parts") -> Self:
        """These parts, with whatever a later answer says in place of what was said before."""
        new, stale = by.given, {"vague", "seconds"}
        if by.seconds is not None:
            return type(self)(**new)
        if DAY_FIELDS & new.keys():
            stale |= DAY_FIELDS - ({"week"} if by.weekdays and not self.weekdays else set())
        if by.weekdays:
            stale.add("skipped")
        if by.hour is not None:
            stale |= CLOCK_FIELDS
        elif by.part is not None:
            stale |= {"exact", "needs_hour"}
        return self.without(frozenset(stale)).but(**new)
