"""SillyTavern's chats: a line about the chat, then a line for each message."""

from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import Any

from core.features.data.files import Fields, fields
from core.features.data.times import read_times
from core.features.data.transcript import LONGEST_NAME, RawMessage, Transcript, dated, text_of
from core.language.text import fold
from core.values import LingerError


def read(objects: Sequence[Fields], zone: tzinfo, now: datetime, me: str | None) -> Transcript:
    header = {} if "mes" in objects[0] else objects[0]
    user_name = text_of(header.get("user_name"), LONGEST_NAME)
    character = text_of(header.get("character_name"), LONGEST_NAME)
    written, system, empty = [], 0, 0
    for line in objects[1:] if header else objects:
        if _flag(line.get("is_system")) or fields(line.get("extra")).get("type") == "narrator":
            system += 1
        elif text := _chosen_text(line):
            name = text_of(line.get("name"), LONGEST_NAME)
            if me:
                theirs = fold(name) == fold(me)
            else:
                theirs = _flag(line.get("is_user", bool(name) and name == user_name))
            speaker = name or (user_name if theirs else character)
            when = line.get("send_date") or line.get("gen_started")
            written.append(RawMessage("person" if theirs else "companion", speaker, text, when))
        else:
            empty += 1
    if me and all(each.role != "person" for each in written):
        raise LingerError(f"Nobody in it is called {me!r}. Correct --me, or leave it out.")

    (begun,), _ = read_times([header.get("create_date")], zone)
    transcript = dated(written, zone, begun.at if begun else now)
    if person := next((each.speaker for each in written if each.role == "person"), None):
        transcript.notes.insert(0, f"The person is {person}.")
    if system or empty:
        transcript.notes.append(f"System, hidden or empty lines left out: {system + empty:,}.")
    return transcript


def _chosen_text(line: Fields) -> str:
    """The swipe that was kept. The others were never part of the conversation."""
    if text := text_of(line.get("mes")):
        return text
    swipes, chosen = line.get("swipes"), line.get("swipe_id") or 0
    if isinstance(swipes, list) and isinstance(chosen, int) and 0 <= chosen < len(swipes):
        return text_of(swipes[chosen])
    return ""


def _flag(value: Any) -> bool:
    return value.strip().lower() in ("true", "yes", "1") if isinstance(value, str) else bool(value)
