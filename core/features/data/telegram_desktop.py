"""Telegram Desktop's JSON export: of one chat, or of a whole account."""

import heapq
from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any

from core.features.data.files import Fields, fields
from core.features.data.transcript import LONGEST_NAME, RawMessage, Transcript, dated, text_of
from core.language.text import fold
from core.values import LingerError

WITH_ANOTHER = ("personal_chat", "bot_chat")
ONE_TO_ONE = (*WITH_ANOTHER, "saved_messages")
LISTED = 10


def read(
    objects: Sequence[Fields],
    zone: tzinfo,
    now: datetime,
    *,
    user: str,
    me: str | None = None,
    only: str | None = None,
) -> Transcript:
    """``user`` is the name or id that it is imported for, which may be a speaker's too."""
    chats, notes = _chosen([chat for each in objects for chat in _chats(each)], only)
    owner = _id(fields(objects[0].get("personal_information")).get("user_id"))
    parts, skipped = [], 0
    for chat in chats:
        every = _list(chat.get("messages"))
        spoken = [(m, text) for m in every if m.get("type") != "service" and (text := _text(m))]
        skipped += len(every) - len(spoken)
        if not spoken:
            continue
        speakers = {_sender(message): _name(message) for message, _ in spoken}
        person, why = _person(chat, speakers, owner, user, me, alone=len(chats) == 1)
        if person in speakers and not any(note.startswith("The person") for note in notes):
            notes.insert(0, f"The person is {speakers[person]} ({why}); --me NAME chooses another.")
        written = [_written(message, text, person) for message, text in spoken]
        parts.append(dated(written, zone, now))
    if skipped:
        notes.append(f"Service messages and media without text left out: {skipped:,}.")
    return Transcript(
        list(heapq.merge(*(part.lines for part in parts), key=lambda line: line.at)),
        list(dict.fromkeys([*notes, *(note for part in parts for note in part.notes)])),
        continues=len(chats) == 1 and chats[0].get("type") == "bot_chat",
    )


def _list(value: Any) -> list[Fields]:
    return [fields(each) for each in value] if isinstance(value, list) else []


def _chats(export: Fields) -> list[Fields]:
    if "messages" in export:
        return [export]
    lists = (fields(export.get(name)).get("list") for name in ("chats", "left_chats"))
    return [chat for each in lists for chat in _list(each) if chat.get("messages")]


def _chosen(chats: list[Fields], only: str | None) -> tuple[list[Fields], list[str]]:
    names = _listed([_title(chat) for chat in chats])
    if only:
        named = [c for c in chats if fold(only) in (fold(_title(c)), _id(c.get("id")))]
        if not named:
            raise LingerError(f"No chat in it is called {only!r}. Give --chat one of: {names}.")
        return named, []
    if len(chats) <= 1:
        return chats, []
    private = [chat for chat in chats if chat.get("type") in ONE_TO_ONE]
    if not private:
        raise LingerError(f"It holds only groups and channels. Give --chat one of: {names}.")
    taken = _listed([_title(chat) for chat in private])
    return private, [f"Took the one-to-one chats: {taken}. --chat NAME takes one, or a group."]


def _person(
    chat: Fields, speakers: dict[str, str], owner: str, user: str, me: str | None, *, alone: bool
) -> tuple[str, str]:
    """Which sender is the person, and how that is known."""

    def called(wanted: str) -> str | None:
        wanted = fold(wanted)
        named = (s for s, name in speakers.items() if wanted == fold(name) or _id(wanted) == s)
        return next(named, None)

    if me:
        if (sender := called(me)) is None and alone:
            names = _listed(list(speakers.values()))
            raise LingerError(f"Nobody in it is called {me!r}. Give --me one of: {names}.")
        return sender or "", "as asked"
    if owner:
        return owner, "whose account it is"
    # A one-to-one chat has the id and the name of the other side.
    other = {_id(chat.get("id")), _title(chat)}
    rest = [sender for sender, name in speakers.items() if other.isdisjoint((sender, name))]
    if chat.get("type") in WITH_ANOTHER and len(rest) == len(speakers) - 1 <= 1:
        return (rest[0] if rest else ""), "who exported the chat"
    if sender := called(user):
        return sender, "as --user says"
    if len(speakers) <= 2:
        return next(iter(speakers)), "who writes first"
    names = _listed(list(speakers.values()))
    raise LingerError(f"Several people write in it. Say who the person is with --me: {names}.")


def _written(message: Fields, text: str, person: str) -> RawMessage:
    forwarded = "forwarded_from" in message
    return RawMessage(
        "person" if _sender(message) == person else "companion",
        _name(message),
        f"[forwarded] {text}" if forwarded else text,
        message.get("date_unixtime") or message.get("date"),
        own_words=not forwarded,
    )


def _text(message: Fields) -> str:
    """Formatted text is a list of plain strings and of objects that each hold a piece."""
    text = message.get("text") or message.get("text_entities")
    if isinstance(text, list):
        pieces = (piece.get("text") if isinstance(piece, dict) else piece for piece in text)
        text = "".join(piece for piece in pieces if isinstance(piece, str))
    return text_of(text) or text_of(message.get("sticker_emoji"))


def _id(value: Any) -> str:
    return text_of(value, LONGEST_NAME).removeprefix("user")


def _sender(message: Fields) -> str:
    return _id(message.get("from_id")) or _name(message)


def _name(message: Fields) -> str:
    return text_of(message.get("from"), LONGEST_NAME) or "Deleted Account"


def _title(chat: Fields) -> str:
    unnamed = "Saved Messages" if chat.get("type") == "saved_messages" else _id(chat.get("id"))
    return text_of(chat.get("name"), LONGEST_NAME) or unnamed


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED} more" if len(names) > LISTED else ""
    return ", ".join(" ".join(name.split()) for name in names[:LISTED]) + more
