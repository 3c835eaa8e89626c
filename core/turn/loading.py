"""Reading a turn's context from the store."""

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from core.history import Line
from core.mood.step import at_rest
from core.store.database import insert_new
from core.store.tables import Chat, Conversation, Message, Person
from core.turn.context import HISTORY_LIMIT, TurnContext
from core.turn.features import Services
from core.understanding.arc import Arc

_HISTORY = (
    select(
        Message.id,
        Message.role,
        Message.text,
        Message.at,
        Message.speaker,
        Message.refused,
        Message.secret,
    )  # type: ignore[call-overload]
    .where(Message.conversation_id == bindparam("conversation"), Message.id >= bindparam("oldest"))
    .where(col(Message.story).is_not_distinct_from(bindparam("story")))
    .order_by(col(Message.id).desc())
    .limit(HISTORY_LIMIT)
)
_CONVERSATION = {
    group: select(Conversation).where(
        owner == bindparam("owner"), Conversation.persona == bindparam("persona")
    )
    for group, owner in ((True, Conversation.group_id), (False, Conversation.person_id))
}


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
    rows = (
        session.connection().execute(_HISTORY, wanted | {"story": conversation.story}).all()[::-1]
    )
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
            Line(role, text, at, speaker if chat.group else None, bool(refused), secret)
            for _, role, text, at, speaker, refused, secret in rows
        ),
        history_ids=tuple(row[0] for row in rows),
    )
