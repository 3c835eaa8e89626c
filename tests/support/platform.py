"""The real engine on the real clock, behind a platform that a test can make fail."""

import asyncio
import contextlib
import itertools
from collections import deque
from datetime import UTC, datetime

from core.config import Config
from core.delivery.messages import Address, Incoming
from core.delivery.platform import Abilities, Platform
from core.runtime.engine import Engine
from core.runtime.startup import open_services
from tests.support.chat import OFFLINE

_ids = itertools.count(1)


def incoming(text, user="1", group=None, **more):
    number = str(next(_ids))
    address = Address(platform="telegram", chat=group or user, group=bool(group))
    fields = {"key": number, "message_id": number, "name": f"P{user}", "at": datetime.now(UTC)}
    return Incoming(address=address, user=user, text=text, **fields | more)


class Wire(Platform):
    """A platform that keeps what is sent, and raises each of ``failures`` in turn."""

    name = "telegram"
    abilities = Abilities(max_length=4096)

    def __init__(self):
        self.sent, self.keys, self.failures = [], [], deque()

    async def send(self, address, bubble, key):
        self.keys.append(key)
        if self.failures:
            raise self.failures.popleft()
        self.sent.append((address.chat, bubble))
        return f"m{len(self.sent)}"

    async def typing(self, address):
        pass

    async def fetch(self, attachment, max_bytes):
        raise AssertionError("this platform has no files")

    def texts(self, chat="1"):
        return [bubble.text for to, bubble in self.sent if to == chat]


@contextlib.asynccontextmanager
async def running(folder, wire, make=Engine, **settings):
    config = Config(data_dir=folder, **{**OFFLINE, "allow": "everyone", **settings})
    async with open_services(config, [wire]) as services:
        engine = make(services)
        await engine.start()
        try:
            yield engine
        finally:
            await engine.stop(0)


async def exchange(engine, *messages):
    await engine.reception.receive(messages)
    async with asyncio.timeout(60):
        await engine.idle()
