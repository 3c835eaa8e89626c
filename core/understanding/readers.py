"""The two readers. Both fill one ``Reading``, and the local one supplies what the model leaves."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TYPE_CHECKING

from core.config import Config
from core.graphs import Trace
from core.language.narration import split_at_asides
from core.language.text import for_encoder
from core.models.budget import Meter
from core.models.calls import ModelCall, ModelDeclined, ModelError, ModelFiltered
from core.models.client import Models
from core.models.limits import STRETCH
from core.models.structured import Shape
from core.priority import PriorityExecutor
from core.safety.verdict import DOUBT, Verdict
from core.tasks import beside
from core.understanding import model_prompt
from core.understanding.addressing import is_for_a_member
from core.understanding.judging import (
    Screened,
    calls_for_encoder,
    checked,
    in_their_language,
    screen_locally,
    with_model,
)
from core.understanding.labels import SafetyLabels, WholeReading
from core.understanding.local import read_locally
from core.understanding.local.closing import closing
from core.understanding.local.requests import find_requests
from core.understanding.local.size import sized
from core.understanding.message import MessageToRead
from core.understanding.reading import Reading

if TYPE_CHECKING:
    from core.models.encoder import Encoder

OUTPUT_TOKENS = 800
LOCAL_SECONDS = 20  # a wait behind other chats counts too
INLINE_CHARACTERS = 1000  # the rules read this much in less time than a hop to a thread is worth
HARMLESS = "Good morning."
# A provider's filter that stops a message as self-harm has read it for risk, in any language.
_IF_FLAGGED: dict[type, object] = {SafetyLabels: DOUBT, WholeReading: {"safety": DOUBT}}


@cache
def _reading_thread() -> PriorityExecutor:
    return PriorityExecutor(1, "local-reader")


@dataclass(frozen=True)
class LocalReading:
    screened: Screened = field(default_factory=Screened)
    reading: Reading | None = None  # None if even the rules failed
    put_off: bool = False  # the screen has found nothing so far, and the rest is still to do

    @property
    def verdict(self) -> Verdict:
        return self.screened.verdict


_PUT_OFF = LocalReading(put_off=True)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    labels: WholeReading | None = None  # the rest of the model's answer, if one call gave it all
    model_failed: bool = False
    local: LocalReading = field(default_factory=LocalReading)  # as far as it was needed


@dataclass(frozen=True)
class Readers:
    config: Config
    models: Models
    encoder: "Encoder | None"
    meter: Meter = field(default_factory=Meter)
    trace: Trace = field(default_factory=Trace)
    patient: bool = True  # with a model that is known to be slow
    hurried: bool = False  # many turns are waiting, so nothing is done that may not be needed

    @property
    def uses_model(self) -> bool:
        mode = self.config.reader
        return mode != "local" and bool(self.models.able(embedded=mode == "model"))

    def encode_ahead(self, text: str) -> None:
        """The encoder works while the store is read, and remembers its result."""
        if self.encoder and not self.hurried and len(text) <= INLINE_CHARACTERS:
            _reading_thread().submit(self.encoder.encode, [for_encoder(text)])

    async def first_look(self, message: MessageToRead) -> LocalReading:
        """Where the safety rules find nothing, the model needn't wait for the rest."""

        async def finds_nothing() -> bool:
            return screen_locally(message, None) == _PUT_OFF.screened

        if self.uses_model and len(message.text) <= INLINE_CHARACTERS:
            plain = await self.trace.attempt("local_reader", finds_nothing(), LOCAL_SECONDS, bool)
            if plain:
                return _PUT_OFF
        return await self.locally(message)

    async def locally(self, message: MessageToRead) -> LocalReading:
        """The local screen and reader. If the encoder fails them, the rules alone are asked."""
        nothing = LocalReading()
        for step, encoder in (("local_reader", self.encoder), ("local_rules", None)):
            work = _off_the_loop(message, encoder, may_put_off=self.hurried and self.uses_model)
            found = await self.trace.attempt(step, work, LOCAL_SECONDS, lambda: nothing)
            if found is not nothing:
                break
        return found

    async def judge(
        self,
        message: MessageToRead,
        local: LocalReading,
        meanwhile: Callable[[LocalReading], None] = lambda _: None,
    ) -> Judgement:
        """The safety verdict: the local screen's, together with the model's if one reads.

        ``meanwhile`` is given the local reading while the model is still reading.
        """
        verdict, labels, failed = local.verdict, None, False
        if self.uses_model and not local.screened.settled:
            # What the rules take for a crisis never waits for a slow reader.
            reader = replace(self, patient=not verdict.is_urgent)
            shape = SafetyLabels if self.config.reader_stepwise else WholeReading
            async with beside(reader.ask("safety", shape, message)) as asking:
                if local.put_off and not self._may_skip_encoder(message):
                    local = await self.locally(message)
                if local.screened.settled:
                    return await self.judge(message, local)
                meanwhile(local)
                answer = await asking
            found = answer if isinstance(answer, SafetyLabels) else None
            if isinstance(answer, WholeReading):
                labels, found = answer, answer.safety if answer.gives("safety") else None
            if local.put_off and not (labels and labels.stands_alone):
                local = await replace(self, hurried=False).locally(message)
            unsure = labels is not None and not labels.has_opinion
            verdict = with_model(local.screened, found, unsure=unsure)
            failed = found is None or unsure
        if failed:
            self.trace.fallbacks.append("model_reader")
        requests = local.reading.requests if local.reading else ()
        verdict = checked(verdict, message, requests)
        language = (labels and labels.language) or local.verdict.language or message.language
        return Judgement(in_their_language(verdict, language), labels, failed, local)

    def _may_skip_encoder(self, message: MessageToRead) -> bool:
        """Not if recall has already had the text encoded: the screen then costs very little."""
        if not self.hurried or calls_for_encoder(message):
            return False
        return not (self.encoder and self.encoder.has_read(for_encoder(message.text)))

    async def ask(
        self, step: str, shape: type[Shape], message: MessageToRead, **known: object
    ) -> Shape | None:
        """One call of the model reader. ``known`` is what earlier steps found."""
        seconds = self.config.reader_seconds

        # Just past the call's own limit, so that a slow endpoint is noticed.
        longest = seconds * (STRETCH["reading"] if self.patient else 1) + 0.05

        async def labels_of(shown: MessageToRead) -> Shape:
            asked = ModelCall(
                model_prompt.prompt(shown, known),
                max_tokens=OUTPUT_TOKENS,
                seconds=seconds,
                temperature=0,
                embedded=self.config.reader == "model",
                retry=False,
                purpose="reading",
                patient=self.patient,
            )
            return await self.models.structured(shape, asked, self.meter)

        async def call() -> Shape | None:
            with suppress(ModelError, TimeoutError):
                async with asyncio.timeout(longest):
                    # What came before it may be filtered, or not fit.
                    if (alone := message.alone) != message:
                        with suppress(ModelDeclined):
                            return await labels_of(message)
                    try:
                        return await labels_of(alone)
                    except ModelFiltered as stopped:
                        if stopped.names_self_harm and shape in _IF_FLAGGED:
                            # Unless this passes, the filter may mean the instructions.
                            await labels_of(replace(alone, text=HARMLESS, own=[HARMLESS]))
                            return shape.model_validate(_IF_FLAGGED[shape])
            return None

        return await self.trace.attempt(step, call(), longest + 1, lambda: None)


async def _off_the_loop(
    message: MessageToRead, encoder: "Encoder | None", *, may_put_off: bool
) -> LocalReading:
    short = len(message.text) <= INLINE_CHARACTERS
    if encoder:
        # While it waits to be read, the encoder may take it along with an earlier message.
        with encoder.expecting(for_encoder(message.text)) if short else nullcontext():
            read = partial(_read, message, encoder, may_put_off=may_put_off)
            return await asyncio.get_running_loop().run_in_executor(_reading_thread(), read)
    if not short:  # Not on that thread: its queue may be what failed.
        return await asyncio.to_thread(_read, message, None)
    return _read(message, None)


def _read(
    message: MessageToRead, encoder: "Encoder | None", *, may_put_off: bool = False
) -> LocalReading:
    text, history, now = message.text, message.recent, message.agenda.now
    screened = screen_locally(message, encoder)
    if screened.settled:  # The turn ends here, and no other rule may fail it.
        return LocalReading(screened)
    if may_put_off and screened == _PUT_OFF.screened:
        return _PUT_OFF
    reading = read_locally(text, () if message.story else history, encoder, now)
    reading = sized(reading, text)
    group, own = message.group, message.own
    if message.story:  # A request ends where its aside does.
        own = [part for each in own for part in split_at_asides(each)]
    rest = {
        "language": message.language,
        "reaction": closing(text),
        "for_others": bool(group and is_for_a_member(text, group.writer, group.talk)),
        "requests": find_requests(own, message.agenda, questioned=message.questioned),
    }
    return LocalReading(screened, reading.model_copy(update=rest))
