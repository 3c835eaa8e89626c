"""A turn's record told in sentences, for /why."""

from collections.abc import Iterable, Iterator

from core.features.admin.labels import label
from core.language.catalogue import Language, Text
from core.models.framing import clip
from core.routing.table import RULES
from core.store.record import Record

_WHEN = {rule.name: rule.when for rule in RULES}

_NO_RISK = Text("I saw no sign of risk.")
_RISK = Text("The safety check found “{category}”, at the level “{level}”, and chose “{action}”.")
_EMERGENCY = Text("It sounded like an emergency, so getting help came before all else.")
_OF_ANOTHER = Text("The risk was someone else's.")
_READ = Text("I took the message as “{intent}”, and the feeling as “{emotion}” ({intensity:.1f}).")
_READ_LOCALLY = Text("No chat model read it.")
_CHOSE = Text("So I answered with “{route}”, by my rule “{rule}”.")
_SCENE = Text("I answered in character, as part of a story.")
_UNASKED = Text("I wrote first, with a {kind}.")
_REQUESTS = {
    "done": Text("I did what was asked: {names}."),
    "asked": Text("I had to ask about this request: {names}."),
    "refused": Text("I couldn't do this: {names}."),
}
_TOOLS = Text("I used tools: {names}.")
_STAYED = Text("My mood stayed “{state}”.")
_MOVED = Text("My mood went from “{before}” to “{state}”.")
_EVENT = Text("It counted as “{event}”.")
_MANNER = Text("That made my manner “{octant}”.")
_LIMIT = Text("I gave myself up to {words} words.")
_HELD_BACK = {
    (False, False): Text("It wasn't the moment for a question or for advice."),
    (True, False): Text("A question was allowed, but no advice."),
    (False, True): Text("Advice was allowed, but no question."),
    (True, True): Text("A question and advice were both allowed."),
}
_RECALLED = Text("Memories that I drew on: {count}.")
_AUTHORS = {
    "model": Text("The model wrote the words."),
    "persona": Text("The words were one of my written lines."),
    "fixed": Text("The words were fixed safety text."),
    "outage": Text("The model was out, so I said that an answer would follow."),
    "reaction": Text("A reaction was answer enough."),
}
_SNAGS = {
    "rejections": Text("My self-check refused a draft for: {names}."),
    "repairs": Text("My self-check trimmed it for: {names}."),
    "fallbacks": Text("What got in the way: {names}."),
}
_COST = Text("It took {seconds:.1f} s and {tokens:,} tokens.")


def sentences(kind: str, record: Record, language: Language, *, words: bool) -> str:
    """A paragraph each for the reading, the mood and the writing. ``words`` adds the memories."""
    parts = (_reading(kind, record, language), _mood(record, language), _writing(record, language))
    paragraphs = [" ".join(part) for part in parts]
    if record.recalled:
        quoted = [f"• {clip(each.text, 150)}" for each in record.recalled[:5] if words]
        paragraphs.append("\n".join([_RECALLED(language, count=len(record.recalled)), *quoted]))
    return "\n\n".join(filter(None, paragraphs))


def _say(text: Text, language: Language, **labels: str) -> str:
    return text(language, **{name: label(value, language) for name, value in labels.items()})


def _listed(text: Text, language: Language, names: Iterable[str]) -> Iterator[str]:
    if listed := ", ".join(label(name, language) for name in dict.fromkeys(names)):
        yield text(language, names=listed)


def _reading(kind: str, record: Record, language: Language) -> Iterator[str]:
    safety, intent, emotion, route = record.safety, record.intent, record.emotion, record.route
    if safety is None:
        yield _say(_UNASKED, language, kind=kind)
    elif safety.emergency:
        yield _EMERGENCY(language)
    elif safety.is_calm and not (safety.hazard or safety.concern):
        yield _NO_RISK(language)
    else:
        found = safety.hazard or safety.concern or safety.category
        yield _say(_RISK, language, category=found, level=safety.level, action=safety.action)
    if safety and safety.about_other:
        yield _OF_ANOTHER(language)
    if intent and emotion:
        yield _say(
            _READ.filled(intensity=emotion.intensity),
            language,
            intent=intent.primary,
            emotion=emotion.primary,
        )
        if emotion.source != "model":
            yield _READ_LOCALLY(language)
    if record.directive and record.directive.scene:
        yield _SCENE(language)
    elif route and record.author != "command" and (when := _WHEN.get(route.rule)):
        yield _CHOSE(language, route=label(route.name, language), rule=when(language))
    for status, text in _REQUESTS.items():
        yield from _listed(text, language, (r.do for r in record.requests if r.status == status))
    if used := ", ".join(f"{use.server}/{use.tool} {use.ending}" for use in record.tools):
        yield _TOOLS(language, names=used)


def _mood(record: Record, language: Language) -> Iterator[str]:
    before, state = record.mood_before.state, record.mood.state
    if record.event and record.event != "neutral":
        yield _say(_EVENT, language, event=record.event)
    yield _say(_STAYED if before == state else _MOVED, language, before=before, state=state)
    if record.directive and record.directive.octant:
        yield _say(_MANNER, language, octant=record.directive.octant)


def _writing(record: Record, language: Language) -> Iterator[str]:
    if (directive := record.directive) and record.author in ("model", "persona"):
        yield _LIMIT(language, words=directive.max_words)
        yield _HELD_BACK[directive.ask, directive.advise](language)
    if record.author in _AUTHORS:
        yield _AUTHORS[record.author](language)
    for field, text in _SNAGS.items():
        yield from _listed(text, language, getattr(record, field))
    took = record.timings_ms.get("turn", record.timings_ms.get("generate", 0))
    tokens = record.usage.input_tokens + record.usage.output_tokens
    yield _COST(language, seconds=took / 1000, tokens=tokens)
