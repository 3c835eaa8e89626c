"""Listing and cancelling reminders."""

import secrets
from dataclasses import replace
from datetime import datetime

from sqlmodel import Session

from core.features.reminders import targets
from core.features.reminders.questions import NONE, ask_when, ask_which, line, numbered
from core.features.reminders.stored import ReminderChange, ReminderEntry
from core.language.catalogue import Text
from core.language.dates.describe import day_name
from core.language.dates.resolve import MAX_YEARS
from core.language.dates.written import read_moment
from core.turn.actions import Action
from core.turn.features import RequestContext
from core.turn.outcome import Reply
from core.understanding.agenda import Question
from core.understanding.local.requests import reminders_existing
from core.understanding.local.requests.reminders_matching import is_everything, numbers
from core.understanding.local.requests.reminders_replies import SETS

_HOW = Text("Try “remind me tomorrow at 5pm to call Mum”, or /remind every Monday 9:00 stand-up.")
_LIST = Text("Your reminders ({zone}):\n{lines}\nTo cancel one: /remind cancel 1")
# A group isn't told anyone's time zone.
_LIST_HERE = Text("Your reminders in this group:\n{lines}\nTo cancel one: /remind cancel 1")
_CANCELLED = Text("Cancelled: {lines}")
_SKIPPED = Text("I'll skip {day}. The rest stays: {line}")
_NOT_THAT_DAY = Text("There is none to skip for {day}, so it stays: {line}")
_DROPPED = Text("All right, nothing is changed.")


def show(session: Session, call: RequestContext) -> Action:
    """The handler of ``list_reminders``. It shows what earlier requests in the message leave."""
    context, language = call.context, call.context.language
    shown = targets.listed(session, call)
    shown += [entry for change in targets.changes_before(call) for entry in change.adds]
    shown = [entry for entry in shown if entry.key not in targets.removed_before(call)]
    shown.sort(key=lambda entry: entry.reminder.schedule.first(context.zone))
    if not shown:
        text = f"{NONE(language)}\n{_HOW(language)}"
        return Action("done", "They are being told that they have no reminders.", Reply(text))
    heading = _LIST_HERE if context.chat.group else _LIST
    text = heading(language, zone=context.zone.key, lines=numbered(context, shown))
    follows = Question(request=call.request, keys=tuple(entry.key for entry in shown))
    note = f"They are being shown the list of their {len(shown)} reminders; don't repeat it."
    return Action("done", note, Reply(text, asks=follows))


def cancel(session: Session, call: RequestContext) -> Action | None:
    """The handler of ``cancel_reminder``."""
    context, request = call.context, call.request
    shown, everything = targets.listed(session, call), _means_everything(call)
    if everything and len(shown) > 1:
        note = "Nothing is cancelled yet: they are being asked to confirm that all should go."
        return Action("asked", note, command="/remind cancel all")
    unnamed = request.number is None and not request.text and not everything
    # "Never mind", said to a question, is about that question.
    if unnamed and targets.open_question(call, *SETS, "change_reminder", "cancel_reminder"):
        note = "They dropped their request, so no reminder was set, changed or cancelled."
        return Action("done", note, Reply(_DROPPED(context.language)))

    keys = [entry.key for entry in shown] if everything else targets.meant(call, request.text)
    found = [entry for entry in shown if entry.key in keys]
    together = numbers(request.text or "") or (unnamed and reminders_existing.just_set(call.agenda))
    if not found or (len(found) > 1 and not together):
        return ask_which(call, shown, found=bool(found) or unnamed)
    if request.doubt:
        return ask_when(call, request, request.doubt, (found[0].key,))
    if not (found := [entry for entry in found if entry.key not in targets.removed_before(call)]):
        return None
    if len(found) == 1 and found[0].reminder.schedule.repeat and request.at:
        return _skip(call, found[0])
    text = _CANCELLED(context.language, lines="\n".join(line(context, e.reminder) for e in found))
    note = "; ".join(line(context, entry.reminder, "en")[:200] for entry in found)
    apply = ReminderChange(context, removes=tuple(entry.key for entry in found))
    return Action(
        "done", f"Cancelled, and being confirmed to them: {note}.", Reply(text), apply=apply
    )


def _skip(call: RequestContext, entry: ReminderEntry) -> Action:
    """One day of a series is left out, and the rest goes on."""
    context, schedule = call.context, entry.reminder.schedule
    said = read_moment(call.request.at, None, context.zone)
    today = context.now.astimezone(context.zone).date()
    day = said.date() if isinstance(said, datetime) else said
    if day is None or abs(day.year - today.year) > MAX_YEARS:
        whole = call.request.model_copy(update={"at": None, "doubt": "whether"})
        return ask_when(call, whole, "whether", (entry.key,))
    when = day_name(day, today, context.language)
    if not schedule.falls_on(day, context.zone):
        text = _NOT_THAT_DAY(context.language, day=when, line=line(context, entry.reminder))
        return Action("refused", "It doesn't ring that day, so nothing was changed.", Reply(text))
    adds, text = [], _CANCELLED(context.language, lines=line(context, entry.reminder))
    if rest := schedule.skipping(day, context.zone):
        reminder = entry.reminder.model_copy(update={"schedule": rest})
        adds = [replace(entry, key=secrets.token_hex(6), reminder=reminder)]
        text = _SKIPPED(context.language, day=when, line=line(context, reminder))
    note = f"A repeating reminder is left out on {day} only, which is being confirmed to them."
    apply = ReminderChange(context, (entry.key,), tuple(adds))
    return Action("done", note, Reply(text), apply=apply)


def _means_everything(call: RequestContext) -> bool:
    """A model may say so in ``text``, or only in its quotation, or number them one by one."""
    request = call.request
    quoted = reminders_existing.cancel(request.quote, call.agenda)
    by_kind = any(each.kind == "everything" for each in (request, *quoted))
    return by_kind or (request.number is None and is_everything(request.text or ""))
