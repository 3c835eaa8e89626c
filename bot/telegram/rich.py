"""Rich messages, as plain text and pictures.

Formatted or pasted writing can arrive as a tree of blocks, with no ``text`` at all (Bot API 10.1).
python-telegram-bot has no class for it, so it is read as raw data. Blocks are known by their fields
rather than their types, so that a new type keeps its words.
"""

from collections.abc import Iterator
from typing import Any

from telegram import Message

from bot.telegram.quoting import marked
from core.delivery.messages import Attachment


def rich_text(message: Message) -> str:
    lines = (line for block in _blocks(message) for line in _lines(block))
    return "\n".join(line for line in lines if line.strip())


def rich_attachments(message: Message) -> tuple[Attachment, ...]:
    return tuple(file for block in _blocks(message) for file in _files(block))


def _blocks(message: Message) -> list[Any]:
    return _parts(message.api_kwargs.get("rich_message"))


def _parts(block: Any) -> list[Any]:
    if not isinstance(block, dict):
        return []
    return [
        part for field in ("blocks", "items") for part in block.get(field) or () if part is not None
    ]


def _lines(block: Any) -> Iterator[str]:
    if not isinstance(block, dict):
        yield _words(block)
        return
    yield marked(block.get("type"), "\n".join(line for line in _content(block) if line.strip()))


def _content(block: dict[str, Any]) -> Iterator[str]:
    yield _words(block.get("summary"))
    yield _words(block)
    inner = [line for part in _parts(block) for line in _lines(part) if line.strip()]
    if inner and (label := block.get("label")):
        inner[0] = f"{label} {inner[0]}"
    yield from inner
    for row in block.get("cells") or ():
        yield " | ".join(map(_words, row))
    yield _words(block.get("caption"))
    yield _words(block.get("credit"))


def _words(text: Any) -> str:
    if isinstance(text, list):
        return "".join(map(_words, text))
    if isinstance(text, dict):
        return _words(text.get("text") or text.get("alternative_text") or text.get("expression"))
    return text if isinstance(text, str) else ""


def _files(block: Any) -> Iterator[Attachment]:
    if not isinstance(block, dict):
        return
    if sizes := block.get("photo"):
        photo = max(sizes, key=lambda size: size["width"] * size["height"])
        yield Attachment(kind="picture", ref=photo["file_id"], size=photo.get("file_size"))
    elif sound := block.get("voice_note") or block.get("audio"):
        size, seconds = sound.get("file_size"), sound.get("duration")
        yield Attachment(kind="audio", ref=sound["file_id"], size=size, seconds=seconds)
    elif file := block.get("document") or block.get("video") or block.get("animation"):
        name, size = file.get("file_name", ""), file.get("file_size")
        yield Attachment(kind="file", ref=file["file_id"], name=name, size=size)
    for part in _parts(block):
        yield from _files(part)
