"""Putting rows that came from elsewhere in their place in a conversation.

The prompt, /undo and memory all take the order of ids for the order of events. So rows that now
come after newcomers get new ids, and whatever refers to them follows.
"""

import heapq
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

import sqlalchemy as sql
from sqlmodel import Session, col, func, select

from core.features.data.rows import append, referrers, table_of
from core.features.memory.vectors import progress_of
from core.store.batches import batches
from core.store.tables import Audit, Conversation, Message, Turn
from core.store.tables.memory import Fact, LedgerEntry, Summary
from core.turn.context import HISTORY_LIMIT

IN_ORDER = tuple(table_of(each) for each in (Turn, Message, Fact, LedgerEntry, Summary, Audit))


def hold(session: Session, conversation: Conversation) -> None:
    """Keep turns from committing to it until this transaction is over."""
    session.flush()
    session.refresh(conversation, with_for_update=True)


def in_prompt(session: Session, conversation: Conversation) -> list[int]:
    lines = select(Message.id).where(
        Message.conversation_id == conversation.id, Message.id >= conversation.history_from
    )
    return sorted(session.exec(lines.order_by(col(Message.id).desc()).limit(HISTORY_LIMIT)))


def merge_history(
    session: Session,
    conversation: Conversation,
    newcomers: Mapping[str, Collection[int]],
    *,
    prompt_lines: int,
    last: Sequence[int] = (),
) -> None:
    """Merge by time. ``newcomers`` are ids by table, and the messages in ``last`` stay last."""
    progress = progress_of(session, conversation.id)
    for table in IN_ORDER:
        if not (new := set(newcomers.get(table.name, ()))):
            continue
        mine = table.c.conversation_id == conversation.id
        pinned = last if table.name == "message" else ()
        dates = sql.select(table.c.id, table.c.at).where(mine, table.c.id.not_in(pinned))
        rows = session.connection().execute(dates.order_by(table.c.id)).all()
        sides = ([row for row in rows if (row.id in new) == side] for side in (False, True))
        order = [row.id for row in heapq.merge(*sides, key=lambda row: row.at)]
        moved = _renumber(session, table, [*order, *pinned])
        if table.name == "message":
            progress.encoded_to = min(progress.encoded_to, min(new) - 1)
            progress.read_to = moved.get(progress.read_to, progress.read_to)
        if "vector" in table.c:  # The encoder only looks after the last row that has one.
            session.connection().execute(sql.update(table).where(mine).values(vector=None))

    summarised = select(func.max(Summary.last_id)).where(Summary.conversation_id == conversation.id)
    progress.read_to = max(progress.read_to, session.exec(summarised).one() or 0)
    progress.revision += 1
    conversation.history_from = 0
    if latest := in_prompt(session, conversation):
        conversation.history_from = latest[-prompt_lines:][0] if prompt_lines else latest[-1] + 1
    conversation.version += 1
    conversation.erasures += 1
    session.add_all([progress, conversation])
    session.flush()


def _renumber(session: Session, table: sql.Table, order: Sequence[int]) -> dict[int, int]:
    """Make ids rise in this order, and give the new id of each row that needed one."""
    falls = (n for n, (before, after) in enumerate(pairwise(order), 1) if after < before)
    run, columns = session.connection().execute, referrers(table)
    moved: dict[int, int] = {}
    for ids in batches(order[next(falls, len(order)) :]):
        found = run(sql.select(table).where(table.c.id.in_(ids))).mappings()
        rows = {row["id"]: {k: v for k, v in row.items() if k != "id"} for row in found}
        new = dict(zip(ids, append(session, table, [rows[each] for each in ids]), strict=True))
        for column in columns:
            used = run(sql.select(column).where(column.in_(ids)).distinct()).scalars()
            if pairs := [{"was": each, "now": new[each]} for each in used]:
                follow = sql.update(column.table).where(column == sql.bindparam("was"))
                run(follow.values({column: sql.bindparam("now")}), pairs)
        run(sql.delete(table).where(table.c.id.in_(ids)))
        moved |= new
    return moved
