"""``linger persona``: the characters that everyone may talk to."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast, get_args

import typer

from core.language.catalogue import SOURCE
from core.values import LingerError

if TYPE_CHECKING:
    from sqlmodel import Session

    from core.persona.cards.card import Card
    from core.persona.library import Library

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Name = Annotated[str, typer.Argument(help="An id or a name, as `linger persona list` shows them.")]


def import_(
    file: Annotated[Path, typer.Argument(help="A card (JSON, PNG, CHARX) or a persona (TOML).")],
    as_json: Json = False,
) -> None:
    """Add a character for everyone. One of the same name is replaced."""
    from core.persona import source, stored_cards

    imported = source.read_file(file)
    # PERSONA may already name the character that is only now arriving.
    with _opened(with_default=False) as (session, library):
        if earlier := library.imported(imported.card.persona.id):
            imported = imported.keeping_worlds_of(earlier)
        persona, replaced = library.add(imported)
        stored_cards.keep_for_everyone(session, persona.id, imported)
    card, name = imported.card, persona.name(SOURCE)
    warnings = _notes(card)
    if replaced:
        print(f"Replaced the earlier {name}; its conversations carry on.", file=sys.stderr)
    if as_json:
        counts = {"greetings": card.greetings, "lorebook_entries": card.lorebook_entries}
        summary = {"name": name, "spec": card.spec, **counts, "warnings": warnings}
        print(json.dumps(summary, ensure_ascii=False))
        return
    for warning in warnings:
        print(f"Note: {warning}", file=sys.stderr)
    print(f"Imported {name}. Choose it with /persona {persona.id}, or set PERSONA={persona.id}.")


def attach(
    name: Name, file: Annotated[Path, typer.Argument(help="A World Info or lorebook file (JSON).")]
) -> None:
    """Add a World Info file to an imported card. One of the same name is replaced."""
    from core.persona import source

    world, book = source.read_world_file(file)
    after = _with_worlds(name, lambda worlds: worlds | {world: book})
    for note in _notes(after):
        print(f"Note: {note}", file=sys.stderr)
    print(f"Attached {world}. {name} has {after.lorebook_entries} lore entries now.")


def detach(name: Name) -> None:
    """Take all World Info files off an imported card. Its own lorebook stays."""
    card = _with_worlds(name, lambda _: {})
    print(f"{name} has {card.lorebook_entries} lore entries now.")


def _with_worlds(name: str, changed: Callable[[dict[str, Any]], dict[str, Any]]) -> "Card":
    from core.persona import stored_cards

    with _opened() as (session, library):
        persona_id = _id_of(session, library, name)
        if (earlier := library.imported(persona_id)) is None:
            raise LingerError(f"{name} isn't an imported card. Use `linger persona import` first.")
        card = earlier.with_worlds(changed(earlier.worlds))
        library.add(card)
        stored_cards.keep_for_everyone(session, persona_id, card)
    return card.card


def _notes(card: "Card") -> list[str]:
    """What isn't honoured, and what the model has no room for."""
    from bot.settings import load_settings
    from core.config import named_models
    from core.models.embedded.server import CONTEXT_TOKENS
    from core.models.limits import MOST_TOKENS
    from core.persona.prompt import left_out

    settings = load_settings()
    embedded = not named_models(settings) and settings.local_model != "none"
    cut = left_out(card.persona, CONTEXT_TOKENS if embedded else MOST_TOKENS)
    return [note(SOURCE) for note in (*card.warnings, *cut)]


def list_(as_json: Json = False) -> None:
    """Show each character's id and name."""
    from core.persona import stored_cards

    with _opened() as (session, library):
        for choice in stored_cards.choices(session, library, None):
            default = choice.id == library.default.id
            if as_json:
                line = {"id": choice.id, "name": choice.name, "default": default}
                print(json.dumps(line, ensure_ascii=False))
            else:
                print(f"{choice.id}\t{choice.name}" + "\t(default)" * default)


def export(
    name: Annotated[str | None, typer.Argument(help="The default character, if left out.")] = None,
    file: Annotated[
        Path | None,
        typer.Argument(help="Ending in .json, .png, .charx or .toml. Left out: JSON to stdout."),
    ] = None,
    chinese: Annotated[
        bool, typer.Option("--zh", help="Make the card from a bilingual persona's Chinese side.")
    ] = False,
) -> None:
    """Write a character as a card, or as a persona file to edit."""
    from core.persona import source, stored_cards

    wanted = file.suffix.lower().lstrip(".") if file else "json"
    if wanted not in get_args(source.Format):
        raise LingerError(f"{file} must end in .json, .png, .charx or .toml.")
    with _opened() as (session, library):
        persona_id = _id_of(session, library, name) if name else library.default.id
        stored = stored_cards.source_of(session, library, persona_id)
    data, lost = stored.convert(cast(source.Format, wanted), "zh" if chinese else SOURCE)
    if file is None:
        sys.stdout.buffer.write(data)
    elif file.exists():
        raise LingerError(f"{file} already exists. Remove it, or choose another name.")
    else:
        file.write_bytes(data)
    if lost:
        print(f"Note: {lost}", file=sys.stderr)


def remove(name: Name) -> None:
    """Withdraw an imported character. Its conversations are kept, in case it comes back."""
    from core.persona import stored_cards

    with _opened() as (session, library):
        persona_id = _id_of(session, library, name)
        stored_cards.remove(session, persona_id)
        library.remove(persona_id)
    print(f"Removed {persona_id}.", file=sys.stderr)


@contextlib.contextmanager
def _opened(*, with_default: bool = True) -> Iterator[tuple["Session", "Library"]]:
    from bot.settings import load_settings
    from core.persona.library import FOLDER, Library
    from core.store.folder import open_store

    settings = load_settings()
    library = Library(settings.data_dir / FOLDER, settings.persona if with_default else None)
    with contextlib.closing(open_store(settings)) as store, store.session() as session:
        yield session, library


def _id_of(session: "Session", library: "Library", name: str) -> str:
    from core.persona import stored_cards

    if chosen := stored_cards.find(stored_cards.choices(session, library, None), name):
        return chosen.id
    raise LingerError(f"There is no persona {name!r}. `linger persona list` shows those there are.")


def register(app: typer.Typer) -> None:
    personas = typer.Typer(help="Import, list and export characters.")
    personas.command("import")(import_)
    personas.command()(attach)
    personas.command()(detach)
    personas.command("list")(list_)
    personas.command()(export)
    personas.command()(remove)
    app.add_typer(personas, name="persona")
