from datetime import UTC, date, datetime, timedelta
from heapq import merge
from itertools import islice
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from core.language.dates.describe import describe
from core.language.dates.resolve import Unclear
from core.language.dates.schedule import Schedule
from core.language.dates.written import read_moment, read_schedules, write_schedule

ZONE = ZoneInfo("Asia/Shanghai")
LOCAL = datetime.fromisoformat("2027-03-10T10:00")  # a Wednesday
NOW = LOCAL.replace(tzinfo=ZONE).astimezone(UTC)


def occurrences(schedules, count):
    def each(schedule):
        while schedule:
            yield schedule.first(ZONE).astimezone(ZONE).replace(tzinfo=None)
            schedule = schedule.after(schedule.first(ZONE), ZONE)

    return list(islice(merge(*map(each, schedules)), count))


@pytest.mark.parametrize(
    ("at", "zone", "repeat", "expected"),
    [
        ("2027-03-11", None, None, "03-11 09:00"),
        (" 2027-03-11 8:30:00", "", "null", "03-11 08:30"),
        ("2027-03-11t10:00z", None, None, "03-11 18:00"),
        ("2027-03-11T18:00+08:00", None, None, "03-11 18:00"),
        ("2027-03-11T18:00", "Asia/Tokyo", None, "03-11 17:00"),
        ("2027-03-10T08:00", None, "rrule:freq=daily;count=3;", "03-11 08:00, 03-12 08:00"),
        ("2027-03-11T08:00", None, "FREQ=DAILY;UNTIL=20270312", "03-11 08:00, 03-12 08:00"),
        ("2027-03-11T08:00", None, "FREQ=DAILY;UNTIL=20270311T235959Z", "03-11 08:00"),
        ("2027-03-11T08:00Z", None, "FREQ=DAILY;COUNT=2", "03-11 16:00, 03-12 16:00"),
        (None, None, "FREQ=HOURLY;INTERVAL=2;COUNT=2", "03-10 12:00, 03-10 14:00"),
        (None, None, "FREQ=HOURLY;UNTIL=20270310T120000", "03-10 11:00, 03-10 12:00"),
        (None, None, "FREQ=DAILY;BYHOUR=8,20;COUNT=3", "03-10 20:00, 03-11 08:00"),
        ("2027-03-11", None, "FREQ=MONTHLY;BYMONTHDAY=1,15;COUNT=2", "03-15 09:00, 04-01 09:00"),
        ("2027-03-11", None, "FREQ=MONTHLY;BYDAY=-1FR;COUNT=2", "03-26 09:00, 04-30 09:00"),
        ("2027-03-31", None, "FREQ=MONTHLY;COUNT=2", "03-31 09:00, 05-31 09:00"),
        ("2027-03-12", None, "FREQ=DAILY;BYDAY=MO,FR;COUNT=2", "03-12 09:00, 03-15 09:00"),
        (
            "2027-07-01",
            None,
            "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1;COUNT=2",
            "07-30 09:00, 08-31 09:00",
        ),
    ],
)
def test_what_models_write(at, zone, repeat, expected):
    found = occurrences(read_schedules(at, zone, repeat, NOW, ZONE), 9)
    assert ", ".join(f"{each:%m-%d %H:%M}" for each in found) == expected


SOON = "2027-03-11T08:00"
REFUSED = {
    "when": [(None, None, None), (None, None, "FREQ=DAILY")],
    "what_time": [("2027-03-10", None, None)],
    "which_day": [(None, None, "FREQ=WEEKLY;BYHOUR=8")],
    "no_such": [
        ("soon", None, None),
        ("2027-02-30T08:00", None, None),
        (SOON, "Mars/Olympus", None),
        (SOON, None, "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"),
        (SOON, None, "FREQ=HOURLY;INTERVAL=2;BYHOUR=9"),
    ],
    "past": [
        ("2027-03-10T09:59", None, None),
        ("0001-01-01T00:00+14:00", None, None),
        ("2027-01-01T08:00", None, "FREQ=DAILY"),
        (SOON, None, "FREQ=DAILY;UNTIL=00010101T000000Z"),
    ],
    "too_far": [("9999-12-31T23:59", None, None), (SOON, None, "FREQ=DAILY;INTERVAL=99999999")],
    "too_often": [
        (SOON, None, "FREQ=SECONDLY"),
        (None, None, "FREQ=MINUTELY;INTERVAL=4"),
        (SOON, None, "FREQ=DAILY;BYSECOND=0,1"),
        (SOON, None, "FREQ=HOURLY;BYMINUTE=0,1,2"),
    ],
    "odd_repeat": [
        (SOON, None, "whenever"),
        (SOON, None, "FREQ=DAILY;INTERVAL=0"),
        (SOON, None, "FREQ=DAILY;COUNT=99999999"),
        (SOON, None, "FREQ=YEARLY;BYEASTER=0"),
        (SOON, None, "FREQ=DAILY;INTERVAL=7;BYDAY=MO"),
        (SOON, None, "FREQ=MONTHLY;INTERVAL=12;BYMONTHDAY=31"),
    ],
}


@pytest.mark.parametrize(("said", "doubt"), [(s, d) for d, each in REFUSED.items() for s in each])
def test_what_cannot_be_kept_is_refused(said, doubt):
    with pytest.raises(Unclear) as unclear:
        read_schedules(*said, NOW, ZONE)
    assert unclear.value.doubt == doubt


def test_only_another_zone_pins_a_schedule():
    assert read_schedules(SOON, "UTC", None, NOW, ZONE) == [
        Schedule.at(datetime(2027, 3, 11, 8, tzinfo=UTC))
    ]
    assert read_schedules(SOON, "Asia/Shanghai", None, NOW, ZONE)[0].zone is None


def test_a_moment_is_on_their_own_clock():
    assert read_moment("2020-01-01T09:00", "Asia/Tokyo", ZONE).isoformat() == "2020-01-01T08:00:00"
    assert read_moment("2020-01-01", "Asia/Tokyo", ZONE) == date(2020, 1, 1)
    assert read_moment("0001-01-01T00:00+14:00", None, ZONE) is None
    assert read_moment("soon", None, ZONE) is None


EXTRAS = {
    "INTERVAL": ["2", "3", "15", "90"],
    "COUNT": ["1", "5"],
    "UNTIL": ["20270312T120000", "20280601T000000"],
    "BYDAY": ["MO", "SU,TH", "MO,TU,WE,TH,FR", "1MO", "-1FR,2TU", "MO,1TU"],
    "BYMONTHDAY": ["1,15", "31", "-1", "28,29,30"],
    "BYMONTH": ["2", "3,9"],
    "BYHOUR": ["7", "8,20", "9,10,11,12"],
    "BYMINUTE": ["0", "15,45"],
    "BYSECOND": ["0"],
    "BYSETPOS": ["1", "-1", "1,3"],
    "WKST": ["SU"],
}
RULES = st.builds(
    lambda every, extras: ";".join([f"FREQ={every}", *extras]),
    st.sampled_from(["MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"]),
    st.lists(
        st.sampled_from([f"{key}={value}" for key, values in EXTRAS.items() for value in values]),
        max_size=4,
        unique_by=lambda part: part.partition("=")[0],
    ).filter(lambda parts: sum(part.startswith(("COUNT", "UNTIL")) for part in parts) < 2),
)


@settings(max_examples=400)
@given(RULES, st.integers(-40, 3000).map(lambda quarters: LOCAL + timedelta(minutes=15 * quarters)))
def test_a_rule_is_kept_exactly_or_refused_and_can_be_written_back(rule, start):
    try:
        schedules = read_schedules(start.isoformat(), None, rule, NOW, ZONE)
    except Unclear:
        return
    assert occurrences(schedules, 12) == list(rrulestr(rule, dtstart=start).xafter(LOCAL, 12))
    for schedule in schedules:
        assert describe(schedule, NOW, ZONE, "en")
        again = read_schedules(*write_schedule(schedule), NOW, ZONE)
        assert occurrences(again, 12) == occurrences([schedule], 12)
