"""The requests in a message, as far as rules can find them."""

from collections.abc import Sequence

from core.understanding.agenda import Agenda
from core.understanding.local.requests import (
    answers,
    contact,
    drafts,
    look_up,
    memory,
    plans,
    reminders,
    story,
)
from core.understanding.reading import Request

RULES = (
    reminders.find,
    memory.find,
    drafts.find,
    contact.find,
    plans.find,
    look_up.find,
    story.find,
)


def find_requests(
    messages: Sequence[str], agenda: Agenda, *, questioned: bool = False
) -> tuple[Request, ...]:
    """In one person's messages in a row. Only the first can answer a question of yes or no."""
    if not messages:
        return ()
    answer = tuple(answers.find(messages[0], agenda.question, questioned=questioned))
    rest = messages[1:] if answer and answer[0].text != "unsure" else messages
    found = [request for text in rest for request in _in(text, agenda)]
    if len(rest) > 1 and any(request.doubt for request in found):
        # "Remind me to call Mum", and then "at five", is one request in two messages.
        together = _in("\n".join(rest), agenda)
        if len(together) >= len(found) and not any(request.doubt for request in together):
            found = together
    return (*answer, *found)


def _in(text: str, agenda: Agenda) -> list[Request]:
    return [request for find in RULES for request in find(text, agenda)]
