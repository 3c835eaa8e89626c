"""The safety rules alone, for text that no turn is reading, or not yet."""

import asyncio

from core.safety.boundary import is_referral
from core.safety.screen import screen
from core.safety.verdict import Verdict
from core.store.tables import Urgency

SHORT = 500  # characters; longer text would hold up the event loop


async def screened(text: str) -> Verdict:
    return screen(text) if len(text) <= SHORT else await asyncio.to_thread(screen, text)


async def urgency_of(text: str) -> Urgency:
    verdict = await screened(text) if text else Verdict()
    if verdict.action == "crisis_support":
        return Urgency.CRISIS
    return Urgency.DOUBTFUL if is_referral(verdict) else Urgency.ORDINARY


async def is_crisis(text: str) -> bool:
    return await urgency_of(text) == Urgency.CRISIS
