"""Text in any script: cleaning it, folding it for matching, and measuring it."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import opencc

from core.language.memo import memoised

HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
_HAN = re.compile(f"[{HAN}]")
KANA = "\u3041-\u30fa\u30fc-\u30ff"
_KANA = re.compile(f"[{KANA}]")
HANGUL = "\uac00-\ud7af"
SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
UNSPACED = HAN + KANA + SOUTHEAST_ASIAN
# Vowel signs and accents, which \w leaves out. The last two ranges are all of the Indic scripts.
MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(rf"[^\W_{UNSPACED}]+(?:[{MARKS}]+[^\W_{UNSPACED}]*)*(?:['’][a-z]+)?")
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]")
_QUOTES = str.maketrans("‘’ʼ`“”", "''''\"\"")
_TELLING = 2  # characters more of one Chinese script than of the other
_WORDS_PER_CHARACTER = (
    (_HAN, 0.6),
    (_KANA, 0.35),
    (re.compile(f"[{SOUTHEAST_ASIAN}]"), 0.2),
)


def clean(text: str) -> str:
    """Make text safe to store and print: no lone surrogates, no control characters."""
    whole = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return _UNSTORABLE.sub("", whole.replace("\r\n", "\n").replace("\r", "\n")).strip()


@memoised
def fold(text: str) -> str:
    """The form that rules match: NFKC, lower case, straight quotes, Simplified characters."""
    short = clean(text).replace("\ufdfa", " ")  # a ligature that NFKC makes 18 characters of
    plain = _INVISIBLE.sub("", unicodedata.normalize("NFKC", short))
    plain = plain.casefold().translate(_QUOTES)
    if not has_chinese(plain):
        return plain
    return to_simplified(plain).replace("著", "着").replace("妳", "你")  # Taiwan's


@cache
def _converter(way: str) -> opencc.OpenCC:
    return opencc.OpenCC(way)


def for_encoder(text: str) -> str:
    """Traditional characters and shouting are folded. All else tells the encoder something."""
    folded = fold(text)
    return folded if text.isupper() or _HAN.findall(folded) != _HAN.findall(text) else text


def is_traditional(text: str, default: bool) -> bool:
    """Which script Chinese is written in. With little to go on, it is ``default``."""
    sample = "" if _KANA.search(text[:200]) else "".join(_HAN.findall(text[:200]))

    def changed_by(convert: Callable[[str], str]) -> int:
        return sum(map(str.__ne__, sample, convert(sample))) if sample else 0

    traditional = changed_by(to_simplified)
    if traditional < _TELLING and not default:  # The other way's dictionary takes 28 MB.
        return False
    lead = traditional - changed_by(to_traditional)
    return default if abs(lead) < _TELLING else lead > 0


def to_simplified(text: str) -> str:
    return str(_converter("t2s").convert(text))


def to_traditional(text: str) -> str:
    """As Taiwan writes it. OpenCC's own way there, s2tw, takes 15 MB more for the same result."""
    return str(_converter("t2tw").convert(_converter("s2t").convert(text)))


def has_chinese(text: str) -> bool:
    return _HAN.search(text) is not None


def count_words(text: str) -> float:
    """Length in words. Scripts without spaces count by the character, so one limit suits all."""
    weights = () if text.isascii() else _WORDS_PER_CHARACTER
    return len(_WORD.findall(text)) + sum(each * len(of.findall(text)) for of, each in weights)
