"""A process that is behind does less, and comes to the same verdicts and readings."""

from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest

from core.config import Config
from core.models.client import configured_models
from core.runtime.worker import CROWD
from core.understanding.agenda import Agenda
from core.understanding.graph import read
from core.understanding.judging import calls_for_encoder
from core.understanding.labels import WholeReading
from core.understanding.message import MessageToRead
from core.understanding.readers import Readers
from fitting.files import example_lines
from tests.support.chat import START
from tests.support.encoder import real_encoder
from tests.support.model_server import reading
from tests.support.platform import Wire, exchange, incoming, running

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
