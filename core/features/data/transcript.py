"""A chat history from another program, in the one shape that is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, Literal, NamedTuple

from core.delivery.messages import LONGEST_TEXT
from core.features.data.times import read_times
from core.history import Role
from core.language.text import clean
from core.models.framing import clip

LONGEST_NAME = 100


class RawMessage(NamedTuple):
    """A message as its file has it."""

    role: Role
    speaker: str
    text: str
    when: Any
    own_words: bool = True


class TranscriptLine(NamedTuple):
    role: Role
    speaker: str
    text: str
    at: datetime
    own_words: bool
    dated: Literal["exactly", "without zone", "not"]


@dataclass
class Transcript:
    lines: list[TranscriptLine]
    notes: list[str] = field(default_factory=list)  # what was decided or left out
    continues: bool = True  # it was with a character, so the companion can take it up


def text_of(value: Any, most: int = LONGEST_TEXT) -> str:
    is_text = isinstance(value, str | int | float) and not isinstance(value, bool)
    return clip(clean(str(value)), most) if is_text else ""


def dated(written: Sequence[RawMessage], zone: tzinfo, otherwise: datetime) -> Transcript:
    """A message whose time can't be read takes that of the one before it."""
    moments, notes = read_times([each.when for each in written], zone)
    at, lines = next((moment.at for moment in moments if moment), otherwise), []
    for (role, speaker, text, _, own_words), moment in zip(written, moments, strict=True):
        at = moment.at if moment else at
        how: Any = "not" if moment is None else "exactly" if moment.zoned else "without zone"
        lines.append(TranscriptLine(role, speaker, text, at, own_words and role == "person", how))
    if undated := moments.count(None):
        given = "their neighbour's" if any(moments) else f"{otherwise:%Y-%m-%d}"
        notes.append(f"Messages with no readable date, which were given {given}: {undated:,}.")
    return Transcript(lines, notes)
