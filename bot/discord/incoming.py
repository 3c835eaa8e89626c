"""Discord's messages, as the core's."""

from typing import Any, Literal

import discord
import regex
import structlog

from core.delivery.messages import Address, Attachment, Incoming, Mention, MentionKind
from core.understanding.addressing import calls_by_name

log = structlog.get_logger()

ROLE_HIDES_TEXT = (
    "Someone mentioned the bot's role, which has the bot's name, and Discord hid what they wrote. "
    "Pick the entry with the bot's picture, or switch on the Message Content intent."
)
_TAG = regex.compile(r"<(@&|@!?|#|a?:\w{1,32}:)(\d{1,20})>")
_KINDS: dict[str, MentionKind] = {"@": "user", "@!": "user", "@&": "role", "#": "channel"}
_AFTER_MENTION = regex.compile(r"\A(?:[,，：]|: )\s*")
# ">>> " quotes the rest of a message, unless it is inside code.
_QUOTES_THE_REST = regex.compile(r"```.*?```(*SKIP)(*FAIL)|^ *>>> (.*)", regex.M | regex.S)
_SPOKEN = (discord.MessageType.default, discord.MessageType.reply)
_MODERATING = discord.Permissions(
    administrator=True,
    manage_guild=True,
    ban_members=True,
    kick_members=True,
    moderate_members=True,
)
_PICTURES = ("image/jpeg", "image/png", "image/webp", "image/gif")


def address_of(channel: int, *, group: bool) -> Address:
    """A thread is a channel to Discord, with an id that never changes, so it is a chat here."""
    return Address(platform="discord", chat=str(channel), group=group)


def place_of(channel: object, guild_id: int | None, guild: discord.Guild | None) -> dict[str, Any]:
    """The fields of an Incoming that say where a channel is."""
    name = getattr(channel, "name", None)
    return {
        "server": str(guild_id or ""),
        "parent": str(channel.parent_id) if isinstance(channel, discord.Thread) else "",
        "title": f"{guild.name} #{name}" if guild and guild.name and name else "",
    }


def mentions_in(content: str) -> list[Mention]:
    tags = (tag for tag in _TAG.finditer(content) if tag[1] in _KINDS)
    return [Mention(id=tag[2], name=tag[0], kind=_KINDS[tag[1]]) for tag in tags]


def roles_of(user: discord.User | discord.Member) -> tuple[str, ...] | None:
    """None in a private chat, and for a message that was read from a channel's history."""
    return (
        tuple(str(role.id) for role in user.roles if role)
        if isinstance(user, discord.Member)
        else None
    )


def is_moderator(permissions: discord.Permissions) -> bool:
    """Only by rights over the whole server. Manage Messages can be given for one channel."""
    return bool((permissions & _MODERATING).value)


def translate(
    client: discord.Client, message: discord.Message, *, group: bool, edited: bool = False
) -> Incoming | None:
    """None for what nobody said: bots, webhooks, and notices of pins, calls and arrivals."""
    me = client.user
    if me is None or message.author.bot or message.webhook_id or message.type not in _SPOKEN:
        return None
    forward = message.message_snapshots[0] if message.message_snapshots else None
    source = forward or message
    resolved = message.reference.resolved if message.reference and not forward else None
    parent = resolved if isinstance(resolved, discord.Message) else None
    guild = message.guild
    names = [me.display_name, *([guild.me.display_name] if guild and guild.me else [])]
    ours = {me.id, *([guild.self_role.id] if guild and guild.self_role else [])}

    text = _readable(source.content or (_cards(forward) if forward else ""), message, ours)
    if poll := message.poll:
        text = "\n".join([f"📊 {poll.question}", *(answer.text for answer in poll.answers)])
    mentioned = any(_names_one_of(ours, tag) for tag in _TAG.finditer(message.content))
    if not message.content and any(role.id in ours for role in message.role_mentions):
        log.warning("discord text hidden", fix=ROLE_HIDES_TEXT)
        mentioned = True  # It answers as if called by name, and a reply to that can be read.
    called = not group or mentioned or (not forward and calls_by_name(text, names))
    addressed = called or (parent is not None and parent.author.id == me.id)
    attachments = _attachments(source, message)
    if group and addressed and not attachments and parent and parent.author.id != me.id:
        # "What do you make of this?" Only pictures: another's voice is not this person speaking.
        attachments = tuple(one for one in _attachments(parent, parent) if one.kind == "picture")
    if not (text or attachments):
        if mentioned:
            text = names[-1]
        elif forward and addressed:  # Made of parts that can't be read here, and it says so.
            attachments = (Attachment(kind="file", ref=""),)
        else:
            return None
    at = message.edited_at if edited and message.edited_at else message.created_at
    replies_to_bot = parent is not None and parent.author.id == me.id
    author = parent.author if parent and not replies_to_bot else None
    return Incoming(
        address=address_of(message.channel.id, group=group),
        key=f"{message.id}:edit:{at.timestamp()}" if edited else str(message.id),
        user=str(message.author.id),
        name=message.author.display_name,
        text=text,
        at=at,
        message_id=str(message.id),
        addressed=addressed,
        cue="reply" if addressed and not called else None,
        edited=edited,
        forwarded=forward is not None,
        quote=_readable(parent.content, parent, ours) if parent else "",
        attachments=() if edited else attachments,
        handle=message.author.name,
        mentions=tuple(
            each.model_copy(update={"name": _readable(each.name, message, ours)})
            for each in mentions_in(message.content)
            if int(each.id) not in ours
        ),
        replies_to=Mention(id=str(author.id), name=author.display_name) if author else None,
        replies_to_bot=replies_to_bot,
        roles=roles_of(message.author),
        **place_of(message.channel, guild.id if guild else None, guild),
    )


def _cards(forward: discord.MessageSnapshot) -> str:
    """The words of its embeds, which are all that many bots' posts have."""
    parts = (part for embed in forward.embeds for part in (embed.title, embed.description))
    return "\n".join(filter(None, parts))


def _names_one_of(ids: set[int], tag: regex.Match[str]) -> bool:
    return tag[1].startswith("@") and int(tag[2]) in ids


def _readable(content: str, message: discord.Message, ours: set[int]) -> str:
    """Names in place of ``<@123>`` and its kin, and nothing in place of our own."""

    def name(tag: regex.Match[str]) -> str:
        kind, number = tag[1], int(tag[2])
        if _names_one_of(ours, tag):
            return ""
        if kind.endswith(":"):
            return kind.removeprefix("a")
        if kind == "#":
            channel = message.guild and message.guild.get_channel_or_thread(number)
            return f"#{channel.name if channel else 'channel'}"
        known = {user.id: user.display_name for user in message.mentions}
        known.update((role.id, role.name) for role in message.role_mentions)
        return f"@{known.get(number, 'someone')}"

    text = _TAG.sub(name, content).strip()
    text = _QUOTES_THE_REST.sub(lambda rest: "> " + rest[1].replace("\n", "\n> "), text)
    return _AFTER_MENTION.sub("", text) if _TAG.match(content) else text


def _attachments(
    source: discord.Message | discord.MessageSnapshot, message: discord.Message
) -> tuple[Attachment, ...]:
    files = [
        Attachment(
            kind=_kind(file.content_type or ""),
            # The address expires. The message that holds the file can give a new one.
            ref=f"{file.url} {message.channel.id} {message.id} {file.id}",
            name=file.filename,
            size=file.size,
            seconds=file.duration,
        )
        for file in source.attachments
    ]
    stickers = [Attachment(kind="sticker", ref=one.url, name=one.name) for one in source.stickers]
    return (*files, *stickers)


def _kind(content_type: str) -> Literal["audio", "picture", "file"]:
    if content_type.startswith("audio/"):
        return "audio"
    return "picture" if content_type.startswith(_PICTURES) else "file"
