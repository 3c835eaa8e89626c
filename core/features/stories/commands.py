"""/story: turn story mode on or off, begin a story, list them, resume one, or name one's role."""

from dataclasses import replace

from sqlmodel import Session, col, select

from core.delivery.messages import Button
from core.features.stories import stored
from core.features.stories.stored import Story
from core.language.catalogue import Text
from core.store.tables import Message
from core.turn.commands import MODERATORS_ONLY
from core.turn.context import TurnContext
from core.turn.features import Command, CommandContext, Services
from core.turn.opening import greet_again, open_with
from core.turn.outcome import Reply
from core.turn.saying import send_reply
from core.turn.writes import revise

LISTED, MOST_BUTTONS, TITLE_LIMIT = 20, 5, 60

ON, OFF = Text("Story mode is on."), Text("Story mode is off.")
HOW = Text(
    "/story on or off switches it. /story new begins another, and /story with a number goes back "
    "to one. /story as NAME says who you play. To step out of character, write (OOC: …)."
)
BEGUN = Text("A new story. Set the scene, or ask me to. /story off puts it aside.")
BEGUN_ANEW = Text("A new story. /story lists the earlier ones.")
RESUMED = Text("Back to our story, where we left it.")
PUT_ASIDE = Text("Our story is put aside, and this is ordinary chat. /story on goes back to it.")
NO_SUCH = Text("There is no story with that number. /story lists them.")
PLAYING = Text("In this story you play: {role}")
NOT_PLAYING = Text("No story is open. /story on begins one.")


def run(session: Session, call: CommandContext) -> Reply:
    context = call.context
    verb, _, rest = " ".join(call.args.split()).partition(" ")
    verb = verb.lower()
    if verb == "as" and rest:
        if not context.story:
            return call.say(NOT_PLAYING)
        return _play_as(session, call, rest[: stored.LONGEST_ROLE])
    stories = stored.stories(session, context)
    if verb in ("", "list") and not rest:
        return _list(session, call, stories)
    if rest or not (verb in ("on", "off", "new") or (verb.isdecimal() and len(verb) < 10)):
        return call.say(HOW)
    if context.chat.group and not call.moderator:
        return call.say(MODERATORS_ONLY)
    if verb == "off":
        return _leave(session, context) if context.story else call.say(OFF)
    if verb == "on" and context.story:
        return call.say(ON)
    if verb == "new" or (verb == "on" and not stories):
        return _begin(session, call)
    if verb == "on":
        return _resume(session, call, max(stories, key=lambda each: each.last_id))
    if not 1 <= int(verb) <= len(stories):
        return call.say(NO_SUCH)
    return _resume(session, call, stories[int(verb) - 1])


def _play_as(session: Session, call: CommandContext, role: str) -> Reply:
    """A greeting that nobody has answered yet is said again, if it now has another name in it."""
    context = call.context
    before = stored.name_in(stored.role_of(session, context))
    stored.keep_role(session, context, role, None)
    again = greet_again(session, call, before, stored.name_in(role))
    return replace(again, text=PLAYING(context.language, role=role))


def _list(session: Session, call: CommandContext, stories: list[Story]) -> Reply:
    context, lines, buttons = call.context, [], []
    for number, story in list(enumerate(stories, 1))[-LISTED:]:
        is_open = story.key == context.conversation.story
        day, title = story.last_at.astimezone(context.zone).date(), _title(session, call, story)
        lines.append(f"{number}. {'▶ ' * is_open}{title} ({day})")
        if not is_open:
            buttons.append(Button(label=f"{number}. {title}"[:40], command=f"/story {number}"))
    state, how = (ON if context.story else OFF)(context.language), HOW(context.language)
    text = "\n\n".join(filter(None, (state, "\n".join(lines), how)))
    return Reply(text, buttons=tuple(buttons[-MOST_BUTTONS:]))


def _title(session: Session, call: CommandContext, story: Story) -> str:
    """Their first words in it, since every story with one card opens alike."""
    said = select(Message.text).where(
        *stored.within(Message, call.context.conversation.id, story.key)
    )
    theirs_first = said.order_by(col(Message.role).desc(), col(Message.id)).limit(1)
    text = " ".join(session.exec(theirs_first).one().replace("*", "").split())
    return text if len(text) <= TITLE_LIMIT else f"{text[:TITLE_LIMIT].rstrip()}…"


def give_way(session: Session, services: Services, context: TurnContext) -> None:
    """Put the story aside unasked, and say so."""
    revise(session, context)  # It fails if the conversation has changed meanwhile.
    send_reply(session, services, context.chat, None, "notice", _leave(session, context))


def _leave(session: Session, context: TurnContext) -> Reply:
    """The reply enters the history, so that the writer knows that there has been a story."""
    reply = Reply(PUT_ASIDE(context.language))
    stored.turn_to(session, context, story := stored.plain_chat(context))
    said = Message(
        conversation_id=context.conversation.id,
        story=story,
        role="companion",
        at=context.now,
        text=reply.text,
        recallable=False,
        own_words=False,
        origin_id=context.chat.id,
    )
    session.add(said)
    return reply


def _begin(session: Session, call: CommandContext) -> Reply:
    stored.turn_to(session, call.context, stored.new_key(session, call.context))
    if not call.context.persona.embodied:
        return call.say(BEGUN)
    opening = open_with(session, call)
    return replace(opening, text=f"{BEGUN_ANEW(call.context.language)} {opening.text}".strip())


def _resume(session: Session, call: CommandContext, story: Story) -> Reply:
    context = call.context
    if story.key != context.conversation.story:
        stored.turn_to(session, context, story.key)
    last = stored.passages(session, context.conversation.id, story.key, Message.role != "person", 5)
    return Reply(RESUMED(context.language), spoken=last[-1].text if last else "")


COMMANDS = (
    Command(
        "story",
        Text("Play a story together"),
        run,
        "[on | off | new | NUMBER | as NAME]",
        moderated=True,
    ),
)
