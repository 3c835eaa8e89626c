"""One message's worth of writing: the prompt, the model's draft, and the self-check on it."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from core.graphs import Trace
from core.models.budget import Meter
from core.models.calls import Answer, ChatMessage, ModelCall, ModelError
from core.persona.prompt import describe
from core.render import sentences
from core.render.check import Checked, check
from core.render.directive import Directive
from core.speak import small
from core.speak.prompt import RULES, Material, compose, keeps_asking, reply_tokens
from core.store.tables import Chat, Conversation, Person
from core.turn.context import TurnContext
from core.turn.services import Services

EMBEDDED_PATIENCE, EMBEDDED_TEMPERATURE = 4, 0.6


@dataclass
class Writer:
    services: Services
    context: TurnContext
    material: Material
    own_line: Callable[[Directive], tuple[str, ...]]  # what to say if the model gives nothing
    meter: Meter
    trace: Trace = field(default_factory=Trace)
    retry: bool = True
    previews: bool = False
    early: tuple[Directive, asyncio.Task[Answer]] | None = None  # a draft begun on a guess
    lead: tuple[str, ...] = ()  # the own line whose opening a small model was given

    def model_suits(self, directive: Directive) -> bool:
        if not self.services.models.able(self.context.language):
            return False
        if self._small:
            return small.can_write(self.context, directive, self.material)
        return not (self.embedded and small.is_grave(directive, self.material))

    @property
    def _small(self) -> bool:
        return all(endpoint.small for endpoint in self.services.models.endpoints)

    @property
    def embedded(self) -> bool:
        return all(endpoint.embedded for endpoint in self.services.models.endpoints)

    @property
    def seconds(self) -> float:
        return self.services.config.reply_seconds * (EMBEDDED_PATIENCE if self.embedded else 1)

    def prompt(self, directive: Directive, correction: str = "") -> list[ChatMessage]:
        room = min(endpoint.context_tokens for endpoint in self.services.models.endpoints)
        if self._small:
            self.lead = self.own_line(directive)
            opening = small.opening(directive, self.material, self.lead)
            return small.compose(self.context, self.material, directive, room, opening)
        return compose(self.context, self.material, directive, room, correction)

    async def draft(self, directive: Directive, messages: list[ChatMessage]) -> Answer:
        # On a CPU each token is a wait, so the embedded model is stopped as soon as it can be.
        opening = messages[-1]["content"] if messages[-1]["role"] == "assistant" else ""
        watcher = _Watcher(self, directive, opening) if self.embedded or self.previews else None
        call = ModelCall(
            messages,
            max_tokens=reply_tokens(directive),
            seconds=self.seconds,
            temperature=EMBEDDED_TEMPERATURE if self.embedded else None,
            language=directive.language,
            retry=self.retry,
            watch=watcher,
        )
        answer = await self.services.models.ask(call, self.meter)
        answer = replace(answer, text=self.on_track(opening, answer.text, directive))
        if watcher and watcher.passed and self.check(answer, directive).failure:
            return Answer(watcher.passed)
        return answer

    def on_track(self, opening: str, written: str, directive: Directive) -> str:
        text = small.continued(opening, written)
        if not self._small:
            return text
        return small.while_on_track(text, opening, self.context, directive, self.material)

    def added_nothing(self, bubbles: tuple[str, ...], directive: Directive) -> bool:
        if not self.lead:
            return False
        start, said = small.opening(directive, self.material, self.lead), "".join(bubbles)
        added = said.removeprefix(start)
        return bool(start) and added != said and not any(map(str.isalnum, added))

    def paced(self, directive: Directive) -> Directive:
        """Three questions running make an interview. A model that follows notes is just told so."""
        follows_notes = self.services.models.able(self.context.language) and not self._small
        if directive.route != "light_companion" or follows_notes or not keeps_asking(self.context):
            return directive
        return directive.model_copy(update={"ask": False}) if self.material.lines else directive

    def begin_early(self, guess: Directive) -> None:
        task = asyncio.create_task(self.draft(guess, self.prompt(guess)))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        self.early = guess, task

    def drop_early(self) -> None:
        if self.early:
            self.early[1].cancel()
            self.early = None

    @cached_property
    def _instructions(self) -> str:
        return f"{RULES}\n{describe(self.context.persona, self.context.language, '')}"

    def check(self, draft: Answer, directive: Directive) -> Checked:
        lines = (*self.context.history[-6:], *self.material.lines)
        return check(
            draft.text,
            directive,
            recent=self.context.recently_said,
            prompt=self._instructions,
            name=self.context.persona.name(self.context.language),
            cut_off=draft.cut_off,
            heard=[line.text for line in lines if line.role == "person"],
            embodied=self.context.persona.embodied,
        )


@dataclass
class _Watcher:
    """Checks a draft at each sentence end, shows what has passed, and says when to stop."""

    writer: Writer
    directive: Directive
    opening: str
    passed: str = ""
    _bubbles: tuple[str, ...] = ()
    _looked_at: str = ""

    def __call__(self, text: str) -> bool:
        whole = "".join(sentences.split(small.continued(self.opening, text))[:-1])
        if whole == self._looked_at or whole.count("```") % 2:
            return True
        self._looked_at = whole
        if self.writer.on_track(self.opening, whole, self.directive) != whole:
            return False
        checked = self.writer.check(Answer(whole), self.directive)
        if checked.failure or checked.bubbles == self._bubbles:
            return not self.passed  # Nothing is gained by going on past a sentence that was cut.
        self.passed, self._bubbles = whole, checked.bubbles
        if self.writer.previews and (preview := self.writer.services.preview):
            preview(self.writer.context.chat.address, checked.bubbles)
        return True


async def prime(services: Services) -> None:
    """Have the embedded model read the start of the prompt, so the first reply needn't wait."""
    persona = services.personas.default
    nobody = Chat(), Person(), Conversation()  # type: ignore[call-arg]
    context = TurnContext(services.config, services.clock.now(), *nobody, persona, "en")
    writer = Writer(services, context, Material(), lambda _: ("",), Meter())
    with contextlib.suppress(ModelError):
        call = ModelCall(writer.prompt(Directive(route="light_companion")), 1, writer.seconds)
        await services.models.ask(call, writer.meter)
