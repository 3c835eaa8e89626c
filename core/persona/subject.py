"""The thing that a message is about, in the person's own words, for a line to pick up.

A wrong echo is worse than none, so only a short noun phrase after a telling verb is taken.
"""

import re
from dataclasses import dataclass
from functools import cache

from core.language.text import fold, has_chinese

MACRO = "{{subject}}"
_LONGEST_MESSAGE = 200

_START = r"(?:^|(?<=[.,!] ))(?:(?:so|and|oh|ok|today|yesterday) )?"
_I = rf"{_START}(?:(?:i|we)(?:'ve| have)? )?(?:(?:just|finally|also) )?"
_I_AM = rf"{_START}(?:(?:i'?m|i am|we'?re|i'?ve been|been) )?(?:(?:just|still) )?"
_PAUSE = (
    r"(?:for|from|with|at|in|on|to|by|near|and|but|so|because|that|which|when|while|after|before"
    r"|today|tonight|yesterday|earlier|this|last|next|again|now|rn|lol|haha|tho|though|too|btw"
    r"|outside|instead)\b"
)
_WORD = rf"(?!{_PAUSE})[a-z][a-z'-]{{0,19}}"
_PHRASE = rf"(?P<it>{_WORD}(?: {_WORD}){{0,4}}?)(?= {_PAUSE}| ?[^\w '-]|$)"
_ZH_START = (
    r"(?:^|(?<=[,。! ]))(?:我们?|今天|今晚|昨天|刚刚?|[早晚]上|[上中下]午|周末"
    r"|最近|[又也还去]){0,4}"
)
_ZH_COUNT = r"(?:一?[个只顿碗锅份本场部杯件双条盆些点])?"
_ZH_PHRASE = r"(?P<it>[\u4e00-\u9fff]{2,8}?)(?=[了啦呢呀啊]?(?:[,。!~ ]|$))"
_EPISODES = r"(?:(?:old |an? )?episodes? of )?"
# Most things that are "made" are no things at all: a mistake, a promise, an attempt.
_MADE = (
    r"(?!an? |the )|\w+ (?:\w+ ){0,2}(?:\w*cake|pie|curry|stew|soup|salad|sandwich|pizza|loaf|roast"
    r"|omelette|lasagn[ae]|risotto|smoothie|scarf|hat|mug|bowl|shelf|table|dress|playlist)\b"
)
_ZH_MADE = r"[\u4e00-\u9fff]{0,9}[饭菜汤面饼肉鱼虾蛋糕粥包饺杯碗]"
_HOBBIES = (
    "painting|drawing|running|swimming|climbing|cycling|knitting|sewing|baking|gardening|dancing"
    "|singing|yoga|pottery|journall?ing"
)
_PETS = "cat|dog|puppy|kitten|rabbit|hamster|parrot"
_NAME = r"(?P<it>[a-z]{2,15})(?= (?:tho|though|btw|and)\b|[.,!]|$)"

# An occasion, and what leads up to its subject. The first that fits wins.
_SHAPES = (
    ("pet_named", rf"\b(?:{_PETS})(?:'s name is| is called| called| named) {_NAME}"),
    ("named", rf"^(?:his|her|their) name(?:'s| is) {_NAME}"),
    ("made", rf"{_I}(?:made (?={_MADE})|(?:cooked|baked|knitted) ){_PHRASE}"),
    ("making", rf"{_I_AM}(?:making (?={_MADE})|(?:cooking|baking|knitting) ){_PHRASE}"),
    ("ate", rf"{_I}(?:ate |had (?=[a-z ]{{3,30}} for (?:breakfast|lunch|dinner)\b)){_PHRASE}"),
    ("saw", rf"{_I}(?:saw|spotted) (?=an? ){_PHRASE}"),
    ("watching", rf"{_I_AM}(?:(?:re)?watch(?:ing|ed)|reading|listening to) {_EPISODES}{_PHRASE}"),
    ("bought", rf"{_I}bought {_PHRASE}"),
    (
        "learning",
        rf"{_I_AM}(?:(?:started )?learning|took up|started(?= (?:{_HOBBIES})\b)) {_PHRASE}",
    ),
    ("moving", rf"{_I_AM}moving (?:from [a-z ]{{2,20}} )?to (?!the |an? ){_PHRASE}"),
    ("went", rf"{_I}went to (?=the |an? ){_PHRASE}"),
    ("pet_named", rf"[猫狗兔][咪狗子]?,?(?:名字)?叫(?![个得了声]){_ZH_PHRASE}"),
    ("made", rf"{_ZH_START}(?:做了(?={_ZH_MADE})|[包烤煮炖炒织]了){_ZH_COUNT}{_ZH_PHRASE}"),
    ("making", rf"{_ZH_START}(?:正?在|打算|准备)[包烤煮炖炒]{_ZH_COUNT}{_ZH_PHRASE}"),
    ("ate", rf"{_ZH_START}吃了{_ZH_COUNT}{_ZH_PHRASE}"),
    ("saw", rf"{_ZH_START}(?:看[到见]|遇到)了?一?[只条群]{_ZH_PHRASE}"),
    ("watching", rf"{_ZH_START}正?在[看追读听]{_ZH_PHRASE}"),
    ("bought", rf"{_ZH_START}买了{_ZH_COUNT}{_ZH_PHRASE}"),
    ("learning", rf"{_ZH_START}(?:正?在|开始)学(?![校院习生]){_ZH_PHRASE}"),
    ("went", rf"{_ZH_START}去了(?:一?趟)?{_ZH_PHRASE}"),
    ("moving", rf"(?:[要就]|打算|准备)搬[去到]{_ZH_PHRASE}"),
)
OCCASIONS = frozenset(name for name, _ in _SHAPES)

# Words that point elsewhere, or belong to an idiom.
_UNFIT = re.compile(
    r"\b(?:i|me|my|myself|you|your|it|its|he|him|his|she|her|we|us|our|they|them|their|these|those"
    r"|no|not|nothing|\w*thing|\w*one|\w*body|what|how|up|out|off|over|about|much|lot|bit|all|more"
    r"|is|was|are|were|sure|sense|fun|time|love|peace|friends?|plans?|progress|money|mistakes?"
    r"|amends|arrangements|excuses|alone|badly|well|late|early|man|woman|guy|girl|boy|child|kid"
    r"|movie|film|toilet|bathroom|news|post|message|photo|picture|\w*(?:fuck|shit)\w*)\b"
    r"|[我你她它这那不没很太了吗]|(?<!吉)他|什么|怎么|好[多久几]|一[下天会晚]|半天|[亏苦惊]|新闻|消息"
)
# With one of these anywhere in it, a message is nothing to be breezy about.
_GRAVE = re.compile(
    r"\b(?:dead|dying|die[ds]?|death|blood|bleed\w*|crash|fight|accident|body|cr(?:y|ied|ying)"
    r"|rope|noose|knife|knives|blades?|razors?|gun|pills?|tablets?|meds|drugs?|vodka|note|bomb"
    r"|poison|bleach|charcoal|painkillers?|doctors?|gp|dentist|therapist|lawyer|police|station"
    r"|clinic|er|grave|cemetery|bridge|roof|cliff|tracks|test|porn)\b"
    r"|[药刀绳炭枪死血尸遗酒病哭]|手术|检查|医[生院]|天台|楼顶"
)
_ARTICLE = re.compile(r"^(?:some|the) ", re.IGNORECASE)


@dataclass(frozen=True)
class MessageSubject:
    occasion: str
    words: str


def subject_of(text: str) -> MessageSubject | None:
    written = " ".join(text.split()) if len(text) <= _LONGEST_MESSAGE else ""
    folded = fold(written)
    if "?" in folded or len(folded) != len(written) or _GRAVE.search(folded):
        return None
    for occasion, shape in _compiled(has_chinese(folded)):
        if (found := shape.search(folded)) and not _UNFIT.search(found["it"]):
            words = written[slice(*found.span("it"))].strip()
            if occasion.endswith("named") or occasion == "moving":
                return MessageSubject(occasion, words.title())
            keeps_article = occasion in ("went", "watching")
            return MessageSubject(occasion, words if keeps_article else _ARTICLE.sub("", words))
    return None


def fill(line: str, words: str) -> str:
    if line.startswith(MACRO):
        line = words[:1].upper() + words[1:] + line.removeprefix(MACRO)
    return line.replace(MACRO, words)


@cache
def _compiled(chinese: bool) -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(shape)) for name, shape in _SHAPES if has_chinese(shape) == chinese]
