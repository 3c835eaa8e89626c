"""Buttons that act on one message. Each names it, so that an old one can't act on a later one."""

import re

from core.delivery.messages import Button
from core.language.catalogue import Text
from core.store.record import Record

STALE = Text("That button belongs to an earlier message, so nothing was changed.")

_RETRY, _CONTINUE = Text("↻ Retry"), Text("Continue ▸")
_STAMP = re.compile(r"#(\d{1,18})\.\d{1,18}(?: (\d{1,4}))?", re.ASCII)


def stamped(label: str, command: str, row_id: int, revision: int, number: int = 0) -> Button:
    """A second press of a button counts as a double tap, so each ``revision`` has its own."""
    return Button(label=label, command=f"/{command} #{row_id}.{revision} {number or ''}".strip())


def unstamped(args: str) -> tuple[int | None, str]:
    """The id in a button's command, or None if it was typed, and the rest of its arguments."""
    found = _STAMP.fullmatch(args)
    return (int(found[1]), found[2] or "") if found else (None, args)


def is_stamped(command: str) -> bool:
    """Such a button stays when it is pressed, as the answer may be an edit of its message."""
    return unstamped(command.partition(" ")[2])[0] is not None


def typed(command: str) -> str:
    """A button's command as someone would type it."""
    name, _, args = command.partition(" ")
    return f"{name} {unstamped(args)[1]}".strip()


def under_scene(
    record: Record, turn_id: int, revision: int = 0, leaves: tuple[Button, ...] = ()
) -> tuple[Button, ...]:
    """Ordinary chat has none."""
    if not (record.directive and record.directive.scene and record.author == "model"):
        return ()
    language = record.directive.language
    retry = stamped(_RETRY(language), "retry", turn_id, revision)
    return (*leaves, retry, stamped(_CONTINUE(language), "continue", turn_id, revision))


def leafing(command: str, row_id: int, revision: int, shown: int, count: int) -> tuple[Button, ...]:
    """To the version before the ``shown`` one and to the one after it, counted from 1."""
    ways = (("◀ {}/{}", shown - 1), ("{}/{} ▶", shown + 1))
    return tuple(
        stamped(label.format(number, count), command, row_id, revision, number)
        for label, number in ways
        if 1 <= number <= count
    )
