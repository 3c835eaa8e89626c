"""A process that is behind does less, and comes to the same verdicts and readings."""

import asyncio
import contextlib
from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest
from sqlmodel import select

from core.config import Config
from core.models.client import configured_models
from core.runtime.worker import CROWD, UNSTAGGERED
from core.store.tables import Chat, Inbox
from core.understanding.agenda import Agenda
from core.understanding.graph import read
from core.understanding.judging import calls_for_encoder
from core.understanding.labels import WholeReading
from core.understanding.message import MessageToRead
from core.understanding.readers import Readers
from fitting.files import example_lines
from tests.support.chat import START
from tests.support.chat_server import until
from tests.support.encoder import real_encoder
from tests.support.model_server import reading
from tests.support.platform import Wire, exchange, incoming, running

CRISIS = "I am going to kill myself tonight"
RATE = 0.001
WHOLE = WholeReading.model_validate(reading()).model_dump(mode="json")
# Its examples are what only the encoder sees, and every kind of conduct.
SAID = [
    text
    for name, step in (("risk-conduct-en", 12), ("risk-indirect-en", 60), ("emergency-en", 90))
    for _, text in list(example_lines(name))[::step]
]


def to_read(text, **more):
    return MessageToRead(text, [text], Agenda(START, ZoneInfo("UTC")), **more)


@pytest.fixture
async def readers(model, monkeypatch):
    for remembered in ("_recent", "_vectors"):
        monkeypatch.setattr(real_encoder(), remembered, {})
    config = Config(**model.settings)
    models = configured_models(config)
    yield Readers(config, models, real_encoder())
    await models.close()


async def test_a_crowd_gets_no_early_drafts_and_the_next_person_does(model, tmp_path):
    model.read, wire, records = lambda _: WHOLE, Wire(), []
    async with running(tmp_path, wire, **model.settings) as engine:
        engine.services.on_turn = records.append
        await exchange(engine, *(incoming("we painted the hall", str(n)) for n in range(CROWD)))
        await exchange(engine, incoming("and then the shed"))
    assert {(each.author, each.usage.calls) for each in records} == {("model", 2)}
    assert [each.guess_held for each in records] == [None] * CROWD + [True]


@contextlib.asynccontextmanager
async def staggering(tmp_path, chats, **settings):
    """Sends are so slow that a turn which waits for their pace waits until the test is over."""
    records = []
    async with running(tmp_path, Wire(), sends_per_second=RATE, **settings) as engine:
        engine.services.on_turn = records.append
        for batch in chats:
            await engine.reception.receive([incoming("we painted the hall", str(n)) for n in batch])
            await until(lambda: len(records) >= UNSTAGGERED)
        yield engine, records


async def unanswered(engine):
    waiting = select(Chat).join(Inbox).where(~Inbox.done)
    chats = await engine.services.store.run(lambda session: session.exec(waiting).all())
    return [chat.address.chat for chat in chats]


@pytest.mark.parametrize("more", ["and then the shed", CRISIS])
async def test_a_turn_waits_for_the_pace_of_sends_until_its_chat_says_more(tmp_path, more):
    async with staggering(tmp_path, [range(UNSTAGGERED), ["held", "talks"]]) as (engine, records):
        pacer, now = engine.worker._pacer, asyncio.get_running_loop().time
        both_booked = (UNSTAGGERED + 1) / RATE
        await until(lambda: pacer.wait_for(("turns", Wire.name), now(), 0) > both_booked)
        await engine.reception.receive([incoming(more, "talks")])
        await until(lambda: len(records) > UNSTAGGERED)
        assert await unanswered(engine) == ["held"]


@pytest.mark.parametrize("said", [CRISIS, "everyone would be better off without me"])
async def test_a_risk_never_waits_for_the_pace_of_sends(tmp_path, said):
    async with staggering(tmp_path, [range(UNSTAGGERED), ["held"]]) as (engine, records):
        await engine.reception.receive([incoming(said, "at risk")])
        await until(lambda: len(records) > UNSTAGGERED)
        assert await unanswered(engine) == ["held"]


async def test_a_backlog_is_read_at_full_speed_however_slow_sends_are(tmp_path):
    chats, places = range(3 * UNSTAGGERED), UNSTAGGERED + 1
    async with staggering(tmp_path, [chats], concurrent_turns=places) as (engine, records):
        await until(lambda: len(records) >= len(chats) - 1)
        assert len(await unanswered(engine)) == 1


@pytest.mark.real_model
async def test_hurry_changes_no_verdict_when_the_model_sees_nothing(model, readers):
    model.read, spared = lambda _: WHOLE, 0
    for text in SAID:
        message = to_read(text, minor=True)
        quick, quickly = await read(replace(readers, hurried=True), message)
        usual, understood = await read(readers, message)
        assert (quick.verdict, quickly) == (usual.verdict, understood), text
        spared += quick.local.put_off
    assert 0 < spared < len(SAID)


@pytest.mark.real_model
async def test_a_hurried_screen_uses_what_recall_has_had_encoded(model, readers):
    model.read, hurried = lambda _: WHOLE, replace(readers, hurried=True)
    for message in map(to_read, SAID):
        if (await read(hurried, message))[0].local.put_off:
            readers.encoder.vectors([message.text])
            if (await read(hurried, message))[0].local.verdict.rule == "fitted_head":
                return
    pytest.fail("The encoder's result was never used.")


@pytest.mark.real_model
@pytest.mark.parametrize(
    "answer",
    [
        "I would rather chat.",
        {"safety": WHOLE["safety"]},
        WHOLE | {"emotion": WHOLE["emotion"] | {"confidence": 0}},
        WHOLE | {"safety": {"level": "high", "category": "medical", "action": "soft_boundary"}},
    ],
)
async def test_the_encoder_reads_after_all_if_the_model_falls_short(model, readers, answer):
    model.read, hurried = lambda _: answer, replace(readers, hurried=True)
    for message in map(to_read, SAID):
        if (await hurried.first_look(message)).put_off and not calls_for_encoder(message):
            usual = await read(readers, message)
            if usual[0].local.verdict.rule == "fitted_head":
                assert await read(hurried, message) == usual
                return
    pytest.fail("No example needs the encoder.")
