import asyncio

import numpy as np
import pytest

from core.features.media import hearing
from core.features.media.decoding import decode
from core.features.media.hearing import Ear, tidy
from core.features.media.options import MediaOptions
from core.features.media.refusals import Refused
from core.features.media.sound import Sound
from core.features.media.speech import passages
from tests.support.media import (
    RATE,
    TINY,
    audio_server,
    noise,
    recording,
    share_heard,
    spoken,
    tone,
    voice_note,
)

LINE = "I walked down to the river this morning, and the water was very still."


@pytest.fixture
def ear():
    ear = Ear(MediaOptions(hearing_model=TINY))
    yield ear
    ear.close()


async def reason(ear, data):
    with pytest.raises(Refused) as refused:
        await ear.hear(data, "en")
    return refused.value.reason


@pytest.mark.real_model
async def test_english_is_heard_in_a_chinese_chat_murmured_and_over_noise(ear):
    clear = decode(voice_note(LINE))
    mixed = (clear.samples + noise(clear.seconds + 1, 0.02, 1).samples[: len(clear.samples)]) / 25
    heard = await ear.hear(recording(Sound(mixed, RATE)), "zh")
    assert share_heard(LINE, heard.text) >= 0.8
    assert heard.manner.loudness < -40


@pytest.mark.real_model
async def test_words_after_a_long_silence_are_heard_too(ear):
    first, last = spoken(LINE), spoken("Please call my sister tomorrow.")
    samples = np.concatenate([first.samples, np.zeros(40 * first.rate, "f4"), last.samples])
    heard = await ear.hear(Sound(samples, first.rate).as_wav(), "en")
    assert share_heard(LINE + " call my sister tomorrow", heard.text) >= 0.8
    assert "sister" in heard.text


@pytest.mark.parametrize(
    "sound",
    [noise(3, 0), noise(3, 0.001), noise(3), noise(3, colour=1), noise(3, colour=2), tone(3, 50)],
    ids=["silence", "hiss", "white", "pink", "brown", "hum"],
)
async def test_silence_and_noise_never_become_words(ear, sound):
    assert await reason(ear, recording(sound)) == "no_speech"


def test_passages_fit_the_model_and_lose_no_speech():
    sound = Sound(np.zeros(100 * RATE, "f4"), RATE)
    spans = [
        (s * RATE // 10, e * RATE // 10) for s, e in [(0, 280), (281, 400), (600, 750), (990, 1000)]
    ]
    for start, end in spans:
        sound.samples[start:end] = 0.9
    parts = passages(sound, spans)
    assert [part.seconds <= 30 for part in parts] == [True, True]
    assert sum(np.count_nonzero(part.samples) for part in parts) == np.count_nonzero(sound.samples)


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        ([" Hello. [Music]", "(wind blowing)", "Still here."], "Hello. Still here."),
        (["今天好累 不想說話。", "明天再聊"], "今天好累，不想说话。明天再聊"),
        (["字幕由Amara.org社区提供"], ""),
        (["a\x00b"], "ab"),
    ],
)
def test_a_transcript_is_only_what_was_said(parts, text):
    assert tidy(parts) == text


async def test_without_a_model_or_the_extra_it_says_so(ear, monkeypatch):
    assert await reason(Ear(MediaOptions(hearing_model="None")), b"") == "deaf"
    monkeypatch.setattr(hearing, "extra_installed", lambda: False)
    assert await reason(ear, b"") == "deaf"


@pytest.mark.real_model
async def test_a_folder_without_a_model_is_a_kind_refusal(tmp_path):
    ear = Ear(MediaOptions(hearing_model=str(tmp_path)))
    assert await reason(ear, voice_note(LINE)) == "hearing_failed"


@pytest.mark.real_model
async def test_a_bad_file_does_not_wait_for_other_peoples_notes(ear):
    note = asyncio.create_task(ear.hear(voice_note(LINE), "en"))
    await asyncio.sleep(0)
    assert await reason(ear, b"not a recording") == "not_audio"
    assert not note.done()
    assert "river" in (await note).text


@pytest.mark.real_model
async def test_an_endpoint_is_sent_speech_and_nothing_else():
    async with audio_server(transcript="今天好累") as server:
        ear = Ear(MediaOptions(audio_base_url=server.url, audio_api_key="sk-test"))
        assert await reason(ear, recording(noise(2))) == "no_speech"
        assert (await ear.hear(voice_note(LINE, "m4a"), "zh")).text == "今天好累"
    (request,) = server.requests
    assert (request["model"], request["authorization"]) == ("whisper-1", "Bearer sk-test")
    assert decode(request["file"]).seconds == pytest.approx(spoken(LINE).seconds, abs=0.6)


@pytest.mark.real_model
@pytest.mark.parametrize("fault", [{"status": 401}, {"status": 503}, {"transcript": None}])
async def test_a_failing_endpoint_is_a_kind_refusal_without_the_key(fault):
    async with audio_server(**fault) as server:
        ear = Ear(MediaOptions(audio_base_url=server.url, audio_api_key="sk-test"))
        with pytest.raises(Refused, match="AUDIO_BASE_URL") as refused:
            await ear.hear(voice_note(LINE), "en")
    assert refused.value.reason == "hearing_failed"
    assert "sk-test" not in str(refused.value)
