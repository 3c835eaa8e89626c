"""The rules between a reading and a draft. Each is a pure function of the turn's state.

A turn applies them twice: to the local reading, for the early draft, and to the real one.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import get_args

from core.history import Line
from core.language.text import count_words
from core.mood.state import Mood
from core.mood.step import FRICTION, at_rest, is_friction, step
from core.render import early
from core.render.directive import Directive
from core.render.renderer import COMFORT, TENSE, Circumstances, render
from core.render.scene import render_scene
from core.routing.route import Length, Preferences, Route
from core.routing.table import Case, as_wished, choose_route
from core.safety import boundary
from core.safety.concerns.state import standing
from core.safety.emergency.finding import MAY_BE_GRAVE
from core.safety.verdict import Verdict
from core.safety.watch import Watch
from core.speak import small
from core.speak.material import Material
from core.turn import safety_words
from core.turn.act import Acted
from core.turn.features import Services
from core.turn.state import TurnState
from core.turn.steps import line_without_a_model, material_of
from core.understanding.arc import Arc, ArcRules, observe
from core.understanding.quotes import holds, remainder
from core.understanding.reading import Event

WORRY_LASTS = timedelta(minutes=30)  # no banter for this long after talk of a friend's risk
GROUP_WEIGHT = 0.5  # of one member's events
UNASKED_WORDS = 45
WORTH_ANSWERING = 3  # words beside a request; fewer are a "please" or a "thanks"
_ACHES = ("sad", "lonely", "anxious")  # of their arc: no banter, and no sulking
_CONFIRMED_APART = (
    "The program's own words about their request follow yours, so don't repeat or confirm it: "
    "answer only the rest of their message, and offer no tips that they didn't ask for."
)
_UNASKED = (
    "Nobody spoke to you: you are joining in, as one of the group might. Add one useful or funny "
    "thing about their subject, in a sentence or two, and leave the talk to them."
)


def asks_directly(verdict: Verdict) -> bool:
    """A possible risk to life is met with fixed words, so that the line is always offered."""
    return boundary.is_referral(verdict) and not verdict.ends_turn


def is_serious(state: TurnState) -> bool:
    context = state["context"]
    worried_at = context.conversation.worried_at
    worried = worried_at is not None and context.now - worried_at < WORRY_LASTS
    verdict, watch = state["judgement"].verdict, state["watch"]
    lately = (watch.question_is_open, watch.after_emergency, watch.after_abuse)
    watched = any(each(context.now) for each in lately)
    grave = verdict.action != "allow" or verdict.concern or verdict.hazard
    return bool(grave or verdict.rule == MAY_BE_GRAVE or context.sombre or worried or watched)


def is_tender(state: TurnState) -> bool:
    return state["understood"].reading.emotion.valence == "mixed" or state["arc"].primary in _ACHES


def may_look_up(state: TurnState) -> bool:
    """They asked for it themselves, and safety has nothing at all to say of this turn."""
    calm = _asks_to_look_up(state) and state["judgement"].verdict.is_calm
    return calm and not (is_serious(state) or state["material"].lead or state["call"])


def watch_after(state: TurnState, verdict: Verdict) -> Watch:
    context, local = state["context"], state.get("local")
    if (memory := state.get("recollection")) and memory.young_role:
        verdict = verdict.model_copy(update={"young_character": True})
    return context.arc.watch.after(verdict, local.screened.signs if local else {}, context.now)


def route_for(services: Services, state: TurnState) -> tuple[Arc, Route, str | None]:
    """The person's arc with this message in it, the route, and an experiment's variant."""
    context, understood = state["context"], state["understood"]
    reading, liked = understood.reading, _preferences(state)
    arc = observe(context.arc, reading.emotion, context.now, ArcRules.of(context.config))
    verdict = state["judgement"].verdict
    case = Case(verdict, reading, arc.negative_turns, _romance(state), understood.unread)
    route = choose_route(case, liked)
    if services.models.embedded:
        route = small.loosened(route, reading, liked)
    if state["watch"].after_emergency(context.now):  # What to do next must have room to be said.
        route = route.model_copy(update={"ask": True, "advise": True, "length": "medium"})
    if services.tools.servers and _asks_to_look_up(state):  # It may have to ask which town.
        route = route.model_copy(update={"ask": True})
    if state["message"].unasked:
        return arc, route.model_copy(update={"ask": False, "length": "short"}), None
    if _has_fixed_reply(state):  # That may be a question, and one is enough.
        return arc, route.model_copy(update={"ask": False}), None
    vary = next((feature.vary for feature in services.features if feature.vary), None)
    if vary is None or context.story or is_serious(state) or reading.intent.primary == "farewell":
        return arc, route, None
    varied, variant = vary(services, context, route)
    return arc, _as_they_like(varied, route, liked), variant


def mood_after(state: TurnState, event: Event | None = None) -> Mood:
    context, reading = state["context"], state["understood"].reading
    if reading.for_others or state["message"].unasked:
        return context.mood
    # While a human is answering, the words are meant for them.
    event = "neutral" if context.chat.taken_by else event or reading.event
    weight = GROUP_WEIGHT if context.chat.group else 1.0
    return step(
        context.conversation.mood,
        event,
        context.now,
        context.persona.temperament,
        romance=_romance(state),
        weight=weight * (FRICTION if is_friction(event, reading.emotion) else 1.0),
        person=context.person.id,
        confided=state["route"].name in COMFORT,
    )


def directive_for(services: Services, state: TurnState) -> Directive:
    context, verdict = state["context"], state["judgement"].verdict
    reading = state["understood"].reading
    # Rapport shows from the next reply. The two readers often differ on it, and each time that
    # would cost the early draft.
    mood = mood_after(state, "neutral") if reading.event == "rapport" else state["mood"]
    notes = (
        *safety_words.guidance(context, verdict, state["watch"]),
        "Say plainly that you are an AI." if verdict.asks_if_ai else "",
        _CONFIRMED_APART if _has_fixed_reply(state) else "",
        _UNASKED if state["message"].unasked else "",
    )
    circumstances = Circumstances(
        language=context.language,
        preferences=_preferences(state),
        size=reading.size if verdict.action == "allow" and not state["message"].unasked else "chat",
        their_words=count_words(state["message"].text),
        stage=state["recollection"].stage,
        romance=_romance(state),
        farewell=reading.intent.primary == "farewell",
        winding_down=reading.intent.action == "end_conversation" or reading.intent.need == "space",
        serious=is_serious(state),
        bystander=context.chat.group and mood.moved_by != context.person.id,
        good_news=reading.event == "good_news",
        tender=is_tender(state),
        asks_mood=reading.asks_mood,
        notes=notes,
        terse=services.models.embedded,
    )
    persona = context.persona
    route = state["route"]
    if context.story and route.name == "light_companion":  # It would say to play on.
        route = route.model_copy(update={"guidance": ""})
    given = (persona.temperament.home, route, circumstances)
    if is_scene(state):
        greetings = persona.voice(context.language).greetings if persona.embodied else ()
        return render_scene(mood, *given, count_words(greetings[0]) if greetings else 0)
    if context.story:  # The mood is the character's, and stays in the story.
        mood = at_rest(persona.temperament, context.now)
    directive = render(mood, *given)
    if state["message"].unasked:
        brief = {"max_words": min(directive.max_words, UNASKED_WORDS), "max_bubbles": 1}
        return directive.model_copy(update=brief)
    return directive


def early_directive(services: Services, state: TurnState, guess: Directive) -> Directive:
    """What an early draft is written under: open guidance where it can be, and else the guess."""
    liked = _preferences(state)
    if guess.route in ("warm_comfort", "deep_comfort"):  # The model often finds a question apt.
        asking = state["route"].model_copy(update={"ask": liked.questions})
        return directive_for(services, {**state, "route": asking})
    if not (early.is_everyday(guess) and guess.size == "chat" and liked.advice) or liked.brief:
        return guess
    route = early.open_route(ask=liked.questions)
    return early.with_room_to_explain(directive_for(services, {**state, "route": route})) or guess


def is_scene(state: TurnState) -> bool:
    """A story waits while safety has something real in mind."""
    opens = any(each.action.opens_story for each in state.get("acted", ()))
    waits = is_serious(state) or state["message"].unasked
    return (opens or state["understood"].played) and not waits


def leaves_story(state: TurnState) -> bool:
    """A story that they asked a companion for gives way to real talk. A card is its story.

    In a group one member can't end it for the rest, and a serious talk keeps its history.
    """
    context, message = state["context"], state["message"]
    if not state["understood"].real_talk or context.persona.embodied or state["call"]:
        return False
    return (message.after_a_break or not context.chat.group) and not (
        message.unasked or is_serious(state)
    )


def material_for(services: Services, state: TurnState) -> Material:
    context, burst, message = state["context"], state["burst"], state["message"]
    actions = [each.action for each in state.get("acted", ())]
    memory = state["recollection"]
    if agreed := next((each.without_model for each in actions if each.without_model), None):
        memory = replace(memory, answer=agreed)
    verdict, reading = state["judgement"].verdict, state["understood"].reading
    own_line = partial(
        line_without_a_model, services, context, verdict, reading, message.text, memory
    )
    speaker = burst[-1].message.name if context.chat.group else None
    return replace(
        material_of(context, memory, own_line, message.agenda),
        lines=[Line("person", each.text, context.now, speaker) for each in burst],
        quote=message.replying_to,
        unasked=message.unasked,
        lead=safety_words.lead(context, verdict, services.rng),
        arc=Arc() if is_scene(state) else state["arc"],
        done=tuple(dict.fromkeys(each.note for each in actions if each.note)),
    )


def has_more_to_answer(state: TurnState, *, capable: bool) -> bool:
    """Whether the writer speaks. A request that gets a fixed reply may be all that was said.

    Without a ``capable`` model, the rest of such a message is answered only if it hurts or asks.
    """
    verdict, call = state["judgement"].verdict, state.get("call")
    if not _has_fixed_reply(state) or verdict.level == "high" or verdict.hazard or verdict.concern:
        return True
    felt = state["route"].name in (*COMFORT, *TENSE) or verdict.action != "allow"
    if any(each.request.do == "story" and each.call for each in state.get("acted", ())):
        return False
    if call:
        return verdict.action != "allow" and call.command.undoable
    quotes = [each.request.quote for each in _with_fixed_reply(state["acted"])]
    said = [each.text for each in state["burst"]]
    if len(said) > 1 and not all(_shares_words(text, quotes) for text in said):
        return True
    if not any(_shares_words(text, quotes) for text in said):  # It quotes an earlier message.
        return False
    rest = remainder("\n".join(said), quotes)
    words = count_words(rest)
    if capable:
        sure = state["understood"].reading.emotion.source == "model"
        return words >= WORTH_ANSWERING or (felt and (sure or words > 0))
    return (felt and words > 0) or (words >= WORTH_ANSWERING and rest.endswith("?"))


def _asks_to_look_up(state: TurnState) -> bool:
    return any(each.do == "look_up" for each in state["understood"].reading.requests)


def _shares_words(text: str, quotes: Sequence[str]) -> bool:
    return any(holds(text, quote) or holds(quote, text) for quote in quotes)


def _with_fixed_reply(acted: Sequence[Acted]) -> list[Acted]:
    return [each for each in acted if each.action.reply or each.call]


def _has_fixed_reply(state: TurnState) -> bool:
    return bool(state.get("call") or _with_fixed_reply(state.get("acted", ())))


def _romance(state: TurnState) -> bool:
    context, watch = state["context"], state["watch"]
    young = state["judgement"].verdict.says_minor or watch.young_character
    return context.romance and not young and "joining" not in standing(watch.concerns, context.now)


def _preferences(state: TurnState) -> Preferences:
    return as_wished(state["recollection"].preferences, state["understood"].reading)


def _as_they_like(varied: Route, route: Route, liked: Preferences) -> Route:
    """An experiment never overrides what someone has asked for."""
    shorter = min(varied.length, route.length, key=get_args(Length).index)
    return varied.model_copy(
        update={
            "ask": varied.ask and liked.questions,
            "advise": varied.advise and (route.advise or liked.advice),
            "length": shorter if liked.brief else varied.length,
        }
    )
