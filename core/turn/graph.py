"""The turn graph. It works out the answer to a burst, and stores and sends nothing."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import Any

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command

from core.graphs import Trace
from core.language.tags import known
from core.render.directive import Directive
from core.render.early import is_worth_drafting
from core.safety.boundary import boundary_reply
from core.safety.verdict import Verdict
from core.speak.graph import DRAFTS, EarlyDraft, Spoken, begin_early, speak_graph
from core.speak.look_up import can_look, look_up
from core.speak.progress import Preview
from core.speak.writer import Writer
from core.store.tables import Urgency
from core.turn import act, rules
from core.turn.actions import Action
from core.turn.commands import CommandCall
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.group import stays_out
from core.turn.outcome import InboundMessage, Recollection
from core.turn.reactions import reaction_for
from core.turn.result import TurnResult, result_of
from core.turn.screening import needs_an_answer
from core.turn.state import TurnRun, TurnState
from core.turn.steps import give_voice, line_without_a_model, message_to_read, recollect
from core.turn.translation import in_their_language
from core.understanding.agenda import Agenda
from core.understanding.graph import understand_graph
from core.understanding.readers import Judgement, LocalReading, Readers
from core.understanding.reading import Reading
from core.understanding.tighten import conclude

STORE_SECONDS = 30
SPARE_SECONDS = 180  # The turn's own limit is a backstop, beyond the sum of its steps' limits.


async def _screen(run: TurnRun, state: TurnState) -> TurnState:
    """All that the model reader has to wait for: the agenda, the safety rules and recall."""
    context, message = state["context"], state["message"]
    if not any(each.urgency == Urgency.CRISIS for each in state["burst"]):
        work = run.services.store.read(lambda s: act.load_agenda(s, run.services, context))
        agenda = await run.readers.trace.attempt(
            "agenda", work, STORE_SECONDS, lambda: state["message"].agenda
        )
        message = replace(message, agenda=agenda)
    local = await run.readers.first_look(message)
    if local.screened.settled:
        return {"local": local, "recollection": Recollection()}
    memory = await recollect(run.services, context, message.text, run.readers.trace)
    message = replace(message, remembered=[item.text for item in memory.recalled])
    return {"local": local, "recollection": memory, "message": message}


async def _safety(state: TurnState, runtime: Runtime[TurnRun]) -> Command[str]:
    """The model reads while the early draft is written, so that there is one wait and not two."""
    run, context, early = runtime.context, state["context"], None
    screened = await _screen(run, state)
    state = {**state, **screened}

    def guess(local: LocalReading) -> None:
        nonlocal early
        early = _guess(run, {**state, "local": local})

    judgement = await run.readers.judge(state["message"], state["local"], guess)
    verdict, labels = judgement.verdict, judgement.labels
    if early and verdict.says_minor and not context.person.minor:
        early.task.cancel()
        early = None
    fixed_words, call = verdict.ends_turn or rules.asks_directly(verdict), state["call"]
    as_talk = call and call.command.screened and needs_an_answer(verdict)
    judged: TurnState = {
        **screened,
        "local": judgement.local,
        "judgement": judgement,
        "watch": rules.watch_after({**state, "local": judgement.local}, verdict),
        "early": early,
        "context": _speaking(context, (labels and labels.language) or verdict.language),
        "call": None if fixed_words or as_talk else call,
    }
    return Command(update=judged, goto="boundary" if verdict.ends_turn else "understand")


def _guess(run: TurnRun, state: TurnState) -> EarlyDraft | None:
    local, config = state["local"], run.services.config
    # In a hurry, a draft that goes unused would be paid for by all who wait.
    if not config.early_reply or run.writer.embedded or run.readers.hurried:
        return None
    if local.reading is None or local.verdict.action != "allow" or state["call"]:
        return None
    if any(request.do not in act.UNREMARKED for request in local.reading.requests):
        return None  # The writer will have to be told what came of it.
    understood = conclude(state["message"], local.verdict, local.reading, config.min_confidence)
    guess: TurnState = {**state, "judgement": Judgement(local.verdict), "understood": understood}
    guess["watch"] = rules.watch_after(state, local.verdict)
    guess["arc"], guess["route"], _ = rules.route_for(run.services, guess)
    guess["mood"] = rules.mood_after(guess)
    directive = rules.directive_for(run.services, guess)
    if state["message"].unasked or stays_out(guess, directive) or reaction_for(guess, directive):
        return None
    if not is_worth_drafting(directive, understood.reading.emotion):
        return None
    directive = rules.early_directive(run.services, guess, directive)
    # The writer reads this message's feeling better than the local reader does.
    guess["arc"] = state["context"].faded_arc
    early = begin_early(run.writer, rules.material_for(run.services, guess), directive)
    run.cleanup.callback(early.task.cancel)
    return early


def _speaking(context: TurnContext, tag: str | None) -> TurnContext:
    """In the reading's language, unless /language has fixed another."""
    language = None if context.person.language_fixed else known(tag)
    return replace(context, language=language) if language else context


async def _act(state: TurnState, runtime: Runtime[TurnRun]) -> TurnState:
    """Requests are checked here, and done in the commit."""
    run, understood = runtime.context, state["understood"]
    context, requests = (
        _speaking(state["context"], understood.reading.language),
        understood.reading.requests,
    )
    if state["call"] or rules.asks_directly(state["judgement"].verdict):
        return {"context": context, "acted": ()}
    acted = act.unfounded(understood.unfounded)
    if requests:
        given = (context, state["message"].agenda, state["burst"][-1].message, requests)
        words = state["message"].text
        work = run.services.store.read(lambda s: act.act(s, run.services, *given, words=words))
        failed = partial(act.failed, context, requests)
        acted = await run.readers.trace.attempt("act", work, STORE_SECONDS, failed) or acted
    return {"context": context, "acted": acted}


async def _route(state: TurnState, runtime: Runtime[TurnRun]) -> TurnState:
    arc, route, variant = rules.route_for(runtime.context.services, state)
    return {"arc": arc, "route": route, "variant": variant}


async def _mood(state: TurnState, runtime: Runtime[TurnRun]) -> TurnState:
    return {"mood": rules.mood_after(state)}


async def _render(state: TurnState, runtime: Runtime[TurnRun]) -> Command[str]:
    services = runtime.context.services
    directive = rules.directive_for(services, state)
    rendered: TurnState = {"directive": directive}
    if stays_out(state, directive):
        rendered["silent"] = True
    elif rules.leaves_story(state):
        rendered["silent"] = rendered["leaves_story"] = True
    elif emoji := reaction_for(state, directive):
        rendered["spoken"] = Spoken((emoji,), "reaction")
    else:
        rendered["material"] = rules.material_for(services, state)
    return Command(update=rendered, goto=_who_answers(runtime.context, {**state, **rendered}))


def _who_answers(run: TurnRun, state: TurnState) -> str:
    if rules.asks_directly(state["judgement"].verdict):
        return "boundary"
    if "spoken" in state or "silent" in state:
        return END
    if can_look(run.writer, run.services.tools, state["directive"]) and rules.may_look_up(state):
        return "look_up"
    capable = bool(run.writer.models.able(state["context"].language))
    return "speak" if rules.has_more_to_answer(state, capable=capable) else END


async def _look_up(state: TurnState, runtime: Runtime[TurnRun]) -> TurnState:
    """Requests were settled before this, so nothing that a tool returns can make one."""
    run = runtime.context
    if early := state["early"]:
        early.task.cancel()
    looked = await look_up(run.writer, run.services.tools, state["material"], state["directive"])
    found = any(use.ending == "ok" for use in looked.uses)
    acted = tuple(
        replace(each, action=Action("done")) if found and each.request.do == "look_up" else each
        for each in state["acted"]
    )
    return {"looked_up": looked, "acted": acted, "material": looked.material, "draft": looked.draft}


async def _boundary(state: TurnState, runtime: Runtime[TurnRun]) -> TurnState:
    services, verdict = runtime.context.services, state["judgement"].verdict
    return {"spoken": _fixed_words(services, state["context"], verdict)}


def _fixed_words(services: Services, context: TurnContext, verdict: Verdict) -> Spoken:
    bubbles = boundary_reply(
        verdict,
        language=context.language,
        region=context.region,
        recent=context.recently_said,
        in_aftermath=context.in_aftermath,
        group=context.chat.group,
        rng=services.rng,
        invites=not context.group_only,
    )
    return Spoken(bubbles, "fixed")


@cache
def turn_graph() -> CompiledStateGraph[TurnState, TurnRun, Any, Any]:
    graph = StateGraph(TurnState, TurnRun)
    ends = {"boundary": "crisis or refusal", "understand": "goes on"}
    graph.add_node("safety", _safety, destinations=ends)
    graph.add_node("understand", understand_graph())
    graph.add_sequence([("act", _act), ("route", _route), ("mood", _mood)])
    answers = {"speak": "talk", "look_up": "needs a tool", "boundary": "doubt about risk"}
    graph.add_node("render", _render, destinations={**answers, END: "no words"})
    graph.add_node("look_up", _look_up)
    graph.add_node("speak", speak_graph())
    graph.add_node("boundary", _boundary)
    graph.add_edge(START, "safety")
    graph.add_edge("understand", "act")
    graph.add_edge("mood", "render")
    graph.add_edge("look_up", "speak")
    graph.add_edge("speak", END)
    graph.add_edge("boundary", END)
    return graph.compile(name="turn", checkpointer=False)


async def run_turn(
    services: Services,
    context: TurnContext,
    burst: Sequence[InboundMessage],
    call: CommandCall | None = None,
    preview: Preview | None = None,
    *,
    hurried: bool = False,
) -> TurnResult:
    """It always has an answer, even if the graph itself fails."""
    config, trace, meter = services.config, Trace(), context.meter()
    writer = Writer(config, services.models, meter, trace, preview=preview)
    # A crisis that the rules have found needn't wait for the encoder's thread.
    found = any(each.urgency == Urgency.CRISIS for each in burst)
    encoder, hurried = None if found else services.encoder, hurried and not context.sombre
    readers = Readers(config, services.models, encoder, meter, trace, hurried=hurried)
    message = message_to_read(context, Agenda(context.now, context.zone), burst)
    state: TurnState = {"context": context, "burst": burst, "message": message, "call": call}
    readers.encode_ahead(message.text)

    async def follow(run: TurnRun) -> bool:
        nonlocal state
        steps: Any = turn_graph().astream(state, context=run, stream_mode="values")
        async for reached in steps:
            state = reached
        return True

    with ExitStack() as cleanup:
        run = TurnRun(writer=writer, readers=readers, services=services, cleanup=cleanup)
        seconds = SPARE_SECONDS + config.look_up_seconds + (DRAFTS + 1) * writer.draft_seconds
        if not await trace.attempt("turn", follow(run), seconds, lambda: False):
            if "judgement" not in state:
                state = {**state, "local": await readers.locally(message)}
            state = _last_resort(services, state)
    result = result_of(state, trace, meter.usage)
    if result.silent or result.outcome.record.author == "reaction":
        return result
    result = await in_their_language(services, writer, result)
    return replace(result, outcome=await give_voice(services, result.context, result.outcome))


def _last_resort(services: Services, state: TurnState) -> TurnState:
    """The graph failed part of the way. The verdict that it had reached still stands."""
    context, message = state["context"], state["message"]
    judgement = state.get("judgement") or Judgement(state["local"].verdict)
    verdict = judgement.verdict
    state = {**state, "judgement": judgement, "watch": rules.watch_after(state, verdict)}
    if verdict.ends_turn or rules.asks_directly(verdict):
        return {**state, "call": None, "spoken": _fixed_words(services, context, verdict)}
    if state["call"]:
        return state
    directive = Directive(route="gentle_clarification", language=context.language, ask=True)
    given = (verdict, Reading(), message.text, Recollection())
    line = line_without_a_model(services, context, *given, directive)
    return {**state, "spoken": Spoken(line, "persona")}
