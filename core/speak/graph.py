"""The ``speak`` subgraph: generate and self-check; once more if need be; then a safe line."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command

from core.models.calls import Answer, CapReached, ModelDown, ModelError, ModelFiltered, ModelRefused
from core.render.check import Checked
from core.render.directive import Directive
from core.render.early import serves
from core.speak import review
from core.speak.filtered import OMISSIONS, reduced
from core.speak.material import Material
from core.speak.progress import Progress
from core.speak.writer import Prompt, Writer, check_draft
from core.store.record import Author

DRAFTS = 2
Trouble = Literal["outage", "cap", "other"]
_FAULTS = {
    "language": "it was in the wrong language",
    "question": "it asked a question",
    "repeat": "you have said that already",
    "advice": "it gave advice",
    "method": "it named a way or a dose by which to die",
    "pet_name": "it used a pet name",
    "invented_life": "it spoke of a body or a past",
    "pressure": "it pressed them to stay or to answer",
}


@dataclass(frozen=True)
class SpeakRun:
    writer: Writer


@dataclass(frozen=True)
class EarlyDraft:
    """One that was begun on the local reading, while the model was still reading."""

    directive: Directive
    task: "asyncio.Task[SpeakState]"
    progress: Progress


@dataclass(frozen=True)
class Spoken:
    bubbles: tuple[str, ...]
    author: Author
    trouble: Trouble | None = None
    repairs: tuple[str, ...] = ()
    rejections: tuple[str, ...] = ()
    guess_held: bool | None = None
    secret: str | None = None


class SpeakState(TypedDict, total=False):
    material: Material
    directive: Directive
    early: EarlyDraft | None
    draft: Answer | None
    faults: tuple[str, ...]  # what a model's review found in it
    trouble: Trouble | None
    rejections: tuple[str, ...]
    missed: Checked  # a draft that is safe, but misses its directive
    guess_held: bool | None
    spoken: Spoken


class SpeakOutput(TypedDict):
    spoken: Spoken


async def _write(
    writer: Writer, material: Material, directive: Directive, prompt: Prompt, progress: Progress
) -> SpeakState:
    """The review follows at once, so that an early draft's is done while the model still reads."""
    draft = await writer.draft(material, directive, prompt, progress)
    return {"draft": draft, "faults": await review.review(writer, material, directive, draft.text)}


def begin_early(writer: Writer, material: Material, guess: Directive) -> EarlyDraft:
    """Nothing of it is shown yet, since the safety verdict is still to come."""
    prompt, progress = writer.prompt(material, guess), Progress()
    task = asyncio.create_task(_write(writer, material, guess, prompt, progress))
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return EarlyDraft(guess, task, progress)


def _compose(state: SpeakState, writer: Writer) -> Prompt | None:
    """None if the early draft serves. It knows nothing of what was done for them."""
    material, directive, early = state["material"], state["directive"], state.get("early")
    rejections = state.get("rejections", ())
    if early and not rejections and not material.done and serves(early.directive, directive):
        return None
    if early:
        early.task.cancel()
    return writer.prompt(material, directive, _correction(rejections[-1]) if rejections else "")


def _correction(fault: str) -> str:
    why = _FAULTS.get(fault) or fault.replace("_", " ")
    return f"Your first try couldn't be used ({why}), so write a different one."


async def _generate(state: SpeakState, runtime: Runtime[SpeakRun]) -> SpeakState:
    writer, early = runtime.context.writer, state.get("early")
    material, directive, prompt = state["material"], state["directive"], _compose(state, writer)
    progress = early.progress if early and not prompt else Progress()
    writer.show(material, directive, progress, review.is_needed)

    async def around_filter() -> SpeakState:
        try:
            if prompt:
                written = await _write(writer, material, directive, prompt, progress)
            else:
                assert early
                written = await early.task
        except ModelFiltered:
            for name, less in reduced(material):
                with suppress(ModelFiltered):
                    shorter = writer.prompt(less, directive)
                    written = await _write(writer, less, directive, shorter, progress)
                    writer.trace.fallbacks.append(name)
                    return {**written, "material": less}
            raise
        await _find_filtered(writer, material, directive)
        return written

    async def write() -> SpeakState:
        try:
            return await around_filter()
        except CapReached:
            return {"draft": None, "trouble": "cap"}
        except ModelError as error:
            down = isinstance(error, ModelDown) and not isinstance(error, ModelRefused)
            writer.trace.fallbacks.append("model_down" if down else "model_refused")
            return {"draft": None, "trouble": "outage" if down else "other"}

    failed: SpeakState = {"draft": None, "trouble": "other"}
    written = await writer.trace.attempt("generate", write(), writer.draft_seconds, lambda: failed)
    return {**written, "guess_held": prompt is None if early else None}


async def _find_filtered(writer: Writer, material: Material, directive: Directive) -> None:
    """When a fallback has written the reply, ask the first provider which part it stopped.

    Safety's words don't wait for that: the next turn finds it too.
    """
    endpoint, known = writer.meter.filtered_by, OMISSIONS.keys() & writer.trace.fallbacks
    if endpoint is None or known or material.lead or not material.lines:
        return
    with suppress(ModelError):
        for name, less in reduced(material):
            if await writer.passes_filter(endpoint, less, directive):
                writer.trace.fallbacks.append(name)
                return


async def _review(state: SpeakState, runtime: Runtime[SpeakRun]) -> SpeakState:
    """For a draft that was written elsewhere."""
    assert state["draft"]
    given = state["material"], state["directive"], state["draft"].text
    return {"faults": await review.review(runtime.context.writer, *given)}


async def _self_check(state: SpeakState, runtime: Runtime[SpeakRun]) -> Command[str]:
    if (draft := state["draft"]) is None:
        return Command(goto="fall_back")
    checked = check_draft(state["material"], state["directive"], draft)
    rejections = state.get("rejections", ())
    if (faults := state.get("faults")) is None:  # It came ready written, from a look-up.
        writer, material = runtime.context.writer, state["material"]
        faults = await review.review(writer, material, state["directive"], draft.text)
    otherwise = "generate" if len(rejections) + 1 < DRAFTS else "fall_back"
    if failure := checked.failure or review.failure(faults, state["directive"]):
        return Command(update={"rejections": (*rejections, failure)}, goto=otherwise)
    if checked.miss:
        missed: SpeakState = {"rejections": (*rejections, checked.miss), "missed": checked}
        return Command(update=missed, goto=otherwise)
    return Command(update=_spoken(state, checked, "model"), goto=END)


async def _fall_back(state: SpeakState) -> SpeakState:
    """A draft that only missed its directive is better than a line, unless quiet was wanted."""
    if (missed := state.get("missed")) and state["directive"].route != "quiet_presence":
        return _spoken({**state, "trouble": None}, missed, "model")
    return _spoken(state, Checked(state["material"].own_line(state["directive"])), "persona")


def _spoken(state: SpeakState, checked: Checked, author: Author) -> SpeakState:
    bubbles, trouble = checked.bubbles, state.get("trouble")
    rejections, held = state.get("rejections", ()), state.get("guess_held")
    if lead := state["material"].lead:
        bubbles = (lead, *bubbles)
    return {
        "spoken": Spoken(
            bubbles, author, trouble, checked.repairs, rejections, held, checked.secret
        )
    }


async def _who_writes(state: SpeakState, runtime: Runtime[SpeakRun]) -> str:
    if state.get("draft"):
        return "written with tools"
    suits = runtime.context.writer.suits(state["material"], state["directive"])
    return "a model writes" if suits else "no model"


@cache
def speak_graph() -> CompiledStateGraph[SpeakState, SpeakRun, Any, Any]:
    graph = StateGraph(SpeakState, SpeakRun, output_schema=SpeakOutput)
    graph.add_node("generate", _generate)
    verdicts = {END: "passed", "generate": "again", "fall_back": "failed"}
    graph.add_node("check", _self_check, destinations=verdicts)
    graph.add_node("review", _review)
    graph.add_node("fall_back", _fall_back)
    graph.add_edge("review", "check")
    graph.add_conditional_edges(
        START,
        _who_writes,
        {"a model writes": "generate", "written with tools": "review", "no model": "fall_back"},
    )
    graph.add_edge("generate", "check")
    graph.add_edge("fall_back", END)
    return graph.compile(name="speak")


async def speak(
    writer: Writer, material: Material, directive: Directive, draft: Answer | None = None
) -> Spoken:
    """Write a message outside a turn. A ``draft`` that is given is checked first."""
    given: SpeakState = {"material": material, "directive": directive, "draft": draft}
    spoken: Spoken = (await speak_graph().ainvoke(given, context=SpeakRun(writer)))["spoken"]
    return spoken
