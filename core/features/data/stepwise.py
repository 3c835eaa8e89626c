"""The transactions of an import. On SQLite a long one would hold up every chat of a running bot."""

import contextlib
import time
from collections.abc import Iterator

from sqlalchemy import update
from sqlmodel import Session, col, select

from core.features.memory import erasure
from core.features.memory.vectors import unchanged
from core.store.store import Store
from core.store.tables import Chat, Conversation
from core.store.tables.erasure import ErasureStep
from core.turn.writes import VersionConflict

# A writer that finds SQLite busy sleeps before it looks again, the longer the more it has waited.
SHORTEST_PAUSE = 0.03


class Steps:
    """Each step is a transaction of its own, unless they are all given one ``session``."""

    def __init__(self, store: Store, session: Session | None = None) -> None:
        self._store, self._session = store, session
        self._erasures: dict[int, int] = {}  # by conversation, as the last step left them

    @contextlib.contextmanager
    def read(self) -> Iterator[Session]:
        if self._session:
            yield self._session
        else:
            with self._store.session(writes=False) as session:
                yield session

    @contextlib.contextmanager
    def write(self) -> Iterator[Session]:
        if self._session:
            yield self._session
            self._session.flush()
            return
        with self._store.session() as session:
            session.connection()
            began = time.monotonic()
            yield session
        time.sleep(max(time.monotonic() - began, SHORTEST_PAUSE))

    def watch(self, conversation_id: int) -> None:
        """From here on, ``change`` notices if anything else erases or moves its rows.

        An erasure that is under way is finished first, since it knows its rows by their ids.
        """
        while conversation_id not in self._erasures:
            with self.write() as session:
                now = session.get(
                    Conversation, conversation_id, with_for_update=True, populate_existing=True
                )
                if now is None or now.person_id is None:  # It has just been erased whole.
                    raise VersionConflict
                theirs = select(ErasureStep).join(Chat).where(Chat.person_id == now.person_id)
                for row in session.exec(theirs.order_by(col(ErasureStep.id))):
                    if (step := erasure.ErasureAction.model_validate(row.step)).ids:
                        erasure.take(session, step)
                        session.delete(row)
                        break
                else:
                    self._erasures[conversation_id] = now.erasures

    @contextlib.contextmanager
    def change(self, conversation_id: int) -> Iterator[Session]:
        """A step that adds to a conversation's past, so that its caches must start again."""
        with self.write() as session:
            if not unchanged(session, conversation_id, self._erasures[conversation_id]):
                raise VersionConflict
            yield session
            self._erasures[conversation_id] += 1
            this = update(Conversation).where(col(Conversation.id) == conversation_id)
            session.exec(this.values(erasures=self._erasures[conversation_id]))
