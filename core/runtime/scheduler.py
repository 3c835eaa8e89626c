"""The scheduler's three looks at the store: for jobs that are due, work left over, and old rows."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete
from sqlmodel import Session, col, select

from core.store.tables import Chat, Code, Due, Inbox, Outbox

DUE_AT_ONCE = 500
# Telegram drops an unconfirmed update after a day, so an older key can't come again.
KEYS_KEPT, RECEIPTS_KEPT = timedelta(days=3), timedelta(days=30)


def due_by(
    session: Session, moment: datetime, platforms: Collection[str], kinds: Collection[str]
) -> Sequence[tuple[int, int, str, datetime]]:
    """Id, chat, kind and time of each job, soonest first. The index makes an idle look cheap."""
    served = select(Chat.id).where(Chat.id == Due.chat_id, col(Chat.platform).in_(platforms))
    jobs = select(Due.id, Due.chat_id, Due.kind, Due.at).where(
        Due.at <= moment, col(Due.kind).in_(kinds), served.exists()
    )
    return session.exec(jobs.order_by(col(Due.at)).limit(DUE_AT_ONCE)).all()


def left_over(session: Session) -> tuple[Sequence[int], Sequence[int]]:
    """The chats that have unanswered messages, and those that have unsent bubbles."""
    unanswered = select(Inbox.chat_id).where(col(Inbox.done) == False)  # noqa: E712
    unsent = select(Outbox.chat_id).where(Outbox.state == "pending")
    return session.exec(unanswered.distinct()).all(), session.exec(unsent.distinct()).all()


def purge(session: Session, now: datetime) -> None:
    session.exec(delete(Inbox).where(col(Inbox.received_at) < now - KEYS_KEPT, col(Inbox.done)))
    settled = (col(Outbox.created_at) < now - RECEIPTS_KEPT, col(Outbox.state) != "pending")
    session.exec(delete(Outbox).where(*settled))
    session.exec(delete(Code).where(col(Code.expires_at) < now))
