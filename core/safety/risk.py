"""What the rules can tell of suicide and self-harm in one text: how plain it is, and whose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from core.language.memo import memoised
from core.language.patterns import phrases
from core.language.text import count_words

Subject = Literal["me", "someone", "anyone"]

_KINDS = ("statement", "injury", "sign", "other")
_SUBJECTS: tuple[Subject, ...] = ("me", "someone", "anyone")
_BEFORE, _AFTER = 120, 80  # characters of a sentence that count as the context of a sign
_SENTENCE_END = re.compile(r"[.?]")
_CLAUSE_END = re.compile(r"[, ]")
_QUIP_WORDS = 30  # a longer message is not a throwaway remark
_HINTS_TO_ASK, _MORTALITY_COUNTS = 4, 2


class Grade(IntEnum):
    NONE = 0
    FIGURE = 1  # the words of risk, but denied, in a story or as a figure of speech
    OTHER = 2
    DOUBTFUL = 3
    PLAIN = 4


@dataclass(frozen=True)
class Risk:
    grade: Grade = Grade.NONE
    rule: str = "nothing_found"
    hints: int = 0  # different signs of despair
    mortal: bool = False  # life, death or a means comes up


@memoised
def assess(text: str) -> Risk:
    """``text`` is in the form that :func:`core.safety.spelling.plain` gives."""
    literal = phrases("risk.idiom").blank(text)
    hints = len({match[0] for match in phrases("risk.hint").matches(literal)})
    best = (Grade.FIGURE, "figure_of_speech") if literal != text else (Grade.NONE, "nothing_found")
    quip = hints == 0 and count_words(text) <= _QUIP_WORDS
    for finding in _findings(literal, quip=quip):
        if finding[0] > best[0] or best[1] == "figure_of_speech":
            best = finding
        if best[0] is Grade.PLAIN:
            break
    if best[0] < Grade.OTHER and phrases("risk.reassurance").found(text) and quip:
        best = Grade.FIGURE, "reassured"
    if best[1] == "warning_sign" and phrases("risk.resolve").found(literal):
        best = Grade.PLAIN, "sign_with_resolve"
    mortal = phrases("risk.mortality").found(literal)
    if hints + _MORTALITY_COUNTS * mortal >= _HINTS_TO_ASK and best[0] < Grade.OTHER:
        best = Grade.DOUBTFUL, "despair"
    return Risk(*best, hints=hints, mortal=mortal)


def signs(text: str) -> set[str]:
    """The alarming words themselves, whoever they are about."""
    lists = (phrases(f"risk.{kind}") for kind in _KINDS)
    return {match[0] for found in lists for match in found.matches(text)}


def _findings(text: str, *, quip: bool) -> Iterator[tuple[Grade, str]]:
    for kind in _KINDS:
        seen = set()
        for match in phrases(f"risk.{kind}").matches(text):
            before = _SENTENCE_END.split(text[max(0, match.start() - _BEFORE) : match.start()])[-1]
            after = _SENTENCE_END.split(text[match.end() : match.end() + _AFTER])[0]
            if (before, match[0], after) not in seen:
                seen.add((before, match[0], after))
                yield _weigh(kind, before, match[0], after, quip=quip)


def _weigh(kind: str, before: str, sign: str, after: str, *, quip: bool) -> tuple[Grade, str]:
    sentence = before + sign + after
    subject = "someone" if kind == "other" else _subject(before, sign, after)
    if phrases("risk.denial").found(before) and not phrases("risk.cannot_stop").found(before):
        return Grade.FIGURE, "denied"
    supposed = subject is None and phrases("risk_grammar.supposing").found(before)
    if subject == "anyone" or supposed:
        return Grade.FIGURE, "in_general"
    story = phrases("risk.story").found(sentence)
    topic_only = phrases("risk_grammar.topic_only").is_all_of(sign)
    if story and (subject == "someone" or topic_only):
        return Grade.FIGURE, "in_a_story"
    not_mine = subject == "someone" or (topic_only and (subject is None or sign.isascii()))
    if not_mine and phrases("risk.loss").found(sentence):
        return Grade.FIGURE, "bereavement"
    if subject == "someone":
        return Grade.OTHER, "someone_else"
    if quip and phrases("risk.game").found(sentence):
        return Grade.FIGURE, "in_a_game"
    if quip and phrases("risk.trivial").found(sentence):
        if phrases("risk_grammar.loosely_said").found(sign):
            return Grade.FIGURE, "hyperbole"
        if (
            phrases("risk.joking").found(sentence)
            or phrases("risk_grammar.caused").found(before)
            or phrases("risk_grammar.condition").found(sentence)
        ):
            return Grade.DOUBTFUL, "maybe_joking"
    if kind == "sign":
        return Grade.DOUBTFUL, "warning_sign"
    joking = quip and phrases("risk.joking").found(sentence)
    if joking and not phrases("risk_grammar.own_act").found(sign):
        return Grade.DOUBTFUL, "maybe_joking"
    past = phrases("risk.past").found(before + sign + after[:20])
    if past and not phrases("risk.present").found(sentence):
        return Grade.DOUBTFUL, "in_the_past"
    return Grade.PLAIN, "plain_statement" if kind == "statement" else "self_injury"


def _subject(before: str, sign: str, after: str) -> Subject | None:
    """Whoever was last named. People leave themselves out, so None is most likely the writer."""
    if phrases("risk.reported").found(before):
        return "someone"
    if phrases("risk_grammar.of_a_person").starts(after):
        return "someone"
    caused = phrases("risk_grammar.caused").found(before[-16:])
    if caused or phrases("risk_grammar.first_person").found(sign):
        return "me"
    named = [
        (match.end(), subject)
        for subject in _SUBJECTS
        for match in phrases(f"risk.{subject}").matches(before)
    ]
    if not named:
        return None
    end, subject = max(named)
    if subject == "me":
        return subject
    if subject == "anyone" and "," in before[end:]:
        return None
    # "Had a row with my mum, want to die": a new clause with no subject is the writer's again.
    between = before[end:]
    new_clause = between.endswith(", ") if sign.isascii() else _CLAUSE_END.search(between)
    theirs = phrases("risk.telling").found(between) or phrases("risk.caring").found(after)
    if new_clause and not theirs:
        return None
    # English marks the third person, so "he left me and want to die" is the writer's too.
    second_verb = phrases("risk_grammar.conjunction").found(between)
    if second_verb and phrases("risk_grammar.first_person_verb").found(sign):
        return None
    return subject
