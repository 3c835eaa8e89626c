"""Reading from the store what dispatch decides on, and what its chosen work starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from core.delivery.messages import Incoming
from core.features.access import codes, permissions
from core.language.answers import is_confirmation
from core.language.catalogue import SOURCE, shipped
from core.runtime import inbox, jobs
from core.runtime.dispatch import (
    Erase,
    NextWork,
    PassiveMessage,
    RunJob,
    SenderRights,
    Talk,
    dispatch,
    next_message,
)
from core.store.accounts import account_of
from core.store.database import get
from core.store.tables import Account, Chat, Due, Person, Urgency
from core.turn.commands import parse
from core.turn.context import TurnContext
from core.turn.features import CANCEL_BUTTON, Services
from core.turn.group import is_aside
from core.turn.loading import load_context
from core.turn.outcome import InboundMessage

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
class Pending:
    work: NextWork
    chat: Chat
    person: Person | None  # None for a step of an erasure
    context: TurnContext | None = None  # None for a passive message, which begins no conversation
    waiting: Sequence[InboundMessage] = ()

    @property
    def urgency(self) -> Urgency:
        """Of the message that the work is for."""
        return next_message(self.waiting).urgency if self.waiting else Urgency.ORDINARY


def next_in(
    session: Session, services: Services, chat_id: int, kinds: Sequence[str]
) -> Pending | None:
    """``kinds`` are those of the jobs that run in a chat's lane."""
    now, chat = services.clock.now(), get(session, Chat, chat_id)
    if chat is None or chat.platform not in services.platforms:
        return None
    due = sender = None
    if waiting := inbox.waiting(session, chat_id):
        message = next_message(waiting).message
        account, person = account_of(session, chat.platform, message.user, now, message.language)
        sender = _rights(session, services, chat, account, message)
    else:
        due = session.exec(_DUE, params={"chat": chat_id, "now": now, "kinds": kinds}).first()

    work = dispatch(chat, waiting, sender, due, services.commands, now)
    if isinstance(work, Erase):
        return Pending(work, chat, None)
    if isinstance(work, RunJob):
        context = jobs.context_of(session, services, work.due)
        return Pending(work, chat, context.person, context)
    if work is None or sender is None:
        return None
    if isinstance(work, PassiveMessage):
        return Pending(work, chat, person, None, waiting)
    context = load_context(session, services, chat, person, admin=sender.admin)
    if chat.group and not permissions.has_own_right(services.config, account):
        context = replace(context, group_only=True)
    if isinstance(work, Talk) and is_aside(context, work.burst[0]):
        work = PassiveMessage(work.burst[0], "overheard")
    if not (sender.allowed or shipped(context.language)):  # A model would have to translate.
        context = replace(context, language=SOURCE)
    return Pending(work, chat, person, context, waiting)


def _rights(
    session: Session, services: Services, chat: Chat, account: Account, message: Incoming
) -> SenderRights:
    if permissions.meet(services.config, account, chat, message):
        return SenderRights(account.person_id, admin=permissions.is_admin(services.config, account))
    blocked = permissions.is_blocked(account, chat)
    return SenderRights(
        account.person_id,
        allowed=False,
        has_code=not blocked and _lets_in(session, services, chat, message),
        has_data=message.addressed and permissions.has_data(session, account),
    )


def _lets_in(session: Session, services: Services, chat: Chat, message: Incoming) -> bool:
    """Whether it is a code, or answers the question that a code to link with has raised."""
    text = message.text
    answers = is_confirmation(text) or (text == CANCEL_BUTTON and not message.message_id)
    if chat.awaiting and answers and not (message.attachments or message.forwarded):
        text = chat.awaiting.question.yes
    name, args = parse(text) or ("start", text)
    return name in ("start", "link") and codes.find_code(session, services, args) is not None
