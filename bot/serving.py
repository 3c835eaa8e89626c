"""``linger run`` and ``linger worker``: the platforms and the engine, until a signal stops them."""

import asyncio
import contextlib
import signal
import sys
from collections.abc import Sequence

import structlog

from bot.adapter import Adapter, MenuEntry
from bot.health import serve_health
from bot.platforms import configured_adapters
from bot.runtime import quick_switches
from bot.settings import Settings
from core.features.access import codes, permissions
from core.features.providers.trouble import Trouble
from core.features.registry import COMMANDS
from core.runtime.engine import Engine
from core.runtime.inbox import LONGEST_BACKLOG
from core.runtime.startup import local_models, open_services, warm_up
from core.store.database import is_postgresql
from core.store.folder import database_url, exclusive
from core.tasks import first_of
from core.turn.features import Services
from core.values import LingerError

MENU = [
    MenuEntry(each.name, each.description, each.admin, bool(each.usage), each.who, each.moderator)
    for each in COMMANDS
]

HEAD_START_SECONDS = 0.25  # for connecting, before imports on other threads compete with it

NO_PLATFORM = (
    "No platform is set up. Run `linger init`, or set TELEGRAM_BOT_TOKEN or "
    "DISCORD_BOT_TOKEN in .env. `linger chat` needs neither."
)
WORKER_WITHOUT_POSTGRESQL = (
    "`linger worker` needs PostgreSQL: set DATABASE_URL to postgresql://USER@HOST/NAME. "
    "On SQLite, `linger run` takes the turns itself."
)
WORKER_WITHOUT_PLATFORM = (
    "A worker shows typing and downloads files, so it needs the same TELEGRAM_BOT_TOKEN or "
    "DISCORD_BOT_TOKEN as `linger run`."
)

log = structlog.get_logger()


async def serve(settings: Settings, *, only_turns: bool = False) -> None:
    shared = is_postgresql(database_url(settings))
    if only_turns and not shared:
        raise LingerError(WORKER_WITHOUT_POSTGRESQL)
    if not (adapters := configured_adapters(settings)):
        raise LingerError(WORKER_WITHOUT_PLATFORM if only_turns else NO_PLATFORM)
    async with contextlib.AsyncExitStack() as stack:
        if not shared:
            stack.enter_context(exclusive(settings))
        for adapter in adapters:
            stack.push_async_callback(adapter.close)
        services = await stack.enter_async_context(open_services(settings, adapters))
        await stack.enter_async_context(
            local_models(services, after=HEAD_START_SECONDS, insist=True)
        )
        engine = _engine(services, shared=shared, only_turns=only_turns)
        if settings.health_port:
            await stack.enter_async_context(_watched(settings, engine, adapters))
        if settings.dashboard_port and not only_turns:
            from bot.dashboard import beside

            await stack.enter_async_context(beside(settings))
        stack.push_async_callback(engine.stop)

        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            with contextlib.suppress(NotImplementedError):  # On Windows, Ctrl-C cancels this task.
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await engine.start()
        log.info(
            "taking turns" if only_turns else "serving",
            platforms=",".join(services.platforms),
            data="PostgreSQL" if shared else str(settings.data_dir),
        )
        warming = asyncio.create_task(_warm_up(engine, stop))
        try:
            await first_of(stop.wait(), engine.while_leading(lambda: _listen(engine, adapters)))
        finally:
            stop.set()
            await asyncio.gather(warming, return_exceptions=True)
        log.info("stopping")


async def _warm_up(engine: Engine, stop: asyncio.Event) -> None:
    """A backlog is stored first, since a crisis may be in it, and answered once all is warm."""
    await asyncio.sleep(HEAD_START_SECONDS)
    reception = engine.reception
    async with engine.worker.admission if reception.behind else contextlib.nullcontext():
        for _ in range(int(LONGEST_BACKLOG / HEAD_START_SECONDS)):
            if stop.is_set() or not reception.behind:
                break
            await asyncio.sleep(HEAD_START_SECONDS)
        with quick_switches():
            await asyncio.to_thread(warm_up, client=bool(engine.services.models.endpoints))


def _engine(services: Services, *, shared: bool, only_turns: bool) -> Engine:
    if not shared:
        return Engine(services)
    from core.runtime.cluster.engine import ClusterEngine

    return ClusterEngine(services, candidate=not only_turns)


def _watched(
    settings: Settings, engine: Engine, adapters: Sequence[Adapter]
) -> contextlib.AbstractAsyncContextManager[None]:
    from bot.metrics import Metrics

    def problems(*, of_models: bool = True) -> list[str]:
        found = [engine.problem(), *(adapter.problem() for adapter in adapters if engine.leading)]
        found.append(engine.services.shared(Trouble).problem() if of_models else None)
        return [problem for problem in found if problem]

    metrics = Metrics(engine, problems)
    return serve_health(settings.health_host, settings.health_port or 0, problems, metrics.render)


async def _listen(engine: Engine, adapters: Sequence[Adapter]) -> None:
    services = engine.services
    admins = await services.store.run(lambda s: permissions.admin_accounts(s, services.config))
    if unclaimed := await services.store.run(lambda s: permissions.unclaimed(s, services)):
        where = " and on ".join(name.title() for name in unclaimed)
        code = await services.store.run(lambda s: codes.issue_code(s, services, "pair"))
        print(
            f"\nTo become its admin on {where}, send your bot this code: {code}\n", file=sys.stderr
        )
    await first_of(
        *(
            adapter.listen(engine.reception, MENU, [u for p, u in admins if p == adapter.name])
            for adapter in adapters
        )
    )
