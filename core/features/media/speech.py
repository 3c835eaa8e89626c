"""Finding the speech in a recording. Whisper invents words for anything else, so it gets none."""

from collections.abc import Sequence

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps

from core.features.media.sound import HEARING_RATE, Samples, Sound

Span = tuple[int, int]  # first sample, and one past the last

_WINDOW = 30 * HEARING_RATE  # all that Whisper takes at once
_MARGIN = HEARING_RATE * 3 // 10  # keeps the soft start and end of a phrase
_MAX_GAIN = 30.0
_DETECTOR = VadOptions(
    min_speech_duration_ms=150,
    max_speech_duration_s=28,
    min_silence_duration_ms=200,
    speech_pad_ms=0,
)


def find_speech(sound: Sound) -> list[Span]:
    found = get_speech_timestamps(_amplified(sound.samples), _DETECTOR)
    return [(int(span["start"]), int(span["end"])) for span in found]


def passages(sound: Sound, spans: Sequence[Span]) -> list[Sound]:
    """The speech without its long silences, in pieces of at most 30 s that end at pauses."""
    groups: list[list[Samples]] = []
    room = taken = 0
    for number, (start, end) in enumerate(spans):
        following = spans[number + 1][0] if number + 1 < len(spans) else end + 2 * _MARGIN
        start, taken = max(start - _MARGIN, taken), min(end + _MARGIN, (end + following) // 2)
        if taken - start > room:
            groups.append([])
            room = _WINDOW
        groups[-1].append(sound.samples[start:taken])
        room -= taken - start
    return [Sound(_amplified(np.concatenate(group)), sound.rate) for group in groups]


def _amplified(samples: Samples) -> Samples:
    """Someone murmuring at night is still speaking."""
    peak = max(float(samples.max()), -float(samples.min()), 1e-6)
    return samples if peak > 0.5 else samples * np.float32(min(0.5 / peak, _MAX_GAIN))
