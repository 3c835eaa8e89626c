"""Everything stored that one turn starts from, read in one go."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from core.config import Config
from core.history import Line
from core.language.catalogue import Language
from core.language.text import detect
from core.mood.state import Mood
from core.mood.step import advance, at_rest
from core.persona.persona import Persona
from core.safety.boundary import in_aftermath
from core.safety.lines import region_of
from core.store.database import insert_new
from core.store.tables import Chat, Conversation, Message, Person
from core.turn.services import Services
from core.understanding.arc import Arc

# History is cut in blocks, so that the start of the prompt stays the same from turn to turn.
HISTORY_LIMIT, HISTORY_KEPT = 40, 20

_HISTORY = (
    select(Message.id, Message.role, Message.text, Message.at, Message.speaker)  # type: ignore[call-overload]
    .where(Message.conversation_id == bindparam("conversation"), Message.id >= bindparam("oldest"))
    .order_by(col(Message.id).desc())
    .limit(HISTORY_LIMIT)
)
_CONVERSATION = {
    group: select(Conversation).where(
        owner == bindparam("owner"), Conversation.persona == bindparam("persona")
    )
    for group, owner in ((True, Conversation.group_id), (False, Conversation.person_id))
}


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
    history: tuple[Line, ...] = ()
    history_ids: tuple[int, ...] = ()
    withdrawn: tuple[Line, ...] = ()  # said, and now being said anew

    def speaking(self, words: str) -> Self:
        """In the language of these words, unless /language has fixed one."""
        if self.person.language_fixed:
            return self
        return replace(self, language=detect(words[:2000], self.language))

    @property
    def zone(self) -> ZoneInfo:
        return self.person.zone(self.config.timezone)

    @property
    def region(self) -> str | None:
        return region_of(self.person.region, self.config.region, self.zone.key)

    @property
    def romance(self) -> bool:
        """Never in a group, where nobody's age is known."""
        return self.persona.romantic and not (self.person.minor or self.chat.group)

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
        """In a group it starts afresh with each new speaker."""
        theirs = not self.chat.group or self.conversation.speaker_id == self.person.id
        return self.conversation.arc if theirs else Arc()

    @property
    def recently_said(self) -> tuple[str, ...]:
        said = [line.text for line in self.history + self.withdrawn if line.role == "companion"]
        return tuple(bubble for text in said[-12:] for bubble in text.split("\n\n"))


def conversation_of(session: Session, services: Services, chat: Chat) -> Conversation:
    """The chat's conversation with its present persona, begun if there is none."""
    persona = services.personas.get(chat.persona, session)
    owner = chat.id if chat.group else chat.person_id
    wanted = {"owner": owner, "persona": persona.id}
    if found := session.exec(_CONVERSATION[chat.group], params=wanted).first():
        return found
    now = services.clock.now()
    first = {
        "group_id" if chat.group else "person_id": owner,
        "persona": persona.id,
        "chat_id": chat.id,
        "created_at": now,
        "mood": at_rest(persona.temperament, now),
        "arc": Arc(),
    }
    insert_new(session, Conversation, first)
    return session.exec(_CONVERSATION[chat.group], params=wanted).one()


def load_context(
    session: Session,
    services: Services,
    chat: Chat,
    person: Person,
    *,
    conversation: Conversation | None = None,
    admin: bool = False,
) -> TurnContext:
    conversation = conversation or conversation_of(session, services, chat)
    wanted = {"conversation": conversation.id, "oldest": conversation.history_from}
    rows = session.connection().execute(_HISTORY, wanted).all()[::-1]
    return TurnContext(
        config=services.config,
        now=services.clock.now(),
        chat=chat,
        person=person,
        conversation=conversation,
        persona=services.personas.get(conversation.persona, session),
        language=person.speaks,
        admin=admin,
        history=tuple(
            Line(role, text, at, speaker if chat.group else None)
            for _, role, text, at, speaker in rows
        ),
        history_ids=tuple(row[0] for row in rows),
    )
