"""A card's likely size in tokens. The estimate in core.models.calls errs high, for the caps."""

from collections.abc import Sequence

from core.render import sentences


def tokens(text: str) -> int:
    """About four letters, or one Chinese character, to a token."""
    narrow = len(text.encode("ascii", "ignore"))
    return (narrow + 3) // 4 + len(text) - narrow


def opening(text: str, budget: int) -> str:
    """The start of the text, up to the last sentence that fits."""
    if tokens(text) <= budget:
        return text
    kept, left = [], budget
    for sentence in sentences.split(text[: 4 * max(budget, 0) + 4]):
        left -= tokens(sentence)
        if left < 0:
            break
        kept.append(sentence)
    return ("".join(kept) or text[: max(budget, 0)]).rstrip()


def shares(sizes: Sequence[int], budget: int) -> list[int]:
    """Room for each part. The short ones stay whole, and the long ones share what is left."""
    rooms = [0] * len(sizes)
    for done, n in enumerate(sorted(range(len(sizes)), key=lambda n: sizes[n])):
        rooms[n] = min(sizes[n], budget // (len(sizes) - done))
        budget -= rooms[n]
    return rooms
