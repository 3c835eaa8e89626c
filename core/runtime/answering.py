"""Answering talk: its attachments become text, it has its turn, and the turn is committed."""

import asyncio
import contextlib
from collections.abc import Sequence

from sqlalchemy import update
from sqlmodel import Session, col

from core.graphs import Trace
from core.language.catalogue import Text
from core.runtime import inbox, passive
from core.runtime.commands import command_for_file
from core.runtime.dispatch import Perceive, Talk, next_burst, with_edits
from core.runtime.watcher import InboxWatcher, Preempted
from core.store.perceived import Perceived
from core.store.tables import Inbox, Urgency
from core.tasks import beside
from core.turn.commit import commit_turn
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.graph import run_turn
from core.turn.outcome import InboundMessage, Reply, words_of
from core.turn.saying import send_reply
from core.turn.screening import screened, urgency_of

TYPING_AFTER, PERCEIVE_SECONDS = 0.15, 600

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
) -> bool:
    """If ``restartable``, more of the same burst starts it again. Returns whether more waits."""
    burst = with_edits(talk.burst)
    context = context.speaking(words_of(burst))
    refusals = [each.perceived.notice for each in burst if each.perceived]
    if any(refusals) and not any(each.text for each in burst):
        text = "\n".join(dict.fromkeys(filter(None, refusals)))
        await _say_only(services, context, talk.burst, text)
        return True

    def preempts(waiting: Sequence[InboundMessage]) -> bool:
        joins = restartable and not (talk.call or talk.urgent)
        return joins and len(next_burst(waiting)) > len(talk.burst)

    async with _typing(services, context):
        turn = run_turn(services, context, burst, talk.call)
        result = await (turn if talk.urgent else watcher.unless(turn, preempts))

    def commit(session: Session) -> bool:
        waiting = inbox.waiting(session, context.chat.id)
        if preempts(waiting) and result.outcome.record.author != "fixed":
            raise Preempted
        inbox.finish(session, talk.burst)
        commit_turn(session, services, burst, result)
        return len(waiting) > len(talk.burst) or len(waiting) == inbox.LONGEST_BURST

    more = await services.store.run(commit)
    services.on_turn(result.outcome.record)
    return more


async def perceive(
    services: Services, context: TurnContext, work: Perceive, watcher: InboxWatcher
) -> None:
    async with _typing(services, context):
        perceiving = asyncio.gather(*(_perceive(services, context, each) for each in work.burst))
        await (perceiving if work.urgent else watcher.unless(perceiving))


async def give_up(
    services: Services, context: TurnContext, burst: Sequence[InboundMessage]
) -> None:
    """Own up to a failure. Someone at risk is given the crisis line instead."""
    words = words_of(with_edits(burst))
    context, verdict = context.speaking(words), await screened(words)
    line = passive.referral(services, verdict, context.chat, context.language, context.region)
    await _say_only(services, context, burst, line or LOST_THREAD(context.language))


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
    urgency = max(each.urgency, await urgency_of(perceived.heard or ""))
    row = update(Inbox).where(col(Inbox.id) == each.inbox_id, ~col(Inbox.done))
    stored = row.values(perceived=perceived, urgency=int(urgency))
    await services.store.run(lambda session: session.exec(stored))


async def _say_only(
    services: Services, context: TurnContext, burst: Sequence[InboundMessage], text: str
) -> None:
    def commit(session: Session) -> None:
        inbox.finish(session, burst)
        send_reply(session, services, context.chat, burst[-1].message, "reply", Reply(text))

    await services.store.run(commit)


def _typing(
    services: Services, context: TurnContext
) -> contextlib.AbstractAsyncContextManager[object]:
    chat = context.chat
    platform = services.platforms[chat.platform]

    async def keep_typing() -> None:
        await asyncio.sleep(TYPING_AFTER)
        while True:
            await platform.typing(chat.address)
            await asyncio.sleep(platform.abilities.typing_seconds * 0.9)

    if not platform.abilities.typing_seconds or chat.taken_by:
        return contextlib.nullcontext()
    return beside(keep_typing())
