"""English phrases of time, and the numeric forms that both languages use."""

from re import Match

from dateutil.parser import parserinfo

from core.language.dates.parts import (
    SECONDS,
    WEEKEND,
    WORKDAYS,
    Fields,
    Parts,
    Phrase,
    days_in,
    span_of,
)

_SMALL = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen"
    "|sixteen|seventeen|eighteen|nineteen"
)
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_RANKS = (
    "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|eleventh|twelfth|thirteenth"
    "|fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth|twentieth"
)
_VALUES = (
    {word: n for n, word in enumerate(_SMALL.split("|"), 1)}
    | {word: n for n, word in enumerate(_RANKS.split("|"), 1)}
    | {word: n * 10 for n, word in enumerate(_TENS.split("|"), 2)}
    | {"thirtieth": 30, "couple": 2, "other": 2, "quarter": 15, "half": 30, "last": -1}
)
_UNITS = {"s": "second", "m": "minute", "h": "hour", "d": "day", "w": "week", "y": "year"}
_ZONES = {
    "utc|gmt": "UTC",
    "e[sd]t|eastern(?: time)?": "America/New_York",
    "cdt|central time": "America/Chicago",
    "m[sd]t|mountain time": "America/Denver",
    "p[sd]t|pacific(?: time)?": "America/Los_Angeles",
    "bst|(?:london|uk) time": "Europe/London",
    "ces?t": "Europe/Paris",
    "jst|(?:tokyo|japan) time": "Asia/Tokyo",
    "(?:beijing|china) time": "Asia/Shanghai",
}
_FEASTS = {
    "christmas eve": (12, 24),
    "christmas(?: day)?": (12, 25),
    "new year'?s eve": (12, 31),
    "new year'?s(?: day)?": (1, 1),
    "valentine'?s(?: day)?": (2, 14),
    "halloween": (10, 31),
}

_WORDS = rf"(?:(?:{_TENS})(?:[ -](?:{_SMALL}))?|{_SMALL})\b"
NUMBER = rf"(?:\d{{1,6}}(?:\.\d{{1,2}})?|{_WORDS}|(?:a )?couple(?: of)?|an?\b)"
UNIT = r"(?:sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|w(?:ee)?ks?|months?|y(?:ea)?rs?)"
_SHORT = r"(?:\d{1,4}(?:\.\d)?[smhdw]){1,3}"
_ONE_SPAN = rf"{NUMBER}(?: and a half)?(?: more)? ?{UNIT}(?: and a half)?"
SPAN = (
    r"(?:(?:a )?half(?: an)?[ -]hour|half a (?:day|minute|year)|(?:a )?quarter of an hour"
    rf"|a fortnight|{_ONE_SPAN}(?:,? (?:and )?{_ONE_SPAN})?|\d{{1,2}}h[0-5]\d|{_SHORT})\b"
)
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_ANY_DAY = rf"(?:{_DAY}|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
_DAYS = rf"{_ANY_DAY}s?(?:(?:,? and |, ?| ?[&/] ?| ){_ANY_DAY}s?\b){{0,6}}"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_RANK = rf"(?:\d{{1,2}}(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?(?:{_RANKS})|thirtieth)"
_YEAR = r"(?:,? (?P<y>(?:19|20)\d\d)\b)?"
_HOUR = rf"(?P<h>\d{{1,2}}|{_WORDS})"
_MINUTE = rf"(?:[:.h](?P<m>\d\d)(?::\d\d)?| (?P<w>[0-5]\d|(?:oh )?{_WORDS}))?"
_HALF = r"(?P<half>[ap])(?:m\b|\.m\b\.?)"
_AT = r"(?:\b(?:at|by|around|about)(?: about| around| like)? |@ ?)"
_COUNTED = r"(?![:.,/-]?\d|%| ?(?:percent|people|dollars|euros|bucks|of|different)\b)"
_PART = "morning|afternoon|evening|night"
_EVERY = r"\b(?:every|each)(?: single)?"
_NOT_OWNER = r"\b(?!'s(?! (?:the|my|our)\b))"  # "Friday's report", but not "Friday's my exam"


def number(words: str) -> float:
    if words[0].isdigit():
        return float(words.rstrip("stndrh"))
    return sum(_VALUES.get(word, 0) for word in words.replace("-", " ").split()) or 1


def _unit(word: str) -> str:
    return "month" if word.startswith("mo") else _UNITS[word[0]]


_PIECES = Phrase(rf"({NUMBER})( and a half)?(?: more)? ?({UNIT}|[smhdw]|$)( and a half)?", {})


def span(words: str) -> tuple[float, str]:
    """The amount and unit of a match of ``SPAN``."""
    if "fortnight" in words:
        return 2, "week"
    if "quarter" in words:
        return 15, "minute"
    if words.startswith(("half", "a half")):
        return 0.5, _unit(words.replace("-", " ").split()[-1])
    pieces = [
        (number(count) + (0.5 if before or after else 0), _unit(unit or "m"))
        for count, before, unit, after in _PIECES.regex.findall(words)
    ]
    if len(pieces) == 1:
        return pieces[0]
    lengths = SECONDS | {"month": 30 * SECONDS["day"], "year": 365 * SECONDS["day"]}
    return sum(count * lengths[unit] for count, unit in pieces) / SECONDS["day"], "day"


def _weekdays(words: str) -> tuple[int, ...]:
    names = "".join(c if c.isalpha() else " " for c in words).split()
    found = (parserinfo().weekday(name[:3]) for name in names)
    return tuple(sorted({day for day in found if day is not None}))


def _range(m: Match[str]) -> Fields:
    (first,), (last,) = _weekdays(m[1]), _weekdays(m[2])
    days = ((first + step) % 7 for step in range((last - first) % 7 + 1))
    return {"every": "week", "weekdays": tuple(sorted(days))}


def _clock(m: Match[str]) -> Fields:
    said = m.groupdict()
    hour = int(number(said["h"]))
    minute = int(number(words)) if (words := said.get("m") or said.get("w")) else 0
    if offset := said.get("offset"):
        minute = int(number(offset))
        if said.get("way") == "to":
            hour, minute = (hour - 1) or 12, 60 - minute
    if (half := said.get("half")) and hour <= 12:
        return {"hour": hour % 12 + (12 if half == "p" else 0), "minute": minute, "exact": True}
    exact = hour > 12 or said["h"].startswith("0")
    return {"hour": hour, "minute": minute, "exact": exact} | (
        {"morning_from": 8} if said.get("m") else {}
    )


_ONE_CLOCK = Phrase(rf"(?P<h>\d\d?)(?:[:.](?P<m>\d\d))? ?(?:{_HALF})?", _clock)
_ANY_CLOCK = r"\d\d?(?:[:.]\d\d)?(?: ?[ap]m)?"


def _stretch(m: Match[str]) -> Fields:
    first, last = map(_clock, _ONE_CLOCK.regex.finditer(m[0]))
    return {**first, "morning_from": 6, "ends": Parts(**last)}


def _date(m: Match[str]) -> Fields:
    month = int(m["mo"]) if m["mo"].isdigit() else parserinfo().month(m["mo"][:3])
    return {"month": month, "day": int(number(m["d"]))} | ({"year": int(m["y"])} if m["y"] else {})


def _figures(m: Match[str]) -> Fields | None:
    first, second = int(m["a"]), int(m["b"])
    if min(first, second) > 12 or (first, second) == (24, 7):
        return None
    day_first = first > 12 or (m["by"] == "." and second <= 12)
    day, month = (first, second) if day_first else (second, first)
    year = {"year": int(m["y"]) + (2000 if len(m["y"]) == 2 else 0)} if m["y"] else {}
    return {"month": month, "day": day, "swappable": not day_first and month != day <= 12} | year


def _every(m: Match[str]) -> Fields:
    interval, unit = (number(m[1]) if m[1] else 1), _unit(m[2])
    if unit == "second" or interval != int(interval):
        return {"every": "minute", "interval": int(interval * SECONDS.get(unit, 0) / 60)}
    return {"every": unit, "interval": int(interval)}


def _early(m: Match[str]) -> Fields | None:
    amount, unit = span(m[1].replace("the ", "a "))
    return {"early": round(amount * SECONDS[unit])} if unit in SECONDS else None


def _in_week(which: str | None, days: str) -> Fields:
    return {"weekdays": _weekdays(days), "next_one": which == "next"}


# Earlier phrases claim their words first.
NUMERIC = (
    Phrase(
        r"(?<![\d.])(?:on )?(?P<y>(?:19|20)\d\d)[-/.](?P<mo>\d{1,2})[-/.](?P<d>\d{1,2})(?!\d)t?",
        lambda m: {**_date(m), "morning_from": 1},
    ),
    Phrase(
        r"(?<![\d.])(?:on )?(?P<a>\d\d?)(?P<by>[-/.])(?P<b>\d\d?)(?P=by)(?P<y>\d{4}|\d\d)(?!\d)",
        _figures,
    ),
    Phrase(
        r"(?<![\d./])(?:on )?(?P<a>\d\d?)(?P<by>/)(?P<b>\d\d?)(?P<y>)"
        r"(?![\d/]| (?:of|cups?|tsp|tbsp|pills?|tablets?|an?)\b)",
        _figures,
    ),
)
CLOCKS = (
    Phrase(rf"{_AT}?(?<![a-su-z\d:.]){_HOUR}{_MINUTE} ?{_HALF}", _clock),
    Phrase(
        rf"{_AT}?(?<![\d:+])(?P<h>\d\d?):(?P<m>\d\d)(?::\d\d)?(?![\d:])",
        _clock,
    ),
)
PHRASES = (
    Phrase(
        rf"(?:(?<=remind me )|^)({SPAN}|the day|the week) before\b(?= \w)(?! (?:it|that|to)\b)",
        _early,
    ),
    Phrase(rf"\b(?:twice|{NUMBER} times) (?:a day|daily)\b", {"every": "day", "vague": True}),
    Phrase(
        rf"\b(?:yesterday|last (?:night|week(?:end)?|month|year|{_DAY}(?! of))|{SPAN} ago)\b",
        {"past": True},
    ),
    Phrase(
        rf"\b({SPAN}|the day|the week) (?:before(?:hand)?|earl(?:y|ier)|ahead|in advance)"
        r"(?: (?:it|that|then)(?: starts)?)?(?= ?(?:$|[,.!?]|to\b|please))",
        _early,
    ),
    Phrase(
        rf"\b(?:on )?(?:the |every )({_RANKS}|last|[1-4](?:st|nd|rd|th)) ({_DAY})"
        r" (?:of|in) (?:every|each|the) month\b",
        lambda m: {"every": "month", "nth": int(number(m[1])), "weekdays": _weekdays(m[2])},
    ),
    Phrase(
        r"\b(?:(?:on|at|by) )?the (?:last day|end) of (every|each|the|this|next) month\b",
        lambda m: (
            {"day": -1}
            | ({"every": "month"} if m[1][0] == "e" else {"months": int(m[1] == "next")})
        ),
    ),
    Phrase(
        rf"\b(?:(?:every|from|on) )?({_ANY_DAY})(?: to | through | thru | ?- ?)({_ANY_DAY})\b",
        _range,
    ),
    Phrase(
        rf"{_EVERY} (?:week ?|work ?|working |business )day\b|\b(?:on )?(?:week|work)days\b",
        {"every": "week", "weekdays": WORKDAYS},
    ),
    Phrase(rf"{_EVERY} weekend\b|\b(?:on |at )?weekends\b", {"every": "week", "weekdays": WEEKEND}),
    Phrase(
        rf"{_EVERY} (other |second )?({_DAYS})\b",
        lambda m: {"every": "week", "interval": 2 if m[1] else 1, "weekdays": _weekdays(m[2])},
    ),
    Phrase(
        rf"\b(?:on )?(?={_DAY}s\b)({_DAYS})\b",
        lambda m: {"every": "week", "weekdays": _weekdays(m[1])},
    ),
    Phrase(rf"{_EVERY} ({_PART})\b", lambda m: {"every": "day", "part": m[1]}),
    Phrase(rf"{_EVERY} half(?: an)?[ -]hour\b", {"every": "minute", "interval": 30}),
    Phrase(rf"{_EVERY} fortnight\b|\bfortnightly\b", {"every": "week", "interval": 2}),
    Phrase(
        rf"(?:\bonce a|(?:\bof )?{_EVERY}) (?:({NUMBER}|other) ?)?({UNIT}|(?<=\d)[mhdw])\b", _every
    ),
    Phrase(
        r"\b(hourly|daily|everyday|nightly|weekly|monthly|yearly|annually)\b"
        r"(?= ?(?:$|[,.!?\d]|(?:at|on|to|in|from|starting|for|about|please)\b))",
        lambda m: (
            {"every": {"e": "day", "n": "day", "a": "year"}.get(m[1][0]) or _unit(m[1])}
            | ({"part": "night"} if m[1] == "nightly" else {})
        ),
    ),
    Phrase(
        rf"\bfor (?:the next )?({NUMBER}) (days?|weeks?|months?)\b",
        lambda m: {"lasting_days": days_in(number(m[1]), _unit(m[2]))},
    ),
    Phrase(
        rf"\b(?:a|one) week (?:from |on )?(?:(today|tomorrow)|({_DAY}))\b",
        lambda m: {"days": 7 + (m[1] != "today")} if m[1] else {**_in_week(None, m[2]), "days": 7},
    ),
    Phrase(
        rf"\b(?:in|after|within) (?:about |around |like |exactly |another )?({SPAN})(?:'s?)?"
        r"(?: time| from now)?",
        lambda m: span_of(*span(m[1])),
    ),
    Phrase(rf"\b({SPAN}) (?:from (?:now|today)|later)\b", lambda m: span_of(*span(m[1]))),
    Phrase(rf"^ ?\+?({SPAN})", lambda m: span_of(*span(m[1]))),
    Phrase(
        rf"\b(?:on )?(?:the )?(?P<d>{_RANK}|(?<![:.])\d\d?)(?: of |[ -])?(?P<mo>{_MONTH})\b"
        rf"(?:\.(?= \d))?{_YEAR}",
        _date,
    ),
    Phrase(
        rf"\b(?:on )?(?P<mo>{_MONTH})\.? ?(?:the )?(?P<d>{_RANK}|\d\d?)\b(?!:| ?[ap]m\b){_YEAR}",
        _date,
    ),
    *(
        Phrase(rf"\bon {name}{_NOT_OWNER}", {"month": month, "day": day})
        for name, (month, day) in _FEASTS.items()
    ),
    Phrase(
        rf"\b(?:on |by )?the ({_RANK})\b(?= ?(?:$|[,.!?\x00]|(?:at|to|of (?:every|each|the month"
        r"|next"
        r"|this)|every|each|in|about|and|so|but|next|that)\b))(?: of (?:the|this) month)?",
        lambda m: {"day": int(number(m[1]))},
    ),
    Phrase(r"(?<=\x00 and )(\d\d?)(?:st|nd|rd|th)\b", lambda m: {"day": int(m[1])}),
    Phrase(rf"\b(?:the )?day after (?:tomorrow|tmrw?){_NOT_OWNER}", {"days": 2}),
    Phrase(
        rf"\b(?:by )?(?:tomm?orr?ow|tmrw?|tmw|2morrow){_NOT_OWNER}", {"days": 1, "tomorrow": True}
    ),
    Phrase(rf"\b(?:later )?(?:tonight|tonite){_NOT_OWNER}", {"days": 0, "part": "night"}),
    Phrase(rf"\b(?:later )?today{_NOT_OWNER}", {"days": 0}),
    Phrase(rf"\b(?:later )?this ({_PART}){_NOT_OWNER}", lambda m: {"days": 0, "part": m[1]}),
    Phrase(
        rf"\b(?:on |by )?(?:(this coming|this|next|coming) )?(?={_DAY})({_DAYS}){_NOT_OWNER}",
        lambda m: _in_week(m[1], m[2]),
    ),
    Phrase(
        rf"(?:\b(on|this|next|by) |^ ?)({_ANY_DAY}){_NOT_OWNER}", lambda m: _in_week(m[1], m[2])
    ),
    Phrase(rf"\b({_ANY_DAY})(?=,? (?:at )?\d)", lambda m: _in_week(None, m[1])),
    Phrase(
        r"\b(?:(?:at|on|over) the|(this|next)) weekend\b",
        lambda m: _in_week(m[1], "saturday"),
    ),
    Phrase(rf"\b(this|next) week{_NOT_OWNER}", lambda m: {"week": int(m[1] == "next")}),
    Phrase(rf"\b(?:of )?next month{_NOT_OWNER}", {"months": 1, "vague": True}),
    Phrase(rf"\bnext year{_NOT_OWNER}", {"months": 12, "vague": True}),
    Phrase(
        rf"{_AT}?\b(?:a )?(?P<offset>half|quarter|five|ten|twenty(?:[ -]five)?)"
        rf" (?P<way>past|to|after) {_HOUR}\b(?: ?{_HALF})?",
        _clock,
    ),
    Phrase(rf"{_AT}(?P<offset>half) {_HOUR}\b", _clock),
    Phrase(
        rf"\b(?:from|between) {_ANY_CLOCK}(?: (?:to|and|until|till) | ?- ?){_ANY_CLOCK}\b", _stretch
    ),
    Phrase(rf"{_AT}?\b(?:12 )?(?:noon|midday)\b", {"hour": 12, "exact": True}),
    Phrase(rf"{_AT}?\b(?:12 )?midnight\b", {"hour": 24, "exact": True}),
    Phrase(rf"{_AT}?\b(?P<h>\d\d?)(?P<m>[0-5]\d) ?{_HALF}", _clock),
    *CLOCKS,
    Phrase(rf"{_AT}?\b{_HOUR} ?o'? ?clock\b", _clock),
    Phrase(rf"{_AT}(?P<h>[01]\d|2[0-3])(?P<m>[0-5]\d)\b(?: ?h(?:ou)?rs)?", _clock),
    Phrase(rf"{_AT}{_HOUR}{_MINUTE}(?:-?ish)?\b{_COUNTED}(?! {UNIT}\b)", _clock),
    Phrase(rf"\b{_HOUR}{_MINUTE}(?= (?:in the (?:{_PART})|at night))", _clock),
    Phrase(
        rf"\b(?:first thing )?(?:in the|at) ({_PART})\b",
        lambda m: {"part": m[1]},
    ),
    Phrase(r"\b(?:at|around) lunch(?: ?time)?\b|\blunch ?time\b", {"part": "noon"}),
    Phrase(r"\b(?:at bed ?time|before bed)\b", {"part": "night"}),
    Phrase(r"\bfirst thing\b", {"part": "morning"}),
    Phrase(
        r"\b(?:later(?: on)?|soon|some ?time|some ?day|in a (?:bit|(?:little )?while|moment|sec)"
        rf"|in a few(?: {UNIT})?)\b",
        {"vague": True},
    ),
)
# These count only straight after another phrase: "Friday morning", but not "my morning run".
TAILS = (
    Phrase(rf",? (?:early |late )?({_PART})s?\b", lambda m: {"part": m[1]}),
    Phrase(rf" {_HOUR}(?= ?(?:$|[,.!?](?!\d)|to\b))", _clock),
    Phrase(r" sharp\b", {}),
    Phrase(r"z\b", {"zone": "UTC"}),
    Phrase(
        r" ?(?:utc|gmt)?([+-])(0?\d|1[0-2])(?::00\b|(?<=[tc][+-]\d)\b(?!:)"
        r"|(?<=[tc][+-]\d\d)\b(?!:))",
        # The zone database's fixed offsets have their signs reversed.
        lambda m: (
            {"zone": f"Etc/GMT{'-' if m[1] == '+' else '+'}{int(m[2])}"}
            if m[1] == "+" or "t" in m[0]
            else None
        ),
    ),
    *(Phrase(rf" ?(?:{name})\b", {"zone": zone}) for name, zone in _ZONES.items()),
)
# These count only as the whole answer to a question about the time.
ANSWERS = (
    Phrase(rf"{_HOUR}{_MINUTE}", _clock),
    Phrase(rf"(?:the )?({_PART})(?: one)?", lambda m: {"part": m[1]}),
    Phrase(_HALF, lambda m: {"part": "morning" if m["half"] == "a" else "afternoon"}),
)
