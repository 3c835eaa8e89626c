"""The conversation that an admin's command is about: this one, or the one that a WHO names."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from core.features.access.who import Who, resolve
from core.language.catalogue import Text
from core.store.tables import Chat, Conversation, Person, Turn
from core.turn.context import TurnContext
from core.turn.features import CommandContext
from core.turn.loading import load_context
from core.turn.outcome import Reply

NOT_TALKED = Text("I haven't talked with {who} yet.")
NOT_THEIRS_ALONE = Text(
    "That conversation isn't theirs alone, so I changed nothing. Name the one group or channel."
)
_IN_PRIVATE, _IN_GROUP = Text("{who}, in private"), Text("{who}, in {group}")


@dataclass(frozen=True)
class Subject:
    context: TurnContext
    words: bool  # whether what was said in it may be shown
    heading: str = ""  # empty for the chat that the command came from
    member: int | None = None  # the person meant, where the conversation is a group's
    exact: bool = True  # it is all of what was named and no more, so it may be changed

    def told(self, text: str) -> str:
        return f"{self.heading}\n{text}" if self.heading else text


def subject_of(
    session: Session, call: CommandContext, words: str, *, wherever: bool = False
) -> Subject | Reply:
    """A person means their private conversation, and a reply to them means this group's.

    With ``wherever``, or if they have never talked in private, it is where they last spoke.
    """
    asker, who = call.context, resolve(session, call, words, groups=True)
    shown = asker.config.dashboard_text
    if who is None:
        return Subject(asker, shown or not asker.chat.group)
    if isinstance(who, Reply):
        return who
    found = _conversation(session, who, wherever) if words.strip() else asker.conversation
    chat = session.get(Chat, found.chat_id) if found and found.chat_id else None
    if found is None or chat is None:
        return call.say(NOT_TALKED, who=who.label)
    named = who.account.person_id if who.account else None
    person = session.get(Person, named or found.speaker_id or 0) or asker.person
    context = load_context(session, call.services, chat, person, conversation=found)
    if not chat.group:
        heading = _IN_PRIVATE(asker.language, who=who.label)
        return Subject(context, shown or person.id == asker.person.id, heading)
    exact = {each.chat for each in who.chats} == {chat.chat}
    heading = _IN_GROUP(asker.language, who=who.label, group=chat.title or chat.chat)
    return Subject(context, shown, who.label if exact else heading, named, exact)


def _conversation(session: Session, who: Who, wherever: bool) -> Conversation | None:
    def latest(condition: Any) -> Conversation | None:
        heard = col(Conversation.last_heard_at)
        order = heard.is_(None), func.coalesce(heard, Conversation.created_at).desc()
        return session.exec(select(Conversation).where(condition).order_by(*order)).first()

    if who.account is None:
        return latest(col(Conversation.group_id).in_([chat.id for chat in who.chats]))
    private = latest(Conversation.person_id == who.account.person_id)
    if private and private.last_heard_at and not wherever:
        return private
    theirs = select(Conversation).join(Turn).where(Turn.person_id == who.account.person_id)
    return session.exec(theirs.order_by(col(Turn.id).desc()).limit(1)).first() or private
