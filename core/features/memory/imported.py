"""The chat model reads an imported history in the background, from its end backwards.

So the picture is of their life as it is now after the first call, wherever the reading stops.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlmodel import Session, col, select

from core.features.memory import remember, sittings, vectors
from core.features.memory.notes import Sitting
from core.features.memory.proposals import Accepted
from core.store.spending import FOR_TALK
from core.store.tables import Conversation, Due, Message
from core.turn import due
from core.turn.context import TurnContext
from core.turn.features import Commit, Services

JOB = "read_import"
MOST_CALLS = 50  # for one import, as there may be no cap


class ImportProgress(sittings.Failures):
    """The job's payload. It holds times and not ids, which a later import changes."""

    first: datetime
    last: datetime
    read: int = 0  # messages, counted back from the last
    calls: int = 0


def plan(
    session: Session,
    conversation: Conversation,
    chat_id: int,
    times: Sequence[datetime],
    now: datetime,
) -> None:
    """``times`` are those of the messages that were new."""
    if not times:
        return
    progress = ImportProgress(first=min(times), last=max(times))
    key = f"{progress.first.timestamp():.0f}-{progress.last.timestamp():.0f}"
    due.cancel(session, conversation.id, JOB, key)
    assert conversation.person_id
    whose = {"conversation_id": conversation.id, "person_id": conversation.person_id}
    payload = progress.model_dump(mode="json")
    session.add(Due(**whose, chat_id=chat_id, kind=JOB, key=key, at=now, payload=payload))


def plan_at_first_message(session: Session, context: TurnContext) -> None:
    """A job needs a chat, and a history can be imported for someone who has none yet."""
    conversation = context.conversation
    if conversation.chat_id is None and not context.chat.group:
        theirs = (Message.conversation_id == conversation.id, col(Message.turn_id).is_(None))
        times = session.exec(select(Message.at).where(*theirs)).all()
        plan(session, conversation, context.chat.id, times, context.now)


async def read_import(services: Services, context: TurnContext, job: Due) -> Commit | None:
    progress, config = ImportProgress.model_validate(job.payload), services.config

    def again(session: Session, wait: timedelta, **changes: int) -> None:
        payload = progress.model_copy(update=changes).model_dump(mode="json")
        due.plan(session, context, JOB, services.clock.now() + wait, key=job.key, payload=payload)

    # Half of a day's cap is left for talking.
    caps = filter(None, (config.daily_tokens, config.daily_tokens_per_person))
    cap, room, person = min(caps, default=0), sittings.share(services), context.person.id
    spare = int(FOR_TALK * min(cap // 2 + 2 * room, cap))
    if not await services.store.read(lambda s: services.budget.has_room(s, person, spare)):
        return lambda session: again(session, sittings.LONGEST_WAIT)
    found = await services.store.read(lambda session: _next(session, context, progress, room))
    if found is None:
        return None
    sitting, passed = found
    notes = await sittings.read(services, sitting, context.meter(), progress)

    def commit(session: Session) -> None:
        if not vectors.unchanged(session, context.conversation.id, context.conversation.erasures):
            again(session, remember.DELAY)
        elif isinstance(notes, Accepted):
            sittings.write(session, sitting, notes)
            if notes.claims and services.encoder:
                due.plan(session, context, remember.JOB, context.now, replace=False)
            read, calls = progress.read + passed, progress.calls + 1
            if calls < MOST_CALLS:
                again(
                    session,
                    remember.BETWEEN_BATCHES,
                    read=read,
                    calls=calls,
                    failures=0,
                    unusable=0,
                )
        else:
            again(session, notes.wait, **notes.model_dump())

    return commit


def _next(
    session: Session, context: TurnContext, progress: ImportProgress, room: int
) -> tuple[Sitting, int] | None:
    """Also gives how many messages that goes back by."""
    latest = session.exec(
        select(Message)
        .where(Message.conversation_id == context.conversation.id)
        .where(col(Message.turn_id).is_(None))
        .where(col(Message.at).between(progress.first, progress.last))
        .order_by(col(Message.id).desc())
        .offset(progress.read)
        .limit(sittings.MOST_MESSAGES + remember.SHOWN_BEFORE)
    ).all()
    readable = [line for line in latest if line.recallable and not line.refused]
    if not (messages := sittings.fitting(readable, room)):
        return None
    before = readable[len(messages) :][: remember.SHOWN_BEFORE]
    sitting = sittings.prepare(session, context, messages[::-1], room, before[::-1], imported=True)
    return sitting, [line.id for line in latest].index(messages[-1].id) + 1
