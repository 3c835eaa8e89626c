"""``linger dashboard`` and ``linger tune``."""

import sys
from typing import Annotated

import typer

from core.values import LingerError


def dashboard(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="0 picks a free one. Default: 8787, if it is free."),
    ] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Show simulated conversations, and none of your data.")
    ] = False,
) -> None:
    """Serve the dashboard, and print its address, token included."""
    from bot.dashboard.address import DEFAULT_PORT, address, listen, token_of
    from bot.settings import load_settings

    settings = load_settings()
    host, token = settings.dashboard_host, token_of(settings)
    try:
        listener = listen(host, (settings.dashboard_port or DEFAULT_PORT) if port is None else port)
    except LingerError:
        if port is not None:
            raise
        listener = listen(host, 0)

    from bot.dashboard.server import serve
    from bot.dashboard.site import open_site

    if demo:
        from bot.dashboard.demo import open_demo

        print("Simulating a month of conversations…", file=sys.stderr)
    with listener, open_demo() if demo else open_site(settings) as site:
        print(address(listener, token), flush=True)
        print("Open that address in a browser. Ctrl-C stops the dashboard.", file=sys.stderr)
        serve(site, listener, host, token)


def tune(
    apply: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give everyone this experiment's winner.")
    ] = None,
    rollback: Annotated[
        str | None, typer.Option(metavar="NAME", help="Take back this experiment's change.")
    ] = None,
) -> None:
    """Show what each experiment proposes, and apply or roll back a change."""
    from bot.dashboard.site import open_site
    from bot.settings import load_settings
    from core.features.analytics import tuning
    from core.features.analytics.experiments import read_experiments
    from core.features.analytics.results import results

    if apply and rollback:
        raise LingerError("Give either --apply or --rollback, not both.")
    settings = load_settings()
    listed = {each.name: each for each in read_experiments(settings.experiments)}
    if apply and apply not in listed:
        raise LingerError(
            f"No experiment is named {apply!r}. Known: {', '.join(listed) or 'none'}."
        )
    with open_site(settings) as site:
        with site.store.session() as session:
            now = site.now(session)
            undone = tuning.roll_back(session, rollback, now) if rollback else None
        for experiment in listed.values():
            while (result := results(site.store, experiment, now)).pending:
                pass
            with site.store.session() as session:
                verdict = tuning.standing(experiment, result, tuning.history(session), now)
                if experiment.name == apply:
                    tuning.apply(session, experiment, verdict, now, automatic=False)
                    verdict = tuning.Standing("applied", verdict.variant)
            print(f"{experiment.name} ({experiment.route}): {tuning.explain(verdict)}")
        with site.reading() as session:
            keys = {experiment.key for experiment in listed.values()}
            past = [each for each in tuning.history(session) if each.experiment not in keys]
    for each in past:
        ended = tuning.Standing("rolled_back" if each.rolled_back_at else "applied", each.variant)
        print(f"{tuning.name_of(each)} ({each.route}): {tuning.explain(ended)}")
    if apply or undone:
        print("A running bot follows within five minutes.", file=sys.stderr)
    elif not (listed or past):
        print("There are no experiments. Name a file of them in EXPERIMENTS.", file=sys.stderr)


def register(app: typer.Typer) -> None:
    app.command()(dashboard)
    app.command()(tune)
