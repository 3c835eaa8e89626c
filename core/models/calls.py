"""A call to a chat model, its answer, and the ways in which it fails."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic_core import PydanticSerializationError, to_json

from core.language.catalogue import Language
from core.models import servers
from core.values import Value

ChatMessage = dict[str, Any]  # as in the Chat Completions API: a role and its content
Purpose = Literal["reply", "reading", "background"]  # QUICK_MODEL takes all but replies
PICTURE_TOKENS = 1500
# What reading a body raises when it isn't of the expected shape.
MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True)
class ModelCall:
    messages: Sequence[ChatMessage]
    max_tokens: int
    seconds: float  # for each attempt, or more from an endpoint that is known to be slow
    temperature: float | None = None
    language: Language | None = None  # endpoints that can't speak it are passed over
    embedded: bool = True  # whether the embedded model may take it
    retry: bool = True
    purpose: Purpose = "reply"
    patient: bool = True  # False holds even a slow endpoint to ``seconds``
    labels: bool = False  # it asks for an object, and not for words
    options: Mapping[str, Any] = field(default_factory=dict)  # more of the request, such as tools
    # Sees the text so far as it is written, and stops the model by returning False.
    watch: Callable[[str], bool] | None = None

    @cached_property
    def input_tokens(self) -> int:
        """A generous estimate, for reserving against the cap."""
        total = estimate_tokens(encode(self.options).decode()) if self.options else 0
        for message in self.messages:
            content = message["content"]
            for part in [{"text": content}] if isinstance(content, str) else content:
                total += 8 + (estimate_tokens(part["text"]) if "text" in part else PICTURE_TOKENS)
        return total

    @property
    def has_history(self) -> bool:
        """Whether an old exchange follows the system message, and could be left out."""
        return len(self.messages) > 3 and self.messages[3]["role"] == "user"

    @property
    def has_picture(self) -> bool:
        return any(not isinstance(message["content"], str) for message in self.messages)

    def without_system(self) -> Sequence[ChatMessage]:
        """The messages, with the system's words at the head of the user's first."""
        if self.messages[0]["role"] != "system":
            return self.messages
        system, first, *rest = self.messages
        return [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]


def encode(value: Any) -> bytes:
    try:
        return to_json(value)
    except PydanticSerializationError:  # Half of an emoji, which llama.cpp would fail on.
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def estimate_tokens(text: str) -> int:
    """Three ASCII characters a token, and a token and a third for a Chinese one."""
    return len(text) // 3 + (len(text.encode(errors="replace")) - len(text)) // 2


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]
    # Some providers refuse a call that comes back without what they attached to it.
    id: str = field(default="", compare=False)
    attached: Mapping[str, Any] = field(default_factory=dict, compare=False)
    attached_to_message: Mapping[str, Any] = field(default_factory=dict, compare=False)


def exchange(
    call: ModelCall, asked: Sequence[ToolCall], results: Sequence[str]
) -> list[ChatMessage]:
    """The messages that follow ``call``'s: the tool calls of its answer, and their results."""
    calls, answers = [], []
    for number, (each, result) in enumerate(zip(asked, results, strict=True)):
        name = (
            each.id or f"call{len(call.messages):03}{number:02}"
        )  # Mistral wants nine characters.
        function = {"name": each.name, "arguments": json.dumps(each.arguments, ensure_ascii=False)}
        calls.append({**each.attached, "id": name, "type": "function", "function": function})
        answers.append({"role": "tool", "tool_call_id": name, "content": result})
    said = {**asked[0].attached_to_message, "role": "assistant", "content": "", "tool_calls": calls}
    return [said, *answers]


@dataclass
class Written:
    """A completion as the server gave it, or as much of it as has come."""

    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    finish: str = ""  # the server's reason, or "enough" if it was stopped from here
    refused: bool = False
    reasoned: bool = False
    server: servers.Server = servers.UNKNOWN
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0


@dataclass(frozen=True)
class Answer:
    text: str
    cut_off: bool = False
    tool_calls: tuple[ToolCall, ...] = ()
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    starved: bool = False  # reasoning may have used up its allowance
    failure: "ModelDown | None" = None  # why it can't be used, though it is charged for


class ModelError(Exception):
    """No usable answer. The reason holds no secret and none of the conversation."""


class NoModel(ModelError):
    """None is set up, or loaded yet, that can take this call."""


class CapReached(ModelError):
    """Today's tokens are spent, overall or for this person."""


class ModelDown(ModelError):
    def __init__(self, reason: str, *, passing: bool = True, after: float | None = None) -> None:
        super().__init__(reason)
        self.passing = passing  # worth another try at once
        self.after = after


class ModelSlow(ModelDown):
    """It ran out of time, and may still charge for the call."""


class ModelRefused(ModelDown):
    """The endpoint is up, and won't take this request: a picture, a format, a subject."""

    def __init__(self, reason: str, complaint: str = "") -> None:
        super().__init__(reason, passing=False)
        self.complaint = complaint  # the endpoint's own words: never logged or shown


class BadAnswer(ModelRefused):
    """The model answered, but not in the shape that was asked for."""


class ModelDeclined(ModelRefused):
    """It won't take these words, for their subject or length, however they are asked about."""


class ModelFiltered(ModelDeclined):
    """Something in the prompt, or in the answer to it, is against the provider's rules."""

    @property
    def names_self_harm(self) -> bool:
        return bool(servers.FILTERED_AS_SELF_HARM.search(self.complaint))


class Usage(Value):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
