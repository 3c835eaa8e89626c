"""Someone who isn't let in. None of their words are kept, but in danger they are told of help."""

from datetime import timedelta

from sqlmodel import Session

from core.delivery.messages import Incoming
from core.delivery.pacing import Pacer
from core.features.access import permissions
from core.language.catalogue import Language, Text
from core.language.detection import detect
from core.runtime import inbox
from core.safety.boundary import is_referral
from core.safety.lines import region_of
from core.safety.verdict import Verdict
from core.store import tallies
from core.store.tables import Account, Chat, Person
from core.turn.features import Services
from core.turn.outcome import InboundMessage, Reply
from core.turn.saying import send_reply
from core.turn.screening import referral, screened
from core.turn.writes import change

TURN_AWAY_EVERY = timedelta(hours=1)
# Crisis lines that one of them can set off before a whole group, for each degree of danger.
LINES_AT_ONCE, SECONDS_PER_LINE = 2, 3600

BLOCKED = Text("You've been blocked, so I can't talk with you here.")
OWN_DATA = Text(
    "In a private chat, /export gives you a copy of what I keep about you, and "
    "/forget everything erases it."
)
TURNED_AWAY = Text(
    "This is a private AI companion. If you have a code, send it here; or ask whoever runs it "
    "to let in {account}."
)
NOT_HERE = Text(
    "This is a private AI companion, and you aren't let in here. Whoever runs it can change that "
    "with /allow."
)


def _public_lines(_: Services) -> Pacer:
    """It is only in memory, so that the store never says that a stranger was in danger."""
    return Pacer()


async def turn_away(
    services: Services, chat: Chat, person: Person, inbound: InboundMessage
) -> None:
    message, now = inbound.message, services.clock.now()
    verdict = await screened(message.text) if inbound.urgency else Verdict()
    language = detect(message.text[:2000], message.language or "en")
    line = _line(services, chat, person, verdict, language)
    degree = (verdict.ends_turn, bool(verdict.imminent or verdict.emergency))
    pace = ((person.id, chat.community, degree), now.timestamp(), SECONDS_PER_LINE, LINES_AT_ONCE)
    lines = services.shared(_public_lines)
    repeated = message.in_public and lines.wait_for(*pace) > 0
    if repeated or not (message.addressed or verdict.ends_turn):
        line = ""

    def commit(session: Session) -> None:
        inbox.finish(session, [inbound])
        if line:
            send_reply(session, services, chat, message, "reply", Reply(line), urgent=True)
            if is_referral(verdict):
                tallies.count(session, tallies.REFERRALS, now)
        told = chat.turned_away_at and now - chat.turned_away_at < TURN_AWAY_EVERY
        due = message.addressed and (message.private_token or not told)
        if due and (why := _why(session, message, chat, language)):
            send_reply(session, services, chat, message, "notice", Reply(why))
            change(session, chat, turned_away_at=now)

    await services.store.run(commit)
    if line and message.in_public:  # Only now, since a line that wasn't stored is still owed.
        lines.book(*pace)


def _line(
    services: Services, chat: Chat, person: Person, verdict: Verdict, language: Language
) -> str:
    # A group isn't told where they live.
    country, zone = (None, None) if chat.group else (person.region, person.timezone)
    region = region_of(country, services.config.region, zone or services.config.timezone)
    return referral(verdict, language, region, services.rng, group=chat.group, invites=False)


def _why(session: Session, message: Incoming, chat: Chat, language: Language) -> str:
    account = session.get_one(Account, (chat.platform, message.user))
    if not permissions.is_blocked(account, chat):
        why = NOT_HERE(language) if chat.group else TURNED_AWAY(language, account=account.id)
    elif message.in_public:  # Any answer would let them go on disturbing the group.
        return ""
    else:
        why = BLOCKED(language)
    if not message.in_public and permissions.has_data(session, account):
        why += f"\n{OWN_DATA(language)}"
    return why
