"""/voice: whether the companion speaks or writes."""

from sqlmodel import Session

from core.delivery.messages import Button
from core.features.media.steps import Media
from core.language.catalogue import Text
from core.language.patterns import words
from core.language.text import fold
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply
from core.turn.writes import change

_LABELS = {
    "on": Text("Always"),
    "off": Text("Never"),
    "auto": Text("Auto"),
}
_MEANINGS = {
    "on": Text("Voice is on: I answer with voice messages."),
    "off": Text("Voice is off: I always answer in writing."),
    "auto": Text("Voice is on auto: I speak when you send a voice note, and write when you write."),
}
_HOW = Text("To change it, send /voice on, /voice off or /voice auto.")
_SYNTHETIC = Text("My voice is computer-generated.")
_NO_VOICE = Text("I have no English voice here yet, though, so for now I'll keep writing.")


def _voice(session: Session, call: CommandContext) -> Reply:
    person, language = call.context.person, call.context.language
    asked = fold(call.args)
    setting = next((name for name in _LABELS if asked in words(f"speech.setting.{name}")), None)
    if setting is None:
        buttons = (
            Button(label=label(language), command=f"/voice {name}")
            for name, label in _LABELS.items()
            if name != person.voice
        )
        return Reply(f"{_describe(call, person.voice)}\n{_HOW(language)}", buttons=tuple(buttons))
    change(session, person, voice=setting)
    return Reply(_describe(call, setting))


def _describe(call: CommandContext, setting: str) -> str:
    language = call.context.language
    if setting == "off":
        return _MEANINGS[setting](language)
    caveat = _SYNTHETIC if call.services.shared(Media).voice.speaks(language) else _NO_VOICE
    return f"{_MEANINGS[setting](language)}\n{caveat(language)}"


COMMANDS: tuple[Command, ...] = (
    Command(
        "voice",
        Text("Choose when I answer with voice messages"),
        _voice,
        usage="on|off|auto",
    ),
)
