import json

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from core.config import Config
from core.models.budget import Meter
from core.models.calls import Answer, BadAnswer, ModelCall, ModelDown
from core.models.client import Models, configured_endpoints
from core.models.endpoint import Endpoint
from core.models.structured import parse, strict_schema
from core.runtime import startup
from core.understanding.labels import WholeReading
from tests.support.model_server import completion

CALL = ModelCall(
    [{"role": "system", "content": "Pick."}, {"role": "user", "content": "Go."}], 50, 20, 0
)


class Pick(BaseModel):
    title: str


@pytest.fixture
async def models(model):
    client = Models([Endpoint(model.url, "stand-in", "sk-x9")])
    yield client
    await client.close()


def method_of(body):
    return "tools" if "tools" in body else body.get("response_format", {}).get("type", "plain")


def refusal(message):
    return web.json_response({"error": {"message": message}}, status=400)


@pytest.mark.parametrize("index", range(4))
async def test_the_methods_are_tried_once_and_the_one_that_works_is_kept(model, models, index):
    methods = ["json_schema", "tools", "json_object", "plain"]
    model.read = lambda body: {"title": "x"} if method_of(body) == methods[index] else refusal("no")
    for _ in range(2):
        assert await models.structured(Pick, CALL, Meter()) == Pick(title="x")
    assert [method_of(body) for body in model.requests] == [*methods[: index + 1], methods[index]]


async def test_a_model_that_never_gives_structure_costs_one_call_a_turn(model, models):
    for _ in range(3):
        with pytest.raises(BadAnswer):
            await models.structured(Pick, CALL, Meter())
    assert len(model.requests) == 4 + 1 + 1


async def test_parameters_that_a_reasoning_model_refuses_are_adapted(model, models):
    def strict(body):
        if "max_tokens" in body:
            return refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.")
        if "temperature" in body:
            return refusal("Unsupported value: 'temperature'.")
        return "Done." if body["max_completion_tokens"] > 1000 else completion(body, None, "length")

    model.reply = strict
    assert [(await models.ask(CALL, Meter())).text for _ in range(2)] == ["Done."] * 2
    assert len(model.requests) == 5


async def test_a_refused_key_is_named_without_the_errors_body(model, models):
    model.status = 401
    with pytest.raises(ModelDown, match="OPENAI_API_KEY") as caught:
        await models.ask(CALL, Meter())
    assert "sk-x9" not in str(caught.value)
    assert len(model.requests) == 1


@pytest.mark.parametrize("body", ["<html>hi</html>", "{}", '{"choices": []}', '{"choices": [1]}'])
async def test_junk_under_status_200_is_an_outage(model, models, body):
    model.reply = lambda _: web.Response(text=body, content_type="application/json")
    with pytest.raises(ModelDown):
        await models.ask(CALL, Meter())


@given(st.text(), st.text(alphabet="ab `\n:{}", max_size=15))
def test_an_object_is_found_amid_chatter(title, chatter):
    text = f"{chatter}```json\n{json.dumps({'title': title})}\n```{chatter}"
    assert parse(Answer(text), Pick).title == title


@pytest.mark.parametrize(
    "text", ["", "[]", '{"title": 1}', '{"a":' * 100_000, "{" * 100_000], ids=len
)
def test_anything_else_is_a_bad_answer(text):
    with pytest.raises(BadAnswer):
        parse(Answer(text), Pick)


def test_the_readers_schema_is_strict_throughout():
    schema = strict_schema(WholeReading)
    for shape in (schema, *schema["$defs"].values()):
        assert shape["required"] == list(shape["properties"])
        assert shape["additionalProperties"] is False
    assert "title" in strict_schema(Pick)["properties"]


async def test_an_endpoint_with_a_short_context_gets_shorter_prompts_at_once(model, model_chat):
    write, too_long = model.reply, "This model's maximum context length is 4096 tokens."
    model.reply = lambda body: refusal(too_long) if len(str(body)) > 14_000 else write(body)
    authors = [(await model_chat.say(f"part {n} " + "and on " * 200)).author for n in range(16)]
    assert authors == ["model"] * 16
    assert 16 < len(model.prompts) <= 18


def test_warming_up_without_an_endpoint_leaves_the_client_unloaded(monkeypatch):
    imported = []
    monkeypatch.setattr(startup, "import_module", imported.append)
    startup.warm_up(client=False)
    assert not imported
    startup.warm_up()
    assert imported == ["core.models.chat"]


def test_only_an_endpoint_that_lists_its_languages_is_passed_over_for_one():
    hosted, embedded = Endpoint("", "any"), Endpoint("", "small", languages=frozenset({"en"}))
    models = Models([hosted, embedded])
    assert (models.able("en-GB"), models.able("fr")) == ([hosted, embedded], [hosted])


def test_endpoints_are_tried_in_the_order_named():
    fallbacks = "http://b.example/v1/ two sk-2, http://c.example three,"
    config = Config(openai_model="one", openai_api_key="sk-1", fallback_models=fallbacks)
    assert [(each.url, each.model, each.key) for each in configured_endpoints(config)] == [
        ("https://api.openai.com/v1", "one", "sk-1"),
        ("http://b.example/v1", "two", "sk-2"),
        ("http://c.example", "three", ""),
    ]
