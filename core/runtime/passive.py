"""Messages that get no turn: a stranger's, and overheard group talk, unless it is taken up."""

from datetime import timedelta

from sqlmodel import Session

from core.delivery.messages import Cue, Incoming
from core.features.access import permissions
from core.language.catalogue import Language
from core.language.detection import detect
from core.routing.joining import NEXT_TRY
from core.runtime import inbox
from core.runtime.dispatch import PassiveMessage
from core.safety.boundary import boundary_reply, is_referral
from core.safety.lines import region_of
from core.safety.verdict import Verdict
from core.store import tallies
from core.store.tables import Account, Chat, Message, Person
from core.turn import group
from core.turn.commands import parse
from core.turn.context import TurnContext, is_story
from core.turn.features import Services
from core.turn.loading import conversation_of, load_context
from core.turn.outcome import InboundMessage, Reply
from core.turn.saying import send_reply
from core.turn.screening import names_help, screened
from core.turn.writes import change
from core.understanding.addressing import calls_by_name

TURN_AWAY_EVERY = timedelta(hours=1)
SPARE_TOKENS = 30_000  # several turns' worth


async def see_to(services: Services, chat: Chat, person: Person, passive: PassiveMessage) -> None:
    inbound, stranger = passive.message, passive.why == "stranger"
    verdict = await screened(inbound.message.text) if stranger and inbound.urgency else Verdict()

    def commit(session: Session) -> None:
        if passive.why == "overheard" and (cue := _cue(session, services, chat, person, inbound)):
            inbox.take_up(session, inbound, cue)
            return
        inbox.finish(session, [inbound])
        if stranger:
            _turn_away(session, services, chat, person, inbound.message, verdict)
        else:
            overhear(session, services, chat, person.id, inbound)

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
    session: Session,
    services: Services,
    chat: Chat,
    person: Person,
    message: Incoming,
    verdict: Verdict,
) -> None:
    """Nothing that a stranger writes is kept, but one in danger is still pointed to help."""
    now, language = services.clock.now(), detect(message.text[:2000], message.language or "en")
    # A group isn't told where they live.
    country, zone = (None, None) if chat.group else (person.region, person.timezone)
    region = region_of(country, services.config.region, zone or services.config.timezone)
    line = referral(services, verdict, chat, language, region)
    if line and (message.addressed or verdict.ends_turn):
        send_reply(session, services, chat, message, "reply", Reply(line), urgent=True)
        if is_referral(verdict):
            tallies.count(session, tallies.REFERRALS, now)
    told = chat.turned_away_at and now - chat.turned_away_at < TURN_AWAY_EVERY
    if message.addressed and (message.private_token or not told):
        account = session.get_one(Account, (chat.platform, message.user))
        blocked, in_public = (
            permissions.is_blocked(account, chat),
            chat.group and not message.private_token,
        )
        if blocked and in_public:  # Any answer would let them go on disturbing the group.
            return
        text = (
            permissions.BLOCKED(language)
            if blocked
            else permissions.TURNED_AWAY(language, account=account.id)
        )
        if not in_public and permissions.has_data(session, account):
            text += f"\n{permissions.OWN_DATA(language)}"
        send_reply(session, services, chat, message, "notice", Reply(text))
        change(session, chat, turned_away_at=now)


def _cue(
    session: Session, services: Services, chat: Chat, person: Person, inbound: InboundMessage
) -> Cue | None:
    """Why overheard talk gets a turn after all. Most is settled without reading the history."""
    message, now = inbound.message, services.clock.now()
    if message.addressed or message.forwarded or not message.text or parse(message.text):
        return None
    named = calls_by_name(
        message.text, group.names_of(services.personas.get(chat.persona, session))
    )
    if not chat.disclosed_at:  # It has never spoken here, and has kept nothing.
        return "name" if named else None
    conversation = conversation_of(session, services, chat)
    rested = bool(chat.joining and chat.joining.is_rested(now)) and not inbound.urgency
    if not (named or rested or group.may_follow_up(chat, conversation, person.id, message)):
        return None
    context = load_context(session, services, chat, person, conversation=conversation)
    cue = group.cue_for(context, message, may_join=rested)
    if cue == "unasked" and chat.joining:
        if not _can_join(session, services, context):
            return None
        change(session, chat, joining=chat.joining.waiting(now, NEXT_TRY))
    return cue


def _can_join(session: Session, services: Services, context: TurnContext) -> bool:
    """The talk hasn't moved on, and a remark would use up nobody's last allowance."""
    if len(inbox.waiting(session, context.chat.id)) > 1 or not services.models.able(embedded=False):
        return False
    left = services.budget.left(session, context.meter(), context.now.date())
    return all(tokens >= SPARE_TOKENS for tokens in left.values())


def overhear(
    session: Session, services: Services, chat: Chat, person_id: int, inbound: InboundMessage
) -> None:
    """Keep group talk as context, once someone there has spoken to the companion."""
    message = inbound.message
    if chat.joining:
        heard = chat.joining.hearing(message.text, message.at, at_risk=bool(inbound.urgency))
        change(session, chat, joining=heard)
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
