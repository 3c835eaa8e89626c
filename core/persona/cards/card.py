"""A Character Card of any version, as a persona."""

import re
import sys
from dataclasses import dataclass

from pydantic import ValidationError, field_validator

from core.language.catalogue import Language, Text
from core.language.detection import detect
from core.language.patterns import lines, phrases
from core.mood.state import Temperament
from core.persona import macros
from core.persona.cards import traits, world
from core.persona.cards.book import check_role, depth_of, read_books
from core.persona.cards.container import NOT_A_CARD, CardError, Json
from core.persona.cards.fields import Fields, Warnings
from core.persona.definition import slug
from core.persona.macros import plain_name
from core.persona.persona import LONGEST_GREETING, Example, Lorebook, LoreEntry, Persona, Voice
from core.persona.prompt import INTRODUCTION
from core.values import Value, clamp

V1, V2, V3 = "v1", "chara_card_v2", "chara_card_v3"
LONGEST_FIELD = 200_000  # characters used; far more than any prompt has room for
MOST_GREETINGS = 100

_DESCRIPTION = ("description", "char_persona")
_GREETING = ("first_mes", "char_greeting", "greeting", "first_message")
_EXAMPLES = ("mes_example", "example_dialogue")
_ORIGINAL = re.compile(r"\{\{original\}\}", re.IGNORECASE)
_START = re.compile("<start>", re.IGNORECASE)

_NO_NAME = Text("This card has no name. Give the character one, and export it again.")
_NEWER = Text("The card's version is unknown; it was read as far as V3 goes.")
_SCRIPTS = Text("The card's scripts are kept but never run.")
_ASSETS = Text("The card's pictures and other assets aren't shown or fetched.")
_WORLD = Text("This is World Info, not a card. Add it to one with `linger persona attach`.")
_LINKED = Text("It was made for the World Info file “{name}”, which you can attach to it.")
_LONG_GREETINGS = Text("Only 100 greetings are kept, and 20,000 characters of each.")
_NO_SPEAKERS = Text("mes_example was left out, as none of its lines begins with a speaker's name.")
_MINOR = Text("This character presents as under 18, so it is never romantic.")
_OWN_FIELDS = Text("extensions.linger is invalid, and was ignored.")


class Extension(Value):
    """What ``extensions.linger`` may set. Guardrails aren't here: the safety reader sees those."""

    temperament: Temperament | None = None
    romance: bool = True
    minor: bool = False
    embodied: bool = True

    @field_validator("temperament")
    @classmethod
    def _ordinary(cls, given: Temperament | None) -> Temperament | None:
        """Traits and a baseline with room to move. A card can't make a sulk last for ever."""
        if given is None:
            return None
        kept = given.model_dump(exclude={"event_step", "sticky_turns", "half_life_hours"})
        if given.baseline:
            kept["baseline"] = {axis: clamp(value, 0.2, 0.8) for axis, value in given.baseline}
        return Temperament.model_validate(kept)


@dataclass(frozen=True)
class Card:
    persona: Persona
    spec: str
    greetings: int
    lorebook_entries: int  # disabled and empty ones too
    warnings: tuple[Text, ...]


def read_card(document: Json) -> Card:
    warnings = Warnings()
    if world.book_in(document) is not None:
        raise CardError(_WORLD)
    spec, fields = _version(document, warnings)
    name = plain_name(fields.text("name", "char_name"))
    described = fields.has(*_DESCRIPTION, *_GREETING, *_EXAMPLES, "personality", "scenario")
    if spec == V1 and not described:
        raise CardError(NOT_A_CARD)
    if not name:
        raise CardError(_NO_NAME)

    openings = (*filter(None, [fields.text(*_GREETING)]), *fields.texts("alternate_greetings"))
    about = fields.text(*_DESCRIPTION)[:LONGEST_FIELD]
    personality = fields.text("personality")[:LONGEST_FIELD]
    # How it speaks counts most: Chinese cards often describe the character in English.
    written = " ".join([about, personality, fields.text("scenario")])[:2000]
    language = detect("".join(openings[:1])[:2000], detect(written, detect(name)))
    dialogue = fields.text(*_EXAMPLES)[:LONGEST_FIELD]
    voice = Voice(
        instructions=_instructions(fields, language),
        description=about,
        personality=personality,
        scenario=fields.text("scenario", "world_scenario")[:LONGEST_FIELD],
        greetings=_bounded(openings, warnings),
        group_greetings=_bounded(fields.texts("group_only_greetings"), warnings),
        examples=_examples(dialogue, name),
    )
    if _START.sub("", dialogue).strip() and not voice.examples:
        warnings.add(_NO_SPEAKERS)
    worlds = (Fields(each, warnings) for each in world.attached(document).values())
    book, entries = read_books([fields.child("character_book"), *worlds], warnings)
    book = book.model_copy(update={"entries": (*book.entries, *_depth_prompt(fields, warnings))})
    reminder = fields.text("post_history_instructions")[:LONGEST_FIELD]
    extension = _extension(fields, warnings)
    minor = extension.minor or traits.presents_as_minor(
        _self_portrait(name, voice, book, reminder), fields.texts("tags", commas=True)[:200]
    )
    if minor:
        warnings.add(_MINOR)
    used = (_about(voice), reminder, dialogue, *voice.greetings, *(e.content for e in book.entries))
    for macro in macros.unknown("\n".join(used)):
        warnings.ignored(f"{{{{{macro}}}}}")
    persona = Persona(
        id=slug(name),
        names={language: name},
        nickname=plain_name(fields.text("nickname")),
        temperament=extension.temperament or traits.temperament(personality, about),
        romance=extension.romance and not minor,
        minor=minor,
        embodied=extension.embodied,
        voices={language: voice},
        lorebook=book,
        reminder=reminder,
    )
    return Card(persona, spec, len(openings), entries, warnings.texts)


def _version(document: Json, warnings: Warnings) -> tuple[str, Fields]:
    top = Fields(document, warnings)
    spec = top.text("spec").lower() or V1
    if spec not in (V1, V2, V3):
        if not spec.startswith("chara"):
            raise CardError(NOT_A_CARD)
        warnings.add(_NEWER)
        spec = V3
    data = top.raw("data")
    return spec, Fields(data, warnings) if isinstance(data, dict) and data else top


def _instructions(fields: Fields, language: Language) -> str:
    """A card's system prompt replaces the line that introduces it, never Linger's own rules."""
    introduction = INTRODUCTION(language)
    return _ORIGINAL.sub(introduction, fields.text("system_prompt")[:LONGEST_FIELD]) or introduction


def _depth_prompt(fields: Fields, warnings: Warnings) -> list[LoreEntry]:
    """It works as constant lore at a depth does, but is the last to be dropped."""
    extensions = fields.child("extensions")
    is_text = isinstance(extensions.raw("depth_prompt"), str)
    note = extensions if is_text else extensions.child("depth_prompt")
    text = note.text("prompt", "depth_prompt")[:LONGEST_FIELD]
    placed = {"late": True, "depth": depth_of(note), "order": sys.maxsize, "priority": sys.maxsize}
    free = {"constant": True, "calls_others": False, "ignores_budget": True}
    if not text:
        return []
    check_role(note, warnings)
    return [LoreEntry.model_validate({"content": text, "directs": True} | placed | free)]


def _bounded(openings: tuple[str, ...], warnings: Warnings) -> tuple[str, ...]:
    kept = tuple(each[:LONGEST_GREETING] for each in openings[:MOST_GREETINGS])
    if kept != openings:
        warnings.add(_LONG_GREETINGS)
    return kept


def _about(voice: Voice) -> str:
    return "\n".join([voice.instructions, voice.description, voice.personality, voice.scenario])


def _examples(dialogue: str, name: str) -> tuple[Example, ...]:
    """Each thing that the person says with the character's answer to it."""
    person = "|".join(lines("cards.person"))
    speakers = re.compile(
        rf"^[ \t]*(?:(\{{\{{user\}}\}}|<user>|{person})|"
        rf"\{{\{{char\}}\}}|<bot>|<char>|{re.escape(name)})[ \t]*[:：]",
        re.IGNORECASE | re.MULTILINE,
    )
    examples = []
    for block in _START.split(dialogue):
        _, *turns = speakers.split(block)
        asked = ""
        for is_person, said in zip(turns[::2], map(str.strip, turns[1::2]), strict=True):
            if not is_person and said:
                # Many cards show only the character's side.
                examples.append(Example(person=asked or "…", companion=said))
            asked = said if is_person else ""
    return tuple(examples)


def _extension(fields: Fields, warnings: Warnings) -> Extension:
    extensions = fields.child("extensions")
    if any(extensions.raw(name) for name in ("regex_scripts", "tavern_helper", "risuai")):
        warnings.add(_SCRIPTS)
    linked = extensions.raw("world")
    has_lore = fields.raw("character_book") or extensions.raw(world.FIELD)
    if isinstance(linked, str) and not has_lore:
        warnings.add(_LINKED, name=plain_name(linked))
    if fields.raw("assets"):
        warnings.add(_ASSETS)
    try:
        return Extension.model_validate(extensions.raw("linger") or {})
    except ValidationError:
        warnings.add(_OWN_FIELDS)
        return Extension()


def _self_portrait(name: str, voice: Voice, book: Lorebook, reminder: str) -> str:
    """The text that is about the character itself, as opposed to its world."""
    lore = (
        entry.content
        for entry in book.entries
        if entry.constant or name in entry.keys or "{{char}}" in entry.content.lower()
    )
    spoken = " ".join([*voice.greetings, *(example.companion for example in voice.examples)])
    own_words = (found[0] for found in phrases("cards.self_description").matches(spoken))
    return "\n".join([name, _about(voice), reminder, *own_words, *lore])[: 5 * LONGEST_FIELD]
