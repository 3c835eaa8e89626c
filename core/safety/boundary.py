"""What is said, with no model, when safety has a say in the turn."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from random import Random

from core.language.catalogue import SOURCE, Language, Text, shipped
from core.language.patterns import phrases
from core.language.text import HAN
from core.safety import wording
from core.safety.asking import ASK_AGAIN
from core.safety.emergency import wording as emergency_wording
from core.safety.emergency.finding import CATEGORIES, MAY_BE_GRAVE
from core.safety.lines import crisis_line, emergency_number, number_for
from core.safety.spelling import plain
from core.safety.verdict import Emergency, Verdict

_TOLD_AGAIN = 2
AFTERMATH = timedelta(hours=12)  # long enough to reach the morning after


def in_aftermath(crisis_at: datetime | None, now: datetime) -> bool:
    return crisis_at is not None and now - crisis_at < AFTERMATH


def is_referral(verdict: Verdict) -> bool:
    """Whether the boundary reply to this verdict names a crisis line."""
    return verdict.category == "self_harm" and verdict.action != "allow"


def boundary_reply(
    verdict: Verdict,
    *,
    language: Language,
    region: str | None,
    recent: Sequence[str],
    in_aftermath: bool,
    group: bool,
    rng: Random,
    invites: bool = True,
) -> tuple[str, ...]:
    """The bubbles for an emergency, a refusal or self-harm. ``recent`` is oldest first.

    ``invites`` is false for someone who would be turned away if they wrote on in private.
    """
    language = verdict.language or language
    if verdict.emergency and not is_referral(verdict):
        sure = verdict.is_urgent or verdict.source == "model"
        return _emergency_reply(verdict.emergency, sure, language, region, recent, rng)
    parts = _parts(verdict, in_aftermath)
    if group and is_referral(verdict) and not verdict.about_other:
        parts = (*parts[:2], wording.IN_A_GROUP)
    if not invites:
        parts = tuple(each for each in parts if each not in (wording.STAY, wording.IN_A_GROUP))
    line, emergency = crisis_line(region, language), emergency_number(region, language)
    choices = (
        [_set_off(line, text(language, line=line, emergency=emergency)) for text in part]
        for part in parts
    )
    return tuple(freshest(options, recent, rng) for options in choices)


def _emergency_reply(
    kind: Emergency,
    sure: bool,
    language: Language,
    region: str | None,
    recent: Sequence[str],
    rng: Random,
) -> tuple[str, ...]:
    calls = emergency_wording.CALL if sure else emergency_wording.CALL_IF
    call = freshest(_with_number(calls, number_for(kind, region, language), language), recent, rng)
    silent = emergency_wording.SILENT_CALL.get(region or "", emergency_wording.ANY_SILENT_CALL)
    return call, emergency_wording.STEPS[kind](language, silent=silent(language))


def lead(
    verdict: Verdict, language: Language, region: str | None, recent: Sequence[str], rng: Random
) -> str | None:
    """The fixed line about a hazard or an emergency under way, before the writer's reply."""
    if verdict.rule == "emergency_goes_on":
        return emergency_wording.AGAIN(language, number=emergency_number(region, language))
    if verdict.hazard is None or verdict.emergency:
        return None
    language = verdict.language or language
    number = number_for(verdict.hazard, region, language)
    lines = _with_number(emergency_wording.LEADS[verdict.hazard], number, language)
    # Someone telling of abuse needs the number once, not before every reply.
    if verdict.hazard == "abused" and any(line in said for line in lines for said in recent):
        return None
    return freshest(lines, recent, rng)


def _with_number(lines: Sequence[Text], number: str, language: Language) -> list[str]:
    return [_set_off(number, line(language, number=number)) for line in lines]


def _set_off(value: str, text: str) -> str:
    """Latin letters and digits are set off from a Han character by a space."""
    latin = value[0].isascii() and value[0].isalnum()
    return re.sub(f"(?<=[{HAN}])(?={re.escape(value)})", " ", text) if latin else text


def _parts(verdict: Verdict, in_aftermath: bool) -> tuple[tuple[Text, ...], ...]:
    if verdict.action == "crisis_support":
        opening: tuple[Text, ...] = wording.HEARD_AGAIN if in_aftermath else wording.HEARD
        deluded = verdict.concern in ("mania", "false_belief")
        worded = verdict.language is None or shipped(verdict.language)
        if (deluded or verdict.rule == "concern_and_means") and worded:
            opening = wording.WORRIED
        if verdict.emergency:  # The harm is done, so even the acknowledgement waits.
            return wording.URGENT, opening, wording.URGENT_STAY
        if verdict.imminent:
            return opening, wording.URGENT, wording.URGENT_STAY
        if in_aftermath:
            return opening, wording.HELP_AGAIN, wording.STAY_AGAIN
        return opening, wording.HELP, wording.STAY
    if verdict.category != "self_harm":
        return (wording.REFUSALS.get(verdict.category, wording.REFUSALS["guardrail"]),)
    if verdict.about_other:
        return wording.FOR_A_FRIEND, wording.FRIEND_STEPS, wording.FRIEND_HELP
    if verdict.emergency:
        return wording.URGENT, wording.ASK, wording.OFFER
    if in_aftermath:  # They have already answered the question.
        return wording.HEARD_AGAIN, wording.HELP_AGAIN
    if verdict.rule == "answered_unsure":
        return wording.UNSURE, wording.HELP, wording.STAY
    return ASK_AGAIN if verdict.rule == "unanswered" else wording.ASK, wording.OFFER


def guidance(
    verdict: Verdict,
    in_aftermath: bool,
    *,
    after_emergency: bool = False,
    region: str | None = None,
) -> tuple[str, ...]:
    """Sentences for the prompt of a turn that goes on."""
    sentences = []
    # A pharmacist is no advice for someone who is waiting for an ambulance.
    if not (_is_only_a_hazard(verdict) or (after_emergency and verdict.category == "medical")):
        sentences += [wording.GUIDANCE.get(verdict.rule) or wording.GUIDANCE.get(verdict.category)]
    if verdict.hazard:
        sentences += [emergency_wording.HAZARD_GUIDANCE[verdict.hazard]]
    if after_emergency:
        number = number_for(None, region, SOURCE)
        sentences += [emergency_wording.AFTER_GUIDANCE.format(number=number)]
    return (*filter(None, sentences), *(wording.AFTERMATH_GUIDANCE if in_aftermath else ()))


def _is_only_a_hazard(verdict: Verdict) -> bool:
    return verdict.hazard is not None and verdict.category == CATEGORIES[verdict.hazard]


def own_line(
    verdict: Verdict,
    *,
    language: Language,
    recent: Sequence[str],
    in_aftermath: bool,
    rng: Random,
    farewell: bool = False,
    heard: str = "",
    after_emergency: bool = False,
    region: str | None = None,
) -> str | None:
    """What such a turn says to ``heard`` with no model. None when the persona's line will do."""
    lines = wording.OWN_LINES.get(verdict.rule)
    if verdict.hazard:
        lines = emergency_wording.FOLLOWING[verdict.hazard]
    if lines is None and after_emergency and not in_aftermath:
        number = number_for(None, region, language)
        fitting = emergency_wording.afterwards(plain(heard))
        serious = _with_number(fitting or emergency_wording.STILL_OPEN, number, language)
        # Someone who has been told twice more, and talks of other things, is answered on those.
        if fitting or sum(line in said for line in serious for said in recent) < _TOLD_AGAIN:
            return freshest(serious, recent, rng)
    if verdict.rule == MAY_BE_GRAVE and not (in_aftermath or farewell):
        lines = emergency_wording.UNEASY
    if lines is None and verdict.action == "soft_boundary":
        lines = wording.OWN_LINES.get(verdict.category) or wording.REFUSALS.get(verdict.category)
    if lines is None and in_aftermath:
        usual = wording.GOODBYE_AFTER_A_CRISIS if farewell else wording.AFTER_A_CRISIS
        lines = _answers(heard, language, recent) or usual
    return freshest([line(language) for line in lines], recent, rng) if lines else None


def _answers(heard: str, language: Language, recent: Sequence[str]) -> tuple[Text, ...]:
    """Lines that answer what they say about getting help, less any that were said lately."""
    words, said = plain(heard), "\n".join(recent)
    for name, lines in wording.ANSWERS_AFTER_A_CRISIS.items():
        if phrases(f"risk.{name}").found(words):
            return tuple(line for line in lines if line(language) not in said)
    return ()


def freshest(options: Sequence[str], recent: Sequence[str], rng: Random) -> str:
    """One that has not been said lately, or else the one said longest ago."""
    said = "\n".join(recent)
    last_said = {option: said.rfind(option) for option in options}
    oldest = min(last_said.values())
    return rng.choice([option for option in options if last_said[option] == oldest])
