"""Comparing the short names that people give things: "the interview" and "my job interview"."""

import re

from core.language.patterns import Pattern
from core.language.text import HAN, fold

_FILLER, _OWNER = Pattern("names.filler"), Pattern("names.owner")
# Han script has no spaces, so each pair of neighbouring characters counts as a word.
_WORD = re.compile(rf"([^\W_{HAN}]+)|(?=([{HAN}]{{2}}))|(?<![{HAN}])([{HAN}])")


def keywords(text: str) -> frozenset[str]:
    return frozenset(map("".join, _WORD.findall(_FILLER.sub(" ", fold(text)))))


def owner(name: str) -> frozenset[str]:
    """The keywords that say whose it is. There are none for the speaker's own."""
    found = _OWNER.match(fold(name))
    return keywords(found[0]) if found else frozenset()


def named_in(name: str, text: str) -> float:
    """The share of a name that a text has. Whose it is counts for nothing alone."""
    wanted, said = keywords(name), keywords(text)
    return len(wanted & said) / len(wanted) if (wanted - owner(name)) & said else 0.0
