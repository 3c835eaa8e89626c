"""Remembering what a rule made of a text, since several steps of a turn ask about the same one."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

LONGEST = 2000  # characters
KEPT = 1024  # enough to last from intake to the turn, with 200 chats waiting


def memoised(rule: Callable[Concatenate[str, P], T]) -> Callable[Concatenate[str, P], T]:
    """For a pure function whose result is never changed. Long texts aren't kept."""
    cached: Any = lru_cache(maxsize=KEPT)(rule)

    @wraps(rule)
    def apply(text: str, /, *args: P.args, **kwargs: P.kwargs) -> T:
        found: T = (cached if len(text) <= LONGEST else rule)(text, *args, **kwargs)
        return found

    return apply
