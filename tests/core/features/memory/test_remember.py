from core.features.memory.remember import remember
from core.runtime.jobs import context_of
from core.store.tables import Audit, Conversation, Due
from core.store.tables.memory import Fact, LedgerEntry, Summary
from tests.support.memory import chatter, everything_stored, recalled
from tests.support.model_server import is_structured
from tests.support.postgres import database_url, postgres_url  # noqa: F401

CELLO = "Took up the cello after twenty years"
UPSET = "I am absolutely devastated and heartbroken, I can't stop crying!!"


def proposal(text, quote, kind="detail", **more):
    return {"kind": kind, "text": text, "quote": quote, **more}


def background(model):
    return [body for body in model.requests if is_structured(body) or body.get("tools")]


async def test_only_what_they_really_asserted_is_kept(model, model_chat):
    model.replies.append("You must love jazz.")
    for text in (CELLO, "what if I bought a boat?", 'Tom said "I keep bees"'):
        await model_chat.say(text)
    await chatter(model_chat, 17)
    facts = [
        proposal("I took up the cello", CELLO),
        proposal("I love jazz", "You must love jazz"),
        proposal("I bought a boat", "I bought a boat"),
        proposal("I keep bees", "I keep bees"),
        proposal("I own a vineyard", "I own a vineyard"),
        proposal("I took up the cello in Vienna", CELLO),
    ]
    model.readings.append({"facts": facts, "summary": "They played the cello for Beatrice."})
    assert background(model) == []

    await model_chat.wait(minutes=6)

    (fact,) = await model_chat.rows(Fact)
    assert (fact.claim["text"], fact.claim["words"]) == ("I took up the cello", CELLO)
    assert await model_chat.rows(Summary) == []  # Nobody mentioned a Beatrice.
    assert len(background(model)) == 1


async def test_a_models_fact_supersedes_and_its_summary_is_used_and_then_erased(
    database_url,  # noqa: F811
    model,
    open_chat,
):
    model_chat = await open_chat(**model.settings, reader="local", database_url=database_url)
    await model_chat.say("I live in Leeds")
    await model_chat.say("Home is Oslo these days")
    await chatter(model_chat)
    fact = proposal("My home is Oslo", "Home is Oslo", "home", replaces=1)
    model.readings.append({"facts": [fact], "summary": "They settled up north."})
    await model_chat.restart()  # The job is in the store.
    await model_chat.wait(minutes=6)

    assert recalled(await model_chat.say("where do I live?")) == ["My home is Oslo"]
    assert "They settled up north" in model.prompts[-1][-1]["content"]

    await model_chat.say("/forget 1 confirm")
    stored = await everything_stored(model_chat)
    assert not any(word in stored for word in ("oslo", "leeds", "up north"))


async def test_however_charged_the_talk_there_is_under_one_call_in_ten_turns(model, model_chat):
    model.read = lambda body: {"facts": [], "summary": ""}
    for n in range(70):
        await model_chat.say(f"{UPSET} {n}")
        await model_chat.wait(minutes=6)
    assert 2 <= len(background(model)) < 7


async def test_an_outage_leaves_the_stretch_for_later(model, model_chat):
    await model_chat.say(CELLO)
    await chatter(model_chat, 20)
    model.status = 500
    await model_chat.wait(minutes=6)
    model.status = None
    assert await model_chat.rows(Fact) == []

    model.readings.append({"facts": [proposal("I took up the cello", CELLO)]})
    await chatter(model_chat, 12)
    await model_chat.wait(minutes=6)
    assert len(await model_chat.rows(Fact)) == 1


async def test_what_is_erased_while_the_model_reads_does_not_come_back(model, model_chat):

    await model_chat.say(CELLO)
    await chatter(model_chat, 20)
    services, (due,) = (
        model_chat.services,
        [d for d in await model_chat.rows(Due) if d.kind == "remember"],
    )
    scene = await services.store.run(lambda session: context_of(session, services, due))
    model.readings.append({"facts": [proposal("I took up the cello", CELLO)], "summary": "cello"})
    commit = await remember(services, scene, due)

    await model_chat.say("/forget cello confirm")
    await services.store.run(commit)

    assert "cello" not in await everything_stored(model_chat)


async def test_tools_read_correct_and_append_and_every_call_is_audited(model, model_chat):
    await model_chat.say(UPSET)
    model.readings.append({"facts": []})
    model.replies.append([("read_emotional_state", {}), ("set_mood", {"state": "happy"})])
    model.replies.append(
        [
            ("correct_emotion", {"emotion": "hurt", "intensity": 7, "quote": "heartbroken"}),
            ("correct_emotion", {"emotion": "hurt", "intensity": 0.9, "quote": "heartbroken"}),
            ("append_ledger", {"kind": "milestone", "text": "They proposed", "quote": "marry me"}),
            (
                "append_ledger",
                {"kind": "breakthrough", "text": "They opened up", "quote": "crying"},
            ),
        ]
    )

    await model_chat.wait(minutes=6)

    assert '"emotion": "sad"' in model.requests[-1]["messages"][3]["content"]
    (conversation,) = await model_chat.rows(Conversation)
    assert (conversation.arc.primary, conversation.arc.changes[-1].source) == ("hurt", "model")
    added = [entry.text for entry in await model_chat.rows(LedgerEntry) if entry.source == "model"]
    assert added == ["They opened up"]
    audited = [
        (a.action, a.detail["accepted"]) for a in await model_chat.rows(Audit) if a.source == "tool"
    ]
    assert audited == [
        ("read_emotional_state", True),
        ("unknown", False),
        ("correct_emotion", False),
        ("correct_emotion", True),
        ("append_ledger", False),
        ("append_ledger", True),
    ]


async def test_tools_can_be_switched_off(model, open_chat):
    chat = await open_chat(**model.settings, reader="local", model_tools=False)
    await chat.say(UPSET)
    model.readings.append({"facts": []})
    await chat.wait(minutes=6)
    assert [is_structured(body) for body in background(model)] == [True]
