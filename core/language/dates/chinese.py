"""Chinese phrases of time. They match folded text, so Traditional characters work too."""

from re import Match

from core.language.dates.parts import SECONDS, WEEKEND, WORKDAYS, Fields, Phrase, days_in, span_of

_DIGITS = {c: n for n, c in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2, "俩": 2}
_SCALES = {"十": 10, "百": 100, "千": 1000}
_UNITS = {"秒": "second", "分": "minute", "小": "hour", "钟": "hour", "天": "day", "日": "day"} | {
    "周": "week",
    "星": "week",
    "礼": "week",
    "月": "month",
    "年": "year",
}
_PARTS = {
    "凌晨": "small_hours",
    "半夜|深夜|夜里|夜间|午夜|睡前|睡觉前": "night",
    "一大早|一早|清晨|清早|早上|早晨|上午": "morning",
    "中午|正午|午饭时": "noon",
    "下午|午后": "afternoon",
    "傍晚|黄昏|晚上|晚间": "evening",
}
_DAYS_AHEAD = {"今": 0, "明": 1, "后": 2, "大后": 3}
_WEEKS_AHEAD = {"这": 0, "本": 0, "下": 1, "下下": 2}
_FEASTS = {
    "元旦": (1, 1),
    "情人节": (2, 14),
    "国庆节?": (10, 1),
    "平安夜": (12, 24),
    "圣诞节?": (12, 25),
}

NUMBER = r"(?:\d{1,6}(?:\.\d{1,2})?|[零〇一二两俩三四五六七八九十百千]{1,6})"
_SMALL = r"(?:\d{1,2}|[零〇一二两三四五六七八九十]{1,3})"
UNIT = r"(?:秒钟?|分钟?|小时|钟头|天|日|周|星期|礼拜|(?<=[个半])月|年)"
_ONE_SPAN = rf"(?:{NUMBER} ?个?半?|半个?) ?{UNIT}半?"
SPAN = rf"(?:[一三1]刻钟|{_ONE_SPAN}(?:[零又]?{_ONE_SPAN})?)"
_WEEK = "(?:周|星期|礼拜)"
# A figure that begins the hour is no weekday: 周一三点 is Monday at three.
_WEEKDAY = r"(?:[一二三四五六日天]|[1-7](?!\d))"
_WEEKDAYS = rf"{_WEEKDAY}(?:[、,和及跟与]?每?{_WEEK}?{_WEEKDAY}(?![点时:十起定下次个])){{0,6}}"
_DATE = rf"(?P<d>{_SMALL}) ?[号日](?![线楼房门床厅])"


def number(words: str) -> float:
    if words[0].isdigit():
        return float(words)
    if not any(c in _SCALES for c in words):
        return int("".join(str(_DIGITS[c]) for c in words))
    total = digit = 0
    for c in words:
        if c in _SCALES:
            total, digit = total + (digit or 1) * _SCALES[c], 0
        else:
            digit = _DIGITS[c]
    return total + digit


_PIECES = Phrase(rf"({NUMBER})? ?个?(半)?个? ?({UNIT})(半)?", {})


def span(words: str) -> tuple[float, str]:
    """The amount and unit of a match of ``SPAN``."""
    if "刻" in words:
        return 15 * number(words[0]), "minute"
    pieces = [
        ((number(count) if count else 0) + (0.5 if before or after else 0), _UNITS[unit[0]])
        for count, before, unit, after in _PIECES.regex.findall(words)
    ]
    if len(pieces) == 1:
        return pieces[0]
    lengths = SECONDS | {"month": 30 * SECONDS["day"], "year": 365 * SECONDS["day"]}
    return sum(count * lengths[unit] for count, unit in pieces) / SECONDS["day"], "day"


def _weekdays(words: str) -> tuple[int, ...]:
    days = {
        6 if c in "日天" else int(number(c)) - 1 for c in words if c in "一二三四五六日天1234567"
    }
    return tuple(sorted(days))


def _range(m: Match[str]) -> Fields:
    (first,), (last,) = _weekdays(m[1]), _weekdays(m[2])
    days = ((first + step) % 7 for step in range((last - first) % 7 + 1))
    return {"every": "week", "weekdays": tuple(sorted(days))}


def _in_week(m: Match[str]) -> Fields:
    days = {"weekdays": _weekdays(m[2]) or WEEKEND[:1]}
    return days | ({"week": _WEEKS_AHEAD[m[1]]} if m[1] else {})


def _day(m: Match[str]) -> Fields:
    part = {"早": "morning", "晚": "evening", "夜": "night"}.get(m[2][0])
    return {"days": _DAYS_AHEAD[m[1]], "tomorrow": m[1] == "明"} | ({"part": part} if part else {})


def _date(m: Match[str]) -> Fields:
    said = {"month": int(number(m["mo"])), "day": int(number(m["d"]))}
    if m["y"] == "明":
        return said | {"months": 12}
    return said | ({"year": int(number(m["y"]))} if m["y"] and m["y"] != "今" else {})


def _clock(m: Match[str]) -> Fields | None:
    before, after = m.string[: m.start()], m.string[m.end() :]
    # 早一点 is "a bit earlier", and 两点建议 is "two suggestions".
    if not m["m"] and "钟" not in m[0]:
        timely = before.endswith(("午", "晨", "夜", "上", "天", "在", "我", "到")) or not before
        if (m["h"] == "一" and not timely) or after.startswith(("点", "建议", "意见", "要求")):
            return None
    hour = int(number(m["h"]))
    words = (m["m"] or "零").rstrip("分 ")
    minute = {"半": 30, "一刻": 15, "三刻": 45}.get(words) or int(number(words))
    if m["short"]:
        hour, minute = (hour - 1) or 12, 60 - int(number(m["short"]))
    if hour == 0 and "晨" not in before:
        hour = 24 if "晚" in before else 0
    return {"hour": hour, "minute": minute, "exact": not 0 < hour <= 12, "morning_from": 7}


def _every(m: Match[str]) -> Fields:
    amount, unit = span(m[1])
    if unit == "second" or amount != int(amount):
        return {"every": "minute", "interval": int(amount * SECONDS.get(unit, 0) / 60)}
    return {"every": unit, "interval": int(amount)}


def _early(m: Match[str]) -> Fields | None:
    amount, unit = span(m[1])
    return {"early": round(amount * SECONDS[unit])} if unit in SECONDS else None


# Earlier phrases claim their words first.
PHRASES = (
    Phrase(
        rf"(?:农历|阴历|旧历)的?(?:闰?(?:{_SMALL}|[正腊冬])月[初廿]?{_SMALL}[号日]?)?"
        rf"|[正腊]月[初廿]?{_SMALL}|{_SMALL}月[初廿]{_SMALL}",
        {"lunar": True},
    ),
    Phrase(
        rf"昨[天晚日]|(?<![提之以])前天|去年|(?<![早晚马])上个?(?:{_WEEK}{_WEEKDAY}?|月)"
        rf"|{SPAN}[以之]?前",
        {"past": True},
    ),
    Phrase(rf"提[前早]({SPAN})", _early),
    Phrase(r"北京时间", {"zone": "Asia/Shanghai"}),
    Phrase(rf"每?个?{_WEEK}({_WEEKDAY})[到至~-]{_WEEK}?({_WEEKDAY})(?:每天)?", _range),
    Phrase(r"每?个?工作日(?:每天)?", {"every": "week", "weekdays": WORKDAYS}),
    Phrase(r"每个?周末", {"every": "week", "weekdays": WEEKEND}),
    Phrase(
        rf"每个?月的?(?:第([一二三四1-4])|最后一)个{_WEEK}({_WEEKDAY})",
        lambda m: {
            "every": "month",
            "nth": int(number(m[1])) if m[1] else -1,
            "weekdays": _weekdays(m[2]),
        },
    ),
    Phrase(
        rf"(?:每逢?个?|(每隔一?个?|每两个?|隔))(?:{_WEEK}的?)?{_WEEK}({_WEEKDAYS})(?![次点])",
        lambda m: {"every": "week", "interval": 2 if m[1] else 1, "weekdays": _weekdays(m[2])},
    ),
    Phrase(r"每个?月的?(?:最后一天|月?[底末])", {"every": "month", "day": -1}),
    Phrase(r"每隔一天|隔天", {"every": "day", "interval": 2}),
    Phrase(rf"每[隔过]?({SPAN})", _every),
    Phrase(r"[每一]天[两三四2-4]次", {"every": "day", "vague": True}),
    Phrase(r"每晚上?", {"every": "day", "part": "evening"}),
    Phrase(r"(?<![今明后])天天", {"every": "day"}),
    Phrase(r"每个?(分钟|小时|天|日|周|星期|礼拜|月|年)", lambda m: {"every": _UNITS[m[1][0]]}),
    Phrase(
        rf"(?:连续|持续|连着|接下来的?|未来)({NUMBER})个?(天|周|星期|礼拜|月)",
        lambda m: {"lasting_days": days_in(number(m[1]), _UNITS[m[2][0]])},
    ),
    Phrase(
        rf"(?:(?P<y>\d{{4}}|[零〇一二三四五六七八九]{{4}}|[今明]) ?年 ?)?(?P<mo>{_SMALL}) ?月份? ?"
        rf"(?P<d>{_SMALL})(?![\d点:])(?: ?[号日])?",
        _date,
    ),
    Phrase(rf"再?过了?({SPAN})(?:[以之]?后)?", lambda m: span_of(*span(m[1]))),
    Phrase(rf"({SPAN}) ?[以之过]?后", lambda m: span_of(*span(m[1]))),
    Phrase(
        rf"(下下|下|这|本)个?月的?(?:{_DATE}|月?[底末]|最后一天)",
        lambda m: {"months": _WEEKS_AHEAD[m[1]], "day": int(number(m["d"])) if m["d"] else -1},
    ),
    Phrase(r"月[底末]", {"day": -1}),
    Phrase(rf"(?<![\d第]){_DATE}", lambda m: {"day": int(number(m["d"]))}),
    *(
        Phrase(rf"{name}(?:那天|当天|(?=提醒|[早上中下晚][上午]))", {"month": month, "day": day})
        for name, (month, day) in _FEASTS.items()
    ),
    Phrase(
        r"(大后|(?<![然以之最])后|(?<![说聪证发])明|(?<![如至])今)(天|日|儿个?|早上?|晚上?|夜)",
        _day,
    ),
    Phrase(rf"(?:(下下|(?<!一)下|这|本)个?)?{_WEEK}({_WEEKDAYS}|末)", _in_week),
    Phrase(rf"(下下|(?<!一)下|这|本)个?{_WEEK}(?!报)", lambda m: {"week": _WEEKS_AHEAD[m[1]]}),
    Phrase(r"下个?月", {"months": 1, "vague": True}),
    Phrase(r"明年", {"months": 12, "vague": True}),
    Phrase(
        rf"(?<![\d第])(?P<h>{_SMALL}) ?(?:点钟?|时(?![间候期代]))过? ?"
        rf"(?P<m>半|[一三]刻|{_SMALL} ?分|[0-5]\d(?!\d)|[二三四五]?十[一二三四五六七八九]?"
        r"|零[一二三四五六七八九])?"
        rf"(?:差(?P<short>{_SMALL})分)?(?:整(?!理)|左右|多)?",
        _clock,
    ),
    *(Phrase(words, {"part": part}) for words, part in _PARTS.items()),
    Phrase(r"早(?=\d)", {"part": "morning"}),
    Phrase(r"晚(?=\d|[五六七八九十]+点)", {"part": "evening"}),
    Phrase(
        r"[待等过]一?会儿?|一会儿?|稍后|回头|晚一?[点些](?:时候)?|改天|到时候|过几天|过两天"
        r"|过段时间",
        {"vague": True},
    ),
)
TAILS = (Phrase(r"的时候|那天|当天", {}),)
ANSWERS = (Phrase(rf"({SPAN})", lambda m: span_of(*span(m[1]))),)
