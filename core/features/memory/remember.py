"""The ``remember`` subgraph: after delivery, and for many turns at once. It only ever reads.

What it works out is committed with the job, provided that nothing has been erased meanwhile.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from sqlalchemy import delete
from sqlmodel import Session, col, select

from core.features.memory import ledger, sittings, vectors
from core.features.memory.current_facts import claims
from core.features.memory.notes import Sitting
from core.features.memory.proposals import Accepted
from core.features.memory.tools import SittingReview
from core.graphs import Trace
from core.models.budget import Meter
from core.models.calls import ModelError
from core.store.tables import Due, Message, Turn
from core.store.tables.memory import Fact
from core.turn import due
from core.turn.context import HISTORY_KEPT, TurnContext
from core.turn.features import Commit, Services

JOB, DELAY = "remember", timedelta(minutes=5)
BETWEEN_BATCHES = timedelta(seconds=10)  # so that a long import leaves the encoder to the turns
SITTING_ENDS = timedelta(minutes=15)  # of silence
STRONGLY_FELT = 0.7
BACKLOG, SHOWN_BEFORE = 400, 8  # messages
STEP_SECONDS = 240


@dataclass(frozen=True)
class Unread:
    sitting: Sitting
    entries: list[ledger.Noted]
    charged: bool  # with feeling, so that the tools are worth a call
    more: bool


class RememberState(TypedDict, total=False):
    batch: vectors.Batch | None
    unread: Unread | None
    ends_at: datetime  # of a sitting that is still going on
    vectors: list[bytes] | None
    notes: Accepted | sittings.Failures
    review: SittingReview


@dataclass
class RememberRun:
    services: Services
    context: TurnContext
    meter: Meter
    failures: sittings.Failures
    trace: Trace = field(default_factory=Trace)


async def _gather(state: RememberState, runtime: Runtime[RememberRun]) -> RememberState:
    services, context = runtime.context.services, runtime.context.context

    def read(session: Session) -> RememberState:
        batch = vectors.waiting(session, context.conversation.id) if services.encoder else None
        found: RememberState = {"batch": batch, "unread": None}
        if services.models.able(embedded=False):
            found |= _unread(session, context, sittings.share(services))
        return found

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
    run, unread = runtime.context, state["unread"]
    assert unread
    return {"notes": await sittings.read(run.services, unread.sitting, run.meter, run.failures)}


async def _use_tools(state: RememberState, runtime: Runtime[RememberRun]) -> RememberState:
    run, unread = runtime.context, state["unread"]
    assert unread
    review = SittingReview(run.context, unread.sitting.messages, unread.entries)

    async def consult() -> None:
        with suppress(ModelError):  # Not every model has tools.
            await review.run(run.services.models, run.meter)

    await run.trace.attempt("tools", consult(), STEP_SECONDS, lambda: None)
    return {"review": review}


async def _has_unread(state: RememberState) -> bool:
    return state["unread"] is not None


async def _wants_tools(state: RememberState, runtime: Runtime[RememberRun]) -> bool:
    context, unread = runtime.context.context, state["unread"]
    allowed = context.config.model_tools and not context.chat.group
    read = isinstance(state["notes"], Accepted)
    return bool(allowed and read and unread and unread.charged and not unread.more)


@cache
def remember_graph() -> CompiledStateGraph[RememberState, RememberRun, Any, Any]:
    graph = StateGraph(RememberState, context_schema=RememberRun)
    graph.add_node("gather", _gather)
    graph.add_node("encode", _encode)
    graph.add_node("take_notes", _take_notes)
    graph.add_node("use_tools", _use_tools)
    graph.add_edge(START, "gather")
    graph.add_edge("gather", "encode")
    graph.add_conditional_edges("encode", _has_unread, {True: "take_notes", False: END})
    graph.add_conditional_edges("take_notes", _wants_tools, {True: "use_tools", False: END})
    graph.add_edge("use_tools", END)
    return graph.compile(name="remember", checkpointer=False)


async def remember(services: Services, context: TurnContext, job: Due) -> Commit:
    failures = sittings.Failures.model_validate(job.payload)
    run = RememberRun(services, context, context.meter(), failures)
    state: Any = await remember_graph().ainvoke({}, context=run)
    return lambda session: _commit(session, run, state)


def read_again(session: Session, context: TurnContext, edited: Message) -> None:
    """What the model drew from a message's old text goes, and it reads on from there afresh."""
    progress = vectors.progress_of(session, edited.conversation_id)
    if edited.id > progress.read_to:
        return
    quoting = [
        known.id
        for known in claims(session, edited.conversation_id)
        if any(quotation.at == edited.at for quotation in known.claim.earlier)
    ]
    session.connection().execute(delete(Fact).where(col(Fact.id).in_(quoting)))
    progress.read_to = edited.id - 1
    session.add(progress)
    due.plan(session, context, JOB, context.now + DELAY, replace=False)


def _unread(session: Session, context: TurnContext, room: int) -> RememberState:
    """Imported and overheard messages have no turn, and are left out."""
    which = context.conversation.id
    read_to = vectors.progress_of(session, which).read_to
    said = (
        select(Message, Turn.intensity, Turn.route)
        .join(Turn, col(Turn.id) == Message.turn_id)
        .where(Message.conversation_id == which)
        .order_by(col(Message.id).desc())
    )

    def latest(where: Any, limit: int) -> list[tuple[Message, bool]]:
        """Each with whether its turn was charged with feeling."""
        found = session.exec(said.where(where).limit(limit)).all()[::-1]
        return [
            (line, (intensity or 0) >= STRONGLY_FELT or route == "relationship_repair")
            for line, intensity, route in found
            if line.recallable and not line.refused
        ]

    rows = latest(Message.id > read_to, BACKLOG)
    heard = [message.at for message, _ in rows if message.role == "person"]
    if not heard:
        return {}
    # A long sitting is read as it goes, before its start can drop out of the prompt.
    if (ends_at := heard[-1] + SITTING_ENDS) > context.now and len(rows) < HISTORY_KEPT:
        return {"ends_at": ends_at}
    messages = sittings.fitting([message for message, _ in rows], room)
    shown = [message for message, _ in latest(Message.id <= read_to, SHOWN_BEFORE)]
    sitting = sittings.prepare(session, context, messages, room, shown)
    charged = any(felt for _, felt in rows[: len(messages)])
    entries = ledger.tail(session, which)
    return {"unread": Unread(sitting, entries, charged, len(rows) > len(messages))}


def _commit(session: Session, run: RememberRun, state: RememberState) -> None:
    context, batch, unread = run.context, state["batch"], state["unread"]
    conversation, now = context.conversation, run.services.clock.now()
    if not vectors.unchanged(session, conversation.id, conversation.erasures):
        due.plan(session, context, JOB, now + DELAY)
        return
    soon, notes = now + BETWEEN_BATCHES, state.get("notes")
    again, failures = state.get("ends_at"), sittings.Failures()
    if batch and (encoded := state["vectors"]) is not None:
        vectors.save(session, batch, encoded)
    if isinstance(notes, sittings.Failures):
        again, failures = now + notes.wait, notes
    elif notes and unread:
        sittings.write(session, unread.sitting, notes)
        progress = vectors.progress_of(session, conversation.id)
        progress.read_to = unread.sitting.messages[-1].id
        session.add(progress)
        if review := state.get("review"):
            review.apply(session)
        if unread.more or (batch and (notes.claims or notes.summary)):
            again = soon
    if batch and batch.full and state["vectors"] is not None:
        again = soon
    if again:
        due.plan(session, context, JOB, again, payload=failures.model_dump())
