"""Which of a chat's waiting messages are answered together."""

from collections.abc import Sequence
from dataclasses import replace

from core.turn.commands import parse
from core.turn.outcome import InboundMessage


def is_talk(heard: InboundMessage) -> bool:
    message = heard.message
    return message.addressed and not message.edited and parse(message.text) is None


def next_burst(waiting: Sequence[InboundMessage]) -> list[InboundMessage]:
    """One person's messages in a row, with their edits. Anything else goes alone."""
    burst = list(waiting[:1])
    if not burst or not is_talk(burst[0]):
        return burst
    for heard in waiting[1:]:
        message = heard.message
        amends = message.edited and any(message.message_id == b.message.message_id for b in burst)
        if message.user != burst[0].message.user or not (is_talk(heard) or amends):
            break
        burst.append(heard)
    return burst


def around(crisis: InboundMessage, waiting: Sequence[InboundMessage]) -> list[InboundMessage]:
    """A crisis with the typed words of its burst. What has still to be heard or seen can wait."""
    burst = next_burst(waiting)
    slow = any(h.message.attachments and not h.perceived and h is not crisis for h in burst)
    return burst if crisis in burst and not slow else [crisis]


def first_of(burst: Sequence[InboundMessage]) -> list[InboundMessage]:
    """The first message, and its edits."""
    first = burst[0].message.message_id
    return [burst[0], *(h for h in burst if h.message.edited and h.message.message_id == first)]


def with_edits(burst: Sequence[InboundMessage]) -> list[InboundMessage]:
    """The burst as it now reads. An edit that empties a message leaves it as it was."""
    edits = {h.message.message_id: h.message.text for h in burst if h.message.edited}
    amended = [
        replace(heard, message=heard.message.model_copy(update={"text": text}))
        if (text := edits.get(heard.message.message_id))
        else heard
        for heard in burst
        if not heard.message.edited
    ]
    return amended or list(burst)
