"""A card's ``character_book``, or a World Info file, as a lorebook."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, get_args

from core.language.catalogue import Text
from core.persona import lorebook
from core.persona.cards.container import CardError
from core.persona.cards.fields import Fields, Warnings
from core.persona.persona import DEEPEST_SCAN, USUAL_DEPTH, Logic, Lorebook, LoreEntry
from core.values import clamp

MOST_ENTRIES = 2000
MOST_KEYS = 10_000  # in the whole book, since each is looked for on every turn
LONGEST_DELAY = 20  # messages; a prompt's history is never shorter, once it has been that long

_TOO_MANY = Text("This card's lorebook is too large: the limits are 2,000 entries and 10,000 keys.")
_POSITION = Text("A lore entry's position isn't before_char or after_char; the nearest was used.")
_PATTERN = Text("A lore key is a pattern that is invalid or too costly, so it never matches.")
_DECORATOR = re.compile(r"^@@(@?)(\w*)[ \t]*(.*)\n?", re.MULTILINE)
_NOT_HONOURED = (
    *("cooldown", "vectorized", "use_group_scoring", "automation_id", "outlet_name", "triggers"),
    *("match_persona_description", "match_character_description", "match_scenario"),
    *("match_character_personality", "match_character_depth_prompt", "match_creator_notes"),
)
_BEFORE, _LAST_BEFORE_THE_CHAT = 0, 1  # SillyTavern's positions; 2 to 4 are in the chat
_OFF = ("none", "false", "0", "0.0")  # for what is a switch or a number
_AT_DEPTH, _AROUND_EXAMPLES = 4, (5, 6)


def read_books(books: Sequence[Fields], warnings: Warnings) -> tuple[Lorebook, int]:
    """The entries that can ever apply, and how many there are in all.

    Several books become one, in which each entry keeps its own book's depth and recursion.
    """
    entries: list[LoreEntry] = []
    budgets, count, recursive = [], 0, False
    for book in books:
        if not (written := book.children("entries", MOST_ENTRIES + 1 - count)):
            continue
        count += len(written)
        budgets.append(_count(book.number("token_budget"), 1_000_000))
        # A World Info file has no such switch, and is written to be scanned recursively.
        recurs = book.flag("recursive_scanning", default=book is not books[0])
        depth, recursive = book.number("scan_depth"), recursive or recurs
        for fields in written:
            if entry := _entry(fields, warnings, depth, recurs):
                entries.append(entry)
    keys = [key for entry in entries for key in entry.all_keys]
    if count > MOST_ENTRIES or len(keys) > MOST_KEYS:
        raise CardError(_TOO_MANY)
    patterns = [key for key in keys if lorebook.is_pattern(key)]
    if len(patterns) > lorebook.MOST_PATTERNS or not all(map(lorebook.compiled, patterns)):
        warnings.add(_PATTERN)
    budget = min(sum(budgets), 1_000_000) if budgets and all(budgets) else None
    return Lorebook(entries=tuple(entries), token_budget=budget, recursive=recursive), count


def _entry(
    written: Fields, warnings: Warnings, book_depth: float | None, recurs: bool
) -> LoreEntry | None:
    if not written.flag("enabled", default=True) or written.flag("disable"):
        return None
    # A card keeps SillyTavern's settings under "extensions", and a World Info file beside the rest.
    fields = written.overlaid(written.child("extensions"))
    content = written.text("content")
    order = written.number("insertion_order", "order") or 0.0
    priority, depth = written.number("priority"), fields.number("scan_depth")
    depth = book_depth if depth is None else depth
    chance = fields.number("probability") if fields.flag("useProbability", default=True) else None
    weight, logics = fields.number("group_weight"), get_args(Logic)
    secondary = written.texts("secondary_keys", "keysecondary", commas=True)
    # use_regex is passed over: SillyTavern sets it on every entry, and means only /pattern/ keys.
    values: dict[str, Any] = {
        "content": _DECORATOR.sub("", content).strip(),
        "keys": written.texts("keys", "key", commas=True),
        "secondary_keys": secondary if written.flag("selective") else (),
        "logic": logics[_count(fields.number("selectiveLogic"), len(logics)) % len(logics)],
        "constant": written.flag("constant"),
        "case_sensitive": fields.flag("case_sensitive"),
        "whole_words": fields.flag("match_whole_words", default=True),
        "order": order,
        "priority": order if priority is None else priority,
        "scan_depth": None if depth is None else _count(depth, DEEPEST_SCAN),
        "sticky": _count(fields.number("sticky"), DEEPEST_SCAN),
        "delay": _count(fields.number("delay"), DEEPEST_SCAN),
        "probability": 1.0 if chance is None else clamp(chance / 100),
        "groups": tuple(filter(None, map(str.strip, fields.text("group").split(",")))),
        "weight": 100 if weight is None else _count(weight, 1_000_000),
        "wins_group": fields.flag("group_override"),
        "calls_others": recurs and not fields.flag("prevent_recursion"),
        "called_by_others": not fields.flag("exclude_recursion"),
        "only_by_others": str(fields.raw("delay_until_recursion")).lower() not in _OFF,
        "ignores_budget": fields.flag("ignore_budget"),
        **_position(fields, warnings),
    }
    values |= _decorated(content, warnings)
    for name in filter(fields.raw, _NOT_HONOURED):
        warnings.ignored(name)
    if isinstance(only := fields.raw("characterFilter"), dict) and only.get("names"):
        warnings.ignored("characterFilter")
    if values["delay"] > LONGEST_DELAY:
        warnings.ignored(f"delay > {LONGEST_DELAY}")
        values["delay"] = LONGEST_DELAY
    entry = LoreEntry.model_validate(values)
    usable = entry.content and entry.probability and (entry.keys or entry.constant)
    return entry if usable else None


def depth_of(fields: Fields) -> int:
    depth = fields.number("depth")
    return USUAL_DEPTH if depth is None else _count(depth, DEEPEST_SCAN)


def check_role(fields: Fields, warnings: Warnings) -> None:
    """What goes in the chat is always a note, and never passes for anyone's message."""
    if str(fields.raw("role") or "").lower() not in ("", "system", *_OFF):
        warnings.ignored("role")


def _position(fields: Fields, warnings: Warnings) -> dict[str, int]:
    position = fields.raw("position")
    with suppress(TypeError, ValueError, OverflowError):
        number = float(position)
        if number == _AT_DEPTH:  # SillyTavern reads a role nowhere else.
            check_role(fields, warnings)
        late = number > _LAST_BEFORE_THE_CHAT and number not in _AROUND_EXAMPLES
        depth = depth_of(fields) if number == _AT_DEPTH else USUAL_DEPTH * late
        return {"before": number == _BEFORE, "late": late, "depth": depth}
    if fields.has("position") and position not in ("before_char", "after_char"):
        warnings.add(_POSITION)
    return {"before": str(position).lower().startswith("before")}


def _decorated(content: str, warnings: Warnings) -> dict[str, Any]:
    """What V3's decorators set. One with three @ stands in for an unknown one before it."""
    values: dict[str, Any] = {}
    missed: list[str] = []
    names, understood = set(), False
    for fallback, name, argument in _DECORATOR.findall(content):
        if fallback and understood:
            continue
        meaning = None
        with suppress(ValueError):
            meaning = _decorator(name, argument.strip())
        understood = meaning is not None
        if meaning is not None:
            values = meaning | values
            names.add(name)
            missed = missed[:-1] if fallback else missed
        elif not fallback:
            missed.append(name)
    for name in missed:
        warnings.ignored(f"@@{name}")
    if "dont_activate" in names and "activate" not in names:
        values["probability"] = 0.0
    return values


def _decorator(name: str, argument: str) -> dict[str, Any] | None:
    listed = tuple(filter(None, map(str.strip, argument.split(","))))
    match name:
        case "activate":
            return {"constant": True}
        case "dont_activate":
            return {}
        case "activate_only_after":  # It counts the character's messages alone.
            return {"delay": _count(2 * int(argument) - 1, DEEPEST_SCAN)}
        case "keep_activate_after_match":
            return {"sticky": DEEPEST_SCAN}
        case "scan_depth":
            return {"scan_depth": _count(int(argument), DEEPEST_SCAN)}
        case "depth":
            return {"late": True, "depth": _count(int(argument), DEEPEST_SCAN)}
        case "position" if argument in ("before_desc", "after_desc", "personality", "scenario"):
            return {"before": argument == "before_desc", "late": False, "depth": 0}
        case "additional_keys":
            return {"also_keys": listed}
        case "exclude_keys":
            return {"never_keys": listed}
    return None


def _count(number: float | None, most: int) -> int:
    return int(clamp(number or 0, 0, most))
