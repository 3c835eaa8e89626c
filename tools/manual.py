"""Rewrites the parts of the manual that come from the code: ``make manual``."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import compress
from pathlib import Path
from typing import Any

import typer
from pydantic.fields import FieldInfo

from bot import cli, environment
from bot.settings import Platforms, Watching
from core.config import Config, Section
from core.features.admin import chart
from core.features.registry import COMMANDS
from core.mood.state import Mood
from core.mood.step import advance, at_rest, step
from core.mood.tables import HALF_LIFE_HOURS, TRANSITIONS
from core.persona.definition import BUILT_IN, packaged
from core.render.manners import MANNERS, OCTANTS
from core.routing.table import RULES
from core.turn.features import Command
from core.turn.graph import turn_graph
from core.understanding.reading import Event

ROOT = Path(__file__).parent.parent
SECTIONS: tuple[type[Section], ...] = (Platforms, *Config.__bases__, Watching)
NOON = datetime(2027, 3, 10, 12, tzinfo=UTC)
_BLOCK = re.compile(r"(<!-- from the code: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )


def _plain_default(field: FieldInfo) -> str:
    if field.default_factory or field.default is None:
        return ""
    return str(field.default).lower() if isinstance(field.default, bool) else str(field.default)


def _default(field: FieldInfo) -> str:
    extra: Any = field.json_schema_extra
    plain = _plain_default(field)
    return str(extra["shown"] or (plain and f"`{plain}`"))


def settings() -> str:
    return "\n".join(
        f"## {section.__doc__}\n\n"
        + table(
            ("Name", "Meaning", "Default"),
            (
                (f"`{name.upper()}`", field.description, _default(field))
                for name, field in section.model_fields.items()
            ),
        )
        for section in SECTIONS
    )


def env_example() -> str:
    lines = ["# Copy this to .env and uncomment what you need, or run `linger init`."]
    for section in SECTIONS:
        lines += ["", f"# --- {section.__doc__} ---"]
        for name, field in section.model_fields.items():
            plain, default = _plain_default(field), _default(field)
            remark = f" (default: {default})" if default and not plain else ""
            lines += [f"# {field.description}{remark}".replace("`", ""), f"#{name.upper()}={plain}"]
    lines += ["", "# --- Proxies, mirrors and certificates: see docs/settings.md ---"]
    lines += [f"#{name}=" for name in environment.NAMES]
    return "\n".join(lines) + "\n"


def _who(command: Command) -> str:
    if command.moderator:
        return "moderators" if command.admin else "in a group, moderators"
    return "admins" if command.admin else "in private" if command.private else ""


def chat_commands() -> str:
    return table(
        ("Command", "Does", "Who, where"),
        (
            (f"`{f'/{each.name} {each.usage}'.strip()}`", each.description("en"), _who(each))
            for each in COMMANDS
        ),
    )


def command_line() -> str:
    def rows(command: Any, words: str) -> Iterator[tuple[str, str]]:
        for name, inner in getattr(command, "commands", {}).items():
            yield from rows(inner, f"{words} {name}")
        if not hasattr(command, "commands"):
            options = (
                f"[{each.opts[0]}]" if each.opts[0][0] == "-" else each.name.upper()
                for each in command.params
            )
            yield (
                f"`{' '.join((words, *options))}`",
                " ".join(command.help.split("\n\n")[0].split()),
            )

    return table(("Command", "Does"), rows(typer.main.get_command(cli.build()), "linger"))


def transitions() -> str:
    events: list[Event] = ["praise", "argument", "apology", "intimate", "rival", "gift", "neglect"]
    return table(
        ("From", *(f"`{event}`" for event in events), "Half-life"),
        (
            (
                f"`{state}`",
                *(row.get(event, "") for event in events),
                f"{HALF_LIFE_HOURS[state]:g} h" if state in HALF_LIFE_HOURS else "",
            )
            for state, row in TRANSITIONS.items()
        ),
    )


def octants() -> str:
    return table(
        ("Manner", "What is high", "The model is told"),
        (
            (
                f"`{octant}`",
                ", ".join(compress(chart.AXES, highs)) or "none",
                MANNERS[octant].guidance,
            )
            for highs, octant in OCTANTS.items()
        ),
    )


def routes() -> str:
    rows = ((f"`{rule.name}`", rule.when.source, f"`{rule.route}`") for rule in RULES)
    return table(("Rule", "When", "Route"), rows)


def turn_diagram() -> str:
    def node(found: re.Match[str]) -> str:
        """LangGraph writes a subgraph's node as "speak\\3acheck", and gives it no label."""
        graph, name = found[1] or "turn", found[2] or found[3]
        terminal = name.strip("_")
        return f"{graph}_{terminal}" + (
            f"[{name}]" if terminal == name else f"(({terminal.title()}))"
        )

    drawn = turn_graph().get_graph(xray=True).draw_mermaid(with_styles=False)
    named = re.sub(r"(\w+)\\3a(\w+)|(__\w+__)", node, drawn.expandtabs(2).replace("&nbsp;", ""))
    return f"```mermaid\n{named}```\n"


def mood_chart() -> bytes:
    """A compliment at 19:00, a quarrel at 23:00, and an apology at noon the next day."""
    temperament = packaged(BUILT_IN[0]).temperament
    story: dict[int, Event] = {42: "praise", 66: "argument", 67: "argument", 120: "neutral"}
    story[144] = "apology"
    moods: list[Mood] = [at_rest(temperament, NOON)]
    for tick in range(1, 217):
        now = NOON + timedelta(minutes=10 * tick)
        moved = advance(moods[-1], now, temperament)
        moods.append(step(moved, story[tick], now, temperament) if tick in story else moved)
    return chart.draw(moods, UTC)


BLOCKS: dict[str, Callable[[], str]] = {
    make.__name__: make
    for make in (
        settings,
        chat_commands,
        command_line,
        transitions,
        octants,
        routes,
        turn_diagram,
    )
}


def pages() -> dict[Path, str]:
    """What each file that has generated parts should hold."""
    wanted = {ROOT / ".env.example": env_example()}
    for path in sorted((ROOT / "docs").glob("*.md")):
        text, blocks = _BLOCK.subn(
            lambda found: found[1] + BLOCKS[found[2]]() + found[3], path.read_text("utf-8")
        )
        if blocks:
            wanted[path] = text
    return wanted


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content, "utf-8")
    (ROOT / "docs/images/mood.png").write_bytes(mood_chart())
