"""A fact as it is first caught, and how it stands to those already known."""

from datetime import date
from typing import Literal, NamedTuple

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

# People ask "where do I work?" of someone who said "I'm a nurse": a fact is also found by these.
TOPICS: dict[str, str] = {
    "name": "name called 名字 叫",
    "home": "live home city 住 城市",
    "work": "work job occupation 工作 上班 职业",
    "pet": "pet 宠物",
    "plan": "plan upcoming 计划 安排",
    "preference": "like love enjoy 喜欢",
}

LedgerKind = Literal[
    "conflict", "reconciliation", "soothe", "breakthrough", "preference", "milestone"
]


class Days(NamedTuple):
    first: date
    last: date
    any_year: bool = False  # no year was given, so the nearest one is only a guess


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
    def is_standing(self) -> bool:
        return self.kind in STANDING or self.slot.startswith(DIETARY)


def searchable(kind: str, text: str) -> str:
    return f"{text} {TOPICS.get(kind, '')}"
