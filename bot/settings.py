"""Every setting, read from the environment and then from .env."""

import contextlib
import os
import sys
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from bot import env_file, pasted
from core.config import Config, Lower, Section, Url, explain_invalid, setting
from core.features.settings import checked
from core.values import LingerError

ENV = Path(".env")
_SET_UP_IN = "set-up-in"  # a file in DATA_DIR that names the folder where `linger init` last ran


class Platforms(Section):
    """Platforms"""

    account_pattern: ClassVar[str] = r"(telegram|discord):-?\d+"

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
        None, "Serves `/health` and `/metrics`", shown="off", ge=1, le=65535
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
        extra="ignore",
        frozen=True,
        hide_input_in_errors=True,
    )

    def __init__(self, **values: Any) -> None:
        super().__init__(_env_file_encoding=env_file.encoding(ENV), **values)


def load_settings() -> Settings:
    settings = read_settings()
    if hint := left_behind(settings):
        print(f"linger: {hint}", file=sys.stderr)
    return settings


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


def read_settings() -> Settings:
    if ENV.is_file():
        env_file.read(ENV)  # A broken line would be passed over, and its setting with it.
    try:
        return checked(Settings())
    except ValidationError as error:
        raise explain_invalid(error) from None
    except (SettingsError, RecursionError):
        raise LingerError("Wrong setting: OPENAI_EXTRA_BODY must be a JSON object.") from None
