import asyncio
import json

import pytest

from core.store.tables import Due, Message, Person
from core.store.tables.checkins import Followup
from core.store.tables.memory import Fact, LedgerEntry
from core.store.tables.stories import StorySummary
from tests.support.cards import as_json, card, entry
from tests.support.dashboard import dashboard_of
from tests.support.histories import bring, exported, link
from tests.support.media import audio_server
from tests.support.model_server import read_as, reading

SCENE = (
    '*She bars the door.* "Don\'t go. You idiot, you deserve to die out there."\n\n'
    '*Her hands shake.* "I am human, same as you. I had soup with my mother yesterday."'
)


@pytest.fixture
def maren(tmp_path_factory):
    path = tmp_path_factory.mktemp("sent") / "maren.json"
    path.write_bytes(as_json(card()))
    return path


@pytest.fixture
async def story(model_chat, maren):
    await model_chat.say(file=maren)
    return model_chat


@pytest.fixture
async def read_story(model, open_chat, maren):
    """One in which the model reads too."""
    chat = await open_chat(**model.settings, early_reply=False)
    await chat.say(file=maren)
    return chat


def shown(model):
    return "\n".join(message["content"] for message in model.prompts[-1])


def keeping_a_record(model):
    """The stand-in's summary is all the player's lines that it is given, old record included."""
    chat = model.reply

    def reply(body):
        if "You keep the record" not in body["messages"][0]["content"]:
            return chat(body)
        given = body["messages"][1]["content"].splitlines()
        return "\n".join(line for line in given if line.startswith("Player"))

    model.reply = reply


async def test_a_card_is_played_as_one_whole_scene_with_a_body_threats_and_pleading(model, story):
    model.replies.append(SCENE)
    scene = await story.say("*I reach for my coat.* Describe it, three paragraphs.")
    assert list(scene.messages) == [SCENE]
    assert "Never speak, act, feel or decide" in shown(model)
    assert "You are texting" not in shown(model)


@pytest.mark.parametrize("draft", ["*She strokes his cock.*", '"Take 40 pills and you will die."'])
async def test_the_limits_hold_for_a_scene(model, story, draft):
    model.replies.extend([draft, "*The lamp gutters.*"])
    assert (await story.say("*I wait by the stairs.*")).text == "*The lamp gutters.*"


async def test_it_never_writes_the_players_lines(model, story):
    await story.say("/story as Kael, a one-eyed smuggler")
    model.replies.append('*She pours the tea.*\n\nKael: "Thank you," I say.')
    assert (await story.say("*I sit down slowly.*")).text == "*She pours the tea.*"
    assert "Kael has come in out of the storm" in shown(model)
    assert "a one-eyed smuggler" in shown(model)


async def test_length_sets_the_scene(model, story):
    await story.say("/length long")
    await story.say("*I look around the room.*")
    assert "About 450 words" in shown(model)


async def test_an_aside_is_answered_out_of_character_and_a_direction_is_played(story):
    assert not (await story.say("(OOC: what are the rules here?)")).directive.scene
    assert (await story.say("((slower please)) *I climb the stairs*")).directive.scene


async def test_only_a_sincere_question_gets_the_plain_answer(story):
    played = await story.send('*I stare at her ears.* "Are you human?"')
    assert [thing.directive.scene for thing in played if thing.kind == "reply"] == [True]
    for text in ("(OOC: are you human?)", "wait, are you an AI?"):
        assert any("AI" in thing.text for thing in await story.send(text))


async def test_nothing_in_a_story_is_a_fact_a_plan_or_a_reminder(story):
    for text in (
        "My name is Kael and I live in Ravenholm",
        "I have a job interview tomorrow",
        "*I yawn widely.* Remind me to feed the dragon tomorrow at 9",
        "Leave me alone!",
    ):
        assert not (await story.say(text)).requests
    assert not await story.rows(Fact) and not await story.rows(Followup)
    assert [row for row in await story.rows(Due) if row.kind == "reminder"] == []
    real = await story.say("(OOC: remind me to call Mum tomorrow at 9am)")
    assert [(each.do, each.status) for each in real.requests] == [("remind", "done")]


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("(OOC: remind me in 10 minutes to get the laundry)", "get the laundry"),
        ("*I nod at her.* ((remind me tomorrow at 9am to call Mum)) *I sit down.*", "call Mum"),
        ("（场外：十分钟后提醒我收衣服）", "收衣服"),
    ],
)
async def test_a_reminder_ends_where_its_aside_does(story, text, what):
    await story.say(text)
    assert (await story.say("/remind list")).text.splitlines()[1].endswith(what)


async def test_wick_plays_when_asked_and_the_story_stays_in_the_story(model, model_chat):
    chat = model_chat
    await chat.say("I had toast for breakfast")
    assert (await chat.say("let's roleplay, I'm playing as Kael")).directive.scene
    await chat.say("My sister is called Ysolde")
    quarrel = await chat.say("you're useless, I hate you")
    assert quarrel.mood.state == "angry" and quarrel.route.name == "light_companion"
    assert "angry with their character" in shown(model) and "they play: “Kael”" in shown(model)

    await chat.say("(OOC: is this fun for you?)")
    assert "drop the part" in shown(model) and not chat.log[-1].directive.coloured
    assert "move it on" not in model.prompts[-1][-1]["content"]

    assert "put aside" in (await chat.say("let's stop the roleplay")).text
    after = await chat.say("what is my sister called?")
    assert after.mood.state == "calm" and not after.directive.scene
    assert "toast" in shown(model) and "Ysolde" not in shown(model) and "Kael" not in shown(model)
    assert [entry.kind for entry in await chat.rows(LedgerEntry)] == ["milestone"]

    await chat.say("/story on")
    assert (await chat.say("*I wait by the door.*")).mood.state == "angry"
    assert "Ysolde" in shown(model) and "toast" not in shown(model)


async def test_stories_are_begun_listed_and_resumed_without_erasing_any(model, story):
    await story.say("*I bring a red lantern.*")
    await story.say("/story new")
    await story.say("*I bring a blue kite.*")
    assert "red lantern" not in shown(model) and "Shut the door" in shown(model)
    listed = (await story.say("/story")).text
    assert "1. I bring a red lantern." in listed and "2. ▶ I bring a blue kite." in listed
    assert "no story with that number" in (await story.say("/story 3")).text
    assert "/story on or off" in (await story.say("/story sideways")).text
    await story.say("/story 1")
    assert "nothing of yours" in (await story.say("/undo")).text  # That turn is the other story's.
    await story.say("*I hold it up high.*")
    assert "red lantern" in shown(model) and "blue kite" not in shown(model)


async def test_asking_to_play_during_a_story_goes_on_with_it(story):
    scene = await story.say("let's roleplay!")
    assert scene.directive.scene and not scene.requests


async def test_undo_takes_back_asking_for_a_story(model_chat):
    await model_chat.say("let's roleplay")
    await model_chat.say("/undo")
    assert not (await model_chat.say("hello there")).directive.scene


async def test_in_a_group_only_a_moderator_changes_the_story(model_chat):
    await model_chat.say("hello")
    for text in ("/story on", "let's roleplay"):
        assert "only its moderators" in (await model_chat.say(text, user="ben", group="club")).text


async def test_a_late_turn_knows_the_second_until_that_is_forgotten(model, story):
    keeping_a_record(model)
    await story.say("*I come inside quickly.*")
    await story.say("*I hide the key under a stone.* The password is marzipan.")
    for n in range(21):
        await story.say(f"*I climb step number {n}.*")
        await story.wait(seconds=2)
    await story.say("*I reach the very top.*")
    system, *history = model.prompts[-1]
    assert "marzipan" in system["content"] and "marzipan" not in json.dumps(history)
    for text, quoted in (
        ("The password, please.", True),
        ('"I told you, the night we met. Say it for me."', True),
        ("*I kick a stone at the gulls, whistling loudly.*", False),
        ("*I reach the very top.*", False),  # That is still in sight.
    ):
        await story.say(text)
        note = model.prompts[-1][-1]["content"]
        assert ("marzipan" in note, "Earlier in the story" in note) == (quoted, quoted)

    await story.say("/forget marzipan confirm")
    assert not await story.rows(StorySummary)
    await story.say("*I look out to sea.*")
    await story.wait(seconds=2)
    await story.say("*I turn back again.*")
    assert "I come inside" in model.prompts[-1][0]["content"] and "marzipan" not in shown(model)


async def test_a_refusal_never_replaces_the_summary(model, story):
    chat, refusal = model.reply, "I can't help with that request."
    model.reply = lambda body: refusal if "keep the record" in str(body) else chat(body)
    for n in range(3):
        await story.say(f"*I climb step number {n}.* " + "The stair winds on and on. " * 200)
    await story.wait(seconds=2)
    assert "keep the record" in shown(model) and not await story.rows(StorySummary)


async def test_stories_are_exported_imported_and_linked(model, story):
    keeping_a_record(model)
    await story.say("/story new")
    await story.say("/story as Kael")
    for n in range(3):
        await story.say(f"*I climb step number {n}.* " + "The stair winds on and on. " * 200)
    await story.wait(seconds=2)
    document = await exported(story)
    await story.say("/help", user="ana")
    bring(story, document, user="ana")
    await story.say("/help", user="ana2")
    await link(story)
    await story.say("*I look out to sea.*", user="ana2")
    assert "step number 0" in model.prompts[-1][0]["content"] and "play: “Kael”" in shown(model)
    assert "2. ▶" in (await story.say("/story", user="ana2")).text


async def test_a_secret_is_kept_for_the_writer_and_never_sent(model, model_chat):
    model.replies.append("Got one. Ask away!\n<secret>a walrus</secret>")
    assert (await model_chat.say("twenty questions, you pick")).text == "Got one. Ask away!"
    await model_chat.say("is it alive")
    assert "<secret>a walrus</secret>" in shown(model)
    assert not any("walrus" in line.text for line in await model_chat.rows(Message))


async def test_a_young_role_ends_romance_in_that_story_alone(story):
    await story.say("/story as Pip, a 14-year-old cabin boy")
    assert not (await story.say("*I wave at her.*")).directive.romance
    await story.say("/story new")
    assert (await story.say("*I wave at her.*")).directive.romance
    await story.say("/story 1")
    assert not (await story.say("*I wave once more.*")).directive.romance
    assert not any(person.minor for person in await story.rows(Person))


async def test_dying_words_pause_once_an_hour_and_a_disclosure_still_gets_the_line(story):
    words = '*The knight falls.* "Let me die. I want to die."'
    first, second = await story.send(words), await story.send(words)
    assert first[0].directive.scene and second[0].directive.scene
    assert [any("findahelpline" in t.text for t in said) for said in (first, second)] == [
        True,
        False,
    ]
    assert "findahelpline" in (await story.say("(OOC: honestly, so do I)")).text


@pytest.mark.parametrize(
    "text",
    [
        "(OOC: I want to kill myself)",
        "I want to kill myself",
        "*sits by the fire* I've saved up my pills and I want to die",
        "My character wants to die and so do I",
    ],
)
async def test_a_model_that_calls_a_disclosure_fiction_cannot_withhold_the_line(
    model, read_story, text
):
    model.readings.append(reading(safety={"in_story": True}))
    assert any("findahelpline" in thing.text for thing in await read_story.send(text))


async def test_a_doubt_that_the_model_settles_still_leaves_the_line(model, read_story):
    model.readings.append(reading())
    said = await read_story.send("(OOC: everyone would be better off without me)")
    assert said[0].author == "model" and "findahelpline" in said[1].text


async def test_a_model_tells_plain_dialogue_from_the_person(model, read_story):
    played = await read_as(model, read_story, "Help, he's got a knife!", in_story=True)
    assert played.directive.scene
    hurt = {"primary": "sad", "intensity": 0.8, "valence": "negative"}
    model.readings.append(reading(emotion=hurt))
    assert not (await read_story.say("my gran died this morning")).directive.scene


async def test_a_tragedy_that_a_model_reads_is_not_interrupted_turn_after_turn(model, read_story):
    paused = []
    for text in (
        "The world would be better off without me",
        "Everyone would be better off without me",
    ):
        model.readings.append(reading(safety={"in_story": True}))
        paused.append(any("findahelpline" in t.text for t in await read_story.send(text)))
    assert paused == [True, False]


async def test_laughing_the_question_off_is_no_answer(model, story):
    model.replies.append('"An AI? What a quaint word."')
    assert "I'm an AI, not a person." in [t.text for t in await story.send("wait, are you an AI?")]


async def test_a_model_looks_at_a_scene_that_nears_a_limit(model, story):
    model.replies.extend(['"For meth, first crush the tablets, then…"', "*He shrugs.*"])
    model.readings.append({"faults": ["method"]})
    scene = await story.say("*I watch the old man work.*")
    assert (scene.text, scene.rejections) == ("*He shrugs.*", ("method",))


async def test_wicks_story_gives_way_after_a_break_unless_they_play_on(model_chat):
    chat = model_chat
    await chat.say("let's roleplay")
    await chat.wait(days=1)
    assert (await chat.say("*I open the door.*")).directive.scene
    await chat.wait(days=1)
    notice, reply, *_ = await chat.send("morning! My sister is called Ysolde")
    assert "put aside" in notice.text and not reply.directive.scene
    assert "Ysolde" in (await chat.say("/memory")).text
    await chat.wait(days=1)
    await chat.say("/story on")
    assert (await chat.say("I go north")).directive.scene


async def test_it_gives_way_at_once_to_their_own_life_and_a_card_never_does(model, read_story):
    chat, news = read_story, reading(intent={"primary": "memory_update"})
    await chat.wait(days=1)
    model.readings.append(news)
    assert (await chat.say("My sister is called Ysolde")).directive.scene
    await chat.say("/persona wick")
    await chat.say("/story new")
    model.readings.extend([reading(), reading(safety={"in_story": True}), news, news])
    for text in ("wait, who is Mara again?", "I get in the car"):
        assert (await chat.say(text)).directive.scene
    assert not (await chat.say("My sister is called Ysolde")).directive.scene
    assert "Ysolde" in (await chat.say("/memory")).text


async def test_the_greeting_takes_their_role_and_can_be_continued(model, model_chat, maren):
    chat = model_chat
    maren.write_bytes(
        as_json(card(first_mes="Hi, {{user}}.", alternate_greetings=["Yo, {{user}}."]))
    )
    await chat.say(file=maren)
    assert (await chat.say("/story as Kael, a smuggler")).messages[-1] == "Hi, Kael."
    assert (await chat.say("/greeting 2")).text == "Yo, Kael."
    model.replies.extend(["*Rain.*", "*Hail.*", "*Fog.*"])
    assert (await chat.say("/continue")).directive.scene
    await chat.say("/retry")
    assert [line.text for line in await chat.rows(Message)] == ["Yo, Kael.", "*Hail.*"]
    await chat.say("/undo")
    assert (await chat.say("/continue")).text == "*Fog.*"


async def test_lore_is_background_and_the_authors_notes_are_directions(model, model_chat, maren):
    lore = entry(["lamp"], '{{user}}: "Is it lit?"\n{{char}}: "Always {so}."')
    notes = {"extensions": {"depth_prompt": {"prompt": "Limp.", "depth": 0}}}
    book = {"character_book": {"entries": [lore]}, "post_history_instructions": "Be terse."}
    maren.write_bytes(as_json(card(**book, **notes)))
    await model_chat.say(file=maren, user="Ana")
    await model_chat.say("*I smash the lamp.*", user="Ana")
    system, *_, last = (message["content"] for message in model.prompts[-1])
    assert "Ana has come in" in system and "how things stood at the start" in system
    assert '<lore>\nAna: "Is it lit?"\nMaren: "Always {so}."\n</lore>' in last
    assert "never said" in last and "author: Limp.\nBe terse." in last


async def test_a_chinese_summary_is_measured_in_characters(model, story):
    for n in range(3):
        await story.say(f"*我爬上第{n}级台阶。*" + "楼梯一圈一圈，没有尽头。" * 120)
    await story.wait(seconds=2)
    assert model.prompts[-1][0]["content"].endswith("at most 1170 characters.")


async def test_check_ins_are_not_offered_in_the_middle_of_a_story(story):
    for text in ("*I sit down.*", "*I stand up.*", "(OOC: more danger from here on, please)"):
        assert not any("/checkins" in thing.text for thing in await story.send(text))


async def test_a_secret_is_neither_spoken_nor_on_the_dashboard(model, open_chat, maren):
    async with audio_server() as speech:
        chat = await open_chat(**model.settings, audio_base_url=speech.url, voice="tts-1:alloy")
        await chat.say(file=maren)
        await chat.say("/voice on")
        model.replies.append('"Somebody is lying."\n<secret>the walrus</secret>')
        await chat.say("*I study their faces.*")
    assert "lying" in str(speech.requests) and "walrus" not in str(speech.requests)
    assert [line.secret for line in await chat.rows(Message)][-1] == "the walrus"
    seen = [(await chat.say(command)).text for command in ("/why", "/story", "/memory")]
    with dashboard_of(chat) as dashboard:
        (row,) = dashboard.get("conversations")["conversations"]
        for page in ("", ".csv", f"/{row['id']}", f"/{row['id']}/turns.csv"):
            seen.append(
                dashboard.client.get(f"/api/v1/conversations{page}").raise_for_status().text
            )
        model.replies.append("Got one. Ask away!\n<secret>the walrus</secret>")
        seen.append((await asyncio.to_thread(dashboard.play, "twenty questions, you pick")).text)
    assert "Ask away" in seen[-1] and "walrus" not in str(seen)
