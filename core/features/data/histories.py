"""Storing another program's chat history, with the plain facts in it, and nothing twice."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo

from sqlmodel import Session, col, select

from core.features.data.merge_history import hold, in_prompt, merge_history
from core.features.data.rows import append, table_of
from core.features.data.transcript import Transcript, TranscriptLine
from core.features.memory.facts import Claim
from core.features.memory.keeping import without_a_reading
from core.store.tables import Conversation, Message
from core.store.tables.memory import Fact
from core.turn.context import HISTORY_KEPT

# The same file, read in another zone, has every time moved by one of these.
_SHIFTS = sorted((timedelta(minutes=15 * n) for n in range(-56, 57)), key=abs)


def unseen(
    session: Session, conversation_id: int | None, lines: Sequence[TranscriptLine]
) -> list[TranscriptLine]:
    """Each stored message accounts for one line, so what was said twice is kept twice."""
    mine = select(Message.text, Message.at).where(Message.conversation_id == conversation_id)
    stored = Counter((text, at) for text, at in session.exec(mine))

    def take(text: str, at: datetime) -> bool:
        if found := stored[text, at] > 0:
            stored[text, at] -= 1
        return found

    rest = [line for line in lines if not take(line.text, line.at)]
    texts = Counter(text for text, _ in stored.elements())

    def is_stored(line: TranscriptLine) -> bool:
        if line.dated == "exactly" or not texts[line.text]:
            return False
        found = line.dated == "not" or any(take(line.text, line.at + each) for each in _SHIFTS)
        texts[line.text] -= found
        return found

    return [line for line in rest if not is_stored(line)]


def facts_in(lines: Sequence[TranscriptLine], zone: tzinfo) -> dict[TranscriptLine, list[Claim]]:
    """How they wanted somebody else to answer is no instruction to this companion."""
    return {
        line: [
            c
            for c in without_a_reading(line.text, line.at.astimezone(zone).date())
            if c.kind != "answer"
        ]
        for line in dict.fromkeys(lines)
        if line.own_words
    }


def store_history(
    session: Session,
    conversation: Conversation,
    transcript: Transcript,
    facts: dict[TranscriptLine, list[Claim]],
) -> tuple[int, int]:
    """Gives how many messages and facts were new."""
    hold(session, conversation)
    if not (lines := unseen(session, conversation.id, transcript.lines)):
        return 0, 0
    said_here = select(Message.id).where(
        col(Message.id).in_(in_prompt(session, conversation)), col(Message.speaker).is_(None)
    )
    recent = sorted(session.exec(said_here))
    messages = [
        {
            "conversation_id": conversation.id,
            "person_id": conversation.person_id if line.role == "person" else None,
            "role": line.role,
            "at": line.at,
            "speaker": line.speaker,
            "text": line.text,
            "own_words": line.own_words,
        }
        for line in lines
    ]
    message_ids = append(session, table_of(Message), messages)
    owner = {"conversation_id": conversation.id, "person_id": conversation.person_id}
    claims = [
        owner
        | {"message_id": each, "at": line.at, "source": "rule", "claim": c.model_dump(mode="json")}
        for each, line in sorted(zip(message_ids, lines, strict=True), key=lambda pair: pair[1].at)
        for c in facts.get(line, ())
    ]
    merge_history(
        session,
        conversation,
        {"message": message_ids, "fact": append(session, table_of(Fact), claims)},
        prompt_lines=max(len(recent), HISTORY_KEPT if transcript.continues else 0),
        last=recent,
    )
    return len(lines), len(claims)
