"""What is asked when a request can't be done as it stands: when, and which one."""

from collections.abc import Sequence
from datetime import date

from core.delivery.messages import Button
from core.features.reminders.stored import MAX_LENGTH, Reminder, ReminderEntry
from core.language.catalogue import Language, Text
from core.language.dates.describe import day_name, describe
from core.language.dates.resolve import MAX_YEARS, MIN_REPEAT_MINUTES, Doubt, resolve
from core.turn.actions import Action
from core.turn.context import TurnContext
from core.turn.features import RequestContext
from core.turn.outcome import Reply
from core.understanding.agenda import Question
from core.understanding.reading import Request

_WHEN = Text("When should I remind you?")
_QUESTIONS: dict[Doubt, Text] = {
    "what_time": Text("At what time?"),
    "which_day": Text("On which day?"),
    "either": Text("On which day?"),
    "past": Text("That time has already passed. {when}"),
    "no_such": Text("There's no such date or time. {when}"),
    "too_far": Text("I can look up to {years} years ahead. {when}").filled(years=MAX_YEARS),
    "too_often": Text(
        "I can repeat a reminder at most every {minutes} minutes. How often should it be?"
    ).filled(minutes=MIN_REPEAT_MINUTES),
    "odd_repeat": Text("I can't keep to that pattern. How should it repeat?"),
    "lunar": Text("I don't know the lunar calendar. Which date is that in the Western one?"),
}
_WHEN_TO = {
    "write_to_me": Text("When should I write?"),
    "change_reminder": Text("When should it be instead?"),
}
_WANTED = Text("Do you want a reminder? ({what})")
_WHETHER = {
    "change_reminder": Text("Do you want me to move the reminder “{what}”?"),
    "cancel_reminder": Text("Do you want me to cancel the reminder “{what}”?"),
}
_SKIP = Text("Do you want me to skip the reminder “{what}” for {day}?")
_EITHER = Text("Do you mean {first} or {second}?")
_AFTER_MIDNIGHT = Text("It's past midnight. ")
_ONE_AT_A_TIME = Text("There's another that I haven't set, as its time wasn't clear. Ask me again.")
_WHICH = Text("Which one? Say its number.\n{lines}")
_NO_MATCH = Text("I can't find that reminder. ")
NONE = Text("You have no reminders.")
_LINE = Text("{when}: {what}")
_MESSAGE = Text("{when}: a message from me")
_MESSAGE_ABOUT = Text("{when}: a message from me ({what})")


def ask_when(
    call: RequestContext, request: Request, doubt: Doubt, keys: tuple[str, ...] = ()
) -> Action:
    """``keys`` are the reminders that the answer will replace."""
    language = call.context.language
    note = f"Nothing was set or changed{about(request.text)}, as the time is unclear ({doubt})."
    if any(action.status == "asked" for _, action in call.before):
        return Action("refused", note, Reply(_ONE_AT_A_TIME(language)))
    picks = _picks(request.choices, call.context)
    when = _WHEN_TO.get(request.do, _WHEN)
    if doubt == "whether":
        context, note = call.context, "No reminder was set, changed or cancelled."
        what = next((item.text for item in call.agenda.reminders if item.key in keys), "")
        if request.do not in _WHETHER and request.parts:
            schedule = resolve(request.parts, context.now, context.zone)
            what = line(context, Reminder(what=request.text or "", schedule=schedule))
        text = _WHETHER.get(request.do, _WANTED)(language, what=what)
        if request.do == "cancel_reminder" and request.at:
            (day,) = _picks([request.at], context)
            text = _SKIP(language, what=what, day=day)
    elif len(picks) == 2:
        first, second = picks
        text = _EITHER(language, first=first, second=second)
        if request.parts and request.parts.tomorrow and ":" not in first:
            text = _AFTER_MIDNIGHT(language) + text  # why "tomorrow" wasn't taken at its word
    else:
        text = _QUESTIONS.get(doubt, when)(language, when=when)
    buttons = tuple(Button(label=label, command=f"/remind {pick}") for label, pick in picks.items())
    # Enough of the text is kept to tell later that it is too long.
    kept = {"doubt": doubt, "text": request.text and request.text[: MAX_LENGTH + 1], "quote": ""}
    asks = Question(text=text, request=request.model_copy(update=kept), keys=keys)
    return Action("asked", f"{note} They are being asked.", Reply(text, buttons, asks=asks))


def _picks(choices: Sequence[str], context: TurnContext) -> dict[str, str]:
    """Each reading as it is shown, and the answer that picks it."""
    today, picks = context.now.astimezone(context.zone).date(), {}
    for choice in choices:
        day, _, clock = choice.partition("T")
        picks[clock or day_name(date.fromisoformat(day), today, context.language)] = clock or day
    return picks


def ask_which(call: RequestContext, shown: Sequence[ReminderEntry], *, found: bool) -> Action:
    """``shown`` is the whole list. With ``found`` off, their words fitted none of it."""
    language, note = call.context.language, "No reminder was changed or cancelled"
    if not shown:
        return Action("refused", f"{note}: they have none.", Reply(NONE(language)))
    text = _WHICH(language, lines=numbered(call.context, shown))
    text = text if found else _NO_MATCH(language) + text
    request = call.request.model_copy(update={"number": None, "text": None})
    asks = Question(text=text, request=request, keys=tuple(entry.key for entry in shown))
    return Action("asked", f"{note}. They are being asked which they mean.", Reply(text, asks=asks))


def about(what: str | None) -> str:
    """For a note to the writer."""
    return f" for “{' '.join(what.split())[:120]}”" if what else ""


def line(context: TurnContext, reminder: Reminder, language: Language | None = None) -> str:
    language, what = language or context.language, " ".join(reminder.what.split())
    when = describe(reminder.schedule, context.now, context.zone, language)
    if reminder.composed:
        return (_MESSAGE_ABOUT if what else _MESSAGE)(language, when=when, what=what)
    return _LINE(language, when=when, what=what) if what else when


def numbered(context: TurnContext, shown: Sequence[ReminderEntry]) -> str:
    return "\n".join(f"{n}. {line(context, entry.reminder)}" for n, entry in enumerate(shown, 1))
