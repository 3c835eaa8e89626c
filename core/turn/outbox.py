"""Putting bubbles in the outbox, as part of the transaction that decided on them."""

import secrets
from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import insert
from sqlmodel import Session

from core.delivery.messages import Bubble, Kind
from core.delivery.split import split
from core.language.text import clean, to_traditional
from core.store.store import signal
from core.store.tables import Chat, Outbox
from core.turn.features import Services

SAFE_LENGTH = 2000  # for a platform that this process doesn't serve
_INSERT = insert(Outbox)


def put(
    session: Session,
    services: Services,
    chat: Chat,
    kind: Kind,
    bubbles: Sequence[Bubble],
    *,
    turn_id: int | None = None,
    expires_at: datetime | None = None,
) -> None:
    platform = services.platforms.get(chat.platform)
    limit = platform.abilities.max_length if platform else SAFE_LENGTH
    shared = {
        "chat_id": chat.id,
        "turn_id": turn_id,
        "kind": kind,
        "utterance": secrets.token_hex(8),
        "created_at": services.clock.now(),
        "expires_at": expires_at,
    }
    if chat.traditional:  # A model has been told to follow their script already.
        bubbles = [
            each if each.markdown else each.model_copy(update={"text": to_traditional(each.text)})
            for each in bubbles
        ]
    parts = [part for bubble in bubbles for part in _fitted(bubble, limit)]
    if parts:
        rows = [{**shared, "part": n, "bubble": part} for n, part in enumerate(parts)]
        session.connection().execute(_INSERT, rows)
        signal(session, "sends", chat.id)


def _fitted(bubble: Bubble, limit: int) -> Iterator[Bubble]:
    """One bubble as messages that fit. Buttons and a file go with the last of them."""
    text = clean(bubble.text)
    texts = split(text, limit, markdown=bubble.markdown) if len(text) * 2 > limit else [text]
    for n, part in enumerate(texts, 1):
        changes: dict[str, object] = {"text": part}
        if n > 1:
            changes |= {"reply_to": "", "pause": 0.0}
        if n < len(texts):
            changes |= {"buttons": (), "file": None}
        if part or bubble.file:
            yield bubble.model_copy(update=changes)
