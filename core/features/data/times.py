"""The many ways in which chat programs have written down a time."""

import re
import unicodedata
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any, NamedTuple

from dateutil import parser

from core.language.patterns import rewrite

YEARS = range(1971, 2200)
_LONGEST = 80
_NUMBER = re.compile(r"\d{9,16}(?:\.\d*)?", re.ASCII)
_SHORT = re.compile(r"\s*(\d\d?)([/.-])(\d\d?)\2\d{2,4}\b", re.ASCII)
_WHOLE_DATE = re.compile(r"\d{4}|\d[/.-]\d\d?[/.-]\d\d|\d[ -][a-z]{3}[ -]\d\d", re.IGNORECASE)
_REWRITES = (
    # SillyTavern's "2023-6-9 @14h 20m 30s 123ms"
    (re.compile(r" ?@ ?(\d+)h ?(\d+)m(?: ?(\d+)s)?(?: ?\d+ms)?"), r" \1:\2:0\3"),
    (re.compile(r":0(\d\d)$"), r":\1"),
    # JavaScript's "GMT+0200 (CEST)", whose sign dateutil would turn round
    (re.compile(r"(?:GMT|UTC)(?=[+-])|\([^()]*\)$"), ""),
)


class Timestamp(NamedTuple):
    at: datetime
    zoned: bool  # false if the zone had to be assumed


def read_times(written: Sequence[Any], zone: tzinfo) -> tuple[list[Timestamp | None], list[str]]:
    """Each value's time, if it has one, and a note on what had to be assumed."""
    short = [found for each in written if isinstance(each, str) and (found := _SHORT.match(each))]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in short)
    certain = day_first or any(int(found[3]) > 12 for found in short)
    moments = [_moment(each, zone, day_first) for each in written]
    notes = []
    if not certain and (unsure := next((f[0] for f in short if f[1] != f[3]), None)):
        notes.append(f"Dates such as {unsure.strip()} were read with the month first.")
    if any(moment and not moment.zoned for moment in moments):
        notes.append(f"Times that name no zone were read in {zone}.")
    return moments, notes


def plain_time(text: str) -> str:
    """With any language's words for the parts of a date rewritten as dateutil knows them."""
    return rewrite("data.timestamp", unicodedata.normalize("NFKC", text))


def _moment(value: Any, zone: tzinfo, day_first: bool) -> Timestamp | None:
    if not isinstance(value, str | int | float) or len(text := str(value)) > _LONGEST:
        return None
    with suppress(ValueError, ArithmeticError, OSError):
        at = _parse(text.strip(), day_first)
        if at.year in YEARS:
            zoned = at.tzinfo is not None
            return Timestamp((at if zoned else at.replace(tzinfo=zone)).astimezone(UTC), zoned)
    return None


@lru_cache(maxsize=64)
def _parse(text: str, day_first: bool) -> datetime:
    if _NUMBER.fullmatch(text):
        seconds = float(text)
        while seconds > 1e11:  # milliseconds, or finer
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    with suppress(ValueError):  # SillyTavern's commonest, which dateutil reads ten times slower
        return datetime.strptime(text, "%B %d, %Y %I:%M%p")  # noqa: DTZ007
    text = plain_time(text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    if not _WHOLE_DATE.search(text):
        raise ValueError(text)
    with warnings.catch_warnings(action="ignore"):  # about zones named by unknown letters
        return parser.parse(
            text,
            default=datetime.min,  # noqa: DTZ901 - so that a missing year is out of range
            dayfirst=day_first and bool(_SHORT.match(text)),
        )
