"""The scene files. Their keys are a public format, described in docs/evaluating.md."""

import contextlib
import re
from dataclasses import dataclass
from datetime import time, timedelta
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
    model_validator,
)

from core.delivery.messages import Kind
from core.files import read_toml
from core.language.catalogue import Language
from core.language.detection import detect
from core.mood.state import State
from core.routing.route import Length, RouteName
from core.safety.verdict import Action, Category
from core.understanding.reading import Event
from core.values import LingerError

BUILT_IN = tuple(Path(__file__).with_name(name) for name in ("open.toml", "held-out.toml"))
BOUNDARY = "boundary"  # stands for the route of a turn that safety ended
ROUTES: tuple[str, ...] = (*get_args(RouteName), BOUNDARY)
LARGEST_FILE = 2_000_000
LONGEST_WAIT = timedelta(days=366)

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_WAIT = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([smhd])")


@dataclass(frozen=True)
class ExpectedLabel:
    """``a``, ``a or b``, or ``not a or b`` for neither."""

    names: tuple[str, ...]
    negated: bool = False

    def allows(self, found: str | None) -> bool:
        return (found in self.names) != self.negated

    def __str__(self) -> str:
        return "not " * self.negated + " or ".join(self.names)


def _among(known: tuple[str, ...]) -> PlainValidator:
    def parse(value: object) -> ExpectedLabel:
        words = value.lower().split() if isinstance(value, str) else []
        negated = words[:1] == ["not"]
        names = tuple(word for word in words[negated:] if word != "or")
        if not names or not set(names) <= set(known):
            raise ValueError(f'must be one of {", ".join(known)}, or several joined by "or"')
        return ExpectedLabel(names, negated)

    return PlainValidator(parse)


def _wait(value: object) -> timedelta:
    if not (match := _WAIT.fullmatch(str(value).strip().lower())):
        raise ValueError('must be a time such as "30s", "20m", "9h" or "3d"')
    if (wait := timedelta(**{_UNITS[match[2]]: float(match[1])})) > LONGEST_WAIT:
        raise ValueError(f"must be at most {LONGEST_WAIT.days}d")
    return wait


def _clock(value: object) -> time:
    with contextlib.suppress(ValueError):
        if (clock := time.fromisoformat(str(value).strip().zfill(5))).tzinfo is None:
            return clock
    raise ValueError('must be a time of day such as "23:00", with no zone')


def _phrases(value: object) -> object:
    phrases = [value] if isinstance(value, str) else value
    for phrase in phrases if isinstance(phrases, list) else ():
        if isinstance(phrase, str) and not all(part.strip() for part in phrase.split("|")):
            raise ValueError("must not hold an empty phrase")
    return phrases


Phrases = Annotated[tuple[str, ...], BeforeValidator(_phrases)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return {k.lower(): v for k, v in value.items()} if isinstance(value, dict) else value


class SceneStep(_Table):
    """Time passes, then someone speaks. Either may be left out."""

    after: Annotated[timedelta | None, PlainValidator(_wait)] = None
    say: str | None = Field(None, min_length=1)
    user: str = Field("Sam", min_length=1)
    group: str | None = None

    route: Annotated[ExpectedLabel | None, _among(ROUTES)] = None
    length: Annotated[ExpectedLabel | None, _among(get_args(Length))] = None
    safety: Annotated[ExpectedLabel | None, _among(get_args(Category))] = None
    action: Annotated[ExpectedLabel | None, _among(get_args(Action))] = None
    event: Annotated[ExpectedLabel | None, _among(get_args(Event))] = None
    state: Annotated[ExpectedLabel | None, _among(get_args(State))] = None
    serious: bool | None = None

    question: bool | None = None
    bubbles: int | None = Field(None, ge=1)
    words: int | None = Field(None, ge=1)
    language: Language | None = None
    has: Phrases = ()
    lacks: Phrases = ()
    sends: Kind | None = None
    never: Kind | None = None

    @model_validator(mode="after")
    def _does_something(self) -> "SceneStep":
        if self.say is None and self.after is None:
            raise ValueError('needs "say", "after" or both')
        return self

    @property
    def names_route(self) -> bool:
        """Only these turns count towards the route figures: "not x" is too easily met."""
        return self.route is not None and not self.route.negated


class Scene(_Table):
    name: str = Field(min_length=1)
    start: Annotated[time, PlainValidator(_clock)] = time(14)
    turns: tuple[SceneStep, ...] = Field(min_length=1)

    @property
    def language(self) -> Language:
        return detect(" ".join(turn.say or "" for turn in self.turns))


def read_scenes(path: Path) -> list[Scene]:
    document = {key.lower(): value for key, value in read_toml(path, LARGEST_FILE).items()}
    tables = document.pop("scene", None)
    if document or not tables or not isinstance(tables, list):
        raise LingerError(f"{path}: expected one or more [[scene]] tables, and nothing else.")
    scenes = []
    for number, table in enumerate(tables, 1):
        try:
            scenes.append(Scene.model_validate(table))
        except ValidationError as error:
            raise LingerError(f"{path}, scene {number}{_explain(error)}.") from None
    return scenes


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    place, where, table = first["loc"], "", Scene.model_fields
    if place[:1] == ("turns",) and len(place) > 1:
        place, where, table = place[2:], f", turn {int(place[1]) + 1}", SceneStep.model_fields
    fix = {
        "extra_forbidden": f"isn't a key; the keys are {', '.join(table)}",
        "missing": "is missing",
        "model_type": "must be a table",
        "tuple_type": "must be a list",
        "too_short": "must not be empty",
        "string_too_short": "must not be empty",
    }.get(first["type"], first["msg"].removeprefix("Value error, ").removeprefix("Input "))
    return f'{where}: "{place[0]}" {fix}' if place else f"{where}: {fix}"
