"""The inbox: a message is stored before its platform is told that it arrived."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, exists, update
from sqlmodel import Session, col, select

from core.delivery.messages import LONGEST_TEXT, Address, Incoming
from core.graphs import Trace
from core.language.text import clean, is_traditional
from core.models.framing import clip
from core.store.accounts import chat_at
from core.store.database import insert_new
from core.store.store import signal
from core.store.tables import Account, Chat, Inbox, Outbox, Turn, Urgency
from core.turn.features import Services
from core.turn.outcome import InboundMessage
from core.turn.screening import urgency_of
from core.turn.writes import VersionConflict, change

LONGEST_BURST = 20
SCREEN_SECONDS = 30

_WAITING = (
    select(col(Inbox.id), col(Inbox.message), col(Inbox.perceived), col(Inbox.urgency))
    .where(col(Inbox.done) == False, Inbox.chat_id == bindparam("chat"))  # noqa: E712
    .order_by((col(Inbox.urgency) == Urgency.CRISIS).desc(), col(Inbox.id))
    .limit(LONGEST_BURST)
)
_FINISH = (
    update(Inbox)
    .where(col(Inbox.id) == bindparam("which"), col(Inbox.done) == False)  # noqa: E712
    .values(done=True, message=None, perceived=None, urgency=Urgency.ORDINARY)
)


class Receiver:
    """The core's side of core.delivery.platform.Reception."""

    def __init__(self, services: Services) -> None:
        self._store, self._clock = services.store, services.clock

    async def receive(self, messages: Sequence[Incoming]) -> None:
        cleaned = [_cleaned(message) for message in messages]
        # A screen that fails mustn't keep a message out. Its turn screens it again.
        urgencies = [
            await Trace().attempt(
                "screen", urgency_of(each.text), SCREEN_SECONDS, lambda: Urgency.DOUBTFUL
            )
            for each in cleaned
        ]

        def store(session: Session) -> None:
            for message, urgency in zip(cleaned, urgencies, strict=True):
                _store(session, message, urgency, self._clock.now())

        await self._store.run(store)

    async def set_reachable(self, address: Address, reachable: bool) -> None:
        chats = update(Chat).where(*_threads_of(address)).values(reachable=reachable)
        if address.thread:
            chats = chats.where(col(Chat.thread) == address.thread)
        await self._store.run(lambda session: session.exec(chats))

    async def move(self, address: Address, chat: str) -> None:
        # If a message came under the new id first, that chat is the one that carries on.
        taken = select(Chat.id).where(Chat.platform == address.platform, Chat.chat == chat)
        moved = update(Chat).where(*_threads_of(address), ~exists(taken.correlate(None)))
        await self._store.run(lambda session: session.exec(moved.values(chat=chat)))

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

    async def last_seen(self, platform: str) -> Mapping[Address, str]:
        chats = select(Chat).where(
            Chat.platform == platform,
            Chat.reachable,
            (col(Chat.last_message_id) != "") | ~col(Chat.group),
        )
        return await self._store.read(
            lambda session: {chat.address: chat.last_message_id for chat in session.exec(chats)}
        )


def _threads_of(address: Address) -> tuple[Any, ...]:
    return Chat.platform == address.platform, Chat.chat == address.chat


def _cleaned(message: Incoming) -> Incoming:
    texts = {"text": LONGEST_TEXT, "name": 100, "quote": 2000}
    return message.model_copy(
        update={field: clip(clean(getattr(message, field)), most) for field, most in texts.items()}
    )


def _store(session: Session, message: Incoming, urgency: Urgency, now: datetime) -> None:
    chat = chat_at(session, message.address, message.user, now, message.language)
    row = {"chat_id": chat.id, "key": message.key, "received_at": now, "message": message}
    insert_new(session, Inbox, row | {"urgency": int(urgency)})
    change(
        session,
        chat,
        reachable=True,
        traditional=not chat.group and is_traditional(message.text, chat.traditional),
        # Platforms number their messages upwards, so the longer or later number is the newer.
        last_message_id=max(chat.last_message_id, message.message_id, key=lambda n: (len(n), n)),
    )
    signal(session, "urgent" if urgency == Urgency.CRISIS else "turns", chat.id)


def waiting(session: Session, chat_id: int) -> list[InboundMessage]:
    """The oldest few, in order. A crisis is among them however many came before it."""
    rows = sorted(session.connection().execute(_WAITING, {"chat": chat_id}), key=lambda row: row[0])
    return [
        InboundMessage(number, message, perceived, Urgency(urgency))
        for number, message, perceived, urgency in rows
        if message
    ]


def finish(session: Session, burst: Sequence[InboundMessage]) -> None:
    """Mark messages as dealt with, unless another worker already has."""
    for inbound in burst:
        if session.connection().execute(_FINISH, {"which": inbound.inbox_id}).rowcount != 1:
            raise VersionConflict
