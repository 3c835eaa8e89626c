"""From the groups that a phrase captured to the fields of ``Parts``.

| Group | Holds |
| --- | --- |
| ``hour``, ``minute``, ``second``, ``minutes_to``, ``meridiem`` | A time of day |
| ``end_hour``, ``end_minute``, ``end_meridiem`` | The last time of each day |
| ``weekdays``, ``skipped`` | A list of weekdays, to keep or to leave out |
| ``from_weekday``, ``to_weekday`` | A range of them |
| ``day_and_month`` | Two figures, in either order |
| ``offset`` | From UTC |
| ``ahead``, ``ago``, ``early``, ``lasting``, ``rate``, ``shift``, ``shift_back`` | A length |
| ``amount``, ``half``, ``unit`` | One piece of a length, in the pattern ``one_length`` |

Any other group is looked up in the word table of its name, or else read as a number. That gives the
field of its name or, where the table holds a set of fields, those.
"""

import re
from typing import Any, NamedTuple

from core.language.dates.grammar import Grammar, groups
from core.language.dates.parts import SECONDS, Fields, Parts
from core.language.zones import parse_zone

_MONTHS = {"month": 1, "year": 12}
_MONTH_DAYS = 30  # where a month has to be a length
_CLOCK = ("hour", "minute", "second", "minutes_to", "meridiem")
_LENGTHS = ("ahead", "ago", "early", "lasting", "rate", "shift", "shift_back")
_READ_WITH_ANOTHER = {
    *_CLOCK,
    *(f"end_{name}" for name in _CLOCK),
    *("amount", "half", "unit", "to_weekday"),
}


class Length(NamedTuple):
    months: float
    seconds: float
    unit: str  # the last that was named

    @property
    def total_seconds(self) -> int:
        years, months = divmod(self.months, 12)
        return round((years * 365 + months * _MONTH_DAYS) * SECONDS["day"] + self.seconds)

    @property
    def amount(self) -> float:
        """In its own unit."""
        if self.unit in _MONTHS:
            return self.months / _MONTHS[self.unit]
        return self.total_seconds / SECONDS[self.unit]


def read(grammar: Grammar, phrase: Fields, match: re.Match[str]) -> Fields | None:
    """What a match says, or None where its words name nothing, as with 45/67."""
    said = groups(match)
    fields: dict[str, Any] = {}
    try:
        if "hour" in said:
            fields |= _clock(grammar, said)
        if "end_hour" in said:
            ends = {name: said[f"end_{name}"] for name in _CLOCK if f"end_{name}" in said}
            fields["ends"] = Parts(**_clock(grammar, ends))
        for name in said.keys() - _READ_WITH_ANOTHER:
            fields |= _group(grammar, name, said)
    except ValueError:
        return None
    return fields | {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in phrase.get("says", {}).items()
    }


def _group(grammar: Grammar, name: str, said: dict[str, str]) -> Fields:
    text = said[name]
    if name in ("weekdays", "skipped"):
        return {name: _weekdays(grammar, text)}
    if name == "from_weekday":
        (first,), (last,) = _weekdays(grammar, text), _weekdays(grammar, said["to_weekday"])
        return {"weekdays": tuple(sorted((first + n) % 7 for n in range((last - first) % 7 + 1)))}
    if name == "day_and_month":
        month, day = map(int, re.split(r"\D", text))
        if min(month, day) > 12:
            raise ValueError("no month")
        month, day = (day, month) if month > 12 else (month, day)
        return {"month": month, "day": day, "swappable": month != day <= 12}
    if name == "offset":
        if (zone := parse_zone(f"utc{text}")) is None:
            raise ValueError("no such zone")
        return {"zone": zone}
    if (value := grammar.look_up(text, name)) is not None:
        return value if isinstance(value, dict) else {name: value}
    if name in _LENGTHS and (length := _length(grammar, text)):
        return _by_length(name, length)
    number = int(grammar.number(text))
    return {name: number + 2000 if name == "year" and number < 100 else number}


def _weekdays(grammar: Grammar, text: str) -> tuple[int, ...]:
    found = grammar.look_up_all(text, "several_weekdays", "weekday")
    return tuple(sorted({day for days in found for day in days}))


def _clock(grammar: Grammar, said: dict[str, str]) -> dict[str, Any]:
    hour, minute, second, short = (int(grammar.number(said.get(n, "0"))) for n in _CLOCK[:4])
    exact = not 0 < hour <= 12 or said["hour"].startswith("0")
    if "meridiem" in said and hour <= 12:
        hour, exact = hour % 12 + grammar.look_up(said["meridiem"], "meridiem"), True
    if short:
        hour, minute = (hour - 1) % 24 if exact else (hour - 1) or 12, 60 - short
    fields = {"hour": hour, "minute": minute, "second": second, "exact": exact}
    # Someone who writes 8:30 is likelier to mean the morning than someone who says "at eight".
    return fields | ({"morning_from": 8} if not exact and said.get("minute", "").isdigit() else {})


def _length(grammar: Grammar, text: str) -> Length | None:
    """A match of the pattern ``span``, or a unit with at most a word before it: "other week"."""
    pieces = [groups(found) for found in grammar.named("one_length").finditer(text)]
    if not pieces:
        if (unit_word := grammar.regex("<unit>$").search(text)) is None:
            return None
        pieces = [{"unit": unit_word[0], "amount": text[: unit_word.start()] or "1"}]
    months, seconds, unit = 0.0, 0.0, "minute"
    for piece in pieces:
        size, unit = grammar.look_up(piece.get("unit", ""), "unit", "short_unit") or (1, "minute")
        whole = grammar.number(piece.get("amount", "0" if "half" in piece else "1"))
        amount = size * (whole + (0.5 if "half" in piece else 0))
        months += amount * _MONTHS.get(unit, 0)
        seconds += amount * SECONDS.get(unit, 0)
    return Length(months, seconds, unit)


def _by_length(name: str, length: Length) -> Fields:
    days, odd_seconds = divmod(round(length.seconds), SECONDS["day"])
    months, part_month = divmod(length.months, 1)
    days += round(part_month * _MONTH_DAYS)
    # Whole days are counted on the calendar, and so keep the time of day across a clock change.
    on_calendar = not odd_seconds and length.unit not in ("second", "minute", "hour")
    match name:
        case "ahead" if on_calendar:
            counts = {"months": int(months), "days": days}
            return ({k: n for k, n in counts.items() if n} or {"days": 0}) | {"grain": length.unit}
        case "ahead":
            return {"seconds": length.total_seconds}
        case "ago":
            return {"ago": round(length.amount), "grain": length.unit} if on_calendar else {}
        case "lasting":
            return {"lasting_days": max(1, round(length.total_seconds / SECONDS["day"]))}
        case "rate" if length.unit != "second" and length.amount == 1:
            return {"every": length.unit}
        case "rate" if length.unit != "second" and length.amount == int(length.amount):
            return {"every": length.unit, "interval": int(length.amount)}
        case "rate" if length.months and not part_month and not length.seconds:
            return {"every": "month", "interval": int(months)}
        case "rate":
            return {"every": "minute", "interval": length.total_seconds // 60}
        case "early" if not length.months:
            return {"early": length.total_seconds}
        case "shift" | "shift_back" if on_calendar:
            sign = 1 if name == "shift" else -1
            return {"shift_months": sign * int(months), "shift_days": sign * days}
    raise ValueError("not a length for this")
