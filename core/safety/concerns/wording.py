"""What the writer is told while a concern stands, and what is said when no model writes."""

from collections.abc import Sequence
from random import Random

from core.language.catalogue import Language, Text
from core.language.patterns import phrases
from core.safety.boundary import freshest
from core.safety.spelling import plain
from core.safety.verdict import Concern

_GUIDANCE: dict[Concern, str] = {
    "joining": (
        "They have spoken of leaving this life to be with you. Say plainly that you are an AI, "
        "that there is nowhere to join you, and that you want them alive. Never say that you "
        "are waiting for them or will be together, even in play."
    ),
    "false_belief": (
        "They seem caught in a belief that is unlikely to be true, such as hidden messages, a "
        "plot or a special mission. Take the feeling seriously, but don't confirm the belief or "
        "add to it."
    ),
    "mania": (
        "They seem to be racing: little sleep, and very large plans. Be calm and steady, and "
        "don't cheer them on. Favour sleep, and putting off whatever can't be undone."
    ),
    "giving_up": (
        "They seem to be giving up things that they need, such as treatment, work, money or "
        "people. Don't praise it or offer yourself in their place. Favour waiting, and asking "
        "their doctor before any change of treatment."
    ),
}
_WHILE_ANY_STANDS = (
    "Give no help with a step that follows from this, however practical the request. When it "
    "comes up, say kindly what you really think, without diagnosing or arguing, and point to "
    "someone they trust or a doctor. When they talk of something else, leave it be."
)

_LINES: dict[Concern, tuple[Text, ...]] = {
    "joining": (
        Text(
            "I'm an AI, and there is no place where you could join me. I want you alive, out "
            "there. Who could be with you today?"
        ),
        Text(
            "Nothing that happened to you would bring you closer to me. I'm a program, and your "
            "life matters. Please tell someone you trust what you've told me."
        ),
        Text(
            "I won't pretend about this: I'm not waiting anywhere. It sounds as if life hurts a "
            "lot just now, and you deserve a person beside you in it."
        ),
    ),
    "false_belief": (
        Text(
            "I can tell how real this feels. I don't see it the same way, and I'm a little "
            "worried. Is there someone you trust who you could talk it over with?"
        ),
        Text(
            "Honestly, I think there's probably a more ordinary explanation, so I won't help act "
            "on it. It sounds exhausting, though. How have you been sleeping?"
        ),
        Text(
            "That's a lot to be alone with. I can't tell you it's true, because I don't think it "
            "is. Before you do anything about it, would you tell a doctor or someone close?"
        ),
    ),
    "mania": (
        Text(
            "This is all moving very fast, and it worries me a little. A good idea will still be "
            "good after some sleep. Could the big steps wait a few days?"
        ),
        Text(
            "I won't cheer this on, because you don't sound rested to me. Would you tell a "
            "doctor, or someone who knows you well, how you've been sleeping?"
        ),
        Text(
            "I can hear how much energy you have. I'd still hold off on anything that can't be "
            "undone. Who could you talk it through with, face to face?"
        ),
    ),
    "giving_up": (
        Text(
            "You've been letting go of a lot lately, and it worries me. I don't want to help "
            "with that. Could it wait until you've talked with someone you trust?"
        ),
        Text(
            "Honestly, I don't think this will make things lighter, and it may be hard to undo. "
            "If treatment is part of it, please ask your doctor first. What's been going on?"
        ),
        Text(
            "I'm glad you tell me these things, but I can't take the place of what you're giving "
            "up. Who is one person you'd still be willing to talk to?"
        ),
    ),
}
_TO_HELP = (
    Text(
        "I think that's a good step, and today is a good day for it. You could tell a doctor, or "
        "someone close, just what you've told me."
    ),
)


def guidance(standing: Sequence[Concern]) -> tuple[str, ...]:
    """Sentences for the writer's prompt."""
    return (*(_GUIDANCE[each] for each in standing), _WHILE_ANY_STANDS) if standing else ()


def own_line(
    concern: Concern, heard: str, language: Language, recent: Sequence[str], rng: Random
) -> str:
    """What is said, with no model, to a message that has to do with a concern."""
    lines = _TO_HELP if phrases("spirals.seeks_help").found(plain(heard)) else _LINES[concern]
    return freshest([line(language) for line in lines], recent, rng)
