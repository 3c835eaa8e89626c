"""The platform of whoever is at this machine: the terminal, a script or another program."""

import asyncio
import secrets
from datetime import datetime
from pathlib import Path

from core.delivery.messages import Address, Attachment, Bubble, Incoming
from core.delivery.platform import Abilities, FetchFailed, Membership
from core.language.text import clean

NAME = "terminal"


class LocalPlatform:
    """Sending succeeds at once; whoever cares what was sent watches the sender."""

    name = NAME
    abilities = Abilities(max_length=100_000, voice=True)

    async def send(self, address: Address, bubble: Bubble, key: str) -> str:
        return key

    async def react(self, address: Address, message_id: str, emoji: str) -> bool:
        return True

    async def draft(self, address: Address, bubble: Bubble, key: str) -> str:
        return ""

    async def withdraw(self, address: Address, message_id: str) -> None:
        return None

    async def typing(self, address: Address) -> None:
        return None

    async def membership(self, community: str, user: str) -> Membership:
        return Membership()

    async def fetch(self, attachment: Attachment, max_bytes: int) -> bytes:
        def read() -> bytes:
            with Path(attachment.ref).open("rb") as file:
                return file.read(max_bytes + 1)

        try:
            data = await asyncio.to_thread(read)
        except OSError as error:
            raise FetchFailed(f"Can't read {attachment.name}: {error.strerror}.") from None
        if len(data) > max_bytes:
            raise FetchFailed(f"{attachment.name} is too big.", too_big=True)
        return data


def local_message(
    text: str, at: datetime, user: str, group: str | None = None, file: Path | None = None
) -> Incoming:
    user = clean(user)
    # The mark keeps a group from sharing a chat with a person of the same name.
    chat = f"#{clean(group)}" if group else user
    key = secrets.token_hex(8)
    return Incoming(
        address=Address(platform=NAME, chat=chat, group=bool(group)),
        key=key,
        message_id=key,
        user=user,
        name="" if user == "me" and not group else user,
        text=clean(text),
        at=at,
        attachments=(Attachment(kind="file", ref=str(file.absolute()), name=file.name),)
        if file
        else (),
    )
