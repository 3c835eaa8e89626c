"""Asking in plain words to see, keep or erase memories. "Forget it" and 算了 are none of these."""

import re

from core.language.text import fold

EVERYTHING, LAST = "everything", "that"
LONGEST = 400

_PLEASE = r"(?:(?:hey|ok|okay|so|and|oh|actually|please|just|can you|could you|i want you to),? )*"
_QING = r"(?:请|麻烦|你|帮我|给我|要|可以|能不能)*"
_SHOW = re.compile(
    rf"{_PLEASE}(?:(?:tell|show) me )?(?:what|everything) (?:(?:do|can) )?you (?:remember|know) "
    r"(?:about|of) me(?: so far)?|what do you remember|(?:show|list)(?: me)? (?:your|my) memor"
    r"(?:y|ies)"
    r"|(?:关于我,?)?你(?:都|还|现在)*(?:记得|记住了?)(?:关于)?(?:我的?)?(?:些?什么|哪些)(?:事情?|信息)?[呀啊呢]?"
    r"|你都?知道(?:关于)?我的?(?:些?什么|哪些)(?:事情?|信息)?"
)
_ERASE = r"(?:forget|erase|delete|wipe)"
_ZH_ERASE = r"(?:忘掉|忘记|忘了|删掉|删除|删了|清空|清除)"
_ZH_ALL = (
    r"(?:(?:关于)?我的?(?:一切|(?:所有|全部)的?(?:事情?|信息|记忆|数据))|(?:所有|全部)的?记忆)"
)
_ALL = re.compile(
    rf"{_PLEASE}{_ERASE} (?:everything(?: (?:you (?:know|remember) )?about me| i(?:'ve)?(?: ever)? "
    r"(?:told you|said))?|all (?:about me|(?:of )?my data|(?:your|my) memories)|my data)"
    rf"|{_QING}(?:{_ZH_ERASE}{_ZH_ALL}|把{_ZH_ALL}[都全]*{_ZH_ERASE})吧?"
)
_ZH_JUST = r"我?刚[才刚]?(?:跟你)?说的(?:话|那句话?|事)?"
_LAST = re.compile(
    rf"{_PLEASE}{_ERASE} (?:what i (?:just )?(?:said|told you)|(?:that )?i (?:ever )?said that"
    r"|my last message)|please forget that|forget that,? please"
    rf"|{_QING}(?:{_ZH_ERASE}{_ZH_JUST}|把{_ZH_JUST}{_ZH_ERASE})吧?"
)
_SOMETHING = re.compile(
    rf"{_PLEASE}(?:{_ERASE} (?:what|everything|anything) (?:i(?:'ve)? (?:said|told you)"
    r"|you know) about "
    r"|forget (?:that )?i (?:ever )?(?:mentioned|told you(?: about| that)?) |forget that (?=i\b"
    r"|my )"
    r"|forget (?:about )?(?=my )|forget (?=where i ))(?P<en>.{2,120})"
    rf"|{_QING}(?:(?:忘掉|(?<=[请我])忘记)(?!吧|[他她它你]吧?$)(?P<zh>.{{2,60}}?)"
    r"|把(?P<ba>.{2,60}?)[都给]?(?:忘掉|忘记|忘了吧))吧?"
)
_ZH_PADDING = re.compile(r"^(?:关于|我(?:之前)?(?:跟你)?说过?的?)+|(?:的事情?|这件事)$")
_KEEP = re.compile(
    rf"{_PLEASE}(?:remember|don'?t forget|keep in mind)(?:(?: this)?[:,] ?| that (?!time|day"
    r"|night|one)"
    r"| (?=i\b|my ))(?P<en>\S.{2,})"
    rf"|{_QING}(?:记住|记一下|记下来?|记好了?)(?!了[吗没])[:, ]*(?P<zh>\S.{{2,}})",
    re.DOTALL,
)


def asks_to_see(text: str) -> bool:
    return len(text) < 80 and _SHOW.fullmatch(_bare(text)) is not None


def to_forget(text: str) -> str | None:
    """``EVERYTHING``, ``LAST``, or the words for what to forget."""
    if len(text) > LONGEST:
        return None
    bare = _bare(text)
    if _ALL.fullmatch(bare):
        return EVERYTHING
    if _LAST.fullmatch(bare):
        return LAST
    if match := _SOMETHING.fullmatch(bare.removesuffix(" please").rstrip(",")):
        return match["en"] or _ZH_PADDING.sub("", match["zh"] or match["ba"]) or None
    return None


def to_keep(text: str) -> str | None:
    """What "remember that…" asks to have kept, as it was written."""
    folded = fold(text) if len(text) <= LONGEST else ""
    match = _KEEP.fullmatch(folded)
    asks = folded.endswith(("?", "吗")) and not folded.startswith(("can you", "could you"))
    if not match or asks:
        return None
    written = text if len(text) == len(folded) else folded
    return written[match.start("en" if match["en"] else "zh") :].rstrip(" .!?。！？")


def _bare(text: str) -> str:
    return fold(text).rstrip(" .!?。~").removesuffix("好吗").rstrip(",")
