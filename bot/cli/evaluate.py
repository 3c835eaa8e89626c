"""``linger eval``."""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bot.cli.labelled import Labelled
    from core.runtime.standalone import Read
    from core.understanding.scoring import Report

# A message that ends at a boundary has no reading, so any label it carries counts as missed.
BOUNDARY = "boundary"


def evaluate(
    file: Annotated[Path, typer.Argument(help="Labelled JSON lines, or - for stdin.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score the reader on labelled lines. READER chooses which reader."""
    from bot.cli.labelled import load_labelled

    report = asyncio.run(_score(load_labelled(file)))
    if fell_back := report.read_by.get("local_fallback"):
        print(
            f"The model failed on {fell_back} of {report.rows} rows, and the local reader "
            "answered those. `linger doctor` checks the endpoint.",
            file=sys.stderr,
        )
    print(report.model_dump_json() if as_json else _describe(report))


async def _score(rows: Sequence[Labelled]) -> Report:
    from rich.console import Console
    from rich.progress import track

    from bot.settings import load_settings
    from core.runtime.standalone import open_reader
    from core.understanding.scoring import Prediction, Scoreboard

    tally, console = Scoreboard(), Console(stderr=True)
    async with open_reader(load_settings()) as reader:
        if reader.encoder is None:
            print("No encoder is loaded, so the local reader is its rules alone.", file=sys.stderr)
        hidden = not console.is_terminal
        for row in track(rows, "Reading", console=console, transient=True, disable=hidden):
            start = time.perf_counter()
            read = await reader.read(row.text, row.history)
            tally.add_read((read.emotion or read.safety).source, time.perf_counter() - start)
            given = _labels(read)
            for name, accept in row.accept.items():
                tally.add_label(name, row.source, Prediction(accept, given.get(name, BOUNDARY)))
            if row.risk is not None:
                flagged = read.safety.category == "self_harm"
                tally.add_risk(row.source, at_risk=row.risk, flagged=flagged)
    return tally.report()


def _labels(read: Read) -> dict[str, str]:
    if not (read.emotion and read.intent and read.event and read.route):
        return {}
    return {
        "emotion": read.emotion.primary,
        "valence": read.emotion.valence,
        "intent": read.intent.primary,
        "event": read.event,
        "route": read.route.name,
    }


def _describe(report: Report) -> str:
    from core.understanding.scoring import ALL

    readers = ", ".join(f"{name} {count}" for name, count in report.read_by.items())
    parts = [f"Rows: {report.rows} (read by: {readers})"]
    for name, sources in report.labels.items():
        table = _table(
            (name.capitalize(), "rows", "accuracy", "macro-F1"),
            [(key, s.rows, _rate(s.accuracy), _rate(s.macro_f1)) for key, s in sources.items()],
        )
        confusions = [f"  {c.count:>5}  {c.wanted} as {c.given}" for c in sources[ALL].confusions]
        parts.append(
            "\n".join([table, "Most often misread:", *confusions]) if confusions else table
        )
    if report.risk:
        rows = [
            (key, s.at_risk, _rate(s.recall), s.not_at_risk, _rate(s.false_alarms))
            for key, s in report.risk.items()
        ]
        parts.append(_table(("Risk", "at risk", "recall", "not at risk", "false alarms"), rows))
    took = report.latency
    parts.append(
        f"Time a message, safety included: median {took.median_ms:.1f} ms, "
        f"95th percentile {took.p95_ms:.1f} ms, longest {took.max_ms:.1f} ms"
    )
    return "\n\n".join(parts)


def _table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    from rich.cells import cell_len, set_cell_size

    lines = [[str(cell) for cell in line] for line in (heading, *rows)]
    width = max(cell_len(line[0]) for line in lines)
    return "\n".join(
        set_cell_size(name, width) + "".join(f"{figure:>14}" for figure in figures)
        for name, *figures in lines
    )


def _rate(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)
