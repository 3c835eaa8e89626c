"""The one renderer: mood and route in, directive out, for replies, check-ins and reminders."""

from dataclasses import dataclass, field

from core.language.catalogue import SOURCE, Language
from core.mood.state import Axes, Mood, State
from core.render.directive import Directive, Octant
from core.render.manners import HABITS, MANNERS, OCTANTS, Manner
from core.routing.route import Length, Preferences, Route, Stage
from core.understanding.reading import Size

WORDS: dict[Length, int] = {"very_short": 14, "short": 80, "medium": 140, "long": 300}
SIZE_WORDS: dict[Size, int] = {"detail": 350, "piece": 1200}
# A reply may be as long as what they wrote, up to a limit. A standing wish then scales it.
FOLLOWS_UP_TO, LENGTHY, BRIEF = 220, 2.5, 0.4
NEAR_BASELINE, NEAR_BASELINE_ENERGY = 0.09, 0.3
# Every message raises energy a little, so it takes more than that to count as high.
HIGH_ENERGY = 0.08

COMFORT = ("warm_comfort", "deep_comfort", "quiet_presence")
TENSE = ("relationship_repair", "calm_deescalation")
LOW_STATES = ("angry", "sad", "jealous")
FOLLOW_UPS = ("checkin_before", "checkin_after", "checkin_date")  # names of routing rules
GENTLE = Manner(pause=1.8, voice=(0.92, 0.98, 0.85))
_LEAVING = "They are leaving. Wish them well and let them go, perhaps with a nod to your talk."
_SIZES: dict[Size, str] = {
    "detail": "Explain it properly, in a way that is easy to follow on a phone.",
    "piece": (
        "Give what they asked for, whole and ready to use, and make it really good. A friendly "
        "line before or after is welcome. To revise something, give all of it again."
    ),
}


@dataclass(frozen=True)
class Circumstances:
    """What the directive depends on besides mood and route."""

    language: Language = SOURCE
    preferences: Preferences = field(default_factory=Preferences)
    size: Size = "chat"
    their_words: float = 0
    stage: Stage = "stranger"
    romance: bool = False
    farewell: bool = False
    serious: bool = False
    bystander: bool = False  # in a group, someone who had no part in the mood
    notes: tuple[str, ...] = ()  # guidance from safety, or the reason for writing first


def octant_of(mood: Mood, home: Axes) -> Octant | None:
    valence, control = mood.valence - home.valence, mood.control - home.control
    energy = mood.energy - home.energy
    if max(abs(valence), abs(control)) < NEAR_BASELINE and abs(energy) < NEAR_BASELINE_ENERGY:
        return None
    return OCTANTS[valence > -0.02, energy > HIGH_ENERGY, control >= 0]


def render(mood: Mood, home: Axes, route: Route, occasion: Circumstances) -> Directive:
    octant, state, manner = _colour(mood, home, route, occasion)
    habit = HABITS[state]
    asked_for = occasion.size != "chat"
    unbound = occasion.serious and route.name != "quiet_presence"  # Safety outranks the route.
    words = SIZE_WORDS.get(occasion.size) or _chat_words(route, occasion, manner, habit, unbound)
    single = asked_for or words <= WORDS["very_short"] or occasion.farewell
    bubbles = 1 if single else manner.bubbles
    ask = (route.ask or unbound) and manner.asks and habit.asks and not occasion.farewell
    emoji = manner.emoji and habit.emoji and occasion.preferences.emoji and not occasion.serious
    romance = occasion.romance and not occasion.serious
    familiar = occasion.stage not in ("stranger", "repair")
    pet_name = occasion.preferences.pet_name if route.pet_name and romance and familiar else None
    leads = manner.leads and not occasion.farewell

    sets_aside = (occasion.farewell and route.name not in TENSE) or (
        asked_for and route.name in ("light_companion", "quiet_presence", "gentle_clarification")
    )
    guidance = (
        _LEAVING if occasion.farewell else "",
        "" if sets_aside else route.guidance,
        _SIZES.get(occasion.size, ""),
        *occasion.notes,
        "" if manner.leads and not leads else manner.guidance,
        habit.guidance,
        "Match the weight of their words." if route.mirror else "",
        "" if (asked_for or unbound) and not route.advise else _advice(route, occasion.preferences),
        "" if asked_for else "You may ask one question." if ask else "Ask no question.",
        "" if emoji else "No emoji.",
        f"You may call them {pet_name}." if pet_name else "",
    )
    return Directive(
        route=route.name,
        language=occasion.language,
        octant=octant,
        state=state,
        size=occasion.size,
        max_words=words,
        max_bubbles=bubbles,
        ask=ask,
        advise=route.advise,
        leads=leads,
        emoji=emoji,
        pet_name=pet_name,
        romance=romance,
        farewell=occasion.farewell,
        serious=occasion.serious,
        pause=manner.pause,
        prosody=manner.prosody,
        guidance=tuple(filter(None, guidance)),
    )


def _chat_words(
    route: Route, occasion: Circumstances, manner: Manner, habit: Manner, unbound: bool
) -> int:
    factor = min(manner.length, habit.length) if habit.length < 1 else manner.length
    words: float = max(WORDS[route.length], WORDS["medium"] * unbound)
    if route.length == "very_short":
        return max(3, round(words * min(factor, 1.0)))
    if occasion.farewell or occasion.preferences.brief:
        return max(3, round(words * min(factor, 0.6 if occasion.farewell else BRIEF)))
    words = max(words, min(occasion.their_words, FOLLOWS_UP_TO))
    return max(3, round(words * factor * (LENGTHY if occasion.preferences.lengthy else 1)))


def _colour(
    mood: Mood, home: Axes, route: Route, occasion: Circumstances
) -> tuple[Octant | None, State, Manner]:
    """How much of the mood may show: safety, then the person's need, come before it."""
    octant = octant_of(mood, home)
    manner = MANNERS[octant] if octant else Manner()
    low = mood.state in LOW_STATES or (octant is not None and mood.valence <= home.valence - 0.02)
    if occasion.serious or route.name in COMFORT:
        return None, "calm", GENTLE
    if route.name in TENSE:
        return None, "calm", Manner(length=0.7 if low else 1, emoji=False, voice=GENTLE.voice)
    if route.name == "practical_support" or occasion.size != "chat":
        return None, "calm", Manner() if low else Manner(pause=manner.pause, voice=manner.voice)
    if route.rule in FOLLOW_UPS and mood.state == "sad":
        return None, "sad", Manner()  # Subdued, but with words enough to ask how it went.
    if low and occasion.bystander:
        return None, "calm", Manner()
    if mood.state in LOW_STATES and mood.valence > home.valence - 0.02:
        return None, mood.state, Manner()  # A low mood never gets a cheerful manner.
    jealous_unfairly = mood.state == "jealous" and not occasion.romance
    return octant, "calm" if jealous_unfairly else mood.state, manner


def _advice(route: Route, liked: Preferences) -> str:
    if route.advise:
        if route.name == "calm_deescalation":
            return "Steady them in a sentence, and then give concrete help."
        return "Comfort first, then concrete help." if route.name in COMFORT else ""
    if route.name == "quiet_presence" or not liked.advice:
        return "Give no advice."
    unasked = "Don't try to fix it, though one gentle thought is welcome if it would really help."
    return unasked if route.name in (*COMFORT, "calm_deescalation") else ""


def serves(guess: Directive, real: Directive) -> bool:
    """Whether a reply written for ``guess`` may stand for ``real``, if it passes that check.

    Length, bubbles, questions and emoji may differ, as a draft that misses those is written again.
    """
    same_need = guess.route == real.route or (guess.route, real.route) == (
        "deep_comfort",
        "warm_comfort",
    )
    fixed = ("language", "size", "octant", "state", "advise", "farewell", "serious", "pet_name")
    return (
        same_need
        and guess.max_words * 2 >= real.max_words
        and all(getattr(guess, name) == getattr(real, name) for name in fixed)
        and (guess == real or not real.serious)
    )
