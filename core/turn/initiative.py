"""Writing first: the mood step with time alone, then the same renderer and speaker as a reply."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from core.delivery.messages import Kind
from core.graphs import Trace
from core.render.directive import Directive
from core.render.renderer import Circumstances, render
from core.routing.route import Route
from core.safety.concerns.state import standing
from core.safety.concerns.wording import guidance
from core.speak.graph import Spoken, speak
from core.speak.translate import translated
from core.speak.writer import Writer
from core.store.record import Recalled, Record
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.outcome import Outcome
from core.turn.steps import give_voice, material_of, recollect


@dataclass(frozen=True)
class Purpose:
    kind: Kind
    route: Route  # its guidance says why the companion is writing
    own_line: Callable[[Directive], tuple[str, ...]]  # for when no model writes it
    about: str = ""  # what to recall for it
    recalled: tuple[Recalled, ...] = ()  # or what to show in place of that
    uses_model: bool = True
    serious: bool = False  # no banter, whatever the mood
    # Says whether a model's checked bubbles do the job; if not, the own line is sent.
    accepts: Callable[[tuple[str, ...]], bool] = lambda _: True
    expires_at: datetime | None = None
    if_late: str = ""


async def write_first(services: Services, context: TurnContext, purpose: Purpose) -> Outcome:
    """Nothing is stored or sent: core.turn.commit.commit_said does that."""
    trace, meter, mood = Trace(), context.meter(), context.mood
    memory = await recollect(services, context, purpose.about, trace)
    memory = replace(memory, recalled=purpose.recalled or memory.recalled)
    asks = purpose.route.ask and memory.preferences.questions
    route = purpose.route.model_copy(update={"ask": asks})
    occasion = Circumstances(
        language=context.language,
        preferences=memory.preferences,
        stage=memory.stage,
        romance=context.romance,
        serious=purpose.serious or context.sombre,
        notes=guidance(standing(context.arc.watch.concerns, context.now)),
    )
    directive = render(mood, context.persona.temperament.home, route, occasion)
    material, spoken = material_of(context, memory, purpose.own_line), None
    writer = Writer(services.config, services.models, meter, trace)
    if purpose.uses_model:
        spoken = await speak(writer, material, directive)
    if spoken is None or (spoken.author == "model" and not purpose.accepts(spoken.bubbles)):
        spoken = Spoken(purpose.own_line(directive), "persona")
    # A reminder is their own words, and must not wait.
    if spoken.author != "model" and purpose.kind != "reminder" and not spoken.trouble:
        said = await translated(writer, spoken.bubbles, context.language)
        spoken = replace(spoken, bubbles=tuple(said.get(text, text) for text in spoken.bubbles))
    record = Record(
        route=route,
        directive=directive,
        mood_before=mood,
        mood=mood,
        arc_before=context.arc,
        recalled=memory.recalled,
        author=spoken.author,
        repairs=spoken.repairs,
        rejections=spoken.rejections,
        fallbacks=tuple(trace.fallbacks),
        timings_ms=trace.timings_ms,
        usage=meter.usage,
    )
    outcome = Outcome(purpose.kind, record, material.arc, spoken.bubbles)
    outcome = replace(outcome, expires_at=purpose.expires_at, if_late=purpose.if_late)
    return await give_voice(services, context, outcome)
