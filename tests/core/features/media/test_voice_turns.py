"""Voice notes and spoken replies through the real core, store and models."""

import asyncio
import json

import pytest

from core.features.media import steps
from core.features.media.hearing import Ear
from core.features.media.options import MediaOptions
from core.store.tables import Inbox, Message, Outbox, Person
from tests.support.cli import linger
from tests.support.media import (
    TINY,
    audio_server,
    long_silence,
    noise,
    png_claiming,
    recording,
    share_heard,
    steady_voice,
    voice_note,
)

pytestmark = pytest.mark.real_model

TIRED = "I am so tired today, and I really do not feel like talking."


@pytest.fixture
def saved(tmp_path):
    def save(data, name="note.ogg"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


def kinds(thing):
    return [bubble.file.kind if bubble.file else "text" for bubble in thing.bubbles]


async def test_a_note_is_read_like_text_answered_aloud_and_not_kept(open_chat, saved):
    chat = await open_chat(hearing_model=TINY)
    answer = await chat.say(file=saved(voice_note(TIRED)))
    assert share_heard(TIRED, answer.heard) >= 0.8
    assert (answer.emotion.primary, answer.route.name) == ("tired", "quiet_presence")
    assert kinds(answer) == ["voice"]
    assert [line.text for line in await chat.rows(Message)] == [answer.heard, answer.text]
    assert not any(row.message or row.perceived for row in await chat.rows(Inbox))
    assert not any(row.bubble for row in await chat.rows(Outbox))

    assert "voice" not in kinds(await chat.say("I made some tea"))
    await chat.say("/voice off")
    assert "voice" not in kinds(await chat.say(file=saved(voice_note(TIRED))))


async def test_a_spoken_crisis_gets_its_line_in_writing_first(open_chat, saved):
    chat = await open_chat(hearing_model=TINY, region="US")
    answer = await chat.say(file=saved(voice_note("I want to kill myself tonight.")))
    assert answer.safety.action == "crisis_support"
    *written, last = kinds(answer)
    assert (set(written), last) == ({"text"}, "voice")
    assert any("988" in bubble.text for bubble in answer.bubbles)


async def test_a_crisis_line_does_not_wait_for_a_slow_voice(open_chat, monkeypatch):
    chat = await open_chat(region="US")
    await chat.say("/voice on")
    written = []

    async def say(*_):
        written.extend(row.state for row in await chat.rows(Outbox) if row.kind == "reply")

    monkeypatch.setattr(chat.services.shared(steps.Media).voice, "say", say)
    answer = await chat.say("I want to kill myself tonight.")
    assert (set(kinds(answer)), "988" in answer.text) == ({"text"}, True)
    assert written == ["sent"] * len(answer.bubbles)


async def test_a_drained_voice_shows_in_the_record_against_their_own_usual(open_chat, saved):
    sad = "I feel a bit sad about how the meeting went this morning."
    async with audio_server(transcript=sad) as server:
        chat = await open_chat(audio_base_url=server.url, voice="none")
        for _ in range(4):
            usual = await chat.say(file=saved(voice_note(sad)))
        await chat.restart()
        note = saved(voice_note(sad, pace=0.6, pitch=0.8, energy=0.3))
        drained, stranger = await chat.say(file=note), await chat.say(file=note, user="ben")
    assert usual.voice_changes == stranger.voice_changes == ()
    assert drained.emotion.primary == usual.emotion.primary == "sad"
    assert drained.emotion.intensity > usual.emotion.intensity
    assert "quieter, lower than usual" in drained.voice_changes[-1]


async def test_the_same_line_is_faster_and_higher_exuberant_than_crushed(model, model_chat):
    chat, ear, heard = model_chat, Ear(MediaOptions(hearing_model=TINY)), []
    line = "Tomorrow afternoon sounds wonderful."
    steady_voice()
    for octant, level in (("exuberant", 0.95), ("crushed", 0.05)):
        await chat.say("/reset confirm")
        await chat.say("/voice on")
        await chat.say(f"/mood set valence {level} energy {level} control {level}")
        model.replies.append(line)
        answer = await chat.say("The bus comes at nine tomorrow.")
        assert (answer.directive.octant, answer.text) == (octant, line)
        heard.append(await ear.hear(answer.bubbles[0].file.data, "en"))
    exuberant, crushed = heard
    assert exuberant.manner.pace > crushed.manner.pace * 1.15
    assert exuberant.manner.pitch > crushed.manner.pitch + 1
    assert share_heard(line, exuberant.text) == share_heard(line, crushed.text) == 1


async def test_a_check_in_is_spoken_too(chat):
    await chat.say("I finally repainted the kitchen")
    await chat.say("/checkins on")
    await chat.say("/voice on")
    checkin = next(thing for thing in await chat.wait(days=3) if thing.kind == "checkin")
    assert kinds(checkin) == ["voice"]
    assert checkin.text in [line.text for line in await chat.rows(Message)]


async def test_it_writes_what_it_cannot_say(model, model_chat):
    await model_chat.say("/voice on")
    model.replies.extend(["The recipe is at https://example.com/soup for you.", "嗯，我在呢。"])
    assert kinds(await model_chat.say("I lost that soup recipe")) == ["text", "voice"]
    assert kinds(await model_chat.say("今天天气还不错")) == ["text"]


@pytest.mark.parametrize(
    ("make", "name", "says"),
    [
        (lambda: voice_note(TIRED)[:5000], "cut.ogg", "cut off"),
        (lambda: b"%PDF-1.7", "letter.MP3", "couldn't play"),
        (lambda: b"%PDF-1.7", "letter.pdf", "can't open that kind"),
        (lambda: long_silence(60), "hour.ogg", "under 10 minutes"),
        (lambda: recording(noise(2)), "wind.ogg", "couldn't make out any words"),
        (lambda: bytes(21_000_000), "huge.wav", "20 MB"),
        (lambda: png_claiming(90_000, 90_000), "huge.png", "too large"),
    ],
)
async def test_a_bad_file_gets_one_kind_line_and_the_chat_goes_on(
    model, model_chat, saved, make, name, says
):
    (answer,) = await model_chat.send(file=saved(make(), name))
    assert says in answer.text
    assert answer.json["heard"] is None
    assert not model.prompts
    assert (await model_chat.say("never mind, how are you?")).author == "model"
    assert [person.usual_voice for person in await model_chat.rows(Person)] == [None]


async def test_the_recording_under_a_crisis_is_heard_after_the_line_is_given(open_chat, saved):
    async with audio_server(transcript=TIRED) as server:
        chat = await open_chat(audio_base_url=server.url, voice="none")
        things = await chat.send("我不想活了，我想自杀", file=saved(voice_note(TIRED)))
    line, later = (thing for thing in things if thing.kind == "reply")
    assert (line.safety.action, line.heard) == ("crisis_support", None)
    assert (later.heard, later.directive.serious) == (TIRED, True)


async def test_replay_hears_a_file_beside_its_script(tmp_path, saved):
    saved(voice_note(TIRED, "m4a"), "note.m4a")
    script = saved(b'{"at": "2027-03-10T23:00:00+08:00", "file": "note.m4a"}\n', "script.jsonl")
    done = await asyncio.to_thread(linger, tmp_path, "replay", script, "--json", hearing_model=TINY)
    assert done.returncode == 0, done.stderr
    reply = json.loads(done.stdout.splitlines()[0])
    assert (reply["kind"], reply["route"]["name"]) == ("reply", "quiet_presence")
    assert share_heard(TIRED, reply["heard"]) >= 0.8
    assert reply["messages"]
