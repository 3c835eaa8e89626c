"""Messages as they cross between a platform and the core."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import ConfigDict

from core.language.catalogue import Language
from core.language.phrases import Phrase
from core.values import Value

Kind = Literal["reply", "command", "checkin", "reminder", "notice"]
# Why group talk that doesn't mention the bot is taken up. Its reader may yet find it is for others.
Cue = Literal["reply", "name", "follow_up", "unasked"]
PLATFORMS = "telegram|discord"  # a pattern for their names, as an account begins
LONGEST_TEXT = 200_000  # characters of one message that are kept
LATE_AFTER = timedelta(minutes=2)


class Address(Value):
    """Where a chat is: a private chat, a group, or one topic or thread of a group."""

    platform: str
    chat: str
    thread: str = ""
    group: bool = False


class Attachment(Value):
    """A file that came with a message. Only the platform's reference to it is stored."""

    kind: Literal["audio", "picture", "sticker", "file"]
    ref: str
    name: str = ""  # a file's name, or a sticker's emoji
    size: int | None = None
    seconds: float | None = None


MentionKind = Literal["user", "role", "channel"]


class Mention(Value):
    """Someone or something that a message points to, by the platform's own id."""

    id: str
    name: str = ""  # as it stands in the text
    kind: MentionKind = "user"


class Incoming(Value):
    address: Address
    key: str  # unique within the chat: a second delivery of the same key is ignored
    user: str
    text: str  # without the mention that addressed the bot; a command is "/name arguments"
    at: datetime
    name: str = ""
    message_id: str = ""  # empty for a button press or a slash interaction
    language: Language | None = None  # of the person's app: a hint until they write
    addressed: bool = True  # false for group talk that is only overheard
    cue: Cue | None = None
    edited: bool = False  # the new text of the message with this message_id
    forwarded: bool = False  # someone else's words
    quote: str = ""  # the text of the message that this one answers
    attachments: tuple[Attachment, ...] = ()
    # Lets the answer be shown to the sender alone, as a Discord interaction's token does.
    private_token: str = ""
    button_of: str = ""  # for a button press, the id of the message that holds the button
    handle: str = ""  # the sender's username, without the @
    # Others than the bot, mentioned or picked. A Telegram @username has no id, and is its own.
    mentions: tuple[Mention, ...] = ()
    replies_to: Mention | None = None  # who wrote the message that it answers, unless the bot did
    replies_to_bot: bool = False
    # The rest is for groups, and is empty or None where the platform didn't say.
    title: str = ""  # on Discord, "Server #channel"
    server: str = ""
    parent: str = ""  # the channel that a Discord thread is in
    roles: tuple[str, ...] | None = None  # the sender's, in the server
    moderator: bool | None = None  # whether the sender was one as it was sent

    @property
    def in_public(self) -> bool:
        """Whether a whole group would see an answer to it."""
        return self.address.group and not self.private_token


class Button(Value):
    label: str
    command: str  # arrives as the presser's own message; at most 64 bytes


class File(Value):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    kind: Literal["picture", "voice", "document"]
    name: str
    data: bytes
    seconds: float = 0.0  # voice only, which is Ogg Opus
    waveform: bytes = b""  # voice only: up to 256 loudness samples
    spoken: str = ""  # voice only: its words


class Bubble(Value):
    """One message to send: text or a file. With a file, ``text`` is its caption."""

    text: str = ""
    markdown: bool = False  # true for the companion's own words; all else is sent as it is
    buttons: tuple[Button, ...] = ()
    file: File | None = None
    reply_to: str = ""
    reacts_to: str = ""  # the message that ``text``, an emoji, is put on as a reaction
    private_token: str = ""
    pause: float = 0.0  # seconds of typing before it, after the bubble before
    if_late: str = ""  # a line that is added if it has had to wait in the outbox
    casual: bool = False  # it isn't sent after an urgent reply to the same person
    replaces: tuple[str, ...] = ()  # messages of ours: the first is edited, and the rest deleted
    removes: tuple[str, ...] = ()  # messages of ours that are deleted once it is sent
    phrases: tuple[Phrase, ...] = ()  # its fixed wording, for a model to translate as it leaves
