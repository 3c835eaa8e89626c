"""Everything stored that one turn starts from, read in one go."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo

from core.config import Config
from core.history import Line
from core.language.catalogue import Language
from core.language.detection import detect
from core.models.budget import Meter
from core.mood.state import Mood
from core.mood.step import advance
from core.persona.persona import Persona
from core.safety.boundary import in_aftermath
from core.safety.lines import region_of
from core.store.spending import meter_for
from core.store.tables import Chat, Conversation, Person
from core.understanding.arc import Arc, ArcRules, fade, of_member

# History is cut in blocks, so that the start of the prompt stays the same from turn to turn.
HISTORY_LIMIT, HISTORY_KEPT = 40, 20


def is_story(story: int | None, persona: Persona) -> bool:
    """``story`` is as in ``Conversation.story``."""
    return persona.embodied if story is None else story > 0


@dataclass(frozen=True)
class TurnContext:
    """Its rows are snapshots. To change one, get it again in the unit of work that commits."""

    config: Config
    now: datetime
    chat: Chat
    person: Person
    conversation: Conversation
    persona: Persona
    language: Language
    admin: bool = False
    group_only: bool = False  # this group lets them in, and a private chat would turn them away
    history: tuple[Line, ...] = ()
    history_ids: tuple[int, ...] = ()
    withdrawn: tuple[Line, ...] = ()  # said, and now being said anew

    def speaking(self, words: str) -> Self:
        """In the language of these words, unless /language has fixed one."""
        if self.person.language_fixed:
            return self
        return replace(self, language=detect(words[:2000], self.language))

    @property
    def story(self) -> bool:
        """Whether story mode is on. One message may still be out of character."""
        return is_story(self.conversation.story, self.persona)

    def meter(self) -> Meter:
        """A new one, for a piece of work that is done for this person here."""
        return meter_for(self.chat, self.person.id)

    @property
    def zone(self) -> ZoneInfo:
        return self.person.zone(self.config.timezone)

    @property
    def region(self) -> str | None:
        return region_of(self.person.region, self.config.region, self.zone.key)

    @property
    def romance(self) -> bool:
        """Never in a group, where nobody's age is known."""
        young = self.person.minor or self.arc.watch.young_character
        return self.persona.romantic and not (young or self.chat.group)

    @property
    def in_aftermath(self) -> bool:
        """Of their own crisis. One in private never shows in a group."""
        return self.sombre and (not self.chat.group or self.chat.crisis_at == self.person.crisis_at)

    @property
    def sombre(self) -> bool:
        """There has been a crisis here, though in a group it may have been someone else's."""
        return in_aftermath((self.chat if self.chat.group else self.person).crisis_at, self.now)

    @property
    def mood(self) -> Mood:
        return advance(self.conversation.mood, self.now, self.persona.temperament)

    @property
    def arc(self) -> Arc:
        arc, spoke_last = self.conversation.arc, self.conversation.speaker_id == self.person.id
        return of_member(arc, self.person.id, spoke_last=spoke_last) if self.chat.group else arc

    @property
    def faded_arc(self) -> Arc:
        """As it stands now, before any new message."""
        return fade(self.arc, self.now, ArcRules.of(self.config))

    @property
    def recently_said(self) -> tuple[str, ...]:
        said = [line.text for line in self.history + self.withdrawn if line.role == "companion"]
        return tuple(bubble for text in said[-12:] for bubble in text.split("\n\n"))
