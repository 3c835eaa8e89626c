"""Moving or rewording a reminder."""

import secrets
from dataclasses import replace
from datetime import date, datetime

from sqlmodel import Session

from core.features.reminders import stored, targets
from core.features.reminders.questions import ask_when, ask_which
from core.features.reminders.saving import is_same, new_entry, put, schedules_of
from core.features.reminders.setting import set_new
from core.language.dates.find import aligned, mentions
from core.language.dates.resolve import Unclear
from core.language.dates.schedule import Schedule, wall_clock
from core.language.dates.written import read_moment, write_schedule
from core.language.text import clean, fold
from core.turn.actions import Action
from core.turn.context import TurnContext
from core.turn.features import RequestContext
from core.understanding.local.requests.reminders_existing import just_rang
from core.understanding.local.requests.reminders_matching import matching, rule, terms
from core.understanding.local.requests.reminders_replies import SETS
from core.understanding.reading import Request


def change(session: Session, call: RequestContext) -> Action | None:
    """The handler of ``change_reminder``. What the request leaves out stays as it is."""
    context, request = call.context, _with_time_asked_for(call)
    words = clean(request.text or "")
    answers_when = not words and targets.open_question(call, *SETS)
    if request.number is None and (answers_when or _is_snooze(call, words)):
        again = request.model_copy(update={"do": "remind", "text": None})
        return set_new(session, replace(call, request=again))
    shown, keys = targets.listed(session, call), targets.meant(call, words)
    timed = any((request.at, request.repeat, request.parts, request.doubt))
    if request.number is None and call.edits and (not words or not keys):
        keys = [each.key for each in stored.set_in(session, context.person.id, call.edits)]
    elif request.number is None and not keys and not timed and _just_set_by(call):
        keys = targets.meant(call, None)  # "Make that: call Dad" gives only the new words.
    found = [entry for entry in shown if entry.key in keys]
    if len(found) != 1:
        return ask_which(replace(call, request=request), shown, found=bool(found))
    (entry,) = found
    if entry.key in targets.removed_before(call):
        return None
    rang, old = call.agenda.rang, entry.reminder
    if rang and rang.key == entry.key and rule("snooze_word").search(fold(request.quote)):
        again = request.model_copy(update={"do": "remind", "text": rang.text, "number": None})
        return set_new(session, replace(call, request=again))

    what = _reworded(old.what, words, request, timed=timed)
    number = shown.index(entry) + 1
    request = request.model_copy(
        update={"number": number, "text": None if what == old.what else what}
    )
    try:
        if not timed and what == old.what:
            raise Unclear("when")
        schedules = _moved(old.schedule, request, context) if timed else [old.schedule]
    except Unclear as unclear:
        return ask_when(call, request, unclear.doubt, (entry.key,))
    wanted = [old.model_copy(update={"what": what, "schedule": each}) for each in schedules]
    if call.edits and all(is_same(each, old, context) for each in wanted):
        return None
    # It still rings where it was set, but words from one chat are never carried to another.
    stays = what == old.what or entry.chat_id == context.chat.id
    adds = [
        replace(entry, key=secrets.token_hex(6), reminder=each)
        if stays
        else new_entry(context, each.model_copy(update={"name": ""}))
        for each in wanted
    ]
    if first := _just_set_by(call):
        # So that "never mind" still takes back a new reminder whose time was then corrected.
        request = request.model_copy(update={"do": first.do})
    return put(session, call, request, adds, (entry.key,))


def _with_time_asked_for(call: RequestContext) -> Request:
    """An answer to "which one?" needn't say the new time again."""
    request, asked = call.request, targets.open_question(call, "change_reminder")
    if not asked or not asked.request or asked.request.number is not None:
        return request
    given = any((request.at, request.repeat, request.text, request.doubt))
    earlier = asked.request.model_dump(include={"at", "zone", "repeat"})
    return request if given else request.model_copy(update=earlier)


def _just_set_by(call: RequestContext) -> Request | None:
    asked = call.agenda.question
    request = asked.request if asked and not asked.text else None
    return request if request and request.do in SETS else None


def _is_snooze(call: RequestContext, words: str) -> bool:
    """One that has rung its last is no longer listed, so to move it is to set it again."""
    rang = call.agenda.rang
    if rang is None or any(item.key == rang.key for item in call.agenda.reminders):
        return False
    if not words:
        return not _just_set_by(call) and just_rang(call.agenda) is not None
    return bool(matching(words, call.agenda, (rang,))) and not targets.meant(call, words)


def _reworded(old: str, words: str, request: Request, *, timed: bool) -> str:
    """A model often gives ``text`` only to say which reminder it means, in words of its own."""
    added, said = terms(words) - terms(old), terms(request.quote)
    if not added & said or rule("noun").search(fold(words)):
        return old
    if timed:
        return words if request.number is not None and added <= said else old
    # With a time in the quotation and none in the request, they meant a move that was unclear.
    rest = fold(request.quote).replace(fold(words), " ")
    return old if mentions(aligned(rest)) else words


def _moved(old: Schedule, request: Request, context: TurnContext) -> list[Schedule]:
    at, zone, rule = write_schedule(old)
    local = wall_clock(old.first(context.zone), context.zone)
    said = read_moment(request.at, None, context.zone)
    if isinstance(said, date) and not isinstance(said, datetime):
        at, zone = datetime.combine(said, local.time()).isoformat(), None
    elif request.at:
        at, zone = request.at, request.zone
    elif zone == "UTC":  # A countdown that is to repeat follows their own clock from now on.
        at, zone = local.isoformat(), None
    # "Move it to Tuesday": a rule that names one day takes the new one from ``at``.
    repeat, times = old.repeat, mentions(aligned(request.quote))
    new_day = request.at and times and (times[-1].parts.weekdays or times[-1].parts.day)
    if new_day and repeat and len(repeat.weekdays) <= 1 and not (repeat.nth or repeat.between):
        dayless = repeat.model_copy(update={"weekdays": (), "day": None, "month": None})
        rule = write_schedule(old.model_copy(update={"repeat": dayless}))[2]
    fields = {"at": at, "zone": zone, "repeat": request.repeat or rule}
    return schedules_of(request.model_copy(update=fields), context)
