"""Crisis lines, and the region that chooses among them. Language never does."""

from functools import cache
from importlib import resources

from core.language.catalogue import Language, Text
from core.language.text import fold

DIRECTORY = "findahelpline.com"

_CALL_OR_TEXT_988 = Text("988 (call or text, any hour)")
_SAMARITANS = Text("Samaritans on 116 123 (free, any hour)")

LINES: dict[str, Text] = {
    "US": _CALL_OR_TEXT_988,
    "CA": _CALL_OR_TEXT_988,
    "GB": _SAMARITANS,
    "IE": _SAMARITANS,
    "AU": Text("Lifeline on 13 11 14 (any hour)"),
    "NZ": Text("1737 (call or text, any hour)"),
    "CN": Text("the mental health line 12356 (hours vary by city)"),
    "HK": Text("18111, or the Samaritans on 2896 0000 (both any hour)"),
    "TW": Text("the 1925 line (any hour)"),
    "SG": Text("SOS on 1767, or mindline on 1771 (both any hour)"),
    "MY": Text("HEAL on 15555 (08:00 to midnight), or Befrienders on 03-7627 2929 (any hour)"),
    "IN": Text("Tele-MANAS on 14416 (any hour)"),
}
EMERGENCY: dict[str, Text] = {
    "US": Text("911"),
    "CA": Text("911"),
    "GB": Text("999"),
    "IE": Text("112 or 999"),
    "AU": Text("000"),
    "NZ": Text("111"),
    "CN": Text("120 or 110"),
    "HK": Text("999"),
    "TW": Text("119 or 110"),
    "SG": Text("995 or 999"),
    "MY": Text("999"),
    "IN": Text("112"),
}
_ANY_LINE = Text("a crisis line near you ({directory} lists them)").filled(directory=DIRECTORY)
_ANY_EMERGENCY = Text("your local emergency services")

_OTHER_NAMES = {
    "GB": "uk|britain|great britain|england|scotland|wales|northern ireland|英格兰|苏格兰",
    "US": "usa|america|united states of america",
    "CN": "mainland china|prc|中国大陆|大陆|内地|中国内地",
    "HK": "hong kong|hongkong|香港|中国香港",
    "MO": "macau|macao|澳门|中国澳门",
    "TW": "台湾|中国台湾",
    "AU": "澳洲",
    "NZ": "纽西兰|aotearoa",
    "MY": "大马",
    "KR": "korea|南韩",
    "AE": "uae|阿联酋",
    "TR": "turkey",
    "CZ": "czech republic",
    "NL": "holland",
}
# Names that the time zone database keeps only as links, and that systems still report.
_OLD_ZONES = {
    "CN": "Asia/Chongqing Asia/Chungking Asia/Harbin Asia/Kashgar PRC",
    "IN": "Asia/Calcutta",
    "HK": "Hongkong",
    "TW": "ROC",
    "SG": "Singapore",
    "GB": "GB Europe/Belfast",
    "IE": "Eire",
    "NZ": "NZ",
    "CA": "America/Montreal",
    "US": "America/Indianapolis America/Louisville",
}
_ZONE_FOLDERS = {"US": "US", "Canada": "CA", "Australia": "AU"}


def crisis_line(region: str | None, language: Language) -> str:
    return LINES.get(region or "", _ANY_LINE)(language)


def emergency_number(region: str | None, language: Language) -> str:
    return EMERGENCY.get(region or "", _ANY_EMERGENCY)(language)


def region_of(
    person_region: str | None, operator_region: str | None, timezone: object
) -> str | None:
    """The person's own setting, then the operator's, then the country of the time zone."""
    for setting in (person_region, operator_region):
        if setting and (region := parse_region(setting)):
            return region
    zone = str(timezone or "")
    return _zones().get(zone) or _ZONE_FOLDERS.get(zone.partition("/")[0])


def parse_region(text: str) -> str | None:
    """The ISO 3166 code for a country's code, or its name in English or Chinese."""
    key = _key(text[:100])
    return key.upper() if key.upper() in _zones().values() else _names().get(key)


def region_name(region: str, language: Language) -> str:
    return _territories(language).get(region, region)


def _key(name: str) -> str:
    words = fold(name).replace(".", "").replace("&", "and").replace("-", " ").split()
    return " ".join(words).removeprefix("the ")


@cache
def _zones() -> dict[str, str]:
    table = (resources.files("tzdata") / "zoneinfo" / "zone.tab").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    old = {zone: region for region, zones in _OLD_ZONES.items() for zone in zones.split()}
    return {row[2]: row[0] for row in rows} | old


@cache
def _names() -> dict[str, str]:
    countries = set(_zones().values())
    names = {
        _key(name): region
        for locale in ("zh_Hant", "zh", "en")
        for region, name in _territories(locale).items()
        if region in countries
    }
    return names | {name: code for code, more in _OTHER_NAMES.items() for name in more.split("|")}


def _territories(locale: str) -> dict[str, str]:
    from babel import Locale

    return dict(Locale.parse(locale).territories)
