"""langchain-openai's chat model, on our transport. Importing this takes about a second.

It builds each request and parses each answer. ``ainvoke`` would also turn the messages into objects
and back, set up callbacks that nothing listens to, and change threads, at twice the CPU.
"""

import contextlib
from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.messages import AIMessageChunk
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from core.models import servers
from core.models.calls import ToolCall, Written
from core.models.http import HttpClient


class ChatClient(ChatOpenAI):
    @classmethod
    def over(cls, wire: HttpClient, model: str) -> "ChatClient":
        return cls(
            model=model,
            api_key=SecretStr("unused"),
            use_responses_api=False,
            async_client=wire,
            client=object(),  # so that no blocking client is built
        )

    async def whole(self, request: Mapping[str, Any]) -> Written:
        completion = await self.async_client.complete(self._body(request))
        message = self._create_chat_result(completion).generations[0].message
        calls = getattr(message, "tool_calls", ())
        written = Written(str(message.text), tuple(ToolCall(c["name"], c["args"]) for c in calls))
        _note(written, completion, "message")
        written.finish = written.finish or "stop"
        return written

    async def watched(self, request: Mapping[str, Any], watch: Callable[[str], bool]) -> Written:
        written, began = Written(), False
        stream = self.async_client.stream({**self._body(request), "stream": True})
        async with contextlib.aclosing(stream) as events:
            async for event in events:
                began = True
                _note(written, event, "delta")
                chunk = self._convert_chunk_to_generation_chunk(event, AIMessageChunk, None)
                if chunk and chunk.text:
                    written.text += chunk.text
                    if not watch(written.text):
                        written.finish = "enough"
                        break
        if not began:
            raise ValueError("an empty stream")
        return written

    def _body(self, request: Mapping[str, Any]) -> dict[str, Any]:
        return {**self._get_request_payload([]), **request}


def _note(written: Written, event: Mapping[str, Any], part: str) -> None:
    """Keep what langchain-openai leaves out, which is all that isn't OpenAI's own."""
    if (server := servers.by_answer(event)) is not servers.UNKNOWN:
        written.server = server
    for choice in (event.get("choices") or ())[:1]:
        said = choice.get(part) or {}
        written.finish = str(choice.get("finish_reason") or written.finish)
        written.refused |= bool(said.get("refusal"))
        written.reasoned |= bool(said.get("reasoning_content") or said.get("reasoning"))
    if usage := event.get("usage"):
        read = written.input_tokens = _count(usage, "prompt_tokens")
        # Some leave reasoning out of the completion's count, and still charge for it.
        unlisted = _count(usage, "total_tokens") - read if read else 0
        written.output_tokens = max(_count(usage, "completion_tokens"), unlisted)
        cached = _count(usage.get("prompt_tokens_details"), "cached_tokens")
        written.cached_tokens = cached or _count(usage, "prompt_cache_hit_tokens")
        written.reasoned |= bool(_count(usage.get("completion_tokens_details"), "reasoning_tokens"))


def _count(counts: Any, name: str) -> int:
    value = counts.get(name) if isinstance(counts, dict) else None
    return int(value) if isinstance(value, int | float) and 0 < value < 1e8 else 0
