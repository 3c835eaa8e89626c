"""Putting bubbles in the outbox, as part of the transaction that decided on them."""

import secrets
from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import delete, insert, update
from sqlmodel import Session, col, select

from core.delivery.messages import Bubble, Kind
from core.delivery.split import split
from core.language.catalogue import Language
from core.language.detection import detect
from core.language.text import clean, to_traditional
from core.store.store import signal
from core.store.tables import Chat, Conversation, Message, Outbox, Person, Turn, Urgency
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
    urgent: bool = False,
) -> None:
    """``urgent`` bubbles go ahead of all others, with no pause."""
    platform = services.platforms.get(chat.platform)
    limit = platform.abilities.max_length if platform else SAFE_LENGTH
    shared = {
        "chat_id": chat.id,
        "turn_id": turn_id,
        "kind": kind,
        "utterance": secrets.token_hex(8),
        "created_at": services.clock.now(),
        "expires_at": expires_at,
        "urgent": urgent,
    }
    if urgent and bubbles:
        bubbles = [bubble.model_copy(update={"pause": 0.0}) for bubble in bubbles]
        if chat.group and platform and platform.abilities.group_interval:
            bubbles = _as_one(bubbles)  # Each further message would wait for the group's limit.
        if turn_id and (turn := session.get(Turn, turn_id)):
            _drop_casual(session, chat.id, turn.person_id)
    if chat.traditional and (person := session.get(Person, chat.person_id)):
        bubbles = [_in_traditional(each, person.speaks) for each in bubbles]
    parts = [part for bubble in bubbles for part in _fitted(bubble, limit)]
    if parts:
        rows = [{**shared, "part": n, "bubble": part} for n, part in enumerate(parts)]
        session.connection().execute(_INSERT, rows)
        signal(session, "sends", chat.id, Urgency.CRISIS if urgent else Urgency.ORDINARY)


def _in_traditional(bubble: Bubble, language: Language) -> Bubble:
    """A model has been told to follow their script already, and Japanese has its own forms."""
    if bubble.markdown or detect(bubble.text, language) == "ja":
        return bubble
    return bubble.model_copy(update={"text": to_traditional(bubble.text)})


def add_to_reply(session: Session, turn_id: int, bubble: Bubble) -> None:
    """One more bubble for a turn's reply, which may have been sent already."""
    replies = select(Outbox).where(Outbox.turn_id == turn_id).order_by(col(Outbox.id).desc())
    if last := session.exec(replies.limit(1)).first():
        same = last.model_dump(include={"chat_id", "turn_id", "kind", "utterance", "created_at"})
        session.connection().execute(_INSERT, same | {"part": last.part + 1, "bubble": bubble})
        signal(session, "sends", last.chat_id)


def _as_one(bubbles: Sequence[Bubble]) -> Sequence[Bubble]:
    if any(bubble.file or bubble.buttons for bubble in bubbles):
        return bubbles
    return [bubbles[0].model_copy(update={"text": "\n\n".join(each.text for each in bubbles)})]


def _drop_casual(session: Session, chat_id: int, person_id: int | None) -> None:
    """The urgent reply stands in for any banter that this person hasn't been sent yet.

    What they wrote stays in the history, and the others in a group still get their replies.
    """
    unsent = select(Outbox, Turn.conversation_id).join(Turn).where(Outbox.state == "pending")
    theirs = unsent.where(Outbox.chat_id == chat_id, Turn.person_id == person_id)
    for row, conversation_id in session.exec(theirs).all():
        if not (row.bubble and row.bubble.casual):
            continue
        row.state, row.bubble = "expired", None
        if row.part == 0:  # None of it was said, so a later reply must not build on it.
            said = (col(Message.turn_id) == row.turn_id, col(Message.role) == "companion")
            session.exec(delete(Message).where(*said))
            changed = update(Conversation).where(col(Conversation.id) == conversation_id)
            session.exec(changed.values(erasures=Conversation.erasures + 1))


def _fitted(bubble: Bubble, limit: int) -> Iterator[Bubble]:
    """One bubble as messages that fit. Buttons and a file go with the last of them."""
    text = clean(bubble.text)
    if bubble.phrases:
        limit //= 2  # Its translation may well be longer.
    texts = split(text, limit, markdown=bubble.markdown) if len(text) * 2 > limit else [text]
    for n, part in enumerate(texts, 1):
        changes: dict[str, object] = {"text": part, "replaces": bubble.replaces[n - 1 :]}
        if n > 1:
            changes |= {"reply_to": "", "pause": 0.0}
        if n < len(texts):
            changes |= {"buttons": (), "file": None, "removes": ()}
            changes["replaces"] = bubble.replaces[n - 1 : n]
        if part or bubble.file:
            yield bubble.model_copy(update=changes)
