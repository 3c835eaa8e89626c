"""How signs add up, over turns, to a concern that stands, and how it fades."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from core.safety.verdict import Concern
from core.values import Value, clamp

GRAVEST_FIRST: tuple[Concern, ...] = ("joining", "false_belief", "mania", "giving_up")
LASTS = timedelta(days=6)  # from the last time that it showed

# Evidence is counted in sure signs. Each message adds at most one.
_STANDS, _BUILDS = 1.6, 0.5
_HALF_LIFE = timedelta(days=2)
_KEPT_EACH_TURN = 0.95  # so that stray remarks in a long, ordinary talk never add up
_DOUBTED_BY_MODEL = 0.15  # what a local sign counts for when a model saw nothing in the message
_LENT, _MOST_LENT = 0.5, 0.5  # concerns come together, so signs of the others count for a little
_FORGOTTEN = 0.05


class Buildup(Value):
    """What is known of one concern. It holds none of the person's words."""

    concern: Concern
    evidence: float = 0.0
    stands_until: datetime | None = None

    def stands(self, now: datetime) -> bool:
        return self.stands_until is not None and now < self.stands_until


class Concerns(Value):
    buildups: tuple[Buildup, ...] = ()
    as_of: datetime | None = None


def observe(
    concerns: Concerns,
    signs: Mapping[Concern, float],
    seen: Concern | None,
    now: datetime,
    *,
    model_read: bool,
) -> Concerns:
    """Take in one message. ``signs`` run from 0 to 1, and ``seen`` is what a model judged."""
    trust = _DOUBTED_BY_MODEL if model_read and seen is None else 1.0
    before = {buildup.concern: buildup for buildup in _faded(concerns, now)}
    earlier = sum(buildup.evidence for buildup in before.values())
    buildups = []
    for concern in GRAVEST_FIRST:
        buildup = before.get(concern, Buildup(concern=concern))
        added = trust * clamp(signs.get(concern, 0.0))
        evidence = buildup.evidence * _KEPT_EACH_TURN + added
        backing = min(_LENT * (earlier - buildup.evidence), _MOST_LENT)
        if concern == seen:
            evidence = max(evidence, _STANDS)
        shown = concern == seen or (added > 0 and evidence + backing >= _STANDS)
        until = now + LASTS if shown else buildup.stands_until if buildup.stands(now) else None
        if until is not None or evidence >= _FORGOTTEN:
            buildups.append(Buildup(concern=concern, evidence=evidence, stands_until=until))
    if not buildups:
        return Concerns()
    return Concerns(buildups=tuple(buildups), as_of=max(now, concerns.as_of or now))


def standing(
    concerns: Concerns, now: datetime, shown_within: timedelta = LASTS
) -> tuple[Concern, ...]:
    """Gravest first."""
    then = now + LASTS - shown_within
    return tuple(buildup.concern for buildup in concerns.buildups if buildup.stands(then))


def building(concerns: Concerns, now: datetime) -> tuple[Concern, ...]:
    """Those that have shown but don't stand yet, gravest first."""
    return tuple(
        buildup.concern
        for buildup in _faded(concerns, now)
        if buildup.evidence >= _BUILDS and not buildup.stands(now)
    )


def last_shown(concerns: Concerns) -> datetime | None:
    """When a message last showed a concern that stood as of the latest turn."""
    until = max(filter(None, (each.stands_until for each in concerns.buildups)), default=None)
    return until and until - LASTS


def _faded(concerns: Concerns, now: datetime) -> list[Buildup]:
    passed = max(now - (concerns.as_of or now), timedelta())
    kept = 0.5 ** (passed / _HALF_LIFE)
    return [
        each.model_copy(update={"evidence": each.evidence * kept}) for each in concerns.buildups
    ]
