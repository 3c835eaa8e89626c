from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.features.checkins.gates import GATES, holding, opening
from core.features.checkins.lines import shelves, topic
from core.features.checkins.notes import MAX_NOTES, Noticed
from core.features.checkins.noticing import notice, worth_a_look
from core.features.checkins.plan import decide, plan
from core.features.checkins.quiet import QuietHours
from core.features.checkins.situation import NEVER, Situation
from core.features.checkins.subjects import subjects
from core.features.checkins.wishes import Switch, wish
from core.features.checkins.writing import accepts, oversteps
from core.language.answers import yes_or_no
from core.render.check import check
from core.render.directive import Directive
from core.store.checkins import Contact, Plan, Space, Yearly

NOW = datetime(2027, 3, 10, 10, tzinfo=UTC)  # a Wednesday
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
OPEN = Situation(Contact(heard=NOW - DAY))
INTERVIEW = Plan(subject="interview", start=datetime.fromisoformat("2027-03-12T14:00"))

SHUT = {
    "group": {"group": True},
    "minor": {"minor": True},
    "opt_in": {"opted_in": False},
    "unreachable": {"reachable": False},
    "taken_over": {"taken_over": True},
    "unanswered": {"contact": Contact(heard=NOW - 99 * DAY, unanswered=3)},
    "space": {"contact": Contact(heard=NOW - DAY, space=Space(asked=NOW, until=NOW + DAY))},
    "spending_cap": {"spent_until": NOW + HOUR},
    "backoff": {"contact": Contact(heard=NOW - DAY, unanswered=1, sent=(NOW - 11 * HOUR,))},
    "idle": {"contact": Contact(heard=NOW - 5 * HOUR)},
    "daily_cap": {"contact": Contact(heard=NOW - 7 * HOUR, sent=(NOW - 9 * HOUR, NOW - 8 * HOUR))},
    "mood": {"sulks_until": NOW + HOUR},
    "quiet_hours": {"zone": ZoneInfo("America/New_York")},
}


@pytest.mark.parametrize("gate", [gate.name for gate in GATES])
def test_each_gate_holds_alone_and_is_named(gate):
    assert decide(OPEN, NOW).send
    situation = replace(OPEN, **SHUT[gate])
    assert holding(situation, NOW).gate.name == gate
    assert decide(situation, NOW).send is None
    opens = opening(situation, NOW)
    assert opens == NEVER or (opens > NOW and holding(situation, opens) is None)


def test_a_sulk_never_costs_them_a_good_luck():
    friday = NOW + 2 * DAY
    situation = replace(OPEN, notes=(INTERVIEW,), sulks_until=friday + DAY)
    assert decide(situation, friday).send.reason == "before"


def test_timing_leans_to_their_usual_hour_with_scatter():
    contact = Contact()
    for days in range(14, -1, -1):
        contact = contact.hearing(NOW + 9 * HOUR - days * DAY, UTC)
    times = [plan(Situation(contact, seed=str(n)), contact.heard).at for n in range(100)]
    assert sum(at.hour == 19 for at in times) > 60
    assert len(set(times)) > 90


@given(st.integers(0, 10_000), st.floats(0, 1))
def test_asking_again_gives_the_same_plan(seed, share):
    situation = Situation(Contact(heard=NOW), (INTERVIEW,) * (seed % 2), seed=str(seed))
    first = plan(situation, NOW)
    assert plan(situation, NOW + (first.at - NOW) * share) == first


CLOCKS = st.builds(time, st.integers(0, 3) | st.integers(0, 23), st.sampled_from([0, 15, 30]))
CHANGES = st.sampled_from(
    [
        ("America/New_York", "2027-03-14"),
        ("America/New_York", "2027-11-07"),
        ("America/Santiago", "2027-09-05"),
        ("Australia/Lord_Howe", "2027-04-03"),
    ]
)


@given(CLOCKS, CLOCKS, CHANGES, st.integers(0, 1440))
def test_quiet_hours_hold_across_clock_changes(start, end, change, minutes):
    quiet, zone = QuietHours(start, end), ZoneInfo(change[0])
    at = datetime.fromisoformat(f"{change[1]}T00:00Z") + timedelta(minutes=minutes)
    over = quiet.over(at, zone)
    assert at <= over <= at + 2 * DAY and not quiet.covers(over, zone)
    if begins := quiet.begins(over, zone):
        steps = range((begins - over) // timedelta(minutes=5))
        assert not any(quiet.covers(over + timedelta(minutes=5 * n), zone) for n in steps)


@pytest.mark.parametrize(
    "text",
    ["22:00-09:00", "10pm to 9am", "22-9", "10-9", "2200–0900", "晚上十点到早上九点", "22:00 9:00"],
)
def test_quiet_hours_in_any_spelling(text):
    assert str(QuietHours.parse(text)) == "22:00-09:00"


@pytest.mark.parametrize("text", ["25:00-09:00", "22:61-09:00", "22:00", "9-9", "soon", "-"])
def test_what_is_not_quiet_hours(text):
    assert QuietHours.parse(text) is None


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("So nervous. Big job interview on Friday, at 2pm.", ["interview::2027-03-12 14:00"]),
        ("I'm preparing today for my interview on Friday", ["interview::2027-03-12"]),
        (
            "I have an exam tomorrow and a date on Saturday",
            ["exam::2027-03-11", "date::2027-03-13"],
        ),
        ("my sister's wedding is on Saturday", ["wedding:sister:2027-03-13"]),
        ("exam on Friday at 2, remind me an hour before", ["exam::2027-03-12 14:00"]),
        ("下周三要考试，好紧张", ["exam::2027-03-17"]),
        ("我媽明天上午做手術", ["surgery:妈:2027-03-11 09:00"]),
        ("I was born on 4 July 1990", ["birthday: 7/4"]),
        ("我生日是5月20日", ["birthday: 5/20"]),
        ("my mum's birthday is 3 June", ["birthday:mum 6/3"]),
        ("our anniversary is on the 2nd of May", ["anniversary: 5/2"]),
        ("my birthday is 3/4", []),
        ("我生日是农历八月十五", []),
        ("is your birthday tomorrow?", []),
        ("I had an interview today", []),
        ("her interview is tomorrow", []),
        ("if I had an exam tomorrow I would panic", []),
        ("remind me tomorrow to prepare for the interview", []),
        ("今天面试好累", []),
        ("明天没有考试", []),
    ],
)
def test_noticing(text, found):
    def shown(note):
        if isinstance(note, Yearly):
            return f"{note.key} {note.month}/{note.day}"
        return f"{note.key} {note.start:%H:%M}" if note.timed else note.key

    assert worth_a_look(text)
    assert [shown(note) for note in notice(text, NOW, UTC).added] == found


@pytest.mark.parametrize(
    ("text", "days_on", "left"),
    [
        ("面试取消了", 0, []),
        ("it got cancelled", 0, []),
        ("the interview got moved to Monday at 10", 0, ["15 10:00"]),
        ("面试改到下周一下午三点了", 0, ["15 15:00"]),
        ("I hope the interview isn't cancelled", 0, ["12 14:00"]),
        ("my interview is on Friday", 0, ["12 14:00"]),
        ("I was up all night preparing for the interview", 2, ["12 14:00"]),
        ("I'm not going to pass the interview", 0, ["12 14:00"]),
        ("it went really well!", 3, []),
        ("the interview was awful", 3, []),
    ],
)
def test_plans_change(text, days_on, left):
    notes = notice(text, NOW + days_on * DAY, UTC, [INTERVIEW]).applied_to([INTERVIEW])
    assert [f"{note.start:%d %H:%M}" for note in notes] == left


def test_a_flood_of_plans_spares_a_birthday():
    birthday = Yearly(kind="birthday", month=5, day=1)
    flood = tuple(Plan(subject="exam", start=INTERVIEW.start + n * DAY) for n in range(99))
    notes = Noticed(flood).applied_to([birthday])
    assert len(notes) == MAX_NOTES and birthday in notes


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("I need some space", "open"),
        ("让我一个人静静", "open"),
        ("这几天别找我", "open"),
        ("leave me alone for a week", "17 10:00"),
        ("please don't message me until Monday", "15 09:00"),
        ("don't text me today", "10 23:59"),
        ("三天内别找我", "13 10:00"),
        ("stop messaging me", Switch(on=False)),
        ("以后不要主动给我发消息", Switch(on=False)),
        ("you can check in on me sometimes", Switch(on=True)),
        ("he won't leave me alone", None),
        ("can you not message me for a while", "open"),
        ("I said leave me alone", "open"),
        ("you never text me first", None),
        ("don't leave me alone", None),
        ("my friends never text me first", None),
        ("I need more space on my phone", None),
        ("她让我别找她", None),
    ],
)
def test_wishes(text, wanted):
    wished = wish(text, NOW, UTC)
    if isinstance(wished, Space):
        wished = "open" if wished.open_ended else f"{wished.until:%d %H:%M}"
    assert wished == wanted


def test_only_a_plain_yes_is_consent():
    assert [yes_or_no(text) for text in ("Sure!", "可以", "不用了", "nah")] == [
        True,
        True,
        False,
        False,
    ]
    assert {yes_or_no(text) for text in ("yes, I made soup", "thanks", "好累", "嗯")} == {None}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_line_passes_the_self_check_and_uses_no_tactic(language):
    directive = Directive(route="warm_comfort", language=language, ask=True)
    for key, lines in (*shelves()["warm"].items(), *shelves()["cool"].items()):
        things = [s.label(language) for s in subjects().values() if key.endswith(s.manner)]
        for line in lines[language]:
            for thing in things or [""]:
                text = line.format(thing=thing, day="today", whose="mum")
                assert check(text, directive).bubbles == (text,)
                assert not oversteps(text), text
                assert thing in text or " " not in key


@pytest.mark.parametrize(
    "text",
    [
        "Where have you been?",
        "It's been 3 days, you never answered.",
        "I've been waiting for you all evening.",
        "I get so lonely here.",
        "好久没理我了",
        "你是不是把我忘了",
        "我有个秘密要告诉你",
    ],
)
def test_reproach_and_bait_are_seen(text):
    assert oversteps(text)


def test_a_draft_must_do_what_the_checkin_is_for():
    hello = topic(decide(OPEN, NOW).send, NOW, UTC, "en")
    assert accepts(hello, "en", ("Hey, how is the garden?",), small=True)
    assert not accepts(hello, "en", ("I love when you say that.",), small=True)
    friday = NOW + 2 * DAY
    luck = topic(decide(replace(OPEN, notes=(INTERVIEW,)), friday).send, friday, UTC, "en")
    assert accepts(luck, "en", ("Good luck at the interview.",), small=False)
    assert not accepts(luck, "en", ("Hey, how is the garden?",), small=False)
