"""The file of experiments: what may vary, within which limits, and who gets which variant."""

import hashlib
import re
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from core.files import read_toml
from core.language.patterns import Pattern
from core.routing.route import GUIDANCE_LIMIT, Length, Route, RouteName
from core.safety import replies
from core.values import LingerError, Value

CONTROL = "control"
MOST_VARIANTS, LARGEST_FILE = 4, 100_000
LENGTHS: tuple[Length, ...] = get_args(Length)
_NAME = re.compile(r"[\w-]{1,40}")
_Word = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_HOLDING_ON = Pattern("experiments.holding_on", flags=re.IGNORECASE)


class RouteChange(Value):
    """All that an experiment or a tuning can alter. What is left out stays as the rules set it."""

    model_config = ConfigDict(extra="forbid")

    guidance: Annotated[str, Field(min_length=1, max_length=GUIDANCE_LIMIT)] | None = None
    length: Annotated[Length, _Word] | None = None
    ask: bool | None = None
    advise: bool | None = None
    mirror: bool | None = None

    @field_validator("guidance")
    @classmethod
    def _harmless(cls, text: str | None) -> str | None:
        if text and (_HOLDING_ON.search(text) or replies.farewell_tactic(text, leaving=False)):
            raise ValueError("presses people to stay, which no variant may do")
        if text and (replies.claims_human(text) or replies.is_explicit(text)):
            raise ValueError("is explicit or claims to be human, which no variant may do")
        return text

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


def changed(route: Route, *changes: RouteChange) -> Route:
    """Later changes win. The length ends within a step of the rule's, however many there are."""
    update = {name: value for change in changes for name, value in change.given.items()}
    if "length" in update:
        was, wanted = LENGTHS.index(route.length), LENGTHS.index(update["length"])
        step = 0 if route.length == "long" else (wanted > was) - (wanted < was)  # they asked for it
        update["length"] = LENGTHS[was + step]
    if route.advise:  # The rules only advise someone who has asked for help.
        update.pop("advise", None)
    return route.model_copy(update=update)


class Experiment(Value):
    model_config = ConfigDict(extra="forbid")

    name: str
    route: Annotated[RouteName, _Word]
    days: Annotated[int, Field(ge=1, le=30)] = 3
    variants: Annotated[dict[str, RouteChange], Field(min_length=1, max_length=MOST_VARIANTS)]

    @model_validator(mode="after")
    def _within_limits(self) -> "Experiment":
        for name in (self.name, *self.variants):
            if not _NAME.fullmatch(name):
                raise ValueError(f"{name[:50]!r} must be up to 40 letters, digits, - or _")
        for name, change in self.variants.items():
            if name == CONTROL:
                raise ValueError(f"{CONTROL} is the route as it is, and is always included")
            if not change.given:
                raise ValueError(f"{name} changes nothing")
            if self.route in ("quiet_presence", "calm_deescalation") and (
                change.ask or change.advise
            ):
                raise ValueError(f"{name} can't add a question or advice to {self.route}")
        return self

    @cached_property
    def key(self) -> str:
        """Editing an experiment starts it afresh, so that unlike results are never pooled."""
        variants = sorted((name, sorted(c.given.items())) for name, c in self.variants.items())
        digest = hashlib.sha256(repr((self.route, self.days, variants)).encode()).hexdigest()
        return f"{self.name}:{digest[:10]}"

    @property
    def window(self) -> timedelta:
        return timedelta(days=self.days)

    @property
    def arms(self) -> tuple[str, ...]:
        return CONTROL, *sorted(self.variants)

    def arm_of(self, person_id: int) -> str:
        """The same in every process and after every restart, and unrelated to other experiments."""
        lot = hashlib.sha256(f"{self.key}:{person_id}".encode()).digest()
        return self.arms[int.from_bytes(lot[:8]) % len(self.arms)]

    def label(self, arm: str) -> str:
        return f"{self.name}/{arm}"


def read_experiments(path: Path | None) -> tuple[Experiment, ...]:
    if path is None:
        return ()
    try:
        return parse_experiments(read_toml(path, LARGEST_FILE))
    except LingerError as error:
        cause = str(error)
    except ValueError as error:
        cause = f"{path}: {error}."
    raise LingerError(f"EXPERIMENTS can't be used. {' '.join(cause.split())}")


def parse_experiments(document: dict[str, Any]) -> tuple[Experiment, ...]:
    by_route: dict[str, Experiment] = {}
    for name, table in document.items():
        if not isinstance(table, dict):
            raise ValueError(f"{name[:50]} must be a table, begun with [{name[:50]}]")
        try:
            experiment = Experiment.model_validate({**table, "name": name})
        except ValidationError as error:
            raise ValueError(_explained(name, error)) from None
        if other := by_route.get(experiment.route):
            raise ValueError(f"{other.name} and {name} both vary {other.route}; run one at a time")
        by_route[experiment.route] = experiment
    return tuple(by_route.values())


def _explained(name: str, error: ValidationError) -> str:
    problems = error.errors()
    first = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    place = ".".join(str(part)[:50] for part in (name, *first["loc"]))
    if first["type"] == "extra_forbidden":
        known = RouteChange.model_fields if len(first["loc"]) > 1 else ("route", "days", "variants")
        return f"{place} can't be set; the keys there are {', '.join(known)}"
    if first["type"] == "missing":
        return f"{place} is missing"
    fix = re.sub(r"^(Value error, |Input |String |Dictionary )", "", first["msg"])
    return f"{place}{' ' if first['loc'] else ': '}{fix.removesuffix(' after validation')}"
