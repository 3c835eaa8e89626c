"""One bubble, as a call to the Bot API."""

import zlib
from contextlib import suppress
from typing import Any

from telegram import (
    Bot,
    InlineKeyboardButton,
    InlineKeyboardMarkup,
    InputFile,
    Message,
    MessageEntity,
    ReplyParameters,
)
from telegram.constants import MessageLimit
from telegram.error import BadRequest, TelegramError

from bot.telegram.formatting import to_entities
from core.delivery.messages import Address, Bubble, Button, File
from core.delivery.split import length

DRAFT_SECONDS = 3.0  # The reply waits for a draft that is on its way.
ROW_WIDTH = 30  # characters of labels that fit side by side on a phone
# A preview would have Telegram fetch any address that a model was talked into writing. As plain
# data, because the library's object for it is costly to serialise on every send.
_NO_PREVIEW = {"link_preview_options": {"is_disabled": True}}
_MARKUP_REFUSED = ("entit", "url")
_MEDIA_REFUSED = ("voice_messages_forbidden", "photo_", "image_process_failed")


async def deliver(bot: Bot, address: Address, bubble: Bubble) -> str:
    """It takes the place of any messages that it replaces: by an edit, where one is possible."""
    sent = await _edit(bot, address, bubble) if bubble.replaces and not bubble.file else None
    sent = sent or str((await _post(bot, address, bubble)).id)
    for message_id in (*bubble.replaces, *bubble.removes):
        if message_id != sent:
            with suppress(TelegramError):
                await bot.delete_message(address.chat, int(message_id))
    return sent


async def _edit(bot: Bot, address: Address, bubble: Bubble) -> str | None:
    """None if the message has been deleted, or isn't text."""
    text, entities = to_entities(bubble.text) if bubble.markdown else (bubble.text, [])
    try:
        await bot.edit_message_text(
            text,
            address.chat,
            int(bubble.replaces[0]),
            entities=entities or None,
            reply_markup=_keyboard(bubble.buttons),
            api_kwargs=_NO_PREVIEW,
        )
    except BadRequest as error:
        if "not modified" not in error.message.lower():
            return None
    return bubble.replaces[0]


async def _post(bot: Bot, address: Address, bubble: Bubble) -> Message:
    """When a private chat's topic has gone, the person is still there to be told."""
    try:
        return await _deliver(bot, address, bubble)
    except BadRequest as error:
        if address.group or not address.thread or "thread not found" not in error.message.lower():
            raise
    return await _deliver(bot, address.model_copy(update={"thread": ""}), bubble)


async def show_draft(bot: Bot, address: Address, bubble: Bubble, key: str) -> None:
    text, entities = to_entities(bubble.text)
    await bot.send_message_draft(
        int(address.chat),
        zlib.crc32(key.encode()) // 2 or 1,  # positive, and within 32 bits
        text,
        int(address.thread) if address.thread else None,
        entities=entities or None,
        read_timeout=DRAFT_SECONDS,
    )


async def _deliver(bot: Bot, address: Address, bubble: Bubble) -> Message:
    text, entities = to_entities(bubble.text) if bubble.markdown else (bubble.text, [])
    options: dict[str, Any] = {
        "chat_id": address.chat,
        "message_thread_id": int(address.thread) if address.thread else None,
    }
    if bubble.reply_to:
        options["reply_parameters"] = ReplyParameters(
            int(bubble.reply_to), allow_sending_without_reply=True
        )
    file = bubble.file
    if file and length(text) > MessageLimit.CAPTION_LENGTH:
        await _send_file(bot, file, "", [], options)
        file = None
    options["reply_markup"] = _keyboard(bubble.buttons)
    try:
        return await _send(bot, file, text, entities, options)
    except BadRequest as error:
        if not (entities and any(sign in error.message.lower() for sign in _MARKUP_REFUSED)):
            raise
    return await _send(bot, file, bubble.text, [], options)


async def _send(
    bot: Bot, file: File | None, text: str, entities: list[MessageEntity], options: dict[str, Any]
) -> Message:
    if file:
        return await _send_file(bot, file, text, entities, options)
    return await bot.send_message(
        text=text, entities=entities or None, api_kwargs=_NO_PREVIEW, **options
    )


async def _send_file(
    bot: Bot, file: File, text: str, entities: list[MessageEntity], options: dict[str, Any]
) -> Message:
    upload = InputFile(file.data, filename=file.name)
    options = {**options, "caption": text or None, "caption_entities": entities or None}
    try:
        if file.kind == "voice":
            return await bot.send_voice(voice=upload, duration=round(file.seconds), **options)
        if file.kind == "picture":
            return await bot.send_photo(photo=upload, **options)
    except BadRequest as error:
        if not any(sign in error.message.lower() for sign in _MEDIA_REFUSED):
            raise
    return await bot.send_document(document=upload, **options)


def _keyboard(buttons: tuple[Button, ...]) -> InlineKeyboardMarkup | None:
    rows: list[list[InlineKeyboardButton]] = []
    width = ROW_WIDTH
    for button in buttons:
        needed = max(6, sum(1 if character.isascii() else 2 for character in button.label))
        if width + needed > ROW_WIDTH:
            rows.append([])
            width = 0
        rows[-1].append(InlineKeyboardButton(button.label, callback_data=button.command))
        width += needed
    return InlineKeyboardMarkup(rows) if rows else None
