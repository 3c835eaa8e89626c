"""Saying a time back, on the person's own clock."""

from datetime import date, datetime, tzinfo
from functools import cache, reduce

from babel import Locale, UnknownLocaleError

from core.language.catalogue import SOURCE, Language, Text, languages
from core.language.dates.parts import TICKING, WEEKEND, WORKDAYS, Period
from core.language.dates.schedule import Repeat, Schedule
from core.language.patterns import table

_NEAR = {-1: Text("yesterday"), 0: Text("today"), 1: Text("tomorrow")}
_DATE = Text("{weekday} {day} {month}")
_DATE_AND_YEAR = Text("{weekday} {day} {month} {year}")
_AT = Text("{day} at {clock}")
_BETWEEN = Text("{rule} from {first:%H:%M} to {last:%H:%M}")
_UNTIL = Text("{rule} until {day}")
_STARTING = Text("{rule}, next {moment}")

_EVERY: dict[Period, tuple[Text, Text]] = {
    "minute": (Text("every minute"), Text("every {count} minutes")),
    "hour": (Text("every hour"), Text("every {count} hours")),
    "day": (Text("every day"), Text("every {count} days")),
    "week": (Text("every week"), Text("every {count} weeks")),
    "month": (Text("every month"), Text("every {count} months")),
    "year": (Text("every year"), Text("every {count} years")),
}
_EVERY_WEEK_ON = {WORKDAYS: Text("every weekday"), WEEKEND: Text("every Saturday and Sunday")}
_EVERY_WEEKDAY = Text("every {weekdays}")
_ON_WEEKDAYS = Text("{every} on {weekdays}")
_HOURS_ON_WEEKDAYS = Text("{hourly} on {weekdays}")
_IN_MONTH = Text("{every} in {month}")
_ON_DATE = Text("{every} on {day} {month}")
_ON_DAY = Text("{every} on the {ordinal}")
_ON_LAST_DAY = Text("{every} on the last day")
_ON_NTH = Text("{every} on the {ordinal} {weekdays}")
_ON_LAST = Text("{every} on the last {weekdays}")
_WORKDAY = Text("working day")
_MORE_WEEKDAYS = Text("{weekdays}, {weekday}")
_LAST_WEEKDAY = Text("{weekdays} and {weekday}")
_EITHER_WEEKDAY = Text("{weekdays} or {weekday}")
# By Unicode's plural categories for ordinal numbers.
_ORDINALS = {"one": Text("{number}st"), "two": Text("{number}nd"), "few": Text("{number}rd")}
_ORDINAL = Text("{number}th")


@cache
def _locale(language: Language) -> tuple[Locale, str]:
    """Babel's names, and which width of them to use. A language with no folder gets English."""
    try:
        locale = Locale.parse(language if language in languages() else SOURCE, sep="-")
    except (UnknownLocaleError, ValueError):
        locale = Locale(SOURCE)
    return locale, table("dates", locale.language).get("name_width", "wide")


def weekday_name(day: int, language: Language) -> str:
    locale, width = _locale(language)
    return str(locale.days["format"][width][day])


def _month_name(month: int, language: Language) -> str:
    locale, width = _locale(language)
    return str(locale.months["format"][width][month])


def day_name(day: date, today: date, language: Language) -> str:
    if near := _NEAR.get((day - today).days):
        return near(language)
    return (_DATE if day.year == today.year else _DATE_AND_YEAR)(
        language,
        weekday=weekday_name(day.weekday(), language),
        day=day.day,
        month=_month_name(day.month, language),
        year=day.year,
    )


def moment(at: datetime, now: datetime, zone: tzinfo, language: Language) -> str:
    local = at.astimezone(zone)
    day = day_name(local.date(), now.astimezone(zone).date(), language)
    return _AT(language, day=day, clock=f"{local:%H:%M}")


def describe(schedule: Schedule, now: datetime, zone: tzinfo, language: Language) -> str:
    first = moment(schedule.first(zone), now, zone, language)
    if (repeat := schedule.repeat) is None:
        return first
    rule = _rule(repeat, language)
    if repeat.between:
        rule = _BETWEEN(language, rule=rule, first=repeat.between[0], last=repeat.between[1])
    elif repeat.every not in TICKING:
        clock = f"{schedule.start:%H:%M}" + (f" {schedule.zone}" if schedule.zone else "")
        rule = _AT(language, day=rule, clock=clock)
    if repeat.last and repeat.until_time is not None:
        ends = moment(repeat.last.replace(tzinfo=schedule.clock(zone)), now, zone, language)
        rule = _UNTIL(language, rule=rule, day=ends)
    elif repeat.until:
        last = day_name(repeat.until, now.astimezone(zone).date(), language)
        rule = _UNTIL(language, rule=rule, day=last)
    return _STARTING(language, rule=rule, moment=first)


def _rule(repeat: Repeat, language: Language) -> str:
    every = _EVERY[repeat.every][repeat.interval != 1](language, count=repeat.interval)
    if repeat.month:
        month = _month_name(repeat.month, language)
        if repeat.day and repeat.day > 0:
            return _ON_DATE(language, every=every, day=repeat.day, month=month)
        every = _IN_MONTH(language, every=every, month=month)
    if not repeat.weekdays:
        if not repeat.day:
            return every
        frame = _ON_LAST_DAY if repeat.day == -1 else _ON_DAY
        return frame(language, every=every, ordinal=_ordinal(repeat.day, language))
    weekdays = _weekdays(repeat, language)
    if nth := repeat.nth or repeat.position:
        frame = _ON_LAST if nth == -1 else _ON_NTH
        return frame(language, every=every, ordinal=_ordinal(nth, language), weekdays=weekdays)
    if repeat.between:
        return _HOURS_ON_WEEKDAYS(language, hourly=every, weekdays=weekdays)
    if repeat.interval == 1:
        return _EVERY_WEEK_ON.get(repeat.weekdays, _EVERY_WEEKDAY)(language, weekdays=weekdays)
    return _ON_WEEKDAYS(language, every=every, weekdays=weekdays)


def _weekdays(repeat: Repeat, language: Language) -> str:
    if repeat.position and repeat.weekdays == WORKDAYS:
        return _WORKDAY(language)
    *others, last = (weekday_name(day, language) for day in repeat.weekdays)
    if not others:
        return last
    listed = reduce(lambda a, b: _MORE_WEEKDAYS(language, weekdays=a, weekday=b), others)
    frame = _EITHER_WEEKDAY if repeat.position else _LAST_WEEKDAY
    return frame(language, weekdays=listed, weekday=last)


def _ordinal(number: int, language: Language) -> str:
    form = _locale(language)[0].ordinal_form(abs(number))
    return _ORDINALS.get(form, _ORDINAL)(language, number=number)
