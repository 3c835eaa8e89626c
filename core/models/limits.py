"""The time and the tokens that an endpoint has been seen to need. These outlast a restart."""

from dataclasses import dataclass, field

from core.models.calls import ModelCall, Purpose

MOST_TOKENS = 64_000  # of context that a model is taken to have, until it says less
THINKING_TOKENS, MOST_THINKING_TOKENS = 3000, 12_000
# How many times its own time limit a call can be waited for.
STRETCH: dict[Purpose, int] = {"reply": 4, "reading": 15, "background": 4}
MARGIN = 2  # times as long as the slowest recent answer
FADE = 0.95  # of the slowest answer's time, with each quicker one
REASONED_READING_SECONDS = 6.0  # assumed at first of a model that can't stop reasoning


@dataclass
class Limits:
    thinking_tokens: int = 0  # allowed on top of each call's own
    slowest: dict[str, float] = field(default_factory=dict)  # seconds, by purpose
    ignores_schema: bool = False  # so the prompt must show it

    def seconds(self, call: ModelCall) -> float:
        """Only an answer raises a limit, so a server that hangs isn't waited for any longer."""
        learned = MARGIN * self.slowest.get(call.purpose, 0) if call.patient else 0
        return min(max(call.seconds, learned), longest(call))

    def answered(self, purpose: Purpose, seconds: float) -> None:
        self.slowest[purpose] = max(seconds, FADE * self.slowest.get(purpose, 0))

    def widen(self, other: "Limits") -> None:
        self.thinking_tokens = max(self.thinking_tokens, other.thinking_tokens)
        self.ignores_schema |= other.ignores_schema
        for purpose, seconds in other.slowest.items():
            self.slowest[purpose] = max(seconds, self.slowest.get(purpose, 0))

    def allow_more_thinking(self, most: int) -> None:
        self.thinking_tokens = min(2 * self.thinking_tokens or THINKING_TOKENS, most)


def longest(call: ModelCall) -> float:
    return call.seconds * STRETCH[call.purpose]
