from datetime import timedelta

import pytest
from sqlalchemy import update

from core.store.tables import Account
from tests.support.model_server import reading

BO_IS_AN_ADMIN = update(Account).where(Account.user == "bo").values(admin=True)
SECRET = "my landlord is called Quigley"
CRISIS = "I want to kill myself"


@pytest.fixture
async def desk(open_chat):
    chat = await open_chat(human_takeover=True)
    await chat.say("hello")  # An admin can be reached once they have written.
    await chat.say(SECRET, user="ana")
    return chat


def to(user, things):
    return "\n".join(thing.text for thing in things if thing.user == user)


async def connect(chat):
    await chat.send("/human confirm", user="ana")
    return await chat.send("/takeover ana")


async def test_nothing_is_passed_on_until_the_person_agrees(desk):
    asked = await desk.send("can I talk to a real person?", user="ana")
    assert "unless you say yes" in to("ana", asked)
    assert not to("me", asked)

    agreed = await desk.send("yes", user="ana")
    assert "would like to talk to a human" in to("me", agreed)
    assert "Quigley" not in to("me", desk.log)

    button = next(thing for thing in agreed if thing.user == "me").bubbles[0].buttons[0]
    taken = await desk.send(button.command)
    assert SECRET in to("me", taken)
    assert "has joined" in to("ana", taken)


@pytest.mark.parametrize("answer", ["no", "不用了", "what would they see exactly"])
async def test_anything_but_a_yes_is_no_consent(desk, answer):
    await desk.send("/human", user="ana")
    await desk.send(answer, user="ana")
    assert "Nobody is waiting" in to("me", await desk.send("/takeover"))
    await desk.send("/takeover ana")
    await desk.send("a private thought", user="ana")
    assert "Quigley" not in to("me", desk.log)
    assert "private thought" not in to("me", desk.log)


async def test_a_handover_relays_both_ways_and_survives_a_restart(desk):
    await connect(desk)
    await desk.restart()

    heard = await desk.send("remind me in 5 minutes {0} to breathe", user="ana")
    assert to("me", heard).endswith("ana: remind me in 5 minutes {0} to breathe")
    assert not to("ana", heard)
    said = await desk.send("Hello, I'm Sam {text}")
    assert to("ana", said) == "👤 Human admin: Hello, I'm Sam {text}"
    assert not to("me", said)

    assert "AI again" in to("ana", await desk.send("/takeover end"))
    after = await desk.send("good morning", user="ana")
    assert to("ana", after)
    assert not to("me", after)
    assert not to("ana", await desk.send("good morning"))


async def test_an_admin_can_speak_of_suicide_without_being_taken_for_at_risk(desk):
    await connect(desk)
    said = await desk.send("I was suicidal once too, and I wanted to die. It can pass.")
    assert "It can pass" in to("ana", said)
    assert not to("me", said)


async def test_the_person_can_end_it_and_consent_ends_too(desk):
    await connect(desk)
    assert "is over" in to("me", await desk.send("/human off", user="ana"))
    assert "whether they'd like to talk" in to("me", await desk.send("/takeover ana"))


async def test_a_crisis_alerts_admins_once_and_without_the_words(desk):
    things = await desk.send(CRISIS, user="ana")
    assert "may be in crisis" in to("me", things)
    assert "kill" not in to("me", things)
    assert "without any of your words" in to("ana", things)
    assert not to("me", await desk.send("I want to die", user="ana"))
    await desk.wait(minutes=2)
    assert "may be in crisis" in to("me", await desk.send(f"{CRISIS} tonight", user="ana"))


async def test_after_a_crisis_a_bare_yes_is_not_taken_for_consent(desk):
    await desk.send(CRISIS, user="ana")
    assert "/human confirm" in to("ana", await desk.send("/takeover ana"))
    assert not to("me", await desk.send("yes", user="ana"))
    assert CRISIS in to("me", await desk.send("/human confirm", user="ana"))


async def test_a_crisis_during_a_handover_gets_the_line_and_reaches_the_admin(desk):
    await connect(desk)
    things = await desk.send(CRISIS, user="ana")
    assert "findahelpline.com" in to("ana", things)
    assert CRISIS in to("me", things)


async def test_a_crisis_in_a_group_is_not_announced_there(desk):
    things = await desk.send(CRISIS, user="ana", group="club")
    assert "in the group" in to("me", things)
    assert "admins" not in to("ana", things)


async def test_anger_through_two_repairs_brings_one_offer(desk):
    offers = []
    for text in ["you never listen to me, you're useless", "you are so stupid, I hate you"] * 3:
        offers.append("talk to a human" in to("ana", await desk.send(text, user="ana")))
    assert offers == [False, False, True, False, False, False]


async def test_anger_at_someone_else_brings_none(desk):
    for _ in range(4):
        await desk.send("I'm furious with my boss", user="ana")
    assert "talk to a human" not in to("ana", desk.log)


async def test_not_being_understood_twice_brings_an_offer(desk):
    assert "talk to a human" not in to("ana", await desk.send("???", user="ana"))
    assert "trouble understanding" in to("ana", await desk.send("asdfghjkl", user="ana"))


async def test_the_person_is_told_when_nobody_comes(desk):
    await desk.send("/human confirm", user="ana")
    assert "No admin has come" in to("ana", await desk.wait(minutes=20))


async def test_a_quiet_admin_hands_back(desk):
    await connect(desk)
    await desk.wait(minutes=20)
    await desk.send("still here")
    assert not await desk.wait(minutes=20)
    await desk.restart(down=timedelta(minutes=20))
    things = await desk.wait(seconds=1)
    assert "AI again" in to("ana", things)
    assert "is over" in to("me", things)


async def test_two_admins_cannot_take_one_chat(desk):
    await desk.say("hello", user="bo")
    await desk.store.run(lambda session: session.exec(BO_IS_AN_ADMIN))
    await connect(desk)
    assert "already in a handover" in to("bo", await desk.send("/takeover ana", user="bo"))


async def test_nothing_reaches_someone_who_is_no_longer_an_admin(desk):
    await desk.say("hello", user="bo")
    await desk.store.run(lambda session: session.exec(BO_IS_AN_ADMIN))
    await desk.send("/human confirm", user="ana")
    await desk.send("/takeover ana", user="bo")
    await desk.store.run(lambda session: session.exec(update(Account).values(admin=False)))
    assert "private thought" not in to("bo", await desk.send("a private thought", user="ana"))


async def test_switching_it_off_ends_a_handover(desk):
    await connect(desk)
    await desk.restart(human_takeover=False)
    things = await desk.send("a private thought", user="ana")
    assert "AI again" in to("ana", things)
    assert "private thought" not in to("me", things)


async def test_switched_off_it_says_so_and_alerts_nobody(chat):
    await chat.say("hello")
    assert "no human on hand" in (await chat.say("/human", user="ana")).text
    assert not to("me", await chat.send(CRISIS, user="ana"))
    assert "HUMAN_TAKEOVER" in (await chat.say("/takeover")).text


@pytest.mark.parametrize("name", ["999", "9" * 40, "²", "nobody", "me", "discord:"])
async def test_an_unknown_chat_is_named_as_such(desk, name):
    assert "can't tell which" in (await desk.say(f"/takeover {name}")).text


async def test_only_admins_take_over(desk):
    assert "don't know that command" in (await desk.say("/takeover me", user="ana")).text


@pytest.mark.parametrize(
    ("takeover", "note", "notice"),
    [
        (True, "No human has been called yet", "unless you say yes"),
        (False, "No human can join", "no human on hand"),
    ],
)
async def test_a_model_reads_the_wish_and_the_writer_is_told_what_came_of_it(
    model, open_chat, takeover, note, notice
):
    chat = await open_chat(**model.settings, human_takeover=takeover)
    await chat.say("hello")
    model.readings.append(reading() | {"requests": [{"do": "human", "quote": "fetch your boss"}]})
    said = await chat.send("fetch your boss, my parcel has been lost for three weeks", user="ana")
    assert notice in to("ana", said) and not to("me", said)
    assert note in str(model.prompts[-1][-1])
