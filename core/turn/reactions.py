"""When an emoji on their message is the whole answer.

The reading proposes one, and these rules can only refuse it. Someone who wanted words and got an
emoji is worse off than the reverse, so every doubt ends in words.
"""

from datetime import timedelta

from core.language.text import count_words
from core.render.directive import Directive
from core.turn import rules
from core.turn.context import TurnContext
from core.turn.state import TurnState
from core.understanding.local.closing import asks, awaits_answer
from core.understanding.reading import Reaction

MOST_WORDS = 6
SAME_EXCHANGE = timedelta(hours=1)
# As a rule, and when it is in high spirits or fond of them. Telegram permits all of these.
EMOJI: dict[Reaction, tuple[str, str]] = {
    "agree": ("👍", "👌"),
    "thanks": ("🤗", "❤️"),
    "laugh": ("😁", "🤣"),
    "love": ("🤗", "❤️"),
}
_LIGHT = ("light_companion", "playful_flirt", "gentle_clarification")


def reaction_for(state: TurnState, directive: Directive) -> str:
    """The emoji, or "" where words are due."""
    context, reading = state["context"], state["understood"].reading
    if reading.reaction == "none" or not directive.emoji:  # A low mood or a wish forbids emoji.
        return ""
    if not (_is_slight(state) and _is_light(state, directive) and _nothing_is_open(context)):
        return ""
    warm = directive.state == "happy" or directive.stage in ("flirty", "stable")
    return EMOJI[reading.reaction][warm and not context.person.minor]


def is_reaction(said: str) -> bool:
    """The history holds a reaction as its emoji alone."""
    return any(said in pair for pair in EMOJI.values())


def _is_slight(state: TurnState) -> bool:
    """A few typed words of their own, which ask for nothing."""
    message, understood = state["message"], state["understood"]
    reading, sent = understood.reading, [each.message for each in state["burst"]]
    wants = reading.requests or understood.unfounded or reading.asks_mood or reading.size != "chat"
    if wants or state["call"] or message.agenda.question or state["context"].story:
        return False
    if awaits_answer(message.replying_to):
        return False
    typed = all(each.message_id and not (each.attachments or each.forwarded) for each in sent)
    return typed and count_words(message.text) <= MOST_WORDS and not asks(message.text)


def _is_light(state: TurnState, directive: Directive) -> bool:
    verdict, emotion = state["judgement"].verdict, state["understood"].reading.emotion
    if not verdict.is_calm or verdict.in_story or verdict.asks_if_ai or verdict.says_minor:
        return False
    low = state["context"].arc.negative_turns or rules.is_tender(state)
    troubled = low or emotion.valence == "negative" or emotion.primary == "confused"
    return directive.route in _LIGHT and not (troubled or directive.serious or directive.farewell)


def _nothing_is_open(context: TurnContext) -> bool:
    """It has just spoken, asked nothing, and owes no answer from an outage."""
    said = (line for line in reversed(context.history) if line.role == "companion")
    last = next(said, None)
    if last is None or last.at is None or context.now - last.at > SAME_EXCHANGE:
        return False
    # Someone who writes on in private after a reaction wants to talk.
    writes_on = is_reaction(last.text) and not context.chat.group
    return not (writes_on or awaits_answer(last.text) or context.conversation.excused_at)
