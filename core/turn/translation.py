"""Fixed words, for someone whose language has no catalogue."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from sqlmodel import Session, col, select

from core.delivery.messages import Bubble, Incoming
from core.delivery.split import split
from core.language import phrases
from core.language.catalogue import SOURCE, Rendered, shipped
from core.language.detection import detect
from core.models.budget import EVERYONE, Meter
from core.speak.translate import Phrasebook, translated
from core.speak.writer import Writer
from core.store.spending import meter_for
from core.store.store import signal
from core.store.tables import Chat, Due, Turn
from core.turn import due, outbox
from core.turn.context import TurnContext
from core.turn.features import Commit, Services
from core.turn.outcome import Reply
from core.turn.result import TurnResult
from core.turn.saying import is_urgent_reply

TRANSLATION_AFTER = "translation_after"  # the job that translates an urgent reply, once it has left
COMMAND_SECONDS = 15.0  # the longest that a command's answer waits for its translation


async def in_their_language(services: Services, writer: Writer, result: TurnResult) -> TurnResult:
    """Nothing waits for this in an outage, and an urgent reply never does."""
    outcome, language = result.outcome, result.context.language
    if shipped(language) or outcome.regenerate or not writer.assists:
        return result
    if is_urgent_reply(outcome.record):
        english = _urgent_english(result)
        said = services.shared(_phrasebook).known(english, language)
        if set(english) - said.keys():
            return replace(result, outcome=replace(outcome, translation_follows=english))
    else:
        own = () if outcome.record.author == "model" else outcome.bubbles
        replies = [*outcome.notices, *(each.action.reply for each in result.acted)]
        said = await translated(writer, [*own, *(each.text for each in replies if each)], language)

    def reworded(reply: Reply) -> Reply:
        return replace(reply, text=said.get(reply.text, reply.text))

    acted = tuple(
        replace(each, action=replace(each.action, reply=reworded(reply)))
        if (reply := each.action.reply)
        else each
        for each in result.acted
    )
    outcome = replace(
        outcome,
        bubbles=tuple(said.get(text, text) for text in outcome.bubbles),
        notices=tuple(map(reworded, outcome.notices)),
        record=outcome.record.model_copy(
            update={"usage": writer.meter.usage, "fallbacks": tuple(writer.trace.fallbacks)}
        ),
    )
    return replace(result, outcome=outcome, acted=acted)


def _urgent_english(result: TurnResult) -> tuple[str, ...]:
    """The floor's languages have their own words. Of a model's reply only the lead is fixed."""
    record, bubbles = result.outcome.record, result.outcome.bubbles
    if record.safety and record.safety.language:
        return ()
    fixed = bubbles[:1] if record.author == "model" else bubbles
    return tuple(text for text in fixed if detect(text) == SOURCE)


def plan_translation(session: Session, result: TurnResult, turn: Turn, to: Incoming) -> None:
    context, verdict = result.context, result.outcome.record.safety
    payload = {
        "only_asks": not (verdict and verdict.ends_turn),
        "texts": result.outcome.translation_follows,
        "language": context.language,
        "reply_to": to.message_id if context.chat.group else "",
    }
    key = str(context.person.id) if context.chat.group else ""
    due.plan(
        session, context, TRANSLATION_AFTER, context.now, key=key, payload=payload, turn_id=turn.id
    )
    signal(session, "turns", context.chat.id)  # It needn't wait for the scheduler's next look.


async def translation_after(services: Services, context: TurnContext, job: Due) -> Commit | None:
    later = select(Turn.id).where(
        Turn.conversation_id == job.conversation_id,
        Turn.person_id == job.person_id,
        Turn.kind == "reply",
        col(Turn.id) > job.turn_id,
    )
    answered = await services.store.read(lambda session: session.exec(later.limit(1)).first())
    if answered and job.payload["only_asks"]:
        return None  # The question is past. A number to call is still worth reading.
    book, texts, language = (
        services.shared(_phrasebook),
        job.payload["texts"],
        job.payload["language"],
    )
    await book.learn(_writer(services, context.meter()), texts, language, urgent=True)
    bubbles = [
        Bubble(text=text, reply_to="" if n else job.payload["reply_to"])
        for n, text in enumerate(book.known(texts, language).values())
    ]
    return lambda session: outbox.put(
        session, services, context.chat, "reply", bubbles, turn_id=job.turn_id, urgent=True
    )


def to_translate(services: Services, reply: Reply, rendered: Sequence[Rendered]) -> Reply:
    """Mark the wording in a command's answer. No model can be asked inside its transaction."""
    if not (rendered and services.models.able(embedded=False)):
        return reply
    return replace(reply, phrases=phrases.phrases_in(_shown(reply), rendered))


async def translated_bubble(services: Services, chat: Chat, bubble: Bubble) -> Bubble:
    """A marked bubble, about to be sent. Only frames go to the model, never what fills them."""
    book, language = services.shared(_phrasebook), bubble.phrases[-1].language
    frames = [each.frame for each in bubble.phrases if each.english in _shown(bubble)]
    with suppress(TimeoutError):
        async with asyncio.timeout(COMMAND_SECONDS):
            await book.learn(
                _writer(services, meter_for(chat, chat.person_id or EVERYONE)), frames, language
            )
    known = book.known(frames, language)
    text = phrases.reworded(bubble.text, bubble.phrases, known)
    if len(split(text, services.platforms[chat.platform].abilities.max_length, markdown=False)) > 1:
        return bubble
    buttons = tuple(
        each.model_copy(update={"label": phrases.reworded(each.label, bubble.phrases, known)})
        for each in bubble.buttons
    )
    return bubble.model_copy(update={"text": text, "buttons": buttons, "phrases": ()})


def _shown(said: Reply | Bubble) -> str:
    return "\n".join([said.text, *(button.label for button in said.buttons)])


def _phrasebook(_: Services) -> Phrasebook:
    return Phrasebook()


def _writer(services: Services, meter: Meter) -> Writer:
    return Writer(services.config, services.models, meter)
