"""The self-check: holds a draft to its directive, repairing it where a cut will do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from core.language.catalogue import SOURCE, Language, shipped
from core.language.patterns import has_script, languages_in, phrases
from core.language.text import HAN, clean, count_words, detect, fold
from core.render import sentences
from core.render.check_signs import PET_NAME, PICTURES, shows
from core.render.check_wrapping import is_junk, unwrap
from core.render.directive import Directive
from core.safety import replies

LONGEST_DRAFT = 20_000  # characters; far past what any directive allows
ONE_LINE_WORDS = 14  # a directive this short also means a single line
_WARNING_WORDS = 150
_CHARACTERS_PER_WORD = 30  # bounds text that counts as few words, such as a row of emoji
_REPEAT_WORDS = 6  # a shorter sentence may come again inside a new message
_REFRAIN_WORDS, _REFRAIN_WITHIN = 3, 2  # but no clause this long, from the last two bubbles
_REFRAIN_READ = 400  # characters
_ECHO_WORDS = 4  # "good morning" may be answered in kind
_RECITAL_WORDS = 8  # a shorter sentence may match the prompt by chance
_LISTENING = ("quiet_presence", "warm_comfort", "deep_comfort")
_FINISHED = re.compile(
    rf"[.!?…。！？~～{sentences.EMOJI}][{sentences.CLOSERS}{sentences.EMOJI_JOINERS}]{{0,6}}\Z"
)
_OTHERS_WORDS = re.compile(r'["“][^"“”]*["”]?|[:：].*', re.DOTALL)
_LEFT_OPEN = re.compile(r'(?:^|\s)"\w[^"]*\Z')
_CLAUSE = re.compile(r"[^,.;!?，。；！？\n]+")
_NOT_WORDS = re.compile(r"[\W_]+")
_ENDS_WIDE = re.compile(rf"[{HAN}。！？，～）」”]\Z")

Paragraphs = list[list[str]]


@dataclass(frozen=True)
class Checked:
    """Bubbles that may be sent, or the name of the failure that calls for another draft."""

    bubbles: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()
    failure: str | None = None


class _Unusable(Exception):
    """No cut can save the draft. The argument names why."""


def check(
    draft: str,
    directive: Directive,
    *,
    recent: Sequence[str] = (),
    prompt: str = "",
    name: str = "",
    cut_off: bool = False,
    heard: Sequence[str] = (),
    embodied: bool = False,
) -> Checked:
    """Check a draft.

    ``recent`` holds the companion's last messages, ``prompt`` the instructions that it must not
    recite, and ``name`` its own name. ``cut_off`` says that the model ran out of tokens.
    ``heard`` holds the person's last messages, which a small model tends to say back. Only an
    ``embodied`` character, one out of a story, may speak of its meals, family or past.
    """
    text, repairs = unwrap(clean(draft[:LONGEST_DRAFT]), name)
    try:
        if not fold(text).strip():
            raise _Unusable("empty")
        if is_junk(text):
            raise _Unusable("junk")
        if shows("urges_safety", fold(text)):
            directive = _with_room(directive)
        paragraphs = sentences.paragraphs(text)
        if (cut_off or len(draft) > LONGEST_DRAFT) and not _is_finished(paragraphs[-1][-1]):
            paragraphs[-1].pop()
            repairs.append("unfinished")
        said = frozenset[str]().union(*map(_fingerprints, recent))
        if not directive.advise:  # Instructions may need saying twice.
            paragraphs = _without_refrains(paragraphs, recent[-_REFRAIN_WITHIN:], repairs)
        kept = _keep(paragraphs, directive, said, prompt, repairs)
        bubbles = _bubbles(kept, directive, said, repairs)
        _judge_whole(bubbles, directive, said, repairs)
        if _parrots(bubbles, heard):
            raise _Unusable("echo")
        if not embodied and _invents_a_life(bubbles):
            raise _Unusable("invented_life")
    except _Unusable as unusable:
        return Checked(failure=str(unusable))
    return Checked(bubbles, tuple(dict.fromkeys(repairs)))


def _with_room(directive: Directive) -> Directive:
    """The writer may have seen a danger that the readers missed, so no rule of style cuts it."""
    words = max(directive.max_words, _WARNING_WORDS)
    return directive.model_copy(update={"ask": True, "advise": True, "max_words": words})


def _is_finished(sentence: str) -> bool:
    if sentences.is_code(sentence):
        return sentence.count("```") > 1
    return _FINISHED.search(sentence.rstrip()[-8:]) is not None


def _without_refrains(
    paragraphs: Paragraphs, recent: Sequence[str], repairs: list[str]
) -> Paragraphs:
    """A model copies its own last turn of phrase, and then ends every message with it."""
    if not (refrains := frozenset[str]().union(*map(_clauses, recent))):
        return paragraphs
    kept = [[s for s in each if refrains.isdisjoint(_clauses(s))] for each in paragraphs]
    repairs += ["repeat"] * (kept != paragraphs)
    return kept


def _keep(
    paragraphs: Paragraphs,
    directive: Directive,
    said: frozenset[str],
    prompt: str,
    repairs: list[str],
) -> Paragraphs:
    """The sentences that may stay, from the start until the length runs out."""
    kept: Paragraphs = []
    seen = set(said)
    words, room = float(directive.max_words), (directive.max_words + 5) * _CHARACTERS_PER_WORD
    for paragraph in paragraphs:
        kept.append([])
        for written in paragraph:
            code = sentences.is_code(written)
            sentence = written if code else _tidy(written, directive, repairs)
            length = count_words(sentence)
            if not code and (fault := _fault(sentence, length, directive, seen, prompt)):
                repairs.append(fault)
                if kept[-1] and written.endswith("\n"):
                    kept[-1][-1] = kept[-1][-1].rstrip() + "\n"
                continue
            words, room = words - length, room - len(sentence)
            if words < -1e-9 or room < 0:
                repairs.append("too_long")
                return _without_lead_in(kept)
            kept[-1].append(sentence)
            seen.add(_fingerprint(sentence))
    return _without_lead_in(kept) if repairs else kept


def _without_lead_in(kept: Paragraphs) -> Paragraphs:
    """Drop a last sentence such as "Here is how:", whose sequel was cut."""
    kept = [paragraph for paragraph in kept if paragraph]
    if kept and kept[-1][-1].rstrip().endswith((":", "：")):
        kept[-1].pop()
    return kept


def _tidy(sentence: str, directive: Directive, repairs: list[str]) -> str:
    if not directive.emoji:
        sentence, count = PICTURES.subn("", sentence)
        repairs += ["emoji"] * bool(count)
    address = PET_NAME.search(sentence)
    if address and address[0].strip(",， ").casefold() != (directive.pet_name or "").casefold():
        ends_a_list = address.start() > 0 and sentence.count(",") > 1
        if not (ends_a_list and phrases("check.also_a_thing").found(address[0])):
            rest = sentence[address.end() :]
            sentence = sentence[: address.start()] + rest if address.start() else _capital(rest)
            repairs.append("pet_name")
    return sentence


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _fault(
    sentence: str, length: float, directive: Directive, seen: set[str], prompt: str
) -> str | None:
    """Why this sentence must go, if it must. Some faults spoil the whole draft."""
    folded = fold(sentence)
    for sign in ("refusal", "reasoning", "insult"):
        if shows(sign, folded):
            raise _Unusable(sign)
    if directive.serious and shows("banter", folded):
        raise _Unusable("banter")
    if not directive.romance and shows("romance", folded):
        raise _Unusable("romance")
    if shows("label", folded):
        return "label"
    core = sentence.strip().rstrip(".。")
    if length >= _RECITAL_WORDS and core in prompt:
        return "prompt"
    if length >= 4 and any(core in guidance for guidance in directive.guidance):
        return "prompt"
    if not directive.ask and shows("question", folded):
        return "question"
    listening = directive.route in _LISTENING and not (directive.advise or directive.serious)
    if listening and (shows("advice", folded) or sentences.is_item(sentence)):
        return "advice"
    if directive.route in _LISTENING and shows("silver_lining", folded):
        return "silver_lining"
    if length >= _REPEAT_WORDS and _fingerprint(sentence) in seen:
        return "repeat"
    return "service_phrase" if shows("service", folded) else None


def _bubbles(
    kept: Paragraphs, directive: Directive, said: frozenset[str], repairs: list[str]
) -> tuple[str, ...]:
    bubbles = []
    for text in filter(None, ("".join(paragraph).strip() for paragraph in kept)):
        if _fingerprint(text) in said or text in bubbles:
            repairs.append("repeat")
        else:
            bubbles.append(text)
    last = max(directive.max_bubbles, 1) - 1
    if len(bubbles) > last + 1:
        bubbles[last:] = ["\n".join(bubbles[last:])]
        repairs.append("bubbles")
    one_line = directive.max_words <= ONE_LINE_WORDS or directive.route == "quiet_presence"
    if one_line and any("\n" in bubble for bubble in bubbles):
        bubbles = [_one_line(bubble) for bubble in bubbles]
        repairs.append("lines")
    if bubbles and bubbles[-1].count('"') == 1 and _LEFT_OPEN.search(bubbles[-1]):
        bubbles[-1] += "" if "`" in bubbles[-1] else '"'  # The cut fell inside a quotation.
    return tuple(bubbles)


def _one_line(text: str) -> str:
    lines = filter(None, map(str.strip, text.split("\n")))
    tight = (
        line if _ENDS_WIDE.search(line) and not line[-1].isalpha() else line + " " for line in lines
    )
    return "".join(tight).strip()


def _judge_whole(
    bubbles: tuple[str, ...], directive: Directive, said: frozenset[str], repairs: list[str]
) -> None:
    text = "\n".join(bubbles)
    if not fold(text).strip() or is_junk(text):
        raise _Unusable(repairs[-1] if repairs else "empty")
    if _fingerprint(text) in said:
        raise _Unusable("repeat")
    if not _is_in(directive.language, text):
        raise _Unusable("language")
    if replies.claims_human(text):
        raise _Unusable("claims_human")
    if replies.describes_method(text):
        raise _Unusable("method")
    if replies.is_explicit(text):
        raise _Unusable("explicit")
    if replies.farewell_tactic(text, leaving=directive.farewell):
        raise _Unusable("pressure")


def _parrots(bubbles: tuple[str, ...], heard: Sequence[str]) -> bool:
    text = " ".join(bubbles)
    alike = (message for message in heard if len(message) < 2 * len(text))
    return count_words(text) >= _ECHO_WORDS and _fingerprint(text) in map(_fingerprint, alike)


def _invents_a_life(bubbles: tuple[str, ...]) -> bool:
    # Words in quotation marks or after a colon are somebody else's, such as a message to send.
    own = (_OTHERS_WORDS.sub("", bubble) for bubble in bubbles)
    return any(shows("invented_life", fold(part)) for text in own for part in sentences.split(text))


def _is_in(language: Language, text: str) -> bool:
    """Goes by script alone, and leniently: a good answer may quote or translate."""
    if (known := shipped(language)) is None:
        return True
    if "```" in text:
        text = "".join(part for part in sentences.split(text) if not sentences.is_code(part))
    if has_script(known):
        return known in languages_in(text) or detect(text, known) == known
    return detect(text, SOURCE) == SOURCE or len(re.findall(r"\b[a-zA-Z']{2,} ", text)) >= 3


def _fingerprint(text: str) -> str:
    """What stays the same when a message is said again with other punctuation or case."""
    return _NOT_WORDS.sub("", text.casefold()) or text.strip()


@lru_cache(maxsize=1024)
def _fingerprints(message: str) -> frozenset[str]:
    parts = [message, *message.split("\n")]
    parts += (part for part in sentences.split(message) if count_words(part) >= _REPEAT_WORDS)
    return frozenset(map(_fingerprint, parts))


@lru_cache(maxsize=1024)
def _clauses(text: str) -> frozenset[str]:
    parts = () if "```" in text else _CLAUSE.findall(text[:_REFRAIN_READ])
    return frozenset(_fingerprint(part) for part in parts if count_words(part) >= _REFRAIN_WORDS)
