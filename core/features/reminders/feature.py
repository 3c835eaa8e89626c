"""The job that rings a reminder. No gate holds it, and no model words it."""

from dataclasses import replace
from datetime import datetime
from functools import partial

from sqlmodel import Session

from core.delivery.messages import LATE_AFTER
from core.features.checkins.writing import is_cool
from core.features.reminders import stored
from core.features.reminders.commands import COMMANDS
from core.features.reminders.stored import Reminder
from core.language.catalogue import Text
from core.language.dates.describe import moment
from core.render.directive import Directive
from core.routing.route import Route
from core.store.tables import Due
from core.turn.commit import commit_said
from core.turn.context import TurnContext, conversation_of
from core.turn.features import Commit, Feature, Job
from core.turn.initiative import Purpose, write_first
from core.turn.services import Services

_ROUTE = Route(name="light_companion", rule="reminder")
_PLAIN = Text("Reminder: {what}")
_WARM = (
    Text("Here's your reminder: {what}"),
    Text("You asked me to remind you: {what}"),
    Text("It's time for your reminder: {what}"),
)
_WORDLESS = Text("Here's the reminder you asked for.")
_LATE = Text("Sorry, this is late: it was due {moment}.")
_HELD_UP = Text("Sorry, this is late: I couldn't reach you in time.")
_FOR = Text("{name}: {line}")


def _words(
    services: Services,
    context: TurnContext,
    reminder: Reminder,
    due_at: datetime,
    directive: Directive,
) -> tuple[str, ...]:
    """The mood picks the frame. The person's own words are never trimmed."""
    language, what = context.language, reminder.what
    frame = _PLAIN if is_cool(directive) or directive.serious else services.rng.choice(_WARM)
    line = frame(language, what=what) if what else _WORDLESS(language)
    if reminder.name:
        line = _FOR(language, name=reminder.name, line=line)
    if context.now - due_at > LATE_AFTER:
        line += "\n" + _LATE(language, moment=moment(due_at, context.now, context.zone, language))
    return (line,)


async def _ring(services: Services, context: TurnContext, job: Due) -> Commit:
    reminder = Reminder.model_validate(job.payload)
    due_at = reminder.schedule.first(context.zone)
    current = await services.store.run(lambda s: conversation_of(s, services, context.chat))
    if (
        current.id != context.conversation.id or due_at > context.now
    ):  # a new persona, or a new zone
        moved = replace(context, conversation=current)
        return lambda session: stored.add(session, moved, reminder, key=job.key)

    # One late word is enough, whether it was Linger that was down or the platform.
    rest = reminder.schedule.after(context.now, context.zone)
    purpose = Purpose(
        "reminder",
        _ROUTE,
        partial(_words, services, context, reminder, due_at),
        uses_model=False,
        expires_at=rest.first(context.zone) if rest else None,
        if_late="" if context.now - due_at > LATE_AFTER else _HELD_UP(context.language),
    )
    outcome = await write_first(services, context, purpose)

    def commit(session: Session) -> None:
        if context.chat.reachable:
            commit_said(session, services, context, outcome)
        if rest:
            again = reminder.model_copy(update={"schedule": rest})
            stored.add(session, context, again, key=job.key, turn_id=job.turn_id)

    return commit


async def _let_go(*_: object) -> None:
    """A cancelled reminder can no longer be restored. The row's removal is the whole job."""


FEATURE = Feature(
    commands=COMMANDS,
    zone_changed=stored.rezone,
    jobs={stored.KIND: Job(_ring), stored.CANCELLED: Job(_let_go, background=True)},
)
