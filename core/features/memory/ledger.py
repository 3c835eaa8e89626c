"""The ledger of what has happened between the two, and the stage that follows from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from core.features.memory.facts import LedgerKind
from core.language.catalogue import Text
from core.language.patterns import Pattern
from core.language.text import fold
from core.mood.step import is_friction
from core.routing.route import Stage
from core.store.database import plain_rows
from core.store.record import Record
from core.store.tables.memory import LedgerEntry

TAIL, MAX_TEXT = 20, 200
SAME_QUARREL = timedelta(hours=6)
QUARREL_FADES, JUST_MET = timedelta(days=3), timedelta(hours=12)
FAMILIAR, FLIRTY, STABLE = 0.15, 0.4, 0.7  # of intimacy
ANNIVERSARIES = (7, 30, 100, *range(365, 365 * 30, 365))

_QUARREL = Text("Sharp words passed between us.")
_MADE_UP = Text("We made up.")
_SOOTHED = Text("A hard moment eased as we talked.")
_SOLVED = Text("We worked something out together.")
_CONFIDED = Text("Something was confided for the first time.")
_FIRST = Text("We talked for the first time.")
_ANNIVERSARY = Text("{days} days since we first talked.")

_RELIEF = Pattern("memory_ledger.relief")
_CONFIDING = Pattern("memory_ledger.confiding")
_TAIL = (
    select(LedgerEntry.kind, LedgerEntry.text, LedgerEntry.at, LedgerEntry.person_id)
    .where(LedgerEntry.conversation_id == bindparam("conversation"))
    .order_by(col(LedgerEntry.id).desc())
    .limit(TAIL)
)


@dataclass(frozen=True)
class Noted:
    kind: str
    text: str
    at: datetime
    person_id: int | None = None


def tail(session: Session, conversation_id: int) -> list[Noted]:
    """The latest entries, oldest first."""
    rows = plain_rows(session, _TAIL, conversation=conversation_id)
    return [Noted(*row) for row in rows][::-1]


def open_quarrel(entries: Sequence[Noted], now: datetime) -> Noted | None:
    for entry in reversed(entries):
        if entry.kind in ("conflict", "reconciliation"):
            return entry if entry.kind == "conflict" and now - entry.at < QUARREL_FADES else None
    return None


def worth_telling(entries: Sequence[Noted], began: datetime, now: datetime) -> list[Noted]:
    """What the writer is told of. A quarrel that is over isn't held against anyone."""
    over = {"preference"} if open_quarrel(entries, now) else {"preference", "conflict"}
    if now - began < JUST_MET:  # The chat itself shows that.
        over.add("milestone")
    return [
        entry
        for entry in entries
        if entry.kind not in over
        and (entry.kind not in ("conflict", "reconciliation") or now - entry.at < QUARREL_FADES)
    ]


def stage(intimacy: float, entries: Sequence[Noted], now: datetime, *, romance: bool) -> Stage:
    if open_quarrel(entries, now):
        return "repair"
    if intimacy >= STABLE:
        return "stable"
    if intimacy >= FLIRTY and romance:
        return "flirty"
    return "familiar" if intimacy >= FAMILIAR else "stranger"


def happenings(record: Record, words: str) -> Iterator[tuple[LedgerKind, Text]]:
    """What a turn may have been. ``is_news`` says which of these the ledger takes."""
    folded = fold(words[:1000])
    if record.event == "argument" and not is_friction(record.event, record.emotion):
        yield "conflict", _QUARREL
    elif record.event in ("apology", "gift"):
        yield "reconciliation", _MADE_UP
    elif record.event == "solved":
        yield "breakthrough", _SOLVED
    elif _CONFIDING.search(folded):
        yield "breakthrough", _CONFIDED
    if record.arc_before.negative_turns and _RELIEF.search(folded):
        yield "soothe", _SOOTHED


def is_news(kind: str, entries: Sequence[Noted], now: datetime) -> bool:
    quarrel = open_quarrel(entries, now)
    if kind == "reconciliation":
        return quarrel is not None
    if kind == "conflict":
        return quarrel is None or now - quarrel.at >= SAME_QUARREL
    return not any(entry.kind == kind and now - entry.at < SAME_QUARREL for entry in entries)


def milestone(began: datetime, last: datetime | None, now: datetime) -> Text | None:
    if last is None:
        return _FIRST
    passed = [days for days in ANNIVERSARIES if (last - began).days < days <= (now - began).days]
    if not passed:
        return None
    days = (now - began).days
    return _ANNIVERSARY.filled(days=days)
