"""Receiving by webhook. Telegram hears 200 only once the update is stored."""

import asyncio
import hmac
import re
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import structlog
from telegram import Bot
from telegram.error import BadRequest, InvalidToken, TelegramError

from bot.telegram.intake import UPDATE_KINDS, TelegramIntake
from core.backoff import Backoff
from core.values import LingerError

if TYPE_CHECKING:
    from aiohttp import web

log = structlog.get_logger()

SECRET_HEADER = "X-Telegram-Bot-Api-Secret-Token"
MAX_UPDATE_BYTES = 1 << 20
HELD_UP_SECONDS = 60


@dataclass(frozen=True)
class Webhook:
    url: str  # where Telegram posts; a reverse proxy passes that on to host and port
    secret: str = field(repr=False)
    host: str = "127.0.0.1"
    port: int = 8443

    def __post_init__(self) -> None:
        if urlsplit(self.url).scheme not in ("http", "https"):
            raise LingerError("The Telegram webhook's address must start with https://.")
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,256}", self.secret):
            raise LingerError(
                "The Telegram webhook's secret must be 1 to 256 of A-Z, a-z, 0-9, _ and -. "
                "Make one with: openssl rand -hex 32"
            )


class WebhookServer:
    def __init__(self, bot: Bot, webhook: Webhook, check_every: float) -> None:
        self._bot, self._webhook, self._check_every = bot, webhook, check_every
        self._delivery_problem: str | None = None
        self._store_problem: str | None = None

    def problem(self) -> str | None:
        return self._store_problem or self._delivery_problem

    async def run(self, intake: TelegramIntake) -> None:
        from aiohttp import web  # Polling, the default, starts sooner without it.

        from bot.listening import listening

        async def handle(request: web.Request) -> web.Response:
            return web.Response(status=await self._accept(request, intake))

        app = web.Application(client_max_size=MAX_UPDATE_BYTES)
        app.router.add_post("/{path:.*}", handle)  # A proxy may rewrite the path.
        fix = "Choose another port for the Telegram webhook."
        async with listening(app, self._webhook.host, self._webhook.port, fix):
            await self._register()
            while True:
                await asyncio.sleep(self._check_every)
                await self._check()

    async def _accept(self, request: "web.Request", intake: TelegramIntake) -> int:
        offered = request.headers.get(SECRET_HEADER, "").encode(errors="replace")
        if not hmac.compare_digest(offered, self._webhook.secret.encode()):
            return 403
        try:
            update = await request.json()
        except (ValueError, LookupError, RecursionError):
            return 400
        if not isinstance(update, dict):
            return 400
        try:
            await intake.take([update], more=_was_held_up(update))
        except LingerError as error:
            self._store_problem = f"Incoming messages can't be stored: {error}"
            log.error("messages not stored", cause=str(error))
            return 503
        self._store_problem = None
        return 200

    async def _register(self) -> None:
        backoff = Backoff()
        while True:
            try:
                await self._bot.set_webhook(
                    self._webhook.url,
                    secret_token=self._webhook.secret,
                    allowed_updates=UPDATE_KINDS,
                )
            except InvalidToken:
                raise
            except TelegramError as error:
                if isinstance(error, BadRequest) and "resolve host" not in error.message.lower():
                    raise LingerError(
                        f"Telegram refused the webhook ({error.message}). "
                        "It needs a public https address on port 443, 80, 88 or 8443."
                    ) from None
                self._delivery_problem = f"The Telegram webhook isn't set yet: {error.message}."
                await backoff.wait()
            else:
                self._delivery_problem = None
                return

    async def _check(self) -> None:
        """Silence looks the same as a broken proxy from here, so ask Telegram which it is."""
        problem = None
        try:
            info = await self._bot.get_webhook_info()
        except TelegramError as error:
            problem = f"Telegram can't be reached: {error.message}."
        else:
            if info.url != self._webhook.url:
                problem = (
                    "Another program has taken this token's webhook. Stop it, and restart Linger."
                )
            elif info.pending_update_count and info.last_error_date:
                problem = (
                    f"Telegram can't deliver to the webhook ({info.last_error_message}). "
                    "Check the address, its certificate and the reverse proxy."
                )
        if problem and problem != self._delivery_problem:
            log.error("telegram webhook failing", cause=problem)
        self._delivery_problem = problem


def _was_held_up(update: dict[str, Any]) -> bool:
    """Updates come one at a time here, so only their age shows that they are part of a backlog."""
    match update:
        case {"message": {"date": int(date)}}:
            return date < time.time() - HELD_UP_SECONDS
    return False
