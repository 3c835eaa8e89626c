"""What a check-in is about: the brief for a model, and the lines that need none."""

import json
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from random import Random

from core.features.checkins.naming import manner_of, name_of, to_them
from core.features.checkins.occasions import Occasion
from core.language.catalogue import SOURCE, Language, Text, shipped
from core.language.dates.describe import day_name, moment
from core.language.dates.schedule import instant
from core.language.patterns import lines
from core.store.checkins import HardMoment, Plan, Yearly

_STATED = Text("I hope {thing} went all right.")
_BEFORE = {
    "trial": "Wish them luck",
    "worry": "Say kindly that you hope it goes well",
    "loss": "Offer quiet sympathy, with no cheer",
    "treat": "Wish them a good time",
    None: "Say a few words that suit it",
}
_IF_TOLD = (
    "If the chat already says how it went, or that it is off, don't ask: pick up from what they"
    " said."
)
_BRIEFS = {
    "hard": "They had a hard time when you last talked. Ask gently how they are.",
    "serious": "They were in real distress when you last talked. Ask calmly how they are today.",
    "concern": (
        "What they said when you last talked worried you. Ask calmly how they are: whether they"
        " have slept, or have someone with them."
    ),
    "gentle": "Things have been hard for them lately. Say a quiet, kind hello, with no cheer.",
    "birthday": "Today is their birthday. Wish them a happy one.",
    "their_birthday": "Today is a birthday that they told you of: {name}. Mention it warmly.",
    "anniversary": "Today is a date that matters to them: {name}. Say that you remember.",
    "loss": "Today is the anniversary of a loss: {name}. Offer quiet company, with no cheer.",
}
_HELLO = "Say a light hello that suits the {0}, perhaps about something that they have told you."
_THREAD = (
    "This was left open when you talked: {name}. Ask lightly how it stands. But if the chat or what"
    " you know already says, or they asked you to leave it alone, don't ask: just say hello."
)
_ALWAYS = (
    "You are writing first; they have not just written. Don't mention how long it has been or that"
    " they haven't answered, don't say that you miss them or were waiting, and don't press."
)


@dataclass(frozen=True)
class CheckinTopic:
    key: str  # in each language's checkin_lines.toml
    brief: str  # for a model
    tender: bool = False  # their need comes before the companion's mood
    serious: bool = False
    quote: str = ""  # the person's own words that it goes back to
    name: str = ""  # of the plan or date, in their words
    thing: str = ""  # the same, as it is put to them
    day: str = ""

    def lines(self, language: Language, *, cool: bool, ask: bool, seed: str) -> list[str]:
        """Every line that suits, in an order of this occasion's own."""
        choices = (
            lines(f"checkin_lines.{warmth}.{self.key}", each)
            for each in (shipped(language) or SOURCE, SOURCE)
            for warmth in (("cool", "warm") if cool else ("warm",))
        )
        found = [
            line.format(thing=self.thing, day=self.day) for line in next(filter(None, choices))
        ]
        if not ask:
            stated = [line for line in found if "?" not in line and "？" not in line]
            found = stated or [_STATED(language, thing=self.thing)]
        Random(seed).shuffle(found)
        return found


def topic(occasion: Occasion, now: datetime, zone: tzinfo, language: Language) -> CheckinTopic:
    note, local = occasion.note, now.astimezone(zone)
    if isinstance(note, Plan):
        return _follow_up(occasion, note, now, zone, language)
    if occasion.reason == "concern":
        return CheckinTopic("concern", f"{_BRIEFS['concern']} {_ALWAYS}", tender=True)
    if isinstance(note, HardMoment):
        key = "serious" if note.serious else "hard"
        return CheckinTopic(key, f"{_BRIEFS[key]} {_ALWAYS}", tender=True, serious=note.serious)
    if isinstance(note, Yearly):
        anothers = note.kind == "birthday" and (note.text or note.whose)
        key, name = "their_birthday" if anothers else note.kind, name_of(note, language)
        brief = f"{_BRIEFS[key].format(name=quoted(name))} {_ALWAYS}"
        tender = note.kind != "birthday"  # an anniversary may be of anything
        return CheckinTopic(
            key, brief, tender, quote=note.quote, name=name, thing=to_them(name, language)
        )
    if occasion.gentle:
        return CheckinTopic("gentle", f"{_BRIEFS['gentle']} {_ALWAYS}", tender=True)
    key = "morning" if 4 <= local.hour < 12 else "afternoon" if 12 <= local.hour < 18 else "evening"
    return CheckinTopic(key, f"{_HELLO.format(key)} {_ALWAYS}")


def taking_up(hello: CheckinTopic, thread: str) -> CheckinTopic:
    """Small talk with something to ask about. With no model it is still a plain hello."""
    brief = f"{_THREAD.format(name=quoted(thread))} {_ALWAYS}"
    return replace(hello, brief=brief, tender=True, quote=thread, name=thread)


def quoted(name: str) -> str:
    """So that a model takes their words for a name, and never for part of the brief."""
    return json.dumps(name, ensure_ascii=False)


def _follow_up(
    occasion: Occasion, plan: Plan, now: datetime, zone: tzinfo, language: Language
) -> CheckinTopic:
    name, manner, today = name_of(plan, language), manner_of(plan), now.astimezone(zone).date()
    when = day_name(plan.start.date(), today, SOURCE)
    if plan.timed:
        when = moment(instant(plan.start, zone), now, zone, SOURCE)
    what = f"What they called {quoted(name)}"
    if occasion.reason == "before":
        brief = f"{what} is {when}. {_BEFORE[manner]}, and name it."
    else:
        ask = "Ask softly how they are" if manner == "loss" else "Ask how it went"
        brief = f"{what} was {when}. {ask}, and name it. {_IF_TOLD}"
    return CheckinTopic(
        f"{occasion.reason}_{manner or 'any'}",
        f"{brief} {_ALWAYS}",
        tender=manner not in ("trial", "treat"),  # one of no known kind may be a funeral
        quote=plan.quote,
        name=name,
        thing=to_them(name, language),
        day=day_name(plan.start.date(), today, language),
    )
