"""World Info files: lorebooks on their own. An attached one is kept inside the character's card."""

from pathlib import PurePath

from core.language.catalogue import Text
from core.persona.cards.container import CardError, Json
from core.persona.macros import plain_name

FIELD = "linger_worlds"  # of a card's extensions: each attached file, by its name
MOST_WORLDS = 20

_OF_A_CARD = ("first_mes", "personality", "scenario", "char_name")
_TOO_MANY = Text("A character can have {most} World Info files at most.")


def book_in(document: Json) -> Json | None:
    """The lorebook, if the file is one: SillyTavern's World Info, or ``lorebook_v3``."""
    spec, data = str(document.get("spec", "")).lower(), document.get("data")
    book = data if spec.startswith("lorebook") and isinstance(data, dict) else document
    fields = {key.strip().lower(): value for key, value in book.items()}
    is_card = spec.startswith("chara") or not fields.keys().isdisjoint(_OF_A_CARD)
    return book if isinstance(fields.get("entries"), dict | list) and not is_card else None


def name_of(book: Json, file_name: str) -> str:
    name = book.get("name")
    return plain_name(name if isinstance(name, str) else "") or (
        plain_name(PurePath(file_name).stem) or "World Info"
    )


def attached(card: Json) -> Json:
    extensions = _data(card).get("extensions")
    worlds = extensions.get(FIELD) if isinstance(extensions, dict) else None
    listed = worlds.items() if isinstance(worlds, dict) else ()
    return {name: book for name, book in listed if isinstance(book, dict)}


def with_worlds(card: Json, worlds: Json) -> Json:
    """The card with these attached, in place of any that it had."""
    if len(worlds) > MOST_WORLDS:
        raise CardError(_TOO_MANY, most=MOST_WORLDS)
    data = _data(card)
    given = data.get("extensions")
    kept = {k: v for k, v in given.items() if k != FIELD} if isinstance(given, dict) else {}
    changed = {**data, "extensions": kept | ({FIELD: worlds} if worlds else {})}
    return changed if data is card else {**card, "data": changed}


def _data(card: Json) -> Json:
    data = card.get("data")
    return data if isinstance(data, dict) and data else card
