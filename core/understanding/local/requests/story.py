"""Asking to play a story, to go back to it or to stop, and saying who one plays."""

import re
from collections.abc import Iterator

from core.language.patterns import Pattern
from core.understanding.agenda import Agenda
from core.understanding.reading import Request

_ASKS = {
    text: Pattern(f"story.requests.{text}", flags=re.IGNORECASE)
    for text in ("off", "on", "new", "begin")
}
_PLAYS = Pattern("story.requests.play_as", flags=re.IGNORECASE)
_CHARACTERS_READ = 400


def find(text: str, _: Agenda) -> Iterator[Request]:
    start = text[:_CHARACTERS_READ].replace("’", "'")
    for wanted, pattern in _ASKS.items():
        if found := pattern.search(start):
            yield Request(do="story", quote=text[slice(*found.span())], text=wanted)
            break
    if found := _PLAYS.search(start):
        yield Request(do="play_as", quote=text[slice(*found.span())], text=found["text"].strip())
