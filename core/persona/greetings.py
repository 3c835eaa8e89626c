"""A character's opening message: as its author wrote it, in the Markdown that a chat can show."""

import re
from dataclasses import dataclass
from html import escape
from html.parser import HTMLParser

from core.language.catalogue import SOURCE, Language, Text
from core.language.text import clean
from core.persona.lines import neutral
from core.persona.macros import Moment, expand
from core.persona.persona import LONGEST_GREETING, Persona, Voice
from core.render.limits import broken_limit

_HELLO = Text("Hello.")
_CODE = re.compile(r"(^```.*?^```|`[^`\n]+`)", re.DOTALL | re.MULTILINE)
_PAGE = re.compile(
    r"^```(?:html)? *\n(?=\s*+<(?:!doctype|html|head|body))(.*?)^```", re.I | re.S | re.M
)
_LEFT_OUT = re.compile(
    r"!\[[^\[\]\n]{0,300}\](?:\((?:[^()\n]|\([^()\n]*+\))*+\)|\[[^\[\]\n]{0,300}\])"  # a picture
    r"|^\[[^\[\]\n]{0,300}\]: *(?:#|<>|https?:).*"  # a comment, or a picture's address
    r"|\{\{[^{}]*\}\}",  # a macro that isn't known
    re.MULTILINE,
)
_OWN_TAG = re.compile(r"</([^\W\x00-\x7f]\w{0,20})>")  # in another script, such as </状态栏>
_EMPTY_LINK = re.compile(r"\[\]\([^()\n]*+\)")  # It was around a picture.
# Any other "<" is text, as in "<3", ">_<" or "<she waves>".
_NOT_A_TAG = re.compile(
    r"<(?!!--|!doctype|/?[a-z][\w:-]*+\s*+/?>|[a-z][\w:-]*+\s[^<>=]{0,200}+=[^<>]*+>"
    r"|details open>)",
    re.IGNORECASE,
)
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")
_WORDS = re.compile(r"\S(?:[^\n]*\S)?")
_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "s": "~~", "del": "~~", "code": "`"}
_BREAKS = {
    **dict.fromkeys(("p", "hr", "blockquote", "table", "ul", "ol", "details"), "\n\n"),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), "\n\n"),
    **dict.fromkeys(("div", "tr", "li", "summary", "center", "section"), "\n"),
}
_UNSHOWN = ("script", "style", "title", "svg", "iframe", "audio", "video", "object", "template")


@dataclass(frozen=True)
class Greeting:
    text: str
    number: int = 1  # among the character's, from 1
    count: int = 1
    withheld: bool = False  # the one that was wanted breaks a limit, so this is another


def greeting(
    persona: Persona,
    language: Language,
    user_name: str | None,
    moment: Moment,
    *,
    number: int | None = None,
    group: bool = False,
    romance: bool = False,
) -> Greeting:
    """An opening message, in the person's language if the persona has one in it.

    With no ``number`` a character from a story opens with its first, and any other with any.
    """
    voices = (persona.voice(language), *persona.voices.values(), _stand_in(persona, language))
    lists = ((*(v.group_greetings if group else ()), *v.greetings) for v in voices)
    written = next(filter(None, lists), ())
    first = number or (1 if persona.embodied else moment.rng.randint(1, len(written) or 1))
    withheld = False
    for step in range(min(len(written), 3)):
        n = (first - 1 + step) % len(written)
        text = expand(written[n], persona, language, user_name, moment=moment)
        text = rendered(text[:LONGEST_GREETING])
        if broken_limit(text, romance=romance and persona.romantic, fiction=persona.embodied):
            withheld = True
        elif text:
            return Greeting(text, n + 1, len(written), withheld)
    return Greeting(_HELLO(language), first, len(written), withheld)


def _stand_in(persona: Persona, language: Language) -> Voice:
    """For one with no greeting. English is also the default, so a card's language outranks it."""
    unsaid = language == SOURCE and SOURCE not in persona.voices
    return neutral(next(iter(persona.voices), language) if unsaid else language)


def rendered(text: str) -> str:
    """Simple HTML becomes Markdown. Pictures, comments, styles and scripts are left out."""
    for name in set(_OWN_TAG.findall(text)):
        text = text.replace(f"<{name}>", "").replace(f"</{name}>", "")
    page = _Page()
    for n, part in enumerate(_CODE.split(_PAGE.sub(r"\1", text))):
        if n % 2:  # Code is shown as it is.
            page.feed(escape(part))
        else:
            part = _EMPTY_LINK.sub("", _LEFT_OUT.sub("", part))
            page.feed(_BARE_AMPERSAND.sub("&amp;", _NOT_A_TAG.sub("&lt;", part)))
    if text.rfind("<!--") > text.rfind("-->") and "<!--" in _CODE.sub("", text):
        page.feed("-->")
    page.close()
    lines = "\n".join(line.rstrip() for line in page.text.split("\n"))
    return clean(re.sub(r"\n{3,}", "\n\n", lines))


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self._hiding: str | None = None  # the element whose content isn't shown
        self._opened: dict[str, int] = {}  # where each kind of emphasis began

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._hiding:
            return
        style = "".join((dict(attrs).get("style") or "").lower().split())
        if tag in _UNSHOWN or ("display:none" in style and tag not in ("img", "input", "br", "hr")):
            self._hiding = tag
        elif tag in _MARKS:
            self._opened.setdefault(_MARKS[tag], len(self.text))
        else:
            self._break(tag)
            self.text += {"br": "\n", "li": "• "}.get(tag, "")

    def handle_endtag(self, tag: str) -> None:
        if self._hiding:
            self._hiding = None if tag == self._hiding else self._hiding
        elif (start := self._opened.pop(_MARKS.get(tag, ""), None)) is not None:
            # Markdown's marks must touch their words, on each line.
            marked = _WORDS.sub(lambda words: words[0].join([_MARKS[tag]] * 2), self.text[start:])
            self.text = self.text[:start] + marked
        else:
            self._break(tag)
            self.text += " " * (tag in ("td", "th"))

    def handle_data(self, data: str) -> None:
        if not self._hiding:
            self.text += data if self.text[-1:].strip() else data.lstrip(" \t")

    def _break(self, tag: str) -> None:
        if tag in _BREAKS:
            self.text = self.text.rstrip(" \t").removesuffix("\n") + _BREAKS[tag]
