"""One bubble, as calls to Discord's API.

These use the library's HTTP client, for its rate limits, but not ``Messageable.send``: that can't
send a voice message, or answer an interaction that another process received.
"""

import base64
import hashlib
import io
import json
from contextlib import suppress
from typing import Any

import discord
from discord.http import Route

from bot.discord.errors import (
    CANNOT_REPLY,
    EXPIRED_INTERACTION,
    FAILURES,
    is_refusal,
    outcome_of,
)
from bot.discord.formatting import to_messages
from bot.discord.interactions import Ticket
from core.delivery.messages import Address, Bubble, Button, File
from core.delivery.platform import Undeliverable

Payload = dict[str, Any]

NO_PREVIEWS, EPHEMERAL, LOADING, VOICE = 1 << 2, 1 << 6, 1 << 7, 1 << 13
ROW_BUTTONS, MAX_BUTTONS, MAX_LABEL, MAX_WAVEFORM = 5, 25, 80, 256
_WEBHOOK = "/webhooks/{webhook_id}/{webhook_token}"
_ORIGINAL = f"{_WEBHOOK}/messages/@original"


async def deliver(client: discord.Client, address: Address, bubble: Bubble, key: str) -> str:
    ticket = Ticket.parse(bubble.private_token) if bubble.private_token else None
    sent, drafts = "", list(bubble.replaces)
    for index, (payload, file) in enumerate(_messages(bubble)):
        if drafts and not file and (sent := await _edit(client, address, drafts[0], payload)):
            del drafts[0]
            continue
        if ticket and (sent := await _answer(client, ticket, payload, file)):
            continue
        # An answer meant for one person goes to them alone, even once its interaction has expired.
        chat = f"@{ticket.user}" if ticket and address.group else address.chat
        if bubble.reply_to and not index and not ticket:
            payload["message_reference"] = _reference(bubble)
        try:
            sent = await _post(client, chat, payload | _once(chat, key, index), file)
        except FAILURES as error:
            outcome = outcome_of(error, repeatable=True, text_only=file is None)
            if isinstance(outcome, Undeliverable) and chat != address.chat:
                outcome.gone = False  # One member's closed inbox says nothing of the channel.
            raise outcome from None
    if not sent:
        raise Undeliverable("the message is empty")
    for spare in (*drafts, *bubble.removes):
        with suppress(*FAILURES):
            await client.http.delete_message(address.chat, spare)
    return sent


async def show_draft(client: discord.Client, address: Address, bubble: Bubble, key: str) -> str:
    """Post a draft, or edit the message that holds it. It never grows into a second message."""
    payload = _messages(bubble)[0][0]
    if bubble.replaces:
        if edited := await _edit(client, address, bubble.replaces[0], payload):
            return edited
        raise Undeliverable("the draft was deleted")
    if bubble.reply_to:
        payload["message_reference"] = _reference(bubble)
    try:
        return await _post(client, address.chat, payload | _once(address.chat, key, 0), None)
    except FAILURES as error:
        raise outcome_of(error, repeatable=True, text_only=True) from None


async def _edit(client: discord.Client, address: Address, message_id: str, payload: Payload) -> str:
    """The message's id, or "" if it has been deleted or can't be edited, as a voice message."""
    route = Route(
        "PATCH",
        "/channels/{channel_id}/messages/{message_id}",
        channel_id=address.chat,
        message_id=message_id,
    )
    try:
        return await _request(client, route, {"components": [], **payload}, None)
    except FAILURES as error:
        if is_refusal(error):
            return ""
        raise outcome_of(error, repeatable=True, text_only=True) from None


def _reference(bubble: Bubble) -> Payload:
    return {"message_id": bubble.reply_to, "fail_if_not_exists": False}


def _once(chat: str, key: str, index: int) -> Payload:
    """With these, Discord answers a second copy with the first."""
    nonce = hashlib.blake2b(f"{chat} {key} {index}".encode(), digest_size=12).hexdigest()
    return {"nonce": nonce, "enforce_nonce": True}


def _messages(bubble: Bubble) -> list[tuple[Payload, File | None]]:
    texts = to_messages(bubble.text, markdown=bubble.markdown)
    files: list[File | None] = [bubble.file] if bubble.file else []
    if bubble.file and (bubble.file.kind == "voice" or not texts):
        texts.insert(0, "")  # A voice message can carry nothing else.
    files += [None] * (len(texts) - len(files))
    payloads: list[Payload] = [
        {
            "content": text,
            "flags": NO_PREVIEWS,
            "allowed_mentions": {"parse": [], "replied_user": False},
        }
        for text in texts
    ]
    if payloads and bubble.buttons:
        payloads[-1]["components"] = _rows(bubble.buttons)
    return list(zip(payloads, files, strict=True))


def _rows(buttons: tuple[Button, ...]) -> list[Payload]:
    components = [
        {
            "type": discord.ComponentType.button.value,
            "style": discord.ButtonStyle.secondary.value,
            "label": button.label[:MAX_LABEL],
            "custom_id": f"{place}:{button.command}",
        }
        for place, button in enumerate(buttons[:MAX_BUTTONS])
    ]
    return [
        {
            "type": discord.ComponentType.action_row.value,
            "components": components[first : first + ROW_BUTTONS],
        }
        for first in range(0, len(components), ROW_BUTTONS)
    ]


async def _answer(
    client: discord.Client, ticket: Ticket, payload: Payload, file: File | None
) -> str:
    """The id of the answer to an interaction, or "" if that has expired.

    The first answer to a command replaces its "thinking…", and the rest are follow-ups.
    """
    hook: Payload = {"webhook_id": client.application_id, "webhook_token": ticket.token}
    if await _is_thinking(client, Route("GET", _ORIGINAL, **hook)):
        route = Route("PATCH", _ORIGINAL, **hook)
    else:
        route = Route("POST", _WEBHOOK, **hook)
        payload = {**payload, "flags": payload["flags"] | (EPHEMERAL if ticket.hidden else 0)}
    try:
        return await _request(client, route, payload, file)
    except FAILURES as error:
        if isinstance(error, discord.HTTPException) and error.code in EXPIRED_INTERACTION:
            return ""
        raise outcome_of(error, repeatable=False, text_only=file is None) from None


async def _is_thinking(client: discord.Client, original: Route) -> bool:
    """Only Discord knows, since another process may have sent the first answer."""
    try:
        return bool((await client.http.request(original)).get("flags", 0) & LOADING)
    except FAILURES as error:
        if is_refusal(error) or getattr(error, "code", None) in EXPIRED_INTERACTION:
            return False
        raise outcome_of(error, repeatable=True, text_only=True) from None


async def _post(client: discord.Client, chat: str, payload: Payload, file: File | None) -> str:
    if chat.startswith("@"):
        chat = str((await client.http.start_private_message(chat[1:]))["id"])
    route = Route("POST", "/channels/{channel_id}/messages", channel_id=chat)
    if file and file.kind == "voice" and "components" not in payload:
        try:
            return await _request(client, route, {**payload, "flags": VOICE}, file)
        except discord.HTTPException as error:
            if not is_refusal(error):  # Where voice messages are barred, the sound goes as a file.
                raise
    try:
        return await _request(client, route, payload, file)
    except discord.HTTPException as error:
        if error.code != CANNOT_REPLY:
            raise
    del payload["message_reference"]
    return await _request(client, route, payload, file)


async def _request(
    client: discord.Client, route: Route, payload: Payload, file: File | None
) -> str:
    if file is None:
        return str((await client.http.request(route, json=payload))["id"])
    attachment: Payload = {"id": 0, "filename": file.name}
    if payload["flags"] & VOICE:
        attachment["duration_secs"] = file.seconds
        attachment["waveform"] = base64.b64encode(file.waveform[:MAX_WAVEFORM] or b"\x80").decode()
    upload = discord.File(io.BytesIO(file.data), file.name)
    form: list[Payload] = [
        {"name": "payload_json", "value": json.dumps({**payload, "attachments": [attachment]})},
        {
            "name": "files[0]",
            "value": upload.fp,
            "filename": file.name,
            "content_type": "audio/ogg" if file.kind == "voice" else "application/octet-stream",
        },
    ]
    try:
        return str((await client.http.request(route, files=[upload], form=form))["id"])
    finally:
        upload.close()
