"""Telegram's messages and button presses, as the core's."""

import zlib
from collections import OrderedDict, deque
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Literal

import regex
from telegram import CallbackQuery, Chat, MaybeInaccessibleMessage, Message, MessageEntity, User

from bot.adapter import app_language
from bot.telegram.quoting import QUOTES, with_marks
from bot.telegram.rich import rich_attachments, rich_text
from core.delivery.messages import Address, Attachment, Incoming, Mention
from core.understanding.addressing import calls_by_name

_COMMAND = regex.compile(r"/(\w{1,64})(?:@(\w+))?(?=\s|\Z)", regex.ASCII)
_PICTURES = frozenset({"image/jpeg", "image/webp", "image/gif", "image/png"})
_VERSIONS_KEPT = 10_000


def address_of(chat: Chat, thread: int | None = None) -> Address:
    return Address(
        platform="telegram",
        chat=str(chat.id),
        thread=str(thread or ""),
        group=chat.type != Chat.PRIVATE,
    )


def _place(message: Message) -> Address:
    return address_of(message.chat, message.message_thread_id if message.is_topic_message else None)


def _name(sender: User | Chat) -> str:
    return sender.first_name if isinstance(sender, User) else sender.title or ""


def _name_of(message: MaybeInaccessibleMessage) -> str:
    """Ids alone recur: they start again with a new bot, and when a group becomes a supergroup."""
    return f"{message.message_id}:{message.date.timestamp():.0f}"


class Translator:
    def __init__(self, me: User, commands: Collection[str]) -> None:
        self._me, self._commands = me, commands
        self._username = (me.username or "").lower()
        handle = regex.escape(self._username)
        self._mention = regex.compile(
            rf"(?<![\w/])@{handle}(?!\w)[,:，：]? ?", regex.IGNORECASE | regex.ASCII
        )
        # Only one picture of an album carries the caption that says who it is for.
        self._our_albums: deque[str] = deque(maxlen=100)
        # For each recent message, a hash of its newest text and the key that it went under.
        self._versions: OrderedDict[tuple[int, int], tuple[int, str]] = OrderedDict()

    def message(self, message: Message, *, edit: int | None = None) -> Incoming | None:
        """None for what nobody said: other bots, service messages, a channel's own posts."""
        sender = message.sender_chat or message.from_user
        if sender is None or message.is_automatic_forward:
            return None
        if isinstance(sender, User) and sender.is_bot:
            return None
        attachments = _attachments(message)
        text = _text(message)
        changes_itself = message.location or message.poll or message.checklist
        if not (text or attachments) or (edit and changes_itself):
            return None
        forwarded = message.forward_origin is not None
        parent = message.reply_to_message
        if parent and parent.forum_topic_created:  # Everything in a topic "replies" to its start.
            parent = None
        private = message.chat.type == Chat.PRIVATE
        addressed = private or (parent is not None and parent.from_user == self._me)
        only_replies = addressed and not (private or self._mention.search(text))
        if not forwarded:
            if (found := self._for_us(message, text, addressed)) is None:
                return None
            text, addressed = found
        if album := message.media_group_id:
            addressed = addressed or album in self._our_albums
            if addressed:
                self._our_albums.append(album)
        if parent and addressed and not (attachments or private or parent.from_user == self._me):
            # "What do you make of this?" Only pictures: another's voice isn't this person's.
            attachments = tuple(one for one in _attachments(parent) if one.kind == "picture")
        replies_to_bot = parent is not None and parent.from_user == self._me
        author = parent.sender_chat or parent.from_user if parent and not replies_to_bot else None
        return Incoming(
            address=_place(message),
            key=self._key(message, text, edit),
            user=str(sender.id),
            name=_name(sender),
            text=text,
            at=message.edit_date if edit and message.edit_date else message.date,
            message_id=str(message.id),
            language=app_language(sender.language_code) if isinstance(sender, User) else None,
            addressed=addressed,
            cue="reply" if only_replies else None,
            edited=edit is not None,
            forwarded=forwarded,
            quote=message.quote.text if message.quote else _text(parent) if parent else "",
            attachments=() if edit else attachments,
            handle=sender.username or "",
            mentions=() if forwarded else self._mentions(message),
            replies_to=Mention(id=str(author.id), name=_name(author)) if author else None,
            replies_to_bot=replies_to_bot,
            title=message.chat.title or "",
        )

    def _mentions(self, message: Message) -> tuple[Mention, ...]:
        kinds: list[str | None] = [MessageEntity.MENTION, MessageEntity.TEXT_MENTION]
        found = (
            message.parse_entities(kinds) if message.text else message.parse_caption_entities(kinds)
        )
        return tuple(
            Mention(id=str(entity.user.id) if entity.user else text, name=text)
            for entity, text in found.items()
            if entity.user != self._me and text.lower() != f"@{self._username}"
        )

    def _key(self, message: Message, text: str, edit: int | None) -> str:
        """An edit that leaves the words alone, as a reaction makes, repeats the last key."""
        which = (message.chat.id, message.id)
        words, key = self._versions.pop(which, (None, ""))
        if edit is None:
            key = _name_of(message)
        elif words != hash(text):
            key = f"{_name_of(message)}:edit:{edit}"
        self._versions[which] = (hash(text), key)
        if len(self._versions) > _VERSIONS_KEPT:
            self._versions.popitem(last=False)
        return key

    def _for_us(self, message: Message, text: str, addressed: bool) -> tuple[str, bool] | None:
        """The text without our handle, and whether it is for us. None for another bot's command."""
        if command := _COMMAND.match(text):
            name, target = command[1].lower(), (command[2] or "").lower()
            ours = target == self._username if target else addressed or name in self._commands
            return (f"/{name}{text[command.end() :]}", True) if ours else None
        rest, mentions = self._mention.subn("", text)
        if mentions:
            return rest.strip() or self._me.first_name, True
        return text, (
            addressed
            or calls_by_name(text, [self._me.first_name])
            or any(
                entity.user is not None and entity.user.id == self._me.id
                for entity in (*message.entities, *message.caption_entities)
            )
        )

    def press(self, query: CallbackQuery) -> Incoming | None:
        if not (query.data and query.message):
            return None
        held = query.message
        return Incoming(
            address=_place(held) if isinstance(held, Message) else address_of(held.chat),
            # The same for a double tap, which then counts once.
            key=f"{_name_of(held)}:button:{query.from_user.id}:{zlib.crc32(query.data.encode())}",
            user=str(query.from_user.id),
            name=query.from_user.first_name,
            text=query.data,
            button_of=str(held.message_id),
            at=datetime.now(UTC),
            language=app_language(query.from_user.language_code),
        )


def _text(message: Message) -> str:
    """The words, or a sign for the kinds of message that have none. Coordinates are left out."""
    if text := message.text or message.caption:
        entities = (*message.entities, *message.caption_entities)
        links = [e.url for e in entities if e.type == MessageEntity.TEXT_LINK and e.url]
        # A command that was copied from a help page keeps the page's monospace.
        if not _COMMAND.match(text) or any(e.type in QUOTES and not e.offset for e in entities):
            text = with_marks(text, entities)
        return "\n".join([text, *links[:3]])
    if message.dice:
        return f"{message.dice.emoji} {message.dice.value}"
    if message.poll:
        return "\n".join([f"📊 {message.poll.question}", *(o.text for o in message.poll.options)])
    if message.checklist:
        return "\n".join(
            [f"☑ {message.checklist.title}", *(t.text for t in message.checklist.tasks)]
        )
    if message.venue:
        return f"📍 {message.venue.title}"
    if message.location:
        return "📍"
    if message.contact:
        return f"👤 {message.contact.first_name}"
    return rich_text(message)


def _attachments(message: Message) -> tuple[Attachment, ...]:
    if sound := message.voice or message.audio or message.video_note:
        return (
            Attachment(
                kind="audio",
                ref=sound.file_id,
                name=getattr(sound, "file_name", None) or "",
                size=sound.file_size,
                seconds=sound.to_dict()["duration"],
            ),
        )
    if message.photo:
        photo = max(message.photo, key=lambda size: size.width * size.height)
        return (Attachment(kind="picture", ref=photo.file_id, size=photo.file_size),)
    if sticker := message.sticker:
        moving = sticker.is_animated or sticker.is_video
        still = sticker.thumbnail if moving and sticker.thumbnail else sticker
        return (Attachment(kind="sticker", ref=still.file_id, name=sticker.emoji or ""),)
    if gif := message.animation:
        return (Attachment(kind="sticker", ref=(gif.thumbnail or gif).file_id, name="GIF"),)
    if file := message.document or message.video:
        mime_type = file.mime_type or ""
        kind: Literal["picture", "audio", "file"] = "file"
        if mime_type in _PICTURES or mime_type.startswith("audio/"):
            kind = "picture" if mime_type in _PICTURES else "audio"
        name = file.file_name or ("video" if message.video else "")
        return (Attachment(kind=kind, ref=file.file_id, name=name, size=file.file_size),)
    if (
        message.story or message.paid_media or message.game
    ):  # No bot can open these, and it says so.
        return (Attachment(kind="file", ref=""),)
    return rich_attachments(message)
