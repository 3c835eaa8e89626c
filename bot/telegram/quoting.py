"""Telegram's quotes and code, written out as Markdown: the core takes no request from either."""

from collections import deque
from collections.abc import Iterable

from telegram import MessageEntity

QUOTES = ("blockquote", "expandable_blockquote", "pullquote")
_BLOCKS = (*QUOTES, "pre")
_MARKED = (*_BLOCKS, "code")  # outermost first


def marked(kind: object, text: str) -> str:
    """``kind`` is the type of an entity, or of a rich message's block."""
    if kind in QUOTES:
        return "\n".join(f"> {line}" for line in text.splitlines())
    if kind == "code" and "\n" not in text:
        # One word is left as it is, since it may be an invitation's code.
        return f"```{text}```" if " " in text else text
    return f"```\n{text}\n```" if kind in _MARKED and text else text


def with_marks(text: str, entities: Iterable[MessageEntity]) -> str:
    units = text.encode("utf-16-le", "surrogatepass")  # Entities count in these.
    wanted = (each for each in entities if each.type in _MARKED)
    waiting = deque(sorted(wanted, key=lambda e: (e.offset, -e.length, _MARKED.index(e.type))))

    def piece(start: int, end: int) -> str:
        return units[2 * start : 2 * end].decode("utf-16-le", "surrogatepass")

    def written(start: int, end: int) -> str:
        done = ""
        while waiting and waiting[0].offset < end:
            entity = waiting.popleft()
            done += piece(start, entity.offset)
            begin = max(start, entity.offset)
            start = max(begin, entity.offset + entity.length)
            inner = written(begin, start)
            if entity.type in _BLOCKS or "\n" in inner:  # A block has its lines to itself.
                before = "" if done[-1:] in ("", "\n") else "\n"
                after = "" if start >= end or piece(start, start + 1) == "\n" else "\n"
                done += before + marked(entity.type, inner) + after
            else:
                done += marked(entity.type, inner)
        return done + piece(start, end)

    return written(0, len(units) // 2)
