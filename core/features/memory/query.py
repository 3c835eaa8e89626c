"""What a message is looking for: its subject, whose words, and from when."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from core.features.memory.terms import terms
from core.history import Role
from core.language.catalogue import SOURCE, languages
from core.language.dates.days import Days, days, without_times
from core.language.patterns import Pattern, table
from core.language.text import fold, has_chinese

MAX_CHARACTERS, MAX_TERMS = 600, 40

_REMEMBERS = Pattern("memory_search.remembers")
_ABOUT_SELF = Pattern("memory_search.about_self")
_ASKS = Pattern("memory_search.asks")
_WHEN = Pattern("memory_search.asks_when")
_PAST = Pattern("memory_search.past")
_MY_WORDS = Pattern("memory_search.my_words")
_YOUR_WORDS = Pattern("memory_search.your_words")
_NOT_THE_SUBJECT = Pattern("memory_search.not_the_subject")


@dataclass(frozen=True)
class Query:
    text: str  # as it is given to the encoder
    terms: tuple[str, ...]
    days: Days | None = None
    speakers: frozenset[str] = frozenset()  # those that it names
    role: Role | None = None  # whose words it is after, going by "I" and "you"
    asks: bool = False
    tests_memory: bool = False  # so that having nothing to say must be owned up to
    wants_time: bool = False
    wants_past: bool = False  # so that what has since changed is of interest too
    lead_up: tuple[str, ...] = ()  # terms of what they said just before, which "it" may stand for


def parse(text: str, today: date, speakers: Mapping[str, Role] | None = None) -> Query:
    text = text if len(text) <= MAX_CHARACTERS else text[-MAX_CHARACTERS:]
    folded = fold(text)
    asks = _asks(folded)
    subject, remembers = _REMEMBERS.compiled.subn(" ", folded)
    tests_memory = (asks or bool(remembers)) and is_memory_test(text)
    role: Role | None = "person" if _MY_WORDS.search(folded) else None
    if _YOUR_WORDS.search(folded):
        role = "companion"
    if remembers:  # Otherwise every remark about remembering is close to it in meaning.
        text = subject.strip() or text
    named = set()
    for speaker in speakers or ():
        subject, found = _name_pattern(speaker).subn(" ", subject)
        if found:
            named.add(speaker)
            # People tell of themselves in the first person, so that is the form to look for.
            text = _name_pattern(speaker).sub(_in_first_person, text)
    span = days(folded, today) if asks or tests_memory else None
    subject = without_times(subject) if span or not asks else subject
    words = terms(_paraphrased(_NOT_THE_SUBJECT.sub(" ", subject)))
    return Query(
        text,
        tuple(dict.fromkeys(words))[:MAX_TERMS],
        span,
        frozenset(named),
        role,
        asks or tests_memory,
        tests_memory,
        wants_time=_WHEN.search(folded) is not None,
        wants_past=_PAST.search(folded) is not None,
    )


def is_memory_test(text: str) -> bool:
    """Whether it speaks of remembering, or asks something about its own writer."""
    folded = fold(text[-MAX_CHARACTERS:])
    about_self = _ABOUT_SELF.search(folded) is not None
    return _REMEMBERS.compiled.search(folded) is not None or (about_self and _asks(folded))


def _asks(folded: str) -> bool:
    return "?" in folded or _ASKS.search(folded) is not None


def _paraphrased(subject: str) -> str:
    for language in languages():
        for phrase, word in table("memory_search", language).get("paraphrases", {}).items():
            subject = subject.replace(phrase, word)
    return subject


def _in_first_person(name: re.Match[str]) -> str:
    return str(table("memory_search", SOURCE)["own_possessive" if name[1] else "own_name"])


def _name_pattern(speaker: str) -> re.Pattern[str]:
    name = fold(speaker)
    if has_chinese(name) or not name.split():
        return re.compile(f"{re.escape(name) or '(?!)'}()")
    forms = f"{re.escape(name)}|{re.escape(name.split()[0])}"
    possessive = table("memory_search", SOURCE)["possessive_ending"]
    return re.compile(rf"(?<![a-z])(?:{forms})(?![a-z])({possessive})?", re.IGNORECASE)
