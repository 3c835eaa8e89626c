"""The one offer of check-ins: when it intrudes on nothing, and what the writer knows of it."""

from dataclasses import replace
from datetime import timedelta

from sqlmodel import Session

from core.features.checkins import stored
from core.language.patterns import phrases
from core.language.text import fold
from core.render.renderer import COMFORT, TENSE
from core.safety.concerns.state import last_shown
from core.store.checkins import HardMoment
from core.turn.context import TurnContext
from core.turn.features import Finished
from core.understanding.agenda import Agenda
from core.understanding.arc import STREAK_GAP

FROM_TURN, BY_TURN = 2, 3  # the first turn already carries the notice that it is an AI
_ONE_GAME = timedelta(hours=1)
_MADE = (
    "In a message of its own, not shown above, the program has offered them check-ins: you writing "
    "first now and then, outside their quiet hours. They are {state}. /checkins on or off changes "
    "that. Speak of it only if they do."
)


def suits(session: Session, turn: Finished) -> bool:
    context, record = turn.context, turn.turn.record
    number, directive = context.conversation.turns + 1, record.directive
    if number < FROM_TURN or turn.awaiting or context.chat.taken_by or directive is None:
        return False
    if directive.serious or directive.farewell or directive.route in (*COMFORT, *TENSE):
        return False
    if record.author in ("outage", "fixed", "reaction") or record.mood.state in (
        "angry",
        "jealous",
    ):
        return False
    if context.config.checkins_per_day <= 0 or _is_absorbed(turn) or _is_low(session, turn):
        return False
    # After a question, a "yes" could be meant for either; so a turn without one is preferred.
    return not turn.messages[-1].text.rstrip().endswith(("?", "？")) or number >= BY_TURN


def _is_absorbed(turn: Finished) -> bool:
    """In a piece, a story, a game or their own good news."""
    context, record = turn.context, turn.turn.record
    if record.size != "chat" or record.event in ("good_news", "rapport"):
        return True
    playful = record.emotion and record.emotion.primary == "playful"
    if (
        playful
        or context.story
        or (record.directive and record.directive.scene)
        or (record.safety and record.safety.in_story)
    ):
        return True
    said = [line.text for line in context.history if line.at and context.now - line.at < _ONE_GAME]
    said += (each.text for each in turn.burst)
    return any(phrases("checkins.game").found(fold(text[:300])) for text in said)


def _is_low(session: Session, turn: Finished) -> bool:
    """A calm message in the middle of a hard evening is still part of it."""
    context = turn.context
    if turn.turn.record.arc_before.negative_turns or last_shown(context.arc.watch.concerns):
        return True
    notes = stored.notes_of(session, context.conversation.id)
    return any(isinstance(n, HardMoment) and context.now - n.at < STREAK_GAP for n in notes)


def with_offer(session: Session, context: TurnContext, agenda: Agenda) -> Agenda:
    """No notice is in the history. This one is told of until that is cut, or while it is open."""
    early = context.conversation.turns >= FROM_TURN and not context.conversation.history_from
    if context.chat.group or not (early or agenda.question):
        return agenda
    state = stored.state_of(session, context.person.id)
    if not state.contact.offered:
        return agenda
    return replace(agenda, remarks=(_MADE.format(state="on" if state.opted_in else "off"),))
