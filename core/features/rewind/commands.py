"""Taking things back: /undo and /reset."""

from sqlalchemy import delete
from sqlmodel import Session, col, select

from core.features.handover.desk import Desk
from core.features.memory.erasing import carry_out
from core.features.memory.erasure import begin_whole
from core.features.memory.erasure_scope import Erasure
from core.features.memory.survey import survey_whole
from core.features.reminders.stored import restore, spared
from core.features.rewind.regenerate import last_talk, latest_turn
from core.features.stories import stored as stories
from core.language.catalogue import Text
from core.store.store import wipe_log
from core.store.tables import Message, Outbox, Turn
from core.turn.commit import plan_regeneration
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply
from core.turn.writes import revise
from core.understanding.arc import Arc

NOTHING = Text("There's nothing of yours to take back.")
UNDONE = Text("Undone: your last message, my answer, and all that came of them.")
SURE = Text(
    "This erases our whole conversation: the history, what I remember and my mood. Reminders stay."
)
RESET = Text("All erased. We start from here.")


def _their_last_turn(session: Session, call: CommandContext) -> Turn | None:
    """In a group, nobody can take back someone else's turn, or one that others have built on."""
    turn = latest_turn(session, call.context.conversation.id, ("reply", "command"))
    theirs = turn and turn.person_id == call.context.person.id
    return (
        turn if turn and theirs and not stories.is_elsewhere(session, call.context, turn) else None
    )


def _still_asked(before: Arc, now: Arc) -> Arc:
    """The question about suicide stays on their screen, so its answer is still listened for."""
    asked_at = now.watch.asked_at or before.watch.asked_at
    watch = before.watch.model_copy(update={"asked_at": asked_at})
    return before.model_copy(update={"watch": watch})


def undo(session: Session, call: CommandContext) -> Reply:
    if (turn := _their_last_turn(session, call)) is None:
        return call.say(NOTHING)
    conversation = call.context.conversation
    unsent = (col(Outbox.turn_id) == turn.id, col(Outbox.state) == "pending")
    for row in session.exec(select(Outbox).where(*unsent)).all():
        if not row.urgent:  # A crisis line is still sent.
            row.state, row.bubble = "expired", None
    restore(session, call.context, turn.id)
    session.exec(delete(Turn).where(col(Turn.id) == turn.id))
    wipe_log(session)
    if (before := last_talk(session, call.context)) and before.author == "outage":
        plan_regeneration(
            session, call.context, before, call.context.now
        )  # The undone turn was to answer both.
    # The prompt's history reaches back again, so that undoing can't leave it empty.
    kept = select(Message.id).where(*stories.within(Message, conversation.id, conversation.story))
    oldest = session.exec(kept.order_by(col(Message.id).desc()).offset(9).limit(1)).first() or 0
    revise(
        session,
        call.context,
        mood=turn.record.mood_before,
        arc=_still_asked(turn.record.arc_before, call.context.arc),
        turns=max(conversation.turns - 1, 0),
        erasures=conversation.erasures + 1,
        history_from=min(conversation.history_from, oldest),
    )
    stories.after_undo(session, call.context, turn.record)
    return call.say(UNDONE)


async def _survey_reset(call: CommandContext) -> Erasure | None:
    if not call.confirmed:
        return None
    conversation = call.context.conversation
    return await call.services.store.read(lambda s: survey_whole(s, conversation, marked=False))


def reset(session: Session, call: CommandContext) -> Reply:
    if not call.confirmed:
        return call.ask_first(SURE(call.context.language))
    with spared(session, call.services, call.context):
        steps = begin_whole(session, call.prepared)
    Desk(session, call.services).keep_watching(call.context.person.id)
    return carry_out(session, call, "conversation", [call.prepared], steps, call.say(RESET))


COMMANDS = (
    Command("undo", Text("Take back my last message"), undo),
    Command(
        "reset",
        Text("Erase this conversation"),
        reset,
        moderator=True,
        erases=True,
        prepare=_survey_reset,
    ),
)
