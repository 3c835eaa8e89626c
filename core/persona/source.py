"""A persona's file, in any format that Linger reads, and its conversion to another."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from core.language.catalogue import SOURCE, Language, languages
from core.persona import definition
from core.persona.cards import container, export
from core.persona.cards.card import Card, read_card
from core.values import LingerError

Format = Literal["toml", "json", "png", "charx"]
OWN_SPEC = "linger"

_TOML_TABLE = re.compile(rf"^[ \t]*\[?(?:{'|'.join(languages())}) ?[\].=]", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    data: bytes  # as it was given, so that an export loses nothing
    format: Format
    card: Card

    @property
    def text(self) -> bytes:
        """The persona without its picture and assets."""
        if self.format in ("toml", "json"):
            return self.data
        text = export.as_json(container.unpack(self.data))
        if len(text) > container.LARGEST_TEXT:  # it grew, on its way from another encoding
            raise container.CardError(container.TOO_LARGE)
        return text

    def convert(self, wanted: Format, language: Language = SOURCE) -> tuple[bytes, str | None]:
        """The file in another format, and a line on what that format leaves out."""
        if wanted == self.format:
            # JSON goes out as UTF-8, however it came in.
            again = export.pack(container.unpack(self.data), "json") if wanted == "json" else None
            return again or self.data, None
        if wanted == "toml":
            raise LingerError("A card can't be written as TOML. Use json, png or charx.")
        if self.format == "toml":
            document = export.as_document(self.card.persona, language)
            lost = "A card holds one language, and no guardrails or own lines; TOML keeps all."
            return export.pack(document, wanted), lost
        lost = f"Pictures and other assets were left out; {self.format} keeps them."
        packed = export.pack(container.unpack(self.data), wanted)
        return packed, None if self.format == "json" else lost


def read(data: bytes, file_name: str = "") -> Source:
    """Raises LingerError, naming the cause, for anything that isn't a persona."""
    kind = container.format_of(data)
    if kind == "json" and len(data) <= container.LARGEST_TEXT and (text := _toml(data, file_name)):
        persona = definition.parse(text)
        greetings = sum(len(voice.greetings) for voice in persona.voices.values())
        card = Card(persona, OWN_SPEC, greetings, len(persona.lorebook.entries), ())
        return Source(data, "toml", card)
    return read_only_card(data)


def read_only_card(data: bytes) -> Source:
    """For files from the chat. Linger's own format has no limits, so it is the operator's."""
    return Source(data, container.format_of(data), read_card(container.unpack(data)))


def read_file(path: Path) -> Source:
    try:
        with path.open("rb") as file:
            data = file.read(container.LARGEST_FILE + 1)
    except OSError as error:
        raise LingerError(f"Can't read {path}: {error.strerror}.") from None
    try:
        return read(data, path.name)
    except LingerError as error:
        raise LingerError(f"{path}: {error}") from None


def _toml(data: bytes, file_name: str) -> str | None:
    try:
        text = container.decode(data)
    except container.CardError:
        return None
    if text.lstrip().startswith("{"):
        return None
    return text if file_name.lower().endswith(".toml") or _TOML_TABLE.search(text) else None
