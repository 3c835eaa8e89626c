"""Saying a time back, on the person's own clock."""

from datetime import date, datetime, tzinfo

from core.language.catalogue import Language, Text
from core.language.dates.parts import TICKING, WEEKEND, WORKDAYS, Period
from core.language.dates.schedule import Repeat, Schedule

# Spelled out here because strftime follows the machine's locale, not the person's language.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_NEAR = {-1: Text("yesterday"), 0: Text("today"), 1: Text("tomorrow")}
_PERIODS: dict[Period, tuple[str, str]] = {  # after 每, and after a number
    "minute": ("分钟", "分钟"),
    "hour": ("小时", "小时"),
    "day": ("天", "天"),
    "week": ("周", "周"),
    "month": ("月", "个月"),
    "year": ("年", "年"),
}
_AT = Text("{day} at {clock}")
_BETWEEN = Text("{rule} from {first:%H:%M} to {last:%H:%M}")
_UNTIL = Text("{rule} until {day}")
_STARTING = Text("{rule}, next {moment}")


def weekday_name(day: int, language: Language) -> str:
    return "周" + "一二三四五六日"[day] if language == "zh" else _WEEKDAYS[day]


def day_name(day: date, today: date, language: Language) -> str:
    if near := _NEAR.get((day - today).days):
        return near(language)
    weekday, other_year = weekday_name(day.weekday(), language), day.year != today.year
    if language == "zh":
        return f"{f'{day.year}年' if other_year else ''}{day.month}月{day.day}日（{weekday}）"
    return f"{weekday} {day.day} {_MONTHS[day.month - 1]}{f' {day.year}' if other_year else ''}"


def moment(at: datetime, now: datetime, zone: tzinfo, language: Language) -> str:
    local = at.astimezone(zone)
    day = day_name(local.date(), now.astimezone(zone).date(), language)
    return _AT(language, day=day, clock=f"{local:%H:%M}")


def describe(schedule: Schedule, now: datetime, zone: tzinfo, language: Language) -> str:
    first = moment(schedule.first(zone), now, zone, language)
    if (repeat := schedule.repeat) is None:
        return first
    rule = _in_chinese(repeat) if language == "zh" else _in_english(repeat)
    if repeat.between:
        rule = _BETWEEN(language, rule=rule, first=repeat.between[0], last=repeat.between[1])
    elif repeat.every not in TICKING:
        clock = f"{schedule.start:%H:%M}" + (f" {schedule.zone}" if schedule.zone else "")
        rule = _AT(language, day=rule, clock=clock)
    if repeat.until:
        last = day_name(repeat.until, now.astimezone(zone).date(), language)
        rule = _UNTIL(language, rule=rule, day=last)
    return _STARTING(language, rule=rule, moment=first)


def _ordinal(number: int) -> str:
    if number == -1:
        return "last"
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10) if number // 10 != 1 else None
    return f"{number}{suffix or 'th'}"


def _in_english(repeat: Repeat) -> str:
    every = f"every {repeat.interval} {repeat.every}s"
    if repeat.interval == 1:
        every = f"every {repeat.every}"
    *others, last = [_WEEKDAYS[day] for day in repeat.weekdays] or [""]
    days = f"{', '.join(others)} and {last}" if others else last
    if repeat.nth:
        return f"{every} on the {_ordinal(repeat.nth)} {days}"
    if days and repeat.interval == 1 and not repeat.between:
        return "every weekday" if repeat.weekdays == WORKDAYS else f"every {days}"
    if repeat.month and repeat.day and repeat.day > 0:
        return f"{every} on {repeat.day} {_MONTHS[repeat.month - 1]}"
    if repeat.day:
        return f"{every} on the {_ordinal(repeat.day)}{' day' if repeat.day == -1 else ''}"
    return f"{every} on {days}" if days else every


def _in_chinese(repeat: Repeat) -> str:
    single, counted = _PERIODS[repeat.every]
    every = f"每{single}" if repeat.interval == 1 else f"每{repeat.interval}{counted}"
    days = "、".join(weekday_name(day, "zh") for day in repeat.weekdays)
    if repeat.nth:
        return f"{every}{'最后一' if repeat.nth == -1 else f'第{repeat.nth}'}个{days}"
    if repeat.between:
        return f"{every}（{days}）" if days else every
    if days and repeat.interval == 1:
        return {WORKDAYS: "每周一到周五", WEEKEND: "每个周末"}.get(repeat.weekdays, f"每{days}")
    if repeat.day:
        month = f"{repeat.month}月" if repeat.month else ""
        return f"{every}{month}{'最后一天' if repeat.day == -1 else f'{repeat.day}日'}"
    return f"{every}的{days}" if days else every
