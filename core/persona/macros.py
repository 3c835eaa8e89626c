"""The macros of the Character Card specifications. They only ever produce text."""

import re
from random import Random

from core.language.catalogue import Language, Text
from core.language.text import clean
from core.persona.persona import Persona

LONGEST_NAME = 64

_SOMEONE = Text("friend")
_NAME = re.compile(r"\{\{(char|user)\}\}|<(bot|char|user)>", re.IGNORECASE)
_MACRO = re.compile(r"\{\{([^{}]*)\}\}")
_CHOICES = re.compile(r"(?<!\\),")
_DIE = re.compile(r"\s*1?d?([1-9]\d{0,8})\s*", re.IGNORECASE)
_FRAMING = re.compile(r"</?note>|<\|\w{1,30}\|>", re.IGNORECASE)


def expand(
    text: str,
    persona: Persona,
    language: Language,
    user_name: str | None,
    rng: Random | None = None,
) -> str:
    """Fill in the macros. Without ``rng`` every choice is stable, as a cached prompt needs."""
    if "{{" not in text and "<" not in text:
        return text
    char = plain_name(persona.nickname or persona.name(language))
    user = plain_name(user_name or "") or _SOMEONE(language)
    text = _NAME.sub(lambda name: user if "user" in name[0].lower() else char, text)
    text = _MACRO.sub(lambda macro: _evaluate(macro, rng), text)
    # A character's text must not pass for the frame that carries the turn's instructions.
    return _FRAMING.sub(lambda tag: f"[{tag[0][1:-1]}]", text)


def plain_name(name: str) -> str:
    """A name as one short line that can't be taken for a macro or a tag."""
    return " ".join(re.sub(r"[<>{}]", "", clean(name[: 4 * LONGEST_NAME])).split())[:LONGEST_NAME]


def _evaluate(macro: re.Match[str], rng: Random | None) -> str:
    name, _, argument = macro[1].partition(":")
    name = name.strip().lower()
    if name.startswith("//") or name in ("comment", "hidden_key", "original", "trim", "noop"):
        return ""
    if name == "reverse":
        return argument[::-1]
    if name not in ("random", "pick", "roll"):
        return macro[0]
    chance = rng if rng and name != "pick" else Random(f"{macro.start()}{macro[0]}")
    if name == "roll":
        die = _DIE.fullmatch(argument)
        return str(chance.randint(1, int(die[1]))) if die else ""
    choices = argument[1:].split("::") if argument.startswith(":") else _CHOICES.split(argument)
    return chance.choice(choices).replace("\\,", ",").strip()
