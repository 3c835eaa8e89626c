"""/persona: list the characters, switch to one, or bring one's own as a card."""

from collections.abc import Sequence
from dataclasses import replace

from sqlmodel import Session, col, update

from core.delivery.messages import Button, File
from core.features.characters import greetings, worlds
from core.features.handover.desk import Desk
from core.features.memory.erasing import leave_tombstone
from core.features.reminders.stored import spared
from core.language.catalogue import Text
from core.language.patterns import words
from core.persona import source, stored_cards
from core.persona.cards.container import LARGEST_FILE, CardError, may_hold_card
from core.persona.persona import Persona
from core.persona.prompt import left_out
from core.persona.stored_cards import Choice
from core.store.store import wipe_log
from core.store.tables import Chat
from core.turn.commands import MODERATORS_ONLY
from core.turn.features import Command, CommandContext
from core.turn.opening import is_unopened, open_with
from core.turn.outcome import Reply

MOST_BUTTONS, BUTTON_BYTES = 10, 64

LISTED = Text(
    "{names}\n\nSwitch with /persona and a number or name. Each character keeps its own mood and "
    "memory. To bring your own, send a character card (PNG, JSON or CHARX) as a file, with "
    "/persona as its caption."
)
PRESENT, YOURS = Text(" (now)"), Text(" (yours)")
UNKNOWN = Text("I have no such character. /persona lists them.")
SWITCHED = Text("You're now talking to {name}, an AI character.")
IMPORTED = Text("I've kept this card, for you alone.")
IN_PRIVATE = Text("Please do that in a private chat with me.")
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
        barred = context.chat.group and not call.moderator
        return call.say(MODERATORS_ONLY) if barred else _switch(session, call, chosen.id)
    verb, _, name = wanted.partition(" ")
    action = next(
        (do for key, do in _ACTIONS.items() if verb.lower() in words(f"characters.{key}")), None
    )
    chosen = _find(choices, name.strip() or context.persona.id)
    if action and context.chat.group:
        return call.say(IN_PRIVATE)
    if not action or not chosen:
        return call.say(UNKNOWN)
    allowed = chosen.own or action is worlds.detach
    return action(session, call, chosen) if allowed else call.say(worlds.ONLY_YOURS)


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
    """A card, or World Info for the present character."""
    person_id, library = call.context.person.id, call.services.personas
    try:
        if world := source.read_world(file.data, file.name):
            said, card = worlds.attach(session, call, *world)
            return Reply(_with_notes(call, said, card.card.persona, card.card.warnings))
        imported = source.read_only_card(file.data)
        if earlier := stored_cards.own_named(session, person_id, imported):
            imported = imported.keeping_worlds_of(stored_cards.source_of(session, library, earlier))
        persona_id = stored_cards.keep_own(session, person_id, imported)
    except CardError as error:
        return call.say(error.text)
    switched = _switch(session, call, persona_id, imported.card.warnings)
    return replace(switched, text=f"{IMPORTED(call.context.language)} {switched.text}")


def _with_notes(call: CommandContext, text: str, persona: Persona, warnings: Sequence[Text]) -> str:
    """With what isn't honoured, and what the model has no room for."""
    windows = [each.most_tokens for each in call.services.models.endpoints]
    notes = (*warnings, *(left_out(persona, min(windows)) if windows else ()))
    return "\n".join([text, *(f"• {note(call.context.language)}" for note in notes)])


def _switch(
    session: Session, call: CommandContext, persona_id: str, warnings: Sequence[Text] = ()
) -> Reply:
    """Linked accounts share their conversations, so all of a person's chats switch together."""
    context = call.context
    chats = (
        col(Chat.id) == context.chat.id
        if context.chat.group
        else col(Chat.person_id) == context.person.id
    )
    # An open "erase this?" was about the other character.
    session.exec(update(Chat).where(chats).values(persona=persona_id, awaiting=None))
    persona = call.services.personas.get(persona_id, session)
    switched = SWITCHED(context.language, name=persona.name(context.language))
    hello = open_with(session, call) if is_unopened(session, call) else Reply()
    text = _with_notes(call, switched, persona, warnings)
    return replace(hello, text=f"{text}\n{hello.text}".strip())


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


_ACTIONS = {"export": _export, "remove": _remove, "detach": worlds.detach}

COMMANDS = (
    Command(
        "persona",
        Text("Choose a character, or bring your own card"),
        run,
        usage="[NAME | export NAME | remove NAME | detach]",
        moderated=True,
        erases=True,
        file_limit=LARGEST_FILE,
        file_suffixes=(".charx", ".json", ".png"),
        recognises=may_hold_card,
    ),
    greetings.COMMAND,
)
