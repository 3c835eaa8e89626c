"""What a check-in is about: the brief for a model, and the lines that need none."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache
from random import Random

from core.features.checkins.occasions import Occasion
from core.features.checkins.subjects import Subject, subjects
from core.files import packaged_toml
from core.language.catalogue import Language, Text
from core.language.dates.describe import day_name, moment
from core.language.dates.schedule import instant
from core.language.text import has_chinese
from core.store.checkins import HardMoment, Plan, Yearly

_THING = Text("the {label}")
_THEIR_THING = Text("your {whose}'s {label}")
_SUBJECT_FREE = Text("loved one")  # for a relative who was named in the other language
_STATED = Text("I hope {thing} went well.")
_MANNERS = {
    "trial": "Wish them luck",
    "worry": "Say kindly that you hope it goes well",
    "loss": "Offer quiet sympathy, with no cheer",
    "treat": "Wish them a good time",
}
_BRIEFS = {
    "hard": "They had a hard time when you last talked. Ask gently how they are.",
    "serious": "They were in real distress when you last talked. Ask calmly how they are today.",
    "gentle": "Things have been hard for them lately. Say a quiet, kind hello, with no cheer.",
    "birthday": "Today is their birthday. Wish them a happy one.",
    "their birthday": "Today is the birthday of someone close to them. Mention it warmly.",
    "anniversary": "Today is an anniversary that they told you of. Say that you remember.",
    "loss": "Today is the anniversary of a loss. Offer quiet company, with no cheer.",
}
_HELLO = "Say a light hello that suits the {0}, perhaps about something that they have told you."
_ALWAYS = (
    "You are writing first; they have not just written. Don't mention how long it has been or that"
    " they haven't answered, don't say that you miss them or were waiting, and don't press."
)


@cache
def shelves() -> dict[str, dict[str, dict[Language, list[str]]]]:
    """The lines by warmth, topic and language."""
    return packaged_toml(__package__, "lines.toml")


@dataclass(frozen=True)
class Topic:
    key: str  # in lines.toml
    brief: str  # for a model
    quote: str  # the person's own words that it goes back to
    tender: bool  # their need comes before the companion's mood
    serious: bool
    values: dict[str, str]
    subject: Subject | None = None  # what a model's draft has to name

    def lines(self, language: Language, *, cool: bool, ask: bool, seed: str) -> list[str]:
        """Every line that suits, in an order of this occasion's own."""
        shelf = shelves()["cool" if cool and self.key in shelves()["cool"] else "warm"]
        lines = [line.format(**self.values) for line in shelf[self.key][language]]
        if not ask:
            stated = [line for line in lines if "?" not in line and "？" not in line]
            lines = stated or [_STATED(language, **self.values)]
        Random(seed).shuffle(lines)
        return lines


def topic(occasion: Occasion, now: datetime, zone: tzinfo, language: Language) -> Topic:
    note, local = occasion.note, now.astimezone(zone)
    if isinstance(note, Plan):
        return _follow_up(occasion, note, now, zone, language)
    if isinstance(note, HardMoment):
        key = "serious" if note.serious else "hard"
        return Topic(key, f"{_BRIEFS[key]} {_ALWAYS}", "", True, note.serious, {})
    if isinstance(note, Yearly):
        key = "their birthday" if note.kind == "birthday" and note.whose else note.kind
        values = {"whose": _whose(note.whose, language)}
        return Topic(key, f"{_BRIEFS[key]} {_ALWAYS}", note.quote, key == "loss", False, values)
    if occasion.gentle:
        return Topic("gentle", f"{_BRIEFS['gentle']} {_ALWAYS}", "", True, False, {})
    key = "morning" if 4 <= local.hour < 12 else "afternoon" if 12 <= local.hour < 18 else "evening"
    return Topic(key, f"{_HELLO.format(key)} {_ALWAYS}", "", False, False, {})


def _whose(whose: str, language: Language) -> str:
    return whose if has_chinese(whose) == (language == "zh") else _SUBJECT_FREE(language)


def _follow_up(
    occasion: Occasion, plan: Plan, now: datetime, zone: tzinfo, language: Language
) -> Topic:
    subject, today = subjects()[plan.subject], now.astimezone(zone).date()
    template = _THEIR_THING if plan.whose else _THING
    thing = template(language, label=subject.label(language), whose=_whose(plan.whose, language))
    values = {"thing": thing, "day": day_name(plan.start.date(), today, language)}
    when = day_name(plan.start.date(), today, "en")
    if plan.timed:
        when = moment(instant(plan.start, zone), now, zone, "en")
    what = f"The {subject.name} that they told you of"
    if occasion.reason == "before":
        brief = f"{what} is {when}. {_MANNERS[subject.manner]}, and name it."
    else:
        ask = "Ask softly how they are" if subject.manner == "loss" else "Ask how it went"
        brief = f"{what} was {when}. {ask}, and name it. You don't know the outcome."
    tender = subject.manner in ("worry", "loss")
    key = f"{occasion.reason} {subject.manner}"
    return Topic(key, f"{brief} {_ALWAYS}", plan.quote, tender, False, values, subject)
