"""What every page reads from: the store, and a clock that is never behind it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func
from sqlmodel import Session, select

from core.clock import Clock, VirtualClock
from core.config import Config
from core.features.analytics.digests import Digests
from core.language.catalogue import Language, languages
from core.models.client import Models
from core.persona.library import Library, open_library
from core.store.folder import open_store
from core.store.spending import Budget
from core.store.store import Store
from core.store.tables import Turn
from core.turn.features import Services


@dataclass(frozen=True)
class Site:
    config: Config
    store: Store
    personas: Library
    digests: Digests
    clock: Clock
    demo: bool = False

    def reading(self) -> contextlib.AbstractContextManager[Session]:
        return self.store.session(writes=False)

    def now(self, session: Session) -> datetime:
        """A script played by ``linger replay`` may have run on into the future."""
        now, latest = self.clock.now(), session.exec(select(func.max(Turn.at))).one()
        return max(now, latest or now)

    def services(self, now: datetime) -> Services:
        """Enough to ask the rules what happens next. It has no model and no platform."""
        clock = VirtualClock(now)
        budget = Budget(self.config, self.store, clock)
        return Services(self.config, self.store, clock, Models([]), budget, self.personas, {})

    def persona_names(self, persona_id: str, session: Session) -> dict[Language, str]:
        persona = self.personas.get(persona_id, session)
        found = persona.id == persona_id
        return {each: persona.name(each) if found else persona_id for each in languages()}


@contextlib.contextmanager
def open_site(config: Config, clock: Clock | None = None, *, demo: bool = False) -> Iterator[Site]:
    """It takes no lock on the folder, so it runs beside the bot."""
    personas = open_library(config)
    with (
        contextlib.closing(open_store(config)) as store,
        contextlib.closing(Digests(store)) as digests,
    ):
        yield Site(config, store, personas, digests, clock or Clock(), demo)
