"""Hypothesis strategies for the core's values."""

from datetime import UTC, datetime
from typing import get_args

from hypothesis import strategies as st

from core.mood.state import Mood, State
from core.routing.table import Case
from core.safety.verdict import Action, Category, Level, Verdict
from core.understanding import reading
from core.understanding.reading import Emotion, Intent, Reading

T0 = datetime(2027, 3, 10, tzinfo=UTC)
units = st.floats(0, 1)


def one_of(literal):
    return st.sampled_from(get_args(literal))


verdicts = st.builds(Verdict, level=one_of(Level), category=one_of(Category), action=one_of(Action))
emotions = st.builds(
    Emotion,
    primary=one_of(reading.EmotionName),
    secondary=st.lists(st.text(max_size=60), max_size=6).map(tuple),
    intensity=units,
    confidence=units,
    valence=one_of(reading.Valence),
    arousal=one_of(reading.Arousal),
    needs_comfort=st.booleans(),
    needs_deescalation=st.booleans(),
    needs_clarification=st.booleans(),
    cue=st.text(max_size=400),
    tone=one_of(reading.Tone),
)
intents = st.builds(
    Intent,
    primary=one_of(reading.IntentName),
    action=one_of(reading.IntentAction),
    expects_question=st.booleans(),
)
cases = st.builds(
    Case,
    verdict=verdicts,
    reading=st.builds(Reading, intent=intents, emotion=emotions),
    negative_turns=st.integers(0, 5),
    romance=st.booleans(),
)
moods = st.builds(
    Mood,
    state=one_of(State),
    intensity=units,
    valence=units,
    energy=units,
    control=units,
    since=st.just(T0),
    as_of=st.just(T0),
)
