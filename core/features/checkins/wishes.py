"""What people say about being written to: yes, no, not for a while, or never."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from core.language.dates import chinese, english
from core.language.dates.find import MAX_TEXT, aligned, mentions
from core.language.dates.parts import SECONDS
from core.language.dates.resolve import guess
from core.language.text import fold
from core.store.checkins import Space

LEAST_SPACE = timedelta(days=3)
_LONGEST_SPACE = timedelta(days=3650)
_FILLERS = ("yeah", "sure", "好", "好的")  # said all day long, so no consent when they come late
_DAYS = {"month": 30, "year": 365}

_WRITE = r"(?:messag|text|writ|contact|ping|dm)(?:e|ing)?(?: to)?"
_CHECK = r"check(?:ing)?[ -](?:in|up)(?:s\b| on me| with me)?"
_DONT = (
    r"(?:don'?t|do not|stop|quit|no more|never|(?:can|could|would|will) you (?:please )?not"
    r"|rather you didn'?t"
    r"|don'?t want you(?: to)?)"
)
_STOP = re.compile(
    rf"\b{_DONT}(?: ever| keep)? "
    rf"(?:{_WRITE} (?:me|first)|{_CHECK}|reach(?:ing)? out|send(?:ing)? me (?:messages|check-?ins))"
    r"|\b(?:turn|switch) off (?:the |your )?check-?ins|\b(?:disable|no) check-?ins|^unsubscribe\W*$"
    r"|(?:别|不要|不用|不许|不准|请勿)[再老总是]{0,2}(?:主动)?"
    r"(?:来?找我|联系我|给我发(?:消息|信息)?|发(?:消息|信息))"
    r"|(?:关闭|关掉|停止)主动(?:消息|问候)"
)
_FOR_GOOD = re.compile(
    r"\b(?:stop|quit|no more|never|ever|again|any ?more|first|off|disable|unsubscribe|check-?ins)\b"
    r"|再|以后|主动"
)
_SOME = r"(?:some |a (?:little |bit of )?|more |my )?"
_SPACE = re.compile(
    rf"\bleave me (?:alone|be)\b|\bgive me {_SOME}(?:space|room to breathe)"
    rf"|\b(?:need|want|like|use) {_SOME}"
    r"(?:space(?! (?:on|in|(?:for|from) (?:my|the|him|her|them)|to (?:store|put)))"
    r"|alone time|time (?:alone|to myself|by myself)|to be (?:left )?alone"
    r"|a break from (?:you|this|chatting|talking))\b"
    r"|\b(?:don'?t|do not|stop) (?:bother|disturb|bugg?|pester)(?:ing)? me"
    r"|\b(?:don'?t want to|rather not) (?:talk|chat)(?: to you)? (?:for|until|this week)\b"
    r"|^(?:just |please )?(?:go away|back off)\b"
    r"|\bi'?ll (?:(?:message|text|write to|come to) you|reach out) when"
    r"|(?:别|不要|不许|请勿)再?来?(?:烦|打扰|吵|理)我|不想被打扰|离我远点"
    r"|[想让要]我?(?:一个人|自己)?(?:静静|静一静|冷静一下|安静一?[会下])"
    r"|[想让]我?(?:一个人|自己)[待呆]|(?:给我|需要)一?[点些]?(?:个人|自己的)?空间"
)
# Said of someone else, or denied: "he won't leave me alone", 她让我别找她.
_NOT_TO_ME = re.compile(
    r"(?:\b(?:he|she|they|who|people|him|her|them|boss|ex|mum|mom|dad|friends?)\b[^,.!?]{0,24}"
    r"|(?:n'?t|\bnot|\bnever|\bwhy(?: do)?|(?<!can )(?<!could )(?<!would )(?<!will )\byou)"
    r" (?:ever |really )?"
    r"|[他她][^,。!?]{0,8}|不)$"
)
_FOR_NOW = re.compile(
    r"\b(?:a while|a bit|for now|right now|few|couple)\b|这几天|这两天|最近|暂时|先|一阵|段时间"
)
_START = re.compile(
    r"\b(?:you can|feel free to|please|i'?d (?:like|love) (?:it if )?you(?: to)?"
    rf"|start) (?:{_CHECK}(?<=me)|{_WRITE} me first)"
    r"|\b(?:turn|switch) on (?:the )?check-?ins|\b(?:turn|switch) check-?ins (?:back )?on"
    r"|(?<![不别])(?:可以|欢迎|记得|希望你|要)多?主动(?:来?找我|联系我|给我发)|(?:开启"
    r"|打开)主动(?:消息|问候)"
)
_LATE_YES = re.compile(
    r"(?:(?:oh|and|also|btw|actually|哦|对了)\W{0,2}){0,3}(?:yes|yeah|sure|好的?|可以)"
    r"(?P<pointed>,? please|(?:,? | to )(?:the )?check(?:ing)?[ -]ins?(?: sounds? (?:good|nice))?"
    r"|[呀啊,]{0,2}(?:主动)?问候我?吧?)?[\s.!~。呀啊]*"
)


@dataclass(frozen=True)
class Switch:
    on: bool


def wish(text: str, now: datetime, zone: tzinfo) -> Space | Switch | None:
    plain = fold(text[:MAX_TEXT])
    stop, space = _said_to_me(_STOP, plain), _said_to_me(_SPACE, plain)
    if not (found := stop or space):
        return Switch(on=True) if _said_to_me(_START, plain) else None
    if until := _until(plain, found, now, zone):
        return Space(asked=now, until=until)
    if stop and _FOR_GOOD.search(plain) and not _FOR_NOW.search(plain):
        return Switch(on=False)
    return Space(asked=now, until=now + LEAST_SPACE, open_ended=True)


def late_yes(text: str, *, questioned: bool) -> bool:
    """A yes to the offer, one message late. After another question it must point to the offer."""
    found = _LATE_YES.fullmatch(plain := fold(text[:80]))
    if found is None:
        return False
    unmistakable = found["pointed"] and "please" not in found["pointed"]
    filler = plain.strip(" .!~。") in _FILLERS
    return bool(unmistakable) or not (questioned or filler)


def _said_to_me(pattern: re.Pattern[str], plain: str) -> re.Match[str] | None:
    found = pattern.finditer(plain)
    return next((m for m in found if not _NOT_TO_ME.search(plain[: m.start()][-40:])), None)


def _until(plain: str, found: re.Match[str], now: datetime, zone: tzinfo) -> datetime | None:
    near = plain[max(0, found.start() - 20) : found.end() + 50]
    if said := re.search(rf"\bfor (?:the next |about |at least )?({english.SPAN})", near):
        amount, unit = english.span(said[1])
    elif not _FOR_NOW.search(near) and (
        said := re.search(rf"(?<![第周期拜月])({chinese.SPAN})(?![以之]?前)", near)
    ):
        amount, unit = chinese.span(said[1])
    else:
        return _named_end(near, now, zone)
    seconds = amount * (SECONDS.get(unit) or _DAYS[unit] * SECONDS["day"])
    return now + timedelta(seconds=min(seconds, _LONGEST_SPACE.total_seconds()))


def _named_end(near: str, now: datetime, zone: tzinfo) -> datetime | None:
    """ "Until Monday" ends that morning; "today" and "this week" end with their last day."""
    folded = aligned(near)
    for mention in mentions(folded):
        parts = mention.parts
        until = re.search(r"(?:until|till?|before) $", folded[: mention.start])
        if parts.week is not None and not parts.weekdays:
            parts = parts.but(weekdays=(0 if until else 6,))
        if not until and not re.match("[以之]?前", folded[mention.end :]):
            parts = parts.but(hour=23, minute=59, exact=True, part=None)
        if mention.parts.names_day or until:
            schedule = guess(parts, now, zone)
            return schedule.first(zone) if schedule else None
    return None
