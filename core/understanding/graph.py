"""The ``understand`` subgraph: normalise, intent, emotion, then the checks on any reading."""

from dataclasses import dataclass
from functools import cache
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from core.understanding.labels import FeelingLabels, IntentStep, WholeReading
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
    model_answers: bool  # it is worth asking for the next step
    understood: Understood


class UnderstandOutput(TypedDict):
    understood: Understood


async def _normalise(state: UnderstandState, runtime: Runtime[ReadingRun]) -> UnderstandState:
    readers, judgement, reading = (
        runtime.context.readers,
        state["judgement"],
        state["local"].reading,
    )
    answers = readers.uses_model and not judgement.model_failed
    if not state["message"].text.strip() or not (reading or answers):
        return {"reading": None}
    reading = reading or Reading(language=state["message"].language)
    if readers.uses_model:
        fallback = {"source": "local_fallback"}
        parts: dict[str, Intent | Emotion] = {"intent": reading.intent, "emotion": reading.emotion}
        reading = reading.model_copy(
            update={name: part.model_copy(update=fallback) for name, part in parts.items()}
        )
    return {"reading": reading, "model_answers": answers and readers.config.reader_stepwise}


async def _intent(state: UnderstandState, runtime: Runtime[ReadingRun]) -> UnderstandState:
    judgement, reading = state["judgement"], state["reading"]
    assert reading
    found: WholeReading | IntentStep | None = judgement.labels
    if state["model_answers"]:
        found = await runtime.context.readers.ask(
            "intent", IntentStep, state["message"], safety=judgement.verdict.category
        )
    if found is None:
        return {"model_answers": False}
    return {"reading": reading.model_copy(update=found.wants(reading))}


async def _emotion(state: UnderstandState, runtime: Runtime[ReadingRun]) -> UnderstandState:
    judgement, reading = state["judgement"], state["reading"]
    assert reading
    found: FeelingLabels | None = judgement.labels
    if state["model_answers"]:
        known = {"safety": judgement.verdict.category, "intent": reading.intent.primary}
        found = await runtime.context.readers.ask(
            "emotion", FeelingLabels, state["message"], **known
        )
    return {"reading": reading.model_copy(update=found.feels())} if found else {}


async def _tighten(state: UnderstandState, runtime: Runtime[ReadingRun]) -> UnderstandState:
    message, reading = state["message"], state["reading"]
    if reading is None:
        unread = Reading(intent=_UNCLEAR, emotion=UNREAD, language=message.language)
        return {"understood": Understood(unread, unread=True)}
    least = runtime.context.readers.config.min_confidence
    return {"understood": conclude(message, state["judgement"].verdict, reading, least)}


async def _has_reading(state: UnderstandState) -> str:
    return "read" if state["reading"] else "nothing to read"


@cache
def understand_graph() -> CompiledStateGraph[UnderstandState, ReadingRun, Any, Any]:
    graph = StateGraph(UnderstandState, ReadingRun, output_schema=UnderstandOutput)
    graph.add_node("normalise", _normalise)
    graph.add_sequence([("intent", _intent), ("emotion", _emotion), ("tighten", _tighten)])
    graph.add_edge(START, "normalise")
    graph.add_conditional_edges(
        "normalise", _has_reading, {"read": "intent", "nothing to read": "tighten"}
    )
    graph.add_edge("tighten", END)
    return graph.compile(name="understand")


async def read(readers: Readers, message: MessageToRead) -> tuple[Judgement, Understood | None]:
    """Read a message outside a turn. One that ends at a boundary has only its verdict."""
    local = await readers.locally(message)
    judgement = await readers.judge(message, local)
    if judgement.verdict.ends_turn:
        return judgement, None
    given = {"message": message, "local": local, "judgement": judgement}
    state = await understand_graph().ainvoke(given, context=ReadingRun(readers))
    return judgement, state["understood"]
