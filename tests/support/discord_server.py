"""A loopback Discord: the gateway with resumes, and REST with its documented limits and errors."""

import asyncio
import itertools
import json
import re
import time
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from unittest import mock

import discord
import yarl
import zstandard
from aiohttp import WSMsgType, web

from bot.discord import Discord
from core.delivery.messages import Address
from tests.support.chat_server import NAMES, ChatServer, Sent, picture, until

TOKEN = "loopback.discord.SECRET"
BOT, GUILD, ROLE, CHANNEL, THREAD = 4200, 7000, 7001, 7002, 7003
SECOND_CHANNEL, MODS, FANS, OTHER_GUILD, OTHER_CHANNEL = 7004, 7005, 7006, 7100, 7101
GUILDS = {CHANNEL: GUILD, THREAD: GUILD, SECOND_CHANNEL: GUILD, OTHER_CHANNEL: OTHER_GUILD}
KICK_MEMBERS = 1 << 1
EPHEMERAL, LOADING, VOICE, MESSAGE_CONTENT = 1 << 6, 1 << 7, 1 << 13, 1 << 15


def person(user, **more):
    name = "Mira" if user == BOT else NAMES.get(user, "Sam")
    fields = {"id": str(user), "username": name, "discriminator": "0", "avatar": None}
    return {**fields, "bot": user == BOT, **more}


def member(user):
    return {"user": person(user), "roles": [], "flags": 0}


def channel_of(chat):
    channel = {"id": str(chat), "guild_id": str(GUILDS[chat]), "type": 0, "position": 0}
    if chat != THREAD:
        return {**channel, "name": "games" if chat == SECOND_CHANNEL else "general"}
    since = "2026-01-01T00:00:00+00:00"
    state = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": since}
    thread = {"type": 11, "name": "plans", "parent_id": str(CHANNEL), "owner_id": "1"}
    return {**channel, **thread, "message_count": 0, "member_count": 0, "thread_metadata": state}


def guild_of(guild):
    roles = [{"id": str(guild), "name": "@everyone"}]
    if guild == GUILD:
        roles += [
            {"id": str(ROLE), "name": "Mira", "tags": {"bot_id": str(BOT)}},
            {"id": str(MODS), "name": "Mods", "permissions": str(KICK_MEMBERS)},
            {"id": str(FANS), "name": "Fans"},
        ]
    places = [channel_of(chat) for chat in GUILDS if GUILDS[chat] == guild]
    return {
        "id": str(guild),
        "name": "Club" if guild == GUILD else "Elsewhere",
        "unavailable": False,
        "roles": roles,
        "members": [{**member(BOT), "nick": "小满"}],
        "channels": [each for each in places if "parent_id" not in each],
        "threads": [each for each in places if "parent_id" in each],
    }


def answer(body, status=200, **headers):
    """The library wants this content type exactly, with no charset."""
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    headers |= {"Content-Type": "application/json", "Via": "1.1 google"}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


def compressor(kind):
    """Turns each frame into the next piece of the one compressed stream that was asked for."""
    stream, flush = (
        (zstandard.ZstdCompressor().compressobj(), zstandard.COMPRESSOBJ_FLUSH_BLOCK)
        if kind == "zstd-stream"
        else (zlib.compressobj(), zlib.Z_SYNC_FLUSH)
    )
    return lambda frame: stream.compress(frame.encode()) + stream.flush(flush)


class Refusal(Exception):
    def __init__(self, status, code, message, **more):
        self.status, self.body = status, {"code": code, "message": message, **more}


@dataclass
class Interaction:
    user: int
    chat: int
    created: float = field(default_factory=time.monotonic)
    response: dict | None = None
    thinking: bool = False
    expired: bool = False
    dismissed: bool = False  # its "thinking…" was deleted by someone else


class DiscordServer(ChatServer):
    name, token, group, mention = "discord", TOKEN, CHANNEL, f"<@{BOT}>"
    elsewhere, community = OTHER_CHANNEL, GUILD  # another server's channel, and this server

    def __init__(self):
        super().__init__()
        self.history = defaultdict(list)
        self.moderators, self.fans = set(), set()  # who has each of these roles in GUILD
        self.commands, self.interactions, self.files = {}, {}, {}
        self.identified = self.resumed = 0
        self.content_granted = False  # the portal's switch for the Message Content intent
        self.close_with = None  # a close code for the next IDENTIFY
        self.no_history, self.no_voice, self.hidden = set(), set(), set()
        self.firewalled = 0  # how many of the next requests meet a firewall's page
        self.typing_open = asyncio.Event()
        self.typing_open.set()
        self.history_open = asyncio.Event()
        self.history_open.set()
        self.faults = []  # for the next sends: a Refusal, or "drop" after accepting
        self.window = 0.25  # seconds in which a channel takes 5 messages; Discord's is about 5
        self.pinged = False
        self._ids, self._nonces = itertools.count(), {}
        self._session, self._events, self._intents = None, [], 0
        self._socket, self._outbound = None, asyncio.Queue()
        self.app.middlewares.append(self._guard)
        api, channel = "/api/v10", "/api/v10/channels/{chat}"
        original = api + "/webhooks/{app}/{token}/messages/@original"
        self.app.add_routes(
            [
                web.get("/", self._gateway),
                web.get("/cdn/{file:.+}", self._download),
                web.get(api + "/users/@me", self._me),
                web.post(api + "/users/@me/channels", self._open_private),
                web.get(api + "/oauth2/applications/@me", self._application),
                web.put(api + "/applications/{app}/commands", self._set_commands),
                web.post(api + "/interactions/{id}/{token}/callback", self._callback),
                web.post(api + "/webhooks/{app}/{token}", self._follow_up),
                web.get(original, self._original),
                web.patch(original, self._edit_original),
                web.delete(original, self._original),
                web.post(channel + "/messages", self._create_message),
                web.get(channel + "/messages", self._list_messages),
                web.get(channel + "/messages/{id}", self._get_message),
                web.patch(channel + "/messages/{id}", self._change_message),
                web.delete(channel + "/messages/{id}", self._change_message),
                web.put(channel + "/messages/{id}/reactions/{emoji}/@me", self._add_reaction),
                web.get(api + "/guilds/{guild}", self._get_guild),
                web.get(api + "/guilds/{guild}/members/{user}", self._get_member),
                web.post(channel + "/typing", self._typing),
            ]
        )

    async def __aenter__(self):
        await super().__aenter__()
        self._gateway_url = self.url.replace("http", "ws") + "/"
        self._patches = [
            mock.patch("discord.http.Route.BASE", f"{self.url}/api/v10"),
            mock.patch("discord.asset.Asset.BASE", f"{self.url}/cdn"),
            mock.patch(
                "discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY", yarl.URL(self._gateway_url)
            ),
        ]
        for patch in self._patches:
            patch.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()
        for patch in self._patches:
            patch.stop()

    def adapter(self, token=TOKEN, **options):
        return Discord(token, **options)

    async def ready(self):
        await until(lambda: self._socket is not None)

    def private(self, user):
        return user + 1000

    def address(self, chat):
        return Address(platform="discord", chat=str(chat), group=chat in GUILDS)

    # What people do

    def new_id(self, at=None):
        return discord.utils.time_snowflake(at or datetime.now(UTC)) + next(self._ids)

    def _message(self, author, chat, text, at=None, **more):
        message = {"id": str(self.new_id(at)), "channel_id": str(chat), "author": author, "type": 0}
        mentions = [person(int(user)) for user in re.findall(r"<@(\d+)>", text)]
        message["mention_roles"] = re.findall(r"<@&(\d+)>", text)
        return {**message, "content": text, "mentions": mentions, "attachments": [], **more}

    def _find(self, number):
        return next(m for chat in self.history.values() for m in chat if m["id"] == str(number))

    def say(self, user, text="", chat=None, reply_to=None, **more):
        chat = chat or self.private(user)
        if reply_to:
            parent = self._find(reply_to)
            reference = {"message_id": parent["id"], "channel_id": str(chat)}
            more |= {"type": 19, "message_reference": reference, "referenced_message": parent}
            more["mentions"] = [parent["author"], *self._message({}, chat, text)["mentions"]]
        message = self._message(more.pop("author", person(user)), chat, text, **more)
        self.history[chat].append(message)
        live = {"member": self._member(user, GUILDS[chat])} if chat in GUILDS else {}
        self.dispatch("MESSAGE_CREATE", self._in_place(chat, self._as_shown(message) | live))
        return int(message["id"])

    def upload(self, name, data, content_type, **more):
        number = str(self.new_id())
        self.files[number] = data
        url = f"{self.url}/cdn/{number}"
        file = {"id": number, "filename": name, "size": len(data), "url": url, "proxy_url": url}
        return {**file, "content_type": content_type, **more}

    def expire_address(self, file):
        old = file["url"].rpartition("/")[2]
        self.files[f"{old}-renewed"] = self.files.pop(old)
        file["url"] += "-renewed"

    def send_file(self, user, name, data, mime_type):
        return self.say(user, attachments=[self.upload(name, data, mime_type)])

    def send_sticker(self, user):
        self.files["stickers/9.png"] = picture()
        return self.say(user, sticker_items=[{"id": "9", "name": "wave", "format_type": 1}])

    def forward(self, user, text, **more):
        times = {"timestamp": "2026-01-01T00:00:00+00:00", "edited_timestamp": None}
        snapshot = {"type": 0, "content": text, "embeds": [], "attachments": [], **times}
        snapshot |= more
        reference = {"type": 1, "message_id": "1", "channel_id": "2"}
        return self.say(
            user, message_snapshots=[{"message": snapshot}], message_reference=reference
        )

    def other_bot_says(self, text, chat):
        self.say(77, text, chat, author=person(77, bot=True))

    def edit(self, number, text, *, by_person=True):
        message = self._find(number)
        message["content"] = text
        if by_person:
            message["edited_timestamp"] = datetime.now(UTC).isoformat()
        chat = int(message["channel_id"])
        self.dispatch("MESSAGE_UPDATE", self._in_place(chat, self._as_shown(message)))

    def delete(self, *numbers):
        """Several at once are one event, as when a moderator purges a channel."""
        chat, ids = int(self._find(numbers[0])["channel_id"]), list(map(str, numbers))
        self.history[chat][:] = [each for each in self.history[chat] if each["id"] not in ids]
        name, event = ("_BULK", {"ids": ids}) if ids[1:] else ("", {"id": ids[0]})
        event["channel_id"] = str(chat)
        self.dispatch(f"MESSAGE_DELETE{name}", self._in_place(chat, event))

    def react(self, user, sent, emoji, *, remove=False):
        event = {"user_id": str(user), "channel_id": str(sent.chat), "message_id": str(sent.id)}
        event |= {"emoji": {"id": None, "name": emoji}, "type": 0, "burst": False}
        name = "MESSAGE_REACTION_REMOVE" if remove else "MESSAGE_REACTION_ADD"
        self.dispatch(name, self._in_place(sent.chat, event))

    def tag(self, user):
        return f"<@{user}>"

    def command(self, user, text, chat=None, picked=None):
        name, _, rest = text[1:].partition(" ")
        options = [{"name": "text", "type": 3, "value": rest}] if rest else []
        data = {"id": "1", "name": name, "type": 1, "options": options}
        if picked:
            assert any(option["type"] == 6 for option in self.commands[name]["options"])
            options.append({"name": "who", "type": 6, "value": str(picked)})
            data["resolved"] = {"users": {str(picked): person(picked)}}
        return self._interact(user, chat or self.private(user), type=2, data=data)

    def press(self, user, sent, label):
        held = self._message(person(BOT), sent.chat, sent.text, id=str(sent.id))
        held["flags"] = EPHEMERAL if sent.only_for else 0
        data = {"custom_id": sent.buttons[label], "component_type": 2}
        return self._interact(user, sent.chat, type=3, data=data, message=held)

    def _interact(self, user, chat, **fields):
        number = self.new_id()
        self.interactions[f"token{number}"] = interaction = Interaction(user, chat)
        group = self.address(chat).group
        event = {"id": str(number), "application_id": str(BOT), "token": f"token{number}"}
        event |= {"version": 1, "attachment_size_limit": 10 << 20, "channel_id": str(chat)}
        event |= {"locale": "en-US", "channel": {"id": str(chat), "type": 0 if group else 1}}
        if group:
            event["channel"], them = channel_of(chat), self._member(user, GUILDS[chat])
            rights = KICK_MEMBERS if str(MODS) in them["roles"] else 0
            event["member"] = {**them, "permissions": str(rights)}
        else:
            event["user"] = person(user)
        self.dispatch("INTERACTION_CREATE", self._in_place(chat, event | fields))
        return interaction

    def _member(self, user, guild):
        held = {MODS: self.moderators, FANS: self.fans} if guild == GUILD else {}
        return {**member(user), "roles": [str(role) for role in held if user in held[role]]}

    def _in_place(self, chat, event):
        return {**event, "guild_id": str(GUILDS[chat])} if self.address(chat).group else event

    def _as_shown(self, message):
        """Without the intent, a server's messages are blank unless they mention the bot."""
        ours = any(user["id"] == str(BOT) for user in (message["author"], *message["mentions"]))
        group = self.address(int(message["channel_id"])).group
        if group and not ours and not self._intents & MESSAGE_CONTENT:
            return {**message, "content": "", "attachments": []}
        return message

    # The gateway

    def dispatch(self, name, data):
        """An event is kept for a resume while there is a session, and is otherwise lost."""
        if self._session:
            frame = json.dumps({"op": 0, "t": name, "s": len(self._events) + 1, "d": data})
            self._events.append(frame)
            self._outbound.put_nowait(frame)

    async def disconnect(self, *, resumable):
        socket, self._socket, self._outbound = self._socket, None, asyncio.Queue()
        if not resumable:
            self._session = None
        await socket.close(code=4000)

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        compress = compressor(request.query["compress"])

        async def send(frame):
            await socket.send_bytes(compress(frame))

        await send(json.dumps({"op": 10, "d": {"heartbeat_interval": 41250}}))
        writer = None
        try:
            async for frame in socket:
                packet = json.loads(frame.data) if frame.type is WSMsgType.TEXT else {}
                if packet.get("op") == 1:
                    await send(json.dumps({"op": 11}))
                elif packet.get("op") in (2, 6) and await self._begin(socket, send, packet):
                    writer = asyncio.create_task(self._write(socket, send, self._outbound))
        finally:
            if writer:
                writer.cancel()
            if self._socket is socket:
                self._socket = None
                if socket.close_code == 1000:
                    self._session = None
        return socket

    async def _write(self, socket, send, outbound):
        while not socket.closed:
            await send(await outbound.get())

    async def _begin(self, socket, send, packet):
        data = packet["d"]
        if packet["op"] == 6:
            if not self._session or data["session_id"] != self._session:
                await send(json.dumps({"op": 9, "d": False}))
                return False
            self.resumed += 1
            self._socket, self._outbound = socket, asyncio.Queue()
            for frame in self._events[data["seq"] :]:
                self._outbound.put_nowait(frame)
            self.dispatch("RESUMED", {})
            return True
        disallowed = data["intents"] & MESSAGE_CONTENT and not self.content_granted
        if code := self.close_with or (disallowed and 4014) or (data["token"] != TOKEN and 4004):
            await socket.close(code=code)
            return False
        self.identified += 1
        self._session, self._events, self._intents = f"s{self.identified}", [], data["intents"]
        self._socket, self._outbound = socket, asyncio.Queue()
        ready = {
            "user": person(BOT),
            "guilds": [{"id": str(each), "unavailable": True} for each in (GUILD, OTHER_GUILD)],
        }
        ready |= {"session_id": self._session, "resume_gateway_url": self._gateway_url}
        self.dispatch("READY", ready)
        for each in (GUILD, OTHER_GUILD):
            self.dispatch("GUILD_CREATE", guild_of(each))
        return True

    # REST

    @web.middleware
    async def _guard(self, request, handler):
        if self.down:
            return web.Response(status=503, text="upstream connect error")
        if self.firewalled and request.path.startswith("/api/v10/channels"):
            self.firewalled -= 1
            return web.Response(status=403, text="<h1>Sorry, you have been blocked</h1>")
        open_to_all = not request.path.startswith("/api") or "token" in request.match_info
        try:
            if not open_to_all and request.headers.get("Authorization") != f"Bot {self.token}":
                raise Refusal(401, 0, "401: Unauthorized")
            return await handler(request)
        except Refusal as refusal:
            return answer(refusal.body, refusal.status)

    async def _me(self, request):
        return answer(person(BOT))

    async def _get_guild(self, request):
        return answer(guild_of(int(request.match_info["guild"])))

    async def _get_member(self, request):
        if not self.tells_of_members:
            raise Refusal(403, 50001, "Missing Access")
        return answer(self._member(*(int(request.match_info[key]) for key in ("user", "guild"))))

    async def _application(self, request):
        about = {"id": str(BOT), "name": "Mira", "description": "", "icon": None, "verify_key": ""}
        about |= {"bot_public": False, "bot_require_code_grant": False, "owner": person(1)}
        return answer({**about, "flags": (1 << 19) * self.content_granted})

    async def _open_private(self, request):
        user = int((await request.json())["recipient_id"])
        return answer({"id": str(self.private(user)), "type": 1, "recipients": [person(user)]})

    async def _set_commands(self, request):
        commands = await request.json()
        for one in (*commands, *(option for c in commands for option in c["options"])):
            descriptions = (one["description"], *one["description_localizations"].values())
            named = re.fullmatch(r"[a-z0-9_-]{1,32}", one["name"])
            if len(commands) > 100 or not named or not all(0 < len(d) <= 100 for d in descriptions):
                raise Refusal(400, 50035, "Invalid Form Body")
        self.commands = {command["name"]: command for command in commands}
        return answer(commands)

    async def _callback(self, request):
        interaction = self.interactions[request.match_info["token"]]
        if interaction.expired or time.monotonic() - interaction.created > 3:
            raise Refusal(404, 10062, "Unknown interaction")
        if interaction.response:
            raise Refusal(400, 40060, "Interaction has already been acknowledged.")
        interaction.response = await request.json()
        interaction.thinking = interaction.response["type"] == 5
        return answer({"interaction": {"id": request.match_info["id"]}})

    def _answerable(self, request):
        interaction = self.interactions[request.match_info["token"]]
        if interaction.expired:
            raise Refusal(401, 50027, "Invalid Webhook Token")
        if not interaction.response:
            raise Refusal(404, 10015, "Unknown Webhook")
        if interaction.dismissed:
            raise Refusal(404, 10008, "Unknown Message")
        return interaction

    async def _follow_up(self, request):
        """A message of its own, as Discord has announced: "thinking…" stays where it is."""
        interaction = self._answerable(request)
        payload, upload = await self._read(request)
        only_for = interaction.user if payload.get("flags", 0) & EPHEMERAL else None
        return answer(self._publish(interaction.chat, payload, upload, only_for))

    async def _edit_original(self, request):
        """It takes the place of "thinking…", and so its audience."""
        interaction = self._answerable(request)
        payload, upload = await self._read(request)
        if payload.get("flags", 0) & EPHEMERAL:
            raise Refusal(400, 50035, "Invalid Form Body")
        assert interaction.thinking, "an answer was overwritten"
        interaction.thinking = False
        hidden = interaction.response.get("data", {}).get("flags", 0) & EPHEMERAL
        only_for = interaction.user if hidden else None
        return answer(self._publish(interaction.chat, payload, upload, only_for))

    async def _original(self, request):
        interaction = self._answerable(request)
        flags = LOADING * interaction.thinking
        if request.method == "DELETE":
            interaction.thinking = False
            return web.Response(status=204)
        return answer(self._message(person(BOT), interaction.chat, "", flags=flags))

    def _open_chat(self, request):
        chat = int(request.match_info["chat"])
        if chat in self.deleted:
            raise Refusal(404, 10003, "Unknown Channel")
        if chat in self.hidden:
            raise Refusal(403, 50001, "Missing Access")
        if request.method == "POST" and chat in self.blocked:
            raise Refusal(403, 50007, "Cannot send messages to this user")
        if request.method == "POST" and chat in self.muted:
            raise Refusal(403, 50013, "Missing Permissions")
        return chat

    async def _read(self, request):
        if request.content_type == "application/json":
            payload, upload = await request.json(), None
        else:
            form = await request.post()
            payload, upload = json.loads(form["payload_json"]), form["files[0]"]
        text, rows = payload.get("content") or "", payload.get("components", [])
        ids = [button["custom_id"] for row in rows for button in row["components"]]
        if (
            len(text) > 2000
            or len(payload.get("nonce", "")) > 25
            or len(rows) > 5
            or any(len(row["components"]) > 5 for row in rows)
            or len(set(ids)) < len(ids)
            or any(len(one) > 100 for one in ids)
            or any(not 0 < len(one["label"]) <= 80 for row in rows for one in row["components"])
        ):
            raise Refusal(400, 50035, "Invalid Form Body")
        if not (text.strip() or upload):
            raise Refusal(400, 50006, "Cannot send an empty message")
        if payload.get("flags", 0) & VOICE:
            if text or rows:
                raise Refusal(400, 50159, "Voice messages do not support additional content.")
            if upload.content_type != "audio/ogg" or "waveform" not in payload["attachments"][0]:
                raise Refusal(400, 50161, "Voice messages must have supporting metadata.")
        return payload, upload

    async def _create_message(self, request):
        fault = self.faults.pop(0) if self.faults else None
        if isinstance(fault, Refusal):
            raise fault
        try:
            chat = self._open_chat(request)
        except Refusal:
            self.refused.append(int(request.match_info["chat"]))
            raise
        payload, upload = await self._read(request)
        if payload.get("flags", 0) & VOICE and chat in self.no_voice:
            raise Refusal(400, 50173, "You cannot send voice messages in this channel.")
        if "message_reference" in payload and chat in self.no_history:
            raise Refusal(400, 160002, "Cannot reply without permission to read message history")
        if wait := self._wait_needed(chat, 5, self.window) or self._wait_needed("all", 50, 1):
            raise Refusal(429, 0, "You are being rate limited.", retry_after=wait)
        nonce = payload["nonce"] if payload.get("enforce_nonce") else object()
        if nonce not in self._nonces:
            self._nonces[nonce] = self._publish(chat, payload, upload)
        if fault == "drop":
            request.transport.abort()
        return answer(self._nonces[nonce], **self._allowance(chat))

    def _allowance(self, chat):
        """The headers by which the library paces itself."""
        if self.unlimited:
            return {}
        recent = self._recent[chat]
        return {
            "X_RateLimit_Bucket": "messages",
            "X_RateLimit_Limit": 5,
            "X_RateLimit_Remaining": max(0, 5 - len(recent)),
            "X_RateLimit_Reset_After": max(0.001, recent[0] + self.window - time.monotonic()),
        }

    def _publish(self, chat, payload, upload, only_for=None):
        text = payload.get("content") or ""
        allowed = payload.get("allowed_mentions", {"parse": ["everyone"], "replied_user": True})
        self.pinged |= bool(allowed["parse"] and re.search("@everyone|@here|<@", text))
        self.pinged |= bool(allowed.get("replied_user") and "message_reference" in payload)
        message = self._message(person(BOT), chat, text)
        rows = payload.get("components", [])
        buttons = {one["label"]: one["custom_id"] for row in rows for one in row["components"]}
        sent = Sent(int(message["id"]), chat, text, payload, buttons, only_for=only_for)
        if upload:
            kind = "picture" if upload.filename.endswith((".png", ".jpg")) else "document"
            sent.kind = "voice" if payload.get("flags", 0) & VOICE else kind
            sent.data = upload.file.read()
        self.sent.append(sent)
        if not only_for:
            self.history[chat].append(message)
            self.dispatch("MESSAGE_CREATE", self._in_place(chat, message))
        return message

    async def _list_messages(self, request):
        await self.history_open.wait()
        chat, query = self._open_chat(request), request.query
        if chat in self.no_history:
            return answer([])
        if not 1 <= (limit := int(query.get("limit", 50))) <= 100:
            raise Refusal(400, 50035, "Invalid Form Body")
        low, high = int(query.get("after", 0)), int(query.get("before", 1 << 63))
        found = [self._as_shown(m) for m in self.history[chat] if low < int(m["id"]) < high]
        return answer((found[:limit] if "after" in query else found[-limit:])[::-1])

    async def _get_message(self, request):
        return answer(self._find(request.match_info["id"]))

    async def _change_message(self, request):
        number, chat = int(request.match_info["id"]), self._open_chat(request)
        if not (sent := next((one for one in self.seen_in(chat) if one.id == number), None)):
            raise Refusal(404, 10008, "Unknown Message")
        self.drafts.append(sent.text)
        if request.method == "DELETE":
            self.sent.remove(sent)
            return web.Response(status=204)
        payload, _ = await self._read(request)
        self.pinged |= payload.get("allowed_mentions", {}).get("parse") != []
        sent.text = self._find(number)["content"] = payload["content"]
        sent.raw = sent.raw | payload
        rows = sent.raw.get("components", [])
        sent.buttons = {one["label"]: one["custom_id"] for row in rows for one in row["components"]}
        return answer(self._find(number))

    async def _add_reaction(self, request):
        self._open_chat(request)
        if not self.takes_reactions:
            raise Refusal(403, 50013, "Missing Permissions")
        self.reactions.append((int(request.match_info["id"]), request.match_info["emoji"]))
        return web.Response(status=204)

    async def _typing(self, request):
        self.typing.append(self._open_chat(request))
        await self.typing_open.wait()
        return web.Response(status=204)

    async def _download(self, request):
        data = self.files.get(request.match_info["file"])
        return web.Response(status=404) if data is None else web.Response(body=data)
