"""/join, and what each turn in a group means for the next remark."""

from collections.abc import Sequence

from sqlmodel import Session

from core.language.catalogue import Text
from core.language.text import fold
from core.routing.joining import AFTER_UPSET, Joining
from core.turn import notices
from core.turn.features import Command, CommandContext, Feature, Finished, Services
from core.turn.outcome import Reply, words_of
from core.turn.saying import send_reply
from core.turn.writes import change

ON = Text(
    "I may join in here unasked, a few times a day at most, and less if I'm ignored. "
    "/join off stops that."
)
OFF = Text("Here I speak only when I'm spoken to. /join on lets me join in now and then.")
HOW = Text("Use /join on or /join off, in a group.")
NEEDS_A_MODEL = Text("Joining in needs a chat model, and whoever runs me hasn't set one.")

_REBUFFS = ("argument", "neglect", "frustrated")


def join(session: Session, call: CommandContext) -> Reply:
    context, chat, wanted = call.context, call.context.chat, fold(call.args)
    if not chat.group or wanted not in ("", "on", "off"):
        return call.say(HOW)
    if not wanted:
        return call.say(ON if chat.joining else OFF)
    if wanted == "off":
        change(session, chat, joining=None)
        return call.say(OFF)
    if not call.services.models.able(embedded=False):
        return call.say(NEEDS_A_MODEL)
    joining = chat.joining or Joining(not_before=context.now)
    for line in context.history:
        joining = joining.hearing(line.text, line.at or context.now)
    change(session, chat, joining=joining, disclosed_at=chat.disclosed_at or context.now)
    if chat.disclosed_at is None:  # From now on their talk is kept, so everybody is told.
        told = notices.INTRODUCTION(context.language, name=context.persona.name(context.language))
        send_reply(session, call.services, chat, None, "notice", Reply(told))
    return call.say(ON)


def _after_turn(session: Session, services: Services, finished: Finished) -> Sequence[Reply]:
    chat, now, record = finished.context.chat, finished.context.now, finished.turn.record
    if (joining := chat.joining) is None or record.safety is None:
        return ()
    if finished.burst[-1].unasked:
        joining = joining.having_spoken(now)
    else:
        complains = record.intent is not None and record.intent.primary == "agent_feedback"
        sent_away = any(each.do == "space" for each in record.requests)
        rebuffed = complains or sent_away or record.event in _REBUFFS
        joining = joining.spoken_to(now, kindly=not rebuffed)
    joining = joining.hearing(words_of(finished.burst), now, at_risk=not record.safety.is_calm)
    if record.emotion and record.emotion.valence == "negative":
        joining = joining.waiting(now, AFTER_UPSET)
    change(session, chat, joining=joining)
    return ()


FEATURE = Feature(
    commands=(
        Command(
            "join", Text("Let me join in unasked in this group"), join, "on|off", moderator=True
        ),
    ),
    after_turn=_after_turn,
)
