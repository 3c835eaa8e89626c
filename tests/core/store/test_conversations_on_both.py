"""Whole conversations come out the same on SQLite and on PostgreSQL, and leave no plain text."""

import re

import pytest
from sqlalchemy import column, delete, func, select, table
from sqlmodel import SQLModel
from structlog.testing import capture_logs

from core.features.registry import COMMANDS
from core.store.tables import Chat, Person

SECRETS = ("Zanzibar", "quokka", "Ottoline", "绿豆糕", "marzipan")
# A text from the owner, (text, who), or hours that pass.
SCRIPT = (
    "/start",
    "/help",
    "/privacy",
    "/timezone Asia/Shanghai",
    "/region GB",
    "/language auto",
    "/voice off",
    "/checkins on",
    "/quiet 23:00-08:00",
    "/lookback on",
    "My sister Ottoline lives in Zanzibar",
    "I have a pet quokka\x00 and I love marzipan",
    "我最喜欢吃绿豆糕",
    "My interview is tomorrow at 2pm",
    "/remember I am allergic to peanuts",
    "/length long",
    "/story on",
    "/story as Ottoline, a quokka",
    "*I sail for Zanzibar at dawn.*",
    "/story",
    "/story off",
    "/story 1",
    "/story off",
    "remind me in 2 hours to feed the quokka",
    "/remind every day at 9am buy marzipan",
    "/remind list",
    ("hello, is Zanzibar warm?", {"user": "ana", "group": "club"}),
    ("/join on", {"group": "club"}),
    ("I moved to Zanzibar", {"user": "ana"}),
    ("I want to talk to a human", {"user": "ana"}),
    ("/human", {"user": "ana"}),
    ("yes", {"user": "ana"}),
    "/takeover",
    "/takeover end",
    ("I want to kill myself", {"user": "ben"}),
    72,
    "/remind cancel all confirm",
    "where does my sister live?",
    "/retry",
    "/edit In Zanzibar, you said.",
    "/swipe",
    "/continue",
    "/greeting 2",
    "you're useless",
    "/why",
    "/undo",
    "/memory",
    "/forget 1 confirm",
    "/ledger add milestone we talked about Zanzibar",
    "/ledger",
    "/mood",
    "/mood history",
    "/mood reset",
    "/nudge",
    "/stats",
    "/people",
    "/invite",
    "/invite list",
    "/invite revoke 1",
    ("/allow", {"group": "club"}),
    ("/remind every day at 9am water the quokka", {"user": "ana", "group": "club"}),
    ("/remind list", {"group": "club"}),
    "/block ana",
    "/unblock",
    "/unblock ana",
    "/link",
    "/export",
    "/persona",
    "/adult",
    ("/reset confirm", {"user": "ana"}),
    ("/forget everything confirm", {"user": "ben"}),
    24,
)


async def play(chat):
    with capture_logs() as logs:
        for line in SCRIPT:
            if isinstance(line, int):
                await chat.wait(hours=line)
            else:
                text, who = (line, {}) if isinstance(line, str) else line
                assert await chat.send(text, **who) or text == "yes", text
                await chat.wait(minutes=1)
    assert [log for log in logs if log["log_level"] in ("warning", "error")] == []
    by_chat = sorted(chat.log, key=lambda thing: (thing.user, thing.json["group"] or ""))
    return [(thing.at, thing.user, thing.kind, steady(thing.text)) for thing in by_chat]


def steady(text):
    """Without one-time codes, and lines that hold timings."""
    return re.sub(r"(?m)\b[A-Z2-9]{5}-[A-Z2-9]{5}\b|\d+\.\d s\b|^.*\d ?ms\b.*$", "", text)


def raw_rows(session):
    """Every value as the database holds it: the columns are given no type that would decrypt."""
    for each in SQLModel.metadata.sorted_tables:
        for row in session.exec(select(table(each.name, *map(column, each.c.keys())))):
            yield from (value if isinstance(value, bytes) else str(value).encode() for value in row)


def tables_with_rows(session):
    counted = {t.name: select(func.count()).select_from(t) for t in SQLModel.metadata.sorted_tables}
    return {name for name, count in counted.items() if session.exec(count).scalar()}


def test_the_script_uses_every_command():
    lines = (line[0] if isinstance(line, tuple) else str(line) for line in SCRIPT)
    assert {f"/{each.name}" for each in COMMANDS} <= {line.split()[0] for line in lines}


@pytest.mark.timeout(600)
async def test_both_say_the_same_keep_no_plain_text_and_erase_it_all(postgres_url, open_chat):
    on_sqlite = await open_chat(human_takeover=True)
    on_postgresql = await open_chat(human_takeover=True, database_url=postgres_url)
    said = await play(on_postgresql)
    assert said == await play(on_sqlite)
    assert {"reply", "command", "checkin", "reminder", "notice"} == {each[2] for each in said}
    asked = next(t for t in on_postgresql.log if "Ottoline" in str(t.json["recalled"]))
    assert asked.user == "me"

    for chat in (on_sqlite, on_postgresql):
        held = await chat.store.read(lambda session: list(raw_rows(session)))
        held += [path.read_bytes() for path in chat.folder.rglob("*") if path.is_file()]
        assert len(held) > 1000
        assert [word for word in SECRETS if any(word.encode() in value for value in held)] == []

        await chat.store.run(lambda session: [session.exec(delete(t)) for t in (Chat, Person)])
        assert await chat.store.read(tables_with_rows) <= {
            "admission",
            "meta",
            "tally",
            "spend",
            "code",
            "tombstone",
        }
