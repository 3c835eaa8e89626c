"""A command whose arguments safety has read. Unless they needed an answer, it leaves no turn."""

from dataclasses import replace

from sqlmodel import Session

from core.store import tallies
from core.store.tables import Conversation
from core.turn.commands import BEYOND_LIMITS, CommandCall, refusal
from core.turn.features import CommandContext
from core.turn.outcome import Reply
from core.turn.result import TurnResult
from core.turn.saying import send_reply
from core.turn.screening import needs_an_answer
from core.turn.writes import revise


def cleared(call: CommandCall, result: TurnResult) -> CommandCall | None:
    """The call or its refusal. None if the words were answered as talk."""
    outcome, verdict = result.outcome, result.outcome.record.safety
    if verdict is None or needs_an_answer(verdict):
        return None
    if verdict.action != "allow":
        return refusal(BEYOND_LIMITS)

    def run(session: Session, given: CommandContext) -> Reply:
        """Safety still keeps what it saw, and a character's despair still pauses the story."""
        reply, context, services = call.command.run(session, given), given.context, given.services
        if outcome.arc.watch != context.arc.watch:
            changed = session.get_one(Conversation, context.conversation.id)
            session.refresh(changed)
            arc = context.arc.model_copy(update={"watch": outcome.arc.watch})
            revise(session, replace(context, conversation=changed), arc=arc)
        if context.arc.watch.pauses_for(verdict, context.now):
            tallies.count(session, tallies.REFERRALS, context.now)
        for notice in outcome.notices:
            send_reply(session, services, context.chat, None, "notice", notice)
        return reply

    return replace(call, command=replace(call.command, run=run))
