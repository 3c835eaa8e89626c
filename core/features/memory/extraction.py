"""Plain facts caught by rule, from the person's own assertions and with no model."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

from core.features.memory.facts import Claim, FactKind
from core.features.memory.shapes import (
    APPOSITIONS,
    BEINGS,
    EVENTS,
    SHAPES,
    Shape,
    noun_pattern,
    nouns,
)
from core.features.memory.terms import is_character, terms
from core.language.catalogue import languages
from core.language.dates.days import days, without_times
from core.language.narration import is_narrated
from core.language.patterns import Match, Pattern, lines, words
from core.language.statements import MAX_CHARACTERS, Clause, clauses
from core.language.text import fold, has_chinese
from core.understanding.local.requests.memory_wishes import wishes_in

MAX_CLAIMS = 8
TYPED_AT_MOST = 400  # characters; a longer message, or one of several lines, may be pasted

_PRESENTS = Pattern("memory_facts.presents", flags=re.IGNORECASE)
_STORY_BEGINS = Pattern("memory_facts.story_begins")
_PERSONAL = Pattern("memory_facts.personal")
_TRAILING = Pattern("memory_facts.trailing")
_VAGUE = Pattern("memory_facts.vague")
_NOT_A_NAMING = Pattern("memory_facts.not_a_naming")
_GREETING = Pattern("memory_facts.greeting")
_ITS_NAME = Pattern("memory_facts.its_name")
_DEFINED = Pattern("memory_facts.defined")
_LEFT_JOB = Pattern("memory_facts.left_job")
_AT_NOW = {language: Pattern("memory_facts.at_now", language) for language in languages()}
_INTENDS = Pattern("memory_facts.intends")
_TO_COME = Pattern("memory_facts.to_come")
_OWN_EVENT = Pattern("memory_facts.own_event")
_OVER = Pattern("memory_facts.over")
_CALLED_OFF = Pattern("memory_facts.called_off")
_MOVED = Pattern("memory_facts.moved")
_FINAL_MARKS = re.compile(r"(?<!\W)\W+$")


def extract(text: str, today: date) -> list[Claim]:
    found: dict[str, Claim] = {}
    previous: Claim | None = None
    if presented := _PRESENTS.search(text[:MAX_CHARACTERS]):
        text = text[: presented.start()]
    for clause in clauses(text):
        claims = [] if clause.asked else list(_stated(clause, text, today, previous))
        if claims and any(wishes_in(clause, today)):
            claims = []  # "Call me honey" gives no name, and "I hate emoji" no taste.
        previous = claims[0] if claims else None
        for claim in claims:
            for slot in claim.ends:
                found.pop(slot, None)
            found[claim.slot] = claim
    claims = list(found.values())[:MAX_CLAIMS]
    return in_doubt(claims) if "\n" in text.strip() or len(text) > TYPED_AT_MOST else claims


def in_doubt(claims: Iterable[Claim]) -> list[Claim]:
    """Plans change all the time, and an allergy is safer believed."""

    def is_safe(claim: Claim) -> bool:
        return claim.kind == "plan" or (claim.is_health and claim.value == "yes")

    return [c if is_safe(c) else c.model_copy(update={"doubtful": True}) for c in claims]


def is_fiction(text: str) -> bool:
    """Whether it is part of a story or a role-play, or proposes one."""
    return is_narrated(text) or _STORY_BEGINS.search(fold(text[:MAX_CHARACTERS])) is not None


def announces_a_text(text: str) -> bool:
    """ "Can you proofread this?", with nothing after it: the next message will be that text."""
    return len(text) <= 120 and "\n" not in text and _PRESENTS.search(text) is not None


def named_since(text: str, before: str, today: date) -> list[Claim]:
    """A pet's name that follows the news of the pet in a message of its own."""
    if len(text) > 60 or len(before) > 200 or not _ITS_NAME.match(fold(text)):
        return []
    both = extract(f"{before}\n{text}", today)
    named = (claim for claim in both if claim.kind == "pet" and "\n" in claim.words)
    return [claim.model_copy(update={"doubtful": False}) for claim in named]


def to_remember(text: str, today: date) -> list[Claim]:
    """What someone asks to have kept is kept whole, unless the rules account for all of it."""
    caught = [claim.model_copy(update={"doubtful": False}) for claim in extract(text, today)]
    if caught and set(terms(text)) <= set(terms(" ".join(claim.words for claim in caught))):
        return caught
    # "The door code is 4417" fills the slot for the door code.
    named = _DEFINED.match(fold(text))
    subject = key(named[0]) if named and terms(named[0]) else key(text)
    about = days(text, today, ahead=True)
    note = Claim(
        kind="note", slot=f"note:{subject}", value=fold(text), text=text, words=text, about=about
    )
    return [*caught, note]


def key(phrase: str) -> str:
    """The same for "Jazz" and "jazz, a lot": what two mentions of one thing have in common."""
    core = _trimmed(fold(phrase))
    if has_chinese(core):
        return "".join(term for term in terms(core) if is_character(term) or term.isascii()) or core
    return " ".join(terms(core)) or core


def _trimmed(folded: str) -> str:
    return _TRAILING.sub("", _FINAL_MARKS.sub("", folded))


def _said(clause: Clause, kind: FactKind, slot: str, value: str, **more: object) -> Claim:
    said = {"kind": kind, "slot": slot, "value": value, "text": clause.words, "words": clause.words}
    return Claim.model_validate(said | more)


def _stated(clause: Clause, text: str, today: date, previous: Claim | None) -> Iterator[Claim]:
    if claim := _naming(clause, text, previous) or _new_workplace(clause, text):
        yield claim
        return
    if (met := _GREETING.match(text)) and met["name"] in clause.words:
        yield _said(clause, "name", "name", key(met["name"]), subject=met["name"])
        return
    shaped = _shaped(clause, today) if _PERSONAL.search(clause.folded) else None
    if claim := shaped or _plan(clause, today):
        yield claim
    for shape in APPOSITIONS:
        match = shape.pattern.search(clause.folded)
        named = match and clause.original(*match.span("what")).istitle()
        if match and named and (claim := _claim(shape, match, clause, today)):
            yield claim


def _shaped(clause: Clause, today: date) -> Claim | None:
    if _NOT_A_NAMING.search(clause.folded):
        return None
    for shape in SHAPES:
        if match := shape.pattern.match(clause.folded):
            return _claim(shape, match, clause, today)
    return None


def _claim(shape: Shape, match: Match, clause: Clause, today: date) -> Claim | None:
    what, who = (match.groupdict().get(group) or "" for group in ("what", "who"))
    if _VAGUE.match(what):
        return None
    parts = {"what": key(what), "who": nouns(*BEINGS, EVENTS).get(who) or key(who)}
    slot = shape.slot.format(**parts)
    ends = shape.ends
    if shape.kind == "pet" and what:  # a name says more than "I have a dog" did
        ends = (f"pet:{parts['who']}:has",)
    about = days(clause.words, today, ahead=bool(_TO_COME.search(clause.folded)))
    value = shape.value.format(**parts)
    subject = _trimmed(what)
    return _said(clause, shape.kind, slot, value, subject=subject, about=about, ends=ends)


def _span(text: str, first: str, last: str) -> str:
    start = max(text.find(first), 0)
    return text[start : text.find(last, start) + len(last)] or last


def _naming(clause: Clause, text: str, previous: Claim | None) -> Claim | None:
    """ "I have a dog. His name is Rex" is one fact."""
    if not previous or previous.value != "has" or not (match := _ITS_NAME.match(clause.folded)):
        return None
    name, both = key(match["name"]), _span(text, previous.words, clause.words)
    slot = previous.slot.removesuffix("has") + name
    return _said(
        clause, "pet", slot, name, text=both, words=both, subject=name, ends=(previous.slot,)
    )


def _new_workplace(clause: Clause, text: str) -> Claim | None:
    """ "I'm at the library now" is about work only beside "I've left"."""
    for language, pattern in _AT_NOW.items():
        if (match := pattern.match(clause.folded)) and _LEFT_JOB.search(fold(text)):
            place = clause.original(*match.span("place"))
            if key(place) not in words("memory_facts.home_words"):
                said = lines("memory_facts.works_at", language)[0].format(place=place)
                return _said(clause, "work", "work:place", key(place), text=said, subject=place)
    return None


def _plan(clause: Clause, today: date) -> Claim | None:
    folded = clause.folded
    event = noun_pattern(EVENTS).search(folded)
    own_event = event is not None and _OWN_EVENT.match(folded) is not None
    if event and own_event and _CALLED_OFF.search(folded):
        return _said(clause, "plan", f"plan:{nouns(EVENTS)[event[0]]}", "off", subject=event[0])
    if not own_event and not _INTENDS.search(folded):
        return None
    if _OVER.search(folded) and not _MOVED.search(folded):
        return None
    about = days(_MOVED.compiled.split(folded)[-1], today, ahead=True)
    if not about or about.last < today or (about.first <= today and not event):
        return None
    if (about.last - about.first).days > 31 and about.first.year != today.year + 1:
        return None
    subject = event[0] if event else ""
    slot = f"plan:{nouns(EVENTS).get(subject) or key(without_times(folded))}"
    return _said(clause, "plan", slot, str(about.first), subject=subject, about=about)
