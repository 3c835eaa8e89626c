"""The kinds of thing that a friend would ask about afterwards."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Literal

from core.files import packaged_toml
from core.language.catalogue import Text

Manner = Literal["trial", "worry", "loss", "treat"]


@dataclass(frozen=True)
class Subject:
    label: Text
    manner: Manner
    english: str
    chinese: str
    hours: float
    evening: bool = False

    @property
    def name(self) -> str:
        return self.label("en")

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(rf"\b(?:{self.english})\b|{self.chinese}", re.ASCII)


@cache
def subjects() -> dict[str, Subject]:
    table = packaged_toml(__package__, "subjects.toml")
    return {
        name: Subject(Text(name), **{k: v for k, v in row.items() if k != "zh"})
        for name, row in table.items()
    }


@cache
def _anything() -> re.Pattern[str]:
    english = "|".join(subject.english for subject in subjects().values())
    chinese = "|".join(subject.chinese for subject in subjects().values())
    return re.compile(rf"\b(?:{english})\b|{chinese}", re.ASCII)


def subject_in(folded: str) -> Subject | None:
    if not _anything().search(folded):
        return None
    return next(subject for subject in subjects().values() if subject.pattern.search(folded))
