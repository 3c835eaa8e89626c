"""Linger's own persona format: one TOML file, in one language or several."""

import json
import re
import tomllib
from difflib import get_close_matches
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import ValidationError

from core.language.catalogue import LOCALES, languages
from core.language.patterns import lines
from core.language.text import fold
from core.mood.state import Temperament
from core.persona import occasions
from core.persona.macros import plain_name
from core.persona.persona import Persona, Voice
from core.values import LingerError

BUILT_IN = ("wick",)
_SHARED = ("temperament", "guardrails", "romance", "minor", "embodied", "lorebook")
_WORD_LIST = re.compile(r'"<([a-z_.]+)>"')


def slug(name: str) -> str:
    """A name as an id, which is also a safe file name."""
    return re.sub(r"[\W_]+", "-", fold(name))[:48].strip("-") or "persona"


@cache
def packaged(name: str) -> Persona:
    return parse(packaged_text(name), name)


def packaged_text(name: str) -> str:
    """A built-in persona as one file: what its languages share, then each language's table.

    In the shared part, ``"<TOPIC.KEY>"`` stands for a list of that value's lines in every language.
    """
    shared = (files("core.persona") / "data" / f"{name}.toml").read_text("utf-8")
    shared = _WORD_LIST.sub(
        lambda found: json.dumps(lines(found[1]), ensure_ascii=False, indent=4), shared
    )
    paths = (LOCALES / language / "personas" / f"{name}.toml" for language in languages())
    return "\n".join([shared, *(path.read_text("utf-8") for path in paths if path.is_file())])


def parse(text: str, persona_id: str | None = None) -> Persona:
    try:
        table = tomllib.loads(re.sub(r"\r\n?", "\n", text).encode(errors="replace").decode())
    except (ValueError, RecursionError) as error:
        raise LingerError(f"This persona is not valid TOML: {error}.") from None
    _only(table, {*_SHARED, *languages()}, "")
    _only(table.get("temperament", {}), set(Temperament.model_fields), "temperament.")
    voices = {language: table[language] for language in languages() if language in table}
    for language, voice in voices.items():
        _only(voice, {"name", *Voice.model_fields}, f"{language}.")
        _only(voice.get("lines", {}), occasions.GROUPS, f"{language}.lines.")
        for group, written in voice.get("lines", {}).items():
            _only(written, occasions.names(), f"{language}.lines.{group}.")
    names = {language: voice["name"] for language, voice in voices.items() if voice.get("name")}
    if not names or not all(isinstance(n, str) and plain_name(n) for n in names.values()):
        tables = " or ".join(f"[{language}]" for language in languages())
        raise LingerError(f'This persona has no name. Add name = "…" under {tables}.')
    persona_id = persona_id or slug(next(iter(names.values())))
    shared = {key: table[key] for key in _SHARED if key in table}
    try:
        return Persona.model_validate(
            {"id": persona_id, "names": names, "voices": voices, **shared}
        )
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])).removeprefix("voices.")
        problem = first["msg"].replace("tuple", "list")
        raise LingerError(f"This persona's {place} is wrong: {problem}.") from None


def _only(table: Any, known: set[str] | frozenset[str], place: str) -> None:
    """A misspelt key would otherwise be ignored without a word."""
    if not isinstance(table, dict):
        raise LingerError(f"This persona's {place.rstrip('.')} must be a table.")
    for key in table:
        if key not in known:
            close = get_close_matches(key, known, n=1)
            fix = f"Did you mean {close[0]}?" if close else "See docs/personas.md for the keys."
            raise LingerError(f"This persona has an unknown key, {place + key!r}. {fix}")
