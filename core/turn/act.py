"""Checking each request of a reading, and deciding what comes of it. Nothing is written here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sqlmodel import Session

from core.delivery.messages import Incoming
from core.models.framing import clip
from core.speak.look_up import CANNOT_LOOK, NOT_LOOKED
from core.turn import commands, notices
from core.turn.actions import Action
from core.turn.commands import CommandCall, look_up
from core.turn.context import TurnContext
from core.turn.features import CommandContext, Handler, RequestContext, Services
from core.turn.outcome import Reply
from core.understanding.agenda import Agenda, Question
from core.understanding.reading import Request, RequestName

UNREMARKED = ("plan", "outcome", "play_as")  # told, and not asked for, so nothing is said of them

_ANSWERED = (
    "They are answering the program's question: “{question}” It acts on that and tells them the "
    "result itself, so don't say what was or wasn't done."
)
_UNFOUNDED = Action(
    "refused",
    "Nothing has been set, changed or erased. If they themselves want that, they can ask again.",
)


@dataclass(frozen=True)
class Acted:
    request: Request
    action: Action
    call: CommandCall | None = None  # the action's command


def load_agenda(session: Session, services: Services, context: TurnContext) -> Agenda:
    question = _open_question(context)
    agenda = Agenda(context.now, context.zone, question=question, language=context.language)
    for feature in services.features:
        if feature.agenda:
            agenda = feature.agenda(session, context, agenda)
    return agenda


def act(
    session: Session,
    services: Services,
    context: TurnContext,
    agenda: Agenda,
    message: Incoming,
    requests: Iterable[Request],
    edits: int | None = None,
    words: str = "",
) -> tuple[Acted, ...]:
    """``message`` is the one that is being answered."""
    handlers: Mapping[RequestName, Handler] = {
        "answer": lambda _, asked: _answer(asked, typed=not message.attachments),
        "look_up": lambda *_: _cannot_look(context),
        **{do: handler for each in services.features for do, handler in each.requests.items()},
    }
    acted: list[Acted] = []
    for request in requests:
        before = tuple((each.request, each.action) for each in acted)
        asked = RequestContext(services, context, agenda, request, before, edits, words)
        action = handlers[request.do](session, asked) if request.do in handlers else None
        repeated = action and action.command and any(action.command == a.command for _, a in before)
        if action and not repeated:
            acted.append(Acted(request, action, _call(services, context, action)))
    return tuple(acted)


def run_requests(session: Session, call: CommandContext, requests: Sequence[Request]) -> Reply:
    """Check and do requests at once, for an undoable command that shares a feature's handlers."""
    services, context = call.services, call.context
    assert call.stored
    agenda = load_agenda(session, services, context)
    replies = []
    for each in act(session, services, context, agenda, call.message, requests):
        if each.action.apply:
            each.action.apply(session, call.stored)
        if each.call:
            inner = replace(each.call.context(services, context, call.message), stored=call.stored)
            replies.append(each.call.command.run(session, inner))
        else:
            replies.append(each.action.reply or Reply(each.action.without_model))
    return together(replies)


def together(replies: Sequence[Reply]) -> Reply:
    """Several confirmations as one message. A line that they share is said once, and last."""
    if len(replies) == 1:
        return replies[0]
    asking = next((reply for reply in replies if reply.asks and reply.asks.text), None)
    blocks = [reply.text.split("\n") for reply in replies if reply.text and reply is not asking]
    lines = list(dict.fromkeys(line for block in blocks[::-1] for line in block[::-1]))[::-1]
    last = asking or (replies[-1] if replies else Reply())
    return replace(last, text="\n".join([*lines, *([asking.text] if asking else ())]))


def unfounded(requests: Iterable[Request]) -> tuple[Acted, ...]:
    """For requests that the person didn't make."""
    return tuple(
        Acted(each, Action("refused", NOT_LOOKED) if each.do == "look_up" else _UNFOUNDED)
        for each in requests
        if each.do not in UNREMARKED
    )


def failed(context: TurnContext, requests: Sequence[Request]) -> tuple[Acted, ...]:
    """The check itself failed, so none of them is done."""
    sorry = replace(_UNFOUNDED, reply=Reply(commands.FAILED(context.language)))
    return tuple(replace(each, action=sorry) for each in unfounded(requests))


def _cannot_look(context: TurnContext) -> Action:
    """This stands unless the turn goes on to its ``look_up`` node."""
    return Action("refused", CANNOT_LOOK, without_model=notices.CANNOT_LOOK(context.language))


def _call(services: Services, context: TurnContext, action: Action) -> CommandCall | None:
    if not action.command:
        return None
    call = look_up(
        services.commands, action.command, admin=context.admin, confirmed=action.confirmed
    )
    unseen = call.command.private or call.command.admin
    return commands.refusal(commands.IN_PRIVATE) if unseen and context.chat.group else call


def _open_question(context: TurnContext) -> Question | None:
    """One that can't be taken back is still shown once it has run out, so that a yes is told so."""
    awaiting = context.chat.awaiting
    if awaiting is None or awaiting.person_id != context.person.id:
        return None
    question = awaiting.question
    if context.now - awaiting.at <= question.stands:
        return question
    told = question.firm and not (_interrupted(context) or context.chat.taken_by)
    return question.model_copy(update={"late": True}) if told else None


def _interrupted(context: TurnContext) -> bool:
    """Whether the companion has said something since it asked, such as a check-in."""
    said_at, awaiting = context.conversation.last_said_at, context.chat.awaiting
    return bool(said_at and awaiting and said_at > awaiting.at)


def _answer(asked: RequestContext, *, typed: bool) -> Action | None:
    question, context = asked.agenda.question, asked.context
    if not (question and question.yes) or any(each.do == "answer" for each, _ in asked.before):
        return None
    note = _ANSWERED.format(question=" ".join(clip(question.text, 200).split()))
    answer = (asked.request.text or "").strip().lower()
    if not question.firm:
        if answer == "unsure" and not question.patient:
            return Action("asked", note, Reply(question.text, asks=question))
        command = {"yes": question.yes, "no": question.no}.get(answer)
        return Action("done", note, command=command) if command else None
    if question.late:
        expired = Reply(commands.EXPIRED(context.language))
        return Action("refused", note, expired) if answer == "yes" else None
    if answer == "no":
        return Action("done", note, Reply(commands.CANCELLED(context.language)))
    # A yes that could be misheard, or be meant for something else, gets the question again.
    sure = answer == "yes" and typed and not _interrupted(context)
    return Action("done" if sure else "asked", note, command=question.yes, confirmed=sure)
