"""One spelling for the many ways people type the same thing, so that the rules need only one.

The result has words parted by single spaces, contractions written out, fillers dropped, and all
punctuation reduced to ``.``, ``?``, ``,`` and ``"``.
"""

import re
from functools import cache, lru_cache

from core.language.memo import memoised
from core.language.patterns import compiled_table, languages_in, lines, rewrite, spellings, words
from core.language.text import HAN, fold

_TOKEN = re.compile(
    rf"[{HAN}]+|\d+\.\d+|[a-z0-9$@]+(?:(?:['*/]{{1,3}}|!(?=[lce]))[a-z0-9$@]+)*"
    r"|[.!?。…\n]+|[,;:、()\[\]—]|[\"「」『』《》]|[😂🤣😆😅💀]"
)
_MARKS = dict.fromkeys(",;:、()[]—", ",") | dict.fromkeys('"「」『』', '"')
_MARKS |= {"《": "《", "》": "》"}
_SPACED_LETTERS = re.compile(r"(?<![a-z0-9'])[a-z](?:([ ._-])[a-z])(?:\1[a-z]){1,12}(?![a-z0-9'])")
_STRETCHED = re.compile(r"([a-z])\1+")
_HAN_GAP = re.compile(rf"(?<=[{HAN}]) (?=[.,?\"])|(?<=[.,?\"]) (?=[{HAN}])")
_SPACED_HAN = re.compile(rf"(?<![{HAN}])[{HAN}](?:[ ./*_~-][{HAN}]){{1,20}}(?![{HAN}])")
_SEPARATOR = re.compile(r"[ ./*_~-]")
_LOOKALIKES = str.maketrans("013457$@!", "oieastsai")
_CYRILLIC = str.maketrans("аеіосрѕухкм", "aeiocpsyxkm")


@memoised
def plain(text: str) -> str:
    folded = fold(text).translate(_CYRILLIC)
    folded = _SPACED_LETTERS.sub(_joined, folded)
    folded = _SPACED_HAN.sub(lambda run: _SEPARATOR.sub("", run[0]), folded)
    result = " ".join(filter(None, map(_respell, _TOKEN.findall(folded))))
    if not result.isascii():
        result = _HAN_GAP.sub("", result)
    return rewrite("risk_spelling.rewrites", result)


def _joined(run: re.Match[str]) -> str:
    """Letters typed apart are one word, unless they are as few as in "r u a bot"."""
    word = run[0].replace(run[1], "")
    return word if len(word) > 3 or word in _key_words("short_key_words") else run[0]


def _respell(token: str) -> str:
    if token[0] in ".!?。…\n":
        return "?" if "?" in token else "."
    if not token.isascii() or token in _MARKS or len(token) > 30:
        return _MARKS.get(token) or _words().get(token, token)
    return _respell_word(token)


@lru_cache(maxsize=4096)
def _respell_word(word: str) -> str:
    known = _words()
    for form in (word, word.replace("'", "")):
        if form in known:
            return known[form]
    if "'" in word:
        stem, _, ending = word.rpartition("'")
        return f"{stem} {known[ending + '_']}" if ending + "_" in known else word.replace("'", "")
    if word[0].isdigit() and word[-1] not in "el":
        return word
    return _key_word(word.translate(_LOOKALIKES)) or word.replace("/", " ")


def _key_word(word: str) -> str | None:
    """The word that matters which this one stretches, stars out or misspells."""
    squeezed = _STRETCHED.sub(r"\1", word)
    for key in (*_key_words("key_words"), *_key_words("short_key_words")):
        if key[0] != word[0]:
            continue
        starred = "*" in word and re.fullmatch(word.replace("*", "."), key)
        if starred or squeezed == _STRETCHED.sub(r"\1", key):
            return _words().get(key, key)
    for key in _key_words("key_words"):
        if key[0] == word[0] and _one_slip(word, key):
            return key
    for language in languages_in(word):
        for meant, pattern in compiled_table("risk_spelling.misspelt", language).items():
            if pattern.fullmatch(word):
                return meant
    return None


def _one_slip(word: str, key: str) -> bool:
    """One letter added, dropped, changed or swapped with its neighbour."""
    if abs(len(word) - len(key)) > 1 or word in words("risk_spelling.not_slips"):
        return False
    if word.removeprefix(key) in words("risk_spelling.endings"):
        return False
    same = next(
        (i for i, (a, b) in enumerate(zip(word, key, strict=False)) if a != b), len(key) - 1
    )
    typed, meant = word[same:], key[same:]
    swapped = typed[1::-1] + typed[2:]
    return meant in (typed[1:], swapped) or meant[1:] in (typed, typed[1:])


def _words() -> dict[str, str]:
    return spellings("risk_spelling.words")


@cache
def _key_words(kind: str) -> tuple[str, ...]:
    """In the order written, since the first that fits wins."""
    return tuple(" ".join(lines(f"risk_spelling.{kind}")).split())
