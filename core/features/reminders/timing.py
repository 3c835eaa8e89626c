"""Which of the times in a request say when to remind."""

import re

from core.language.dates.find import Mention
from core.language.dates.parts import CLOCK_FIELDS, DAY_FIELDS, Parts

_BELONGS_TO_TASK = re.compile(r"\b(?:for|about|is|are|was|until|till|before|after|by|of|due) $")
_AND = re.compile(r" ?(?:,? ?and|,|&|和|、|跟|还有) ?")
_NEW_SENTENCE = re.compile(r"[.!?] |[。\n]")


def choose(
    times: list[Mention], folded: str, asks: re.Match[str]
) -> tuple[list[Mention], list[Parts]]:
    """The mentions that say when to remind. Others belong to what the reminder is about."""
    if not times:
        return [], [Parts()]

    def distance(time: Mention) -> int:
        return max(time.start - asks.end(), asks.start() - time.end, 0)

    definite = [time for time in times if time.parts.given.keys() != {"vague"}] or times
    lead = min(definite, key=distance)
    if distance(lead) > 2 and lead.start > asks.start() and folded.isascii():
        free = [t for t in definite if not _BELONGS_TO_TASK.search(folded[: t.start][-10:])]
        lead = (free or definite)[-1]
    for earlier in reversed(definite):  # "at 8am and 8pm" is led by the first
        if earlier.end <= lead.start and _AND.fullmatch(folded, earlier.end, lead.start):
            lead = earlier if _alike(earlier.parts, lead.parts) else lead
    used, parts, further = [lead], lead.parts, []
    for other in definite:
        if other is lead:
            continue
        if _alike(parts, other.parts) and _AND.fullmatch(folded[used[-1].end : other.start]):
            further.append(other.parts)
        elif _completes(parts, other, folded, asks):
            parts = Parts(**(other.parts.given | parts.given))
        else:
            continue
        used.append(other)
    return used, spread([parts, *further])


def spread(times: list[Parts]) -> list[Parts]:
    """In a list of times, what is said of the first or the last holds for them all."""
    shared = times[-1].given | times[0].given
    if len({parts.hour for parts in times}) > 1 and all(parts.hour is not None for parts in times):
        shared = {name: shared[name] for name in shared.keys() - CLOCK_FIELDS - {"part"}}
    if times[0].names_day and times[-1].names_day and not any(parts.day for parts in times):
        shared = {name: shared[name] for name in shared.keys() - DAY_FIELDS}
    return [Parts(**(shared | parts.given)) for parts in times]


def _alike(one: Parts, other: Parts) -> bool:
    return None not in (one.hour, other.hour) or None not in (one.day, other.day)


def _completes(parts: Parts, other: Mention, folded: str, asks: re.Match[str]) -> bool:
    """Whether ``other`` supplies what ``parts`` lacks: "tomorrow to call Mum at five"."""
    new, before = other.parts, folded[: other.start]
    if parts.seconds is not None or new.seconds is not None:
        return False
    if new.given.keys() <= {"lasting_days", "ends"}:
        return parts.every is not None
    if not parts.names_day and not parts.names_time:
        return True
    if new.given.keys() <= {"early"}:
        return True
    if _NEW_SENTENCE.search(folded, asks.end(), other.start):
        return False
    if new.every and not parts.names_day:
        return not (new.names_time and parts.names_time)
    if _BELONGS_TO_TASK.search(before[-10:]) or folded.startswith("的", other.end):
        return False
    if new.names_day:
        last = not folded[other.end :].strip(" .!?。")
        near = other.end <= asks.start() and asks.start() - other.end <= 1
        return not parts.names_day and not (new.names_time and parts.names_time) and (last or near)
    return parts.hour is None and (new.part is None or parts.part is None)
