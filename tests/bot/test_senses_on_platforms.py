"""Real audio and pictures, through the real core, models and both platform libraries."""

import contextlib
import io
import json

import av
import pytest

from core.config import Config
from core.runtime.engine import Engine
from core.runtime.startup import open_services
from tests.support.chat import OFFLINE
from tests.support.chat_server import ANA, BEN, listening, until
from tests.support.discord_server import DiscordServer
from tests.support.media import TINY, audio_server, picture, share_heard, voice_note
from tests.support.telegram_server import TelegramServer

LINE = "I walked down to the river this morning, and the water was very still."
TYPES = {"ogg": "audio/ogg", "mp3": "audio/mpeg", "m4a": "audio/mp4", "wav": "audio/wav"}


@pytest.fixture(params=[TelegramServer, DiscordServer], ids=["telegram", "discord"])
async def server(request):
    async with request.param() as server:
        yield server


@pytest.fixture
def running(server, model, tmp_path):
    @contextlib.asynccontextmanager
    async def run(**settings):
        given = {**OFFLINE, **model.settings, "reader": "local", "hearing_model": TINY, **settings}
        config, adapter = Config(data_dir=tmp_path, allow="everyone", **given), server.adapter()
        async with open_services(config, [adapter]) as services:
            engine = Engine(services)
            await engine.start()
            async with listening(adapter, engine.reception):
                try:
                    await server.ready()
                    yield
                finally:
                    await engine.stop(0)

    return run


def send_note(server, user, data, kind="ogg"):
    if kind != "ogg":
        server.send_file(user, f"note.{kind}", data, TYPES[kind])
    elif server.name == "telegram":
        server.say(user, voice=server.upload(data, duration=4, mime_type=TYPES[kind]))
    else:
        file = server.upload(
            "voice-message.ogg", data, TYPES[kind], duration_secs=4, waveform="AA=="
        )
        server.say(user, attachments=[file], flags=1 << 13)


def send_album(server, user, caption, count):
    if server.name == "discord":
        files = [server.upload(f"{n}.jpg", picture(), "image/jpeg") for n in range(count)]
        server.say(user, caption, attachments=files)
        return
    for n in range(count):
        photo = server.upload(picture(), width=640, height=480)
        server.say(user, photo=[photo], media_group_id="7", **({} if n else {"caption": caption}))


def voices(server):
    return [sent for sent in server.sent if sent.kind == "voice"]


def looks(body):
    return "image_url" in json.dumps(body)


@pytest.mark.real_model
async def test_each_format_is_heard_and_answered_with_a_voice_message(server, running, model):
    async with running():
        for count, kind in enumerate(TYPES, 1):
            send_note(server, ANA, voice_note(LINE, kind), kind)
            await until(lambda count=count: len(voices(server)) == count, 120)
            assert share_heard(LINE, model.prompts[-1][-1]["content"]) >= 0.85
    with av.open(io.BytesIO(voices(server)[0].data)) as container:
        assert container.streams.audio[0].metadata["synthetic"] == "true"


@pytest.mark.real_model
async def test_a_note_being_heard_stalls_nobody_and_survives_a_restart(server, running, model):
    async with audio_server(transcript=LINE) as audio:
        audio.gate.clear()
        async with running(audio_base_url=audio.url, voice="none"):
            send_note(server, ANA, voice_note(LINE))
            await until(lambda: audio.requests, 60)
            server.say(BEN, "good morning")
            await until(lambda: server.seen_in(server.private(BEN)))
            assert not server.seen_in(server.private(ANA))
        audio.gate.set()
        async with running(audio_base_url=audio.url, voice="none"):
            await until(lambda: server.seen_in(server.private(ANA)), 60)
    assert sum(LINE in prompt[-1]["content"] for prompt in model.prompts) == 1


async def test_an_album_is_seen_whole_and_answered_once(server, running, model):
    scenes = ["A harbour at dawn.", "A plate of dumplings.", "A dog in a raincoat."]
    left = list(scenes)
    model.reply = lambda body: left.pop() if looks(body) else "What a trip that was."
    async with running():
        send_album(server, ANA, "from my trip", len(scenes))
        await until(lambda: server.sent)
    assert server.sent[0].text == "What a trip that was."
    assert all(part in json.dumps(model.prompts[-1]) for part in [*scenes, "from my trip"])


async def test_an_animated_sticker_is_read_by_its_name_with_no_apology(server, running, model):
    model.replies.append("Hello to you too.")
    async with running():
        if server.name == "telegram":
            shape = {"width": 512, "height": 512, "is_animated": True, "is_video": False}
            sticker = server.upload(b"\x1f\x8b", emoji="👋", type="regular", **shape)
            server.say(ANA, sticker=sticker)
        else:
            server.say(ANA, sticker_items=[{"id": "9", "name": "👋", "format_type": 3}])
        await until(lambda: len(server.sent) == 2)
    assert "[A sticker: 👋]" in model.prompts[0][-1]["content"]
    assert not any("sorry" in sent.text for sent in server.sent)


async def test_a_still_sticker_is_seen(server, running, model):
    model.replies.append("A cartoon duck waving.")
    async with running():
        if server.name == "telegram":
            shape = {"width": 512, "height": 512, "is_animated": False, "is_video": False}
            webp = picture((512, 512), "WEBP")
            server.say(ANA, sticker=server.upload(webp, emoji="👋", type="regular", **shape))
        else:
            server.send_sticker(ANA)
        await until(lambda: server.sent)
    assert "A cartoon duck waving.]" in model.prompts[-1][-1]["content"]
