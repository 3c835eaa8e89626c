"""The questions of ``linger init``. Each answer is tried out, and saved as soon as it works."""

import asyncio
import getpass
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import ValidationError
from pydantic_settings import DotEnvSettingsSource, EnvSettingsSource

from bot import checks, env_file, pasted
from bot.platforms import configured_adapters
from bot.settings import ENV, Settings, left_behind, note_folder, read_settings
from core.config import OPENAI, explain_invalid
from core.features.access.permissions import admin_accounts
from core.features.settings import checked
from core.language.text import clean
from core.models.client import configured_endpoints
from core.safety.lines import crisis_line, region_of
from core.store.folder import open_store
from core.values import LingerError

Answers = dict[str, str | None]

SKIP, NONE = "skip", "none"
SUGGESTED_CAP = "1000000"
ENDPOINT = ("openai_base_url", "openai_api_key", "openai_model")
# What is asked about is left out of each trial, so that one wrong setting can't fail them all.
UNSET: dict[str, Any] = {"timezone": "UTC"} | dict.fromkeys(
    ("telegram_bot_token", "discord_bot_token", "daily_tokens", "region", *ENDPOINT)
)
HOW_TO_GET = {
    "telegram": "In Telegram, open https://t.me/BotFather and send /newbot. It gives you a token.",
    "discord": "At https://discord.com/developers/applications, choose New Application, "
    "then Bot, then Reset Token.",
}


class Interview:
    def __init__(self) -> None:
        try:
            given = DotEnvSettingsSource(Settings)() | EnvSettingsSource(Settings)()
        except (ValueError, OSError):
            read_settings()  # which names the fault
            raise
        self.values: Answers = {name: given.get(name) for name in UNSET}
        self.bots: dict[str, str] = {}  # by platform: the name that it logged in under
        self._piped_out = False

    def run(self) -> None:
        say(f"This sets Linger up in {ENV.absolute()}. Enter takes the answer in [brackets].")
        if hint := left_behind(_trial({})):
            say(f"  {hint} To change them, press Ctrl-C and run this there.")
        say(f"  ok: data in {checks.data(_trial({}))}")
        have = [name for name in HOW_TO_GET if self.values[f"{name}_bot_token"]]
        default = "both" if len(have) == 2 else (*have, "telegram")[0]
        chosen = self._choose(
            "\nWhere will people talk to it?", (*HOW_TO_GET, "both", NONE), default
        )
        for platform in HOW_TO_GET:
            if chosen in (platform, "both"):
                say(f"\n{HOW_TO_GET[platform]}")
                self._step(partial(self._platform, platform))
        say("\nThe embedded model is free and private, but slow and small. An endpoint is any")
        say("OpenAI-compatible server, such as OpenAI, DeepSeek, OpenRouter or your own Ollama.")
        self._step(self._model)
        if self.values["openai_model"] and self.values["openai_api_key"]:
            say("\nA cap limits the bill. Past it, the persona's own lines answer until 00:00 UTC.")
            self._step(self._cap)
        say("\nThese hold for people who haven't set their own.")
        self._step(self._zone)
        self._step(self._region)

    def _step(self, attempt: Callable[[], tuple[Answers, str]]) -> None:
        """Ask until it works."""
        while True:
            try:
                answers, finding = attempt()
                break
            except LingerError as error:
                if self._piped_out:
                    raise LingerError(f"The answers ran out. {error}") from None
                say(f"  That didn't work: {error}")
        if ENV.exists() or any(answers.values()):
            env_file.update(ENV, answers)
            note_folder(_trial({}))
        self.values |= answers
        say(f"  ok: {finding}")
        for name, value in answers.items():
            if (outside := os.environ.get(name.upper())) and outside != value:
                say(f"  {name.upper()} is set in your environment too, and that wins. Unset it.")

    def _platform(self, platform: str) -> tuple[Answers, str]:
        name = f"{platform}_bot_token"
        token = self._ask(f"{platform.title()} token, or {SKIP}", self.values[name], secret=True)
        if token.lower() == SKIP:
            return {}, f"{platform.title()} is left as it was"
        if not token:
            raise LingerError(f"{platform.title()} needs a token.")
        say("  Logging in…")
        (adapter,) = configured_adapters(_trial({name: token}))
        finding = asyncio.run(checks.platform(adapter))
        self.bots[platform] = finding.removeprefix("logged in as ")
        return {name: token}, finding

    def _model(self) -> tuple[Answers, str]:
        url, key, model = (self.values[name] for name in ENDPOINT)
        url = url or (OPENAI if model else None)
        usual = "endpoint" if url else "embedded"
        if self._choose("Which model writes?", ("embedded", "endpoint"), usual) == "embedded":
            answers: Answers = dict.fromkeys(ENDPOINT)
            return answers, checks.embedded_model(_trial({}))
        address = self._ask(f"Its address, such as {OPENAI} or http://localhost:11434/v1", url)
        if not (address := pasted.address(address)):
            raise LingerError("An endpoint needs an address.")
        # A key is never offered to another server than the one that it was for.
        key = key if url and pasted.same_server(address, url) else None
        key = self._ask(f"Its key, or {NONE}", key, secret=True)
        if not (model := self._ask("The model's name there", model)):
            raise LingerError("An endpoint needs a model's name.")
        if not re.fullmatch(r"[!-~]*", key):
            raise LingerError("A key has no spaces or accents. Copy it again.")
        answers = dict(zip(ENDPOINT, (address, _unless_none(key), model), strict=True))
        self.values |= answers  # so that a second try needs only what was wrong
        settings = _trial(answers)
        say("  Asking it…")
        return answers, asyncio.run(checks.endpoint(settings, configured_endpoints(settings)[0]))

    def _cap(self) -> tuple[Answers, str]:
        usual = self.values["daily_tokens"] or SUGGESTED_CAP
        cap = _unless_none(pasted.count(self._ask(f"Tokens a day, or {NONE}", usual)))
        if cap and not cap.isdecimal():
            raise LingerError(f"Give a number, such as 500k or 2M, or {NONE}.")
        tokens = _trial({"daily_tokens": cap}).daily_tokens
        return {"daily_tokens": cap}, f"at most {tokens:,} tokens a day" if tokens else "no cap"

    def _zone(self) -> tuple[Answers, str]:
        usual = self.values["timezone"] or Settings.model_construct().timezone
        zone = _trial({"timezone": self._ask("Time zone, or a big city", usual)}).timezone
        now = f"{datetime.now(ZoneInfo(zone)):%H:%M}"
        return {"timezone": zone}, f"quiet hours and reminders go by {zone}, where it is {now}"

    def _region(self) -> tuple[Answers, str]:
        usual = self.values["region"] or region_of(None, None, self.values["timezone"] or "UTC")
        country = _unless_none(self._ask(f"Country, for crisis lines, or {NONE}", usual or NONE))
        region = _trial({"region": country}).region
        return {"region": region}, f"in a crisis: {crisis_line(region, 'en')}"

    def _choose(self, question: str, options: Sequence[str], default: str) -> str:
        while True:
            answer = self._ask(f"{question} ({', '.join(options)})", default).lower()
            if len(meant := [option for option in options if option.startswith(answer)]) == 1:
                return meant[0]
            say(f"  Answer with one of: {', '.join(options)}.")

    def _ask(self, question: str, default: str | None, *, secret: bool = False) -> str:
        shown = "keep the present one" if secret else default
        prompt = f"{question} [{shown}]: " if default else f"{question}: "
        try:
            if secret and sys.stdin.isatty():
                line = getpass.getpass(f"{prompt}(hidden) ", sys.stderr)
            else:
                print(prompt, end="", file=sys.stderr, flush=True)
                line = input()
        except EOFError:
            if sys.stdin.isatty():
                raise KeyboardInterrupt from None
            line, self._piped_out = "", True
        if not sys.stdin.isatty():
            say("")
        return (pasted.secret if secret else pasted.unwrapped)(clean(line)) or default or ""


def next_steps(settings: Settings, bots: dict[str, str]) -> list[str]:
    if not (settings.telegram_bot_token or settings.discord_bot_token):
        return [f"Run `{command()} chat` in this folder to talk in the terminal."]
    steps = [f"Run `{command()} run` in this folder, and leave it running."]
    if settings.telegram_bot_token:
        name = bots.get("telegram", "").removeprefix("@")
        steps.append(
            f"Open {f'https://t.me/{name}' if name else 'your Telegram bot'} and press Start."
        )
    if settings.discord_bot_token:
        name = bots.get("discord", "your bot")
        steps.append(f"Add {name} to a Discord server by the link that it prints, and open a DM.")
    if _has_admin(settings):
        return [*steps, "Say hello."]
    return [*steps, "Send the bot the code that `linger run` prints. That makes you its admin."]


def command() -> str:
    """What to type: after `make install`, the command isn't on the PATH."""
    mine, found = Path(sys.argv[0]), shutil.which("linger")
    if mine.stem != "linger" or (found and Path(found).resolve() == mine.resolve()):
        return "linger"
    here = mine.is_relative_to(Path.cwd()) and mine.parent != Path.cwd()
    return shlex.quote(str(mine.relative_to(Path.cwd())) if here else sys.argv[0])


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _has_admin(settings: Settings) -> bool:
    with closing(open_store(settings)) as store, store.session(writes=False) as session:
        return bool(admin_accounts(session, settings))


def _unless_none(answer: str) -> str | None:
    return None if answer.lower() in (NONE, "no", "") else answer


def _trial(answers: Answers) -> Settings:
    try:
        given: dict[str, Any] = UNSET | answers
        return checked(Settings(**given))
    except ValidationError as error:
        raise explain_invalid(error) from None
