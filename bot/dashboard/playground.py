"""The playground: the real core, on a database of its own that is thrown away.

That database lies in a temporary folder, under a key that exists only in this process's memory.
"""

import asyncio
import contextlib
import secrets
import shutil
import tempfile
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field, SecretStr
from sqlmodel import Session, select

from bot.dashboard.panel import Felt, PanelLine, Step, arc_after
from bot.dashboard.site import Site
from core.config import Config
from core.features.analytics.outcomes import feeling
from core.language.catalogue import Language, languages
from core.language.text import clean
from core.models.local import is_off
from core.mood.state import Axes, Mood
from core.mood.step import advance, at_rest
from core.persona.definition import BUILT_IN
from core.persona.library import FOLDER
from core.persona.persona import Persona
from core.store.encryption import new_secret
from core.store.folder import open_store
from core.store.tables import Chat
from core.turn.features import Services
from core.turn.loading import conversation_of
from core.understanding.arc import ArcRules

if TYPE_CHECKING:
    from core.companion import Companion, Said

MOST_SESSIONS, MOST_LINES, LINES_AT_ONCE = 4, 200, 50
LONGEST_TEXT, LONGEST_WAIT_MINUTES = 2000, 90 * 24 * 60
IDLE_SECONDS = 30 * 60
TYPING = timedelta(seconds=30)  # before each message
_NO_REMOTE = dict.fromkeys(("openai_base_url", "openai_api_key", "openai_model", "fallback_models"))


class Move(BaseModel):
    model_config = ConfigDict(extra="forbid")

    wait_minutes: Annotated[float, Field(ge=0, le=LONGEST_WAIT_MINUTES)] = 0
    text: Annotated[str, Field(max_length=LONGEST_TEXT, description="Sent after the wait")] = ""


class PlaygroundScript(BaseModel):
    model_config = ConfigDict(extra="forbid")

    session: str | None = Field(None, description="From an earlier answer, to carry on")
    persona: str | None = Field(None, max_length=200, description="For a new session")
    lines: Annotated[list[Move], Field(min_length=1, max_length=LINES_AT_ONCE)]


class PlaygroundResult(BaseModel):
    session: str
    now: datetime
    character: dict[Language, str] = Field(description="Who answers now, by name")
    baseline: Axes
    mood: Mood = Field(description="After the last line")
    turns: list[Step]


@dataclass
class _Sandbox:
    companion: "Companion"
    now: datetime
    stack: contextlib.AsyncExitStack
    lines: int = 0
    steps: int = 0
    used: float = field(default_factory=time.monotonic)


def uses_model(config: Config) -> bool:
    """Its calls can't be counted without storing something, so a spending cap rules them out."""
    return bool(config.openai_model) and not config.daily_tokens


class Playground:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._sandboxes: dict[str, _Sandbox] = {}
        self._busy = asyncio.Lock()

    async def play(self, script: PlaygroundScript) -> PlaygroundResult:
        if self._busy.locked():
            raise HTTPException(429, "The playground is playing something else. Try again shortly.")
        async with self._busy:
            name = script.session or await self._open(script.persona)
            if (sandbox := self._sandboxes.get(name)) is None:
                raise HTTPException(410, "That playground session is over. Start a new one.")
            if sandbox.lines + len(script.lines) > MOST_LINES:
                raise HTTPException(409, f"A session takes {MOST_LINES} lines. Start a new one.")
            sandbox.lines, sandbox.used = sandbox.lines + len(script.lines), time.monotonic()
            steps = [step for move in script.lines for step in await self._move(sandbox, move)]
            services = sandbox.companion._services
            persona, mood = await services.store.run(lambda session: _answering(session, services))
            return PlaygroundResult(
                session=name,
                now=sandbox.now,
                character={each: persona.name(each) for each in languages()},
                baseline=persona.temperament.home,
                mood=mood,
                turns=steps,
            )

    async def close(self, idle: float = 0) -> None:
        """End the sessions that haven't been used for so many seconds."""
        now = time.monotonic()
        unused = [name for name, sandbox in self._sandboxes.items() if now - sandbox.used >= idle]
        for sandbox in [self._sandboxes.pop(name) for name in unused]:
            await sandbox.stack.aclose()

    async def tidy(self) -> None:
        while True:
            await asyncio.sleep(IDLE_SECONDS / 10)
            if not self._busy.locked():
                await self.close(IDLE_SECONDS)

    async def _open(self, persona_id: str | None) -> str:
        library = self._site.personas
        if (persona := library.find(persona_id) if persona_id else library.default) is None:
            raise HTTPException(404, "There is no such persona.")
        if len(self._sandboxes) >= MOST_SESSIONS:
            oldest = min(self._sandboxes, key=lambda name: self._sandboxes[name].used)
            await self._sandboxes.pop(oldest).stack.aclose()
        async with contextlib.AsyncExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="linger-playground-"))
            config = await asyncio.to_thread(self._prepare, Path(folder), persona)
            from core.companion import open_companion

            name, now = secrets.token_urlsafe(12), self._site.clock.now()
            companion = await stack.enter_async_context(open_companion(config, now))
            self._sandboxes[name] = _Sandbox(companion, now, stack.pop_all())
        return name

    def _prepare(self, folder: Path, persona: Persona) -> Config:
        """The slow part of opening a session, which is kept off the event loop."""
        from core.runtime.startup import warm_up

        real, chosen = self._site.config, persona.id
        if chosen not in BUILT_IN or persona is self._site.personas.default:
            source = self._site.personas.source(persona)
            chosen = str(folder / f"persona.{source.format}")
            Path(chosen).write_bytes(source.data)
        if (real.data_dir / FOLDER).is_dir():  # for /persona to choose from
            shutil.copytree(real.data_dir / FOLDER, folder / FOLDER)
        own = {
            "data_dir": folder,
            "database_url": None,
            "encryption_key": SecretStr(new_secret()),
            "persona": chosen,
            "encoder": real.encoder if _has_encoder(real) else "none",
            **dict.fromkeys(("local_model", "hearing_model", "voice"), "none"),
            **dict.fromkeys(("experiments", "audio_base_url")),
            "human_takeover": False,
            **({} if uses_model(real) else {**_NO_REMOTE, "reader": "local"}),
        }
        config = real.model_copy(update=own)
        open_store(config).close()
        warm_up(client=uses_model(real))
        return config

    async def _move(self, sandbox: _Sandbox, move: Move) -> list[Step]:
        sandbox.now += timedelta(minutes=move.wait_minutes)
        steps = [self._step(sandbox, said) for said in await sandbox.companion.wait(sandbox.now)]
        if text := clean(move.text):
            sandbox.now += TYPING
            answers = await sandbox.companion.say(text, at=sandbox.now)
            asked = next((said for said in answers if said.kind in ("reply", "command")), None)
            steps += [self._step(sandbox, said, text if said is asked else "") for said in answers]
        return steps

    def _step(self, sandbox: _Sandbox, said: "Said", text: str = "") -> Step:
        record, rules = said._record, ArcRules.of(self._site.config)
        emotion = record.emotion if record else None
        sandbox.steps += 1
        return Step(
            id=sandbox.steps,
            at=said.at,
            kind=said.kind,
            feeling=feeling(emotion.valence, emotion.intensity) if emotion else None,
            arc=arc_after(record, said.at, rules)
            if record
            else Felt(primary="neutral", intensity=0),
            lines=[
                *([PanelLine(role="person", text=text)] if text else []),
                *(PanelLine(role="companion", text=message) for message in said.messages),
            ],
            record=record,
        )


def _answering(session: Session, services: Services) -> tuple[Persona, Mood]:
    """The character of the sandbox's one chat, which /persona may have changed, and its mood."""
    chat, now = session.exec(select(Chat)).first(), services.clock.now()
    if chat is None:
        return services.personas.default, at_rest(services.personas.default.temperament, now)
    conversation = conversation_of(session, services, chat)
    persona = services.personas.get(conversation.persona, session)
    return persona, advance(conversation.mood, now, persona.temperament)


def _has_encoder(config: Config) -> bool:
    """Trying a message is no reason to start a download."""
    if is_off(config.encoder):
        return False
    from core.models.encoder import DEFAULT_ENCODER, is_ready

    return is_ready(config.encoder or DEFAULT_ENCODER)
