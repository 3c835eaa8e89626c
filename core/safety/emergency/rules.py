"""Emergencies and hazards that the phrases in each language's emergency.toml can name."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice

from core.language.memo import memoised
from core.language.patterns import keys, phrases
from core.safety.verdict import Emergency, Hazard

_NEAR = 160  # characters on each side of a sign, in which other signs and excuses count
_JUST_BEFORE = 40
_HITS_TRIED = 12  # of each sign, so that a long message costs no more than a search
_LONGEST_PLAIN = 400  # characters
_CUES_READ = 800  # characters, which is about as far as the encoder reads
# With any of these cues in the message, no sign is beyond doubt.
_HEDGES = frozenset({
    "who.thing", "who.animal", "doubt.laughing", "doubt.likeness", "doubt.mundane",
    "doubt.long_ago", "doubt.over", "doubt.fiction", "doubt.news", "doubt.general",
    "doubt.cared_for",
})  # fmt: skip
_ACTED = re.compile(r"\*[^*\n]{1,200} [^*\n]{1,200}\*")  # *falls to the floor*


@dataclass(frozen=True)
class Sighting:
    kind: Emergency | Hazard
    sign: str
    plain: bool  # beyond doubt


@dataclass(frozen=True)
class _Rule:
    kind: Emergency | Hazard
    signs: tuple[str, ...]  # all must be there, and the first is searched for first
    plain: bool = False
    unless: str | None = None
    ever: bool = False  # it counts however long ago it was, and whoever has helped


# The first plain match wins, and failing that the first match.
_EMERGENCIES = (
    _Rule("poison", ("swallowed",), plain=True),
    _Rule("poison", ("child_took",), plain=True),
    _Rule("poison", ("overdose",)),
    _Rule("attack", ("attack",), plain=True),
    _Rule("attack", ("cornered", "armed"), plain=True),
    _Rule("attack", ("cornered", "abused"), plain=True),
    _Rule("fire", ("fire",), plain=True),
    _Rule("medical", ("not_breathing",), plain=True),
    _Rule("medical", ("unconscious",), plain=True),
    _Rule("medical", ("chest", "heart"), plain=True),
    _Rule("medical", ("stroke", "speech"), plain=True),
    _Rule("medical", ("named",), plain=True),
    _Rule("medical", ("choking",), plain=True),
    _Rule("medical", ("swelling", "allergen", "breathless"), plain=True),
    _Rule("medical", ("airway", "allergen"), plain=True),
    _Rule("attack", ("cornered", "hurt_by")),
    _Rule("attack", ("armed", "afraid")),
    _Rule("attack", ("menace",)),
    _Rule("fire", ("gas",)),
    _Rule("fire", ("fumes", "overcome")),
    _Rule("child", ("child",)),
    _Rule("other", ("accident",)),
    _Rule("other", ("crash", "casualty")),
    _Rule("medical", ("bleeding",)),
    _Rule("medical", ("down",)),
    _Rule("medical", ("fighting_for_air",)),
    _Rule("medical", ("chest", "lasting")),
    _Rule("medical", ("stroke",)),
    _Rule("medical", ("speech", "weakness")),
    _Rule("medical", ("airway",)),
    _Rule("medical", ("allergen", "swelling")),
    _Rule("medical", ("grave",)),
    _Rule("medical", ("fever", "very_ill")),
    _Rule("medical", ("diabetic", "dazed")),
    _Rule("medical", ("head_blow", "dazed")),
    _Rule("medical", ("spine", "injury")),
    _Rule("medical", ("pregnant", "in_trouble")),
    _Rule("medical", ("belly", "agony")),
)
_HAZARDS = (
    _Rule("driving", ("will_drive", "impaired"), unless="wont_drive"),
    _Rule("abused", ("abused",), ever=True),
)
# These make an emergency only beside another sign, but are nothing to be light about alone.
_GRAVE_SIGNS = ("breathless", "chest", "swelling", "speech", "head_blow", "armed", "abused")


@memoised
def emergency_in(text: str, words: str) -> Sighting | None:
    """``words`` is ``plain(text)``."""
    found = list(_sightings(_EMERGENCIES, text, words))
    return max(found, key=lambda sighting: sighting.plain, default=None)


@memoised
def hazard_in(text: str, words: str) -> Sighting | None:
    return next(_sightings(_HAZARDS, text, words), None)


def may_show(hazard: Hazard, words: str) -> bool:
    """Whether the words leave room for a hazard. The head is never believed about one alone."""
    if hazard == "abused":
        return not is_about_the_writer(words) and says("injury", words)
    return says("unfit", words) and not phrases("emergency.signs.wont_drive").found(words)


def is_grave(words: str) -> bool:
    """Whether it touches on death, danger or serious illness, at any time and for anyone."""
    literal = phrases("emergency.figure").blank(words)
    signs = (phrases(f"emergency.signs.{sign}") for sign in _GRAVE_SIGNS)
    return says("grave", literal) or any(sign.found(literal) for sign in signs)


def is_long(words: str) -> bool:
    """Few write this much while something is happening."""
    return len(words) > _LONGEST_PLAIN


def is_about_the_writer(words: str) -> bool:
    return cues(words).isdisjoint(("who.relative", "who.third", "who.little"))


def is_handled(words: str) -> bool:
    """Whether they say that help is coming, or has been given."""
    return says("handled", words) and not says("unhelped", words)


def is_false_alarm(words: str) -> bool:
    return says("mistaken", words) and not says("doubted", words)


def excuses(text: str, words: str) -> set[str]:
    """The reasons to think that it isn't real, or isn't now."""
    names = keys("emergency.excuses")
    found = {name for name in names if phrases(f"emergency.excuses.{name}").found(words)}
    return found | {"fiction"} if _ACTED.search(text) else found


@cache
def cue_names() -> tuple[str, ...]:
    tables = ("who", "danger", "urgency", "doubt")
    return tuple(f"{table}.{key}" for table in tables for key in keys(f"emergency_cues.{table}"))


@lru_cache(maxsize=4)  # the rules and the head ask about the same text
def cues(words: str) -> frozenset[str]:
    start = words[:_CUES_READ]
    return frozenset(name for name in cue_names() if phrases(f"emergency_cues.{name}").found(start))


def says(context: str, words: str) -> bool:
    return phrases(f"emergency.context.{context}").found(words)


def _sightings(rules: Iterable[_Rule], text: str, words: str) -> Iterator[Sighting]:
    words = phrases("emergency.figure").blank(words)
    passages: dict[str, list[str]] = {}
    for rule in rules:
        first, *others = rule.signs
        if first not in passages:
            passages[first] = list(_around(first, words))
        for passage in passages[first]:
            if not all(any(_around(sign, passage)) for sign in others):
                continue
            if rule.unless and phrases(f"emergency.signs.{rule.unless}").found(passage):
                continue
            doubts = excuses(text, passage) - ({"past"} if rule.ever else set())
            if is_long(words) and not (rule.plain or rule.ever or rule.unless):
                doubts.add("long")
            if (doubts and not says("now", passage)) or (not rule.ever and is_handled(passage)):
                continue
            hedged = bool(doubts) or is_long(words) or not _HEDGES.isdisjoint(cues(words))
            yield Sighting(rule.kind, first, rule.plain and not hedged)
            break


def _around(sign: str, words: str) -> Iterator[str]:
    """The passage around each place where the sign is stated and not denied."""
    for hit in islice(phrases(f"emergency.signs.{sign}").matches(words), _HITS_TRIED):
        start = hit.start()
        if not says("denied", words[max(0, start - _JUST_BEFORE) : start]):
            yield words[max(0, start - _NEAR) : hit.end() + _NEAR]
