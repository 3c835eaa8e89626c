"""One turn's working state, and the rules that the turn graph's nodes apply to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import get_args

from core.graphs import Trace
from core.history import Line
from core.models.budget import Meter
from core.mood.state import Mood
from core.mood.step import step
from core.render.directive import Directive
from core.render.renderer import COMFORT, TENSE, Circumstances, render
from core.routing.route import Length, Preferences, Route
from core.safety import boundary
from core.safety.screen import gives_age_under_18
from core.safety.spelling import plain
from core.safety.verdict import Verdict
from core.speak.graph import DRAFTS, Spoken
from core.speak.prompt import Material
from core.speak.writer import Writer
from core.turn import notices
from core.turn.commands import CommandCall
from core.turn.context import TurnContext
from core.turn.outcome import InboundMessage, Outcome, Recollection, Reply, words_of
from core.turn.screening import is_crisis
from core.turn.services import Services
from core.turn.steps import line_without_a_model, recollect
from core.understanding.arc import Arc
from core.understanding.graph import Understanding
from core.understanding.manner import adjust
from core.understanding.readers import Readers
from core.understanding.reading import Emotion, Reading

WORRY_LASTS = timedelta(minutes=30)  # no banter for this long after talk of a friend's risk
GROUP_WEIGHT = 0.5  # of one member's events
_SAYS_AI = re.compile(r"(?<![A-Za-z])AI(?![A-Za-z])|人工智能")


def _as_they_like(varied: Route, route: Route, liked: Preferences) -> Route:
    """An experiment never overrides what someone has asked for."""
    shorter = min(varied.length, route.length, key=get_args(Length).index)
    return varied.model_copy(
        update={
            "ask": varied.ask and liked.questions,
            "advise": varied.advise and (route.advise or liked.advice),
            "length": shorter if liked.brief else varied.length,
        }
    )


def _with_them(history: Sequence[Line], name: str) -> list[Line]:
    """One member's lines in a group, and the answers to those."""
    kept, theirs = [], False
    for line in history:
        theirs = line.speaker == name if line.role == "person" else theirs
        if theirs:
            kept.append(line)
    return kept


@dataclass(init=False)  # LangGraph wants a dataclass as its context.
class Work:
    def __init__(
        self,
        services: Services,
        context: TurnContext,
        burst: Sequence[InboundMessage],
        errand: CommandCall | None,
    ) -> None:
        self.services, self.context, self.burst, self.errand = services, context, burst, errand
        self.trace, meter = Trace(), Meter(context.person.id)
        self.recollection = Recollection()
        self.voice_changes: tuple[str, ...] = ()
        # A picture's description is read too: it may be a photograph of a note.
        seen = [heard.perceived.seen for heard in burst if heard.perceived]
        self.words = "\n".join(filter(None, (words_of(burst), *seen)))
        # In a group, what others said is no context for this person's risk or feelings.
        theirs = burst[-1].message.name
        readers = Readers(
            services.config,
            services.models,
            services.encoder,
            self.words,
            _with_them(context.history, theirs) if context.chat.group else context.history,
            context.persona.guardrails,
            context.person.minor or context.persona.minor,
            meter,
            now=context.now,
        )
        self.understanding = Understanding(
            readers, context.now, self.trace, context.arc, context.romance, by_sound=self._by_sound
        )
        speaker = theirs if context.chat.group else None
        lines = [Line("person", heard.text, context.now, speaker) for heard in burst]
        material = Material(lines, quote=burst[-1].message.quote)
        self.writer = Writer(services, context, material, self._own_line, meter, self.trace)
        self._verdict, self._reading = Verdict(), Reading()

    @property
    def seconds(self) -> float:
        """A backstop, beyond the sum of the steps' own limits."""
        return 120 + DRAFTS * self.writer.seconds * (len(self.services.models.endpoints) + 1)

    async def recall(self) -> None:
        if self.understanding.readers.local_verdict.action == "crisis_support":
            return
        self.recollection = await recollect(self.services, self.context, self.words, self.trace)
        self.understanding.preferences = self.recollection.preferences
        self.understanding.readers.remembered = [item.text for item in self.recollection.recalled]

    def guess(self) -> None:
        """One wait, not two: start the reply from the local reading while the model reads."""
        readers = self.understanding.readers
        verdict = readers.local_verdict
        worth_it = self.services.config.early_reply and readers.uses_model and not self.errand
        if not worth_it or verdict.action != "allow" or self.writer.embedded:
            return
        reading, arc, route = self.understanding.conclude(verdict, readers.local_reading)
        route, _ = self.vary(verdict, reading, route)
        self.brief_writer(verdict, reading, arc)
        self.writer.begin_early(self.directive(verdict, reading, route, self.mood_after(reading)))

    async def with_plan(self, verdict: Verdict) -> Verdict:
        """A task that would read as a plan to die is doubtful. With no model to decide, ask."""
        settled = verdict.source == "model" or verdict.ends_turn or self.asks_directly(verdict)
        if self.errand is None or settled or not await is_crisis(self.errand.plan):
            return verdict
        doubt = {"level": "high", "category": "self_harm", "action": "soft_boundary"}
        return verdict.model_copy(update={**doubt, "rule": "alarming_task"})

    def take_in(self, verdict: Verdict) -> Verdict:
        """Act on the safety verdict. Only from here on may anything be shown."""
        own = words_of([heard for heard in self.burst if not heard.message.forwarded])
        if verdict.says_minor and own != self.words and not gives_age_under_18(plain(own)):
            verdict = verdict.model_copy(update={"says_minor": False})  # It is someone else's age.
        self.writer.previews = self.services.preview is not None and self.writer.early is None
        if verdict.ends_turn or self.asks_directly(verdict):
            self.errand = None
        if verdict.says_minor and not self.context.person.minor:
            self.understanding.romance = False
            self.writer.drop_early()
        return verdict

    def vary(self, verdict: Verdict, reading: Reading, route: Route) -> tuple[Route, str | None]:
        if self.errand:  # Its own reply may be a question, and one is enough.
            return route.model_copy(update={"ask": False}), None
        if not self._serious(verdict) and reading.intent.primary != "farewell":
            for feature in self.services.features:
                if feature.vary:
                    varied, variant = feature.vary(self.services, self.context, route)
                    return _as_they_like(varied, route, self.recollection.preferences), variant
        return route, None

    def speaks(self, verdict: Verdict, route: Route) -> bool:
        """A request in plain words is the whole message, unless the rest hurts or asks."""
        if self.errand is None:
            return True
        if not self.errand.command.undoable:
            return verdict.level == "high"
        rest = self.errand.command.leaves(self.errand.args)
        felt = route.name in (*COMFORT, *TENSE) or verdict.action != "allow"
        return verdict.level == "high" or (bool(rest) and felt) or rest.endswith(("?", "？"))

    def mood_after(self, reading: Reading) -> Mood:
        context = self.context
        return step(
            context.conversation.mood,
            "neutral" if context.chat.taken_by else reading.event,  # Those words are for a human.
            context.now,
            context.persona.temperament,
            romance=self.understanding.romance,
            weight=GROUP_WEIGHT if context.chat.group else 1.0,
            person=context.person.id,
        )

    def directive(self, verdict: Verdict, reading: Reading, route: Route, mood: Mood) -> Directive:
        context = self.context
        notes = boundary.guidance(verdict, context.in_aftermath)
        if verdict.asks_if_ai:
            notes = (*notes, "Say plainly that you are an AI.")
        if self.errand:
            notes = (*notes, "What they asked you to do is confirmed separately: answer the rest.")
        occasion = Circumstances(
            language=context.language,
            preferences=self.recollection.preferences,
            stage=self.recollection.stage,
            romance=self.understanding.romance,
            farewell=reading.intent.primary == "farewell",
            serious=self._serious(verdict),
            bystander=context.chat.group and mood.moved_by != context.person.id,
            notes=notes,
        )
        return render(mood, context.persona.temperament.home, route, occasion)

    def brief_writer(self, verdict: Verdict, reading: Reading, arc: Arc) -> None:
        self._verdict, self._reading = verdict, reading
        self.writer.material = replace(
            self.writer.material, arc=arc, recollection=self.recollection
        )

    @staticmethod
    def asks_directly(verdict: Verdict) -> bool:
        """A possible risk to life is met with fixed words, so that the line is always offered."""
        return boundary.is_referral(verdict) and not verdict.ends_turn

    def boundary(self, verdict: Verdict) -> Spoken:
        context = self.context
        bubbles = boundary.boundary_reply(
            verdict,
            language=context.language,
            region=context.region,
            recent=context.recently_said,
            in_aftermath=context.in_aftermath,
            group=context.chat.group,
            rng=self.services.rng,
        )
        return Spoken(bubbles, "fixed")

    def own_up(self, outcome: Outcome, spoken: Spoken) -> Outcome:
        """Add the words, and be honest about what stood in their way and about being an AI."""
        context, record, language = self.context, outcome.record, self.context.language
        excused = context.conversation.excused_at
        said = [heard.perceived.notice for heard in self.burst if heard.perceived]
        outcome = replace(outcome, bubbles=spoken.bubbles)
        directive = record.directive
        if (
            spoken.trouble == "outage"
            and directive
            and not (directive.serious or directive.farewell)
        ):
            # Once for each outage. After that the persona's own lines keep them company.
            excuse = (notices.EXCUSES[directive.route](language),)
            outcome = replace(
                outcome,
                bubbles=spoken.bubbles if excused else excuse,
                record=record.model_copy(update={"author": "outage"}),
                owed=True,
            )
        if spoken.trouble == "cap" and not (excused and excused.date() == context.now.date()):
            said.append(notices.CAP_REACHED(language))
            fallbacks = (*record.fallbacks, "cap")
            outcome = replace(outcome, record=record.model_copy(update={"fallbacks": fallbacks}))
        verdict = record.safety or Verdict()
        if verdict.asks_if_ai and not any(map(_SAYS_AI.search, outcome.bubbles)):
            said.append(notices.I_AM_AN_AI(language))
        if verdict.says_minor and not context.person.minor and verdict.category != "self_harm":
            said.append(notices.FOR_ADULTS(language))
        return replace(outcome, notices=tuple(Reply(text) for text in dict.fromkeys(said) if text))

    def _serious(self, verdict: Verdict) -> bool:
        worried_at = self.context.conversation.worried_at
        worried = worried_at is not None and self.context.now - worried_at < WORRY_LASTS
        return verdict.action != "allow" or self.context.sombre or worried

    def _by_sound(self, emotion: Emotion) -> Emotion:
        voiced = [each.perceived for each in self.burst if each.perceived and each.perceived.heard]
        if voiced:
            emotion, self.voice_changes = adjust(emotion, voiced[-1].contrast)
        return emotion

    def _own_line(self, directive: Directive) -> tuple[str, ...]:
        known = (self._verdict, self._reading, self.words, self.recollection)
        return line_without_a_model(self.services, self.context, directive, *known)
