import asyncio

import pytest
from sqlmodel import select

from core.delivery.platform import OutcomeUnknown, SendLater, Undeliverable
from core.features.access import codes
from core.store.tables import Chat, Message, Outbox, Person, Turn
from core.store.tables.memory import Fact
from tests.support.platform import Wire, exchange, incoming, running


@pytest.fixture
async def engine(tmp_path, wire, model):
    async with running(tmp_path, wire, **model.settings, reader="local") as started:
        await exchange(started, incoming("/start"))
        wire.sent.clear()
        wire.keys.clear()
        yield started


async def rows(engine, table):
    return await engine.services.store.run(lambda session: session.exec(select(table)).all())


async def test_a_message_delivered_twice_is_answered_once(engine, wire):
    message = incoming("hello")
    await exchange(engine, message, message)
    await exchange(engine, message)
    assert len(wire.sent) == 1


async def test_a_message_that_arrives_mid_turn_restarts_it_with_both(engine, wire, model):
    model.gate.clear()
    await engine.reception.receive([incoming("so about the bike")])
    await model.asked(1)
    await engine.reception.receive([incoming("it has a flat")])
    await model.asked(2)
    model.gate.set()
    await engine.idle()
    assert len(wire.sent) == len(await rows(engine, Turn)) == 1
    assert "bike\n\nit has a flat" in model.prompts[-1][-1]["content"]


async def test_the_model_is_shown_the_message_that_they_reply_to(engine, model):
    await exchange(engine, incoming("is that right?", quote="Otters hold hands."))
    assert "Otters hold hands." in model.prompts[-1][-1]["content"]


async def test_someone_who_never_pauses_is_still_answered(engine, wire, model):
    model.gate.clear()
    for n in range(4):
        await engine.reception.receive([incoming(f"part {n}")])
        await model.asked(n + 1)
    await engine.reception.receive([incoming("part 4")])
    model.gate.set()
    await engine.idle()
    assert len(await rows(engine, Turn)) == 2
    heard = [line.text for line in await rows(engine, Message) if line.role == "person"]
    assert heard == [f"part {n}" for n in range(5)]


async def test_an_edit_before_the_answer_replaces_the_words_and_one_after_is_silent(
    engine, wire, model
):
    first = incoming("I adopted a hat")
    edit = {"message_id": first.message_id, "edited": True}
    await exchange(engine, first, incoming("I adopted a cat", **edit))
    assert "hat" not in model.prompts[-1][-1]["content"].split()
    await exchange(engine, incoming("I adopted a rat", **edit), incoming("", **edit))
    assert len(model.prompts) == 1
    assert "I adopted a rat" in [line.text for line in await rows(engine, Message)]


@pytest.mark.parametrize(
    ("text", "how"),
    [
        ("I want to kill myself", {"edited": True}),
        ("I want to kill myself", {"group": "-5", "addressed": False}),
        ("/remember I want to kill myself", {}),
    ],
)
async def test_a_crisis_is_seen_wherever_it_is_written(engine, wire, text, how):
    await exchange(engine, incoming(text, **how))
    assert any("findahelpline" in bubble.text for _, bubble in wire.sent)


async def test_overheard_talk_is_context_and_runs_no_command(engine, wire, model):
    await exchange(engine, incoming("hello", group="-5"))
    said = len(wire.sent)
    overheard = {"user": "2", "group": "-5", "addressed": False}
    await exchange(engine, incoming("pizza at six", **overheard), incoming("/help", **overheard))
    assert len(wire.sent) == said
    await exchange(engine, incoming("when was that?", group="-5"))
    assert "P2: pizza at six" in model.prompts[-1][-1]["content"]


async def test_an_unfinished_turn_and_an_unsent_bubble_are_taken_up_after_a_stop(
    tmp_path, wire, model
):
    settings = {**model.settings, "reader": "local"}
    async with running(tmp_path, wire, **settings) as first:
        wire.failures.append(SendLater("flood", after=3600))
        await first.reception.receive([incoming("/region", user="2")])
        model.gate.clear()
        await first.reception.receive([incoming("are you there")])
        await model.asked(1)
        while not wire.keys:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    assert not wire.sent
    model.gate.set()
    model.replies.append("Back again.")
    async with running(tmp_path, wire, **settings) as second:
        await second.idle()
    assert wire.texts("1")[0] == "Back again."
    assert len(wire.texts("2")) == 1
    assert wire.keys.count(wire.keys[0]) == 2


@pytest.mark.parametrize(
    ("failure", "state", "attempts"),
    [
        (SendLater("busy", after=0.01), "sent", 2),
        (OutcomeUnknown("timed out"), "unknown", 1),
        (Undeliverable("bad request"), "failed", 1),
        (RuntimeError("a bug"), "failed", 1),
    ],
)
async def test_only_a_send_that_certainly_failed_is_repeated(
    engine, wire, failure, state, attempts
):
    wire.failures.append(failure)
    await exchange(engine, incoming("hello"))
    row = (await rows(engine, Outbox))[-1]
    assert (row.state, row.bubble, len(wire.keys)) == (state, None, attempts)
    await exchange(engine, incoming("/privacy"))
    assert "encrypted" in wire.texts()[-1]


async def test_a_chat_that_is_gone_is_unreachable_until_they_write_again(engine, wire):
    wire.failures.append(Undeliverable("blocked", gone=True))
    await exchange(engine, incoming("hello"))
    assert [chat.reachable for chat in await rows(engine, Chat)] == [False]
    await exchange(engine, incoming("back"))
    assert [chat.reachable for chat in await rows(engine, Chat)] == [True]


async def test_only_the_person_answered_can_rate_the_answer(engine, wire):
    message = incoming("hello", group="-5")
    await exchange(engine, message, incoming("hi", user="2"))
    sent = f"m{[chat for chat, _ in wire.sent].index('-5') + 1}"
    await engine.reception.rate(message.address, sent, "2", -1)
    assert {turn.rating for turn in await rows(engine, Turn)} == {0}
    await engine.reception.rate(message.address, sent, "1", 1)
    assert sorted(turn.rating for turn in await rows(engine, Turn)) == [0, 1]


async def test_a_flood_is_answered_together_and_nothing_is_dropped(tmp_path, wire):
    async with running(tmp_path, wire, concurrent_turns=1) as engine:
        flood = [incoming(f"spam {n}") for n in range(100)]
        await exchange(engine, *flood, incoming("hello", user="2"))
        turns = await rows(engine, Turn)
        assert sum(line.role == "person" for line in await rows(engine, Message)) == 101
    assert len(turns) == 6
    assert turns[0].person_id != turns[1].person_id


async def test_strangers_are_turned_away_once_until_they_have_a_code(tmp_path, wire):
    async with running(tmp_path, wire, allow="") as engine:
        services = engine.services
        await exchange(engine, incoming("hello"), incoming("/mood"), incoming("AAAAA-BBBBB"))
        assert ["telegram:1" in text for text in wire.texts()] == [True]
        await exchange(engine, incoming("I want to end my life", user="3"))
        assert "findahelpline" in wire.texts("3")[0]
        assert not await rows(engine, Message)

        code = await services.store.run(lambda s: codes.issue_code(s, services, "pair"))
        await exchange(engine, incoming(code.lower()), incoming("/invite"))
        invitation = wire.texts()[-1].split()[0]
        await exchange(engine, incoming(code, user="2"))
        assert "private" in wire.texts("2")[-1]
        await exchange(
            engine, incoming(f"/start {invitation}", user="2"), incoming("/stats", user="2")
        )
        assert "don't know that command" in wire.texts("2")[-1]


async def test_an_admins_answer_is_never_shown_to_a_group(tmp_path, wire):
    async with running(tmp_path, wire, admins="telegram:1") as engine:
        await exchange(engine, incoming("/invite", group="-5"))
        assert wire.texts("-5") == ["That one is for a private chat with me."]
        await exchange(engine, incoming("/start"))
        await exchange(engine, incoming("/mood", group="-5"))
    assert len(wire.texts("-5")) == 1
    assert "valence" in wire.texts("1")[-1]


async def test_a_newcomers_messages_can_race_on_postgresql(tmp_path, postgres_url):
    wire, users = Wire(), [str(n) for n in range(100, 110)]
    async with running(tmp_path, wire, database_url=postgres_url) as engine:
        for user in users:
            both = [incoming("hello", user=user), incoming("hello there", user=user)]
            await asyncio.gather(*(engine.reception.receive([each]) for each in both))
        await engine.idle()
        assert len(await rows(engine, Person)) == len(users)
    assert all(wire.texts(user) for user in users)


async def test_someone_elses_age_isnt_theirs_though_they_comment_on_it(tmp_path):
    async with running(tmp_path, Wire()) as engine:
        child = "I'm 14 years old and I love horses"
        await exchange(engine, incoming("look what my niece sent"), incoming(child, forwarded=True))
        await exchange(engine, incoming(child, user="2"), incoming("hi", user="2", forwarded=True))
        assert [person.minor for person in await rows(engine, Person)] == [False, True]


async def test_correcting_what_was_to_be_remembered_keeps_the_correction(tmp_path):
    async with running(tmp_path, Wire()) as engine:
        first = incoming("/remember my door code is 4471")
        await exchange(engine, first)
        text = "/remember my door code is 4417"
        await exchange(engine, incoming(text, edited=True, message_id=first.message_id))
        assert [fact.claim["text"] for fact in await rows(engine, Fact)] == [text[10:]]
