"""Connecting to SQLite or PostgreSQL, and the few things that differ between them."""

import selectors
import sqlite3
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import cache, partial
from importlib import import_module
from typing import Any, TypeVar

from sqlalchemy import (
    Connection,
    Engine,
    Executable,
    bindparam,
    create_engine,
    event,
    make_url,
    text,
)
from sqlalchemy.exc import ArgumentError, DisconnectionError, OperationalError
from sqlalchemy.orm import class_mapper
from sqlmodel import Session, SQLModel, select

from core.store.encryption import CIPHERS, Cipher
from core.values import LingerError

Row = TypeVar("Row", bound=SQLModel)

BUSY_TIMEOUT = "busy_timeout=15000"
_PRAGMAS = (
    BUSY_TIMEOUT,
    "journal_mode=WAL",
    "synchronous=FULL",  # a message that was confirmed survives a power cut
    "foreign_keys=ON",
    "secure_delete=ON",
)

# Every unit in a batch has one. SQLAlchemy would compile each of these anew, for its new name.
_SAVEPOINTS = {"do_savepoint": "SAVEPOINT", "do_release_savepoint": "RELEASE"}

# A server that has vanished without a word is given up on after about 15 s.
_PATIENCE = {
    "connect_timeout": 10,
    "keepalives_idle": 6,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
_FIXES = (
    (("full", "disk I/O", "No space left"), "Free some disk space; what was stored is safe"),
    (("readonly", "unable to open"), "Make its folder writable, or set DATA_DIR to one that is"),
    (("password", "pg_hba"), "Check the user and password in DATABASE_URL"),
    (('database "',), "Create it with `createdb`, or correct its name in DATABASE_URL"),
    (("permission denied",), "Make the user in DATABASE_URL the owner of the database"),
    (("too many", "connection slots"), "Raise max_connections in PostgreSQL"),
    (("refused", "resolve", "timeout expired"), "Check DATABASE_URL, and that PostgreSQL is up"),
)


class Lock(IntEnum):
    """The first half of each PostgreSQL advisory lock's key."""

    SCHEMA = 0x4C494E47
    LEAD = 0x4C494E48
    MEMBER = 0x4C494E49


class StoreError(LingerError):
    """The database refused or couldn't be reached. Nothing of the failed work was written."""


def is_postgresql(url: str) -> bool:
    return url.partition("://")[0].partition("+")[0] in ("postgresql", "postgres")


def connect(url: str, cipher: Cipher) -> Engine:
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed and parsed.get_backend_name() == "sqlite" and parsed.database:
        engine = create_engine(parsed.set(drivername="sqlite"), hide_parameters=True)
        event.listen(engine, "connect", _prepare_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
        for hook, statement in _SAVEPOINTS.items():
            setattr(engine.dialect, hook, partial(_directly, statement))
    elif parsed and is_postgresql(url):
        options = {name: str(value) for name, value in _PATIENCE.items()} | dict(parsed.query)
        engine = create_engine(
            parsed.set(drivername="postgresql+psycopg", query=options),
            hide_parameters=True,
            pool_size=8,
            client_encoding="utf8",
        )
        event.listen(engine, "begin", _begin_postgresql)
        event.listen(engine, "checkout", _drop_if_closed)
    else:
        raise LingerError("DATABASE_URL must be sqlite:///PATH or postgresql://USER@HOST/NAME.")
    CIPHERS[engine.dialect] = cipher
    return engine


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # Under WAL a read that later writes fails at once if another writer came between.
    writes = connection.get_execution_options().get("writes")
    _directly("BEGIN", connection, "IMMEDIATE" if writes else "DEFERRED")


def _directly(statement: str, connection: Connection, argument: str) -> None:
    driver: Any = connection.connection.driver_connection
    try:
        driver.execute(f"{statement} {argument}")
    except sqlite3.Error as error:
        raise OperationalError(statement, None, error) from None


def _begin_postgresql(connection: Connection) -> None:
    """A read sees one moment of the database, as on SQLite. A write sees each commit."""
    from psycopg import IsolationLevel

    writes = connection.get_execution_options().get("writes")
    driver: Any = connection.connection.driver_connection
    level = IsolationLevel.READ_COMMITTED if writes else IsolationLevel.REPEATABLE_READ
    if driver.isolation_level != level:
        driver.isolation_level = level


def _drop_if_closed(connection: Any, *_: object) -> None:
    """An idle connection has something to read only if it was ended. A ping costs a round trip."""
    with selectors.DefaultSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        if selector.select(0):
            raise DisconnectionError


def name_connections(engine: Engine, name: str) -> dict[str, Any]:
    """Give all PostgreSQL connections this name. Returns the driver's arguments for making more."""
    event.listen(engine, "do_connect", lambda *given: given[-1].update(application_name=name))
    engine.dispose()
    arguments = dict(engine.dialect.create_connect_args(engine.url)[1])
    arguments.pop("context", None)
    return arguments | {"application_name": name}


def is_served(engine: Engine) -> bool:
    """Whether a ``linger run`` or ``linger worker`` is connected to this PostgreSQL database."""
    members = text(
        "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database "
        f"WHERE locktype = 'advisory' AND classid = {Lock.MEMBER} AND datname = current_database()"
    )
    if engine.dialect.name == "sqlite":
        return False
    with engine.connect() as connection:
        return bool(connection.execute(members).scalar())


def explain(error: Exception, engine: Engine) -> StoreError:
    cause = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
    place = engine.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)
    if engine.dialect.name == "sqlite":
        place = str(engine.url.database)
    if fix := next((fix for signs, fix in _FIXES if any(sign in cause for sign in signs)), None):
        cause += f". {fix}"
    return StoreError(f"Can't use the database at {place}: {cause}.")


def upsert(session: Session, table: type[SQLModel]) -> Any:
    """An INSERT that has ``on_conflict_do_nothing`` and ``on_conflict_do_update``."""
    return _insert(session.get_bind().dialect.name, table)


def insert_new(session: Session, table: type[SQLModel], row: Mapping[str, Any]) -> bool:
    """Insert a row unless one of its unique keys is taken. Returns whether it was inserted."""
    statement = _insert_new(session.get_bind().dialect.name, table)
    return session.connection().execute(statement, row).rowcount == 1


def insert_all_new(
    session: Session, table: type[SQLModel], rows: Sequence[Mapping[str, Any]]
) -> None:
    """``insert_new`` for many rows, in their order and in one call."""
    session.connection().execute(_insert_new(session.get_bind().dialect.name, table), rows)


def get(session: Session, table: type[Row], key: int) -> Row | None:
    """``session.get`` for a turn's path. That builds its statement anew on every call."""
    found: Row | None = session.exec(_by_key(table), params={"key": key}).first()
    return found


def plain_rows(session: Session, statement: Executable, **values: Any) -> Sequence[Any]:
    """For a turn's path: rows that are only read, at a third of the cost of the ORM's objects."""
    session.flush()
    return session.connection().execute(statement, values).all()


@cache
def _insert(dialect: str, table: type[SQLModel]) -> Any:
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


@cache
def _insert_new(dialect: str, table: type[SQLModel]) -> Any:
    statement = _insert(dialect, table).on_conflict_do_nothing()
    return statement.execution_options(preserve_rowcount=True)


@cache
def _by_key(table: type[SQLModel]) -> Any:
    (key,) = class_mapper(table).primary_key
    return select(table).where(key == bindparam("key"))
