"""One OpenAI-compatible endpoint, and what it has shown that it accepts."""

import asyncio
import contextlib
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from core.language.catalogue import Language, shipped
from core.models import servers, thoughts
from core.models.calls import (
    MISSHAPEN,
    Answer,
    ModelCall,
    ModelDeclined,
    ModelDown,
    ModelFiltered,
    ModelRefused,
    ModelSlow,
    Written,
    encode,
    estimate_tokens,
)
from core.models.http import HttpClient
from core.models.limits import (
    MOST_THINKING_TOKENS,
    MOST_TOKENS,
    REASONED_READING_SECONDS,
    Limits,
    longest,
)
from core.models.structured import StructuredOutputFallback

if TYPE_CHECKING:
    from core.models.chat import ChatClient

SMALLEST_CONTEXT, SURVEY_SECONDS = 2000, 2.0
_GAVE_UP = ("insufficient_system_resource", "aborted", "abort", "error")


@dataclass
class Endpoint:
    url: str
    model: str
    key: str = field(default="", repr=False)
    extra_body: Mapping[str, Any] = field(default_factory=dict)
    embedded: bool = False
    languages: frozenset[Language] | None = None  # None if it speaks any
    context_tokens: int = 16_000  # the most that a prompt and its reply are built to take
    most_tokens: int = MOST_TOKENS  # the same, for a character that needs more room

    server: servers.Server = servers.UNKNOWN
    structured_output: StructuredOutputFallback = field(default_factory=StructuredOutputFallback)
    limits: Limits = field(default_factory=Limits)
    # These three are on the event loop's clock.
    resting_until: float = 0.0  # after a failure, it is tried last
    slow_until: float = 0.0  # the same after running out of time, but never for a reply
    closed_until: float = 0.0  # it asked for a wait, so it isn't tried at all
    _most_thinking: int = MOST_THINKING_TOKENS
    _switches_refused: int = 0  # of the ways to ask for the least reasoning
    _overdue: dict[str, asyncio.Task[Written]] = field(default_factory=dict)  # by purpose
    _window: int | None = None  # its whole context, once it has said
    _begins_in_thought: bool = False
    _blind: bool = False
    _surveyed: bool = False
    _refuses: set[str] = field(default_factory=set)  # request parameters that it has refused
    _http: HttpClient | None = None
    _chat: "ChatClient | None" = None

    def __post_init__(self) -> None:
        if self.server is servers.UNKNOWN:
            self.server = servers.by_address(self.url)
        # Ollama and DeepSeek ignore max_completion_tokens; OpenAI's newer models refuse max_tokens.
        if self.server is servers.OPENAI:
            self._refuses.add("max_tokens")

    @property
    def http(self) -> HttpClient:
        """Made on first use, as it needs a running event loop."""
        self._http = self._http or HttpClient(self.url, self.key)
        return self._http

    @property
    def fingerprint(self) -> str:
        """What it has been seen to need holds only for the same address, model and options."""
        return hashlib.sha256(encode([self.url, self.model, self.extra_body])).hexdigest()[:16]

    def speaks(self, language: Language | None) -> bool:
        return self.languages is None or language is None or shipped(language) in self.languages

    def output_limit(self, call: ModelCall) -> int:
        limit = call.max_tokens + self.limits.thinking_tokens
        if self._window:  # vLLM refuses a limit that the prompt leaves no room for.
            limit = min(limit, self._window - call.input_tokens)
        return max(limit, call.max_tokens)

    async def ask(self, call: ModelCall) -> Answer:
        """Make one call. Each refusal that teaches something is followed by a better request."""
        if self._chat is None:  # The import takes a second, so it is kept off the event loop.
            await asyncio.to_thread(import_module, "core.models.chat")
        self._check_sight(call)
        allowed = self.limits.thinking_tokens
        try:
            written = await self._in_time(call)
        except MISSHAPEN:  # no completion, under status 200
            raise ModelDown("the answer wasn't a chat completion; check OPENAI_BASE_URL") from None
        if not self.embedded:
            self._recognise(written.server)
        if self.server is servers.OLLAMA and not self._surveyed:
            await self._survey()
            self._check_sight(call)
        return self._answer(written, call, allowed)

    async def close(self) -> None:
        for task in self._overdue.values():
            task.cancel()
        await asyncio.gather(*self._overdue.values(), return_exceptions=True)
        if self._http:
            await self._http.aclose()

    async def _in_time(self, call: ModelCall) -> Written:
        """One call that runs out of time is left running, to learn how long it really takes.

        Each piece of a streamed answer starts the time afresh, up to the longest that a call has.
        """
        now = asyncio.get_running_loop().time
        heard, watch, late = now(), call.watch, False

        def hear(text: str) -> bool:
            nonlocal heard
            heard = heard if self.embedded else now()
            return late or not watch or watch(text)

        call = replace(call, watch=hear) if watch else call
        task = asyncio.create_task(self._timed(call))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            # The limit can rise meanwhile, through another call's answer.
            while (left := heard + (limit := self.limits.seconds(call)) - now()) > 0:
                await asyncio.wait([task], timeout=left)
                if task.done():
                    if not isinstance(task.exception(), TimeoutError):
                        return task.result()
                    raise ModelSlow(f"no whole answer in {longest(call):.3g} s", passing=False)
            earlier = self._overdue.get(call.purpose)
            if late := not self.embedded and (earlier is None or earlier.done()):
                self._overdue[call.purpose] = task
            raise ModelSlow(f"no answer in {limit:.3g} s", passing=False)
        finally:
            if not late:
                task.cancel()

    async def _timed(self, call: ModelCall) -> Written:
        now = asyncio.get_running_loop().time
        began = now()
        async with asyncio.timeout(longest(call)):
            written = await self._negotiate(call)
        if not self.embedded:
            self.limits.answered(call.purpose, now() - began)
        return written

    async def _negotiate(self, call: ModelCall) -> Written:
        request, most = self._request(call), self.output_limit(call)
        while True:
            try:
                return await self._send(request, call)
            except ModelFiltered:
                raise
            except ModelRefused as refusal:
                complaint = refusal.complaint
                if servers.LIMIT_SPENT.search(complaint):
                    return Written(finish="length", output_tokens=most)
                if too_long := servers.TOO_LONG.search(complaint):
                    call = self._shortened(call, servers.stated_window(complaint))
                else:
                    self._adapt(complaint, request)
                refused, request = request, self._request(call, most)
                if request != refused:
                    continue
                if too_long:
                    raise ModelDeclined("the prompt is too long for its context") from None
                raise

    def _request(self, call: ModelCall, most: int | None = None) -> dict[str, Any]:
        """``most`` is the output that was reserved against the cap."""
        refuses, limit = self._refuses, self.output_limit(call)
        limit_name = "max_completion_tokens" if "max_tokens" in refuses else "max_tokens"
        request: dict[str, Any] = {
            "messages": call.without_system() if "system" in refuses else call.messages,
            limit_name: min(limit, most or limit),
            **self.server.always,
            **call.options,
        }
        if call.temperature is not None and "temperature" not in refuses:
            request["temperature"] = call.temperature
        if call.watch and "stream" not in refuses:
            request["stream"] = True
            if "stream_options" not in refuses:
                request["stream_options"] = {"include_usage": True}
        # Reasoning doesn't fit the reader's time, and OpenAI and DeepSeek limit tools during it.
        if call.labels or "tools" in request:
            request |= next(iter(self._switches[self._switches_refused :]), {})
        return {**request, **self.extra_body}

    @property
    def _switches(self) -> Sequence[Mapping[str, Any]]:
        """Any server that is seen to reason is offered OpenAI's switch, which most have copied."""
        usual = servers.BY_EFFORT if self.limits.thinking_tokens else ()
        return self.server.least_thinking or usual

    def _adapt(self, complaint: str, sent: Mapping[str, Any]) -> None:
        ours = sent.keys() - self.extra_body.keys()
        if "max_tokens" in ours and "max_completion_tokens" in complaint:
            self._refuses.add("max_tokens")
        elif "temperature" in ours and servers.NO_TEMPERATURE.search(complaint):
            self._refuses.add("temperature")
        elif "stream_options" in ours and "stream_options" in complaint:
            self._refuses.add("stream_options")
        elif "stream" in ours and servers.NO_STREAM.search(complaint):
            self._refuses.add("stream")
        elif servers.NO_SYSTEM_ROLE.search(complaint) and "tools" not in sent:
            self._refuses.add("system")
        elif servers.ABOUT_TOOLS.search(complaint):
            self._recognise(servers.by_complaint(complaint))
        elif servers.LIMIT_TOO_HIGH.search(complaint) and (room := self.limits.thinking_tokens):
            self.limits.thinking_tokens = self._most_thinking = room // 2
        else:
            self._drop_switch(complaint, {name: sent[name] for name in ours})

    def _drop_switch(self, complaint: str, sent: Mapping[str, Any]) -> None:
        """Move on from the switch for reasoning that was sent, if that is what it refused."""
        for number, switch in enumerate(self._switches, 1):
            if not switch.items() <= sent.items():
                continue
            if servers.ABOUT_THINKING.search(complaint):
                if servers.NO_SUCH_PARAMETER.search(complaint):
                    number = len(self._switches)
                else:  # It has the switch, and can't be without reasoning.
                    self.limits.answered("reading", REASONED_READING_SECONDS)
            elif self.server is not servers.UNKNOWN or "response_format" in complaint:
                return  # An unknown server's switch is only a guess, and so the first suspect.
            self._switches_refused = max(self._switches_refused, number)

    def _recognise(self, server: servers.Server) -> None:
        if self.server is servers.UNKNOWN and server is not servers.UNKNOWN:
            self.server, self._switches_refused = server, 0

    def _shortened(self, call: ModelCall, window: int | None) -> ModelCall:
        """This call with less of its history. Later prompts are built to fit."""
        news = window and window != self._window
        self._window = window or self._window
        self._fit_window()
        size = call.input_tokens + call.max_tokens
        if not news and size <= self.most_tokens and call.has_history:
            self._limit(max(size * 2 // 3, SMALLEST_CONTEXT))
        while call.has_history and call.input_tokens + call.max_tokens > self.most_tokens:
            call = replace(call, messages=[call.messages[0], *call.messages[3:]])
        return call

    def _fit_window(self) -> None:
        if self._window:
            for_thought = min(self.limits.thinking_tokens, self._window // 3)
            self._limit(self._window - for_thought)

    def _limit(self, tokens: int) -> None:
        self.context_tokens = min(self.context_tokens, tokens)
        self.most_tokens = min(self.most_tokens, tokens)

    async def _survey(self) -> None:
        """Ollama drops old messages and pictures without a word. Its own API says when it will."""
        http, names = self.http, (self.model, f"{self.model}:latest")
        with contextlib.suppress(TimeoutError, *MISSHAPEN):
            async with asyncio.timeout(SURVEY_SECONDS):
                for loaded in (await http.beside("api/ps"))["models"]:
                    if loaded["name"] in names and loaded.get("context_length"):
                        self._window = max(int(loaded["context_length"]), SMALLEST_CONTEXT)
                        self._fit_window()
                shown = await http.beside("api/show", {"model": self.model})
                self._blind = "vision" not in shown["capabilities"]
        self._surveyed = True

    def _check_sight(self, call: ModelCall) -> None:
        if self._blind and call.has_picture:
            raise ModelRefused("the model has no vision")

    async def _send(self, request: Mapping[str, Any], call: ModelCall) -> Written:
        if self._chat is None:
            from core.models.chat import ChatClient

            self._chat = ChatClient(self.http, self.model)
        body = dict(request)
        watch = call.watch if body.pop("stream", False) else None
        return await self._chat.write(body, watch and (lambda text: watch(self._so_far(text))))

    def _so_far(self, text: str) -> str:
        in_thought = self._begins_in_thought and not thoughts.has_end(text)
        return "" if in_thought else thoughts.spoken(text)

    def _answer(self, written: Written, call: ModelCall, allowed: int) -> Answer:
        """``allowed`` is how many tokens it was given to think with."""
        finish, vllm = written.finish, self.server is servers.VLLM
        cut_off = finish in ("length", "enough", "")
        self._begins_in_thought |= vllm and thoughts.lacks_opening(written.text)
        text = self._so_far(written.text) if cut_off else thoughts.spoken(written.text)
        reasoned = written.reasoned or text != written.text.strip()
        # With no reasoning parser, vLLM gives thoughts that were cut off as if they were the reply.
        shown = estimate_tokens(text)
        unexplained = vllm or not text or written.output_tokens > 2 * shown + call.max_tokens // 2
        has_room = written.tool_calls or (shown >= call.max_tokens and not vllm)
        starved = finish == "length" and not has_room and (reasoned or unexplained)
        needs_more = starved or (reasoned and not allowed)
        if needs_more and allowed == self.limits.thinking_tokens and not self.embedded:
            self.limits.allow_more_thinking(self._most_thinking)
            self._fit_window()
        failure: ModelDown | None = None
        if finish in _GAVE_UP:
            failure = ModelDown("it gave up in mid-answer")
        elif written.refused:
            failure = ModelFiltered("its content filter stopped the answer")
        counts = written.input_tokens, written.output_tokens, written.cached_tokens
        return Answer(text, cut_off, written.tool_calls, *counts, starved, failure)
