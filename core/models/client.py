"""The one way to call a chat model: endpoints in order, retries, and the spending cap."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

import structlog

from core.config import Config, named_models
from core.language.catalogue import Language
from core.models.budget import Cap, Meter
from core.models.calls import (
    Answer,
    BadAnswer,
    ModelCall,
    ModelDeclined,
    ModelDown,
    ModelRefused,
    ModelSlow,
    NoModel,
)
from core.models.calls import estimate_tokens as estimate
from core.models.structured import Shape, parse, shaped

if TYPE_CHECKING:
    from core.models.endpoint import Endpoint

T = TypeVar("T")
REST_SECONDS, RETRY_SECONDS, LONGEST_RETRY_SECONDS = 20.0, 0.3, 1.0

log = structlog.get_logger()


def configured_endpoints(config: Config) -> list["Endpoint"]:
    if not (named := named_models(config)):
        return []
    from core.models.endpoint import Endpoint

    return [Endpoint(each.url, each.model, each.key, each.extra_body) for each in named]


class Models:
    """Every method raises a ModelError when it has no answer."""

    def __init__(self, endpoints: list["Endpoint"], budget: Cap | None = None) -> None:
        self.endpoints = endpoints
        self.budget = budget

    def able(self, language: Language | None = None, *, embedded: bool = True) -> list["Endpoint"]:
        return [
            endpoint
            for endpoint in self.endpoints
            if (embedded or not endpoint.embedded) and endpoint.speaks(language)
        ]

    async def ask(self, call: ModelCall, meter: Meter) -> Answer:
        return await self._first_answer(call, lambda endpoint: self._ask(endpoint, call, meter))

    async def structured(self, shape: type[Shape], call: ModelCall, meter: Meter) -> Shape:
        async def try_methods(endpoint: "Endpoint") -> Shape:
            fallback = endpoint.structured_output
            for _ in range(fallback.tries):
                method = fallback.method
                asking = shaped(call, shape, method, spell_out=endpoint.server.hides_schema)
                try:
                    value = parse(await self._ask(endpoint, asking, meter), shape)
                except ModelDeclined:  # It declined the words, not this way of asking.
                    raise
                except (BadAnswer, ModelRefused):
                    fallback.failed(method)
                else:
                    fallback.worked(method)
                    return value
            raise BadAnswer(f"no valid {shape.__name__}")

        return await self._first_answer(call, try_methods)

    async def close(self) -> None:
        for endpoint in self.endpoints:
            await endpoint.close()

    async def _first_answer(
        self, call: ModelCall, attempt: Callable[["Endpoint"], Awaitable[T]]
    ) -> T:
        now = asyncio.get_running_loop().time
        able = self.able(call.language, embedded=call.embedded)
        if not able:
            raise NoModel("no model")
        # One that failed a moment ago goes to the back, so that each turn doesn't wait on it.
        able.sort(key=lambda endpoint: endpoint.resting_until > now())
        failures: list[ModelDown] = []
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
                if not isinstance(failure, ModelRefused):
                    endpoint.resting_until = now() + REST_SECONDS
                if failure.after:
                    endpoint.closed_until = now() + failure.after
            else:
                endpoint.resting_until = 0.0
                return value
        # One that is only down may yet answer, which matters more than another's refusal.
        raise min(failures, key=lambda failure: isinstance(failure, ModelRefused))

    async def _ask(self, endpoint: "Endpoint", call: ModelCall, meter: Meter) -> Answer:
        thinks = endpoint.thinks
        answer = await self._metered(endpoint, call, meter)
        if answer.starved and endpoint.thinks and not thinks:  # It now has room to reason.
            answer = await self._metered(endpoint, call, meter)
        if answer.failure:
            raise answer.failure
        return answer

    async def _metered(self, endpoint: "Endpoint", call: ModelCall, meter: Meter) -> Answer:
        budget = None if endpoint.embedded else self.budget
        asked = call.input_tokens
        used = reserved = asked + endpoint.output_limit(call)  # charged if it is cancelled
        day = await budget.reserve(meter.person_id, reserved) if budget else None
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
            if budget and day:
                budget.settle(day, meter.person_id, reserved, used)
        return answer
