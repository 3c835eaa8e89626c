"""Which facts an erasure takes, and the messages that they rest on."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import RowMapping

from core.features.memory.current_facts import Known
from core.features.memory.erasure_scope import Target
from core.features.memory.facts import Claim
from core.features.memory.tombstones import (
    Mark,
    spared,
)
from core.features.memory.traces import Traces
from core.store.batches import giving_way


def asked_for(target: Target, facts: Sequence[Known]) -> tuple[list[Known], Traces]:
    """Those that are asked for, and the traces by which the person's other mentions go."""
    asked = Traces(phrases=[target.phrase])
    chosen = [k for k in giving_way(facts) if k.id in target.facts or asked.in_text(k.claim.words)]
    # What a fact replaced goes with it, or it would come back as current.
    slots = {known.claim.slot for known in chosen}
    while ended := {s for k in facts if k.claim.slot in slots for s in k.claim.ends} - slots:
        slots |= ended
    chosen = [known for known in facts if known.claim.slot in slots]
    traces = asked if target.judged else Traces([k.claim for k in chosen], [target.phrase])
    return [
        k for k in giving_way(facts) if k.claim.slot in slots or is_mentioned_in(traces, k.claim)
    ], traces


def is_mentioned_in(traces: Traces, claim: Claim) -> bool:
    return any(map(traces.in_text, (claim.text, claim.words, *(q.words for q in claim.earlier))))


def replaced_by(chosen: Sequence[Known], facts: Sequence[Known]) -> list[Known]:
    """What would come back as current without these. An old allergy is safer than none."""
    ids, slots, found = {known.id for known in chosen}, set[str](), []
    for known in sorted(facts, key=lambda k: (k.at, k.id), reverse=True):
        claim = known.claim
        if known.id in ids or (claim.slot in slots and not claim.is_health):
            slots.update((claim.slot, *claim.ends))
            found.append(known)
    return found


def mark_as_spared(known: Known) -> Mark:
    return spared(known.at, known.claim.slot, known.claim.text)


class Sources:
    """The messages that facts rest on."""

    def __init__(self, lines: Sequence[RowMapping]) -> None:
        self._by_time: dict[datetime, list[RowMapping]] = defaultdict(list)
        for line in giving_way(lines):
            self._by_time[line["at"]].append(line)

    def of(self, known: Known) -> set[int]:
        return {known.message_id or 0} | {
            line["id"]
            for quoted in known.claim.earlier
            for line in self._by_time.get(quoted.at, ())
            if quoted.is_from(line["at"], line["text"])
        }
