"""``linger scenes``."""

import asyncio
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from core.values import LingerError


def scenes(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Scene files. Without any, the built-in suite.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="The report as one object.")] = False,
    least: Annotated[
        float, typer.Option("--min", help="Fail if a smaller share of scenes pass, such as 0.8.")
    ] = 0,
) -> None:
    """Play scripted conversations against the configured models, and report by route."""
    from bot.scenes.report import as_text

    if not 0 <= least <= 1:
        raise LingerError("--min must be a share from 0 to 1, such as 0.8.")
    report = asyncio.run(_play(files or []))
    print(json.dumps(report, ensure_ascii=False) if as_json else "\n".join(as_text(report)))
    passed = report["all"]["passed"]
    if passed["share"] < least:
        raise LingerError(
            f"{passed['right']} of {passed['of']} scenes passed, under --min {least}."
        )


async def _play(files: list[Path]) -> dict[str, Any]:
    from rich.console import Console
    from rich.progress import track

    from bot.scenes.play import open_stage
    from bot.scenes.report import SceneResult, summarise
    from bot.scenes.script import BUILT_IN, read_scenes
    from bot.settings import load_settings

    paths = {str(path): path for path in files} or {path.name: path for path in BUILT_IN}
    # Every file is checked before a model is loaded or called.
    queue = [(name, scene) for name, path in paths.items() for scene in read_scenes(path)]
    console = Console(stderr=True)
    async with open_stage(load_settings()) as stage:
        shown = track(
            queue, "Playing", console=console, transient=True, disable=not console.is_terminal
        )
        return summarise(
            [SceneResult(name, scene, await stage.play(scene)) for name, scene in shown]
        )


def register(app: typer.Typer) -> None:
    app.command()(scenes)
