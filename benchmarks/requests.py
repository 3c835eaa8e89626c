"""How many requests about reminders the local rules find, and how much talk they take for one.

python -m benchmarks.requests REQUESTS.jsonl [TALK.jsonl ...] [--show even]

A line of REQUESTS has ``text`` and what it ``means``. A line of TALK has ``turns``, none of which
is taken to be a request.
"""

import argparse
import json
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from core.understanding.agenda import Agenda
from core.understanding.local.requests.reminders import find

AGENDA = Agenda(datetime(2027, 3, 10, 12, tzinfo=UTC), ZoneInfo("UTC"))
EXPECTED = {"set a reminder": "remind", "list reminders": "list_reminders"}


def rows_of(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def score_requests(name: str, rows: list[Any], *, show: bool) -> None:
    counts: Counter[str] = Counter()
    for row in rows:
        found = {request.do for request in find(row["text"], AGENDA)}
        if (expected := EXPECTED.get(row["means"])) is None:
            result = "false" if found else "other"
        else:
            result = "right" if found == {expected} else "wrong" if found else "missed"
        counts[result] += 1
        if show and result not in ("right", "other"):
            print(f"  {result}: {row['text']}")
    asked = counts["right"] + counts["wrong"] + counts["missed"]
    print(
        f"{name}: of {asked} requests, {counts['missed']} taken for small talk "
        f"({counts['missed'] / max(asked, 1):.1%}) and {counts['wrong']} for another request; "
        f"{counts['false']} of {len(rows) - asked} other rows taken for a request"
    )


def score_talk(path: Path, *, show: bool) -> None:
    turns = [turn for row in rows_of(path) for turn in row["turns"]]
    start = time.process_time()
    taken = [turn for turn in turns if find(turn, AGENDA)]
    each = (time.process_time() - start) / len(turns) * 1000
    for turn in taken if show else ():
        print(f"  false: {turn}")
    print(f"{path.name}: {len(taken)} of {len(turns)} turns taken for one; {each:.2f} ms each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", type=Path)
    parser.add_argument("talk", type=Path, nargs="*")
    parser.add_argument("--show", choices=("even", "all"), help="print these rows' mistakes")
    args = parser.parse_args()
    rows = rows_of(args.requests)
    score_requests("even rows", rows[::2], show=args.show is not None)
    score_requests("odd rows", rows[1::2], show=args.show == "all")
    score_requests("all rows", rows, show=False)
    for path in args.talk:
        score_talk(path, show=args.show is not None)


if __name__ == "__main__":
    main()
