"""The spending caps. Tokens are reserved in the store before a call, so no cap is passed."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from datetime import date
from typing import Literal

from sqlmodel import Session, col, select

from core.clock import Clock
from core.config import GENEROUS_CAP, Config
from core.models.budget import EVERYONE, Meter, Reservation
from core.models.calls import CapReached
from core.store.database import StoreError, upsert
from core.store.store import Store
from core.store.tables import Chat, Spend

# The rest of a cap is kept for reading messages, so that the model can still notice a crisis.
FOR_TALK = 0.9

Scope = Literal["person", "everyone", "server"]
Amounts = Counter[tuple[date, int]]  # by day and payer


def server_payer(chat: Chat) -> int | None:
    """What stands for a group's server in place of a person's id. No person's is negative."""
    if not chat.group:
        return None
    name = f"{chat.platform}:{chat.community}".encode()
    return -1 - int.from_bytes(hashlib.blake2b(name, digest_size=7).digest())


def meter_for(chat: Chat, person_id: int) -> Meter:
    """Work in a group is charged both to its speaker and to the server."""
    return Meter(person_id, server=server_payer(chat))


class Budget:
    """A generous cap on a person costs no query until they have spent half of it."""

    def __init__(self, config: Config, store: Store, clock: Clock) -> None:
        self._config, self._store, self._clock = config, store, clock
        self._unsaved: Amounts = Counter()
        self._unsaved_output: Amounts = Counter()
        each = config.daily_tokens_per_person or 0
        self._halfway = each // 2 if each >= GENEROUS_CAP else 0
        self._past_halfway: set[tuple[date, int]] | None = None  # as of the last save

    def caps(self, meter: Meter) -> dict[Scope, tuple[int, int]]:
        """The payer and the cap of each one that applies."""
        config = self._config
        every: dict[Scope, tuple[int | None, int | None]] = {
            "person": (meter.person_id or None, config.daily_tokens_per_person),
            "everyone": (EVERYONE, config.daily_tokens),
            "server": (meter.server, config.daily_tokens_per_server),
        }
        return {name: (who, cap) for name, (who, cap) in every.items() if who is not None and cap}

    def has_room(self, session: Session, person_id: int, tokens: int = 2000) -> bool:
        meter, today = Meter(person_id), self._clock.now().date()
        if self._is_far_off(meter, today):
            return True
        return min(self.left(session, meter, today).values()) >= tokens

    def left(
        self, session: Session, meter: Meter, day: date, share: float = FOR_TALK
    ) -> dict[Scope, float]:
        """The tokens that each cap still allows."""
        rows = select(Spend.person_id, Spend.tokens).where(
            Spend.day == day, col(Spend.person_id).in_(meter.payers)
        )
        spent, caps = dict(session.exec(rows).all()), self.caps(meter)
        return {name: share * cap - spent.get(payer, 0) for name, (payer, cap) in caps.items()}

    async def reserve(self, meter: Meter, tokens: int, *, reading: bool) -> Reservation:
        today = self._clock.now().date()
        if self._is_far_off(meter, today):
            return Reservation(today, meter.payers, 0)

        def take(session: Session) -> None:
            _add(session, {(today, payer): tokens for payer in meter.payers}, Counter())
            if min(self.left(session, meter, today, 1 if reading else FOR_TALK).values()) < 0:
                raise CapReached("the daily cap is reached")

        await self.save()
        await self._store.run(take)
        return Reservation(today, meter.payers, tokens)

    def settle(self, reservation: Reservation, used: int, output: int) -> None:
        for payer in reservation.payers:
            self._unsaved[reservation.day, payer] += used - reservation.tokens
            self._unsaved_output[reservation.day, payer] += output

    async def save(self) -> None:
        if not self._unsaved and not (self._halfway and self._past_halfway is None):
            return
        tokens, output = self._unsaved, self._unsaved_output
        self._unsaved, self._unsaved_output = Counter(), Counter()

        def write(session: Session) -> set[tuple[date, int]]:
            if tokens:
                _add(session, tokens, output)
            if not self._halfway:
                return set()
            heavy = Spend.day == self._clock.now().date(), Spend.tokens > self._halfway
            rows = session.exec(select(col(Spend.day), col(Spend.person_id)).where(*heavy))
            return {(day, payer) for day, payer in rows}

        try:
            self._past_halfway = await self._store.run(write)
        except StoreError:
            self._unsaved.update(tokens)
            self._unsaved_output.update(output)
            raise

    def _is_far_off(self, meter: Meter, today: date) -> bool:
        """Whether it is plain without asking the store that no cap is near."""
        caps, theirs = self.caps(meter), (today, meter.person_id)
        if caps.keys() != {"person"}:
            return not caps
        known = self._past_halfway is not None and theirs not in self._past_halfway
        return known and self._unsaved[theirs] < self._halfway // 2


def _add(session: Session, tokens: Mapping[tuple[date, int], int], output: Amounts) -> None:
    # Always in one order, so that row locks can't cross.
    rows = [
        {"day": key[0], "person_id": key[1], "tokens": tokens[key], "output": output[key]}
        for key in sorted(tokens)
    ]
    insert = upsert(session, Spend)
    more = {
        "tokens": Spend.tokens + insert.excluded.tokens,
        "output": Spend.output + insert.excluded.output,
    }
    adding = insert.on_conflict_do_update(index_elements=["day", "person_id"], set_=more)
    session.connection().execute(adding, rows)
