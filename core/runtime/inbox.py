"""The inbox: a message is stored before its platform is told that it arrived."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, exists, update
from sqlmodel import Session, col, select

from core.delivery.messages import LONGEST_TEXT, Address, Cue, Incoming
from core.features.access import permissions
from core.features.memory import erasure
from core.graphs import Trace
from core.language.text import clean, is_traditional
from core.models.framing import clip
from core.priority import at_priority
from core.runtime.dispatch import LONGEST_BURST, is_talk
from core.store.accounts import chat_at, chats_at
from core.store.database import StoreError, insert_all_new
from core.store.store import signal, wipe_log
from core.store.tables import Account, Chat, Inbox, Outbox, Turn, Urgency
from core.turn.features import Services
from core.turn.outcome import InboundMessage
from core.turn.screening import urgency_of
from core.turn.writes import VersionConflict

SCREEN_SECONDS = 30
# A backlog is answered once it pauses for this long, or has been coming in for this long.
BACKLOG_PAUSE, LONGEST_BACKLOG = 2.0, 30.0

UNFINISHED = col(Inbox.done) == False  # noqa: E712 - SQLite uses no index for a NOT
_URGENCIES = (
    select(Inbox.id, Inbox.urgency)
    .where(UNFINISHED, Inbox.chat_id == bindparam("chat"))
    .order_by(col(Inbox.id))
)
_MESSAGES = select(Inbox.id, Inbox.message, Inbox.perceived, Inbox.urgency, Inbox.overtaken)  # type: ignore[call-overload]
_OLDEST = (
    _MESSAGES.where(UNFINISHED, Inbox.chat_id == bindparam("chat"))
    .order_by(col(Inbox.id))
    .limit(LONGEST_BURST)
)
_HEARD_FROM = update(Chat).where(col(Chat.id) == bindparam("which")).values(reachable=True)
_FINISH = (
    update(Inbox)
    .where(col(Inbox.id) == bindparam("which"), UNFINISHED)
    .values(done=True, message=None, perceived=None, urgency=Urgency.ORDINARY)
    .returning(col(Inbox.overtaken))
)


@dataclass
class _Backlog:
    deadline: float
    chats: dict[int, None] = field(default_factory=dict)  # in order of their first message
    timer: asyncio.TimerHandle | None = None


class Receiver:
    """The core's side of core.delivery.platform.Reception."""

    def __init__(self, services: Services, refer: Callable[[Incoming], Awaitable[None]]) -> None:
        """``refer`` is given each crisis that can't be stored."""
        self._refer = refer
        self._store, self._clock = services.store, services.clock
        self._backlogs: dict[str, _Backlog] = {}  # by platform

    async def receive(self, messages: Sequence[Incoming], *, more: bool = False) -> None:
        if not messages:
            return
        platform = messages[0].address.platform
        behind = more or platform in self._backlogs
        if behind:  # However long this takes, it is no pause.
            self._hold(platform, (), LONGEST_BACKLOG)
        screened = [part for message in messages for part in await _screen(_cleaned(message))]
        highest = max(urgency for _, urgency in screened)
        # A crisis in the last page is given a start on all the turns that are about to begin.
        hold = more or (behind and highest.goes_first)
        # Storing goes before ordinary turns, since a crisis may be among what is still to come.
        try:
            with at_priority(max(Urgency.DOUBTFUL, highest)):
                held = await self._store.run(
                    lambda session: _store(session, screened, self._clock.now(), hold=hold)
                )
        except StoreError:
            for message, urgency in screened:
                if urgency == Urgency.CRISIS:
                    await self._refer(message)
            raise
        if hold:
            self._hold(platform, held, BACKLOG_PAUSE)
        else:
            self.caught_up(platform)

    async def held_up(self, messages: Sequence[Incoming]) -> None:
        for message in map(_cleaned, messages):
            if await urgency_of(message.text) == Urgency.CRISIS:
                await self._refer(message)

    def caught_up(self, platform: str) -> None:
        if backlog := self._backlogs.pop(platform, None):
            if backlog.timer:
                backlog.timer.cancel()
            for chat_id in backlog.chats:
                self._store.on_signal(("turns", chat_id, Urgency.ORDINARY))

    @property
    def behind(self) -> bool:
        """Whether a backlog is coming in."""
        return bool(self._backlogs)

    def holds(self, chat_id: int) -> bool:
        """Whether this chat's turns are waiting for the rest of a backlog."""
        return any(chat_id in backlog.chats for backlog in self._backlogs.values())

    def _hold(self, platform: str, chats: Sequence[int], seconds: float) -> None:
        loop = asyncio.get_running_loop()
        backlog = self._backlogs.setdefault(platform, _Backlog(loop.time() + LONGEST_BACKLOG))
        backlog.chats |= dict.fromkeys(chats)
        if backlog.timer:
            backlog.timer.cancel()
        until = min(loop.time() + seconds, backlog.deadline)
        backlog.timer = loop.call_at(until, self.caught_up, platform)

    async def set_reachable(self, address: Address, reachable: bool) -> None:
        chats = update(Chat).where(*_threads_of(address)).values(reachable=reachable)
        if address.thread:
            chats = chats.where(col(Chat.thread) == address.thread)
        await self._store.run(lambda session: session.exec(chats))

    async def move(self, address: Address, chat: str) -> None:
        # If a message came under the new id first, that chat is the one that carries on.
        taken = select(Chat.id).where(Chat.platform == address.platform, Chat.chat == chat)
        moved = update(Chat).where(*_threads_of(address), ~exists(taken.correlate(None)))

        def move(session: Session) -> None:
            session.exec(moved.values(chat=chat))
            permissions.move(session, address.platform, address.chat, chat)

        await self._store.run(move)

    async def rate(self, address: Address, message_id: str, user: str, rating: int) -> None:
        """Only the person who was answered can rate the answer."""
        sent = select(Outbox.turn_id).join(Chat).where(*_threads_of(address))
        rater = select(Account.person_id).where(
            Account.platform == address.platform, Account.user == user
        )
        rated = update(Turn).where(
            col(Turn.id).in_(sent.where(Outbox.message_id == message_id)),
            col(Turn.person_id).in_(rater),
        )
        await self._store.run(lambda session: session.exec(rated.values(rating=rating)))

    async def deleted(self, address: Address, message_ids: Sequence[str]) -> None:
        def note(session: Session) -> None:
            if chat := chats_at(session, [address]).get(address):
                _withdraw(session, chat.id, message_ids)
                erasure.plan(session, chat.id, [erasure.ErasureAction(deleted=tuple(message_ids))])

        await self._store.run(note)

    async def last_seen(self, platform: str) -> Mapping[Address, str]:
        chats = select(Chat).where(
            Chat.platform == platform,
            Chat.reachable,
            (col(Chat.last_message_id) != "") | ~col(Chat.group),
        )
        return await self._store.read(
            lambda session: {chat.address: chat.last_message_id for chat in session.exec(chats)}
        )


def _withdraw(session: Session, chat_id: int, message_ids: Sequence[str]) -> None:
    """Drop those not yet answered, and their edits. A crisis is answered, and forgotten then."""
    for row in session.exec(select(Inbox).where(UNFINISHED, Inbox.chat_id == chat_id)).all():
        if row.message and row.message.message_id in message_ids and row.urgency < Urgency.ANSWER:
            finish(session, [InboundMessage(row.id, row.message, overtaken=row.overtaken)])
            wipe_log(session)


def _threads_of(address: Address) -> tuple[Any, ...]:
    return Chat.platform == address.platform, Chat.chat == address.chat


def _cleaned(message: Incoming) -> Incoming:
    texts = {"text": LONGEST_TEXT, "name": 100, "title": 250, "quote": 2000}
    return message.model_copy(
        update={name: clip(clean(getattr(message, name)), most) for name, most in texts.items()}
    )


async def _screen(message: Incoming) -> list[tuple[Incoming, Urgency]]:
    """A crisis in a caption is parted from its files, which are looked at after it is answered."""
    # A screen that fails mustn't keep a message out. Its turn screens it again.
    urgency = await Trace().attempt(
        "screen", urgency_of(message.text), SCREEN_SECONDS, lambda: Urgency.DOUBTFUL
    )
    if urgency != Urgency.CRISIS or not message.attachments:
        return [(message, urgency)]
    files = message.model_copy(update={"key": f"{message.key}:files", "text": ""})
    return [(message.model_copy(update={"attachments": ()}), urgency), (files, Urgency.ORDINARY)]


def _store(
    session: Session, screened: Sequence[tuple[Incoming, Urgency]], now: datetime, *, hold: bool
) -> list[int]:
    """With ``hold``, chats that have only ordinary messages are returned and not woken."""
    by_chat: dict[Address, list[tuple[Incoming, Urgency]]] = {}
    for message, urgency in screened:
        by_chat.setdefault(message.address, []).append((message, urgency))
    # A backlog's page has many chats, so each step is one statement for them all.
    known = chats_at(session, by_chat) if len(by_chat) > 1 else {}
    rows, changes, held = [], [], []
    for address, theirs in by_chat.items():
        first = theirs[0][0]
        chat = known.get(address) or chat_at(session, address, first.user, now, first.language)
        if chat.group:
            _note_place(chat, theirs[-1][0])
        traditional, newest, highest = chat.traditional, chat.last_message_id, Urgency.ORDINARY
        for message, found in theirs:
            urgency = max(found, Urgency.ANSWER) if _may_answer(chat, message) else found
            row = {"chat_id": chat.id, "key": message.key, "received_at": now, "message": message}
            rows.append(row | {"urgency": int(urgency)})
            highest = max(highest, urgency)
            traditional = not chat.group and is_traditional(message.text, traditional)
            # Platforms number their messages upwards, so the longer or later number is the newer.
            newest = max(newest, message.message_id, key=lambda number: (len(number), number))
        changes.append({"which": chat.id, "traditional": traditional, "last_message_id": newest})
        if hold and highest == Urgency.ORDINARY:
            held.append(chat.id)
        else:
            signal(session, "turns", chat.id, highest)
    session.connection().execute(_HEARD_FROM, changes)
    insert_all_new(session, Inbox, rows)
    return held


def _note_place(chat: Chat, message: Incoming) -> None:
    for name in ("title", "server", "parent"):
        if (value := getattr(message, name)) and value != getattr(chat, name):
            setattr(chat, name, value)


def _may_answer(chat: Chat, message: Incoming) -> bool:
    """Whether it is typed or spoken talk from someone who has been asked about suicide."""
    if message.user not in (chat.asked or ()):
        return False
    spoken = all(each.kind == "audio" for each in message.attachments)
    return spoken and is_talk(InboundMessage(0, message))


def waiting(session: Session, chat_id: int) -> list[InboundMessage]:
    """The oldest few, in order. One that goes first is among them however many came before it."""
    run = session.connection().execute
    rows = run(_OLDEST, {"chat": chat_id}).all()
    if len(rows) == LONGEST_BURST:
        every = run(_URGENCIES, {"chat": chat_id}).all()
        ranked = sorted(every, key=lambda row: -row.urgency if row.urgency >= Urgency.ANSWER else 0)
        chosen = col(Inbox.id).in_([row.id for row in ranked[:LONGEST_BURST]])
        rows = run(_MESSAGES.where(chosen).order_by(col(Inbox.id))).all()
    return [
        InboundMessage(number, message, perceived, Urgency(urgency), overtaken)
        for number, message, perceived, urgency, overtaken in rows
        if message
    ]


def most_urgent(session: Session, chat_id: int) -> Urgency:
    rows = session.connection().execute(_URGENCIES, {"chat": chat_id})
    return Urgency(max((row.urgency for row in rows), default=0))


def finish(session: Session, burst: Sequence[InboundMessage]) -> None:
    """Mark messages as dealt with, unless another worker already has, or has overtaken them."""
    for inbound in burst:
        finished = session.connection().execute(_FINISH, {"which": inbound.inbox_id})
        if finished.scalars().all() != [inbound.overtaken]:
            raise VersionConflict


def take_up(session: Session, inbound: InboundMessage, cue: Cue) -> None:
    """From now on, overheard talk counts as addressed to the companion."""
    message = inbound.message.model_copy(update={"addressed": True, "cue": cue})
    row = update(Inbox).where(col(Inbox.id) == inbound.inbox_id, UNFINISHED)
    session.exec(row.values(message=message))


def overtake(session: Session, chat_id: int, person_id: int, by: InboundMessage) -> None:
    """Mark the earlier messages that still wait here, or in any private chat of this person."""
    chats = select(Chat.id).where((col(Chat.id) == chat_id) | (col(Chat.person_id) == person_id))
    earlier = (UNFINISHED, col(Inbox.chat_id).in_(chats), col(Inbox.id) < by.inbox_id)
    session.connection().execute(update(Inbox).where(*earlier).values(overtaken=True))
