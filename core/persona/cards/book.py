"""A card's ``character_book`` as a lorebook."""

import re

from core.language.catalogue import Text
from core.persona import lorebook
from core.persona.cards.container import CardError
from core.persona.cards.fields import Fields, Warnings
from core.persona.persona import Lorebook, LoreEntry

MOST_ENTRIES = 2000
MOST_KEYS = 10_000  # in the whole book, since each is looked for on every turn

_TOO_MANY = Text("This card's lorebook is too large: the limits are 2,000 entries and 10,000 keys.")
_POSITION = Text("A lore entry's position isn't before_char or after_char; the nearest was used.")
_PATTERN = Text("A lore key is a pattern that is invalid or too costly, so it never matches.")
_DECORATOR = re.compile(r"^@@.*\n?", re.MULTILINE)


def read_book(book: Fields, warnings: Warnings) -> tuple[Lorebook, int]:
    """The entries that can ever apply, and how many the card has in all."""
    written = book.children("entries", MOST_ENTRIES + 1)
    entries = [entry for fields in written if (entry := _entry(fields, warnings))]
    keys = [key for entry in entries for key in (*entry.keys, *entry.secondary_keys)]
    if len(written) > MOST_ENTRIES or len(keys) > MOST_KEYS:
        raise CardError(_TOO_MANY)
    patterns = [key for key in keys if lorebook.is_pattern(key)]
    if len(patterns) > lorebook.MOST_PATTERNS or not all(map(lorebook.compiled, patterns)):
        warnings.add(_PATTERN)
    depth, budget = book.number("scan_depth"), book.number("token_budget")
    read = Lorebook(
        entries=tuple(entries),
        scan_depth=Lorebook().scan_depth if depth is None else int(min(depth, 1000)),
        token_budget=int(min(budget, 1_000_000)) if budget and budget >= 1 else None,
        recursive=book.flag("recursive_scanning"),
    )
    return read, len(written)


def _entry(fields: Fields, warnings: Warnings) -> LoreEntry | None:
    position = fields.raw("position")
    if fields.has("position") and position not in ("before_char", "after_char"):
        warnings.add(_POSITION)
    secondary = fields.texts("secondary_keys", "keysecondary", commas=True)
    order = fields.number("insertion_order", "order") or 0.0
    priority = fields.number("priority")
    # use_regex is passed over: SillyTavern sets it on every entry, and means only /pattern/ keys.
    entry = LoreEntry(
        content=_DECORATOR.sub("", fields.text("content")).strip(),
        keys=fields.texts("keys", "key", commas=True),
        secondary_keys=secondary if fields.flag("selective") else (),
        constant=fields.flag("constant"),
        case_sensitive=fields.flag("case_sensitive"),
        order=order,
        priority=order if priority is None else priority,
        before=position == 0 or str(position).lower().startswith("before"),
    )
    enabled = fields.flag("enabled", default=True) and not fields.flag("disable")
    return entry if enabled and entry.content and (entry.keys or entry.constant) else None
