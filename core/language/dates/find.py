"""Finding the mentions of time in a message.

General date parsers guess on chat: to them "I may" is a month and "Friday at two" is February.
So phrases are matched here, by table, and the calendar is left to dateutil.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache

from core.language.dates import chinese, english
from core.language.dates.parts import (
    CLOCK_FIELDS,
    DAY_FIELDS,
    SECONDS,
    TICKING,
    Fields,
    Parts,
    Phrase,
)
from core.language.text import fold, has_chinese

MAX_TEXT = 2000  # characters searched; a plan is not buried deeper in a chat message than this
GAP = "\ufffc"  # stands where a mention was cut out

_Found = tuple[int, int, Fields]

_UNTIL = re.compile(r"(?:\b(?:until|till|through) |一?直到|(?<=[点半0])[到至])$")
_GLUE = re.compile(r"[ ,的在]{0,3}(?:(?:starting|beginning|from|on|of) ){0,2}(?:开始|起)?")
_TAKEN = "\x00"
# The hour hand needs a half of the day, and what the time is for often gives it.
_MORNING = re.compile(r"\b(?:wake|get up|breakfast|sunrise|morning)\b|起床|叫醒|早[餐饭操会]|晨")
_EVENING = re.compile(r"\b(?:dinner|supper|bed|sleep|evening|party)\b|晚[餐饭安会]|睡|下班")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    parts: Parts


def aligned(text: str) -> str:
    """Folded text of the same length, so that a match can be cut from the person's own words."""
    return "".join(map(_fold_character, text[:MAX_TEXT]))


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    return "\n" if character == "\n" else fold(character)[:1] or " "


def mentions(folded: str) -> list[Mention]:
    """Each run of neighbouring phrases that together name one time, in order."""
    runs = _runs(folded, sorted(_phrases(folded), key=lambda found: found[0]))
    if any("every" in said for _, _, said in runs):
        runs = _runs(folded, [_as_ending(folded, *run) for run in runs])
    found = [Mention(start, end, Parts.model_validate(said)) for start, end, said in runs]
    if has_chinese(folded):  # Chinese puts the month first, and reads 7:30 as written.
        return [Mention(m.start, m.end, _in_chinese(m.parts)) for m in found]
    return found


def _runs(folded: str, phrases: list[_Found]) -> list[_Found]:
    runs: list[_Found] = []
    for start, end, fields in phrases:
        if runs and _GLUE.fullmatch(folded, runs[-1][1], start) and _fits(runs[-1][2], fields):
            first, _, earlier = runs.pop()
            runs.append((first, end, _joined(earlier, fields)))
        else:
            runs.append((start, end, dict(fields)))
    return runs


def _as_ending(folded: str, start: int, end: int, said: Fields) -> _Found:
    """Where something repeats, "until Friday" is when it stops."""
    until = _UNTIL.search(folded, max(0, start - 8), start)
    if until is None:
        return start, end, said
    rate = {name: said[name] for name in ("every", "interval") if name in said}
    ends = Parts(**{name: value for name, value in said.items() if name not in rate})
    return until.start(), end, {**rate, "ends": ends}


def answer(text: str) -> Parts | None:
    """The time in a reply to "when?", where "7" or "pm" is enough and little else is said."""
    folded = aligned(text).strip(" .!?。~吧啊呀的")
    for phrase in (*english.ANSWERS, *chinese.ANSWERS):
        if (match := phrase.regex.fullmatch(folded)) and (fields := phrase.read(match)):
            return Parts.model_validate(fields)
    found = mentions(folded)
    if not found and (span := _BARE_SPAN.search(folded)):  # "20 mins" leaves out the "in"
        folded = f"{folded[: span.start()]}in {span[0]}" if span[0].isascii() else f"{folded}后"
        found = mentions(folded)
    if len(found) != 1:
        return None
    rest = folded[: found[0].start] + " " + folded[found[0].end :]
    return None if _FILLER.sub("", rest) else found[0].parts


_BARE_SPAN = re.compile(r"\b(?:half )?\w{1,9} ?(?:min(?:ute)?|hour|hr)s?$|(?:分钟|小时)$", re.ASCII)
_FILLER = re.compile(
    r"\b(?:oh|um+|hm+|ok(?:ay)?|yes|yeah|no|sorry|actually|maybe|please|pls|thanks|then|instead"
    r"|let'?s|say|do|go|with|make|change|move|it|that|to|i|meant?|how|what|about|is|would|be|works"
    r"|fine|good|great|the|one|at|on|in|for|remind|me|guess|think|around|like)\b"
    r"|那就|就|嗯|好的?|不对|不是|是|改[成到为]|换[成到]|还|可以|行|谢谢|提醒我|我说的"
    r"|[\W吧啊呀的在哦]"
)


def duration(text: str) -> timedelta | None:
    """The first length of time in ``text``, with or without "for" or "in": "20 min", 三天."""
    folded = aligned(text)
    for language, edge in ((english, r"\b"), (chinese, "")):
        if found := re.search(edge + language.SPAN, folded, re.ASCII):
            amount, unit = language.span(found[0])
            days = {"month": 30, "year": 365}.get(unit)
            seconds = amount * (days * SECONDS["day"] if days else SECONDS[unit])
            return timedelta(seconds=round(min(seconds, 1e11)))
    return None


def has_stray_time(rest: str) -> bool:
    """Whether the words left over beside a mention still look like part of a time.

    ``rest`` is the request with its mentions cut out, each replaced by ``GAP``: see ``without``.
    Where this is true the time was only partly understood, so ask and don't confirm it.
    """
    return re.search(rf"{GAP} ?(?:except|\d)|\d ?{GAP}", aligned(rest)) is not None


def without(text: str, found: Iterable[Mention]) -> str:
    """``text`` at the same length, with ``GAP`` in place of each character of these mentions."""
    for each in found:
        text = text[: each.start] + GAP * (each.end - each.start) + text[each.end :]
    return text


def with_context(parts: Parts, folded: str) -> Parts:
    """Settle "at 7" by what it is for, where that is waking up or dinner."""
    if parts.hour is None or parts.exact or parts.part or not 4 <= parts.hour <= 11:
        return parts
    morning, evening = _MORNING.search(folded), _EVENING.search(folded)
    if bool(morning) == bool(evening):
        return parts
    return parts.but(part="morning" if morning else "evening")


def _in_chinese(parts: Parts) -> Parts:
    if parts.hour is None:
        return parts.but(swappable=False)
    return parts.but(swappable=False, morning_from=min(parts.morning_from, 7))


def _phrases(folded: str) -> Iterator[_Found]:
    table: tuple[Phrase, ...] = english.NUMERIC
    tails: tuple[Phrase, ...] = english.TAILS
    if has_chinese(folded):
        table, tails = table + chinese.PHRASES, tails + chinese.TAILS
    left, ends = folded, []
    for phrase in table + english.PHRASES:
        for match in phrase.regex.finditer(left):
            if (fields := phrase.read(match)) is not None:
                left = _blank(left, match)
                ends.append(match.end())
                yield match.start(), match.end(), fields
    for end in ends:  # grows, so that one tail can follow another
        for phrase in tails:
            if (tail := phrase.regex.match(left, end)) and (said := phrase.read(tail)) is not None:
                left = _blank(left, tail)
                ends.append(tail.end())
                yield tail.start(), tail.end(), said
                break


def _blank(text: str, match: re.Match[str]) -> str:
    return text[: match.start()] + _TAKEN * len(match[0]) + text[match.end() :]


def _fits(earlier: Fields, later: Fields) -> bool:
    """Whether two phrases say different things, and so can be parts of one time."""
    names = earlier.keys() | later.keys()
    if "seconds" in names and names & (DAY_FIELDS | CLOCK_FIELDS):
        return False
    shared = (earlier.keys() & later.keys()) - {"morning_from", "vague"}
    if (earlier.get("every") in TICKING) != (later.get("every") in TICKING):
        shared -= {"every"}  # "every hour on weekdays"
    return all(earlier[name] == later[name] for name in shared) and "hour" not in shared


def _joined(earlier: Fields, later: Fields) -> dict[str, object]:
    both = {**earlier, **later}
    if earlier.get("every") in TICKING:
        both["every"] = earlier["every"]
    if "morning_from" in earlier and "morning_from" in later:
        both["morning_from"] = min(earlier["morning_from"], later["morning_from"])
    return both
