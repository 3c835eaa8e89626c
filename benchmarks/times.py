"""How often the local reader gets the time of a reminder right, asks, or confirms a wrong one.

    python -m benchmarks.times FILE [--show even|odd]

A line of FILE is {"text", "now", "readings", "language"}: a phrase, when it was said, and the
times that it can mean. A reading with no hour is met by any time on that day.
"""

import argparse
import json
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from core.language.dates.resolve import Unclear
from core.language.dates.written import read_schedules
from core.understanding.agenda import Agenda
from core.understanding.local.requests import reminders

FRAMES = {"en": "remind me {} to water the plants", "zh": "{}提醒我浇花"}
OUTCOMES = ("right", "asked", "missed", "wrong")
ZONE = ZoneInfo("UTC")


def judge(row: dict[str, Any]) -> tuple[str, str]:
    """The outcome, and the time or the doubt that the reader came to."""
    now = datetime.fromisoformat(row["now"]).replace(tzinfo=ZONE)
    found = list(reminders.find(FRAMES[row["language"]].format(row["text"]), Agenda(now, ZONE)))
    if not found:
        return "missed", ""
    if doubt := next((request.doubt for request in found if request.doubt), None):
        return "asked", doubt
    try:
        schedules = [s for r in found for s in read_schedules(r.at, r.zone, r.repeat, now, ZONE)]
    except Unclear as unclear:
        return "asked", unclear.doubt
    times = [f"{each.first(ZONE):%Y-%m-%dT%H:%M:%S}" for each in schedules]
    once = len(schedules) == 1 and schedules[0].repeat is None
    right = once and times[0].startswith(tuple(row["readings"]))
    return "right" if right else "wrong", " ".join(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--show", choices=("even", "odd"), help="list these rows where not right")
    args = parser.parse_args()
    counts: dict[str, Counter[str]] = {name: Counter() for name in ("even", "odd", *FRAMES, "all")}
    for number, line in enumerate(args.file.read_text("utf-8").splitlines()):
        if (row := json.loads(line))["language"] not in FRAMES:
            continue
        (outcome, got), half = judge(row), "odd" if number % 2 else "even"
        for name in (half, row["language"], "all"):
            counts[name][outcome] += 1
        if half == args.show and outcome != "right":
            print(f"{outcome}: {row['text']!r} at {row['now']}: {got}, not {row['readings']}")
    for name, count in counts.items():
        print(f"{name:5}{count.total():4} rows:", ", ".join(f"{count[o]} {o}" for o in OUTCOMES))


if __name__ == "__main__":
    main()
