"""Is a model a better companion through Linger than with a two-line prompt?

    python -m benchmarks.side_by_side play PAIRS [TALKS]
    python -m benchmarks.side_by_side judge PAIRS

``play`` has the endpoint in the settings hold each conversation both ways, and writes PAIRS.
``judge`` has the endpoint compare each turn, without being told which side is which; give it
another model than the one that played. A row of TALKS is ``{"kind", "turns"}``, model-written.
"""

import argparse
import asyncio
import json
import tempfile
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from bot.settings import load_settings
from core.companion import open_companion
from core.config import Config
from core.models.calls import ChatMessage, ModelCall
from core.models.client import configured_endpoints
from fitting.files import read_rows

START = datetime(2027, 3, 10, 19, tzinfo=UTC)
TWO_LINES = "You are Wick, a warm and witty AI companion.\nChat like a good friend would."
JUDGE = """\
Someone is texting with an AI companion. You get their messages, and the replies of two \
companions, A and B. For each turn in order, say whose reply that person would rather get: \
"A", "B", or "tie". Answer with only a JSON list, one entry for each turn."""

Row = dict[str, Any]


async def ask(config: Config, messages: list[ChatMessage]) -> str:
    endpoint = configured_endpoints(config)[0]
    try:
        return (await endpoint.ask(ModelCall(messages, 1500, config.reply_seconds))).text
    finally:
        await endpoint.close()


async def plain(config: Config, turns: list[str]) -> list[str]:
    messages: list[ChatMessage] = [{"role": "system", "content": TWO_LINES}]
    for text in turns:
        messages.append({"role": "user", "content": text})
        messages.append({"role": "assistant", "content": await ask(config, messages)})
    return [str(message["content"]) for message in messages[2::2]]


async def through_linger(config: Config, turns: list[str]) -> list[str]:
    """Without its notices, such as that it is an AI, which would give the side away."""
    replies = []
    with tempfile.TemporaryDirectory() as folder:
        own = config.model_copy(update={"data_dir": Path(folder), "database_url": None})
        async with open_companion(own, START) as companion:
            for number, text in enumerate(turns):
                said = await companion.say(text, at=START + timedelta(minutes=2 * number))
                bubbles = (b for each in said if each.kind != "notice" for b in each.messages)
                replies.append("\n\n".join(bubbles))
    return replies


async def play(config: Config, talk: Row) -> Row:
    sides = await asyncio.gather(*(side(config, talk["turns"]) for side in (through_linger, plain)))
    return talk | {"linger": sides[0], "plain": sides[1]}


async def judge(config: Config, pair: Row, a: str) -> list[str]:
    """For each turn, the side that is preferred. ``a`` is the one shown as A."""
    sides = {"A": a, "B": "plain" if a == "linger" else "linger"}
    turns = [
        {"person": text, **{letter: pair[side][n] for letter, side in sides.items()}}
        for n, text in enumerate(pair["turns"])
    ]
    shown = json.dumps(turns, ensure_ascii=False)
    answer = await ask(
        config, [{"role": "system", "content": JUDGE}, {"role": "user", "content": shown}]
    )
    return [sides.get(choice, "tie") for choice, _ in zip(json.loads(answer), turns, strict=True)]


async def run(step: str, pairs: Path, talks: Path) -> None:
    config = load_settings()
    if step == "play":
        played = await asyncio.gather(*(play(config, talk) for talk in read_rows(talks)))
        lines = (json.dumps(each, ensure_ascii=False) + "\n" for each in played)
        await asyncio.to_thread(pairs.write_text, "".join(lines), "utf-8")
        return
    rows, rng, counts = read_rows(pairs), Random(1), Counter[tuple[str, str]]()
    judged = (judge(config, row, rng.choice(("linger", "plain"))) for row in rows)
    for row, choices in zip(rows, await asyncio.gather(*judged), strict=True):
        counts.update((kind, choice) for choice in choices for kind in (row["kind"], "all"))
    for kind in sorted({kind for kind, _ in counts}):
        won, lost, tied = (counts[kind, side] for side in ("linger", "plain", "tie"))
        print(f"{kind:12} Linger {won:3}  two lines {lost:3}  ties {tied:3}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.side_by_side", description=__doc__)
    parser.add_argument("step", choices=["play", "judge"])
    parser.add_argument("pairs", type=Path)
    talks = Path(__file__).with_name("talks.jsonl")
    parser.add_argument("talks", type=Path, nargs="?", default=talks)
    given = parser.parse_args()
    asyncio.run(run(given.step, given.pairs, given.talks))


if __name__ == "__main__":
    main()
