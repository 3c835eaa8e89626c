"""The ``speak`` subgraph: compose, generate, self-check; once more if need be; then a safe line."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime

from core.graphs import detached
from core.models.calls import Answer, CapReached, ChatMessage, ModelDown, ModelError, ModelRefused
from core.render.directive import Directive
from core.render.renderer import serves
from core.speak.writer import Writer
from core.store.record import Author

DRAFTS = 2
Trouble = Literal["outage", "cap", "other"]


class SpeakState(TypedDict, total=False):
    directive: Directive
    prompt: list[ChatMessage] | None  # None while a draft begun early is used
    draft: Answer | None
    trouble: Trouble | None
    rejections: tuple[str, ...]
    guess_held: bool | None
    bubbles: tuple[str, ...]
    repairs: tuple[str, ...]
    author: Author


@dataclass(frozen=True)
class Spoken:
    bubbles: tuple[str, ...]
    author: Author
    trouble: Trouble | None = None
    repairs: tuple[str, ...] = ()
    rejections: tuple[str, ...] = ()
    guess_held: bool | None = None


async def _compose(state: SpeakState, runtime: Runtime[Writer]) -> SpeakState:
    writer, directive = runtime.context, state["directive"]
    if writer.early and serves(writer.early[0], directive):
        return {"prompt": None, "guess_held": True}
    update: SpeakState = {"guess_held": False} if writer.early else {}
    writer.drop_early()
    refused = state["rejections"][-1].replace("_", " ") if state["rejections"] else ""
    correction = f"Your first try couldn't be used ({refused}), so write a different one."
    return {**update, "prompt": writer.prompt(directive, correction if refused else "")}


async def _generate(state: SpeakState, runtime: Runtime[Writer]) -> SpeakState:
    writer = runtime.context

    async def write() -> SpeakState:
        early, writer.early = writer.early, None
        try:
            if early:
                return {"draft": await early[1]}
            return {"draft": await writer.draft(state["directive"], state["prompt"] or [])}
        except CapReached:
            return {"draft": None, "trouble": "cap"}
        except ModelError as error:
            down = isinstance(error, ModelDown) and not isinstance(error, ModelRefused)
            writer.trace.fallbacks.append("model_down" if down else "model_refused")
            return {"draft": None, "trouble": "outage" if down else "other"}

    limit = writer.seconds * (len(writer.services.models.endpoints) + 1)
    failed: SpeakState = {"draft": None, "trouble": "other"}
    return await writer.trace.attempt("generate", write(), limit, lambda: failed)


async def _self_check(state: SpeakState, runtime: Runtime[Writer]) -> SpeakState:
    if state["draft"] is None:
        return {}
    checked = runtime.context.check(state["draft"], state["directive"])
    if checked.failure:
        missed: SpeakState = {"guess_held": False} if state["prompt"] is None else {}
        return {**missed, "rejections": (*state["rejections"], checked.failure)}
    if runtime.context.added_nothing(checked.bubbles, state["directive"]):
        return {"bubbles": runtime.context.lead, "author": "persona"}
    return {"bubbles": checked.bubbles, "repairs": checked.repairs, "author": "model"}


async def _safe_line(state: SpeakState, runtime: Runtime[Writer]) -> SpeakState:
    return {"bubbles": runtime.context.own_line(state["directive"]), "author": "persona"}


async def _after_check(state: SpeakState) -> str:
    if "bubbles" in state:
        return "passed"
    return "again" if state["draft"] and len(state["rejections"]) < DRAFTS else "failed"


@cache
def speak_graph() -> CompiledStateGraph[SpeakState, Writer, Any, Any]:
    graph = StateGraph(SpeakState, context_schema=Writer)
    graph.add_sequence([("compose", _compose), ("generate", _generate), ("check", _self_check)])
    graph.add_node("safe_line", _safe_line)
    graph.add_edge(START, "compose")
    graph.add_conditional_edges(
        "check", _after_check, {"passed": END, "again": "compose", "failed": "safe_line"}
    )
    graph.add_edge("safe_line", END)
    return graph.compile(name="speak", checkpointer=False)


async def speak(writer: Writer, directive: Directive) -> Spoken:
    directive = writer.paced(directive)
    if not writer.model_suits(directive):
        return Spoken(writer.own_line(directive), "persona")
    with detached():
        state = await speak_graph().ainvoke(
            {"directive": directive, "rejections": ()}, context=writer
        )
    return Spoken(
        state["bubbles"],
        state["author"],
        state.get("trouble"),
        state.get("repairs", ()),
        state["rejections"],
        state.get("guess_held"),
    )
