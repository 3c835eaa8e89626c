"""/remind, with a slash or in plain words."""

import re
from dataclasses import replace
from datetime import timedelta

from sqlmodel import Session

from core.delivery.messages import Button
from core.features.checkins.notices import zone_hint
from core.features.reminders import questions, request, stored
from core.features.reminders.request import Cancel, Draft, Listing
from core.features.reminders.stored import MAX_LENGTH, MAX_REMINDERS, Reminder, ReminderEntry
from core.language.catalogue import Text
from core.language.dates.describe import describe
from core.language.dates.find import aligned, mentions
from core.language.text import fold
from core.turn.commands import Command, CommandContext
from core.turn.context import TurnContext
from core.turn.outcome import Reply
from core.values import Value

NAME = "remind"
QUESTION_STANDS, CORRECTION_STANDS = timedelta(hours=1), timedelta(minutes=10)

_LIST_WORDS = ("", "list", "ls", "show", "all", "列表", "查看")
_CANCEL = re.compile(
    r"(?:(?:cancel|delete|remove|del|clear|stop|off)\b|取消|删除)(.*?)( ?(?:confirm|确认))?", re.S
)
_NEVER_MIND = re.compile(
    r"(?:(?:oh|no|actually|wait),? )*(?:never ?mind|nvm|(?:cancel|forget|scrap|delete)(?: it"
    r"| that)?"
    r"|算了|不用了|取消)[\s.!。吧]*"
)
_CORRECTS = re.compile(
    r"\b(?:no|sorry|actually|make it|change|move|meant|instead)\b|改|换|不对|不是"
)
_THAT_ONE = re.compile(
    r"(?:(?:ok(?:ay)?|please|can you),? )*(?:cancel|delete|remove) "
    r"(the .{1,40} one|(?:number |#)?\d{1,3})\W*"
    r"|(?:取消|删[除掉])(第?\d{1,3}[条个]?|.{1,20}那[个条])\W*"
)
_NUMBERS = re.compile(r"\d{1,3}(?:(?:[ ,]+| and )\d{1,3})*")

_SET = Text("I'll remind you {when}: {what}")
_SET_WORDLESS = Text("I'll remind you {when}.")
_ZONE = Text("Times are in {zone}.")
_NONE = Text("You have no reminders.")
_HOW = Text("Try “remind me tomorrow at 5pm to call Mum”, or /remind every Monday 9:00 stand-up.")
_LIST = Text("Your reminders ({zone}):\n{lines}\nTo cancel one: /remind cancel 1")
# A group isn't told anyone's time zone.
_LIST_HERE = Text("Your reminders in this group:\n{lines}\nTo cancel one: /remind cancel 1")
_IN_A_GROUP = Text("That's by your own clock, and everyone here will see it.")
_SEEN_BY_ALL = Text("Everyone here will see it.")
_LINE = Text("{when}: {what}")
_WHICH = Text("Which one? Say its number.\n{lines}")
_NO_MATCH = Text("I can't find that reminder. ")
_CANCELLED = Text("Cancelled: {lines}")
_ALL_GONE = Text("All {count} reminders are cancelled.")
_ALL_SURE = Text("Cancel all {count} of your reminders?")
_DROPPED = Text("All right, nothing is changed.")
_TOO_LONG = Text("That's too long for a reminder: the limit is {limit} characters. Nothing is set.")
_TOO_MANY = Text("You can have up to {limit} reminders. Cancel one first; /remind lists them.")


class Pending(Value):
    """What the person's next message may refer to."""

    draft: Draft | None = None
    made: tuple[str, ...] = ()  # the keys of what the draft has just become
    replaces: tuple[str, ...] = ()  # the keys of what it corrects, once it is clear
    listed: tuple[str, ...] = ()  # the keys of a list to choose from, in its order
    shown: bool = False  # the list was only asked for, so a bare number chooses nothing

    @property
    def awaits(self) -> tuple[str, str]:
        return NAME, self.model_dump_json(exclude_defaults=True)


def _pending(context: TurnContext) -> Pending | None:
    asked = context.chat.awaiting
    if not asked or asked.confirms or (asked.command, asked.person_id) != (NAME, context.person.id):
        return None
    pending = Pending.model_validate_json(asked.state)
    stands = CORRECTION_STANDS if pending.made else QUESTION_STANDS
    return pending if context.now - asked.at <= stands else None


def _follows_on(context: TurnContext, pending: Pending | None, text: str) -> Draft | Cancel | None:
    """An answer to the last question, or a second thought about the last reminder."""
    if pending is None or len(text) > 100:
        return None
    plain = fold(text)
    if _NEVER_MIND.fullmatch(plain) and not pending.shown:
        return Cancel()
    if pending.shown:
        found = _THAT_ONE.fullmatch(plain)
        return request.cancelling(found[1] or found[2]) if found else None
    if pending.draft is None:
        wanted = request.cancelling(text)
        return wanted if wanted.everything or _NUMBERS.fullmatch(wanted.which) else None
    draft = questions.answered(pending.draft, text, context.now, context.zone)
    if draft is None or not pending.made:
        return draft
    # A bare time corrects an hour that was only a guess. Any other must be said to be wrong.
    before, after = pending.draft.times[0], draft.times[0]
    settles = before.hour is None and before.seconds is None and after.hour is not None
    corrects = draft.what == pending.draft.what and (settles or _CORRECTS.search(plain))
    return draft if corrects and len(pending.made) == 1 else None


def _hears(context: TurnContext, text: str, awaited: str | None) -> str | None:
    follows = awaited is not None and _follows_on(context, _pending(context), text)
    return text if follows or request.spot(text) else None


def _typed(args: str) -> tuple[Draft | Listing | Cancel, bool]:
    """What the words after the slash ask for, and whether they end in "confirm"."""
    plain = fold(args)
    if plain in _LIST_WORDS:
        return Listing(), False
    # "/remind stop the oven in five minutes" has a time in it, and so cancels nothing.
    if (found := _CANCEL.fullmatch(plain)) and not mentions(aligned(plain)):
        return request.cancelling("all" if plain == "clear" else found[1]), bool(found[2])
    return request.read(args), False


def _remind(session: Session, call: CommandContext) -> Reply:
    pending = _pending(call.context)
    if follows := _follows_on(call.context, pending, call.args):
        assert pending is not None
        if isinstance(follows, Draft):
            return _set(session, call, follows, replacing=pending.made or pending.replaces)
        if follows == Cancel():
            made = [entry for entry in _entries(session, call) if entry.key in pending.made]
            return _remove(session, call, made) if made else call.say(_DROPPED)
        return _cancel(session, call, follows, pending.listed)
    wanted, confirmed = _typed(call.args)
    if call.spoken:
        wanted = request.spot(request.apart(call.args)[0]) or wanted
    if isinstance(wanted, Draft):
        return _set(session, call, wanted)
    if isinstance(wanted, Cancel):
        return _cancel(session, replace(call, confirmed=call.confirmed or confirmed), wanted)
    if entries := _entries(session, call):
        heading = _LIST_HERE if call.context.chat.group else _LIST
        listed = call.say(
            heading, zone=call.context.zone.key, lines=_numbered(call.context, entries)
        )
        keys = tuple(entry.key for entry in entries)
        return replace(listed, awaits=Pending(listed=keys, shown=True).awaits)
    return Reply(f"{_NONE(call.context.language)}\n{_HOW(call.context.language)}")


def _entries(session: Session, call: CommandContext) -> list[ReminderEntry]:
    """A group is shown only what was set in it."""
    context = call.context
    return stored.entries(
        session, context.person.id, context.chat.id if context.chat.group else None
    )


def _set(
    session: Session, call: CommandContext, draft: Draft, replacing: tuple[str, ...] = ()
) -> Reply:
    context, language = call.context, call.context.language
    if len(draft.what) > MAX_LENGTH:
        return call.say(_TOO_LONG, limit=MAX_LENGTH)
    try:
        schedules = questions.settle(draft, context.now, context.zone)
    except questions.Open as open_:
        choices = questions.choices(open_.unclear, context.now, context.zone, language)
        first, second = choices if len(choices) == 2 else ("", "")
        doubt = "which_day" if open_.unclear.options and not first else open_.unclear.doubt
        buttons = tuple(
            Button(label=label, command=f"/{NAME} {pick}") for label, pick in choices.items()
        )
        question = questions.QUESTIONS[doubt](language, first=first, second=second)
        return Reply(question, buttons, awaits=Pending(draft=draft, replaces=replacing).awaits)

    others = [e for e in stored.entries(session, context.person.id) if e.key not in replacing]
    if len(others) + len(schedules) > MAX_REMINDERS:
        return call.say(_TOO_MANY, limit=MAX_REMINDERS)
    stored.remove(session, context, list(replacing), call.turn_id)
    here = {
        entry.reminder: entry.key
        for entry in stored.entries(session, context.person.id, context.chat.id)
    }
    keys, lines, name = [], [], call.message.name if context.chat.group else ""
    for schedule in schedules:
        reminder = Reminder(what=draft.what, schedule=schedule, name=name)
        # Asking twice for the same thing rings once.
        keys.append(
            here.get(reminder) or stored.add(session, context, reminder, turn_id=call.turn_id)
        )
        when = describe(schedule, context.now, context.zone, language)
        when = f"on {when}" if language == "en" and when[0].isupper() else when
        lines.append((_SET if draft.what else _SET_WORDLESS)(language, when=when, what=draft.what))
    lines.append(_small_print(context))
    return Reply("\n".join(lines), awaits=Pending(draft=draft, made=tuple(keys)).awaits)


def _small_print(context: TurnContext) -> str:
    language, hint = context.language, zone_hint(context)
    if context.chat.group:
        return _SEEN_BY_ALL(language) + hint if hint else _IN_A_GROUP(language)
    return hint.strip() or _ZONE(language, zone=context.zone.key)


def _cancel(
    session: Session, call: CommandContext, wanted: Cancel, listed: tuple[str, ...] = ()
) -> Reply:
    context, entries = call.context, _entries(session, call)
    if not entries:
        return call.say(_NONE)
    if wanted.everything and len(entries) > 1:
        if not call.confirmed:
            return call.ask_first(_ALL_SURE(context.language, count=len(entries)), "cancel all")
        stored.remove(session, context, [entry.key for entry in entries], call.turn_id)
        return call.say(_ALL_GONE, count=len(entries))
    if _NUMBERS.fullmatch(wanted.which):
        keys = listed or tuple(entry.key for entry in entries)
        numbers = {int(number) for number in re.findall(r"\d+", wanted.which)}
        chosen = {key for number, key in enumerate(keys, 1) if number in numbers}
        found = [entry for entry in entries if entry.key in chosen]
        sure = len(found) == len(numbers)
    else:
        found = _matching(context, entries, wanted.which) if wanted.which else entries
        sure = len(found) == 1
    if sure:
        return _remove(session, call, found)
    question = _WHICH(context.language, lines=_numbered(context, entries))
    return Reply(
        question if found else _NO_MATCH(context.language) + question,
        awaits=Pending(listed=tuple(entry.key for entry in entries)).awaits,
    )


def _matching(
    context: TurnContext, entries: list[ReminderEntry], words: str
) -> list[ReminderEntry]:
    """Those that share the most with ``words``, and at least half of them."""
    wanted = request.terms(words)
    shared = [len(wanted & request.terms(_line(context, entry))) for entry in entries]
    best = max(*shared, len(wanted) / 2, 1)
    return [entry for entry, count in zip(entries, shared, strict=True) if count >= best]


def _remove(session: Session, call: CommandContext, entries: list[ReminderEntry]) -> Reply:
    stored.remove(session, call.context, [entry.key for entry in entries], call.turn_id)
    return call.say(_CANCELLED, lines="\n".join(_line(call.context, entry) for entry in entries))


def _line(context: TurnContext, entry: ReminderEntry) -> str:
    when, what = (
        describe(entry.reminder.schedule, context.now, context.zone, context.language),
        entry.reminder.what,
    )
    return _LINE(context.language, when=when, what=" ".join(what.split())) if what else when


def _numbered(context: TurnContext, entries: list[ReminderEntry]) -> str:
    return "\n".join(f"{n}. {_line(context, entry)}" for n, entry in enumerate(entries, 1))


COMMANDS = (
    Command(
        NAME,
        Text("Set, list or cancel reminders"),
        _remind,
        usage="WHEN WHAT | list | cancel N",
        undoable=True,
        implies=request.as_plan,
    ),
)
