"""Working on any table, from what the metadata says of it."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sql
from sqlmodel import Session, SQLModel

from core.store.batches import batches
from core.store.encryption import Encrypted

Row = dict[str, Any]


def table_of(model: type[SQLModel]) -> sql.Table:
    return SQLModel.metadata.tables[str(model.__tablename__)]


def referrers(table: sql.Table) -> list[sql.Column[Any]]:
    """Every column that holds one of this table's ids."""
    return [
        key.parent
        for other in SQLModel.metadata.sorted_tables
        for key in other.foreign_keys
        if key.references(table)
    ]


def sealed_columns(table: sql.Table) -> list[str]:
    return [column.name for column in table.columns if isinstance(column.type, Encrypted)]


def as_stored(table: sql.Table) -> sql.TableClause:
    """The table with its encrypted columns left as ciphertext."""
    encrypted = sealed_columns(table)
    return sql.table(
        table.name,
        *(sql.column(c.name, sql.LargeBinary if c.name in encrypted else c.type) for c in table.c),
    )


def append(
    session: Session, table: sql.TableClause, rows: Sequence[Mapping[str, Any]]
) -> list[int]:
    """Insert rows in order, and give their ids."""
    statement, run = sql.insert(table).returning(table.c.id), session.connection().execute
    return [each for batch in batches(rows) for each in sorted(run(statement, batch).scalars())]
