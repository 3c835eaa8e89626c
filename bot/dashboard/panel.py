"""One conversation: its turns with their records, the ledger, the audit trail and what's next."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlmodel import Session, col, select

from bot.dashboard.conversations import ConversationRow, entry, with_owners
from bot.dashboard.redaction import detail_without_words, record_without_words
from bot.dashboard.site import Site
from core.features.analytics.outcomes import feeling
from core.features.checkins.situation import NEVER
from core.features.checkins.stored import next_checkin
from core.features.memory import ledger
from core.language.catalogue import Language, languages
from core.mood.state import Axes
from core.routing.route import Stage
from core.store.record import Record
from core.store.tables import Audit, Conversation, Message, Person, Turn
from core.understanding.arc import ArcRules, fade, observe

AUDITED = 50


class PanelLine(BaseModel):
    role: str
    speaker: str | None = None
    text: str


class Felt(BaseModel):
    primary: str
    intensity: float


class Step(BaseModel):
    id: int
    at: datetime
    kind: str
    speaker: str | None = Field(None, description="In a group, who was answered")
    rating: int = 0
    feeling: float | None = Field(description="The person's emotion in this turn, from -1 to 1")
    arc: Felt = Field(description="Their arc after it")
    lines: list[PanelLine] | None = Field(description="Null unless DASHBOARD_TEXT is on")
    record: Record | None


class LedgerLine(BaseModel):
    at: datetime
    kind: str
    text: str | None


class AuditLine(BaseModel):
    at: datetime
    source: str
    action: str
    detail: dict[str, Any]


class NextCheckin(BaseModel):
    at: datetime | None = Field(description="If the person says nothing more; null for never")
    reason: str | None
    held_by: str | None = Field(description="The gate that is shut at this moment")
    held_because: dict[Language, str] | None
    held_until: datetime | None


class Panel(BaseModel):
    now: datetime
    conversation: ConversationRow
    baseline: Axes
    stage: Stage
    next_checkin: NextCheckin | None
    ledger: list[LedgerLine]
    audit: list[AuditLine]
    turns: list[Step] = Field(description="Oldest first")
    earlier: bool = Field(description="Pass the first turn's id as `before` for more")


def arc_after(record: Record, at: datetime, rules: ArcRules) -> Felt:
    before, emotion = record.arc_before, record.emotion
    if record.safety and record.safety.is_urgent:
        return Felt(primary="neutral", intensity=0)
    arc = observe(before, emotion, at, rules) if emotion else fade(before, at, rules)
    return Felt(primary=arc.primary, intensity=arc.intensity)


def panel(site: Site, conversation_id: int, before: int | None, limit: int) -> Panel | None:
    with site.reading() as session:
        found = session.exec(with_owners(Conversation.id == conversation_id)).first()
        if found is None:
            return None
        now, (conversation, _, person) = site.now(session), found
        listed, shown = entry(site, session, now, *found), site.config.dashboard_text
        persona = site.personas.get(conversation.persona, session)
        romance = persona.romantic and person is not None and not person.minor
        noted = ledger.tail(session, conversation_id)
        turns = select(Turn).where(Turn.conversation_id == conversation_id)
        if before is not None:
            turns = turns.where(Turn.id < before)
        rows = session.exec(turns.order_by(col(Turn.id).desc()).limit(limit + 1)).all()
        return Panel(
            now=now,
            conversation=listed,
            baseline=persona.temperament.home,
            stage=ledger.stage(listed.mood.intimacy, noted, now, romance=romance),
            next_checkin=_next_checkin(site, session, conversation_id, now),
            ledger=[
                LedgerLine(at=each.at, kind=each.kind, text=each.text if shown else None)
                for each in reversed(noted)
            ],
            audit=_audit(session, conversation_id, shown=shown),
            turns=_steps(site, session, list(rows[:limit])[::-1], group=listed.group),
            earlier=len(rows) > limit,
        )


def _steps(site: Site, session: Session, turns: list[Turn], *, group: bool) -> list[Step]:
    shown, lines = site.config.dashboard_text, defaultdict(list)
    members = col(Person.id).in_({turn.person_id for turn in turns})
    names = dict(session.exec(select(Person.id, Person.name).where(members)).all()) if group else {}
    if shown:
        said = select(Message).where(col(Message.turn_id).in_([turn.id for turn in turns]))
        for message in session.exec(said.order_by(col(Message.id))):
            line = PanelLine(role=message.role, speaker=message.speaker, text=message.text)
            lines[message.turn_id].append(line)
    return [
        Step(
            id=turn.id,
            at=turn.at,
            kind=turn.kind,
            speaker=names.get(turn.person_id or 0),
            rating=turn.rating,
            feeling=feeling(turn.valence, turn.intensity),
            arc=arc_after(turn.record, turn.at, ArcRules.of(site.config)),
            lines=lines[turn.id] if shown else None,
            record=turn.record if shown else record_without_words(turn.record),
        )
        for turn in turns
    ]


def _audit(session: Session, conversation_id: int, *, shown: bool) -> list[AuditLine]:
    trail = select(Audit).where(Audit.conversation_id == conversation_id)
    return [
        AuditLine(
            at=row.at,
            source=row.source,
            action=row.action,
            detail=row.detail if shown else detail_without_words(row.detail),
        )
        for row in session.exec(trail.order_by(col(Audit.id).desc()).limit(AUDITED))
        if row.source
    ]


def _next_checkin(
    site: Site, session: Session, conversation_id: int, now: datetime
) -> NextCheckin | None:
    if (status := next_checkin(session, site.services(now), conversation_id)) is None:
        return None
    hold = status.hold
    return NextCheckin(
        at=status.at,
        reason=status.reason,
        held_by=hold.gate.name if hold else None,
        held_because={each: hold.gate.meaning(each) for each in languages()} if hold else None,
        held_until=hold.until if hold and hold.until != NEVER else None,
    )
