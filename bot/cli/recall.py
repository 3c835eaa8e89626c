"""``linger recall``."""

import asyncio
import contextlib
import json
import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from core.values import LingerError

if TYPE_CHECKING:
    from sqlmodel import Session

    from core.config import Config
    from core.store.tables import Conversation, Person

MOST = 1000
BY_WORDS = (
    "{count:,} messages are matched by words alone for now. "
    "They get their vectors in the background, after this person next writes."
)


def recall(
    user: Annotated[str, typer.Option(help="A name as in `replay`, or `telegram:ID`.")],
    top: Annotated[int, typer.Option(min=1, max=MOST, help="How many for each line.")] = 10,
) -> None:
    """What would be recalled for each line of stdin, as a JSON list, best first."""
    from bot.lines import text_lines
    from bot.settings import load_settings
    from core.features.memory.index_cache import IndexCache, stamp_of
    from core.features.memory.recall import look_up
    from core.features.memory.vectors import WORTH_WAITING_FOR, backlog, encode_all
    from core.models.hub import terminal_bar
    from core.models.local import start_encoder
    from core.store.folder import open_store

    settings = load_settings()
    cache, answered = IndexCache(), 0
    with contextlib.closing(open_store(settings)) as store:
        with store.session(writes=False) as session:
            person, conversation = _conversation(session, settings, user)
            waiting = backlog(session, conversation.id)
        zone = person.zone(settings.timezone)
        encoder = asyncio.run(start_encoder(settings))
        if encoder and waiting <= WORTH_WAITING_FOR:
            encode_all(
                store, conversation.id, encoder, terminal_bar if sys.stderr.isatty() else None
            )
        elif encoder:
            print(BY_WORDS.format(count=waiting), file=sys.stderr)
        for number, question in text_lines(None):
            print("[]\n" * (number - answered - 1), end="")  # Blank lines keep their places.
            answered = number
            with store.session(writes=False) as session:
                memory = cache.take(
                    conversation.id, stamp_of(session, conversation.id).erasures, group=False
                )
                # A replayed conversation may lie in the future, and "last week" means its own.
                now = max(datetime.now(UTC), conversation.last_heard_at or datetime.now(UTC))
                found = look_up(
                    session, memory, question, top=top, now=now, zone=zone, encoder=encoder
                )
            items = [
                {
                    "kind": f.kind,
                    "text": f.text,
                    "at": f.at.astimezone(zone).isoformat(),
                    "speaker": f.speaker,
                }
                for f in found
            ]
            print(json.dumps(items, ensure_ascii=False), flush=True)


def _conversation(
    session: "Session", config: "Config", user: str
) -> tuple["Person", "Conversation"]:
    """The one that their next message would go to."""
    from core.features.data import people
    from core.persona.library import open_library
    from core.store.tables import Person

    account = people.known_account(session, user)
    persona = people.persona_of(session, open_library(config), account)
    if conversation := people.conversation_with(session, account.person_id, persona.id):
        return session.get_one(Person, account.person_id), conversation
    raise LingerError(f"{user!r} has no conversation with {persona.name('en')}. Check PERSONA.")


def register(app: typer.Typer) -> None:
    app.command()(recall)
