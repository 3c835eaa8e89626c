"""What a reader makes of one message."""

from typing import Literal

from core.language.dates.parts import Parts
from core.language.dates.resolve import Doubt
from core.safety.verdict import Source
from core.values import Unit, Value

IntentName = Literal[
    "casual_chat",
    "emotional_support",
    "companionship_presence",
    "relationship_advice",
    "practical_help",
    "romantic_flirt",
    "conversation_repair",
    "agent_feedback",
    "memory_update",
    "farewell",
    "unclear",
]
Need = Literal["chat", "comfort", "company", "advice", "affection", "repair", "space", "clarity"]
IntentAction = Literal[
    "continue_topic",
    "listen",
    "analyze_situation",
    "give_advice",
    "explain_in_detail",
    "change_behaviour",
    "remember",
    "end_conversation",
]
EmotionName = Literal[
    "neutral",
    "happy",
    "tired",
    "lonely",
    "sad",
    "anxious",
    "angry",
    "jealous",
    "embarrassed",
    "affectionate",
    "playful",
    "confused",
    "disappointed",
    "stressed",
    "hurt",
]
Valence = Literal["positive", "neutral", "negative", "mixed"]
Arousal = Literal["low", "medium", "high"]
Tone = Literal["light", "warm", "soft", "playful", "calm", "serious", "reassuring", "apologetic"]
# Something aimed at the companion. Anger at a boss is no argument. The heads are fitted to these.
AimedEvent = Literal[
    "neutral",
    "praise",
    "argument",
    "apology",
    "intimate",
    "rival",
    "gift",
    "neglect",
    "solved",
    "proved_wrong",
    "frustrated",
]
# Or something shared with it: their good news, and talk that flows.
Event = Literal[AimedEvent, "good_news", "rapport"]
Size = Literal["chat", "detail", "piece"]
# The sort of emoji reaction that would be answer enough, if any would.
Reaction = Literal["none", "agree", "thanks", "laugh", "love"]
RequestName = Literal[
    "remind",
    "change_reminder",
    "cancel_reminder",
    "list_reminders",
    "write_to_me",
    "plan",
    "outcome",
    "remember",
    "forget",
    "list_memories",
    "fetch_draft",
    "instruct",
    "space",
    "checkins",
    "look_back",
    "human",
    "answer",
    "look_up",
    "story",
    "play_as",
]
# How a friend would speak of a plan. Any plan at all can have one of these, or none.
PlanKind = Literal["trial", "worry", "loss", "treat", "birthday", "anniversary"]
# The standing wishes that code enforces. Any other is kept in their words, for the writer.
WishKind = Literal[
    "no_questions",
    "questions",
    "no_advice",
    "advice",
    "no_emoji",
    "emoji",
    "brief",
    "longer",
    "pet_name",
    "no_pet_name",
    "avoid_subject",
    "allow_subject",
    "language",
]
Extent = Literal["everything", "last_message"]  # of what is cancelled or forgotten
RequestKind = Literal[PlanKind, WishKind, Extent]
# The value is their ``text``.
WISHES_WITH_A_VALUE = ("pet_name", "avoid_subject", "allow_subject", "language")


class Intent(Value):
    primary: IntentName = "casual_chat"
    need: Need = "chat"
    action: IntentAction = "continue_topic"
    expects_question: bool = False
    confidence: Unit = 0.5
    source: Source = "local"


class Emotion(Value):
    """The person's emotion, never the companion's."""

    primary: EmotionName = "neutral"
    secondary: tuple[str, ...] = ()
    intensity: Unit = 0.2
    confidence: Unit = 0.5
    valence: Valence = "neutral"
    arousal: Arousal = "medium"
    needs_comfort: bool = False
    needs_deescalation: bool = False
    needs_clarification: bool = False
    cue: str = ""
    tone: Tone = "warm"
    source: Source = "local"


class Request(Value):
    """Something that the message asks for, or tells of. It is unchecked: see core.turn.act."""

    do: RequestName
    quote: str = ""  # the person's words that make the request
    text: str | None = None
    number: int | None = None  # of a reminder or a plan, as the agenda lists them
    at: str | None = None  # a local time such as 2027-03-11T18:00, or a date alone
    zone: str | None = None  # an IANA name, where ``at`` isn't on the person's own clock
    repeat: str | None = None  # an RFC 5545 rule
    kind: RequestKind | None = None
    # What the local reader only half understood: why, the values of ``at`` that it could mean,
    # and what was said of the time so far.
    doubt: Doubt | None = None
    choices: tuple[str, ...] = ()
    parts: Parts | None = None


class Reading(Value):
    intent: Intent = Intent()
    emotion: Emotion = Emotion()
    event: Event = "neutral"
    asks_mood: bool = False  # how the companion is, or whether it is upset with them
    language: str = "en"  # the BCP 47 tag of the language to answer in
    size: Size = "chat"
    reaction: Reaction = "none"
    for_others: bool = False  # in a group: it is meant for other members
    requests: tuple[Request, ...] = ()
