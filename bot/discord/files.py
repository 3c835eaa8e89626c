"""Downloading attachments, among them the one that is really a long message."""

import asyncio

import discord
import structlog

from bot.discord.errors import FAILURES
from core.delivery.messages import Attachment, Incoming
from core.delivery.platform import FetchFailed
from core.language.decoding import decode

log = structlog.get_logger()

LONG_MESSAGE, LONG_MESSAGE_BYTES, LONG_MESSAGE_SECONDS = "message.txt", 200_000, 15.0


async def download(client: discord.Client, ref: str) -> bytes:
    url, *holder = ref.split()
    try:
        return await client.http.get_from_cdn(url)
    except (discord.NotFound, discord.Forbidden):
        if not holder:
            raise
    channel, message_id, file_id = map(int, holder)
    message = await client.get_partial_messageable(channel).fetch_message(message_id)
    sources: list[discord.Message | discord.MessageSnapshot] = [message, *message.message_snapshots]
    for file in (file for source in sources for file in source.attachments):
        if file.id == file_id:
            return await file.read()
    raise FetchFailed("The file has been deleted.")


async def in_full(client: discord.Client, said: Incoming) -> Incoming:
    """Discord's app sends text past its limit as a file. This makes it the message again.

    One that can't be read stays a file, so the person is told that it wasn't.
    """
    file = next(filter(_is_long_message, said.attachments), None)
    if file is None or said.text.startswith("/"):  # A command's file is the command's to read.
        return said
    # Shielded, since a request cancelled during a global rate limit would block all later ones.
    reading = asyncio.create_task(download(client, file.ref))
    reading.add_done_callback(lambda done: done.cancelled() or done.exception())
    try:
        data = await asyncio.wait_for(asyncio.shield(reading), LONG_MESSAGE_SECONDS)
        words = decode(data)
    except (*FAILURES, FetchFailed, UnicodeError) as error:
        log.warning("discord long message not read", error=type(error).__name__)
        return said
    if not words.strip():
        return said
    others = tuple(one for one in said.attachments if one is not file)
    return said.model_copy(update={"text": f"{said.text}\n{words}".strip(), "attachments": others})


def _is_long_message(file: Attachment) -> bool:
    return file.name == LONG_MESSAGE and (file.size or 0) <= LONG_MESSAGE_BYTES
