"""Answering talk: its attachments become text, it has its turn, and the turn is committed."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace

from sqlalchemy import update
from sqlmodel import Session, col

from core.delivery.messages import Incoming
from core.features.stories.commands import give_way
from core.graphs import Trace
from core.language.catalogue import Text
from core.priority import at_priority
from core.runtime import inbox, passive
from core.runtime.commands import command_for_file, run_command
from core.runtime.dispatch import (
    LONGEST_BURST,
    Perceive,
    Talk,
    next_burst,
    unless_stale,
    with_edits,
)
from core.runtime.screened import cleared
from core.runtime.streaming import Stream, Streams
from core.runtime.unstored import UnstoredCrises
from core.runtime.watcher import InboxWatcher, Preempted
from core.store.database import StoreError
from core.store.perceived import Perceived
from core.store.store import signal
from core.store.tables import Due, Inbox, Urgency
from core.tasks import beside
from core.turn import group
from core.turn.commit import commit_turn
from core.turn.context import TurnContext
from core.turn.features import Job, Services
from core.turn.graph import run_turn
from core.turn.outcome import InboundMessage, Reply, words_of
from core.turn.result import TurnResult
from core.turn.saying import send_referral, send_reply
from core.turn.screening import names_help, referral, screened, urgency_of
from core.understanding.local.closing import closing

TYPING_AFTER, PERCEIVE_SECONDS = 0.15, 600
# Of one chat. Others take their turn at the models between these.
RECORDINGS_AT_ONCE, PICTURES_AT_ONCE = 1, 3

UNOPENED = Text("I couldn't open what you sent.")
LOST_THREAD = Text(
    "Something went wrong on my side, so I couldn't answer that. Please say it again."
)


async def answer(
    services: Services,
    context: TurnContext,
    talk: Talk,
    watcher: InboxWatcher,
    *,
    restartable: bool,
    hurried: bool,
) -> bool:
    """If ``restartable``, more of the same burst starts it again. Returns whether more waits."""
    burst = with_edits(talk.burst)
    context = context.speaking(words_of(burst))
    refusals = [each.perceived.notice for each in burst if each.perceived]
    if any(refusals) and not any(each.text for each in burst):
        text = "\n".join(dict.fromkeys(filter(None, refusals)))
        await _say_only(services, context, talk.burst, text)
        return True

    unasked = burst[-1].unasked

    def preempts(waiting: Sequence[InboundMessage]) -> bool:
        joins = restartable and not (talk.call or talk.urgent)
        return joins and len(next_burst(waiting)) > len(talk.burst)

    async with services.shared(Streams).open(context.chat, burst[-1].message) as stream:
        # Typing would promise words, and it stays on show after a reaction.
        async with _typing(
            services, context, shown=not unasked and closing(words_of(burst)) == "none"
        ):
            preview = stream.follow if stream.possible and not unasked else None
            turn = run_turn(services, context, burst, talk.call, preview, hurried=hurried)
            result = await (turn if talk.urgent else watcher.unless(turn, preempts))
        if result.leaves_story:  # The burst still waits, and is taken up again.
            await services.store.run(lambda session: give_way(session, services, result.context))
            return True
        if talk.call and talk.call.command.screened and (call := cleared(talk.call, result)):
            await run_command(services, context, talk.burst[0], call, watcher)
            return True
        if (drafts := await stream.end()) is not None:
            result = replace(result, outcome=replace(result.outcome, drafts=drafts))
        more = await _commit(services, talk, result, watcher, preempts)
    if not result.silent:
        services.on_turn(result.outcome.record)
    return more


@contextlib.asynccontextmanager
async def drafting(
    services: Services, context: TurnContext, due: Due, job: Job
) -> AsyncIterator[tuple[Stream, ...]]:
    """The stream for a job that takes one."""
    if not job.streams:
        yield ()
        return
    key = f"job {due.id} {due.revision}"
    nobody = Incoming(address=context.chat.address, key=key, user="", text="", at=context.now)
    # They see typing only on the first go: an outage's tries can go on for hours.
    asked = bool(due.payload.get("asked_at")) and not due.payload.get("told")
    streams = services.shared(Streams)
    async with (
        streams.open(context.chat, nobody) as stream,
        _typing(services, context, shown=asked),
    ):
        yield (stream,)


async def _commit(
    services: Services,
    talk: Talk,
    result: TurnResult,
    watcher: InboxWatcher,
    preempts: Callable[[Sequence[InboundMessage]], bool],
) -> bool:
    context, burst = result.context, with_edits(talk.burst)
    if any(each.overtaken for each in burst):  # "Forget that" is no longer about the last turn.
        acted = (replace(a, call=a.call and unless_stale(a.call)) for a in result.acted)
        result = replace(result, acted=tuple(acted))
    if any(each.call and each.call.needs_preparing for each in result.acted):
        async with _typing(services, context):
            result = await watcher.unless(_prepared(services, result, burst[-1].message))
    verdict = result.outcome.record.safety
    grave = verdict is not None and names_help(verdict)

    def commit(session: Session) -> bool:
        waiting = inbox.waiting(session, context.chat.id)
        if preempts(waiting) and result.outcome.record.author != "fixed":
            raise Preempted
        inbox.finish(session, talk.burst)
        if result.silent or (burst[-1].unasked and not grave and group.has_turned(waiting)):
            for each in burst:
                passive.overhear(session, services, context.chat, context.person.id, each)
            return True
        if grave or any(each.urgency.goes_first for each in talk.burst):
            inbox.overtake(session, context.chat.id, context.person.id, talk.burst[-1])
        commit_turn(session, services, burst, result)
        return len(waiting) > len(talk.burst) or len(waiting) == LONGEST_BURST

    try:
        with at_priority(Urgency.CRISIS) if grave else contextlib.nullcontext():
            return await services.store.run(commit)
    except StoreError:
        if grave:
            words = "\n\n".join(result.outcome.bubbles)
            await services.shared(UnstoredCrises).send(burst[-1].message, words)
        raise


async def _prepared(services: Services, result: TurnResult, message: Incoming) -> TurnResult:
    acted = [
        replace(each, call=each.call and await each.call.prepare(services, result.context, message))
        for each in result.acted
    ]
    return replace(result, acted=tuple(acted))


async def perceive(
    services: Services, context: TurnContext, work: Perceive, watcher: InboxWatcher
) -> None:
    """It stops as soon as one of them turns out to be a crisis."""
    recordings, pictures = map(asyncio.Semaphore, (RECORDINGS_AT_ONCE, PICTURES_AT_ONCE))

    async def in_turn(each: InboundMessage) -> None:
        visual = all(file.kind in ("picture", "sticker") for file in each.message.attachments)
        async with pictures if visual else recordings:
            await _perceive(services, context, each)

    async with _typing(services, context):
        await watcher.unless(asyncio.gather(*map(in_turn, work.burst)))


async def give_up(
    services: Services, context: TurnContext, burst: Sequence[InboundMessage]
) -> None:
    """Own up to a failure. Someone in danger is given the number to call instead."""
    words = words_of(with_edits(burst))
    context, verdict = context.speaking(words), await screened(words)
    line = referral(
        verdict, context.language, context.region, services.rng, group=context.chat.group
    )
    if not line:
        excuse = "" if burst[-1].unasked else LOST_THREAD(context.language)
        await _say_only(services, context, burst, excuse)
        return

    def commit(session: Session) -> None:
        inbox.finish(session, burst)
        send_referral(session, services, context.chat, burst[-1].message, line, verdict)

    await services.store.run(commit)


async def _perceive(services: Services, context: TurnContext, each: InboundMessage) -> None:
    """The result is stored, so that a restarted turn needn't listen twice."""
    message = each.message
    if each.perceived or message.edited or not message.attachments:
        return
    perceived = unopened = Perceived(notice=UNOPENED(context.language))
    if each.urgency == Urgency.ORDINARY and (name := await command_for_file(services, message)):
        perceived = Perceived(command=name)
    elif hook := next((f.perceive for f in services.features if f.perceive), None):
        work = hook(services, context, message)
        perceived = await Trace().attempt("perceive", work, PERCEIVE_SECONDS, lambda: unopened)
    content = "\n".join(filter(None, (perceived.heard, perceived.seen)))
    urgency = max(each.urgency, await urgency_of(content))

    def store(session: Session) -> None:
        row = update(Inbox).where(col(Inbox.id) == each.inbox_id, ~col(Inbox.done))
        session.exec(row.values(perceived=perceived, urgency=int(urgency)))
        if urgency > each.urgency:
            signal(session, "turns", context.chat.id, urgency)

    with at_priority(urgency):
        await services.store.run(store)


async def _say_only(
    services: Services, context: TurnContext, burst: Sequence[InboundMessage], text: str
) -> None:
    def commit(session: Session) -> None:
        inbox.finish(session, burst)
        send_reply(session, services, context.chat, burst[-1].message, "reply", Reply(text))

    await services.store.run(commit)


def _typing(
    services: Services, context: TurnContext, *, shown: bool = True
) -> contextlib.AbstractAsyncContextManager[object]:
    chat = context.chat
    platform = services.platforms[chat.platform]

    async def keep_typing() -> None:
        await asyncio.sleep(TYPING_AFTER)
        while True:
            await platform.typing(chat.address)
            await asyncio.sleep(platform.abilities.typing_seconds * 0.9)

    if not (shown and platform.abilities.typing_seconds) or chat.taken_by:
        return contextlib.nullcontext()
    return beside(keep_typing())
