"""The lines that ``linger eval`` takes. The whole file is checked before any of it is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from bot.lines import Fields, json_lines, message, texts
from core.history import Line
from core.language.text import clean
from core.routing.route import RouteName
from core.understanding.reading import EmotionName, Event, IntentName, Valence
from core.values import LingerError

_LABELS: dict[str, tuple[str, ...]] = {
    "emotion": get_args(EmotionName),
    "valence": get_args(Valence),
    "intent": get_args(IntentName),
    "event": get_args(Event),
    "route": get_args(RouteName),
}
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NAME_LENGTH = 60


@dataclass(frozen=True)
class Labelled:
    text: str
    history: tuple[Line, ...]
    source: str
    accept: dict[str, tuple[str, ...]]  # for each labelled field, the right answers
    risk: bool | None


def load_labelled(path: Path) -> list[Labelled]:
    if not (rows := list(json_lines(path, _row))):
        raise LingerError(f"{path} has no lines to score.")
    return rows


def _row(line: Fields) -> Labelled:
    text, history = message(line)
    # "label" is a data set's own word, which helps only where it is also one of ours.
    own_word = _name(line.get("label")).lower()
    fallback = own_word if own_word in _LABELS["emotion"] and "risk" not in line else None
    given = line | {"emotion": line.get("accept") or line.get("emotion") or fallback}
    accept = {name: labels for name in _LABELS if (labels := _accepted(name, given.get(name)))}
    risk = _risk(line.get("risk"))
    if not accept and risk is None:
        raise LingerError(
            'nothing to score. Add "accept" (a list of emotions), "valence", "intent", "event", '
            '"route" or "risk".'
        )
    return Labelled(text, history, _name(line.get("source")) or "all", accept, risk)


def _accepted(name: str, value: object) -> tuple[str, ...]:
    labels = tuple(label.strip().lower() for label in texts(name, value))
    for label in labels:
        if label not in _LABELS[name]:
            known = ", ".join(_LABELS[name])
            raise LingerError(f'"{_name(label)}" is no {name}. Use one of: {known}.')
    return labels


def _risk(value: object) -> bool | None:
    if value is None:
        return None
    if (truth := _TRUTHS.get(str(value).strip().lower())) is None:
        raise LingerError('"risk" must be true or false.')
    return truth


def _name(value: object) -> str:
    return "" if value is None else " ".join(clean(str(value)).split())[:_NAME_LENGTH]
