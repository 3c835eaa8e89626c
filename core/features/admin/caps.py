"""Telling someone, once a day, that a spending cap is why the answers have become simple."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlmodel import Session

from core.language.catalogue import Text
from core.store.database import insert_new
from core.store.spending import Scope, meter_for
from core.store.tables import Spend
from core.turn.features import Finished, Services
from core.turn.outcome import Reply

_REACHED: dict[Scope, Text] = {
    "person": Text(
        "You've used today's allowance, so my answers to you will be simple until {time} ({zone})."
    ),
    "server": Text(
        "This group has used today's allowance, so my answers here will be simple until {time} "
        "({zone})."
    ),
    "everyone": Text(
        "I've used today's allowance, so my answers will be simple until {time} ({zone})."
    ),
}


def tell_of_cap(session: Session, services: Services, finished: Finished) -> list[Reply]:
    """It waits for a turn with no sign of risk."""
    context, record = finished.context, finished.turn.record
    if "cap" not in record.fallbacks or (record.safety and not record.safety.is_calm):
        return []
    today, person_id = context.now.date(), context.person.id
    left = services.budget.left(session, meter_for(context.chat, person_id), today)
    reached = min(left, key=left.__getitem__)
    insert_new(session, Spend, {"day": today, "person_id": person_id, "tokens": 0})
    spent = session.get_one(Spend, (today, person_id))
    if reached in spent.told.split():
        return []
    spent.told = f"{spent.told} {reached}".strip()
    midnight = datetime.combine(today + timedelta(days=1), time(), UTC)
    # A member's own time zone isn't the group's business.
    zone = ZoneInfo(context.config.timezone) if context.chat.group else context.zone
    text = _REACHED[reached](
        context.language, time=f"{midnight.astimezone(zone):%H:%M}", zone=zone.key
    )
    name = finished.burst[-1].message.name
    return [Reply(f"{name}: {text}" if context.chat.group and name else text)]
