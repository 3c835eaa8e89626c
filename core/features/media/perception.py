"""A message's attachments become text: words heard, a description, or an honest notice."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import structlog

from core.delivery.messages import Attachment, Incoming
from core.delivery.platform import FetchFailed
from core.features.media.formats import audio_format, is_picture
from core.features.media.hearing import Ear, Transcription
from core.features.media.options import MAX_ATTACHMENTS, MAX_BYTES, MAX_MINUTES
from core.features.media.refusals import Reason, Refused, refusal
from core.features.media.sight import Eye
from core.language.catalogue import Language, Text
from core.language.text import clean
from core.models.budget import Meter
from core.store.perceived import Perceived
from core.understanding.manner import SpeechStyle

Fetch = Callable[[Attachment, int], Awaitable[bytes]]

_HELD_AT_ONCE = 4  # recordings, and as many pictures: this bounds their memory
_FETCH_SECONDS = 60
_AUDIO_NAME = re.compile(r"\.(ogg|oga|opus|mp3|m4a|wav|flac|aac|amr|weba)\Z", re.I)
_PICTURE_NAME = re.compile(r"\.(jpe?g|jfif|png|webp|gif|bmp|avif|hei[cf])\Z", re.I)
_BRACKETS = str.maketrans("[]\n", "() ")  # so that a description can't pass for typed words

_PICTURE = Text("[A picture: {about}]")
_STICKER = Text("[A sticker: {about}]")
_MISSED = {
    "audio": Text("[A recording, which could not be heard]"),
    "picture": Text("[A picture, which could not be seen]"),
    "sticker": Text("[A sticker]"),
    "file": Text("[A file, which could not be opened]"),
}

log = structlog.get_logger()


@dataclass(frozen=True)
class _Part:
    heard: Transcription | None = None
    seen: str = ""
    refused: Reason | None = None


class Perception:
    """No file outlives the call that reads it."""

    def __init__(self, ear: Ear, eye: Eye) -> None:
        self._ear, self._eye = ear, eye
        self._recordings = asyncio.Semaphore(_HELD_AT_ONCE)
        self._pictures = asyncio.Semaphore(_HELD_AT_ONCE)

    async def perceive(
        self, message: Incoming, fetch: Fetch, language: Language, meter: Meter, seconds: float
    ) -> tuple[Perceived, SpeechStyle | None]:
        """Also gives how the last recording sounded. Whatever fails becomes the ``notice``."""
        taken = [_by_name(attachment) for attachment in message.attachments[:MAX_ATTACHMENTS]]
        deadline = asyncio.get_running_loop().time() + seconds
        read = partial(self._part, fetch=fetch, language=language, meter=meter, deadline=deadline)
        # Recordings go in turn, to leave room for other people's.
        parts = [await read(each) for each in taken if each.kind == "audio"]
        parts += await asyncio.gather(*(read(each) for each in taken if each.kind != "audio"))
        if len(message.attachments) > MAX_ATTACHMENTS:
            parts.append(_Part(refused="too_many"))

        notes = [part.heard for part in parts if part.heard]
        reasons = dict.fromkeys(part.refused for part in parts if part.refused)
        # With nothing else to answer, the notice is the whole reply and the history needs no note.
        answerable = message.text or not all(part.refused for part in parts)
        perceived = Perceived(
            heard="\n".join(note.text for note in notes) or None,
            seen="\n".join(part.seen for part in parts if part.seen and answerable) or None,
            notice="\n".join(refusal(reason, language) for reason in reasons) or None,
        )
        return perceived, notes[-1].manner if notes else None

    async def _part(
        self,
        attachment: Attachment,
        fetch: Fetch,
        language: Language,
        meter: Meter,
        deadline: float,
    ) -> _Part:
        kind = attachment.kind
        try:
            async with asyncio.timeout_at(deadline):
                self._admit(attachment)
                async with self._recordings if kind == "audio" else self._pictures:
                    return await self._read(
                        attachment, await _download(attachment, fetch), language, meter
                    )
        except Refused as refused:
            reason, cause = refused.reason, str(refused)
        except Exception as error:  # noqa: BLE001 - this step's edge: the caption is still answered
            reason = "hearing_failed" if kind == "audio" else "sight_failed"
            cause = type(error).__name__
        log.info("attachment refused", kind=kind, reason=reason, cause=cause)
        if kind != "sticker":
            return _Part(seen=_MISSED[kind](language), refused=reason)
        # A sticker's emoji or name says enough, and an apology for each one would be tiresome.
        name = _as_note(attachment.name[:60])
        return _Part(seen=_STICKER(language, about=name) if name else _MISSED[kind](language))

    def _admit(self, attachment: Attachment) -> None:
        """Refuse on what the platform says of a file, which saves its download."""
        if attachment.kind == "file":
            raise Refused("unknown_file")
        (self._ear if attachment.kind == "audio" else self._eye).check()
        if (attachment.seconds or 0) > MAX_MINUTES * 60 + 1:
            raise Refused("too_long")
        if (attachment.size or 0) > MAX_BYTES:
            raise Refused("too_big")

    async def _read(
        self, attachment: Attachment, data: bytes, language: Language, meter: Meter
    ) -> _Part:
        kind = attachment.kind
        if (kind == "audio" and not is_picture(data)) or (kind == "picture" and audio_format(data)):
            return _Part(heard=await self._ear.hear(data, language))
        about = _as_note(await self._eye.see(data, language, meter))
        if kind == "sticker":
            return _Part(
                seen=_STICKER(language, about=f"{_as_note(attachment.name[:60])} {about}".strip())
            )
        return _Part(seen=_PICTURE(language, about=about))


def _by_name(attachment: Attachment) -> Attachment:
    """A recording or a photo that was sent as a document is still one."""
    if attachment.kind == "file":
        for kind, pattern in (("audio", _AUDIO_NAME), ("picture", _PICTURE_NAME)):
            if pattern.search(attachment.name):
                return attachment.model_copy(update={"kind": kind})
    return attachment


async def _download(attachment: Attachment, fetch: Fetch) -> bytes:
    try:
        async with asyncio.timeout(_FETCH_SECONDS):
            return await fetch(attachment, MAX_BYTES)
    except FetchFailed as error:
        raise Refused("too_big" if error.too_big else "not_fetched", str(error)) from error
    except TimeoutError:
        raise Refused("not_fetched", "the download took too long") from None


def _as_note(text: str) -> str:
    return clean(text).translate(_BRACKETS)
