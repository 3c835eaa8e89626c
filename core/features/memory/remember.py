"""The ``remember`` subgraph: after delivery, and for many turns at once. It only ever reads.

What it works out is committed with the job, provided that nothing has been erased meanwhile.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from sqlmodel import Session, col, select

from core.features.memory import ledger, proposals, vectors
from core.features.memory.current_facts import Known, keep, read_facts
from core.features.memory.facts import Claim
from core.features.memory.terms import terms
from core.features.memory.tools import Review
from core.graphs import Trace
from core.models.budget import Meter
from core.models.calls import BadAnswer, ModelCall, ModelError, ModelRefused
from core.store.tables import Due, Message, Turn
from core.store.tables.memory import Summary
from core.turn import due
from core.turn.context import TurnContext
from core.turn.features import Commit, Services

JOB, DELAY = "remember", timedelta(minutes=5)
BETWEEN_BATCHES = timedelta(seconds=10)  # so that a long import leaves the encoder to the turns

# Each model call is earned by this many turns, and only so many can be saved up.
TURNS_PER_CALL, MOST_SAVED = 16, 64
ROUTINE_TURNS = 20  # are read even if none stood out
STRONGLY_FELT = 0.7
STRETCH, BACKLOG, SUMMARISED_FROM, KNOWN_SHOWN = 80, 400, 16, 30
NOTES_SECONDS, STEP_SECONDS = 45, 240


@dataclass(frozen=True)
class Stretch:
    """Messages that the chat model hasn't read, and is to read now."""

    messages: list[Message]
    known: list[Known]
    entries: list[ledger.Noted]
    charged: bool  # with feeling, so that the tools are worth a call
    more: bool


class RememberState(TypedDict, total=False):
    batch: vectors.Batch | None
    stretch: Stretch | None
    vectors: list[bytes] | None
    read: bool
    facts: list[tuple[Claim, Message]]
    summary: str
    review: Review


@dataclass
class RememberRun:
    services: Services
    context: TurnContext
    meter: Meter
    trace: Trace = field(default_factory=Trace)


async def _gather(state: RememberState, runtime: Runtime[RememberRun]) -> RememberState:
    services, context = runtime.context.services, runtime.context.context

    def read(session: Session) -> RememberState:
        able = services.models.able(embedded=False)
        return {
            "batch": vectors.waiting(session, context.conversation.id)
            if services.encoder
            else None,
            "stretch": _stretch(session, context) if able else None,
        }

    return await services.store.read(read)


async def _encode(state: RememberState, runtime: Runtime[RememberRun]) -> RememberState:
    encoder, batch = runtime.context.services.encoder, state["batch"]
    if not encoder or not batch:
        return {"vectors": None}
    work = asyncio.to_thread(vectors.encode, encoder, batch)
    return {
        "vectors": await runtime.context.trace.attempt("encode", work, STEP_SECONDS, lambda: None)
    }


async def _take_notes(state: RememberState, runtime: Runtime[RememberRun]) -> RememberState:
    run, stretch = runtime.context, state["stretch"]
    assert stretch
    messages, known = stretch.messages, stretch.known

    async def ask() -> RememberState:
        call = ModelCall(proposals.prompt(messages, known), 700, NOTES_SECONDS, 0, embedded=False)
        try:
            notes = await run.services.models.structured(proposals.Notes, call, run.meter)
        except ModelError as error:  # An outage or the cap leaves the stretch for next time.
            return {"read": isinstance(error, BadAnswer | ModelRefused)}
        long_enough = len(messages) >= SUMMARISED_FROM
        return {
            "read": True,
            "facts": list(proposals.supported(notes, messages, known, run.context.zone)),
            "summary": proposals.summary_of(notes, messages) if long_enough else "",
        }

    unread: RememberState = {"read": False}
    return await run.trace.attempt("notes", ask(), STEP_SECONDS, lambda: unread)


async def _use_tools(state: RememberState, runtime: Runtime[RememberRun]) -> RememberState:
    run, stretch = runtime.context, state["stretch"]
    assert stretch
    review = Review(run.context, stretch.messages, stretch.entries)

    async def consult() -> None:
        with suppress(ModelError):  # Not every model has tools.
            await review.run(run.services.models, run.meter)

    await run.trace.attempt("tools", consult(), STEP_SECONDS, lambda: None)
    return {"review": review}


async def _has_stretch(state: RememberState) -> bool:
    return state["stretch"] is not None


async def _wants_tools(state: RememberState, runtime: Runtime[RememberRun]) -> bool:
    context, stretch = runtime.context.context, state["stretch"]
    allowed = context.config.model_tools and not context.chat.group
    return bool(allowed and state["read"] and stretch and stretch.charged and not stretch.more)


@cache
def remember_graph() -> CompiledStateGraph[RememberState, RememberRun, Any, Any]:
    graph = StateGraph(RememberState, context_schema=RememberRun)
    graph.add_node("gather", _gather)
    graph.add_node("encode", _encode)
    graph.add_node("take_notes", _take_notes)
    graph.add_node("use_tools", _use_tools)
    graph.add_edge(START, "gather")
    graph.add_edge("gather", "encode")
    graph.add_conditional_edges("encode", _has_stretch, {True: "take_notes", False: END})
    graph.add_conditional_edges("take_notes", _wants_tools, {True: "use_tools", False: END})
    graph.add_edge("use_tools", END)
    return graph.compile(name="remember", checkpointer=False)


async def remember(services: Services, context: TurnContext, _: Due) -> Commit:
    run = RememberRun(services, context, Meter(context.person.id))
    state: Any = await remember_graph().ainvoke({}, context=run)
    return lambda session: _commit(session, run, state)


def _stretch(session: Session, context: TurnContext) -> Stretch | None:
    which = context.conversation.id
    progress = vectors.progress_of(session, which)
    if context.conversation.turns < progress.paid_to:
        return None
    latest = session.exec(
        select(Message, Turn.intent, Turn.intensity, Turn.route)
        .outerjoin(Turn, col(Turn.id) == Message.turn_id)
        .where(Message.conversation_id == which, Message.id > progress.read_to)
        .order_by(col(Message.id).desc())
        .limit(BACKLOG)
    ).all()[::-1]
    # Imported and overheard messages have no turn. They are searched, and cost no model call.
    unread = [row for row in latest if row[0].turn_id and row[0].recallable]
    theirs = [row for row in unread[:STRETCH] if row[0].role == "person"]
    charged = any(
        (intensity or 0) >= STRONGLY_FELT or route == "relationship_repair"
        for _, _, intensity, route in theirs
    )
    told = {message.id for message, intent, _, _ in theirs if intent == "memory_update"}
    if len(theirs) < ROUTINE_TURNS and not charged and not told:
        return None
    known = [k for k in read_facts(session, which).current.values() if k.claim.kind != "answer"]
    if len(theirs) < ROUTINE_TURNS and not charged and told <= {k.message_id for k in known}:
        return None
    messages = [row[0] for row in unread[:STRETCH]]
    said = {term for message, *_ in theirs for term in terms(message.text)}
    known.sort(key=lambda k: (len(said.intersection(terms(k.claim.text))) > 0, k.id))
    entries = ledger.tail(session, which)
    return Stretch(messages, known[-KNOWN_SHOWN:], entries, charged, len(unread) > STRETCH)


def _commit(session: Session, run: RememberRun, state: RememberState) -> None:
    context, batch, stretch = run.context, state["batch"], state["stretch"]
    conversation, now = context.conversation, run.services.clock.now()
    intact = vectors.unchanged(session, conversation.id, conversation.erasures)
    if intact and batch and (encoded := state["vectors"]) is not None:
        vectors.save(session, batch, encoded)
    if stretch:
        progress = vectors.progress_of(session, conversation.id)
        earliest = max(progress.paid_to, conversation.turns - MOST_SAVED)
        progress.paid_to = earliest + TURNS_PER_CALL * run.meter.usage.calls
        if intact and state["read"]:
            progress.read_to = stretch.messages[-1].id
            _write(session, state, stretch)
        session.add(progress)
    new_notes = batch is not None and bool(state.get("facts") or state.get("summary"))
    more = (batch and batch.full and state["vectors"] is not None) or (
        stretch and stretch.more and state["read"]
    )
    if more or new_notes or not intact:
        due.plan(session, context, JOB, now + (BETWEEN_BATCHES if intact else DELAY))


def _write(session: Session, state: RememberState, stretch: Stretch) -> None:
    for claim, message in state.get("facts", ()):
        keep(session, claim, message, "model")
    if text := state.get("summary"):
        first, last = stretch.messages[0], stretch.messages[-1]
        session.add(
            Summary(
                conversation_id=last.conversation_id,
                first_id=first.id,
                last_id=last.id,
                at=last.at,
                text=text,
            )
        )
    if review := state.get("review"):
        review.apply(session)
