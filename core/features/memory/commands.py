"""/memory, /remember and /length. /forget has a module of its own."""

import re
from itertools import groupby

from sqlalchemy import exists
from sqlmodel import Session, col, select

from core.features.memory import picture
from core.features.memory.current_facts import Known, keep
from core.features.memory.forget import FORGET, numbered
from core.features.memory.keeping import refusal, remembered
from core.features.memory.wishes import length_wish
from core.language.catalogue import Text
from core.language.patterns import words
from core.language.text import fold
from core.models.framing import clip
from core.store.tables import Chat, Conversation
from core.store.tables.memory import Fact
from core.turn.context import TurnContext
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply

PAGE = 25

EMPTY = Text("I haven't noted anything about you yet. Tell me, or use /remember.")
HEADING = Text("What I remember about you:")
GROUP_HEADING = Text("What I remember in this group:")
FROM_MEMBER = Text("From {name}")
PAGES = Text("Page {page} of {pages}: /memory {other} shows more.")
HOW_TO_FORGET = Text("/forget and a number erases one.")
ALSO_IN = Text("Other chats here have memories of their own. Send /memory there: {places}")
KEPT = Text("I'll remember that.")
HOW_LONG = Text("Use /length short, /length normal or /length long.")
# The wish as /memory shows it, and the answer.
_LENGTHS = {
    "short": (Text("I like short replies"), Text("Will do. Short from here on.")),
    "normal": (Text("I like replies of the usual length"), Text("Back to my usual length.")),
    "long": (Text("I like longer replies"), Text("Gladly. I'll say more from here on.")),
}


def memory(session: Session, call: CommandContext) -> Reply:
    asked = re.fullmatch(r"\d{1,9}", fold(call.args))
    page = int(asked[0]) if asked else 1
    text = listing(session, call.context, page, moderator=call.moderator)
    if call.moderator and call.context.chat.group and (others := _other_chats(session, call)):
        places = " ".join(map(call.link_to, others[:PAGE]))
        text += f"\n{ALSO_IN(call.context.language, places=places)}"
    return Reply(text)


def _other_chats(session: Session, call: CommandContext) -> list[Chat]:
    """Those of this group or server that have memories, which only their readers may be shown."""
    here, personas = call.context.chat, call.services.personas
    remembers = exists().where(col(Fact.conversation_id) == Conversation.id)
    found = select(Chat, Conversation.persona).join(
        Conversation, col(Conversation.group_id) == Chat.id
    )
    found = found.where(*here.neighbours, Chat.id != here.id, remembers).order_by(col(Chat.id))
    return [
        c
        for c, persona in session.exec(found).all()
        if personas.get(c.persona, session).id == persona
    ]


def listing(
    session: Session, context: TurnContext, page: int = 1, *, moderator: bool = False
) -> str:
    language = context.language
    if not (theirs := numbered(session, context, moderator=moderator)):
        return EMPTY(language)
    pages = -(-len(theirs) // PAGE)
    page = min(max(page, 1), pages)
    shown = list(enumerate(theirs, 1))[(page - 1) * PAGE : page * PAGE]

    def is_another(known: Known) -> bool:
        return context.chat.group and known.person_id != context.person.id

    def heading(known: Known) -> str:
        if is_another(known):
            return FROM_MEMBER(language, name=" ".join((known.speaker or "?").split()))
        return picture.topic_of(known.claim).title(language)

    lines = [(GROUP_HEADING if is_another(theirs[-1]) else HEADING)(language)]
    for title, under in groupby(shown, lambda pair: heading(pair[1])):
        lines += ["", title]
        for number, known in under:
            text = picture.dated(known.claim)
            said = f" ({known.at.astimezone(context.zone):%Y-%m-%d})" * (text == known.claim.text)
            lines.append(f"{number}. {' '.join(clip(text, 200).split())}{said}")
    lines.append("")
    if pages > 1:
        lines.append(PAGES(language, page=page, pages=pages, other=page % pages + 1))
    return "\n".join([*lines, HOW_TO_FORGET(language)])


def remember(session: Session, call: CommandContext) -> Reply:
    context, text = call.context, call.args.strip()
    if reason := refusal(text):
        return call.say(reason)
    assert call.stored
    for claim in remembered(text, context.now.astimezone(context.zone).date()):
        keep(session, claim, call.stored, "command")
    return call.say(KEPT)


def length(session: Session, call: CommandContext) -> Reply:
    """It is kept as a standing wish, like "keep it short" in plain words."""
    wanted = fold(call.args).strip()
    chosen = next((name for name in _LENGTHS if wanted in words(f"sizes.lengths.{name}")), None)
    if chosen is None:
        return call.say(HOW_LONG)
    assert call.stored
    wish, agreed = _LENGTHS[chosen]
    keep(session, length_wish(chosen, wish(call.context.language)), call.stored, "command")
    return call.say(agreed)


COMMANDS = (
    Command("memory", Text("What I remember about you"), memory, moderated=True),
    Command(
        "remember",
        Text("Have me remember something"),
        remember,
        usage="TEXT",
        undoable=True,
    ),
    FORGET,
    Command("length", Text("How much I write"), length, "short|normal|long", undoable=True),
)
