from core.config import Config
from core.features.media import health


def findings(**settings):
    return health.findings(Config(**settings))


def test_it_says_what_will_be_downloaded_and_what_is_remote():
    assert findings(hearing_model="someone/unfetched", voice="en_US-unfetched-low") == [
        (True, "Hearing: someone/unfetched, to be downloaded on first use."),
        (True, "Speaking: en_US-unfetched-low, to be downloaded on first use."),
    ]
    assert findings(audio_base_url="https://audio.example/v1", voice="none") == [
        (True, "Hearing: whisper-1 at AUDIO_BASE_URL."),
        (True, "Speaking: off."),
    ]


def test_an_empty_folder_is_a_fault(tmp_path):
    ((fine, line),) = findings(hearing_model=str(tmp_path))
    assert not fine
    assert "holds no Whisper model" in line


def test_the_extra_is_only_missed_when_it_is_wanted(monkeypatch):
    monkeypatch.setattr(health, "extra_installed", lambda: False)
    assert findings() == [(True, health.EXTRA_MISSING)]
    assert findings(voice="en_US-ljspeech-medium") == [(False, health.EXTRA_MISSING)]
    assert findings(hearing_model="none", voice="none") == [(True, "Hearing and speaking are off.")]
