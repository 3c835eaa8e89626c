"""The steps that a reply, a second answer and a message written first have in common."""

from dataclasses import replace

from core.graphs import Trace
from core.persona.lines import own_line
from core.render.directive import Directive
from core.safety import boundary
from core.safety.verdict import Verdict
from core.turn.context import TurnContext
from core.turn.outcome import Outcome, Recollection
from core.turn.services import Services
from core.understanding.arc import fade
from core.understanding.reading import Reading

RECALL_SECONDS, VOICE_SECONDS = 10, 60


async def recollect(
    services: Services, context: TurnContext, text: str, trace: Trace
) -> Recollection:
    for feature in services.features:
        if feature.recall:
            work = feature.recall(services, context, text)
            return await trace.attempt("recall", work, RECALL_SECONDS, Recollection)
    return Recollection()


def line_without_a_model(
    services: Services,
    context: TurnContext,
    directive: Directive,
    verdict: Verdict,
    reading: Reading,
    words: str,
    memory: Recollection,
) -> tuple[str, ...]:
    """Safety's line if it has one, then an answer from memory, then the persona's own."""
    line = boundary.own_line(
        verdict,
        language=context.language,
        recent=context.recently_said,
        in_aftermath=context.in_aftermath,
        rng=services.rng,
        farewell=directive.farewell,
        heard=words,
    )
    if line := line or memory.answer:
        return (line,)
    recent, rng = context.recently_said, services.rng
    arc = fade(context.arc, context.now, context.config.arc_rules)
    return own_line(context.persona, directive, reading, words, recent, rng, arc=arc)


async def give_voice(services: Services, context: TurnContext, outcome: Outcome) -> Outcome:
    for feature in services.features:
        if feature.voice and outcome.bubbles:
            work = feature.voice(services, context, outcome)
            if voiced := await Trace().attempt("voice", work, VOICE_SECONDS, lambda: None):
                return replace(outcome, voiced=voiced)
    return outcome
