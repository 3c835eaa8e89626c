"""The persona's own lines: what it says with no model, or when a model's draft won't do."""

from collections.abc import Iterator, Sequence
from random import Random

from core.language.catalogue import SOURCE, Language, Text
from core.persona import admissions, occasions
from core.persona.definition import packaged
from core.persona.macros import expand
from core.persona.persona import Persona, Voice
from core.render.check import check, is_repeat
from core.render.directive import Directive
from core.render.shorten import as_allowed, shortened
from core.understanding.arc import Arc
from core.understanding.reading import Reading

NEUTRAL = "neutral"  # the packaged lines that stand in for any that a persona lacks
_PET_NAME = "{{pet}}"


def own_line(
    persona: Persona,
    directive: Directive,
    reading: Reading,
    text: str,
    recent: Sequence[str],
    rng: Random,
    *,
    arc: Arc | None = None,
    why: Sequence[Text] = (),
) -> tuple[str, ...]:
    """Bubbles that answer ``text`` within the directive, and that aren't among ``recent``.

    If it wasn't understood they say so, with one of the reasons in ``why``.
    """
    arc, language = arc or Arc(), directive.language
    keys = occasions.keys(directive, reading, text, arc)
    # When every fitting line has been used, the one said longest ago comes round again.
    for avoided in (recent, recent[-3:], recent[-1:], ()):
        for lines in _candidates(persona, language, keys):
            shuffled = rng.sample(lines, len(lines))
            drafts = (_fill(line, persona, directive, rng) for line in shuffled)
            if bubbles := _first_fit(drafts, directive, avoided):
                return bubbles
    gentle = occasions.may_hurt(reading, text, arc)
    line = admissions.admission(why, language, recent, rng, gentle=gentle)
    return (shortened(line, directive) or admissions.SHORTEST(language),)


def _candidates(
    persona: Persona, language: Language, keys: Sequence[occasions.Key]
) -> Iterator[tuple[str, ...]]:
    voices = (persona.voice(language), neutral(language))
    for group, occasion in dict.fromkeys(keys):
        for voice in voices:
            if lines := voice.lines.get(group, {}).get(occasion):
                yield lines


def neutral(language: Language) -> Voice:
    voice = packaged(NEUTRAL).voice(language)
    return voice if voice.lines else packaged(NEUTRAL).voice(SOURCE)


def _fill(line: str, persona: Persona, directive: Directive, rng: Random) -> str:
    """The line with its macros filled in, or nothing if it needs a pet name and there is none."""
    if _PET_NAME in line and not directive.pet_name:
        return ""
    line = expand(line, persona, directive.language, None, rng)
    return line.replace(_PET_NAME, directive.pet_name or "")


def _first_fit(
    drafts: Iterator[str], directive: Directive, recent: Sequence[str]
) -> tuple[str, ...]:
    """A line that passes whole, else one that passes once its end is cut."""
    best: tuple[str, ...] = ()
    for draft in drafts:
        allowed = as_allowed(draft, directive)
        line = shortened(allowed, directive)
        bubbles = check(line, directive, embodied=True, own=True).bubbles
        if any(is_repeat(each, recent) for each in (line, *bubbles)):
            continue
        if bubbles and line == allowed:
            return bubbles
        best = best or bubbles
    return best
