"""Messages that get no turn: a stranger's, overheard group talk, and edits."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import update
from sqlmodel import Session, col, select

from core.delivery.messages import Incoming
from core.features.access.permissions import TURNED_AWAY
from core.features.memory.erasure import amended
from core.language.catalogue import Language
from core.language.text import detect
from core.runtime import inbox
from core.safety.boundary import boundary_reply, is_referral
from core.safety.lines import region_of
from core.safety.screen import screen
from core.safety.verdict import Verdict
from core.store import tallies
from core.store.tables import Chat, Conversation, Message, Person
from core.turn.commands import parse
from core.turn.context import conversation_of
from core.turn.outcome import InboundMessage, Reply
from core.turn.saying import send_reply
from core.turn.screening import screened
from core.turn.services import Services
from core.turn.writes import change

TURN_AWAY_EVERY = timedelta(hours=1)


@dataclass(frozen=True)
class PassiveMessage:
    chat: Chat
    heard: InboundMessage
    person_id: int | None  # None for a stranger


async def see_to(services: Services, aside: PassiveMessage) -> None:
    chat, message = aside.chat, aside.heard.message
    overheard = aside.person_id is not None and not message.edited
    verdict = Verdict() if overheard else await screened(message.text)

    def commit(session: Session) -> None:
        inbox.finish(session, [aside.heard])
        if aside.person_id is None:
            _turn_away(session, services, chat, message, verdict)
        elif message.edited:
            _amend(session, services, chat, aside.person_id, message, verdict)
        else:
            _overhear(session, services, chat, aside.person_id, message)

    await services.store.run(commit)


def referral(
    services: Services, verdict: Verdict, chat: Chat, language: Language, region: str | None
) -> str:
    """The words that point to help, if the verdict calls for them."""
    if not is_referral(verdict):
        return ""
    bubbles = boundary_reply(
        verdict,
        language=language,
        region=region,
        recent=(),
        in_aftermath=False,
        group=chat.group,
        rng=services.rng,
    )
    return "\n\n".join(bubbles)


def _turn_away(
    session: Session, services: Services, chat: Chat, message: Incoming, verdict: Verdict
) -> None:
    """Nothing that a stranger writes is kept, but one in crisis is still pointed to help."""
    now, language = services.clock.now(), detect(message.text[:2000], message.language or "en")
    region = region_of(None, services.config.region, services.config.timezone)
    line = referral(services, verdict, chat, language, region)
    if line and (message.addressed or verdict.ends_turn):
        send_reply(session, services, chat, message, "reply", Reply(line))
        tallies.count(session, tallies.REFERRALS, now)
    told = chat.turned_away_at and now - chat.turned_away_at < TURN_AWAY_EVERY
    if message.addressed and (message.private_token or not told):
        text = TURNED_AWAY(language, account=f"{chat.platform}:{message.user}")
        send_reply(session, services, chat, message, "notice", Reply(text))
        change(session, chat, turned_away_at=now)


def _overhear(
    session: Session, services: Services, chat: Chat, person_id: int, message: Incoming
) -> None:
    """Keep group talk as context, once someone there has spoken to the companion."""
    if chat.disclosed_at and message.text:
        line = Message(
            conversation_id=conversation_of(session, services, chat).id,
            person_id=person_id,
            role="person",
            at=message.at,
            speaker=message.name,
            text=message.text,
            message_id=message.message_id,
            own_words=False,
        )
        session.add(line)


def _amend(
    session: Session,
    services: Services,
    chat: Chat,
    person_id: int,
    message: Incoming,
    verdict: Verdict,
) -> None:
    """An edit of something already answered corrects the history. Only new risk is answered."""
    conversation, now = conversation_of(session, services, chat), services.clock.now()
    recent = select(Message).where(
        Message.conversation_id == conversation.id,
        Message.person_id == person_id,
        Message.message_id == message.message_id,
    )
    line = session.exec(recent.order_by(col(Message.id).desc()).limit(1)).first()
    if line is None or not message.text or line.text == message.text:
        return
    person, config = session.get_one(Person, person_id), services.config
    if is_referral(verdict) and message.addressed and not is_referral(screen(line.text)):
        region = region_of(person.region, config.region, person.zone(config.timezone).key)
        words = referral(
            services, verdict, chat, detect(message.text[:2000], person.speaks), region
        )
        send_reply(session, services, chat, message, "reply", Reply(words))
        tallies.count(session, tallies.REFERRALS, now)
        # In the history, so that their next message is read as the answer to it.
        said = Message(
            conversation_id=conversation.id,
            turn_id=line.turn_id,
            role="companion",
            at=now,
            text=words,
            recallable=False,
            own_words=False,
        )
        session.add(said)
    allowed, command = verdict.action == "allow", parse(message.text)
    line.text, line.recallable = message.text, line.recallable and allowed
    amended(session, line, now.date(), command[1] if command and allowed else "")
    changed = update(Conversation).where(col(Conversation.id) == conversation.id)
    session.exec(changed.values(erasures=Conversation.erasures + 1))
