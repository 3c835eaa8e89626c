"""A script for ``linger replay``: JSON lines, each a message or a move of the clock."""

import os
import re
import warnings
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from dateutil import parser

from bot.lines import Fields, json_lines
from core.features.data.times import plain_time
from core.values import LingerError

YEARS = range(1971, 9000)
_YEAR_FIRST = re.compile(r"\d{4}\D")


@dataclass(frozen=True)
class Cue:
    at: datetime
    text: str | None = None
    user: str = "me"
    group: str | None = None
    file: Path | None = None

    @property
    def speaks(self) -> bool:
        return self.text is not None or self.file is not None


def read_script(path: Path, zone: tzinfo) -> list[Cue]:
    """The whole script is checked before any of it is played."""
    cues: list[Cue] = []
    for cue in json_lines(path, lambda line: _cue(line, cues, zone, path.parent)):
        cues.append(cue)
    return cues


def _cue(line: Fields, earlier: list[Cue], zone: tzinfo, folder: Path) -> Cue:
    before = earlier[-1].at if earlier else None
    text, user, group, file = (_words(line, key) for key in ("text", "user", "group", "file"))
    if text is None and not file and (line.keys() - {"at", "user", "group", "text", "file"}):
        raise LingerError('no "text" or "file"; a line that only moves the clock has just "at".')
    at = before or datetime.now(UTC).astimezone(zone)
    if line.get("at") is not None:
        at = parse_time(line["at"], zone)
    if before and at.timestamp() < before.timestamp():  # not as the wall clock has them
        raise LingerError(f'"at" is earlier than on the line before ({before.isoformat()}).')
    # Path.is_file raises for a name that is too long.
    places = filter(os.path.isfile, (folder / file, Path(file)) if file else ())
    if (found := next(places, None)) is None and file:
        raise LingerError(f"there is no file {file[:200]!r}.")
    return Cue(at, text, (user or "").strip() or "me", (group or "").strip() or None, found)


def _words(line: Fields, key: str) -> str | None:
    value = line.get(key)
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    raise LingerError(f'"{key}" must be text.')


def parse_time(value: object, zone: tzinfo) -> datetime:
    """Any spelling that gives one whole date. Without an offset, it is in ``zone``."""
    wrong = LingerError(f'"at" is {str(value)[:40]!r}; write it as 2027-03-10T23:00:00+08:00.')
    if not isinstance(value, str) or len(value) > 100:
        raise wrong
    text = plain_time(value).strip()
    try:
        readings = {datetime.fromisoformat(text)}
    except ValueError:
        # A date that depends on the defaults, or on day or month coming first, is unclear.
        text = re.sub(r"(?i)(?:UTC|GMT)(?=[+-])", "", text)
        either = not _YEAR_FIRST.match(text)
        try:
            with warnings.catch_warnings(action="error"):  # A zone such as EST would be dropped.
                readings = {
                    parser.parse(text, default=datetime(year, n, n), dayfirst=either and n > 1)  # noqa: DTZ001
                    for year, n in ((2000, 1), (2004, 3))
                }
        except (ValueError, ArithmeticError, parser.UnknownTimezoneWarning):
            raise wrong from None
    moment = readings.pop()
    if readings or moment.year not in YEARS:
        raise wrong
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
