"""Answering one burst: as a command if it is one, and otherwise with a turn."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import structlog
from sqlalchemy import update
from sqlmodel import Session, col

from core.failures import describe
from core.graphs import Trace
from core.language.catalogue import Text
from core.language.text import detect
from core.runtime import commands, inbox, passive
from core.runtime.agenda import ToAnswer
from core.runtime.bursts import first_of, is_talk, next_burst, with_edits
from core.runtime.watcher import InboxWatcher, Preempted
from core.store.database import StoreError
from core.store.perceived import Perceived
from core.store.tables import Inbox
from core.tasks import beside
from core.turn.commands import CommandCall, spoken
from core.turn.commit import commit_turn
from core.turn.context import TurnContext
from core.turn.graph import run_turn
from core.turn.outcome import InboundMessage, Reply, words_of
from core.turn.saying import send_reply
from core.turn.screening import screened
from core.turn.services import Services
from core.turn.writes import VersionConflict

TYPING_AFTER, PERCEIVE_SECONDS = 0.15, 600

UNOPENED = Text("I couldn't open what you sent.")
LOST_THREAD = Text(
    "Something went wrong on my side, so I couldn't answer that. Please say it again."
)

log = structlog.get_logger()


@dataclass
class Answering:
    services: Services
    found: ToAnswer
    lookout: InboxWatcher
    restartable: bool  # by more of the same burst

    async def run(self) -> bool:
        """Answer the burst, or its first part. Returns whether more may be waiting."""
        services, context, burst = self.services, self.found.context, self.found.burst
        try:
            if errand := await commands.asked_for(services, context, burst[0]):
                if await commands.is_worrying(errand):
                    return await self._converse(burst[:1], errand)
                await commands.run_command(services, context, burst[0], errand)
                return True
            if not self.found.urgent:
                burst = commands.before_any(services, burst)
            async with self._typing():
                if any(heard.message.attachments for heard in burst):
                    burst = await self.lookout.unless(asyncio.gather(*map(self._perceive, burst)))
                return await self._converse(burst)
        except (Preempted, VersionConflict, StoreError):
            raise
        except Exception as error:  # noqa: BLE001 - the edge of a turn
            log.error("turn failed", **describe(error))
            await self.give_up(burst)
            return True

    async def give_up(self, burst: Sequence[InboundMessage]) -> None:
        """Own up to a failure. Someone at risk is given the line instead."""
        words = words_of(with_edits(burst))
        context, verdict = _speaking(self.found.context, words), await screened(words)
        line = passive.referral(
            self.services, verdict, context.chat, context.language, context.region
        )
        await self._say_only(burst, line or LOST_THREAD(context.language))

    async def _converse(
        self, taken: Sequence[InboundMessage], errand: CommandCall | None = None
    ) -> bool:
        services, whole = self.services, len(self.found.burst)
        if not (errand or self.found.urgent):
            taken, errand = self._up_to_errand(taken)
        burst = with_edits(taken)
        context = _speaking(self.found.context, words_of(burst))
        refusals = [heard.perceived.notice for heard in burst if heard.perceived]
        if any(refusals) and not any(heard.text for heard in burst):
            await self._say_only(taken, "\n".join(dict.fromkeys(filter(None, refusals))))
            return True
        joins = self.restartable and errand is None and len(taken) == whole

        def overtaken(waiting: Sequence[InboundMessage]) -> bool:
            return joins and len(next_burst(waiting)) > whole

        turn = run_turn(services, context, burst, errand)
        result = await (turn if self.found.urgent else self.lookout.unless(turn, overtaken))

        def commit(session: Session) -> bool:
            waiting = inbox.waiting(session, context.chat.id)
            if overtaken(waiting) and result.outcome.record.author != "fixed":
                raise Preempted
            inbox.finish(session, taken)
            commit_turn(session, services, context, burst, result.outcome, result.errand)
            return len(waiting) > len(taken) or len(waiting) == inbox.LONGEST_BURST

        more = await services.store.run(commit)
        services.on_turn(result.outcome.record)
        return more

    def _up_to_errand(
        self, burst: Sequence[InboundMessage]
    ) -> tuple[Sequence[InboundMessage], CommandCall | None]:
        """A request in plain words is a turn of its own, so that the rest is answered too."""
        edited = {heard.inbox_id: heard for heard in with_edits(burst)}
        for index, heard in enumerate(burst):
            if heard.message.forwarded or not heard.words or not is_talk(heard):
                continue
            words = edited[heard.inbox_id].words
            if errand := spoken(self.services, _speaking(self.found.context, words), words):
                return (burst[:index], None) if index else (first_of(burst), errand)
        return burst, None

    async def _perceive(self, heard: InboundMessage) -> InboundMessage:
        """The result is stored, so that a restarted turn needn't listen twice."""
        services, context = self.services, self.found.context
        if heard.perceived or heard.message.edited or not heard.message.attachments:
            return heard
        perceived = unopened = Perceived(notice=UNOPENED(context.language))
        for hook in (feature.perceive for feature in services.features if feature.perceive):
            work = hook(services, context, heard.message)
            perceived = await Trace().attempt("perceive", work, PERCEIVE_SECONDS, lambda: unopened)
        stored = update(Inbox).where(col(Inbox.id) == heard.inbox_id, ~col(Inbox.done))
        await services.store.run(lambda session: session.exec(stored.values(perceived=perceived)))
        return replace(heard, perceived=perceived)

    async def _say_only(self, burst: Sequence[InboundMessage], text: str) -> None:
        def commit(session: Session) -> None:
            inbox.finish(session, burst)
            chat, last = self.found.context.chat, burst[-1].message
            send_reply(session, self.services, chat, last, "reply", Reply(text))

        await self.services.store.run(commit)

    def _typing(self) -> contextlib.AbstractAsyncContextManager[object]:
        chat = self.found.context.chat
        platform = self.services.platforms[chat.platform]

        async def keep_typing() -> None:
            await asyncio.sleep(TYPING_AFTER)
            while True:
                await platform.typing(chat.address)
                await asyncio.sleep(platform.abilities.typing_seconds * 0.9)

        if not platform.abilities.typing_seconds or chat.taken_by:
            return contextlib.nullcontext()
        return beside(keep_typing())


def _speaking(context: TurnContext, words: str) -> TurnContext:
    if context.person.language_fixed:
        return context
    return replace(context, language=detect(words[:2000], context.language))
