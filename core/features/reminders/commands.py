"""/remind. Its words are read by the same rules, and done by the same handlers, as plain ones."""

from sqlmodel import Session

from core.features.reminders import groups, stored
from core.language.answers import without_confirmation
from core.language.catalogue import Text
from core.turn.act import load_agenda, run_requests
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply
from core.understanding.local.requests.reminders import find

_ALL_SURE = Text("Cancel all {count} of your reminders?")
_ALL_GONE = Text("All {count} reminders are cancelled.")


def _remind(session: Session, call: CommandContext) -> Reply:
    agenda = load_agenda(session, call.services, call.context)
    args, confirmed = without_confirmation(call.args)
    requests = find(f"/remind {args}", agenda)
    if call.moderator and call.context.chat.group:
        sure = confirmed or call.confirmed
        if reply := groups.moderate(session, call, agenda, requests[0], confirmed=sure):
            return reply
    keys = tuple(item.key for item in agenda.reminders)
    if requests[0].kind == "everything" and len(keys) > 1:
        if not (confirmed or call.confirmed):
            return call.ask_first(_ALL_SURE(call.context.language, count=len(keys)), "cancel all")
        stored.remove(session, call.context, keys, call.turn_id)
        return call.say(_ALL_GONE, count=len(keys))
    if confirmed and requests[0].do != "cancel_reminder":  # It is part of the task.
        requests = find(f"/remind {call.args}", agenda)
    return run_requests(session, call, requests)


COMMANDS = (
    Command(
        "remind",
        Text("Set, list or cancel reminders"),
        _remind,
        usage="WHEN WHAT | list | move N to WHEN | cancel N",
        moderated=True,
        undoable=True,
    ),
)
