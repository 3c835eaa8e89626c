"""/persona: list the characters, switch to one, or bring one's own as a card."""

from sqlmodel import Session, col, select, update

from core.delivery.messages import Button, File
from core.features.handover.desk import Desk
from core.features.memory.erasing import leave_tombstone
from core.features.reminders.stored import spared
from core.language.catalogue import Text
from core.language.patterns import words
from core.persona import source, stored_cards
from core.persona.cards.container import LARGEST_FILE, CardError, may_hold_card
from core.persona.lines import greeting
from core.persona.stored_cards import Choice
from core.store.store import wipe_log
from core.store.tables import Chat, Message
from core.turn.features import Command, CommandContext
from core.turn.loading import conversation_of
from core.turn.outcome import Reply

MOST_BUTTONS, MOST_WARNINGS, BUTTON_BYTES = 10, 5, 64

LISTED = Text(
    "{names}\n\nSwitch with /persona and a number or name. Each character keeps its own mood and "
    "memory. To bring your own, send a character card (PNG, JSON or CHARX) as a file, with "
    "/persona as its caption."
)
PRESENT, YOURS = Text(" (now)"), Text(" (yours)")
UNKNOWN = Text("I have no such character. /persona lists them.")
SWITCHED = Text("You're now talking to {name}, an AI character.")
IMPORTED = Text("I've kept this card, for you alone.")
ADMINS_ONLY = Text("In a group, only an admin can change the character.")
IN_PRIVATE = Text("Please do that in a private chat with me.")
NOT_YOURS = Text("That works only on a card that you sent.")
REMOVE = Text("This erases {name}, and all that you two said and remembered.")
REMOVED = Text("{name} is erased.")


def run(session: Session, call: CommandContext) -> Reply:
    context = call.context
    owner = None if context.chat.group else context.person.id
    choices = stored_cards.choices(session, call.services.personas, owner, context.language)
    if call.files:
        return call.say(IN_PRIVATE) if context.chat.group else _bring(session, call, call.files[0])
    wanted = call.args.strip()[:200]
    if not wanted:
        return _list(call, choices)
    if chosen := _find(choices, wanted):
        barred = context.chat.group and not context.admin
        return call.say(ADMINS_ONLY) if barred else Reply(_switch(session, call, chosen.id))
    verb, _, name = wanted.partition(" ")
    action = next(
        (do for key, do in _ACTIONS.items() if verb.lower() in words(f"characters.{key}")), None
    )
    chosen = _find(choices, name.strip() or context.persona.id)
    if action and context.chat.group:
        return call.say(IN_PRIVATE)
    if not action or not chosen:
        return call.say(UNKNOWN)
    return action(session, call, chosen) if chosen.own else call.say(NOT_YOURS)


def _find(choices: list[Choice], wanted: str) -> Choice | None:
    if wanted.isdecimal() and 1 <= int(wanted) <= len(choices):
        return choices[int(wanted) - 1]
    return stored_cards.find(choices, wanted)


def _list(call: CommandContext, choices: list[Choice]) -> Reply:
    language, present = call.context.language, call.context.persona.id
    names = "\n".join(
        f"{number}. {choice.name}{YOURS(language) * choice.own}"
        f"{PRESENT(language) * (choice.id == present)}"
        for number, choice in enumerate(choices, 1)
    )
    buttons = [
        Button(label=choice.name, command=command)
        for choice in choices
        if choice.id != present
        and len((command := f"/persona {choice.id}").encode()) <= BUTTON_BYTES
    ]
    return Reply(LISTED(language, names=names), buttons=tuple(buttons[:MOST_BUTTONS]))


def _bring(session: Session, call: CommandContext, file: File) -> Reply:
    language = call.context.language
    try:
        imported = source.read_only_card(file.data)
        persona_id = stored_cards.keep_own(session, call.context.person.id, imported)
    except CardError as error:
        return call.say(error.text)
    warnings = (f"• {warning(language)}" for warning in imported.card.warnings[:MOST_WARNINGS])
    return Reply("\n".join([IMPORTED(language), *warnings, "", _switch(session, call, persona_id)]))


def _switch(session: Session, call: CommandContext, persona_id: str) -> str:
    """Linked accounts share their conversations, so all of a person's chats switch together."""
    services, context = call.services, call.context
    chats = (
        col(Chat.id) == context.chat.id
        if context.chat.group
        else col(Chat.person_id) == context.person.id
    )
    # An open "erase this?" was about the other character.
    session.exec(update(Chat).where(chats).values(persona=persona_id, awaiting=None))
    persona = services.personas.get(persona_id, session)
    switched = SWITCHED(context.language, name=persona.name(context.language))
    conversation = conversation_of(session, services, session.get_one(Chat, context.chat.id))
    if session.exec(
        select(Message.id).where(Message.conversation_id == conversation.id).limit(1)
    ).first():
        return switched
    hello = greeting(
        persona,
        context.language,
        None if context.chat.group else call.message.name or context.person.name,
        services.rng,
        group=context.chat.group,
        romance=not (context.chat.group or context.person.minor),
    )
    # A greeting sets the context, so the model has to see it. It is fiction, so it isn't recalled.
    said = Message(conversation_id=conversation.id, role="companion", at=context.now, text=hello)
    said.recallable = said.own_words = False
    said.origin_id, said.story = context.chat.id, conversation.story
    session.add(said)
    return f"{switched}\n\n{hello}"


def _export(session: Session, call: CommandContext, chosen: Choice) -> Reply:
    stored = stored_cards.source_of(session, call.services.personas, chosen.id)
    name = f"{stored.card.persona.id}.{stored.format}"
    return Reply(file=File(kind="document", name=name, data=stored.data))


def _remove(session: Session, call: CommandContext, chosen: Choice) -> Reply:
    if not call.confirmed:
        return call.ask_first(
            REMOVE(call.context.language, name=chosen.name), f"remove {chosen.id}"
        )
    with spared(session, call.services, call.context):
        stored_cards.remove(session, chosen.id)
    chat, person = call.context.chat, call.context.person
    leave_tombstone(session, chat, person.id, "conversation", chosen.id, [])
    wipe_log(session, rebuild=True)
    theirs = col(Chat.person_id) == call.context.person.id
    session.exec(update(Chat).where(theirs).values(awaiting=None))
    Desk(session, call.services).keep_watching(call.context.person.id)
    return call.say(REMOVED, name=chosen.name)


_ACTIONS = {"export": _export, "remove": _remove}

COMMANDS = (
    Command(
        "persona",
        Text("Choose a character, or bring your own card"),
        run,
        usage="[NAME | export NAME | remove NAME]",
        erases=True,
        file_limit=LARGEST_FILE,
        file_suffixes=(".charx", ".json", ".png"),
        recognises=may_hold_card,
    ),
)
