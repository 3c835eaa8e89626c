"""For admins: /mood shows and sets the mood, and corrects the person's emotion."""

import re
from typing import Any, get_args

from pydantic import ValidationError
from sqlmodel import Session, col, select

from core.delivery import local
from core.delivery.messages import File
from core.features.admin import chart
from core.features.admin.explain import mood_line
from core.language.catalogue import Text
from core.mood.state import Mood, State
from core.mood.step import STATE_ONSET, at_rest
from core.render.renderer import octant_of
from core.store.tables import Audit, Turn
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply
from core.turn.writes import revise
from core.understanding.arc import Arc, ArcRules, fade, observe
from core.understanding.reading import Emotion, EmotionName

CHARTED, LISTED = 40, 12
NUMBERS = ("intensity", "valence", "energy", "control", "intimacy")

NOW = Text("Mood: {mood}\nManner: {octant}; intimacy {intimacy:.2f}\nYour emotion: {arc}")
ITSELF = Text("its usual self")
NO_HISTORY = Text("Nothing has moved it yet.")
USAGE = Text(
    "/mood, /mood history, /mood reset\n"
    "/mood set angry 0.8, or /mood set valence=0.9 energy=0.2 control=0.7\n"
    "/mood emotion sad 0.7 corrects how I read you\n"
    "Numbers are from 0 to 1. States: {states}. Emotions: {emotions}."
)


def mood(session: Session, call: CommandContext) -> Reply:
    context = call.context
    action, *words = re.split(r"[\s=,，:]+", call.args.lower().strip(), maxsplit=20)
    now, arc = context.mood, fade(context.arc, context.now, ArcRules.of(context.config))
    if action == "history":
        return _history(session, call)
    if not action:
        return _with_chart(session, call, _status(call, now, arc))
    if action == "set" and words[:1] == ["emotion"]:
        action, words = "emotion", words[1:]
    try:
        if action == "reset":
            now, arc = at_rest(context.persona.temperament, context.now), Arc(watch=arc.watch)
            now = now.model_copy(update={"intimacy": context.mood.intimacy})
        elif action == "set" and words and words[0] not in set(get_args(EmotionName)) - _STATES:
            now = _set(now, words)
        elif action in ("set", "emotion", "correct"):
            arc = observe(arc, _emotion(words), context.now, ArcRules.of(context.config))
        else:
            raise ValueError(action)
    except (ValueError, ValidationError):
        states, emotions = (", ".join(get_args(names)) for names in (State, EmotionName))
        return call.say(USAGE, states=states, emotions=emotions)
    revise(session, context, mood=now, arc=arc, speaker_id=context.person.id)
    entry = {"command": " ".join((action, *words)), "by": context.person.id}
    session.add(
        Audit(
            conversation_id=context.conversation.id,
            at=context.now,
            source="manual",
            action=action,
            detail=entry,
        )
    )
    return Reply(_status(call, now, arc))


_STATES = set(get_args(State))


def _set(before: Mood, words: list[str]) -> Mood:
    changes: dict[str, Any] = {"last_event_at": before.as_of, "quiet_turns": 0}
    name = None
    for word in words:
        if word in _STATES:
            changes |= {"state": word, "intensity": STATE_ONSET, "since": before.as_of}
            name = "intensity"
        elif word in NUMBERS:
            name = word
        elif name and word != "state":
            changes[name], name = float(word), None
        elif word != "state":
            raise ValueError(word)
    if name and name not in changes:
        raise ValueError(name)
    if changes.get("state", before.state) == "calm":
        changes["intensity"] = 0.0
    return Mood(**dict(before) | changes)


def _emotion(words: list[str]) -> Emotion:
    if not 1 <= len(words) <= 2:
        raise ValueError(words)
    given = {"primary": words[0], "intensity": words[1] if words[1:] else 0.6}
    return Emotion.model_validate({**given, "confidence": 1, "source": "manual"})


def _status(call: CommandContext, now: Mood, arc: Arc) -> str:
    language = call.context.language
    trail = [f"{change.primary} {change.intensity:.2f}" for change in arc.changes[-4:]]
    felt = f"{arc.primary} {arc.intensity:.2f}" + (f" ({' → '.join(trail)})" if trail[1:] else "")
    octant = octant_of(now, call.context.persona.temperament.home) or ITSELF(language)
    return NOW(language, mood=mood_line(now), octant=octant, intimacy=now.intimacy, arc=felt)


def _turns(session: Session, call: CommandContext) -> list[Turn]:
    turns = select(Turn).where(Turn.conversation_id == call.context.conversation.id)
    return list(session.exec(turns.order_by(col(Turn.id).desc()).limit(CHARTED)))[::-1]


def _with_chart(session: Session, call: CommandContext, text: str) -> Reply:
    if not (turns := _turns(session, call)):
        return Reply(text)
    moods = [turns[0].record.mood_before, *(turn.record.mood for turn in turns), call.context.mood]
    if call.context.chat.platform == local.NAME:
        lines = [f"{a:8}{chart.sparkline([getattr(m, a) for m in moods])}" for a in chart.AXES]
        return Reply("\n".join([text, *lines]))
    png = chart.draw(moods, call.context.zone)
    return Reply(text, file=File(kind="picture", name="mood.png", data=png))


def _history(session: Session, call: CommandContext) -> Reply:
    entries = [
        (turn.at, f"{turn.record.event}: {mood_line(turn.record.mood)}")
        for turn in _turns(session, call)
        if turn.record.event not in (None, "neutral")
    ]
    audit = select(Audit).where(Audit.conversation_id == call.context.conversation.id)
    for row in session.exec(audit.order_by(col(Audit.id).desc()).limit(CHARTED)):
        if row.action != "inferred":
            entries.append((row.at, f"{row.source}: {row.detail.get('command', row.action)}"))
    latest = sorted(entries, key=lambda entry: entry[0])[-LISTED:]
    lines = [f"{at.astimezone(call.context.zone):%m-%d %H:%M} {what}" for at, what in latest]
    return Reply("\n".join(lines)) if lines else call.say(NO_HISTORY)


COMMANDS = (
    Command(
        "mood",
        Text("Show or set my mood"),
        mood,
        "[history|set|reset|emotion]",
        admin=True,
    ),
)
