"""The days that a sentence is about: "last week", "on 3 May", 上个月, 下周三."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from core.features.memory.facts import Days
from core.language.text import fold, has_chinese


def in_year(span: Days, year: int) -> Days:
    shift = relativedelta(years=year - span.first.year)
    return Days(span.first + shift, span.last + shift)


def days(text: str, today: date, *, ahead: bool = False) -> Days | None:
    """The first time named in ``text``. A bare "Friday" is the last, or with ``ahead`` the next."""
    folded = fold(text[:2000])
    for needs, pattern, read in _CHINESE + _ENGLISH if has_chinese(folded) else _ENGLISH:
        if (not needs or any(map(folded.__contains__, needs))) and (
            match := pattern.search(folded)
        ):
            try:
                return read(match, today, ahead)
            except (ValueError, OverflowError):  # 31 February
                continue
    return None


def without_times(folded: str) -> str:
    for _, pattern, _ in _CHINESE + _ENGLISH:
        folded = pattern.sub(" ", folded)
    return folded


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNTS = {
    "a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7,
    "eight": 8, "nine": 9, "ten": 10, "couple": 2, "few": 3, "several": 4, "几": 3, "两": 2,
}  # fmt: skip
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(word for word in _COUNTS if word.isascii())})(?: of)?"
_DIGITS = "一二三四五六七八九"
_NUMBER = rf"(?:\d{{1,2}}|[{_DIGITS}十两几]{{1,3}})"
_UNITS = {"天": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_STEPS = {
    "last": -1, "past": -1, "this": 0, "next": 1, "上上": -2, "上": -1, "这": 0, "本": 0, "下": 1,
    "下下": 2, "前": -2, "去": -1, "今": 0, "明": 1,
}  # fmt: skip
_NEAR = {
    "day before yesterday": -2, "day after tomorrow": 2, "yesterday": -1, "last night": -1,
    "today": 0, "tonight": 0, "this morning": 0, "this afternoon": 0, "this evening": 0,
    "tomorrow": 1, "大前天": -3, "前天": -2, "昨天": -1, "昨晚": -1, "今天": 0, "今晚": 0,
    "今早": 0, "明天": 1, "明早": 1, "明晚": 1, "大后天": 3, "后天": 2,
}  # fmt: skip

Match = re.Match[str]
Reader = Callable[[Match, date, bool], Days]
Rule = tuple[list[str], re.Pattern[str], Reader]


def _number(word: str) -> int:
    if word.isdigit():
        return int(word)
    if word in _COUNTS:
        return _COUNTS[word]
    if word[:3] in _MONTHS:
        return _MONTHS.index(word[:3]) + 1
    tens, ten, ones = word.rpartition("十")
    value = _DIGITS.index(ones) + 1 if ones else 0
    return value + (10 * (_DIGITS.index(tens) + 1) if ten else 0)


def _period(unit: str, today: date, step: int) -> Days:
    match _UNITS.get(unit, unit):
        case "day":
            return Days(today + timedelta(step), today + timedelta(step))
        case "month":
            first = today + relativedelta(months=step, day=1)
            return Days(first, first + relativedelta(day=31))
        case "year":
            return Days(date(today.year + step, 1, 1), date(today.year + step, 12, 31))
    monday = today + timedelta(7 * step - today.weekday())
    return Days(monday + timedelta(5 if unit in ("weekend", "周末") else 0), monday + timedelta(6))


def _calendar(match: Match, today: date, ahead: bool) -> Days:
    parts = match.groupdict()
    year = int(parts["year"]) if parts.get("year") else None
    if parts.get("step"):
        year = today.year + _STEPS[parts["step"]]
    if not parts.get("month"):
        return _period("year", today, (year or today.year) - today.year)
    day = _number(parts["day"]) if parts.get("day") else None
    first = date(year or 2000, _number(parts["month"]), day or 1)
    found = Days(first, first if day else first + relativedelta(day=31))
    if year:
        return found
    found = in_year(found, today.year)
    if ahead and found.last < today:
        found = in_year(found, today.year + 1)
    elif not ahead and found.first > today:
        found = in_year(found, today.year - 1)
    return found._replace(any_year=True)


def _day_of_month(match: Match, today: date, ahead: bool) -> Days:
    day = int(match["day"])
    months = int(day < today.day) if ahead else -int(day > today.day)
    found = (today + relativedelta(months=months, day=1)).replace(day=day)
    return Days(found, found)


def _near(match: Match, today: date, _: bool) -> Days:
    return _period("day", today, _NEAR[match[0]])


def _stepped(match: Match, today: date, _: bool) -> Days:
    return _period(match["unit"], today, _STEPS[match["step"] or "this"])


def _counted(match: Match, today: date, _: bool) -> Days:
    sign = -1 if match[0].endswith(("ago", "back", "前")) else 1
    return _period(match["unit"], today, sign * _number(match["count"]))


def _weekday(match: Match, today: date, ahead: bool) -> Days:
    name, step = match["weekday"], match["step"]
    if name.isascii():
        wanted = _WEEKDAYS.index(name[:3])
    else:
        wanted = "一二三四五六日".index(name.replace("天", "日"))
    if step and not step.isascii():
        return _period("day", today, wanted - today.weekday() + 7 * _STEPS[step])
    if step == "next" or (ahead and step != "last"):
        return _period("day", today, (wanted - today.weekday()) % 7 or (7 if step == "next" else 0))
    return _period("day", today, -((today.weekday() - wanted) % 7 or (7 if step == "last" else 0)))


def _lately(_match: Match, today: date, _: bool) -> Days:
    return Days(today - timedelta(7), today)


def _rules(*rules: tuple[str, Reader], needs: str = "") -> tuple[Rule, ...]:
    return tuple((needs.split(), re.compile(pattern), read) for pattern, read in rules)


# Every stored message is read when its index is built. Few name a time, and a look for the words
# that a pattern needs is far cheaper than the pattern.
_ENGLISH = (
    *_rules(
        (rf"(?<!\d){_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)", _calendar),
        (rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?", _calendar),
        (rf"\b{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?", _calendar),
        (rf"\b{_MONTH},? (?:of )?{_YEAR}", _calendar),
        (  # but not "on the 3rd floor"
            r"(?:\b(?:on|for|to|until|by) |^ )the (?P<day>\d\d?)(?:st|nd|rd|th)\b"
            r"(?! (?!at |and |but |so |now|instead)\w)",
            _day_of_month,
        ),
        needs="1 2 3 4 5 6 7 8 9",
    ),
    *_rules(
        (rf"\b(?:in|during|since|last|next|of|early|late|mid|until)[ -]{_MONTH}", _calendar),
        needs=" ".join(_MONTHS),
    ),
    *_rules(
        (rf"\b(?:{'|'.join(word for word in _NEAR if word.isascii())})\b", _near),
        needs="terday today night morrow morning noon evening",
    ),
    *_rules(
        (rf"\b{_COUNT} (?P<unit>day|weekend|week|month|year)s? (?:ago|back)\b", _counted),
        (rf"\bin (?:a )?{_COUNT} (?P<unit>day|week|month|year)s?\b", _counted),
        (
            r"\b(?:(?P<step>last|this|next) )?"
            r"(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b",
            _weekday,
        ),
        (r"\b(?P<step>last|past|this|next) (?P<unit>weekend|week|month|year)\b", _stepped),
        (r"\bthe other day\b", _lately),
        needs="day week month year",
    ),
    *_rules(
        (r"\b(?P<step>last|next) (?P<weekday>mon|tues?|wed|thu|thurs|fri|sat)\b", _weekday),
        (rf"\b(?:in|during|since|of|summer|winter|spring|autumn|fall) {_YEAR}\b", _calendar),
        needs="last next 19 20",
    ),
)
_CHINESE = _rules(
    (
        rf"(?:{_YEAR}年|(?P<step>[前去今明])年)?(?P<month>{_NUMBER})月份?"
        rf"(?:(?P<day>{_NUMBER})[日号])?",
        _calendar,
    ),
    ("|".join(word for word in _NEAR if not word.isascii()), _near),
    (rf"(?P<count>{_NUMBER})个?(?P<unit>天|周|星期|礼拜|月|年)[以之]?[前后]", _counted),
    (
        r"(?P<step>上上|下下|[上这本下])?个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])",
        _weekday,
    ),
    (r"(?P<step>上上|下下|[上这本下])个?(?P<unit>周末|周|星期|礼拜|月)", _stepped),
    (r"(?P<step>[前去今明])(?P<unit>年)", _stepped),
    (r"前[几两些]天", _lately),
    (rf"{_YEAR}年", _calendar),
)
