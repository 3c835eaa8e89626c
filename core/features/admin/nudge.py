"""For admins: /nudge sends a check-in now. It skips the waiting, but not anyone's consent."""

from dataclasses import replace

from sqlmodel import Session

from core.features.access.permissions import admission, private_chat
from core.features.admin.subject import NOT_THEIRS_ALONE, subject_of
from core.features.checkins import notices, stored
from core.features.checkins.gates import GATES
from core.language.catalogue import Text
from core.turn import due
from core.turn.commands import IN_PRIVATE
from core.turn.context import TurnContext
from core.turn.features import Command, CommandContext
from core.turn.loading import load_context
from core.turn.outcome import Reply

SENT = Text("A check-in is on its way.")
HELD = Text("I sent nothing, because {reason}.")
_NO_CHAT = Text("the chat can't be reached")
_PROMISED = {"minor", "opt_in", "unreachable", "taken_over", "space", "quiet_hours"}
_IN_A_GROUP = {"unreachable", "taken_over"}


def nudge(session: Session, call: CommandContext) -> Reply:
    asker, language = call.context, call.context.language
    if isinstance(subject := subject_of(session, call, call.args), Reply):
        return subject
    chat, person = subject.context.chat, subject.context.person
    if subject.member or not subject.heading:  # A person is only ever nudged in private.
        if (own := private_chat(session, person.id, chat.platform)) is None:
            return call.say(HELD, reason=_NO_CHAT) if subject.member else call.say(IN_PRIVATE)
        chat = own
    elif not subject.exact:
        return call.say(NOT_THEIRS_ALONE)
    context = load_context(session, call.services, chat, asker.person if chat.group else person)
    if chat.group or person.id != asker.person.id:
        if reason := _held(session, call, context):
            return call.say(HELD, reason=reason)
    elif person.minor:
        return call.say(notices.ADULTS_ONLY)
    due.plan(session, context, stored.KIND, context.now, key=stored.NUDGE)
    return Reply() if chat.id == asker.chat.id else Reply(SENT(language))


def _held(session: Session, call: CommandContext, context: TurnContext) -> Text | None:
    if context.chat.group and admission(session, context.chat) is False:
        return _NO_CHAT
    given = context.chat, context.person, context.conversation
    situation = stored.situation_of(session, call.services, *given)
    # Consent to the weekly look back is none to a check-in.
    contact = situation.contact.model_copy(update={"looks_back": False})
    for gate in GATES:
        if gate.name in (_IN_A_GROUP if context.chat.group else _PROMISED):
            opens = gate.opens(replace(situation, contact=contact), context.now)
            if opens and opens > context.now:
                return gate.meaning
    return None


NUDGE = Command("nudge", Text("A check-in now"), nudge, "[WHO]", admin=True, who=True)
