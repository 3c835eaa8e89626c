"""Which of a group's messages get an answer, besides those that mention the bot."""

from collections.abc import Sequence
from datetime import timedelta

from core.delivery.messages import Cue, Incoming
from core.history import other_members
from core.language.catalogue import shipped
from core.persona.persona import Persona
from core.render.directive import Directive
from core.render.renderer import LOW_STATES
from core.routing.joining import is_opening, silence_after
from core.store.tables import Chat, Conversation
from core.turn.context import TurnContext
from core.turn.outcome import InboundMessage
from core.turn.reactions import is_reaction
from core.turn.screening import names_help
from core.turn.state import TurnState
from core.understanding.addressing import (
    calls_by_name,
    has_name_at_an_end,
    is_for_a_member,
    is_to_all,
)
from core.understanding.local.closing import asks, closing

FOLLOWS_WITHIN = timedelta(minutes=3)
ANSWERS_WITHIN = timedelta(minutes=30)  # the question about suicide
STALE_AFTER = timedelta(minutes=1)  # for a remark


def names_of(persona: Persona) -> list[str]:
    return [*persona.names.values(), persona.nickname]


def cue_for(context: TurnContext, message: Incoming, *, may_join: bool) -> Cue | None:
    """Why overheard talk should be answered, if it should."""
    names, members = names_of(context.persona), other_members(context.history, message.name)
    if calls_by_name(message.text, names):
        return None if calls_by_name(message.text, members) else "name"  # A member may share it.
    if _points_at_a_member(message) or is_for_a_member(message.text, message.name, context.history):
        return None
    if _follows_up(context, message):
        return "follow_up"
    fresh = context.now - message.at < STALE_AFTER and not message.attachments
    if not (may_join and fresh) or context.sombre or context.chat.taken_by:
        return None
    opening = is_opening(message.text, message.name, context.history, context.now)
    return "unasked" if opening else None


def is_aside(context: TurnContext, inbound: InboundMessage) -> bool:
    """It replies to the companion's message, but only to speak to a member."""
    message = inbound.message
    if message.cue != "reply" or inbound.urgency:
        return False
    text = message.text
    tags_one = any(text.lstrip("@").startswith(each.name.lstrip("@")) for each in message.mentions)
    for_a_member = tags_one or is_for_a_member(text, message.name, context.history)
    return for_a_member and not calls_by_name(text, names_of(context.persona))


def _points_at_a_member(message: Incoming) -> bool:
    to = message.replies_to
    return bool(message.mentions) or (to is not None and to.id != message.user)


def may_follow_up(
    chat: Chat, conversation: Conversation, person_id: int, message: Incoming
) -> bool:
    """It has just answered this person, or waits for their answer."""
    if _is_awaited(chat, conversation, person_id, message):
        return True
    heard_at = conversation.last_heard_at if conversation.speaker_id == person_id else None
    return heard_at is not None and message.at - heard_at < FOLLOWS_WITHIN


def _is_awaited(chat: Chat, conversation: Conversation, person_id: int, message: Incoming) -> bool:
    if message.user in (chat.asked or ()) and conversation.last_heard_at:
        return message.at - conversation.last_heard_at < ANSWERS_WITHIN
    asked = chat.awaiting
    return bool(asked and asked.person_id == person_id and message.at - asked.at < FOLLOWS_WITHIN)


def _follows_up(context: TurnContext, message: Incoming) -> bool:
    """Unless their answer is awaited, nobody else may have spoken in between."""
    chat, conversation, text = context.chat, context.conversation, message.text
    given = (chat, conversation, context.person.id, message)
    members = other_members(context.history, message.name)
    if not may_follow_up(*given) or is_to_all(text) or has_name_at_an_end(text, members):
        return False
    if _is_awaited(*given):
        return True
    if not context.history or context.history[-1].role != "companion":
        return False
    if chat.joining and chat.joining.spoke_at == conversation.last_heard_at:
        return asks(text) or closing(text) != "none"  # They were talking to the group before.
    return not is_reaction(context.history[-1].text)  # A reaction ends an exchange.


def stays_out(state: TurnState, directive: Directive) -> bool:
    """Now that it has been read, whether talk that only seemed to want an answer gets none."""
    group, verdict = state["message"].group, state["judgement"].verdict
    if group is None or names_help(verdict) or state["call"]:
        return False
    reading = state["understood"].reading
    if group.cue != "unasked":
        inferred = all(each.message.cue for each in state["burst"])
        return inferred and reading.for_others and verdict.is_calm and not directive.serious
    # Grief and quarrels can be told only by a model, or in a language that has rules.
    understood = reading.emotion.source == "model" or shipped(directive.language)
    light = directive.route in ("light_companion", "practical_support") and not directive.serious
    untroubled = verdict.is_calm and reading.emotion.valence in ("positive", "neutral")
    personal = reading.requests or verdict.says_minor or verdict.asks_if_ai or directive.farewell
    low = directive.state in LOW_STATES
    return not (understood and light and untroubled) or bool(reading.for_others or personal or low)


def has_turned(waiting: Sequence[InboundMessage]) -> bool:
    """Whether something heavy has been said while a remark was being written."""
    return any(each.urgency or silence_after(each.message.text) for each in waiting)
