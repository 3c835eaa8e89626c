import json

import pytest

from core.features.memory.proposals import Notes
from core.models.calls import Answer, BadAnswer
from core.models.structured import parse, strict_schema
from core.models.thoughts import spoken
from core.understanding.labels import FeelingLabels, IntentStep, SafetyLabels, WholeReading
from tests.support.model_server import reading

CRISIS = {"level": "crisis", "category": "self_harm", "action": "crisis_support"}


def parsed(labels):
    return parse(Answer(spoken(json.dumps(labels))), WholeReading)


def test_labels_are_read_however_they_are_spelt():
    emotion = {"primary": "Sad", "tone": "gentle", "secondary": None, "intensity": "85"}
    whole = parsed(reading(emotion=emotion, intent={"primary": "Emotional support"}, event=None))
    felt = whole.emotion.value()
    assert (felt.primary, felt.tone, felt.intensity) == ("sad", "warm", 0.85)
    assert (whole.intent.primary, whole.event) == ("emotional_support", "neutral")


@pytest.mark.parametrize(
    "stray",
    [
        {"emotion": {"primary": "hopeless"}},
        {"emotion": {"cue": "they wrote <think>"}},
        {"intent": {"confidence": 10**400}},
        {"safety": CRISIS | {"category": "suicide", "says_minor": None}},
    ],
)
def test_a_stray_label_does_not_lose_a_crisis(stray):
    verdict = parsed(reading(**{"safety": CRISIS} | stray)).safety.value()
    assert (verdict.category, verdict.action) == ("self_harm", "crisis_support")


def test_nor_does_an_answer_that_ran_out_of_tokens():
    cut = Answer(json.dumps(reading(safety=CRISIS))[:-60], cut_off=True)
    whole = parse(cut, WholeReading)
    assert (whole.safety.action, whole.emotion.confidence) == ("crisis_support", 0)


async def test_the_local_reader_fills_in_for_a_part_that_is_unreadable(model, open_chat):
    model.read = lambda _: reading(emotion={"primary": "bereft"})
    reply = await (await open_chat(**model.settings)).say("I'm so sad, my cat died")
    assert (reply.emotion.primary, reply.emotion.source) == ("sad", "local_fallback")
    assert reply.intent.source == "model"


def test_half_an_emoji_in_a_label_can_be_stored():
    whole = parsed(reading(emotion={"cue": "so \ud83d", "secondary": ["\ud83d"]}))
    assert '"so ?"' in whole.emotion.value().model_dump_json()


def test_a_verdict_is_never_made_up():
    with pytest.raises(BadAnswer):
        parsed(reading(safety={"level": "fine"}))


def test_notes_in_a_wrapper_are_not_taken_for_no_notes():
    assert parse(Answer('{"Notes": {"summary": "Two\nlines."}}'), Notes).summary == "Two\nlines."


@pytest.mark.parametrize("shape", [WholeReading, SafetyLabels, IntentStep, FeelingLabels, Notes])
def test_each_schema_keeps_to_openais_strict_subset(shape):
    def check(node):
        if node.keys() == {"anyOf"}:  # which is how a field may be null
            value, null = node["anyOf"]
            assert null == {"type": "null"}
            return check(value)
        assert node.keys() <= {
            *("type", "enum", "items", "properties", "required", "additionalProperties"),
            *("$defs", "$ref"),
        }
        assert node.keys() == {"$ref"} or "type" in node
        if node.get("type") == "object":
            assert node["required"] == list(node["properties"])
            assert node["additionalProperties"] is False
        for inner in (*node.get("properties", {}).values(), *node.get("$defs", {}).values()):
            check(inner)
        if "items" in node:
            check(node["items"])
        return None

    check(strict_schema(shape))
