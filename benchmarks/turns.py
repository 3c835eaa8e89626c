"""What a turn costs, through the real engine and store, with a loopback model.

python -m benchmarks.turns mixed    the wait, and how often the early reply holds
python -m benchmarks.turns history  CPU a turn after 100 stored messages, and after 100,000
python -m benchmarks.turns soak     resident memory and CPU over 50,000 turns

Add --rules to leave the encoder out.
"""

import asyncio
import contextlib
import statistics
import sys
import tempfile
import time
from collections import defaultdict, deque
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from sqlalchemy import insert
from sqlmodel import select

from bot import logs
from bot.runtime import serve_forever
from bot.scenes.script import BUILT_IN, read_scenes
from core.features.memory.recall import Recall
from core.models.encoder import load_encoder
from core.runtime.startup import warm_up
from core.store.tables import Conversation, Message
from fitting.files import read_rows
from tests.support.model_server import ModelServer, reading
from tests.support.platform import Wire, exchange, incoming, running

MODEL_SECONDS = 0.5
SCENES = [scene for path in BUILT_IN for scene in read_scenes(path)]
SMALL_TALK = [
    turn.say
    for scene in SCENES
    for turn in scene.turns
    if turn.say
    and turn.route
    and turn.route.names == ("light_companion",)
    and not turn.route.negated
]
# The side-by-side's conversations, with a capable model's reading of each message and its reply.
RECORDED = Path(__file__).with_name("talks-recorded.jsonl")


@contextlib.asynccontextmanager
async def serving():
    with tempfile.TemporaryDirectory() as folder:
        wire = Wire()
        async with ModelServer() as model:
            model.read = lambda body: reading()
            model.requests = wire.sent = wire.keys = deque(maxlen=1)
            settings = {**model.settings, "messages_per_minute": 1e6}
            async with running(Path(folder), wire, **settings) as engine:
                engine.services.encoder = None if "--rules" in sys.argv else load_encoder()
                warm_up()
                yield engine, model, wire


async def mixed():
    """Small talk, venting, help, play and quarrels, answered as a capable model once did."""
    waits, records, turn = [], [], {}

    async def after_a_while(answer):
        await asyncio.sleep(MODEL_SECONDS)
        return answer

    async with serving() as (engine, model, wire):
        send, first_sent = wire.send, []
        model.read = lambda body: after_a_while(turn["reading"])
        model.reply = lambda body: after_a_while(turn["reply"])
        wire.send = lambda *args: first_sent.append(time.perf_counter()) or send(*args)
        engine.services.on_turn = records.append
        for number, talk in enumerate(read_rows(RECORDED)):
            for each in talk["turns"]:
                turn |= each
                first_sent.clear()
                began = time.perf_counter()
                await exchange(engine, incoming(turn["say"], user=str(number)))
                waits.append((first_sent[0] - began) / MODEL_SECONDS)
    guesses = [record.guess_held for record in records if record.guess_held is not None]
    print(
        f"{len(waits)} turns; wait in model calls: p50 {statistics.median(waits):.2f}, "
        f"p95 {statistics.quantiles(waits, n=20)[-1]:.2f}; "
        f"early replies used: {sum(guesses)} of {len(guesses)} begun; "
        f"calls a turn: {statistics.mean(record.usage.calls for record in records):.2f}"
    )


async def with_history(engine, size, rng):
    await exchange(engine, incoming("/start"))
    with engine.services.store.session() as session:
        conversation, now = session.exec(select(Conversation)).one(), datetime.now(UTC)
        rows = [
            {
                "conversation_id": conversation.id,
                "person_id": None if n % 2 else conversation.person_id,
                "role": "companion" if n % 2 else "person",
                "at": now - timedelta(minutes=5 * (size - n)),
                "text": rng.choice(SMALL_TALK),
            }
            for n in range(size)
        ]
        session.connection().execute(insert(Message), rows)
    await exchange(engine, incoming("do you remember what I said about the weekend?"))


async def history():
    """Two installs take turns, so that whatever else the machine does falls on both."""
    rng = Random(1)
    async with serving() as (short, _, _), serving() as (long, _, _):
        engines, costs = {100: short, 100_000: long}, defaultdict(list)
        for size, engine in engines.items():
            await with_history(engine, size, rng)
        for n in range(200):
            text = rng.choice(SMALL_TALK)
            for size in rng.sample(list(engines), 2):
                said = incoming(f"{text} {2 * n + (size > 100)}")  # so that each is encoded
                began = time.process_time()
                await exchange(engines[size], said)
                costs[size].append(1000 * (time.process_time() - began))
    for size in engines:
        median, mean = statistics.median(costs[size]), statistics.mean(costs[size])
        print(f"after {size:,} messages, ms of CPU a turn: median {median:.1f}, mean {mean:.1f}")


async def soak(chats=200, turns=50_000):
    rng = Random(1)
    async with serving() as (engine, _, _):
        began, stretch = time.process_time(), turns // 10
        for done in range(chats, turns + 1, chats):
            said = [incoming(f"{rng.choice(SMALL_TALK)} {done}", user=str(n)) for n in range(chats)]
            await engine.reception.receive(said)
            await engine.idle()
            if done % stretch == 0:
                indexes = engine.services.shared(Recall).cache.nbytes >> 20  # They have a limit.
                cpu, began = 1000 * (time.process_time() - began) / stretch, time.process_time()
                memory = f"{resident_mb()} MB, {indexes} in indexes"
                print(f"{done:,} turns: {memory}; {cpu:.0f} ms of CPU a turn", flush=True)


def resident_mb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096 >> 20


if __name__ == "__main__":
    logs.configure("error")
    serve_forever({"mixed": mixed, "history": history, "soak": soak}[sys.argv[1]]())
