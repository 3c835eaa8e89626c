"""Erasures as a chat meets them: begun by a command or a deleted message, and carried on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import delete
from sqlmodel import Session, col, select

from core.features.memory import erasure, tombstones
from core.features.memory.erasure import ErasureAction
from core.features.memory.erasure_scope import Erasure, Target
from core.features.memory.recall import Recall
from core.features.memory.survey import survey, survey_whole
from core.features.memory.tombstones import Scope
from core.language.catalogue import Text
from core.store.store import wipe_log
from core.store.tables import Chat, Conversation, Message, Outbox, Turn
from core.store.tables.erasure import ErasureStep
from core.turn.features import CommandContext, Services
from core.turn.outcome import Reply
from core.turn.saying import send_reply

UNDER_WAY = Text("That's a lot to erase, so it will take a moment. I'll say when it's done.")
ALL_THEIRS = Target(all_theirs=True)


@dataclass(frozen=True)
class Everything:
    """A person's own conversations, and their part in each group's."""

    own: list[Erasure]
    groups: list[Erasure]


def survey_person(
    session: Session, person_id: int, earlier: Everything | None = None
) -> Everything:
    """An ``earlier`` survey is brought up to date."""
    known = {e.conversation_id: e for e in (*earlier.own, *earlier.groups)} if earlier else {}
    there = col(Conversation.person_id) == person_id
    for table in () if earlier else (Message, Turn):
        there |= col(Conversation.id).in_(
            select(table.conversation_id).where(table.person_id == person_id)
        )
    found = Everything([], [])
    conversations = select(Conversation).where(there | col(Conversation.id).in_(known))
    for each in session.exec(conversations).all():
        if each.group_id:
            found.groups.append(survey(session, each, person_id, ALL_THEIRS, known.get(each.id)))
        elif each.person_id == person_id:
            found.own.append(known.get(each.id) or survey_whole(session, each, marked=True))
    return found


def begin_person(session: Session, person_id: int, found: Everything) -> list[ErasureAction]:
    erasure.forget_person(session, person_id)
    return [
        *(step for each in found.groups for step in erasure.begin_member(session, each)),
        *(step for each in found.own for step in erasure.begin_whole(session, each)),
    ]


def leave_tombstone(
    session: Session,
    chat: Chat,
    person_id: int,
    extent: tombstones.Extent,
    persona: str,
    erased: Sequence[Erasure],
) -> None:
    accounts, group = tombstones.accounts_of(session, person_id), chat.group and chat.address
    scope = Scope(extent=extent, accounts=accounts, persona=persona, group=group or None)
    tombstones.leave(session, scope, b"".join(each.marks for each in erased))


def carry_out(
    session: Session,
    call: CommandContext,
    extent: tombstones.Extent,
    erased: Sequence[Erasure],
    steps: Sequence[ErasureAction],
    done: Reply,
) -> Reply:
    """``done`` is said now if it can all be done now, and otherwise once it has been."""
    context = call.context
    persona = context.conversation.persona
    whose = erased[0].member if extent == "some" else None  # A moderator may erase another's.
    leave_tombstone(session, context.chat, whose or context.person.id, extent, persona, erased)
    for each in erased:
        call.services.shared(Recall).cache.drop(each.conversation_id)
    if not (rest := erasure.take_first(session, steps)):
        return done
    words = dict.fromkeys(("text", "name", "handle", "quote"), "")
    asked = call.message.model_copy(
        update={**words, "attachments": (), "mentions": (), "replies_to": None}
    )
    erasure.plan(session, context.chat.id, [*rest, ErasureAction(say=done.text, to=asked)])
    return call.say(UNDER_WAY)


async def carry_on(services: Services, chat: Chat) -> None:
    """Take the chat's next step."""
    waiting = select(ErasureStep).where(ErasureStep.chat_id == chat.id)
    first = waiting.order_by(col(ErasureStep.id)).limit(1)

    def look(session: Session) -> tuple[ErasureStep | None, list[tuple[int, str, Erasure]]]:
        row = session.exec(first).first()
        deleted = ErasureAction.model_validate(row.step).deleted if row else ()
        return row, _survey_deleted(session, chat, deleted) if deleted else []

    row, found = await services.store.read(look)

    def commit(session: Session) -> None:
        erasure.hold(session, chat.id, False)  # This also keeps out whoever would add a step.
        if row and session.exec(delete(ErasureStep).where(col(ErasureStep.id) == row.id)).rowcount:
            step = ErasureAction.model_validate(row.step)
            if step.say:
                send_reply(session, services, chat, step.to, "command", Reply(step.say))
                wipe_log(session, rebuild=True)
            elif step.ids:
                erasure.take(session, step)
            _begin_deleted(session, services, chat, found)
        if session.exec(first).first():
            erasure.hold(session, chat.id, True)

    await services.store.run(commit)


def _survey_deleted(
    session: Session, chat: Chat, deleted: Sequence[str]
) -> list[tuple[int, str, Erasure]]:
    """For each author and conversation. A bubble of the companion's takes its whole reply."""
    owner = Conversation.group_id == chat.id if chat.group else None
    here = select(Conversation.id).where(
        Conversation.person_id == chat.person_id if owner is None else owner
    )
    theirs = select(Message.conversation_id, Message.person_id, Message.id).where(
        col(Message.conversation_id).in_(here), col(Message.message_id).in_(deleted)
    )
    sent = select(Outbox.turn_id).where(
        Outbox.chat_id == chat.id, col(Outbox.message_id).in_(deleted)
    )
    own = (
        select(Message.conversation_id, Turn.person_id, Message.id)
        .join(Turn)
        .where(col(Turn.id).in_(sent), Message.role == "companion")
    )
    messages: dict[tuple[int, int], set[int]] = defaultdict(set)
    for conversation_id, person_id, each in (*session.exec(theirs), *session.exec(own)):
        if person_id:
            messages[conversation_id, person_id].add(each)
    found = []
    for (conversation_id, person_id), ids in messages.items():
        conversation = session.get_one(Conversation, conversation_id)
        surveyed = survey(session, conversation, person_id, Target(messages=frozenset(ids)))
        found.append((person_id, conversation.persona, surveyed))
    return found


def _begin_deleted(
    session: Session, services: Services, chat: Chat, found: Sequence[tuple[int, str, Erasure]]
) -> None:
    steps = []
    for n, (person_id, persona, each) in enumerate(found):
        # Beginning one counts as an erasure, which mustn't make the next author's look stale.
        each.erasures += sum(
            other.conversation_id == each.conversation_id for *_, other in found[:n]
        )
        steps += erasure.begin(session, each)
        leave_tombstone(session, chat, person_id, "some", persona, [each])
        services.shared(Recall).cache.drop(each.conversation_id)
    erasure.plan(session, chat.id, erasure.take_first(session, steps))
