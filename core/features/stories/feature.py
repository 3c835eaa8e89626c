"""Where stories join a turn: asking for one in plain words, its memory, and its summary."""

from collections.abc import Sequence

from sqlmodel import Session, select

from core.features.stories import commands, stored, summary
from core.features.stories.recall import recall
from core.store.tables import Conversation, Message
from core.turn.actions import Action
from core.turn.features import Feature, Finished, Job, RequestContext, Services
from core.turn.outcome import Reply

_OPENS = (
    "They have asked to play a story, and it begins with this message. Open it from what they "
    "have said, choosing the rest yourself, with a part for you and a clear first move for them. "
    "Your manner may colour the telling, but you can play anyone."
)


def _story(session: Session, asked: RequestContext) -> Action | None:
    context, wanted = asked.context, (asked.request.text or "begin").strip().lower()
    if wanted not in (("new", "off") if context.story else ("begin", "new", "on")):
        return None
    resumes = wanted == "on" and stored.stories(session, context)
    # The command greets as a card does, and knows who moderates a group.
    if wanted == "off" or resumes or context.persona.embodied or context.chat.group:
        return Action("done", command=f"/story {'on' if wanted == 'begin' else wanted}")

    def begin(session: Session, _: Message) -> None:
        stored.turn_to(session, context, stored.new_key(session, context))

    begun = commands.BEGUN(context.language)
    return Action("done", _OPENS, without_model=begun, apply=begin, opens_story=True)


def _play_as(_: Session, asked: RequestContext) -> Action | None:
    context, role = asked.context, asked.request.text
    if not role or not (context.story or any(action.opens_story for _, action in asked.before)):
        return None
    return Action(
        "done", apply=lambda session, said: stored.keep_role(session, context, role, said.turn_id)
    )


def _after_turn(session: Session, services: Services, finished: Finished) -> Sequence[Reply]:
    context = finished.context
    if any(each.do == "story" for each in finished.turn.record.requests):
        this = Conversation.id == context.conversation.id
        story = session.exec(select(Conversation.story).where(this)).one()
        if story != context.conversation.story:  # The asking is the new story's first line.
            for message in finished.messages:
                message.story, message.recallable = story, False
            if not context.story and not context.chat.group:
                return (Reply(commands.HOW(context.language)),)
    elif context.story:
        summary.plan_if_due(session, services, context)
    return ()


FEATURE = Feature(
    commands=commands.COMMANDS,
    requests={"story": _story, "play_as": _play_as},
    recall=recall,
    after_turn=_after_turn,
    jobs={summary.JOB: Job(summary.summarise, background=True, needs_model=True)},
)
