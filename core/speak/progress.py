"""A draft while it is being written: how much of it may be shown, and whether to go on."""

from collections.abc import Callable
from dataclasses import dataclass, field

from core.render import sentences
from core.render.check import Checked
from core.render.check_wrapping import before_any_secret

# Misses that lie in going on too far, so that the draft is fine up to there.
OVERRUNS = ("too_long", "question", "advice")

# It is given a function to ask, as often as it likes, for the text that may be shown so far.
Preview = Callable[[Callable[[], str]], None]


@dataclass
class Progress:
    text: str = ""
    usable: str = ""  # its start, as written, up to the last sentence that passed the self-check
    _shown: str = ""  # the same, with the self-check's repairs
    _finished: str = ""
    _checked: Checked = field(default_factory=Checked)

    def note(self, text: str) -> bool:
        """Returns that the model may go on."""
        self.text = text
        return True

    def goes_on(self, check: Callable[[str], Checked], text: str) -> bool:
        """Like ``note``, but it stops the model once more words would be wasted."""
        self.note(text)
        self.passed(check)
        spoilt = self._checked.failure or (self.usable and self._checked.miss in OVERRUNS)
        return not spoilt or self._in_code

    def passed(self, check: Callable[[str], Checked]) -> str:
        """Its finished sentences, as far as they have passed the self-check together."""
        finished = sentences.before_the_last(before_any_secret(self.text))
        if finished != self._finished:
            self._finished, self._checked = finished, check(finished)
            if not (self._checked.failure or self._checked.miss):
                self._shown = "\n\n".join(self._checked.bubbles)
                self.usable = self.usable if self._in_code else finished
        return self._shown

    @property
    def _in_code(self) -> bool:
        return self._finished.count("```") % 2 == 1
