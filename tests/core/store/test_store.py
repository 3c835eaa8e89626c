"""The store, on SQLite and on PostgreSQL."""

import asyncio
import contextlib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import BigInteger, delete, func, inspect, text
from sqlalchemy.exc import IntegrityError
from sqlmodel import SQLModel, select

from core.store.database import StoreError, connect
from core.store.encryption import Cipher
from core.store.schema import upgrade
from core.store.store import Store, signal
from core.store.tables import Account, Chat, Inbox, Meta, Person, Spend, Urgency
from core.values import LingerError
from tests.support.postgres import free_port, query, shared_server

NOW = datetime(2027, 3, 10, 12, 0, 0, 123456, UTC)


@pytest.fixture
def store(database_url):
    with contextlib.closing(Store(database_url, "the key")) as opened:
        yield opened


def add(row):
    def work(session):
        session.add(row)
        session.flush()
        return row

    return work


def count(table):
    return lambda session: session.exec(select(func.count()).select_from(table)).one()


def test_the_migrations_build_exactly_the_tables_that_the_code_declares(database_url):
    engine = connect(database_url, Cipher("the key"))
    with engine.begin() as connection:
        upgrade(connection, "head")
        context = MigrationContext.configure(connection, opts={"compare_type": True})
        assert compare_metadata(context, SQLModel.metadata) == []
    engine.dispose()


def test_a_schema_from_a_newer_release_is_refused(store, database_url):
    with store.session() as session:
        session.exec(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(LingerError, match="schema 9999, from a newer Linger"):
        Store(database_url, "the key")


def test_a_wrong_key_is_refused_and_the_right_one_still_opens(store, database_url):
    with pytest.raises(LingerError, match=r"another key.*ENCRYPTION_KEY"):
        Store(database_url, "not the key")
    Store(database_url, "the key").close()


async def test_odd_text_big_ids_and_times_come_back_as_they_went_in(store):
    name, big = "小陈 🦉\x00'; --", 2**62
    in_shanghai = NOW.astimezone(timezone(timedelta(hours=8)))
    await store.run(add(Person(id=big, name=name, created_at=in_shanghai)))
    await store.run(add(Account(platform="telegram", user=str(big), person_id=big)))
    await store.run(add(Spend(day=NOW.date(), person_id=big, tokens=big)))
    person = await store.read(lambda session: session.get(Person, big))
    assert (person.name, person.created_at) == (name, NOW)
    assert person.created_at.utcoffset() == timedelta(0)


async def test_the_id_of_a_deleted_row_is_never_given_again(store):
    first = await store.run(add(Person(created_at=NOW)))
    await store.run(lambda session: session.exec(delete(Person)))
    assert (await store.run(add(Person(created_at=NOW)))).id > first.id


async def test_a_failed_unit_leaves_nothing_and_spares_those_beside_it(store):
    signals, all_queued = [], threading.Event()
    store.on_signal = signals.append

    def unit(number):
        def work(session):
            add(Person(name=str(number), created_at=NOW))(session)
            signal(session, "turns", number)
            if number % 3 == 1:
                raise ValueError(number)
            if number % 3 == 2:
                add(Inbox(chat_id=404, key="of no chat", received_at=NOW))(session)

        return work

    holding = asyncio.ensure_future(store.run(lambda _: all_queued.wait(30)))
    units = asyncio.gather(*(store.run(unit(n)) for n in range(9)), return_exceptions=True)
    await asyncio.sleep(0.01)
    all_queued.set()
    await holding
    assert [type(result) for result in await units] == [type(None), ValueError, IntegrityError] * 3
    names = await store.read(lambda session: session.exec(select(Person.name)).all())
    assert sorted(names) == ["0", "3", "6"]
    assert sorted(signals) == [("turns", number, Urgency.ORDINARY) for number in (0, 3, 6)]


async def test_a_read_sees_one_moment_and_holds_up_no_write(store):
    with store.session(writes=False) as session:
        assert count(Person)(session) == 0
        await store.run(add(Person(created_at=NOW)))
        assert count(Person)(session) == 0
    assert await store.read(count(Person)) == 1


async def test_a_reference_is_emptied_and_what_is_owned_goes_with_its_owner(store):
    owner, admin = [await store.run(add(Person(created_at=NOW))) for _ in range(2)]
    chat = await store.run(add(Chat(platform="p", chat="1", person_id=owner.id, taken_by=admin.id)))
    await store.run(add(Inbox(chat_id=chat.id, key="1", received_at=NOW)))
    await store.run(lambda session: session.exec(delete(Person).where(Person.id == admin.id)))
    assert (await store.read(lambda session: session.get(Chat, chat.id))).taken_by is None
    await store.run(lambda session: session.exec(delete(Person)))
    assert await store.read(count(Inbox)) == 0


def test_processes_that_start_together_build_one_schema(postgres_url):
    program = "import sys; from core.store.store import Store; Store(sys.argv[1], 'k').close()"
    with ThreadPoolExecutor() as pool:
        ran = pool.map(subprocess.run, [[sys.executable, "-c", program, postgres_url]] * 2)
    assert [each.returncode for each in ran] == [0, 0]
    assert query(postgres_url, f"SELECT name FROM {Meta.__tablename__}") == [("key_check",)]


def test_every_id_on_postgresql_has_64_bits(postgres_url):
    with contextlib.closing(Store(postgres_url, "the key")) as store:
        ids = {
            f"{table}.{column['name']}": column["type"]
            for (_, table), columns in inspect(store.engine).get_multi_columns().items()
            for column in columns
            if column["name"].rpartition("_")[2] in ("id", "by", "from")
            and column["type"].python_type is int
        }
    assert "message.id" in ids
    assert [name for name, kind in ids.items() if not isinstance(kind, BigInteger)] == []


@pytest.mark.parametrize(
    ("wrong", "fix"),
    [
        (lambda server: server.url("absent"), "createdb"),
        (lambda server: server.url("postgres").replace("@", "x@"), "user and password"),
        (lambda server: server.url("postgres"), "owner of the database"),
        (lambda s: s.url("x").replace(f":{s.port}/", f":{free_port()}/"), "PostgreSQL is up"),
    ],
)
def test_a_wrong_postgresql_address_gets_one_line_with_the_fix_and_no_password(wrong, fix):
    server = shared_server()
    server.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC")  # as it is from PostgreSQL 15
    with pytest.raises(StoreError, match=fix) as refusal:
        Store(wrong(server), "the key")
    assert "\n" not in str(refusal.value) and server.password not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["mysql://me@db/linger", "linger.db", "sqlite://", "postgres://h:x"]
)
def test_another_kind_of_address_is_refused(url):
    with pytest.raises(LingerError, match="DATABASE_URL must be"):
        connect(url, None)
