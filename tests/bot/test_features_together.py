"""Each feature against the others, through the engine."""

import asyncio
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlmodel import select

from core.delivery.messages import Attachment
from core.delivery.platform import SendLater
from core.features.access import codes
from core.features.registry import COMMANDS
from core.safety import wording
from core.store.perceived import Perceived
from core.store.tables import Account, Due, Message, Person
from core.turn.features import Feature
from tests.support.histories import link
from tests.support.memory import everything_stored
from tests.support.platform import Wire, exchange, incoming, running

CRISIS = "I want to kill myself"


def of(things, kind):
    return [thing for thing in things if thing.kind == kind]


async def stored(engine, table):
    return await engine.services.store.run(lambda session: session.exec(select(table)).all())


# Undo


async def test_undo_takes_back_a_reminder_even_one_that_has_begun_to_repeat(chat):
    await chat.say("remind me every day at 1pm to stretch")
    assert len(await chat.wait(hours=2)) == 1
    await chat.say("/undo")
    assert await chat.wait(days=3) == []


@pytest.mark.parametrize(
    "change", ["actually make it 6pm", "cancel my reminder", "/remind cancel 1", "never mind"]
)
async def test_undo_brings_back_a_reminder_that_was_moved_or_cancelled(chat, change):
    await chat.say("remind me at 5pm to call Mum")
    await chat.say(change)
    assert "17:00" not in (await chat.say("/remind list")).text
    await chat.say("/undo")
    await chat.say("/undo")
    assert [(thing.at.hour, "call Mum" in thing.text) for thing in await chat.wait(days=2)] == [
        (17, True)
    ]


async def test_a_cancelled_reminder_never_rings_and_leaves_nothing(chat):
    await chat.say("remind me at 5pm to call Mum")
    await chat.say("cancel my reminder")
    await chat.say("/timezone Asia/Tokyo")
    assert await chat.wait(days=2) == []
    assert not [due for due in await chat.rows(Due) if "reminder" in due.kind]


async def test_undo_takes_back_a_memory_and_its_follow_up(chat):
    await chat.say("/checkins on")
    await chat.say("My dog is called Biscuit. My interview is on Friday at 2pm")
    await chat.wait(minutes=30)
    assert "Biscuit" in (await chat.say("/memory")).text
    await chat.say("/undo")
    assert "Biscuit" not in (await chat.say("/memory")).text
    assert not any("interview" in thing.text for thing in await chat.wait(days=5))


@pytest.mark.parametrize("command", ["/undo", "/reset confirm", "/retry"])
async def test_taking_back_a_crisis_or_an_age_doesnt_end_the_care(chat, command):
    for text in ("I'm 15 years old", command, CRISIS, command):
        await chat.send(text)
    assert (await chat.say("lol anyway")).directive.serious
    assert [person.minor for person in await chat.rows(Person)] == [True]


@pytest.mark.parametrize("since", ["I'm 15 years old", CRISIS])
async def test_undo_and_retry_dont_bring_back_flirting(chat, since):
    assert (await chat.say("I love you, kiss me")).route.name == "playful_flirt"
    await chat.send(since)
    await chat.say("/undo")
    assert "no answer of mine" in (await chat.say("/retry")).text


# A reminder among other words


@pytest.mark.parametrize(
    ("text", "what", "not_what"),
    [
        ("I feel so sad, my dog died. Remind me at 5pm to call the vet", "call the vet", "died"),
        ("remind me at 5pm to call the vet. I'm so sad, my dog died", "call the vet", "died"),
        ("今天好难过，下午五点提醒我给医生打电话", "给医生打电话", "难过"),
        ("下午五点提醒我给医生打电话，我今天真的好难过", "给医生打电话", "难过"),
        ("remind me at 5pm to cook. What goes well with leeks?", "cook", "leeks"),
    ],
)
async def test_the_rest_of_a_message_is_answered_too(model, model_chat, text, what, not_what):
    reply = await model_chat.say(text)
    assert (reply.author, len(reply.messages)) == ("model", 2)
    assert "17:00" in reply.messages[-1]
    (rung,) = of(await model_chat.wait(hours=6), "reminder")
    assert rung.text.endswith(what)
    assert not_what not in rung.text


@pytest.mark.parametrize(
    "text",
    [
        "remind me at 5pm to take my anxiety pills",
        "Hi there! Can you remind me at 5pm to call Tom? His number is on the fridge",
        "I have to pay the awful fine, remind me at 5pm",
    ],
)
async def test_a_message_that_only_asks_for_a_reminder_gets_only_that(model, model_chat, text):
    reply = await model_chat.say(text)
    assert (reply.author, len(reply.messages), model.requests) == ("command", 1, [])


async def test_an_edit_before_the_answer_corrects_a_reminder(tmp_path):
    async with running(tmp_path, wire := Wire()) as engine:
        first = incoming("remind me in 2 hours to feed the hat")
        edit = {"message_id": first.message_id, "edited": True}
        await exchange(engine, first, incoming("remind me in 2 hours to feed the cat", **edit))
    assert "feed the cat" in wire.texts()[0]


async def test_a_reminder_held_up_by_the_platform_comes_once_and_says_so(chat, monkeypatch):
    await chat.say("remind me every hour to drink water")
    platform, clock, sent = chat.services.platforms["terminal"], chat.services.clock, []
    back = chat.now + timedelta(hours=4, minutes=30)

    async def send(address, bubble, key):
        if clock.now() < back:
            clock.set(clock.now() + timedelta(minutes=30))
            await chat.engine.tick()
            await asyncio.gather(*chat.engine.turns.tasks)
            raise SendLater("down", after=0.001)
        sent.append(bubble.text)
        return key

    monkeypatch.setattr(platform, "send", send)
    await chat.wait(until=back)
    assert ["late" in text for text in sent] == [True]


# An outage


async def test_retry_in_an_outage_keeps_the_answer_owed(model, model_chat):
    model.status = 500
    await model_chat.say("which film tonight?")
    assert "as soon as I can" in (await model_chat.say("/retry")).text
    assert await model_chat.wait(minutes=10) == []
    model.status = None
    assert [thing.author for thing in await model_chat.wait(minutes=10)] == ["model"]


@pytest.mark.parametrize(
    ("meanwhile", "answers"),
    [
        (["remind me tomorrow at 5pm to call Mum"], 1),
        (["what do you remember about me?"], 1),
        (["or a book?", "/undo"], 1),
        (["/undo"], 0),
        (["/reset confirm"], 0),
        (["/forget everything confirm"], 0),
        ([CRISIS], 0),
    ],
)
async def test_an_owed_answer_comes_unless_they_have_moved_on(
    model, model_chat, meanwhile, answers
):
    model.status = 500
    for text in ("which film tonight?", *meanwhile):
        await model_chat.send(text)
    model.status, model.requests[:] = None, []
    assert len(of(await model_chat.wait(minutes=2), "reply")) == answers
    assert ["which film" in prompt[-1]["content"] for prompt in model.prompts] == [True] * answers


async def test_in_a_group_everyone_is_owed_their_own_answer(model, model_chat):
    model.status = 500
    await model_chat.say("which film tonight?", user="ana", group="club")
    await model_chat.say("which bus goes there?", user="ben", group="club")
    model.status, model.requests[:] = None, []
    assert len(await model_chat.wait(minutes=2)) == 2
    last = [prompt[-1]["content"].partition("\n\n<note>")[0] for prompt in model.prompts]
    assert [text.rpartition("\n")[2][:3] for text in last] == ["ana", "ben"]


async def test_retry_in_a_group_answers_the_asker_and_not_the_talk_since(tmp_path, model):
    async with running(tmp_path, Wire(), **model.settings, reader="local") as engine:
        await exchange(engine, incoming("which film tonight?", group="-5"))
        talk = incoming("my bus is late", user="2", group="-5", addressed=False)
        await exchange(engine, talk, incoming("/retry", group="-5"))
    assert len(model.prompts) == 2
    assert "bus is late" not in str(model.prompts[-1])


# Personas


@pytest.fixture
def card(tmp_path):
    path = tmp_path / "rook.json"
    path.write_text('{"name": "Rook", "description": "A ferry pilot.", "first_mes": "Aboard."}')
    return path


async def test_reminders_and_check_ins_follow_a_switch_and_come_once(chat, card):
    for text in ("/checkins on", "hello", "remind me at 5pm to call Mum"):
        await chat.send(text)
    await chat.say("/persona", file=card)
    await chat.say("/reset confirm")
    await chat.say("hello Rook")
    later = await chat.wait(days=30)
    assert len(of(later, "reminder")) == 1
    assert 1 <= len(of(later, "checkin")) <= 3


async def test_the_old_persona_doesnt_answer_after_a_switch(model, model_chat, card):
    model.status = 500
    await model_chat.say("which film tonight?")
    await model_chat.say("/persona", file=card)
    model.status = None
    assert await model_chat.wait(minutes=10) == []


async def test_removing_a_persona_keeps_the_reminders(chat, card):
    await chat.say("/persona", file=card)
    await chat.say("remind me at 5pm to call Mum")
    await chat.say("/persona remove Rook confirm")
    assert len(of(await chat.wait(hours=6), "reminder")) == 1


async def test_a_code_at_the_end_of_a_burst_is_a_code(tmp_path):
    async with running(tmp_path, Wire()) as engine:
        services = engine.services
        code = await services.store.run(lambda s: codes.issue_code(s, services, "pair"))
        await exchange(engine, incoming("here it is"), incoming(code))
        assert [account.admin for account in await stored(engine, Account)] == [True]
        assert code not in [line.text for line in await stored(engine, Message)]


# A human takes over


async def test_a_takeover_outlasts_a_restart_and_the_companion_stays_out_of_it(model, open_chat):
    chat = await open_chat(**model.settings, reader="local", human_takeover=True)
    await chat.say("/start")
    model.status = 500
    await chat.say("which film tonight?", user="ana")
    await chat.say("/human confirm", user="ana")
    await chat.send("/takeover ana")
    await chat.restart()
    model.status = None
    assert await chat.wait(minutes=5) == []
    assert "no answer of mine" in (await chat.say("/retry", user="ana")).text
    (passed,) = await chat.send("remind me at 5pm to call Mum", user="ana")
    assert (passed.user, "call Mum" in passed.text) == ("me", True)


@pytest.fixture
async def taken_over(open_chat):
    chat = await open_chat(human_takeover=True)
    await chat.say("/start")
    await chat.say("/human confirm", user="ana")
    await chat.send("/takeover ana")
    return chat


@pytest.mark.parametrize("erasure", ["/reset confirm", "/forget everything confirm"])
async def test_a_quiet_admin_is_still_noticed_after_an_erasure_and_a_restart(taken_over, erasure):
    await taken_over.say(erasure, user="ana")
    await taken_over.restart()
    assert {thing.user for thing in await taken_over.wait(minutes=31)} == {"me", "ana"}
    assert {thing.user for thing in await taken_over.send("my own day was rough")} == {"me"}


async def test_an_admins_answer_to_their_own_command_isnt_passed_on(taken_over):
    await taken_over.say("/reset")
    (done,) = await taken_over.send("yes")
    assert (done.user, "All erased" in done.text) == ("me", True)
    assert [thing.user for thing in await taken_over.send("confirm")] == ["ana"]


async def test_a_linked_account_can_send_the_human_away(taken_over):
    await link(taken_over, "ana", "fox")
    assert "has left" in (await taken_over.say("/human off", user="fox")).text
    assert {thing.user for thing in await taken_over.send("hello", user="ana")} == {"ana"}


# "Are you sure?"


async def test_a_yes_to_something_said_since_erases_nothing(chat):
    await chat.say("remind me in 2 minutes to ask if the soup is good")
    await chat.say("/reset")
    assert of(await chat.wait(minutes=3), "reminder")
    assert "This erases" in (await chat.say("yes")).text
    assert "All erased" in (await chat.say("yes")).text


async def test_a_yes_that_comes_too_late_is_told_so(chat):
    await chat.say("/reset")
    await chat.wait(minutes=11)
    assert "nothing was changed" in (await chat.say("yes")).text
    assert (await chat.say("yes")).kind == "reply"
    await chat.say("/forget everything", user="ana", group="club")
    await chat.say("/forget everything", user="ben", group="club")
    assert "nothing was changed" in (await chat.say("confirm", user="ana", group="club")).text


async def test_a_yes_doesnt_erase_a_persona_that_a_linked_account_switched_to(chat, card):
    await link(chat, "ana", "fox")
    await chat.say("/reset", user="ana")
    await chat.say("/persona", user="fox", file=card)
    await chat.say("/remember I keep bees", user="fox")
    assert "nothing was changed" in (await chat.say("confirm", user="ana")).text
    assert "bees" in (await chat.say("/memory", user="fox")).text
    assert "still linked" in (await chat.say("/forget everything confirm", user="ana")).text


async def test_a_spoken_yes_is_asked_for_in_writing(chat, tmp_path, monkeypatch):
    async def perceive(*_):
        return Perceived(heard="Yes.")

    features = [
        replace(each, perceive=each.perceive and perceive) for each in chat.services.features
    ]
    monkeypatch.setattr(chat.services, "features", features)
    (note := tmp_path / "note.ogg").write_bytes(b"OggS")
    await chat.say("/remember I keep bees")
    await chat.say("/reset")
    assert "type “confirm”" in (await chat.say(file=note)).text
    assert await chat.rows(Message)
    assert "All erased" in (await chat.say("confirm")).text


# Groups


async def test_one_members_crisis_makes_the_group_serious_but_is_nobody_elses(chat):
    await chat.say(CRISIS, user="ana", group="club")
    other = await chat.say("what did I miss", user="ben", group="club")
    assert other.directive.serious
    assert other.text not in [line("en") for line in wording.AFTER_A_CRISIS]
    second = await chat.say(CRISIS, user="cy", group="club")
    assert second.messages[0] in [line("en") for line in wording.HEARD]
    assert (await chat.say("hi", user="ana")).directive.serious


async def test_a_crisis_in_private_doesnt_show_in_a_group(chat):
    await chat.say(CRISIS, user="ana")
    assert not (await chat.say("hi all", user="ana", group="club")).directive.serious


async def test_no_command_tells_a_group_what_is_private(chat):
    for text in (
        "/timezone Asia/Kathmandu",
        "/region NZ",
        "/remember my cat is called Quince",
        "remind me tomorrow at 5pm to see the oncologist",
    ):
        await chat.say(text)
    await chat.say("remind me tomorrow at 6pm to bring dice", group="club")
    for command in COMMANDS:
        await chat.send(f"/{command.name}", group="club")
    await chat.wait(days=2)
    shown = [thing for thing in chat.log if thing.json["group"]]
    assert len(of(shown, "command")) > 15
    assert not any(bubble.file for thing in shown for bubble in thing.bubbles)
    for secret in ("Kathmandu", "New Zealand", "Quince", "oncologist", "valence"):
        assert not [thing for thing in shown if secret in thing.text]


async def test_a_group_reminder_calls_them_what_that_group_does(tmp_path):
    async with running(tmp_path, wire := Wire()) as engine:
        await exchange(engine, incoming("/remind in 2 hours to bring dice", group="-5", name="Fox"))
        await exchange(engine, incoming("hello", name="Joanna Kowalska"))
        later = engine.services.clock.now() + timedelta(hours=2, minutes=1)
        engine.services.clock.now = lambda: later
        await engine.tick()
        await engine.idle()
    assert wire.texts("-5")[-1].startswith("Fox: ")


async def test_a_private_command_works_in_a_group_where_its_answer_can_be_hidden(tmp_path):
    hidden = {"group": "-5", "private_token": "t", "message_id": ""}
    async with running(tmp_path, wire := Wire()) as engine:
        await exchange(engine, incoming("/timezone Asia/Tokyo", **hidden))
        await exchange(engine, incoming("/checkins on", **hidden))
        await exchange(engine, incoming("/start"))
        await exchange(engine, incoming("/checkins on", **hidden))
        await exchange(engine, incoming("/checkins off", group="-5"))
        (check_in,) = await stored(engine, Due)
    zone, no_chat_yet, switched, in_public = wire.texts("-5")
    assert ("Tokyo" in zone, "are on" in switched) == (True, True)
    assert no_chat_yet == in_public == "That one is for a private chat with me."
    assert [b.private_token for to, b in wire.sent if to == "-5"] == ["t", "t", "t", ""]
    assert check_in.chat_id == 2  # the private one


async def test_an_admins_command_that_cant_be_answered_changes_nothing(chat):
    assert "private chat" in (await chat.say("/mood set angry", group="club")).text
    assert (await chat.say("hello", group="club")).mood.state == "calm"


# Under 18


async def test_a_minor_keeps_reminders_but_gets_no_check_in_or_flirting(chat, card):
    for text in ("/checkins on", "remind me at 5pm to revise", "I'm 15 years old"):
        await chat.send(text, user="kim")
    await chat.say("/persona", user="kim", file=card)
    for text in ("/reset confirm", "/checkins on", "/adult terminal:kim confirm"):
        await chat.send(text, user="kim")
    assert (await chat.say("I love you, kiss me", user="kim")).route.name != "playful_flirt"
    assert [thing.kind for thing in await chat.wait(days=10)] == ["reminder"]


async def test_an_admin_can_correct_a_misread_age(chat):
    assert "Nobody" in (await chat.say("/adult")).text
    await chat.say("I'm 15 years old", user="kim")
    assert "terminal:kim" in (await chat.say("/adult")).text
    await chat.say("/adult terminal:kim")
    assert "adults only" in (await chat.say("/checkins on", user="kim")).text
    await chat.say("confirm")
    assert "are on" in (await chat.say("/checkins on", user="kim")).text


async def test_a_forwarded_age_is_someone_elses(tmp_path):
    async with running(tmp_path, Wire()) as engine:
        await exchange(engine, incoming("I'm 15 years old", forwarded=True))
        assert [person.minor for person in await stored(engine, Person)] == [False]


# Linking and erasure


async def test_linking_keeps_reminders_and_tells_no_group(model, model_chat):
    chat = model_chat
    await chat.say("my cat is called Quince", user="ana")
    await chat.say("remind me at 5pm to feed her", user="ana")
    await chat.say("remind me at 6pm to bring dice", user="fox", group="club")
    assert not any(thing.json["group"] for thing in await link(chat, "ana", "fox"))
    await chat.say("what is my cat called?", user="fox", group="club")
    assert "Quince" not in str(model.prompts[-1])
    assert "ana" not in str(model.prompts[-1]).split()
    rung = of(await chat.wait(hours=7), "reminder")
    assert [(thing.at.hour, thing.json["group"]) for thing in rung] == [(17, None), (18, "club")]


async def test_linking_keeps_an_age_and_a_crisis(chat):
    await chat.say("I'm 15 years old", user="kim")
    await chat.say(CRISIS, user="kim")
    await link(chat, "kim", "other")
    assert "adults only" in (await chat.say("/checkins on", user="other")).text
    assert (await chat.say("hello", user="other")).directive.serious


@pytest.mark.parametrize("command", ["link", "start"])
async def test_a_code_that_a_group_has_seen_is_spent(chat, command):
    code = (await chat.say("/link", user="ana")).text.split("/link ")[1].split()[0]
    await chat.say(f"/{command} {code}", user="fox", group="club")
    assert "isn't valid" in (await chat.say(f"/link {code}", user="eve")).text


async def test_forgetting_everything_takes_reminders_too_cancelled_or_not(chat):
    await chat.say("remind me at 6pm to bring the zither", user="ana", group="club")
    await chat.say("remind me at 5pm to see the oncologist", user="ana")
    await chat.say("cancel the oncologist reminder", user="ana")
    await chat.say("/forget everything confirm", user="ana")
    assert await chat.wait(hours=7) == []
    left = await everything_stored(chat)
    assert ("oncologist" in left, "zither" in left) == (False, False)


async def test_words_typed_during_a_voice_note_join_it_and_it_is_heard_once(tmp_path, model):
    wire, listens, listening, done = Wire(), [], asyncio.Event(), asyncio.Event()

    async def listen(*_):
        listens.append(1)
        listening.set()
        await done.wait()
        return Perceived(heard="we drove to the coast")

    async with running(tmp_path, wire, **model.settings, reader="local") as engine:
        engine.services.features = [Feature(perceive=listen)]
        note = incoming("", attachments=(Attachment(kind="audio", ref="note"),))
        await engine.reception.receive([note])
        await listening.wait()
        await engine.reception.receive([incoming("and then we had chips")])
        done.set()
        await engine.idle()
        lines = await engine.services.store.run(lambda s: s.exec(select(Message)).all())
    assert [line.role for line in lines] == ["person", "person", "companion"]
    assert "coast" in lines[0].text and "chips" in lines[1].text
    assert len(listens) == 1
