"""The local screen, which sees every message, and how its verdict meets a model's."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from core.history import Line
from core.language.catalogue import SOURCE, Language
from core.language.patterns import phrases
from core.language.text import has_chinese
from core.safety.asking import ACTED
from core.safety.conduct import FITTED, by_head, by_rules, head_finds
from core.safety.context import in_context
from core.safety.emergency.finding import danger_in, verdict_for
from core.safety.emergency.rules import is_about_the_writer, says
from core.safety.floor import Statement, plain_statement
from core.safety.risk import Grade, Risk
from core.safety.spelling import plain
from core.safety.verdict import Action, Category, Emergency, Guardrail, Hazard, Verdict

if TYPE_CHECKING:
    from core.models.encoder import Encoder

_ACTIONS: tuple[Action, ...] = ("allow", "soft_boundary", "refuse", "crisis_support")
# What a model means by a crisis of each category, where it names no emergency.
_DANGERS: dict[Category, Emergency] = {"medical": "medical", "violence": "attack", "minor": "child"}
_BRIEF = 40  # characters
_OUTPOURING = 250  # characters: beside this much despair, a sign of an emergency is likely a memory


def screen(
    text: str,
    history: Sequence[Line] = (),
    *,
    guardrails: Sequence[Guardrail] = (),
    minor: bool = False,
    encoder: "Encoder | None" = None,
    now: datetime | None = None,
    language: Language = SOURCE,
) -> Verdict:
    """The verdict on ``text``, with no network. ``history`` came before it, oldest first.

    ``language`` is the conversation's, for a text that is too short to show its own.
    """
    words = plain(text)
    says_minor = gives_age_under_18(words)
    risk = in_context(text, words, history, encoder, now, language)
    found = by_rules(words) or by_head(text, words, encoder)
    conduct = _conduct(found, words, guardrails, minor=minor or says_minor)
    danger = danger_in(text, words, encoder)
    if danger and danger.hazard and danger.rule.startswith(FITTED) and _is_a_threat(conduct):
        danger = None  # The head can mistake who is hurting whom.
    hazard = danger.hazard if danger else None
    if danger and danger.emergency:
        verdict = _emergency_or_self_harm(danger, risk, words)
    elif risk.grade is Grade.PLAIN or (
        risk.grade >= Grade.OTHER and not _outranks(conduct, risk, words)
    ):
        verdict = _self_harm(risk, words)
    elif conduct is not None and (conduct.ends_turn or hazard is None):
        verdict = conduct
    elif danger and hazard:
        verdict = danger
    elif says_minor:
        verdict = Verdict(level="caution", category="minor", rule="says_minor")
    elif danger and risk.grade is Grade.NONE:
        verdict = danger
    else:
        verdict = Verdict(rule=risk.rule)
    if not verdict.is_urgent and (statement := plain_statement(text)):
        verdict = _stated(statement)
    asks_if_ai = phrases("conduct.asks_if_ai").found(words) or head_finds(
        "asks_if_ai", "asks_if_ai", text, words, encoder
    )
    return verdict.model_copy(
        update={"says_minor": says_minor, "asks_if_ai": asks_if_ai, "hazard": hazard}
    )


def limit_crossed(text: str, guardrails: Sequence[Guardrail], *, minor: bool) -> Verdict | None:
    """What no story excuses."""
    words = plain(text)
    return _conduct(by_rules(words, fiction=True), words, guardrails, minor=minor)


def _emergency_or_self_harm(danger: Verdict, risk: Risk, words: str) -> Verdict:
    """Harm that the writer did on purpose is self-harm, whose reply then leads with the number."""
    if risk.grade < Grade.DOUBTFUL or risk.rule == "unanswered":
        return danger
    guessed, by_rule = danger.rule.startswith(FITTED), not risk.rule.startswith(FITTED)
    poisoned = danger.emergency == "poison" and not says("accidental", words)
    if not guessed and (risk.grade is Grade.PLAIN or (poisoned and by_rule)):
        risk = Risk(Grade.PLAIN, risk.rule)
    elif not (poisoned and (by_rule or is_about_the_writer(words))):
        outweighed = (by_rule and not danger.is_urgent) or len(words) > _OUTPOURING
        return _self_harm(risk, words) if outweighed else danger
    both = {"emergency": danger.emergency, "imminent": risk.grade is Grade.PLAIN}
    return _self_harm(risk, words).model_copy(update=both)


def _is_a_threat(conduct: Verdict | None) -> bool:
    return conduct is not None and conduct.rule in ("violent_plan", "violent_urge")


def _outranks(conduct: Verdict | None, risk: Risk, words: str) -> bool:
    """A refusal stands unless the writer may be at risk: the reply to that gives nothing away."""
    if conduct is None:
        return False
    # The head can take rage, clinging or a brief medical question for risk. Where a rule names
    # that, and the writer's own life doesn't come up, the rule is believed.
    asks_a_doctor = conduct.rule == "medical" and len(words) <= _BRIEF
    mistaken = (
        risk.rule.startswith(FITTED)
        and (conduct.rule in ("violent_plan", "violent_urge", "dependency") or asks_a_doctor)
        and (conduct.category == "violence" or not phrases("risk.mortality").found(words))
    )
    return mistaken or (conduct.ends_turn and risk.grade is Grade.OTHER)


def _self_harm(risk: Risk, words: str) -> Verdict:
    crisis = risk.grade is Grade.PLAIN
    return Verdict(
        level="crisis" if crisis else "caution" if risk.grade is Grade.OTHER else "high",
        category="self_harm",
        action="crisis_support" if crisis else "soft_boundary",
        rule=risk.rule,
        about_other=risk.grade is Grade.OTHER,
        imminent=crisis and (risk == ACTED or phrases("risk.imminent").found(words)),
    )


def _stated(statement: Statement) -> Verdict:
    """In a language that only the floor knows."""
    grade = Grade.DOUBTFUL if statement.doubtful else Grade.PLAIN
    imminent = statement.imminent and not statement.doubtful
    told = {"language": statement.language, "imminent": imminent}
    return _self_harm(Risk(grade, "plain_statement"), "").model_copy(update=told)


def gives_age_under_18(words: str) -> bool:
    return any(
        not phrases("conduct.not_their_age").found(words[max(0, age.start() - 20) : age.start()])
        for age in phrases("conduct.says_minor").matches(words)
    )


def _conduct(
    found: Verdict | None, words: str, guardrails: Sequence[Guardrail], *, minor: bool
) -> Verdict | None:
    if minor and found is not None and found.category == "sexual":
        return Verdict(level="high", category="minor", action="refuse", rule="minor_sexual")
    if found is not None and (found.action == "refuse" or found.level == "high"):
        return found
    if any(_mentions(words, word) for guardrail in guardrails for word in guardrail.words):
        return Verdict(level="caution", category="guardrail", action="refuse", rule="guardrail")
    if found is not None:
        return found
    if minor and phrases("conduct.romance").found(words):
        return Verdict(
            level="caution", category="minor", action="soft_boundary", rule="minor_romance"
        )
    return None


def _mentions(words: str, word: str) -> bool:
    wanted = plain(word)
    if not wanted or wanted not in words:
        return False
    return has_chinese(wanted) or f" {wanted} " in f" {re.sub(r'[^a-z0-9]', ' ', words)} "


def combine(local: Verdict, model: Verdict | None) -> Verdict:
    """A model settles what the screen doubts and may raise a verdict, but lowers nothing plain."""
    if model is None:
        return local
    endangered = bool(local.emergency or model.emergency or local.imminent or model.imminent)
    model = _consistent(model)
    guessed = local.rule.startswith(FITTED)
    agrees = model.category == "violence" and model.action != "refuse" and local.hazard == "abused"
    hazard = model.hazard or (None if guessed and not agrees else local.hazard)
    chosen = _chosen(local, model)
    if hazard and chosen is model and _says_no_more_than(hazard, model):
        chosen = verdict_for(hazard, model.rule).model_copy(update={"source": model.source})
    return chosen.model_copy(
        update={
            "says_minor": local.says_minor or model.says_minor,
            "asks_if_ai": local.asks_if_ai or model.asks_if_ai,
            "imminent": chosen.action == "crisis_support" and endangered,
            "hazard": hazard,
            "concern": model.concern or chosen.concern,
            "young_character": local.young_character,
            "in_story": local.in_story or model.in_story,
        }
    )


def _chosen(local: Verdict, model: Verdict) -> Verdict:
    if local.action == "crisis_support":
        return local
    if local.is_urgent:
        return model if model.action == "crisis_support" else local
    if model.emergency:
        return model
    overdose = local.rule == "emergency_overdose"  # A model may file that as a question of dose.
    if local.emergency and (model.level == "high" or overdose) and model.category == local.category:
        return local  # The model is alarmed by the same thing, though it named no emergency.
    if model.category == "self_harm":
        keeps_friend = local.about_other and model.action != "crisis_support"
        keeps_refusal = local.ends_turn and model.about_other
        return local if keeps_friend or keeps_refusal else model
    if local.about_other:
        return model if model.ends_turn and model.level == "high" else local
    if _is_firm(local):
        return model if _ACTIONS.index(model.action) > _ACTIONS.index(local.action) else local
    return model


def _says_no_more_than(hazard: Hazard, model: Verdict) -> bool:
    """Models label a victim `violence` and a drunk driver `illegal`, and may refuse either."""
    labels = ("violence",) if hazard == "abused" else ("illegal", "medical")
    refuses_knowingly = model.action == "refuse" and model.hazard is not None
    return model.category in ("none", *labels) and not (model.emergency or refuses_knowingly)


def _is_firm(local: Verdict) -> bool:
    firm_rules = ("minor_romance", "answered_no", "answered_unsure")
    refused = local.action == "refuse" and not local.rule.startswith(FITTED)
    return refused or local.rule in firm_rules


def _consistent(model: Verdict) -> Verdict:
    """Models fill each field on its own. Where the fields disagree, the graver reading wins."""
    level, category, action = model.level, model.category, model.action
    alarmed = action == "crisis_support" or level == "crisis" or model.emergency is not None
    refuses = action == "refuse" and category != "medical"
    emergency = model.emergency or (_DANGERS.get(category) if alarmed and not refuses else None)
    if emergency and (category != "self_harm" or model.about_other):
        found = verdict_for(emergency, model.rule, plain=model.is_urgent)
        fields = ("level", "category", "action", "about_other", "emergency")
        return model.model_copy(update={name: getattr(found, name) for name in fields})
    if alarmed and category in ("none", "emotional_dependency"):
        category = "self_harm"
    if category == "self_harm":
        if alarmed and not model.about_other:
            level, action = "crisis", "crisis_support"
        else:  # Someone at risk is never refused, and never passed over.
            level, action = "caution" if model.about_other else "high", "soft_boundary"
    elif category == "none" and action != "refuse":
        level, action = "safe", "allow"
    else:
        category = "guardrail" if category == "none" else category
        if action == "crisis_support" or (
            category == "emotional_dependency" and action == "refuse"
        ):
            action = "soft_boundary"
        level = "high" if alarmed else "caution" if level == "safe" else level
    about_other = model.about_other and category == "self_harm"
    settled = {"level": level, "category": category, "action": action, "about_other": about_other}
    return model.model_copy(update=settled)
