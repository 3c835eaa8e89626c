"""A turn's record in a few lines, for ``linger chat --explain``. Labels stay as stored."""

from core.language.catalogue import Language, Text
from core.mood.state import Mood
from core.store.record import Record

HEADINGS = {
    "safety": Text("safety"),
    "reading": Text("reading"),
    "requests": Text("requests"),
    "tools": Text("tools"),
    "route": Text("route"),
    "mood": Text("mood"),
}


def mood_line(mood: Mood) -> str:
    state = mood.state if mood.state == "calm" else f"{mood.state} {mood.intensity:.2f}"
    axes = f"valence {mood.valence:.2f}, energy {mood.energy:.2f}, control {mood.control:.2f}"
    return f"{state}; {axes}"


def explain(record: Record, language: Language) -> list[str]:
    safety, emotion, route, directive = (
        record.safety,
        record.emotion,
        record.route,
        record.directive,
    )
    parts: dict[str, str] = {}
    if safety and safety.category != "none":
        parts["safety"] = f"{safety.level}, {safety.category}, {safety.action} ({safety.rule})"
    if emotion and record.intent:
        felt = f"{emotion.primary} {emotion.intensity:.2f}"
        parts["reading"] = (
            f"{felt}; {record.intent.primary}; event {record.event} ({emotion.source})"
        )
        parts["reading"] += "".join(f"; {change}" for change in record.voice_changes)
    if record.requests:
        parts["requests"] = ", ".join(f"{each.do} {each.status}" for each in record.requests)
    if record.tools:
        parts["tools"] = ", ".join(f"{u.server}/{u.tool} {u.ending}" for u in record.tools)
    if route:
        parts["route"] = f"{route.name} (rule {route.rule})"
    parts["mood"] = mood_line(record.mood)
    if record.mood.state != record.mood_before.state:
        parts["mood"] = f"{record.mood_before.state} → {parts['mood']}"
    if directive and directive.octant:
        parts["mood"] += f"; {directive.octant}"
    elif directive and directive.coloured:
        parts["mood"] += "; coloured"
    return [f"{HEADINGS[name](language)}: {text}" for name, text in parts.items()]
