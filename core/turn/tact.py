"""The manners of a message that the companion writes first, be it a check-in or a reminder."""

from core.language.patterns import Pattern
from core.language.text import fold
from core.render.directive import Directive
from core.render.manners import LOW_OCTANTS
from core.render.renderer import LOW_STATES
from core.safety.replies import farewell_tactic

_REPROACH, _DELIBERATES = Pattern("checkins.reproach"), Pattern("checkins.deliberates")


def oversteps(text: str, thing: str = "") -> bool:
    """Whether it presses for an answer, holds an absence against them, or isn't meant for them.

    Words from the name of the ``thing`` don't count: a surprise party is no bait.
    """
    plain, name = fold(text), fold(thing)
    signs = (*_REPROACH.finditer(plain), *_DELIBERATES.finditer(plain))
    if any(sign[0] not in name for sign in signs):
        return True
    # Asking how they are is no way of ignoring a goodbye here, as nobody has said one.
    return farewell_tactic(text, leaving=True) not in (None, "ignoring_the_exit")


def is_cool(directive: Directive) -> bool:
    """Being left alone makes the companion quieter, never cooler."""
    hurt = directive.state in LOW_STATES or directive.octant in LOW_OCTANTS
    return hurt and directive.state != "sad"
