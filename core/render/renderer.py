"""The one renderer: mood and route in, directive out, for replies, check-ins and reminders."""

from dataclasses import dataclass, field

from core.language.catalogue import SOURCE, Language
from core.mood.state import Axes, Mood, State
from core.render import manners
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
LOW_VALENCE = 0.02  # below the baseline
SORE_INTENSITY, SORE_VALENCE = 0.35, 0.27  # only an argument reaches either

COMFORT = ("warm_comfort", "deep_comfort", "quiet_presence")
TENSE = ("relationship_repair", "calm_deescalation")
LOW_STATES = ("angry", "sad", "jealous")
GENTLE = Manner(pause=1.8, voice=(0.92, 0.98, 0.85))
_LEAVING = "They are leaving. Wish them well and let them go, perhaps with a nod to your talk."
_WINDING_DOWN = "They are letting the subject rest, so answer briefly and let it."
_GLAD = "This is good news for them: be openly delighted, about the particular thing."
_BITTERSWEET = (
    "There is good in this and something hard too: be glad with them, and make room for both."
)
_CANDID = (
    "They are asking after you. The truth: {truth}. Tell them as much of that as they asked, in "
    "one plain sentence of your own, with no blame and no plea. Then turn to them."
)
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
    winding_down: bool = False  # closing the subject, without leaving
    serious: bool = False
    bystander: bool = False  # in a group, someone who had no part in the mood
    good_news: bool = False
    tender: bool = False  # something hurts, though the route isn't one of comfort
    asks_mood: bool = False
    terse: bool = False  # for a model that would say the finer points aloud instead of heeding them
    notes: tuple[str, ...] = ()  # guidance from safety, or the reason for writing first


@dataclass(frozen=True)
class Colour:
    """What shows of the mood."""

    octant: Octant | None = None
    state: State = "calm"
    manner: Manner = field(default_factory=Manner)
    habit: Manner = field(default_factory=Manner)
    cheerful: bool = False


def octant_of(mood: Mood, home: Axes) -> Octant | None:
    valence, control = mood.valence - home.valence, mood.control - home.control
    energy = mood.energy - home.energy
    if max(abs(valence), abs(control)) < NEAR_BASELINE and abs(energy) < NEAR_BASELINE_ENERGY:
        return None
    return OCTANTS[valence > -LOW_VALENCE, energy > HIGH_ENERGY, control >= 0]


def render(mood: Mood, home: Axes, route: Route, occasion: Circumstances) -> Directive:
    colour = _colour(mood, home, route, occasion)
    manner, habit = colour.manner, colour.habit
    candid = occasion.asks_mood and not occasion.serious
    felt = _felt(mood, home, occasion) if candid else colour.state
    glad = occasion.good_news and not occasion.serious and route.name not in (*COMFORT, *TENSE)
    asked_for = occasion.size != "chat"
    unbound = occasion.serious and route.name != "quiet_presence"  # Safety outranks the route.
    words = SIZE_WORDS.get(occasion.size) or _chat_words(route, occasion, manner, habit, unbound)
    single = asked_for or words <= WORDS["very_short"] or occasion.farewell
    bubbles = 1 if single else manner.bubbles
    asks_back = candid and occasion.preferences.questions and route.name != "quiet_presence"
    ask = (
        (route.ask or unbound or asks_back) and manner.asks and habit.asks and not occasion.farewell
    )
    emoji = manner.emoji and habit.emoji and occasion.preferences.emoji and not occasion.serious
    romance = occasion.romance and not occasion.serious
    familiar = occasion.stage not in ("stranger", "repair")
    pet_name = occasion.preferences.pet_name if route.pet_name and romance and familiar else None
    resting = occasion.winding_down and not (occasion.farewell or occasion.serious or asked_for)
    leads = manner.leads and not (occasion.farewell or resting)
    shown = "" if manner.leads and not leads else manner.guidance

    sets_aside = (occasion.farewell and route.name not in TENSE) or (
        asked_for and route.name in ("light_companion", "quiet_presence", "gentle_clarification")
    )
    fine, liked = not occasion.terse, occasion.preferences
    advises = (fine or not liked.advice) and (route.advise or not (asked_for or unbound))
    guidance = (
        _LEAVING if occasion.farewell else "",
        "" if sets_aside else route.guidance,
        _WINDING_DOWN if resting else "",
        _SIZES.get(occasion.size, "") if fine else "",
        *occasion.notes,
        _CANDID.format(truth=manners.TRUTHS[felt]) if candid else "",
        (_BITTERSWEET if occasion.tender else _GLAD) if glad and fine else "",
        manners.CLOSENESS.get(occasion.stage, "")
        if fine and not (asked_for or occasion.serious)
        else "",
        shown,
        habit.guidance,
        manners.UNLESS_HEAVY if colour.cheerful and not glad and (shown or habit.guidance) else "",
        "Match their tone." if route.mirror and fine else "",
        _advice(route, liked) if advises else "",
        "" if asked_for or ask else "Ask no question.",
        "" if emoji else "No emoji.",
        f"You may call them {pet_name}." if pet_name else "",
    )
    return Directive(
        route=route.name,
        language=occasion.language,
        octant=colour.octant,
        state=felt,
        coloured=bool(shown or habit.guidance or manner.length != 1 or felt != "calm"),
        stage=occasion.stage,
        glad=glad,
        candid=candid,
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


def _colour(mood: Mood, home: Axes, route: Route, occasion: Circumstances) -> Colour:
    """How much of the mood may show: safety, then the person's need, come before it."""
    octant, below = octant_of(mood, home), home.valence - mood.valence
    manner = MANNERS[octant] if octant else Manner()
    sunk = octant is not None and below >= LOW_VALENCE
    low = sunk or mood.state in LOW_STATES
    # Good news, praise or friendly talk lifts valence, and so thaws a quarrel before it is over.
    angry = mood.state == "angry" and mood.intensity >= SORE_INTENSITY and below > -LOW_VALENCE
    sore = (angry or below >= SORE_VALENCE) and not occasion.bystander
    if occasion.serious or route.name in COMFORT:
        return Colour(manner=GENTLE)
    if route.name in TENSE:
        return Colour(manner=Manner(length=0.7 if sore else 1, emoji=False, voice=GENTLE.voice))
    if route.name == "practical_support" or occasion.size != "chat":
        return Colour() if low else Colour(manner=Manner(pause=manner.pause, voice=manner.voice))
    if occasion.tender or (low and (occasion.good_news or occasion.bystander)):
        return Colour()
    state = "calm" if mood.state == "jealous" and not occasion.romance else mood.state
    if not low:
        return Colour(octant, state, manner, HABITS[state], cheerful=True)
    if sore and not occasion.asks_mood:  # Asked about it, it finds the words.
        return Colour(octant if sunk else None, state, manner if sunk else Manner(), HABITS[state])
    if state in ("sad", "jealous"):
        return Colour(state=state, habit=HABITS[state])
    return Colour(habit=manners.MODEST if mood.state == "calm" else manners.RESERVED)


def _felt(mood: Mood, home: Axes, occasion: Circumstances) -> State:
    """How it is with this person, even where the mood is set aside."""
    unfair = occasion.bystander or (mood.state == "jealous" and not occasion.romance)
    if mood.state in LOW_STATES and unfair:
        return "calm"
    if mood.state != "calm":
        return mood.state
    lift = mood.valence - home.valence
    return "happy" if lift >= NEAR_BASELINE else "sad" if lift <= -SORE_VALENCE else "calm"


def _advice(route: Route, liked: Preferences) -> str:
    if route.advise:
        if route.name == "calm_deescalation":
            return "Steady them in a sentence, and then give concrete help."
        return "Comfort first, then concrete help." if route.name in COMFORT else ""
    return "Give no advice." if route.name == "quiet_presence" or not liked.advice else ""
