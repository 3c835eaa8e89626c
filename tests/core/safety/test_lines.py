from pathlib import Path

import pytest

from core.language.regions import parse_region, region_name
from core.safety.lines import EMERGENCY, LINES, region_of


@pytest.mark.parametrize(
    ("text", "region"),
    [
        ("us", "US"),
        (" U.K. ", "GB"),
        ("The United States", "US"),
        ("new zealand", "NZ"),
        ("Brazil", "BR"),
        ("中国", "CN"),
        ("臺灣", "TW"),
        ("德國", "DE"),
        ("ＳＧ", "SG"),
        ("Narnia", None),
        ("zh", None),
        ("", None),
    ],
)
def test_a_region_is_read_however_it_is_written(text, region):
    assert parse_region(text) == region


def test_the_person_then_the_operator_then_the_time_zone():
    assert region_of("GB", "US", "Asia/Shanghai") == "GB"
    assert region_of(None, "US", "Asia/Shanghai") == "US"
    assert region_of(None, None, "Asia/Shanghai") == "CN"
    assert region_of(None, None, "Asia/Calcutta") == "IN"
    assert region_of(None, None, "US/Pacific") == "US"
    assert region_of(None, None, "UTC") is None
    assert region_of(None, None, "Etc/GMT-8") is None


def test_regions_are_named_in_both_languages():
    assert (region_name("SG", "en"), region_name("SG", "zh")) == ("Singapore", "新加坡")


def test_the_manual_publishes_every_line():
    manual = (Path(__file__).parents[3] / "docs" / "safety.md").read_text(encoding="utf-8")
    for region, line in LINES.items():
        assert f"| `{region}` | {line('en')} | {EMERGENCY[region]('en')} |" in manual
