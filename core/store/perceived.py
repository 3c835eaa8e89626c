"""What a message's attachments came to, once they are text."""

from pydantic import Field

from core.understanding.manner import Contrast
from core.values import Value


class Perceived(Value):
    heard: str | None = None  # a transcript: the person's own words
    seen: str | None = None  # a picture, sticker or file, as a bracketed note for the history
    notice: str | None = None  # an honest line about what couldn't be heard or seen
    command: str | None = None  # the one that opens a file which was recognised, such as a card
    contrast: Contrast = Field(default_factory=dict)  # how they sounded, against their usual
