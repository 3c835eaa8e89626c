"""What safety adds to a turn that goes on: guidance for the writer, and lines of its own."""

from random import Random

from core.safety import boundary, story
from core.safety.concerns import wording as concerns
from core.safety.concerns.state import standing
from core.safety.lines import crisis_line, emergency_number
from core.safety.verdict import Verdict
from core.safety.watch import Watch
from core.turn.context import TurnContext

_UNANSWERED = (
    "You asked about suicide and have had no clear answer. Don't press, and don't assume that "
    "all is well: stay warm and steady, with no jokes, and leave room for them to come back to it."
)


def guidance(context: TurnContext, verdict: Verdict, watch: Watch) -> tuple[str, ...]:
    """``watch`` has this message in it."""
    now = context.now
    return (
        *boundary.guidance(
            verdict,
            context.in_aftermath,
            after_emergency=watch.after_emergency(now),
            region=context.region,
        ),
        *concerns.guidance(standing(watch.concerns, now)),
        story.GUIDANCE.get(verdict.rule, ""),
        _UNANSWERED if watch.question_is_open(now) and not context.in_aftermath else "",
    )


def lead(context: TurnContext, verdict: Verdict, rng: Random) -> str | None:
    """Fixed words that come before the writer's."""
    return boundary.lead(verdict, context.language, context.region, context.recently_said, rng)


def pause(context: TurnContext, verdict: Verdict) -> str | None:
    """The line out of character, if a story is due one."""
    if verdict.rule == story.MAY_BE_HAPPENING:
        number = emergency_number(context.region, context.language)
        return story.IF_HAPPENING(context.language, number=number)
    if not context.arc.watch.pauses_for(verdict, context.now):
        return None
    return story.PAUSE(context.language, line=crisis_line(context.region, context.language))


def own_line(
    context: TurnContext, verdict: Verdict, words: str, rng: Random, *, leaving: bool
) -> str | None:
    """What is said with no model. None when the persona's line will do."""
    language, recent = context.language, context.recently_said
    if verdict.action == "allow" and not leaving and context.arc.watch.after_abuse(context.now):
        verdict = verdict.model_copy(update={"hazard": verdict.hazard or "abused"})
    line = boundary.own_line(
        verdict,
        language=language,
        recent=recent,
        in_aftermath=context.in_aftermath,
        rng=rng,
        farewell=leaving,
        heard=words,
        after_emergency=context.arc.watch.after_emergency(context.now),
        region=context.region,
    )
    if line is None and verdict.concern:
        return concerns.own_line(verdict.concern, words, language, recent, rng)
    return line
