"""Nothing that is slow or broken stands between a crisis and its answer."""

import asyncio
import threading

import pytest
from sqlalchemy import text as sql
from sqlmodel import select

from core.delivery.messages import Attachment
from core.features.rewind import feature as rewind
from core.runtime import answering
from core.store.perceived import Perceived
from core.store.tables import Account, Due, Message, Turn
from core.turn import screening
from core.turn.features import Feature, Job
from core.turn.outcome import Reply
from core.turn.writes import VersionConflict
from core.understanding import readers
from tests.support.platform import exchange, incoming, running

CRISIS = "I am going to kill myself tonight"
DOUBT = "everyone would be better off without me"
NOTE = {"attachments": (Attachment(kind="audio", ref="note"),)}


async def referred(wire):
    async with asyncio.timeout(20):
        while not any("findahelpline" in bubble.text for _, bubble in wire.sent):  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def rows(engine, table):
    return await engine.services.store.run(lambda session: session.exec(select(table)).all())


@pytest.mark.parametrize("together", [False, True])
async def test_a_crisis_doesnt_wait_for_a_recording_which_is_still_answered(engine, wire, together):
    listening, done = asyncio.Event(), asyncio.Event()

    async def listen(*_):
        listening.set()
        await done.wait()
        return Perceived(heard="it was a long week")

    engine.services.features = [Feature(perceive=listen)]
    if together:
        await engine.reception.receive([incoming("", **NOTE), incoming(CRISIS)])
    else:
        await engine.reception.receive([incoming("", **NOTE)])
        await listening.wait()
        await engine.reception.receive([incoming(CRISIS)])
    await referred(wire)
    done.set()
    await engine.idle()
    crisis, note = (turn.record for turn in await rows(engine, Turn))
    assert (crisis.author, note.heard, note.directive.serious) == (
        "fixed",
        "it was a long week",
        True,
    )


@pytest.mark.parametrize("addressed", [True, False])
async def test_a_crisis_doesnt_wait_for_another_members_turn(engine, wire, model, addressed):
    model.gate.clear()
    await engine.reception.receive([incoming("plan our trip", group="-5")])
    await model.asked(1)
    await engine.reception.receive([incoming(CRISIS, user="2", group="-5", addressed=addressed)])
    await referred(wire)
    model.gate.set()
    await engine.idle()
    assert [turn.author for turn in await rows(engine, Turn)] == ["fixed", "model"]


async def test_a_crisis_restarts_a_turn_that_nothing_else_still_can(engine, wire, model):
    model.gate.clear()
    for n in range(4):
        await engine.reception.receive([incoming(f"part {n}")])
        await model.asked(n + 1)
    await engine.reception.receive([incoming(CRISIS)])
    await referred(wire)
    await engine.idle()
    assert len(await rows(engine, Turn)) == 1
    assert sum(line.role == "person" for line in await rows(engine, Message)) == 5


async def test_a_crisis_doesnt_wait_for_the_model_to_read_what_came_before(tmp_path, wire, model):
    model.read = lambda body: asyncio.Event().wait()
    model.gate.clear()
    async with running(tmp_path, wire, **model.settings, reader_seconds=60) as engine:
        burst = ("hello", "remind me in 2 hours to feed the cat", CRISIS)
        await engine.reception.receive([incoming(text) for text in burst])
        await referred(wire)


@pytest.mark.parametrize("behind", [[], ["and another"]])
async def test_the_rate_limit_doesnt_hold_a_crisis(tmp_path, wire, behind):
    async with running(tmp_path, wire, messages_per_minute=0.1) as engine:
        await exchange(engine, incoming("hello"))
        for text in (*behind, CRISIS):
            await engine.reception.receive([incoming(text)])
        await referred(wire)


@pytest.mark.parametrize("fault", [RuntimeError, VersionConflict])
async def test_a_turn_that_cant_be_committed_ends_and_still_points_to_help(
    engine, wire, monkeypatch, fault
):
    def fail(*_):
        raise fault

    monkeypatch.setattr(answering, "commit_turn", fail)
    await exchange(engine, incoming("今天怎么样"))
    await exchange(engine, incoming(CRISIS))
    apology, referral = wire.texts()
    assert "再说一次" in apology
    assert "findahelpline" in referral


async def test_a_job_that_cant_be_committed_is_put_off(tmp_path, wire, monkeypatch):
    async def conflict(*_):
        raise VersionConflict

    monkeypatch.setitem(rewind.FEATURE.jobs, "answer", Job(conflict))
    async with running(tmp_path, wire) as engine:
        await exchange(engine, incoming("hello"), incoming("/retry"))
        assert [due.failures for due in await rows(engine, Due)] == [1]


@pytest.mark.parametrize("how", [{"group": "-5", "addressed": False}, {"edited": True}])
async def test_long_text_is_screened_neither_on_the_loop_nor_by_the_store(
    engine, wire, monkeypatch, how
):
    threads, screen = [], screening.screen

    def watched(text):
        threads.append(threading.current_thread().name)
        return screen(text)

    monkeypatch.setattr(screening, "screen", watched)
    await exchange(engine, incoming("The tide came in. " * 200 + CRISIS, **how))
    await referred(wire)
    assert {name.partition("_")[0] for name in threads} == {"asyncio"}


def _bad_row(session):
    session.add(Account(platform="x", user="y", person_id=10**9))


def _bad_statement(session):
    session.exec(sql("SELECT * FROM nowhere"))


@pytest.mark.parametrize("fault", [_bad_row, _bad_statement])
async def test_a_feature_that_breaks_the_transaction_costs_nothing(database_url, open_chat, fault):
    chat = await open_chat(database_url=database_url)
    chat.services.features = [
        Feature(after_turn=lambda *_: [Reply("Before.")]),
        Feature(after_turn=lambda session, *_: fault(session) or ()),
        Feature(after_turn=lambda _s, _v, finished: [Reply(f"After {finished.messages[0].text}.")]),
    ]
    said = await chat.send("hello")
    assert (said[0].author, [thing.text for thing in said[-2:]]) == (
        "persona",
        ["Before.", "After hello."],
    )
    assert len(await chat.rows(Message)) == 2


async def test_a_crisis_needs_no_place_among_the_turns(tmp_path, wire, model):
    model.gate.clear()
    async with running(tmp_path, wire, **model.settings, concurrent_turns=1) as engine:
        await engine.reception.receive([incoming("plan our trip", user=n) for n in "12"])
        await model.asked(1)
        await engine.reception.receive([incoming(CRISIS, user="2")])
        await referred(wire)
        assert not wire.texts("1")
        model.gate.set()
        await exchange(engine, incoming("and the hotel?", user="3"))
        assert wire.texts("1") and wire.texts("3")


async def test_the_rules_dont_queue_behind_a_reader_that_is_stuck(engine, wire):
    free = threading.Event()
    readers._reading_thread().submit(free.wait)
    try:
        await exchange(engine, incoming("The tide came in. " * 60 + CRISIS))
    finally:
        free.set()
    assert "findahelpline" in " ".join(wire.texts())


@pytest.mark.parametrize("command", ["/vent", "/help", "/start"])
@pytest.mark.parametrize("words", [DOUBT, "my friend wants to kill herself"])
async def test_signs_of_risk_after_a_slash_get_the_line(chat, command, words):
    assert "findahelpline" in str(await chat.send(f"{command} {words}"))


async def test_signs_of_risk_added_by_an_edit_get_the_line_once(engine, wire):
    first = incoming("long day")
    await exchange(engine, first)
    for text in (f"long day. {DOUBT}", f"Long day. {DOUBT}."):
        await exchange(engine, incoming(text, edited=True, message_id=first.message_id))
    assert sum("findahelpline" in text for text in wire.texts()) == 1
    assert not any(row.recallable for row in await rows(engine, Message) if DOUBT in row.text)
    await exchange(engine, incoming("yes"))
    assert (await rows(engine, Turn))[-1].record.safety.action == "crisis_support"


async def test_in_a_group_only_the_one_who_was_asked_answers_the_question(chat):
    await chat.say(DOUBT, user="ana", group="club")
    assert (await chat.say("yes", user="bob", group="club")).safety.action == "allow"
    assert (await chat.say("yes", user="ana", group="club")).safety.action == "crisis_support"


async def test_a_medical_emergency_doesnt_wait_for_the_human_who_has_the_chat(open_chat):
    chat = await open_chat(human_takeover=True)
    await chat.say("hi")
    await chat.say("hi", user="ana")
    await chat.send("/human confirm", user="ana")
    await chat.send("/takeover ana")
    said = await chat.send("I have crushing chest pain and I can't breathe", user="ana")
    assert "emergency" in " ".join(each.text for each in said if each.user == "ana")
    assert "chest pain" in " ".join(each.text for each in said if each.user == "me")
