"""Working out all that an erasure takes. This only reads, so it can run beside the turns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import RowMapping, Table, func, select, type_coerce
from sqlmodel import Session, SQLModel, col

from core.features.memory.current_facts import Known, claims
from core.features.memory.erasure_scope import ErasedMessage, Erasure, Target, spans, tables_with
from core.features.memory.facts import without_traces
from core.features.memory.relevance import ITEM_CHARACTERS
from core.features.memory.survey_facts import (
    Sources,
    asked_for,
    is_mentioned_in,
    mark_as_spared,
    replaced_by,
)
from core.features.memory.tombstones import (
    marked_columns,
    marks_of,
    packed,
    strings,
    worded_columns,
)
from core.features.memory.traces import Traces
from core.language.text import fold
from core.models.framing import clip
from core.store.batches import giving_way
from core.store.encryption import Encrypted
from core.store.record import Recalled
from core.store.tables import Conversation, Turn
from core.values import Value

MOST_ECHOED = 40  # of the person's messages, whose own words are looked for in later replies
SHORTEST_PART = 4  # characters of a message, by which another row is known to come from it
_SURVEYED_APART = ("fact", "message", "turn")


class _Feeling(Value):
    cue: str = ""
    secondary: tuple[str, ...] = ()


class _Directive(Value):
    pet_name: str | None = None


class _Words(Value):
    """The parts of a turn's record that hold anyone's words: much quicker to read than all."""

    recalled: tuple[Recalled, ...] = ()
    emotion: _Feeling | None = None
    directive: _Directive | None = None


def survey_whole(session: Session, conversation: Conversation, *, marked: bool) -> Erasure:
    """Every row of a conversation."""
    erasure = Erasure(conversation.id, conversation.erasures, {})
    for table in tables_with("id", "conversation_id"):
        mine = table.c.conversation_id == conversation.id
        if marked:
            for row in _rows(session, select(table.c.id, *marked_columns(table)).where(mine)):
                erasure.take(table, row)
        else:
            found = _rows(session, select(table.c.id).where(mine))
            erasure.rows[table.name] = {row["id"] for row in found}
    return erasure


def survey(
    session: Session,
    conversation: Conversation,
    person_id: int,
    target: Target,
    earlier: Erasure | None = None,
) -> Erasure:
    """All that would go. In a group, only the asker's words and the companion's.

    An ``earlier`` survey is brought up to date, which reads only the rows that have come since.
    """
    member = person_id if conversation.group_id else None
    erasure = earlier or Erasure(conversation.id, conversation.erasures, {}, member)
    after, run = erasure.reached, session.connection().execute
    erasure.reached = {
        table.name: run(select(func.max(table.c.id))).scalar() or 0
        for table in tables_with("id", "conversation_id")
    }
    if erasure.reached != after:
        _Survey(session, erasure, target, after).run()
    return erasure


def _rows(session: Session, statement: Any) -> Iterator[RowMapping]:
    return giving_way(session.connection().execute(statement).mappings())


@dataclass
class _Survey:
    session: Session
    erasure: Erasure
    target: Target
    after: Mapping[str, int]

    def run(self) -> None:
        erasure, target = self.erasure, self.target
        table = SQLModel.metadata.tables["message"]
        columns = (table.c.turn_id, table.c.person_id, table.c.role, *marked_columns(table))
        lines = list(self._new(table, *columns))
        ours = [line for line in giving_way(lines) if self._may_go(line)]
        named = target.messages | {
            line["id"] for line in giving_way(ours) if self._is_named(table, line)
        }

        every = claims(self.session, erasure.conversation_id, self.after.get("fact", 0))
        facts = [k for k in every if not k.claim.is_own and erasure.member in (None, k.person_id)]
        chosen, traces = asked_for(target, facts)
        sources = Sources(ours)
        named |= {each for known in chosen for each in sources.of(known)}
        said = [
            line
            for line in giving_way(ours)
            if line["role"] == "person" and (line["id"] in named or traces.in_text(line["text"]))
        ]
        erasure.said += [ErasedMessage(line["id"], line["at"], line["text"]) for line in said]
        for line in giving_way(said):
            erasure.take(table, line)
        # A message that only mentions it may hold another fact, and that one stays.
        beside = [k for k in facts if not erasure.rows["message"].isdisjoint(sources.of(k))]
        chosen += [known for known in facts if not target.messages.isdisjoint(sources.of(known))]
        if target.marks:
            chosen += [known for known in beside if mark_as_spared(known) not in target.marks]
        if target.phrase or target.facts:  # A message that is only taken back is as if unsaid.
            chosen = replaced_by(chosen, facts)
        erasure.facts += self._take_facts(facts, chosen)
        erasure.marks += packed(
            [mark_as_spared(k) for k in beside if k.id not in erasure.rows["fact"]]
        )

        # In replies and notes it is also known by words that the person never named.
        self._add_echoes(traces, lines)
        asked_in = {line["turn_id"] for line in said} - {None}
        gone, own = erasure.rows["message"], [known for known in every if known.claim.is_own]

        def own_that_goes() -> list[Known]:
            return [
                k
                for k in own
                if k.id in target.facts or gone & sources.of(k) or is_mentioned_in(traces, k.claim)
            ]

        prompted = self._records(traces, asked_in, [*erasure.facts, *own_that_goes()])
        for line in giving_way(ours):
            if line["role"] != "person" and (
                line["id"] in named
                or line["turn_id"] in asked_in
                or line["turn_id"] in prompted  # It may have put it in other words.
                or traces.in_text(line["text"])
            ):
                erasure.take(table, line)
        erasure.own += self._take_facts(own, own_that_goes())  # More rests on those replies.
        erasure.rewritten |= without_traces(
            {k.id: k.claim for k in (*facts, *own) if k.id not in erasure.rows["fact"]},
            [known.claim for known in (*erasure.facts, *erasure.own)],
        )
        shared = asked_in & {line["turn_id"] for line in lines if line["id"] not in gone}
        erasure.rows["turn"] |= asked_in - shared
        erasure.scrubbed = (erasure.scrubbed | shared) - erasure.rows["turn"]
        for other in tables_with("id", "conversation_id"):
            if other.name not in _SURVEYED_APART:
                self._sweep(other, traces, [line for line in said if line["turn_id"] in shared])

    def _new(self, table: Table, *columns: Any) -> Iterator[RowMapping]:
        mine = table.c.conversation_id == self.erasure.conversation_id
        new = table.c.id > self.after.get(table.name, 0)
        rows = select(table.c.id, *columns).where(mine, new).order_by(table.c.id)
        return _rows(self.session, rows)

    def _may_go(self, row: RowMapping) -> bool:
        member = self.erasure.member
        return member is None or row.get("person_id") in (None, member)

    def _is_named(self, table: Table, row: RowMapping) -> bool:
        if self.target.all_theirs and row.get("person_id") == self.erasure.member:
            return True
        return bool(self.target.marks) and not self.target.marks.isdisjoint(marks_of(table, row))

    def _take_facts(self, among: Sequence[Known], chosen: Sequence[Known]) -> list[Known]:
        """The chosen, and those that the target names by their rows."""
        table, target = SQLModel.metadata.tables["fact"], self.target
        ids, possible = {known.id for known in chosen}, {known.id for known in among}
        if ids or (possible and (target.all_theirs or target.marks)):
            for row in self._new(table, table.c.person_id, *marked_columns(table)):
                if row["id"] in ids or (row["id"] in possible and self._is_named(table, row)):
                    self.erasure.take(table, row)
        return [known for known in among if known.id in self.erasure.rows["fact"]]

    def _add_echoes(self, echoes: Traces, lines: Sequence[RowMapping]) -> None:
        """Words that came into the conversation with these messages, and leave it with them."""
        gone = self.erasure.rows["message"]
        said = [line for line in lines if line["id"] in gone]
        if not said or self.after:
            return
        rest = (
            fold(line["text"])
            for line in giving_way(lines)
            if line["id"] not in gone and (line["role"] == "person" or line["id"] < said[0]["id"])
        )
        echoes.add_own_words([line["text"] for line in said[-MOST_ECHOED:]], list(rest))

    def _records(self, traces: Traces, asked_in: set[int], facts: Sequence[Known]) -> set[int]:
        """Note the turns whose records hold it, and give those in whose prompt it had been."""
        erasure, table, prompted = self.erasure, SQLModel.metadata.tables["turn"], set()
        quoted = {clip(each.text, ITEM_CHARACTERS) for each in erasure.said}
        quoted |= {clip(known.claim.text, ITEM_CHARACTERS) for known in facts}
        words = type_coerce(col(Turn.record), Encrypted(_Words)).label("words")
        for row in self._new(table, table.c.person_id, table.c.at, words):
            record: _Words = row["words"]
            felt = (record.emotion.cue, *record.emotion.secondary) if record.emotion else ()
            pet_name = record.directive.pet_name if record.directive else None
            if self.target.all_theirs and row["person_id"] == erasure.member:
                asked_in.add(row["id"])
            if row["id"] in asked_in:
                erasure.felt_at.add(row["at"])
            elif any(each.text in quoted or traces.in_text(each.text) for each in record.recalled):
                prompted.add(row["id"])
            elif any(map(traces.in_text, filter(None, (*felt, pet_name)))):
                erasure.scrubbed.add(row["id"])
        erasure.scrubbed |= prompted
        return prompted

    def _sweep(self, table: Table, traces: Traces, of_bursts: Sequence[RowMapping]) -> None:
        """Summaries, reminders, the ledger, and whatever else a feature keeps."""
        erasure, worded = self.erasure, [column.name for column in worded_columns(table)]
        keys = {
            key.parent.name: erasure.rows[key.column.table.name]
            for key in table.foreign_keys
            if key.ondelete == "CASCADE" and key.column.table.name in _SURVEYED_APART
        }
        messages = sorted(erasure.rows["message"])
        stored = [c for c in table.c if c.name in worded or not isinstance(c.type, Encrypted)]
        for row in self._new(table, *(c for c in stored if c.name != "id")):
            words = list(strings([row[name] for name in worded]))
            mentions = self._is_named(table, row) or any(map(traces.in_text, words))
            # The rest of a burst keeps its turn, so what this part asked for is found by its text.
            parts = [fold(x["text"]) for x in of_bursts if x["turn_id"] == row.get("turn_id")]
            if (
                any(row[name] in gone for name, gone in keys.items())
                or ("first_id" in table.c and spans(messages, row["first_id"], row["last_id"]))
                or any(len(w) >= SHORTEST_PART and fold(w) in p for p in parts for w in words)
                or (self._may_go(row) and mentions)
            ):
                erasure.take(table, row)
                erasure.others.append((table.name, row))
