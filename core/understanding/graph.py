"""The ``understand`` subgraph: normalise, intent, emotion, then the checks on any reading."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command

from core.understanding.labels import FeelingLabels, IntentStep
from core.understanding.message import MessageToRead
from core.understanding.readers import Judgement, LocalReading, Readers
from core.understanding.reading import Emotion, Intent, Reading
from core.understanding.tighten import UNREAD, Understood, conclude

_UNCLEAR = Intent(primary="unclear", need="clarity", confidence=0, source="local_fallback")


@dataclass(frozen=True)
class ReadingRun:
    readers: Readers


class UnderstandState(TypedDict, total=False):
    message: MessageToRead
    local: LocalReading
    judgement: Judgement
    reading: Reading | None  # the local reader's, which each step overwrites with the model's part
    understood: Understood


class UnderstandOutput(TypedDict):
    understood: Understood


async def _normalise(
    state: UnderstandState, runtime: Runtime[ReadingRun]
) -> Command[Literal["intent", "tighten"]]:
    """By default one call has answered every step, and its parts are laid over the local ones."""
    readers, judgement = runtime.context.readers, state["judgement"]
    reading, answers = state["local"].reading, readers.uses_model and not judgement.model_failed
    if not state["message"].text.strip() or not (reading or answers):
        return Command(update={"reading": None}, goto="tighten")
    reading = reading or Reading(language=state["message"].language)
    if readers.uses_model:
        fallback = {"source": "local_fallback"}
        parts: dict[str, Intent | Emotion] = {"intent": reading.intent, "emotion": reading.emotion}
        reading = reading.model_copy(
            update={name: part.model_copy(update=fallback) for name, part in parts.items()}
        )
    if labels := judgement.labels:
        reading = reading.model_copy(update=labels.wants(reading) | labels.feels())
    stepwise = answers and readers.config.reader_stepwise
    return Command(update={"reading": reading}, goto="intent" if stepwise else "tighten")


async def _intent(
    state: UnderstandState, runtime: Runtime[ReadingRun]
) -> Command[Literal["emotion", "tighten"]]:
    reading, safety = state["reading"], state["judgement"].verdict.category
    assert reading
    found = await runtime.context.readers.ask("intent", IntentStep, state["message"], safety=safety)
    if found is None:
        return Command(goto="tighten")
    reading = reading.model_copy(update=found.wants(reading))
    return Command(update={"reading": reading}, goto="emotion")


async def _emotion(state: UnderstandState, runtime: Runtime[ReadingRun]) -> UnderstandState:
    reading = state["reading"]
    assert reading
    known = {"safety": state["judgement"].verdict.category, "intent": reading.intent.primary}
    found = await runtime.context.readers.ask("emotion", FeelingLabels, state["message"], **known)
    return {"reading": reading.model_copy(update=found.feels())} if found else {}


async def _tighten(state: UnderstandState, runtime: Runtime[ReadingRun]) -> UnderstandState:
    message, reading = state["message"], state["reading"]
    if reading is None:
        unread = Reading(intent=_UNCLEAR, emotion=UNREAD, language=message.language)
        return {"understood": Understood(unread, unread=True)}
    least = runtime.context.readers.config.min_confidence
    return {"understood": conclude(message, state["judgement"].verdict, reading, least)}


@cache
def understand_graph() -> CompiledStateGraph[UnderstandState, ReadingRun, Any, Any]:
    graph = StateGraph(UnderstandState, ReadingRun, output_schema=UnderstandOutput)
    read = {"intent": "a call for each step", "tighten": "one call, or none"}
    graph.add_node("normalise", _normalise, destinations=read)
    graph.add_node("intent", _intent, destinations={"emotion": "read", "tighten": "no answer"})
    graph.add_sequence([("emotion", _emotion), ("tighten", _tighten)])
    graph.add_edge(START, "normalise")
    graph.add_edge("tighten", END)
    return graph.compile(name="understand")


async def read(readers: Readers, message: MessageToRead) -> tuple[Judgement, Understood | None]:
    """Read a message outside a turn. One that ends at a boundary has only its verdict."""
    judgement = await readers.judge(message, await readers.first_look(message))
    if judgement.verdict.ends_turn:
        return judgement, None
    given = {"message": message, "local": judgement.local, "judgement": judgement}
    state = await understand_graph().ainvoke(given, context=ReadingRun(readers))
    return judgement, state["understood"]
