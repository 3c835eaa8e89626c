"""The words that text is searched by: stems, and Chinese characters and their pairs."""

import re
from functools import cache, lru_cache

import Stemmer

from core.language.catalogue import SOURCE
from core.language.patterns import Pattern, lines, table, words
from core.language.text import HAN, fold

MAX_CHARACTERS = 4000

_TOKEN = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]{{1,40}})(?:'([a-z]{{1,2}})\b)?")
_UNSPACED_STOP = Pattern("memory_terms.unspaced_stop")


def terms(text: str) -> list[str]:
    found: list[str] = []
    stop, stop_endings = words("memory_terms.stop"), words("memory_terms.stop_endings")
    for han, word, ending in _TOKEN.findall(fold(text[:MAX_CHARACTERS])):
        if han:
            for run in _UNSPACED_STOP.compiled.split(han):
                found += run
                found += [run[at : at + 2] for at in range(len(run) - 1)]
        elif ending not in stop_endings and word not in stop:
            found.append(_stem(word))
    return found


def is_character(term: str) -> bool:
    """A lone Chinese character, which may be a word (猫) but is more often half of one."""
    return len(term) == 1 and term >= "\u3400"


def spellings(term: str) -> tuple[str, ...]:
    """Strings of which one is in any folded text that has the term."""
    irregular = [form for form in _irregular() if _stem(form) == term]
    # A stem may end in a letter that its word lacks: "studi" from study, "bake" from baking.
    start = term[:-1] if term.isascii() and len(term) > 2 and term[-1] in "ie" else term
    return (start, term[:-2] + "ying", *irregular) if term.endswith("ie") else (start, *irregular)


@cache
def _irregular() -> dict[str, str]:
    groups = (line.split() for line in lines("memory_terms.irregular"))
    return {form: word for word, *forms in groups for form in forms}


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    # A stemmer can't be shared between threads, and one without a cache costs nothing to make.
    algorithm = table("memory_terms", SOURCE)["stemmer"]
    return str(Stemmer.Stemmer(algorithm, 0).stemWord(_irregular().get(word, word)))
