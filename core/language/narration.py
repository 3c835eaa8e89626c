"""How people write in a story: actions, speech, and asides that are out of character."""

import re
from dataclasses import dataclass
from functools import cache

from core.language.patterns import lines, phrases

_CHARACTERS_READ = 6000
# An action of two words or more between asterisks, set apart from any sentence. One word, as in
# "*sigh*", is ordinary chat, and so is emphasis inside a sentence.
ACTION = re.compile(
    r'(?:^|(?<=[.!?"”。！？」])) ?\*(?:[^*\s]+(?: [^*\s]+)+|[^ -~\n]{4,})\*(?!\*)', re.MULTILINE
)
# Once it is known to be a story, less will do. Chinese players put actions in round brackets,
# and a script names its speaker in bold or with a stage direction.
_SPEAKER = r"^(?:\*\*[^*\n]{1,40}(?:[:：]\*\*|\*\*[:：])|[\w* ]{1,40} \([^()\n]{1,60}\):)"
_ANY_ACTION = re.compile(
    f"{_SPEAKER}|{ACTION.pattern}"
    + r"|^ ?\*[^*\n]+\*|\*[^*\s]+(?: [^*\s]+){2,}\*|（[^（）]+）|^_[^_\n]+_",
    re.MULTILINE,
)
SPEECH = re.compile(r'"[^"]+"|“[^“”]+”|「[^「」]+」|«[^«»]+»')
_OPEN, _CLOSE = r"(（\[［【{", r")）\]］】}"


def is_narrated(text: str) -> bool:
    text = text[:_CHARACTERS_READ]
    return bool(ACTION.search(text)) or phrases("story.speech_tag").found(text)


@dataclass(frozen=True)
class StoryParts:
    """Of a message that was written during a story."""

    aside: str  # what is marked as out of character
    played: str  # all the rest
    bare: str  # that rest, without its actions and quoted speech

    @property
    def marked(self) -> bool:
        """Whether it has actions or speech."""
        return self.bare != self.played


@cache
def _aside() -> re.Pattern[str]:
    """A bracket that is never closed runs to the end, and a bare label until the play resumes."""
    label = rf"(?<![a-z])(?:{'|'.join(lines('story.aside'))})(?![a-z])"
    within = rf"(?:[^{_OPEN}{_CLOSE}]|[{_OPEN}][^{_OPEN}{_CLOSE}]*[{_CLOSE}]|[{_OPEN}])*"
    onwards = r"(.*?)(?=\n[^\S\n]*[*\"“「（]|\Z)"
    forms = (
        rf"[{_OPEN}]{{1,2}} ?{label} ?[{_CLOSE}]{{1,2}}[:：]?{onwards}",
        r"[(（]{2}(.*?)(?:[)）]{2,}|\Z)",
        rf"[{_OPEN}] ?{label}[:：,，]?({within})[{_CLOSE}]?",
        rf"(?:^\W{{0,3}}{label}[:：,，]?|{label} ?[:：]){onwards}",
    )
    return re.compile("|".join(forms), re.IGNORECASE | re.DOTALL | re.MULTILINE)


def split_at_asides(text: str) -> list[str]:
    """Each aside, without its marks, and each stretch of play between them."""
    return [part for each in _aside().split(text) if each and (part := each.strip())] or [text]


def parts_of(text: str) -> StoryParts:
    asides = [found[found.lastindex or 0].strip() for found in _aside().finditer(text)]
    if asides and not any(asides):  # A label with nothing after it is about all the rest.
        return StoryParts(text, "", "")
    played = _aside().sub(" ", text).strip() if asides else text.strip()
    if asides and not any(map(str.isalnum, played)):
        played = ""
    return StoryParts("\n".join(asides), played, _ANY_ACTION.sub(" ", SPEECH.sub(" ", played)))
