"""One spelling for the many ways people type the same thing, so that the rules need only one.

The result has words parted by single spaces, contractions written out, fillers dropped, and all
punctuation reduced to ``.``, ``?``, ``,`` and ``"``.
"""

import re
from functools import cache, lru_cache

from core.language.text import HAN, fold
from core.safety.patterns import table

_TOKEN = re.compile(
    rf"[{HAN}]+|\d+\.\d+|[a-z0-9$@]+(?:(?:['*/]{{1,3}}|!(?=[lce]))[a-z0-9$@]+)*"
    r"|[.!?。…\n]+|[,;:、()\[\]—]|[\"「」『』《》]|[😂🤣😆😅💀]"
)
_MARKS = dict.fromkeys(",;:、()[]—", ",") | dict.fromkeys('"「」『』', '"')
_MARKS |= dict.fromkeys("😂🤣😆😅💀", "lol") | {"《": "《", "》": "》"}
_SPACED_LETTERS = re.compile(r"(?<![a-z0-9'])[a-z](?:([ ._-])[a-z])(?:\1[a-z]){1,12}(?![a-z0-9'])")
_STRETCHED = re.compile(r"([a-z])\1+")
_HAN_GAP = re.compile(rf"(?<=[{HAN}]) (?=[.,?\"])|(?<=[.,?\"]) (?=[{HAN}])")
_SPACED_HAN = re.compile(rf"(?<![{HAN}])[{HAN}](?:[ ./*_~-][{HAN}]){{1,20}}(?![{HAN}])")
_SEPARATOR = re.compile(r"[ ./*_~-]")
_LOOKALIKES = str.maketrans("013457$@!", "oieastsai")
_CYRILLIC = str.maketrans("аеіосрѕухкм", "aeiocpsyxkm")
_KEY_WORDS = ("suicide", "suicidal", "myself", "anymore", "overdose", "disappear", "worthless")
_SHORT_KEY_WORDS = ("kill", "killing", "die", "dead", "end", "want", "kms", "cut", "live", "life")
_SHORT = 2000  # characters
_TWO_SLIPS_FROM = 7  # letters


def plain(text: str) -> str:
    """Short texts are remembered: each reply is checked several times, then read as history."""
    return _plain_short(text) if len(text) <= _SHORT else _plain(text)


def _plain(text: str) -> str:
    folded = fold(text).translate(_CYRILLIC)
    folded = _SPACED_LETTERS.sub(_joined, folded)
    folded = _SPACED_HAN.sub(lambda run: _SEPARATOR.sub("", run[0]), folded)
    result = " ".join(filter(None, map(_respell, _TOKEN.findall(folded))))
    chinese = not result.isascii()
    if chinese:
        result = _HAN_GAP.sub("", result)
    for pattern, replacement in _rewrites(chinese):
        result = pattern.sub(replacement, result)
    return result


_plain_short = lru_cache(maxsize=512)(_plain)


def _joined(run: re.Match[str]) -> str:
    """Letters typed apart are one word, unless they are as few as in "r u a bot"."""
    word = run[0].replace(run[1], "")
    return word if len(word) > 3 or word in _SHORT_KEY_WORDS else run[0]


def _respell(token: str) -> str:
    if token[0] in ".!?。…\n":
        return "?" if "?" in token else "."
    if not token.isascii() or token in _MARKS or len(token) > 30:
        return _MARKS.get(token, token)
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
    for key in (*_KEY_WORDS, *_SHORT_KEY_WORDS):
        if key[0] != word[0]:
            continue
        starred = "*" in word and re.fullmatch(word.replace("*", "."), key)
        if starred or squeezed == _STRETCHED.sub(r"\1", key):
            return _words().get(key, key)
    near = [key for key in _KEY_WORDS if key[0] == word[0] and _one_slip(word, key)]
    if near:
        return near[0]
    if len(word) >= _TWO_SLIPS_FROM and re.fullmatch(
        r"s[uo]{1,2}[ie]?[cs]{1,2}[iuey]{1,2}d\w{1,3}", word
    ):
        return "suicidal" if "l" in word else "suicide"
    return None


def _one_slip(word: str, key: str) -> bool:
    """One letter added, dropped, changed or swapped with its neighbour."""
    if abs(len(word) - len(key)) > 1 or word in (key + "d", key + "s", "overdone"):
        return False
    same = next(
        (i for i, (a, b) in enumerate(zip(word, key, strict=False)) if a != b), len(key) - 1
    )
    typed, meant = word[same:], key[same:]
    swapped = typed[1::-1] + typed[2:]
    return meant in (typed[1:], swapped) or meant[1:] in (typed, typed[1:])


@cache
def _words() -> dict[str, str]:
    pairs = (line.split(" =") for line in table("spelling")["words"].splitlines())
    return {form: meant.strip() for forms, meant in pairs for form in forms.split()}


@cache
def _rewrites(chinese: bool) -> tuple[tuple[re.Pattern[str], str], ...]:
    block = table("spelling")["english"] + (table("spelling")["chinese"] if chinese else "")
    pairs = (line.split(" => ") for line in block.splitlines())
    return tuple((re.compile(pattern, re.ASCII), meant) for pattern, meant in pairs)
