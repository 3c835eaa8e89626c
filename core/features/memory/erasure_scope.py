"""What someone asks to have forgotten, and all that goes with it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import RowMapping, Table
from sqlmodel import SQLModel

from core.features.memory.current_facts import Known
from core.features.memory.facts import Claim
from core.features.memory.tombstones import (
    Mark,
    marks_of,
    packed,
)


@dataclass(frozen=True)
class Target:
    """What is to be forgotten."""

    phrase: str = ""  # goes wherever it is mentioned
    facts: frozenset[int] = frozenset()  # and so do these, with what they replaced
    messages: frozenset[int] = frozenset()  # go with what came of them, but no other of theirs
    judged: bool = False  # a model chose those, so a fact's words needn't lead to any more
    all_theirs: bool = False  # a member's whole part in a group
    marks: frozenset[Mark] = frozenset()  # rows that a tombstone names


class ErasedMessage(NamedTuple):
    id: int
    at: datetime
    text: str


@dataclass
class Erasure:
    conversation_id: int
    erasures: int  # the conversation's count when this was worked out
    reached: Mapping[str, int]  # the last id of each table then
    member: int | None = None  # in a group, who asks: what others own stays
    rows: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # by table
    scrubbed: set[int] = field(default_factory=set)  # turns that stay, without its words
    rewritten: dict[int, Claim] = field(default_factory=dict)  # and facts, likewise
    marks: bytearray = field(default_factory=bytearray)  # for its tombstone
    felt_at: set[datetime] = field(default_factory=set)  # when the turns that go were taken
    # For showing the person:
    facts: list[Known] = field(default_factory=list)
    own: list[Known] = field(default_factory=list)  # the companion's side
    said: list[ErasedMessage] = field(default_factory=list)
    others: list[tuple[str, RowMapping]] = field(default_factory=list)  # by table

    def take(self, table: Table, row: RowMapping) -> None:
        self.rows[table.name].add(row["id"])
        self.marks += packed(marks_of(table, row))


def tables_with(*columns: str) -> list[Table]:
    """A table comes after those that it refers to."""
    tables = SQLModel.metadata.sorted_tables
    return [table for table in tables if all(column in table.c for column in columns)]


def spans(ids: Sequence[int], first: int, last: int) -> bool:
    """Whether one of these sorted ids lies in the stretch."""
    at = bisect_left(ids, first)
    return at < len(ids) and ids[at] <= last
