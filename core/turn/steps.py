"""The steps that a reply, a second answer and a message written first have in common."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

from core.graphs import Trace
from core.history import Line, as_shown
from core.models.framing import clip
from core.persona import admissions
from core.persona.lines import own_line
from core.render.directive import Directive
from core.safety.story import STORY_LAPSES
from core.safety.verdict import Verdict
from core.speak.material import Material
from core.turn import safety_words
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.outcome import InboundMessage, Outcome, Recollection, words_of
from core.understanding.agenda import Agenda, AgendaItem
from core.understanding.message import Group, MessageToRead
from core.understanding.reading import Reading

RECALL_SECONDS, VOICE_SECONDS = 10, 60
REMINDERS_SHOWN = 5


def message_to_read(
    context: TurnContext, agenda: Agenda, burst: Sequence[InboundMessage]
) -> MessageToRead:
    perceived = [each.perceived for each in burst if each.perceived]
    voiced = [each.contrast for each in perceived if each.heard]
    last, name = burst[-1].message, context.persona.name(context.language)
    return MessageToRead(
        # A picture's description is read too: it may be a photograph of a note.
        text="\n".join(filter(None, (words_of(burst), *(each.seen for each in perceived)))),
        own=[each.words for each in burst if each.words and not each.message.forwarded],
        agenda=agenda,
        # In a group, what others said is no context for this person's risk or feelings.
        history=_with_them(context.history, last.name) if context.chat.group else context.history,
        language=context.language,
        guardrails=context.persona.guardrails,
        minor=context.person.minor or context.persona.minor or context.arc.watch.young_character,
        romance=context.romance,
        replying_to=last.quote,
        sound=voiced[-1] if voiced else {},
        watch=context.arc.watch,
        group=Group(name, last.name, context.history, last.cue) if context.chat.group else None,
        story=context.story,
        after_a_break=context.now - (context.conversation.last_said_at or context.now)
        >= STORY_LAPSES,
    )


def _with_them(history: Sequence[Line], name: str) -> list[Line]:
    """One member's lines in a group, and the answers to those."""
    kept, theirs = [], False
    for line in history:
        theirs = line.speaker == name if line.role == "person" else theirs
        if theirs:
            kept.append(line)
    return kept


def material_of(
    context: TurnContext,
    memory: Recollection,
    own_line: Callable[[Directive], tuple[str, ...]],
    agenda: Agenda | None = None,
) -> Material:
    """What the writer is given for any message, before the person's new lines are added."""
    group, arc = context.chat.group, context.faded_arc
    told = (*_reminders(agenda.reminders), *agenda.remarks) if agenda else ()
    return Material(
        context.persona,
        context.language,
        context.now,
        own_line,
        # A member's own zone is private, and would change a group's prompt with each speaker.
        zone=ZoneInfo(context.config.timezone) if group else context.zone,
        group=group,
        name=memory.role_name or context.person.name,
        minor=context.person.minor,
        story=context.story,
        story_so_far=memory.story_so_far,
        history=as_shown(context.history),
        recently_said=context.recently_said,
        arc=arc,
        picture=memory.picture,
        standing=(*told, *memory.standing),
        passing=memory.passing,
        recalled=memory.recalled,
    )


def _reminders(items: Sequence[AgendaItem]) -> tuple[str, ...]:
    """So that the writer never has to guess whether one exists."""
    if not items:
        return ()
    shown = [
        f"“{' '.join(clip(item.text, 80).split())}” {item.at:%a %d %b %H:%M}"
        + (", repeating" if item.repeat else "")
        for item in items[:REMINDERS_SHOWN]
    ]
    more = f"; and {len(items) - len(shown)} more" if items[REMINDERS_SHOWN:] else ""
    return (
        f"Reminders set before this message (bring up only if asked): {'; '.join(shown)}{more}.",
    )


async def recollect(
    services: Services, context: TurnContext, text: str, trace: Trace
) -> Recollection:
    async def gather() -> Recollection:
        found = Recollection()
        for feature in services.features:
            if feature.recall:
                found = await feature.recall(services, context, text, found)
        return found

    return await trace.attempt("recall", gather(), RECALL_SECONDS, Recollection)


def line_without_a_model(
    services: Services,
    context: TurnContext,
    verdict: Verdict,
    reading: Reading,
    words: str,
    memory: Recollection,
    directive: Directive,
) -> tuple[str, ...]:
    """Safety's line if it has one, then an answer from memory, then the persona's own."""
    line = safety_words.own_line(context, verdict, words, services.rng, leaving=directive.farewell)
    if line := line or memory.answer:
        return (line,)
    recent, rng = context.recently_said, services.rng
    arc = context.faded_arc
    absent = () if services.models.endpoints else admissions.NO_MODEL
    why = admissions.LOADING if services.models.loading else absent
    return own_line(context.persona, directive, reading, words, recent, rng, arc=arc, why=why)


async def give_voice(services: Services, context: TurnContext, outcome: Outcome) -> Outcome:
    for feature in services.features:
        if feature.voice and outcome.bubbles:
            work = feature.voice(services, context, outcome)
            if voiced := await Trace().attempt("voice", work, VOICE_SECONDS, lambda: None):
                return replace(outcome, voiced=voiced)
    return outcome
