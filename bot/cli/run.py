"""``linger run``."""

import gc

import structlog
import typer

from bot import logs
from bot.runtime import serve_forever
from core.values import LingerError


def run() -> None:
    """Serve the configured platforms and the scheduler, in the foreground."""
    start(only_turns=False)


def start(*, only_turns: bool) -> None:
    gc.disable()  # Imports are quicker without it; serve_forever turns it on again.
    from bot.settings import doubts, left_behind, read_settings

    settings = read_settings()
    if hint := left_behind(settings):
        raise LingerError(hint)
    logs.configure(settings.log_level, json=settings.log_json)
    for doubt in doubts():
        structlog.get_logger().warning("doubtful setting", fix=doubt)
    from bot.serving import serve

    serve_forever(serve(settings, only_turns=only_turns))


def register(app: typer.Typer) -> None:
    app.command()(run)
