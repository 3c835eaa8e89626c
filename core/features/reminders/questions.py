"""Asking what an unclear time means, and taking in the answer."""

import re
from datetime import datetime, tzinfo

from core.features.reminders.request import Draft, read
from core.language.catalogue import Language, Text
from core.language.dates.describe import day_name
from core.language.dates.find import answer
from core.language.dates.parts import Parts
from core.language.dates.resolve import (
    MAX_YEARS,
    MIN_REPEAT_MINUTES,
    Doubt,
    Unclear,
    guess,
    resolve,
)
from core.language.dates.schedule import Schedule
from core.language.text import fold

QUESTIONS: dict[Doubt, Text] = {
    "when": Text("When should I remind you?"),
    "what_time": Text("At what time?"),
    "which_day": Text("On which day?"),
    "either": Text("Do you mean {first} or {second}?"),
    "past": Text("That time has already passed. When should I remind you?"),
    "no_such": Text("There's no such date or time. When should I remind you?"),
    "too_far": Text("I can look up to {years} years ahead. When should I remind you?").filled(
        years=MAX_YEARS
    ),
    "too_often": Text(
        "I can repeat a reminder at most every {minutes} minutes. How often should it be?"
    ).filled(minutes=MIN_REPEAT_MINUTES),
    "lunar": Text("I don't know the lunar calendar. Which date is that in the Western one?"),
}
_TASK = re.compile(r"(?:to|about) \w")
_RANK = re.compile(r"(?:the )?(?:(first|former)|second|latter)(?: one)?|(第一个|前者)|第二个|后者")


class Open(Exception):
    """One of a draft's times is unclear."""

    def __init__(self, index: int, unclear: Unclear) -> None:
        super().__init__(unclear.doubt)
        self.index, self.unclear = index, unclear


def settle(draft: Draft, now: datetime, zone: tzinfo) -> list[Schedule]:
    schedules = []
    for index, parts in enumerate(draft.times):
        try:
            schedules.append(resolve(parts, now, zone))
        except Unclear as unclear:
            raise Open(index, unclear) from None
    return schedules


def choices(unclear: Unclear, now: datetime, zone: tzinfo, language: Language) -> dict[str, str]:
    """Each reading as it is shown, and the answer that picks it."""
    options, today = unclear.options, now.astimezone(zone).date()
    if len({option.hour for option in options}) > 1:
        clocks = sorted(f"{option.hour:02}:{option.minute:02}" for option in options)
        return dict(zip(clocks, clocks, strict=True))
    ends = (
        Parts(year=o.year, month=o.month, day=o.day, hour=23, minute=59, exact=True)
        for o in options
    )
    days = sorted(found.start.date() for parts in ends if (found := guess(parts, now, zone)))
    return {day_name(day, today, language): day.isoformat() for day in days}


def _with_task(draft: Draft, more: Draft, text: str) -> Draft | None:
    """Someone who said only "remind me" may give the task next, with or without its time."""
    if more.what and more.times != (Parts(),):
        return Draft(what=more.what, times=tuple(map(draft.times[0].corrected, more.times)))
    return Draft(what=more.what, times=draft.times) if _TASK.match(fold(text)) else None


def answered(draft: Draft, text: str, now: datetime, zone: tzinfo) -> Draft | None:
    """The draft with ``text`` taken in, or None if that isn't about the time."""
    index, picks = 0, []
    try:
        settle(draft, now, zone)
    except Open as open_:
        index, picks = open_.index, list(choices(open_.unclear, now, zone, "en").values())
    if len(picks) == 2 and (rank := _RANK.fullmatch(fold(text).strip(" .!。"))):
        text = picks[0] if rank[1] or rank[2] else picks[1]
    parts, several = draft.times[index], read(text)
    if len(several.times) > 1 and not several.what:
        return Draft(what=draft.what, times=tuple(map(parts.corrected, several.times)))
    if (said := answer(text)) is None:
        return None if draft.what else _with_task(draft, several, text)
    if picks and said.tomorrow:  # Said again, it can only be the one that was shown as tomorrow.
        said = said.but(tomorrow=False)
    if said.every:
        parts = parts.but(interval=1)
    if said.hour is not None and said.exact:
        parts = parts.but(part=None)
    times = list(draft.times)
    times[index] = parts.corrected(said)
    return Draft(what=draft.what, times=tuple(times))
