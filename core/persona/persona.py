"""A character, as the rest of the core sees it."""

from typing import Literal

from pydantic import Field, FiniteFloat

from core.language.catalogue import Language, shipped
from core.mood.state import Temperament
from core.safety.verdict import Guardrail
from core.values import Unit, Value

DEEPEST_SCAN = 1000  # messages
USUAL_DEPTH = 4  # messages; SillyTavern's, for what goes in the chat and names no depth
LONGEST_GREETING = 20_000  # characters
# How an entry's secondary keys count, in the order of SillyTavern's selectiveLogic.
Logic = Literal["and_any", "not_all", "not_any", "and_all"]


class Example(Value):
    """One exchange that shows a model how the character talks."""

    person: str
    companion: str


class Voice(Value):
    """The character in one language. Any text may hold macros such as ``{{user}}``."""

    instructions: str = ""  # a card's system prompt, or the line that introduces it
    description: str = ""
    personality: str = ""
    scenario: str = ""
    short_description: str = ""  # for the embedded model, which brings up all that it is told
    greetings: tuple[str, ...] = ()
    group_greetings: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    lines: dict[str, dict[str, tuple[str, ...]]] = Field(default_factory=dict)  # group, occasion


class LoreEntry(Value):
    content: str
    keys: tuple[str, ...] = ()  # words, or /patterns/
    secondary_keys: tuple[str, ...] = ()
    logic: Logic = "and_any"
    also_keys: tuple[str, ...] = ()  # if there are any, one of them must occur too
    never_keys: tuple[str, ...] = ()  # and none of these may
    constant: bool = False
    case_sensitive: bool = False
    whole_words: bool = True
    order: FiniteFloat = 0.0  # lower comes first
    priority: FiniteFloat = 0.0  # lower is dropped first
    before: bool = False  # it goes ahead of the description, or of other lore
    late: bool = False  # it belongs in the chat, even if it is constant
    depth: int = Field(default=0, ge=0, le=DEEPEST_SCAN)  # there: how many messages follow it
    scan_depth: int | None = Field(default=None, le=DEEPEST_SCAN)  # in place of the book's
    sticky: int = 0  # messages for which it stays, beyond the scan depth
    delay: int = 0  # messages that the chat must have first
    probability: Unit = 1.0
    groups: tuple[str, ...] = ()  # of the entries that share one, only one is used
    weight: int = Field(default=100, ge=0, le=1_000_000)  # its chance of being that one
    wins_group: bool = False
    calls_others: bool = True  # these three are about entries whose keys occur in other entries
    called_by_others: bool = True
    only_by_others: bool = False
    ignores_budget: bool = False
    directs: bool = False  # it is a card's depth prompt, and so more than background

    @property
    def all_keys(self) -> tuple[str, ...]:
        return (*self.keys, *self.secondary_keys, *self.also_keys, *self.never_keys)


class Lorebook(Value):
    entries: tuple[LoreEntry, ...] = ()
    scan_depth: int = Field(default=4, le=DEEPEST_SCAN)  # messages
    token_budget: int | None = Field(default=None, ge=0, le=1_000_000)
    recursive: bool = False


class Persona(Value):
    id: str  # stored with each conversation, so it never changes
    names: dict[Language, str]
    temperament: Temperament = Temperament()
    guardrails: tuple[Guardrail, ...] = ()
    romance: bool = True
    minor: bool = False  # presents as under 18, and so is never romantic
    embodied: bool = False  # a figure from a story, with a body and a past in that story
    nickname: str = ""  # what {{char}} stands for, where that isn't the name
    voices: dict[Language, Voice] = Field(default_factory=dict)
    lorebook: Lorebook = Lorebook()
    reminder: str = ""  # a card's post-history instructions

    @property
    def romantic(self) -> bool:
        return self.romance and not self.minor

    def name(self, language: Language) -> str:
        return self.names.get(shipped(language) or language) or next(iter(self.names.values()))

    def voice(self, language: Language) -> Voice:
        """The voice in this language. It is empty if the character was written in another."""
        return self.voices.get(shipped(language) or language) or Voice()
