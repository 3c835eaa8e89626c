"""/checkins, /lookback and /quiet."""

from sqlmodel import Session

from core.features.checkins import notices, stored
from core.features.checkins.occasions import Reason
from core.features.checkins.quiet import QuietHours
from core.language.catalogue import Text
from core.language.dates.describe import moment
from core.language.patterns import words
from core.language.text import fold
from core.turn.features import Command, CommandContext
from core.turn.notices import zone_hint
from core.turn.outcome import Reply

_USAGE = Text("Send /checkins on or /checkins off.")
_LOOK_BACK_USAGE = Text("Send /lookback on or /lookback off.")
_NEXT = Text("Next: {moment} ({reason}).")
_HELD = Text("Held now by {gate}: {meaning}.")
_REASONS: dict[Reason, Text] = {
    "before": Text("something is coming up"),
    "after": Text("to ask how something went"),
    "hard_moment": Text("a hard moment last time"),
    "date": Text("a date that matters"),
    "week": Text("a look back at the week"),
    "apart": Text("a while apart"),
}
_QUIET = Text("Your quiet hours are {quiet} ({zone}). No check-ins come then; reminders still do.")
_NOT_QUIET = Text("You have no quiet hours, so a check-in can come at any time.")
_HOW_QUIET = Text(
    "To set them, give two different times, such as /quiet 22:00-09:00. For none, /quiet off."
)
_NOT_HOURS = Text("I can't read that as quiet hours.")


def _checkins(session: Session, call: CommandContext) -> Reply:
    context, on = call.context, notices.on_or_off(call.args)
    if call.args and on is None and fold(call.args) not in words("checkins.status"):
        return call.say(_USAGE)
    if context.person.minor:
        return call.say(notices.ADULTS_ONLY)
    if on is None:
        state = stored.state_of(session, context.person.id)
    else:
        state = stored.switch(session, context, on=on)
    quiet = stored.quiet_hours(state, context.config)
    off = notices.ONLY_LOOK_BACK if state.writes_first else notices.OFF
    text = notices.switched_on(context, quiet) if state.opted_in else off(context.language)
    return Reply(
        "\n".join([text, *(_status(session, call) if context.admin and on is None else ())])
    )


def _look_back(session: Session, call: CommandContext) -> Reply:
    context, on = call.context, notices.on_or_off(call.args)
    if call.args and on is None:
        return call.say(_LOOK_BACK_USAGE)
    if context.person.minor:
        return call.say(notices.ADULTS_ONLY)
    if on is not None:
        stored.switch_look_back(session, context, on=on)
    state = stored.state_of(session, context.person.id)
    if not state.contact.looks_back:
        return call.say(notices.LOOK_BACK_OFF)
    quiet = stored.quiet_hours(state, context.config)
    return Reply(notices.switched_on(context, quiet, look_back=True))


def _status(session: Session, call: CommandContext) -> list[str]:
    context, language = call.context, call.context.language
    status = stored.status(
        session, call.services, context.chat, context.person, context.conversation
    )
    lines = []
    if status.hold:
        gate = status.hold.gate
        lines.append(_HELD(language, gate=gate.name, meaning=gate.meaning(language)))
    if status.at and status.reason:
        at = moment(status.at, context.now, context.zone, language)
        lines.append(_NEXT(language, moment=at, reason=_REASONS[status.reason](language)))
    return lines


def _quiet(session: Session, call: CommandContext) -> Reply:
    context, language = call.context, call.context.language
    state = stored.state_of(session, context.person.id)
    if call.args:
        hours = QuietHours.parse(call.args)
        if hours is None:
            return Reply(f"{_NOT_HOURS(language)}\n{_HOW_QUIET(language)}")
        state.quiet = str(hours)
        session.add(state)
        stored.reconsider(session, call.services, context)
    hours = stored.quiet_hours(state, context.config)
    text = _NOT_QUIET(language)
    if hours:
        text = _QUIET(language, quiet=hours, zone=context.zone.key) + zone_hint(context)
    return Reply(text if call.args else f"{text}\n{_HOW_QUIET(language)}")


COMMANDS = (
    Command(
        "checkins",
        Text("Let me write first now and then, or not"),
        _checkins,
        usage="on|off",
        private=True,
    ),
    Command(
        "lookback",
        Text("A look back at your week, each Sunday"),
        _look_back,
        usage="on|off",
        private=True,
    ),
    Command(
        "quiet",
        Text("Hours when I never write first"),
        _quiet,
        usage="22:00-09:00",
        private=True,
    ),
)
