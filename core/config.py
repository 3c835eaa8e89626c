"""The settings that the core reads. Each is declared once, here; bot.settings adds the rest."""

import re
from dataclasses import dataclass, field, replace
from datetime import time
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import tzlocal
from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)

from core.files import expanded
from core.language.regions import parse_region
from core.language.zones import parse_zone
from core.values import LingerError

OPENAI = "https://api.openai.com/v1"
GENEROUS_CAP = 3_000_000  # tokens a day: hundreds of turns, even with long prompts


def _url(value: str) -> str:
    parts = urlsplit(value.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an address that starts with http:// or https://")
    return value.strip().rstrip("/")


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Url = Annotated[str, AfterValidator(_url)]
Lower = BeforeValidator(_lower)


def setting(default: Any, meaning: str, *, shown: str | None = None, **limits: Any) -> Any:
    """``shown`` is how the manual words a default that isn't a plain value."""
    given = {"default_factory": default} if callable(default) else {"default": default}
    return Field(**given, description=meaning, json_schema_extra={"shown": shown}, **limits)


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False
    )


class Access(Section):
    """Who may talk to it"""

    account_pattern: ClassVar[str] = r"[a-z]+:\S+"  # A program narrows this to its own platforms.

    admins: str = setting(
        "",
        "Admins, as `telegram:ID,discord:ID`",
        shown="whoever sends the one-time code printed at start",
    )
    allow: str = setting(
        "",
        "Who may chat: people, groups, servers, channels or roles, as in `ADMINS`, or `everyone`",
        shown="admins, and those they invite",
    )
    messages_per_minute: float = setting(
        30,
        "Turns a minute for one person, after a burst of twice as many. Messages beyond it wait, "
        "and are answered together",
        gt=0,
    )

    @field_validator("admins", "allow")
    @classmethod
    def _accounts(cls, value: str, info: Any) -> str:
        entries = value.lower().replace(",", " ").split()
        for entry in entries:
            everyone = (entry, info.field_name) == ("everyone", "allow")
            if not (everyone or re.fullmatch(cls.account_pattern, entry)):
                also = ", or everyone" if info.field_name == "allow" else ""
                raise ValueError(f"must list ids such as telegram:12345,discord:67890{also}")
        return ",".join(entries)


@dataclass(frozen=True)
class NamedModel:
    url: str
    model: str
    key: str = field(default="", repr=False)
    extra_body: dict[str, Any] = field(default_factory=dict)


def _fallbacks(value: SecretStr | None) -> list[NamedModel]:
    listed = value.get_secret_value() if value else ""
    entries = [entry.split() for entry in listed.split(",") if entry.strip()]
    if any(len(entry) not in (2, 3) for entry in entries):
        raise ValueError("must list endpoints as URL MODEL KEY, separated by commas")
    return [NamedModel(_url(url), model, "".join(key)) for url, model, *key in entries]


class ChatModels(Section):
    """The model that writes"""

    openai_base_url: Url | None = setting(
        None, "Any OpenAI-compatible endpoint", shown="OpenAI's, if `OPENAI_MODEL` is set"
    )
    openai_api_key: SecretStr | None = setting(None, "Its key")
    openai_model: str | None = setting(None, "The model's name there", shown="the embedded model")
    openai_extra_body: dict[str, Any] | None = setting(
        None, 'JSON added to each request to it, such as `{"enable_thinking": false}`'
    )
    fallback_models: SecretStr | None = setting(
        None, "Endpoints to try next, in order, as `URL MODEL KEY,URL MODEL` (the key is optional)"
    )
    quick_model: SecretStr | None = setting(
        None,
        "A cheaper, quicker model for reading and background work: its name at the same endpoint, "
        "or `URL MODEL KEY`",
        shown="the one that writes",
    )
    local_model: str | None = setting(
        None,
        "The embedded model: a hub name, a file, or `none` for the persona's own lines",
        shown="the first of a short list that can be had",
    )
    model_tools: bool = setting(
        True, "Let a model that supports tools correct the person's emotion and add to the ledger"
    )
    reply_seconds: float = setting(
        30,
        "Time limit of one reply. The embedded model has eight times this, and an endpoint that "
        "proves slow up to four times",
        gt=0,
    )
    daily_tokens: int | None = setting(
        None, "Hard cap on tokens per UTC day, background calls included", shown="none", gt=0
    )
    daily_tokens_per_person: int | None = setting(
        None,
        "The same for each person, their turns in groups included. `none` lifts it",
        shown=f"{GENEROUS_CAP:,} if `ALLOW` is `everyone`, otherwise none",
        gt=0,
    )
    daily_tokens_per_server: int | None = setting(
        None, "The same for each Discord server or Telegram group", shown="none", gt=0
    )
    early_reply: bool = setting(
        True, "Start the reply beside the reading. `false` saves tokens and doubles the wait"
    )

    @field_validator("fallback_models")
    @classmethod
    def _endpoints(cls, value: SecretStr | None) -> SecretStr | None:
        _fallbacks(value)
        return value

    @field_validator("quick_model")
    @classmethod
    def _one_endpoint(cls, value: SecretStr | None) -> SecretStr | None:
        if value and (words := value.get_secret_value().split()):
            if (len(words) > 1 or "://" in words[0]) and len(_fallbacks(value)) > 1:
                raise ValueError("must name one model")
            return value
        return None

    @model_validator(mode="after")
    def _named(self) -> "ChatModels":
        if self.quick_model and not self.openai_model:
            raise ValueError("QUICK_MODEL needs OPENAI_MODEL, the model that writes")
        if self.openai_base_url and not self.openai_model:
            raise ValueError("OPENAI_MODEL is missing: name the model to use at OPENAI_BASE_URL")
        if self.openai_model and not (self.openai_base_url or self.openai_api_key):
            raise ValueError("OPENAI_MODEL needs OPENAI_BASE_URL, or OPENAI_API_KEY for OpenAI")
        return self


def named_models(config: ChatModels) -> list[NamedModel]:
    """The endpoints that the settings name, in the order in which they are tried."""
    fallbacks = _fallbacks(config.fallback_models)
    if not config.openai_model:
        return fallbacks
    key = config.openai_api_key.get_secret_value() if config.openai_api_key else ""
    url, extra = config.openai_base_url or OPENAI, config.openai_extra_body or {}
    return [NamedModel(url, config.openai_model, key, extra), *fallbacks]


def quick_model(config: ChatModels) -> NamedModel | None:
    if not config.quick_model:
        return None
    name, *more = config.quick_model.get_secret_value().split()
    if more:
        return _fallbacks(config.quick_model)[0]
    return replace(named_models(config)[0], model=name)


class ReaderSettings(Section):
    """Reading people"""

    reader: Annotated[Literal["auto", "model", "local"], Lower] = setting(
        "auto", "`auto`, `model` or `local`. `auto` is local with the embedded model"
    )
    reader_seconds: float = setting(
        4,
        "Time limit of one call of the model reader. One that proves slow gets up to 15 times this",
        gt=0,
    )
    reader_stepwise: bool = setting(False, "One call each for safety, intent and emotion")
    encoder: str | None = setting(
        None,
        "The encoder behind the fitted reader and recall: a folder that holds it, or `none`",
        shown="downloaded on first use",
    )
    min_confidence: float = setting(0.5, "A less sure emotion reads as neutral", ge=0, le=1)
    arc_half_life_minutes: float = setting(
        30, "How fast the person's emotion fades", ge=0.01, le=1_000_000
    )
    arc_floor: float = setting(0.15, "The intensity under which it is neutral again", ge=0, le=1)
    arc_margin: float = setting(0.15, "How much stronger a new emotion must be", ge=0, le=1)
    arc_changes: int = setting(20, "How many of its changes are kept", ge=1, le=200)
    arc_hints: bool = setting(True, "Point out a sudden shift in the prompt")


def _machine_zone() -> str:
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError, OSError):
        return "UTC"


class Companionship(Section):
    """The companion"""

    persona: str | None = setting(
        None, "A built-in or imported name, or a file", shown="the built-in one"
    )
    timezone: str = setting(
        _machine_zone, "For people who haven't set their own", shown="the machine's zone"
    )
    region: str | None = setting(
        None, "Whose crisis lines to give to people who haven't set their own, such as `GB`"
    )
    quiet_hours: str = setting("22:00-09:00", "No check-ins then, unless a person sets their own")
    checkin_idle_hours: float = setting(
        6, "How long a chat is idle before a check-in", gt=0, le=10_000
    )
    checkins_per_day: int = setting(2, "The most check-ins for one person in a day", ge=0)
    human_takeover: bool = setting(False, "Offer a human, and alert admins to a crisis")

    @field_validator("timezone")
    @classmethod
    def _zone(cls, value: str) -> str:
        if zone := parse_zone(value):
            return zone
        raise ValueError("must be a time zone such as Europe/London or Asia/Shanghai")

    @field_validator("region")
    @classmethod
    def _region(cls, value: str | None) -> str | None:
        if value is None or (value := parse_region(value)):
            return value
        raise ValueError("must be a country's two-letter code, such as US, GB or CN")

    @field_validator("quiet_hours")
    @classmethod
    def _hours(cls, value: str) -> str:
        try:
            start, end = (time.fromisoformat(part.strip().zfill(5)) for part in value.split("-"))
        except ValueError:
            raise ValueError("must be two times, such as 22:00-09:00") from None
        return f"{start:%H:%M}-{end:%H:%M}"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


class VoiceSettings(Section):
    """Voice"""

    hearing_model: str = setting(
        "",
        "What transcribes: a Whisper hub name or folder, its name at `AUDIO_BASE_URL`, or `none`",
        shown="`openai/whisper-small`",
    )
    voice: str = setting(
        "",
        "What speaks: Piper voice names or files, one a language; `model:voice` at "
        "`AUDIO_BASE_URL`; or `none`",
        shown="`en_US-ljspeech-medium`",
    )
    audio_base_url: Url | None = setting(
        None, "An OpenAI-compatible endpoint that hears and speaks in place of the local models"
    )
    audio_api_key: SecretStr | None = setting(None, "Its key")


def _tools_file(path: Path) -> Path:
    if "{" in str(path):
        raise ValueError("must name a file that holds the JSON, such as mcp.json")
    return expanded(path).absolute()


class ToolSettings(Section):
    """Looking things up"""

    mcp_servers: Annotated[Path, AfterValidator(_tools_file)] | None = setting(
        None, "A file of MCP servers whose tools the writer may use", shown="no tools"
    )
    look_up_seconds: float = setting(
        20, "How long one reply may wait for tools, all told", gt=0, le=120
    )


class Storage(Section):
    """Data"""

    data_dir: Annotated[Path, AfterValidator(lambda path: expanded(path).absolute())] = setting(
        lambda: user_data_path("linger"), "Where data lives", shown="the user's data folder"
    )
    database_url: SecretStr | None = setting(
        None, "`postgresql://…` or `sqlite:///…`", shown="SQLite in `DATA_DIR`"
    )
    encryption_key_file: (
        Annotated[Path, AfterValidator(lambda path: expanded(path).absolute())] | None
    ) = setting(
        None,
        "Holds the key to the data. A new install makes it",
        shown="in `~/.config/linger` after `linger init`, else `DATA_DIR/encryption.key`",
    )
    encryption_key: SecretStr | None = setting(None, "The key itself, in place of that file")


class Pace(Section):
    """Load"""

    sends_per_second: float | None = setting(
        None, "Overall sending pace on each platform", shown="85% of the platform's limit", gt=0
    )
    concurrent_turns: int = setting(200, "Turns that one process works on at once", ge=1)


class AnalyticsSettings(Section):
    """Dashboard and experiments"""

    dashboard_text: bool = setting(
        False, "Show people's words in the dashboard, `/why` and `/ledger`; `/privacy` says so"
    )
    experiments: Path | None = setting(None, "A file of experiments")
    auto_tune: bool = setting(False, "Apply what experiments find, within stated bounds")
    token_prices: str | None = setting(
        None,
        "What a million input and output tokens cost, as `0.15,0.60`",
        pattern=r"^\s*\d+(\.\d+)?\s*,\s*\d+(\.\d+)?\s*$",
    )

    def cost(self, input_tokens: float, output_tokens: float) -> float | None:
        if not self.token_prices:
            return None
        reading, writing = map(float, self.token_prices.split(","))
        return (reading * input_tokens + writing * output_tokens) / 1e6


class Config(
    Access,
    ChatModels,
    ReaderSettings,
    Companionship,
    VoiceSettings,
    ToolSettings,
    Storage,
    Pace,
    AnalyticsSettings,
):
    @model_validator(mode="before")
    @classmethod
    def _cap_strangers(cls, given: dict[str, Any]) -> dict[str, Any]:
        open_to_all = "everyone" in re.split(r"[\s,]+", str(given.get("allow")).lower())
        return {"daily_tokens_per_person": GENEROUS_CAP, **given} if open_to_all else given


def explain_invalid(error: ValidationError) -> LingerError:
    """The first wrong setting, by name and with its fix. Its value may be a secret."""
    first = error.errors()[0]
    fix = first["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if first["type"] == "extra_forbidden":
        fix = "isn't a setting"
    name = f"{str(first['loc'][0]).upper()} " if first["loc"] else ""
    return LingerError(f"Wrong setting: {name}{fix}.")
