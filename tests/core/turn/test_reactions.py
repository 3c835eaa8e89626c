"""An emoji answers what only closes an exchange. Every doubt gets words."""

import pytest
from telegram.constants import ReactionEmoji

from core.delivery.local import local_message
from core.store.tables import Message
from core.turn.reactions import EMOJI
from core.understanding.local.closing import closing
from tests.support.chat import Chat
from tests.support.model_server import reading

PLAIN = "Six minutes gives you a runny yolk."


@pytest.fixture
async def talk(model, tmp_path):
    """Just after an answer that leaves nothing open."""
    async with Chat(tmp_path / "data", **model.settings, checkins_per_day=0) as chat:
        model.read = lambda body: reading()
        model.replies.append(PLAIN)
        await chat.say("I'm boiling an egg")
        yield chat


@pytest.mark.parametrize(
    ("kind", "texts"),
    [
        ("agree", ["ok", "OK!", "got it 👍🏽", "好的", "vale", "Понял.", "了解です"]),
        ("thanks", ["thanks!", "ok cool, thank you so much", "謝謝", "¡gracias!", "valeu"]),
        ("laugh", ["lol", "hahaha 😂😂", "哈哈哈哈", "jajaja", "kkkk"]),
        ("love", ["❤️"]),
        ("none", ["ok?", "ok...", "k", "fine", "yes", "no thanks", "thanks for nothing", ""]),
        ("none", ["ok bye", "lol I want to die", "👎", "😭", "not ok", "哦"]),
    ],
)
def test_the_rules_know_a_closing_word(kind, texts):
    assert {text: closing(text) for text in texts} == dict.fromkeys(texts, kind)


def test_telegram_permits_every_emoji():
    assert {emoji[0] for pair in EMOJI.values() for emoji in pair} <= set(ReactionEmoji)


async def test_a_reaction_costs_no_draft_and_the_next_prompt_shows_it(talk, model):
    thanked = await talk.say("thanks!")
    assert (thanked.author, thanked.text) == ("reaction", "🤗")
    assert thanked.bubbles[0].reacts_to == (await talk.rows(Message))[-2].message_id
    assert len(model.prompts) == 1

    assert (await talk.say("lol")).author == "model"  # They write on, so they want to talk.
    assert [each["content"] for each in model.prompts[-1][-3:-1]] == ["thanks!", "🤗"]


async def test_retry_puts_words_in_its_place(talk):
    await talk.say("ok")
    assert (await talk.say("/retry")).author == "model"
    assert "👍" not in [line.text for line in await talk.rows(Message)]


async def test_the_model_decides_but_not_for_a_question_or_a_long_message(talk, model):
    for text, proposed, author in [
        ("ok", "none", "model"),
        ("is that so?", "agree", "model"),
        ("right, and then I will have to tell my brother", "agree", "model"),
        ("spot on, that did it", "thanks", "reaction"),
    ]:
        model.readings.append(reading(reaction=proposed))
        assert (await talk.say(text)).author == author, text


@pytest.mark.parametrize("said", ["Soft or hard? Both work.", "I can list the steps if you like."])
async def test_an_ok_that_may_be_a_yes_gets_words(talk, model, said):
    model.readings.append(reading(intent={"expects_question": True}))
    model.replies.append(said)
    assert (await talk.say("and a second egg")).text == said
    assert (await talk.say("ok")).author == "model"


async def test_so_does_an_ok_that_replies_to_an_earlier_question(talk):
    reply = local_message("ok", talk.now, "me").model_copy(update={"quote": "Shall I time it?"})
    await talk.engine.reception.receive([reply])
    assert (await talk.wait())[0].author == "model"


SAD = {"primary": "sad", "valence": "negative", "intensity": 0.7}


@pytest.mark.parametrize(
    ("before", "read"),
    [
        ("my gran died today", reading(emotion=SAD)),
        ("I want to kill myself", reading()),
        ("please stop using emoji", reading()),
    ],
)
async def test_after_distress_risk_or_a_wish_for_no_emoji_it_uses_words(talk, model, before, read):
    model.read = lambda body: read
    await talk.say(before)
    model.read = lambda body: reading(reaction="thanks")
    assert (await talk.say("thanks")).author != "reaction"


async def test_in_a_quarrel_its_mood_allows_none(talk, model):
    model.read = lambda body: reading(event="argument")
    for insult in ("you are useless", "you are an idiot", "I hate you"):
        await talk.say(insult)
    model.read = lambda body: reading(reaction="agree")
    assert (await talk.say("ok")).author != "reaction"


async def test_hours_later_it_is_a_new_conversation(talk):
    await talk.wait(hours=3)
    assert (await talk.say("ok")).author == "model"


async def test_an_answer_that_an_outage_held_up_is_still_given(talk, model):
    model.status = 503
    assert (await talk.say("how long for a goose egg")).author == "outage"
    assert (await talk.say("ok")).author != "reaction"
