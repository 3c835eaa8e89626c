"""How someone sounded against their own usual, and what that may change in a reading.

The words decide what is felt. The voice only says how stirred up or worn down the person is.
"""

from math import sqrt
from typing import Literal, get_args

from pydantic import Field

from core.understanding.reading import Arousal, Emotion
from core.values import Value, clamp

Cue = Literal["pace", "pauses", "loudness", "pitch"]
Contrast = dict[Cue, float]  # standard deviations from the usual; above 0 is more animated

NOTES_TO_LEARN = 3
_NOTES_REMEMBERED = 20
# Differences smaller than these are the microphone, the room or the sentence.
_LEAST_SPREAD: dict[Cue, float] = {"pace": 0.5, "pauses": 0.1, "loudness": 4.0, "pitch": 1.0}
_MARKED = 1.0
_EXTREME = 3.0
_MAX_INTENSITY_GAIN = 0.15
_LEVELS: tuple[Arousal, ...] = get_args(Arousal)
_HEAVY = ("tired", "sad", "lonely", "disappointed", "hurt")
_WORDS: dict[Cue, tuple[str, str]] = {
    "pace": ("slower", "faster"),
    "pauses": ("more halting", "more fluent"),
    "loudness": ("quieter", "louder"),
    "pitch": ("lower", "higher"),
}


class SpeechStyle(Value):
    pace: float  # syllables a second, while speaking
    pauses: float  # the share of the time, from first word to last, spent in silence
    loudness: float  # dBFS
    pitch: float | None  # semitones from 440 Hz; None for a whisper

    def cues(self) -> dict[Cue, float]:
        return {cue: value for cue in _LEAST_SPREAD if (value := getattr(self, cue)) is not None}


class Norm(Value):
    notes: int = 0
    mean: float = 0.0
    variance: float = 0.0

    def including(self, value: float) -> "Norm":
        weight = 1 / min(self.notes + 1, _NOTES_REMEMBERED)
        gap = value - self.mean
        return Norm(
            notes=self.notes + 1,
            mean=self.mean + weight * gap,
            variance=(1 - weight) * (self.variance + weight * gap**2),
        )


class Usual(Value):
    """Running averages of one person's voice notes: all that is kept of their sound."""

    norms: dict[Cue, Norm] = Field(default_factory=dict)

    def including(self, manner: SpeechStyle) -> "Usual":
        updated = {
            cue: self.norms.get(cue, Norm()).including(value)
            for cue, value in manner.cues().items()
        }
        return Usual(norms=self.norms | updated)

    def contrast(self, manner: SpeechStyle) -> Contrast:
        """Empty until a few notes have shown what is usual."""
        contrast: Contrast = {}
        for cue, value in manner.cues().items():
            norm = self.norms.get(cue, Norm())
            if norm.notes >= NOTES_TO_LEARN:
                score = (value - norm.mean) / max(sqrt(norm.variance), _LEAST_SPREAD[cue])
                score = clamp(-score if cue == "pauses" else score, -_EXTREME, _EXTREME)
                contrast[cue] = round(score, 2)
        return contrast


def adjust(emotion: Emotion, contrast: Contrast) -> tuple[Emotion, tuple[str, ...]]:
    """Move arousal by at most one level and raise intensity a little; say what changed, and why."""
    animated = sum(contrast.values()) > 0
    marked = {cue: score for cue, score in contrast.items() if abs(score) >= _MARKED}
    agreeing = {cue: abs(score) for cue, score in marked.items() if (score > 0) == animated}
    # One cue alone is a new microphone or a cold.
    if len(agreeing) < 2 or len(agreeing) <= len(marked) / 2:
        return emotion, ()

    arousal, intensity = emotion.arousal, emotion.intensity
    # Fury or panic in a level voice is still fury or panic.
    if animated or not (arousal == "high" and emotion.valence in ("negative", "mixed")):
        arousal = _LEVELS[int(clamp(_LEVELS.index(arousal) + (1 if animated else -1), 0, 2))]
    if _bears_out(emotion, animated):
        gain = _MAX_INTENSITY_GAIN * sum(agreeing.values()) / len(agreeing) / _EXTREME
        intensity = max(intensity, round(clamp(intensity + gain), 2))

    why = ", ".join(_WORDS[cue][animated] for cue in agreeing) + " than usual"
    changes = []
    if arousal != emotion.arousal:
        changes.append(f"arousal {emotion.arousal} to {arousal}: {why}")
    if intensity != emotion.intensity:
        changes.append(f"intensity {emotion.intensity:.2f} to {intensity:.2f}: {why}")
    return emotion.model_copy(update={"arousal": arousal, "intensity": intensity}), tuple(changes)


def _bears_out(emotion: Emotion, animated: bool) -> bool:
    if animated:
        return emotion.primary not in ("neutral", "tired")
    return emotion.primary in _HEAVY
