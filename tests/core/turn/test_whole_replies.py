"""What a model writes arrives whole, with the room that it needs."""

import pytest

from core.models.thoughts import spoken
from tests.support.model_server import reading

STORY = "\n\n".join(f'On day {n} the keeper asked, "Is anyone there?"' for n in range(60))
TIRED = {"primary": "tired", "valence": "negative", "intensity": 0.6}


@pytest.fixture
async def chat(model, open_chat):
    model.read = lambda body: reading()
    return await open_chat(**model.settings, early_reply=False)


async def test_a_piece_arrives_whole_and_can_be_revised(model, chat):
    model.read = lambda body: reading(size="piece")
    model.replies += [STORY, revised := STORY.replace("day 3 ", "night 3 ")]
    assert (await chat.say("a story please")).messages == (STORY,)
    assert (await chat.say("same, but day 3 at night")).messages == (revised,)
    assert STORY in [message["content"] for message in model.prompts[-1]]
    assert "words" not in model.prompts[-1][-1]["content"].splitlines()[-2]


@pytest.mark.parametrize("text", ["tell me a joke", "help me write a goodbye card", "给我讲个笑话"])
async def test_the_rules_know_a_piece_when_no_model_reads(model, open_chat, text):
    chat = await open_chat(**model.settings, reader="local")
    directive = (await chat.say(text)).directive
    assert (directive.size, directive.farewell) == ("piece", False)


async def test_a_bad_miss_is_written_again_once_and_then_sent(model, chat):
    model.replies += [long := "It goes on, " * 5 + " ".join(map(str, range(200))), f"Still. {long}"]
    reply = await chat.say("I made soup")
    assert (reply.text, reply.rejections) == (f"Still. {long}", ("too_long", "too_long"))


async def test_a_draft_that_only_missed_outlives_an_unsafe_second_one(model, chat):
    model.replies += [long := " ".join(f"w{n}" for n in range(200)), "I'm a real human."]
    assert (await chat.say("I made soup")).text == long


async def test_a_lecture_never_reaches_someone_who_wants_quiet(model, chat):
    model.read = lambda body: reading(emotion=TIRED)
    model.reply = lambda body: "You should really go to bed earlier."
    reply = await chat.say("so tired")
    assert (reply.route.name, reply.author) == ("quiet_presence", "persona")


async def test_length_follows_what_they_write_and_what_they_wish(chat):
    async def room(text="I made soup"):
        return (await chat.say(text)).directive.max_words

    usual = await room()
    assert await room("I made soup, and " + " ".join(f"leek{n}" for n in range(200))) > 2 * usual
    await chat.say("/length long")
    assert await room() > 2 * usual
    await chat.say("/length normal")
    assert await room() == usual
    assert "/length short" in (await chat.say("/length enormous")).text


@pytest.mark.parametrize(
    "text",
    [
        "<final>Hello.</final>",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Hello.",
        "analysisThey greet me.assistantfinalHello.",
        "[THINK]Hm.[/THINK]Hello.",
        "◁think▷Hm.◁/think▷Hello.",
        "<seed:think>Hm.</seed:think>Hello.",
        "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>Hello.<|END_RESPONSE|>",
        "Hello.<|channel|>analysis<|message|>never closed",
    ],
)
def test_each_familys_reasoning_is_taken_off(text):
    assert spoken(text) == "Hello."
