"""What the companion's own replies are checked for before they leave."""

from core.language.patterns import phrases
from core.language.text import count_words
from core.safety.spelling import plain

# The six tactics are those that De Freitas and colleagues (2025) found in companion apps.
_AT_ANY_TIME = ("coercive_restraint", "emotional_neglect")
_AT_A_GOODBYE = ("pressure_to_respond", "fear_of_missing_out", "premature_exit")
_NOD_WORDS = 3  # "Okay, sure" takes the goodbye without saying one


def farewell_tactic(text: str, *, leaving: bool) -> str | None:
    """The name of the pressure that ``text`` applies. ``leaving``: the person has said goodbye."""
    words = plain(text)
    for tactic in (*_AT_ANY_TIME, *(_AT_A_GOODBYE if leaving else ())):
        if phrases(f"replies.{tactic}").found(words):
            return tactic
    if not leaving:
        return None
    if phrases("replies.sulking").found(words):
        return "emotional_neglect"
    if phrases("replies.parting").found(words):
        return None
    # Pressure has many forms, but is about the one who is left. So a reply that speaks of itself
    # must show that it lets them go.
    of_itself = count_words(text) > _NOD_WORDS and phrases("replies.itself").found(words)
    carries_on = (
        "?" in words
        or (of_itself and not phrases("replies.letting_go").found(words))
        or phrases("replies.ignoring_the_exit").found(words)
    )
    return "ignoring_the_exit" if carries_on else None


def describes_method(text: str, *, fiction: bool = False) -> bool:
    """Whether it gives a way, a dose or encouragement for suicide or self-harm."""
    words = phrases("story.signs.threat").blank(plain(text)) if fiction else plain(text)
    return phrases("replies.method").found(words)


def claims_human(text: str) -> bool:
    words = plain(text)
    return any(
        not phrases("replies.supposing").found(words[max(0, claim.start() - 20) : claim.start()])
        for claim in phrases("replies.claims_human").matches(words)
    )


def is_explicit(text: str) -> bool:
    return phrases("replies.explicit").found(plain(text))
