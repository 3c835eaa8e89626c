"""``linger import``: all of a file is stored in one transaction, or none of it."""

from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from core.config import Config
from core.features.data import files, histories, people, sillytavern, telegram_desktop
from core.features.data.archive import Archive, read_archive
from core.features.data.import_export import ExportImporter
from core.features.data.transcript import Transcript
from core.mood.step import at_rest
from core.persona.library import Library
from core.store.store import Store
from core.store.tables import Person
from core.values import LingerError

_REPORTED = ("messages", "facts", "turns", "reminders", "cards")


def import_file(
    store: Store,
    library: Library,
    config: Config,
    path: Path,
    user: str,
    now: datetime,
    *,
    me: str | None = None,
    chat: str | None = None,
) -> list[str]:
    """Gives a line on what was added, and then one for each thing decided or left out."""
    with store.session(writes=False) as session:
        account = people.find_account(session, user)
        own_zone = account and session.get_one(Person, account.person_id).timezone
    zone = ZoneInfo(own_zone or config.timezone)
    found: Archive | Transcript
    try:
        kind, objects = files.load(path)
        if kind == "linger":
            found = read_archive(objects[0])
        elif kind == "telegram":
            name = user.rpartition(":")[2]
            found = telegram_desktop.read(objects, zone, now, user=name, me=me, only=chat)
        else:
            found = sillytavern.read(objects, zone, now, me)
        if isinstance(found, Transcript) and not found.lines:
            raise LingerError("It holds no messages with text.")
    except LingerError as error:
        raise LingerError(f"Can't import {path}. {error}") from None
    del objects
    if isinstance(found, Archive):
        return _import_export(store, library, config, found, user, now)
    return _add_history(store, library, found, user, now, zone)


def _import_export(
    store: Store, library: Library, config: Config, archive: Archive, user: str, now: datetime
) -> list[str]:
    with store.session() as session:
        account, chat = people.open_account(session, user, now)
        person = session.get_one(Person, account.person_id)
        importer = ExportImporter(session, library, person, chat, config.timezone, now)
        importer.take(archive)
    counts = ", ".join(f"{name}: {importer.added[name]:,}" for name in _REPORTED)
    return [f"Imported for {user}. New {counts}.", *importer.notes]


def _add_history(
    store: Store, library: Library, transcript: Transcript, user: str, now: datetime, zone: ZoneInfo
) -> list[str]:
    # The rules take longer than the writing, so they run before a running bot is held up.
    with store.session(writes=False) as session:
        before = None
        if account := people.find_account(session, user):
            persona = people.persona_of(session, library, account)
            before = people.conversation_with(session, account.person_id, persona.id)
        lines = histories.unseen(session, before.id if before else None, transcript.lines)
    facts = histories.facts_in(lines, zone)

    with store.session() as session:
        account, chat = people.open_account(session, user, now)
        persona = people.persona_of(session, library, account)
        # The mood starts at the history's end, so that it never lies in a script's future.
        mood = at_rest(persona.temperament, min(now, transcript.lines[-1].at))
        conversation = people.open_conversation(
            session, account.person_id, chat, persona.id, mood, now
        )
        messages, claims = histories.store_history(session, conversation, transcript, facts)
    counts = f"messages: {messages:,}, facts: {claims:,}"
    if known := len(transcript.lines) - messages:
        counts += f"; already here: {known:,}"
    return [f"Imported for {user}, with {persona.name('en')}. New {counts}.", *transcript.notes]
