"""What the loopback Telegram and Discord share, and a core that only remembers what it is told."""

import asyncio
import contextlib
import io
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from aiohttp import web
from PIL import Image

from bot.adapter import MenuEntry
from core.language.catalogue import Text
from core.values import LingerError

ANA, BEN, CHEN = 5_000_000_001, 5_000_000_002, 5_000_000_003  # too big for 32 bits, like real ids
TROLL, MEMBERS = 5_000_000_004, range(5_000_000_101, 5_000_000_121)
NAMES = {ANA: "Ana", BEN: "Ben", CHEN: "小陈", TROLL: "Trolly"}
NAMES |= {user: f"Member {user % 100}" for user in MEMBERS[2:]}  # The first two are both Sam.
MENU = (
    MenuEntry("help", Text("List the commands")),
    MenuEntry("timezone", Text("Set your time zone"), takes_text=True),
    MenuEntry("mood", Text("What is kept, and who sees it"), admin=True, takes_text=True),
)


def picture():
    file = io.BytesIO()
    Image.new("RGB", (64, 64), "orange").save(file, "PNG")
    return file.getvalue()


async def until(condition, seconds=20):
    """Wait until the condition gives something true, and return that."""
    async with asyncio.timeout(seconds):
        while not (result := condition()):  # noqa: ASYNC110 - Any state at all can be waited for.
            await asyncio.sleep(0.005)
    return result


@contextlib.asynccontextmanager
async def listening(adapter, reception, menu=MENU, admins=()):
    task = asyncio.create_task(adapter.listen(reception, menu, admins))
    try:
        yield task
    finally:
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task
        await adapter.close()


class Recorder:
    """A Reception. Like the real one, it ignores a key that it has stored."""

    def __init__(self):
        self.messages, self.ratings, self.moves = [], [], []
        self.reachable = {}
        self.refusing, self.refusals, self.refused = False, 0, []

    @property
    def texts(self):
        return [message.text for message in self.messages]

    async def next(self, count=1):
        await until(lambda: len(self.messages) >= count)
        return self.messages[count - 1]

    async def held_up(self, messages):
        self.refused += [message.text for message in messages]

    def caught_up(self, platform):
        pass

    async def receive(self, messages, *, more=False):
        await asyncio.sleep(0)
        if self.refusing:
            self.refusals += 1
            self.refused += [message.text for message in messages]
            raise LingerError("The disk is full.")
        for message in messages:
            if all((m.address, m.key) != (message.address, message.key) for m in self.messages):
                self.messages.append(message)

    async def set_reachable(self, address, reachable):
        self.reachable[address.chat] = reachable

    async def move(self, address, chat):
        self.moves.append((address.chat, chat))

    async def rate(self, address, message_id, user, rating):
        self.ratings.append((address.chat, message_id, user, rating))

    async def last_seen(self, platform):
        spoken = sorted((m for m in self.messages if m.message_id), key=lambda m: int(m.message_id))
        return {message.address: message.message_id for message in spoken}


@dataclass
class Sent:
    """A message that the bot got onto the platform."""

    id: int
    chat: int
    text: str
    raw: dict
    buttons: dict = field(default_factory=dict)  # label: what pressing it sends
    kind: str = "text"  # or picture, voice, document
    data: bytes = b""
    only_for: int | None = None  # the one person who can see it


class ChatServer:
    def __init__(self):
        self.sent = []
        self.typing = []
        self.reactions, self.takes_reactions = [], True  # the bot's own: (message, emoji)
        self.tells_of_members = True  # or else a question about one is refused
        self.drafts = []  # texts that were shown for a while
        self.refused = []  # the chat of each send that was turned down for good
        self.unlimited = False  # lifts the rate limits
        self.down = False
        self.deleted, self.muted, self.blocked = set(), set(), set()
        self._recent = defaultdict(deque)
        self.app = web.Application(client_max_size=60 << 20)

    async def __aenter__(self):
        self._runner = web.AppRunner(
            self.app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self.stop()

    async def stop(self):
        if self._runner.server:
            await self._runner.cleanup()

    def seen_in(self, chat):
        return [message for message in self.sent if message.chat == chat]

    def _wait_needed(self, bucket, count, seconds):
        """Take a place among ``count`` in ``seconds``, or say how long until there is one."""
        recent, now = self._recent[bucket], time.monotonic()
        while recent and recent[0] <= now - seconds:
            recent.popleft()
        if len(recent) >= count and not self.unlimited:
            return recent[0] + seconds - now
        recent.append(now)
        return 0
