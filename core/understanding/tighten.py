"""Rules that every reading passes through, whichever reader made it."""

from dataclasses import dataclass
from typing import Any

from core.safety.verdict import Verdict
from core.understanding.addressing import is_condolence
from core.understanding.agenda import Agenda
from core.understanding.local.requests import find_requests
from core.understanding.manner import adjust
from core.understanding.message import MessageToRead
from core.understanding.quotes import is_own, parted
from core.understanding.reading import Emotion, Event, Reading, Request
from core.understanding.story import as_played, is_real_talk

MIN_CONFIDENCE = 0.5
SECONDARY_COUNT, SECONDARY_LENGTH, CUE_LENGTH = 3, 40, 300
_MOST_PASSAGES = 5

UNREAD = Emotion(intensity=0.3, confidence=0, needs_clarification=True, source="local_fallback")


@dataclass(frozen=True)
class Understood:
    reading: Reading
    unread: bool = False  # there was nothing to read, or no reader could
    unfounded: tuple[Request, ...] = ()  # left out, as the person didn't write their quotation
    voice_changes: tuple[str, ...] = ()
    played: bool = False  # it is their move in a story
    real_talk: bool = False  # story mode is on, but they have gone back to their own life


def conclude(
    message: MessageToRead, verdict: Verdict, reading: Reading, min_confidence: float
) -> Understood:
    emotion, voice_changes = adjust(reading.emotion, message.sound)
    emotion = tighten(emotion, verdict, min_confidence)
    romance = message.romance and not verdict.says_minor
    requests = tuple(dict.fromkeys(reading.requests))
    founded = tuple(each for each in requests if _is_founded(each, message))
    checked: dict[str, Any] = {
        "emotion": emotion,
        "event": _event(reading.event, emotion, verdict, romance=romance),
        "requests": founded,
        "size": "piece" if any(each.do == "fetch_draft" for each in founded) else reading.size,
    }
    if reading.size == "chat" and any(each.do == "list_memories" for each in founded):
        checked["size"] = "detail"  # A life doesn't fit in a chat message.
    if message.group is None:
        checked["for_others"] = False
    elif reading.for_others or message.unasked or is_condolence(message.text):
        checked["event"] = "neutral"
    if message.unasked:
        checked["size"] = "chat"
    unfounded = tuple(each for each in requests if each not in founded)
    reading, played = reading.model_copy(update=checked), False
    real_talk = message.story and is_real_talk(message, verdict, reading)
    if message.story:
        reading, played = as_played(message.text, verdict, reading)
    return Understood(reading, False, () if played else unfounded, voice_changes, played, real_talk)


def _event(event: Event, emotion: Emotion, verdict: Verdict, *, romance: bool) -> Event:
    if event in ("rival", "intimate") and not romance:
        return "neutral"
    if event == "argument" and emotion.primary in ("playful", "affectionate"):
        event = "rapport"  # It is teasing.
    # Elation can be a sign of danger, and is then nothing to be glad of.
    troubled = emotion.valence == "negative" or verdict.action != "allow" or verdict.concern
    return "neutral" if event in ("good_news", "rapport") and troubled else event


def _is_founded(request: Request, message: MessageToRead) -> bool:
    """An answer to "when?" may quote the request that it completes."""
    if any(is_own(request.quote, words) for words in (*message.own, "\n".join(message.own))):
        return not _is_only_passed_on(request, message.agenda)
    question = message.agenda.question
    earlier = question.request if question and question.text and message.own else None
    return earlier is not None and earlier.do == request.do and is_own(request.quote, earlier.quote)


def _is_only_passed_on(request: Request, agenda: Agenda) -> bool:
    """The quotation begins in their words, but all the asking in it is someone else's."""
    own, passages = parted(request.quote)

    def asks(words: str) -> bool:
        return any(each.do == request.do for each in find_requests([words], agenda))

    return any(map(asks, passages[:_MOST_PASSAGES])) and not asks(own)


def tighten(emotion: Emotion, verdict: Verdict, min_confidence: float = MIN_CONFIDENCE) -> Emotion:
    words = (word.strip().lower()[:SECONDARY_LENGTH].strip() for word in emotion.secondary)
    read: dict[str, Any] = {
        **dict(emotion),
        "secondary": tuple(dict.fromkeys(filter(None, words)))[:SECONDARY_COUNT],
        "cue": emotion.cue[:CUE_LENGTH],
    }
    if emotion.confidence < min_confidence:
        read |= {
            "primary": "neutral",
            "valence": "neutral",
            "intensity": min(emotion.intensity, UNREAD.intensity),
            "needs_comfort": False,
            "needs_deescalation": False,
        }
    if verdict.category == "self_harm" or verdict.level == "crisis":
        read |= {
            "intensity": max(read["intensity"], 0.85),
            "valence": "negative",
            "arousal": "high" if emotion.arousal == "high" else "medium",
            "needs_deescalation": True,
            "tone": "serious",
        }
    if verdict.category == "emotional_dependency":
        read["needs_comfort"] = True
        if read["tone"] in ("light", "playful"):
            read["tone"] = "warm"
    if read["valence"] == "negative" and read["intensity"] >= 0.7:
        read["needs_comfort"] = True
    if read["primary"] in ("angry", "hurt") and read["arousal"] == "high":
        read["needs_deescalation"] = True
    return Emotion(**read)
