"""The files of a fit: examples and data to read, encodings to keep, and weights to write."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from random import Random
from typing import Any
from zlib import crc32

import numpy as np

from core.models.encoder import Encoder, Encoding
from core.values import LingerError

EXAMPLES = Path(__file__).with_name("examples")
LICENSED = ("xpersona", "kdconv")  # the chat whose licence lets weights fitted on it ship
HELD_BACK_ONE_IN = 3

_ENCODED_AT_ONCE = 256
_SPACED_MARK = re.compile(r" +([.,!?。，！？])")
_LOWER_CASE = re.compile(r"(?:^|(?<=[.!?] ))[a-z]|\bi\b")


@dataclass(frozen=True)
class Conversation:
    turns: tuple[str, ...]
    source: str

    @property
    def key(self) -> int:
        return crc32("\n".join(self.turns).encode())

    @property
    def is_fitted_on(self) -> bool:
        return self.source in LICENSED and self.key % HELD_BACK_ONE_IN != 0


def read_rows(path: Path) -> list[dict[str, Any]]:
    if not path.is_file():
        raise LingerError(f"{path} is missing. --help says what the folder holds.")
    rows = []
    for number, line in enumerate(path.read_bytes().splitlines(), start=1):
        try:
            rows += [dict(json.loads(line))] if line.strip() else []
        except (TypeError, ValueError) as error:
            raise LingerError(f"Line {number} of {path} is not a JSON object.") from error
    return rows


def conversations(path: Path) -> list[Conversation]:
    """A row with ``text`` in place of ``turns`` is a conversation of one message."""
    found = []
    for number, row in enumerate(read_rows(path), start=1):
        turns = row.get("turns", [row.get("text")])
        if not isinstance(turns, list) or not all(isinstance(turn, str) for turn in turns):
            raise LingerError(f'Row {number} of {path} needs "text", or a list of "turns".')
        found.append(Conversation(tuple(turns), str(row.get("source", ""))))
    return found


def everyday_chat(folder: Path, language: str) -> Iterator[tuple[str, int]]:
    """Each message that may be fitted on and isn't held back, with its conversation's key."""
    seen = set()
    for conversation in conversations(folder / "chat" / f"everyday-{language}.jsonl"):
        for turn in conversation.turns if conversation.is_fitted_on else ():
            if turn.strip() and turn not in seen:
                seen.add(turn)
                yield _as_typed(turn), conversation.key


def _as_typed(turn: str) -> str:
    """XPersona is in lower case with spaced punctuation, which a head would learn to go by."""
    text, style = _SPACED_MARK.sub(r"\1", turn.strip()), Random(turn).random()
    if style < 0.5:
        return _LOWER_CASE.sub(lambda letter: letter[0].upper(), text)
    return text.rstrip(".。") or text


def example_lines(name: str) -> Iterator[tuple[str, str]]:
    """Each line of a file of examples, after the [heading] that it stands under."""
    heading = ""
    for line in (EXAMPLES / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif line and not line.startswith("#"):
            yield heading, line


class KeptEncoder(Encoder):
    """Keeps each encoding in a file, or in memory. Kept or new, it is rounded in the same way."""

    def __init__(self, encoder: Encoder, path: Path | None = None) -> None:
        self.name, self._encoder = encoder.name, encoder
        self._kept = sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None)
        self._kept.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS kept (key BLOB PRIMARY KEY, width INTEGER, states BLOB)"
        )

    def pieces(self, text: str) -> list[int]:
        return self._encoder.pieces(text)

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        found = {text: self._read(text) for text in texts}
        new = sorted((text for text in found if found[text] is None), key=len)
        for start in range(0, len(new), _ENCODED_AT_ONCE):
            batch = new[start : start + _ENCODED_AT_ONCE]
            for text, each in zip(batch, self._encoder.encode(batch), strict=True):
                states = np.vstack([each.vector, each.means, each.maxes]).astype(np.float16)
                row = self._key(text), len(each.vector), states.tobytes()
                self._kept.execute("INSERT OR IGNORE INTO kept VALUES (?, ?, ?)", row)
                found[text] = states
        return [
            Encoding(states[0], *np.split(states[1:], 2))
            for states in (np.asarray(found[text], np.float32) for text in texts)
        ]

    def _key(self, text: str) -> bytes:
        return f"{self.name}\n{text}".encode(errors="ignore")

    def _read(self, text: str) -> np.ndarray | None:
        query = "SELECT width, states FROM kept WHERE key = ?"
        row = self._kept.execute(query, [self._key(text)]).fetchone()
        return np.frombuffer(row[1], np.float16).reshape(-1, row[0]) if row else None


def write_weights(head: Any, path: Path) -> None:
    """Write a dataclass's fields, with floats at half precision. The file holds no date."""
    arrays = {field.name: np.asarray(getattr(head, field.name)) for field in fields(head)}
    halved: dict[str, Any] = {
        name: array.astype(np.float16) if array.dtype.kind == "f" else array
        for name, array in arrays.items()
    }
    draft = path.with_suffix(".draft.npz")
    np.savez_compressed(draft, **halved)
    draft.replace(path)
