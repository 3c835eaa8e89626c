"""Reminders in a group: how often one member's may ring, and a moderator's view of them all."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import islice

from sqlmodel import Session, col, select

from core.features.reminders import stored
from core.features.reminders.questions import line
from core.features.reminders.stored import Reminder, ReminderEntry
from core.language.catalogue import Text
from core.language.dates.schedule import Schedule, wall_clock
from core.store.tables import Chat, Due
from core.turn.context import TurnContext
from core.turn.features import CommandContext
from core.turn.outcome import Reply
from core.understanding.agenda import Agenda, AgendaItem
from core.understanding.local.requests.reminders_matching import matching, numbers, terms
from core.understanding.reading import Request

DAILY_RINGS = 10  # of one member's reminders, in a whole group or server
FREQUENT_RINGS = 6  # A reminder that would ring more often than this in a day rings this often.
MOST_LISTED = 100

_LIST = Text(
    "The reminders in this group or server:\n{lines}\nTo cancel one: /remind cancel {number}"
)
_CANCELLED = Text("Cancelled: {lines}")
_ALL_SURE = Text("Cancel all {count} reminders in this group or server, whoever set them?")
_FOR, _THERE = Text("{name}: {line}"), Text("{line}, in {place}")


def _rings_a_day(schedule: Schedule) -> int:
    """On its busiest day, as far as it takes to tell."""
    rings = islice(schedule.walls(schedule.start), 8 * FREQUENT_RINGS)
    return max(Counter(each.date() for each in rings).values(), default=1)


def is_frequent(schedule: Schedule) -> bool:
    return _rings_a_day(schedule) > FREQUENT_RINGS


def ring_too_often(session: Session, chat: Chat, theirs: Sequence[ReminderEntry]) -> bool:
    here = set(session.exec(select(Chat.id).where(*chat.neighbours)))
    rings = (_rings_a_day(each.reminder.schedule) for each in theirs if each.chat_id in here)
    return sum(min(each, FREQUENT_RINGS) for each in rings) > DAILY_RINGS


def moderate(
    session: Session, call: CommandContext, agenda: Agenda, request: Request, *, confirmed: bool
) -> Reply | None:
    """List or cancel for a moderator. None if it concerns nobody's reminders but their own.

    Their own come first, so that a number means the same here and in plain words.
    """
    context, language = call.context, call.context.language
    every = select(Due, Chat).join(Chat).where(*context.chat.neighbours, Due.kind == stored.KIND)
    # Not by when they ring, or the numbers would change between the list and the cancellation.
    found = session.exec(every.order_by(col(Due.turn_id).nulls_first(), col(Due.key))).all()
    elsewhere = {row.key: chat for row, chat in found if chat.id != context.chat.id}
    own = {item.key: number for number, item in enumerate(agenda.reminders)}
    rows = [row for row, _ in found]
    rows.sort(key=lambda row: (own.get(row.key, len(own)), row.key in elsewhere))
    if len(rows) == len(own):
        return None
    if request.do == "list_reminders":
        lines = (
            f"{n}. {_line(call, row, elsewhere)}" for n, row in enumerate(rows[:MOST_LISTED], 1)
        )
        return call.say(_LIST, lines="\n".join(lines), number=len(own) + 1)
    if request.do != "cancel_reminder":
        return None
    if request.kind == "everything" and not confirmed:
        return call.ask_first(_ALL_SURE(language, count=len(rows)), "cancel all")
    going = rows
    if request.kind != "everything":
        going = _meant(context, agenda, request, rows, elsewhere)
    if all(row.key in own for row in going):
        return None
    cancelled = "\n".join(_line(call, row, elsewhere) for row in going[:MOST_LISTED])
    for row in going:
        stored.withdraw(row, context.now, call.turn_id)
    return call.say(_CANCELLED, lines=cancelled)


def _meant(
    context: TurnContext,
    agenda: Agenda,
    request: Request,
    rows: list[Due],
    elsewhere: Collection[str],
) -> list[Due]:
    """By their numbers, which must all exist, or by words that fit only one in this chat."""
    words = request.text or ""
    if chosen := [request.number] if request.number is not None else numbers(words):
        exist = all(0 < each <= len(rows) for each in chosen)
        return [rows[each - 1] for each in sorted(set(chosen))] if exist else []
    items = [
        AgendaItem(row.key, row.payload["what"], wall_clock(row.at, context.zone), None)
        for row in rows
        if row.key not in elsewhere
    ]
    fitting = matching(words, agenda, tuple(items)) if terms(words) else []
    return [row for row in rows if len(fitting) == 1 and row.key == fitting[0].key]


def _line(call: CommandContext, row: Due, elsewhere: Mapping[str, Chat]) -> str:
    context, language = call.context, call.context.language
    reminder, there = Reminder.model_validate(row.payload), elsewhere.get(row.key)
    if there and there.server:  # Whoever reads this may not be let into that channel.
        reminder = reminder.model_copy(update={"what": ""})
    told = _FOR(language, name=reminder.name or "?", line=line(context, reminder))
    return _THERE(language, line=told, place=call.link_to(there)) if there else told
