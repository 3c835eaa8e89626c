"""A crowd on a loopback Telegram, served by real processes, with a count of what went wrong.

Each message carries a number, and the stand-in model repeats the numbers that it is answering. So
what arrives in a chat shows whether each message was answered, once, and in order.
"""

import asyncio
import contextlib
import itertools
import re
import signal
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from random import Random

from tests.support.model_server import FILLERS, ModelServer
from tests.support.postgres import query
from tests.support.processes import launcher
from tests.support.telegram_server import TOKEN, TelegramServer

FIRST_TALKER, FIRST_CHECKED_ON = 5_000_000_000, 6_000_000_000
_NUMBER = re.compile(r"\bn(\d+)\b")


@dataclass
class Result:
    messages: int
    unanswered: int
    answered_twice: int
    sent_twice: int  # the same reply again, as when a leader dies before it records a send
    chats_out_of_order: int
    checkins: int
    checkins_missing: int
    checkins_twice: int
    waits: list  # seconds from each message to its answer

    @property
    def faults(self):
        counts = vars(self).items()
        return {k: n for k, n in counts if n and k not in ("messages", "checkins", "waits")}


class Crowd:
    def __init__(self, telegram, model, model_seconds):
        self.telegram, self.model, self._model_seconds = telegram, model, model_seconds
        self._asked, self._answered = {}, {}  # when, by chat and number
        self._arrivals = defaultdict(asyncio.Event)
        self._counts, self._checked_on = Counter(), []
        self._replies, self._seen = itertools.count(), 0
        model.reply = self._reply

    def say(self, chat):
        number = self._counts[chat] = self._counts[chat] + 1
        self._asked[chat, number] = time.monotonic()
        self.telegram.say(chat, f"the {FILLERS[number % 8]} is box n{number}")
        return chat, number

    def ask_for_a_checkin(self):
        self._checked_on.append(FIRST_CHECKED_ON + len(self._checked_on))
        self.telegram.say(self._checked_on[-1], "/nudge")

    async def answer_to(self, message):
        await self._arrivals[message].wait()

    async def watch(self):
        while True:
            self._look()
            await asyncio.sleep(0.01)

    def _look(self):
        for sent in self.telegram.sent[self._seen :]:
            for number in map(int, _NUMBER.findall(sent.text)):
                self._answered.setdefault((sent.chat, number), time.monotonic())
                self._arrivals[sent.chat, number].set()
        self._seen = len(self.telegram.sent)

    def result(self):
        self._look()
        heard, checkins = {chat: [] for chat in self._counts}, Counter()
        replies = Counter()
        for sent in self.telegram.sent:
            if sent.chat in heard:
                if numbers := _NUMBER.findall(sent.text):
                    replies[sent.chat, sent.text] += 1
                if replies[sent.chat, sent.text] == 1:
                    heard[sent.chat] += map(int, numbers)
            elif "is an AI companion" not in sent.text:
                checkins[sent.chat] += 1
        firsts = [list(dict.fromkeys(numbers)) for numbers in heard.values()]
        return Result(
            messages=len(self._asked),
            unanswered=len(self._asked.keys() - self._answered.keys()),
            answered_twice=sum(map(len, heard.values())) - sum(map(len, firsts)),
            sent_twice=replies.total() - len(replies),
            chats_out_of_order=sum(numbers != sorted(numbers) for numbers in firsts),
            checkins=len(self._checked_on),
            checkins_missing=sum(not checkins[chat] for chat in self._checked_on),
            checkins_twice=sum(checkins[chat] > 1 for chat in self._checked_on),
            waits=sorted(at - self._asked[message] for message, at in self._answered.items()),
        )

    async def _reply(self, body):
        await asyncio.sleep(self._model_seconds)
        numbers = _NUMBER.findall(body["messages"][-1]["content"].partition("<note>")[0])
        count = next(self._replies)
        words = " ".join(FILLERS[count // 8**place % 8] + str(count) for place in range(2))
        return f"{words.title()} {' '.join(f'n{number}' for number in numbers)}".strip() + "."


@contextlib.asynccontextmanager
async def staged(folder, url, *, model_seconds, checkins=0, **settings):
    """Gives the crowd, and ``launch("run")`` or ``launch("worker")``."""
    async with TelegramServer() as telegram, ModelServer() as model:
        telegram.unlimited = True
        admins = (FIRST_CHECKED_ON + n for n in range(checkins + 1))
        common = {
            **model.settings,
            "telegram_bot_token": TOKEN,
            "telegram_api_url": telegram.url,
            "database_url": url,
            "reader": "local",
            "model_tools": False,
            "allow": "everyone",
            "admins": ",".join(f"telegram:{admin}" for admin in admins),
            "sends_per_second": 1000,
            "messages_per_minute": 6000,
        }
        crowd = Crowd(telegram, model, model_seconds)
        watching = asyncio.create_task(crowd.watch())
        with launcher(folder, **common | settings) as launch:
            try:
                yield crowd, launch
            finally:
                watching.cancel()


async def drained(crowd, url, seconds):
    """Wait until nothing is left anywhere on its way, or the time is up."""
    waiting = """SELECT FROM inbox WHERE NOT done UNION SELECT FROM outbox WHERE state = 'pending'
        UNION SELECT FROM due WHERE key = 'nudge'"""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while crowd.telegram.pending or await asyncio.to_thread(query, url, waiting):  # noqa: ASYNC110
                await asyncio.sleep(0.1)


async def under_faults(folder, server, faults, *, seed, chats, gap, pause, replace=True):
    """Three workers and a ``linger run``. Each chat writes about every ``gap`` seconds.

    ``faults`` come about ``pause`` seconds apart, and are "kill", "freeze" (a worker each),
    "restart" (the database, uncleanly) or "leader" (killed while another stands by).
    """
    rng, url, checkins = Random(seed), server.new_database(), 5 * len(faults)
    async with staged(folder, url, model_seconds=0.3, checkins=checkins) as (crowd, launch):
        leaders, workers = [launch("run")], [launch("worker") for _ in range(3)]
        await leaders[0].logs("telegram connected")
        for worker in workers:
            await worker.logs("taking turns")

        async def talk(chat, own):
            while True:
                await asyncio.sleep(own.expovariate(1 / gap))
                crowd.say(chat)

        async def freeze(worker):
            worker.popen.send_signal(signal.SIGSTOP)
            await asyncio.sleep(15)
            worker.popen.send_signal(signal.SIGCONT)

        talking = [
            asyncio.create_task(talk(FIRST_TALKER + n, Random(rng.random()))) for n in range(chats)
        ]
        frozen = []
        for fault in faults:
            await asyncio.sleep(rng.uniform(0.5, 1.5) * pause)
            if fault == "leader":
                leaders.append(await launch("run").logs("standing by"))
            for _ in range(5):  # A check-in begins within a second or two of being asked for.
                crowd.ask_for_a_checkin()
                await asyncio.sleep(rng.uniform(0, 0.4))
            if fault == "kill":
                await workers.pop(rng.randrange(len(workers))).ended(by=signal.SIGKILL)
                workers += [launch("worker")] if replace else []
            elif fault == "freeze":
                frozen.append(asyncio.create_task(freeze(rng.choice(workers))))
            elif fault == "leader":
                await leaders.pop(0).ended(by=signal.SIGKILL)
            else:
                await asyncio.to_thread(server.stop, crash=True)
                await asyncio.sleep(rng.uniform(0.5, 1.5) * pause)
                await asyncio.to_thread(server.start)
            for index, worker in enumerate(workers):
                # One that starts while the database is down exits, and is restarted.
                if worker.popen.poll() is not None and "taking turns" not in worker.log:
                    workers[index] = launch("worker")
        await asyncio.gather(asyncio.sleep(pause), *frozen)
        for task in talking:
            task.cancel()
        await drained(crowd, url, 120)
        return crowd.result()
