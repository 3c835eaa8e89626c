"""Changing the last reply, or adding to it: /retry, /continue, /swipe and /edit."""

from collections.abc import Callable
from dataclasses import replace

from sqlmodel import Session

from core.features.rewind import tries
from core.features.rewind.regenerate import (
    LONGEST_HINT,
    as_it_was,
    can_say_again,
    greeting_as_a_turn,
    latest_turn,
)
from core.features.stories.stored import role_of
from core.language.catalogue import Text
from core.persona.cards.traits import presents_as_minor
from core.render.limits import broken_limit
from core.store.tables import Person, Turn
from core.turn import buttons, due
from core.turn.commands import BEYOND_LIMITS, MODERATORS_ONLY
from core.turn.commit import REGENERATE, plan_regeneration, regeneration_key
from core.turn.context import TurnContext
from core.turn.features import Command, CommandContext
from core.turn.opening import latest_messages
from core.turn.outcome import Outcome, Reply

LONGEST_EDIT = 10_000  # characters

NO_ANSWER = Text("There's no answer of mine to write again.")
NOT_THEIRS = Text("Only the person that I was answering, or a moderator, can do that.")
STAYS = Text("That answer of mine stays as it is.")
NEEDS_A_MODEL = Text("I need a model for that, and I have none just now.")
TOO_LONG = Text("That is too long: the limit is {most} characters.")
NO_OTHER_TRY = Text("There's no other try to go back to. /retry writes one.")
WHICH = Text("Give a number from 1 to {count}.")
HOW_TO_EDIT = Text("Put the new words after it, as in: /edit She opens the door.")
AGAIN, ONWARD, CHANGED = Text("Once more, then."), Text("Going on."), Text("Changed.")

# Given the turn, the context as its person's, and the arguments. A refusal is a Text.
_Act = Callable[[Session, CommandContext, Turn, TurnContext, str], Text | None]


def _on_the_last_reply(act: _Act, done: Text) -> Callable[[Session, CommandContext], Reply]:
    def run(session: Session, call: CommandContext) -> Reply:
        context, (pressed, args) = call.context, buttons.unstamped(call.args.strip())
        turn = latest_turn(session, context.conversation.id, ("reply", "command"))
        if turn and as_it_was(session, context, turn) is None:  # It is another story's.
            turn = None
        if call.name == "continue" and (greeting := greeting_as_a_turn(context)):
            turn, greeting.person_id = greeting, context.person.id
        if pressed is not None and pressed != (turn and turn.id):
            return call.say(buttons.STALE)
        if turn is None or turn.person_id is None:
            return call.say(NO_ANSWER)
        if turn.person_id != context.person.id:
            if not call.moderator:
                return call.say(NOT_THEIRS)
            context = replace(context, person=session.get_one(Person, turn.person_id))
        if not can_say_again(context, turn):
            return call.say(NO_ANSWER)
        if refusal := act(session, call, turn, context, args):
            return call.say(refusal)
        # A slash command wants an answer, and a button doesn't.
        return call.say(done) if call.message.private_token and pressed is None else Reply()

    return run


def _retry(
    session: Session, call: CommandContext, turn: Turn, context: TurnContext, hint: str
) -> Text | None:
    if len(hint) > LONGEST_HINT:
        return TOO_LONG.filled(most=LONGEST_HINT)
    onward = call.name == "continue"
    if (hint or onward) and not call.services.models.able(context.language):
        return NEEDS_A_MODEL
    # While an outage's answer is still to come, there is nothing to go on from.
    onward &= turn.id is None or tries.reply_of(session, turn) is not None
    asked = {"asked_at": context.now.isoformat(), "hint": hint, "onward": onward}
    plan_regeneration(session, context, turn, context.now, **asked)
    return None


def _swipe(
    session: Session, call: CommandContext, turn: Turn, context: TurnContext, wanted: str
) -> Text | None:
    """With no number it goes one back, and from the first to the last."""
    reply = tries.reply_of(session, turn)
    if reply is None or len(tried := tries.versions(session, reply)) < 2:
        return NO_OTHER_TRY
    if wanted and not (wanted.isdecimal() and len(wanted) < 5 and 1 <= int(wanted) <= len(tried)):
        return WHICH.filled(count=len(tried))
    shown = next((n for n, each in enumerate(tried) if each.text == reply.text), 0)
    return _show(session, call, turn, context, tried[int(wanted or shown) - 1])


def _edit(
    session: Session, call: CommandContext, turn: Turn, context: TurnContext, text: str
) -> Text | None:
    reply = tries.reply_of(session, turn)
    return _show(session, call, turn, context, tries.Version(text, reply.secret if reply else None))


def _show(
    session: Session, call: CommandContext, turn: Turn, context: TurnContext, version: tries.Version
) -> Text | None:
    if tries.is_safetys(turn) or context.sombre:
        return STAYS
    due.cancel(session, context.conversation.id, REGENERATE, regeneration_key(context))
    outcome = Outcome("reply", turn.record, context.arc, (version.text,), secret=version.secret)
    tries.put_in_place(session, call.services, context, turn, outcome)
    return None


def edit(session: Session, call: CommandContext) -> Reply:
    """Safety has read the words as theirs. Here they are held to the limits on the character's."""
    context, text = call.context, call.args.strip()
    if context.chat.group and not call.moderator:  # The words would pass for its own, in public.
        return call.say(MODERATORS_ONLY)
    if not text or buttons.unstamped(text)[0] is not None:
        return call.say(HOW_TO_EDIT)
    if len(text) > LONGEST_EDIT:
        return call.say(TOO_LONG, most=LONGEST_EDIT)
    romance = context.romance and not presents_as_minor(role_of(session, context))
    if broken_limit(text, romance=romance, fiction=context.story):
        return call.say(BEYOND_LIMITS)
    last = next(iter(latest_messages(session, context.conversation)), None)
    if last is None or last.role == "person" or last.turn_id:
        return _on_the_last_reply(_edit, CHANGED)(session, call)
    if context.sombre or context.chat.taken_by:
        return call.say(STAYS)
    tries.put_in_place_of_greeting(session, call.services, context, last, text)
    return call.say(CHANGED) if call.message.private_token else Reply()


COMMANDS = (
    Command(
        "retry",
        Text("Answer my last message again"),
        _on_the_last_reply(_retry, AGAIN),
        usage="[HINT]",
        moderated=True,
        screened=True,
    ),
    Command(
        "continue",
        Text("Go on from your last message"),
        _on_the_last_reply(_retry, ONWARD),
        usage="[HINT]",
        moderated=True,
        screened=True,
    ),
    Command(
        "swipe",
        Text("Go back to an earlier try"),
        _on_the_last_reply(_swipe, CHANGED),
        usage="[NUMBER]",
        moderated=True,
    ),
    Command(
        "edit", Text("Rewrite your last message"), edit, usage="TEXT", moderated=True, screened=True
    ),
)
