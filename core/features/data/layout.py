"""What an export holds. This is a stored format: it only ever gains sections and fields."""

from dataclasses import dataclass

from sqlmodel import SQLModel

from core.store.tables import (
    Account,
    Audit,
    Chat,
    Conversation,
    Due,
    Message,
    Person,
    Spend,
    Try,
    Turn,
)
from core.store.tables.analytics import Enrolment
from core.store.tables.cards import StoredCard
from core.store.tables.checkins import Checkin, Followup
from core.store.tables.handover import Handover
from core.store.tables.memory import Fact, LedgerEntry, Summary
from core.store.tables.stories import StoryRole, StorySummary

FORMAT, VERSION = "linger-export", 1


@dataclass(frozen=True)
class ExportSection:
    """One table's rows about the person, under their columns' names."""

    name: str
    model: type[SQLModel]
    without: tuple[str, ...] = ()
    imported: bool = True
    # For a conversation's rows: the columns by which one is known again in another store.
    known_by: tuple[str, ...] = ()


# A section comes after those that it refers to.
SECTIONS = (
    ExportSection("person", Person),
    ExportSection("accounts", Account, ("before_link",), imported=False),
    ExportSection(
        "chats",
        Chat,
        ("awaiting", "asked", "erasing", "taken_by", "last_message_id"),
        imported=False,
    ),
    ExportSection("handovers", Handover, ("admin_chat_id",), imported=False),
    ExportSection("checkins", Checkin),
    ExportSection("cards", StoredCard),
    ExportSection("conversations", Conversation, ("group_id", "version", "speaker_id", "erasures")),
    ExportSection("turns", Turn, ("origin_id", "revision"), known_by=("at", "kind")),
    ExportSection("messages", Message, ("origin_id",), known_by=("at", "text")),
    ExportSection("tries", Try, known_by=("at", "text")),
    ExportSection("facts", Fact, ("vector",), known_by=("at", "claim")),
    ExportSection("ledger", LedgerEntry, known_by=("at", "kind", "text")),
    ExportSection("summaries", Summary, ("vector",), known_by=("at", "text")),
    ExportSection("story_summaries", StorySummary, known_by=("at", "text")),
    ExportSection("story_roles", StoryRole, ("origin_id",), known_by=("at", "text")),
    ExportSection("followups", Followup, known_by=("kept",)),
    ExportSection("audit", Audit, known_by=("at", "source", "action")),
    ExportSection("reminders", Due, ("revision", "failures")),
    ExportSection("experiments", Enrolment, imported=False),
    ExportSection("tokens", Spend, imported=False),
)

LEFT_OUT = {
    "inbox": "on its way in, and emptied once answered",
    "outbox": "on its way out, and emptied once sent",
    "code": "only the fingerprints of short-lived codes",
    "messagevector": "worked out again from the messages",
    "memoryprogress": "how far that work has come",
    "erasurestep": "the ids of rows that are being erased",
    "tombstone": "times and checksums of what was erased, with none of its words",
    "admission": "about groups, and names nobody",
    "meta": "about the store",
    "tally": "names nobody",
    "digest": "names nobody",
    "tuning": "names nobody",
}
