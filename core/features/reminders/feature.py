"""Where reminders join the engine, and the job that rings one. No gate or quiet hour holds it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from sqlmodel import Session

from core.delivery.messages import LATE_AFTER
from core.features.access.permissions import accounts_on, may_write_to
from core.features.reminders import changing, groups, listing, saving, setting, stored, writing
from core.features.reminders.commands import COMMANDS
from core.features.reminders.stored import Reminder
from core.language.catalogue import Text, shipped
from core.language.dates.describe import moment
from core.language.dates.schedule import Schedule
from core.render.directive import Directive
from core.routing.route import Route
from core.store.tables import Due
from core.turn.commit import commit_said
from core.turn.context import TurnContext
from core.turn.features import Commit, Feature, Job, Services
from core.turn.initiative import Purpose, write_first
from core.turn.loading import conversation_of
from core.turn.tact import is_cool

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
    services: Services, context: TurnContext, reminder: Reminder, directive: Directive
) -> tuple[str, ...]:
    """The mood picks the frame. The person's own words are never trimmed."""
    language, what = context.language, reminder.what
    frame = _PLAIN if is_cool(directive) or directive.serious else services.rng.choice(_WARM)
    line = frame(language, what=what) if what else _WORDLESS(language)
    if not shipped(language):  # A frame in English would mean nothing to them.
        line = f"⏰ {what}".strip()
    if reminder.name:
        line = _FOR(language, name=reminder.name, line=line)
    return (line,)


async def _is_wanted(services: Services, context: TurnContext) -> bool:
    """Whether they are still let in there. If only a role could do that, Discord is asked."""
    run, chat, person = services.store.run, context.chat, context.person.id

    async def with_roles(roles: Sequence[str]) -> bool:
        return await run(lambda s: may_write_to(s, services.config, chat, person, roles))

    if await with_roles(()):
        return True
    for account in (
        await run(lambda s: accounts_on(s, chat.platform, person)) if chat.server else ()
    ):
        now = await services.platforms[chat.platform].membership(chat.server, account.user)
        if await with_roles(now.roles if now else (account.roles or {}).get(chat.server, ())):
            return True
    return False


async def _ring(services: Services, context: TurnContext, job: Due) -> Commit:
    reminder = Reminder.model_validate(job.payload)
    due_at = reminder.schedule.first(context.zone)
    current = await services.store.run(lambda s: conversation_of(s, services, context.chat))
    # They have changed persona or time zone since it was planned.
    if current.id != context.conversation.id or due_at > context.now:
        moved = replace(context, conversation=current)
        return lambda session: stored.plan(session, moved, reminder, job.key, None)

    # However many were missed, one late message is sent, whether Linger or the platform was down.
    rest = reminder.schedule.after(context.now, context.zone)
    if not await _is_wanted(services, context):
        return partial(_plan_next, context, job, reminder, rest)  # They may be let in again.
    if context.chat.group and rest and (reminder.rung or groups.is_frequent(reminder.schedule)):
        reminder = reminder.model_copy(update={"rung": reminder.rung + 1})
        rest = rest if reminder.rung < groups.FREQUENT_RINGS else None

    composed = reminder.composed and saving.may_compose(context)
    words = partial(_words, services, context, reminder)
    plain = Purpose("reminder", _ROUTE, words, uses_model=False)
    late = context.now - due_at > LATE_AFTER
    purpose = replace(
        writing.purpose(context, reminder) if composed else plain,
        expires_at=rest.first(context.zone) if rest else None,
        if_late="" if late else _HELD_UP(context.language),
    )
    outcome = await write_first(services, context, purpose)
    if late:
        when = moment(due_at, context.now, context.zone, context.language)
        *earlier, last = outcome.bubbles
        bubbles = (*earlier, f"{last}\n{_LATE(context.language, moment=when)}")
        outcome = replace(outcome, bubbles=bubbles, voiced=None)

    def commit(session: Session) -> None:
        if context.chat.reachable:
            commit_said(session, services, context, outcome)
            if not composed:
                stored.note_ring(session, context, job)
        _plan_next(context, job, reminder, rest, session)

    return commit


def _plan_next(
    context: TurnContext, job: Due, reminder: Reminder, rest: Schedule | None, session: Session
) -> None:
    if rest:
        again = reminder.model_copy(update={"schedule": rest})
        stored.plan(session, context, again, job.key, job.turn_id)


async def _let_go(*_: object) -> None:
    """It can no longer be restored or snoozed. The row's removal is the whole job."""


FEATURE = Feature(
    commands=COMMANDS,
    requests={
        "remind": setting.set_new,
        "write_to_me": setting.set_new,
        "change_reminder": changing.change,
        "cancel_reminder": listing.cancel,
        "list_reminders": listing.show,
    },
    agenda=stored.agenda,
    zone_changed=stored.rezone,
    jobs={
        stored.KIND: Job(_ring),
        stored.CANCELLED: Job(_let_go, background=True),
        stored.RUNG: Job(_let_go, background=True),
    },
)
