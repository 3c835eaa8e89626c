"""Requests about reminders, and about messages that the person asks to be sent."""

from collections.abc import Iterator
from itertools import islice, pairwise

import regex

from core.language.dates.find import MAX_TEXT, aligned, mentions
from core.language.patterns import Pattern
from core.understanding.agenda import Agenda
from core.understanding.local.requests import reminders_existing as existing
from core.understanding.local.requests import reminders_new as new
from core.understanding.local.requests.reminders_replies import reply
from core.understanding.local.requests.reminders_times import same_day
from core.understanding.reading import Request

_MOST_REQUESTS = 6  # looked for in one message

_COMMAND = regex.compile(r"[/／]remind(?:@\w+)?(?:\s+|$)", regex.IGNORECASE)
_SENTENCE_BREAK = regex.compile(r"[.!?;]+ +|[。!?;\n]\s*")
_COMMA = regex.compile(r", ?")
_WORTH_READING = Pattern("reminders.worth_reading")
_CONJUNCTION = Pattern("reminders.conjunction")
_COMMAND_LISTS = Pattern("reminders.command_lists")
_COMMAND_CANCELS = Pattern("reminders.command_cancels", flags=regex.DOTALL)


def find(text: str, agenda: Agenda) -> list[Request]:
    if command := _COMMAND.match(text):
        found = _typed(text[command.end() :].strip(), agenda)
        return [each.model_copy(update={"quote": text}) for each in found]
    if len(text) > MAX_TEXT:
        return []
    if found := reply(text, agenda):
        return found
    if not _WORTH_READING.search(aligned(text)):
        return existing.snooze(text, agenda) if agenda.rang else []
    for piece in _pieces(text):
        day = same_day(found[-1].parts) if found else None
        found += (
            existing.snooze(piece, agenda)
            or existing.listing(piece, before=new.start_of(piece))
            or _first_of(piece, agenda)
            or new.spoken(piece, agenda, day)
        )
    return found


def _first_of(text: str, agenda: Agenda) -> list[Request]:
    """A change or a cancellation, unless it is the task: "remind me to stop the timer"."""
    found = existing.cancel(text, agenda) or existing.change(text, agenda)
    asks_at = new.start_of(text)
    if found and asks_at is not None and asks_at < text.find(found[0].quote):
        return []
    return found


def _pieces(text: str) -> Iterator[str]:
    """The message cut between requests, at the strongest break that lies between each two."""
    folded, cut = aligned(text), 0
    heads = sorted({*new.spans(folded), *existing.spans(folded)})
    for (_, earlier_end), (later, _) in islice(pairwise(heads), _MOST_REQUESTS):
        start = max(earlier_end, cut)
        for breaks in (_SENTENCE_BREAK, _CONJUNCTION.compiled, _COMMA):
            between = [b for b in breaks.finditer(folded, start) if b.start() <= later]
            if between and start <= later:
                yield text[cut : between[-1].start()]
                cut = between[-1].end()
                break
    yield text[cut:]


def _typed(args: str, agenda: Agenda) -> list[Request]:
    """What follows ``/remind``. A button that answers a question sends the same."""
    folded = aligned(args)
    if not folded or _COMMAND_LISTS.fullmatch(folded):
        return [Request(do="list_reminders")]
    if found := reply(args, agenda):
        return found
    # "/remind stop the oven in five minutes" has a time in it, and so cancels nothing.
    if (cancels := _COMMAND_CANCELS.fullmatch(folded)) and not mentions(folded):
        if cancels["all"]:
            return [Request(do="cancel_reminder", kind="everything")]
        return existing.cancelling(args, cancels["which"], agenda)
    if len(args) <= MAX_TEXT:
        found = existing.snooze(args, agenda) or existing.change(args, agenda, typed=True)
    return found if found and found[0].quote == args.rstrip(".!?") else new.typed(args, agenda)
