"""Reading JSON lines as people save them: with a BOM, CRLF, comments, blank lines, or as UTF-16."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from core.history import Line
from core.language.decoding import open_text
from core.language.text import clean
from core.values import LingerError

LONGEST_LINE = 4_000_000

T = TypeVar("T")
Fields = dict[str, Any]


def text_lines(path: Path | None) -> Iterator[tuple[int, str]]:
    """Numbered lines that aren't blank. With no path, or "-", stdin is read as it comes."""
    if path is None or str(path) == "-":
        yield from _numbered(sys.stdin.buffer, "stdin")
        return
    try:
        with path.open("rb") as file:
            yield from _numbered(file, str(path))
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise LingerError(f"Can't read {path}: {error.strerror}.") from None


def json_lines(path: Path | None, read: Callable[[Fields], T]) -> Iterator[T]:
    """What ``read`` makes of each object, whose keys are in lower case. Errors gain their place."""
    for place, value in _values(path):
        try:
            if not isinstance(value, dict):
                raise LingerError('expected an object, such as {"text": "hello"}.')
            item = read({key.strip().lower(): field for key, field in value.items()})
        except LingerError as error:
            raise LingerError(f"{place}: {error}") from None
        yield item


def message(line: Fields) -> tuple[str, tuple[Line, ...]]:
    """The text and its history. That doesn't say who spoke, so all count as the person's own."""
    if not isinstance(text := line.get("text"), str):
        raise LingerError('"text" is missing, or isn\'t text.')
    earlier = texts("history", line.get("history"))
    return text, tuple(Line("person", clean(said)) for said in earlier)


def texts(name: str, value: object) -> list[str]:
    items = [] if value in (None, "") else [value] if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise LingerError(f"the {name} must be text, or a list of texts.")
    return items


def _values(path: Path | None) -> Iterator[tuple[str, object]]:
    """One for each line, or for each item if the whole file is one array."""
    source = path or "stdin"
    lines = (each for each in text_lines(path) if not each[1].startswith(("#", "//", "```")))
    for seen, (number, line) in enumerate(lines):
        if seen or not line.startswith("["):
            yield f"{source}, line {number}", _parsed(line, source, [number])
            continue
        numbers, rest = zip((number, line), *lines, strict=True)
        for index, item in enumerate(_parsed("\n".join(rest), source, numbers), 1):
            yield f"{source}, item {index}", item


def _parsed(text: str, source: object, numbers: Sequence[int]) -> Any:
    """``numbers`` are those of the text's lines in the file."""
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        number, cause = numbers[error.lineno - 1], f"not JSON ({error.msg}, column {error.colno})"
    except (RecursionError, ValueError):
        number, cause = numbers[0], "nested too deeply, or a number is too long"
    raise LingerError(f"{source}, line {number}: {cause}.")


def _numbered(file: BinaryIO, source: str) -> Iterator[tuple[int, str]]:
    number = 0
    with open_text(file, "surrogatepass") as text:
        try:
            while line := text.readline(LONGEST_LINE + 1):
                number += 1
                if len(line) > LONGEST_LINE:
                    raise LingerError(
                        f"{source}, line {number}: longer than {LONGEST_LINE:,} characters."
                    )
                if line := line.strip().lstrip("\ufeff"):
                    yield number, line
        except UnicodeDecodeError as error:  # It decodes several lines ahead.
            number += 1 + error.object[: error.start].count(b"\n")
            raise LingerError(f"{source}, line {number}: not UTF-8. Save it as UTF-8.") from None
