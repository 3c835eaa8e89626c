"""Measuring how something was said."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from core.features.media.sound import Samples, Sound
from core.language.patterns import Pattern
from core.understanding.manner import SpeechStyle

_SYLLABLE = Pattern("speech.syllable", flags=re.I)
_MIN_SECONDS = 1.5
_MIN_SYLLABLES = 5
_FRAME_SECONDS = 0.05
_MAX_FRAMES = 600  # enough for a median, however long the note
_LOWEST_HZ, _HIGHEST_HZ = 65, 500
_APERIODIC_ABOVE = 0.2
_MIN_VOICED_FRAMES = 8


def measure(sound: Sound, spans: Sequence[tuple[int, int]], words: str) -> SpeechStyle | None:
    """None when too little was said to tell. ``spans`` are where the speech is, in samples."""
    speaking = sum(end - start for start, end in spans)
    syllables = len(list(_SYLLABLE.finditer(words)))
    if speaking < _MIN_SECONDS * sound.rate or syllables < _MIN_SYLLABLES:
        return None
    width = int(_FRAME_SECONDS * sound.rate)
    starts = np.concatenate([np.arange(start, end - width, width // 4) for start, end in spans])
    frames = sliding_window_view(sound.samples, width)[starts[:: 1 + len(starts) // _MAX_FRAMES]]
    pitch = _median_pitch(frames, sound.rate)
    return SpeechStyle(
        pace=syllables * sound.rate / speaking,
        pauses=1 - speaking / (spans[-1][1] - spans[0][0]),
        loudness=float(20 * np.log10(np.percentile(frames.std(axis=1), 75) + 1e-6)),
        pitch=None if pitch is None else float(12 * np.log2(pitch / 440)),
    )


def _median_pitch(frames: Samples, rate: int) -> float | None:
    """In hertz, by YIN (de Cheveigné and Kawahara 2002). A whisper has none."""
    shortest, longest = rate // _HIGHEST_HZ, rate // _LOWEST_HZ
    size = frames.shape[1] - longest
    lags = np.arange(1, longest + 1)
    difference = np.stack(
        [np.square(frames[:, :size] - frames[:, lag : lag + size]).sum(axis=1) for lag in lags], 1
    )
    aperiodicity = (difference * lags + 1e-9) / (difference.cumsum(axis=1) + 1e-9)
    here, after = aperiodicity[:, shortest:-1], aperiodicity[:, shortest + 1 :]
    dips = (here < _APERIODIC_ABOVE) & (here <= after)
    periods = lags[shortest + dips.argmax(axis=1)][dips.any(axis=1)]
    return float(rate / np.median(periods)) if len(periods) >= _MIN_VOICED_FRAMES else None
