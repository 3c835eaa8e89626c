"""The local reader's accuracy after tightening, its calibration, and its CPU time.

    python -m benchmarks.reading [LABELLED.jsonl ...]

With no file it reads the scenes beside it. Safety is left out: ``linger eval`` has both.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from bot.cli.labelled import Labelled, load_labelled
from core.history import Line
from core.models.encoder import Encoder, load_encoder
from core.routing.table import Case, choose_route
from core.safety.verdict import Verdict
from core.understanding.local import read_locally
from core.understanding.scoring import Prediction, score_labels, score_latency
from core.understanding.tighten import tighten

SCENES = Path(__file__).with_name("reading-scenes.jsonl")


def labels(row: Labelled, encoder: Encoder | None) -> tuple[dict[str, str], float]:
    said = [*row.history, Line("person", row.text)]
    negative_turns = 0
    for turn, line in enumerate(said):
        reading = read_locally(line.text, said[:turn], encoder)
        emotion = tighten(reading.emotion, Verdict())
        negative_turns = negative_turns + 1 if emotion.valence == "negative" else 0
    case = Case(Verdict(), reading.model_copy(update={"emotion": emotion}), negative_turns)
    found = {
        "emotion": emotion.primary,
        "valence": emotion.valence,
        "intent": reading.intent.primary,
        "event": reading.event,
        "route": choose_route(case).name,
    }
    return found, emotion.confidence


def measure(rows: list[Labelled], encoder: Encoder | None) -> str:
    answers: dict[str, list[Prediction]] = defaultdict(list)
    gaps: dict[int, list[float]] = defaultdict(list)  # confidence less outcome, by tenths
    seconds = []
    read_locally("ready 好", encoder=encoder)
    for row in rows:
        start = time.process_time()
        found, confidence = labels(row, encoder)
        seconds.append((time.process_time() - start) / (1 + len(row.history)))
        for name, accept in row.accept.items():
            answers[name].append(Prediction(accept, found[name]))
        if "emotion" in row.accept and confidence >= 0.5:
            gaps[int(confidence * 10)].append(confidence - answers["emotion"][-1].right)
    scores = {name: score_labels(given) for name, given in answers.items()}
    parts = [f"{name} {s.accuracy:.1%} (F1 {s.macro_f1:.1%})" for name, s in scores.items()]
    if gaps:
        error = fmean([abs(fmean(g)) for g in gaps.values()], [len(g) for g in gaps.values()])
        parts.append(f"calibration error {error:.3f}")
    took = score_latency(seconds)
    return ", ".join([*parts, f"CPU median {took.median_ms:.1f} ms, p95 {took.p95_ms:.1f} ms"])


def main() -> None:
    encoder = load_encoder()
    for path in map(Path, sys.argv[1:] or [str(SCENES)]):
        rows = load_labelled(path)
        print(f"{path.name}, {len(rows)} rows")
        print("  rules: ", measure(rows, None))
        print("  fitted:", measure(rows, encoder))


if __name__ == "__main__":
    main()
