"""Why a file could not be heard or seen, and how that is said."""

from typing import Literal

from core.features.media.options import MAX_ATTACHMENTS, MAX_BYTES, MAX_MINUTES
from core.language.catalogue import Language, Text
from core.values import LingerError

Reason = Literal[
    "not_fetched",
    "too_big",
    "too_many",
    "unknown_file",
    "not_audio",
    "cut_off",
    "too_long",
    "no_speech",
    "deaf",
    "warming_up",
    "hearing_failed",
    "not_picture",
    "huge_picture",
    "blind",
    "sight_failed",
]

_LINES: dict[Reason, Text] = {
    "not_fetched": Text("That didn't come through on my side. Could you send it again?"),
    "too_big": Text("That file is too big for me, sorry. I can take up to {megabytes} MB."),
    "too_many": Text("That's a lot at once, so I only got to the first {count}."),
    "unknown_file": Text("I can't open that kind of file, sorry. Tell me what's in it?"),
    "not_audio": Text(
        "I couldn't play that one, sorry. A voice note works, and so does an MP3, M4A or WAV file."
    ),
    "cut_off": Text(
        "That recording got cut off on its way to me. Could you send it again, or type it?"
    ),
    "too_long": Text(
        "That's longer than I can listen to in one go, sorry. "
        "Could you send it in pieces of under {minutes} minutes?"
    ),
    "no_speech": Text(
        "I listened, but I couldn't make out any words. Want to try again, or type it?"
    ),
    "deaf": Text(
        "I can't listen to voice notes here, sorry. I'd still like to know, if you can type it."
    ),
    "warming_up": Text(
        "I'm still getting my hearing set up, so I missed that one. "
        "Could you type it, or send it again in a few minutes?"
    ),
    "hearing_failed": Text(
        "I couldn't listen to that just now, sorry. Could you type it, or try again later?"
    ),
    "not_picture": Text(
        "That picture wouldn't open for me. Could you send it again, as a JPEG or PNG?"
    ),
    "huge_picture": Text(
        "That picture is too large for me to open. Could you send a smaller copy?"
    ),
    "blind": Text("I can't see pictures here, sorry. I'd love to hear what's in it, though."),
    "sight_failed": Text(
        "I couldn't look at that just now, sorry. Tell me what's in it, or send it again later?"
    ),
}


class Refused(LingerError):
    """A file that can't become text. The message is for the log, and ``reason`` for the chat."""

    def __init__(self, reason: Reason, detail: str = "") -> None:
        super().__init__(detail or reason.replace("_", " "))
        self.reason: Reason = reason


def refusal(reason: Reason, language: Language) -> str:
    return _LINES[reason](
        language, megabytes=MAX_BYTES // 1_000_000, minutes=MAX_MINUTES, count=MAX_ATTACHMENTS
    )
