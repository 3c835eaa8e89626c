"""The ``linger`` command. Each module adds subcommands, which import what is heavy when run."""

import atexit
import gc
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from bot import logs
from bot.cli import (
    chat,
    dashboard,
    data,
    doctor,
    evaluate,
    init,
    persona,
    read,
    recall,
    replay,
    run,
    scenes,
    worker,
)
from bot.runtime import collect_seldom
from core.values import LingerError


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"linger {version('linger-bot')}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """A companion that reads what you need, remembers you, and has a mood of its own."""


def build() -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, callback=_root)
    modules = (init, chat, run, worker, dashboard, doctor, replay, read, evaluate, scenes)
    for module in (*modules, persona, recall, data):
        module.register(app)
    return app


def main() -> None:
    # The matrices here are tiny, and numpy's idle threads would spin away half of a turn's CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_seldom()
    atexit.register(gc.freeze)  # Or Python looks through every object once more, as it exits.
    logs.configure()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    try:
        status = build()(args=sys.argv[1:] or ["--help"], prog_name="linger", standalone_mode=False)
    except LingerError as error:
        sys.exit(f"linger: {error}")
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except BrokenPipeError:  # Whatever read our output has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except OSError as error:
        sys.exit(f"linger: {error.strerror or type(error).__name__}: {error.filename or 'output'}.")
    except typer.TyperException as error:
        print(f"linger: {error.format_message()} See `linger --help`.", file=sys.stderr)
        sys.exit(2)
    sys.exit(status if isinstance(status, int) else 0)
