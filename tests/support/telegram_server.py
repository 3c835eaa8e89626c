"""A loopback Bot API that keeps Telegram's documented limits and gives its errors."""

import asyncio
import contextlib
import itertools
import json
import math
import re
import time
from collections import Counter

from aiohttp import web
from telegram.constants import ReactionEmoji

from bot.telegram import Telegram
from core.delivery.messages import Address
from core.delivery.split import length
from tests.support.chat_server import NAMES, ChatServer, Sent, picture, until

TOKEN = "4200:loopback-SECRET"
ME = {"id": 4200, "is_bot": True, "first_name": "Mira", "username": "mira_bot"}
DOWNLOAD_LIMIT = 20 << 20
_MEDIA = {"sendPhoto": "photo", "sendVoice": "voice", "sendDocument": "document"}
_JSON_FIELDS = ("caption_entities", "reply_markup", "reply_parameters", "allowed_updates")


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        if parameters:
            self.body["parameters"] = parameters


def bad(description):
    return Refusal(400, f"Bad Request: {description}")


def person(user, language="en"):
    name = NAMES.get(user, "Sam")
    return {"id": user, "is_bot": False, "first_name": name, "language_code": language} | {
        "username": f"u{user}"
    }


def chat_of(chat):
    return {"id": chat} | (
        {"type": "private"}
        if chat > 0
        else {
            "type": "supergroup",
            "title": "Club" if chat == TelegramServer.group else "Elsewhere",
        }
    )


class TelegramServer(ChatServer):
    name, token, group, mention = "telegram", TOKEN, -1001234567890, "@mira_bot"
    elsewhere, community = -1009, group  # another group, and what ALLOW calls this one

    def __init__(self):
        super().__init__()
        self.pending = []  # updates that no poll has confirmed
        self.calls = Counter()
        self.moderators = set()  # of ``group``
        self.menus, self.files, self.migrated = {}, {}, {}
        self.webhook, self.webhook_info = {}, {}
        self.answered, self.cleared = [], []
        self.faults = []  # for the next sends: a Refusal, or "hang" after accepting
        self.hanging_polls = 0
        self.deleted_topics = set()
        self.firewalled = self.logged_out = False
        self.update_ids, self._message_ids = itertools.count(41), itertools.count(1)
        self._messages, self._kinds = {}, ["message", "edited_message", "callback_query"]
        self._news = asyncio.Event()
        self._poll = None
        self.app.router.add_post("/bot{token}/{method}", self._handle)
        self.app.router.add_get(f"/file/bot{TOKEN}/{{file}}", self._download)

    def adapter(self, token=TOKEN, **options):
        return Telegram(token, api_url=self.url, **options)

    async def ready(self):
        await until(lambda: self.calls["getUpdates"])

    def private(self, user):
        return user

    def address(self, chat, thread=""):
        return Address(platform="telegram", chat=str(chat), thread=thread, group=chat < 0)

    # What people do

    def restart_ids(self):
        """As for a new bot, or a group that has become a supergroup."""
        self._message_ids = itertools.count(1)

    def push(self, **update):
        self.pending.append({"update_id": next(self.update_ids), **update})
        self._news.set()

    def message(self, sender, chat, **content):
        number = next(self._message_ids)
        self._messages[number] = {
            "message_id": number,
            "date": int(time.time()),
            "chat": chat_of(chat),
            "from": sender,
            **content,
        }
        return self._messages[number]

    def say(self, user, text=None, chat=None, reply_to=None, **content):
        if text is not None:
            content["text"] = text
        if reply_to:
            content["reply_to_message"] = self._messages[reply_to]
        message = self.message(person(user), chat or user, **content)
        self.push(message=message)
        return message["message_id"]

    def command(self, user, text, chat=None, picked=None, **content):
        """``picked`` is mentioned by name after the command's first word."""
        if picked:
            name, _, rest = text.partition(" ")
            shown = person(picked)["first_name"]
            text = f"{name} {shown} {rest}".strip()
            where = {"offset": len(name) + 1, "length": length(shown)}
            content["entities"] = [{"type": "text_mention", "user": person(picked), **where}]
        return self.say(user, text, chat, **content)

    def tag(self, user):
        return f"@u{user}"

    def upload(self, data, **fields):
        name = f"file{len(self.files)}"
        self.files[name] = data
        return {"file_id": name, "file_unique_id": name, "file_size": len(data), **fields}

    def send_file(self, user, name, data, mime_type):
        return self.say(user, document=self.upload(data, file_name=name, mime_type=mime_type))

    def send_sticker(self, user):
        shape = {"width": 512, "height": 512, "is_animated": False, "is_video": False}
        return self.say(user, sticker=self.upload(picture(), emoji="🥲", type="regular", **shape))

    def forward(self, user, text):
        origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Someone"}
        return self.say(user, text, forward_origin=origin)

    def other_bot_says(self, text, chat):
        sender = {"id": 77, "is_bot": True, "first_name": "Dice", "username": "dice_bot"}
        self.push(message=self.message(sender, chat, text=text))

    def edit(self, number, text):
        """An empty text is a caption that was taken away."""
        message = {**self._messages[number], "edit_date": int(time.time()), "text": text}
        self.push(edited_message={key: value for key, value in message.items() if value != ""})

    def press(self, user, sent, label):
        query = {"id": f"q{next(self._message_ids)}", "from": person(user), "chat_instance": "1"}
        self.push(
            callback_query={
                **query,
                "data": sent.buttons[label],
                "message": self._messages[sent.id],
            }
        )

    def react(self, user, sent, emoji, *, remove=False):
        reaction = [{"type": "emoji", "emoji": emoji}]
        self.push(
            message_reaction={
                "chat": chat_of(sent.chat),
                "message_id": sent.id,
                "user": person(user),
                "date": int(time.time()),
                "old_reaction": reaction if remove else [],
                "new_reaction": [] if remove else reaction,
            }
        )

    def set_status(self, user, chat, status, **fields):
        change = {"chat": chat_of(chat), "from": person(user), "date": int(time.time())}
        change["old_chat_member"] = {"status": "member", "user": ME}
        change["new_chat_member"] = {"status": status, "user": ME, "until_date": 0, **fields}
        self.push(my_chat_member=change)

    # The Bot API

    async def _handle(self, request):
        if self.down:
            return web.Response(status=502, text=f"<h1>Bad Gateway</h1>{request.path}")
        if self.firewalled:
            return web.Response(status=403, text=f"<h1>Access denied</h1>{request.path}")
        try:
            if self.logged_out:
                raise Refusal(400, "Logged out")
            if request.match_info["token"] != self.token:
                raise Refusal(401, "Unauthorized")
            if request.content_type == "application/json":
                params = await request.json()
            else:
                params = {**request.query, **await request.post()}
                params |= {key: json.loads(params[key]) for key in _JSON_FIELDS if key in params}
            method = request.match_info["method"]
            self.calls[method] += 1
            return web.json_response({"ok": True, "result": await self._call(method, params)})
        except Refusal as refusal:
            return web.json_response(refusal.body, status=refusal.status)

    async def _call(self, method, params):
        match method:
            case "getMe":
                return ME
            case "getUpdates":
                return await self._get_updates(params)
            case "sendMessage" | "sendPhoto" | "sendVoice" | "sendDocument":
                return await self._send(_MEDIA.get(method), params)
            case "getFile":
                if len(self.files.get(params["file_id"], b"")) > DOWNLOAD_LIMIT:
                    raise bad("file is too big")
                if (name := params["file_id"]) not in self.files:
                    raise bad("invalid file_id")
                return {"file_id": name, "file_unique_id": name, "file_path": name}
            case "getChatMember":
                if not self.tells_of_members:
                    raise Refusal(502, "Bad Gateway")
                user = int(params["user_id"])
                owner = user in self.moderators and self._open_chat(params) == self.group
                status = {"status": "creator", "is_anonymous": False} if owner else {}
                return {"status": "member", "user": person(user), **status}
            case "getWebhookInfo":
                info = {"url": self.webhook.get("url", ""), "has_custom_certificate": False}
                return {**info, "pending_update_count": 0, **self.webhook_info}
            case "sendChatAction":
                self.typing.append(self._open_chat(params))
            case "sendMessageDraft":
                if self._open_chat(params) < 0 or not int(params["draft_id"]):
                    raise bad("TEXTDRAFT_PEER_INVALID")
                self._check(None, params["text"], params)
                self.drafts.append(params["text"])
            case "setMessageReaction":
                self._open_chat(params)
                (emoji,) = (each["emoji"] for each in params["reaction"])
                if not self.takes_reactions or emoji not in set(ReactionEmoji):
                    raise bad("REACTION_INVALID")
                self.reactions.append((int(params["message_id"]), emoji))
            case "setMyCommands":
                self._set_menu(params)
            case "setWebhook":
                if not params["url"].startswith("https://"):
                    raise bad("bad webhook: An HTTPS URL must be provided for webhook")
                self.webhook = params
            case "deleteWebhook":
                self.webhook = {}
                if params.get("drop_pending_updates"):
                    self.pending.clear()
            case "answerCallbackQuery":
                self.answered.append(params["callback_query_id"])
            case "editMessageText":
                sent = self._own(params, "edit")
                if sent.kind != "text":
                    raise bad("there is no text in the message to edit")
                sent.buttons = self._check(None, params["text"], params)
                sent.text, sent.raw = params["text"], params
                return self._messages[sent.id]
            case "deleteMessage":
                self.sent.remove(self._own(params, "delete"))
            case "editMessageReplyMarkup":
                self.cleared.append(params["message_id"])
            case _:
                raise Refusal(404, "Not Found")
        return True

    async def _get_updates(self, params):
        if self.hanging_polls:
            self.hanging_polls -= 1
            await asyncio.Event().wait()
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        self._kinds = params.get("allowed_updates", self._kinds)
        offset, hold = int(params.get("offset", 0)), float(params.get("timeout", 0))
        self.pending = [update for update in self.pending if update["update_id"] >= offset]
        if hold and not self.pending:
            await self._hold(hold)
        self.pending = [update for update in self.pending if update.keys() & set(self._kinds)]
        return self.pending[:100]

    async def _hold(self, seconds):
        """Only a poll that waits ends the one that was waiting before it."""
        self._poll = this_poll = object()
        self._news.set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self.pending and self._poll is this_poll:
                    self._news.clear()
                    await self._news.wait()
        if self._poll is not this_poll:
            advice = "make sure that only one bot instance is running"
            raise Refusal(409, f"Conflict: terminated by other getUpdates request; {advice}")

    def _open_chat(self, params):
        chat = int(params["chat_id"])
        if chat in self.migrated:
            description = "Bad Request: group chat was upgraded to a supergroup chat"
            raise Refusal(400, description, migrate_to_chat_id=self.migrated[chat])
        if chat in self.blocked:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        if chat in self.deleted:
            raise bad("chat not found")
        if chat in self.muted:
            raise bad("not enough rights to send text messages to the chat")
        if int(params.get("message_thread_id", 0)) in self.deleted_topics:
            raise bad("message thread not found")
        return chat

    async def _send(self, media, params):
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, Refusal):
            raise fault
        try:
            chat = self._open_chat(params)
        except Refusal:
            self.refused.append(int(params["chat_id"]))
            raise
        text = params.get("caption" if media else "text", "")
        buttons = self._check(media, text, params)
        # One a second in a private chat is an average: short bursts pass.
        limit = (10, 10) if chat > 0 else (20, 60)
        if wait := math.ceil(self._wait_needed(chat, *limit) or self._wait_needed("all", 30, 1)):
            raise Refusal(429, f"Too Many Requests: retry after {wait}", retry_after=wait)
        message = self.message(ME, chat, text=text)
        sent = Sent(message["message_id"], chat, text, params, buttons)
        if media:
            sent.kind = media.replace("photo", "picture")
            sent.data = params[media].file.read()
        self.sent.append(sent)
        if fault == "hang":
            await asyncio.Event().wait()
        return message

    def _own(self, params, verb):
        shown = self.seen_in(self._open_chat(params))
        if sent := next((one for one in shown if one.id == int(params["message_id"])), None):
            return sent
        raise bad(f"message to {verb} not found")

    def _check(self, media, text, params):
        if not media and not text.strip():
            raise bad("message text is empty")
        if len(text) > (1024 if media else 4096):
            raise bad("message caption is too long" if media else "message is too long")
        for entity in params.get("entities", params.get("caption_entities", ())):
            if not 0 <= entity["offset"] < entity["offset"] + entity["length"] <= length(text):
                raise bad("can't parse entities: entity ends after the end of the text")
            if "url" in entity and not re.match(r"https?://[^/]+\.\w", entity["url"]):
                raise bad("entity URL is invalid: Wrong HTTP URL")
        reply = params.get("reply_parameters")
        missing = reply and reply["message_id"] not in self._messages
        if missing and not reply.get("allow_sending_without_reply"):
            raise bad("message to be replied not found")
        rows = params.get("reply_markup", {}).get("inline_keyboard", ())
        buttons = {button["text"]: button["callback_data"] for row in rows for button in row}
        if any(not 1 <= len(data.encode()) <= 64 for data in buttons.values()):
            raise bad("BUTTON_DATA_INVALID")
        return buttons

    def _set_menu(self, params):
        scope, commands = params["scope"], params["commands"]
        if "chat_id" in scope:
            self._open_chat(scope)
        if len(commands) > 100 or not all(
            re.fullmatch(r"[a-z0-9_]{1,32}", one["command"]) and 1 <= len(one["description"]) <= 256
            for one in commands
        ):
            raise bad("BOT_COMMAND_INVALID")
        audience = "everyone" if scope["type"] == "default" else "moderators"
        audience = (str(scope.get("chat_id", audience)), params.get("language_code", ""))
        self.menus[audience] = {one["command"]: one["description"] for one in commands}

    async def _download(self, request):
        return web.Response(body=self.files[request.match_info["file"]])
