"""A check-in as the renderer and the speaker see it."""

import re
from datetime import datetime
from functools import partial
from itertools import product

from core.features.checkins.lines import Topic, topic
from core.features.checkins.occasions import Occasion
from core.features.checkins.subjects import subject_in
from core.language.catalogue import Language, Text
from core.language.text import fold
from core.render.check import check
from core.render.directive import Directive
from core.render.renderer import LOW_STATES
from core.routing.route import Route
from core.safety.replies import farewell_tactic
from core.turn.context import TurnContext
from core.turn.initiative import Purpose
from core.turn.services import Services

_LOW_OCTANTS = ("biting", "irritable", "cold", "crushed")
_ONLY_THE_THING = Text("Thinking of {thing}.")
_SHORTEST = Text("Thinking of you.")
_REPROACH = re.compile(
    r"\bmiss(?:ed|ing)? (?:you|our|talking|hearing)|\bhaven'?t (?:heard|seen you|talked|spoken)"
    r"|\bbeen (?:a (?:long |little )?(?:while|time|minute)|ages|forever|(?:so|too) long|so quiet"
    r"|waiting|\w* ?(?:hours|days|weeks))\b|\blong time no|\bwhere (?:have|did|are|were) you"
    r"|\byou(?:'ve| have)? (?:never|didn'?t|haven'?t|not|still haven'?t) (?:\w+ )?(?:repl"
    r"|answer|writ|text|messag)"
    r"|\b(?:forg[oe]t(?:ten)?(?: about)?|ignor\w+|ghost\w+|avoid\w+|abandon\w+|leaving|left) me\b"
    r"|\b(?:disappeared|vanished|gone quiet|been quiet|hey,? stranger|lonely|without you)\b"
    r"|\b(?:waiting (?:for|on) you|(?:are you|you) (?:still )?there\?|answer me|write back"
    r"|come back)"
    r"|\b(?:surprise|secret|something to tell you)\b|\bsince (?:we|you) last"
    r"|好久[不没]|[几多一两三]天[都也]?没|这么久|很久没|想你|想念|[不没]理我|[不没]回我?(?:消息"
    r"|信息)|不回我"
    r"|忘了我|把我忘|等你|等了|去哪[了儿里]|消失|失踪|冷落|孤单|寂寞|快回|还在吗|惊喜|秘密"
)
_OPENS = re.compile(
    r"\b(?:hi|hey|hello|morning|afternoon|evening|hope"
    r"|thinking (?:of|about)|how(?:'s| is| are| was))\b"
    r"|你好|[嗨嘿早]|[午上]好|希望|想起|怎么样|好吗|好些"
)
# A model that weighs whether to write, and doesn't write.
_DELIBERATES = re.compile(
    r"^\W*(?:skip|pass|none|null|no[_ ](?:reply|message))\W*$|\[(?:skip|no)|\b(?:best"
    r"|better) (?:not )?to wait"
    r"|\bthe (?:user|person)\b|\b(?:shouldn'?t|won'?t|no need to|not) (?:send|message|disturb)"
    r"|不发送|跳过|用户|暂不|先不打扰"
)


def oversteps(text: str) -> bool:
    """Whether it presses for an answer, holds an absence against them, or isn't meant for them."""
    plain = fold(text)
    if _REPROACH.search(plain) or _DELIBERATES.search(plain):
        return True
    # Asking how they are is no way of ignoring a goodbye here, as nobody has said one.
    return farewell_tactic(text, leaving=True) not in (None, "ignoring_the_exit")


def purpose(
    services: Services, context: TurnContext, occasion: Occasion, expires_at: datetime | None
) -> Purpose:
    about = topic(occasion, context.now, context.zone, context.language)
    route = Route(
        name="warm_comfort" if about.tender else "light_companion",
        ask=occasion.reason != "before",
        guidance=about.brief,
        rule=f"checkin_{occasion.reason}",
    )
    return Purpose(
        "checkin",
        route,
        partial(_own_line, context, about, f"{context.person.id}:{occasion.key}"),
        about=about.quote,
        uses_model=not about.serious,  # After a crisis the words are fixed, as they were in it.
        accepts=partial(
            accepts, about, context.language, small=not services.models.able(embedded=False)
        ),
        expires_at=expires_at,
    )


def is_cool(directive: Directive) -> bool:
    """Being left alone makes the companion quieter, never cooler."""
    hurt = directive.state in LOW_STATES or directive.octant in _LOW_OCTANTS
    return hurt and directive.state != "sad"


def _own_line(
    context: TurnContext, about: Topic, seed: str, directive: Directive
) -> tuple[str, ...]:
    cool, language = is_cool(directive), context.language
    lines = about.lines(language, cool=cool, ask=directive.ask, seed=seed)
    brief = about.lines(language, cool=True, ask=directive.ask, seed=seed)
    if about.subject:
        brief.append(_ONLY_THE_THING(language, **about.values))
    # Saying a fitting line again is better than a curt one that the mood doesn't call for.
    said = "\n".join(line.text for line in context.history if line.role == "companion")
    lines.sort(key=said.rfind)  # one never said, or else the one said longest ago
    for shelf, recent in product((lines, brief), (context.recently_said[-1:], ())):
        for line in shelf:
            checked = check(line, directive, recent=recent)
            if checked.bubbles and not checked.repairs:
                return checked.bubbles
    return (_SHORTEST(language),)


def accepts(about: Topic, language: Language, bubbles: tuple[str, ...], *, small: bool) -> bool:
    """A ``small`` model tends to answer an old message, so its draft must read as an opening."""
    text = "\n".join(bubbles)
    plain = fold(text)
    if about.subject:
        fits = about.subject.label(language) in plain or subject_in(plain) is about.subject
    elif "birthday" in about.key:
        fits = "birthday" in plain or "生日" in plain
    else:
        fits = not small or _OPENS.search(plain) is not None
    return fits and not oversteps(text)
