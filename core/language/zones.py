"""Time zones as people write them."""

import re
from functools import cache
from zoneinfo import available_timezones

from core.language.text import fold

_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])(\d{1,2})(?::?00)?")
_ALSO_CALLED = {
    "Asia/Shanghai": "beijing china 北京 北京时间 上海 中国 广州 深圳",
    "Asia/Hong_Kong": "香港",
    "Asia/Macau": "澳门",
    "Asia/Taipei": "taiwan 台北 台湾",
    "Asia/Singapore": "新加坡",
    "Asia/Kuala_Lumpur": "malaysia 吉隆坡 马来西亚",
    "Asia/Tokyo": "东京 日本",
    "Asia/Kolkata": "india delhi mumbai utc+5:30 gmt+5:30 +5:30 +05:30",
    "Europe/London": "uk 伦敦 英国",
    "America/New_York": "eastern est edt 纽约",
    "America/Los_Angeles": "pacific pst pdt san_francisco seattle 洛杉矶 旧金山",
    "America/Toronto": "多伦多",
    "America/Vancouver": "温哥华",
    "Australia/Sydney": "悉尼",
}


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
    others = {name: zone for zone, names in _ALSO_CALLED.items() for name in names.split()}
    return {zone.lower(): zone for zone in zones} | cities | others
