"""The spending cap. Tokens are reserved in the store before a call, so the cap is never passed."""

from collections import Counter
from collections.abc import Mapping
from datetime import date

from sqlmodel import Session, col, select

from core.clock import Clock
from core.config import Config
from core.models.budget import EVERYONE
from core.models.calls import CapReached
from core.store.database import StoreError, upsert
from core.store.store import Store
from core.store.tables import Spend


class Budget:
    def __init__(self, config: Config, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock
        self._overall, self._each = config.daily_tokens, config.daily_tokens_per_person
        self.capped = bool(self._overall or self._each)
        self._unsaved: Counter[tuple[date, int]] = Counter()

    def has_room(self, session: Session, person_id: int, tokens: int = 2000) -> bool:
        return not self.capped or self._within(session, self._clock.now().date(), person_id, tokens)

    async def reserve(self, person_id: int, tokens: int) -> date:
        """Take the most that a call can cost. Returns the day to settle it against."""
        today = self._clock.now().date()

        def take(session: Session) -> None:
            _add(session, {(today, payer): tokens for payer in (EVERYONE, person_id)})
            if not self._within(session, today, person_id, 0):
                raise CapReached("the daily cap is reached")

        if self.capped:
            await self.save()
            await self._store.run(take)
        return today

    def settle(self, day: date, person_id: int, reserved: int, used: int) -> None:
        for payer in {EVERYONE, person_id}:
            self._unsaved[day, payer] += used - (reserved if self.capped else 0)

    async def save(self) -> None:
        unsaved, self._unsaved = self._unsaved, Counter()
        if not unsaved:
            return
        try:
            await self._store.run(lambda session: _add(session, unsaved))
        except StoreError:
            self._unsaved.update(unsaved)
            raise

    def _within(self, session: Session, day: date, person_id: int, more: int) -> bool:
        rows = select(Spend.person_id, Spend.tokens).where(
            Spend.day == day, col(Spend.person_id).in_((EVERYONE, person_id))
        )
        spent = dict(session.exec(rows).all())
        caps = {person_id: self._each, EVERYONE: self._overall}
        return all(not cap or spent.get(payer, 0) + more <= cap for payer, cap in caps.items())


def _add(session: Session, tokens: Mapping[tuple[date, int], int]) -> None:
    # Always in one order, so that row locks can't cross.
    rows = [
        {"day": day, "person_id": payer, "tokens": tokens[day, payer]}
        for day, payer in sorted(tokens)
    ]
    insert = upsert(session, Spend)
    more = {"tokens": Spend.tokens + insert.excluded.tokens}
    adding = insert.on_conflict_do_update(index_elements=["day", "person_id"], set_=more)
    session.connection().execute(adding, rows)
