"""What memory brings to a turn, and the same search for the command line."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from sqlmodel import Session

from core.features.memory import ledger, own_side, picture, relevance
from core.features.memory.finding import (
    Found,
    best_first,
    find_messages,
    find_notes,
    is_outdated,
    runs_of,
)
from core.features.memory.index import RUN_GAP_SECONDS
from core.features.memory.index_cache import IndexCache, Memory, Stamp, stamp_of
from core.features.memory.query import Query, parse
from core.features.memory.ranking import Floats
from core.features.memory.wishes import preferences
from core.language.catalogue import Text
from core.models.framing import clip
from core.turn.context import HISTORY_LIMIT, TurnContext
from core.turn.features import Services
from core.turn.outcome import Recollection
from core.turn.steps import RECALL_SECONDS

if TYPE_CHECKING:
    from core.models.encoder import Encoder

CANDIDATES = 10
WAIT_WHEN_ASKED, WAIT_IN_PASSING = RECALL_SECONDS - 0.5, 0.1  # for an index to be built
LEDGER_LINES = 3  # the newest are in the prompt
PICTURE_SHARE, GROUP_PICTURE_TOKENS = 8, 300  # an eighth of the model's context

STILL_LOOKING = Text("I'm still reading back through our history. Ask me again in a moment.")
NOT_YET = "You are still reading back. If the answer isn't here, say to ask again in a moment."
NOTHING_FOUND = (
    "Nothing that you remember answers this. Unless it is said above, say that you don't know."
)
ONLY_THIS = (
    "Answer only from what is said above or quoted here. If it isn't there, say that you don't "
    "know."
)


class Recall:
    """One for each process."""

    def __init__(self, services: Services) -> None:
        self.services, self.cache = services, IndexCache()
        self._builder = ThreadPoolExecutor(1, "memory-index")
        self._building: dict[Memory, asyncio.Future[None]] = {}
        self._closing = False

    async def aclose(self) -> None:
        self._closing = True
        await asyncio.to_thread(self._builder.shutdown, cancel_futures=True)

    async def recollect(self, context: TurnContext, text: str) -> Recollection:
        store = self.services.store
        recollection, backlog, asks = await store.read(lambda s: self._recollect(s, context, text))
        if backlog is None:
            return recollection
        if backlog not in self._building:
            loop = asyncio.get_running_loop()
            self._building[backlog] = loop.run_in_executor(
                self._builder, self._build, backlog, context.zone
            )
            self._building[backlog].add_done_callback(lambda _: self._building.pop(backlog))
        patience = WAIT_WHEN_ASKED if asks else WAIT_IN_PASSING
        done, _ = await asyncio.wait([self._building[backlog]], timeout=patience)
        if not done:
            return _still_looking(recollection, context) if asks else recollection
        done.pop().result()
        return (await store.read(lambda session: self._recollect(session, context, text)))[0]

    def _build(self, memory: Memory, zone: ZoneInfo) -> None:
        with memory.messages_lock, self.services.store.session(writes=False) as session:
            stamp = stamp_of(session, memory.conversation_id)
            memory.index_messages(session, stamp, zone, lambda: self._closing)
        self.cache.weigh(memory)

    def _recollect(
        self, session: Session, context: TurnContext, text: str
    ) -> tuple[Recollection, Memory | None, bool]:
        """Also gives the memory if its messages have yet to be indexed, and whether to wait."""
        stamp = stamp_of(session, context.conversation.id)
        memory = self.cache.take(context.conversation.id, stamp.erasures, group=context.chat.group)
        today = context.now.astimezone(context.zone).date()
        query = parse(text, today, dict(memory.messages.speakers))
        found: list[Found] = []
        backlog = None
        with memory.lock:
            memory.catch_up(session, stamp, context.zone)
            recollection = _standing(memory, context, query, today, self._picture_tokens(context))
            has_more = memory.facts.size or _has_older(context)  # than the prompt's history
            if query.tests_memory or (has_more and relevance.subject_of(query.terms)):
                query = relevance.led_up_to(query, _just_said(context))
                found, backlog = self._find(session, memory, stamp, context, query)
        self.cache.weigh(memory)

        oldest = context.history_ids[0] if context.history_ids else None
        chosen = relevance.for_prompt(found, query, oldest)
        with memory.lock:
            runs = runs_of(session, memory, chosen)
        recollection = replace(recollection, recalled=tuple(relevance.with_runs(chosen, runs)))
        if query.asks:
            asker = context.person.id if context.chat.group else None
            said = relevance.answer(
                found,
                query,
                asker=asker,
                now=context.now,
                zone=context.zone,
                language=context.language,
            )
            caution = (ONLY_THIS if chosen else NOTHING_FOUND,) if query.tests_memory else ()
            passing = recollection.passing + caution
            recollection = replace(recollection, passing=passing, answer=said)
        return recollection, backlog, query.tests_memory

    def _picture_tokens(self, context: TurnContext) -> int:
        window = min((each.context_tokens for each in self.services.models.endpoints), default=0)
        tokens = window // PICTURE_SHARE
        return min(tokens, GROUP_PICTURE_TOKENS) if context.chat.group else tokens

    def _find(
        self, session: Session, memory: Memory, stamp: Stamp, context: TurnContext, query: Query
    ) -> tuple[list[Found], Memory | None]:
        passing, before = not query.tests_memory, None
        # What the prompt holds needn't be found, or indexed yet.
        if passing and context.history_ids:
            before = context.history_ids[0]
            stamp = stamp._replace(message=before - 1)
        # A passing association isn't worth evicting the index of someone who is in mid-chat.
        has_room = memory.indexed_to > 0 or not self.cache.crowded
        wanted = not passing or (_has_older(context) and has_room)
        if not wanted and not memory.facts.size:
            return [], None
        vector = _vector(self.services.encoder, query, stamp)
        found, backlog = (
            find_notes(session, memory, query, vector, CANDIDATES),
            memory if wanted else None,
        )
        if wanted and memory.messages_lock.acquire(blocking=False):
            try:
                if not memory.is_far_behind(session, stamp):
                    memory.index_messages(session, stamp, context.zone)
                    found += find_messages(
                        session, memory, query, vector, CANDIDATES, before, in_passing=passing
                    )
                    backlog = None
            finally:
                memory.messages_lock.release()
        return best_first(found, memory.known, query), backlog


def look_up(
    session: Session,
    memory: Memory,
    text: str,
    *,
    top: int,
    now: datetime,
    zone: ZoneInfo,
    encoder: "Encoder | None",
) -> list[Found]:
    """The best ``top`` for a question, with no budget and no history to leave out."""
    stamp = stamp_of(session, memory.conversation_id)
    memory.catch_up(session, stamp, zone)
    memory.index_messages(session, stamp, zone)
    query = parse(text, now.astimezone(zone).date(), memory.messages.speakers)
    if not query.terms and not query.days and not query.speakers and not query.tests_memory:
        return []
    vector = _vector(encoder, query, stamp)
    found = find_notes(session, memory, query, vector, top)
    found += find_messages(session, memory, query, vector, top)
    return best_first(found, memory.known, query)[:top]


def _still_looking(recollection: Recollection, context: TurnContext) -> Recollection:
    """Not having looked everywhere yet is not the same as not knowing."""
    unknown = recollection.answer == relevance.NOT_KNOWN(context.language)
    return replace(
        recollection,
        passing=(*recollection.passing[:-1], NOT_YET),
        answer=STILL_LOOKING(context.language) if unknown else recollection.answer,
    )


def _just_said(context: TurnContext) -> list[str]:
    """Their own last messages. A group's are anyone's, and a crisis must call nothing to mind."""
    if context.chat.group or context.sombre:
        return []
    since = context.now - timedelta(seconds=RUN_GAP_SECONDS)
    recent = (line for line in context.history[-6:] if line.at and line.at >= since)
    return [line.text for line in recent if line.role == "person" and not line.refused]


def _has_older(context: TurnContext) -> bool:
    """Whether there can be messages that the prompt's history doesn't hold."""
    return context.conversation.history_from > 0 or len(context.history_ids) >= HISTORY_LIMIT


def _vector(encoder: "Encoder | None", query: Query, stamp: Stamp) -> Floats | None:
    return encoder.vectors([query.text])[0] if encoder and stamp.encoded_to else None


def _standing(
    memory: Memory, context: TurnContext, query: Query, today: date, tokens: int
) -> Recollection:
    """What holds whatever the subject."""
    facts, person = memory.known, context.person.id
    key = (person, today, context.zone, tokens)
    if key not in memory.pictures:
        theirs = [known for known in facts.of(person) if not known.claim.has_lapsed(today)]
        # A member's own zone is private.
        zone = ZoneInfo(context.config.timezone) if facts.group else context.zone
        memory.pictures = {
            key: (
                picture.for_the_writer(theirs, today, zone, tokens),
                preferences(known.claim for known in theirs),
                own_side.gather(facts.own.values(), today, zone, tokens // 2, group=facts.group),
            )
        }
    drawn, liked, own = memory.pictures[key]
    # In a group it changes with the speaker, so it goes in the note and spares the cache.
    lines = [drawn] if drawn and facts.group else []
    entries = [entry for entry in memory.entries if not facts.group or entry.person_id == person]
    began = context.conversation.created_at
    if told := ledger.worth_telling(entries, began, context.now)[-LEDGER_LINES:]:
        dated = (
            f"{entry.at.astimezone(context.zone):%d %b %Y} “{_line(entry.text)}”" for entry in told
        )
        lines.append(f"Between you so far (background, not to bring up): {', '.join(dated)}")
    oldest = context.history_ids[0] if context.history_ids else None
    if earlier := [
        each for each in memory.latest_summaries if oldest is None or each.first_id < oldest
    ]:
        first_id, text, at = earlier[-1]
        if not is_outdated(facts, text, at, first_id, summary=True):
            lines.append(f"Before the messages above, in short: “{_line(text, 500)}”")
    intimacy = 0 if facts.group else context.mood.intimacy  # A group's is with no one member.
    return Recollection(
        standing=tuple(lines),
        passing=tuple(own.touched_on(relevance.subject_of(query.terms))),
        picture="\n\n".join(filter(None, ("" if facts.group else drawn, own.text))),
        preferences=liked,
        stage=ledger.stage(intimacy, entries, context.now, romance=context.romance),
    )


def _line(text: str, limit: int = 120) -> str:
    return " ".join(clip(text, limit).split())
