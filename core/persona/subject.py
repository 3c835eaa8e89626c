"""The thing that a message is about, in the person's own words, for a line to pick up.

A wrong echo is worse than none, so only a short noun phrase after a telling verb is taken.
"""

from dataclasses import dataclass

from core.language.patterns import Pattern, compiled_table, keys, languages_in, phrases
from core.language.text import fold

MACRO = "{{subject}}"
_LONGEST_MESSAGE = 200
_ARTICLE = Pattern("echo.article")


@dataclass(frozen=True)
class MessageSubject:
    occasion: str
    words: str


def occasions() -> tuple[str, ...]:
    return keys("echo.occasions")


def subject_of(text: str) -> MessageSubject | None:
    written = " ".join(text.split()) if len(text) <= _LONGEST_MESSAGE else ""
    folded = fold(written)
    if "?" in folded or len(folded) != len(written) or phrases("echo.grave").found(folded):
        return None
    languages = languages_in(folded)
    for language in languages:
        for occasion, shape in compiled_table("echo.occasions", language).items():
            found = shape.search(folded)
            if not found or phrases("echo.unfit").found(found["it"]):
                continue
            if languages_in(found["it"]) == languages:  # English words don't suit a Chinese line
                return _subject(occasion, written[slice(*found.span("it"))].strip())
    return None


def _subject(occasion: str, words: str) -> MessageSubject:
    if occasion.endswith("named") or occasion == "moving":
        return MessageSubject(occasion, words.title())
    keeps_article = occasion in ("went", "watching")
    return MessageSubject(occasion, words if keeps_article else _ARTICLE.sub("", words))


def fill(line: str, words: str) -> str:
    if line.startswith(MACRO):
        line = words[:1].upper() + words[1:] + line.removeprefix(MACRO)
    return line.replace(MACRO, words)
