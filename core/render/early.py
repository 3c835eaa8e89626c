"""What an early draft is told, and whether it may stand once the model's reading has come.

The local reader seldom knows small talk from a request for help or a complaint, and a capable
writer does. So for those the early draft gets *open* guidance, which leaves the choice to it.
Comfort, flirting, pieces and a low mood are never left open.
"""

from core.render.directive import Directive
from core.render.manners import LOW_OCTANTS
from core.render.renderer import COMFORT, LOW_STATES, SIZE_WORDS
from core.routing.route import Route, RouteName
from core.routing.templates import TEMPLATES
from core.understanding.reading import Emotion

EVERYDAY: dict[RouteName, str] = {
    "light_companion": "Small talk or play",
    "practical_support": "A question or a problem",
    "calm_deescalation": "Anger at someone else",
    "relationship_repair": "A complaint about you",
    "gentle_clarification": "Confusion",
}
OPEN = "\n".join(
    (
        "Follow the one line that fits their message.",
        *(f"- {when}: {TEMPLATES[route]}" for route, when in EVERYDAY.items()),
        "",
    )
)
EVEN_ODDS = 0.5
_THE_SAME = (
    *("language", "scene", "farewell", "serious", "pet_name", "candid"),
    *("octant", "state", "coloured", "glad"),
)


def is_everyday(directive: Directive) -> bool:
    """An experiment's own wording, like safety's, has to be told to the writer as it is."""
    plain = directive.route in EVERYDAY and TEMPLATES[directive.route] in directive.guidance
    return plain and directive.size != "piece" and not (directive.serious or directive.scene)


def open_route(*, ask: bool) -> Route:
    return Route(name="light_companion", ask=ask, guidance=OPEN, rule="open")


def with_room_to_explain(opened: Directive) -> Directive | None:
    """``opened`` is rendered from the open route. None if a low mood shows in it."""
    if opened.octant in LOW_OCTANTS or opened.state in LOW_STATES:
        return None
    room = {"usual_words": opened.max_words, "max_words": SIZE_WORDS["detail"]}
    return opened.model_copy(update=room)


def is_worth_drafting(guess: Directive, felt: Emotion) -> bool:
    """A guess that they need comfort or quiet seldom stands if it rests on an unsure feeling."""
    return guess.route not in COMFORT or guess.scene or felt.confidence > EVEN_ODDS


def serves(guess: Directive, real: Directive) -> bool:
    """Whether a reply written for ``guess`` may stand for ``real``, if it passes that check.

    Length, bubbles and emoji may differ, as a draft that misses those is written again. So is one
    that asks when it shouldn't, but nothing would catch a question that was held back.
    """

    def same(*names: str) -> bool:
        return all(getattr(guess, name) == getattr(real, name) for name in names)

    if real.serious or real.scene:
        return guess == real
    if not same(*_THE_SAME) or guess.max_words * 2 < real.max_words or real.ask > guess.ask:
        return False
    if OPEN in guess.guidance:
        return is_everyday(real)
    gentler = (guess.route, real.route) == ("deep_comfort", "warm_comfort")
    return (gentler or same("route")) and same("size", "advise")
