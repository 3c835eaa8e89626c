"""Tuning: giving everyone a variant that has won, within bounds, and taking it back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Literal

from sqlmodel import Session, col, select

from core.features.analytics.experiments import CONTROL, Experiment
from core.store.database import upsert
from core.store.tables.analytics import Tuning
from core.values import LingerError

if TYPE_CHECKING:
    from core.features.analytics.results import ExperimentResult

REST = timedelta(days=7)  # between two changes to one route
WORSE_RATING, WORSE_SHIFT, MORE_REPAIRS = 0.1, 0.05, 0.05

Status = Literal["running", "control_wins", "held", "proposed", "applied", "rolled_back"]
Obstacle = Literal["rated_worse", "feel_worse", "more_repairs", "too_soon"]
OBSTACLES: dict[Obstacle, str] = {
    "rated_worse": "people rate it lower than the control",
    "feel_worse": "people feel worse after it than after the control",
    "more_repairs": "more repairs follow it than the control",
    "too_soon": f"its route was changed in the last {REST.days} days",
}


@dataclass(frozen=True)
class Standing:
    status: Status
    variant: str | None = None
    obstacle: Obstacle | None = None


def history(session: Session) -> list[Tuning]:
    return list(session.exec(select(Tuning).order_by(col(Tuning.id))))


def name_of(tuning: Tuning) -> str:
    return tuning.experiment.partition(":")[0]


def standing(
    experiment: Experiment, result: "ExperimentResult", tunings: Sequence[Tuning], now: datetime
) -> Standing:
    for tuning in tunings:
        if tuning.experiment == experiment.key:
            return Standing("rolled_back" if tuning.rolled_back_at else "applied", tuning.variant)
    if result.winner is None or result.pending:
        return Standing("running")
    if result.winner == CONTROL:
        return Standing("control_wins")
    control, won = result.arms[0], next(arm for arm in result.arms if arm.name == result.winner)
    changes = (t.rolled_back_at or t.applied_at for t in tunings if t.route == experiment.route)
    found: dict[Obstacle, bool] = {
        "rated_worse": _exceeds(control.rating, won.rating, WORSE_RATING),
        "feel_worse": _exceeds(control.shift, won.shift, WORSE_SHIFT),
        "more_repairs": _exceeds(won.repairs, control.repairs, MORE_REPAIRS),
        "too_soon": any(now - at < REST for at in changes),
    }
    obstacle = next((name for name, stands in found.items() if stands), None)
    return Standing("held" if obstacle else "proposed", won.name, obstacle)


def apply(
    session: Session, experiment: Experiment, verdict: Standing, now: datetime, *, automatic: bool
) -> None:
    if verdict.status != "proposed" or verdict.variant is None:
        raise LingerError(f"{experiment.name} can't be applied: {explain(verdict)}.")
    row = upsert(session, Tuning).values(
        experiment=experiment.key,
        variant=verdict.variant,
        route=experiment.route,
        change=experiment.variants[verdict.variant].given,
        automatic=automatic,
        applied_at=now,
    )
    session.exec(row.on_conflict_do_nothing())


def roll_back(session: Session, name: str, now: datetime) -> Tuning:
    """Take back the latest change from that experiment, even if it has left the file."""
    live = [tuning for tuning in history(session) if tuning.rolled_back_at is None]
    for tuning in reversed(live):
        if name_of(tuning) == name:
            tuning.rolled_back_at = now
            return tuning
    applied = ", ".join(dict.fromkeys(map(name_of, live))) or "none"
    raise LingerError(f"No change from {name!r} is in force. In force: {applied}.")


def explain(verdict: Standing) -> str:
    if verdict.obstacle:
        return f"{verdict.variant} won, but {OBSTACLES[verdict.obstacle]}"
    return {
        "running": "it has no winner yet",
        "control_wins": "the route is best as it is",
        "proposed": f"{verdict.variant} won and can be applied",
        "applied": f"{verdict.variant} is in force for everyone",
        "rolled_back": f"{verdict.variant} was rolled back",
    }[verdict.status]


def _exceeds(one: float | None, other: float | None, margin: float) -> bool:
    return one is not None and other is not None and one - other > margin
