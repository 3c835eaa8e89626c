"""Workers on PostgreSQL: what survives faults, and what each further worker adds.

    python -m benchmarks.cluster faults [--seed N] [--leader] [--kills N]
    python -m benchmarks.cluster recovery
    python -m benchmarks.cluster throughput [--workers 0 1 2 3]

All run real processes and a real PostgreSQL, with fsync on, against a loopback Telegram and a
stand-in model. Reading is local, and the encoder is off. CPU time is read from /proc, so on Linux.
"""

import argparse
import asyncio
import os
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from tests.support.postgres import Postgres
from tests.support.trial import FIRST_TALKER, staged, under_faults


async def faults(folder: Path, server: Postgres, seed: int, leader: bool, kills: int) -> bool:
    plan = ["kill"] * kills + ["freeze", "restart"] + ["leader"] * 2 * leader
    Random(seed).shuffle(plan)
    result = await under_faults(folder, server, plan, seed=seed, chats=30, gap=4, pause=5)
    waits = result.waits
    print(f"faults: {' '.join(plan)}")
    print(f"{result.messages} messages, {result.checkins} check-ins: {result.faults or 'no error'}")
    print(
        f"seconds to the answer: median {statistics.median(waits):.2f}, "
        f"95% {waits[len(waits) * 95 // 100]:.1f}, longest {waits[-1]:.1f}"
    )
    return not result.faults


async def recovery(folder: Path, server: Postgres) -> None:
    """How long until the last answer, when a process fails in the middle of its turns."""
    async with staged(folder, server.new_database(), model_seconds=1) as (crowd, launch):
        leader = await launch("run").logs("telegram connected")
        chats = range(FIRST_TALKER, FIRST_TALKER + 10)
        for role in ("worker", "leader"):
            for fault in (signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP):
                if role == "worker":
                    victim = await launch("worker").logs("taking turns")
                else:
                    victim, leader = leader, await launch("run").logs("standing by")
                await asyncio.gather(*(crowd.answer_to(crowd.say(chat)) for chat in chats))
                await asyncio.sleep(1)  # That round was to warm the new process up.
                said = [crowd.say(chat) for chat in chats[1:]]
                await asyncio.sleep(0.6)
                held = (await victim.metrics())["linger_active_chats"]
                victim.popen.send_signal(fault)
                began = time.monotonic()
                await asyncio.gather(*map(crowd.answer_to, [*said, crowd.say(chats[0])]))
                took = time.monotonic() - began
                print(f"{role}, {fault.name}, holding {held:.0f} chats: {took:.1f} s", flush=True)
                victim.popen.send_signal(signal.SIGCONT)
                await asyncio.sleep(2)  # One that thaws must not repeat what was done for it.
                await victim.ended(by=signal.SIGTERM)
        print(crowd.result().faults or "no error")


def cpu_seconds(pid: int, *, children: bool = False) -> float:
    """With ``children``, also those that are running and those that have ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        running = Path(f"/proc/{pid}/task/{pid}/children").read_text().split() if children else ()
    except FileNotFoundError:
        return 0.0
    own = sum(map(int, fields[11 : 15 if children else 13])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in running)


async def throughput(folder: Path, server: Postgres, workers: int, options: argparse.Namespace):
    """Each chat writes again as soon as it is answered. -1 workers is one process on SQLite."""
    url = server.new_database() if workers >= 0 else None
    given = {"model_seconds": options.model_seconds, "concurrent_turns": options.places}
    async with staged(folder, url, **given) as (crowd, launch):
        processes = [await launch("run").logs("telegram connected")]
        processes += [await launch("worker").logs("taking turns") for _ in range(workers)]

        async def talk(chat: int, rounds: int) -> None:
            for _ in range(rounds):
                await crowd.answer_to(crowd.say(chat))

        async def play(rounds: int) -> None:
            chats = range(FIRST_TALKER, FIRST_TALKER + options.chats)
            await asyncio.wait_for(asyncio.gather(*(talk(chat, rounds) for chat in chats)), 600)

        def spent() -> list[float]:
            database = cpu_seconds(server.process.pid, children=True)
            return [database, *(cpu_seconds(process.popen.pid) for process in processes)]

        await play(3)  # The first turns also introduce the companion and offer check-ins.
        before, began, turns = spent(), time.monotonic(), options.chats * options.rounds
        await play(options.rounds)
        rate = turns / (time.monotonic() - began)
        database, *each = (
            1000 * (now - then) / turns for now, then in zip(spent(), before, strict=True)
        )
        print(
            f"| {workers if url else 'SQLite'} | {rate:.1f} | {sum(each):.1f} | {each[0]:.1f} "
            f"| {database:.1f} | {crowd.result().faults or 'none'} |",
            flush=True,
        )
        for process in processes:
            await process.ended(by=signal.SIGTERM)


async def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("faults", "recovery", "throughput"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--leader", action="store_true", help="also kill the leader, twice")
    parser.add_argument("--kills", type=int, default=9, help="how often a worker is killed")
    parser.add_argument("--workers", type=int, nargs="+", default=[-1, 0, 1, 2, 3])
    parser.add_argument("--places", type=int, default=200, help="CONCURRENT_TURNS")
    parser.add_argument("--chats", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=8)
    parser.add_argument("--model-seconds", type=float, default=0.5)
    options = parser.parse_args()
    with Postgres(durable=True) as server, tempfile.TemporaryDirectory() as folder:
        if options.what == "faults":
            return await faults(Path(folder), server, options.seed, options.leader, options.kills)
        if options.what == "recovery":
            await recovery(Path(folder), server)
            return True
        print("| Workers | Turns/s | CPU ms a turn | of which the leader | PostgreSQL | Errors |")
        for workers in options.workers:
            await throughput(Path(folder), server, workers, options)
    return True


if __name__ == "__main__":
    sys.exit(not asyncio.run(main()))
