"""``linger doctor``."""

import asyncio
from collections.abc import Awaitable

import typer

from bot import logs
from core.values import LingerError


def doctor() -> None:
    """Check the settings, the data, the models and the platforms."""
    logs.configure("error")  # Each failed check has a line of its own.
    if failed := asyncio.run(_examine()):
        raise LingerError(f"Something is wrong with: {', '.join(failed)}.")


async def _examine() -> list[str]:
    from bot import checks
    from bot.platforms import configured_adapters
    from bot.settings import read_settings
    from core.models.client import configured_models
    from core.tools.servers import read_servers

    settings, failed = read_settings(), []

    async def report(name: str, check: Awaitable[str]) -> None:
        try:
            print(f"ok    {name}: {await check}", flush=True)
        except LingerError as error:
            print(f"FAIL  {name}: {error}", flush=True)
            failed.append(name)

    adapters, endpoints = configured_adapters(settings), configured_models(settings).every
    local = {"settings": checks.env_file, "data": checks.data, "persona": checks.persona}
    local |= {"encoder": checks.encoder, "voice": checks.voice}
    local |= {} if endpoints else {"model": checks.embedded_model}
    for name, check in local.items():
        await report(name, asyncio.to_thread(check, settings))
    if "data" not in failed:
        trouble = checks.key_trouble(settings)
        print(f"warn  key: {trouble}" if trouble else f"ok    key: {checks.key(settings)}")
    for endpoint in endpoints:
        await report("model", checks.endpoint(settings, endpoint))
    if "data" not in failed and (trouble := await asyncio.to_thread(checks.replies, settings)):
        print(f"warn  replies: {trouble}", flush=True)
    for server in read_servers(settings.mcp_servers):
        await report("tools", checks.tool_server(server))
    for adapter in adapters:
        await report(adapter.name, checks.platform(adapter))
        if adapter.name not in failed and (unheard := adapter.unheard()):
            print(f"note  {adapter.name}: {unheard}", flush=True)
    if not adapters:
        print("ok    platforms: none, so only `linger chat` works; `linger init` sets one up")
    return failed


def register(app: typer.Typer) -> None:
    app.command()(doctor)
