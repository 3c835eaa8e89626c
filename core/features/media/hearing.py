"""From a voice note to its words, and to how they sounded."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from core.features.media.options import MediaOptions
from core.features.media.refusals import Refused
from core.features.media.workers import (
    EXTRA_MISSING,
    JobThread,
    Lazy,
    StillLoading,
    extra_installed,
    model_threads,
)
from core.language.catalogue import Language
from core.language.patterns import Pattern
from core.language.text import HAN, clean, has_chinese, to_simplified
from core.understanding.manner import SpeechStyle
from core.values import LingerError

if TYPE_CHECKING:  # These bring in the voice extra, so they are imported on the workers.
    from core.features.media.sound import Sound
    from core.features.media.speech import Span
    from core.features.media.whisper import Whisper

_PATIENCE = 90.0  # for the first note, which is otherwise lost
# Whisper learnt from subtitles: it describes sounds in brackets, and signs off with credits.
_SOUNDS = re.compile(r"\[[^\[\]]{0,40}\]|^\s*[(（*][^()（）*]{0,40}[)）*]\s*$|[♪♫]")
_CREDITS = Pattern("speech.credits", flags=re.I)
_GAP_IN_CHINESE = re.compile(rf"(?<=[{HAN}，。？！]) (?=[{HAN}])")


@dataclass(frozen=True)
class Transcription:
    text: str
    manner: SpeechStyle | None
    seconds: float


class Ear:
    def __init__(self, options: MediaOptions) -> None:
        self._options = options
        # Apart, so that a bad file is refused at once, however long the queue for the model.
        self._decoder, self._listener = JobThread("decoding"), JobThread("hearing")
        name = options.hearing or ""
        self._whisper = Lazy(name, lambda: _load(name), _PATIENCE)

    def check(self) -> None:
        """Refuse before anything is downloaded, if nothing could be heard."""
        if self._options.hearing is None:
            raise Refused("deaf", "HEARING_MODEL is none")
        if not extra_installed():
            raise Refused("deaf", EXTRA_MISSING)

    async def hear(self, data: bytes, language: Language) -> Transcription:
        """``language`` is the chat's, and only a hint. Raises Refused, and nothing else known."""
        self.check()
        sound, spans, passages = await self._decoder.run(_open, data)
        try:
            # A job for each passage, so that a long note takes turns with other people's.
            parts = [await self._transcribe(passage, language) for passage in passages]
        except StillLoading:
            raise Refused("warming_up") from None
        except LingerError as error:
            raise Refused("hearing_failed", str(error)) from error
        return await self._decoder.run(_conclude, sound, spans, parts)

    async def _transcribe(self, passage: "Sound", language: Language) -> str:
        options = self._options
        if not options.audio_base_url:
            whisper = await self._whisper.get()
            return await self._listener.run(whisper.transcribe, passage, language)
        from core.features.media.endpoint import AudioEndpoint

        endpoint = AudioEndpoint(options.audio_base_url, options.audio_api_key)
        return await endpoint.transcribe(options.hearing or "", passage.as_wav())

    def close(self) -> None:
        self._decoder.close()
        self._listener.close()


@cache
def _load(source: str) -> "Whisper":
    from core.features.media import whisper

    return whisper.load(source, model_threads())


def _open(data: bytes) -> tuple["Sound", list["Span"], list["Sound"]]:
    from core.features.media.decoding import decode

    sound = decode(data)
    from core.features.media.speech import find_speech, passages

    spans = find_speech(sound)
    if not spans:
        raise Refused("no_speech")
    return sound, spans, passages(sound, spans)


def _conclude(sound: "Sound", spans: list["Span"], parts: list[str]) -> Transcription:
    from core.features.media.acoustics import measure

    text = tidy(parts)
    if not any(character.isalnum() for character in text):
        raise Refused("no_speech")
    return Transcription(text, measure(sound, spans, text), sound.seconds)


def tidy(parts: list[str]) -> str:
    """One transcript from its passages. Whisper picks a Chinese script at random, so we don't."""
    said = _CREDITS.sub(" ", " ".join(_SOUNDS.sub(" ", part) for part in parts))
    text = " ".join(clean(said).split())
    if has_chinese(text) and not re.search("[\u3040-\u30ff]", text):  # kana: it is Japanese
        return _GAP_IN_CHINESE.sub(_join, to_simplified(text))
    return text


def _join(gap: re.Match[str]) -> str:
    return "" if gap.string[gap.start() - 1] in "，。？！" else "，"
