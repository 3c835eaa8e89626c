"""What goes into a turn, and what comes out of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from core.delivery.messages import Bubble, Button, File, Incoming, Kind
from core.language.phrases import Phrase
from core.routing.route import Preferences, Stage
from core.store.perceived import Perceived
from core.store.record import Recalled, Record
from core.store.tables import Urgency
from core.understanding.agenda import Question
from core.understanding.arc import Arc


@dataclass(frozen=True)
class InboundMessage:
    """One incoming message, with its attachments as text."""

    inbox_id: int
    message: Incoming
    perceived: Perceived | None = None
    urgency: Urgency = Urgency.ORDINARY
    overtaken: bool = False  # a later, urgent message was answered first

    @property
    def unasked(self) -> bool:
        return self.message.cue == "unasked"

    @property
    def words(self) -> str:
        """What was written or said, which is what the readers see."""
        spoken = self.perceived.heard if self.perceived else None
        return "\n".join(filter(None, (spoken, self.message.text)))

    @property
    def text(self) -> str:
        """The message as the history and the prompt hold it."""
        seen = self.perceived.seen if self.perceived else None
        words = f"[forwarded] {self.words}" if self.message.forwarded else self.words
        return "\n".join(filter(None, (seen, words)))


def words_of(burst: Sequence[InboundMessage]) -> str:
    return "\n".join(filter(None, (each.words for each in burst)))


@dataclass(frozen=True)
class Recollection:
    """What memory brings to a turn."""

    recalled: tuple[Recalled, ...] = ()
    picture: str = ""  # of the person, for the part of the prompt that is cached
    standing: tuple[str, ...] = ()  # always in the note, such as the ledger's tail
    passing: tuple[str, ...] = ()  # for this message only, such as a caution against guessing
    preferences: Preferences = field(default_factory=Preferences)
    stage: Stage = "stranger"
    answer: str | None = None  # an honest answer from memory, for when no model can speak
    story_so_far: str = ""
    role_name: str = ""  # of the character that they play in it
    young_role: bool = False  # that character is under 18


@dataclass(frozen=True)
class Reply:
    """Fixed words, from a command or as a notice. With no text and no file, nothing is sent."""

    text: str = ""
    buttons: tuple[Button, ...] = ()
    file: File | None = None
    asks: Question | None = None  # what their next message may answer
    phrases: tuple[Phrase, ...] = ()  # its wording that is still to be translated
    spoken: str = ""  # the character's own words, which follow the text and take the buttons
    replaces: tuple[str, ...] = ()  # the messages that those words take the place of


@dataclass(frozen=True)
class Outcome:
    kind: Kind
    record: Record
    arc: Arc
    bubbles: tuple[str, ...] = ()
    notices: tuple[Reply, ...] = ()
    secret: str | None = None  # kept with the bubbles, and never sent
    voiced: tuple[Bubble, ...] | None = None  # sent in place of the bubbles
    drafts: tuple[str, ...] | None = None  # if it was streamed: the messages that it replaces
    removes: tuple[str, ...] = ()  # the messages of an earlier try, to be deleted
    buttons: tuple[Button, ...] = ()  # in place of the usual ones under a scene
    regenerate: bool = False  # the model is out, so the real answer is still to come
    translation_follows: tuple[str, ...] = ()  # urgent bubbles that leave in English first
    expires_at: datetime | None = None  # if it can't be delivered by then, it isn't
    if_late: str = ""  # a line to add if its delivery is held up
