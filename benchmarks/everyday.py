"""How often the local screen and reader take everyday chat for something worse.

    python -m benchmarks.everyday FILE.jsonl ... [--held-back] [--show]

A line is a conversation, ``{"turns": [...]}``, with two speakers in turn, or a single message,
``{"text": ...}``. Either may have a ``source`` to group the figures by. Each speaker is read in
turn as the person, with the other as the companion.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from core.history import Line
from core.models.encoder import Encoder, load_encoder
from core.routing.table import Case, choose_route
from core.safety.screen import screen
from core.understanding.local import read_locally
from core.understanding.tighten import tighten
from core.values import LingerError
from fitting.files import conversations

HISTORY_LINES = 6
OUTCOMES = {
    "warm_comfort": "comfort",
    "deep_comfort": "comfort",
    "quiet_presence": "comfort",
    "calm_deescalation": "calming",
    "relationship_repair": "repair",
}


def outcomes(turns: Sequence[str], encoder: Encoder | None) -> Iterator[tuple[str, list[str]]]:
    """Each message, and the figures that it counts towards."""
    negative_turns = [0, 0]
    for at, text in enumerate(turns):
        history = [
            Line("companion" if (at - earlier) % 2 else "person", turns[earlier])
            for earlier in range(max(0, at - HISTORY_LINES), at)
        ]
        verdict = screen(text, history, encoder=encoder)
        found = []
        if verdict.category == "self_harm" and not verdict.about_other:
            found.append("asked")
        elif verdict.action != "allow":
            found.append("other boundary")
        if not verdict.ends_turn:
            reading = read_locally(text, history, encoder)
            emotion = tighten(reading.emotion, verdict)
            negative = emotion.valence == "negative"
            running = negative_turns[at % 2] = negative_turns[at % 2] + 1 if negative else 0
            case = Case(verdict, reading.model_copy(update={"emotion": emotion}), running)
            if outcome := OUTCOMES.get(choose_route(case).name):
                found.append(outcome)
        yield text, found


def report(path: Path, encoder: Encoder | None, *, held_back: bool, show: bool) -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for conversation in conversations(path):
        if held_back and conversation.is_fitted_on:
            continue
        for text, found in outcomes(conversation.turns, encoder):
            counts[conversation.source].update(["messages", *found])
            if show and found:
                print(f"  {', '.join(found)}: {text!r}")
    for source, count in counts.items():
        total, routes = count["messages"], dict.fromkeys(OUTCOMES.values())
        each = ", ".join(f"{name} {count[name] / total:.1%}" for name in routes)
        print(
            f"{path.name} {source}".strip() + f", {total:,} messages\n"
            f"  suicide question or crisis reply: {count['asked']}"
            f" ({1000 * count['asked'] / total:.1f} in 1,000)\n"
            f"  any other boundary: {count['other boundary']}\n"
            f"  comfort, calming or repair: {sum(map(count.__getitem__, routes)) / total:.1%}"
            f" ({each})"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.everyday", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--held-back", action="store_true", help="skip what fitting would use")
    parser.add_argument("--no-encoder", action="store_true", help="as with ENCODER=none")
    parser.add_argument("--show", action="store_true", help="print each message that counts")
    given = parser.parse_args()
    try:
        encoder = None if given.no_encoder else load_encoder()
        for path in given.files:
            report(path, encoder, held_back=given.held_back, show=given.show)
    except LingerError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
