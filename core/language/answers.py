"""Yes and no: the one table for every question that the companion waits on."""

import re

from core.language.text import fold

CONFIRM = "(?:confirm|确认|確認)"  # after a command, it answers the question in advance

_LONGEST = 80
_FIRM = r"yes+|y|yeah|yep|yup|confirm|i agree|go ahead|do it|确认|确定|同意|是(?!吧)的?|好的|要"
# Also said in passing, so not enough for what can't be taken back.
_EASY = (
    r"sure|ok(?:ay)?|please(?: do)?|of course|absolutely|definitely|why not|go for it|you can"
    r"|sounds (?:good|nice|great)|i'?d (?:like|love) that|that(?:'?d| would) be (?:nice|great"
    r"|lovely)|好|可以的?|行|当然|没问题|愿意|👍"
)
_REFUSAL = (
    r"no+|n|nope|nah|cancel|not (?:now|really)|(?:please )?don'?t|maybe later"
    r"|i'?d rather (?:not|you didn'?t)|先?不(?:用|要|必|需要|可以|同意|是)?了?|取消|算了|别了?"
)
_THANKS = r"(?:thanks?(?: you)?|谢谢)?"
_PAUSE = r"[\s,.!~。呀啊哦吧啦]*"

_YES = re.compile(rf"(?:(?:{_FIRM}|{_EASY}){_PAUSE}){{1,3}}{_THANKS}{_PAUSE}")
_FIRM_YES = re.compile(rf"(?:(?:{_EASY}){_PAUSE}){{0,2}}(?:{_FIRM})(?![a-z])")
_NO = re.compile(rf"(?:(?:{_REFUSAL}){_PAUSE}){{1,2}}{_THANKS}\W*")


def yes_or_no(text: str) -> bool | None:
    """The answer, if the message is that and nothing else. A hedged yes is neither."""
    if len(text) > _LONGEST:
        return None
    plain = fold(text).strip("\"'「」 ")  # The question shows the word in quotes.
    return False if _NO.fullmatch(plain) else True if _YES.fullmatch(plain) else None


def is_firm_yes(text: str) -> bool:
    return bool(yes_or_no(text) and _FIRM_YES.match(fold(text).strip("\"'「」 ")))
