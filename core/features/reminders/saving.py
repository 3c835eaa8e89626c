"""What setting and changing a reminder share: limits, duplicates, and the confirmation."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

from sqlmodel import Session

from core.features.reminders import groups, stored, targets
from core.features.reminders.questions import line
from core.features.reminders.stored import (
    MAX_LENGTH,
    MAX_REMINDERS,
    Reminder,
    ReminderChange,
    ReminderEntry,
)
from core.language.catalogue import Text
from core.language.dates.describe import describe
from core.language.dates.resolve import Unclear
from core.language.dates.schedule import Schedule
from core.language.dates.written import read_schedules
from core.language.text import fold
from core.turn.actions import Action
from core.turn.context import TurnContext
from core.turn.features import RequestContext
from core.turn.notices import zone_hint
from core.turn.outcome import Reply
from core.understanding.agenda import Question
from core.understanding.reading import Request

CORRECTION_STANDS = timedelta(minutes=10)
_SAME_MOMENT = timedelta(seconds=30)  # an edited countdown is read again from a moment before

_SET = Text("I'll remind you {when}: {what}")
_SET_WORDLESS = Text("I'll remind you {when}.")
_WILL_WRITE = Text("I'll write to you {when}.")
_ON = Text("on {when}")
_REPLACES = Text("That replaces: {lines}")
_ONLY_A_REMINDER = Text("Here I can only do that as a plain reminder.")
_ZONE = Text("Times are in {zone}.")
_IN_A_GROUP = Text("That's by your own clock, and everyone here will see it.")
_SEEN_BY_ALL = Text("Everyone here will see it.")
_STOPS = Text("In a group, one as frequent as that stops after {count} times.")
_TOO_OFTEN = Text(
    "In a group each member can have {limit} reminders, and one that repeats counts for each time "
    "in a day. Cancel one first, or ask me in private."
)
_TOO_LONG = Text("That's too long for a reminder: the limit is {limit} characters. Nothing is set.")
_TOO_MANY = Text("You can have up to {limit} reminders. Cancel one first; /remind lists them.")


def may_compose(context: TurnContext) -> bool:
    """The companion writes first in its own words only to an adult, in private."""
    return not (context.chat.group or context.person.minor)


def schedules_of(request: Request, context: TurnContext) -> list[Schedule]:
    if request.doubt:
        raise Unclear(request.doubt)
    return read_schedules(request.at, request.zone, request.repeat, context.now, context.zone)


def new_entry(context: TurnContext, reminder: Reminder) -> ReminderEntry:
    return ReminderEntry(secrets.token_hex(6), reminder, context.chat.id, context.conversation.id)


def unlikeness(one: Reminder, other: Reminder, context: TurnContext) -> tuple[bool, timedelta]:
    apart = one.schedule.first(context.zone) - other.schedule.first(context.zone)
    return fold(one.what) != fold(other.what), abs(apart)


def is_same(one: Reminder, other: Reminder, context: TurnContext) -> bool:
    alike = (one.composed, one.schedule.repeat) == (other.composed, other.schedule.repeat)
    reworded, apart = unlikeness(one, other, context)
    return alike and not reworded and apart < _SAME_MOMENT


def is_among(wanted: Reminder, entries: Sequence[ReminderEntry], context: TurnContext) -> bool:
    return any(is_same(wanted, entry.reminder, context) for entry in entries)


def put(
    session: Session,
    call: RequestContext,
    request: Request,
    wanted: Sequence[ReminderEntry],
    replaced: tuple[str, ...],
) -> Action | None:
    """Add these in place of those, within the limit, and confirm it."""
    context, before = call.context, targets.changes_before(call)
    if any(len(entry.reminder.what) > MAX_LENGTH for entry in wanted):
        return _refused(context, _TOO_LONG.filled(limit=MAX_LENGTH), "its text is too long")
    earlier = [entry for each in before for entry in each.adds]
    if all(is_among(entry.reminder, earlier, context) for entry in wanted) and not replaced:
        return None
    gone = {*replaced, *targets.removed_before(call)}
    existing = stored.entries(session, context.person.id)
    others = [entry for entry in existing if entry.key not in gone] + earlier
    keys, adds = [entry.key for entry in earlier], []
    for entry in wanted:  # Asking twice for the same thing rings once.
        here = (each for each in others if each.chat_id == entry.chat_id)
        twin = next((e for e in here if is_same(e.reminder, entry.reminder, context)), None)
        keys.append((twin or entry).key)
        adds += [] if twin else [entry]
    if len(others) + len(adds) > MAX_REMINDERS:
        return _refused(context, _TOO_MANY.filled(limit=MAX_REMINDERS), "they have too many")
    grows = context.chat.group and adds
    if grows and groups.ring_too_often(session, context.chat, [*others, *adds]):
        too_often = _TOO_OFTEN.filled(limit=groups.DAILY_RINGS)
        return _refused(context, too_often, "they have too many in this group")

    lines = [_confirmation(context, entry.reminder) for entry in wanted]
    note = "; ".join(line(context, entry.reminder, "en")[:200] for entry in wanted)
    note = f"{'Changed to' if replaced else 'Set'}, and being confirmed to them: {note}."
    old = [e.reminder for e in existing if e.key in replaced]
    if old := [each for each in old if not is_among(each, wanted, context)]:
        lines.append(_REPLACES(context.language, lines="; ".join(line(context, e) for e in old)))
    if call.request.do == "write_to_me" and not may_compose(context):
        lines.append(_ONLY_A_REMINDER(context.language))
        note += " It is a plain reminder: you can't write first here."
    if context.chat.group and any(groups.is_frequent(e.reminder.schedule) for e in wanted):
        lines.append(_STOPS(context.language, count=groups.FREQUENT_RINGS))
        note += f" In a group it stops after ringing {groups.FREQUENT_RINGS} times."
    lines.append(_small_print(context))
    follows = Question(request=request, keys=tuple(keys), stands=CORRECTION_STANDS)
    apply = ReminderChange(context, replaced, tuple(adds))
    return Action("done", note, Reply("\n".join(lines), asks=follows), apply=apply)


def _confirmation(context: TurnContext, reminder: Reminder) -> str:
    language = context.language
    when = describe(reminder.schedule, context.now, context.zone, language)
    when = _ON(language, when=when) if when[0].isupper() else when  # as "Friday" is
    frame = _WILL_WRITE if reminder.composed else _SET if reminder.what else _SET_WORDLESS
    return frame(language, when=when, what=reminder.what)


def _small_print(context: TurnContext) -> str:
    """A group isn't told anyone's time zone."""
    language, hint = context.language, zone_hint(context)
    if context.chat.group:
        return _SEEN_BY_ALL(language) + hint if hint else _IN_A_GROUP(language)
    return hint.strip() or _ZONE(language, zone=context.zone.key)


def _refused(context: TurnContext, text: Text, reason: str) -> Action:
    return Action(
        "refused", f"No reminder was set or changed: {reason}.", Reply(text(context.language))
    )
