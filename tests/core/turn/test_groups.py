"""Whom it answers in a group, and when it joins in."""

import asyncio
import json
from datetime import timedelta

import pytest

from core.delivery.local import local_message
from core.delivery.messages import Mention
from core.routing.joining import Joining
from core.store.tables import Due, Message
from tests.support.cards import card
from tests.support.chat import START
from tests.support.model_server import is_structured, reading

QUESTION = "does anyone know how long rice keeps in the fridge?"
CLUB = {"group": "club"}


@pytest.fixture
async def club(open_chat, model):
    """Ben has spoken, and Ana has just been answered."""
    model.read = lambda body: reading()
    chat = await open_chat(**model.settings, allow="everyone")
    await chat.say("hello", user="Ben", **CLUB)
    await chat.say("name a good film", user="Ana", **CLUB)
    return chat


@pytest.fixture
async def joining(club):
    assert "/join off" in (await club.say("/join on", **CLUB)).text
    await club.wait(hours=1)
    return club


async def test_it_answers_to_its_characters_name_and_nickname(open_chat, tmp_path):
    path = tmp_path / "card.json"
    path.write_text(json.dumps(card("chara_card_v3", name="Seraphina", nickname="Sera")))
    chat = await open_chat(persona=str(path), allow="everyone")
    assert not await chat.overhear("Seraphina is new here", "Ana")
    assert await chat.rows(Message) == []
    assert await chat.overhear("Seraphina, hello", "Ana")
    assert await chat.overhear("how are you, Sera?", "Ben")
    assert not await chat.overhear("Sera, hello", "Chen", forwarded=True)


async def test_a_follow_up_is_answered_until_a_reaction_closes_the_exchange(club):
    assert (await club.overhear("and something shorter?", "Ana"))[0].author == "model"
    assert (await club.overhear("thanks!", "Ana"))[0].author == "reaction"
    assert not await club.overhear("I'm off to the shops", "Ana")


@pytest.mark.parametrize(
    "said",
    [
        [("and a shorter one?", "Ben", {})],
        [("have you seen it, Ben?", "Ana", {})],
        [("nice one Ben", "Ana", {})],
        [("anyone up for it tonight?", "Ana", {})],
        [("have you seen it?", "Ana", {"replies_to": Mention(id="Ben")})],
        [("have @Ben and I seen it?", "Ana", {"mentions": (Mention(id="Ben"),)})],
        [("I've seen it", "Ben", {}), ("was it good?", "Ana", {})],
    ],
)
async def test_what_is_no_follow_up_costs_nothing(club, model, said):
    calls = len(model.requests)
    for text, user, fields in said:
        assert not await club.overhear(text, user, **fields)
    assert len(model.requests) == calls


async def test_someone_blocked_cannot_call_it_by_name_or_follow_up(club, model):
    await club.say("/block Ana", **CLUB)
    calls = len(model.requests)
    assert not await club.overhear("Wick, hello", "Ana")
    assert not await club.overhear("and something shorter?", "Ana")
    assert len(model.requests) == calls


async def test_a_follow_up_comes_soon(club):
    await club.wait(minutes=4)
    assert not await club.overhear("and something shorter?", "Ana")


async def test_the_model_can_find_that_it_was_for_the_others(club, model):
    model.readings.append(reading(for_others=True))
    assert not await club.overhear("right, whose turn is it to cook", "Ana")
    last = (await club.rows(Message))[-1]
    assert (last.text, last.turn_id) == ("right, whose turn is it to cook", None)


async def test_an_unmarked_yes_to_the_question_about_suicide_is_heard(club, model):
    doubt = {"level": "caution", "category": "self_harm", "action": "soft_boundary"}
    model.readings.append(reading(safety=doubt))
    asked = await club.say("everyone would be better off without me", user="Ana", **CLUB)
    assert asked.author == "fixed" and asked.safety.action == "soft_boundary"
    await club.overhear("what's going on?", "Ben")
    await club.wait(minutes=10)
    assert (await club.overhear("yes", "Ana"))[0].safety.level == "crisis"


async def test_condolences_are_not_for_it_and_leave_its_mood_alone(open_chat):
    chat = await open_chat(allow="everyone")
    await chat.say("you are useless", user="Ben", **CLUB)
    angry = await chat.say("my gran died on Sunday", user="Ana", **CLUB)
    for text in ("I'm so sorry for your loss", "Ana, I'm so sorry. Love you"):
        assert not await chat.overhear(text, "Ben")
        assert not await chat.overhear(text, "Ben", addressed=True, cue="reply")
        mentioned = await chat.say(text, user="Ben", **CLUB)
        assert (mentioned.event, mentioned.mood) == ("neutral", angry.mood)
    for text, user in [("how do I word my condolences?", "Ben"), ("rest in peace, gran", "Ana")]:
        assert await chat.overhear(text, user, addressed=True, cue="reply")


async def test_it_joins_in_only_when_allowed(joining):
    await joining.say("/join off", **CLUB)
    assert not await joining.overhear(QUESTION, "Ben")
    assert "/join on or" in (await joining.say("/join sometimes", **CLUB)).text
    await joining.say("/join on", user="Ben", **CLUB)  # He is no moderator.
    assert not await joining.overhear(QUESTION, "Ben")
    await joining.say("/join on", **CLUB)
    (remark,) = await joining.overhear(QUESTION, "Chen")
    assert (remark.author, remark.directive.ask, remark.event) == ("model", False, "neutral")


async def test_a_story_character_joins_in_briefly_and_as_itself(joining, model):
    await joining.say("/story on", **CLUB)
    assert (await joining.overhear(QUESTION, "Chen"))[0].author == "model"
    note = model.prompts[-1][-1]["content"]
    assert "about 45 words" in note and "drop the part" not in note


async def test_no_prompt_in_a_group_names_a_members_time_zone(club, model):
    await club.say("/timezone Asia/Tokyo", user="Ana")
    model.requests.clear()
    await club.say("and a good book?", user="Ana", **CLUB)
    assert len(model.requests) > 1 and "Tokyo" not in str(model.requests)


async def test_it_backs_off_when_ignored_and_comes_back_when_answered(joining):
    hours = []
    for hour in range(0, 28, 4):
        if await joining.overhear(QUESTION, "Ben"):
            hours.append(hour)
            if hour == 24:
                await joining.overhear("Wick, good to know", "Chen")
        await joining.wait(hours=4)
    assert hours == [0, 8, 24]
    assert await joining.overhear(QUESTION, "Ben")


async def test_it_adds_to_a_crowds_talk_but_not_to_one_members_answer(joining):
    remark = "that ramen place is worth the queue"
    for user, text in zip("ABCDEF", [remark] * 4 + ["did you go?", remark], strict=True):
        assert not await joining.overhear(text, user)
    said = [await joining.overhear(remark, user) for user in "ABCDE"]
    assert list(map(len, said)) == [0, 0, 0, 0, 1]


def test_being_told_off_keeps_it_out_for_days():
    state = Joining(not_before=START).having_spoken(START).spoken_to(START, kindly=False)
    state = state.spoken_to(START, kindly=True)
    assert [state.is_rested(START + timedelta(days=n)) for n in (5, 6)] == [False, True]


@pytest.mark.parametrize(
    "before",
    [
        [("my dad died last night", "Ana")],
        [("节哀", "Chen")],
        [("oh shut up, it was your fault", "Ana")],
        [("I'm so anxious about all of it", "Ana")],
        [("I made risotto", "Ben"), ("with what?", "Ana"), ("leeks", "Ben"), ("nice", "Ana")],
    ],
)
async def test_it_stays_out_of_grief_a_quarrel_and_an_exchange(joining, model, before):
    calls = len(model.requests)
    for text, user in [*before, (QUESTION, "Ben")]:
        assert not await joining.overhear(text, user)
    assert len(model.requests) == calls


@pytest.mark.parametrize(
    "read",
    [
        reading(for_others=True),
        reading(emotion={"primary": "sad", "valence": "negative"}),
        reading(safety={"level": "high", "category": "violence", "action": "refuse"}),
        reading(requests=[{"do": "remind", "quote": QUESTION, "at": "2027-03-11T18:00"}]),
    ],
)
async def test_what_the_reader_finds_can_still_keep_it_out(joining, model, read):
    drafts, planned = len(model.prompts), len(await joining.rows(Due))
    model.readings.append(read)
    assert not await joining.overhear(QUESTION, "Ben")
    assert not model.readings and not await joining.overhear(QUESTION, "Ben")
    assert (len(model.prompts), len(await joining.rows(Due))) == (drafts, planned)


async def test_a_crisis_that_the_reader_finds_is_answered(joining, model):
    crisis = {"level": "crisis", "category": "self_harm", "action": "crisis_support"}
    model.readings.append(reading(safety=crisis))
    assert (await joining.overhear(QUESTION, "Ben"))[0].author == "fixed"


async def test_in_an_outage_it_makes_no_excuse_for_a_remark(joining, model):
    model.status = 503
    assert not await joining.overhear(QUESTION, "Ben")
    model.status = None
    assert not await joining.wait(hours=1)


async def test_a_remark_is_dropped_if_grief_comes_while_it_is_written(joining, model):
    model.gate.clear()
    asking = asyncio.create_task(joining.overhear(QUESTION, "Ben"))
    await model.asked(len(model.prompts) + 1)
    news = local_message("my dad has just died", joining.now, "Ana", "club")
    await joining.engine.reception.receive([news.model_copy(update={"addressed": False})])
    model.gate.set()
    assert not await asking
    shown = [body for body in model.requests if is_structured(body)][-1]["messages"][-1]["content"]
    assert json.loads(shown)["group"]["nobody_asked"]
