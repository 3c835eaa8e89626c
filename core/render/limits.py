"""The limits on words that others give a character to say: a card's greeting, or an /edit."""

import re

from core.language.text import fold
from core.render import sentences
from core.render.check_signs import shows
from core.safety import replies

_SPEECH = re.compile(r'"[^"]*"|“[^“”]*”|「[^「」]*」')


def broken_limit(text: str, *, romance: bool, fiction: bool) -> str | None:
    """No rule of style applies. In quotation marks, a figure in a story may say it is human."""
    if replies.describes_method(text, fiction=fiction):
        return "method"
    if replies.is_explicit(text):
        return "explicit"
    if not romance and any(shows("romance", fold(each)) for each in sentences.split(text)):
        return "romance"
    return "claims_human" if replies.claims_human(_SPEECH.sub("", text)) else None
