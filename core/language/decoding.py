"""Bytes into text, for every file that a person may have saved or edited."""

import io
import json
import re
from typing import Any, BinaryIO

# What Notepad calls ANSI, on a Chinese and on a Western machine.
_LEGACY = ["gb18030", "cp1252"]
_STRAIGHT = str.maketrans("“”„\xa0", '""" ')
_STRING = r'("(?:[^"\\]++|\\[\s\S])*+"?)'  # matched first, so that what it holds is kept
_COMMENT_OR_FENCE = re.compile(rf"{_STRING}|//.*|```\w*")
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*+[]}}])")


def encoding_of(data: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    return json.detect_encoding(data[:4])


def open_text(file: BinaryIO, errors: str = "strict") -> io.TextIOWrapper:
    """Lines as they come, each ending in \\n. Reading what isn't text raises UnicodeError."""
    buffered: Any = file if hasattr(file, "peek") else io.BufferedReader(file)
    return io.TextIOWrapper(buffered, encoding_of(buffered.peek()), errors)


def decode(data: bytes, errors: str = "strict") -> str:
    """As ``open_text``. ``errors="surrogatepass"`` lets half an emoji through, as JSON does."""
    return io.TextIOWrapper(io.BytesIO(data), encoding_of(data), errors).read().lstrip("\ufeff")


def bare_json(text: str) -> str:
    """Without what editing or copying adds: comments, last commas and a code fence."""
    for extra in (_COMMENT_OR_FENCE, _LAST_COMMA):
        text = extra.sub(lambda found: found[1] or "", text)
    return text


def typed_json(text: str) -> Any:
    """JSON as it is typed, perhaps with curly quotes. Raises JSONDecodeError."""
    try:
        return json.loads(bare_json(text))
    except json.JSONDecodeError:
        return json.loads(bare_json(text.translate(_STRAIGHT)))


def decode_legacy(data: bytes) -> str:
    """Also GBK or Windows-1252. That takes a guess, so it is not for settings or keys."""
    from charset_normalizer import from_bytes

    try:  # The library alone can take valid UTF-8 with many symbols for something else.
        return decode(data, "surrogatepass")
    except UnicodeError:
        if best := from_bytes(data, cp_isolation=_LEGACY, preemptive_behaviour=False).best():
            return str(best)
        raise
