"""The personas that everyone may use: built in, imported, or named by the PERSONA setting."""

import os
from pathlib import Path
from typing import get_args

import structlog
from sqlmodel import Session, select

from core.config import Config
from core.files import expanded, whole_file
from core.persona import definition, source
from core.persona.persona import Persona
from core.persona.source import Source
from core.store.tables.cards import StoredCard
from core.values import LingerError

log = structlog.get_logger()

FOLDER = "personas"  # in the data folder
_CACHED_ROWS = 256
_SUFFIXES = tuple(f".{kind}" for kind in get_args(source.Format))


class Library:
    """Imported files lie in ``folder`` as they were given. A change there needs no restart."""

    def __init__(self, folder: Path, default: str | None = None) -> None:
        self._folder = folder
        self._fixed = {name: definition.packaged(name) for name in definition.BUILT_IN}
        self._files: dict[str, Path] = {}  # the PERSONA file, by its id
        self._cached: dict[Path, tuple[tuple[int, int], Persona | None]] = {}
        self._rows: dict[int, Persona] = {}
        self.default = self._choose(default or definition.BUILT_IN[0])

    def get(self, persona_id: str | None, session: Session | None = None) -> Persona:
        """The persona with this id, or the default one if it is gone.

        With a session it also looks in the database, which holds people's own cards, and the
        operator's for workers that have no copy of the folder.
        """
        if not persona_id:
            return self.default
        return (
            self.find(persona_id) or (session and self._stored(session, persona_id)) or self.default
        )

    def find(self, persona_id: str) -> Persona | None:
        if persona_id in self._fixed:
            return self._fixed[persona_id]
        path = self._path(persona_id)
        return self._load(path) if path else None

    def named(self, name: str) -> Persona | None:
        """By id, or by name in any language."""
        wanted = definition.slug(name)
        others = (p for p in self.all() if wanted in map(definition.slug, p.names.values()))
        return self.find(wanted) or next(others, None)

    def all(self) -> list[Persona]:
        ids = sorted(_id_of(path) for path in self._folder.glob("*.*"))
        return list(filter(None, map(self.find, dict.fromkeys([*self._fixed, *ids]))))

    def add(self, imported: Source) -> tuple[Persona, bool]:
        """Keep a file. Also says whether it replaced a different one of the same name."""
        persona_id = imported.card.persona.id
        if persona_id in definition.BUILT_IN:
            persona_id += "-imported"
        path, earlier = self._file(f"{persona_id}.{imported.format}"), self._path(persona_id)
        try:
            replaced = earlier is not None and earlier.read_bytes() != imported.data
            self._folder.mkdir(parents=True, exist_ok=True)
            with whole_file(path) as draft:
                draft.write_bytes(imported.data)
            if earlier and earlier != path:
                earlier.unlink()
        except OSError as error:
            raise LingerError(
                f"Can't write to {self._folder}: {error.strerror}. Check DATA_DIR and its disk."
            ) from None
        return imported.card.persona.model_copy(update={"id": persona_id}), replaced

    def imported(self, persona_id: str) -> Source | None:
        """The file in the folder, if there is one that can be read and that is in use."""
        path = None if persona_id in self._fixed else self._path(persona_id)
        return source.read_file(path) if path and self._load(path) else None

    def remove(self, persona_id: str) -> None:
        if persona_id in self._fixed or persona_id == self.default.id:
            raise LingerError(f"{persona_id} is built in or is set as PERSONA, so it has to stay.")
        if path := self._path(persona_id):
            path.unlink()

    def source(self, persona: Persona) -> Source:
        """The file that one of these personas came from."""
        if persona.id in definition.BUILT_IN and persona.id not in self._files:
            return source.read(definition.packaged_text(persona.id).encode(), "built-in.toml")
        path = self._files.get(persona.id) or self._path(persona.id)
        if path is None:
            raise LingerError(f"The file of {persona.id} is gone from {self._folder}.")
        return source.read_file(path)

    def _choose(self, name: str) -> Persona:
        path = Path(name)
        is_path = path.suffix.lower() in _SUFFIXES or len(path.parts) > 1
        if not is_path and (persona := self.named(name)):
            return persona
        if not is_path:
            known = ", ".join(persona.id for persona in self.all())
            raise LingerError(f"PERSONA is {name!r}. Use a file's path, or one of: {known}.")
        try:
            path = expanded(path)
            persona = source.read_file(path).card.persona
        except LingerError as error:
            raise LingerError(f"PERSONA can't be used. {error}") from None
        self._fixed[persona.id], self._files[persona.id] = persona, path
        return persona

    def _file(self, name: str) -> Path:
        return self._folder / os.fsdecode(name.encode())  # UTF-8, whatever the locale

    def _path(self, persona_id: str) -> Path | None:
        if persona_id != definition.slug(persona_id):  # and so can't name another folder
            return None
        paths = (self._file(persona_id + suffix) for suffix in _SUFFIXES)
        return next((path for path in paths if path.is_file()), None)

    def _load(self, path: Path) -> Persona | None:
        status = path.stat()
        version = (status.st_mtime_ns, status.st_size)
        if path not in self._cached or self._cached[path][0] != version:
            try:
                persona = source.read_file(path).card.persona.model_copy(
                    update={"id": _id_of(path)}
                )
            except LingerError as error:
                log.warning("persona unreadable", reason=str(error))
                persona = None
            self._cached[path] = version, persona
        return self._cached[path][1]

    def _stored(self, session: Session, persona_id: str) -> Persona | None:
        row_id = session.exec(select(StoredCard.id).where(StoredCard.persona == persona_id)).first()
        if row_id is None:
            return None
        if (persona := self._rows.pop(row_id, None)) is None:
            if (row := session.get(StoredCard, row_id)) is None:
                return None
            persona = source.read(row.text).card.persona.model_copy(update={"id": persona_id})
        self._rows[row_id] = persona
        for least_used in list(self._rows)[:-_CACHED_ROWS]:
            self._rows.pop(least_used, None)
        return persona


def _id_of(path: Path) -> str:
    return os.fsencode(path.stem).decode(errors="replace")


def open_library(config: Config) -> Library:
    return Library(config.data_dir / FOLDER, config.persona)
