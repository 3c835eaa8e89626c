"""/greeting: choosing how the character opens."""

from dataclasses import replace

from sqlmodel import Session

from core.features.stories.stored import name_in, role_of
from core.language.catalogue import Text
from core.turn import buttons
from core.turn.features import Command, CommandContext
from core.turn.opening import greeting_for, latest_messages, replace_greeting
from core.turn.outcome import Reply

UNDER_WAY = Text("A greeting can be chosen only at the start. /story new begins again.")
WHICH = Text("Give a number from 1 to {count}.")
ONLY_ONE = Text("This character has no other greeting.")


def choose(session: Session, call: CommandContext) -> Reply:
    context, (pressed, wanted) = call.context, buttons.unstamped(call.args.strip())
    said = latest_messages(session, context.conversation)
    if pressed is not None and [pressed] != [each.id for each in said[:1]]:
        return call.say(buttons.STALE)
    if any(each.role == "person" or each.turn_id for each in said):
        return call.say(UNDER_WAY)
    count = greeting_for(call, context, 1).count
    if count < 2:
        return call.say(ONLY_ONE)
    if not (wanted.isdecimal() and len(wanted) < 5 and 1 <= int(wanted) <= count):
        return call.say(WHICH, count=count)
    hello = greeting_for(call, context, int(wanted), name_in(role_of(session, context)))
    reply = replace_greeting(session, context, said, hello)
    in_place = call.message.button_of and not reply.text
    return replace(reply, replaces=(call.message.button_of,)) if in_place else reply


COMMAND = Command(
    "greeting", Text("Choose how the character opens"), choose, usage="NUMBER", moderator=True
)
