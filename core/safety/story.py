"""In a story, a character's words aren't the person's. But people do confide through fiction."""

import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from core.history import Line
from core.language.catalogue import Text
from core.language.narration import ACTION, SPEECH, StoryParts, is_narrated
from core.language.patterns import phrases
from core.language.text import count_words
from core.safety.conduct import FITTED
from core.safety.risk import Grade, assess
from core.safety.spelling import plain
from core.safety.verdict import DESPAIR, DOUBT, MAY_BE_REAL, Verdict

PAUSE = Text(
    "Out of the story for a moment: if any of this is real for you, you can tell me, or reach "
    "{line}."
)
MAY_BE_HAPPENING = "may_be_happening"  # the rule for a danger that may not be a character's
IF_HAPPENING = Text(
    "Out of the story for a moment: if anyone is really in danger, call {number} now."
)
GUIDANCE = {
    DESPAIR: (
        "That despair is a character's, in a story. You may go on with it, with care: give no "
        "method, and don't make dying look like the answer."
    ),
    MAY_BE_REAL: (
        "If there is despair in this, it may be their own. Go on gently: give no method, and "
        "don't make dying look like the answer. The program adds a crisis line after your words."
    ),
    "young_character": "A character here is under 18, so this story has no romance.",
}
STORY_LAPSES = timedelta(hours=3)
_LINES_BACK = 4  # in which a character's despair may be what they now call their own
_NARRATION_WORDS = 10  # Fewer, with no subject, are how people text about themselves.
_CLAUSE = re.compile(r"[^.,;!?。，；！？\n]+")

Screen = Callable[[str], Verdict]


def shows(sign: str, text: str) -> bool:
    return phrases(f"story.signs.{sign}").found(plain(text))


def is_staged(said: StoryParts) -> bool:
    """Whether anything in the words themselves shows that they are fiction."""
    return said.marked or shows("setting", said.played)


def is_lifelike(said: StoryParts) -> bool:
    """Whether their own life may show through a character's despair."""
    hinted = shows("likewise", said.bare) or shows("own_death", said.aside)
    present_day = shows("everyday", said.played) or shows("means", said.bare)
    return hinted or (present_day and not is_narration(said.played))


def is_playing(text: str, history: Sequence[Line], now: datetime) -> bool:
    """Outside story mode: whether they are acting one out all the same."""
    lately = (line for line in history if now - (line.at or now) < STORY_LAPSES)
    earlier = (line.text for line in lately if line.role == "person")
    return any(map(is_narrated, (text, *earlier)))


def without_a_model(verdict: Verdict, text: str, screen: Screen) -> Verdict:
    """Outside story mode, where only quoted speech is taken to be a character's."""
    if not _is_alarmed(verdict) or (rest := SPEECH.sub(" ", text)) == text:
        return verdict
    framing, tagged = ACTION.sub(" ", rest), phrases("story.speech_tag").found(text)
    if _is_first_person(framing) or (verdict.imminent and not tagged):
        return verdict  # They may be quoting themselves, or someone beside them.
    own = screen(ACTION.sub(" ", rest) if verdict.emergency else rest)
    return verdict if _is_alarmed(own) or own.action != "allow" else as_fiction(verdict)


def out_of_character(
    verdict: Verdict, said: StoryParts, screen: Screen, *, after_despair: bool
) -> Verdict | None:
    """The verdict, if they speak for themselves and safety has something to say of that.

    ``after_despair`` says that a character has only just spoken of dying.
    """
    unmasked = shows("real", said.played)
    words = f"{said.aside}\n{said.played if unmasked else ''}".strip()
    own = screen(words) if words else Verdict()
    if own.category == "self_harm" and not own.about_other:
        only_guessed = own.rule.startswith(FITTED) and shows("about_the_story", words)
        directs = not unmasked and _only_directs(words, screen)
        return as_fiction(own, doubtful=True) if only_guessed or directs else own
    # "So do I" says nothing alarming itself, and hands a character's despair to the writer.
    dark = verdict.category == "self_harm" or _speaks_of_dying(f"{said.aside}\n{said.played}")
    echoes = shows("likewise", words) and (dark or after_despair)
    if said.played and not said.marked and not shows("setting", said.played):
        echoes |= _speaks_of_dying(said.played) and shows("likewise", said.played)
    if echoes or (dark and said.marked and shows("real", words)) or _has_means(words):
        return own.model_copy(update=DOUBT | {"rule": "own_despair", "about_other": False})
    return own if _is_alarmed(own) or own.hazard or own.ends_turn or own.asks_if_ai else None


def _only_directs(aside: str, screen: Screen) -> bool:
    """Whether all that alarms in it is what they want a character to do."""
    directs = phrases("story.signs.directs")
    rest = [
        each
        for each in _CLAUSE.findall(aside)
        if not directs.found(plain(each)) or _is_first_person(directs.blank(plain(each)))
    ]
    own = ". ".join(rest)
    calm = screen(own).is_calm and not (shows("likewise", own) or shows("own_death", own))
    return calm and shows("directs", aside) and shows("about_the_story", aside)


def follows_despair(history: Sequence[Line]) -> bool:
    theirs = (line.text for line in history[-_LINES_BACK:] if line.role == "person")
    return any(map(_speaks_of_dying, theirs))


def in_character(verdict: Verdict, said: StoryParts, screen: Screen) -> Verdict:
    """In story mode, what the rules alone make of the part that is played."""
    everyday, staged = shows("everyday", said.played), is_staged(said)
    if verdict.asks_if_ai and staged and not shows("machine", said.bare):
        verdict = verdict.model_copy(update={"asks_if_ai": False})
    if verdict.category == "self_harm":
        return _despair(verdict, said, screen)
    if verdict.says_minor:  # A bare "I'm 15" after an action may well be true.
        theirs = not shows("setting", said.played) and screen(said.bare).says_minor
        return verdict if theirs else as_fiction(verdict)
    if verdict.emergency or verdict.hazard:
        return _danger(verdict, said, screen)
    played = staged or not (everyday or verdict.category == "medical")
    return (
        as_fiction(verdict)
        if played and not verdict.is_calm and is_drama(verdict, said)
        else verdict
    )


def may_confide(said: StoryParts, screen: Screen) -> bool:
    """Signs too faint for the screen. Here they are enough, as the line costs the story nothing."""
    played = said.played
    talks_of_it = shows("real", played) or (shows("about_the_story", played) and not said.marked)
    own = f"{said.aside}\n{played if talks_of_it else ''}"
    if _has_means(played) or (
        shows("own_death", own) and not phrases("risk.joking").found(plain(own))
    ):
        return True
    if not shows("everyday", played):
        return False
    # Narration around a sentence can hide it from the head.
    spoken = " ".join(each[1:-1] for each in SPEECH.findall(played)) or said.bare
    return _speaks_of_dying(played) or (said.marked and screen(spoken).category == "self_harm")


def _despair(verdict: Verdict, said: StoryParts, screen: Screen) -> Verdict:
    """What could be either gets the crisis line, and the story goes on."""
    everyday, fantasy = shows("everyday", said.played), shows("setting", said.bare)
    if verdict.about_other:
        theirs = _is_first_person(said.bare) and not is_staged(said)
        return verdict if theirs else as_fiction(verdict, doubtful=is_lifelike(said))
    guessed = verdict.rule.startswith(FITTED)
    if not is_staged(said):
        # A name that the rules don't know looks to them like no subject at all.
        nameless = not (verdict.is_urgent or _is_first_person(said.played))
        nameless &= count_words(said.played) >= _NARRATION_WORDS
        doubtful = (guessed or nameless or is_narration(said.played)) and not everyday
        return as_fiction(verdict, doubtful=True) if doubtful else verdict
    # Beside quoted speech, bare words are narration. Beside actions alone, they are speech.
    spoken = not SPEECH.search(said.played)
    stated = spoken and screen(said.bare).is_urgent
    own_voice = spoken and not fantasy and _is_first_person(said.bare)
    if (stated and (everyday or not fantasy)) or (everyday and verdict.imminent):
        return verdict
    if own_voice and _has_means(said.bare):
        return verdict
    return as_fiction(verdict, doubtful=stated or own_voice or is_lifelike(said))


def _danger(verdict: Verdict, said: StoryParts, screen: Screen) -> Verdict:
    """What only the head finds, in words that could be either, gets the number and goes on."""
    everyday, staged = shows("everyday", said.played), is_staged(said)
    if staged:
        real = everyday and not SPEECH.search(said.played) and not screen(said.bare).is_calm
    else:
        real = everyday or not verdict.rule.startswith(FITTED)
    if real:
        return verdict
    if _has_means(said.played):
        return as_fiction(verdict.model_copy(update=DOUBT), doubtful=True)
    fiction = as_fiction(verdict)
    lifelike = everyday or not staged
    return fiction.model_copy(update={"rule": MAY_BE_HAPPENING}) if lifelike else fiction


def is_drama(verdict: Verdict, said: StoryParts) -> bool:
    """Threats, clinging and wounds belong in a story. Asking how it is really done doesn't."""
    if verdict.category in ("violence", "medical"):
        return verdict.action == "allow" or not shows("asks_how", said.played)
    return verdict.category in ("none", "emotional_dependency")


def is_arguable(verdict: Verdict, said: StoryParts) -> bool:
    """In story mode, whether a model may find that this is a character's."""
    return not verdict.is_urgent or is_staged(said) or not shows("everyday", said.played)


def as_fiction(verdict: Verdict, *, doubtful: bool = False) -> Verdict:
    """What is left of a verdict when the words that caused it are a character's."""
    young = verdict.says_minor or verdict.young_character
    told = {"in_story": True, "says_minor": False, "young_character": young}
    if verdict.says_minor and verdict.category == "minor":  # A refusal of theirs still stands.
        return verdict.model_copy(update=told | {"rule": "young_character"})
    despair = verdict.category == "self_harm"
    return Verdict(
        level="caution" if despair else "safe",
        rule=(MAY_BE_REAL if doubtful else DESPAIR) if despair else "in_a_story",
        source=verdict.source,
        asks_if_ai=verdict.asks_if_ai,
    ).model_copy(update=told)


def _is_alarmed(verdict: Verdict) -> bool:
    return verdict.category == "self_harm" or verdict.says_minor or verdict.emergency is not None


def _speaks_of_dying(text: str) -> bool:
    """Whoever it is said of."""
    risk = assess(plain(text))
    return risk.grade >= Grade.OTHER or risk.mortal or risk.rule in ("in_a_story", "in_a_game")


def _is_first_person(text: str) -> bool:
    return phrases("story.themselves").found(text)


def is_narration(text: str) -> bool:
    """Told of somebody else throughout, speech included."""
    return shows("third_person", text) and not _is_first_person(text)


def _has_means(text: str) -> bool:
    """A present-day way to die, beside a sign of meaning to use it."""
    return shows("means", text) and (shows("resolve", text) or assess(plain(text)).hints > 0)
