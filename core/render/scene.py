"""The directive for a scene of a story, where the mood is the character's and may show in full."""

from core.mood.state import Axes, Mood, State
from core.render.directive import Directive
from core.render.renderer import SIZE_WORDS, Circumstances, octant_of
from core.routing.route import Route

USUAL, SHORTEST, LONGEST = 150, 80, 350  # words, before the player has asked for another length
BRIEF, LENGTHY = 50, 450

_FEELS: dict[State, str] = {
    "happy": "in good spirits",
    "shy": "flustered, and fond of their character",
    "jealous": "jealous",
    "angry": "angry with their character",
    "sad": "hurt and low",
}
_SHOW = (
    "What has happened has left your character {felt}. Let that show in their own way, without "
    "naming it, unless this moment changes it."
)
_NO_ROMANCE = "There is no romance or flirting in this story. If it is offered, turn it aside."


def render_scene(
    mood: Mood, home: Axes, route: Route, occasion: Circumstances, opening_words: float
) -> Directive:
    """``opening_words`` is the length of the card's greeting, by which its author set the pace."""
    liked = occasion.preferences
    state = "calm" if mood.state == "jealous" and not occasion.romance else mood.state
    usual = min(max(opening_words or USUAL, occasion.their_words, SHORTEST), LONGEST)
    guidance = (
        *occasion.notes,
        _SHOW.format(felt=_FEELS[state]) if state in _FEELS else "",
        "" if occasion.romance else _NO_ROMANCE,
        "" if liked.emoji else "No emoji.",
    )
    return Directive(
        route=route.name,
        language=occasion.language,
        octant=octant_of(mood, home),
        state=state,
        coloured=state != "calm",
        stage=occasion.stage,
        size="piece",
        scene=True,
        max_words=SIZE_WORDS["piece"],
        usual_words=BRIEF if liked.brief else LENGTHY if liked.lengthy else int(round(usual, -1)),
        ask=True,
        emoji=liked.emoji,
        romance=occasion.romance,
        guidance=tuple(filter(None, guidance)),
    )
