"""Reading a card's fields the forgiving way: nulls get defaults, and near misses are coerced."""

import math
import re
from collections.abc import Mapping
from typing import Any

from core.language.catalogue import Text
from core.language.text import clean

_MOST_WARNINGS, _MOST_NAMES = 20, 30
_COERCED = Text("{field} should be {kind}, and was read as such.")
_IGNORED = Text("{field} should be {kind}, and was ignored.")
_NULL = Text("{field} is null, and was read as empty.")
_NOT_HONOURED = Text("These aren't supported, and have no effect: {names}.")
_TEXT, _LIST = Text("text"), Text("a list")
_FLAG, _NUMBER = Text("true or false"), Text("a number")
_OBJECT = Text("an object")
_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Warnings:
    """What an import changed or left out, each said once."""

    def __init__(self) -> None:
        self._texts: list[Text] = []
        self._ignored: dict[str, None] = {}

    @property
    def texts(self) -> tuple[Text, ...]:
        names = list(self._ignored)
        listed = ", ".join(names[:_MOST_NAMES]) + "…" * (len(names) > _MOST_NAMES)
        return (*self._texts, *([_NOT_HONOURED.filled(names=listed)] if names else ()))

    def ignored(self, name: str) -> None:
        """Name a setting or a macro that isn't honoured."""
        self._ignored[name[:40]] = None

    def add(self, text: Text, **values: object) -> None:
        if len(self._texts) >= _MOST_WARNINGS:
            return
        filled = text.filled(**values)
        if filled not in self._texts:
            self._texts.append(filled)


class Fields:
    """One JSON object. Each getter takes a field's name, then the other names that it goes by."""

    def __init__(self, values: Mapping[str, Any], warnings: Warnings, place: str = "") -> None:
        self._values = {_plain(key): value for key, value in values.items()}
        self._warnings, self._place = warnings, place

    def overlaid(self, other: "Fields") -> "Fields":
        """These fields, with those of the other that are set in their place."""
        given = {name: value for name, value in other._values.items() if value is not None}
        return Fields(self._values | given, self._warnings, self._place)

    def has(self, *names: str) -> bool:
        return any(_plain(name) in self._values for name in names)

    def raw(self, *names: str) -> Any:
        values = (self._values.get(_plain(name)) for name in names)
        return next((value for value in values if value is not None and value != ""), None)

    def text(self, *names: str) -> str:
        value = self._filled(names)
        if value is None or isinstance(value, str):
            return clean(value or "")
        parts = value if isinstance(value, list) else [value]
        usable = all(map(_is_scalar, parts))
        self._warn(_COERCED if usable else _IGNORED, names, _TEXT)
        return clean("\n".join(map(str, parts))) if usable else ""

    def texts(self, *names: str, commas: bool = False) -> tuple[str, ...]:
        value = self._filled(names)
        if value is None:
            return ()
        if not isinstance(value, list):
            self._warn(_COERCED, names, _LIST)
            separable = commas and isinstance(value, str) and not value.startswith("/")
            single = re.split("[,，]", value) if separable else [value]
            value = list(value.values()) if isinstance(value, dict) else single
        if not all(map(_is_scalar, value)):
            self._warn(_IGNORED, (f"{names[0]}[]",), _TEXT)
        return tuple(filter(None, (clean(str(item)) for item in value if _is_scalar(item))))

    def flag(self, *names: str, default: bool = False) -> bool:
        value = self.raw(*names)
        if value is None or isinstance(value, bool):
            return default if value is None else value
        meant = _WORDS.get(str(value).strip().lower())
        self._warn(_IGNORED if meant is None else _COERCED, names, _FLAG)
        return default if meant is None else meant

    def number(self, *names: str) -> float | None:
        value = self.raw(*names)
        if value is None:
            return None
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            self._warn(_IGNORED, names, _NUMBER)
            return None
        if isinstance(value, str):
            self._warn(_COERCED, names, _NUMBER)
        return number

    def child(self, *names: str) -> "Fields":
        value = self._filled(names)
        if isinstance(value, list) and value and names[0] == "character_book":
            self._warn(_COERCED, names, _OBJECT)
            value = {"entries": value}
        if value and not isinstance(value, dict):
            self._warn(_IGNORED, names, _OBJECT)
        values = value if isinstance(value, dict) else {}
        return Fields(values, self._warnings, f"{self._place}{names[0]}.")

    def children(self, name: str, limit: int) -> "list[Fields]":
        """The first ``limit`` objects of a list, or of SillyTavern's table of them by number."""
        value = self._filled((name,)) or []
        if not isinstance(value, list):
            if not isinstance(value, dict):
                self._warn(_IGNORED, (name,), _LIST)
            table = value if isinstance(value, dict) else {}
            value = [table] if "content" in table else list(table.values())
        if not all(isinstance(item, dict) for item in value):
            self._warn(_IGNORED, (f"{name}[]",), _OBJECT)
        objects = [item for item in value if isinstance(item, dict)][:limit]
        return [Fields(item, self._warnings, f"{self._place}{name}[].") for item in objects]

    def _filled(self, names: tuple[str, ...]) -> Any:
        value = self.raw(*names)
        if value is None and self._values.get(_plain(names[0]), "") is None:
            self._warnings.add(_NULL, field=self._place + names[0])
        return value

    def _warn(self, text: Text, names: tuple[str, ...], kind: Text) -> None:
        self._warnings.add(text, field=self._place + names[0], kind=kind)


def _plain(key: str) -> str:
    """So that first_mes, firstMes and First_Mes are one name."""
    return key.strip().lower().replace("_", "")


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | int | float) and not isinstance(value, bool)
