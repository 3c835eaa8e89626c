"""The Telegram adapter: logging in, and joining its receiving and sending halves."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress

import structlog
from telegram import Bot, ChatMember, User
from telegram.constants import ChatAction, FloodLimit, MessageLimit
from telegram.error import BadRequest, ChatMigrated, InvalidToken, RetryAfter, TelegramError

from bot.adapter import BackgroundTasks, MenuEntry, PlatformDown, Retry
from bot.telegram.errors import BAD_TOKEN, LOGGED_OUT, is_logged_out, outcome_of
from bot.telegram.incoming import Translator
from bot.telegram.intake import PRIVACY_MODE, TelegramIntake
from bot.telegram.menu import publish
from bot.telegram.outgoing import deliver, show_draft
from bot.telegram.polling import Poller
from bot.telegram.transport import Transport
from bot.telegram.webhook import Webhook, WebhookServer
from core.delivery.messages import Address, Attachment, Bubble
from core.delivery.platform import Abilities, FetchFailed, Membership, Reception, Undeliverable
from core.values import LingerError

log = structlog.get_logger()

API_URL = "https://api.telegram.org"
TYPING_SECONDS = 5.0


class Telegram:
    """A poll stays open for ``hold`` seconds, and any answer may be ``patience`` late."""

    name = "telegram"
    abilities = Abilities(
        max_length=int(MessageLimit.MAX_TEXT_LENGTH),
        link=lambda to: f"https://t.me/c/{to.chat.removeprefix('-100')}/{to.thread or 1}",
        voice=True,
        edits=True,
        typing_seconds=TYPING_SECONDS,
        sends_per_second=float(FloodLimit.MESSAGES_PER_SECOND),
        chat_interval=1 / FloodLimit.MESSAGES_PER_SECOND_PER_CHAT,
        group_interval=60 / FloodLimit.MESSAGES_PER_MINUTE_PER_GROUP,
        draft_interval=1.0,  # Groups have no drafts.
    )

    def __init__(
        self,
        token: str,
        *,
        api_url: str | None = None,
        webhook: Webhook | None = None,
        hold: int = 25,
        patience: float = 20.0,
    ) -> None:
        token = token.strip()
        if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
            raise LingerError(
                "TELEGRAM_BOT_TOKEN doesn't look like a token, which is digits, a colon and "
                "letters. Copy it again from @BotFather (/mybots, API Token)."
            )
        # Below this level the library logs the token and every message.
        logging.getLogger("telegram").setLevel(logging.WARNING)
        self._api_url = url = (api_url or API_URL).rstrip("/")
        self._calls, self._polls = Transport(patience), Transport(patience)
        self._bot = Bot(token, f"{url}/bot", f"{url}/file/bot", self._calls, self._polls)
        self._webhook, self._hold = webhook, hold
        self._tasks = BackgroundTasks()
        self._me: User | None = None
        self._reception: Reception | None = None
        self._receiver: Poller | WebhookServer | None = None
        self._retry = Retry.logging_in()

    async def connect(self) -> str:
        return (await self._log_in()).name

    async def _log_in(self) -> User:
        try:
            self._me = self._me or await self._bot.get_me()
        except InvalidToken as error:
            if self._api_url != API_URL and "unauthorized" not in error.message.lower():
                raise LingerError(
                    "No Bot API answers at TELEGRAM_API_URL. Give its address without /bot."
                ) from None
            raise LingerError(BAD_TOKEN) from None
        except TelegramError as error:
            if is_logged_out(error):
                raise PlatformDown(LOGGED_OUT) from None
            raise PlatformDown(
                f"Telegram can't be reached: {error.message}. "
                "Check the network, and HTTPS_PROXY if Telegram needs one here."
            ) from None
        return self._me

    async def listen(
        self, reception: Reception, menu: Sequence[MenuEntry], admins: Sequence[str]
    ) -> None:
        me = await self._retry(self._log_in)
        log.info("telegram connected", bot=me.name, webhook=self._webhook is not None)
        translator = Translator(me, {entry.name for entry in menu})
        self._reception = reception
        self._receiver = (
            WebhookServer(self._bot, self._webhook, check_every=self._hold)
            if self._webhook
            else Poller(self._bot, self._polls, self._hold)
        )
        self._tasks.start(publish(self._bot, menu, admins))
        try:
            await self._receiver.run(TelegramIntake(self._bot, translator, reception, self._tasks))
        except InvalidToken:
            raise LingerError(BAD_TOKEN) from None
        finally:
            await self._tasks.cancel()

    def unheard(self) -> str | None:
        return PRIVACY_MODE if self._me and not self._me.can_read_all_group_messages else None

    def problem(self) -> str | None:
        return self._retry.problem or (self._receiver.problem() if self._receiver else None)

    async def send(self, address: Address, bubble: Bubble, key: str) -> str:
        try:
            try:
                sent = await deliver(self._bot, address, bubble)
            except ChatMigrated as moved:
                chat = str(moved.new_chat_id)
                sent = await deliver(
                    self._bot,
                    address.model_copy(update={"chat": chat}),
                    bubble.model_copy(update={"reply_to": "", "replaces": (), "removes": ()}),
                )
                if self._reception:
                    with suppress(LingerError):  # The next send is told of the move again.
                        await self._reception.move(address, chat)
        except TelegramError as error:
            raise outcome_of(error) from None
        return sent

    async def react(self, address: Address, message_id: str, emoji: str) -> bool:
        plain = emoji.removesuffix("\N{VARIATION SELECTOR-16}")  # as Telegram's list has them
        try:
            return await self._bot.set_message_reaction(address.chat, int(message_id), plain)
        except TelegramError:
            return False

    async def draft(self, address: Address, bubble: Bubble, key: str) -> str:
        try:
            await show_draft(self._bot, address, bubble, key)
        except RetryAfter as error:
            raise outcome_of(error) from None
        except TelegramError as error:
            raise Undeliverable(error.message) from None
        return ""

    async def withdraw(self, address: Address, message_id: str) -> None:
        """A draft goes by itself, with the next message or after half a minute."""

    async def typing(self, address: Address) -> None:
        thread = int(address.thread) if address.thread else None
        with suppress(TelegramError):
            await self._bot.send_chat_action(
                address.chat, ChatAction.TYPING, thread, read_timeout=TYPING_SECONDS
            )

    async def membership(self, community: str, user: str) -> Membership | None:
        if user == community:  # Only its admins can write as the group itself.
            return Membership(moderator=True)
        try:
            member = await self._bot.get_chat_member(community, int(user))
        except BadRequest:  # They aren't in the group, or are a channel.
            return Membership()
        except TelegramError:
            return None
        return Membership(moderator=member.status in (ChatMember.OWNER, ChatMember.ADMINISTRATOR))

    async def fetch(self, attachment: Attachment, max_bytes: int) -> bytes:
        if (attachment.size or 0) > max_bytes:
            raise FetchFailed("The file is too big.", too_big=True)
        try:
            file = await self._bot.get_file(attachment.ref)
        except TelegramError as error:
            too_big = isinstance(error, BadRequest) and "too big" in error.message
            raise FetchFailed(f"Telegram said: {error.message}.", too_big=too_big) from None
        except (TypeError, AttributeError):
            raise FetchFailed("This Bot API server offers no files.") from None
        if not (file.file_path or "").startswith(self._bot.base_file_url):
            raise FetchFailed("The Bot API server offers no download. Run it without --local.")
        return await self._calls.download(str(file.file_path), max_bytes)

    async def close(self) -> None:
        await self._tasks.cancel()
        await self._calls.shutdown()
        await self._polls.shutdown()
