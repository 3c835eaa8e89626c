"""Labels from cues alone. These answer whenever the encoder isn't loaded."""

from typing import NamedTuple

from core.language.patterns import phrases
from core.understanding.local.cues import IMPLIED, Cues
from core.understanding.local.labels import NEGATIVE, POSITIVE, PROFILES, Labels
from core.understanding.reading import EmotionName, Event, IntentName

_FAINT = 0.3  # a feeling with less weight than this is no evidence
_SORROWS = frozenset({"sad", "lonely", "anxious"})


class Act(NamedTuple):
    """Something done in words, and what it settles. None leaves a label to the other cues."""

    name: str
    intent: IntentName | None = None
    event: Event | None = None
    emotion: EmotionName | None = None


# For each label the first match wins: "sorry, but you're useless" is still a quarrel.
ACTS = (
    Act("insult", "agent_feedback", "argument", "angry"),
    Act("grievance", "conversation_repair", "argument", "hurt"),
    Act("apology", "conversation_repair", "apology"),
    Act("mending", "conversation_repair"),
    Act("correction", "agent_feedback", "proved_wrong"),
    Act("frustration", "agent_feedback", "frustrated"),
    Act("feedback", "agent_feedback"),
    Act("brush_off", event="neglect"),
    Act("rival", event="rival"),
    Act("gift", event="gift", emotion="happy"),
    Act("farewell", "farewell"),
    Act("love", "romantic_flirt", "intimate", "affectionate"),
    Act("solved", "casual_chat", "solved", "happy"),
    Act("praise", event="praise", emotion="happy"),
    Act("vent", "emotional_support"),
    Act("company", "companionship_presence"),
    Act("quiet", "companionship_presence"),
    Act("remember", "memory_update"),
    Act("analysis", "practical_help"),
    Act("advice", "practical_help"),
    Act("detail", "practical_help"),
    Act("unclear", "unclear"),
)


def label_by_rules(cues: Cues) -> Labels:
    out = ruled_out(cues) | ({"argument"} if _is_teasing(cues) else set())
    acts = [act for act in ACTS if act.name in cues.acts and act.event not in out]
    intent = next((act.intent for act in acts if act.intent), None)
    event: Event = next((act.event for act in acts if act.event), "neutral")
    emotion, weight = strongest(cues)
    shown = next((act.emotion for act in acts if act.emotion), None)
    # "Love you, but I'm so sad today": a named hurt outranks the warmth around it.
    if shown and (event == "argument" or emotion not in NEGATIVE or weight < 1):
        emotion, weight = shown, 1.0
    if event == "apology" and emotion in {"angry", *POSITIVE}:
        emotion, weight = "neutral", 0  # "sorry, I was angry" is about the past
    if "to_the_absent" in cues.acts and emotion == "neutral":
        emotion, weight = "sad", IMPLIED
    if intent == "practical_help" and "people" in cues.acts:
        intent = "relationship_advice"
    if intent == "romantic_flirt" and emotion in NEGATIVE:
        intent = None
    return Labels(
        emotion=emotion,
        intent=intent or ("emotional_support" if emotion in NEGATIVE else "casual_chat"),
        event=event,
        emotion_confidence=min(0.9, 0.5 + 0.25 * weight) if weight else 0.6,
        intent_confidence=0.8 if intent else 0.6,
    )


def strongest(cues: Cues) -> tuple[EmotionName, float]:
    """The best-supported feeling. A tie goes to the more painful: missing it costs more."""
    ranked = [
        (weight, name in NEGATIVE, PROFILES[name].intensity, name)
        for name, weight in cues.feelings.items()
    ]
    weight, _, _, name = max(ranked, default=(0.0, False, 0.0, "neutral"))
    return (name, weight) if weight >= _FAINT else ("neutral", 0.0)


def ruled_out(cues: Cues) -> set[Event]:
    """Events that the words seem to show and plainly aren't."""
    events: set[Event] = set()
    if "no_offence" in cues.acts:
        events.add("argument")
    if "to_the_absent" in cues.acts:
        events.add("intimate")
    # A new friend is no rival.
    if not cues.acts.keys() & {"rival", "romance"}:
        events.add("rival")
    # "Sorry, I'm just so sad" asks for comfort, not for forgiveness.
    if strongest(cues)[0] in _SORROWS and not cues.acts.keys() & {"you", "looks_back"}:
        events.add("apology")
    return events


def _is_teasing(cues: Cues) -> bool:
    # "Sorry I said you're useless" repeats the insult only to take it back.
    taken_back = "apology" in cues.acts and not phrases("cues.grammar.objection").found(cues.text)
    return taken_back or cues.feelings.get("playful", 0) >= IMPLIED
