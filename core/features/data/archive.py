"""Checking an export before any of it is stored. Anyone may have written it."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, get_args
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ValidationError, create_model

from core.delivery.messages import LONGEST_TEXT
from core.features.data.files import Fields
from core.features.data.layout import SECTIONS, VERSION, ExportSection
from core.features.data.rows import Row
from core.features.data.times import YEARS
from core.features.memory.facts import Claim, LedgerKind
from core.features.reminders.stored import MAX_LENGTH, Reminder
from core.history import Role
from core.language.regions import parse_region
from core.language.text import clean
from core.persona import source, stored_cards
from core.persona.definition import slug
from core.understanding.manner import Usual
from core.values import LingerError

DEEPEST = 12
_LABEL = re.compile(r"[^\x00-\x1f\ud800-\udfff]{0,200}")
_FREE_TEXT = ("name", "speaker", "text", "secret")
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_WALL_CLOCKS = ("start",)  # fields whose time has no zone on purpose


@dataclass(frozen=True)
class Archive:
    persona: str
    rows: dict[str, list[Row]]  # by section
    cards: dict[str, source.Source]  # by the persona id that the file gives them


def read_archive(document: Fields) -> Archive:
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise LingerError(f"It is export version {version}, from a newer Linger. Upgrade Linger.")
    if version != VERSION:
        raise _damaged("version", f"should be {VERSION}")
    rows = {s.name: _section(s, document.get(s.name) or []) for s in SECTIONS if s.imported}
    if len(rows["person"]) != 1 or len(rows["checkins"]) > 1:
        raise _damaged("person", "should be exactly one")
    if len(rows["cards"]) > stored_cards.MOST_OWN:
        raise _damaged("cards", f"should be at most {stored_cards.MOST_OWN}")
    cards = {row["persona"]: source.read_only_card(row["text"]) for row in rows["cards"]}
    personas = [row["persona"] for row in rows["conversations"]]
    persona = str(document.get("persona") or "")
    if len(set(personas)) < len(personas):
        raise _damaged("conversations", "has two with one persona")
    # Any other id could be that of somebody else's card.
    if any(each not in cards and each != slug(each) for each in filter(None, (*personas, persona))):
        raise _damaged("persona", "names a card that isn't in the file")
    return Archive(persona, rows, cards)


def _damaged(place: str, cause: str) -> LingerError:
    return LingerError(f"The export is damaged ({place}: {cause}). Export it again.")


def _section(section: ExportSection, given: Any) -> list[Row]:
    if not isinstance(given, list):
        raise _damaged(section.name, "should be a list")
    declared: dict[str, Any] = {
        name: (field.annotation, ... if name == "id" or field.is_required() else field.default)
        for name, field in section.model.model_fields.items()
        if name not in section.without
    }
    shape, rows = create_model(section.name, **declared), []
    labels = declared.keys() - _FREE_TEXT
    for number, each in enumerate(given, 1):
        try:
            row = dict(shape.model_validate(each))
            for name, value in row.items():
                _check(name, value)
                if name in labels and isinstance(value, str) and not _LABEL.fullmatch(value):
                    raise ValueError(f"{name} isn't a short label")
            if special := _SPECIAL.get(section.name):
                special(row)
        except ValidationError as error:
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))[:80]!r} {first['msg'][:100]}"
            raise _damaged(f"{section.name} {number}", cause) from None
        except (ValueError, OverflowError) as error:
            raise _damaged(f"{section.name} {number}", str(error)[:100]) from None
        rows.append(row)
    if "id" in declared and len({row["id"] for row in rows}) < len(rows):
        raise _damaged(section.name, "uses an id twice")
    return rows


def _check(name: str, value: Any, depth: int = 0) -> None:
    """What the types allow, and the store or the arithmetic on times doesn't."""
    if value is None:
        return
    if isinstance(value, str):
        fine = len(value) <= 2 * LONGEST_TEXT and not _HALF_A_CHARACTER.search(value)
    elif isinstance(value, float):
        fine = math.isfinite(value)
    elif isinstance(value, int):
        wide = depth or name.endswith(
            ("id", "_by", "_from", "story")
        )  # Other columns have 32 bits.
        fine = value.bit_length() < (63 if wide else 31)
    elif isinstance(value, datetime):
        fine = value.year in YEARS and (value.tzinfo is None) == (name in _WALL_CLOCKS)
    elif isinstance(value, timedelta):
        fine = abs(value.days) < 366 * len(YEARS)
    else:
        fine = depth < DEEPEST
        if fine and isinstance(value, BaseModel):
            for field, part in vars(value).items():
                _check(field, part, depth + 1)
        elif fine and isinstance(value, dict | list | tuple):
            for part in (*value, *value.values()) if isinstance(value, dict) else value:
                _check(name, part, depth + 1)
    _require(fine, name)


def _require(fine: object, name: str) -> None:
    if not fine:
        raise ValueError(f"{name} is out of range")


def _zone(name: str | None) -> None:
    try:
        ZoneInfo(name or "UTC")
    except (KeyError, ValueError, OSError):
        raise ValueError("the time zone is unknown") from None


def _person(row: Row) -> None:
    _zone(row["timezone"])
    _require(re.fullmatch(r"[a-z]{2,3}(-[A-Za-z0-9]{2,8}){0,3}", row["language"]), "language")
    _require(row["voice"] in ("on", "off", "auto"), "voice")
    _require(row["region"] is None or parse_region(row["region"]) == row["region"], "region")
    if row["usual_voice"] is not None:
        Usual.model_validate(row["usual_voice"])


def _checkins(row: Row) -> None:
    if row["quiet"] is not None:
        _require(re.fullmatch(r"\d\d:\d\d-\d\d:\d\d", row["quiet"]), "quiet")
        for side in row["quiet"].split("-"):
            time.fromisoformat(side)
    contact = row["contact"]
    _require(len(contact.hours) == 24, "hours")
    _require(min(contact.unanswered, contact.passed_over) >= 0, "a count of check-ins")


def _turn(row: Row) -> None:
    # /retry writes to the stored directive, so a file mustn't be able to give orders in one.
    if directive := (record := row["record"]).directive:
        tame = {"guidance": (), "romance": False, "pet_name": None}
        row["record"] = record.model_copy(update={"directive": directive.model_copy(update=tame)})
    _require(row["rating"] in (-1, 0, 1), "rating")
    row["variant"] = None  # The experiment was another server's.


def _message(row: Row) -> None:
    _require(row["role"] in get_args(Role), "role")
    row["text"], row["speaker"] = clean(row["text"]), row["speaker"] and clean(row["speaker"])
    row["message_id"] = ""  # An edit of a message with that number here isn't of this one.


def _followup(row: Row) -> None:
    if (note := row["kept"].note).kind in ("birthday", "anniversary", "loss"):
        date(2000, note.month, note.day)


def _reminder(row: Row) -> None:
    reminder = row["payload"] = Reminder.model_validate(row["payload"])
    _check("reminder", reminder)
    _zone(reminder.schedule.zone)
    _require(len(reminder.what) <= MAX_LENGTH, "what")
    _require(re.fullmatch("[0-9a-f]{1,32}", row["key"]), "key")
    if repeat := reminder.schedule.repeat:
        _require(1 <= repeat.interval <= 100_000, "interval")
        _require(
            set(repeat.weekdays) <= set(range(7)) and repeat.nth in (None, -1, *range(1, 6)),
            "weekdays",
        )
        _require(
            repeat.month in (None, *range(1, 13)) and repeat.day in (None, -1, *range(1, 32)), "day"
        )
        short = repeat.every in ("minute", "hour")
        _require(not (short and (repeat.month or repeat.day or repeat.nth)), "repeat")
        if between := repeat.between:
            _require(
                short and not any(t.tzinfo for t in between) and between[0] <= between[1], "between"
            )
        reminder.schedule.after(reminder.schedule.first(UTC), UTC)


_SPECIAL: dict[str, Any] = {
    "person": _person,
    "checkins": _checkins,
    "turns": _turn,
    "messages": _message,
    "facts": lambda row: Claim.model_validate(row["claim"]),
    "ledger": lambda row: _require(row["kind"] in get_args(LedgerKind), "kind"),
    "followups": _followup,
    "reminders": _reminder,
}
