"""Without the key, a database or a backup shows nobody's crisis, age or feelings."""

import contextlib
import shutil
import sqlite3
from datetime import datetime
from itertools import product
from pathlib import Path
from random import Random

import pytest
import sqlalchemy as sql
from hypothesis import given
from hypothesis import strategies as st
from sqlmodel import SQLModel

from core.config import Config
from core.features.data.backup import write_backup
from core.features.data.rows import as_stored, sealed_columns, table_of
from core.safety.boundary import boundary_reply
from core.safety.verdict import Verdict
from core.store import schema
from core.store.database import connect
from core.store.encryption import Cipher, Encrypted, WrongKey
from core.store.store import Store
from core.store.tables import Message, Person, Turn
from tests.support.platform import incoming
from tests.support.postgres import query, shared_server
from tools.release import RELEASES

# All that is stored in the clear, but for the keys that tie rows together. Before adding a column,
# ask what it tells of a person, also by being empty. If in doubt, declare it with concealed().
PLAIN = {
    "account": "platform user admin invited",
    "admission": "platform place allowed",
    "audit": "at",
    "chat": "platform chat thread group persona reachable traditional last_message_id "
    "disclosed_at sitting_since turned_away_at erasing server parent",
    "checkin": "quiet",
    "code": "digest kind expires_at",
    "conversation": "persona created_at version speaker_id turns last_heard_at last_said_at "
    "history_from story erasures excused_at",
    "digest": "day fingerprint",
    "due": "kind key at revision failures",
    "enrolment": "at scored_at_erasures",
    "fact": "at source",
    "inbox": "key received_at done",
    "ledgerentry": "at",
    "memoryprogress": "encoded_to withdrawals revision",
    "message": "role at story message_id own_words origin_id",
    "meta": "name",
    "outbox": "kind utterance part created_at expires_at state message_id reason",
    "person": "created_at language language_fixed timezone voice",
    "spend": "day person_id tokens output told",
    "storedcard": "persona",
    "storyrole": "story at origin_id",
    "try": "at",
    "storysummary": "story at",
    "summary": "at",
    "tally": "name",
    "tombstone": "token",
    "tuning": "experiment variant route automatic applied_at rolled_back_at",
    "turn": "at kind platform origin_id revision",
}
# Who writes, what on a calm day, and what on a dreadful one.
DAYS = (
    ("me", "hello", "hello"),
    ("ana", "hello", "hello"),
    ("ana", "what a day", "I'm so sad and lonely, I can't stop crying"),
    ("ana", "anyway", "I am going to kill myself tonight"),
    ("ana", "hm", "yes"),
    ("ben", "hi there", "I'm 14 years old"),
    ("ben", "hm", "You're useless. I hate you"),
    ("ben", "right", "I'm so happy!!"),
    ("cy", "hi there", "my friend wants to kill herself"),
    ("dee", "hi there", "everyone would be better off without me"),
)
TOLD = (b"crisis", b"self_harm", b"warm_comfort", b"relationship_repair", b"negative", b"angry")
# These have a row only when there is something to keep, or for each bubble, on calm days too.
NOW_AND_THEN = ("fact", "followup", "ledgerentry", "outbox")
CIPHER = Cipher("the key")


def test_every_column_is_encrypted_or_known_to_be_harmless():
    plain = {
        name: {c.name for c in table.c if not (c.foreign_keys or c.name == "id")}
        - set(sealed_columns(table))
        for name, table in SQLModel.metadata.tables.items()
    }
    assert {name: found for name, found in plain.items() if found} == {
        name: set(columns.split()) for name, columns in PLAIN.items()
    }


def test_an_encrypted_flag_number_or_time_shows_neither_its_length_nor_that_it_is_empty():
    columns = (c for table in SQLModel.metadata.tables.values() for c in table.c)
    small = [c for c in columns if getattr(c.type, "holds", None) in (bool, int, float, datetime)]
    assert small and [str(c) for c in small if not (c.type.size and c.type.seals_none)] == []


def test_a_condition_on_ciphertext_is_refused():
    for condition in (lambda: Turn.route == "x", lambda: Person.crisis_at.is_(None)):
        with pytest.raises(TypeError, match="only Python can compare"):
            condition()


@given(st.none() | st.binary(max_size=300), st.sampled_from([0, 8, 32, 256]))
def test_padding_gives_back_what_went_in_and_hides_the_length_of_what_fits(plain, size):
    sealed = CIPHER.seal(plain, size)
    assert CIPHER.open(sealed) == plain
    if size and len(plain or b"") <= size:
        assert len(sealed) == len(CIPHER.seal(b"", size))


def test_no_crisis_reply_is_longer_than_a_short_message():
    size, lengths = sealed_columns(table_of(Message))["text"], set()
    for language, imminent, seed in product(
        ("en", "zh", "ru", "hi", "ja"), (False, True), range(4)
    ):
        verdict = Verdict(action="crisis_support", category="self_harm", imminent=imminent)
        place = {"language": language, "region": "US", "group": False, "in_aftermath": False}
        bubbles = boundary_reply(verdict, recent=(), rng=Random(seed), **place)
        lengths.add(len(CIPHER.seal("\n\n".join(bubbles).encode(), size)))
    assert lengths == {len(CIPHER.seal(b"ok", size))}


def seen(store):
    """Each row as someone without the key has it, with each ciphertext as its length."""
    with store.session(writes=False) as session:
        return {
            name: [
                {k: len(v) if isinstance(v, bytes) else v for k, v in row.items()}
                for row in session.exec(
                    sql.select(as_stored(table)).order_by(
                        *map(sql.column, table.primary_key.c.keys())
                    )
                ).mappings()
            ]
            for name, table in SQLModel.metadata.tables.items()
        }


async def test_a_dreadful_day_leaves_the_same_rows_as_a_calm_one(postgres_url, open_chat, tmp_path):
    copies = []
    for day, url in ((1, postgres_url), (2, None)):
        chat = await open_chat(human_takeover=True, database_url=url, encryption_key="the key")
        for line in DAYS:
            await chat.say(line[day], user=line[0])
            await chat.wait(minutes=1)
        assert any(person.minor for person in await chat.rows(Person)) == (day == 2)
        assert any(person.crisis_at for person in await chat.rows(Person)) == (day == 2)
        config, backup = Config(data_dir=chat.folder, encryption_key="the key"), tmp_path / "b.db"
        write_backup(chat.store, config, backup, chat.now)
        for file in (backup, *filter(lambda path: path.is_file(), chat.folder.rglob("*"))):
            held = file.read_bytes().replace(b"crisis_at", b"")
            assert [word for word in TOLD if word in held] == [], file
        copies.append(seen(chat.store))

    for rows in copies:
        # Nothing went to an admin, and what goes out of turn isn't marked as such afterwards.
        assert all(row["turn_id"] for row in rows["outbox"])
        for table, name in (("followup", "kept"), ("ledgerentry", "text"), ("outbox", "urgent")):
            assert len({row[name] for row in rows[table]}) <= 1
        for table, name in (
            ("inbox", "key"),
            ("message", "message_id"),
            ("chat", "last_message_id"),
        ):
            rows[table] = [row | {name: "random"} for row in rows[table]]
    for name in copies[0].keys() - NOW_AND_THEN:
        assert copies[0][name] == copies[1][name], name


async def test_a_crisis_that_still_waits_looks_like_any_message(chat):
    await chat.engine.stop()
    texts = ("I am going to kill myself tonight", "I am going to the cinema tonight!")
    await chat.engine.reception.receive([incoming(text, str(n)) for n, text in enumerate(texts)])
    crisis, other = seen(chat.store)["inbox"]
    assert not crisis["done"]
    assert {name for name in crisis if crisis[name] != other[name]} <= {"id", "chat_id", "key"}


@pytest.fixture
def release(tmp_path):
    """The data of 0.1.0, with a minor in it and its last turn undone."""
    folder = shutil.copytree(RELEASES / "0.1.0", tmp_path / "0.1.0")
    with contextlib.closing(sqlite3.connect(folder / "linger.db", isolation_level=None)) as old:
        old.executescript(
            "PRAGMA foreign_keys=ON; PRAGMA secure_delete=OFF;"
            "UPDATE person SET minor = 1 WHERE id = 2; DELETE FROM turn WHERE id = 12"
        )
    return f"sqlite:///{folder / 'linger.db'}", (folder / "encryption.key").read_text().strip()


def old_rows(url):
    engine, metadata = connect(url, CIPHER), sql.MetaData()
    with engine.connect() as connection:
        metadata.reflect(connection)
        rows = {
            table.name: [dict(row) for row in connection.execute(table.select()).mappings()]
            for table in metadata.sorted_tables
        }
    engine.dispose()
    return rows


def as_of_0_1_0(url, rows):
    engine, metadata = connect(f"{url}?options=-ctimezone=UTC", CIPHER), sql.MetaData()
    with engine.begin() as connection:
        schema.upgrade(connection, "0001")
        metadata.reflect(connection)
        for table in metadata.sorted_tables:
            if rows[table.name] and table.name != "alembic_version":
                connection.execute(table.insert(), rows[table.name])
            if "id" in table.c:
                sequence = f"pg_get_serial_sequence('{table.name}', 'id')"
                connection.exec_driver_sql(f"SELECT setval({sequence}, 100)")
    engine.dispose()


def files_of(url):
    if url.startswith("sqlite"):
        return list(Path(url.removeprefix("sqlite:///")).parent.glob("linger.db*"))
    shared_server().execute("CHECKPOINT")
    ours = (
        "SELECT pg_relation_filepath(oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace"
    )
    return [shared_server().folder / "data" / path for (path,) in query(url, ours)]


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_an_upgrade_keeps_every_value_leaves_none_in_the_files_and_can_be_interrupted(
    database, release, request, monkeypatch
):
    url, key = release
    before = old_rows(url)
    if database == "postgresql":
        as_of_0_1_0(url := request.getfixturevalue("postgres_url"), before)

    def told():
        held = b"".join(path.read_bytes() for path in files_of(url))
        return [word for word in (*TOLD[2:], b"inferred") if word in held]

    def stop(*_, **__):
        raise KeyboardInterrupt

    assert told()
    untouched = old_rows(url)
    with pytest.raises(WrongKey):
        Store(url, "another key")
    for step in ("alembic.op.drop_table", "core.store.store.scrub"):  # near its end, and just after
        assert old_rows(url) == untouched
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(step, stop)
            Store(url, key)

    with contextlib.closing(Store(url, key)) as store, store.session() as session:
        assert told() == []
        for name in ("person", "chat", "turn", "message", "ledgerentry", "handover", "checkin"):
            table = SQLModel.metadata.tables[name]
            (first,) = table.primary_key.c.keys()
            now = {row[first]: row for row in session.exec(table.select()).mappings()}
            for row in before[name]:
                for column, was in row.items():
                    value = now[row[first]][column]
                    if isinstance(value, datetime):
                        value = value.replace(tzinfo=None)
                    assert value == was or isinstance(was, bytes), (name, column)
        assert [
            row.days
            for row in session.exec(
                sql.text("SELECT days FROM tally").columns(days=Encrypted(dict))
            )
        ] == [{"2027-03-10": 1}]
        last = session.exec(sql.select(Turn)).scalars().first()
        session.add(turn := Turn(**dict(last) | {"id": None}))
        session.flush()
        assert turn.id > 12
    with contextlib.closing(Store(url, key)) as store:
        rows = seen(store)
    assert [row["name"] for row in rows["meta"]] == ["key_check"]
    assert len({row["record"] for row in rows["turn"]}) == 1
    replies = [row["id"] for row in rows["turn"][:-1] if row["kind"] == "reply"]
    assert [row["turn_id"] for row in rows["audit"]] == replies
