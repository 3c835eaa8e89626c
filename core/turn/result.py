"""From the turn graph's last state to what is committed."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from core.graphs import Trace
from core.language.patterns import Pattern
from core.models.calls import Usage
from core.safety.story import shows
from core.speak.graph import Spoken
from core.store.record import Handled, Record
from core.turn import notices, safety_words
from core.turn.act import Acted
from core.turn.commands import CommandCall
from core.turn.context import TurnContext
from core.turn.outcome import Outcome, Reply
from core.turn.screening import names_help
from core.turn.state import TurnState

REMARK_KEEPS = timedelta(minutes=2)
_SAYS_AI = Pattern("answers.says_ai", everywhere=True)


@dataclass(frozen=True)
class TurnResult:
    context: TurnContext  # in the language that the turn came to
    outcome: Outcome
    acted: tuple[Acted, ...] = ()
    call: CommandCall | None = None
    silent: bool = False  # nothing is said or done, and the burst is only overheard
    leaves_story: bool = False  # or it is to be answered afresh, once the story is put aside


def result_of(state: TurnState, trace: Trace, usage: Usage) -> TurnResult:
    context, understood = state["context"], state.get("understood")
    spoken, acted = state.get("spoken") or Spoken((), "command"), state.get("acted", ())
    transcripts = [each.perceived.heard for each in state["burst"] if each.perceived]
    read = (
        {
            **{name: part for name, part in understood.reading if name != "requests"},
            "recalled": state["recollection"].recalled,
            "voice_changes": understood.voice_changes,
        }
        if understood
        else {}
    )
    record = Record(
        safety=state["judgement"].verdict,
        **read,
        requests=tuple(Handled(do=each.request.do, status=each.action.status) for each in acted),
        tools=state["looked_up"].uses if "looked_up" in state else (),
        route=state.get("route"),
        variant=state.get("variant"),
        directive=state.get("directive"),
        mood_before=context.mood,
        mood=state.get("mood") or context.mood,
        arc_before=context.arc,
        heard="\n".join(filter(None, transcripts)) or None,
        author=spoken.author,
        repairs=spoken.repairs,
        rejections=spoken.rejections,
        fallbacks=tuple(trace.fallbacks),
        guess_held=spoken.guess_held,
        timings_ms=trace.timings_ms,
        usage=usage,
    )
    arc = state.get("arc", context.arc).model_copy(update={"watch": state["watch"]})
    outcome = Outcome("reply", record, arc, spoken.bubbles, secret=spoken.secret)
    if state.get("leaves_story"):
        return TurnResult(context, outcome, silent=True, leaves_story=True)
    if state["message"].unasked and not names_help(state["judgement"].verdict):
        # Only a model's remark is worth making unasked, and only at once.
        outcome = replace(outcome, expires_at=context.now + REMARK_KEEPS)
        return TurnResult(context, outcome, silent=spoken.author != "model")
    outcome = _with_notices(state, spoken, outcome)
    return TurnResult(context, outcome, acted, state["call"], state.get("silent", False))


def _with_notices(state: TurnState, spoken: Spoken, outcome: Outcome) -> Outcome:
    """Be honest about what stood in the answer's way, and about being an AI."""
    context, record, verdict = state["context"], outcome.record, state["judgement"].verdict
    excused, language, directive = (
        context.conversation.excused_at,
        context.language,
        record.directive,
    )
    said = [each.perceived.notice for each in state["burst"] if each.perceived]
    said.append(safety_words.pause(context, verdict))
    if spoken.trouble == "outage" and directive and not (directive.serious or directive.farewell):
        # Once for each outage. After that the persona's own lines keep them company.
        excuse = (notices.EXCUSES[directive.route](language),)
        outcome = replace(
            outcome,
            bubbles=spoken.bubbles if excused else excuse,
            record=record.model_copy(update={"author": "outage"}),
            regenerate=True,
        )
    if spoken.trouble == "cap":  # core.features.admin.caps tells them.
        fallbacks = (*record.fallbacks, "cap")
        outcome = replace(outcome, record=record.model_copy(update={"fallbacks": fallbacks}))
    if (looked := state.get("looked_up")) and looked.failure:
        said.append(notices.LOOK_UP_FAILED[looked.failure](language))
    # A character may speak of AI only to laugh the question off.
    admits = partial(shows, "admits_ai") if context.story else _SAYS_AI.search
    if verdict.asks_if_ai and not any(map(admits, outcome.bubbles)):
        said.append(notices.I_AM_AN_AI(language))
    if verdict.says_minor and not context.person.minor and verdict.category != "self_harm":
        said.append(notices.FOR_ADULTS(language))
    return replace(outcome, notices=tuple(Reply(text) for text in dict.fromkeys(said) if text))
