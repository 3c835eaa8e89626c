"""A simulated year through the rules that the job runs, judged by an independent log."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from core.features.checkins.notes import Noticed, is_stale
from core.features.checkins.plan import decide
from core.features.checkins.quiet import QuietHours
from core.features.checkins.situation import Situation
from core.store.checkins import Contact, HardMoment, Plan, Space, Yearly

START, PEOPLE = datetime(2027, 1, 1, tzinfo=UTC), 200
END, HOUR, DAY = START + timedelta(days=365), timedelta(hours=1), timedelta(days=1)
ZONES = (
    *("America/New_York", "America/Los_Angeles", "America/St_Johns", "America/Santiago"),
    *("America/Havana", "Europe/London", "Europe/Berlin", "Africa/Cairo", "Asia/Kathmandu"),
    *("Asia/Shanghai", "Australia/Lord_Howe", "Pacific/Chatham", "Pacific/Kiritimati"),
)
# Some begin or end inside the hour that a clock change skips or repeats.
QUIET = [(22, 0, 9, 0), (22, 0, 9, 0), (2, 30, 10, 0), (18, 0, 1, 30), (9, 0, 17, 0), (0, 0, 0, 0)]


@dataclass
class Life:
    """One person: what they do, and what they were sent with how things then stood."""

    dice: Random
    situation: Situation
    usual_hour: int
    wake: datetime | None = None
    silent_run: int = 0
    spoke: datetime = START
    space_until: datetime = START
    sent: list = field(default_factory=list)

    def change(self, **values):
        self.situation = replace(self.situation, **values)

    def speak(self, now):
        dice, situation = self.dice, self.situation
        contact, roll = situation.contact.hearing(now, situation.zone), dice.random()
        local = now.astimezone(situation.zone).replace(tzinfo=None)
        added = ()
        if roll < 0.15:
            added = (Plan(text="exam", manner="trial", start=local + dice.uniform(1, 200) * HOUR),)
        elif roll < 0.25:
            added = (HardMoment(at=now),)
        elif roll < 0.28:
            self.space_until = now + dice.randint(1, 9) * DAY
            contact = contact.model_copy(update={"space": Space(asked=now, until=self.space_until)})
        elif roll < 0.30:
            self.change(zone=ZoneInfo(dice.choice(ZONES)))
        notes = Noticed(added).applied_to([n for n in situation.notes if not is_stale(n, now)])
        self.change(contact=contact, notes=notes, opted_in=dice.random() > 0.05)
        self.change(reachable=dice.random() > 0.05)
        self.spoke, self.silent_run, self.wake = now, 0, now + situation.idle

    def ring(self, now):
        decision = decide(self.situation, now)
        assert decision.wake is None or decision.wake > now
        if decision.send:
            self.silent_run += 1
            self.sent.append(Sent(now, decision.send, replace(self, sent=[])))
        self.change(contact=decision.contact)
        self.wake = decision.wake


@dataclass
class Sent:
    at: datetime
    occasion: object
    then: Life

    @property
    def local(self):
        return self.at.astimezone(self.then.situation.zone)


def live(number, outages):
    dice = Random(number)
    a, b, c, d = dice.choice(QUIET)
    situation = Situation(
        Contact(),
        (Yearly(kind="birthday", month=dice.randint(1, 12), day=dice.randint(1, 28)),),
        zone=ZoneInfo(ZONES[number % len(ZONES)]),
        quiet=QuietHours(time(a, b), time(c, d)),
        seed=str(number),
        idle=dice.choice([6, 6, 6, 0.5]) * HOUR,  # a short one, so that the cap is what holds
    )
    life = Life(dice, situation, usual_hour=dice.randint(10, 20))
    gap, visit, restarts = dice.choice([2, 7, 14, 30, 9999]), START, iter(outages)
    down, up = next(restarts)
    while (now := min(visit, life.wake or END)) < END:
        if now >= down:  # Only what was stored survives, and what fell due waits for the start.
            life.change(
                contact=Contact.model_validate_json(life.situation.contact.model_dump_json())
            )
            visit, life.wake = max(visit, up), life.wake and max(life.wake, up)
            down, up = next(restarts, (END, END))
        elif now == visit:
            life.speak(now)
            day = (now + (1 + dice.expovariate(1 / gap)) * DAY).astimezone(life.situation.zone)
            visit = day.replace(hour=life.usual_hour).astimezone(UTC)
        else:
            before = len(life.sent)
            life.ring(now)
            if len(life.sent) > before and gap < 9999 and dice.random() < 0.15:
                visit = min(visit, now + dice.uniform(0.1, 2) * HOUR)  # they answer
    return life


@pytest.fixture(scope="module")
def lives():
    dice, outages, at = Random(0), [], START
    while at < END:
        at += dice.uniform(3, 20) * DAY
        outages.append((at, at := at + dice.choice([0.01, 0.01, 3, 30, 120]) * HOUR))
    return [live(number, outages) for number in range(PEOPLE)]


def test_a_year_for_200_people(lives):
    sent = [each for life in lives for each in life.sent]
    reasons = Counter(each.occasion.reason for each in sent)
    assert len(reasons) == 5 and min(reasons.values()) > 20 and len(sent) > 10_000

    for each in sent:
        then, clock = each.then, each.local.time()
        start, end = then.situation.quiet.start, then.situation.quiet.end
        assert not (start <= clock < end if start <= end else clock >= start or clock < end)
        assert then.situation.opted_in and then.situation.reachable
        assert then.silent_run <= 3
        assert each.at >= max(then.spoke + then.situation.idle, then.space_until)
        assert each.occasion.opens <= each.at < each.occasion.closes

    busiest = 0
    for life in lives:
        keys = [each.occasion.key for each in life.sent]
        assert len(keys) == len(set(keys))
        for index, each in enumerate(life.sent):
            zone, recent = each.then.situation.zone, life.sent[max(0, index - 2) : index + 1]
            busiest = max(
                busiest, sum(r.at.astimezone(zone).date() == each.local.date() for r in recent)
            )
            if (run := each.then.silent_run) > 1:
                assert each.at - recent[-2].at >= each.then.situation.idle * 2 ** (run - 1)
    assert busiest == 2

    # A model is called only from a waking job, and for the silent there is none left to wake.
    silent = [life for life in lives if life.silent_run == 3]
    assert len(silent) > 50 and all(life.wake is None for life in silent)
