"""The turn graph: safety, then a boundary reply or understand, mood step, render and speak."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from core.mood.state import Mood
from core.render.directive import Directive
from core.routing.route import Route
from core.safety.verdict import Verdict
from core.speak.graph import Spoken, speak
from core.store.record import Record
from core.turn.commands import CommandCall
from core.turn.context import TurnContext
from core.turn.outcome import InboundMessage, Outcome
from core.turn.services import Services
from core.turn.steps import give_voice
from core.turn.work import Work
from core.understanding.arc import Arc
from core.understanding.graph import judge, look, understand
from core.understanding.reading import Reading


class TurnState(TypedDict, total=False):
    verdict: Verdict
    reading: Reading
    arc: Arc
    route: Route
    variant: str | None
    mood: Mood
    directive: Directive
    spoken: Spoken


@dataclass(frozen=True)
class TurnResult:
    outcome: Outcome
    errand: CommandCall | None  # a command in plain words, to be run as the turn commits


async def _safety(state: TurnState, runtime: Runtime[Work]) -> TurnState:
    work = runtime.context
    await look(work.understanding)
    await work.recall()
    work.guess()
    verdict = await work.with_plan(await judge(work.understanding))
    return {"verdict": work.take_in(verdict)}


async def _boundary(state: TurnState, runtime: Runtime[Work]) -> TurnState:
    return {"spoken": runtime.context.boundary(state["verdict"])}


async def _understand(state: TurnState, runtime: Runtime[Work]) -> TurnState:
    work = runtime.context
    reading, arc, route = await understand(work.understanding, state["verdict"])
    route, variant = work.vary(state["verdict"], reading, route)
    return {"reading": reading, "arc": arc, "route": route, "variant": variant}


async def _mood_step(state: TurnState, runtime: Runtime[Work]) -> TurnState:
    return {"mood": runtime.context.mood_after(state["reading"])}


async def _render(state: TurnState, runtime: Runtime[Work]) -> TurnState:
    directive = runtime.context.directive(
        state["verdict"], state["reading"], state["route"], state["mood"]
    )
    return {"directive": directive}


async def _speak(state: TurnState, runtime: Runtime[Work]) -> TurnState:
    work, verdict = runtime.context, state["verdict"]
    if work.asks_directly(verdict):
        return {"spoken": work.boundary(verdict)}
    if not work.speaks(verdict, state["route"]):
        return {"spoken": Spoken((), "command")}
    work.brief_writer(verdict, state["reading"], state["arc"])
    return {"spoken": await speak(work.writer, state["directive"])}


async def _ends_turn(state: TurnState) -> bool:
    return state["verdict"].ends_turn


@cache
def turn_graph() -> CompiledStateGraph[TurnState, Work, Any, Any]:
    graph = StateGraph(TurnState, context_schema=Work)
    graph.add_node("safety", _safety)
    graph.add_node("boundary", _boundary)
    graph.add_sequence(
        [
            ("understand", _understand),
            ("mood_step", _mood_step),
            ("render", _render),
            ("speak", _speak),
        ]
    )
    graph.add_edge(START, "safety")
    graph.add_conditional_edges("safety", _ends_turn, {True: "boundary", False: "understand"})
    graph.add_edge("boundary", END)
    graph.add_edge("speak", END)
    return graph.compile(name="turn", checkpointer=False)


async def run_turn(
    services: Services,
    context: TurnContext,
    burst: Sequence[InboundMessage],
    errand: CommandCall | None = None,
) -> TurnResult:
    """Work out the answer to a burst. Nothing is stored or sent, and it always has an answer."""
    work = Work(services, context, burst, errand)
    try:
        state: Any = await work.trace.attempt(
            "turn", turn_graph().ainvoke({}, context=work), work.seconds, lambda: _last_resort(work)
        )
    finally:
        work.writer.drop_early()
    verdict, spoken, reading = state["verdict"], state["spoken"], state.get("reading")
    transcripts = [each.perceived.heard for each in burst if each.perceived]
    record = Record(
        safety=verdict,
        **(reading.model_dump(exclude={"requests"}) if reading else {}),
        route=state.get("route"),
        variant=state.get("variant"),
        directive=state.get("directive"),
        mood_before=context.mood,
        mood=state.get("mood") or context.mood,
        arc_before=context.arc,
        recalled=work.recollection.recalled if reading else (),
        heard="\n".join(filter(None, transcripts)) or None,
        voice_changes=work.voice_changes if reading else (),
        author=spoken.author,
        repairs=spoken.repairs,
        rejections=spoken.rejections,
        fallbacks=tuple(work.trace.fallbacks),
        guess_held=spoken.guess_held,
        timings_ms=work.trace.timings_ms,
        usage=work.writer.meter.usage,
    )
    outcome = work.own_up(Outcome("reply", record, state.get("arc", context.arc)), spoken)
    return TurnResult(await give_voice(services, context, outcome), work.errand)


def _last_resort(work: Work) -> TurnState:
    """The graph itself failed. The local verdict still stands, and there is still a reply."""
    verdict = work.take_in(work.understanding.readers.local_verdict)
    if verdict.ends_turn or work.asks_directly(verdict):
        return {"verdict": verdict, "spoken": work.boundary(verdict)}
    if work.errand:
        return {"verdict": verdict, "spoken": Spoken((), "command")}
    directive = Directive(route="gentle_clarification", language=work.context.language, ask=True)
    return {"verdict": verdict, "spoken": Spoken(work.writer.own_line(directive), "persona")}
