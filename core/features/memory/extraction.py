"""Plain facts caught by rule, from the person's own assertions and with no model."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache

from core.features.memory.days import days, without_times
from core.features.memory.facts import Claim
from core.features.memory.patterns import APPOSITIONS, EVENTS, SHAPES, STANDS_FOR, Shape, any_of
from core.features.memory.plain_words import to_keep
from core.features.memory.preferences import requested
from core.features.memory.statements import Clause, clauses
from core.features.memory.terms import is_character, terms
from core.language.text import fold, has_chinese

MAX_CLAIMS = 8

_PERSONAL = re.compile(
    r"\b(?:i|im|my|we|our|me|don'?t|do not|never|stop|you can|it'?s|got|started|landed)\b"
    r"|[我别]|不要|不许|不想|^现在"
)
_TRAILING = re.compile(
    r"\s(?:now|again|any ?more|these days|too|though|a lot|so much|very much|at all|please|lol"
    r"|because|since|but|which|when|last|this|for|with|after)\b.*|(?<!\W)\W+$"
)
# "I love it", "I like how you said that" and 我喜欢你 are of the moment, and name no lasting taste.
_VAGUE = re.compile(
    r"(?:it|that|this|these|those|you|your|u|ya|him|her|them|how|when|what|where|the (?:way|idea"
    r"|sound)|myself|me|my (?:life|self)|life|everything|everyone|to think|being (?:like|me|alive)"
    r"|talking to you|chatting with you)\b|[你他她它这那了]|自己|[和跟]你|我自己"
    r"|.*\b(?:it|this|that|you|myself)$"
)
_NO_NAME = re.compile(
    r"(?:not|an?|the|so|very|too|really|just|also|on|in|at|after|back|later|when|tomorrow|tonight"
    r"|crazy|stupid|lazy|weird|that|this|it|i|im|ok|maybe|sometime|now|please|hard|old|names"
    r"|\w+day)$"
)
_ZH_ERRAND = re.compile(r"叫(?:我|你|他|她)(?:起|去|来|回|做|吃|别|不|帮|一)|叫(?:个不停|得|声|了)")
_GREETING = re.compile(
    r"(?i:(?:hi|hello|hey)(?: \w+)?\W{1,3}i(?:['’]?m| am)) ([A-Z][a-z]+)(?![\w ])"
)
_ITS_NAME = re.compile(
    r"(?:(?:his|her|its) name(?: is|'s)|(?:he|she|it)(?:'s| is) (?:called|named)|named|called) "
    r"(?P<en>[^\W\d][\w-]*)|[他她它]?的?(?:名字)?叫(?P<zh>\w{1,8})$"
)
_LEFT = re.compile(
    r"\bi(?:'ve| have)?(?: just)? (?:left|quit)\b(?! (?:home|the house|my (?!job)))"
    r"|\b(?:new job|(?:changed|switched) jobs)\b|辞职|换了?工作|跳槽|离职"
)
_AT_NOW = re.compile(
    r"(?:i'?m|i am) (?:now )?(?:at|with) (?P<en>.{2,50}?)(?: now)?$|我?现在在(?P<zh>\w{2,15}?)了?$"
)
_EVENT = re.compile(rf"(?<![a-z])(?:{any_of(EVENTS)})(?![a-z])")
_INTENDS = re.compile(
    r"\b(?:i|we)(?:'ve| have| got(?= an? | to )| start| leave| fly| need to| plan to)\b"
    r"|\b(?:i'?m|i am|we'?re|we are) (?!feeling|being|not)(?:\w+ing|off to|gonna)\b"
    r"|我们?\w{0,8}?(?:要|得|打算|准备|计划|有|去)|^[明后下周这]\w{1,5}?(?:要|打算|准备|有个|有场)"
)
_OWN_EVENT = re.compile(r"^(?:my|our|the|got|big|job)\b|^(?![你他她])\w{0,8}[\u4e00-\u9fff]")
_OVER = re.compile(
    r"\b(?:had|was|went|did|were|been|(?!invited|scheduled|booked|planned|need)\w{3,}ed(?= me"
    r"| my))\b"
    r"|\b(?:finished|failed|passed)\b|[完过]了|没过|结束|[\u4e00-\u9fff]{25}"
)
_CALLED_OFF = re.compile(r"\b(?:cancell?ed|called off)\b|取消了")
_DEFINES = re.compile(
    r"((?:my|our|the) .{2,40}?(?= (?:is|are) (?:now )?\S+$)|我?.{2,12}?(?=是.{1,12}$))"
)
_MOVED = re.compile(
    r"\b(?:moved|postponed|rescheduled|pushed)\b(?: from .{1,30}? to)?|改到|推迟到|提前到"
)


def extract(text: str, today: date) -> list[Claim]:
    wanted = to_keep(text)
    return _extract(text, today) if wanted is None else to_remember(wanted, today)


def named_since(text: str, before: str, today: date) -> list[Claim]:
    """A pet's name that follows the news of the pet in a message of its own."""
    if len(text) > 60 or len(before) > 200 or not _ITS_NAME.match(fold(text)):
        return []
    both = _extract(f"{before}\n{text}", today)
    return [claim for claim in both if claim.kind == "pet" and "\n" in claim.words]


def to_remember(text: str, today: date) -> list[Claim]:
    """What someone asks to have kept is kept whole, unless the rules account for all of it."""
    caught = _extract(text, today)
    if caught and set(terms(text)) <= set(terms(" ".join(claim.words for claim in caught))):
        return caught
    # "The door code is 4417" fills the slot for the door code.
    named = _DEFINES.match(fold(text))
    subject = key(named[1]) if named and terms(named[1]) else key(text)
    about = days(text, today, ahead=True)
    note = Claim(
        kind="note", slot=f"note:{subject}", value=fold(text), text=text, words=text, about=about
    )
    return [*caught, note]


def _extract(text: str, today: date) -> list[Claim]:
    found: dict[str, Claim] = {}
    previous: Claim | None = None
    for clause in clauses(text):
        claims = list(requested(clause, today))
        if not claims and not clause.asked:
            claims = list(_stated(clause, text, today, previous))
        previous = claims[0] if claims else None
        for claim in claims:
            for slot in claim.ends:
                found.pop(slot, None)
            found[claim.slot] = claim
    return list(found.values())[:MAX_CLAIMS]


def key(words: str) -> str:
    """The same for "Jazz" and "jazz, a lot": what two mentions of one thing have in common."""
    core = _TRAILING.sub("", fold(words))
    if has_chinese(core):
        return "".join(term for term in terms(core) if is_character(term) or term.isascii()) or core
    return " ".join(terms(core)) or core


def _stated(clause: Clause, text: str, today: date, previous: Claim | None) -> Iterator[Claim]:
    if claim := _naming(clause, text, previous) or _new_workplace(clause, text):
        yield claim
        return
    if (
        (met := _GREETING.match(text))
        and met[1] in clause.words
        and not _NO_NAME.match(fold(met[1]))
    ):
        yield clause.claim("name", "name", key(met[1]), subject=met[1])
        return
    shaped = _shaped(clause, today) if _PERSONAL.search(clause.folded) else None
    if claim := shaped or _plan(clause, today):
        yield claim
    if "my " in clause.folded or "our " in clause.folded:
        for pattern, shape in _compiled(APPOSITIONS):
            match = pattern.search(clause.folded)
            if match and clause.original(*match.span("what")).istitle():
                claim = _claim(shape, match, clause, today)
                if claim and not _NO_NAME.match(match["what"]):
                    yield claim


@cache
def _compiled(shapes: tuple[Shape, ...]) -> list[tuple[re.Pattern[str], Shape]]:
    return [(re.compile(shape.pattern), shape) for shape in shapes]


def _shaped(clause: Clause, today: date) -> Claim | None:
    if _ZH_ERRAND.search(clause.folded):
        return None
    for pattern, shape in _compiled(SHAPES):
        if match := pattern.match(clause.folded):
            return _claim(shape, match, clause, today)
    return None


def _claim(shape: Shape, match: re.Match[str], clause: Clause, today: date) -> Claim | None:
    what, who = (match.groupdict().get(group) or "" for group in ("what", "who"))
    if _VAGUE.match(what) or (shape.named and _NO_NAME.match(what)):
        return None
    parts = {"what": key(what), "who": STANDS_FOR.get(who) or key(who)}
    slot = shape.slot.format(**parts)
    ends = shape.ends
    if shape.kind == "pet" and what:  # a name says more than "I have a dog" did
        ends = (f"pet:{parts['who']}:has",)
    about = days(clause.words, today)
    value = shape.value.format(**parts)
    subject = _TRAILING.sub("", what)
    return clause.claim(shape.kind, slot, value, subject=subject, about=about, ends=ends)


def _span(text: str, first: str, last: str) -> str:
    start = max(text.find(first), 0)
    return text[start : text.find(last, start) + len(last)] or last


def _naming(clause: Clause, text: str, previous: Claim | None) -> Claim | None:
    """ "I have a dog. His name is Rex" is one fact."""
    if not previous or previous.value != "has" or not (match := _ITS_NAME.match(clause.folded)):
        return None
    name, words = key(match["en"] or match["zh"]), _span(text, previous.words, clause.words)
    slot = previous.slot.removesuffix("has") + name
    return clause.claim(
        "pet", slot, name, text=words, words=words, subject=name, ends=(previous.slot,)
    )


def _new_workplace(clause: Clause, text: str) -> Claim | None:
    """ "I'm at the library now" is about work only beside "I've left"."""
    match = _AT_NOW.match(clause.folded)
    if not match or not re.search("now|现在", clause.folded) or not _LEFT.search(fold(text)):
        return None
    place = clause.original(*match.span("en" if match["en"] else "zh"))
    if key(place) in ("home", "家", "家里") or re.search("工作|上班|找|休息", place):
        return None
    said = f"I work at {place} now" if match["en"] else f"我现在在{place}工作"
    return clause.claim("work", "work:place", key(place), text=said, subject=place)


def _plan(clause: Clause, today: date) -> Claim | None:
    folded = clause.folded
    event = _EVENT.search(folded)
    own_event = event is not None and _OWN_EVENT.match(folded) is not None
    if event and own_event and _CALLED_OFF.search(folded):
        return clause.claim("plan", f"plan:{STANDS_FOR[event[0]]}", "off", subject=event[0])
    if not own_event and not _INTENDS.search(folded):
        return None
    if _OVER.search(folded) and not _MOVED.search(folded):
        return None
    about = days(_MOVED.split(folded)[-1], today, ahead=True)
    if not about or about.last < today or (about.first <= today and not event):
        return None
    if (about.last - about.first).days > 31 and about.first.year != today.year + 1:
        return None
    subject = event[0] if event else ""
    slot = f"plan:{STANDS_FOR.get(subject) or key(without_times(folded))}"
    return clause.claim("plan", slot, str(about.first), subject=subject, about=about)
