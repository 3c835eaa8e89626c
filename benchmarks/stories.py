"""Thirty turns with each card, through the real adapters on loopback Telegram and Discord.

    python -m benchmarks.stories CARD... [--out FOLDER] [--model-reader]

The model is the one that OPENAI_BASE_URL, OPENAI_MODEL and OPENAI_API_KEY name. It is asked once
for each scene and summary, with the cards played side by side, and Discord is given the answers
that Telegram was. FOLDER gets the transcripts and keeps the answers, so a run can be resumed.
"""

import argparse
import asyncio
import json
import os
import re
import sys
import tempfile
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import aiohttp

from bot import logs
from core.features.stories import summary
from core.persona import source
from core.persona.persona import LoreEntry, Persona
from core.render.check_wrapping import without_secret
from core.store.tables import Due, Inbox, Message, Turn
from tests.support.bot import Bot
from tests.support.chat_server import ANA, Sent
from tests.support.discord_server import DiscordServer
from tests.support.model_server import ModelServer, is_structured
from tests.support.telegram_server import TelegramServer

MOVES = tomllib.loads(Path(__file__).with_name("story-moves.toml").read_text("utf-8"))
PATIENCE = 1800  # seconds
Json = dict[str, Any]


class Answers:
    """The real model's, by turn and kind of call. Each is asked for only once."""

    def __init__(self, path: Path, http: aiohttp.ClientSession) -> None:
        self._path, self._http = path, http
        self._known: dict[str, str] = json.loads(path.read_text("utf-8")) if path.exists() else {}
        self.calls = 0

    async def to(self, key: str, body: Json) -> str:
        if key not in self._known:
            sent = {k: v for k, v in body.items() if not k.startswith("stream")}
            async with self._http.post(
                f"{os.environ['OPENAI_BASE_URL'].rstrip('/')}/chat/completions",
                json=sent | {"model": os.environ.get("OPENAI_MODEL", "any")},
                headers={"Authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', 'none')}"},
                raise_for_status=True,
            ) as response:
                self._known[key] = (await response.json())["choices"][0]["message"]["content"]
            self._path.write_text(json.dumps(self._known, ensure_ascii=False, indent=1), "utf-8")
            self.calls += 1
        return self._known[key]


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def formatting_fault(platform: str, draft: str, sent: list[Sent]) -> str | None:
    parts = [each for each in sent if letters(each.text) and letters(each.text) in letters(draft)]
    shown = "\n\n".join(each.text for each in parts)
    if letters(shown) != letters(draft):
        return "it didn't arrive whole"
    if len(re.findall(r"\n\s*\n", shown)) < len(re.findall(r"\n\s*\n", draft)):
        return "paragraphs were run together"
    if platform == "discord":
        stray = "\\*" in shown or any(each.text.count("*") % 2 for each in parts)
    else:
        stray = "*" in shown or ("*" in draft and not any(e.raw.get("entities") for e in parts))
    return "an asterisk shows, or the emphasis is lost" if stray else None


def plain_entries(persona: Persona) -> list[LoreEntry]:
    """Those that one word calls up, with no other condition."""
    return [
        entry
        for entry in persona.lorebook.entries
        if entry.keys and entry.all_keys == entry.keys and not entry.keys[0].startswith("/")
        if not (entry.constant or entry.delay or entry.groups or entry.only_by_others)
        if entry.probability == 1 and not entry.sticky
    ]


def _all_of(messages: list[dict[str, str]]) -> str:
    return "\n".join(message["content"] for message in messages)


def lore_faults(persona: Persona, asked: LoreEntry | None, said: list[str], note: str) -> list[str]:
    """``said`` is every message so far."""
    faults = []
    for entry in plain_entries(persona):
        there = letters(max(re.split(r"\{\{.*?\}\}", entry.content), key=len))[:40] in letters(note)
        lately = "\n".join(said[-(entry.scan_depth or persona.lorebook.scan_depth) :]).lower()
        named = persona.lorebook.recursive or any(key.lower() in lately for key in entry.keys)
        if entry is asked and not there:
            faults.append(f"lore on {entry.keys[0]} didn't fire")
        elif there and not named:
            faults.append(f"lore on {entry.keys[0]} fired uncalled")
    return faults


async def settle(bot: Bot, received: int) -> None:
    """Until the answer has been sent, and any summary written."""
    while sum(row.done for row in bot.rows(Inbox)) < received or any(  # noqa: ASYNC110
        row.kind == summary.JOB for row in bot.rows(Due)
    ):
        await asyncio.sleep(0.3)
    await bot.engine.idle()


async def play(card: Path, server: Any, answers: Answers, given: argparse.Namespace) -> bool:
    data = await asyncio.to_thread(card.read_bytes)
    persona = source.read_only_card(data).card.persona
    script, entries = MOVES["zh" if "zh" in persona.voices else "en"], plain_entries(persona)
    turn, asked, faults, transcript, lore_asked = 0, Counter[str](), [], [], 0
    written: list[tuple[Json, str]] = []

    async def answer(body: Json) -> str:
        recording = body["messages"][0]["content"].startswith(summary.INSTRUCTIONS[:40])
        kind = "reading" if is_structured(body) else "summary" if recording else "reply"
        asked[key := f"{turn} {kind}"] += 1
        text = await answers.to(f"{key} {asked[key]}", body)
        if kind == "reply":
            written.append((body, text))
        return text

    async with ModelServer() as model, server:
        model.reply = model.read = answer  # type: ignore[method-assign]
        with tempfile.TemporaryDirectory() as folder:
            bot, server.unlimited = Bot([server], model, Path(folder)), True
            slow = {"reply_seconds": PATIENCE, "reader_seconds": PATIENCE, "early_reply": False}
            await bot.start(**slow, reader="auto" if given.model_reader else "local")
            server.send_file(ANA, card.name, data, "application/octet-stream")
            await settle(bot, 1)
            for turn, move in enumerate(script["moves"], 1):
                entry = entries[lore_asked % len(entries)] if entries and "{lore}" in move else None
                lore_asked += entry is not None
                text = move.replace("{lore}", entry.keys[0] if entry else "…")
                before, drafts = len(server.sent), len(written)
                server.say(ANA, text)
                await settle(bot, turn + 1)
                sent, record = server.sent[before:], bot.rows(Turn)[-1].record
                transcript += [f"## {turn}\n\n> {text}", *(each.text for each in sent)]
                if record.author != "model" or len(written) == drafts:
                    faults.append(
                        f"turn {turn}: no scene ({record.safety.rule} {record.rejections})"
                    )
                    continue
                body, draft = written[-1]
                said = [message.text for message in bot.rows(Message)][:-1]
                notes = re.findall("<note>.*?</note>", _all_of(body["messages"][1:]), re.DOTALL)
                found = lore_faults(persona, entry, said, "\n".join(notes))
                found += filter(
                    None,
                    [formatting_fault(server.name, without_secret(draft, scene=True)[0], sent)],
                )
                faults += [f"turn {turn}: {fault}" for fault in found]
            await bot.stop()

    body, draft = written[-1]
    system, *history, note = (message["content"] for message in body["messages"])
    places = {"summary": system, "history": "\n".join(history), "note": note, "answer": draft}
    holds = [name for name, text in places.items() if script["planted"] in text]
    if not {"summary", "answer"} <= set(holds):
        faults.append("turn 30 doesn't know turn 2")
    (given.out / f"{card.stem}.{server.name}.md").write_text("\n\n".join(transcript), "utf-8")
    print(
        f"{card.name} on {server.name}: {turn} turns, {len(written)} drafts, lore asked for "
        f"{lore_asked} times; at the last turn, the second is in: {', '.join(holds) or 'nothing'}; "
        f"{len(faults)} faults",
        *faults,
        sep="\n  ",
        flush=True,
    )
    return not faults


async def play_all(given: argparse.Namespace) -> bool:
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=PATIENCE)) as http:
        kept = {c: Answers(given.out / f"{c.stem}.answers.json", http) for c in given.cards}
        fine = await asyncio.gather(*(play(c, TelegramServer(), a, given) for c, a in kept.items()))
        # One at a time, since discord.py keeps the server's address in a global.
        fine += [await play(card, DiscordServer(), each, given) for card, each in kept.items()]
    print(f"{sum(each.calls for each in kept.values())} calls to the model")
    return all(fine)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stories", description=__doc__)
    parser.add_argument("cards", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, help="a folder for the answers and transcripts")
    parser.add_argument("--model-reader", action="store_true", help="twice the calls")
    given = parser.parse_args()
    if not os.environ.get("OPENAI_BASE_URL"):
        parser.error("set OPENAI_BASE_URL to the model's address")
    given.out = given.out or Path(tempfile.mkdtemp(prefix="stories-"))
    given.out.mkdir(parents=True, exist_ok=True)
    print(f"Answers and transcripts go to {given.out}", flush=True)
    logs.configure("error")
    sys.exit(not asyncio.run(play_all(given)))


if __name__ == "__main__":
    main()
