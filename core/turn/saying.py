"""Words on their way to the outbox, and the question that they may leave open."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sqlmodel import Session

from core.delivery.messages import Bubble, Incoming, Kind
from core.safety.boundary import is_referral
from core.safety.verdict import Verdict
from core.store.record import Record
from core.store.tables import Awaiting, Chat
from core.turn import buttons, outbox
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.outcome import Outcome, Reply
from core.turn.screening import names_help
from core.turn.writes import change

SECONDS_PER_CHARACTER, LONGEST_PAUSE = 0.012, 4.0
LATE_ANSWER = timedelta(minutes=15)


def send_reply(
    session: Session,
    services: Services,
    chat: Chat,
    to: Incoming | None,
    kind: Kind,
    reply: Reply,
    turn_id: int | None = None,
    *,
    urgent: bool = False,
) -> None:
    bubbles = _addressed(_fixed(reply), to)
    outbox.put(session, services, chat, kind, bubbles, turn_id=turn_id, urgent=urgent)


def send_referral(
    session: Session,
    services: Services,
    chat: Chat,
    to: Incoming,
    text: str,
    verdict: Verdict,
    turn_id: int | None = None,
) -> None:
    """Words that point to help, when no turn says them."""
    send_reply(session, services, chat, to, "reply", Reply(text), turn_id, urgent=True)
    _note_asking(session, chat, to.user, _asks_about_suicide(verdict))


def send_outcome(
    session: Session,
    services: Services,
    chat: Chat,
    to: Incoming | None,
    outcome: Outcome,
    turn_id: int | None,
    then: Sequence[Reply] = (),
) -> None:
    """The companion's own words, and after them the fixed ones."""
    verdict, directive = outcome.record.safety, outcome.record.directive
    own = list(outcome.voiced or _paced(outcome))
    if to and outcome.record.author == "reaction":
        own = [Bubble(text=outcome.bubbles[0], reacts_to=to.message_id)]
    urgent = is_urgent_reply(outcome.record)
    begun = outcome.drafts is not None
    if directive and not (urgent or begun or directive.serious or outcome.kind == "reminder"):
        own = [bubble.model_copy(update={"casual": True}) for bubble in own]
    platform = services.platforms.get(chat.platform)
    if own and turn_id and platform and platform.abilities.edits and not own[-1].file:
        under = outcome.buttons or buttons.under_scene(outcome.record, turn_id)
        own[-1] = own[-1].model_copy(update={"buttons": under}) if under else own[-1]
    bubbles = [*own, *(bubble for reply in then for bubble in _fixed(reply))]
    if outcome.drafts and bubbles:
        bubbles[0] = bubbles[0].model_copy(update={"replaces": outcome.drafts})
    if outcome.removes:
        bubbles[-1] = bubbles[-1].model_copy(update={"removes": outcome.removes})
    if outcome.if_late:
        bubbles[0] = bubbles[0].model_copy(update={"if_late": outcome.if_late})
    outbox.put(
        session,
        services,
        chat,
        outcome.kind,
        _addressed(bubbles, to),
        turn_id=turn_id,
        expires_at=outcome.expires_at,
        urgent=urgent,
    )
    if to and verdict:
        _note_asking(session, chat, to.user, _asks_about_suicide(verdict))


def is_urgent_reply(record: Record) -> bool:
    """Whether a turn's reply tells someone whom to call."""
    verdict = record.safety
    return verdict is not None and (names_help(verdict) or verdict.hazard is not None)


def _asks_about_suicide(verdict: Verdict) -> bool:
    return is_referral(verdict) and not (verdict.ends_turn or verdict.about_other)


def _note_asking(session: Session, chat: Chat, user: str, asked: bool) -> None:
    """Intake reads no history. This mark tells it whose next message goes first."""
    others = [each for each in chat.asked or () if each != user]
    change(session, chat, asked=[*others, user] if asked else others or None)


def awaited(
    context: TurnContext, replies: Sequence[Reply], *, calm: bool = False
) -> Awaiting | None:
    """The open question after these replies. Someone else's, in a group, stays open.

    So does a patient one, for one more message, provided that the turn was ``calm``.
    """
    if asks := next((reply.asks for reply in replies if reply.asks), None):
        return Awaiting(person_id=context.person.id, at=context.now, question=asks)
    before = context.chat.awaiting
    if before is None or before.person_id != context.person.id:
        return before
    if calm and before.question.patient and not before.question.late:
        late = before.question.model_copy(update={"late": True, "stands": LATE_ANSWER})
        return before.model_copy(update={"question": late})
    return None


def _fixed(reply: Reply) -> list[Bubble]:
    fixed = Bubble(text=reply.text, buttons=reply.buttons, file=reply.file, phrases=reply.phrases)
    if not reply.spoken:
        return [fixed]
    own = Bubble(text=reply.spoken, markdown=True, buttons=reply.buttons, replaces=reply.replaces)
    return [fixed.model_copy(update={"buttons": ()}), own] if reply.text else [own]


def _paced(outcome: Outcome) -> list[Bubble]:
    directive, own = outcome.record.directive, outcome.record.author == "model"

    def typing(text: str) -> float:
        pause = directive.pause if directive else 0.0
        return pause and min(pause + SECONDS_PER_CHARACTER * len(text), LONGEST_PAUSE)

    # What was streamed as one message stays one.
    texts = outcome.bubbles if outcome.drafts is None else ["\n\n".join(outcome.bubbles)]
    return [
        Bubble(text=text, markdown=own, pause=typing(text) if n else 0.0)
        for n, text in enumerate(texts)
    ]


def _addressed(bubbles: list[Bubble], to: Incoming | None) -> list[Bubble]:
    """In a group the first one quotes the message that it answers."""
    if to is None or not (to.address.group or to.private_token):
        return bubbles
    rest: dict[str, Any] = {"private_token": to.private_token}
    first = {**rest, "reply_to": to.message_id if to.address.group else ""}
    return [bubble.model_copy(update=rest if n else first) for n, bubble in enumerate(bubbles)]
