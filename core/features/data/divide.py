"""Dividing a conversation between linked accounts. Each row goes to the one that it came from."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from sqlmodel import Session, SQLModel, col, select

from core.features.data.rows import referrers, table_of
from core.features.memory.facts import Claim
from core.store.batches import batches
from core.store.tables import Conversation, Message, Turn
from core.store.tables.memory import Fact, MemoryProgress, Summary
from core.store.tables.stories import StorySummary
from core.understanding.arc import Arc

# By table and id, whether a row leaves with the account that is parted.
Sides = dict[str, dict[int, bool]]
_TIES = (("turn_id", "turn"), ("message_id", "message"), ("last_id", "message"))


@dataclass(frozen=True)
class Parting:
    person_id: int  # whom the account becomes
    # Whether a chat, or else a platform, is that account's. None if it can't be told.
    leaves: Callable[[int | None, str | None], bool | None]
    linked_at: datetime | None  # unknown for a link that 0.1.0 made


def divide(session: Session, kept: Conversation, parting: Parting) -> Conversation | None:
    """Gives the parted account's conversation, if anything here is its own."""
    sides = _sides(session, kept.id, parting)
    if not any(leaves for rows in sides.values() for leaves in rows.values()):
        return None
    _drop_what_is_mixed(session, kept.id, sides, parting.linked_at)
    shared = ("created_at", "mood", "arc", "history_from", "story")
    same = {name: getattr(kept, name) for name in shared}
    new = Conversation(person_id=parting.person_id, persona=kept.persona, **same)
    session.add(new)
    session.flush()
    if progress := session.get(MemoryProgress, kept.id):
        session.add(
            MemoryProgress(
                conversation_id=new.id, **progress.model_dump(exclude={"conversation_id"})
            )
        )
    run = session.connection().execute
    for table in _tables():
        (key,) = table.primary_key
        moved: dict[str, Any] = {"conversation_id": new.id}
        if "person_id" in table.c:  # The companion's own rows name nobody.
            moved["person_id"] = sql.case((table.c.person_id.is_not(None), parting.person_id))
        for ids in batches([each for each, leaves in sides[table.name].items() if leaves]):
            run(sql.update(table).where(key.in_(ids)).values(moved))
    for each in (kept, new):
        _cut_ties(session, each.id, new.id if each is kept else kept.id)
    _recount(session, kept, new)
    return new


def _tables() -> list[sql.Table]:
    """Any feature's, each after those that it refers to."""
    tables = SQLModel.metadata.sorted_tables
    return [t for t in tables if "conversation_id" in t.c and t is not table_of(MemoryProgress)]


def _sides(session: Session, conversation_id: int, parting: Parting) -> Sides:
    """A row that names no chat follows what it rests on, or else the next turn in time."""
    sides: Sides = {}
    known: list[tuple[datetime, bool]] = []  # the turns whose side is certain
    for table in _tables():
        (key,) = table.primary_key
        names = ("origin_id", "chat_id", "platform", "at", *(name for name, _ in _TIES))
        wanted = sql.select(key.label("key"), *(table.c[n] for n in names if n in table.c))
        mine = wanted.where(table.c.conversation_id == conversation_id)
        rows = session.connection().execute(mine).mappings().all()
        found = {}
        for row in rows:
            by_chat = parting.leaves(
                row.get("origin_id") or row.get("chat_id"), row.get("platform")
            )
            tied = (sides.get(name, {}).get(row.get(column) or 0) for column, name in _TIES)
            found[row["key"]] = next((each for each in (by_chat, *tied) if each is not None), None)
        if table.name == "turn":
            known = sorted((r["at"], side) for r in rows if (side := found[r["key"]]) is not None)
        sides[table.name] = {
            row["key"]: _next_to(known, row.get("at")) if side is None else side
            for row, side in zip(rows, found.values(), strict=True)
        }
    return sides


def _next_to(turns: list[tuple[datetime, bool]], at: datetime | None) -> bool:
    if not (turns and at):
        return False
    return turns[min(bisect_left(turns, (at, False)), len(turns) - 1)][1]


def _drop_what_is_mixed(
    session: Session, conversation_id: int, sides: Sides, linked_at: datetime | None
) -> None:
    """What was made of both sides' words while they were linked is neither's own."""
    run = session.connection().execute

    def since_linked(table: Any) -> tuple[Any, ...]:
        later = (table.at >= linked_at,) if linked_at else ()
        return table.conversation_id == conversation_id, *later

    of_side = {
        side: sorted(each for each, leaves in sides["message"].items() if leaves == side)
        for side in (False, True)
    }
    for table in (table_of(Summary), table_of(StorySummary)):
        stretches = sql.select(table.c.id, table.c.first_id, table.c.last_id)
        for each, first, last in run(stretches.where(*since_linked(table.c))).all():
            if all(bisect_left(ids, first) < bisect_right(ids, last) for ids in of_side.values()):
                run(sql.delete(table).where(table.c.id == each))

    said = select(col(Message.id), col(Message.at)).where(
        Message.conversation_id == conversation_id
    )
    times = {(at, sides["message"][each]) for each, at in run(said)}
    for each, claim in run(select(Fact.id, Fact.claim).where(*since_linked(Fact))).all():
        leaves, quoted = sides["fact"][each], Claim.model_validate(claim).earlier
        if any((q.at, not leaves) in times and (q.at, leaves) not in times for q in quoted):
            run(sql.delete(Fact).where(col(Fact.id) == each))

    records = select(col(Turn.id), col(Turn.record)).where(*since_linked(Turn))
    for each, record in run(records).all():
        if record.recalled:
            bare = record.model_copy(update={"recalled": ()})
            run(sql.update(Turn).where(col(Turn.id) == each).values(record=bare))


def _cut_ties(session: Session, conversation_id: int, other_id: int) -> None:
    """Undoing a turn on one side must no longer reach the other."""
    theirs = select(Turn.id).where(Turn.conversation_id == other_id)
    for column in referrers(table_of(Turn)):
        if column.nullable and "conversation_id" in column.table.c:
            across = (column.table.c.conversation_id == conversation_id, column.in_(theirs))
            session.connection().execute(
                sql.update(column.table).where(*across).values({column: None})
            )


def _recount(session: Session, *both: Conversation) -> None:
    """Each goes on from its own last turn."""
    for each in both:
        turns = select(Turn).where(Turn.conversation_id == each.id)
        heard = (Turn.conversation_id == each.id, col(Turn.kind).in_(("reply", "command")))
        counted = select(sql.func.count(), sql.func.max(Turn.at)).where(*heard)
        each.turns, each.last_heard_at = session.exec(counted).one()
        last = session.exec(turns.order_by(col(Turn.id).desc()).limit(1)).first()
        either = select(Turn).where(col(Turn.conversation_id).in_([c.id for c in both]))
        later = either.where(Turn.id > (last.id if last else 0)).order_by(col(Turn.id))
        if after := session.exec(later.limit(1)).first():
            each.mood = last.record.mood if last else after.record.mood_before
        # Feelings start afresh. What safety has in mind is as it stood after their last turn.
        arc = after.record.arc_before if after else each.arc
        each.arc = Arc(watch=arc.watch) if last else Arc()
        each.last_said_at, each.speaker_id = last.at if last else None, each.person_id
        each.version, each.erasures = each.version + 1, each.erasures + 1
    session.flush()
