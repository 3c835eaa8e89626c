"""What a plan or a yearly date is called."""

import regex

from core.language.catalogue import SOURCE, Language, Text, shipped
from core.language.patterns import table
from core.store.checkins import Manner, Plan, Yearly

_THEIRS = Text("{whose}'s {thing}")
_BIRTHDAY, _ANNIVERSARY = Text("birthday"), Text("anniversary")


def name_of(note: Plan | Yearly, language: Language) -> str:
    """Their own words, or else what the subject that version 0.1.0 stored comes to."""
    if note.text:
        return note.text
    if isinstance(note, Plan):
        names = table("checkins", shipped(language) or SOURCE).get("subject_names", {})
        thing: str = names.get(note.subject, note.subject)
    else:
        thing = (_BIRTHDAY if note.kind == "birthday" else _ANNIVERSARY)(language)
    return _THEIRS(language, whose=note.whose, thing=thing) if note.whose else thing


def manner_of(plan: Plan) -> Manner | None:
    kinds: dict[Manner, list[str]] = table("checkins", SOURCE)["subject_kinds"]
    return plan.manner or next((kind for kind in kinds if plan.subject in kinds[kind]), None)


def to_them(name: str, language: Language) -> str:
    """The name as it fits a sentence to its owner: "the job interview", "your sister's wedding"."""
    rules = table("checkins", shipped(language) or SOURCE) or table("checkins", SOURCE)
    for pattern, replacement in rules.get("naming", ()):
        name = regex.sub(pattern, replacement, name)
    return name
