"""The one thing that is sent without the outbox: a crisis line, while the store takes nothing."""

import contextlib

import structlog
from sqlmodel import Session

from core.delivery.messages import Address, Bubble, Incoming
from core.delivery.platform import OutcomeUnknown, SendLater, Undeliverable
from core.language.detection import detect
from core.safety.lines import region_of
from core.store.database import StoreError, get
from core.store.tables import Account, Person
from core.turn.features import Services
from core.turn.screening import referral, screened

REMEMBERED = 1000

log = structlog.get_logger()


class UnstoredCrises:
    """The message itself still waits, and gets its whole answer once it can be stored."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._answered: dict[tuple[Address, str], None] = {}

    async def refer(self, message: Incoming) -> None:
        """Answer a message that the rules take for a crisis."""
        if (message.address, message.key) in self._answered:
            return
        services, config, person = self._services, self._services.config, None
        with contextlib.suppress(StoreError):  # A full disk can still be read.
            person = await services.store.read(lambda session: _sender(session, message))
        zone = (person and person.timezone) or config.timezone
        region = region_of(person.region if person else None, config.region, zone)
        language = detect(
            message.text[:2000], person.speaks if person else message.language or "en"
        )
        verdict = await screened(message.text)
        if message.addressed or verdict.ends_turn:
            line = referral(verdict, language, region, services.rng, group=message.address.group)
            await self.send(message, line)

    async def send(self, message: Incoming, text: str) -> None:
        address, which = message.address, (message.address, message.key)
        if which in self._answered or not text or self._services.clock.virtual:
            return
        reply_to = message.message_id if address.group else ""
        bubble = Bubble(text=text, reply_to=reply_to, private_token=message.private_token)
        try:
            await self._services.platforms[address.platform].send(address, bubble, message.key)
        except SendLater:
            return  # The store is tried again soon, and so is this.
        except (Undeliverable, OutcomeUnknown) as failure:
            log.warning("an unstored crisis line may not have arrived", reason=str(failure))
        self._answered[which] = None
        if len(self._answered) > REMEMBERED:
            del self._answered[next(iter(self._answered))]


def _sender(session: Session, message: Incoming) -> Person | None:
    account = session.get(Account, (message.address.platform, message.user))
    return get(session, Person, account.person_id) if account else None
