"""Standing wishes as facts. Each fills a slot, so that its opposite supersedes it."""

from collections.abc import Iterable, Sequence
from datetime import date

from core.features.memory.extraction import key
from core.features.memory.facts import Claim
from core.features.memory.terms import is_character, terms
from core.language.dates.days import Days
from core.language.patterns import lines
from core.language.statements import Clause, clauses
from core.language.text import fold, has_chinese
from core.routing.route import Preferences
from core.understanding.local.requests.memory_wishes import wishes_in
from core.understanding.reading import Request

LONGEST_WISH, LONGEST_NAME = 300, 30
LIFTED = "lifted"  # the value of a boundary that has been taken back

_PET_NAME = "answer:pet_name"
# The slots and values are a stored format.
_SETTINGS: dict[str | None, tuple[str, str]] = {
    "no_questions": ("answer:questions", "no"),
    "questions": ("answer:questions", "yes"),
    "no_advice": ("answer:advice", "no"),
    "advice": ("answer:advice", "yes"),
    "no_emoji": ("answer:emoji", "no"),
    "emoji": ("answer:emoji", "yes"),
    "brief": ("answer:brief", "yes"),
    "longer": ("answer:brief", "no"),
    "no_pet_name": (_PET_NAME, ""),
}
_BOUNDARIES: dict[str | None, str] = {"avoid_subject": "off", "allow_subject": LIFTED}


def wished(request: Request, today: date, until: date | None) -> list[Claim]:
    """The facts that an ``instruct`` comes to.

    One request may hold several wishes, as "no emoji, all lowercase" does. Each is kept apart, so
    that taking one back leaves the others.
    """
    quote, text = request.quote.strip(), (request.text or "").strip()
    wording = _wording(quote, text)
    if not 0 < len(wording) <= LONGEST_WISH:
        return []
    parts = [part for part in by_rule(wording, today) if part.kind not in (None, "language")]
    if not any(request.kind in (part.kind, None) for part in parts):
        parts = [request.model_copy(update={"quote": wording})]
    elif rest := _rest(wording, parts, text):
        parts.append(Request(do="instruct", quote=rest))
    elif len(parts) == 1 and request.kind == "avoid_subject":
        # Its text is only the subject, which doesn't show what else in the quotation is wished.
        parts = [parts[0].model_copy(update={"quote": wording})]
    about = Days(today, until) if until else None
    return [_claim(part).model_copy(update={"words": quote, "about": about}) for part in parts]


def length_wish(length: str, said: str) -> Claim:
    value = {"short": "yes", "long": "no"}.get(length, "")
    return Claim(kind="answer", slot="answer:brief", value=value, text=said, words=said)


def by_rule(text: str, today: date) -> list[Request]:
    return [wish for clause in clauses(text) for wish in wishes_in(clause, today)]


def lifting(claim: Claim, held: Iterable[Claim]) -> Claim | None:
    """A permission that ends every boundary on its subject. None if there is none to end."""
    subject = set(terms(claim.subject))
    ends = tuple(
        each.slot
        for each in held
        if each.kind == "boundary" and each.value != LIFTED
        if each.slot == claim.slot or (subject and subject <= set(terms(each.text)))
    )
    return claim.model_copy(update={"ends": ends}) if ends else None


def preferences(held: Iterable[Claim]) -> Preferences:
    values = {claim.slot: claim.value for claim in held}
    return Preferences(
        questions=values.get("answer:questions") != "no",
        advice=values.get("answer:advice") != "no",
        emoji=values.get("answer:emoji") != "no",
        brief=values.get("answer:brief") == "yes",
        lengthy=values.get("answer:brief") == "no",
        pet_name=values.get(_PET_NAME) or None,
    )


def is_for_the_writer(claim: Claim) -> bool:
    """An accepted pet name isn't: the renderer gives it out, where romance is allowed."""
    return claim.kind == "answer" and not (claim.slot == _PET_NAME and claim.value)


def _wording(quote: str, text: str) -> str:
    """Their own words, with the reader's beside them where those don't say what is wished."""
    if len(quote) > LONGEST_WISH:
        return text
    meant, both = set(terms(text)), f"{quote} ({text})"
    adds = len(meant - set(terms(quote))) > len(meant) / 2
    return both if adds and len(both) <= LONGEST_WISH and not by_rule(quote, date.min) else quote


def _rest(wording: str, parts: Sequence[Request], text: str) -> str:
    """What else the request wishes for, beside the parts that code enforces."""
    taken = {part.quote for part in parts}
    others = (each.words for each in clauses(wording) if each.words not in taken)
    meant = set(terms(text or wording))
    return ", ".join(
        words
        for words in others
        if meant & set(terms(words)) or any(wishes_in(Clause(words, fold(words)), date.min))
    )


def _claim(wish: Request) -> Claim:
    said, named = wish.quote, (wish.text or "").strip()
    if wish.kind in _BOUNDARIES and named:
        slot, value = f"boundary:{key(named)}", _BOUNDARIES[wish.kind]
        subject = fold(named)
        return Claim(
            kind="boundary", slot=slot, value=value, text=said, words=said, subject=subject
        )
    if wish.kind == "pet_name" and 0 < len(named) <= LONGEST_NAME:
        slot, value = _PET_NAME, named
    else:
        slot, value = _SETTINGS.get(wish.kind) or (f"answer:about:{_topic(said)}", fold(said))
    return Claim(kind="answer", slot=slot, value=value, text=said, words=said)


def _topic(wish: str) -> str:
    """The same for "stop swearing" and "you can swear"."""
    idle = terms(" ".join(lines("memory_wishes.not_the_topic")))
    units = (term for term in terms(wish) if is_character(term) or not has_chinese(term))
    return " ".join(term for term in units if term not in idle) or fold(wish)
