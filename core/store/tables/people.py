"""People, their accounts on each platform, and the chats that they write in."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import UniqueConstraint, false
from sqlmodel import Field, SQLModel

from core.delivery.messages import Address
from core.language.catalogue import SOURCE, Language
from core.language.tags import known
from core.routing.joining import Joining
from core.store.encryption import concealed, encrypted
from core.store.tables.base import NEVER_REUSE_IDS, owned_by, refers_to, serial
from core.understanding.agenda import Question
from core.values import Value


class Awaiting(Value):
    """An open question, which the same person's next message may answer."""

    person_id: int
    at: datetime
    question: Question = Question()


class Person(SQLModel, table=True):
    __table_args__ = NEVER_REUSE_IDS

    id: int = serial()
    name: str = encrypted(default="")
    created_at: datetime
    language: str = "en"  # the one they last wrote in, unless fixed by /language
    language_fixed: bool = False
    timezone: str | None = None
    region: str | None = concealed(default=None)
    minor: bool = concealed(bool, default=False)
    crisis_at: datetime | None = concealed(datetime, default=None)
    voice: str = "auto"
    usual_voice: dict[str, Any] | None = encrypted(dict, default=None)

    @property
    def speaks(self) -> Language:
        return known(self.language) or SOURCE

    def zone(self, default: str) -> ZoneInfo:
        return ZoneInfo(self.timezone or default)


class Account(SQLModel, table=True):
    platform: str = Field(primary_key=True)
    user: str = Field(primary_key=True)
    person_id: int = owned_by("person")
    admin: bool = False  # by the pairing code; those in the settings aren't stored
    invited: bool = False
    # While it is linked: a core.features.data.link.Before, for when they part.
    before_link: dict[str, Any] | None = encrypted(dict, default=None, size=1024)
    handle: str | None = encrypted(default=None)  # their username, by which they can be mentioned
    # For each Chat.community that has let them in, the roles that they last had there.
    roles: dict[str, list[str]] | None = encrypted(dict, default=None)
    # Each Chat.community in which they are blocked, or "everywhere".
    blocked_in: list[str] | None = encrypted(list, default=None)

    @property
    def id(self) -> str:
        return f"{self.platform}:{self.user}"


class Admission(SQLModel, table=True):
    """A group or server that /allow has let in or shut out. It outranks the ALLOW setting."""

    platform: str = Field(primary_key=True)
    place: str = Field(primary_key=True)  # a group, a server, a channel, or SERVER@ROLE
    allowed: bool


class Chat(SQLModel, table=True):
    __table_args__ = (UniqueConstraint("platform", "chat", "thread"), NEVER_REUSE_IDS)

    id: int = serial()
    platform: str
    chat: str
    thread: str = ""
    group: bool = False
    person_id: int | None = owned_by("person", optional=True)  # whose private chat it is
    persona: str | None = None  # chosen with /persona; otherwise the operator's default
    reachable: bool = True
    traditional: bool = False  # they write Traditional characters, so fixed words come in those
    last_message_id: str = ""
    awaiting: Awaiting | None = concealed(Awaiting, default=None, size=512)
    # The users here who have been asked about suicide, and whose answer is still to come.
    asked: list[str] | None = concealed(list, default=None, size=128)
    disclosed_at: datetime | None = None  # when it last said that it is an AI
    sitting_since: datetime | None = None  # when the present stretch of chat began
    turned_away_at: datetime | None = None
    # In a group. A private one is kept on the person.
    crisis_at: datetime | None = concealed(datetime, default=None)
    joining: Joining | None = encrypted(Joining, default=None, size=256)  # None unless /join is on
    taken_by: int | None = refers_to("person")  # the admin who is answering instead
    # Steps of an erasure are left, and only a crisis is answered before they have been taken.
    erasing: bool = Field(False, sa_column_kwargs={"server_default": false()})
    title: str | None = encrypted(default=None)  # a group's. On Discord, "Server #channel".
    server: str = Field("", sa_column_kwargs={"server_default": ""})
    parent: str = Field("", sa_column_kwargs={"server_default": ""})  # a Discord thread's channel

    @property
    def community(self) -> str:
        """What a moderator looks after: a whole Discord server, or a group with all its topics."""
        return self.server or self.chat

    @property
    def neighbours(self) -> tuple[Any, ...]:
        """The condition for the chats of its community, itself among them."""
        same = Chat.server == self.server if self.server else Chat.chat == self.chat
        return Chat.platform == self.platform, same

    @property
    def address(self) -> Address:
        return Address(platform=self.platform, chat=self.chat, thread=self.thread, group=self.group)


class Code(SQLModel, table=True):
    """A one-time code. Only its fingerprint is stored."""

    digest: str = Field(primary_key=True)
    kind: str  # pair, invite or link
    person_id: int | None = owned_by("person", optional=True)
    expires_at: datetime
