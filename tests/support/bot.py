"""The real engine and store behind the platforms' real libraries."""

import asyncio
import contextlib

from sqlmodel import func, select

from bot.serving import MENU
from core.config import Config
from core.runtime.engine import Engine
from core.runtime.startup import open_services
from core.store.tables import Inbox, Message
from tests.support.chat import OFFLINE
from tests.support.chat_server import ANA, listening


class Bot:
    """Linger on loopback platforms. Ana is its admin, and anyone may talk to it."""

    def __init__(self, servers, model, folder, clock=None):
        self.servers, self.model, self.clock = servers, model, clock
        admins = ",".join(f"{server.name}:{ANA}" for server in servers)
        self.settings = {**OFFLINE, **model.settings, "reader": "local", "data_dir": folder}
        self.settings |= {"admins": admins, "allow": "everyone", "sends_per_second": 25}
        self._stack = contextlib.AsyncExitStack()

    async def start(self, **settings):
        enter = self._stack.enter_async_context
        adapters = [server.adapter(patience=10) for server in self.servers]
        config = Config(**self.settings | settings)
        services = await enter(open_services(config, adapters, self.clock))
        self.engine, self.store = Engine(services), services.store
        await self.engine.start()
        for adapter in adapters:
            await enter(listening(adapter, self.engine.reception, MENU, [str(ANA)]))
        self._stack.push_async_callback(self.engine.stop, 0)
        for server in self.servers:
            await server.ready()

    async def stop(self):
        await self._stack.aclose()

    def rows(self, table):
        with self.store.session() as session:
            return session.exec(select(table).order_by(table.id)).all()

    def history(self, role="person"):
        return [line.text for line in self.rows(Message) if line.role == role]

    async def settled(self, received):
        """Wait until so many messages have come in all told, and all is answered and sent."""

        def done():
            with self.store.session() as session:
                return session.exec(select(func.count()).where(Inbox.done)).one()

        async with asyncio.timeout(20):
            while done() < received:  # Each look takes the store's lock, so none is made mid-turn.
                await asyncio.sleep(0.005)
                await self.engine.idle()
        await self.engine.idle()


def texts(server, chat):
    return [sent.text for sent in server.seen_in(chat)]
