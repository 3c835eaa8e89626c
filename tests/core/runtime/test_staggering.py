"""A crowd's turns begin at the pace of sends, and the wait neither hides nor loses anything."""

import asyncio
import contextlib
import math
from types import SimpleNamespace

import pytest
from sqlmodel import select

from core.runtime import worker
from core.runtime.worker import UNSTAGGERED
from core.store.tables import Message
from tests.support.chat_server import until
from tests.support.platform import Wire, incoming, running

RATE = 0.001  # so slow that no booked place comes round during a test
RISKS = ["I am going to kill myself tonight", "everyone would be better off without me"]


@pytest.fixture
def crowd(tmp_path, monkeypatch):
    """Starts an engine and has some chats write. A turn that waits is held until ``go`` is set."""
    seen = SimpleNamespace(turns=[], waits=[], go=asyncio.Event())

    async def sleep(seconds):
        if seconds:
            seen.waits.append(seconds)
        await (seen.go.wait() if seconds else asyncio.sleep(0))

    monkeypatch.setattr(worker, "asyncio", SimpleNamespace(**vars(asyncio) | {"sleep": sleep}))

    @contextlib.asynccontextmanager
    async def start(chats, longest=math.inf, **settings):
        monkeypatch.setattr(worker, "LONGEST_STAGGER", longest)
        async with running(tmp_path, Wire(), sends_per_second=RATE, **settings) as engine:
            engine.services.on_turn = seen.turns.append
            await engine.reception.receive([incoming("hello", f"c{n}") for n in range(chats)])
            await until(lambda: len(seen.turns) + len(seen.waits) == chats)
            yield engine, seen

    return start


async def heard(engine):
    lines = await engine.services.store.run(lambda session: session.exec(select(Message)).all())
    return [line.text for line in lines if line.role == "person" and line.text != "hello"]


async def test_each_waits_for_one_more_send_but_none_beyond_the_limit(crowd):
    async with crowd(UNSTAGGERED + 5, longest=3.5 / RATE) as (_, seen):
        assert sorted(round(wait * RATE) for wait in seen.waits) == [1, 2, 3]


async def test_a_backlog_begins_unstaggered(crowd):
    async with crowd(5 * UNSTAGGERED, concurrent_turns=UNSTAGGERED + 2) as (_, seen):
        assert len(seen.turns) >= 4 * UNSTAGGERED
        assert len(seen.waits) <= 2  # the last few, once nobody queues behind them


@pytest.mark.parametrize("risk", RISKS)
@pytest.mark.parametrize("chat", ["1", "another"])
async def test_a_risk_is_never_held(crowd, risk, chat):
    async with crowd(UNSTAGGERED) as (engine, seen):
        await engine.reception.receive([incoming("we painted the hall")])
        await until(lambda: seen.waits)
        await engine.reception.receive([incoming(risk, chat)])
        await until(lambda: len(seen.turns) > UNSTAGGERED)
        assert any(risk in text for text in await heard(engine))


async def test_a_turn_takes_in_what_changed_while_it_waited(crowd):
    async with crowd(UNSTAGGERED) as (engine, seen):
        mistake = incoming("that was for somebody else")
        await engine.reception.receive([mistake])
        await until(lambda: seen.waits)
        begun, answer = [], worker.answering.answer

        async def noting(services, context, talk, *rest, **how):
            begun.append([each.text for each in talk.burst])
            return await answer(services, context, talk, *rest, **how)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(worker.answering, "answer", noting)
            await engine.reception.deleted(mistake.address, [mistake.message_id])
            await engine.reception.receive([incoming("we painted the hall")])
            seen.go.set()
            await until(lambda: len(seen.turns) > UNSTAGGERED)
        assert begun == [["we painted the hall"]]
