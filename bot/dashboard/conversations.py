"""The list of conversations, each with its chip."""

from collections.abc import Sequence
from datetime import datetime
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import bindparam, func, or_
from sqlmodel import Session, col, select

from bot.dashboard.site import Site
from core.features.admin.alerts import Alert, alert
from core.features.analytics.outcomes import feeling
from core.language.catalogue import Language
from core.language.text import fold
from core.mood.state import Mood
from core.mood.step import advance
from core.store.tables import Chat, Conversation, Message, Person, Turn
from core.understanding.arc import Arc, ArcRules, fade
from core.understanding.reading import EmotionName

RECENT, TREND_TURNS, TREND_STEP = 16, 2, 0.15
MOST_MATCHES = 500

Trend = Literal["lifting", "steady", "sinking"]

_RECENT = (
    select(
        col(Turn.at), col(Turn.intent), col(Turn.emotion), col(Turn.valence), col(Turn.intensity)
    )  # type: ignore[call-overload]
    .where(Turn.conversation_id == bindparam("conversation"), Turn.kind == "reply")
    .order_by(col(Turn.id).desc())
    .limit(2 * RECENT)  # Some have no emotion.
)


class Chip(BaseModel):
    emotion: EmotionName = Field(description="The person's, when they last wrote")
    intensity: float
    faded: bool = Field(description="It has returned to neutral since")
    trend: Trend
    feelings: list[float] = Field(description="Their last turns, from -1 to 1, oldest first")
    alert: Alert | None = Field(description="A crisis or the like, which is shown instead")


class ConversationRow(BaseModel):
    id: int
    name: str = Field(description="The person's name, or the group's title or id. It may be empty")
    group: bool
    platform: str | None
    persona: str
    persona_names: dict[Language, str]
    turns: int
    last_heard_at: datetime | None
    chip: Chip
    mood: Mood = Field(description="The companion's, now")


class ConversationPage(BaseModel):
    now: datetime
    total: int
    conversations: list[ConversationRow]


def trend(feelings: Sequence[float]) -> Trend:
    """The last turn against the few before it. Good cheer that settles down isn't sinking."""
    if len(feelings) < 2:
        return "steady"
    change = feelings[-1] - fmean(feelings[-1 - TREND_TURNS : -1])
    if change >= TREND_STEP:
        return "lifting"
    return "sinking" if change <= -TREND_STEP and feelings[-1] < 0 else "steady"


def chip(
    arc: Arc, recent: Sequence[Any], grave: Alert | None, now: datetime, rules: ArcRules
) -> Chip:
    """``recent`` are their last turns, oldest first.

    The arc holds on to a strong emotion, whereas whoever scans the list wants the latest one,
    unless it has been corrected since.
    """
    felt = next((turn for turn in reversed(recent) if turn.emotion != "neutral"), None)
    corrected = arc.changes[-1] if arc.changes and arc.changes[-1].source == "manual" else None
    if felt and not (corrected and corrected.at >= felt.at):
        latest = Arc(primary=felt.emotion, intensity=felt.intensity, as_of=felt.at)
        arc = fade(latest, recent[-1].at, rules)
    points = [
        (turn.at, round(feeling(turn.valence, turn.intensity) or 0.0, 2), turn.intent)
        for turn in recent
    ]
    if grave:
        points = sorted([*points, (grave.at, -1.0, None)], key=lambda point: point[0])[-RECENT:]
        if max((each.at for each in (felt, corrected) if each), default=grave.at) <= grave.at:
            arc = Arc()  # What they felt before it says nothing of how they are.
    return Chip(
        emotion=arc.primary,
        intensity=arc.intensity,
        faded=fade(arc, now, rules).primary != arc.primary,
        trend=trend([level for _, level, intent in points if intent != "farewell"]),
        feelings=[level for _, level, _ in points],
        alert=grave,
    )


def spoken_in(persona: str | None, platform: str | None) -> list[Any]:
    """Conditions on a conversation: that someone has spoken in it, and any filters."""
    conditions: list[Any] = [col(Conversation.last_heard_at).is_not(None)]
    if persona:
        conditions.append(Conversation.persona == persona)
    if platform:
        chats = select(Chat.id).where(Chat.platform == platform)
        conditions.append(col(Conversation.chat_id).in_(chats))
    return conditions


def listing(
    site: Site, name: str, persona: str | None, platform: str | None, offset: int, limit: int
) -> ConversationPage:
    with site.reading() as session:
        now, wanted = site.now(session), spoken_in(persona, platform)
        if name := fold(name):
            wanted.append(_named(session, name))
        total = session.exec(select(func.count(col(Conversation.id))).where(*wanted)).one()
        latest = col(Conversation.last_heard_at).desc(), col(Conversation.id).desc()
        page = select(Conversation.id).where(*wanted).order_by(*latest).offset(offset).limit(limit)
        found = session.exec(with_owners(col(Conversation.id).in_(page)).order_by(*latest)).all()
        entries = [entry(site, session, now, *row) for row in found]
        return ConversationPage(now=now, total=total, conversations=entries)


def with_owners(condition: Any) -> Any:
    return (
        select(Conversation, Chat, Person)
        .outerjoin(Chat, col(Chat.id) == Conversation.chat_id)
        .outerjoin(Person, col(Person.id) == Conversation.person_id)
        .where(condition)
    )


def entry(
    site: Site,
    session: Session,
    now: datetime,
    conversation: Conversation,
    chat: Chat | None,
    person: Person | None,
) -> ConversationRow:
    turns = session.connection().execute(_RECENT, {"conversation": conversation.id}).all()
    recent = [turn for turn in turns if turn.valence][:RECENT]
    persona = site.personas.get(conversation.persona, session)
    owner = person or chat
    grave = alert(conversation, conversation.arc, owner.crisis_at if owner else None, now)
    return ConversationRow(
        id=conversation.id,
        name=person.name if person else (chat.title or chat.chat) if chat else "",
        group=conversation.group_id is not None,
        platform=chat.platform if chat else None,
        persona=conversation.persona,
        persona_names=site.persona_names(conversation.persona, session),
        turns=conversation.turns,
        last_heard_at=conversation.last_heard_at,
        chip=chip(conversation.arc, recent[::-1], grave, now, ArcRules.of(site.config)),
        mood=advance(conversation.mood, now, persona.temperament),
    )


def _named(session: Session, name: str) -> Any:
    """Of those with this name, and the groups that they wrote in.

    Names are encrypted, so the database can't search them.
    """

    def matching(names: Any) -> list[int]:
        rows = session.connection().execute(names)
        found = (
            each
            for each, known in rows
            if known and name in (known.lower() if known.isascii() else fold(known))
        )
        return sorted(found, reverse=True)[:MOST_MATCHES]

    people = matching(select(Person.id, Person.name))
    places = [
        *matching(select(Chat.id, Chat.title).where(Chat.group, col(Chat.title).is_not(None))),
        *matching(select(Chat.id, Chat.chat).where(Chat.group)),
    ]
    groups = select(Conversation.id).where(col(Conversation.group_id).is_not(None))
    wrote = select(Message.id).where(
        Message.conversation_id == Conversation.id, col(Message.person_id).in_(people)
    )
    return or_(
        col(Conversation.person_id).in_(people),
        col(Conversation.group_id).in_(places),
        col(Conversation.id).in_(groups.where(wrote.exists()).correlate(None)),
    )
