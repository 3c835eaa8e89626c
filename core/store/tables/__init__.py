"""Every table. Importing this package completes the metadata."""

from core.store.tables import analytics, cards, checkins, erasure, handover, memory, stories
from core.store.tables.conversations import Audit, Conversation, Message, Try, Turn
from core.store.tables.counts import Meta, Spend, Tally
from core.store.tables.people import Account, Admission, Awaiting, Chat, Code, Person
from core.store.tables.queues import Due, Inbox, Outbox, Urgency

__all__ = [
    "Account",
    "Admission",
    "Audit",
    "Awaiting",
    "Chat",
    "Code",
    "Conversation",
    "Due",
    "Inbox",
    "Message",
    "Meta",
    "Outbox",
    "Person",
    "Spend",
    "Tally",
    "Try",
    "Turn",
    "Urgency",
    "analytics",
    "cards",
    "checkins",
    "erasure",
    "handover",
    "memory",
    "stories",
]
