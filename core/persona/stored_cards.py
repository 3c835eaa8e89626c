"""Personas in the database, where every worker finds them and where a person's own stay private."""

import secrets
from dataclasses import dataclass

from sqlmodel import Session, col, delete, or_, select, update

from core.language.catalogue import SOURCE, Language, Text
from core.persona import source
from core.persona.cards.container import CardError
from core.persona.definition import slug
from core.persona.library import Library
from core.persona.source import Source
from core.store.tables import Chat, Conversation
from core.store.tables.cards import StoredCard

OWN = "own:"  # begins the id of a person's own card; no slug holds a colon
MOST_OWN = 20

_FULL = Text("You already have {most} cards. Make room with /persona remove NAME.")


@dataclass(frozen=True)
class Choice:
    id: str
    name: str
    names: tuple[str, ...] = ()  # in every language

    @property
    def own(self) -> bool:
        return self.id.startswith(OWN)

    def answers_to(self, wanted: str) -> bool:
        return slug(wanted) in (self.id, *map(slug, (self.name, *self.names)))


def choices(
    session: Session, library: Library, person_id: int | None, language: Language = SOURCE
) -> list[Choice]:
    """Everyone's personas, then this person's own."""
    found = {
        persona.id: Choice(persona.id, persona.name(language), tuple(persona.names.values()))
        for persona in library.all()
    }
    owner = col(StoredCard.person_id)
    rows = select(StoredCard.persona, StoredCard.name).where(
        or_(owner.is_(None), owner == person_id)
    )
    for persona_id, name in session.exec(rows.order_by(col(StoredCard.id))):
        found.setdefault(persona_id, Choice(persona_id, name))
    return sorted(found.values(), key=lambda choice: choice.own)


def find(among: list[Choice], wanted: str) -> Choice | None:
    """An id is exact. By name, a person's own card comes before everyone's."""
    by_name = (choice for choice in reversed(among) if choice.answers_to(wanted))
    return next((choice for choice in among if choice.id == wanted), next(by_name, None))


def source_of(session: Session, library: Library, persona_id: str) -> Source:
    if persona := library.find(persona_id):
        return library.source(persona)
    return source.read(
        session.exec(select(StoredCard.text).where(StoredCard.persona == persona_id)).one()
    )


def keep_for_everyone(session: Session, persona_id: str, imported: Source) -> None:
    _put(session, persona_id, None, imported)


def own_named(session: Session, person_id: int, imported: Source) -> str | None:
    """The id of this person's card of the same name."""
    return _theirs(session, person_id).get(imported.card.persona.name(SOURCE))


def keep_own(session: Session, person_id: int, imported: Source) -> str:
    """Store a person's card and return its id. One of the same name is updated, history and all."""
    theirs, name = _theirs(session, person_id), imported.card.persona.name(SOURCE)
    if name not in theirs and len(theirs) >= MOST_OWN:
        raise CardError(_FULL, most=MOST_OWN)
    persona_id = theirs.get(name) or OWN + secrets.token_hex(8)
    _put(session, persona_id, person_id, imported)
    return persona_id


def _theirs(session: Session, person_id: int) -> dict[str, str]:
    rows = select(StoredCard.name, StoredCard.persona).where(StoredCard.person_id == person_id)
    return dict(session.exec(rows).all())


def remove(session: Session, persona_id: str) -> None:
    """Chats go back to the default. Conversations go too only if the card was a person's own."""
    session.exec(delete(StoredCard).where(col(StoredCard.persona) == persona_id))
    session.exec(update(Chat).where(col(Chat.persona) == persona_id).values(persona=None))
    if persona_id.startswith(OWN):
        session.exec(delete(Conversation).where(col(Conversation.persona) == persona_id))


def _put(session: Session, persona_id: str, person_id: int | None, imported: Source) -> None:
    name, text = imported.card.persona.name(SOURCE), imported.text  # The text may be refused.
    session.exec(delete(StoredCard).where(col(StoredCard.persona) == persona_id))
    session.add(StoredCard(persona=persona_id, person_id=person_id, name=name, text=text))
    session.flush()
