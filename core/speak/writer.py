"""Asking the model for a draft, and holding the draft to the self-check."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from core.config import Config
from core.graphs import Trace
from core.models.budget import Meter
from core.models.calls import Answer, ChatMessage, ModelCall, ModelError, ModelFiltered
from core.models.client import Models
from core.models.framing import defuse
from core.models.limits import STRETCH, longest
from core.models.structured import Shape
from core.persona.prompt import describe, is_large
from core.render.check import Checked, check
from core.render.directive import Directive
from core.speak import small, story
from core.speak.material import Material
from core.speak.progress import OVERRUNS, Preview, Progress
from core.speak.prompt import CRAFT, RULES, compose, name_of, reply_tokens

if TYPE_CHECKING:
    from core.models.endpoint import Endpoint

EMBEDDED_PATIENCE, EMBEDDED_TEMPERATURE = 8, 0.6
PIECE_PATIENCE = 3  # times as long for a draft, a story or code as for chat
STREAMED_WORDS = 200  # A reply with less room than this is quick enough to arrive whole.

Prompt = list[ChatMessage]


@dataclass(frozen=True)
class Writer:
    config: Config
    models: Models
    meter: Meter
    trace: Trace = field(default_factory=Trace)
    retry: bool = True
    preview: Preview | None = None

    @property
    def embedded(self) -> bool:
        return self.models.embedded

    @property
    def seconds(self) -> float:
        """For one draft from one endpoint."""
        return self.config.reply_seconds * (EMBEDDED_PATIENCE if self.embedded else 1)

    @property
    def draft_seconds(self) -> float:
        """For one draft, with every endpoint tried and one tried again."""
        return self.seconds * STRETCH["reply"] * PIECE_PATIENCE * (len(self.models.endpoints) + 1)

    @property
    def window(self) -> int:
        return min(endpoint.context_tokens for endpoint in self.models.endpoints)

    @property
    def assists(self) -> bool:
        """Whether there is a model that is fit to review or translate."""
        return bool(self.models.able(embedded=False))

    async def ask_briefly(
        self,
        step: str,
        shape: type[Shape],
        instructions: str,
        data: str,
        tokens: int,
        *,
        patient: bool = False,
    ) -> Shape | None:
        """A side question, with one try. None if there is no answer in time.

        A ``patient`` one is asked outside any turn, and has as long as a reply would.
        """
        seconds = self.config.reply_seconds if patient else self.config.reader_seconds
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": defuse(data)},
        ]
        call = ModelCall(
            messages,
            tokens,
            seconds,
            temperature=0,
            embedded=False,
            retry=False,
            purpose="background" if patient else "reading",
        )

        async def answer() -> Shape | None:
            try:
                return await self.models.structured(shape, call, self.meter)
            except ModelError:
                self.trace.fallbacks.append(step)
                return None

        return await self.trace.attempt(step, answer(), longest(call) + 1, lambda: None)

    def suits(self, material: Material, directive: Directive) -> bool:
        """Whether a model is to write this at all."""
        trusted = not self.embedded or small.is_trusted(material, directive)
        return trusted and bool(self.models.able(material.language))

    def prompt(self, material: Material, directive: Directive, correction: str = "") -> Prompt:
        build = small.compose if self.embedded else compose
        window = self.window
        if is_large(material.persona, window):
            window = min(endpoint.most_tokens for endpoint in self.models.endpoints)
        return build(material, directive, window, correction)

    def streams(self, directive: Directive) -> bool:
        return bool(self.preview) and (self.embedded or directive.max_words >= STREAMED_WORDS)

    def show(
        self,
        material: Material,
        directive: Directive,
        progress: Progress,
        awaits_review: Callable[[str, Directive], bool],
    ) -> None:
        """Let them watch a draft being written. Safety's fixed words never follow one."""

        def checked(text: str) -> Checked:
            if self.assists and awaits_review(text, directive):
                return Checked(failure="unreviewed")
            return check_draft(material, directive, Answer(text))

        if self.preview and self.streams(directive) and not material.lead:
            self.preview(lambda: progress.passed(checked))

    async def draft(
        self, material: Material, directive: Directive, prompt: Prompt, progress: Progress
    ) -> Answer:
        watch: Callable[[str], bool] | None = progress.note if self.streams(directive) else None
        if self.embedded:  # Each of its words is a wait on a CPU.
            watch = partial(
                progress.goes_on, lambda text: check_draft(material, directive, Answer(text))
            )
        call = ModelCall(
            prompt,
            max_tokens=reply_tokens(directive, self.window),
            seconds=self.seconds * (PIECE_PATIENCE if directive.size == "piece" else 1),
            temperature=EMBEDDED_TEMPERATURE if self.embedded else None,
            language=directive.language,
            retry=self.retry,
            watch=watch,
        )
        answer = await self.models.ask(call, self.meter)
        usable = progress.usable if self.embedded else ""
        overran = usable and check_draft(material, directive, answer).miss in OVERRUNS
        return Answer(usable) if overran else answer

    async def passes_filter(
        self, endpoint: "Endpoint", material: Material, directive: Directive
    ) -> bool:
        """Whether this endpoint begins an answer. It is stopped at its first word."""
        prompt, tokens = self.prompt(material, directive), reply_tokens(directive, self.window)
        call = ModelCall(prompt, tokens, self.seconds, retry=False, watch=lambda _: False)
        try:
            await Models([endpoint], self.models.budget).ask(call, self.meter)
        except ModelFiltered:
            return False
        return True

    async def prime(self, material: Material) -> None:
        """Have the embedded model read the start of the prompt, so the first reply needn't wait."""
        prompt = self.prompt(material, Directive(route="light_companion"))
        with contextlib.suppress(ModelError):
            await self.models.ask(ModelCall(prompt, 1, self.seconds), self.meter)


def check_draft(material: Material, directive: Directive, draft: Answer) -> Checked:
    persona, language = material.persona, material.language
    lines = (*material.history[-6:], *material.lines)
    # In a scene, a character's own sayings may well come from its description.
    told = f"{RULES}\n{CRAFT}\n{small.INSTRUCTIONS}\n{describe(persona, language, '')}"
    return check(
        draft.text,
        directive,
        recent=material.recently_said,
        prompt=f"{story.RULES}\n{story.CRAFT}" if directive.scene else told,
        name=persona.name(language),
        cut_off=draft.cut_off,
        heard=[line.text for line in lines if line.role == "person"],
        embodied=persona.embodied or material.story,
        player=name_of(material),
    )
