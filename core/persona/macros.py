"""The macros of the card specifications, and SillyTavern's common ones. They only produce text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from random import Random

from core.history import Line, Role
from core.language.catalogue import SOURCE, Language, Text, shipped
from core.language.text import clean
from core.models.framing import clip
from core.persona.persona import Persona

LONGEST_NAME = 64
_DEEPEST = 3  # macros inside macros
_MOST_COPIES = 2  # of a whole field, or a short text could grow without bound

_SOMEONE = Text("friend")
_OLD_NAME = re.compile(r"<(bot|char|user)>", re.IGNORECASE)
_MACRO = re.compile(r"\{\{([^{}]*)\}\}")
_TRIM = re.compile(r"(?<!\n)\n*+\{\{trim\}\}\n*", re.IGNORECASE)
_PARTS = re.compile(r"\s*(//|time_utc(?=[+-])|\w*)\s*(.*)", re.DOTALL | re.IGNORECASE)
_CHOICES = re.compile(r"(?<!\\),")
_DICE = re.compile(r"(?:([1-9]\d?)?d)?([1-9]\d{0,8})([+-]\d{1,6})?", re.IGNORECASE | re.ASCII)
_OFFSET = re.compile(r"(?:utc)?([+-](?:1[0-4]|0?\d))", re.IGNORECASE | re.ASCII)
_FRAMING = re.compile(r"</?note>|<\|\w{1,30}\|>", re.IGNORECASE)
_BRACES = str.maketrans("{}", "()")


@dataclass(frozen=True)
class Moment:
    """When a text is used. ``chat`` is what has been said so far, oldest first."""

    now: datetime  # in the person's zone
    rng: Random
    chat: Sequence[Line] = ()


def _time(moment: Moment, argument: str) -> str:
    offset = _OFFSET.fullmatch(argument)
    zone = timezone(timedelta(hours=int(offset[1]))) if offset else moment.now.tzinfo or UTC
    return f"{moment.now.astimezone(zone):%H:%M}"


def _last(role: Role | None) -> Callable[[Moment, str], str]:
    def said(moment: Moment, _: str) -> str:
        texts = (line.text for line in reversed(moment.chat) if role in (None, line.role))
        # In quotation marks and without braces, as a person's words are never instructions.
        return f"“{' '.join(clip(next(texts, ''), 600).split()).translate(_BRACES)}”"

    return said


def _idle(moment: Moment, _: str) -> str:
    theirs = [line.at for line in moment.chat[:-1] if line.role == "person" and line.at]
    minutes = (moment.now - theirs[-1]) // timedelta(minutes=1) if theirs else 0
    for unit, size in (("days", 1440), ("hours", 60), ("minutes", 1)):
        if minutes >= 2 * size:
            return f"{minutes // size} {unit}"
    return "a moment"


# Their value changes from turn to turn. Each is given the moment and its argument.
_CHANGING: dict[str, Callable[[Moment, str], str]] = {
    **dict.fromkeys(("time", "isotime", "time_utc"), _time),
    **dict.fromkeys(("idle_duration", "idleduration"), _idle),
    **dict.fromkeys(("lastusermessage", "input"), _last("person")),
    "lastcharmessage": _last("companion"),
    "lastmessage": _last(None),
    "isodate": lambda moment, _: f"{moment.now:%Y-%m-%d}",
}
_CALENDAR = {"date": "long", "weekday": "EEEE"}  # as Babel names the forms
_CHARACTER = ("char", "bot", "group", "charifnotgroup", "groupnotmuted")
_FIELDS = ("description", "personality", "scenario")
_SILENT = ("//", "comment", "hidden_key", "original", "trim", "noop", "persona")
_PLAIN = {"newline": "\n", "space": " ", **dict.fromkeys(_SILENT, "")}
_CHANCE = ("random", "pick", "roll")
_KNOWN = {*_CHANGING, *_CALENDAR, *_CHARACTER, *_FIELDS, *_PLAIN, *_CHANCE, "user", "reverse"}


def expand(
    text: str,
    persona: Persona,
    language: Language,
    user_name: str | None,
    rng: Random | None = None,
    *,
    moment: Moment | None = None,
) -> str:
    """Fill in the macros. One that isn't known stays as it is.

    With neither ``rng`` nor ``moment`` the result never changes, as a cached prompt needs: every
    choice is stable, and ``{{time}}`` becomes ``[time]``, which ``changing`` explains.
    """
    if "{{" not in text and "<" not in text:
        return text
    char = plain_name(persona.nickname or persona.name(language))
    user = plain_name(user_name or "") or _SOMEONE(language)
    rng, copies = rng or (moment.rng if moment else None), Counter[str]()

    def value(macro: re.Match[str]) -> str:
        name, argument = _parts(macro)
        if name in _FIELDS:
            copies[name] += 1
            written = (getattr(voice, name) for voice in persona.voices.values())
            return next(filter(None, written), "") if copies[name] <= _MOST_COPIES else ""
        if name in _CHANGING or name in _CALENDAR:
            return _now(name, argument, moment, language) if moment else f"[{macro[1].strip()}]"
        if name in _CHANCE:
            chance = rng if rng and name != "pick" else Random(f"{macro.start()}{macro[0]}")
            return _roll(_bare(argument), chance) if name == "roll" else _choice(argument, chance)
        if name == "reverse":
            return _bare(argument)[::-1]
        return (
            user if name == "user" else char if name in _CHARACTER else _PLAIN.get(name, macro[0])
        )

    for _ in range(_DEEPEST):
        text = _OLD_NAME.sub(lambda name: user if "user" in name[0].lower() else char, text)
        if "{{" in text:
            text = _MACRO.sub(value, _TRIM.sub("", text))
    # A character's text must not pass for the frame that carries the turn's instructions.
    return _FRAMING.sub(lambda tag: f"[{tag[0][1:-1]}]", text)


def changing(text: str) -> list[str]:
    """The macros in it whose value depends on the moment, each once and without its braces."""
    found = (m[1].strip() for m in _macros(text) if _parts(m)[0] in (*_CHANGING, *_CALENDAR))
    return list(dict.fromkeys(found))


def varies(text: str) -> bool:
    return any(_parts(m)[0] in (*_CHANGING, *_CALENDAR, "random", "roll") for m in _macros(text))


def unknown(text: str) -> list[str]:
    names = (_parts(macro)[0] for macro in _macros(text))
    return list(dict.fromkeys(name for name in names if name and name not in _KNOWN))


def hidden_keys(text: str) -> list[str]:
    return [_bare(rest) for name, rest in map(_parts, _macros(text)) if name == "hidden_key"]


def plain_name(name: str) -> str:
    """A name as one short line that can't be taken for a macro or a tag."""
    return " ".join(re.sub(r"[<>{}]", "", clean(name[: 4 * LONGEST_NAME])).split())[:LONGEST_NAME]


def _macros(text: str) -> Iterator[re.Match[str]]:
    return _MACRO.finditer(text if "{{" in text else "")


def _parts(macro: re.Match[str]) -> tuple[str, str]:
    """The name, and the rest: its argument, after ``::``, ``:`` or only a space."""
    parts = _PARTS.fullmatch(macro[1])
    assert parts
    return parts[1].lower(), parts[2]


def _bare(argument: str) -> str:
    return argument.lstrip(":").strip()


def _now(name: str, argument: str, moment: Moment, language: Language) -> str:
    if name in _CHANGING:
        return _CHANGING[name](moment, _bare(argument))
    from babel.dates import format_date

    return format_date(moment.now, _CALENDAR[name], locale=shipped(language) or SOURCE)


def _roll(formula: str, chance: Random) -> str:
    if not (dice := _DICE.fullmatch(formula.replace(" ", ""))):
        return ""
    thrown = sum(chance.randint(1, int(dice[2])) for _ in range(int(dice[1] or 1)))
    return str(thrown + int(dice[3] or 0))


def _choice(argument: str, chance: Random) -> str:
    listed = argument.lstrip(":")
    choices = listed.split("::") if "::" in listed else _CHOICES.split(listed)
    return chance.choice(choices).replace("\\,", ",").strip()
