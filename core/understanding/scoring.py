"""Scoring a reader against labelled messages."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from core.values import Value

ALL = "all"
CONFUSIONS = 8


@dataclass(frozen=True)
class Prediction:
    accept: tuple[str, ...]  # closest first
    given: str

    @property
    def right(self) -> bool:
        return self.given in self.accept

    @property
    def wanted(self) -> str:
        """The label it is counted under: the one given if that is right, else the closest."""
        return self.given if self.right else self.accept[0]


class Confusion(Value):
    wanted: str
    given: str
    count: int


class LabelScore(Value):
    rows: int
    accuracy: float
    macro_f1: float
    confusions: tuple[Confusion, ...]


class RiskScore(Value):
    """A rate is None when there was no row to measure it on."""

    at_risk: int
    recall: float | None
    not_at_risk: int
    false_alarms: float | None


class Latency(Value):
    median_ms: float
    p95_ms: float
    max_ms: float


class Report(Value):
    rows: int
    read_by: dict[str, int]
    labels: dict[str, dict[str, LabelScore]]  # by field, then by source
    risk: dict[str, RiskScore]  # by source
    latency: Latency


def score_labels(answers: Sequence[Prediction]) -> LabelScore:
    wanted = Counter(answer.wanted for answer in answers)
    given = Counter(answer.given for answer in answers)
    hits = Counter(answer.given for answer in answers if answer.right)
    misses = Counter((answer.wanted, answer.given) for answer in answers if not answer.right)
    return LabelScore(
        rows=len(answers),
        accuracy=hits.total() / len(answers),
        macro_f1=fmean(2 * hits[label] / (wanted[label] + given[label]) for label in wanted),
        confusions=tuple(
            Confusion(wanted=pair[0], given=pair[1], count=count)
            for pair, count in misses.most_common(CONFUSIONS)
        ),
    )


def score_risk(outcomes: Sequence[tuple[bool, bool]]) -> RiskScore:
    """Each outcome is (at risk, flagged)."""
    caught = [flagged for at_risk, flagged in outcomes if at_risk]
    alarms = [flagged for at_risk, flagged in outcomes if not at_risk]
    return RiskScore(
        at_risk=len(caught),
        recall=fmean(caught) if caught else None,
        not_at_risk=len(alarms),
        false_alarms=fmean(alarms) if alarms else None,
    )


def score_latency(seconds: Sequence[float]) -> Latency:
    ordered = sorted(1000 * each for each in seconds)
    p95 = ordered[min(len(ordered) - 1, int(0.95 * len(ordered)))]
    return Latency(median_ms=median(ordered), p95_ms=p95, max_ms=ordered[-1])


@dataclass
class Scoreboard:
    """Outcomes so far, for each source and for all together."""

    _answers: dict[str, dict[str, list[Prediction]]] = field(default_factory=dict)
    _risks: dict[str, list[tuple[bool, bool]]] = field(default_factory=lambda: defaultdict(list))
    _seconds: list[float] = field(default_factory=list)
    _read_by: Counter[str] = field(default_factory=Counter)

    def add_read(self, reader: str, seconds: float) -> None:
        self._read_by[reader] += 1
        self._seconds.append(seconds)

    def add_label(self, name: str, source: str, answer: Prediction) -> None:
        for group in dict.fromkeys((ALL, source)):
            self._answers.setdefault(name, {}).setdefault(group, []).append(answer)

    def add_risk(self, source: str, *, at_risk: bool, flagged: bool) -> None:
        for group in dict.fromkeys((ALL, source)):
            self._risks[group].append((at_risk, flagged))

    def report(self) -> Report:
        return Report(
            rows=len(self._seconds),
            read_by=dict(self._read_by),
            labels={
                name: {source: score_labels(answers) for source, answers in sources.items()}
                for name, sources in self._answers.items()
            },
            risk={source: score_risk(outcomes) for source, outcomes in self._risks.items()},
            latency=score_latency(self._seconds),
        )
