"""How the person asks to be answered. Each request is a fact, which its opposite supersedes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from core.features.memory.facts import Claim, Days
from core.features.memory.statements import Clause
from core.language.catalogue import Text
from core.language.text import count_words
from core.routing.route import Preferences

SLOTS = tuple(f"answer:{setting}" for setting in Preferences.model_fields)

_NO = (
    r"(?:^(?:(?:can|could|would|will) you (?:please |just )?|just |you (?:can|should|need to) )?"
    r"(?:stop|quit|don'?t|do not|not|never|no more|no|enough|fewer|less|skip|drop|cut)"
    r"|\bi (?:really |just )?(?:don'?t|do not) (?:really )?(?:like|want|need)"
    r"|\bi (?:really )?(?:hate|dislike|can'?t stand)|\bi'?d (?:rather|prefer) you (?:didn'?t|not)"
    r"|\bi'?m (?:tired|sick) of|\bi'?m not (?:looking|asking) for|^too many|^you \w+ too many)"
    r"(?: (?:it|when|you|your|to|me|so|many|much|the|all|any|those|these|with|being|asked|ask|keep"
    r"|asking|give|giving|use|using|send|sending|always|a|of|more|unsolicited|follow-up|getting))*"
)
_YES = (
    r"(?:^you (?:can|may)|^feel free to|^it'?s (?:ok|okay|fine) to|^go ahead and|^start"
    r"|\bi (?:do |actually )?(?:like|love|miss|don'?t mind)|\bi do want)"
    r"(?: (?:it|when|you|your|me|the|ask|asking|give|giving|use|using|send|more|some))*"
)
_FINE = r"(?:are|is) (?:fine|ok|okay|welcome)"
_ZH_NO = (
    r"^(?:我|请|你|以后|今天|现在|真的|能|可以|可不可以|拜托)*"
    r"(?:别|不要|不用|不许|少|不喜欢|讨厌|不需要|不想要?听?|不能别?|不(?=[问用发给]))"
    r"(?:再|总是?|老是?|一直|你的?|给我?|对我|跟我|被|用|发|提|那么多|这么多|太多|任何)*"
)
_ZH_YES = r"^(?:我|你|以后|现在|还是|也|又)*(?:可以|喜欢|多)(?:继续|再|多|你|给我?|用|发|提|点|些)*"
_END = r"[了吧啦好吗行不可以]*$"
_ZH_ASK = rf"(?:问我?(?:那么多|这么多|太多)?问题|提?问|反问我?|追问我?|问东问西){_END}"
_ZH_EMOJI = r"(?:表情|emoji|颜文字)"
_REPLIES = r"(?:replies|answers|messages|responses)"
_ENDEARMENTS = (
    r"babe|baby|honey|hon|darling|dear|sweetheart|sweetie|love|sunshine|princess|cutie|pumpkin"
    r"|angel|buddy|宝贝|宝宝|亲爱的|小可爱|小宝贝|乖乖|甜心"
)

# Setting, value and wording. The first wording that fits decides each setting.
_REQUESTS = tuple(
    (setting, value, re.compile(pattern))
    for setting, value, pattern in (
        ("questions", "no", rf"{_NO} questions?\b(?! (?:about|on|from|at|in|here))"),
        ("questions", "no",
         rf"^stop asking(?: me)?(?: things| stuff| so much)?$|{_ZH_NO}{_ZH_ASK}"),
        ("questions", "yes", rf"{_YES} questions\b|^questions {_FINE}|^ask me (?:more )?questions"),
        ("questions", "yes", rf"{_ZH_YES}{_ZH_ASK}"),
        ("advice", "no", rf"{_NO} (?:advice|suggestions|solutions)\b(?! (?:about|on|from))"),
        ("advice", "no",
         rf"^stop (?:trying to fix|telling me what to do)|{_ZH_NO}(?:建议|说教|讲道理)"),
        ("advice", "yes", rf"{_YES} (?:advice|suggestions)\b|^advice {_FINE}|{_ZH_YES}建议"),
        ("emoji", "no", rf"{_NO} (?:emojis?|emoticons|kaomoji)\b|{_ZH_NO}{_ZH_EMOJI}"),
        ("emoji", "yes", rf"{_YES} emojis?\b|^use (?:more )?emoji|^emojis? {_FINE}"),
        ("emoji", "yes", rf"{_ZH_YES}{_ZH_EMOJI}"),
        ("brief", "no", rf"^(?:give me |i (?:like|prefer|want) )?longer {_REPLIES}"),
        ("brief", "no",
         rf"^your {_REPLIES} are too short|^you can (?:write|say|talk) (?:more|longer)"),
        ("brief", "no", r"(?:don'?t (?:have|need) to|no need to) (?:be|keep it) (?:so )?(?:brief"
        r"|short)"),
        ("brief", "no", r"^(?:你|以后|可以)*(?:的?回复|回答)(?:可以)?(?:长一?点|太短)"
        r"|^你?可以多说一?点"),
        ("brief", "yes", rf"^(?:(?:can|could) you )?keep (?:it|things|(?:your )?{_REPLIES}) "
        r"(?:short|brief)"),
        ("brief", "yes", rf"^(?:i (?:like|prefer|want) )?(?:short|brief)(?:er)? {_REPLIES}"),
        ("brief", "yes",
         rf"^be (?:more )?(?:brief|concise)|^your {_REPLIES} are (?:way )?too long"),
        ("brief", "yes", rf"^you (?:talk|write) too much|{_NO} long {_REPLIES}"),
        ("brief", "yes", r"^(?:请|你|以后)*(?:(?:的?回复|回答|说话?得?)(?:简?短一?[点些]|简洁"
        r"|太长)|简短一?点"
                         r"|话太多|别说[那这]么多|别发[那这]么长)"),
    )
)  # fmt: skip
_PET_NAME = re.compile(
    r"(?:(?:you (?:can|may) |just )?call me|(?:你|以后|可以|就)*叫我) ?[\"']?(?P<sweet>"
    rf"{_ENDEARMENTS})"
    r"[\"']?(?:吧|就好|就行| from now on| again)?$"
    r"|(?:i (?:like|love) (?:it )?when you call me |i (?:like|love) being called |我很?喜欢你叫我)"
    r"[\"']?(?P<any>\w{1,20})[\"']?$"
)
_NO_PET_NAME = re.compile(
    rf"{_NO} (?:call(?:ing)? me|called|pet names|nicknames)\b|{_ZH_NO}(?:这么|这样)?叫我(?!起|去)"
)
_HINT = re.compile(
    r"question|ask|advice|suggestion|solution|fix|telling|emo|kaomoji|short|brief|long|concise"
    r"|call|names|too much|more|[问短长叫多]|建议|说教|道理|表情|颜文字|简洁"
)
_FOR_NOW = re.compile(
    r"\b(?:right now|today|tonight|for now|this time)\b|今天|今晚|现在(?!可以)|暂时"
)

_WILL_DO = Text("Of course. I'll do that.")
_AGREED = {
    ("answer:questions", "no"): Text("Of course. No more questions."),
    ("answer:advice", "no"): Text("Understood: no advice. I'll listen."),
    ("answer:emoji", "no"): Text("Done. No emoji."),
    ("answer:brief", "yes"): Text("Will do. Short from here on."),
    ("answer:pet_name", ""): Text("Of course. I won't call you that."),
}
_LEFT_ALONE = Text("Understood. I won't bring it up.")
_ABOUT_THE_CHAT = re.compile(
    r"\b(?:i (?:don'?t|do not|just|only) (?:need|want) [\w-]+(?: advice| answers)?|please|thanks)\b"
    r"|谢谢|拜托",
    re.IGNORECASE,
)
_SPARE_WORDS = 1


def requested(clause: Clause, today: date) -> Iterator[Claim]:
    folded = clause.folded
    if not _HINT.search(folded):
        return
    values: dict[str, str] = {}
    for setting, value, pattern in _REQUESTS:
        if setting not in values and pattern.search(folded):
            values[setting] = value
    if _NO_PET_NAME.search(folded):
        values["pet_name"] = ""
    elif not clause.asked and (match := _PET_NAME.match(folded)):
        values["pet_name"] = clause.original(*match.span("sweet" if match["sweet"] else "any"))
    until = Days(today, today) if _FOR_NOW.search(folded) else None
    for setting, value in values.items():
        yield clause.claim("answer", f"answer:{setting}", value, about=until)


def agreement(claims: Sequence[Claim], text: str) -> Text | None:
    """A plain yes, where a request is all there is. Anything more deserves its own answer."""
    wishes = [c for c in claims if c.kind in ("answer", "boundary") and c.value != "lifted"]
    if not wishes:
        return None
    for claim in wishes:
        text = text.replace(claim.words, " ")
    if count_words(_ABOUT_THE_CHAT.sub(" ", text)) > _SPARE_WORDS:
        return None
    last = wishes[-1]
    return (
        _LEFT_ALONE if last.kind == "boundary" else _AGREED.get((last.slot, last.value), _WILL_DO)
    )


def preferences(values: Mapping[str, str]) -> Preferences:
    """From the current value of each slot."""
    return Preferences(
        questions=values.get("answer:questions") != "no",
        advice=values.get("answer:advice") != "no",
        emoji=values.get("answer:emoji") != "no",
        brief=values.get("answer:brief") == "yes",
        pet_name=values.get("answer:pet_name") or None,
    )
