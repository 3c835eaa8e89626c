"""Linger from another program: say something, and get back all that it says."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from sqlmodel import Session

from core.clock import VirtualClock
from core.config import Config, explain_invalid
from core.delivery.local import LocalPlatform, local_message
from core.delivery.messages import Bubble, Kind
from core.features.settings import checked
from core.mood.state import Mood
from core.mood.step import advance
from core.runtime.engine import Engine
from core.runtime.startup import local_models, open_services, warm_up
from core.store.folder import exclusive
from core.store.record import Record
from core.store.tables import Chat, Outbox, Turn
from core.turn.loading import conversation_of
from core.values import LingerError

_MOOD_FIELDS = {"state", "intensity", "valence", "energy", "control", "intimacy", "since"}
_READ_FIELDS = (
    *("safety", "intent", "emotion", "event", "language", "size", "requests"),
    *("route", "directive", "heard", "author"),
)


@dataclass(frozen=True)
class Said:
    """One thing that the companion said. Fields with a leading underscore are not interface."""

    at: datetime
    user: str
    group: str | None
    kind: Kind
    messages: tuple[str, ...]
    _bubbles: tuple[Bubble, ...]
    _mood: Mood
    _record: Record | None

    def as_json(self) -> dict[str, Any]:
        """The object that ``linger replay --json`` prints."""
        record = self._record.model_dump(mode="json") if self._record else {}
        return {
            "at": self.at.isoformat(),
            "user": self.user,
            "group": self.group,
            "kind": self.kind,
            "messages": list(self.messages),
            "files": [bubble.file.name for bubble in self._bubbles if bubble.file] or None,
            **{name: record.get(name) for name in _READ_FIELDS},
            "mood": self._mood.model_dump(mode="json", include=_MOOD_FIELDS),
            "recalled": record.get("recalled"),
        }


class Companion:
    """Runs on a clock of its own, which ``say`` and ``wait`` move."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._services = engine, engine.services
        self._sent: list[tuple[datetime, Outbox, Chat]] = []
        self._speakers: dict[str, str] = {}
        engine.sender.on_sent = lambda row, chat, _: self._sent.append((self._now, row, chat))

    @classmethod
    def open(
        cls, data_dir: str | Path, *, start: datetime | None = None, **settings: Any
    ) -> contextlib.AbstractAsyncContextManager["Companion"]:
        """``settings`` are the manual's, in lower case. The environment isn't read."""
        try:
            config = checked(Config(data_dir=Path(data_dir), **settings))
        except ValidationError as error:
            raise explain_invalid(error) from None
        return open_companion(config, start or datetime.now(UTC))

    async def say(
        self,
        text: str = "",
        *,
        user: str = "me",
        group: str | None = None,
        file: str | Path | None = None,
        at: datetime | None = None,
    ) -> list[Said]:
        """Send a message at ``at``, or now. Returns all that is said up to and in answer to it."""
        at = at or datetime.now(UTC)
        before = await self.wait(at)
        message = local_message(text, self._now, user, group, Path(file) if file else None)
        self._speakers[message.address.chat] = message.user
        await self._engine.reception.receive([message])
        return before + await self.wait(at)

    async def wait(self, until: datetime) -> list[Said]:
        """Let time pass. Returns the check-ins, reminders and late answers that fall in it."""
        if until.tzinfo is None:
            raise LingerError("A time needs its offset from UTC, as in 2027-03-10T23:00:00+08:00.")
        await self._engine.advance(until)
        sent, self._sent = self._sent, []
        utterances: dict[str, list[tuple[datetime, Outbox, Chat]]] = {}
        for at, row, chat in sent:
            utterances.setdefault(row.utterance, []).append(
                (at.astimezone(until.tzinfo), row, chat)
            )
        return await self._services.store.run(
            lambda session: [self._said(session, parts) for parts in utterances.values()]
        )

    @property
    def _now(self) -> datetime:
        return self._services.clock.now()

    def _said(self, session: Session, parts: list[tuple[datetime, Outbox, Chat]]) -> Said:
        at, first, chat = parts[0]
        turn = session.get(Turn, first.turn_id) if first.turn_id else None
        if turn:
            mood = turn.record.mood
        else:
            now = conversation_of(session, self._services, session.get(Chat, chat.id) or chat)
            mood = advance(
                now.mood, at, self._services.personas.get(now.persona, session).temperament
            )
        bubbles = tuple(row.bubble for _, row, _ in parts if row.bubble)
        texts = (bubble.text or (bubble.file.spoken if bubble.file else "") for bubble in bubbles)
        return Said(
            at,
            self._speakers.get(chat.chat, chat.chat),
            chat.chat[1:] if chat.group else None,
            first.kind,  # type: ignore[arg-type]
            tuple(dict.fromkeys(filter(None, texts))),
            bubbles,
            mood,
            turn.record if turn else None,
        )


@contextlib.asynccontextmanager
async def open_companion(config: Config, start: datetime) -> AsyncIterator[Companion]:
    """Local models are waited for here, so that every line of a script meets the same ones."""
    with exclusive(config):
        async with (
            open_services(config, [LocalPlatform()], VirtualClock(start)) as services,
            local_models(services) as loading,
        ):
            await loading.finished()
            if services.models.endpoints:
                warm_up()
            engine = Engine(services, retries=False)
            companion = Companion(engine)
            try:
                await engine.start()
                yield companion
            finally:
                await engine.stop(0)
