"""Which reminders a request is about."""

from sqlmodel import Session

from core.features.reminders import stored
from core.features.reminders.stored import ReminderChange, ReminderEntry
from core.turn.features import RequestContext
from core.understanding.agenda import Question
from core.understanding.local.requests.reminders_existing import just_rang, just_set
from core.understanding.local.requests.reminders_matching import matching, numbers, terms


def listed(session: Session, call: RequestContext) -> list[ReminderEntry]:
    """The agenda's reminders, in its order. One that has rung since it was read is left out."""
    by_key = {entry.key: entry for entry in stored.entries(session, call.context.person.id)}
    return [by_key[item.key] for item in call.agenda.reminders if item.key in by_key]


def changes_before(call: RequestContext) -> list[ReminderChange]:
    """What earlier requests in the same message will do."""
    return [action.apply for _, action in call.before if isinstance(action.apply, ReminderChange)]


def removed_before(call: RequestContext) -> set[str]:
    return {key for change in changes_before(call) for key in change.removes}


def open_question(call: RequestContext, *about: str) -> Question | None:
    """The question that awaits an answer, if it is about a request of one of these names."""
    asked = call.agenda.question
    return asked if asked and asked.text and asked.request and asked.request.do in about else None


def meant(call: RequestContext, words: str | None) -> list[str]:
    """The keys of those that the request may mean: by its number, by ``words``, or by context."""
    agenda, number = call.agenda, call.request.number
    keys = [item.key for item in agenda.reminders]
    if chosen := [number] if number is not None else numbers(words or ""):
        return [keys[each - 1] for each in chosen if 0 < each <= len(keys)]
    if words and terms(words):
        return [item.key for item in matching(words, agenda, agenda.reminders)]
    if recent := just_set(agenda):
        return [keys[each - 1] for each in recent]
    if rang := just_rang(agenda):
        return [rang.key] if rang.key in keys else []
    return keys
