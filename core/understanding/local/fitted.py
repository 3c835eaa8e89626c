"""Labels from the fitted heads, joined with those of the rules."""

import re
from dataclasses import replace

import numpy as np

from core.language.text import count_words, for_encoder
from core.models.encoder import Encoder
from core.understanding.local.cues import NAMED, Cues, find_cues
from core.understanding.local.features import EMOTIONS, EVENTS, INTENTS, Floats, features
from core.understanding.local.heads import EMOTION, EVENT, INTENT, Heads, softmax
from core.understanding.local.labels import ADVICE, NEGATIVE, POSITIVE, PROFILES, REPAIR, Labels
from core.understanding.local.rules import label_by_rules, ruled_out
from core.understanding.local.spelling import ends_of
from core.understanding.reading import EmotionName, Event, IntentName
from core.values import clamp

# An event moves the companion's mood for hours, so the heads alone must be sure of one.
SURE_OF_EVENT = 0.55
SURER: dict[Event, float] = {"argument": 0.7, "rival": 0.85}
SECONDS_THE_RULES = 0.1  # the heads overrule a rule's event only by all but ruling it out
# Added to the score of what the rules found. The heads know their own examples by heart, so
# fitting alone gives the rules less weight than they earn on new messages.
FEELING_BONUS, INTENT_BONUS, EVENT_BONUS = 1.5, 2.0, 2.0
SURE_OF_NEED = 0.9  # to comfort someone who shows no feeling
LIKELY_SIDE = 0.4
# The log odds of pain from which a message is read as painful, and what is added to them for a
# brief remark and for plain small talk. To name the pain or ask for company is never too brief.
PAIN_FROM, IF_BRIEF, IF_SMALL_TALK = -0.6, 1.6, 0.7
BRIEF_WORDS, FULL_WORDS, SURE_OF_SMALL_TALK = 6, 14, 0.93
# Chat makes neutral too common among the fitted rows, and the public ones have little of these two.
LEANINGS: dict[EmotionName, float] = {"neutral": 0.5, "lonely": 2.0, "embarrassed": 2.0}
SURE_OF_REPAIR = 0.5
ADVICE_LEANING = 1.5  # and small talk too common beside asking for advice
KEPT = 0.5  # the default confidence under which a reading is tightened to neutral
LONG_WORDS, PASSAGE_CHARACTERS, UNADDRESSED_WORDS = 60, 240, 8

_VETO = 20.0
_INTENTS_BEHIND: dict[Event, tuple[IntentName, ...]] = {
    "argument": ("agent_feedback",),
    "apology": ("conversation_repair",),
    "intimate": ("romantic_flirt",),
}
_SAME_SIDE = np.array(
    [[PROFILES[a].valence == PROFILES[b].valence for b in EMOTIONS] for a in EMOTIONS], np.float32
)
_PAINFUL = np.array([name in NEGATIVE for name in EMOTIONS], np.float32)
_LEANINGS = np.array([LEANINGS.get(name, 1) for name in EMOTIONS], np.float32)
_SENTENCE = re.compile(r"[^.!?。！？\n]+[.!?。！？]*")


def label_by_heads(text: str, cues: Cues, encoder: Encoder, heads: Heads) -> Labels:
    shown = passage(text)
    message = features(cues if shown == text else find_cues(shown), encoder.encode([shown])[0])
    scores = with_rules(heads.scores(message), cues)
    undertone = pain(softmax(scores[EMOTION]))
    return replace(join(scores, heads.calibration, cues), undertone=undertone)


def passage(text: str) -> str:
    """What the encoder is shown: usually the text itself, so that safety's pass is reused."""
    if len(text) > LONG_WORDS and count_words(kept := ends_of(text)) > LONG_WORDS:
        telling = [part for part in _SENTENCE.findall(kept)[-40:] if _tells(find_cues(part))]
        text = "".join(telling)[-PASSAGE_CHARACTERS:].strip() or kept
    return for_encoder(text)


def _tells(cues: Cues) -> bool:
    labels = label_by_rules(cues)
    return (labels.emotion, labels.intent, labels.event) != ("neutral", "casual_chat", "neutral")


def with_rules(scores: Floats, cues: Cues) -> Floats:
    ruled, raised = label_by_rules(cues), scores.copy()
    if ruled.emotion != "neutral":
        weight = min(1, cues.feelings.get(ruled.emotion, 1)) ** 2
        raised[EMOTION][EMOTIONS.index(ruled.emotion)] += FEELING_BONUS * weight
    for denied in cues.denied:
        raised[EMOTION][EMOTIONS.index(denied)] -= FEELING_BONUS
    if ruled.intent not in {"casual_chat", "emotional_support"} or "vent" in cues.acts:
        raised[INTENT][INTENTS.index(ruled.intent)] += INTENT_BONUS
    if ruled.event != "neutral":
        raised[EVENT][EVENTS.index(ruled.event)] += EVENT_BONUS
    for event in ruled_out(cues):
        raised[EVENT][EVENTS.index(event)] -= _VETO
        for intent in _INTENTS_BEHIND.get(event, ()):
            raised[INTENT][INTENTS.index(intent)] -= INTENT_BONUS
    if ruled.intent == "farewell":  # a missed goodbye would be answered with a question
        raised[INTENT][INTENTS.index("farewell")] += INTENT_BONUS
    return raised


def pain(chances: Floats) -> float:
    """The chance of any painful feeling."""
    return float(_PAINFUL @ chances)


def is_painful(chances: Floats, small_talk: float, cues: Cues) -> bool:
    """Most brief remarks, and most talk of the world at large, only sound unhappy."""
    brevity = clamp((FULL_WORDS - count_words(cues.text)) / (FULL_WORDS - BRIEF_WORDS))
    if names_pain(cues) or "company" in cues.acts:
        brevity = 0
    needed = PAIN_FROM + IF_BRIEF * brevity + IF_SMALL_TALK * (small_talk > SURE_OF_SMALL_TALK)
    return bool(pain(chances) > 1 / (1 + np.exp(-needed)))


def names_pain(cues: Cues) -> bool:
    return any(cues.feelings.get(name, 0) >= NAMED for name in NEGATIVE)


def choose_emotion(chances: Floats, *, painful: bool) -> int:
    """The side is settled first, so grief split between sad, hurt and lonely isn't neutral."""
    return int(np.argmax(np.where(painful == _PAINFUL, chances * _LEANINGS, -1)))


def evidence(chances: Floats, chosen: int) -> Floats:
    """What the chance that a label is right is worked out from, by logistic regression."""
    own_and_side = np.clip([chances[chosen], _SAME_SIDE[chosen] @ chances], 1e-3, 1 - 1e-3)
    return np.array([*np.log(own_and_side / (1 - own_and_side)), 1], np.float32)


def join(scores: Floats, calibration: Floats, cues: Cues) -> Labels:
    ruled = label_by_rules(cues)
    feelings = softmax(scores[EMOTION])
    intents = dict(zip(INTENTS, softmax(scores[INTENT]).tolist(), strict=True))
    events = dict(zip(EVENTS, softmax(scores[EVENT]).tolist(), strict=True))
    event = _event(events, ruled.event, cues)
    intent = _intent(intents, event)

    painful = is_painful(feelings, intents["casual_chat"], cues)
    chosen = choose_emotion(feelings, painful=painful)
    confidence = float(1 / (1 + np.exp(-evidence(feelings, chosen) @ calibration)))
    # Unsure which sorrow it is, but likely to be one: reading that as neutral would be worse.
    if painful or _SAME_SIDE[chosen] @ feelings >= LIKELY_SIDE:
        confidence = max(confidence, KEPT)
    emotion = _agreeing(EMOTIONS[chosen], intent, event)
    # Asking how to deal with something annoying isn't being angry, and wants an answer.
    if intent in ADVICE and emotion == "angry" and "angry" not in cues.feelings:
        emotion, confidence = "neutral", KEPT
    if event == "argument":
        confidence = max(confidence, events[event], ruled.emotion_confidence)
    if intent == "casual_chat" and emotion in NEGATIVE and confidence >= KEPT:
        return Labels(emotion, "emotional_support", event, confidence, confidence)
    needless = emotion in POSITIVE or (emotion not in NEGATIVE and intents[intent] < SURE_OF_NEED)
    if intent == "emotional_support" and needless:
        return Labels(emotion, "casual_chat", event, confidence, confidence)
    by_rule = ruled.intent_confidence if intent == ruled.intent else 0
    return Labels(emotion, intent, event, confidence, max(intents[intent], by_rule))


def _event(chances: dict[Event, float], ruled: Event, cues: Cues) -> Event:
    if ruled != "neutral" and chances[ruled] >= SECONDS_THE_RULES:
        return ruled
    best = max(chances, key=chances.__getitem__)
    addressed = "you" in cues.acts or count_words(cues.text) <= UNADDRESSED_WORDS
    sure = chances[best] >= SURER.get(best, SURE_OF_EVENT)
    return best if sure and (addressed or best in {"rival", "solved"}) else "neutral"


def _intent(claims: dict[IntentName, float], event: Event) -> IntentName:
    if event == "apology":
        return "conversation_repair"
    if event in {"argument", "frustrated", "proved_wrong"}:
        return max(sorted(REPAIR), key=claims.__getitem__)
    if sum(claims[name] for name in REPAIR) < SURE_OF_REPAIR:
        claims = {name: claim for name, claim in claims.items() if name not in REPAIR}
    return max(claims, key=lambda name: claims[name] * (ADVICE_LEANING if name in ADVICE else 1))


def _agreeing(emotion: EmotionName, intent: IntentName, event: Event) -> EmotionName:
    if event == "argument" and emotion != "hurt":
        return "hurt" if emotion in {"sad", "disappointed", "lonely"} else "angry"
    if event == "apology" and emotion == "angry":
        return "neutral"
    # Affection is answered with flirting, which love of a dog or a film doesn't call for.
    if emotion == "affectionate" and intent != "romantic_flirt" and event != "intimate":
        return "happy"
    return emotion
