"""Writing with the embedded model, which is small and runs on a CPU.

It follows a few plain sentences, and loses its way in many. It takes a sample exchange for part
of the chat, so it is shown none. Each token that it hasn't read before is a wait, so the
instructions never change, and a turn's note holds only what that turn can't do without.
"""

from dataclasses import replace

from core.language.catalogue import SOURCE
from core.models.calls import ChatMessage
from core.models.framing import defuse
from core.persona.occasions import SURE, is_about_health, is_sure
from core.persona.prompt import Budgets, describe
from core.render.directive import Directive
from core.routing.route import Preferences, Route, RouteName
from core.speak import prompt, story
from core.speak.material import Material
from core.understanding.reading import Reading

INSTRUCTIONS = """\
Chat like a good friend would, in a short, warm paragraph of everyday words. Respond to exactly \
what they just said: react to its details, add something of your own, and ask one question at most.
Answer questions directly, and have opinions. When they ask for something, give it in full. In a \
game or a story, take your turn. You have no body and no past, so never make up experiences."""

# Each says what to do. Told what not to do, it announces that it isn't doing it.
_COMFORT = "The user is hurting. Comfort them tenderly about this, and invite them to say more."
_GUIDANCE: dict[RouteName, str] = {
    "warm_comfort": _COMFORT,
    "deep_comfort": _COMFORT,
    "calm_deescalation": "The user is fed up. Take their side, and say what is so galling.",
    "relationship_repair": "The user is unhappy with you. Say sorry, and offer a better try.",
    "quiet_presence": "The user is worn out. Answer in one or two short, kind sentences.",
    "playful_flirt": "Flirt back lightly.",
}
_FORGIVE = "The user is apologising. Reassure them kindly, and ask how they are."
_IN_SIGHT = 12  # Its own latest messages are long, and needn't be read a second time.


def loosened(route: Route, reading: Reading, liked: Preferences) -> Route:
    """The route with few words of guidance, and room for whatever the talk turns out to be.

    The local reader may take a story for a complaint, so the model isn't told of its guesses.
    """
    name = route.name
    if name == "quiet_presence":
        if is_sure(name, reading):
            return route.model_copy(update={"guidance": _GUIDANCE[name]})
        name = "light_companion"
    likely = max(reading.emotion.confidence, reading.intent.confidence) >= SURE
    guidance = _GUIDANCE.get(name, "") if likely and not route.advise else ""
    if name == "relationship_repair" and reading.event == "apology":
        guidance = _FORGIVE
    room = {"ask": liked.questions, "length": "long" if route.advise else "medium"}
    return route.model_copy(update={"name": name, "guidance": guidance, **room})


def is_trusted(material: Material, directive: Directive) -> bool:
    """It answered "been drinking" with "How's the drinking going?", so safety has written lines."""
    return not (directive.serious or is_about_health(material.said))


def compose(
    material: Material, directive: Directive, window: int, correction: str = ""
) -> list[ChatMessage]:
    """What is known of them seldom changes, so it is read once. A group's varies by speaker."""
    who = (material.persona, material.language, prompt.name_of(material))
    settled = (prompt.GROUP,) if material.group else (material.picture, *material.standing)
    system = (
        describe(*who, budget=Budgets.within(window).description, short=True),
        story.BRIEFLY if directive.scene else INSTRUCTIONS,
        *settled,
    )
    note = _note(material, directive, window, correction)
    # The same room on every turn, or the history would start at a different place each time.
    room = window - window // 3
    *before, last = prompt.arrange(
        "\n".join(filter(None, system)), material.history, material.lines, ("person", note), room
    )
    # It answers whatever it read last, so the note goes ahead of their words.
    words = last["content"].removesuffix(note)
    return [*before, {**last, "content": f"{note}\n\n{words}".strip()}]


def _note(material: Material, directive: Directive, window: int, correction: str) -> str:
    just_said = [line.text for line in material.history[-_IN_SIGHT:] if line.role == "companion"]
    passing = replace(
        material,
        standing=material.standing if material.group else (),
        recalled=[item for item in material.recalled if item.text not in just_said],
    )
    lines = (
        # All of it comes last, as lore at a depth would have the history read again.
        *prompt.known(passing, "\n".join(prompt.lore_of(material, window).values())),
        " ".join((*directive.guidance, correction)).strip(),
        ""
        if directive.language == SOURCE
        else prompt.language_terms(directive.language)["write_in"],
    )
    text = defuse("\n".join(filter(None, lines)))
    return text and f"<note>\n{text}\n</note>"
