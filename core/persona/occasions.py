"""What kind of moment a message is, for choosing among a persona's own lines."""

from typing import get_args

from core.language import patterns
from core.language.text import fold
from core.mood.state import State
from core.persona import subject
from core.render.directive import Directive, Octant
from core.routing.route import RouteName
from core.safety.emergency.rules import is_grave
from core.safety.spelling import plain
from core.understanding.arc import Arc
from core.understanding.reading import EmotionName, Event, Reading

_CURT = ("angry", "jealous", "biting", "irritable", "cold", "crushed")
_MOODY_ROUTES = ("light_companion", "playful_flirt", "gentle_clarification")
_HARD = ("grief", "breakup", "job_loss", "setback", "sleepless", "ill", "quarrel")
# These say more about what is needed than the subject or the feeling does.
_TENDER = ("no_platitudes", "self_blame", "will_it_pass", "no_reply", "backed_out", "what_if")
_HOW_TO = ("drafting", "raising", "preparing")  # what a written line can really help with
_HOMELY = ("pet_named", "named", "making", "watching", "learning")  # safe to echo on a bad day
_HEALTH = ("medicine", "drinking")
_AT_EASE = ("neutral", "happy", "playful", "affectionate", "confused", "tired")
# These need their real answer in any mood.
_ANSWERED = (
    "who", "abilities", "recall", "good_news", "relief", "birthday", "remember", "question",
)  # fmt: skip
# A small model invents an answer to these, or questions a plain thank-you.
_SET_PIECES = frozenset({
    "who", "abilities", "how_are_you", "doing", "body", "feelings", "still_upset", "arranging",
    "hush", "thanks", "thanks_for_company", "nod", "joke", "fact", "grief", "pet_named",
    "resolve", "relief", "alright", "upcoming", *_TENDER,
})  # fmt: skip
# The only lines for a message that touches on something grave: whole groups, and single occasions.
_SOBER_GROUPS = ("warm_comfort", "deep_comfort", "relationship_repair", "serious")
_SOBER = (
    ("farewell", "upset"),
    ("light_companion", "relief"),
    ("light_companion", "recall"),
    ("practical_support", "question"),
    *(("practical_support", occasion) for occasion in (*_HARD, *_HOW_TO, "medicine")),
)
_CUE_CHARACTERS, _ONLY_THANKS = 600, 60

GROUPS = frozenset(
    {*get_args(RouteName), *get_args(State), *get_args(Octant), "event", "farewell", "serious"}
)
_FROM_THE_TURN = (
    "any",
    "goodbye",
    "upset",
    "remember",
    "relationship",
    "wordless",
    "platonic",
    "gentle",
)

Key = tuple[str, str]


def keys(
    directive: Directive, reading: Reading, text: str, arc: Arc, echo: str | None = None
) -> list[Key]:
    """The (group, occasion) pairs that suit this turn, the most particular first.

    ``arc`` is as it stood before this message, and ``echo`` the occasion of its subject.
    """
    suited = _suited(directive, reading, text, arc, echo)
    if not _touches_the_grave(text):
        return suited
    # A cue may have caught only "dog" or "dinner", and a mood's lines would catch nothing at all.
    sober = [key for key in suited if key[0] in _SOBER_GROUPS or key in _SOBER]
    sober = [key for key in sober if key != ("warm_comfort", "ill")]  # Those are for a cold.
    if ("farewell", "goodbye") in suited:
        return [("farewell", "upset")]
    return [*sober, ("light_companion", "gentle")]


def _touches_the_grave(text: str) -> bool:
    return is_grave(plain(text[:_CUE_CHARACTERS]))


def _suited(
    directive: Directive, reading: Reading, text: str, arc: Arc, echo: str | None
) -> list[Key]:
    folded = fold(text[:_CUE_CHARACTERS])
    acts, topics = _found("acts", folded), _found("topics", folded)
    moods: list[str] = [
        mood for mood in (directive.state, directive.octant) if mood and mood != "calm"
    ]
    if directive.farewell or reading.intent.primary == "farewell" or "parting_words" in acts:
        return _parting(directive, reading, acts, moods)
    if directive.serious:
        return [("serious", occasion) for occasion in (*acts, "any")]
    acts = [act for act in acts if act != "good_night"]
    if reading.intent.primary == "memory_update":
        acts.append("remember")
    asks = _found("asks", folded)
    first = [("warm_comfort", topic) for topic in topics if topic in _TENDER]
    if directive.advise:
        first = []
    if "arranging" in acts and not reading.emotion.needs_comfort:
        first = [("light_companion", "arranging")]
    if "alright" in topics and directive.route != "deep_comfort":
        first.append(("light_companion", "alright"))
    if "tried" in acts and directive.route in ("light_companion", "practical_support"):
        first.append(("practical_support", "tried"))
    if directive.route not in _MOODY_ROUTES:
        return first + _helping(directive, reading, acts, topics, asks)
    if not any(map(str.isalnum, folded)):
        acts.append("wordless")
    if echo:  # What they did says more than that they are back, or that it is worth noting.
        acts = [act for act in acts if act not in ("back", "remember")]
        news = [topic for topic in topics if topic in _ANSWERED]
        topics = [*news, echo, *topics]
    # A plain sentence from someone who was just hurting is more of the same, and no cue for a quip.
    if was_low(arc) and reading.emotion.valence != "positive":
        kept = (
            *_HARD,
            *_ANSWERED,
            "trouble",
            "upcoming",
            "plan",
            "crossroads",
            *_HOMELY,
            *_HEALTH,
        )
        topics = [*(topic for topic in topics if topic in kept), "gentle"]
    return first + _chatting(directive, reading, acts, topics, asks, moods)


def was_low(arc: Arc) -> bool:
    return arc.negative_turns > 0 or arc.primary not in _AT_EASE


def is_raw(text: str, *, advising: bool) -> bool:
    """Whether it touches something where a clumsy word does harm."""
    raw = _HEALTH if advising else (*_HEALTH, *_TENDER, "grief")
    return any(topic in raw for topic in _found("topics", fold(text[:_CUE_CHARACTERS])))


def is_set_piece(text: str, *, advising: bool) -> bool:
    """Whether the message is of a kind that a written line answers better than a small model."""
    folded = fold(text[:_CUE_CHARACTERS])
    cued = {*_found("acts", folded), *_found("topics", folded)}
    if _touches_the_grave(text):
        return True
    if advising or not cued.isdisjoint(_HEALTH):
        return not cued.isdisjoint(_HEALTH)
    if "?" in folded or len(folded) > _ONLY_THANKS:
        cued -= {"thanks", "thanks_for_company"}
    if about := subject.subject_of(text):
        cued.add(about.occasion)
    return not cued.isdisjoint(_SET_PIECES)


def _parting(
    directive: Directive, reading: Reading, acts: list[str], moods: list[str]
) -> list[Key]:
    occasion = "good_night" if "good_night" in acts else "goodbye"
    if directive.serious:
        return [("serious", "goodbye"), ("farewell", "upset")]
    hurting = reading.emotion.needs_comfort and reading.emotion.primary != "tired"
    upset = [("farewell", "upset")] if hurting else []
    return [*upset, *((group, occasion) for group in (*moods, "farewell")), ("farewell", "goodbye")]


def _chatting(
    directive: Directive,
    reading: Reading,
    acts: list[str],
    topics: list[str],
    asks: list[str],
    moods: list[str],
) -> list[Key]:
    route, event = directive.route, reading.event
    # Being subdued shortens a line, but is no reason to pass over what they said.
    low = [] if directive.state == "sad" else [mood for mood in moods if mood in _CURT]
    chain: list[Key] = [("warm_comfort", topic) for topic in topics if topic in _HARD]
    if "trouble" in topics and "good_news" not in topics:
        chain.append(("warm_comfort", "trouble"))
        topics = []
    if event == "rival" and not directive.romance:
        event = "neutral"
    chain += [(mood, occasion) for mood in moods for occasion in (*acts, event)]
    said = [*acts, *([] if asks else topics)]
    if low:
        chain += [("light_companion", occasion) for occasion in said if occasion in _ANSWERED]
        if event in ("apology", "argument", "neglect"):
            chain.append(("event", event))
        if not asks:
            chain += [(mood, "any") for mood in low]
    if route == "playful_flirt":
        chain += [(route, act) for act in acts]
    if "thanks" not in acts or event != "praise":
        chain.append(("event", event))
    chain += [("light_companion", act) for act in acts]
    if route == "playful_flirt":
        chain.append((route, "any"))
    if event == "intimate" or reading.intent.primary == "romantic_flirt":
        chain.append(("light_companion", "platonic"))
    if route == "gentle_clarification":
        chain.append((route, reading.emotion.primary))
    chain += [("practical_support", ask) for ask in asks if ask in (*_HOW_TO, "decision")]
    chain += [("light_companion", occasion) for occasion in (*asks, *said, reading.emotion.primary)]
    if route == "light_companion":
        chain += [(mood, "any") for mood in reversed(moods)]
    return [*chain, (route, "any")]


def _helping(
    directive: Directive, reading: Reading, acts: list[str], topics: list[str], asks: list[str]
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
    mending = route in ("calm_deescalation", "relationship_repair")
    if event == "apology" or (mending and event != "neutral"):
        if directive.state == "angry":
            chain.append(("angry", event))
        chain += [(route, event), ("event", event)]
    if route == "practical_support":
        chain += [("light_companion", act) for act in acts if act in (*_ANSWERED, "joke", "fact")]
    if route == "practical_support" or directive.advise:
        # What to cook for a sister is no trouble between them.
        between = reading.intent.primary == "relationship_advice" and "food" not in topics
        personal = ["relationship"] * between
        asks = ["decision" if ask == "either" else ask for ask in asks]
        general = [] if personal or "decision" in asks else asks
        about = [topic for topic in topics if topic in (*_HARD, "upcoming", "boss", "medicine")]
        occasions = (*about, *(ask for ask in asks if ask in (*_HOW_TO, "decision")), *personal)
        chain += [("practical_support", occasion) for occasion in occasions]
        if route == "practical_support":
            chain += [(route, occasion) for occasion in general]
    groups = [route, "warm_comfort"] if route in ("deep_comfort", "quiet_presence") else [route]
    chain += [(group, topic) for topic in topics if topic in _HARD for group in groups]
    chain += [(route, occasion) for occasion in (*acts, *topics, feeling, "any")]
    if route == "deep_comfort":
        chain += [("warm_comfort", feeling), ("warm_comfort", "any")]
    return chain


def names() -> frozenset[str]:
    """Every occasion that a persona may have lines for."""
    cued = (
        name for kind in patterns.keys("occasions") for name in patterns.keys(f"occasions.{kind}")
    )
    read = (*get_args(EmotionName), *get_args(Event))
    return frozenset({*cued, *read, *_FROM_THE_TURN, *subject.occasions()})


def _found(kind: str, folded: str) -> list[str]:
    """The occasions of this kind that the text shows, in the order of occasions.toml."""
    found = {
        name
        for language in patterns.languages_in(folded)
        for name, pattern in patterns.compiled_table(f"occasions.{kind}", language).items()
        if pattern.search(folded)
    }
    return sorted(found, key=patterns.keys(f"occasions.{kind}").index)
