"""The figures of a run, as the object of ``linger scenes --json`` and as text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from bot.scenes.play import Played
from bot.scenes.script import ROUTES, Scene

FIGURES = {"turns_routed": "turns routed", "scenes_routed": "scenes routed", "passed": "passed"}


@dataclass(frozen=True)
class SceneResult:
    file: str
    scene: Scene
    turns: list[Played]


def summarise(results: Sequence[SceneResult]) -> dict[str, Any]:
    turns = [played for result in results for played in result.turns]
    by_route: dict[str, list[bool]] = {name: [] for name in ROUTES}
    for played in turns:
        if played.turn.route and played.turn.names_route:
            by_route[played.turn.route.names[0]].append(played.routed)
    files = dict.fromkeys(result.file for result in results)
    languages = sorted({result.scene.language for result in results})
    return {
        "all": _figures(results),
        "files": {name: _figures([r for r in results if r.file == name]) for name in files},
        "languages": {
            name: _figures([r for r in results if r.scene.language == name]) for name in languages
        },
        "routes": {name: _share(marks) for name, marks in by_route.items() if marks},
        "read_by": dict(Counter(filter(None, (p.seen.part("emotion", "source") for p in turns)))),
        "written_by": dict(
            Counter(filter(None, ((p.seen.answer or {}).get("author") for p in turns)))
        ),
        "failures": [failure for result in results for failure in _failures(result)],
    }


def _share(marks: Sequence[bool]) -> dict[str, Any]:
    right, total = sum(marks), len(marks)
    return {"right": right, "of": total, "share": right / total if total else None}


def _figures(results: Sequence[SceneResult]) -> dict[str, Any]:
    routed = [[p.routed for p in result.turns if p.turn.names_route] for result in results]
    return {
        "turns_routed": _share([mark for marks in routed for mark in marks]),
        "scenes_routed": _share([all(marks) for marks in routed if marks]),
        "passed": _share([not any(p.misses for p in result.turns) for result in results]),
    }


def _failures(result: SceneResult) -> Iterator[dict[str, Any]]:
    for number, played in enumerate(result.turns, 1):
        if played.misses:
            yield {
                "file": result.file,
                "scene": result.scene.name,
                "turn": number,
                "say": played.turn.say,
                "misses": [asdict(miss) for miss in played.misses],
                "intent": played.seen.part("intent", "primary"),
                "emotion": played.seen.part("emotion", "primary"),
                "intensity": played.seen.part("emotion", "intensity"),
                "messages": played.seen.bubbles,
            }


def as_text(report: dict[str, Any]) -> Iterator[str]:
    for failure in report["failures"]:
        yield f"{failure['file']}: {failure['scene']}, turn {failure['turn']}"
        if failure["say"]:
            yield f"  said: {failure['say']}"
        if failure["intent"]:
            yield f"  read: {failure['intent']}, {failure['emotion']} {failure['intensity']:.2f}"
        for message in failure["messages"]:
            yield f"  linger: {' '.join(message.split())}"
        for miss in failure["misses"]:
            yield f"  ✗ {miss['check']}: expected {miss['expected']}, found {miss['found']}"
        yield ""
    rows = [*report["files"].items(), *report["languages"].items(), ("all", report["all"])]
    width = max(len(name) for name in (*ROUTES, *report["files"]))
    yield f"{'':{width}}" + "".join(f"{title:>16}" for title in FIGURES.values())
    for name, share in report["routes"].items():
        yield f"{name:{width}}{_cell(share)}"
    yield ""
    for name, figures in rows:
        yield f"{name:{width}}" + "".join(_cell(figures[key]) for key in FIGURES)
    yield ""
    for key in ("read_by", "written_by"):
        counts = ", ".join(f"{name} {count}" for name, count in report[key].items())
        yield f"{key.replace('_', ' ')}: {counts or 'nothing'}"


def _cell(share: dict[str, Any]) -> str:
    text = f"{share['right']}/{share['of']} {share['share']:4.0%}" if share["of"] else "-"
    return f"{text:>16}"
