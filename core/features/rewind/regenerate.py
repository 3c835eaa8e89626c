"""Answering a turn again: once the model is back after an outage, or because they asked.

Going on from its reply is the same work, from a history that includes the reply.
"""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from sqlmodel import Session, col, select

from core.features.rewind.tries import put_in_place
from core.features.stories import summary
from core.graphs import Trace
from core.language.catalogue import Text
from core.language.text import count_words
from core.models.framing import clip
from core.render.directive import Directive
from core.render.renderer import Circumstances
from core.render.scene import render_scene
from core.routing.route import Route
from core.safety.verdict import Verdict
from core.speak.graph import speak
from core.speak.look_up import CANNOT_LOOK, can_look, look_up
from core.speak.writer import Writer
from core.store.record import Record
from core.store.tables import Due, Message, Turn
from core.turn.commit import commit_continuation, plan_regeneration
from core.turn.context import TurnContext
from core.turn.features import Commit, Draft, Services
from core.turn.loading import conversation_of
from core.turn.notices import EXCUSES
from core.turn.outcome import Outcome, Reply
from core.turn.saying import send_reply
from core.turn.steps import give_voice, line_without_a_model, material_of, recollect
from core.turn.writes import change
from core.understanding.reading import Reading

SOONEST, LATEST = timedelta(seconds=1), timedelta(minutes=5)
MOVED_ON_AFTER = timedelta(hours=12)
LONGEST_HINT = 1000  # characters
STEERED_WORDS = 200  # in ordinary chat, at most; the usual length is still the one that it is told

LEFT = Text("I couldn't write that just now, so I've left things as they were.")
_GO_ON = (
    "They asked you to go on. Carry on from exactly where your last message stopped, without "
    "repeating it or remarking on their silence."
)
_LAST_TRY = "They turned down your last try, which was: “{}”"
_HINT = "Write it the way they now ask, as far as your rules allow, and don't mention this: “{}”"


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


def as_it_was(
    session: Session, context: TurnContext, turn: Turn, *, onward: bool = False
) -> TurnContext | None:
    """The context up to the turn's reply, or ``onward`` with it. None if it isn't in the prompt."""
    lines = session.exec(select(Message.id, Message.role).where(Message.turn_id == turn.id)).all()
    theirs = [line_id for line_id, role in lines if role == "person" or onward]
    # A continuation has no words of theirs.
    if (last := max(theirs or [line_id for line_id, _ in lines] or [0])) not in context.history_ids:
        return None
    # What has been said since is left out, though it still mustn't be repeated.
    end = context.history_ids.index(last) + bool(theirs)
    before, since = context.history[:end], context.history[end:]
    return replace(context, history=before, withdrawn=since) if before else None


def greeting_as_a_turn(context: TurnContext) -> Turn | None:
    """A stand-in, never stored, if a story holds only its greeting. They may ask it to go on."""
    if not (context.story and [line.role for line in context.history] == ["companion"]):
        return None
    route = Route(name="light_companion", rule="greeting")
    occasion = Circumstances(language=context.language, romance=context.romance)
    home, words = context.persona.temperament.home, count_words(context.history[0].text)
    directive = render_scene(context.mood, home, route, occasion, words)
    record = Record(route=route, directive=directive, mood_before=context.mood, mood=context.mood)
    return Turn(
        at=context.now, kind="reply", platform=context.chat.platform, author="model", record=record
    )


def _still_wanted(
    session: Session, services: Services, context: TurnContext, job: Due
) -> tuple[Turn, TurnContext] | None:
    """The turn, and the context to write from. None once they have moved on."""
    turn = last_talk(session, context) if job.turn_id else greeting_as_a_turn(context)
    switched = conversation_of(session, services, context.chat).id != context.conversation.id
    if turn is None or turn.id != job.turn_id or switched or not can_say_again(context, turn):
        return None
    if not job.turn_id:
        return turn, context
    then = as_it_was(session, context, turn, onward=bool(job.payload.get("onward")))
    return (turn, then) if then else None


def _steered(
    then: TurnContext, directive: Directive, hint: str
) -> tuple[Directive, tuple[str, ...]]:
    """The directive, with room for what they may have asked, and what the writer is told."""
    onward = then.history[-1].role == "companion"
    notes = [_GO_ON] * onward
    if hint:
        before = next((line.text for line in then.withdrawn[:1] if line.role == "companion"), "")
        notes += [_LAST_TRY.format(_quoted(before, 3000))] * bool(before)
        notes.append(_HINT.format(_quoted(hint, LONGEST_HINT)))
    if notes and directive.size == "chat" and not directive.serious:
        room = max(directive.max_words, STEERED_WORDS)
        directive = directive.model_copy(update={"size": "detail", "max_words": room})
    return directive, tuple(notes)


def _quoted(text: str, limit: int) -> str:
    """On one line, so that it can't pass for a line of the note."""
    return " ".join(clip(text, limit).replace("”", '"').replace("“", '"').split())


async def regenerate(
    services: Services, context: TurnContext, job: Due, stream: Draft
) -> Commit | None:
    if (
        found := await services.store.run(lambda s: _still_wanted(s, services, context, job))
    ) is None:
        return None
    turn, record, asked_at = found[0], found[0].record, job.payload.get("asked_at")
    waited = context.now - (datetime.fromisoformat(asked_at) if asked_at else turn.at)
    if waited > MOVED_ON_AFTER or record.directive is None:
        return None

    then, onward = replace(found[1], language=record.directive.language), job.payload.get("onward")
    if onward:
        record = _of_a_continuation(context, record)
    assert record.directive
    directive, told = _steered(then, record.directive, job.payload.get("hint", ""))
    text = then.history[-1].text
    memory = await recollect(services, then, text, Trace())
    if memory.young_role:  # They may have taken the role since.
        directive = directive.model_copy(update={"romance": False})
    reading = Reading.model_validate(record.model_dump(exclude={"requests"}, exclude_none=True))

    own_line = partial(
        line_without_a_model, services, then, record.safety or Verdict(), reading, text, memory
    )
    material = replace(material_of(then, memory, own_line), again=True, arc=then.arc, done=told)
    meter = replace(context.meter(), usage=record.usage)
    preview = stream.follow if stream.possible else None
    writer = Writer(services.config, services.models, meter, retry=False, preview=preview)
    draft, asks = None, any(each.do == "look_up" for each in record.requests)
    calm = record.safety and record.safety.is_calm and not context.sombre
    if asks and calm and can_look(writer, services.tools, directive):
        looked = await look_up(writer, services.tools, material, directive)  # No result is kept.
        material, draft = looked.material, looked.draft
        record = record.model_copy(update={"tools": looked.uses or record.tools})
    elif asks:
        material = replace(material, done=(*told, CANNOT_LOOK))
    spoken = await speak(writer, material, directive, draft)

    def keep_waiting(session: Session) -> None:
        if asked_at and not job.payload.get("told"):
            excuse = Reply(EXCUSES[directive.route](then.language))
            send_reply(session, services, context.chat, None, "reply", excuse)
        again = services.clock.now() + min(max(abs(waited) / 5, SOONEST), LATEST)
        plan_regeneration(session, context, turn, again, **job.payload | {"told": True})

    def leave_it(session: Session) -> None:
        send_reply(session, services, context.chat, None, "command", Reply(LEFT(then.language)))

    # A stock line is no better than what a model wrote, and follows no hint.
    if spoken.trouble == "outage" or (
        spoken.author != "model" and (told or turn.author == "model")
    ):
        await stream.withdraw()
        return keep_waiting if spoken.trouble == "outage" else leave_it

    answered = record.model_copy(
        update={"author": spoken.author, "repairs": spoken.repairs, "usage": meter.usage}
    )
    outcome = Outcome("reply", answered, then.arc, spoken.bubbles, secret=spoken.secret)
    outcome = replace(await give_voice(services, then, outcome), drafts=await stream.end())

    def commit(session: Session) -> None:
        if onward:
            commit_continuation(session, services, then, outcome)
            if context.story:
                summary.plan_if_due(session, services, context)
            return
        tokens = meter.usage.input_tokens + meter.usage.output_tokens
        put_in_place(session, services, then, turn, outcome)
        change(session, turn, record=answered, author=spoken.author, tokens=tokens, rating=0)

    return commit


def _of_a_continuation(context: TurnContext, last: Record) -> Record:
    """It is a turn of its own, written as the last one was. Nothing was read, so nothing moves."""
    return Record(
        route=last.route,
        directive=last.directive,
        language=last.language,
        mood_before=context.mood,
        mood=context.mood,
        arc_before=context.arc,
    )
