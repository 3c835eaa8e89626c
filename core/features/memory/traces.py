"""Recognising the traces of something to be forgotten, wherever it was repeated."""

import re
from collections.abc import Iterable

from core.features.memory.facts import Claim
from core.features.memory.relevance import subject_of
from core.features.memory.terms import MAX_CHARACTERS, is_character, spellings, terms
from core.language.dates.days import without_times
from core.language.text import fold

MOST_OF_IT = 0.6

# A capital in mid-sentence, or a long number, gives a fact away by itself.
_TELLTALE = re.compile(r"(?<=[\w,] )[A-Z][a-z]{2,}|(?<![A-Za-z\d])[A-Za-z]*\d{3,}[A-Za-z\d]*")


class Traces:
    def __init__(self, claims: Iterable[Claim] = (), phrases: Iterable[str] = ()) -> None:
        self._signs: list[tuple[set[str], int]] = []  # terms, and how many of them give it away
        for phrase in phrases:
            self._add(_units(phrase), 1)
        for claim in claims:
            if (
                claim.kind == "answer"
            ):  # "No questions" is no secret, and "questions" is everywhere.
                continue
            self._add(_units(claim.subject), 1)
            said = subject_of(_units(claim.text))
            self._add(said, MOST_OF_IT if len(said) > 2 else 1, least=2)
            for telltale in _TELLTALE.findall(claim.words):
                self._add(_units(without_times(fold(telltale))), 1)
        self._spellings = {term: spellings(term) for sign, _ in self._signs for term in sign}

    def in_text(self, text: str) -> bool:
        if not self.might_be_in(fold(text)):
            return False
        step = MAX_CHARACTERS - 100
        said = {
            term for at in range(0, len(text), step) for term in terms(text[at : at + step + 100])
        }
        return any(len(sign & said) >= needed for sign, needed in self._signs)

    def might_be_in(self, folded: str) -> bool:
        """A quick look by spelling alone, which spares nearly every text the stemmer."""
        there = {term for term, forms in self._spellings.items() if any(f in folded for f in forms)}
        return bool(there) and any(len(sign & there) >= needed for sign, needed in self._signs)

    def _add(self, sign: set[str], share: float, least: int = 1) -> None:
        if len(sign) >= least:
            self._signs.append((sign, max(least, round(share * len(sign) + 0.25))))


def _units(text: str) -> set[str]:
    """Words. In Chinese that is pairs, and single characters only where there is no pair."""
    found = set(terms(text))
    return {term for term in found if not is_character(term)} or found
