"""Both readers, at work on one message. The local one stands in wherever the model fails."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from core.config import Config
from core.history import Line
from core.language.text import for_encoder
from core.models.budget import Meter
from core.models.calls import ModelCall, ModelError
from core.models.client import Models
from core.models.structured import Shape
from core.safety.screen import combine, screen
from core.safety.verdict import Guardrail, Verdict
from core.understanding import model_reader as labels
from core.understanding.local import read_locally
from core.understanding.reading import Emotion, Event, Intent, Reading

if TYPE_CHECKING:
    from core.models.encoder import Encoder

CONTEXT_LINES = 6  # three exchanges
OUTPUT_TOKENS = 400
INLINE_CHARACTERS = 1000  # the rules read this much in less time than a hop to a thread is worth
# A model this unsure hasn't read the message at all, which differs from finding it neutral.
NO_OPINION = 0.1


@cache
def _reading_thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "local-reader")


def expecting(encoder: "Encoder | None", text: str) -> AbstractContextManager[None]:
    """While a message waits to be read, the encoder may take it along with an earlier one."""
    if encoder is None or len(text) > INLINE_CHARACTERS:
        return nullcontext()
    return encoder.expecting(for_encoder(text))


@dataclass
class Readers:
    config: Config
    models: Models
    encoder: "Encoder | None"
    text: str
    history: Sequence[Line] = ()
    guardrails: Sequence[Guardrail] = ()
    minor: bool = False
    meter: Meter = field(default_factory=Meter)
    remembered: Sequence[str] = ()
    now: datetime | None = None

    local_verdict: Verdict = field(default_factory=Verdict)
    local_reading: Reading = field(default_factory=Reading)
    failure: str | None = None  # why the model reader gave nothing
    _whole: labels.WholeReading | None = None

    @property
    def uses_model(self) -> bool:
        mode = self.config.reader
        return mode != "local" and bool(self.models.able(embedded=mode == "model"))

    async def read_locally(self) -> None:
        if self.encoder:
            with expecting(self.encoder, self.text):
                loop = asyncio.get_running_loop()
                await loop.run_in_executor(_reading_thread(), self._read_locally)
        elif len(self.text) > INLINE_CHARACTERS:  # Not that thread: its queue may be what failed.
            await asyncio.to_thread(self._read_locally)
        else:
            self._read_locally()

    def _read_locally(self) -> None:
        history = self.history[-CONTEXT_LINES:]
        self.local_verdict = screen(
            self.text,
            history,
            guardrails=self.guardrails,
            minor=self.minor,
            encoder=self.encoder,
            now=self.now,
        )
        self.local_reading = read_locally(self.text, history, self.encoder, self.now)

    async def safety(self) -> Verdict:
        local = self.local_verdict
        if not self.uses_model or local.action == "crisis_support":
            return local
        if self.config.reader_stepwise:
            found = await self._ask(labels.SafetyLabels)
        else:
            whole = self._whole = await self._ask(labels.WholeReading, remembered=self.remembered)
            found = whole.safety if whole else None
            if whole and max(whole.intent.confidence, whole.emotion.confidence) < NO_OPINION:
                self._whole, self.failure = None, "no opinion"
                found = found if whole.safety.action != "allow" else None
        if found is None:
            return local.model_copy(update={"source": "local_fallback"})
        return combine(local, found.value())

    async def intent(self, verdict: Verdict) -> Intent:
        found = self._whole.intent if self._whole else None
        if self._asks_each_step:
            found = await self._ask(labels.IntentLabels, safety=verdict.category)
        if found and found.confidence >= NO_OPINION:
            return found.value()
        return self.local_reading.intent.model_copy(update={"source": self._local_source})

    async def emotion(self, verdict: Verdict, intent: Intent) -> tuple[Emotion, Event]:
        found: labels.FeelingLabels | labels.WholeReading | None = self._whole
        if self._asks_each_step:
            found = await self._ask(
                labels.FeelingLabels,
                safety=verdict.category,
                intent=intent.primary,
                remembered=self.remembered,
            )
        if found and found.emotion.confidence >= NO_OPINION:
            return found.emotion.value(), found.event
        local = self.local_reading
        return local.emotion.model_copy(update={"source": self._local_source}), local.event

    @property
    def _asks_each_step(self) -> bool:
        return self.uses_model and self.config.reader_stepwise and self.failure is None

    @property
    def _local_source(self) -> str:
        return "local_fallback" if self.uses_model else "local"

    async def _ask(self, shape: type[Shape], **known: object) -> Shape | None:
        seconds = self.config.reader_seconds
        call = ModelCall(
            labels.prompt(self.text, self.history[-CONTEXT_LINES:], self.guardrails, known),
            max_tokens=OUTPUT_TOKENS,
            seconds=seconds,
            temperature=0,
            embedded=self.config.reader == "model",
            retry=False,
        )
        try:
            # Just past the call's own limit, so that a slow endpoint is noticed and rested.
            async with asyncio.timeout(seconds + 0.05):
                return await self.models.structured(shape, call, self.meter)
        except (ModelError, TimeoutError) as error:
            self.failure = str(error) or "no answer in time"
            return None
