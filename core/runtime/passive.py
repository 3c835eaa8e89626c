"""Messages that get no turn: a stranger's, and overheard group talk."""

from datetime import timedelta

from sqlmodel import Session

from core.delivery.messages import Incoming
from core.features.access.permissions import TURNED_AWAY
from core.language.catalogue import Language
from core.language.detection import detect
from core.runtime import inbox
from core.runtime.dispatch import PassiveMessage
from core.safety.boundary import boundary_reply, is_referral
from core.safety.lines import region_of
from core.safety.verdict import Verdict
from core.store import tallies
from core.store.tables import Chat, Message, Person
from core.turn.context import is_story
from core.turn.features import Services
from core.turn.loading import conversation_of
from core.turn.outcome import Reply
from core.turn.saying import send_reply
from core.turn.screening import names_help, screened
from core.turn.writes import change

TURN_AWAY_EVERY = timedelta(hours=1)


async def see_to(services: Services, chat: Chat, person: Person, passive: PassiveMessage) -> None:
    inbound, stranger = passive.message, passive.why == "stranger"
    verdict = await screened(inbound.message.text) if stranger and inbound.urgency else Verdict()

    def commit(session: Session) -> None:
        inbox.finish(session, [inbound])
        if stranger:
            _turn_away(session, services, chat, inbound.message, verdict)
        else:
            _overhear(session, services, chat, person.id, inbound.message)

    await services.store.run(commit)


def referral(
    services: Services, verdict: Verdict, chat: Chat, language: Language, region: str | None
) -> str:
    """The words that point to help, if the verdict calls for them."""
    if not names_help(verdict):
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
    """Nothing that a stranger writes is kept, but one in danger is still pointed to help."""
    now, language = services.clock.now(), detect(message.text[:2000], message.language or "en")
    region = region_of(None, services.config.region, services.config.timezone)
    line = referral(services, verdict, chat, language, region)
    if line and (message.addressed or verdict.ends_turn):
        send_reply(session, services, chat, message, "reply", Reply(line), urgent=True)
        if is_referral(verdict):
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
        conversation = conversation_of(session, services, chat)
        persona = services.personas.get(conversation.persona, session)
        line = Message(
            conversation_id=conversation.id,
            story=conversation.story,
            recallable=not is_story(conversation.story, persona),
            person_id=person_id,
            role="person",
            at=message.at,
            speaker=message.name,
            text=message.text,
            message_id=message.message_id,
            own_words=False,
        )
        session.add(line)
