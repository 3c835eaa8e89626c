"""One request through langchain-openai's chat model. Importing this takes about a second."""

import asyncio
import contextlib
import contextvars
import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import httpx2
import openai
from langchain_openai import ChatOpenAI

from core.models import servers
from core.models.calls import MISSHAPEN, ModelDown, ToolCall, Written, encode
from core.models.http import OBSERVER, HttpClient, Observer
from core.models.tracing import keep_prompts_private

UNLISTED_TOKENS = 16  # that a total can hold for other reasons than hidden reasoning

_REASONING = ("reasoning_details", "reasoning_content", "extra_content")


class ChatClient:
    def __init__(self, http: HttpClient, model: str) -> None:
        keep_prompts_private()
        self._model = ChatOpenAI(
            model=model,
            base_url=http.base_url,
            api_key=_no_key,
            http_async_client=httpx2.AsyncClient(transport=http, trust_env=False),
            use_responses_api=False,
            cache=False,
            # The caller retries, and sets each call's time limit.
            max_retries=0,
            stream_chunk_timeout=None,
        )

    async def write(
        self, request: Mapping[str, Any], watch: Callable[[str], bool] | None
    ) -> Written:
        """With ``watch`` the answer is streamed, until it ends or ``watch`` returns False."""
        # In an empty context, a call from a graph's node inherits no streaming and no tracing.
        return await asyncio.create_task(self._write(request, watch), context=contextvars.Context())

    async def _write(
        self, request: Mapping[str, Any], watch: Callable[[str], bool] | None
    ) -> Written:
        written = Written()
        see = partial(_note, written)
        OBSERVER.set(Observer(see, lambda: written.finish == "enough", streamed=bool(watch)))
        # The request goes as extra_body, where nothing is renamed or dropped, such as what a
        # provider attached to a tool call. Its messages replace the one that is given here, which
        # spares the libraries converting a whole history three times over.
        messages, body = request["messages"][-1:], dict(request)
        try:
            if watch:
                async for chunk in self._model.astream(messages, extra_body=body):
                    written.text += chunk.text
                    if chunk.text and not watch(written.text):
                        written.finish = "enough"
            else:
                message = await self._model.ainvoke(messages, extra_body=body)
                written.text, written.finish = str(message.text), written.finish or "stop"
        except UnicodeEncodeError:  # Half of an emoji, which the SDK can't send. This replaces it.
            if (whole := json.loads(encode(request))) == request:
                raise
            return await self._write(whole, watch)
        except openai.OpenAIError as error:  # Its message can quote the server, so it is dropped.
            if isinstance(error.__cause__, ModelDown):
                raise error.__cause__ from None
            raise ModelDown("it failed in mid-answer") from None
        except MISSHAPEN:  # A completion that was stopped before it began may have no message.
            if not (written.refused or written.finish == "length"):
                raise
        return written


async def _no_key() -> str:
    """HttpClient sends the real one. As this is async, no blocking client is built."""
    return "unused"


def _note(written: Written, event: Mapping[str, Any]) -> None:
    """Keep what langchain-openai leaves out, which is all that isn't OpenAI's own."""
    if (server := servers.by_answer(event)) is not servers.UNKNOWN:
        written.server = server
    for choice in (event.get("choices") or ())[:1]:
        said = choice.get("message") or choice.get("delta") or {}
        written.finish = str(choice.get("finish_reason") or written.finish).lower()
        filtered = written.finish.startswith(servers.FILTER_FINISHES)
        written.tool_calls = tuple(_tool_calls(choice.get("message") or {}))
        written.refused |= filtered or bool(said.get("refusal"))
        written.reasoned |= bool(said.get("reasoning_content") or said.get("reasoning"))
    if usage := event.get("usage"):
        read = written.input_tokens = _count(usage, "prompt_tokens")
        # Some leave reasoning out of the completion's count, and still charge for it.
        unlisted = _count(usage, "total_tokens") - read if read else 0
        written.output_tokens = max(listed := _count(usage, "completion_tokens"), unlisted)
        written.reasoned |= unlisted > listed + UNLISTED_TOKENS
        cached = _count(usage.get("prompt_tokens_details"), "cached_tokens")
        written.cached_tokens = cached or _count(usage, "prompt_cache_hit_tokens")
        written.reasoned |= bool(_count(usage.get("completion_tokens_details"), "reasoning_tokens"))


def _tool_calls(message: Mapping[str, Any]) -> Iterator[ToolCall]:
    """With Gemini's thought signature, and the reasoning that OpenRouter and DeepSeek want back."""
    reasoning = {key: message[key] for key in _REASONING if message.get(key)}
    for call in message.get("tool_calls") or ():
        function = call["function"]
        with contextlib.suppress(ValueError):  # Its arguments were cut off.
            given = function.get("arguments") or {}
            if isinstance(given := json.loads(given) if isinstance(given, str) else given, dict):
                attached = {key: call[key] for key in call.keys() - {"index"}}
                yield ToolCall(function["name"], given, call.get("id") or "", attached, reasoning)


def _count(counts: Any, name: str) -> int:
    value = counts.get(name) if isinstance(counts, dict) else None
    return int(value) if isinstance(value, int | float) and 0 < value < 1e8 else 0
