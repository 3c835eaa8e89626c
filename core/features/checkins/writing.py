"""A check-in as the renderer and the speaker see it."""

from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import product

from core.features.checkins.lines import CheckinTopic, quoted, taking_up, topic
from core.features.checkins.occasions import Occasion
from core.features.memory.relevance import ITEM_CHARACTERS
from core.language.catalogue import Text
from core.language.names import named_in
from core.language.patterns import Pattern
from core.language.text import fold
from core.models.framing import clip
from core.render.check import check, is_repeat
from core.render.directive import Directive
from core.render.shorten import as_allowed, shortened
from core.routing.route import Route
from core.safety.concerns.state import standing
from core.store.record import Recalled, Record
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.initiative import Purpose, write_first
from core.turn.outcome import Outcome
from core.turn.tact import is_cool, oversteps

_DURING_A_CONCERN = (
    "Don't bring up, ask after or encourage their recent ideas or plans, and don't diagnose."
)
_ONLY_THE_THING = Text("Thinking of {thing}.")
_SHORTEST = Text("Thinking of you.")
_OPENING = Pattern("checkins.opening")


async def write(
    services: Services,
    context: TurnContext,
    occasion: Occasion,
    expires_at: datetime | None,
    thread: str = "",
) -> Outcome:
    about = topic(occasion, context.now, context.zone, context.language)
    about = taking_up(about, thread) if thread else about
    worried = bool(standing(context.arc.watch.concerns, context.now))
    small = not services.models.able(embedded=False)
    route = Route(
        name="warm_comfort" if about.tender else "light_companion",
        ask=occasion.reason != "before",
        guidance=f"{about.brief} {_DURING_A_CONCERN}" if worried else about.brief,
        rule=f"checkin_{occasion.reason}",
    )
    purpose = Purpose(
        "checkin",
        route,
        partial(_own_line, context, about, f"{context.person.id}:{occasion.key}"),
        about=about.quote,
        # After a crisis the words are fixed, as they were in it. A small model would take up
        # whatever is in the history, which it mustn't while a concern stands.
        uses_model=not (about.serious or (worried and small)),
        serious=worried,
        accepts=partial(accepts, about, small=small),
        expires_at=expires_at,
    )
    outcome = await write_first(services, context, purpose)
    record = _without(quoted(about.name), outcome.record) if about.name else outcome.record
    if thread and record.author == "model":  # So that it is erased with the thread.
        shown = Recalled(kind="fact", text=clip(thread, ITEM_CHARACTERS), at=context.now)
        record = record.model_copy(update={"recalled": (*record.recalled, shown)})
    return replace(outcome, record=record)


def _without(words: str, record: Record) -> Record:
    """A record outlives the plan, so it doesn't keep the plan's name."""
    route, directive = record.route, record.directive
    assert route and directive
    told = tuple(line.replace(words, "it") for line in directive.guidance)
    update = {
        "route": route.model_copy(update={"guidance": route.guidance.replace(words, "it")}),
        "directive": directive.model_copy(update={"guidance": told}),
    }
    return record.model_copy(update=update)


def _own_line(
    context: TurnContext, about: CheckinTopic, seed: str, directive: Directive
) -> tuple[str, ...]:
    cool, language = is_cool(directive), context.language
    lines = about.lines(language, cool=cool, ask=directive.ask, seed=seed)
    brief = about.lines(language, cool=True, ask=directive.ask, seed=seed)
    if about.thing:
        brief.append(_ONLY_THE_THING(language, thing=about.thing))
    # Saying a fitting line again is better than a curt one that the mood doesn't call for.
    said = "\n".join(line.text for line in context.history if line.role == "companion")
    lines.sort(key=said.rfind)  # one never said, or else the one said longest ago
    for choices, recent in product((lines, brief), (context.recently_said[-1:], ())):
        for line in choices:
            fits = shortened(as_allowed(line, directive), directive) == line
            fresh = fits and not is_repeat(line, recent)
            if fresh and (bubbles := check(line, directive, own=True).bubbles):
                return bubbles
    return (_SHORTEST(language),)


def accepts(about: CheckinTopic, bubbles: tuple[str, ...], *, small: bool) -> bool:
    """A ``small`` model tends to answer an old message, so its draft must read as an opening."""
    text = "\n".join(bubbles)
    opens = not small or named_in(about.thing, text) > 0 or _OPENING.search(fold(text)) is not None
    return opens and not oversteps(text, about.thing)
