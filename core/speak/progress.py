"""A draft while it is being written, and how much of it may be shown."""

from collections.abc import Callable
from dataclasses import dataclass

from core.render import sentences
from core.render.check import Checked
from core.render.check_wrapping import before_any_secret

# It is given a function to ask, as often as it likes, for the text that may be shown so far.
Preview = Callable[[Callable[[], str]], None]


@dataclass
class Progress:
    text: str = ""
    _checked: str = ""
    _passed: str = ""

    def note(self, text: str) -> bool:
        """Returns that the model may go on."""
        self.text = text
        return True

    def passed(self, check: Callable[[str], Checked]) -> str:
        """Its finished sentences, as far as they have passed the self-check together."""
        whole = sentences.before_the_last(before_any_secret(self.text))
        if whole != self._checked:
            self._checked, checked = whole, check(whole)
            if not (checked.failure or checked.miss):
                self._passed = "\n\n".join(checked.bubbles)
        return self._passed
