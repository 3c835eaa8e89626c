"""Opening a conversation, or a story, with the character's greeting."""

from dataclasses import replace
from zoneinfo import ZoneInfo

from sqlmodel import Session, col, select

from core.language.catalogue import Text
from core.persona.greetings import Greeting, greeting
from core.persona.macros import Moment
from core.store.tables import Chat, Conversation, Message
from core.turn import buttons
from core.turn.context import TurnContext
from core.turn.features import CommandContext
from core.turn.loading import conversation_of
from core.turn.outcome import Reply
from core.turn.writes import change, revise

WITHHELD = Text("One of this character's greetings goes beyond my limits, so I left it out.")


def open_with(session: Session, call: CommandContext) -> Reply:
    """Greet them as the chat's present character, in its present story."""
    context = _as_it_now_is(session, call)
    # It may come before their first turn, whose prompt must call them what the greeting did.
    change(session, context.person, name=call.message.name or context.person.name)
    return _say_greeting(session, context, greeting_for(call, context, None))


def is_unopened(session: Session, call: CommandContext) -> bool:
    return not latest_messages(session, _as_it_now_is(session, call).conversation)


def _as_it_now_is(session: Session, call: CommandContext) -> TurnContext:
    """The same command may just have changed the character or the story."""
    chat = session.get_one(Chat, call.context.chat.id)
    conversation = conversation_of(session, call.services, chat)
    session.refresh(conversation)
    persona = call.services.personas.get(conversation.persona, session)
    return replace(call.context, conversation=conversation, persona=persona)


def latest_messages(session: Session, conversation: Conversation) -> list[Message]:
    """Newest first, and enough of them to see whether anyone has spoken."""
    messages = select(Message).where(
        Message.conversation_id == conversation.id,
        col(Message.story).is_not_distinct_from(conversation.story),
    )
    return list(session.exec(messages.order_by(col(Message.id).desc()).limit(20)))


def greet_again(session: Session, call: CommandContext, before: str, role_name: str) -> Reply:
    """The unanswered greeting with their new name in it. Empty if that would change nothing."""
    context = call.context
    said = latest_messages(session, context.conversation)
    if len(said) != 1 or said[0].turn_id or said[0].role == "person" or context.chat.group:
        return Reply()
    numbers = range(1, greeting_for(call, context, 1).count + 1)
    shown = (n for n in numbers if greeting_for(call, context, n, before).text == said[0].text)
    hello = (number := next(shown, None)) and greeting_for(call, context, number, role_name)
    if not hello or hello.text == said[0].text:
        return Reply()
    return replace_greeting(session, context, said, hello)


def replace_greeting(
    session: Session, context: TurnContext, said: list[Message], hello: Greeting
) -> Reply:
    for each in said[:1]:
        session.delete(each)
    revise(session, context, erasures=context.conversation.erasures + 1)
    return _say_greeting(session, context, hello)


def greeting_for(
    call: CommandContext, context: TurnContext, number: int | None, role_name: str = ""
) -> Greeting:
    group = context.chat.group
    zone = ZoneInfo(context.config.timezone) if group else context.zone
    return greeting(
        context.persona,
        context.language,
        None if group else role_name or call.message.name or context.person.name,
        Moment(context.now.astimezone(zone), call.services.rng),
        number=number,
        group=group,
        romance=context.romance,
    )


def _say_greeting(session: Session, context: TurnContext, hello: Greeting) -> Reply:
    """It sets the scene, so the model has to see it. It is fiction, so it isn't recalled."""
    said = Message(
        conversation_id=context.conversation.id,
        role="companion",
        at=context.now,
        text=hello.text,
        story=context.conversation.story,
        recallable=False,
        own_words=False,
        origin_id=context.chat.id,
    )
    session.add(said)
    session.flush()
    others = buttons.leafing("greeting", said.id, 0, hello.number, hello.count)
    return Reply(
        WITHHELD(context.language) * hello.withheld,
        buttons=others if context.persona.embodied else (),
        spoken=hello.text,
    )
