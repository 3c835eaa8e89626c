"""The conversation so far, as the rules and the prompt see it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

Role = Literal["person", "companion"]
WITHHELD = "(a message that a content filter withheld)"


@dataclass(frozen=True)
class Line:
    role: Role
    text: str
    at: datetime | None = None
    speaker: str | None = None  # a name, in groups only
    refused: bool = False  # by a provider's filter: the rules still see it, and no model does
    secret: str | None = None  # only the writer sees it


def as_shown(lines: Iterable[Line]) -> list[Line]:
    """What a model may see. One line of the person's stands in for each run of refused ones."""
    shown: list[Line] = []
    for line in lines:
        if not line.refused:
            shown.append(line)
        elif not (shown and shown[-1].refused):
            shown.append(replace(line, role="person", text=WITHHELD, secret=None))
    return shown


def other_members(lines: Iterable[Line], name: str) -> list[str]:
    """Who else has spoken in a group."""
    return sorted({line.speaker for line in lines if line.speaker and line.speaker != name})
