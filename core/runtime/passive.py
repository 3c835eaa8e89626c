"""Overheard group talk, which is kept as context and gets no turn unless it is taken up."""

from sqlmodel import Session

from core.delivery.messages import Cue
from core.routing.joining import NEXT_TRY
from core.runtime import inbox
from core.store.tables import Chat, Message, Person
from core.turn import group
from core.turn.commands import parse
from core.turn.context import TurnContext, is_story
from core.turn.features import Services
from core.turn.loading import conversation_of, load_context
from core.turn.outcome import InboundMessage
from core.turn.writes import change
from core.understanding.addressing import calls_by_name

SPARE_TOKENS = 30_000  # several turns' worth


async def see_to(services: Services, chat: Chat, person: Person, inbound: InboundMessage) -> None:
    def commit(session: Session) -> None:
        if cue := _cue(session, services, chat, person, inbound):
            inbox.take_up(session, inbound, cue)
        else:
            inbox.finish(session, [inbound])
            overhear(session, services, chat, person.id, inbound)

    await services.store.run(commit)


def _cue(
    session: Session, services: Services, chat: Chat, person: Person, inbound: InboundMessage
) -> Cue | None:
    """Why overheard talk gets a turn after all. Most is settled without reading the history."""
    message, now = inbound.message, services.clock.now()
    if message.addressed or message.forwarded or not message.text or parse(message.text):
        return None
    named = calls_by_name(
        message.text, group.names_of(services.personas.get(chat.persona, session))
    )
    if not chat.disclosed_at:  # It has never spoken here, and has kept nothing.
        return "name" if named else None
    conversation = conversation_of(session, services, chat)
    rested = bool(chat.joining and chat.joining.is_rested(now)) and not inbound.urgency
    if not (named or rested or group.may_follow_up(chat, conversation, person.id, message)):
        return None
    context = load_context(session, services, chat, person, conversation=conversation)
    cue = group.cue_for(context, message, may_join=rested)
    if cue == "unasked" and chat.joining:
        if not _can_join(session, services, context):
            return None
        change(session, chat, joining=chat.joining.waiting(now, NEXT_TRY))
    return cue


def _can_join(session: Session, services: Services, context: TurnContext) -> bool:
    """The talk hasn't moved on, and a remark would use up nobody's last allowance."""
    if len(inbox.waiting(session, context.chat.id)) > 1 or not services.models.able(embedded=False):
        return False
    left = services.budget.left(session, context.meter(), context.now.date())
    return all(tokens >= SPARE_TOKENS for tokens in left.values())


def overhear(
    session: Session, services: Services, chat: Chat, person_id: int, inbound: InboundMessage
) -> None:
    """Keep group talk as context, once someone there has spoken to the companion."""
    message = inbound.message
    if chat.joining:
        heard = chat.joining.hearing(message.text, message.at, at_risk=bool(inbound.urgency))
        change(session, chat, joining=heard)
    if chat.disclosed_at and message.text:
        conversation = conversation_of(session, services, chat)
        persona = services.personas.get(conversation.persona, session)
        line = Message(
            conversation_id=conversation.id,
            story=conversation.story,
            recallable=not is_story(conversation.story, persona),
            person_id=person_id,
            role="person",
            at=message.at,
            speaker=message.name,
            text=message.text,
            message_id=message.message_id,
            own_words=False,
        )
        session.add(line)
