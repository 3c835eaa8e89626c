"""Messages that only close an exchange, such as "ok, thanks!"."""

from functools import cache

import regex

from core.language.patterns import Pattern, lines
from core.language.text import fold
from core.understanding.reading import Reaction

_LONGEST = 40
_KINDS: tuple[Reaction, ...] = ("thanks", "love", "laugh", "agree")  # The first that it has wins.
_OFFER = Pattern("closing.offer", everywhere=True)
# Not an ellipsis, which is how people trail off unhappily.
_BETWEEN = r"(?:[\s,!¡~、。\p{Emoji_Modifier}]|\.(?!\.))*+"


@cache
def _shape() -> regex.Pattern[str]:
    """Made of every language's words at once, since people mix them."""
    kinds = "|".join(f"(?P<{kind}>{'|'.join(lines(f'closing.{kind}'))})" for kind in _KINDS)
    return regex.compile(f"{_BETWEEN}(?:(?:{kinds}){_BETWEEN}){{1,5}}")


def closing(text: str) -> Reaction:
    found = _shape().fullmatch(fold(text)) if len(text) <= _LONGEST else None
    return next(kind for kind in _KINDS if found[kind]) if found else "none"


def asks(text: str) -> bool:
    return any(mark in text for mark in "?？؟")


def awaits_answer(said: str) -> bool:
    """Whether an "ok" to these words of the companion's could be a yes."""
    return asks(said) or _OFFER.search(fold(said[-400:])) is not None
