"""Rereading a message that says little by itself, in the light of the last few."""

from collections.abc import Sequence
from dataclasses import replace

from core.language.text import count_words
from core.understanding.local.cues import Cues
from core.understanding.local.labels import NEGATIVE, POSITIVE, Labels
from core.understanding.reading import EmotionName

_BRIEF_WORDS = 20
_BARE_WORDS = 4  # "never mind" is a retreat; "never mind, I'll have noodles" is a decision
_POINTS_BACK = frozenset({"reference", "nod", "unclear"})
_OPEN_ENDED = frozenset({"casual_chat", "emotional_support", "unclear"})
_UNDERTONE = 0.3  # too faint to go by alone, but enough straight after a painful message
_HEARTACHES = frozenset({"sad", "hurt"})
_AT_EASE = Labels("neutral", "casual_chat", "neutral", 0.6, 0.6)


def leans_on_context(labels: Labels, cues: Cues) -> bool:
    leaning = cues.acts.keys() & {"retreat", "withdrawn", *_POINTS_BACK}
    open_to_it = _is_blank(labels) and (
        labels.undertone >= _UNDERTONE or labels.intent == "relationship_advice"
    )
    return (bool(leaning) or open_to_it) and count_words(cues.text) <= _BRIEF_WORDS


def in_context(labels: Labels, cues: Cues, earlier: Sequence[Labels]) -> Labels:
    """``earlier`` holds the person's own last messages, oldest first."""
    speaks_for_itself = cues.feelings or cues.denied or "farewell" in cues.acts
    if speaks_for_itself or not leans_on_context(labels, cues):
        return labels
    low = _last_low(earlier)
    retreats, withdraws = "retreat" in cues.acts, "withdrawn" in cues.acts
    gives_up = withdraws or (retreats and count_words(cues.text) <= _BARE_WORDS)
    if gives_up and labels.event != "argument":
        if low and low.event in {"argument", "frustrated"}:
            return Labels("disappointed", "conversation_repair", "neutral", 0.6, 0.6)
        if low or (retreats and withdraws and not earlier):
            feeling: EmotionName = "hurt" if withdraws else "disappointed"
            return Labels(feeling, "emotional_support", "neutral", 0.6, 0.6)
        if retreats and labels.event != "neglect":
            return _AT_EASE
    spent = low is not None and low.emotion == "angry" and "nod" in cues.acts
    if low and low.event == "neutral" and not spent and _carries_on(labels, cues):
        return replace(
            labels, emotion=low.emotion, intent="emotional_support", emotion_confidence=0.55
        )
    if low and low is earlier[-1] and _asks_in_pain(labels, low):
        return replace(labels, emotion=low.emotion, emotion_confidence=0.55, carried=True)
    if earlier and "nod" in cues.acts and labels.intent == "unclear":
        return _AT_EASE  # in mid-conversation, "I don't know" is an answer
    return labels


def _last_low(earlier: Sequence[Labels]) -> Labels | None:
    """The painful message just before, or one further back if nothing has lifted it since."""
    for past in reversed(earlier[-2:]):
        if past.emotion in NEGATIVE and past.emotion_confidence >= 0.5:
            return past
        if past.emotion in POSITIVE or past.event == "apology" or past.intent == "farewell":
            break
    return None


def _carries_on(labels: Labels, cues: Cues) -> bool:
    """It points back at the story ("it keeps happening", "yeah") and opens nothing new."""
    follows = bool(cues.acts.keys() & _POINTS_BACK) or labels.undertone >= _UNDERTONE
    opens_nothing = labels.intent in _OPEN_ENDED and "new_topic" not in cues.acts
    return _is_blank(labels) and follows and opens_nothing and labels.event == "neutral"


def _asks_in_pain(labels: Labels, low: Labels) -> bool:
    """A question about someone, straight after heartache, is still asked in that heartache."""
    aching = low.emotion in _HEARTACHES and low.intent == "emotional_support"
    return aching and _is_blank(labels) and labels.intent == "relationship_advice"


def _is_blank(labels: Labels) -> bool:
    return labels.emotion == "neutral" or labels.emotion_confidence < 0.5
