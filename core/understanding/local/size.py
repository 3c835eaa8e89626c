"""How much room a message asks for, as far as rules can tell."""

from core.language.patterns import Pattern
from core.language.text import fold
from core.understanding.reading import Reading

_PIECE = Pattern("sizes.piece")
_CHARACTERS_READ = 400  # The asking comes first, and any text to work on after it.


def sized(reading: Reading, text: str) -> Reading:
    intent = reading.intent
    if not _PIECE.search(fold(text[:_CHARACTERS_READ])):
        detail = intent.action == "explain_in_detail"
        return reading.model_copy(update={"size": "detail" if detail else "chat"})
    if intent.primary in ("farewell", "conversation_repair", "romantic_flirt"):
        # A goodbye card, an apology or a love poem is meant for someone else.
        intent = intent.model_copy(update={"primary": "practical_help"})
    return reading.model_copy(update={"size": "piece", "intent": intent})
