"""Several engines on one real PostgreSQL, each with its own store, caches and platform."""

import asyncio
import contextlib
import hashlib
import logging
import re
from dataclasses import replace

import psycopg
import pytest
from procrastinate.exceptions import ConnectorException
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager
from sqlmodel import select

from core.config import Config
from core.delivery.platform import Abilities
from core.runtime.cluster import consumer
from core.runtime.cluster.engine import ClusterEngine
from core.runtime.cluster.member import Member, Timing
from core.runtime.startup import open_services
from core.store.database import StoreError, is_served
from core.store.folder import open_store
from core.store.tables import Turn
from core.tasks import beside
from core.values import LingerError
from tests.support.chat import OFFLINE
from tests.support.chat_server import ANA, BEN, MENU, listening, until
from tests.support.discord_server import DiscordServer
from tests.support.platform import Wire, incoming
from tests.support.postgres import query, shared_server

QUICK = Timing(beat=0.1, sweep=0.2, lease=50, silence=60, handover=0.3)
# Nothing comes round by the clock, so whatever happens was signalled.
ONLY_SIGNALS = Timing(beat=600, sweep=600, lease=6000, silence=6000)
JOBS = "SELECT status::text FROM linger_queue.procrastinate_jobs ORDER BY id"


class Cluster:
    def __init__(self, url, folder, model, stack):
        self.url, self._folder, self._model, self._stack = url, folder, model, stack
        self.wires = []

    async def join(self, *, lead=False, turns=True, timing=QUICK, wire=None, **settings):
        wire = wire or Wire()
        given = {**OFFLINE, **self._model.settings, "reader": "local", "allow": "everyone"}
        config = Config(data_dir=self._folder, database_url=self.url, **given | settings)
        services = await self._stack.enter_async_context(open_services(config, [wire]))
        engine = ClusterEngine(services, candidate=lead, timing=timing)
        engine.wire = wire
        for each in () if turns else engine._consumers.values():
            each.places = 0
        self.wires.append(wire)
        self._stack.push_async_callback(engine.stop, 0)
        await engine.start()
        self.any = engine
        return engine

    def texts(self, chat="1"):
        return [text for wire in self.wires for text in wire.texts(chat)]

    async def say(self, engine, text, user="1"):
        """Send a message, and wait until all that it led to has been sent."""
        await engine.reception.receive([incoming(text, user)])
        await self.settled()
        return self.texts(user)[-1]

    async def settled(self):
        waiting = "SELECT FROM inbox WHERE NOT done UNION SELECT FROM outbox WHERE state='pending'"
        await self.becomes(waiting, [])

    async def becomes(self, statement, rows):
        async with asyncio.timeout(60):
            while await asyncio.to_thread(query, self.url, statement) != rows:  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    async def rows(self, table):
        return await self.any.services.store.run(lambda s: s.exec(select(table)).all())


@pytest.fixture
async def cluster(postgres_url, tmp_path, model):
    async with contextlib.AsyncExitStack() as stack:
        yield Cluster(postgres_url, tmp_path, model, stack)


async def test_a_worker_takes_the_turn_and_types_and_only_the_leader_sends(cluster, model):
    typed, wire = [], Wire()
    wire.abilities = Abilities(max_length=4096, typing_seconds=5)
    wire.typing = lambda address: asyncio.sleep(0, typed.append(address.chat))
    leader = await cluster.join(lead=True, turns=False, timing=ONLY_SIGNALS)
    await cluster.join(timing=ONLY_SIGNALS, wire=wire)
    model.gate.clear()
    await leader.reception.receive([incoming("I fixed my bike")])
    await until(lambda: typed)
    model.gate.set()
    await cluster.settled()
    assert "Lantern harbour1 harbour." in leader.wire.texts()
    assert wire.sent == []
    await cluster.becomes(JOBS, [])


async def test_a_burst_restarts_the_turn_on_the_worker_that_holds_the_chat(cluster, model):
    leader = await cluster.join(lead=True, turns=False, timing=ONLY_SIGNALS)
    workers = [await cluster.join(timing=ONLY_SIGNALS) for _ in range(2)]
    model.gate.clear()
    await leader.reception.receive([incoming("so about the bike")])
    await model.asked(1)
    await leader.reception.receive([incoming("it has a flat")])
    await model.asked(2)
    assert sorted(len(worker.turns) for worker in workers) == [0, 1]
    model.gate.set()
    await cluster.settled()
    assert len(await cluster.rows(Turn)) == 1
    assert "bike\n\nit has a flat" in model.prompts[-1][-1]["content"]
    await cluster.becomes(JOBS, [])


@pytest.mark.parametrize("call", ["finish_job", "fetch_job"])
async def test_a_job_waits_for_no_poll_however_badly_it_is_timed(cluster, monkeypatch, call):
    """It comes while the last job still holds the lock, or just as a fetch has found nothing."""
    reached, go_on, real = asyncio.Event(), asyncio.Event(), getattr(JobManager, call)

    async def finish_late(*given):
        reached.set()
        await go_on.wait()
        await real(*given)

    async def return_late(*given):
        if (job := await real(*given)) is None and leader.wire.sent:
            reached.set()
            await go_on.wait()
        return job

    leader = await cluster.join(lead=True, timing=ONLY_SIGNALS)
    if call == "fetch_job":
        await cluster.say(leader, "/help")
        await cluster.becomes(JOBS, [])
        monkeypatch.setattr(JobManager, call, return_late)
        leader._consumers["turns"].wake()
    else:
        monkeypatch.setattr(JobManager, call, finish_late)
        await cluster.say(leader, "/help")
    await reached.wait()
    await leader.reception.receive([incoming("I fixed my bike")])
    await cluster.becomes(JOBS, [("doing",), ("todo",)] if call == "finish_job" else [("todo",)])
    await asyncio.sleep(0.3)  # for the notice
    go_on.set()
    await cluster.settled()
    assert "Lantern harbour1 harbour." in leader.wire.texts()


async def test_a_job_whose_end_cannot_be_recorded_does_not_lock_its_chat(cluster, monkeypatch):
    async def fail_once(*_):
        monkeypatch.undo()
        raise ConnectorException

    leader = await cluster.join(lead=True, turns=False)
    await cluster.join()
    monkeypatch.setattr(JobManager, "finish_job", fail_once)
    await cluster.say(leader, "/help")
    await cluster.say(leader, "I fixed my bike")
    assert "Lantern harbour1 harbour." in leader.wire.texts()


async def test_a_chat_that_waits_does_not_keep_others_out_of_the_queue(cluster):
    leader = await cluster.join(lead=True, turns=False, timing=ONLY_SIGNALS)
    await leader.reception.receive([incoming("hello", "1")])
    await cluster.becomes(JOBS, [("todo",)])
    await leader.reception.receive([incoming("hello?", "1"), incoming("hello", "2")])
    await cluster.becomes(JOBS, [("todo",)] * 2)


async def test_an_urgent_job_is_taken_while_every_place_is_full(cluster, model, monkeypatch):
    monkeypatch.setattr(consumer, "LONG_HELD_SECONDS", 600)
    leader = await cluster.join(lead=True, timing=ONLY_SIGNALS, concurrent_turns=1)
    model.gate.clear()
    await leader.reception.receive([incoming("I fixed my bike", "1")])
    await model.asked(1)
    await leader.reception.receive([incoming("bad day", "2")])
    await cluster.becomes(JOBS, [("doing",), ("todo",)])
    await leader.reception.receive([incoming("I am going to kill myself tonight", "2")])
    await until(lambda: cluster.texts("2"))
    assert len(model.prompts) == 1
    model.gate.set()
    await cluster.settled()
    await cluster.becomes(JOBS, [])


async def test_the_sweep_queues_a_lost_crisis_as_urgent_and_a_doubt_ahead(cluster):
    leader = await cluster.join(lead=True, turns=False, timing=ONLY_SIGNALS)
    await leader.reception.receive([incoming("bad day", user) for user in "123"])
    await cluster.becomes(JOBS, [("todo",)] * 3)
    leader.services.store.on_signal = lambda _: None
    doubt, crisis = "everyone would be better off without me", "I am going to kill myself tonight"
    await leader.reception.receive([incoming(doubt, "2"), incoming(crisis, "3")])
    await leader.sweep()
    first = """SELECT queue_name, lock FROM linger_queue.procrastinate_jobs
        WHERE priority > 0 ORDER BY priority DESC"""
    lock = leader.services.store.cipher.digest
    expected = [("urgent telegram", lock("chat 3")), ("turns telegram", lock("chat 2"))]
    await cluster.becomes(first, expected)
    named = "SELECT lock, queueing_lock, args::text FROM linger_queue.procrastinate_jobs"
    assert not re.search(r"\b[23]\b(?!')|chat", str(query(cluster.url, named)))


async def test_a_chat_that_never_pauses_makes_room_for_others(cluster, model, monkeypatch):
    monkeypatch.setattr("core.runtime.cluster.engine.LEAST_SPARE", 2)
    now = 0
    monkeypatch.setattr(consumer, "monotonic", lambda: now)
    leader = await cluster.join(lead=True, concurrent_turns=1)
    model.gate.clear()
    await leader.reception.receive([incoming("I fixed my bike", str(n)) for n in range(4)])
    for held in (1, 2, 3, 3):
        await until(lambda held=held: len(leader.turns) >= held)
        await asyncio.sleep(3 * QUICK.beat)
        assert len(leader.turns) == held
        now += consumer.LONG_HELD_SECONDS
    model.gate.set()


async def test_a_worker_leaves_the_chats_of_a_platform_that_it_does_not_serve(cluster):
    discord = Wire()
    discord.name = "discord"
    leader = await cluster.join(lead=True, turns=False)
    await cluster.join(wire=discord)
    await leader.reception.receive([incoming("hello")])
    jobs = "SELECT id, status FROM linger_queue.procrastinate_jobs"
    await cluster.becomes(jobs, [(1, "todo")])
    await asyncio.sleep(3 * QUICK.beat)
    assert query(cluster.url, jobs) == [(1, "todo")]
    await cluster.join()
    await cluster.settled()
    assert leader.wire.sent


async def test_one_leads_and_another_takes_over_what_it_left(cluster, model):
    first, second = await cluster.join(lead=True), await cluster.join(lead=True, turns=False)
    duties = []

    async def poll():
        duties.append("second")
        await asyncio.Event().wait()

    standing_by = asyncio.create_task(second.while_leading(poll))
    model.gate.clear()
    await first.reception.receive([incoming("are you there")])
    await model.asked(1)
    assert (first.leading, second.leading, duties) == (True, False, [])
    await first.stop(0)
    model.gate.set()
    await cluster.join()
    await cluster.settled()
    await until(lambda: duties)
    standing_by.cancel()
    assert first.wire.sent == [] != second.wire.sent
    assert len(await cluster.rows(Turn)) == 1


async def test_a_leader_that_loses_its_lock_stops_polling_and_holds_back_a_bubble(cluster):
    first = await cluster.join(lead=True, timing=Timing(beat=4, sweep=600, lease=60, silence=90))
    second = await cluster.join(lead=True)
    polling, paced = [], asyncio.Event()

    async def poll():
        polling.append(True)
        try:
            await asyncio.Event().wait()
        finally:
            polling.clear()

    async def wait_for_a_place(*_, **__):
        polling.append("sending")
        await paced.wait()

    first.sender._pace = wait_for_a_place
    leading = asyncio.create_task(first.while_leading(poll))
    await first.reception.receive([incoming("/help")])
    await until(lambda: "sending" in polling)
    lead_lock = "locktype = 'advisory' AND classid = x'4C494E48'::int"
    query(cluster.url, f"SELECT pg_terminate_backend(pid) FROM pg_locks WHERE {lead_lock}")
    await until(lambda: not polling)
    await cluster.settled()
    paced.set()
    await until(lambda: not first.sends)
    leading.cancel()
    assert (first.leading, second.leading) == (False, True)
    assert first.wire.sent == [] != second.wire.sent


async def keep_telling(engine):
    while True:
        engine._queue.tell("turns 99")
        await asyncio.sleep(QUICK.beat)


async def test_a_frozen_leader_loses_its_lead_its_chat_and_its_row_locks(cluster):
    worker = await cluster.join()
    await worker.reception.receive([incoming("/help")])
    await cluster.becomes("SELECT FROM inbox WHERE NOT done", [])
    await worker.stop(0)

    lock = worker.services.store.cipher.digest("chat 1")
    named = {"conninfo": cluster.url, "application_name": "linger-frozen"}
    async with await psycopg.AsyncConnection.connect(**named, autocommit=True) as session:
        await session.execute("SET search_path = linger_queue")
        registered = await session.execute("SELECT * FROM procrastinate_register_worker_v1()")
        (me,) = await registered.fetchone()
        frozen = Member(QUICK, candidate=True)
        await frozen.join(session, me)
        await session.execute(
            "INSERT INTO procrastinate_jobs (queue_name, task_name, lock, status, worker_id) "
            f"VALUES ('turns telegram', 'drain', '{lock}', 'doing', {me})"
        )
        beating = asyncio.create_task(frozen.stay(session, lambda _: None))
        with contextlib.closing(psycopg.connect(**named)) as mid_commit:
            mid_commit.execute("UPDATE conversation SET version = version + 1")
            standby = await cluster.join(lead=True, timing=replace(QUICK, silence=4))
            await standby.reception.receive([incoming("are you there")])
            await asyncio.sleep(3 * QUICK.beat)
            assert (frozen.term, standby.leading, len(standby.turns)) == (1, False, 0)

            beating.cancel()
            # Notices that reach a frozen session are no sign of life.
            async with beside(keep_telling(standby)):
                await cluster.settled()
    assert "Lantern harbour1 harbour." in standby.wire.texts()


async def test_a_lead_lapses_by_the_clock_when_the_database_says_nothing(cluster):
    await cluster.join()
    member = Member(Timing(lease=1), candidate=True)
    async with await psycopg.AsyncConnection.connect(cluster.url, autocommit=True) as session:
        await member.join(session, 99)
        await asyncio.wait_for(member.outlast(1), 30)
    assert member.term == 0 and member.overdue


async def test_a_send_made_as_the_database_goes_down_is_not_repeated(cluster, caplog):
    for library in ("procrastinate", "psycopg"):
        caplog.set_level(logging.DEBUG, library)
    leader, server = await cluster.join(lead=True), shared_server()
    send = leader.wire.send

    async def send_and_lose_the_database(*given):
        leader.wire.send = send
        await asyncio.to_thread(server.stop, crash=True)
        return await send(*given)

    leader.wire.send = send_and_lose_the_database
    await leader.reception.receive([incoming("I fixed my bike")])
    try:
        await until(lambda: leader.wire.sent and leader.problem() and not leader.leading)
        assert server.password not in leader.problem()
    finally:
        await asyncio.to_thread(server.start)
    await cluster.settled()
    await cluster.say(leader, "it rides well")
    assert leader.leading and leader.problem() is None
    assert len(set(leader.wire.keys)) == len(leader.wire.keys)
    logged = caplog.text + str([vars(record) for record in caplog.records])
    assert "Starting job" in logged
    assert not any(secret in logged for secret in (server.password, "my bike", "rides well"))


async def test_discord_is_listened_to_again_after_the_database_was_away(cluster):
    def answers():
        return [sent for sent in discord.sent if "harbour" in sent.text]

    async with DiscordServer() as discord:
        adapter = discord.adapter(patience=3)
        leader = await cluster.join(lead=True, wire=adapter)
        duty = leader.while_leading(lambda: adapter.listen(leader.reception, MENU, ()))
        hearing = asyncio.create_task(duty)
        try:
            await discord.ready()
            discord.say(ANA, "I fixed my bike")
            await until(answers)
            await asyncio.to_thread(shared_server().stop)
            discord.say(ANA, "it rides well")
            await asyncio.to_thread(shared_server().start)
            await until(lambda: len(answers()) == 2)
            discord.say(ANA, "even uphill")
            await until(lambda: len(answers()) == 3)
            assert len(await cluster.rows(Turn)) == 3
        finally:
            hearing.cancel()
            await asyncio.wait([hearing])
            await leader.stop(0)
            await adapter.close()


async def test_a_worker_with_no_gateway_checks_a_moderator_and_the_leader_reacts(cluster, model):
    async def said(user, text, chat=None):
        before = len(discord.sent), len(discord.reactions)
        discord.say(user, f"{discord.mention} {text}" if chat else text, chat)
        await until(lambda: (len(discord.sent), len(discord.reactions)) != before)
        await cluster.settled()
        return str([each.text for each in discord.sent[before[0] :]])

    async with DiscordServer() as discord, contextlib.AsyncExitStack() as stack:
        discord.moderators, discord.unlimited = {BEN}, True
        leading, working = discord.adapter(), discord.adapter()
        stack.push_async_callback(working.close)
        leader = await cluster.join(lead=True, turns=False, wire=leading, checkins_per_day=0)
        await cluster.join(wire=working, checkins_per_day=0)
        await stack.enter_async_context(listening(leading, leader.reception))
        await discord.ready()
        assert "only its moderators" in await said(ANA, "/reset confirm", discord.group)
        assert "All erased" in await said(BEN, "/reset confirm", discord.group)
        await said(ANA, "I fixed my bike")
        assert await said(ANA, "ok") == "[]"
        assert [emoji for _, emoji in discord.reactions] in (["👍"], ["👌"])


async def test_the_rate_limit_counts_turns_taken_by_other_processes(cluster):
    slow = {"messages_per_minute": 1}  # two at once, then one a minute
    leader = await cluster.join(lead=True, turns=False, **slow)
    first, second = await cluster.join(**slow), await cluster.join(turns=False, **slow)
    for text in ("one thing", "another thing"):
        await cluster.say(leader, text)
    now = asyncio.get_running_loop().time()
    assert first._pacer.book(2, now, 60, 2) == 0
    assert second._pacer.book(1, now, 60, 2) > 0


async def test_the_spending_cap_is_one_for_all_processes(cluster, model):
    leader = await cluster.join(lead=True, daily_tokens=20_000)
    await cluster.join(daily_tokens=20_000)
    await leader.reception.receive([incoming("I fixed my bike", str(n)) for n in range(40)])
    await cluster.settled()
    assert 0 < len(model.prompts) < 40
    assert query(cluster.url, "SELECT tokens FROM spend WHERE person_id = 0")[0][0] <= 20_000
    assert all(cluster.texts(str(n)) for n in range(40))


async def test_what_one_process_forgets_is_gone_from_the_cache_of_another(cluster, model):
    leader = await cluster.join(lead=True, turns=False)
    one, other = await cluster.join(turns=False), await cluster.join(turns=False)

    async def say(text, by):
        await leader.reception.receive([incoming(text)])
        await by.turns.finish(1)
        await cluster.settled()

    await say("/remember I am allergic to peanuts", by=other)
    await say("what am I allergic to?", by=one)
    assert "peanuts" in str(model.prompts[-1])
    await say("/forget 1 confirm", by=other)
    await say("what am I allergic to?", by=one)
    assert "peanuts" not in str(model.prompts[-1])


async def test_a_checkin_and_background_work_run_once_on_the_workers(cluster):
    leader = await cluster.join(lead=True, turns=False)
    for _ in range(2):
        await cluster.join(admins="telegram:1")
    await cluster.say(leader, "I love green tea")
    assert query(cluster.url, "UPDATE due SET at = now() RETURNING kind") == [("remember",)]
    await cluster.say(leader, "/nudge")
    await cluster.becomes("SELECT kind FROM due WHERE at < now()", [])
    await cluster.settled()
    assert query(cluster.url, "SELECT state FROM outbox WHERE kind = 'checkin'") == [("sent",)]


async def test_the_queue_of_another_release_is_replaced_and_nothing_is_lost(cluster):
    old = await cluster.join(lead=True, turns=False)
    assert is_served(old.services.store.engine)
    await old.reception.receive([incoming("hello")])
    await old.stop(0)
    await until(lambda: not is_served(old.services.store.engine))
    query(cluster.url, "COMMENT ON SCHEMA linger_queue IS 'older'")
    query(cluster.url, "ALTER TABLE linger_queue.procrastinate_jobs DROP COLUMN worker_id")
    new = await cluster.join(lead=True)
    await cluster.settled()
    assert new.wire.sent


async def test_the_queue_as_the_first_release_left_it_holds_up_no_chat(cluster):
    tables = SchemaManager.get_schema() + "CREATE INDEX ON procrastinate_jobs (lock);"
    query(
        cluster.url,
        f"""CREATE SCHEMA linger_queue; SET search_path = linger_queue; {tables}
        COMMENT ON SCHEMA linger_queue IS '{hashlib.sha256(tables.encode()).hexdigest()[:16]}';
        INSERT INTO procrastinate_jobs (queue_name, task_name, lock, queueing_lock, args)
        VALUES ('turns telegram', 'turns', 'turns 1', 'turns 1', '{{"key": 1}}')""",
    )
    leader = await cluster.join(lead=True, turns=False, timing=ONLY_SIGNALS)
    assert query(cluster.url, JOBS) == []
    await cluster.join(timing=ONLY_SIGNALS)
    await cluster.say(leader, "hello")


async def test_a_user_who_may_not_create_the_queue_is_told_the_fix(cluster):
    name = cluster.url.rpartition("/")[2]
    query(cluster.url, f"REVOKE CREATE ON DATABASE {name} FROM linger")
    with pytest.raises(StoreError, match=r"permission denied.*owner of the database"):
        await cluster.join()


def test_a_second_machine_is_told_to_bring_the_key_and_makes_none(postgres_url, tmp_path):
    first, second = (Config(data_dir=tmp_path / n, database_url=postgres_url) for n in "ab")
    open_store(first).close()
    with pytest.raises(LingerError, match=r"key is missing.*ENCRYPTION_KEY"):
        open_store(second)
    assert not list(second.data_dir.glob("*.key"))
