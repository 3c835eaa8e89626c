"""Writing with a model that is too small to follow instructions.

Given a note, such a model rewrites the person's message instead of answering it. It does carry on
from examples, and from the start of its own reply. So it sees only the character and the chat;
the route steers it through an opening sentence from the persona's own lines; and where the exact
words matter most, those lines answer by themselves.
"""

import re
from collections.abc import Sequence
from datetime import datetime

from core.history import Line
from core.language.catalogue import Text
from core.language.text import count_words, fold, has_chinese
from core.models.calls import ChatMessage
from core.persona.occasions import is_raw, is_set_piece, was_low
from core.render import sentences
from core.render.directive import Directive
from core.render.renderer import WORDS
from core.speak.prompt import A_BREAK, Material, arrange, character_of, reply_tokens
from core.turn.context import TurnContext
from core.understanding.arc import fade

UNSTEERED = ("light_companion", "practical_support")
STEERED = ("warm_comfort", "calm_deescalation", "playful_flirt")
# Left to itself, it answers "How do I ask for a raise?" with "Tell them you want a raise."
FIRST_STEP = Text("A good first step is to")
OPENING_WORDS = 4  # "Ugh." can go on in any direction

_ABOUT_ITSELF = re.compile(
    r"\b(?:an? (?:ai|bot|machine|program|computer|assistant)|language model)\b"
    r"|\bi(?:'ve| have)? (?:never|only|also|too|once|used to|remember when|heard (?:of|about)"
    r"|seen|read about|been (?:there|through)|had (?:a|my|that|the same)|felt|experienced)\b"
    r"|\bi (?:see|saw|eat|drink|watch|play|use) (?:it|them|one|an?)\b|\bi can't help\b"
    r"|\bi can (?:smell|taste|hear the|see (?:him|her|them))\b"
    r"|\b(?:never experienced|me too|same here|happened to me|my own)\b"
    r"|\bi(?:'m| am| feel| was) (?:\w+ )?(?:lonely|alone|tired|sad|angry|scared|anxious|jealous)\b"
    r"|\bi (?:don't|do not|can't) (?:have|feel|sleep|eat)\b|\bi know (?:the feeling|how (?:it|you))"
    r"|我(?:只?是|作为)(?:一?个)? ?(?:ai|人工智能|机器人|程序)"
    r"|我也(?:是|有|曾|经常|要|去|吃|想吃)|我(?:以前|上次|曾经)"
)
_BRUSHES_OFF = re.compile(
    r"^(?:but |well, )?(?:at least|cheer up|don't (?:worry|be)|look on the|calm down)\b"
    r"|\byou(?:'re| are) not alone\b|^let me know if"
    r"|\bi(?:'m| am) not (?:sure i'm )?the (?:\w+ )?(?:person|one) to\b"
    r"|\b(?:not (?:that bad|a big deal|the end of the world)|happens for a reason|get over it"
    r"|(?:it|everything|things|you)(?:'ll| will) (?:all )?(?:be (?:ok|okay|fine|al)|get better))"
    r"|别担心|不用担心|别紧张|放轻松|冷静一?[点下]|你不是一个人|至少"
)
_ASKS_HOW = re.compile(
    r"\b(?:how (?:do|can|should) (?:i|we)|what should (?:i|we)|best way to)\b"
    r"|(?:该|要|我)(?:怎么|如何)|怎么办"
)
_STUTTERS = re.compile(r"(\w{2,12})(?:[, 、]{1,2}\1){3}")
_KNOWN_THING = re.compile(r"\b(?:your|that|the) ([a-z]{4,20})\b")
_ALLERGY = re.compile("allerg|过敏", re.IGNORECASE)
_FOOD = re.compile(
    r"\b(?:eat|cook|bak(?:e|ing)|food|snack|recipe|meal|dish|dessert|breakfast|lunch|dinner)"
    r"|吃|菜|饭|零食|甜品|食谱"
)
_ADDRESSED = re.compile(r"\b(?:you|your|u|ai|bot)\b|你")


def can_write(context: TurnContext, directive: Directive, material: Material) -> bool:
    delicate = directive.serious or directive.farewell or directive.route not in UNSTEERED + STEERED
    curt = directive.max_words <= WORDS["very_short"]
    answering = bool(material.lines) or material.again
    if not answering or delicate or curt or material.recollection.answer:
        return False
    heard = _heard(material)
    allergic = any(map(_ALLERGY.search, material.recollection.standing))
    if allergic and directive.advise and _FOOD.search(fold(heard)):
        return False  # It isn't shown what they can't eat, and offered trail mix despite peanuts.
    # It can't tell that a plain remark is part of the trouble, and agrees with whatever is said.
    before = fade(context.arc, context.now, context.config.arc_rules)
    fragile = was_low(before) and material.arc.primary not in ("happy", "playful", "angry")
    if fragile and directive.route == "light_companion" and not heard.rstrip().endswith("?"):
        return False
    return not is_set_piece(heard, advising=directive.advise)


def is_grave(directive: Directive, material: Material) -> bool:
    """Whether to keep the turn even from an embedded model that follows notes.

    One answered "been drinking" with "How's the drinking going?", and, in a crisis, "my wife is
    asleep upstairs" with "I'm so sorry".
    """
    return directive.serious or is_raw(_heard(material), advising=directive.advise)


def opening(directive: Directive, material: Material, own_line: Sequence[str]) -> str:
    if directive.route == "practical_support" and _ASKS_HOW.search(fold(_heard(material))):
        return FIRST_STEP(directive.language)
    start = ""
    for sentence in sentences.split(own_line[0]) if directive.route in STEERED else ():
        if count_words(start) >= OPENING_WORDS:
            break
        start += sentence
    return start.strip()


def compose(
    context: TurnContext, material: Material, directive: Directive, window: int, start: str
) -> list[ChatMessage]:
    character, samples = character_of(context, window)
    room = window - reply_tokens(directive)
    history = _exchanges(context.history, context.now)
    return arrange(character, samples, history, material.lines, ("companion", start), room)


def _exchanges(history: Sequence[Line], now: datetime) -> list[Line]:
    """This sitting and the one before, without old check-ins.

    Shown more, the model copies its own turns of phrase, and ends replies with "Just saying hi".
    """
    kept = [
        line
        for n, line in enumerate(history)
        if line.role == "person"
        or (n and history[n - 1].role == "person")
        or (n == len(history) - 1 and now - (line.at or now) < A_BREAK)
    ]
    times = [*(line.at or now for line in kept), now]
    starts = [0, *(n for n in range(1, len(times)) if times[n] - times[n - 1] >= A_BREAK)]
    return kept[starts[-2:][0] :]


def continued(start: str, text: str) -> str:
    """The whole reply, whether or not the server repeats the start that it was given."""
    if not start or text.startswith(start):
        return text
    gap = "" if has_chinese(start) else " "
    return start if start.startswith(text) else f"{start}{gap}{text}"


def while_on_track(
    text: str, start: str, context: TurnContext, directive: Directive, material: Material
) -> str:
    """The reply up to where the model turns to itself, makes light of pain or loses its way."""
    if directive.route == "practical_support":  # It may be drafting words for them to say.
        return text
    comforting = directive.route in STEERED and directive.route != "playful_flirt"
    asked = not comforting and _ADDRESSED.search(fold(_heard(material))) is not None
    # In a group, where each message starts with a name, it slips into telling of itself by name.
    name = fold(context.persona.name(context.language))
    narrating = tuple(f"{name}{verb} " for verb in ("'s", " is", " has"))
    kept = ""
    for sentence in sentences.split(text):
        folded = fold(sentence)
        strays = (
            (not asked and _ABOUT_ITSELF.search(folded))
            or (comforting and _BRUSHES_OFF.search(folded))
            or folded.startswith(narrating)
            or _STUTTERS.search(folded)
            or any(_only_a_sample(word, context, material) for word in _KNOWN_THING.findall(folded))
        )
        if strays and len(kept) >= len(start):
            break
        kept += sentence
    return kept


def _only_a_sample(word: str, context: TurnContext, material: Material) -> bool:
    """The samples are shown as turns of this chat, so it asks after a sister who is only theirs."""
    samples = context.persona.voice(context.language).examples
    if not any(word in re.findall(r"[a-z]+", sample.person.lower()) for sample in samples):
        return False
    return not any(word in line.text.lower() for line in (*context.history, *material.lines))


def _heard(material: Material) -> str:
    return "\n".join(line.text for line in material.lines)
