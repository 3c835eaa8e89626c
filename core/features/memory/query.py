"""What a message is looking for: its subject, whose words, and from when."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from core.features.memory.days import days, without_times
from core.features.memory.facts import Days
from core.features.memory.terms import terms
from core.history import Role
from core.language.text import fold, has_chinese

MAX_CHARACTERS, MAX_TERMS = 600, 40

_REMEMBERS = re.compile(
    r"\b(?:(?:do|did|can|don't|would) (?:you|u) (?:still |even )?(?:remember|recall)(?! your)"
    r"|you (?:still )?remember(?! your)|(?:^|(?<=[.,!] ))remember (?=when|what|how|that time|the"
    r"|my|our)"
    r"|remind me (?=wh|how)|do you know (?=my|wh\w+ (?:\w+ ){0,2}(?:my|i)\b)"
    r"|(?:did|have) i (?:ever |already )?(?:tell|told|say|said|mention(?:ed)?)(?: you)?"
    r"|(?:did|have) (?:we|you) (?:ever )?(?:talk(?:ed)?|discuss(?:ed)?|say|said|tell me|suggest"
    r"|recommend)|were we talking|i (?:told you|mentioned)(?= ?\?))"
    r"|(?:你还?|还)记得(?=[^,。]{0,30}(?:[吗么嘛吧不?]|$))|还?记不记得|记得(?=[^,。]{0,30}吗)|知道(?=我.{0,20}[吗么])"
    r"|(?:之前|以前|上次)?(?:[跟和]你)?(?:说|提|聊|讲)过?(?=.{0,20}(?:吗|什么|来着))(?<=过)"
    r"|聊了(?=什么|啥)|(?<=什么)来着|(?<=[哪啥谁])来着"
)
# A question that only memory could answer, as against "what should I do?".
_ABOUT_SELF = re.compile(
    r"\b(?:what|who|when|where|which|how old|how many)(?:s|(?: \w+){0,3}?(?:'s| is| was| are| were"
    r"| does| did| do)) (?:the name of )?(?:my|our)\b(?! (?:problem|options|best (?:bet|option)))"
    r"|\b(?:what|who|when|where|which)(?: \w+){0,3}? (?:did|was|were) (?:i|we)\b(?! do wrong"
    r"| think)"
    r"|\b(?:what|who|where|which)(?: \w+){0,3}? do i (?:work|live|like|love|hate|study|drive|own"
    r"|have(?! to)"
    r"|do for)\b|\b(?:what am i allergic|where am i from|how old am i)\b"
    r"|\bwhen (?:am i|are we) (?:going to (?!be|get|feel|stop|learn|find|have)|flying|leaving"
    r"|moving)"
    r"|(?:^|(?<=[,。!? ]))(?:那|你说)?我(?:(?![该要能你想]|可以|怎么|为什么|没|不知)\w){0,12}?"
    r"(?:叫什么|叫啥|住在?哪|在哪\w?(?:工作|上班)"
    r"|是(?:什么|哪|谁|几)|做什么工作|多大|几岁|喜欢\w?什么|对什么|去了哪|了什么|什么时候)"
)
_ASKS = re.compile(r"\?|[吗呢]\W*$|^(?:what|when|where|who|which|how|why)\b|什么|哪|谁")
_WHEN = re.compile(
    r"\b(?:when|how long|(?:what|which) (?:year|month|day|date))\b|什么时候|哪天|多久"
)
_PAST = re.compile(r"\b(?:used to|before|previous\w*|former\w*|old job)\b|以前|之前|原来|从前")
_FIRST_PERSON = re.compile(r"\b(?:i|my|mine)\b|我(?!们)")
_THEY_SAID = re.compile(
    r"\byou (?:say|said|tell|told|suggest|recommend|mention)|你\w{0,3}(?:说|推荐|建议)"
)
_IDLE = re.compile(
    r"\b(?:name of|(?<='s )name|called|mention(?:ed)?|likely)\b|(?:的|那件)事|(?<!我)叫(?:什么"
    r"|啥)(?:名字)?|(?<!我)的名字|叫(?=什么|啥)"
)


@dataclass(frozen=True)
class Query:
    text: str  # as it is given to the encoder
    terms: tuple[str, ...]
    days: Days | None = None
    speakers: frozenset[str] = frozenset()  # those that it names
    role: Role | None = None  # whose words it is after, going by "I" and "you"
    asks: bool = False
    tests_memory: bool = False  # so that having nothing to say must be owned up to
    wants_time: bool = False
    wants_past: bool = False  # so that what has since changed is of interest too


def parse(text: str, today: date, speakers: Mapping[str, Role] | None = None) -> Query:
    text = text if len(text) <= MAX_CHARACTERS else text[-MAX_CHARACTERS:]
    folded = fold(text)
    asks = _ASKS.search(folded) is not None
    subject, remembers = _REMEMBERS.subn(" ", folded)
    tests_memory = bool(remembers or (asks and _ABOUT_SELF.search(folded)))
    role: Role | None = "person" if _FIRST_PERSON.search(folded) else None
    if _THEY_SAID.search(folded):
        role = "companion"
    if remembers:  # Otherwise every remark about remembering is close to it in meaning.
        text = subject.strip() or text
    named = set()
    for speaker in speakers or ():
        subject, found = _name_pattern(speaker).subn(" ", subject)
        if found:
            named.add(speaker)
            # People tell of themselves in the first person, so that is the form to look for.
            text = _name_pattern(speaker).sub(lambda name: "my" if name[1] else "I", text)
    span = days(folded, today) if asks or tests_memory else None
    subject = without_times(subject) if span or not asks else subject
    words = terms(_IDLE.sub(" ", subject).replace("for a living", "work"))
    return Query(
        text,
        tuple(dict.fromkeys(words))[:MAX_TERMS],
        span,
        frozenset(named),
        role,
        asks or tests_memory,
        tests_memory,
        wants_time=_WHEN.search(folded) is not None,
        wants_past=_PAST.search(folded) is not None,
    )


def _name_pattern(speaker: str) -> re.Pattern[str]:
    name = fold(speaker)
    if has_chinese(name) or not name.split():
        return re.compile(f"{re.escape(name) or '(?!)'}()")
    forms = f"{re.escape(name)}|{re.escape(name.split()[0])}"
    return re.compile(rf"(?<![a-z])(?:{forms})(?![a-z])(['’]s)?", re.IGNORECASE)
