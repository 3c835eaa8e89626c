"""``linger read``."""

import asyncio

import typer


def read() -> None:
    """Safety, understanding and route for each JSON line of stdin; no reply, nothing stored."""
    asyncio.run(_read())


async def _read() -> None:
    from bot.lines import json_lines, message
    from bot.settings import load_settings
    from core.runtime.standalone import open_reader

    async with open_reader(load_settings()) as reader:
        for text, history in json_lines(None, message):
            found = await reader.read(text, history)
            print(found.model_dump_json(), flush=True)


def register(app: typer.Typer) -> None:
    app.command()(read)
