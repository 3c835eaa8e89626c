"""Reading a request to set, list or cancel a reminder."""

import re
from dataclasses import dataclass
from itertools import islice

from core.features.reminders.timing import choose
from core.language.dates.find import MAX_TEXT, Mention, aligned, mentions, with_context
from core.language.dates.parts import Parts
from core.language.text import HAN, fold, has_chinese
from core.values import Value

_CHEAP = re.compile(
    r"rem[ia]nd|forget|alarm|(?:ping|nudge|wake|text|message) me|提醒|闹钟|[叫喊]醒?我"
)
_POLITE = (
    r"(?:(?:hey|hi|oh|ok(?:ay)?|also|and|so|then|just|please|pls|plz|kindly|btw|actually|you"
    r"|(?:can|could|would|will) (?:you|u)|i(?:'d| would)? (?:need|want|like) you to"
    r"|be sure to|remember to|don'?t forget to|do you think you could)[ ,]{1,2}){0,4}"
)
_ASKS = re.compile(
    rf"\b{_POLITE}(?:(?P<plain>remind (?:me|us)|(?:set|add|make|create|give me|i need)(?: me| up)?"
    r" (?:an?|another) (?:(?P<rate>daily|weekly) )?(?:reminder|alarm)|set reminder|^reminder(?=:)"
    r"|don'?t let me forget)|(?P<wake>wake me(?: up)?)|(?:ping|nudge|text|message) me)\b"
    r"(?: for\b)?"
    r"|(?:请|麻烦|能不能|可不可以|可以|能|你|记得|别忘了|到时候?|再|要){0,4}"
    r"(?:(?P<zh>提醒(?:一?下)?我们?(?:一?下|一声)?)|(?P<zhwake>叫醒我)"
    r"|[叫喊]我(?:一下|一声)?|提醒(?![你他她大])"
    r"|(?:帮我|给我)?(?:设置?|定|订|加)一?个(?P<zhset>[^,。!?]{0,30}?)的?(?:提醒|闹钟))",
    re.ASCII,
)
# What stands just before a request: nothing, the end of a clause, or its time.
_OPENS = re.compile(r"(?:^|[^\w\s']|\n|\x00)\s*$")
_TOLD_OF = re.compile(
    r"(?:\b(?:to|they|s?he|that|not|never|always|will|would|can|could|might|and)|n't|'ll|'d"
    r"|\w[^s ]s) $"
)
_REPORTED = re.compile(
    r"(?:不要|不用|不必|别|取消|删[除掉]|没有?|谢谢你?|多亏你?|[他她它妈爸姐哥师板事友这那]们?"
    r"|总是?|老是?|经常)"
    r"[再在会也都又还就\x00]{0,12}$"
)
_REMINISCES = re.compile(
    r" ?(?:again,? )?(?:of|what|who|why|how|where|when|which|never|not to ever)\b|[了过的]"
)
_LIST = re.compile(
    r"\b(?:(?:list|show|see|check|view|what(?:'s| are| is)|tell me)(?: me)?(?: all)?(?: of)?"
    r"(?: my| the)?(?: current| upcoming| active| next)? reminders?"
    r"|(?:what|which|any|how many) reminders? (?:do i|have i|are|did i|set)"
    r"|do i have (?:any )?reminders?)\b|^(?:my |any )?reminders\W*$"
    r"|(?:哪些|什么|几个|多少个?)提醒|提醒(?:列表|清单|有哪些|都有)|(?:查看|看看|列出|看一?下"
    r"|查一?下)我?的?(?:所有|全部)?的?提醒"
    r"|^我的提醒\W*$"
)
_CANCELS = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?:^|[,.!] ){_POLITE}(?:cancel|delete|remove|stop|clear|drop|forget|turn off|scrap)"
        r"(?P<a>[^.!?]{0,60}?) (?:reminder|alarm)s?\b(?P<b>.{0,120})",
        r"\b(?:stop reminding|(?:don'?t|do not|no need to|don'?t (?:need|have) to) remind) me"
        r"(?P<a>)(?P<b> (?:to|about) .{1,120}| any ?more)",
        r"(?:取消|删除|删掉|关掉|关闭|去掉|清空)(?P<a>.{0,30}?)(?:提醒|闹钟)(?P<b>.{0,30})",
        r"把?(?P<a>[^,。]{0,30}?)(?:提醒|闹钟)(?P<b>都|全部)?给?我?(?:取消|删除|删掉|删了|关掉"
        r"|关了)",
        r"(?:不用|不要|别|不必)再?(?P<a>.{0,6}?)提醒我(?P<b>.{0,30}?)了",
        r"^(?P<a>[^,。]{1,20}?)就?不用再?提醒(?P<b>)[了啦][\W吧]*$",
    )
)
_ALL = re.compile(r"\b(?:all|every(?:thing| one)?)\b(?! day)|所有|全部|(?<!\w)都|清空")
_NOISE = re.compile(
    r"\b(?:my|the|that|this|those|of|a|an|to|about|for|please|number|no|last|one|any ?more"
    r"|thanks)\b"
    r"|那个|这个|刚才|我的|一下|[的了吧掉第个条把请]|帮我"
)
_TASK_START = re.compile(
    r"^(?:[\s,，:：;；.。、-]|(?:to|that|about|of|for|and|please|pls|at|on)\b|说|要|去(?=..)"
    r"|记得|该)+",
    re.I,
)
_TASK_END = re.compile(
    r"(?:[\s,，:：;；.。!！?？~～吗嗎吧哦啊呀-]|\b(?:please|pls|thanks|thank you|ok(?:ay)?"
    r"|will you|at|on|for"
    r"|and|so)|好吗|好嗎|好不好|可以吗|行吗|谢谢你?|謝謝你?|谢[啦了]|多谢)$",
    re.I,
)
_CHANGES_SUBJECT = re.compile(
    r"(?:[.!?] +|\n\s*+)(?=(?:i|i'm|im|i've|my|today|what|how|why|do you|are you|can you)\b)"
    r"|[,.!?;]\s*+(?=(?:btw|by the way|anyway|honestly|i'm|i am|i feel|i can't|i've been)\b)"
    r"|[,。!?;\n]\s*+(?=我(?![的们])|今天|最近|对了|你觉得|心里|心情)"
)
_MOST_CUTS = 10  # tried in one message, since each reads its times again
_JOINS = " \n,，;；:："
_TERM = re.compile(rf"[^\W_{HAN}]+|(?=([{HAN}]{{2}}))")


class Draft(Value):
    """A reminder as far as it has been described. "At 8am and 8pm" is two times."""

    what: str = ""
    times: tuple[Parts, ...] = (Parts(),)


@dataclass(frozen=True)
class Listing:
    pass


@dataclass(frozen=True)
class Cancel:
    which: str = ""  # a number from the list, or words from the reminder
    everything: bool = False


def spot(text: str) -> Draft | Listing | Cancel | None:
    """What an ordinary message asks about reminders, if anything."""
    if len(text) > MAX_TEXT or not _CHEAP.search(plain := fold(text)):
        return None
    folded = aligned(text)
    times = mentions(folded)
    hidden = _without(folded, times)
    for asks in _ASKS.finditer(folded):
        if _is_request(asks, hidden, times):
            return _draft(text, folded, times, asks)
    for pattern in _CANCELS:
        if found := pattern.search(plain):
            return cancelling(f"{found['a']} {found['b'] or ''}")
    return Listing() if _LIST.search(plain) else None


def apart(text: str) -> tuple[str, str]:
    """A request to set a reminder, and whatever else the same message says."""
    folded = aligned(text)
    times = mentions(folded)
    hidden = _without(folded, times)
    asks = next((a for a in _ASKS.finditer(folded) if _is_request(a, hidden, times)), None)
    if asks is None:
        return text, ""
    whole = _draft(text, folded, times, asks)
    end, before = len(text), ""
    for turn in islice(_CHANGES_SUBJECT.finditer(folded, asks.end()), _MOST_CUTS):
        # What follows is no part of it, provided that it says as much without.
        head = folded[: turn.start()]
        shorter = _draft(text[: len(head)], head, mentions(head), asks)
        if shorter.what and shorter.times == whole.times:
            end, whole = turn.start(), shorter
            break
    if whole.what not in text[: asks.start()]:
        before = _tidy(hidden[: asks.start()]) and text[: asks.start()].strip(_JOINS)
    return text[:end], " ".join(filter(None, (before, text[end:].lstrip(_JOINS + ".。!！?？"))))


def read(text: str) -> Draft:
    """The reminder in the words after ``/remind``."""
    folded = aligned(text)
    asks = re.match(r" ?(?:(?:remind )?me\b|(?:提醒)?我)?", folded)
    assert asks is not None
    times = mentions(folded)
    return _draft(text, folded, times, asks if asks[0] else _ASKS.search(folded) or asks)


def cancelling(words: str) -> Cancel:
    plain = fold(words)
    if _ALL.search(plain) and not _NOISE.sub("", _ALL.sub("", plain)).strip(" .!。,"):
        return Cancel(everything=True)
    return Cancel(" ".join(_NOISE.sub(" ", plain).strip(" .!?。,#").split()))


def as_plan(text: str) -> str:
    """The task of a reminder, as something that they have said they will do."""
    what = read(text[:MAX_TEXT]).what
    return what and (f"我要{what}" if has_chinese(what) else f"I'm going to {what}")


def terms(text: str) -> set[str]:
    """Word stems and pairs of characters, by which words are matched to a reminder."""
    plain = _NOISE.sub(" ", fold(text))
    return {
        found[1] or found[0].removesuffix("ing").rstrip("se")[:5] for found in _TERM.finditer(plain)
    } - {""}


def _is_request(asks: re.Match[str], hidden: str, times: list[Mention]) -> bool:
    said = asks.groupdict()
    before, after = hidden[: asks.start()], hidden[asks.end() :]
    ahead = [time for time in times if not time.parts.past]
    if asks[0].isascii():
        opens = _OPENS.search(before[-20:]) or re.match(r"(?:can|could|please|and) ", asks[0])
        if not opens and (not ahead or _TOLD_OF.search(before[-20:])):
            return False
    elif _REPORTED.search(before[-20:]) or (times and not ahead):
        return False
    if _REMINISCES.match(after) and not (after.startswith(" of") and ahead):
        return False
    if said["plain"] or said["zh"] or said["zhset"] is not None:
        return True
    # "Text me" and 叫我 mean other things too, so they need an hour beside them.
    beside = (t for t in ahead if min(abs(t.start - asks.end()), abs(asks.start() - t.end)) <= 1)
    someone_else = not asks[0].isascii() and not _OPENS.search(before.rstrip("\x00")[-20:])
    return not someone_else and any(time.parts.names_time for time in beside)


def _without(folded: str, times: list[Mention]) -> str:
    for time in times:
        folded = folded[: time.start] + "\x00" * (time.end - time.start) + folded[time.end :]
    return folded


def _draft(text: str, folded: str, times: list[Mention], asks: re.Match[str]) -> Draft:
    said = asks.groupdict()
    used, all_times = choose([t for t in times if not t.parts.past] or times, folded, asks)
    if said.get("rate"):
        every = "day" if said["rate"] == "daily" else "week"
        all_times = [parts.but(every=every) for parts in all_times]
    rest = (
        "".join(
            "\x00" if hidden == "\x00" else c
            for c, hidden in zip(text, _without(folded, used), strict=False)
        )
        + text[len(folded) :]
    )
    inside = rest[asks.start("zhset") : asks.end("zhset")] if said.get("zhset") else ""
    what = _tidy(rest[asks.end() :]) or _tidy(inside) or _tidy(rest[: asks.start()])
    if what.lower() in ("it", "this", "that"):
        what = _tidy(rest[: asks.start()])
    if not what and (said.get("wake") or said.get("zhwake")):
        what = "wake up" if said.get("wake") else "起床"
    return Draft(what=what, times=tuple(with_context(parts, folded) for parts in all_times))


def _tidy(words: str) -> str:
    words = re.sub(r"(?<=[^\x00-\x7f])\x00+|\x00+(?=[^\x00-\x7f])", "", words).replace("\x00", " ")
    words = _TASK_START.sub("", re.sub(r"[ \t]+", " ", words).replace(" ,", ","))
    while end := _TASK_END.search(words, max(0, len(words) - 12)):
        words = words[: end.start()]
    return words
