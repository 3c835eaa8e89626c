"""Loading the models that run on this machine. The rules answer until they are ready."""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import structlog

from core.backoff import Backoff
from core.config import Config
from core.failures import describe
from core.models.client import Models

if TYPE_CHECKING:
    from core.models.encoder import Encoder
    from core.models.hub import Progress

T = TypeVar("T")
FIRST_RETRY, LONGEST_RETRY = 15.0, 600.0

log = structlog.get_logger()


def is_off(choice: str | None) -> bool:
    return (choice or "").strip().lower() == "none"


async def start_encoder(
    config: Config, progress: "Progress | None" = None, *, insist: bool = False
) -> "Encoder | None":
    if is_off(config.encoder):
        return None

    def load() -> "Encoder":
        from core.models.encoder import DEFAULT_ENCODER, load_encoder

        return load_encoder(config.encoder or DEFAULT_ENCODER, progress)

    return await _apart(load, "no encoder, so the rules read and recall matches words only", insist)


async def start_embedded(
    config: Config,
    models: Models,
    stack: contextlib.ExitStack,
    progress: "Progress | None" = None,
    *,
    insist: bool = False,
) -> str | None:
    """Add the embedded model if there is no other. Returns a line on which it is."""
    if models.endpoints or is_off(config.local_model):
        return None

    def load() -> str:
        from core.models import embedded
        from core.models.endpoint import Endpoint

        running = embedded.start(config.local_model, progress)
        stack.callback(running.close)
        endpoint = Endpoint(
            running.base_url,
            running.name,
            running.api_key,
            embedded=True,
            languages=running.languages,
            context_tokens=running.context_tokens,
            most_tokens=running.context_tokens,
        )
        models.endpoints.append(endpoint)
        log.info("embedded model ready", model=running.name, limits=running.limits)
        return f"{running.name}. {running.limits}".strip()

    models.loading = True
    try:
        return await _apart(load, "no embedded model, so the persona's own lines answer", insist)
    finally:
        models.loading = False


async def _apart(load: Callable[[], T], otherwise: str, insist: bool) -> T | None:
    """With ``insist``, a hub that can't be reached is asked again until it can."""
    backoff = Backoff(FIRST_RETRY, LONGEST_RETRY)
    while isinstance(loaded := await _on_a_daemon_thread(load), Exception):
        from core.models.hub import Unreachable

        again = insist and isinstance(loaded, Unreachable)
        if not (again and backoff.failures):
            log.warning(otherwise, **describe(loaded), tries_again=again)
        if not again:
            return None
        await backoff.wait()
    return loaded


async def _on_a_daemon_thread(load: Callable[[], T]) -> T | Exception:
    """So that a download never holds up a stop."""
    loop = asyncio.get_running_loop()
    loaded: asyncio.Future[T | Exception] = loop.create_future()

    def settle(value: T | Exception) -> None:
        if not loaded.cancelled():
            loaded.set_result(value)

    def run() -> None:
        value: T | Exception
        try:
            value = load()
        except Exception as error:  # noqa: BLE001 - the edge of this job
            value = error
        with contextlib.suppress(RuntimeError):  # The loop has closed meanwhile.
            loop.call_soon_threadsafe(settle, value)

    threading.Thread(target=run, daemon=True).start()
    return await loaded
