"""What a target runs against: a scratch folder, and a real companion with no model."""

import asyncio
import contextlib
import itertools
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from structlog.testing import capture_logs

from core.companion import Companion, Said, open_companion
from core.config import Config
from core.features.data.importing import import_file

NOW = datetime(2027, 3, 11, 12, tzinfo=UTC)
_OFFLINE: dict[str, Any] = dict.fromkeys(
    ("local_model", "encoder", "hearing_model", "voice"), "none"
)


class Bench:
    def __init__(self, folder: Path) -> None:
        self.folder, self.user = folder, "me"
        self._now, self._users = NOW, itertools.count()
        self._runner, self._stack = asyncio.Runner(), contextlib.AsyncExitStack()

    def close(self) -> None:
        self._runner.run(self._stack.aclose())
        self._runner.close()

    def file(self, name: str, data: bytes) -> Path:
        (path := self.folder / name).write_bytes(data)
        return path

    def config(self, name: str) -> Config:
        return Config(data_dir=self.folder / name, timezone="America/New_York", **_OFFLINE)

    @cached_property
    def _companion(self) -> Companion:
        opening = open_companion(self.config("data"), NOW)
        return self._runner.run(self._stack.enter_async_context(opening))

    def meet(self) -> None:
        """Go on as somebody new, so that no input depends on an earlier one."""
        self.user = f"user{next(self._users)}"

    def say(
        self, text: str, after: timedelta = timedelta(seconds=5), group: str | None = None
    ) -> list[Said]:
        """A turn's edge catches every exception, so the log is where one shows."""
        self._now += after
        with capture_logs() as logs:
            saying = self._companion.say(text, user=self.user, group=group, at=self._now)
            said = self._runner.run(saying)
        failures = [f"{entry['error']} at {entry['where']}" for entry in logs if "where" in entry]
        assert not failures, failures[0]
        return said

    def bring(self, data: bytes) -> str:
        """``linger import``, and the first line of its report."""
        services, path = self._companion._services, self.file("history.json", data)
        given = (services.store, services.personas, services.config, path, self.user, self._now)
        return import_file(*given)[0]
