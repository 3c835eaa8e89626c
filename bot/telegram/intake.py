"""Hands updates to the core, however they came. Returning means that they are stored."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import structlog
from telegram import (
    Bot,
    CallbackQuery,
    Chat,
    ChatMember,
    ChatMemberRestricted,
    ChatMemberUpdated,
    MessageReactionUpdated,
    ReactionTypeEmoji,
    Update,
)
from telegram.error import TelegramError

from bot.adapter import BackgroundTasks, rating_of
from bot.telegram.incoming import Translator, address_of
from core.delivery.messages import Incoming
from core.delivery.platform import Reception
from core.failures import describe
from core.turn.buttons import is_stamped

log = structlog.get_logger()

UPDATE_KINDS = ("message", "edited_message", "callback_query", "my_chat_member", "message_reaction")
_ESSENTIALS = frozenset(
    {"message_id", "date", "edit_date", "chat", "from", "sender_chat", "text", "caption"}
    | {"message_thread_id", "is_topic_message", "forward_origin", "is_automatic_forward"}
)
PRIVACY_MODE = (
    "In groups the bot hears little but commands and replies. To let it hear its name and "
    "follow-ups, or join in, send /setprivacy to @BotFather, choose Disable, and add the bot to "
    "the group again. Or make it an admin there."
)


class TelegramIntake:
    def __init__(
        self, bot: Bot, translator: Translator, reception: Reception, tasks: BackgroundTasks
    ) -> None:
        self._bot, self._translator = bot, translator
        self._reception, self._tasks = reception, tasks

    async def take(self, updates: Sequence[dict[str, Any]], *, more: bool = False) -> None:
        """Messages in a row are stored together. Taking the same updates again does no harm.

        ``more`` says that they are part of a backlog, which is stored before it is answered.
        """
        messages: list[Incoming] = []
        presses = []
        for raw in updates:
            try:
                update, message = self._read(raw)
            except Exception as error:  # noqa: BLE001 - One odd update must not hold up the rest.
                log.error("telegram update unreadable", **describe(error))
                continue
            if update.callback_query:
                presses.append(update.callback_query)
            if message:
                messages.append(message)
                continue
            if messages:
                await self._reception.receive(messages, more=True)
                messages = []
            await self._note(update)
        if messages:
            await self._reception.receive(messages, more=more)
        elif not more:
            self._reception.caught_up("telegram")
        for press in presses:
            self._tasks.start(self._acknowledge(press))

    def _read(self, raw: dict[str, Any]) -> tuple[Update, Incoming | None]:
        """Telegram's objects change before the library does. The words must outlive that."""
        try:
            update = Update.de_json(raw, self._bot)
            return update, self._translate(update)
        except (TypeError, LookupError, AttributeError, ValueError) as error:
            kind = "message" if "message" in raw else "edited_message"
            if kind not in raw:
                raise
            log.warning("telegram update read in part", **describe(error))
        bare = {field: value for field, value in raw[kind].items() if field in _ESSENTIALS}
        update = Update.de_json({"update_id": raw["update_id"], kind: bare}, self._bot)
        return update, self._translate(update)

    def _translate(self, update: Update) -> Incoming | None:
        if update.message:
            return self._translator.message(update.message)
        if update.edited_message:
            return self._translator.message(update.edited_message, edit=update.update_id)
        if update.callback_query:
            return self._translator.press(update.callback_query)
        return None

    async def _note(self, update: Update) -> None:
        if update.message and (new_id := update.message.migrate_to_chat_id):
            await self._reception.move(address_of(update.message.chat), str(new_id))
        elif update.message and (old_id := update.message.migrate_from_chat_id):
            old = address_of(Chat(old_id, Chat.GROUP))
            await self._reception.move(old, str(update.message.chat.id))
        elif update.my_chat_member:
            await self._membership(update.my_chat_member)
        elif update.message_reaction:
            await self._reaction(update.message_reaction)

    async def _membership(self, change: ChatMemberUpdated) -> None:
        member = change.new_chat_member
        reachable = member.status not in (ChatMember.LEFT, ChatMember.BANNED)
        if isinstance(member, ChatMemberRestricted):
            reachable = member.is_member and member.can_send_messages
        address = address_of(change.chat)
        ordinary_member = address.group and member.status == ChatMember.MEMBER
        if ordinary_member and not self._bot.can_read_all_group_messages:
            log.warning("telegram privacy mode", fix=PRIVACY_MODE)
        await self._reception.set_reachable(address, reachable)

    async def _reaction(self, change: MessageReactionUpdated) -> None:
        before, after = (
            sum(rating_of(one.emoji) for one in reactions if isinstance(one, ReactionTypeEmoji))
            for reactions in (change.old_reaction, change.new_reaction)
        )
        if change.user and before != after:
            await self._reception.rate(
                address_of(change.chat),
                str(change.message_id),
                str(change.user.id),
                (after > 0) - (after < 0),
            )

    async def _acknowledge(self, press: CallbackQuery) -> None:
        """Stop the button's spinner. In private, take the buttons away: the choice is made."""
        with suppress(TelegramError):
            await press.answer()
        in_private = press.message and press.message.chat.type == Chat.PRIVATE
        if press.message and in_private and not is_stamped(press.data or ""):
            with suppress(TelegramError):
                await self._bot.edit_message_reply_markup(
                    press.message.chat.id, press.message.message_id
                )
