"""Analytics for a period: the kept counts, added up and turned into rates."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import func
from sqlmodel import col, select

from bot.dashboard.conversations import spoken_in
from bot.dashboard.site import Site
from core.config import Config
from core.features.analytics.counting import (
    DAY,
    HOUR,
    LATENCY_STEP,
    Counts,
    Sums,
    TimeSpan,
    midnight,
)
from core.features.analytics.digests import EPOCH
from core.models.budget import EVERYONE
from core.store import tallies
from core.store.tables import Conversation, Spend

Period = Literal["24h", "7d", "30d", "90d", "365d", "all"]
MOST_POINTS = 120


class RouteFigures(BaseModel):
    route: str
    replies: int
    carried_on: float = Field(description="The share after which the person wrote within an hour")
    repaired: float = Field(description="The share with a repair among their next three turns")
    shift: float | None = Field(description="Mean change in their feeling over those turns")
    liked: int
    disliked: int


class Figures(BaseModel):
    replies: int
    valences: dict[str, int]
    feeling: float | None = Field(description="The mean, from -1 to 1")
    latency_p50_ms: int | None
    latency_p95_ms: int | None
    checkins: int
    checkins_answered: int
    liked: int
    disliked: int
    input_tokens: int
    output_tokens: int
    cost: float | None = Field(description="Of those tokens, if TOKEN_PRICES is set")


class Point(Figures):
    at: datetime


class Analytics(BaseModel):
    start: datetime
    now: datetime
    step_hours: int
    pending: int = Field(description="Hours and days still being counted; ask again shortly")
    conversations: int
    referrals: int = Field(description="To crisis lines, in whole UTC days; no filter applies")
    all_tokens: int = Field(description="Background calls included; likewise unfiltered")
    totals: Figures
    series: list[Point]
    emotions: dict[str, int]
    intents: dict[str, int]
    authors: dict[str, int]
    fallbacks: dict[str, int]
    routes: list[RouteFigures]


def analytics(site: Site, period: Period, persona: str | None, platform: str | None) -> Analytics:
    with site.reading() as session:
        now = site.now(session)
        start = _start(period, now)
        active = (*spoken_in(persona, platform), col(Conversation.last_heard_at) >= start)
        spent = (Spend.person_id == EVERYONE, Spend.day >= start.date())
        conversations = session.exec(select(func.count(col(Conversation.id))).where(*active)).one()
        referrals = tallies.total(session, tallies.REFERRALS, start.date())
        all_tokens = session.exec(select(func.sum(Spend.tokens)).where(*spent)).one()
    spans, pending = site.digests.since(start, now)
    if period == "all":
        start = midnight(min((span.start for span in spans), default=now))
    step = HOUR if period == "24h" else _step(now - start)
    slots = _slots(spans, start, now, step, persona, platform)
    total: Sums = defaultdict(int)
    for sums in slots:
        _add(total, sums)
    return Analytics(
        start=start,
        now=now,
        step_hours=step // HOUR,
        pending=pending,
        conversations=conversations,
        referrals=referrals,
        all_tokens=all_tokens or 0,
        totals=_figures(total, site.config),
        series=[
            Point(at=start + n * step, **dict(_figures(sums, site.config)))
            for n, sums in enumerate(slots)
        ],
        emotions=_family(total, "emotion"),
        intents=_family(total, "intent"),
        authors=_family(total, "author"),
        fallbacks=_family(total, "fallback"),
        routes=[_route(total, name, n) for name, n in _family(total, "route").items()],
    )


def _start(period: Period, now: datetime) -> datetime:
    if period == "24h":
        return now.replace(minute=0, second=0, microsecond=0) - 23 * HOUR
    return EPOCH if period == "all" else midnight(now) - (int(period[:-1]) - 1) * DAY


def _step(length: timedelta) -> timedelta:
    """A day, or as few whole weeks as keep the series short."""
    return DAY if length.days < MOST_POINTS else 7 * DAY * (length.days // (7 * MOST_POINTS) + 1)


def _slots(
    spans: dict[TimeSpan, Counts],
    start: datetime,
    now: datetime,
    step: timedelta,
    persona: str | None,
    platform: str | None,
) -> list[Sums]:
    slots: list[Sums] = [defaultdict(int) for _ in range((now - start) // step + 1)]
    for span, counts in spans.items():
        for whose, platforms in counts.items():
            for where, sums in platforms.items():
                if persona in (None, whose) and platform in (None, where):
                    _add(slots[(span.start - start) // step], sums)
    return slots


def _add(total: Sums, more: Sums) -> None:
    for name, amount in more.items():
        total[name] += amount


def _family(sums: Sums, family: str) -> dict[str, int]:
    """The counts named "family:…", the largest first."""
    prefix = f"{family}:"
    found = [(name[len(prefix) :], int(n)) for name, n in sums.items() if name.startswith(prefix)]
    return dict(sorted(found, key=lambda pair: (-pair[1], pair[0])))


def _figures(sums: Sums, config: Config) -> Figures:
    valences = _family(sums, "valence")
    latencies = sorted((int(step), n) for step, n in _family(sums, "latency").items())
    cost = config.cost(sums["input_tokens"], sums["output_tokens"])
    return Figures(
        replies=int(sums["kind:reply"]),
        valences=valences,
        feeling=sums["feeling"] / sum(valences.values()) if valences else None,
        latency_p50_ms=_percentile(latencies, 0.5),
        latency_p95_ms=_percentile(latencies, 0.95),
        checkins=int(sums["kind:checkin"]),
        checkins_answered=int(sums["answered"]),
        liked=sum(_family(sums, "liked").values()),
        disliked=sum(_family(sums, "disliked").values()),
        input_tokens=int(sums["input_tokens"]),
        output_tokens=int(sums["output_tokens"]),
        cost=cost,
    )


def _percentile(histogram: list[tuple[int, int]], share: float) -> int | None:
    remaining = share * sum(n for _, n in histogram)
    for step, n in histogram:
        if (remaining := remaining - n) <= 0:
            return round(LATENCY_STEP**step)
    return None


def _route(sums: Sums, name: str, replies: int) -> RouteFigures:
    shifts = sums[f"shifts:{name}"]
    return RouteFigures(
        route=name,
        replies=replies,
        carried_on=sums[f"carried_on:{name}"] / replies,
        repaired=sums[f"repaired:{name}"] / replies,
        shift=sums[f"shift:{name}"] / shifts if shifts else None,
        liked=int(sums[f"liked:{name}"]),
        disliked=int(sums[f"disliked:{name}"]),
    )
