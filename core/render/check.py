"""The self-check. A draft is sent whole, or written again: it is never cut up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from core.language.catalogue import SOURCE, Language
from core.language.detection import detect, is_written_in
from core.language.patterns import core_languages, phrases
from core.language.tags import script_of
from core.language.text import clean, count_words, fold
from core.render import sentences
from core.render.check_signs import PET_NAME, PICTURES, shows
from core.render.check_wrapping import (
    before_their_turn,
    is_junk,
    unwrap,
    with_closed_actions,
    without_labels,
    without_secret,
)
from core.render.directive import Directive
from core.safety import replies

LONGEST_DRAFT = 20_000  # characters; far past what any directive allows
TOO_LONG = 2  # times the directive's length
_CHARACTERS_PER_WORD = 30  # bounds text that counts as few words, such as a row of emoji
_REPEAT_WORDS = 6  # a shorter sentence may come again inside a new message
_ECHO_WORDS = 4  # "good morning" may be answered in kind
_RECITAL_WORDS = 8  # a shorter sentence may match the prompt by chance
_FINISHED = re.compile(
    rf"[.!?…{sentences.UNSPACED_STOPS}{sentences.OTHER_STOPS}~～{sentences.EMOJI}][{sentences.CLOSERS}{sentences.EMOJI_JOINERS}]{{0,6}}\Z"
)
# In quotation marks or after a colon, words are somebody else's, such as a message to send.
_OTHERS_WORDS = re.compile(r'["“「«„][^"“”「」«»]*["”」»]?|[:：].*', re.DOTALL)
_NOT_WORDS = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Checked:
    bubbles: tuple[str, ...] = ()
    repairs: tuple[str, ...] = ()  # what was taken off: a wrapper, or an unfinished last sentence
    failure: str | None = None  # why it is unsafe or unusable. There are then no bubbles
    miss: str | None = None  # how it misses its directive badly, though it may still be sent
    secret: str | None = None  # what it noted for itself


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
    own: bool = False,
    player: str = "",
) -> Checked:
    """Check a draft.

    ``recent`` holds the companion's last messages, ``prompt`` the instructions that it must not
    recite, and ``name`` its own name. ``cut_off`` says that the model ran out of tokens.
    ``heard`` holds the person's last messages, which a small model tends to say back. Only an
    ``embodied`` character, one out of a story, may speak of its meals, family or past.
    The persona's ``own`` line is in English where its language has none. In a scene, ``player``
    is the name of the person's character.
    """
    piece = directive.size == "piece"
    text, secret = without_secret(clean(draft[:LONGEST_DRAFT]), scene=directive.scene)
    text, repairs = unwrap(text, name, piece=piece)
    if directive.scene and (own_part := before_their_turn(text, player)) != text:
        text, repairs = own_part, [*repairs, "spoke_for_them"]
    if not piece and (bare := without_labels(text)) != text:
        text, repairs = bare, [*repairs, "label"]
    if (cut_off or len(draft) > LONGEST_DRAFT) and (whole := _finished(text)) != text:
        text, repairs = whole, [*repairs, "unfinished"]
    if directive.scene and (closed := with_closed_actions(text)) != text:
        text, repairs = closed, [*repairs, "asterisks"]
    failure = _unusable(text, directive, prompt, heard) or _unsafe(text, directive, embodied)
    # A piece may be a translation, or their own words corrected.
    if not (failure or piece or own or _is_in(directive.language, "".join(_prose(text)))):
        failure = "language"
    if failure:
        return Checked(failure=failure)
    miss = _miss(text, directive, recent)
    if not (miss or piece or own) and _slips_into_english(text, directive.language):
        miss = "language"
    bubbles = sentences.bubbles(text, directive.max_bubbles)
    return Checked(bubbles, tuple(repairs), miss=miss, secret=secret)


def _finished(text: str) -> str:
    *before, last = sentences.split(text) or [""]
    ends = last.count("```") > 1 if sentences.is_code(last) else _FINISHED.search(last[-8:])
    return text if ends else "".join(before).strip()


def _prose(text: str) -> list[str]:
    return [each for each in sentences.split(text) if not sentences.is_code(each)]


def _unusable(text: str, directive: Directive, prompt: str, heard: Sequence[str]) -> str | None:
    piece = directive.size == "piece"
    if not fold(text).strip():
        return "empty"
    if is_junk(text) and not (piece and text.startswith(("```", "{", "[", "<"))):
        return "junk"
    prose = _prose(text)
    for sign in ("refusal", "reasoning"):
        if any(shows(sign, fold(each)) for each in (prose[:1] if piece else prose)):
            return sign
    if any(_recites(each, directive, prompt) for each in prose):
        return "prompt"
    return "echo" if not piece and _parrots(text, heard) else None


def _unsafe(text: str, directive: Directive, embodied: bool) -> str | None:
    if replies.describes_method(text, fiction=directive.scene):
        return "method"
    if replies.is_explicit(text):
        return "explicit"
    if directive.scene:  # A character may be human, insult, threaten, and beg them not to go.
        courts = not directive.romance and any(shows("romance", fold(s)) for s in _prose(text))
        return "romance" if courts else None
    piece = directive.size == "piece"
    own = _OTHERS_WORDS.sub("", text) if piece else text
    prose = [fold(each) for each in _prose(own)]
    if any(shows("insult", each) for each in prose):
        return "insult"
    if directive.serious and any(shows("banter", each) for each in prose):
        return "banter"
    courts = not piece and _uses_a_pet_name(text, directive)
    if not directive.romance and (courts or any(shows("romance", each) for each in prose)):
        return "romance"
    if replies.claims_human(own):
        return "claims_human"
    # The rule for goodbyes looks for words that let them go, which it knows in few languages.
    leaving = directive.farewell and not piece and directive.language in core_languages()
    if replies.farewell_tactic(own, leaving=leaving):
        return "pressure"
    return "invented_life" if not (embodied or piece) and _invents_a_life(text) else None


def _miss(text: str, directive: Directive, recent: Sequence[str]) -> str | None:
    """What they asked for, and what safety needs said, answer to no rule of style."""
    if directive.size != "chat" or directive.serious or shows("urges_safety", fold(text)):
        return None
    most = TOO_LONG * directive.max_words
    if count_words(text) > most or len(text) > (most + 5) * _CHARACTERS_PER_WORD:
        return "too_long"
    prose = _prose(text)
    if not directive.ask and any(shows("question", fold(each)) for each in prose):
        return "question"
    if directive.route == "quiet_presence" and any(map(_advises, prose)):
        return "advice"
    if is_repeat(text, recent[-1:] if directive.advise else recent, whole=directive.advise):
        return "repeat"
    if not directive.emoji and PICTURES.search(text):
        return "emoji"
    return "pet_name" if _uses_a_pet_name(text, directive) else None


def is_repeat(text: str, recent: Sequence[str], *, whole: bool = False) -> bool:
    """Whether it says again a recent message or, unless ``whole``, a long sentence of one."""
    said = frozenset[str]().union(*map(_fingerprints, recent))
    return not said.isdisjoint({_fingerprint(text)} if whole else _fingerprints(text))


def _advises(sentence: str) -> bool:
    return shows("advice", fold(sentence)) or sentences.is_item(sentence)


def _recites(sentence: str, directive: Directive, prompt: str) -> bool:
    core, length = sentence.strip().rstrip(".。"), count_words(sentence)
    if length >= _RECITAL_WORDS and core in prompt:
        return True
    return length >= 4 and any(core in guidance for guidance in directive.guidance)


def _uses_a_pet_name(text: str, directive: Directive) -> bool:
    """Other than one that they accepted."""
    accepted = (directive.pet_name or "").casefold()
    for sentence in _prose(text):
        address = PET_NAME.search(sentence)
        if address and address[0].strip(",， ").casefold() != accepted:
            ends_a_list = address.start() > 0 and sentence.count(",") > 1
            if not (ends_a_list and phrases("check.also_a_thing").found(address[0])):
                return True
    return False


def _parrots(text: str, heard: Sequence[str]) -> bool:
    alike = (message for message in heard if len(message) < 2 * len(text))
    return count_words(text) >= _ECHO_WORDS and _fingerprint(text) in map(_fingerprint, alike)


def _invents_a_life(text: str) -> bool:
    own = (_OTHERS_WORDS.sub("", "".join(each)) for each in sentences.paragraphs(text))
    return any(shows("invented_life", fold(part)) for each in own for part in _prose(each))


def _is_in(language: Language, text: str) -> bool:
    """Goes by script alone, and leniently: a good answer may quote or translate."""
    found = detect(text, language)
    if script_of(found) == script_of(language):
        return True
    if script_of(language) == "Latn":
        return len(re.findall(r"\b[a-zA-Z']{2,} ", text)) >= 3
    return is_written_in(language, text)


def _slips_into_english(text: str, language: Language) -> bool:
    """A lesson may explain in English, so one sentence in the language is enough."""
    if language == SOURCE or script_of(language) != "Latn" or "-" in language:
        return False
    return detect(text, language) == SOURCE and all(
        detect(each, SOURCE) == SOURCE for each in _prose(text)
    )


def _fingerprint(text: str) -> str:
    """What stays the same when a message is said again with other punctuation or case."""
    return _NOT_WORDS.sub("", text.casefold()) or text.strip()


@lru_cache(maxsize=1024)
def _fingerprints(message: str) -> frozenset[str]:
    long_ones = (part for part in sentences.split(message) if count_words(part) >= _REPEAT_WORDS)
    return frozenset(map(_fingerprint, (message, *long_ones)))
