"""What is kept when someone asks for it, and what is kept of a message that no reader has seen."""

from datetime import date

from core.features.memory.extraction import extract, to_remember
from core.features.memory.facts import Claim
from core.features.memory.terms import terms
from core.features.memory.wishes import by_rule, wished
from core.language.catalogue import Text
from core.safety.screen import screen
from core.understanding.local.requests.memory import requests_in
from core.understanding.reading import Request

LONGEST = 400

WHAT = Text("What should I remember? For example: /remember I take my tea black")
TOO_LONG = Text("That's too long for one memory: the limit is {limit} characters.")
NOT_THAT = Text("That isn't something I'll keep, but we can talk about it.")


def refusal(text: str) -> Text | None:
    """Why ``text`` can't be kept, if it can't."""
    if not text:
        return WHAT
    if len(text) > LONGEST:
        return TOO_LONG.filled(limit=LONGEST)
    return None if screen(text).action == "allow" else NOT_THAT


def remembered(text: str, today: date) -> list[Claim]:
    """A wish that someone asks to have remembered, as in "/remember no emoji", is a wish."""
    wishes = [claim for wish in by_rule(text, today) for claim in _wished(wish, today)]
    if wishes and set(terms(text)) <= set(terms(" ".join(claim.text for claim in wishes))):
        return wishes
    return [*wishes, *to_remember(text, today)]


def without_a_reading(text: str, today: date) -> list[Claim]:
    """The facts, wishes and notes in an imported message, by the local rules."""
    claims = extract(text, today)
    for request in requests_in(text, today):
        if request.do == "instruct":
            claims += _wished(request, today)
        elif request.do == "remember" and request.text and not refusal(request.text):
            claims += remembered(request.text, today)
    return list({claim.slot: claim for claim in claims}.values())


def _wished(wish: Request, today: date) -> list[Claim]:
    return wished(wish, today, today if wish.at else None)
