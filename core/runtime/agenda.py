"""What a chat should see to next."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from core.features.access import permissions
from core.runtime import inbox, jobs
from core.runtime.bursts import around, next_burst
from core.runtime.passive import PassiveMessage
from core.store.database import get
from core.store.tables import Chat, Due
from core.turn.commands import parse
from core.turn.context import TurnContext, load_context
from core.turn.outcome import InboundMessage
from core.turn.services import Services

_DUE = (
    select(Due)
    .where(
        Due.chat_id == bindparam("chat"),
        Due.at <= bindparam("now"),
        col(Due.kind).in_(bindparam("kinds", expanding=True)),
    )
    .order_by(col(Due.at), col(Due.id))
    .limit(1)
)


@dataclass(frozen=True)
class ToAnswer:
    context: TurnContext
    burst: Sequence[InboundMessage]
    waiting: Sequence[InboundMessage]  # all that the chat has, the burst included
    urgent: bool = False  # it holds a crisis, and so nothing may hold it up


@dataclass(frozen=True)
class ToRun:
    context: TurnContext
    due: Due


Next = ToAnswer | ToRun | PassiveMessage


def next_in(
    session: Session, services: Services, chat_id: int, kinds: Sequence[str], urgent: set[int]
) -> Next | None:
    """A crisis first, then messages in their order, then jobs of these ``kinds``."""
    now, chat = services.clock.now(), get(session, Chat, chat_id)
    if chat is None or chat.platform not in services.platforms:
        return None
    if not (waiting := inbox.waiting(session, chat_id)):
        due = session.exec(_DUE, params={"chat": chat_id, "now": now, "kinds": kinds}).first()
        return ToRun(jobs.context_of(session, services, due), due) if due else None

    crisis = next((heard for heard in waiting if heard.inbox_id in urgent), None)
    burst = around(crisis, waiting) if crisis else next_burst(waiting)
    message = burst[0].message
    account, person = inbox.account_of(session, chat.platform, message.user, now, message.language)
    if not permissions.is_allowed(services.config, account, chat):
        if crisis or chat.group or not _lets_in(session, services, message.text):
            return PassiveMessage(chat, crisis or burst[0], None)
        burst = burst[:1]
    elif (message.edited or not message.addressed) and not crisis:
        return PassiveMessage(chat, burst[0], account.person_id)
    context = load_context(
        session, services, chat, person, admin=permissions.is_admin(services.config, account)
    )
    return ToAnswer(context, burst, waiting, urgent=crisis is not None)


def _lets_in(session: Session, services: Services, text: str) -> bool:
    name, args = parse(text) or ("start", text)
    return name in ("start", "link") and permissions.find_code(session, services, args) is not None
