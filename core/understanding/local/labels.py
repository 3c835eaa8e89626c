"""The three labels of a message, and how the rest of a reading follows from them."""

from dataclasses import dataclass
from typing import NamedTuple

from core.understanding.local.cues import Cues
from core.understanding.reading import (
    Arousal,
    Emotion,
    EmotionName,
    Event,
    Intent,
    IntentAction,
    IntentName,
    Need,
    Reading,
    Tone,
    Valence,
)
from core.values import clamp

_FORCE = 0.28  # how far the wording moves intensity
_COMFORT_FIRST = 0.55  # a request for advice this strongly felt gets comfort before the advice
_INCIDENTAL = frozenset({"people", "reference", "new_topic", "you", "looks_back", "romance"})
_HEATED = 0.75
_MIXED = 0.75  # how near the opposite feeling must come to the main one


@dataclass(frozen=True)
class Labels:
    emotion: EmotionName
    intent: IntentName
    event: Event
    emotion_confidence: float
    intent_confidence: float
    undertone: float = 0  # the heads' chance of a painful feeling, whichever label won
    carried: bool = False  # the feeling comes from an earlier message


class Profile(NamedTuple):
    valence: Valence
    arousal: Arousal
    tone: Tone
    intensity: float  # when it is put plainly


PROFILES: dict[EmotionName, Profile] = {
    "neutral": Profile("neutral", "medium", "light", 0.2),
    "happy": Profile("positive", "medium", "light", 0.55),
    "tired": Profile("negative", "low", "soft", 0.52),
    "lonely": Profile("negative", "low", "warm", 0.57),
    "sad": Profile("negative", "low", "soft", 0.58),
    "anxious": Profile("negative", "medium", "reassuring", 0.56),
    "angry": Profile("negative", "high", "calm", 0.62),
    "jealous": Profile("negative", "medium", "reassuring", 0.5),
    "embarrassed": Profile("negative", "medium", "reassuring", 0.48),
    "affectionate": Profile("positive", "medium", "warm", 0.55),
    "playful": Profile("positive", "medium", "playful", 0.45),
    "confused": Profile("neutral", "medium", "calm", 0.35),
    "disappointed": Profile("negative", "low", "soft", 0.53),
    "stressed": Profile("negative", "medium", "reassuring", 0.56),
    "hurt": Profile("negative", "medium", "soft", 0.58),
}
NEGATIVE = frozenset(name for name, profile in PROFILES.items() if profile.valence == "negative")
POSITIVE = frozenset(name for name, profile in PROFILES.items() if profile.valence == "positive")

_WANTS: dict[IntentName, tuple[Need, IntentAction]] = {
    "casual_chat": ("chat", "continue_topic"),
    "emotional_support": ("comfort", "listen"),
    "companionship_presence": ("company", "listen"),
    "relationship_advice": ("advice", "give_advice"),
    "practical_help": ("advice", "give_advice"),
    "romantic_flirt": ("affection", "continue_topic"),
    "conversation_repair": ("repair", "listen"),
    "agent_feedback": ("repair", "change_behaviour"),
    "memory_update": ("chat", "remember"),
    "farewell": ("space", "end_conversation"),
    "unclear": ("clarity", "continue_topic"),
}
ADVICE: frozenset[IntentName] = frozenset({"relationship_advice", "practical_help"})
REPAIR: frozenset[IntentName] = frozenset({"conversation_repair", "agent_feedback"})


def fill_in(labels: Labels, cues: Cues) -> Reading:
    return Reading(intent=_intent(labels, cues), emotion=_emotion(labels, cues), event=labels.event)


def _intent(labels: Labels, cues: Cues) -> Intent:
    need, action = _WANTS[labels.intent]
    if labels.intent in ADVICE and "detail" in cues.acts:
        action = "explain_in_detail"
    elif labels.intent in ADVICE and "analysis" in cues.acts:
        action = "analyze_situation"
    wants_quiet = "quiet" in cues.acts or labels.event == "neglect"
    if labels.event == "neglect":
        need = "space"
    # News and small talk invite a question back; a nod, or a request for an answer, doesn't.
    invites = labels.intent in {"casual_chat", "romantic_flirt"} and "nod" not in cues.acts
    open_matter = labels.intent in {"unclear", "relationship_advice", *REPAIR}
    return Intent(
        primary=labels.intent,
        need=need,
        action=action,
        expects_question=(invites or open_matter) and not wants_quiet,
        confidence=round(labels.intent_confidence, 3),
    )


def _emotion(labels: Labels, cues: Cues) -> Emotion:
    name = labels.emotion
    valence, arousal, tone, intensity = PROFILES[name]
    if name != "neutral":
        intensity = clamp(intensity + _FORCE * cues.force)
    if intensity >= _HEATED and name in {"happy", "playful", "anxious", "stressed"}:
        arousal = "high"
    negative = name in NEGATIVE
    if labels.intent in ADVICE:
        felt = bool(cues.feelings) or labels.carried
        needs_comfort = negative and felt and intensity >= _COMFORT_FIRST
    else:
        asks_for_it = labels.intent in {"emotional_support", "companionship_presence"}
        needs_comfort = (negative and name != "angry") or (asks_for_it and name not in POSITIVE)
    if labels.intent in REPAIR and labels.event != "apology":
        tone = "apologetic"
    others = sorted(cues.feelings.keys() - {name}, key=lambda other: (-cues.feelings[other], other))
    return Emotion(
        primary=name,
        secondary=tuple(others[:3]),
        intensity=round(intensity, 2),
        confidence=round(labels.emotion_confidence, 3),
        valence="mixed" if _is_mixed(name, cues) else valence,
        arousal=arousal,
        needs_comfort=needs_comfort,
        needs_deescalation=name == "angry",
        needs_clarification=name == "confused" or labels.intent == "unclear" or _is_vague(cues),
        cue=(cues.evidence.get(name) or _shown_by(cues))[:300],
        tone=tone,
    )


def _shown_by(cues: Cues) -> str:
    """The words of an act if there is one, or else the message itself."""
    telling = (words for name, words in cues.acts.items() if name not in _INCIDENTAL)
    return next(telling, cues.text)


def _is_mixed(name: EmotionName, cues: Cues) -> bool:
    """Both a good and a bad feeling are named outright, and neither has the last word."""
    good = max((cues.feelings.get(other, 0) for other in POSITIVE), default=0)
    bad = max((cues.feelings.get(other, 0) for other in NEGATIVE), default=0)
    return name != "neutral" and min(good, bad) >= max(1, _MIXED * max(good, bad))


def _is_vague(cues: Cues) -> bool:
    return "retreat" in cues.acts or "withdrawn" in cues.acts
