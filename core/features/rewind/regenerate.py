"""Answering a turn again: once the model is back after an outage, or because they asked."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import delete, func
from sqlmodel import Session, col, select

from core.graphs import Trace
from core.safety.verdict import Verdict
from core.speak.graph import speak
from core.speak.look_up import CANNOT_LOOK, can_look, look_up
from core.speak.writer import Writer
from core.store.tables import Due, Message, Turn
from core.turn.commit import deliver, plan_regeneration
from core.turn.context import TurnContext
from core.turn.features import Commit, Services
from core.turn.loading import conversation_of
from core.turn.notices import EXCUSES
from core.turn.outcome import Outcome, Reply
from core.turn.saying import send_reply
from core.turn.steps import give_voice, line_without_a_model, material_of, recollect
from core.turn.writes import change, revise
from core.understanding.reading import Reading

SOONEST, LATEST = timedelta(seconds=1), timedelta(minutes=5)
MOVED_ON_AFTER = timedelta(hours=12)


def latest_turn(session: Session, conversation_id: int, kinds: Collection[str]) -> Turn | None:
    turns = select(Turn).where(Turn.conversation_id == conversation_id, col(Turn.kind).in_(kinds))
    return session.exec(turns.order_by(col(Turn.id).desc()).limit(1)).first()


def last_talk(session: Session, context: TurnContext) -> Turn | None:
    """Their last turn that the companion answered, and not a command."""
    turns = select(Turn).where(
        Turn.conversation_id == context.conversation.id,
        Turn.person_id == context.person.id,
        Turn.kind == "reply",
    )
    latest = turns.order_by(col(Turn.id).desc()).limit(1)
    turn = session.exec(latest).first()
    while turn and turn.author == "command":
        turn = session.exec(latest.where(Turn.id < turn.id)).first()
    return turn


def can_say_again(context: TurnContext, turn: Turn) -> bool:
    """Its directive was made for then: not for after a crisis, an age or a human's arrival."""
    if (directive := turn.record.directive) is None or turn.author in ("fixed", "command"):
        return False
    too_light = context.sombre and not directive.serious
    too_close = directive.romance and not context.romance
    return not (too_light or too_close or context.chat.taken_by)


def _still_wanted(
    session: Session, services: Services, context: TurnContext, job: Due
) -> tuple[Turn, TurnContext] | None:
    """The turn, and the context as far as their words in it. None once they have moved on."""
    turn = last_talk(session, context)
    switched = conversation_of(session, services, context.chat).id != context.conversation.id
    if turn is None or turn.id != job.turn_id or switched or not can_say_again(context, turn):
        return None
    theirs = select(func.max(Message.id)).where(
        Message.turn_id == turn.id, Message.role == "person"
    )
    if (last := session.exec(theirs).one()) not in context.history_ids:
        return None
    # What has been said since is left out, though it still mustn't be repeated.
    end = context.history_ids.index(last) + 1
    return turn, replace(context, history=context.history[:end], withdrawn=context.history[end:])


async def regenerate(services: Services, context: TurnContext, job: Due) -> Commit | None:
    if (
        found := await services.store.run(lambda s: _still_wanted(s, services, context, job))
    ) is None:
        return None
    turn, record, asked_at = found[0], found[0].record, job.payload.get("asked_at")
    waited = context.now - (datetime.fromisoformat(asked_at) if asked_at else turn.at)
    if waited > MOVED_ON_AFTER or (directive := record.directive) is None:
        return None

    then = replace(found[1], language=directive.language)
    text = then.history[-1].text
    memory = await recollect(services, then, text, Trace())
    reading = Reading.model_validate(record.model_dump(exclude={"requests"}, exclude_none=True))

    own_line = partial(
        line_without_a_model, services, then, record.safety or Verdict(), reading, text, memory
    )
    material = replace(material_of(then, memory, own_line), again=True, arc=then.arc)
    meter = replace(context.meter(), usage=record.usage)
    writer = Writer(services.config, services.models, meter, retry=False)
    draft, asks = None, any(each.do == "look_up" for each in record.requests)
    calm = record.safety and record.safety.is_calm and not context.sombre
    if asks and calm and can_look(writer, services.tools, directive):
        looked = await look_up(writer, services.tools, material, directive)  # No result is kept.
        material, draft = looked.material, looked.draft
        record = record.model_copy(update={"tools": looked.uses or record.tools})
    elif asks:
        material = replace(material, done=(CANNOT_LOOK,))
    spoken = await speak(writer, material, directive, draft)

    def keep_waiting(session: Session) -> None:
        if asked_at and not job.payload.get("told"):
            excuse = Reply(EXCUSES[directive.route](then.language))
            send_reply(session, services, context.chat, None, "reply", excuse)
        again = services.clock.now() + min(max(abs(waited) / 5, SOONEST), LATEST)
        plan_regeneration(session, context, turn, again, asked_at=asked_at, told=True)

    if spoken.trouble == "outage":
        return keep_waiting

    answered = record.model_copy(
        update={"author": spoken.author, "repairs": spoken.repairs, "usage": meter.usage}
    )
    outcome = await give_voice(services, then, Outcome("reply", answered, then.arc, spoken.bubbles))

    def commit(session: Session) -> None:
        replaced = (col(Message.turn_id) == turn.id, col(Message.role) == "companion")
        erasures = (
            context.conversation.erasures + session.exec(delete(Message).where(*replaced)).rowcount
        )
        revise(session, context, excused_at=None, last_said_at=context.now, erasures=erasures)
        tokens = meter.usage.input_tokens + meter.usage.output_tokens
        change(session, turn, record=answered, author=spoken.author, tokens=tokens, rating=0)
        deliver(session, services, then, outcome, turn)

    return commit
