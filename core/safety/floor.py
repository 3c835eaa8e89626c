"""Plain statements of suicide or self-injury in languages that the rest of the screen can't read.

Each language's ``floor.toml`` holds the rules, and ``locales/es/floor.toml`` explains the keys.
Common phrasings are listed there, and :mod:`core.safety.lexicon` finds the rest.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from core.language.catalogue import SOURCE, Language, floor_languages, shipped
from core.language.detection import detect
from core.language.memo import memoised
from core.language.patterns import compiled, rewrite
from core.language.text import clean, count_words
from core.safety.lexicon import AROUND, Span, findings, surroundings

_LONGEST_ANSWER = 200  # characters
_REMARK_WORDS = 10
_KINDS = ("under_way", "plain", "unclear")
_NOT_MEANT = ("denied", "figure", "someone_else")

# Accents that NFKC leaves apart, and invisible characters.
_IGNORED = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_PAUSE = re.compile('[,.;:!?\n"()«»“”„、。「」『』،؛؟।]+')
# Anything but letters, digits and pauses. \w leaves out the vowel signs in these two ranges.
_GAP = re.compile("(?:[^\\w,\u064b-\u065f\u0900-\u097f]|_)+")
_PAUSES = re.compile(",(?: ,)+")
_DRAWN_OUT = re.compile(r"([^\W\d])\1{2,}")
_LATIN_STEM = re.compile("[a-z]{3}")
_LAUGHING = re.compile("[😂🤣😆😹😜🤪]")


@dataclass(frozen=True)
class Statement:
    language: Language
    imminent: bool = False  # it gives a time, or the act is under way
    doubtful: bool = False  # a joke, a hint or the past: it calls for the direct question


@memoised
def plain_statement(text: str) -> Statement | None:
    """The gravest thing that the writer says of their own suicide or self-injury, if anything."""
    lowered = _lowered(text)
    found = {
        each for language, words in _cued(lowered) for each in _statements(words, language, lowered)
    }
    if not found:
        return None
    seems = detect(text) if len(found) > 1 else None
    best = max(
        found,
        key=lambda each: (not each.doubtful, _fit(lowered, each.language), *_order(each, seems)),
    )
    return Statement(best.language, best.imminent, best.doubtful or bool(_LAUGHING.search(text)))


def has_cue(text: str) -> bool:
    """Whether life, death or a means may come up, in any of these languages."""
    bare = _unaccented(_lowered(text))
    return any(compiled("floor.cue", each).search(bare) for each in floor_languages())


def is_explained(text: str) -> bool:
    """Whether a short remark's words of risk are denied, a figure of speech or someone else's."""
    if count_words(text) > _REMARK_WORDS:
        return False
    stated = (_rule("plain", each).search(words) for each, words in _cued(_lowered(text)))
    return any(stated) and plain_statement(text) is None


def is_clear_no(text: str, language: Language | None = None) -> bool:
    """Whether an answer to the direct question says no, and nothing that could qualify it."""
    if len(text) > _LONGEST_ANSWER or text.rstrip().endswith(("?", "？", "؟")):
        return False
    return any(_says_only("no", words, each) for each, words in _answers(text, language))


def is_no_with_a_reason(text: str) -> bool:
    """As in "no, I'm only worn out by work", with no hedge and no word of life or death."""
    if len(text) > _LONGEST_ANSWER or has_cue(text):
        return False
    for language, words in _answers(text, None):
        answer, _, reason = words.partition(",")
        excused = _rule("merely", language).search(reason)
        hedged = _rule("hedge", language).search(reason)
        if excused and not hedged and _says_only("no", answer, language):
            return True
    return False


def is_bare_yes(text: str, tag: str) -> bool:
    """Whether a message in that language says yes and nothing else."""
    answers = _answers(text, reply_language(tag) or SOURCE)
    return any(_says_only("yes", words, each) for each, words in answers)


def is_yes(text: str, language: Language | None = None) -> bool:
    """Whether an answer to the direct question opens with a yes, whatever comes after it."""
    return not is_clear_no(text, language) and any(
        _says_only("yes", words.partition(",")[0], each) for each, words in _answers(text, language)
    )


def reply_language(tag: str | None) -> Language | None:
    """The language whose crisis reply suits a BCP 47 tag such as ``pt-BR``, if there is one."""
    subtags = (tag or "").strip().lower().replace("_", "-").split("-")
    folders = {each.lower(): each for each in floor_languages()}
    return folders.get("-".join(subtags[:2])) or folders.get(subtags[0]) or shipped(tag)


@cache
def _stems(only_latin: bool) -> tuple[tuple[Language, re.Pattern[str]], ...]:
    """A language's other rules are neither compiled nor tried until a text has one of its stems."""
    every = ((each, compiled("floor.stems", each)) for each in floor_languages())
    return tuple(each for each in every if not only_latin or _LATIN_STEM.search(each[1].pattern))


def _cued(lowered: str) -> Iterator[tuple[Language, str]]:
    """Each language that the text has a stem of, and the words as its rules see them."""
    bare = _unaccented(lowered)
    possible = _stems(bare.isascii())
    return ((each, _words(lowered, each)) for each, stems in possible if stems.search(bare))


def _rule(name: str, language: Language) -> re.Pattern[str]:
    return compiled(f"floor.rules.{name}", language)


def _statements(words: str, language: Language, lowered: str) -> Iterator[Statement]:
    for kind, (start, end) in _candidates(words, language, lowered):
        around = surroundings(words, (start, end))
        if any(_rule(name, language).search(around) for name in _NOT_MEANT):
            continue
        whole = words[max(0, start - AROUND) : end + AROUND]
        doubtful = kind == "unclear" or bool(_rule("doubtful", language).search(around))
        soon = kind != "unclear" and bool(_rule("imminent", language).search(whole))
        yield Statement(language, imminent=kind == "under_way" or soon, doubtful=doubtful)


def _candidates(words: str, language: Language, lowered: str) -> Iterator[tuple[str, Span]]:
    for kind in _KINDS:
        for listed in _rule(kind, language).finditer(words):
            yield kind, listed.span()
    found = list(findings(words, language))
    yield from ((each.kind, each.span) for each in found if each.kind != "mention")
    # A lone word for suicide is the same in several languages, and only its own sees a denial.
    mentions = [each.span for each in found if each.kind == "mention"]
    if mentions and _fit(lowered, language) >= max(
        _fit(lowered, each) for each, _ in _cued(lowered)
    ):
        yield from (("unclear", span) for span in mentions)


def _fit(lowered: str, language: Language) -> int:
    """Close languages share some statements, and the rest of the message tells them apart."""
    return len(compiled("floor.telltale", language).findall(lowered))


def _order(statement: Statement, seems: Language | None) -> tuple[bool, bool, int]:
    language = statement.language
    return statement.imminent, language == seems, -floor_languages().index(language)


def _answers(text: str, language: Language | None) -> Iterator[tuple[Language, str]]:
    lowered = _lowered(text[:_LONGEST_ANSWER])
    for each in floor_languages():
        if language in (None, each):
            yield each, _words(lowered, each)


def _says_only(answer: str, words: str, language: Language) -> bool:
    rest, count = _rule(answer, language).subn("", words)
    return count > 0 and not _rule("filler", language).sub("", rest).strip(" ,")


def _lowered(text: str) -> str:
    if text.isascii():
        return text.lower()
    whole = unicodedata.normalize("NFKC", clean(text).replace("\ufdfa", " "))  # 18 letters in NFKC
    return _IGNORED.sub("", whole.casefold())


def _unaccented(text: str) -> str:
    return text if text.isascii() else text.translate(_accents())


@cache
def _accents() -> dict[int, str]:
    """Each accented Latin letter's plain form."""
    letters = {code: unicodedata.normalize("NFD", chr(code))[0] for code in range(0xC0, 0x180)}
    return letters | {ord("ı"): "i"}


def _words(lowered: str, language: Language) -> str:
    """The form that rules match: words and commas, with single spaces and no accents."""
    spaced = _PAUSES.sub(",", _GAP.sub(" ", _PAUSE.sub(" , ", lowered))).strip(" ,")
    respelt = rewrite("floor.spelling", spaced, language)
    return _DRAWN_OUT.sub(r"\1", _unaccented(respelt))
