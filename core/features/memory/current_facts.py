"""The facts that hold now, worked out from every claim in the order in which they were made."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import bindparam
from sqlmodel import Session, col, select

from core.features.memory.facts import RETRACTED, Claim
from core.store.tables import Conversation, Message
from core.store.tables.memory import Fact
from core.understanding.quotes import holds

_COLUMNS = (Fact.id, Fact.claim, Fact.at, Fact.person_id, Fact.message_id, Message.speaker)
_CLAIMS = (
    select(*_COLUMNS, Fact.source)  # type: ignore[call-overload]
    .outerjoin(Message, col(Message.id) == Fact.message_id)
    .where(Fact.conversation_id == bindparam("conversation"), Fact.id > bindparam("after"))
    .order_by(col(Fact.id))
)


@dataclass(frozen=True)
class Known:
    id: int
    claim: Claim
    at: datetime
    person_id: int | None = None
    message_id: int | None = None
    speaker: str | None = None  # in a group
    source: str = ""  # as in the table

    def rests_on(self, message_id: int | None, at: datetime, text: str) -> bool:
        """Whether this message is one of those that it quotes."""
        earlier = self.claim.earlier
        return message_id == self.message_id or any(each.is_from(at, text) for each in earlier)


@dataclass(frozen=True)
class Outdated:
    known: Known
    by: Known


class CurrentFacts:
    """In a group each member has slots of their own."""

    def __init__(self, *, group: bool = False) -> None:
        self.group = group
        self.current: dict[int, Known] = {}  # by id, oldest first
        self.own: dict[int, Known] = {}  # the companion's side, likewise
        self.outdated: list[Outdated] = []
        self._slots: dict[tuple[int | None, str], Known] = {}
        self._named: dict[tuple[int | None, str], set[str]] = {}

    @property
    def size(self) -> int:
        """How many claims it holds on to, whether they still count or not."""
        return len(self._slots) + len(self.outdated)

    def add(self, new: Known) -> None:
        claim = new.claim
        owner = new.person_id if self.group and not claim.is_own else None
        rivals = [
            old for slot in self._rivals(owner, claim) if (old := self._slots.get((owner, slot)))
        ]
        ended = [old for slot in claim.ends if (old := self._slots.get((owner, slot)))]
        if claim.doubtful and any(_is_sure(old) for old in (*rivals, *ended)):
            return
        for old in rivals:
            if old.claim.doubtful and not claim.doubtful and new.source != "model":
                continue
            if old.at > new.at:  # A model read an old message late.
                if not claim.is_own and claim.value != RETRACTED:
                    self.outdated.append(Outdated(new, old))
                return
            if (old.claim.value == claim.value and not _timed(old, new)) or _says_less(new, old):
                return
        ended = [old for old in ended if old.at <= new.at]
        for old in {each.id: each for each in (*rivals, *ended)}.values():
            del self._slots[owner, old.claim.slot]
            if self.current.pop(old.id, None) and old.claim.value not in ("has", claim.value):
                self.outdated.append(Outdated(old, new))
            self.own.pop(old.id, None)
        self._slots[owner, claim.slot] = new
        if claim.value != RETRACTED:
            (self.own if claim.is_own else self.current)[new.id] = new
        if claim.slot.endswith(f":{claim.value}") and claim.value not in ("has", "gone"):
            self._named.setdefault((owner, claim.slot.rpartition(":")[0]), set()).add(claim.slot)

    def of(self, person_id: int) -> list[Known]:
        return [k for k in self.current.values() if not self.group or k.person_id == person_id]

    def _rivals(self, owner: int | None, claim: Claim) -> list[str]:
        """ "My dog is called Max" corrects "I have a dog called Rex", unless there are two dogs."""
        if claim.kind != "pet":
            return [claim.slot]
        named = [s for s in self._named.get((owner, claim.slot), ()) if (owner, s) in self._slots]
        same = [slot for slot in named if slot.endswith(f":{claim.value}")]
        only = self._slots.get((owner, claim.slot.rpartition(":")[0]))
        if only and (only.claim.value == claim.value):
            return [only.claim.slot]
        return [claim.slot, *(same or (named if len(named) == 1 else ()))]


def _is_sure(known: Known) -> bool:
    return not known.claim.doubtful and known.claim.value != "has"


def _says_less(new: Known, old: Known) -> bool:
    """ "Saw my sister Nora", by rule, only repeats the model's "My sister Nora is a dentist"."""
    claim = new.claim
    if (new.source, old.source) != ("rule", "model") or old.claim.value == RETRACTED:
        return False
    names = claim.kind in ("name", "person", "pet", "home", "work")
    return names and claim.value not in ("none", "gone") and holds(old.claim.text, claim.subject)


def _timed(*both: Known) -> bool:
    """A wish that is repeated still counts if it changes how long the wish lasts."""
    return any(known.claim.is_wish and known.claim.about for known in both)


def claims(session: Session, conversation_id: int, after: int = 0) -> list[Known]:
    rows = session.connection().execute(_CLAIMS, {"conversation": conversation_id, "after": after})
    return [Known(row[0], Claim.model_validate(row[1]), *row[2:]) for row in rows]


def facts_of(known: Iterable[Known], *, group: bool = False) -> CurrentFacts:
    facts = CurrentFacts(group=group)
    for each in known:
        facts.add(each)
    return facts


def read_facts(session: Session, conversation_id: int) -> CurrentFacts:
    group = session.get_one(Conversation, conversation_id).group_id is not None
    return facts_of(claims(session, conversation_id), group=group)


def keep(
    session: Session, claim: Claim, message: Message, source: str, person_id: int | None = None
) -> None:
    """Store a claim against the message that supports it, so that /undo takes both."""
    session.add(
        Fact(
            conversation_id=message.conversation_id,
            turn_id=message.turn_id,
            person_id=message.person_id or person_id,
            message_id=message.id,
            at=message.at,
            source=source,
            claim=claim.model_dump(mode="json"),
        )
    )
