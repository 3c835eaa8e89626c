"""Putting rows that came from elsewhere in their place in a conversation.

The prompt, /undo and memory all take the order of ids for the order of events. So rows that now
come after newcomers get new ids, and whatever refers to them follows.
"""

import heapq
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import dropwhile, pairwise
from typing import Any

import sqlalchemy as sql
from sqlmodel import Session, col, func, select

from core.features.data.rows import Row, as_stored, referrers, reserve_ids, table_of
from core.features.data.stepwise import Steps
from core.features.memory.vectors import progress_of
from core.store.batches import batches
from core.store.leftovers import delete_rows
from core.store.tables import Audit, Conversation, Message, Turn
from core.store.tables.memory import Fact, LedgerEntry, Summary
from core.turn.context import HISTORY_LIMIT

Placing = tuple[int | Row, int]  # a stored row's id, or a new row; and the id that it is to have
IN_ORDER = tuple(table_of(each) for each in (Turn, Message, Fact, LedgerEntry, Summary, Audit))


def hold(session: Session, conversation: Conversation) -> None:
    """Keep turns from committing to it until this transaction is over."""
    session.flush()
    session.refresh(conversation, with_for_update=True)


def in_prompt(session: Session, conversation: Conversation) -> list[int]:
    lines = select(Message.id).where(
        Message.conversation_id == conversation.id,
        Message.id >= conversation.history_from,
        col(Message.story).is_not_distinct_from(conversation.story),
    )
    return sorted(session.exec(lines.order_by(col(Message.id).desc()).limit(HISTORY_LIMIT)))


def merge_history(
    session: Session,
    conversation: Conversation,
    newcomers: Mapping[str, Collection[int]],
    *,
    prompt_lines: int,
) -> None:
    """Merge rows that are already stored, by time and at once. ``newcomers`` are ids by table."""
    for table in IN_ORDER:
        if new := set(newcomers.get(table.name, ())):
            order = _misplaced(_stored(session, conversation.id, table), new)
            ids = reserve_ids(session, table, len(order))
            for batch in _last_first(order, ids):
                _place(session, conversation.id, table, batch)
            _reencode_from(session, conversation.id, table, min(new))
            if "vector" in table.c:  # Either side may have rows that have none yet.
                mine = sql.update(table).where(table.c.conversation_id == conversation.id)
                session.connection().execute(mine.values(vector=None))
    show_last(session, conversation.id, prompt_lines)
    conversation.erasures += 1
    session.add(conversation)
    session.flush()


def insert_in_order(
    steps: Steps,
    conversation_id: int,
    table: sql.Table,
    rows: Sequence[Row],
    *,
    last: Sequence[int] = (),
    each_step: Callable[[Session, Sequence[Placing]], None] = lambda *_: None,
) -> tuple[list[int], dict[int, int]]:
    """Store new rows by time, though the rows in ``last`` stay last.

    Gives their ids, and the new id of each stored row that had to move. The latest rows are placed
    first, so the conversation is in order after every step, and can go on meanwhile.
    """
    if not rows:
        return [], {}
    with steps.read() as session:
        stored = _stored(session, conversation_id, table)
    pinned, order = set(last), list[int | Row](rows)
    if "at" in table.c:
        merged: Iterable[tuple[Any, int | Row]] = heapq.merge(
            (each for each in stored if each[1] not in pinned),
            ((row["at"], row) for row in rows),
            key=lambda each: each[0],
        )
        order = list(dropwhile(lambda each: isinstance(each, int), (each for _, each in merged)))
    placed = _place_all(steps, conversation_id, table, [*order, *last], stored, each_step)
    moved = {was: now for was, now in placed if isinstance(was, int)}
    return [now for was, now in placed if not isinstance(was, int)], moved


def put_in_order(steps: Steps, conversation_id: int, table: sql.Table, new: Sequence[int]) -> None:
    """Move stored rows, given in their own order, to their places in time among the others."""
    with steps.read() as session:
        stored = _stored(session, conversation_id, table)
    rank = {each: n for n, each in enumerate(new)}
    as_given = sorted(stored, key=lambda each: rank.get(each[1], -1))
    _place_all(steps, conversation_id, table, _misplaced(as_given, set(new)), stored)


def show_last(session: Session, conversation_id: int, lines: int) -> None:
    """Start the prompt's history this many messages from the end."""
    conversation = session.get_one(Conversation, conversation_id)
    session.flush()
    session.refresh(conversation)
    conversation.history_from = 0
    if latest := in_prompt(session, conversation):
        conversation.history_from = latest[-lines:][0] if lines else latest[-1] + 1
    conversation.version += 1
    summarised = select(func.max(Summary.last_id)).where(Summary.conversation_id == conversation_id)
    progress = progress_of(session, conversation_id)
    progress.read_to = max(progress.read_to, session.exec(summarised).one() or 0)
    session.add_all([progress, conversation])
    session.flush()


def _stored(
    session: Session, conversation_id: int, table: sql.Table, after: int = 0
) -> list[tuple[Any, int]]:
    """The time and id of each row. A table that has no times has no order to keep."""
    if "at" not in table.c:
        return []
    mine = (table.c.conversation_id == conversation_id, table.c.id > after)
    dated = sql.select(table.c.at, table.c.id).where(*mine).order_by(table.c.id)
    return [(at, each) for at, each in session.connection().execute(dated)]


def _misplaced(stored: Sequence[tuple[Any, int]], new: Collection[int]) -> list[int]:
    """The merged order, from the first row whose id is too low for its place."""
    sides = ([row for row in stored if (row[1] in new) == side] for side in (False, True))
    order = [each for _, each in heapq.merge(*sides, key=lambda row: row[0])]
    falls = (n for n, (before, after) in enumerate(pairwise(order), 1) if after < before)
    return order[next(falls, len(order)) :]


def _place_all(
    steps: Steps,
    conversation_id: int,
    table: sql.Table,
    order: Sequence[int | Row],
    stored: Sequence[tuple[Any, int]],
    each_step: Callable[[Session, Sequence[Placing]], None] = lambda *_: None,
) -> list[Placing]:
    if not order:
        return []

    def step(session: Session, batch: Sequence[Placing]) -> None:
        _place(session, conversation_id, table, batch)
        _reencode_from(session, conversation_id, table, ids[0])
        each_step(session, batch)

    with steps.change(conversation_id) as session:
        since = _stored(session, conversation_id, table, stored[-1][1] if stored else 0)
        order = [*order, *(each for _, each in since)]
        ids = reserve_ids(session, table, len(order))
        first, *rest = _last_first(order, ids)
        step(session, first)
    for batch in rest:
        with steps.change(conversation_id) as session:
            step(session, batch)
    return list(zip(order, ids, strict=True))


def _last_first(order: Sequence[int | Row], ids: Sequence[int]) -> list[Sequence[Placing]]:
    return [batch[::-1] for batch in batches(list(zip(order, ids, strict=True))[::-1])]


def _place(
    session: Session, conversation_id: int, table: sql.Table, batch: Sequence[Placing]
) -> None:
    """Store each row under its id. Whatever refers to a row that moves follows it."""
    run, raw = session.connection().execute, as_stored(table)
    if new := [row | {"id": now} for row, now in batch if not isinstance(row, int)]:
        run(sql.insert(table), new)
    if not (moved := {was: now for was, now in batch if isinstance(was, int)}):
        return
    # The encoder only looks after the last row that has a vector.
    fresh = {"vector": None} if "vector" in table.c else {}
    found = run(sql.select(raw).where(raw.c.id.in_(moved))).mappings()
    if copies := [{**row, **fresh, "id": moved[row["id"]]} for row in found]:
        run(sql.insert(raw), copies)
    for column in referrers(table):
        used = run(sql.select(column).where(column.in_(moved)).distinct()).scalars()
        if pairs := [{"was": each, "now": moved[each]} for each in used]:
            follow = sql.update(column.table).where(column == sql.bindparam("was"))
            run(follow.values({column: sql.bindparam("now")}), pairs)
    delete_rows(session, table, list(moved))
    if table.name == "message":
        progress = progress_of(session, conversation_id)
        progress.read_to = moved.get(progress.read_to, progress.read_to)
        session.add(progress)


def _reencode_from(session: Session, conversation_id: int, table: sql.Table, first: int) -> None:
    progress = progress_of(session, conversation_id)
    if table.name == "message":
        progress.encoded_to = min(progress.encoded_to, first - 1)
    progress.revision += 1
    session.add(progress)
    session.flush()
