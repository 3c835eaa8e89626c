import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.features.media.decoding import decode
from core.features.media.options import MAX_BYTES
from core.features.media.refusals import Refused
from tests.support.media import CODECS, long_silence, noise, picture, recording, tone


def reason(data, **limits):
    with pytest.raises(Refused) as refused:
        decode(data, **limits)
    return refused.value.reason


@pytest.mark.parametrize("kind", CODECS)
@pytest.mark.parametrize("layout", ["mono", "stereo"])
def test_each_format_gives_back_the_sound(kind, layout):
    sound = decode(recording(tone(1, 440), kind, layout=layout))
    assert sound.seconds == pytest.approx(1, abs=0.06)
    peak = np.abs(np.fft.rfft(sound.samples)).argmax() / sound.seconds
    assert peak == pytest.approx(440, abs=2)


@pytest.mark.parametrize("kind", ["ogg", "mp3", "m4a", "wav", "flac", "webm"])
def test_a_file_that_was_cut_off_is_refused(kind):
    whole = recording(noise(3), kind)
    for size in (40, len(whole) // 2, len(whole) * 3 // 4):
        assert reason(whole[:size]) == "cut_off"


def test_files_that_do_not_know_their_own_length_are_whole():
    streamed = bytearray(recording(tone(2), "wav"))
    for at in (4, streamed.index(b"data") + 4):
        struct.pack_into("<I", streamed, at, 0xFFFFFFFF)
    assert decode(bytes(streamed)).seconds == pytest.approx(2, abs=0.1)
    assert decode(recording(tone(2), "mp3", write_xing="0")).seconds == pytest.approx(2, abs=0.1)


def test_recordings_of_different_rates_joined_end_to_end():
    plain = {"write_xing": "0", "id3v2_version": "0"}
    joined = recording(tone(1), "mp3", 44_100, **plain) + recording(tone(1), "mp3", 32_000, **plain)
    assert decode(joined).seconds == pytest.approx(2, abs=0.25)


@pytest.mark.parametrize("data", [b"", b"just words", b"%PDF-1.7", b"PK\x03\x04", picture()])
def test_other_files_are_not_audio(data):
    assert reason(data) == "not_audio"


def test_a_playlist_is_not_followed_to_another_file(tmp_path):
    private = tmp_path / "private.mp3"
    private.write_bytes(recording(tone(1), "mp3"))
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{private}\n#EXT-X-ENDLIST\n".encode()
    assert reason(playlist) == "not_audio"
    assert reason(f"ffconcat version 1.0\nfile '{private}'\n".encode()) == "not_audio"
    assert reason(b"ID3\x04\0\0\0\0\0\0" + playlist) == "cut_off"


def test_an_hour_of_audio_is_too_long():
    assert reason(long_silence(60)) == "too_long"


def test_an_hour_that_states_no_length_is_stopped_under_a_cap_on_memory():
    hour = long_silence(60, "aac")  # 230 MB, were it all decoded
    tracemalloc.start()
    try:
        assert reason(hour) == "too_long"
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()


def test_too_many_bytes():
    assert reason(b"OggS" + bytes(MAX_BYTES)) == "too_big"


@pytest.mark.parametrize("kind", CODECS)
def test_damage_gives_sound_or_a_refusal(kind):
    whole = recording(tone(0.3), kind)

    @settings(max_examples=40, derandomize=True, deadline=None)
    @given(st.dictionaries(st.integers(4, 700), st.integers(0, 255), max_size=6))
    def check(damage):
        data = bytes(damage.get(at, byte) for at, byte in enumerate(whole))
        try:
            sound = decode(data, max_seconds=5)
        except Refused:
            return
        assert 0 < sound.seconds <= 6
        assert np.abs(sound.samples).max() <= 1

    check()
