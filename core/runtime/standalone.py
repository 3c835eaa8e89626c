"""Reading a message by itself: no reply, and nothing stored."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from core.config import Config
from core.history import Line
from core.language.text import clean
from core.models.client import Models, configured_endpoints
from core.models.local import start_embedded, start_encoder
from core.models.tracing import keep_prompts_private
from core.persona.library import open_library
from core.persona.persona import Persona
from core.routing.route import Route
from core.runtime.startup import warm_up
from core.safety.verdict import Verdict
from core.understanding.graph import Understanding, judge, look, understand
from core.understanding.readers import Readers
from core.understanding.reading import Emotion, Event, Intent
from core.values import Value

if TYPE_CHECKING:
    from core.models.encoder import Encoder


class Read(Value):
    """A message that ends at a boundary has only its verdict."""

    safety: Verdict
    intent: Intent | None = None
    emotion: Emotion | None = None
    event: Event | None = None
    route: Route | None = None


@dataclass(frozen=True)
class Reader:
    config: Config
    models: Models
    encoder: "Encoder | None"
    persona: Persona

    async def read(self, text: str, history: Sequence[Line] = ()) -> Read:
        persona = self.persona
        readers = Readers(
            self.config, self.models, self.encoder, clean(text), history, persona.guardrails
        )
        context = Understanding(readers, datetime.now(UTC))
        await look(context)
        verdict = await judge(context)
        if verdict.ends_turn:
            return Read(safety=verdict)
        context.romance = persona.romantic and not verdict.says_minor
        reading, _, route = await understand(context, verdict)
        return Read(safety=verdict, **dict(reading), route=route)


@contextlib.asynccontextmanager
async def open_reader(config: Config) -> AsyncIterator[Reader]:
    keep_prompts_private()
    persona = open_library(config).default
    models = Models([] if config.reader == "local" else configured_endpoints(config))
    if models.endpoints:  # so that importing the client doesn't use up the first line's time
        warm_up()
    with contextlib.ExitStack() as stack:
        if config.reader == "model":
            await start_embedded(config, models, stack)
        try:
            yield Reader(config, models, await start_encoder(config), persona)
        finally:
            await models.close()
