"""What a character's text says about its temperament, and about its age."""

import math
import re
from collections import Counter

from core.language.text import fold
from core.mood.state import Temperament

_READ_CHARACTERS = 8000
_STRONGEST = 0.8

# For each of the five traits: words for its high end, then words for its low end.
_MARKERS = {
    "openness": (
        "curious|creative|imaginative|artistic|adventurous|inventive|dreamy|witty|eccentric|"
        "好奇|创意|想象力|文艺|爱冒险|古灵精怪|浪漫",
        "traditional|conventional|practical|old-fashioned|rigid|保守|传统|古板|务实",
    ),
    "conscientiousness": (
        "diligent|disciplined|dutiful|meticulous|organi[sz]ed|responsible|reliable|precise|strict|"
        "hono(?:u)?rable|认真|严谨|自律|负责|可靠|细心|勤奋",
        "lazy|careless|messy|reckless|impulsive|clumsy|forgetful|chaotic|懒|粗心|冲动|迷糊|散漫",
    ),
    "extraversion": (
        "outgoing|cheerful|energetic|bubbly|talkative|bold|confident|playful|lively|enthusiastic|"
        "brave|dominant|assertive|extroverted|开朗|活泼|外向|元气|热情|自信|健谈|强势|勇敢",
        "shy|quiet|reserved|timid|introverted|withdrawn|aloof|meek|gloomy|submissive|"
        "害羞|内向|安静|寡言|胆小|孤僻|腼腆|社恐|高冷",
    ),
    "agreeableness": (
        "kind(?! of)|warm|gentle|caring|friendly|compassionate|sweet|patient|loving|supportive|"
        "cheerful|nurturing|温柔|善良|体贴|友善|亲切|耐心|随和|暖心|开朗",
        "cold|rude|cruel|arrogant|sarcastic|hostile|ruthless|cynical|grumpy|blunt|tsundere|aloof|"
        "冷漠|冷酷|毒舌|傲慢|刻薄|傲娇|无情|高冷|暴躁",
    ),
    "stability": (
        "calm|composed|stoic|serene|steady|easygoing|laid-back|level-headed|resilient|optimistic|"
        "冷静|沉稳|淡定|从容|稳重|乐观|理性",
        "anxious|nervous|moody|insecure|volatile|irritable|hot-headed|jealous|melancholic|gloomy|"
        "depressed|焦虑|敏感|情绪化|易怒|暴躁|自卑|忧郁|多愁善感",
    ),
}
_NEGATED = re.compile(
    r"(?:\b(?:not|never|rarely|hardly|far from)|n't)(?: \w+)? $|不[太是很够]{0,2}$"
)

_YOUNG = (
    r"(?:1[0-7]|[1-9]|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven)teen)"
)
_AGE = re.compile(
    rf"(?<![a-z\d])(?<!\d[,.])(?<!ty[ -]){_YOUNG}[ -]?"
    r"(?:years?[ -]old|yrs?[ -]old|y/?o\b|y\.o\b|years of age)"
    rf"|\baged?\W{{0,5}}(?:is )?{_YOUNG}\b(?![,.]\d|\+| ?(?:hundred|thousand|centuries))"
    rf"|(?:\b(?:s?he|i)(?: is|'s| am|'m)|char\}}\}} is) (?:only |just )?{_YOUNG}"
    r"(?=[.,;!](?!\d)|\n|$| and\b)"
    r"|(?<![\d一二三四五六七八九十百千万零两])"
    r"(?:1[0-7]|[1-9]|十[一二三四五六七]?|[三四五六七八九]) ?周?岁"
    r"|年龄\W{0,5}(?:1[0-7]|[1-9]|十[一二三四五六七]?)(?![\d十八九百千万])"
)
_CHILD = re.compile(
    r"\b(?:loli|shota|underage|pre-?teen|school ?(?:girl|boy)|teenage (?:girl|boy)"
    r"|(?:high|middle)[ -]?schooler|(?:high|middle|elementary|primary|junior high)[ -]?school "
    r"(?:student|girl|boy|freshman|sophomore|junior|senior)"
    r"|(?:is|'s|am|'m) (?:still |just )?an? (?:\w+ )?(?:(?<!only )child(?! of| at heart)"
    r"|minor(?! \w)|kid(?! at heart)|teen|teenager|little (?:girl|boy))"
    r"|(?:is|'s|am|'m) in (?:high|middle|elementary) school)\b"
    r"|未成年|萝莉|正太|幼女|[小初中高]学生|[初高]中女?生|[初高][一二三]的?(?:学生|女生|男生)"
    r"|[读上][初高][一二三中]|小女孩|小男孩"
)
# The words are about the character's past, or about somebody else.
_BEFORE = re.compile(
    r"(?:\b(?:when|since|was|were|at|at the|from the|as an?|former|not|not an?|teach(?:es|ing)?"
    r"|(?:has|have|raising) an?)(?: \w+)? |\b(?:her|his|their) |(?<!现)在|[从自教]|不是|曾经?是)$"
)
_AFTER = re.compile(r"s\b|,? (?:niece|nephew|cat|dog|car|whisky)\b|那年|的?时|起|开始|的?[猫狗]")
_MINOR_TAGS = frozenset({"minor", "child", "kid", "teen", "teenager", "儿童", "少儿"})


def temperament(personality: str, description: str) -> Temperament:
    """The five traits, by their marker words. The personality field counts double."""
    scores: Counter[str] = Counter()
    for text, weight in ((personality, 2), (description, 1)):
        folded = fold(text[:_READ_CHARACTERS])
        for trait, ends in _MARKERS.items():
            for words, sign in zip(ends, (1, -1), strict=True):
                found = re.finditer(rf"(?:(?<![a-z])|(?![a-z]))(?:{words})(?![a-z])", folded)
                negated = {
                    word[0]: bool(_NEGATED.search(folded[max(0, word.start() - 24) : word.start()]))
                    for word in found
                }
                scores[trait] += weight * sign * sum(-1 if no else 1 for no in negated.values())
    return Temperament.model_validate(
        {trait: round(_STRONGEST * math.tanh(score / 5), 2) for trait, score in scores.items()}
    )


def presents_as_minor(text: str, tags: tuple[str, ...] = ()) -> bool:
    """Whether the text gives its character an age or a life under 18. Doubt counts as yes."""
    if any(fold(tag) in _MINOR_TAGS or _CHILD.search(fold(tag)) for tag in tags):
        return True
    folded = fold(text)
    return any(
        not _BEFORE.search(folded[max(0, sign.start() - 32) : sign.start()])
        and not _AFTER.match(folded, sign.end())
        for pattern in (_AGE, _CHILD)
        for sign in pattern.finditer(folded)
    )
