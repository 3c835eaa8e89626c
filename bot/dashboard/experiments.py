"""The experiments with their results, and the changes that have come of them."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from bot.dashboard.site import Site
from core.features.analytics import tuning
from core.features.analytics.experiments import read_experiments
from core.features.analytics.results import Arm, results
from core.features.analytics.sequential import FEWEST_PEOPLE
from core.values import LingerError


class Trial(BaseModel):
    name: str
    route: str
    days: int
    changes: dict[str, dict[str, Any]] = Field(description="What each variant alters")
    arms: list[Arm] = Field(description="The control first")
    status: tuning.Status
    winner: str | None
    obstacle: tuning.Obstacle | None
    pending: int = Field(description="People still to be scored; ask again shortly")


class Applied(BaseModel):
    experiment: str
    variant: str
    route: str
    change: dict[str, Any]
    automatic: bool
    applied_at: datetime
    rolled_back_at: datetime | None


class Trials(BaseModel):
    problem: str | None = Field(description="What is wrong with the file, if anything")
    auto_tune: bool
    fewest_people: int
    experiments: list[Trial]
    tunings: list[Applied]


def trials(site: Site) -> Trials:
    with site.reading() as session:
        now, tunings = site.now(session), tuning.history(session)
    try:
        listed, problem = read_experiments(site.config.experiments), None
    except LingerError as error:
        listed, problem = (), str(error)
    found = []
    for experiment in listed:
        result = results(site.store, experiment, now)
        verdict = tuning.standing(experiment, result, tunings, now)
        found.append(
            Trial(
                name=experiment.name,
                route=experiment.route,
                days=experiment.days,
                changes={name: change.given for name, change in experiment.variants.items()},
                arms=list(result.arms),
                status=verdict.status,
                winner=None if verdict.status == "running" else verdict.variant or result.winner,
                obstacle=verdict.obstacle,
                pending=result.pending,
            )
        )
    return Trials(
        problem=problem,
        auto_tune=site.config.auto_tune,
        fewest_people=FEWEST_PEOPLE,
        experiments=found,
        tunings=[
            Applied(**each.model_dump() | {"experiment": tuning.name_of(each)})
            for each in reversed(tunings)
        ],
    )
