"""What an early draft is told, and whether it may stand once the model's reading has come.

The local reader seldom knows small talk from a request for help or a complaint, and a capable
writer does. So for those the early draft gets *open* guidance, which leaves the choice to it.
Comfort, flirting, pieces and a low mood are never left open.
"""

from core.render.directive import Directive
from core.render.renderer import LOW_STATES, SIZE_WORDS
from core.routing.route import Route
from core.routing.templates import TEMPLATES

EVERYDAY = (
    "light_companion",
    "practical_support",
    "calm_deescalation",
    "relationship_repair",
    "gentle_clarification",
)
OPEN = (
    "Judge for yourself what they need. In small talk or a game, be good company. If they want "
    "help, give it concretely. If they have been wronged, take their side. If you let them down, "
    "own it briefly."
)
_ONLY_THEN = "Any word here on your manner is only for easy talk."
_LOW_OCTANTS = ("biting", "irritable", "cold", "crushed")
_ALWAYS_THE_SAME = ("language", "scene", "farewell", "serious", "pet_name", "candid")
_COLOUR = ("octant", "state", "coloured", "glad")


def is_everyday(directive: Directive) -> bool:
    """An experiment's own wording, like safety's, has to be told to the writer as it is."""
    plain = directive.route in EVERYDAY and TEMPLATES[directive.route] in directive.guidance
    return plain and directive.size != "piece" and not (directive.serious or directive.scene)


def open_route(*, ask: bool) -> Route:
    return Route(name="light_companion", ask=ask, guidance=OPEN, rule="open")


def with_room_to_explain(opened: Directive) -> Directive | None:
    """``opened`` is rendered from the open route. None if a low mood shows in it."""
    if opened.octant in _LOW_OCTANTS or opened.state in LOW_STATES:
        return None
    room = {"usual_words": opened.max_words, "max_words": SIZE_WORDS["detail"]}
    guidance = (*opened.guidance, _ONLY_THEN) if opened.coloured else opened.guidance
    return opened.model_copy(update={**room, "guidance": guidance})


def serves(guess: Directive, real: Directive) -> bool:
    """Whether a reply written for ``guess`` may stand for ``real``, if it passes that check.

    Length, bubbles, questions and emoji may differ, as a draft that misses those is written again.
    """

    def same(*names: str) -> bool:
        return all(getattr(guess, name) == getattr(real, name) for name in names)

    if real.serious or real.scene:
        return guess == real
    if not same(*_ALWAYS_THE_SAME) or guess.max_words * 2 < real.max_words:
        return False
    if OPEN in guess.guidance:
        # The other everyday routes set the mood aside, as the open guidance does.
        easy_talk = real.route in ("light_companion", "gentle_clarification")
        return is_everyday(real) and same(*(_COLOUR if easy_talk else ("glad",)))
    gentler = (guess.route, real.route) == ("deep_comfort", "warm_comfort")
    return (gentler or same("route")) and same("size", "advise", *_COLOUR)
