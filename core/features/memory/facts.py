"""A fact as it is first caught, and how it stands to those already known."""

from datetime import date
from functools import cache
from typing import Literal

from core.language.dates.days import Days
from core.language.patterns import lines
from core.values import Value

# "answer" is how the person likes to be answered; "note" is whatever they asked to have kept.
FactKind = Literal[
    "name", "answer", "boundary", "preference", "person", "pet", "home", "work", "plan", "detail",
    "note",
]  # fmt: skip
# These belong in every prompt, whatever the subject.
STANDING: tuple[FactKind, ...] = ("name", "answer", "boundary")
# So do these slots: nobody mentions their allergy when they ask what to cook.
DIETARY = ("allergy:", "diet")

LedgerKind = Literal[
    "conflict", "reconciliation", "soothe", "breakthrough", "preference", "milestone"
]


class Claim(Value):
    """A stored format. A slot holds one value: a later claim supersedes or repeats the earlier."""

    kind: FactKind
    slot: str
    value: str
    text: str
    words: str  # the person's own, which support it
    subject: str = ""  # the word or name that gives it away wherever it turns up
    about: Days | None = None
    ends: tuple[str, ...] = ()  # other slots that it makes out of date

    @property
    def is_wish(self) -> bool:
        return self.kind in ("answer", "boundary")

    def has_lapsed(self, today: date) -> bool:
        """Whether it is a wish that was only meant for a day that has passed."""
        return self.is_wish and self.about is not None and self.about.last < today

    @property
    def is_standing(self) -> bool:
        return self.kind in STANDING or self.slot.startswith(DIETARY)


@cache
def topic_words(kind: str) -> str:
    """People ask "where do I work?" of someone who said "I'm a nurse". These find that fact."""
    return " ".join(lines(f"memory_facts.topics.{kind}"))


def searchable(kind: str, text: str) -> str:
    return f"{text} {topic_words(kind)}"
