"""Rate limits, as waits. Those who book a place are served in order."""

from collections import OrderedDict
from collections.abc import Hashable

MOST_KEYS = 20_000


class Pacer:
    def __init__(self) -> None:
        self._free_at: OrderedDict[Hashable, float] = OrderedDict()

    def book(self, key: Hashable, now: float, interval: float, burst: float = 1) -> float:
        """Seconds to wait, for one every ``interval`` after the first ``burst`` at once."""
        free_at = max(self._free_at.pop(key, now), now)
        self._free_at[key] = free_at + interval
        if len(self._free_at) > MOST_KEYS:
            self._free_at.popitem(last=False)
        return max(0.0, free_at - now - interval * (burst - 1))

    def try_book(self, key: Hashable, now: float, interval: float, burst: float = 1) -> float:
        """Like ``book``, but if there is a wait, nothing is booked: ask again after it."""
        return self.wait_for(key, now, interval, burst) or self.book(key, now, interval, burst)

    def wait_for(self, key: Hashable, now: float, interval: float, burst: float = 1) -> float:
        """What ``book`` would answer, with nothing booked."""
        return max(0.0, self._free_at.get(key, now) - now - interval * (burst - 1))
