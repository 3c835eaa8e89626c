"""What a character's text says about its temperament, and about its age."""

import math
import re
from collections import Counter

from core.language.patterns import keys, phrases, words
from core.language.text import fold
from core.mood.state import Temperament

_READ_CHARACTERS = 8000
_STRONGEST = 0.8


def temperament(personality: str, description: str) -> Temperament:
    """The five traits, by their marker words. The personality field counts double."""
    scores: Counter[str] = Counter()
    for text, weight in ((personality, 2), (description, 1)):
        folded = fold(text[:_READ_CHARACTERS])
        for trait in keys("cards.traits"):
            for end, sign in (("high", 1), ("low", -1)):
                negated = {
                    word[0]: phrases("cards.negated").found(_before(word, 24))
                    for word in phrases(f"cards.traits.{trait}.{end}").matches(folded)
                }
                scores[trait] += weight * sign * sum(-1 if no else 1 for no in negated.values())
    return Temperament.model_validate(
        {trait: round(_STRONGEST * math.tanh(score / 5), 2) for trait, score in scores.items()}
    )


def presents_as_minor(text: str, tags: tuple[str, ...] = ()) -> bool:
    """Whether the text gives its character an age or a life under 18. Doubt counts as yes."""
    for tag in map(fold, tags):
        if tag in words("cards.minor_tags") or phrases("cards.child").found(tag):
            return True
    folded = fold(text)
    return any(
        not phrases("cards.before").found(_before(sign, 32))
        and not phrases("cards.after").starts(folded[sign.end() : sign.end() + 32])
        for kind in ("age", "child")
        for sign in phrases(f"cards.{kind}").matches(folded)
    )


def _before(found: re.Match[str], characters: int) -> str:
    return found.string[max(0, found.start() - characters) : found.start()]
