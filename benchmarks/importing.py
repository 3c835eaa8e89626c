"""What it costs to move a long history in, out and between stores.

python -m benchmarks.importing [MESSAGES]
"""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from time import perf_counter, process_time

from core.config import Config
from core.features.data.backup import back_up
from core.features.data.export import export
from core.features.data.importing import import_file
from core.features.data.keys import change_key
from core.features.data.restore import restore
from core.persona.library import open_library
from core.store.folder import open_store
from tests.support.histories import tavern

OPENINGS = ("I think", "We went to see", "Did you hear about", "My sister likes", "我今天看到了")
THINGS = (
    "the harbour",
    "a new kettle",
    "that orchard",
    "the night train",
    "一家小面馆",
    "old maps",
)


def history(count: int, start: datetime) -> str:
    rng = Random(count)
    return tavern(
        *(
            (
                ("Ana", "Mira")[n % 2],
                f"{start + timedelta(minutes=7 * n):%B %d, %Y %I:%M%p}",
                " ".join(f"{rng.choice(OPENINGS)} {rng.choice(THINGS)} {n}." for _ in range(3)),
            )
            for n in range(count)
        )
    )


@contextlib.contextmanager
def timed(label: str) -> Iterator[None]:
    wall, cpu = perf_counter(), process_time()
    yield
    print(
        f"{label:36} {process_time() - cpu:5.1f} s CPU {perf_counter() - wall:5.1f} s", flush=True
    )


def main(count: int, folder: Path) -> None:
    config, now = Config(data_dir=folder / "data", timezone="UTC"), datetime.now(UTC)
    chat, older, mine = folder / "chat.jsonl", folder / "older.jsonl", folder / "mine.json"
    chat.write_text(history(count, datetime(2024, 1, 1, tzinfo=UTC)), encoding="utf-8")
    older.write_text(history(100, datetime(2020, 1, 1, tzinfo=UTC)), encoding="utf-8")
    with contextlib.closing(open_store(config)) as store:

        def bring(label: str, path: Path, user: str = "ana") -> None:
            with timed(label):
                import_file(store, open_library(config), config, path, user, now)

        bring(f"import {count:,} messages", chat)
        bring("import them again", chat)
        bring("import 100 that come before them", older)
        with timed("export"), store.session(writes=False) as session:
            mine.write_bytes(b"".join(export(session, 1, "wick", now)))
        with timed("backup"):
            back_up(config, folder / "backup.db", now)
        bring("import the export", mine, "ben")
    with timed("restore"):
        restore(config, folder / "backup.db", None, now, lambda _: None)
    with timed("rekey"):
        change_key(config, None, now)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 50_000, Path(scratch))
