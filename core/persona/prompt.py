"""The character's part of a prompt. Only the lore changes from turn to turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Self

from core.history import Line
from core.language.catalogue import Language, Text
from core.persona import lorebook, macros
from core.persona.budget import opening, shares, tokens
from core.persona.macros import Moment, expand
from core.persona.persona import LoreEntry, Persona, Voice

INTRODUCTION = Text("You are {{char}}.")
_PERSONALITY = Text("Personality: {text}")
_SCENARIO = Text("Scenario: {text}")
_DECLINES = Text("You kindly decline: {subjects}.")
_NEVER_ROMANTIC = Text("You are never romantic or flirtatious.")
_CUT = Text("Only about {percent}% of its {field} fits the model's context.")
_OVER_BUDGET = Text("Only about {percent}% of its {field} fits its own token_budget.")
_ALWAYS, _CLOSING = Text("constant lore"), Text("closing instructions")
_ENTRY = Text("longest lore entry")
_UNBUDGETED = "depth_prompt / ignoreBudget"
_MOST_EXPLAINED = 8  # changing macros of the description


@dataclass(frozen=True)
class Budgets:
    """Tokens for each part of a character."""

    description: int
    examples: int
    lore: int

    @classmethod
    def within(cls, window: int) -> Self:
        return cls(window // 3, window // 10, window // 7)


@dataclass(frozen=True)
class Frames:
    """What tells a model which kind of text stands at the ``{}``."""

    lore: str = "{}"
    direction: str = "{}"  # a depth prompt, or the closing reminder


USUAL, BARE = Budgets.within(16_000), Frames()


def is_large(persona: Persona, window: int) -> bool:
    """Whether it may need more than its share of this window."""
    room, entries = Budgets.within(window), persona.lorebook.entries
    lore = sum(tokens(entry.content) for entry in entries) + tokens(persona.reminder) * 2
    return lore > room.lore or any(
        lore + sum(map(tokens, (v.instructions, v.description, v.personality, v.scenario)))
        > room.description
        or _sample_tokens(v) > room.examples
        for v in persona.voices.values()
    )


def describe(
    persona: Persona,
    language: Language,
    user_name: str | None,
    *,
    budget: int = USUAL.description,
    short: bool = False,
) -> str:
    """Who the character is: the same bytes on every turn, in about ``budget`` tokens at most."""
    fields, always = _fitted(persona, language, budget, short=short)
    parts = [
        *(entry.content for entry in always if entry.before),
        *filter(None, (kept for _, kept in fields.values())),
        *(entry.content for entry in always if not entry.before),
    ]
    parts = [opening(expand("\n".join(parts), persona, language, user_name), budget + budget // 10)]
    if persona.guardrails:
        subjects = "; ".join(
            guardrail.description.rstrip(".。") for guardrail in persona.guardrails
        )
        parts.append(_DECLINES(language, subjects=subjects))
    if not persona.romantic:
        parts.append(_NEVER_ROMANTIC(language))
    return "\n".join(parts).strip()


def _fitted(
    persona: Persona, language: Language, budget: int, *, short: bool = False
) -> tuple[dict[str, tuple[str, str]], list[LoreEntry]]:
    """Each field as written and as kept, and the constant lore. Only the longest are cut."""
    voices = (persona.voice(language), *persona.voices.values())
    voice = next((each for each in voices if each.instructions or each.description), voices[0])
    about = (short and voice.short_description) or voice.description
    spoken = next((code for code, each in persona.voices.items() if each is voice), language)
    written = {
        "system_prompt": voice.instructions or ("" if about else INTRODUCTION(language)),
        "description": about,
        "personality": voice.personality and _PERSONALITY(spoken, text=voice.personality),
        "scenario": voice.scenario and _SCENARIO(spoken, text=voice.scenario),
    }
    constant = sum(tokens(entry.content) for entry in lorebook.constants(persona.lorebook, budget))
    *rooms, for_lore = shares([*map(tokens, written.values()), constant], budget)
    fields = {
        name: (text, opening(text, room))
        for (name, text), room in zip(written.items(), rooms, strict=True)
    }
    return fields, lorebook.constants(persona.lorebook, for_lore)


def examples(
    persona: Persona, language: Language, user_name: str | None, *, budget: int = USUAL.examples
) -> tuple[Line, ...]:
    """Sample exchanges, person first. None in another language, which a model would copy."""
    lines: list[Line] = []
    for example in persona.voice(language).examples:
        person = expand(example.person, persona, language, user_name)
        companion = expand(example.companion, persona, language, user_name)
        budget -= tokens(person) + tokens(companion)
        if budget < 0:
            break
        lines += [Line("person", person), Line("companion", companion)]
    return tuple(lines)


def lore(
    persona: Persona,
    recent_texts: Sequence[str],
    user_name: str | None,
    *,
    budget: int = USUAL.lore,
    moment: Moment | None = None,
    frames: Frames = BARE,
) -> dict[int, str]:
    """What the last messages (oldest first) call up, by the number that are to follow it.

    The character's closing reminder ends depth 0.
    """
    language, voice = next(iter(persona.names)), next(iter(persona.voices.values()), Voice())
    fixed = (voice.instructions, voice.description, voice.personality, voice.scenario)
    changing = [name for text in fixed for name in macros.changing(text)] if moment else []
    if not (persona.lorebook.entries or persona.reminder or changing):
        return {}
    fill = partial(expand, persona=persona, language=language, user_name=user_name)
    reminder = opening(persona.reminder, budget // 2)
    rng = moment.rng if moment else Random(0)
    entries = lorebook.triggered(
        persona.lorebook, recent_texts, budget - tokens(reminder), rng, fill
    )
    values = [f"[{name}] is now {{{{{name}}}}}." for name in dict.fromkeys(changing)]
    placed, room = {}, budget + budget // 10  # Macros may have made it longer.
    for depth in sorted({0, *(entry.depth for entry in entries)}, reverse=True):
        here = [entry for entry in entries if entry.depth == depth]
        directions = [entry.content for entry in here if entry.directs]
        framed = []
        for frame, parts in (
            ("{}", [] if depth else values[:_MOST_EXPLAINED]),
            (frames.lore, [entry.content for entry in here if not entry.directs]),
            (frames.direction, directions if depth else [*directions, reminder]),
        ):
            if text := opening(fill("\n".join(parts), moment=moment).strip(), room):
                framed.append(frame.format(text))
                room -= tokens(text)
        if framed:
            placed[depth] = "\n".join(framed)
    return placed


def left_out(persona: Persona, window: int) -> list[Text]:
    """A line for each part that a model with this many tokens of context isn't shown whole."""
    language, room, book = next(iter(persona.names)), Budgets.within(window), persona.lorebook
    fields, always = _fitted(persona, language, room.description)
    wanted = sum(tokens(entry.content) for entry in book.entries if lorebook.is_fixed(entry))
    passing = [entry for entry in book.entries if not lorebook.is_fixed(entry)]
    longest, unbudgeted = (
        max((tokens(each.content) for each in passing if each.ignores_budget == free), default=0)
        for free in (False, True)
    )
    closing = min(tokens(persona.reminder), room.lore // 2)
    sizes: list[tuple[str | Text, int, int]] = [
        *((name, tokens(text), tokens(kept)) for name, (text, kept) in fields.items()),
        (_ALWAYS, wanted, sum(tokens(entry.content) for entry in always)),
        (_ENTRY, longest, min(room.lore - closing, book.token_budget or room.lore)),
        (_UNBUDGETED, unbudgeted, room.lore - closing),
        (_CLOSING, tokens(persona.reminder), closing),
        ("mes_example", _sample_tokens(persona.voice(language)), room.examples),
    ]
    by_its_budget = (_ALWAYS, _ENTRY) if 0 < (book.token_budget or 0) <= room.lore - closing else ()
    return [
        (_OVER_BUDGET if field in by_its_budget else _CUT).filled(
            field=field, percent=100 * kept // whole
        )
        for field, whole, kept in sizes
        if kept < whole
    ]


def _sample_tokens(voice: Voice) -> int:
    return sum(tokens(each.person) + tokens(each.companion) for each in voice.examples)
