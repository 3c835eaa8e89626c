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
ONLY_YOURS = Text("That works only on a card that you sent.")
NEEDS_A_CARD = Text(
    "World Info attaches to a card of your own. Send the character's card first, then this file."
)
FOR_EVERYONE = Text("This holds for everyone who talks to that character.")
DETACHED = Text("{name} has no World Info attached now.")


def attach(session: Session, call: CommandContext, name: str, book: Json) -> tuple[str, Source]:
    """What to tell them, and the card as it now is. Only an admin may add to everyone's card.

    If its file isn't in this machine's folder to be changed, they get a copy of their own.
    """
    context = call.context
    persona, language = context.persona, context.language
    card = stored_cards.source_of(session, call.services.personas, persona.id)
    if everyones := _everyones(call, persona.id):
        card = _keep_for_everyone(
            session, call, persona.id, everyones.with_worlds(card.worlds | {name: book})
        )
        said = ATTACHED(language, world=name, name=persona.name(language))
        return f"{said} {FOR_EVERYONE(language)}", card
    shared = not persona.id.startswith(OWN)
    twin = shared and stored_cards.own_named(session, context.person.id, card)
    if shared and (twin or card.format == "toml" or not context.admin):
        raise CardError(NEEDS_A_CARD)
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
    if everyones := _everyones(call, chosen.id):
        _keep_for_everyone(session, call, chosen.id, everyones.with_worlds({}))
        return call.say(DETACHED, name=chosen.name)
    if not chosen.own:
        return call.say(ONLY_YOURS)
    card = stored_cards.source_of(session, call.services.personas, chosen.id)
    stored_cards.keep_own(session, call.context.person.id, card.with_worlds({}))
    return call.say(DETACHED, name=chosen.name)


def _everyones(call: CommandContext, persona_id: str) -> Source | None:
    """The imported file, if they may change it."""
    return call.services.personas.imported(persona_id) if call.context.admin else None


def _keep_for_everyone(
    session: Session, call: CommandContext, persona_id: str, card: Source
) -> Source:
    stored_cards.keep_for_everyone(session, persona_id, card)
    call.services.personas.add(card)
    return card
