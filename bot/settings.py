"""Every setting, read from the environment and then from .env."""

import contextlib
import difflib
import os
import sys
from collections import defaultdict
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, ClassVar, Literal, get_args, get_origin

from pydantic import SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot import env_file, environment, pasted
from core.config import Config, Lower, Section, Url, explain_invalid, setting
from core.delivery.messages import PLATFORMS
from core.features.settings import checked
from core.language.decoding import typed_json
from core.tools.servers import variables_in
from core.values import LingerError

ENV = Path(".env")
_VERBATIM = {"encryption_key"}
_SET_UP_IN = "set-up-in"  # a file in DATA_DIR that names the folder where `linger init` last ran


class Platforms(Section):
    """Platforms"""

    account_pattern: ClassVar[str] = rf"({PLATFORMS}):-?\d+"

    telegram_bot_token: SecretStr | None = setting(None, "Starts Telegram")
    telegram_api_url: Url | None = setting(
        None, "A Bot API server, without `/bot`", shown="Telegram's"
    )
    telegram_webhook_url: Url | None = setting(
        None, "The public address at which to take updates", shown="long polling"
    )
    telegram_webhook_secret: SecretStr | None = setting(None, "Proves that a call is Telegram's")
    telegram_webhook_host: str = setting("127.0.0.1", "Where the webhook listens")
    telegram_webhook_port: int = setting(8443, "Its port", ge=1, le=65535)
    discord_bot_token: SecretStr | None = setting(None, "Starts Discord")
    discord_message_content: bool = setting(
        False, "Ask Discord for the text of server messages that don't mention the bot"
    )

    @field_validator("telegram_bot_token", "discord_bot_token", mode="before")
    @classmethod
    def _as_meant(cls, token: object) -> object:
        return pasted.secret(token) or None if isinstance(token, str) else token

    @model_validator(mode="after")
    def _guarded(self) -> "Platforms":
        if self.telegram_webhook_url and not self.telegram_webhook_secret:
            raise ValueError("TELEGRAM_WEBHOOK_SECRET is missing: a webhook needs one")
        return self


class Watching(Section):
    """Watching it run"""

    health_port: int | None = setting(
        None, "Serves `/health`, `/alive` and `/metrics`", shown="off", ge=1, le=65535
    )
    health_host: str = setting("127.0.0.1", "Where those listen")
    dashboard_port: int | None = setting(
        None, "Makes `linger run` serve the dashboard too", shown="off", ge=1, le=65535
    )
    dashboard_host: str = setting("127.0.0.1", "Where the dashboard listens")
    dashboard_token: SecretStr | None = setting(
        None, "Opens the dashboard", shown="a new one at each start", min_length=16
    )
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Lower] = setting(
        "info", "`debug`, `info`, `warning` or `error`"
    )
    log_json: bool = setting(False, "Log one JSON object a line")


class Settings(BaseSettings, Platforms, Config, Watching):
    model_config = SettingsConfigDict(
        env_file=".env",
        env_ignore_empty=True,
        enable_decoding=False,
        extra="ignore",
        frozen=True,
        hide_input_in_errors=True,
    )

    def __init__(self, **values: Any) -> None:
        super().__init__(_env_file_encoding=env_file.encoding(ENV), **values)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: dict[str, Any]) -> dict[str, Any]:
        typed = {
            name: _meant(name, value, cls.model_fields[name].annotation)
            for name, value in given.items()
            # A key is taken to the letter, as data may be encrypted with it, quotes and all.
            if isinstance(value, str) and value and name in cls.model_fields.keys() - _VERBATIM
        }
        return {name: value for name, value in (given | typed).items() if typed.get(name) != ""}


def _meant(name: str, text: str, annotation: Any) -> Any:
    text, kinds = pasted.unquoted(name.upper(), text), (annotation, *get_args(annotation))
    if text and any(get_origin(kind) is dict for kind in kinds):
        try:
            return typed_json(text)
        except (ValueError, RecursionError):
            raise LingerError(f"Wrong setting: {name.upper()} must be a JSON object.") from None
    if int not in kinds and float not in kinds:
        return text
    if NoneType in kinds and text.lower() in ("none", "off", "no", "unlimited"):
        return None
    return pasted.count(text) if int in kinds else pasted.amount(text, name.rpartition("_")[2])


def load_settings() -> Settings:
    settings = read_settings()
    for hint in filter(None, (left_behind(settings), *doubts())):
        print(f"linger: {hint}", file=sys.stderr)
    return settings


def doubts() -> list[str]:
    """Near misses and repeats. Neither stops the start: other programs' settings may be there."""
    known = {*map(str.upper, Settings.model_fields), *environment.NAMES}
    lines: defaultdict[str, list[str]] = defaultdict(list)
    found = []
    for binding in env_file.read(ENV) if ENV.is_file() else ():
        name, line = (binding.key or "").upper(), str(env_file.line_of(binding))
        if binding.value is not None:
            lines[name].append(line)
        elif any(each in name for each in known):  # What follows the name may be a secret.
            found.append(f"line {line} of {ENV} sets nothing: write NAME=value")
    outside = {name.upper() for name, value in os.environ.items() if value}
    for name in sorted((lines.keys() | outside) - known):
        # The environment is full of strangers, so a name there must be nearer, and be needed.
        among, nearness = (known, 0.8) if name in lines else (known - outside - set(lines), 0.86)
        for meant in difflib.get_close_matches(name, among, 1, nearness):
            found.append(f"{name} isn't a setting, but {meant} is")
    return found + [
        f"{name} is set on lines {' and '.join(places)} of {ENV}, and only the last counts"
        + (": list every id on one line, with commas" if name in ("ADMINS", "ALLOW") else "")
        for name, places in lines.items()
        if name in known and len(places) > 1
    ]


def note_folder(settings: Settings) -> None:
    with contextlib.suppress(OSError):  # It is only for a hint.
        (settings.data_dir / _SET_UP_IN).write_bytes(bytes(Path.cwd()))


def left_behind(settings: Settings) -> str | None:
    """Says so, if this data was set up with a .env in another folder and nothing stands in for it.

    That file isn't read from here: nobody should start a bot with a token that they can't see.
    """
    if ENV.exists() or settings.telegram_bot_token or settings.discord_bot_token:
        return None
    with contextlib.suppress(OSError, ValueError):
        folder = Path(os.fsdecode((settings.data_dir / _SET_UP_IN).read_bytes()))
        if (folder / ENV).is_file():
            return f"There is no .env here. To use your settings, run Linger in {folder}."
    return None


def prepare_environment() -> None:
    """Give libraries their part of .env. It comes before any connection or download."""
    written = env_file.values(ENV) if ENV.is_file() else {}
    given = {
        name.upper(): value for name, value in (*written.items(), *os.environ.items()) if value
    }
    tools = pasted.unquoted("MCP_SERVERS", given.get("MCP_SERVERS", ""))
    is_file = os.path.isfile(os.path.expanduser(tools))  # noqa: PTH111, PTH113 - These never raise.
    wanted = variables_in(Path(tools)) if is_file else set()
    environment.pass_on(written, wanted)


def read_settings() -> Settings:
    prepare_environment()
    try:
        return checked(Settings())
    except ValidationError as error:
        raise explain_invalid(error) from None
