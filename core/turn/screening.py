"""The safety rules alone, for text that no turn is reading, or not yet."""

import asyncio
from datetime import UTC, datetime
from random import Random
from zoneinfo import ZoneInfo

from core.language.catalogue import Language
from core.safety.boundary import boundary_reply, is_referral
from core.safety.screen import screen
from core.safety.verdict import MAY_BE_REAL, Verdict
from core.store.tables import Urgency
from core.turn.commands import parse
from core.understanding.agenda import Agenda
from core.understanding.local.requests import reminders
from core.understanding.tasks import is_alarming

SHORT = 500  # characters; longer text would hold up the event loop
_NO_AGENDA = Agenda(datetime(2000, 1, 1, tzinfo=UTC), ZoneInfo("UTC"))  # Only the task matters.


async def screened(text: str) -> Verdict:
    return screen(text) if len(text) <= SHORT else await asyncio.to_thread(screen, text)


async def urgency_of(text: str) -> Urgency:
    """A command is screened by its arguments, and /remind by what its task would come to."""
    name, words = parse(text) or ("", text)
    verdict = await screened(words) if words else Verdict()
    if verdict.is_urgent:
        return Urgency.CRISIS
    doubtful = names_help(verdict) or (name and is_alarming(reminders.find(text, _NO_AGENDA)))
    return Urgency.DOUBTFUL if doubtful else Urgency.ORDINARY


def names_help(verdict: Verdict) -> bool:
    """Whether the fixed reply to this verdict names a crisis line or an emergency number."""
    return is_referral(verdict) or verdict.emergency is not None


def referral(
    verdict: Verdict,
    language: Language,
    region: str | None,
    rng: Random,
    *,
    group: bool,
    invites: bool = True,
) -> str:
    """The words that point to help, if the verdict calls for them."""
    if not names_help(verdict):
        return ""
    bubbles = boundary_reply(
        verdict,
        language=language,
        region=region,
        recent=(),
        in_aftermath=False,
        group=group,
        rng=rng,
        invites=invites and not group,  # A group may be all that lets them in.
    )
    return "\n\n".join(bubbles)


def needs_an_answer(verdict: Verdict) -> bool:
    """Whether words that came with a command have to be answered as if they had come alone."""
    young = verdict.says_minor or verdict.young_character
    noted = young or verdict.hazard or verdict.concern or verdict.rule == MAY_BE_REAL
    grave = verdict.level in ("high", "crisis") and verdict.action != "refuse"
    return bool(noted or grave or verdict.category == "self_harm" or names_help(verdict))
