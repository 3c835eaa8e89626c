"""The real core and store on a virtual clock, driven as ``linger replay`` drives them."""

import contextlib
import functools
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from sqlmodel import select

from core.companion import open_companion
from core.config import Config
from core.delivery.local import local_message
from core.store.database import connect
from core.store.encryption import Cipher, new_secret, write_secret
from core.store.schema import migrate

START = datetime.fromisoformat("2027-03-10T12:00:00+00:00")
OFFLINE = {"local_model": "none", "encoder": "none", "timezone": "UTC"}


@functools.cache
def empty_database():
    """Running the migrations would be most of a short test's time, so they are run once."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "linger.db"
        engine = connect(f"sqlite:///{path}", Cipher("unused"))
        migrate(engine)
        engine.dispose()
        return path.read_bytes()


class Thing:
    """One thing said. Its record's fields (route, emotion, safety…) are attributes too."""

    def __init__(self, said):
        self.at, self.user, self.kind, self.messages = said.at, said.user, said.kind, said.messages
        self.bubbles, self.mood, self.record = said._bubbles, said._mood, said._record
        self.text = "\n".join(said.messages)
        self.json = said.as_json()

    def __getattr__(self, name):
        return getattr(self.record, name)

    def __repr__(self):
        return f"<{self.kind} to {self.user} at {self.at}: {self.text!r}>"


class Chat:
    def __init__(self, folder, start=START, **settings):
        self.folder, self.now = folder, start
        self.settings = {**OFFLINE, **settings}
        self.log = []  # every Thing, notices included
        self._stack = contextlib.AsyncExitStack()

    async def __aenter__(self):
        config = Config(data_dir=self.folder, **self.settings)
        if not config.database_url and not self.folder.exists():
            self.folder.mkdir(0o700, parents=True)
            (self.folder / "linger.db").write_bytes(empty_database())
            if not config.encryption_key:
                write_secret(self.folder / "encryption.key", new_secret())
        self.companion = await self._stack.enter_async_context(open_companion(config, self.now))
        self.engine, self.services = self.companion._engine, self.companion._services
        self.store = self.services.store
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def restart(self, down=timedelta(0), **settings):
        """Stop, stay down for a while, and start again. ``wait()`` gives what is said on waking."""
        await self._stack.aclose()
        self.now += down
        self.settings |= settings
        await self.__aenter__()

    async def send(self, text="", **who):
        """Everything said in answer. ``who`` is user, group or file."""
        return self._keep(await self.companion.say(text, at=self.now, **who))

    async def say(self, text="", **who):
        """The answer itself, without notices."""
        things = await self.send(text, **who)
        return next(thing for thing in things if thing.kind in ("reply", "command"))

    async def overhear(self, text, user, group="club", **fields):
        """Everything said after group talk that doesn't mention the bot."""
        message = local_message(text, self.now, user, group)
        message = message.model_copy(update={"addressed": False, **fields})
        await self.engine.reception.receive([message])
        return await self.wait()

    async def wait(self, until=None, **span):
        self.now = until or self.now + timedelta(**span)
        return self._keep(await self.companion.wait(self.now))

    async def rows(self, table):
        return await self.store.run(lambda session: session.exec(select(table)).all())

    def _keep(self, said):
        things = [Thing(each) for each in said]
        self.log += things
        return things
