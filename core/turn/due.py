"""Planning jobs. Due times live in the store; the scheduler only looks for them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from sqlalchemy import delete
from sqlmodel import Session, col

from core.store.database import upsert
from core.store.tables import Due
from core.turn.context import TurnContext


def plan(
    session: Session,
    context: TurnContext,
    kind: str,
    at: datetime,
    *,
    key: str = "",
    payload: Mapping[str, Any] | None = None,
    turn_id: int | None = None,
    replace: bool = True,
) -> None:
    """Plan one job for each conversation, kind and key. With ``replace`` off, the first stands."""
    fields = {
        "at": at,
        "chat_id": context.chat.id,
        "person_id": context.person.id,
        "turn_id": turn_id,
        "payload": dict(payload or {}),
        "failures": 0,
    }
    row = {"conversation_id": context.conversation.id, "kind": kind, "key": key, "revision": 0}
    changed = tuple(fields) if replace else ()
    session.connection().execute(_planning(session, changed), row | fields)


_STATEMENTS: dict[tuple[str, tuple[str, ...]], Any] = {}


def _planning(session: Session, changed: tuple[str, ...]) -> Any:
    key = (session.get_bind().dialect.name, changed)
    if key not in _STATEMENTS:
        insert = upsert(session, Due)
        # The revision rises either way, so a run that is under way knows that there is more to do.
        values = {"revision": Due.revision + 1} | {name: insert.excluded[name] for name in changed}
        _STATEMENTS[key] = insert.on_conflict_do_update(
            index_elements=["conversation_id", "kind", "key"], set_=values
        )
    return _STATEMENTS[key]


def cancel(session: Session, conversation_id: int, kind: str, key: str | None = None) -> None:
    planned = delete(Due).where(col(Due.conversation_id) == conversation_id, col(Due.kind) == kind)
    session.connection().execute(planned if key is None else planned.where(col(Due.key) == key))
