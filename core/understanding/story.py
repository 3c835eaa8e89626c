"""In story mode, what a character says and feels is no reading of the person."""

from core.language.narration import StoryParts, parts_of
from core.safety.story import is_staged, shows
from core.safety.verdict import Verdict
from core.understanding.message import MessageToRead
from core.understanding.quotes import holds
from core.understanding.reading import Emotion, Intent, Reading, Request

_ABOUT_THE_STORY = ("story", "play_as", "answer", "instruct")
# A character is always off to somewhere, so these count only in an aside.
_TOLD = ("plan", "outcome")
# With no model to tell, these are more often meant than played. "Leave me alone" is the reverse.
_ERRANDS = ("remind", "change_reminder", "cancel_reminder", "list_reminders", "list_memories")
_OF_THEIR_LIFE = ("emotional_support", "relationship_advice", "memory_update")


def is_real_talk(message: MessageToRead, verdict: Verdict, reading: Reading) -> bool:
    """Whether they have left the story behind. A remark about it, marked or not, hasn't."""
    said, asked = parts_of(message.text), {each.do for each in reading.requests}
    about_it = said.aside or shows("about_the_story", said.played) or asked & {"story", "play_as"}
    if about_it or is_staged(said) or verdict.in_story:
        return False
    everyday = shows("everyday", said.played)
    if verdict.source == "model":
        told = reading.intent.primary in _OF_THEIR_LIFE or not asked.isdisjoint(_TOLD)
        return message.after_a_break or everyday or told or reading.emotion.needs_comfort
    # Plain words show something only in a player who marks their moves.
    marks = any(parts_of(line.text).marked for line in message.recent if line.role == "person")
    return message.after_a_break or (everyday and marks)


def as_played(text: str, verdict: Verdict, reading: Reading) -> tuple[Reading, bool]:
    """The reading without what is only a character's, and whether a scene is to answer it."""
    said = parts_of(text)
    if not said.played or shows("real", said.bare):
        return reading, False
    unplayed = not (is_staged(said) or verdict.in_story)
    meant = tuple(each for each in reading.requests if _is_meant(each, said, verdict, unplayed))
    reading = reading.model_copy(update={"requests": meant})
    leaving = reading.intent.primary == "farewell" and (unplayed or bool(said.aside))
    own = unplayed and (verdict.source == "model" or shows("everyday", said.played))
    if leaving or (own and reading.emotion.needs_comfort) or verdict.asks_if_ai:
        return reading, False
    # The event stays: the character's mood answers to the story.
    played = {
        "intent": Intent(confidence=1, source=reading.intent.source),
        "emotion": Emotion(source=reading.emotion.source),
        "asks_mood": False,
        "size": "piece",
    }
    return reading.model_copy(update=played), True


def _is_meant(request: Request, said: StoryParts, verdict: Verdict, unplayed: bool) -> bool:
    if said.aside and (holds(said.aside, request.quote) or holds(request.quote, said.aside)):
        return True
    if request.do in _ABOUT_THE_STORY:
        return holds(said.bare, request.quote) or (verdict.source == "model" and unplayed)
    trusted = request.do not in _TOLD if verdict.source == "model" else request.do in _ERRANDS
    return unplayed and trusted
