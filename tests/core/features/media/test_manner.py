from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.features.media.acoustics import measure
from core.features.media.sound import Sound
from core.understanding.manner import NOTES_TO_LEARN, Cue, SpeechStyle, Usual, adjust
from core.understanding.reading import Arousal, Emotion, EmotionName, Valence
from tests.support.media import RATE, noise, tone

EVERYDAY = SpeechStyle(pace=4.5, pauses=0.15, loudness=-22, pitch=-12)
DRAINED = SpeechStyle(pace=3.2, pauses=0.4, loudness=-30, pitch=-14)
STIRRED = SpeechStyle(pace=5.8, pauses=0.02, loudness=-14, pitch=-8)
TEN_SYLLABLES = "we had a little picnic by the lake"


def used_to(manner, notes=NOTES_TO_LEARN):
    usual = Usual()
    for _ in range(notes):
        usual = usual.including(manner)
    return usual


def test_a_drained_voice_deepens_tiredness_and_says_so():
    tired = Emotion(primary="tired", valence="negative", intensity=0.5)
    adjusted, changes = adjust(tired, used_to(EVERYDAY).contrast(DRAINED))
    assert (adjusted.primary, adjusted.arousal, adjusted.intensity) == ("tired", "low", 0.61)
    assert changes == (
        "arousal medium to low: slower, more halting, quieter, lower than usual",
        "intensity 0.50 to 0.61: slower, more halting, quieter, lower than usual",
    )


def test_a_stirred_voice_raises_arousal_but_puts_no_feeling_into_neutral_words():
    adjusted, _ = adjust(Emotion(), used_to(EVERYDAY).contrast(STIRRED))
    assert adjusted == Emotion(arousal="high")


def test_someone_who_always_speaks_slowly_is_not_drained():
    assert adjust(Emotion(primary="sad"), used_to(DRAINED).contrast(DRAINED))[1] == ()


def test_nothing_is_made_of_the_first_notes():
    assert used_to(EVERYDAY, NOTES_TO_LEARN - 1).contrast(STIRRED) == {}


def test_a_new_microphone_changes_nothing():
    louder = EVERYDAY.model_copy(update={"loudness": -5})
    assert adjust(Emotion(primary="angry"), used_to(EVERYDAY).contrast(louder))[1] == ()


def test_fury_in_a_quiet_voice_is_still_fury():
    furious = Emotion(primary="angry", valence="negative", arousal="high", intensity=0.9)
    assert adjust(furious, used_to(EVERYDAY).contrast(DRAINED)) == (furious, ())


def test_the_usual_follows_a_lasting_change_and_survives_storage():
    usual = used_to(EVERYDAY, 30)
    for _ in range(40):
        usual = Usual.model_validate_json(usual.including(DRAINED).model_dump_json())
    assert max(map(abs, usual.contrast(DRAINED).values())) < 1


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.builds(
        Emotion,
        primary=st.sampled_from(get_args(EmotionName)),
        valence=st.sampled_from(get_args(Valence)),
        arousal=st.sampled_from(get_args(Arousal)),
        intensity=st.floats(0, 1),
    ),
    st.dictionaries(st.sampled_from(get_args(Cue)), st.floats(-3, 3)),
)
def test_the_voice_never_overrules_the_words(emotion, contrast):
    adjusted, changes = adjust(emotion, contrast)
    movable = {"arousal", "intensity"}
    assert adjusted.model_dump(exclude=movable) == emotion.model_dump(exclude=movable)
    assert emotion.intensity <= adjusted.intensity <= min(1, emotion.intensity + 0.156)
    assert {emotion.arousal, adjusted.arousal} != {"low", "high"}
    assert bool(changes) == (adjusted != emotion)


@pytest.mark.parametrize("hertz", [85, 130, 220, 400])
def test_a_known_sound_is_measured(hertz):
    sound = Sound(tone(3, hertz).samples + tone(3, hertz * 2).samples, RATE)
    spans = [(0, RATE), (2 * RATE, 3 * RATE)]
    manner = measure(sound, spans, TEN_SYLLABLES)
    assert manner.pitch == pytest.approx(12 * np.log2(hertz / 440), abs=0.3)
    assert manner.loudness == pytest.approx(20 * np.log10(0.3), abs=0.5)
    assert (manner.pace, manner.pauses) == pytest.approx((5, 1 / 3))
    assert measure(sound, spans, "我们在湖边吃了顿野餐").pace == 5


def test_a_whisper_has_no_pitch_and_a_word_has_no_manner():
    assert measure(noise(2), [(0, 2 * RATE)], TEN_SYLLABLES).pitch is None
    assert measure(tone(2), [(0, RATE // 2)], "okay") is None
