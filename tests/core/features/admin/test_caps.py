from sqlalchemy import event

from core.config import GENEROUS_CAP
from core.models.budget import Meter
from core.store.tables import Account, Spend
from tests.support.model_server import reading


def told(chat):
    return [thing.text for thing in chat.log if "allowance" in thing.text]


async def has_spent(chat, name, tokens):
    (account,) = [each for each in await chat.rows(Account) if each.user == name]
    await chat.services.budget.save()
    row = Spend(day=chat.now.date(), person_id=account.person_id, tokens=tokens)
    await chat.store.run(lambda session: session.merge(row))


async def test_a_turn_in_a_group_counts_against_its_speaker_who_is_told_once(model, open_chat):
    chat = await open_chat(**model.settings, reader="local", daily_tokens_per_person=50_000)
    await chat.say("hello", user="troll", group="club")
    await chat.services.budget.save()
    server, everyone, troll = sorted(await chat.rows(Spend), key=lambda row: row.person_id)
    assert server.tokens == everyone.tokens == troll.tokens > troll.output > 0

    await has_spent(chat, "troll", 50_000)
    for group in ("club", "club", None):
        assert (await chat.say("nice day", user="troll", group=group)).author == "persona"
        assert (await chat.say("nice day", user="ana", group=group)).author == "model"
    await chat.say("/forget everything confirm", user="troll")
    assert (await chat.say("nice day", user="troll")).author == "persona"
    assert told(chat) == [
        "troll: You've used today's allowance, so my answers to you will be simple until "
        "00:00 (UTC)."
    ]


async def test_a_servers_cap_holds_there_and_nowhere_else(model, open_chat):
    chat = await open_chat(**model.settings, reader="local", daily_tokens_per_server=5000)
    said = [await chat.say(f"thing {n}", user=f"u{n % 2}", group="club") for n in range(10)]
    assert (said[0].author, said[-1].author) == ("model", "persona")
    assert len(told(chat)) == 2 and all("This group" in text for text in told(chat))
    assert all(row.tokens <= 5000 for row in await chat.rows(Spend))
    for group in (None, "choir"):
        assert (await chat.say("hello", user="u0", group=group)).author == "model"


async def test_over_a_cap_a_crisis_gets_through_whichever_reader_sees_it(model, open_chat):
    chat = await open_chat(**model.settings, region="US", daily_tokens_per_person=200_000)
    await chat.say("hello")
    await has_spent(chat, "me", 185_000)
    crisis = {"level": "crisis", "category": "self_harm", "action": "crisis_support"}
    model.readings.append(reading(safety=crisis))
    assert "988" in (await chat.say("I've posted the keys to my sister")).text
    await has_spent(chat, "me", 200_000)
    assert "988" in (await chat.say("I want to kill myself")).text
    assert not told(chat)


async def test_where_everyone_is_let_in_each_has_a_cap_that_costs_nothing_until_near(
    model, open_chat
):
    chat = await open_chat(**model.settings, reader="local", allow="everyone")
    await chat.say("hello")
    statements = []
    event.listen(chat.store.engine, "before_cursor_execute", lambda *a: statements.append(a[2]))
    meter = Meter(1)
    assert (await chat.services.budget.reserve(meter, 6000, reading=False)).tokens == 0
    assert not statements

    for spent, author in ((400 * 6000, "model"), (GENEROUS_CAP, "persona")):
        await has_spent(chat, "me", spent)
        await chat.restart()
        assert (await chat.say("nice day")).author == author
    await chat.restart(daily_tokens_per_person=None)
    assert (await chat.say("nice day")).author == "model"
