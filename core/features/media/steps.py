"""Hearing and seeing before a turn, and speaking after it. Nothing loads until it is used."""

import asyncio
from collections.abc import Sequence

import structlog
from sqlmodel import Session

from core.delivery.messages import Bubble, Incoming
from core.features.media.hearing import Ear
from core.features.media.options import MediaOptions
from core.features.media.perception import Perception
from core.features.media.sight import Eye
from core.features.media.speaking import Synthesizer
from core.language.detection import detect
from core.render.renderer import GENTLE
from core.store.perceived import Perceived
from core.store.record import Record
from core.store.tables import Due, Person
from core.turn import due, outbox
from core.turn.context import TurnContext
from core.turn.features import Commit, Finished, Services
from core.turn.outcome import Outcome, Reply
from core.turn.saying import is_urgent_reply
from core.understanding.manner import Contrast, SpeechStyle, Usual

LONGEST_WAIT = 540.0  # seconds, for all the files of one message
SERIOUS_WAIT = 8.0  # seconds for which a serious reply may wait for its voice
VOICE_AFTER = "voice_after"  # the job that speaks an urgent reply, once that has been written

log = structlog.get_logger()


class Media:
    def __init__(self, services: Services) -> None:
        options = MediaOptions.of(services.config)
        self._ear, self._eye = Ear(options), Eye(services.models, services.config.reply_seconds)
        self.perception, self.voice = Perception(self._ear, self._eye), Synthesizer(options)

    async def aclose(self) -> None:
        for part in (self._ear, self._eye, self.voice):
            part.close()


async def perceive(services: Services, context: TurnContext, message: Incoming) -> Perceived:
    person, language = context.person, context.language
    if not person.language_fixed:
        language = detect(message.text[:2000], language)
    perceived, manner = await services.shared(Media).perception.perceive(
        message,
        services.platforms[context.chat.platform].fetch,
        language,
        context.meter(),
        LONGEST_WAIT,
    )
    if manner is None or message.forwarded:  # someone else's voice says nothing about theirs
        return perceived
    contrast = await services.store.run(lambda session: _compare(session, person.id, manner))
    return perceived.model_copy(update={"contrast": contrast})


def _compare(session: Session, person_id: int, manner: SpeechStyle) -> Contrast:
    """Set a note against this person's usual, and then make it part of that."""
    person = session.get_one(Person, person_id)
    usual = Usual.model_validate(person.usual_voice or {})
    person.usual_voice = usual.including(manner).model_dump()
    return usual.contrast(manner)


async def give_voice(
    services: Services, context: TurnContext, outcome: Outcome
) -> tuple[Bubble, ...] | None:
    """The bubbles to send in place of the written ones, or None to write."""
    record = outcome.record
    if not _wants_voice(services, context, record) or is_urgent_reply(record):
        return None
    from core.features.media.script import script

    directive, fixed = record.directive, record.author == "fixed"
    serious = fixed or directive is None or directive.serious
    said = script(outcome.bubbles, context.language, dialled=serious)
    prosody = directive.prosody if directive and not fixed else GENTLE.prosody
    try:
        async with asyncio.timeout(SERIOUS_WAIT if serious else None):
            file = await services.shared(Media).voice.say(said.words, context.language, prosody)
    except TimeoutError:
        log.info("voice skipped", reason="a serious reply doesn't wait for it")
        return None
    if file is None:
        return None
    # A reminder is read at a glance, wherever it finds them.
    if serious or not said.complete or outcome.kind == "reminder":
        written = (Bubble(text=text, markdown=record.author == "model") for text in outcome.bubbles)
        return (*written, Bubble(file=file))
    return (Bubble(file=file.model_copy(update={"spoken": "\n\n".join(outcome.bubbles)})),)


def plan_voice(session: Session, services: Services, finished: Finished) -> Sequence[Reply]:
    """An urgent reply leaves in writing at once, and its voice follows."""
    context, turn, last = finished.context, finished.turn, finished.messages[-1]
    urgent = is_urgent_reply(turn.record) and last.role == "companion"
    if urgent and _wants_voice(services, context, turn.record):
        payload = {"text": last.text, "language": context.language}
        due.plan(session, context, VOICE_AFTER, context.now, payload=payload, turn_id=turn.id)
    return ()


async def voice_after(services: Services, context: TurnContext, job: Due) -> Commit | None:
    from core.features.media.script import script

    turn_id, language = job.turn_id, job.payload["language"]
    if turn_id is None or context.conversation.last_heard_at != job.at:
        return None  # They have written again since.
    said = script(job.payload["text"].split("\n\n"), language, dialled=True)
    file = await services.shared(Media).voice.say(said.words, language, GENTLE.prosody)
    if file is None:
        return None
    return lambda session: outbox.add_to_reply(session, turn_id, Bubble(file=file))


def _wants_voice(services: Services, context: TurnContext, record: Record) -> bool:
    setting = context.person.voice
    wanted = setting == "on" or (setting == "auto" and record.heard is not None)
    return wanted and services.platforms[context.chat.platform].abilities.voice
