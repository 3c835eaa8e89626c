"""Attaching a World Info file to the character that someone is talking to, and taking it off."""

from sqlmodel import Session, col, update

from core.language.catalogue import Text
from core.persona import stored_cards
from core.persona.cards.container import CardError, Json
from core.persona.source import Source
from core.persona.stored_cards import OWN, Choice
from core.store.tables import Chat, Conversation
from core.turn.features import CommandContext
from core.turn.outcome import Reply

ATTACHED = Text("“{world}” is attached to {name}. /persona detach takes it off again.")
COPIED = Text("That is your own copy of {name} now, so nobody else's has changed.")
NOT_YOURS = Text(
    "World Info attaches to a card of your own. Send the character's card first, then this file."
)
DETACHED = Text("{name} has no World Info attached now.")


def attach(session: Session, call: CommandContext, name: str, book: Json) -> tuple[str, Source]:
    """What to tell them, and the card as it now is. Only an admin may copy everyone's card."""
    context = call.context
    persona, language = context.persona, context.language
    card = stored_cards.source_of(session, call.services.personas, persona.id)
    shared = not persona.id.startswith(OWN)
    twin = shared and stored_cards.own_named(session, context.person.id, card)
    if shared and (twin or card.format == "toml" or not context.admin):
        raise CardError(NOT_YOURS)
    card = card.with_worlds(card.worlds | {name: book})
    kept = stored_cards.keep_own(session, context.person.id, card)
    lines = [ATTACHED(language, world=name, name=persona.name(language))]
    if shared:
        theirs = col(Conversation.id) == context.conversation.id
        moved = update(Conversation).where(theirs)
        session.exec(moved.values(persona=kept, version=Conversation.version + 1))
        chats = update(Chat).where(col(Chat.person_id) == context.person.id)
        session.exec(chats.values(persona=kept))
        lines.append(COPIED(language, name=persona.name(language)))
    return "\n".join(lines), card


def detach(session: Session, call: CommandContext, chosen: Choice) -> Reply:
    card = stored_cards.source_of(session, call.services.personas, chosen.id)
    stored_cards.keep_own(session, call.context.person.id, card.with_worlds({}))
    return call.say(DETACHED, name=chosen.name)
