"""/remind. Its words are read by the same rules, and done by the same handlers, as plain ones."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from sqlmodel import Session

from core.features.reminders import stored
from core.language.answers import without_confirmation
from core.language.catalogue import Text
from core.language.dates.find import MAX_TEXT
from core.language.text import detect
from core.turn.act import load_agenda, run_requests
from core.turn.commands import Command, CommandContext
from core.turn.outcome import Reply
from core.understanding.agenda import Agenda
from core.understanding.local.requests.reminders import find
from core.understanding.local.requests.reminders_new import typed

_ALL_SURE = Text("Cancel all {count} of your reminders?")
_ALL_GONE = Text("All {count} reminders are cancelled.")
_PLAN = Text("I'm going to {what}")
_ANY_TIME = Agenda(datetime(2000, 1, 1, tzinfo=UTC), ZoneInfo("UTC"))


def _remind(session: Session, call: CommandContext) -> Reply:
    agenda = load_agenda(session, call.services, call.context)
    args, confirmed = without_confirmation(call.args)
    requests = find(f"/remind {args}", agenda)
    keys = tuple(item.key for item in agenda.reminders)
    if requests[0].kind == "everything" and len(keys) > 1:
        if not (confirmed or call.confirmed):
            return call.ask_first(_ALL_SURE(call.context.language, count=len(keys)), "cancel all")
        stored.remove(session, call.context, keys, call.turn_id)
        return call.say(_ALL_GONE, count=len(keys))
    if confirmed and requests[0].do != "cancel_reminder":  # It is part of the task.
        requests = find(f"/remind {call.args}", agenda)
    return run_requests(session, call, requests)


def as_plan(args: str) -> str:
    """The task of a reminder, as something that they have said they will do."""
    tasks = (request.text for request in typed(args[:MAX_TEXT], _ANY_TIME))
    return "\n".join(dict.fromkeys(_PLAN(detect(what), what=what) for what in tasks if what))


COMMANDS = (
    Command(
        "remind",
        Text("Set, list or cancel reminders"),
        _remind,
        usage="WHEN WHAT | list | cancel N",
        undoable=True,
        implies=as_plan,
    ),
)
