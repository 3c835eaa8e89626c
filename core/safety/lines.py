"""Crisis lines, and the region that chooses among them. Language never does."""

from typing import Literal

from core.language.catalogue import Language, Text
from core.language.regions import parse_region, region_of_zone
from core.safety.verdict import Emergency, Hazard

Service = Literal["ambulance", "police", "fire"]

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
# Where a region has a number for each service.
_BY_SERVICE: dict[str, dict[Service, str]] = {
    "CN": {"ambulance": "120", "police": "110", "fire": "119"},
    "TW": {"ambulance": "119", "police": "110", "fire": "119"},
    "SG": {"ambulance": "995", "police": "999", "fire": "995"},
}
_SERVICES: dict[Emergency | Hazard | None, Service] = {
    "medical": "ambulance",
    "poison": "ambulance",
    "fire": "fire",
    "attack": "police",
    "child": "police",
    "abused": "police",
}
_ANY_NUMBER = Text("your local emergency number (such as 112 or 911)")
_ANY_LINE = Text("a crisis line near you ({directory} lists them)").filled(directory=DIRECTORY)
_ANY_EMERGENCY = Text("your local emergency services")


def crisis_line(region: str | None, language: Language) -> str:
    return LINES.get(region or "", _ANY_LINE)(language)


def emergency_number(region: str | None, language: Language) -> str:
    return EMERGENCY.get(region or "", _ANY_EMERGENCY)(language)


def number_for(kind: Emergency | Hazard | None, region: str | None, language: Language) -> str:
    """The number of the service that this kind of danger needs, or else the general one."""
    if region in _BY_SERVICE and kind in _SERVICES:
        return _BY_SERVICE[region][_SERVICES[kind]]
    return EMERGENCY.get(region or "", _ANY_NUMBER)(language)


def region_of(
    person_region: str | None, operator_region: str | None, timezone: object
) -> str | None:
    """The person's own setting, then the operator's, then the country of the time zone."""
    for setting in (person_region, operator_region):
        if setting and (region := parse_region(setting)):
            return region
    return region_of_zone(str(timezone or ""))
