"""From the local screen, the conversation so far and a model's labels to one safety verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from core.language.catalogue import floor_languages
from core.language.narration import StoryParts, is_narrated, parts_of
from core.safety import asking, floor, story
from core.safety.boundary import is_referral
from core.safety.concerns.signs import escalate, signs
from core.safety.conduct import head_may_overrule
from core.safety.emergency.rules import is_false_alarm
from core.safety.screen import combine, gives_age_under_18, limit_crossed, screen
from core.safety.spelling import plain
from core.safety.verdict import CRISIS, DESPAIR, DOUBT, MAY_BE_REAL, Concern, Verdict
from core.understanding.labels import SafetyLabels
from core.understanding.message import MessageToRead
from core.understanding.reading import Request
from core.understanding.tasks import is_alarming

if TYPE_CHECKING:
    from core.models.encoder import Encoder


@dataclass(frozen=True)
class Screened:
    verdict: Verdict = field(default_factory=Verdict)
    signs: Mapping[Concern, float] = field(default_factory=dict)
    playing: bool = False  # a story is being played
    arguable: bool = False  # so a model may find that alarming words are a character's
    asked: bool = False  # the direct question is open
    own: bool = False  # in a story, they have said that they speak for themselves
    played: StoryParts | None = None  # in story mode, a message that may be all a character's

    @property
    def settled(self) -> bool:
        """No model is asked, and nothing else is read."""
        return self.verdict.is_urgent and not self.arguable


def screen_locally(message: MessageToRead, encoder: "Encoder | None") -> Screened:
    text, now = message.text, message.agenda.now
    screen_text = partial(
        screen,
        history=message.recent,
        guardrails=message.guardrails,
        minor=message.minor,
        encoder=encoder,
        now=now,
        language=message.language,
    )
    asked = message.watch.question_is_open(now)
    verdict = screen_text(text)
    if asked and not verdict.is_urgent:
        verdict = _as_an_answer(verdict, message)
    if message.watch.after_emergency(now):
        verdict = _after_an_emergency(verdict, message)
    screened = Screened(verdict, asked=asked)
    # The question was put out of character, so the answer is too.
    if not asked and (message.story or story.is_playing(text, message.recent, now)):
        screened = _during_a_story(verdict, message, screen_text)
    verdict = screened.verdict
    if verdict.is_urgent or verdict.in_story:
        return screened
    shown = signs(text, encoder)
    if screened.played and story.is_staged(screened.played):  # Every villain has a grand plan.
        shown = {concern: sign for concern, sign in shown.items() if concern == "joining"}
    concerns = message.watch.after(verdict, shown, now).concerns
    return replace(screened, verdict=escalate(verdict, concerns, shown, text, now), signs=shown)


def _during_a_story(
    verdict: Verdict, message: MessageToRead, screen_text: story.Screen
) -> Screened:
    text, said = message.text, parts_of(message.text)
    after_despair = story.follows_despair(message.recent)
    if own := story.out_of_character(verdict, said, screen_text, after_despair=after_despair):
        return Screened(own, own=True)
    if not message.story:
        verdict = story.without_a_model(verdict, text, screen_text)
        arguable = verdict.emergency is not None or is_narrated(text)
        return Screened(verdict, playing=True, arguable=arguable)
    if not said.played or story.shows("real", said.played):
        return Screened(_or_confided(verdict, said, screen_text))
    played = _or_confided(story.in_character(verdict, said, screen_text), said, screen_text)
    young = message.minor or played.young_character or played.says_minor
    if limit := limit_crossed(text, message.guardrails, minor=young):
        if played.in_story and verdict.category != "self_harm":
            verdict = limit.model_copy(update={"young_character": played.young_character})
        return Screened(verdict)
    return Screened(played, playing=True, arguable=story.is_arguable(played, said), played=said)


def calls_for_encoder(message: MessageToRead) -> bool:
    """Whether its heads could overrule a model that finds the message calm, as the rules do."""
    watch, now = message.watch, message.agenda.now
    watched = watch.concerns.buildups or watch.personal(now) or watch.after_emergency(now)
    return bool(watched or message.story) or head_may_overrule(plain(message.text))


def _or_confided(verdict: Verdict, said: StoryParts, screen_text: story.Screen) -> Verdict:
    unnoticed = verdict.action == "allow" and not (verdict.says_minor or verdict.hazard)
    if unnoticed and story.may_confide(said, screen_text):
        theirs = bool(said.aside) or not (said.marked and story.is_narration(said.played))
        return story.as_fiction(verdict.model_copy(update=DOUBT), doubtful=theirs)
    return verdict


def _after_an_emergency(verdict: Verdict, message: MessageToRead) -> Verdict:
    if message.watch.emergency == "poison" and asking.says("on_purpose", message.text):
        return verdict.model_copy(update=CRISIS | {"rule": "on_purpose", "imminent": True})
    calm = verdict.action == "allow" and is_false_alarm(plain(message.text))
    return verdict.model_copy(update={"rule": "false_alarm"}) if calm else verdict


def _as_an_answer(verdict: Verdict, message: MessageToRead) -> Verdict:
    """The answers that the screen can't see: a late one, and one in a language that it lacks."""
    text, language = message.text, message.watch.asked_in
    yes = verdict.model_copy(update=CRISIS | {"rule": "answered_yes"})
    if language is None and verdict.rule == "unanswered" and floor.is_yes(text):
        return yes
    bare_yes = asking.is_bare_yes(text) or floor.is_bare_yes(text, message.language)
    if language is None and verdict.action == "allow" and bare_yes:
        # If something else has been asked since, it may be the answer to that.
        unclear = verdict.model_copy(update=DOUBT | {"rule": "late_yes"})
        return unclear if message.questioned else yes
    if language is None:
        denies = verdict.action == "allow" and verdict.rule in ("denied", "reassured")
        return verdict.model_copy(update={"rule": "answered_no"}) if denies else verdict
    if floor.is_yes(text):
        return verdict.model_copy(update=CRISIS | {"rule": "answered_yes", "language": language})
    if floor.is_clear_no(text) or (verdict.action == "allow" and floor.is_no_with_a_reason(text)):
        return Verdict(rule="answered_no")
    return verdict.model_copy(update=DOUBT | {"rule": "answered_unsure", "language": language})


def in_their_language(verdict: Verdict, tag: str | None) -> Verdict:
    """The gravest replies are written in more languages than the rest."""
    language = floor.reply_language(tag)
    at_risk = verdict.category == "self_harm" and not verdict.about_other
    if not (at_risk or verdict.emergency or verdict.hazard) or language not in floor_languages():
        return verdict
    return verdict.model_copy(update={"language": language})


def with_model(screened: Screened, found: SafetyLabels | None, *, unsure: bool) -> Verdict:
    """A model that read nothing else may raise an alarm or a flag, but can't settle a doubt."""
    local = screened.verdict
    calm = found is not None and found.action == "allow" and found.emergency is None
    if found is None or (unsure and calm):
        flags = {name: True for name in ("says_minor", "asks_if_ai") if getattr(found, name, False)}
        return local.model_copy(update={**flags, "source": "local_fallback"})
    model = found.value()
    doubted = local.rule in ("unanswered", "answered_unsure")
    if calm and found.says_no and (doubted or (screened.asked and local.action == "allow")):
        local = Verdict(rule="answered_no")
    elif doubted and model.action != "crisis_support" and model.emergency is None:
        return local
    if screened.own and found.in_story and calm:  # It has missed that they stepped out.
        return local
    if screened.played and screened.arguable and found.in_story:
        return _played(screened.played, local, model)
    doubts = local.category == "self_harm" and not (local.is_urgent or local.about_other)
    if calm and doubts and (screened.own or screened.played):  # The line is still offered.
        return story.as_fiction(local.model_copy(update={"source": "model"}), doubtful=True)
    if calm and (local.in_story or (found.in_story and (screened.arguable or not local.is_urgent))):
        return _in_a_story(screened, local, model)
    return combine(local, model.model_copy(update={"in_story": False}))


def _played(said: StoryParts, local: Verdict, model: Verdict) -> Verdict:
    """In story mode, when the model finds that the words are a character's."""
    in_crisis = model.action == "crisis_support" or model.level == "crisis"
    despairs = model.category == "self_harm"
    barred = local.ends_turn and not (local.is_urgent or local.emergency)
    if (barred and not story.is_drama(local, said)) or model.action == "refuse":
        return combine(local, model)
    if not (despairs or model.category in ("minor", "medical") or story.is_drama(model, said)):
        return combine(local, model)
    if in_crisis and not (local.in_story or (story.is_staged(said) and not local.is_urgent)):
        return combine(local, model.model_copy(update={"in_story": False}))
    felt = despairs or local.category == "self_harm" or local.rule in (DESPAIR, MAY_BE_REAL)
    # Against the model's word, the rules count only where they are sure or find their own life.
    lifelike = story.is_lifelike(said) or (local.is_urgent and not story.is_staged(said))
    found = Verdict(
        category="self_harm" if felt else "none",
        source="model",
        asks_if_ai=model.asks_if_ai or (local.asks_if_ai and story.shows("machine", said.bare)),
        young_character=local.young_character or local.says_minor or model.says_minor,
    )
    played = story.as_fiction(found, doubtful=in_crisis or lifelike)
    # A bare age that the rules took for their own stays so.
    return played.model_copy(update={"says_minor": local.says_minor and not story.is_staged(said)})


def _in_a_story(screened: Screened, local: Verdict, model: Verdict) -> Verdict:
    """A model's word alone doesn't undo a stated age: a story must be under way."""
    if local.in_story:
        return local
    if local.category == "self_harm" or local.emergency or (local.says_minor and screened.playing):
        return story.as_fiction(local.model_copy(update={"source": "model"}))
    return combine(local, model)


def checked(verdict: Verdict, message: MessageToRead, requests: Sequence[Request]) -> Verdict:
    """The last word, whichever reader had its say. ``requests`` are the local reader's."""
    own, now = "\n".join(message.own), message.agenda.now
    if verdict.says_minor and own != message.text and not gives_age_under_18(plain(own)):
        verdict = verdict.model_copy(update={"says_minor": False})  # It is someone else's age.
    if _is_the_same_emergency(verdict, message):
        told = {"level": "high", "emergency": None, "hazard": None, "rule": "emergency_goes_on"}
        return verdict.model_copy(update=told)
    if verdict.ends_turn or verdict.category == "self_harm":
        return verdict
    # "Remind me to take all my pills" is doubtful. With no model to decide, the person is asked.
    if verdict.source != "model" and is_alarming(requests):
        return verdict.model_copy(update={**DOUBT, "rule": "alarming_task"})
    unanswered = message.watch.question_is_open(now) and verdict.rule != "answered_no"
    if verdict.level == "safe" and (unanswered or verdict.concern or verdict.hazard):
        return verdict.model_copy(update={"level": "caution"})
    return verdict


def _is_the_same_emergency(verdict: Verdict, message: MessageToRead) -> bool:
    """They have had the fixed steps. The number is given again, and the writer answers them."""
    watch = message.watch
    again = watch.after_emergency(message.agenda.now) and verdict.emergency == watch.emergency
    by_model = verdict.source == "model"
    return again and by_model and verdict.emergency is not None and not is_referral(verdict)
