"""Taking people's words out. Only listed fields are kept, so a new one is hidden by default."""

from typing import Any, get_args

from core.store.record import Record
from core.understanding.reading import EmotionName


def _fields(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), True)


_LABELS: dict[str, Any] = {
    **_fields("format event variant mood_before mood arc_before author repairs rejections"),
    **_fields("fallbacks guess_held timings_ms usage tools"),
    "safety": _fields("level category action rule source about_other says_minor asks_if_ai")
    | _fields("imminent emergency"),
    "intent": _fields("primary need action expects_question confidence source"),
    "emotion": _fields("primary intensity confidence valence arousal tone source")
    | _fields("needs_comfort needs_deescalation needs_clarification"),
    "route": _fields("name length ask advise pet_name mirror rule"),
    "directive": _fields("route language octant state max_words max_bubbles ask advise leads")
    | _fields("emoji romance farewell serious pause prosody"),
}


def record_without_words(record: Record) -> Record:
    return Record.model_validate(record.model_dump(include=_LABELS))


def detail_without_words(detail: dict[str, Any]) -> dict[str, Any]:
    """Of an audit entry: its numbers, its flags and the name of an emotion."""
    return {
        name: value
        for name, value in detail.items()
        if isinstance(value, int | float) or value in get_args(EmotionName)
    }
