"""Changing rows of which a context holds only snapshots."""

from functools import cache
from typing import Any

from sqlalchemy import bindparam, update
from sqlalchemy.orm.attributes import instance_state, set_committed_value
from sqlmodel import Session, SQLModel, col

from core.store.tables import Conversation
from core.turn.context import TurnContext
from core.understanding.arc import for_group

_ADVANCE = update(Conversation).where(
    col(Conversation.id) == bindparam("which"), col(Conversation.version) == bindparam("expected")
)


class VersionConflict(Exception):
    """Something else changed the conversation first. The work is done again from the start."""


def change(session: Session, row: SQLModel, **values: Any) -> None:
    """Write the values that differ from a snapshot of the row."""
    if changed := {name: value for name, value in values.items() if getattr(row, name) != value}:
        state = instance_state(row)
        which = {"which": state.dict["id"]}
        session.connection().execute(_update(state.class_), which | changed)
        if loaded := state.key and session.identity_map.get(state.key):
            for name, value in changed.items():
                set_committed_value(loaded, name, value)


@cache
def _update(table: Any) -> Any:
    return update(table).where(table.id == bindparam("which"))


def revise(session: Session, context: TurnContext, **values: Any) -> None:
    """Change the conversation, provided that nothing else has since the context was read."""
    conversation = context.conversation
    if context.chat.group and "arc" in values:
        values["arc"] = for_group(conversation.arc, values["arc"], context.person.id, context.now)
    wanted = {"which": conversation.id, "expected": conversation.version}
    changed = {**wanted, **values, "version": conversation.version + 1}
    if session.connection().execute(_ADVANCE, changed).rowcount != 1:
        raise VersionConflict
