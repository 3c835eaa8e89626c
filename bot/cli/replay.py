"""``linger replay``."""

import asyncio
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from core.companion import Said


def replay(
    file: Annotated[Path, typer.Argument(help='JSON lines such as {"at": "…", "text": "…"}.')],
    as_json: Annotated[
        bool, typer.Option("--json", help="One object for each thing said.")
    ] = False,
    files: Annotated[
        Path | None, typer.Option(help="A folder for the voice messages and files that it sends.")
    ] = None,
) -> None:
    """Play a script through the real core and store, on a virtual clock."""
    asyncio.run(_replay(file, as_json, files))


async def _replay(file: Path, as_json: bool, files: Path | None) -> None:
    from bot.script import read_script
    from bot.settings import load_settings
    from bot.terminal.files import save
    from core.companion import open_companion
    from core.language.text import clean

    settings = load_settings()
    if not (cues := read_script(file, settings.zone)):
        return

    def show(things: "list[Said]") -> None:
        for said in things:
            for bubble in said._bubbles:
                if files and bubble.file:
                    save(bubble.file, files)
            if as_json:
                print(json.dumps(said.as_json(), ensure_ascii=False), flush=True)
                continue
            label = "linger" if said.kind == "reply" else said.kind
            reactions = {bubble.text for bubble in said._bubbles if bubble.reacts_to}
            for message in said.messages:
                how = " (a reaction to their message)" if message in reactions else ""
                print(f"{said.at:%Y-%m-%dT%H:%M}  {label}: {message}{how}", flush=True)

    async with open_companion(settings, cues[0].at) as companion:
        for cue in cues:
            show(await companion.wait(cue.at))
            if not cue.speaks:
                continue
            if not as_json:
                sent = f"[{cue.file.name}] " if cue.file else ""
                print(f"{cue.at:%Y-%m-%dT%H:%M}  {cue.user}: {sent}{clean(cue.text or '')}")
            show(
                await companion.say(
                    cue.text or "", user=cue.user, group=cue.group, file=cue.file, at=cue.at
                )
            )


def register(app: typer.Typer) -> None:
    app.command()(replay)
