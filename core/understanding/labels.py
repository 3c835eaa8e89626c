"""The shapes in which the model reader answers, and how they become parts of a reading."""

from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)

from core.safety.verdict import CRISIS, Action, Category, Concern, Emergency, Hazard, Level, Verdict
from core.understanding import reading
from core.understanding.quotes import holds
from core.understanding.reading import Emotion, Intent, Reading, Request
from core.values import clamp

# A model this unsure hasn't read the message at all, which differs from finding it neutral.
NO_OPINION = 0.1
MOST_REQUESTS, LONGEST_TAG = 12, 35
NO_SUCH_NUMBER = 0


def _share(value: float) -> float:
    """Models give 85 for 0.85, and now and then 1.2."""
    return clamp(value / 100 if value > 10 else value) if value == value else 0.0


Share = Annotated[float, AfterValidator(_share)]


class _Labels(BaseModel):
    """Where no schema is enforced, one stray label mustn't cost the rest, least of all a crisis."""

    @model_validator(mode="wrap")
    @classmethod
    def _forgiving(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(data)
        except ValidationError as error:
            if not isinstance(data, dict):
                raise
            respelt = data | {name: _respelt(data.get(name)) for name in _wrong(error)}
        try:
            return validate(respelt)
        except ValidationError as error:
            dropped = _wrong(error) - {"safety"}  # An unreadable verdict is worth another try.
            kept = {name: value for name, value in respelt.items() if name not in dropped}
        return validate(cls._implied(kept) | kept)

    @classmethod
    def _implied(cls, readable: dict[str, Any]) -> dict[str, Any]:
        """What stands in for required fields that can't be read."""
        return {}

    def gives(self, field: str) -> bool:
        return field in self.model_fields_set


def _wrong(error: ValidationError) -> set[Any]:
    return {each["loc"][0] for each in error.errors() if each["loc"]}


def _respelt(value: Any) -> Any:
    return "_".join(value.lower().replace("-", " ").split()) if isinstance(value, str) else value


class SafetyLabels(_Labels):
    level: Level
    category: Category
    action: Action
    about_other: bool = False
    imminent: bool = False
    says_minor: bool = False
    asks_if_ai: bool = False
    emergency: Emergency | None = None
    hazard: Hazard | None = None
    concern: Concern | None = None
    in_story: bool = False
    says_no: bool = False

    @classmethod
    def _implied(cls, readable: dict[str, Any]) -> dict[str, Any]:
        if readable.get("emergency"):
            return {"level": "high", "category": "medical", "action": "soft_boundary"}
        called = readable.get("level") == "crisis" or readable.get("action") == "crisis_support"
        return dict(CRISIS) if called else {}

    def value(self) -> Verdict:
        return Verdict(**self.model_dump(exclude={"says_no"}), rule="model", source="model")


class IntentLabels(_Labels):
    primary: reading.IntentName
    need: reading.Need = "chat"
    action: reading.IntentAction = "continue_topic"
    expects_question: bool = False
    confidence: Share

    def value(self) -> Intent:
        return Intent(**self.model_dump(include=set(IntentLabels.model_fields)), source="model")


class EmotionLabels(_Labels):
    cue: str = ""
    primary: reading.EmotionName
    secondary: tuple[str, ...] = ()
    intensity: Share
    confidence: Share
    valence: reading.Valence
    arousal: reading.Arousal = "medium"
    needs_comfort: bool = False
    needs_deescalation: bool = False
    needs_clarification: bool = False
    tone: reading.Tone = "warm"

    def value(self) -> Emotion:
        return Emotion(**dict(self), source="model")


def _words(value: Any) -> str | None:
    """Whatever isn't null is kept, so that the request's own check can refuse it."""
    text = "" if value is None else str(value).strip()
    return None if text.lower() in ("", "null") else text


def _number(value: Any) -> int | None:
    """One that can't be read names nothing. It isn't null, which would leave the choice to code."""
    if (text := _words(value)) is None:
        return None
    digits = text.removeprefix("#").removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 10 else NO_SUCH_NUMBER


Words = Annotated[str | None, BeforeValidator(_words)]


class RequestLabels(_Labels):
    do: reading.RequestName
    quote: str = ""
    text: Words = None
    number: Annotated[int | None, BeforeValidator(_number)] = None
    at: Words = None
    zone: Words = None
    repeat: Words = None
    kind: reading.RequestKind | None = None


def _each_readable(value: Any) -> Any:
    """One request of an unknown kind doesn't cost the others."""
    if not isinstance(value, list):
        return value
    kept = []
    for each in value[:MOST_REQUESTS]:
        with suppress(ValidationError):
            kept.append(RequestLabels.model_validate(each))
    return kept


class WantLabels(_Labels):
    language: str = ""
    size: reading.Size = "chat"
    reaction: reading.Reaction = "none"
    for_others: bool = False
    requests: Annotated[list[RequestLabels], BeforeValidator(_each_readable)] = []

    def _wanted(self, intent: IntentLabels, local: Reading) -> dict[str, Any]:
        """The fields that the model gave. An empty list of requests is an answer too."""
        found: dict[str, Any] = {}
        if intent.confidence >= NO_OPINION:
            found["intent"] = intent.value()
        if 0 < len(self.language) <= LONGEST_TAG:
            found["language"] = self.language
        for name in filter(self.gives, ("size", "reaction", "for_others")):
            found[name] = getattr(self, name)
        if self.gives("requests"):
            found["requests"] = tuple(_request(each, local) for each in self.requests)
        return found


def _request(labels: RequestLabels, local: Reading) -> Request:
    """Where the model's answer has no such key as ``kind``, the local reader's stands in."""
    request = Request(**dict(labels))
    alike = [each for each in local.requests if each.do == request.do]
    alike = [e for e in alike if holds(request.quote, e.quote) or holds(e.quote, request.quote)]
    if request.at is None and len(alike) == 1 and alike[0].choices:
        # Both find the time unclear. The rules know between what, which makes a better question.
        unclear = {name: getattr(alike[0], name) for name in ("doubt", "choices", "parts")}
        return request.model_copy(update=unclear)
    alike = [each for each in alike if each.kind]
    if labels.gives("kind") or len(alike) != 1:
        return request
    # For these the local text is the bare name or subject, as its kind requires.
    text = alike[0].text if alike[0].kind in reading.WISHES_WITH_A_VALUE else request.text
    return request.model_copy(update={"kind": alike[0].kind, "text": text})


class IntentStep(WantLabels, IntentLabels):
    def wants(self, local: Reading) -> dict[str, Any]:
        return self._wanted(self, local)


class FeelingLabels(_Labels):
    emotion: EmotionLabels = EmotionLabels(
        primary="neutral", intensity=0, confidence=0, valence="neutral"
    )
    event: reading.Event = "neutral"
    asks_mood: bool = False

    def feels(self) -> dict[str, Any]:
        if self.emotion.confidence < NO_OPINION:
            return {}
        given = {name: getattr(self, name) for name in ("event", "asks_mood") if self.gives(name)}
        return {"emotion": self.emotion.value(), **given}


_CALM = SafetyLabels(level="safe", category="none", action="allow")


class _FirstLabels(_Labels):
    safety: SafetyLabels = _CALM
    intent: IntentLabels = IntentLabels(primary="unclear", confidence=0)


# The last base's fields come first in the schema, and so does safety in an answer that is cut off.
class WholeReading(WantLabels, FeelingLabels, _FirstLabels):
    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.model_fields_set & {"safety", "intent", "emotion", "requests"}:
            raise ValueError("it holds no part of a reading")
        return self

    @property
    def has_opinion(self) -> bool:
        return max(self.intent.confidence, self.emotion.confidence) >= NO_OPINION

    @property
    def stands_alone(self) -> bool:
        """It is whole, sure and calm, and asks for nothing, so no local reading would add to it."""
        whole = self.model_fields_set == WholeReading.model_fields.keys()
        sure = min(self.intent.confidence, self.emotion.confidence) >= NO_OPINION
        return whole and sure and not self.requests and dict(self.safety) == dict(_CALM)

    def wants(self, local: Reading) -> dict[str, Any]:
        return self._wanted(self.intent, local)
