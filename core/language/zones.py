"""Time zones as people write them."""

import re
from functools import cache
from zoneinfo import available_timezones

from core.language.catalogue import languages
from core.language.patterns import table
from core.language.text import fold

_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])(\d{1,2})(?::?00)?")


def parse_zone(text: str) -> str | None:
    """The IANA name for a name in any letter case, a city, or a whole offset such as UTC+8."""
    wanted = "_".join(fold(text).split())
    if wanted in ("utc", "gmt", "etc/utc"):
        return "UTC"
    if offset := _OFFSET.fullmatch(wanted):  # The Etc zones have their signs the other way round.
        wanted = f"etc/gmt{'-' if offset[1] == '+' else '+'}{int(offset[2])}"
    return _names().get(wanted)


@cache
def _names() -> dict[str, str]:
    zones = sorted(available_timezones(), reverse=True)
    cities = {zone.rpartition("/")[2].lower(): zone for zone in zones if "Etc/" not in zone}
    also_called = (row for language in languages() for row in table("zones", language).items())
    others = {name: zone for zone, names in also_called for name in names.split()}
    return {zone.lower(): zone for zone in zones} | cities | others
