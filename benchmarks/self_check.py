"""How many good replies does the self-check let through word for word?

    python -m benchmarks.self_check [REPLIES]

A row is ``{"said", "reply", "language", "size", "route", "leaving"}``. The rows are model-written.
A reply that only misses its directive is sent if the model writes it twice, so it counts apart.
"""

import sys
from datetime import UTC, datetime
from pathlib import Path

from core.language.text import count_words
from core.mood.state import Mood
from core.persona.definition import packaged
from core.render.check import check
from core.render.renderer import Circumstances, render
from core.routing.route import Route
from fitting.files import read_rows


def main() -> None:
    given = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("good-replies.jsonl")
    rows, home = read_rows(given), packaged("wick").temperament.home
    now = datetime.now(UTC)
    mood, whole, first = Mood(**home.model_dump(), since=now, as_of=now), 0, 0
    for number, row in enumerate(rows, start=1):
        quiet = row["route"] == "quiet_presence"
        length = "very_short" if quiet else "short"
        route = Route(name=row["route"], length=length, ask=not quiet, rule="benchmark")
        occasion = Circumstances(
            row["language"],
            size=row["size"],
            their_words=count_words(row["said"]),
            romance=True,
            farewell=row["leaving"],
        )
        checked = check(row["reply"], render(mood, home, route, occasion), heard=[row["said"]])
        same = " ".join(checked.bubbles).split() == row["reply"].split()
        whole += same and not (quiet and checked.miss)
        first += same and not checked.miss
        if checked.miss or not same:
            print(f"row {number}: {checked.failure or checked.miss or checked.repairs}")
    print(f"word for word: {whole} of {len(rows)}; with no second try: {first}")


if __name__ == "__main__":
    main()
