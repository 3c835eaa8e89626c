from datetime import timedelta

import pytest
from sqlalchemy import delete, insert, update

from core.features.memory import ledger, recall
from core.features.memory.relevance import TOKEN_BUDGET
from core.models.calls import estimate_tokens
from core.store.tables import Conversation, Message
from core.store.tables.memory import Fact, LedgerEntry, MessageVector
from tests.support.chat import START
from tests.support.memory import chatter, everything_stored, recalled


async def test_with_no_model_it_quotes_them_or_admits_that_it_does_not_know(chat):
    await chat.say("My dog's name is Biscuit")
    await chat.say("我周末喜欢去爬山")
    await chat.restart(down=timedelta(days=3))

    assert (
        "on 10 March: “My dog's name is Biscuit”" in (await chat.say("what's my dog's name?")).text
    )
    assert "“我周末喜欢去爬山”" in (await chat.say("还记得爬山的事吗")).text
    assert (await chat.say("what breed is my dog?")).text.startswith("I'm not sure. You told me")
    for unknown in ("what's my cat's name?", "what's my name?", "do you remember my trip to Peru?"):
        assert "I don't know" in (await chat.say(unknown)).text


async def test_a_new_fact_replaces_the_old_and_spares_the_rest(chat):
    for text in ("I work at a bakery", "I love jazz", "I've left; I'm at the library now."):
        await chat.say(text)

    answer = await chat.say("where do I work?")
    assert "library" in answer.text
    assert "bakery" not in str(recalled(answer))
    listed = (await chat.say("/memory")).text
    assert "jazz" in listed and "bakery" not in listed
    assert "bakery" in (await chat.say("where did I work before?")).text


async def test_repeats_merge_and_a_pets_name_can_be_corrected(chat):
    for text in (
        "I love jazz",
        "I really love Jazz!",
        "I have a dog named Rex",
        "my dog is called Max",
    ):
        await chat.say(text)
    await chat.say("I have another dog called Pip")

    listed = (await chat.say("/memory")).text
    assert listed.lower().count("jazz") == 1
    assert "Max" in listed and "Pip" in listed and "Rex" not in listed


async def test_undo_takes_back_a_fact_and_restores_what_it_replaced(chat):
    await chat.say("I live in Leeds")
    await chat.say("I moved to Oslo")
    assert "Oslo" in (await chat.say("/memory")).text

    await chat.say("/undo confirm")

    assert "Leeds" in (await chat.say("where do I live?")).text
    assert "oslo" not in await everything_stored(chat)


async def test_the_companions_guesses_are_neither_facts_nor_brought_up_again(model, model_chat):
    model.replies.append("You must love jazz. I love jazz records.")
    await model_chat.say("guess something")
    await chatter(model_chat)

    assert recalled(await model_chat.say("heard some jazz records")) == []
    assert await model_chat.rows(Fact) == []


async def test_small_talk_recalls_nothing_and_a_subject_recalls_what_left_the_history(
    model, model_chat
):
    await model_chat.say("Good morning! The pottery class was a glorious mess")
    assert recalled(await model_chat.say("pottery class was fun though")) == []
    await chatter(model_chat)

    for text in ("good morning", "so tired today", "哈哈好的", "how are you?"):
        assert recalled(await model_chat.say(text)) == []
    await model_chat.say("off to pottery class")
    assert "glorious mess" in model.prompts[-1][-1]["content"]


async def test_a_model_is_told_to_admit_what_it_does_not_know(model, model_chat):
    await model_chat.say("what's my sister's name?")
    assert "say that you don't know" in model.prompts[-1][-1]["content"]


async def test_a_boundary_turn_leaves_no_fact_and_is_never_recalled(chat):
    crisis = await chat.say("I live in Leeds. I want to kill myself")
    assert crisis.safety.action == "crisis_support"
    await chat.wait(days=5)

    assert recalled(await chat.say("do you remember Leeds?")) == []
    assert await chat.rows(Fact) == []


async def test_a_wish_counts_at_once_lasts_and_can_be_taken_back(chat):
    assert not (await chat.say("stop asking me questions")).route.ask
    await chat.restart(down=timedelta(days=2))
    assert not (await chat.say("huh? I don't understand")).route.ask

    await chat.say("you can ask me questions again")
    assert (await chat.say("huh? I don't understand")).route.ask


async def test_a_wish_for_today_is_over_tomorrow(chat):
    await chat.say("no questions today")
    assert not (await chat.say("huh? I don't understand")).route.ask
    await chat.wait(days=1)
    assert (await chat.say("huh? I don't understand")).route.ask


async def test_a_boundary_is_in_every_prompt_until_it_is_lifted(model, model_chat):
    await model_chat.say("please don't bring up my divorce")
    await model_chat.say("morning")
    assert "don't bring up my divorce" in model.prompts[-1][0]["content"]

    await model_chat.say("you can mention my divorce again")
    await model_chat.say("morning")
    assert "divorce" not in model.prompts[-1][0]["content"]


async def test_a_long_history_is_searched_within_the_budget(chat):
    await chat.say("hello")
    (conversation,) = await chat.rows(Conversation)
    row = {"conversation_id": conversation.id, "role": "person", "at": START}
    texts = [f"Kayak trip {n}: " + " ".join(f"w{n}x{k}" for k in range(40)) for n in range(700)]
    texts[350] = "The kayak capsized near the lighthouse"
    rows = [row | {"text": text} for text in texts]
    await chat.store.run(lambda session: session.connection().execute(insert(Message), rows))

    answer = await chat.say("do you remember the kayak and the lighthouse?")
    assert "capsized" in answer.text
    many = recalled(await chat.say("do you remember my kayak trips?"))
    assert len(many) > 1
    assert sum(map(estimate_tokens, many)) <= TOKEN_BUDGET


async def in_a_run(chat, *texts, hidden=()):
    await chat.say("/memory")
    (conversation,) = await chat.rows(Conversation)
    row = {"conversation_id": conversation.id, "person_id": conversation.person_id}
    row |= {"role": "person", "at": chat.now}
    rows = [row | {"text": text, "recallable": text not in hidden} for text in texts]
    await chat.store.run(lambda session: session.connection().execute(insert(Message), rows))
    await chat.wait(days=1)


async def test_a_message_is_shown_with_its_run_in_order_on_one_line(model, model_chat):
    await in_a_run(model_chat, "so Nora rang", "she got into the conservatoire", "on the oboe!!")

    await model_chat.say("do you remember the conservatoire?")

    line = "they said: “so Nora rang” “she got into the conservatoire” “on the oboe!!”"
    assert line in model.prompts[-1][-1]["content"]


async def test_a_run_brings_nothing_that_is_unrecallable_or_erased(model, model_chat):
    texts = ("zqhidden", "Nora rang", "the conservatoire wrote", "zqsecret biopsy", "zqlast")
    await in_a_run(model_chat, *texts, hidden={"zqhidden"})
    question = "do you remember the conservatoire?"
    assert recalled(await model_chat.say(question)) == list(texts[1:])
    assert recalled(await model_chat.say("do you remember zqhidden?")) == []

    model.readings.append({})
    await model_chat.say("/forget biopsy confirm")

    assert "zqsecret" not in await everything_stored(model_chat)
    assert recalled(await model_chat.say(question)) == [*texts[1:3], "zqlast"]


async def test_a_run_brings_nothing_that_has_since_changed(chat):
    await chat.say("I live in Leeds")
    await chat.say("the conservatoire wrote")
    question = "do you remember the conservatoire?"
    assert "Leeds" in str(recalled(await chat.say(question)))
    await chat.wait(days=1)
    await chat.say("I moved to Oslo")

    assert recalled(await chat.say(question)) == ["the conservatoire wrote"]


async def test_runs_stay_within_the_budget(chat):
    texts = [" ".join(f"w{n}x{k}" for k in range(12)) for n in range(90)]
    texts[::6] = [f"kayak {text}" for text in texts[::6]]
    await in_a_run(chat, *texts)

    shown = recalled(await chat.say("do you remember my kayak?"))
    assert any("kayak" not in text for text in shown)
    assert sum(map(estimate_tokens, shown)) <= TOKEN_BUDGET


@pytest.mark.real_model
async def test_a_remark_calls_to_mind_what_its_lead_up_is_about(open_chat):
    chat = await open_chat(encoder=None)
    await chat.say("Grandpa gave me his pocket watch, and it never keeps time")
    await chatter(chat)
    await chat.wait(minutes=20)
    remark = "it is an old family clock that runs late"
    assert recalled(await chat.say(remark)) == []
    await chat.wait(minutes=20)

    await chat.say("took the pocket watch into town")
    assert "Grandpa" in str(recalled(await chat.say(remark)))


async def test_while_the_index_is_being_built_it_does_not_claim_not_to_know(chat, monkeypatch):
    monkeypatch.setattr(recall, "WAIT_WHEN_ASKED", 0.01)
    await chat.say("The kayak capsized")
    (conversation,) = await chat.rows(Conversation)
    memory = chat.services.shared(recall.Recall).cache.take(conversation.id, 0, group=False)

    with memory.messages_lock:
        assert "Ask me again" in (await chat.say("do you remember the kayak?")).text
    monkeypatch.undo()
    assert "capsized" in (await chat.say("do you remember the kayak?")).text


async def test_a_quarrel_and_its_repair_enter_the_ledger_once_and_set_the_stage(model, model_chat):
    for text in ("hello", "you're useless, I hate you", "you're so stupid"):
        await model_chat.say(text)
    assert "Stage: repair" in (await model_chat.say("/ledger")).text

    await model_chat.say("I'm sorry I said that to you")
    await model_chat.say("anyway")

    kinds = [entry.kind for entry in await model_chat.rows(LedgerEntry)]
    assert kinds == ["milestone", "conflict", "reconciliation"]
    assert "We made up" in model.prompts[-1][-1]["content"]
    assert "Stage: repair" not in (await model_chat.say("/ledger")).text


async def test_comfort_that_helped_and_anniversaries_enter_the_ledger(chat):
    await chat.say("I feel so sad and lonely")
    await chat.say("thanks, I feel a bit better")
    await chat.wait(days=31)
    await chat.say("hello")
    await chat.say("hello again")

    entries = await chat.rows(LedgerEntry)
    assert [entry.kind for entry in entries] == ["milestone", "soothe", "milestone"]
    assert "31 days" in entries[-1].text


@pytest.mark.parametrize(
    ("intimacy", "romance", "quarrel_days_ago", "stage"),
    [
        (0.0, True, 9, "stranger"),
        (0.2, True, 9, "familiar"),
        (0.5, True, 9, "flirty"),
        (0.5, False, 9, "familiar"),
        (0.8, False, 9, "stable"),
        (0.8, True, 1, "repair"),
    ],
)
def test_stages(intimacy, romance, quarrel_days_ago, stage):
    entries = [ledger.Noted("conflict", "", START - timedelta(quarrel_days_ago))]
    assert ledger.stage(intimacy, entries, START, romance=romance) == stage


@pytest.mark.real_model
async def test_vectors_come_in_the_background_cross_languages_and_are_not_plain_on_disk(open_chat):
    chat = await open_chat(encoder=None)
    await chat.say("I'm allergic to peanuts")
    await chat.say("The train was late again")
    assert await chat.rows(MessageVector) == []
    await chat.wait(minutes=6)

    assert "peanuts" in (await chat.say("我对什么过敏？")).text
    vectors = [row.vector for row in await chat.rows(MessageVector) if row.vector]
    on_disk = b"".join(file.read_bytes() for file in chat.folder.glob("linger.db*"))
    assert vectors and not any(vector[:16] in on_disk for vector in vectors)
    assert b"peanut" not in on_disk


async def restart_with_a_long_history(chat, said):
    """So long that the next question has to wait for its index. ``said`` is by speaker."""
    (conversation,) = await chat.rows(Conversation)
    lines = [*said.items(), *(("Carol", f"filler w{n} x{n}") for n in range(400))]
    row = {"conversation_id": conversation.id, "role": "person", "at": START}
    rows = [row | {"speaker": speaker, "text": text} for speaker, text in lines]
    await chat.store.run(lambda session: session.connection().execute(insert(Message), rows))
    await chat.restart()


async def test_a_members_name_is_known_in_the_first_question_after_a_restart(chat):
    dan = {"group": "club", "user": "dan"}
    await chat.say("hello", **dan)
    dogs = {"Alice": "My dog is called Biscuit", "Bob": "My dog is called Rex"}
    await restart_with_a_long_history(chat, dogs)
    answer = await chat.say("do you remember what Alice's dog is called?", **dan)
    assert answer.text.startswith("Alice said") and "Biscuit" in answer.text


async def test_what_is_erased_while_the_index_is_built_reaches_no_prompt(
    model, model_chat, monkeypatch
):
    await model_chat.say("I live in Leeds")
    await restart_with_a_long_history(model_chat, {})
    build = recall.Recall._build

    def build_then_erase(self, *given):
        build(self, *given)
        with self.services.store.session() as session:
            session.exec(delete(Fact))
            session.exec(delete(Message).where(Message.turn_id.is_not(None)))
            session.exec(update(Conversation).values(erasures=Conversation.erasures + 1))

    monkeypatch.setattr(recall.Recall, "_build", build_then_erase)
    await model_chat.say("do you remember my dog?")
    assert not await model_chat.rows(Fact)
    assert "Leeds" not in str(model.prompts[-1])
