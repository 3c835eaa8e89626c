"""CSV that a spreadsheet opens as it is meant: in UTF-8, and with no text taken for a formula."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from bot.dashboard.analytics import Analytics, Figures, RouteFigures
from bot.dashboard.conversations import ConversationRow
from bot.dashboard.panel import Step

Row = Sequence[Any]
_FORMULA = ("=", "+", "-", "@")


def as_csv(rows: Iterable[Row]) -> bytes:
    out = io.StringIO()
    # Quoted, so that a spreadsheet that splits at semicolons or tabs can't start a new cell.
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    return out.getvalue().encode("utf-8-sig", "replace")


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, float):
        return round(value, 6)
    if not isinstance(value, str):
        return value
    visible = (c for c in value if unicodedata.category(c)[0] not in "CZ")
    first = unicodedata.normalize("NFKC", next(visible, ""))
    return f"'{value}" if first.startswith(_FORMULA) or value.startswith(("\t", "\r")) else value


def analytics_rows(found: Analytics) -> Iterator[Row]:
    """One figure a row, which is the shape that a pivot table wants."""
    yield "table", "row", "measure", "value"
    for measure in ("start", "now", "conversations", "referrals", "all_tokens", "pending"):
        yield "totals", "", measure, getattr(found, measure)
    yield from (("totals", "", *pair) for pair in _measures(found.totals))
    for point in found.series:
        yield from (("series", point.at, *pair) for pair in _measures(point))
    for table in ("emotions", "intents", "authors", "fallbacks"):
        yield from ((table, name, "turns", n) for name, n in getattr(found, table).items())
    for route in found.routes:
        yield from (("routes", route.route, *pair) for pair in _measures(route))


def _measures(figures: Figures | RouteFigures) -> Iterator[tuple[str, Any]]:
    for name, value in figures:
        if isinstance(value, dict):
            yield from value.items()
        elif name not in ("at", "route"):
            yield name, value


def conversation_rows(entries: Iterable[ConversationRow]) -> Iterator[Row]:
    plain = ("id", "name", "group", "platform", "persona", "turns", "last_heard_at")
    yield *plain, "emotion", "intensity", "trend", "state", "alert"
    for each in entries:
        chip = each.chip.emotion, each.chip.intensity, each.chip.trend
        alert = each.chip.alert.kind if each.chip.alert else None
        yield *(getattr(each, name) for name in plain), *chip, each.mood.state, alert


_RECORDED = {
    "safety": "safety.action",
    "intent": "intent.primary",
    "emotion": "emotion.primary",
    "intensity": "emotion.intensity",
    "event": "event",
    "route": "route.name",
    "rule": "route.rule",
    "variant": "variant",
    "author": "author",
    **{name: f"mood.{name}" for name in ("state", "valence", "energy", "control")},
    **{name: f"usage.{name}" for name in ("input_tokens", "output_tokens")},
}


def turn_rows(steps: Iterable[Step]) -> Iterator[Row]:
    yield "id", "at", "kind", "rating", *_RECORDED, "person", "companion", "speaker"
    for step in steps:
        said = (
            "\n".join(line.text for line in step.lines or () if line.role == role)
            for role in ("person", "companion")
        )
        recorded = (_at(step.record, path) for path in _RECORDED.values())
        yield step.id, step.at, step.kind, step.rating, *recorded, *said, step.speaker


def _at(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = None if value is None else getattr(value, name)
    return value
