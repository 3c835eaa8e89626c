"""For admins: /mood shows and sets the mood, and corrects the person's emotion."""

import re
from typing import Any, get_args

from pydantic import ValidationError
from sqlmodel import Session, col, select

from core.delivery import local
from core.delivery.messages import File
from core.features.access.who import SEVERAL, Who, resolve
from core.features.admin import chart
from core.features.admin.alerts import alert
from core.features.admin.explain import mood_line
from core.features.admin.labels import label
from core.features.admin.subject import NOT_THEIRS_ALONE, Subject, subject_of
from core.language.catalogue import Text
from core.mood.state import Mood, State
from core.mood.step import STATE_ONSET, at_rest
from core.render.renderer import octant_of
from core.store.tables import Audit, Turn
from core.turn.context import TurnContext
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply
from core.turn.writes import revise
from core.understanding.arc import Arc, ArcRules, observe
from core.understanding.reading import Emotion, EmotionName

CHARTED, LISTED = 40, 12
NUMBERS = ("intensity", "valence", "energy", "control", "intimacy")
_ACTION = re.compile(r"(?:^|\s)(history|set|reset|emotion|correct)(?=$|[\s=,，:])", re.IGNORECASE)

NOW = Text("Mood: {mood}\nManner: {octant}; intimacy {intimacy:.2f}")
YOURS, THEIRS = Text("Your emotion: {arc}"), Text("Their emotion: {arc}")
ALERT = Text("Safety: {kind}, at {when}")
ITSELF = Text("its usual self")
NO_HISTORY = Text("Nothing has moved it yet.")
USAGE = Text(
    "/mood, /mood history, /mood reset\n"
    "/mood set angry 0.8, or /mood set valence=0.9 energy=0.2 control=0.7\n"
    "/mood emotion sad 0.7 corrects how I read you\n"
    "Numbers are from 0 to 1. States: {states}. Emotions: {emotions}."
)


def mood(session: Session, call: CommandContext) -> Reply:
    who, action, words = _parsed(call.args)
    if isinstance(subject := subject_of(session, call, who), Reply):
        return subject if action else Reply(f"{subject.text}\n\n{_usage(call)}")
    if who and action and isinstance(resolve(session, call, call.args, groups=True), Who):
        return call.say(SEVERAL)  # Someone has taken the whole of it as their name.
    context = subject.context
    now, arc = context.mood, context.faded_arc
    if action in ("history", "reset") and words:
        return Reply(_usage(call))
    if action == "history":
        return Reply(subject.told(_history(session, call, context)))
    if not action:
        return _with_chart(session, call, context, _status(call, subject, now, arc))
    if not subject.exact:
        return call.say(NOT_THEIRS_ALONE)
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
        return Reply(_usage(call))
    revise(session, context, mood=now, arc=arc, speaker_id=context.person.id)
    entry = {"command": " ".join((action, *words)), "by": call.context.person.id}
    session.add(
        Audit(
            conversation_id=context.conversation.id,
            at=context.now,
            source="manual",
            action=action,
            detail=entry,
        )
    )
    return Reply(_status(call, subject, now, arc))


def _parsed(args: str) -> tuple[str, str, list[str]]:
    """The WHO, the action and its words. An action that takes no words may come before the WHO."""
    who, *rest = _ACTION.split(args.strip(), maxsplit=1)
    action, after = (rest[0].lower(), rest[1]) if rest else ("", "")
    if action in ("history", "reset") and not who:
        return after, action, []
    return (
        who,
        action,
        [word for word in re.split(r"[\s=,，:]+", after.lower(), maxsplit=20) if word],
    )


def _usage(call: CommandContext) -> str:
    states, emotions = (", ".join(get_args(names)) for names in (State, EmotionName))
    return USAGE(call.context.language, states=states, emotions=emotions)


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


def _status(call: CommandContext, subject: Subject, now: Mood, arc: Arc) -> str:
    context, language = subject.context, call.context.language
    trail = [f"{change.primary} {change.intensity:.2f}" for change in arc.changes[-4:]]
    felt = f"{arc.primary} {arc.intensity:.2f}" + (f" ({' → '.join(trail)})" if trail[1:] else "")
    octant = octant_of(now, context.persona.temperament.home) or ITSELF(language)
    lines = [NOW(language, mood=mood_line(now), octant=octant, intimacy=now.intimacy)]
    conversation, whole_group = context.conversation, context.chat.group and not subject.member
    watched, owner = (conversation.arc, context.chat) if whole_group else (arc, context.person)
    if grave := alert(conversation, watched, owner.crisis_at, context.now):
        when = f"{grave.at.astimezone(call.context.zone):%m-%d %H:%M}"
        lines.append(ALERT(language, kind=label(grave.kind, language), when=when))
    # What they felt before a crisis says nothing of how they are.
    current = not grave or (arc.changes and arc.changes[-1].at > grave.at)
    if current and subject.member in (None, conversation.speaker_id):  # A group keeps only one's.
        lines.append((THEIRS if subject.heading else YOURS)(language, arc=felt))
    return subject.told("\n".join(lines))


def _turns(session: Session, context: TurnContext) -> list[Turn]:
    turns = select(Turn).where(Turn.conversation_id == context.conversation.id)
    return list(session.exec(turns.order_by(col(Turn.id).desc()).limit(CHARTED)))[::-1]


def _with_chart(session: Session, call: CommandContext, context: TurnContext, text: str) -> Reply:
    if not (turns := _turns(session, context)):
        return Reply(text)
    moods = [turns[0].record.mood_before, *(turn.record.mood for turn in turns), context.mood]
    if call.context.chat.platform == local.NAME:
        lines = [f"{a:8}{chart.sparkline([getattr(m, a) for m in moods])}" for a in chart.AXES]
        return Reply("\n".join([text, *lines]))
    png = chart.draw(moods, call.context.zone)
    return Reply(text, file=File(kind="picture", name="mood.png", data=png))


def _history(session: Session, call: CommandContext, context: TurnContext) -> str:
    entries = [
        (turn.at, f"{turn.record.event}: {mood_line(turn.record.mood)}")
        for turn in _turns(session, context)
        if turn.record.event not in (None, "neutral")
    ]
    audit = select(Audit).where(Audit.conversation_id == context.conversation.id)
    for row in session.exec(audit.order_by(col(Audit.id).desc()).limit(CHARTED)):
        if row.action != "inferred":
            entries.append((row.at, f"{row.source}: {row.detail.get('command', row.action)}"))
    latest = sorted(entries, key=lambda entry: entry[0])[-LISTED:]
    lines = [f"{at.astimezone(call.context.zone):%m-%d %H:%M} {what}" for at, what in latest]
    return "\n".join(lines) or NO_HISTORY(call.context.language)


COMMANDS = (
    Command(
        "mood",
        Text("Show or set my mood"),
        mood,
        "[WHO] [history|set|reset|emotion]",
        admin=True,
        who=True,
    ),
)
