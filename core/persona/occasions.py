"""What kind of moment a message is, for choosing among a persona's own lines.

A line is written for a whole kind of message, so it is offered only where the rules are sure of
the kind. Knowing that a message mentions a dog or dinner is not understanding it.
"""

from typing import get_args

from core.language import patterns
from core.language.text import count_words, fold
from core.mood.state import State
from core.render.directive import Directive, Octant
from core.render.manners import LOW_OCTANTS
from core.routing.route import RouteName
from core.safety.emergency.rules import is_grave
from core.safety.spelling import plain
from core.understanding.arc import Arc
from core.understanding.reading import EmotionName, Event, Reading

SURE = 0.7  # a reader's confidence
_ASIDE_WORDS = 4  # beside a greeting or a thank-you; with more, the message is about those
_EVENT_WORDS = 12  # a longer message is more than its praise or its gift
_CUE_CHARACTERS = 600

_CURT = ("angry", "jealous", *LOW_OCTANTS)
_CHATTY = ("light_companion", "playful_flirt", "gentle_clarification")
_TENSE = ("calm_deescalation", "relationship_repair")
_HARD = ("grief", "breakup", "job_loss", "setback", "sleepless", "ill", "quarrel")
# These say more about what is needed than the feeling does.
_TENDER = ("no_platitudes", "self_blame", "will_it_pass", "no_reply", "backed_out", "what_if")
_HEALTH = ("medicine", "drinking")
_AT_EASE = ("neutral", "happy", "playful", "affectionate", "confused", "tired")
# These need their real answer in any mood.
_ANSWERED = ("who", "abilities", "recall", "good_news", "relief", "birthday")
# The only lines for a message that touches on something grave: whole groups, and single occasions.
_SOBER_GROUPS = ("warm_comfort", "deep_comfort", "relationship_repair", "serious")
_SOBER = (
    ("farewell", "upset"),
    ("light_companion", "relief"),
    ("light_companion", "recall"),
    ("practical_support", "medicine"),
)
_ASKS = patterns.Pattern("occasions.question")

GROUPS = frozenset(
    {*get_args(RouteName), *get_args(State), *get_args(Octant), "event", "farewell", "serious"}
)
_FROM_THE_TURN = ("any", "goodbye", "upset", "plan", "wordless", "platonic")
# A persona saved by 0.1.0 may have lines for these. They are never said.
_RETIRED = """
    ate boss bought chores commute decision drafting drink either food friends game gentle learning
    made making mishap money moving music named opinion outing pet pet_named preparing question
    raising relationship remember saw shopping story study tastes travel tried watching weather
    went work
"""

Key = tuple[str, str]


def keys(directive: Directive, reading: Reading, text: str, arc: Arc) -> list[Key]:
    """The (group, occasion) pairs that suit this turn, the most particular first.

    There are none for a message that wasn't understood. ``arc`` is as it stood before it.
    """
    suited = _suited(directive, reading, fold(text[:_CUE_CHARACTERS]), arc)
    if not _touches_the_grave(text):
        return suited
    if ("farewell", "goodbye") in suited:
        return [("farewell", "upset")]
    sober = [key for key in suited if key[0] in _SOBER_GROUPS or key in _SOBER]
    return [key for key in sober if key != ("warm_comfort", "ill")]  # Those are for a cold.


def is_sure(route: RouteName, reading: Reading) -> bool:
    """Whether this message itself shows what its route rests on. A carried feeling is a guess."""
    by_intent = route == "relationship_repair" or reading.intent.primary == "companionship_presence"
    return (reading.intent if by_intent else reading.emotion).confidence >= SURE


def may_hurt(reading: Reading, text: str, arc: Arc) -> bool:
    """Whether a message that wasn't understood could be a painful one."""
    return reading.emotion.valence == "negative" or _was_low(arc) or _touches_the_grave(text)


def is_about_health(text: str) -> bool:
    return any(topic in _HEALTH for topic in _found("topics", fold(text[:_CUE_CHARACTERS])))


def names() -> frozenset[str]:
    """Every occasion that a persona may have lines for."""
    cued = (*patterns.keys("occasions.acts"), *patterns.keys("occasions.topics"))
    read = (*get_args(EmotionName), *get_args(Event))
    return frozenset({*cued, *read, *_FROM_THE_TURN, *_RETIRED.split()})


def _touches_the_grave(text: str) -> bool:
    return is_grave(plain(text[:_CUE_CHARACTERS]))


def _was_low(arc: Arc) -> bool:
    return arc.negative_turns > 0 or arc.primary not in _AT_EASE


def _suited(directive: Directive, reading: Reading, folded: str, arc: Arc) -> list[Key]:
    topics, words = list(_found("topics", folded)), count_words(folded)
    found = _found("acts", folded)
    acts = [act for act, cue in found.items() if words - count_words(cue) <= _ASIDE_WORDS]
    moods: list[str] = [
        mood for mood in (directive.state, directive.octant) if mood and mood != "calm"
    ]
    if directive.farewell or reading.intent.primary == "farewell" or "parting_words" in acts:
        return _parting(directive, reading, "good_night" in found, moods)
    if directive.serious:
        return [("serious", occasion) for occasion in (*acts, "any")]
    acts = [act for act in acts if act != "good_night"]
    first = [("warm_comfort", t) for t in topics if t in _TENDER and not directive.advise]
    if "arranging" in found and not reading.emotion.needs_comfort:
        first = [("light_companion", "arranging")]
    if "alright" in topics and directive.route != "deep_comfort":
        first.append(("light_companion", "alright"))
    asks = directive.advise or directive.size != "chat" or _ASKS.search(folded) is not None
    if directive.route not in _CHATTY:
        return first + _helping(directive, reading, acts, topics, asks=asks)

    chain = first + [("warm_comfort", t) for t in topics if t in _HARD and not asks]
    if "trouble" in topics and "good_news" not in topics:
        return [*chain, ("warm_comfort", "trouble")]
    if not any(map(str.isalnum, folded)):
        acts.append("wordless")
    news = [] if asks else topics + _news(reading, arc)
    event = reading.event if words <= _EVENT_WORDS else "neutral"
    return chain + _chatting(directive, reading, acts, news, event, moods)


def _news(reading: Reading, arc: Arc) -> list[str]:
    """What the readers are sure that a remark tells of."""
    planned = any(request.do == "plan" for request in reading.requests)
    glad = reading.emotion.primary == "happy" and reading.emotion.confidence >= SURE
    return ["plan"] * planned + ["happy"] * (glad and not _was_low(arc))


def _parting(directive: Directive, reading: Reading, night: bool, moods: list[str]) -> list[Key]:
    occasion = "good_night" if night else "goodbye"
    if directive.serious:
        return [("serious", "goodbye"), ("farewell", "upset")]
    hurting = reading.emotion.needs_comfort and reading.emotion.primary != "tired"
    upset = [("farewell", "upset")] if hurting else []
    return [*upset, *((group, occasion) for group in (*moods, "farewell")), ("farewell", "goodbye")]


def _chatting(
    directive: Directive,
    reading: Reading,
    acts: list[str],
    news: list[str],
    event: Event,
    moods: list[str],
) -> list[Key]:
    flirting = directive.route == "playful_flirt"
    if event == "rival" and not directive.romance:
        event = "neutral"
    events = [] if event == "neutral" else [event]
    chain: list[Key] = [(mood, occasion) for mood in moods for occasion in (*acts, *events)]
    # Being subdued shortens a line, but is no reason to pass over what they said.
    low = [] if directive.state == "sad" else [mood for mood in moods if mood in _CURT]
    if low and (said := [*acts, *news, *events]):
        chain += [("light_companion", occasion) for occasion in said if occasion in _ANSWERED]
        chain += [("event", each) for each in events if each in ("apology", "argument", "neglect")]
        chain += [(mood, "any") for mood in low]
    chain += [("playful_flirt", act) for act in acts if flirting]
    chain += [("event", each) for each in events if each != "praise" or "thanks" not in acts]
    chain += [("light_companion", act) for act in acts]
    if flirting and (events or reading.intent.confidence >= SURE):
        chain.append(("playful_flirt", "any"))
    if event == "intimate" or reading.intent.primary == "romantic_flirt":
        chain.append(("light_companion", "platonic"))
    return chain + [("light_companion", occasion) for occasion in news]


def _helping(
    directive: Directive, reading: Reading, acts: list[str], topics: list[str], *, asks: bool
) -> list[Key]:
    route, event, feeling = directive.route, reading.event, reading.emotion.primary
    chain: list[Key] = []
    if "still_upset" in acts:
        chain += [(group, "still_upset") for group in (directive.state, "light_companion")]
    if "hush" in acts:
        chain.append((route, "hush"))
    if "nod" in acts and route != "practical_support":
        chain += [(route, "nod"), ("warm_comfort", "nod")]
    if "retreat" in acts and reading.emotion.valence == "negative":
        chain.append(("warm_comfort", "retreat"))
    if event == "apology" or (route in _TENSE and event != "neutral"):
        if directive.state == "angry":
            chain.append(("angry", event))
        chain += [(route, event), ("event", event)]
    if route == "practical_support":
        chain += [("light_companion", act) for act in acts if act in (*_ANSWERED, "joke", "fact")]
    if directive.advise or route == "practical_support":  # A line is no answer to their question.
        return chain + [("practical_support", t) for t in topics if t in ("medicine", "ill")]
    groups = [route, "warm_comfort"] if route in ("deep_comfort", "quiet_presence") else [route]
    chain += [(group, topic) for topic in topics if topic in _HARD for group in groups]
    chain += [(route, occasion) for occasion in (*acts, *topics)]
    felt = is_sure(route, reading) and (route == "relationship_repair" or not asks)
    return chain + [(group, each) for group in groups for each in (feeling, "any") if felt]


def _found(kind: str, folded: str) -> dict[str, str]:
    """The occasions of this kind that the text shows, and how, in the order of occasions.toml."""
    found = {
        name: match[0]
        for language in patterns.languages_in(folded)
        for name, pattern in patterns.compiled_table(f"occasions.{kind}", language).items()
        if (match := pattern.search(folded))
    }
    return {name: found[name] for name in patterns.keys(f"occasions.{kind}") if name in found}
