"""Keeping what was erased out of a restored backup and of an export that is imported again."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlmodel import Session, select

from core.features.data.archive import Archive
from core.features.data.layout import SECTIONS
from core.features.data.people import conversations_of
from core.features.data.rows import Row, table_of
from core.features.memory import erasing, erasure, tombstones
from core.features.memory.erasure_scope import Target, spans
from core.features.memory.facts import Claim, without_traces
from core.features.memory.survey import survey, survey_whole
from core.features.memory.tombstones import Mark, Scope, marks_of
from core.store.accounts import chats_at
from core.store.tables import Account, Conversation
from core.store.tables.erasure import Tombstone
from core.turn.journal import without_words
from core.understanding.arc import Arc


def erase_again(session: Session, made_since: Sequence[Tombstone]) -> int:
    """Do to a backup each erasure that it doesn't know of. Gives how many there were."""
    new = [each for each in made_since if session.get(Tombstone, each.token) is None]
    some: dict[Scope, set[Mark]] = {}
    for each in new:
        session.add(Tombstone(**each.model_dump()))
        scope = Scope.model_validate(each.scope)
        some.setdefault(scope, set()).update(tombstones.unpacked(each.marks))
    for scope, marks in some.items():
        accounts = (session.get(Account, key) for key in scope.accounts)
        for person_id in {account.person_id for account in accounts if account}:
            _erase(session, scope, person_id, Target(marks=frozenset(marks)))
    return len(new)


def _erase(session: Session, scope: Scope, person_id: int, marked: Target) -> None:
    session.expire_all()
    # In the backup they may be linked with an account that has parted since, and keeps its own.
    alone = set(tombstones.accounts_of(session, person_id)) <= set(scope.accounts)
    steps = []
    if scope.extent == "person" and alone:
        steps = erasing.begin_person(session, person_id, erasing.survey_person(session, person_id))
    for each in () if steps else _conversations(session, scope, person_id):
        if scope.extent == "conversation" and (alone or scope.group):
            steps += erasure.begin_whole(session, survey_whole(session, each, marked=False))
        elif scope.extent == "member":
            theirs = survey(session, each, person_id, erasing.ALL_THEIRS)
            steps += erasure.begin_member(session, theirs)
        else:
            steps += erasure.begin(session, survey(session, each, person_id, marked))
    for step in steps:
        erasure.take(session, step)


def _conversations(session: Session, scope: Scope, person_id: int) -> list[Conversation]:
    found = conversations_of(session, person_id)
    if scope.group:
        chat = chats_at(session, [scope.group]).get(scope.group)
        there = select(Conversation).where(Conversation.group_id == (chat.id if chat else 0))
        found = list(session.exec(there))
    # Marks name their rows wherever they are. Linking and parting give a card another id.
    anywhere = scope.extent in ("person", "some")
    return [each for each in found if anywhere or each.persona == scope.persona]


def without_erased(archive: Archive, marks: Collection[Mark]) -> tuple[Archive, int]:
    """Also gives how many messages were left out."""
    rows = dict(archive.rows)
    gone: dict[str, set[int | None]] = {}
    for section in (each for each in SECTIONS if each.known_by or each.name == "reminders"):
        table = table_of(section.model)
        marked = (
            row for row in rows[section.name] if any(m in marks for m in marks_of(table, row))
        )
        gone[table.name] = {row["id"] for row in marked}
    if not any(gone.values()):
        return archive, 0
    said = [row for row in rows["messages"] if row["role"] == "person"]
    stays = {row["turn_id"] for row in said if row["id"] not in gone["message"]}
    gone["turn"] = (gone["turn"] | {row["turn_id"] for row in said}) - stays - {None}
    erased = [row for row in rows["messages"] if row["id"] in gone["message"]]
    rows["facts"] = _facts_left(rows["facts"], gone["fact"], erased, marks)
    ids = sorted(row["id"] for row in erased)
    gone["summary"] |= {
        row["id"] for row in rows["summaries"] if spans(ids, row["first_id"], row["last_id"])
    }
    for section in SECTIONS:
        if (name := table_of(section.model).name) in gone:
            rows[section.name] = [
                row
                for row in rows[section.name]
                if row["id"] not in gone[name]
                and (name == "fact" or row.get("turn_id") not in gone["turn"])
            ]
    # Any record may quote what was recalled, and the arc holds what was felt.
    rows["turns"] = [row | {"record": without_words(row["record"])} for row in rows["turns"]]
    spoken_in = {row["conversation_id"] for row in rows["messages"]}
    rows["conversations"] = [
        row | {"arc": Arc()} for row in rows["conversations"] if row["id"] in spoken_in
    ]
    return replace(archive, rows=rows), len(gone["message"])


def _facts_left(
    facts: Sequence[Row], named: Collection[int | None], erased: list[Row], marks: Collection[Mark]
) -> list[Row]:
    """One that rests on an ``erased`` message goes with it, unless it was spared."""
    ids, times = {row["id"] for row in erased}, {row["at"] for row in erased}
    staying, going = {}, []
    for row in facts:
        claim = Claim.model_validate(row["claim"])
        rests = row["message_id"] in ids or any(each.at in times for each in claim.earlier)
        was_spared = tombstones.spared(row["at"], claim.slot, claim.text) in marks
        if row["id"] in named or (rests and not was_spared):
            going.append(claim)
        else:
            staying[row["id"]] = claim
    changed = {n: c.model_dump(mode="json") for n, c in without_traces(staying, going).items()}
    left = (row for row in facts if row["id"] in staying)
    return [row | {"claim": changed.get(row["id"], row["claim"])} for row in left]
