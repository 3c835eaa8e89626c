"""The one way to call a chat model: endpoints in order, retries, and the spending cap."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import structlog

from core.config import Config, NamedModel, named_models, quick_model
from core.language.catalogue import Language
from core.models.budget import Cap, Meter
from core.models.calls import (
    Answer,
    BadAnswer,
    ModelCall,
    ModelDeclined,
    ModelDown,
    ModelError,
    ModelFiltered,
    ModelRefused,
    ModelSlow,
    NoModel,
    Purpose,
)
from core.models.calls import estimate_tokens as estimate
from core.models.structured import Shape, is_enforced, is_guess, parse, shaped

if TYPE_CHECKING:
    from core.models.endpoint import Endpoint

T = TypeVar("T")
REST_SECONDS, RETRY_SECONDS, LONGEST_RETRY_SECONDS = 20.0, 0.3, 1.0

log = structlog.get_logger()


def configured_endpoints(config: Config) -> list["Endpoint"]:
    """Those that write, in the order in which they are tried."""
    return [_endpoint(each) for each in named_models(config)]


def configured_models(config: Config, budget: Cap | None = None) -> "Models":
    quick = quick_model(config)
    return Models(configured_endpoints(config), budget, _endpoint(quick) if quick else None)


def _endpoint(named: NamedModel) -> "Endpoint":
    from core.models.endpoint import Endpoint

    return Endpoint(named.url, named.model, named.key, named.extra_body)


class Models:
    """Every method raises a ModelError when it has no answer."""

    def __init__(
        self,
        endpoints: list["Endpoint"],
        budget: Cap | None = None,
        quick: "Endpoint | None" = None,
    ) -> None:
        self.endpoints, self.budget = endpoints, budget
        self.quick = quick  # is asked before the others, for all but replies
        self.last_failures: dict[Purpose, tuple[str, ModelDown]] = {}  # which model, and why
        self.loading = False  # the embedded model is being downloaded, converted or started

    @property
    def every(self) -> list["Endpoint"]:
        return [self.quick, *self.endpoints] if self.quick else self.endpoints

    @property
    def embedded(self) -> bool:
        """Whether the embedded model is the one that writes."""
        return any(endpoint.embedded for endpoint in self.endpoints)

    def able(self, language: Language | None = None, *, embedded: bool = True) -> list["Endpoint"]:
        return [
            endpoint
            for endpoint in self.endpoints
            if (embedded or not endpoint.embedded) and endpoint.speaks(language)
        ]

    async def ask(self, call: ModelCall, meter: Meter) -> Answer:
        return await self._first_answer(
            call, meter, lambda endpoint: self._ask(endpoint, call, meter)
        )

    async def structured(self, shape: type[Shape], call: ModelCall, meter: Meter) -> Shape:
        if call.purpose == "reply":
            call = replace(call, purpose="background")

        async def try_methods(endpoint: "Endpoint") -> Shape:
            fallback = endpoint.structured_output
            for _ in range(fallback.tries):
                method = fallback.method
                try:
                    value = await self._shaped(endpoint, shape, call, meter)
                except ModelDeclined:  # It declined the words, not this way of asking.
                    raise
                except ModelRefused:
                    fallback.failed(method)
                else:
                    fallback.worked(method)
                    return value
            raise BadAnswer(f"it gave no valid {shape.__name__}")

        return await self._first_answer(call, meter, try_methods)

    async def close(self) -> None:
        for endpoint in self.every:
            await endpoint.close()

    async def _shaped(
        self, endpoint: "Endpoint", shape: type[Shape], call: ModelCall, meter: Meter
    ) -> Shape:
        """A server that ignores ``response_format`` is shown the schema from then on."""
        method, limits = endpoint.structured_output.method, endpoint.limits
        shown = endpoint.server.hides_schema or limits.ignores_schema
        answer = await self._ask(endpoint, shaped(call, shape, method, spell_out=shown), meter)
        value = parse(answer, shape)
        if method == "json_schema" and not shown and not is_enforced(answer, shape):
            limits.ignores_schema = True
            if is_guess(answer, value):
                with contextlib.suppress(ModelError):  # The guess is better than nothing.
                    return await self._shaped(endpoint, shape, call, meter)
        return value

    async def _first_answer(
        self, call: ModelCall, meter: Meter, attempt: Callable[["Endpoint"], Awaitable[T]]
    ) -> T:
        now = asyncio.get_running_loop().time
        able = self.able(call.language, embedded=call.embedded)
        if not able:
            raise NoModel("no model")
        replying = call.purpose == "reply"
        if self.quick and not replying:
            able.insert(0, self.quick)
        # One that failed a moment ago goes to the back, so that each turn doesn't wait on it.
        able.sort(key=lambda e: max(e.resting_until, 0 if replying else e.slow_until) > now())
        failures: list[ModelDown] = []
        filtered_by = None
        for index, endpoint in enumerate([*able, able[0]]):
            if index == len(able):
                wait = failures[0].after or RETRY_SECONDS
                if not (call.retry and failures[0].passing and wait <= LONGEST_RETRY_SECONDS):
                    break
                await asyncio.sleep(wait)
            elif (left := endpoint.closed_until - now()) > 0:
                failures.append(ModelDown("it asked for a wait", after=left))
                continue
            try:
                value = await attempt(endpoint)
            except ModelDown as failure:
                log.warning("model call failed", model=endpoint.model, reason=str(failure))
                failures.append(failure)
                if len(failures) == 1:
                    self.last_failures[call.purpose] = endpoint.model, failure
                if replying and isinstance(failure, ModelFiltered):
                    filtered_by = filtered_by or endpoint
                if isinstance(failure, ModelSlow) and not replying:
                    endpoint.slow_until = now() + REST_SECONDS
                    stood_in_for = endpoint is self.quick and call.patient
                    if call.purpose == "reading" and not stood_in_for:
                        raise  # Its time is up, and the local reader stands in.
                elif not isinstance(failure, ModelRefused):
                    endpoint.resting_until = now() + REST_SECONDS
                if failure.after:
                    endpoint.closed_until = now() + failure.after
            else:
                endpoint.resting_until = 0.0
                meter.filtered_by = filtered_by or meter.filtered_by
                return value
        # One that is only down may yet answer, which matters more than another's refusal.
        raise min(failures, key=lambda f: (isinstance(f, ModelRefused), isinstance(f, BadAnswer)))

    async def _ask(self, endpoint: "Endpoint", call: ModelCall, meter: Meter) -> Answer:
        while True:
            room = endpoint.output_limit(call)
            answer = await self._metered(endpoint, call, meter)
            if not answer.starved or endpoint.output_limit(call) <= room:
                break
        if answer.failure:
            raise answer.failure
        return answer

    async def _metered(self, endpoint: "Endpoint", call: ModelCall, meter: Meter) -> Answer:
        budget = None if endpoint.embedded else self.budget
        asked = call.input_tokens
        used, wrote = asked + endpoint.output_limit(call), 0  # charged if it is cancelled
        reading = call.purpose == "reading"
        reserved = await budget.reserve(meter, used, reading=reading) if budget else None
        meter.add(calls=1)
        try:
            answer = await endpoint.ask(call)
            read, wrote = (
                answer.input_tokens or asked,
                answer.output_tokens or estimate(answer.text),
            )
            meter.add(input_tokens=read, output_tokens=wrote, cached_tokens=answer.cached_tokens)
            used = read + wrote
        except ModelDown as failure:
            if not isinstance(failure, ModelSlow):
                used = 0
            raise
        finally:
            if budget and reserved:
                budget.settle(reserved, used, wrote)
        return answer
