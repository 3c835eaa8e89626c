"""Reading a message by itself: no reply, and nothing stored."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from core.config import Config
from core.history import Line
from core.language.detection import detect
from core.language.text import clean
from core.models.client import Models, configured_models
from core.models.local import start_embedded, start_encoder
from core.models.tracing import keep_prompts_private
from core.persona.library import open_library
from core.persona.persona import Persona
from core.routing.route import Route
from core.routing.table import Case, choose_route
from core.runtime.startup import warm_up
from core.safety.verdict import Verdict
from core.understanding.agenda import Agenda
from core.understanding.graph import read
from core.understanding.message import MessageToRead
from core.understanding.readers import Readers
from core.understanding.reading import Emotion, Event, Intent, Request, Size
from core.values import Value

if TYPE_CHECKING:
    from core.models.encoder import Encoder


class Read(Value):
    """A message that ends at a boundary has only its verdict."""

    safety: Verdict
    intent: Intent | None = None
    emotion: Emotion | None = None
    event: Event | None = None
    language: str | None = None
    size: Size | None = None
    requests: tuple[Request, ...] | None = None
    route: Route | None = None


@dataclass(frozen=True)
class Reader:
    config: Config
    models: Models
    encoder: "Encoder | None"
    persona: Persona

    async def read(self, text: str, history: Sequence[Line] = ()) -> Read:
        persona, text = self.persona, clean(text)
        message = MessageToRead(
            text,
            [text],
            Agenda(datetime.now(UTC), self.config.zone),
            history,
            detect(text[:2000]),
            persona.guardrails,
            romance=persona.romantic,
            story=persona.embodied,
        )
        judgement, understood = await read(Readers(self.config, self.models, self.encoder), message)
        verdict = judgement.verdict
        if understood is None:
            return Read(safety=verdict)
        reading, romance = understood.reading, persona.romantic and not verdict.says_minor
        negative_turns = int(reading.emotion.valence == "negative")
        route = choose_route(Case(verdict, reading, negative_turns, romance, understood.unread))
        return Read(safety=verdict, **dict(reading), route=route)


@contextlib.asynccontextmanager
async def open_reader(config: Config) -> AsyncIterator[Reader]:
    keep_prompts_private()
    persona = open_library(config).default
    models = Models([]) if config.reader == "local" else configured_models(config)
    if models.endpoints:  # so that importing the client doesn't use up the first line's time
        warm_up()
    with contextlib.ExitStack() as stack:
        if config.reader == "model":
            await start_embedded(config, models, stack)
        try:
            yield Reader(config, models, await start_encoder(config), persona)
        finally:
            await models.close()
