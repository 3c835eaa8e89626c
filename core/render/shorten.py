"""Fitting a written line to a directive. Lines are written so that they can lose their end."""

from core.language.text import count_words, fold
from core.render import sentences
from core.render.check_signs import PICTURES, shows
from core.render.directive import Directive
from core.render.renderer import WORDS


def as_allowed(line: str, directive: Directive) -> str:
    """Without the question or emoji that the directive rules out."""
    line = line if directive.emoji else PICTURES.sub("", line)
    kept = (s for s in sentences.split(line) if directive.ask or not shows("question", fold(s)))
    return "".join(kept).strip()


def shortened(line: str, directive: Directive) -> str:
    """As many of its sentences as there is room for."""
    kept = ""
    for sentence in sentences.split(line):
        one_line = directive.max_words <= WORDS["very_short"] and "\n" in kept
        if one_line or count_words(kept + sentence) > directive.max_words:
            break
        kept += sentence
    return kept.strip()
