"""A persona's file, in any format that Linger reads, and its conversion to another."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from core.language.catalogue import SOURCE, Language, Text, languages
from core.persona import definition
from core.persona.cards import container, export, world
from core.persona.cards.card import Card, read_card
from core.persona.cards.container import Json
from core.values import LingerError

T = TypeVar("T")
Format = Literal["toml", "json", "png", "charx"]
OWN_SPEC = "linger"

NO_WORLDS = Text("World Info attaches only to a character card.")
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

    @property
    def worlds(self) -> Json:
        """The World Info files that are attached to it, by name."""
        return {} if self.format == "toml" else world.attached(container.unpack(self.data))

    def with_worlds(self, worlds: Json) -> "Source":
        if self.format == "toml":
            raise container.CardError(NO_WORLDS)
        document = world.with_worlds(container.unpack(self.data), worlds)
        try:
            return read_only_card(export.repack(self.data, document))
        except container.DAMAGE:  # in an asset, which is read only now
            raise container.CardError(container.CUT_OFF) from None

    def keeping_worlds_of(self, earlier: "Source | None") -> "Source":
        """A card that is imported again keeps what was attached to it."""
        worlds = earlier.worlds if earlier and self.format != "toml" else {}
        return self.with_worlds(worlds | self.worlds) if worlds else self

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


def read_world(data: bytes, file_name: str) -> tuple[str, Json] | None:
    """The name and the book, if the file is World Info."""
    book = world.book_in(container.unpack(data))
    return None if book is None else (world.name_of(book, file_name), book)


def read_file(path: Path) -> Source:
    return _opened(path, read)


def read_world_file(path: Path) -> tuple[str, Json]:
    if found := _opened(path, read_world):
        return found
    raise LingerError(f'{path} isn\'t a World Info file: it has no "entries".')


def _opened(path: Path, parse: Callable[[bytes, str], T]) -> T:
    try:
        with path.open("rb") as file:
            data = file.read(container.LARGEST_FILE + 1)
    except OSError as error:
        raise LingerError(f"Can't read {path}: {error.strerror}.") from None
    try:
        return parse(data, path.name)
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
