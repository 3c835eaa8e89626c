"""Where memory joins a turn: recall before it, rules inside its commit, and the rest later."""

from collections.abc import Sequence

from sqlmodel import Session

from core.features.memory import imported, ledger
from core.features.memory.commands import COMMANDS
from core.features.memory.current_facts import keep
from core.features.memory.extraction import (
    announces_a_text,
    extract,
    is_fiction,
    named_since,
)
from core.features.memory.facts import Claim
from core.features.memory.query import is_memory_test
from core.features.memory.recall import Recall
from core.features.memory.remember import DELAY, JOB, remember
from core.features.memory.requests import HANDLERS
from core.language.narration import parts_of
from core.safety.story import STORY_LAPSES
from core.store.tables.memory import LedgerEntry
from core.turn import due
from core.turn.context import TurnContext
from core.turn.features import Feature, Finished, Job, Services
from core.turn.outcome import Recollection, Reply, words_of


async def _recall(
    services: Services, context: TurnContext, text: str, _: Recollection
) -> Recollection:
    """What a character says calls up nothing of the person's life."""
    about = parts_of(text).aside if context.story else text
    return await services.shared(Recall).recollect(context, about)


def _after_turn(session: Session, services: Services, finished: Finished) -> Sequence[Reply]:
    context, turn = finished.context, finished.turn
    verdict, directive = turn.record.safety, turn.record.directive
    fiction = context.story or (directive and directive.scene)  # A scene may have just opened one.
    if (verdict and verdict.action != "allow") or finished.messages[0].refused:
        for message in finished.messages:
            message.recallable = False
    elif turn.kind == "reply" and not (fiction or finished.burst[-1].unasked):
        _note(session, finished)
    if services.encoder or services.models.able(embedded=False):
        due.plan(session, context, JOB, context.now + DELAY, replace=False)
    imported.plan_at_first_message(session, context)
    return ()


def _note(session: Session, finished: Finished) -> None:
    context, turn, language = finished.context, finished.turn, finished.context.language
    conversation, noted = context.conversation, []
    if reached := ledger.milestone(
        conversation.created_at, conversation.last_heard_at, context.now
    ):
        noted.append(("milestone", reached(language)))
    today = context.now.astimezone(context.zone).date()
    name = finished.messages[0].speaker if context.chat.group else None
    theirs = (
        line for line in context.history[-2:] if line.role == "person" and line.speaker == name
    )
    before = next((line.text for line in theirs), "")
    for inbound, message in zip(finished.burst, finished.messages, strict=False):
        # A picture's caption is theirs too, though the stored message has more in it than that.
        claims = [*extract(inbound.words, today), *named_since(inbound.words, before, today)]
        if claims:
            claims = _believed(claims, inbound.words, before, context, name)
        before = inbound.text
        for claim in () if inbound.message.forwarded else claims:
            keep(session, claim, message, "rule")
    if turn.author == "persona" or is_memory_test(words_of(finished.burst)):
        for reply in finished.messages[len(finished.burst) :]:
            reply.recallable = False  # A stock line, an echo of memory, or a guess.
    if happened := list(ledger.happenings(turn.record, words_of(finished.burst))):
        entries = ledger.tail(session, conversation.id)
        if context.chat.group:
            entries = [entry for entry in entries if entry.person_id == context.person.id]
        noted += [
            (kind, text(language))
            for kind, text in happened
            if ledger.is_news(kind, entries, context.now)
        ]
    row = {"conversation_id": conversation.id, "turn_id": turn.id, "person_id": context.person.id}
    for kind, text in dict.fromkeys(noted):
        session.add(LedgerEntry(**row, at=context.now, kind=kind, source="rule", text=text))


def _believed(
    claims: list[Claim], words: str, before: str, context: TurnContext, name: str | None
) -> list[Claim]:
    """What the rules caught, in the light of this sitting. A model may still find the rest."""
    lately = [
        line.text
        for line in context.history
        if line.role == "person" and line.speaker == name
        if context.now - (line.at or context.now) < STORY_LAPSES
    ]
    if any(map(is_fiction, (words, *lately))) or (lately and announces_a_text(before)):
        return []
    return claims


FEATURE = Feature(
    commands=COMMANDS,
    requests=HANDLERS,
    recall=_recall,
    after_turn=_after_turn,
    jobs={
        JOB: Job(remember, background=True),
        imported.JOB: Job(imported.read_import, background=True, needs_model=True),
    },
)
