"""Setting a reminder, a timer, a snooze, or a message that a person asks for."""

from collections.abc import Sequence

from sqlmodel import Session, select

from core.features.reminders import stored, targets
from core.features.reminders.questions import ask_when
from core.features.reminders.saving import (
    is_among,
    may_compose,
    new_entry,
    put,
    schedules_of,
    unlikeness,
)
from core.features.reminders.stored import Reminder, ReminderChange
from core.language.dates.resolve import Unclear
from core.language.text import clean, fold
from core.store.tables import Message
from core.turn.actions import Action
from core.turn.features import RequestContext
from core.understanding.agenda import Agenda
from core.understanding.local.requests.reminders_existing import just_rang
from core.understanding.local.requests.reminders_matching import rule
from core.understanding.local.requests.reminders_replies import SETS
from core.understanding.reading import Request


def set_new(session: Session, call: RequestContext) -> Action | None:
    """The handler of ``remind`` and ``write_to_me``."""
    context = call.context
    request, replaced = _completed(call)
    earlier = stored.set_in(session, context.person.id, call.edits) if call.edits else []
    if call.edits and not earlier and stored.was_withdrawn(session, context.person.id, call.edits):
        return None  # What they said later outranks an edit of what they said first.
    try:
        schedules = schedules_of(request, context)
    except Unclear as unclear:
        if call.edits and not earlier and unclear.doubt == "past":
            return None  # It has rung.
        return ask_when(call, request, unclear.doubt, replaced or tuple(e.key for e in earlier))
    what, composed = request.text or "", request.do == "write_to_me" and may_compose(context)
    wanted = [Reminder(what=what, schedule=each, composed=composed) for each in schedules]
    if earlier:
        taken = {key for c in targets.changes_before(call) for key in (*c.removes, *c.keeps)}
        left = [entry for entry in earlier if entry.key not in taken]
        left.sort(key=lambda entry: unlikeness(entry.reminder, wanted[0], context))
        replaced = tuple(entry.key for entry in left[: len(wanted)])
        if all(is_among(each, left, context) for each in wanted):
            # Nothing is said or done, but the message's other requests mustn't replace it.
            return Action("done", apply=ReminderChange(context, keeps=replaced))
    return put(session, call, request, [new_entry(context, each) for each in wanted], replaced)


def left_behind(
    session: Session, agenda: Agenda, edited: Message, actions: Sequence[Action]
) -> list[Request]:
    """An offer to cancel what a message set, if its edit no longer seems to ask for that."""
    if edited.person_id is None or edited.turn_id is None:
        return []
    said = select(Message.id).where(Message.turn_id == edited.turn_id, Message.role == "person")
    if len(session.exec(said).all()) > 1 or any(each.status == "asked" for each in actions):
        return []  # Another message of the burst may have set it, or there is a question already.
    changes = [each.apply for each in actions if isinstance(each.apply, ReminderChange)]
    left = {entry.key for entry in stored.set_in(session, edited.person_id, edited.turn_id)}
    left -= {key for change in changes for key in (*change.removes, *change.keeps)}
    numbers = (n for n, item in enumerate(agenda.reminders, 1) if item.key in left)
    return [Request(do="cancel_reminder", number=n, doubt="whether") for n in numbers][:1]


def _completed(call: RequestContext) -> tuple[Request, tuple[str, ...]]:
    """The request with what it leaves to be understood, and the keys of what it replaces."""
    request, rang, quote = call.request, call.agenda.rang, fold(call.request.quote)
    text, repeat, keys = clean(request.text or ""), request.repeat, ()
    is_timer = rule("timer_word").search(quote) and not rule("snooze_word").search(quote)
    asked = None if is_timer else targets.open_question(call, *SETS)
    if asked and asked.request and (not text or fold(text) == fold(asked.request.text or "")):
        earlier = asked.request
        if earlier.doubt not in ("too_often", "odd_repeat"):
            repeat = repeat or earlier.repeat
        filled = {"do": earlier.do, "text": earlier.text, "repeat": repeat}
        return request.model_copy(update=filled), asked.keys
    if rang and request.do == "remind" and not is_timer:
        snoozes = rule("snooze_word").search(quote)
        if not text and (snoozes or just_rang(call.agenda)):
            text = rang.text
        if snoozes and text == rang.text and repeat == rang.repeat:
            repeat = None  # A snooze rings once, and the series goes on as it was.
    return request.model_copy(update={"text": text or None, "repeat": repeat}), keys
