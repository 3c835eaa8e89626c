"""Getting a card's JSON out of a file. The content decides the format, never the file's name."""

import base64
import io
import json
import math
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, Literal

from core.language.catalogue import SOURCE, Text
from core.language.decoding import bare_json, decode_legacy
from core.values import LingerError

MEGABYTE = 1024 * 1024
LARGEST_FILE = 32 * MEGABYTE
LARGEST_TEXT = 4 * MEGABYTE
LARGEST_UNPACKED = 128 * MEGABYTE
MOST_MEMBERS = 2000
MOST_CHUNKS = 100_000
MOST_VALUES = 200_000
DEEPEST = 64

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
CARD_KEYWORDS = (b"ccv3", b"chara")  # the first one wins
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)

Json = dict[str, Any]
Format = Literal["json", "png", "charx"]

TOO_LARGE = Text(
    "This is too large for a character card: the limits are 32 MB a file and 4 MB of text."
)
NO_CARD_IN_PICTURE = Text(
    "This picture holds no character card. Use the original PNG, as a file: apps strip photos."
)
CUT_OFF = Text("This card is cut off or damaged. Download or export it again.")
BAD_JSON = Text(
    "This card is cut off or isn't valid JSON (line {line}, column {column}). Export it again."
)
NOT_A_CARD = Text("This isn't a character card. Use a V1, V2 or V3 card as JSON, PNG or CHARX.")
EMPTY = Text("This file is empty. Export the card again.")
TOO_DEEP = Text("This card's JSON is nested more than 64 levels deep.")
HUGE_ARCHIVE = Text("This archive is too large: the limits are 128 MB unpacked and 2,000 files.")
CLIMBS_OUT = Text("This archive is unsafe: it holds a path that leads outside its folder.")
NO_CARD_IN_ARCHIVE = Text("This archive has no card.json, so it isn't a CHARX card.")

_OTHER_PICTURES = (b"\xff\xd8\xff", b"GIF8", b"RIFF")
_CARD_CHUNK = re.compile(rb"(?:tE|zT|iT)Xt(?i:chara|ccv3)\x00")
_ZIP_MEMBER = b"PK\x01\x02"
_OUTSIDE = re.compile(r"^[/\\]|^[A-Za-z]:|(?:^|[/\\])\.\.(?:[/\\]|$)")


class CardError(LingerError):
    """A file that can't be imported. ``text`` says why in any language, for the chat."""

    def __init__(self, text: Text, **values: object) -> None:
        self.text = text.filled(**values)
        super().__init__(self.text(SOURCE))


def format_of(data: bytes) -> Format:
    if data.startswith(PNG_SIGNATURE):
        return "png"
    # RisuAI writes a CHARX behind a JPEG, so that the file shows its portrait.
    behind_picture = data.startswith(_OTHER_PICTURES) and zipfile.is_zipfile(io.BytesIO(data))
    return "charx" if data.startswith(b"PK") or behind_picture else "json"


def may_hold_card(data: bytes) -> bool:
    """False for an ordinary picture. Anything else deserves an import, or the reason why not."""
    if not data.startswith((PNG_SIGNATURE, *_OTHER_PICTURES)):
        return True
    return _CARD_CHUNK.search(data) is not None or format_of(data) == "charx"


def unpack(data: bytes) -> Json:
    if len(data) > LARGEST_FILE:
        raise CardError(TOO_LARGE)
    kind = format_of(data)
    if kind == "png":
        return _from_png(data)
    if kind == "charx":
        return _parse(_from_archive(data))
    if data.startswith(_OTHER_PICTURES):
        raise CardError(NO_CARD_IN_PICTURE)
    return _parse(data)


def chunks(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The type and body of each chunk, up to and including the last."""
    at = len(PNG_SIGNATURE)
    for _ in range(MOST_CHUNKS):
        end = at + 8 + int.from_bytes(png[at : at + 4])
        if end + 4 > len(png):
            raise CardError(CUT_OFF)
        kind = png[at + 4 : at + 8]
        yield kind, png[at + 8 : end]
        if kind == b"IEND":
            return
        at = end + 4
    raise CardError(TOO_LARGE)


def keyword(kind: bytes, body: bytes) -> bytes:
    return body[:80].partition(b"\0")[0].lower() if kind in TEXT_CHUNKS else b""


def _from_png(png: bytes) -> Json:
    texts = {keyword(kind, body): (kind, body) for kind, body in chunks(png)}
    failure = CardError(NO_CARD_IN_PICTURE)
    for name in CARD_KEYWORDS:
        if name in texts:
            try:
                return _parse(_chunk_text(*texts[name]))
            except CardError as error:
                failure = error
    raise failure


def _chunk_text(kind: bytes, body: bytes) -> bytes:
    text = body.partition(b"\0")[2]
    compressed = kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1"))
    if kind != b"tEXt":
        text = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[-1]
    try:
        if compressed:
            text = zlib.decompressobj().decompress(text, 2 * LARGEST_TEXT)
        if len(text) >= 2 * LARGEST_TEXT:
            raise CardError(TOO_LARGE)
        if text.lstrip().startswith(b"{"):
            return text
        return base64.b64decode(
            text + b"==", altchars=b"-_" if b"-" in text or b"_" in text else None
        )
    except (zlib.error, ValueError):
        raise CardError(CUT_OFF) from None


def _from_archive(data: bytes) -> bytes:
    """Only card.json is read, and nothing is ever written out."""
    if data.count(_ZIP_MEMBER) > 4 * MOST_MEMBERS:  # before paying to list them
        raise CardError(HUGE_ARCHIVE)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            if len(members) > MOST_MEMBERS or size > LARGEST_UNPACKED:
                raise CardError(HUGE_ARCHIVE)
            if any(_OUTSIDE.search(member.filename) for member in members):
                raise CardError(CLIMBS_OUT)
            card = card_member(archive)
            if card.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise CardError(CUT_OFF)  # other methods can't be unpacked within a limit
            with archive.open(card) as file:
                return file.read(LARGEST_TEXT + 1)
    except DAMAGE:
        raise CardError(CUT_OFF) from None


def card_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    # Zipping a card's folder, not its contents, puts card.json one level down.
    cards = [m for m in archive.infolist() if re.fullmatch(r"(?i)([^/]+/)?card\.json", m.filename)]
    if not cards:
        raise CardError(NO_CARD_IN_ARCHIVE)
    return min(cards, key=lambda member: len(member.filename))


def decode(data: bytes) -> str:
    try:
        return decode_legacy(data)
    except UnicodeError:
        raise CardError(CUT_OFF if data.lstrip().startswith(b"{") else NOT_A_CARD) from None


def _parse(data: bytes) -> Json:
    if len(data) > LARGEST_TEXT:
        raise CardError(TOO_LARGE)
    text = decode(data).rstrip("\0\x1a")
    if not text.strip():
        raise CardError(EMPTY)
    if text.count('"') + text.count(",") > 10 * MOST_VALUES:
        raise CardError(TOO_LARGE)
    text = bare_json(text)
    if not text.lstrip().startswith(("{", "[")):
        raise CardError(NOT_A_CARD)
    try:
        value = json.loads(text, strict=False, parse_constant=_finite, parse_float=_finite)
    except json.JSONDecodeError as error:
        raise CardError(BAD_JSON, line=error.lineno, column=error.colno) from None
    except RecursionError:
        raise CardError(TOO_DEEP) from None
    except ValueError:  # a number with thousands of digits
        raise CardError(CUT_OFF) from None
    _limit_shape(value)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        raise CardError(NOT_A_CARD)
    return value


def _finite(written: str) -> float | None:
    """NaN and 1e999 couldn't be written out as JSON again."""
    return number if math.isfinite(number := float(written)) else None


def _limit_shape(value: object) -> None:
    level, values = [value], 0
    for _ in range(DEEPEST):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return
        values += sum(map(len, nested))
        if values > MOST_VALUES:
            raise CardError(TOO_LARGE)
        level = [v for item in nested for v in (item.values() if isinstance(item, dict) else item)]
    raise CardError(TOO_DEEP)
