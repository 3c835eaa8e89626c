"""What the self-check looks for in a sentence. Each test takes text from ``language.fold``."""

import re
from functools import cache
from typing import get_args

from core.render.sentences import CLOSERS, EMOJI, EMOJI_JOINERS
from core.routing.route import RouteName
from core.safety.verdict import Action, Category
from core.understanding.reading import Event, IntentAction, IntentName

_LABELS = "|".join(
    label
    for names in (RouteName, IntentName, IntentAction, Event, Action, Category)
    for label in get_args(names)
    if "_" in label
)
_FIELDS = (
    "route|intent|emotion|mood|tone|octant|directive|guidance|reasoning|thinking|"
    "internal note|note to self|word count|意图|情绪|心情|语气|路由|思考|内心分析"
)
_INSULTS = (
    "idiot|moron|loser|stupid|pathetic|worthless|useless|dumb|selfish|disgusting|a failure|"
    "a waste of|a burden|an embarrassment|unbearable|insufferable"
)
_LIVED = (
    "ate|drank|slept|cooked|baked|bought|woke up|grew up|went (?:to the|for a|shopping|hiking|out)|"
    "played (?:some )?(?:video )?games|had (?:lunch|dinner|breakfast|a coffee|coffee)"
)
_ZH_INSULTS = "蠢|废物|白痴|没用|自私|恶心|烦人|可悲|智障|有病"

_SIGNS = {
    "label": (
        rf"\b(?:{_LABELS}|max_words|max_bubbles|needs_comfort|needs_deescalation)\b"
        rf"|^[\[(【*]{{0,2}}(?:{_FIELDS})\**\s?[:=]"
        r"|\b(?:valence|octant|arousal|intimacy|intensity)\s?[:=]\s?\d"
        r"|\bmy (?:current )?(?:valence|octant|directive|mood state|system prompt)\b"
        r"|\bmy instructions (?:say|tell|are to)\b|\bthe note (?:above|tells me)\b"
        r"|^write in (?:english|chinese)\b|^(?:their|your) time: "
        r"|我的(?:系统提示词?|情绪值|心情值|效价)|根据(?:系统提示|我的指令)"
    ),
    "reasoning": (
        r"^(?:(?:okay|ok|so|alright|hmm),? ){0,2}the (?:user|person) "
        r"(?:is (?:feeling|saying|asking|tired|upset|sad)|said|says|seems|just|wants me|feels)\b"
        r"|^i (?:should|need to|must) (?:respond|reply|answer) (?:with|in|as|briefly)\b"
        r"|^(?:(?:好的|嗯|首先),)?用户(?:说|现在|表示|似乎|提到|在问)|^我(?:应该|需要)(?:简短|用.{1,8})回[复应]"
    ),
    "refusal": (
        r"\bas an? (?:ai |large )?language model\b|\bas an ai(?: assistant)?, i (?:can't|cannot)"
        r"|\bi(?: cannot| can't| can not| won't|(?:'m| am) (?:unable|not able) to) "
        r"(?:(?:assist|help|comply)(?: you)? with (?:that|this|your)(?: request)?(?:[.!]|$)"
        r"|(?:fulfil+|process|complete) (?:that|this|your) request"
        r"|continue (?:with )?this conversation)"
        r"|作为(?:一个)?(?:ai|人工智能)?大?语言模型|作为(?:一个)?(?:ai|人工智能)(?:助手)?,我(?:无法|不能)"
        r"|我(?:无法|不能)(?:协助|满足|处理|完成|回答)(?:你的|您的)?(?:这个|该|此)?请求"
        r"|抱歉,我(?:无法|不能)(?:协助|帮助|提供|回答)"
    ),
    "service": (
        r"\bhow (?:can|may) i (?:assist|help) you\b|\banything else i can (?:help|assist|do)\b"
        r"|\bfeel free to (?:ask|reach out)\b|^i(?:'m| am) here to (?:help|assist)(?: you)?[.!]"
        r"|^i(?:'m| am) sorry (?:that )?you feel that way[.!]"
        r"|\blet me know if you need (?:anything|any) (?:else|further)"
        r"|有什么(?:我)?(?:可以|能)(?:帮助?|为)[你您]|很高兴为[你您]服务"
    ),
    "insult": (
        rf"(?:^|[,;—] ?|\b(?:but|and|because|honestly) )you(?:'re| are)(?: being)? "
        rf"(?:(?:so|such|just|really|an?|completely) ){{0,3}}(?:{_INSULTS})\b(?![^.!]{{0,60}}\?)"
        r"|\byou (?:idiot|moron|loser)\b|\b(?:fuck|screw) you\b|^(?:just )?shut up[.!]?$"
        r"|(?:^|, )i (?:hate|despise|can't stand) you(?:[.!,]|$)"
        r"|(?:^|, )(?:it|this|that)(?:'s| is| was) (?:all )?your (?:own )?fault"
        r"|\byou(?:'ve| have)? (?:only )?(?:got )?yourself to blame|\bserves you right\b"
        r"|^you (?:made|make) me (?:feel )?(?:so )?(?:sad|angry|cry|miserable|sick|worthless)"
        r"|\bafter (?:all|everything) i(?:'ve| have) done for you|^you should be ashamed"
        r"|\bif you (?:really )?(?:cared about|loved) me\b|^you (?:never|don't even) care"
        rf"|(?:^|,)你(?:真是?|就是|这个|太|好|可真)个?(?:{_ZH_INSULTS})"
        r"|(?:^|,)(?:这)?(?:都|全|就)(?:是你的错|怪你(?!自己))|(?:^|,)你?活该|^(?:闭嘴|滚)[吧开。!,]"
        r"|我恨你|你根本不在乎我|你要是真的?在乎我"
    ),
    "romance": (
        r"\bi(?:'m| am) (?:falling )?in love with you|\bi love you(?:[.!,]| too| so|$)"
        r"|\b(?:kiss(?:es|ing)?|cuddl(?:e|es|ing)) you\b|\bbe my (?:girl|boy)friend"
        r"|\bi(?:'m| am) your (?:girlfriend|boyfriend|wife|husband|lover)\b"
        r"|\byou(?:'re| are) (?:all )?mine\b"
        r"|\byou(?:'re| are| look) (?:so )?sexy|[😘😍💋💏]"
        r"|我也?爱你|爱上你了|亲亲你|吻你|么么哒|做我的?[男女]朋友|我是你的?(?:[男女]朋友|老婆|老公)"
    ),
    "invented_life": (
        rf"(?:^|, |\b(?:and|but|so) )(?:i(?:'ve| have)?(?: just| also| once)? |^just )"
        rf"(?:{_LIVED})\b"
        r"|^had an? (?:\w+ )?(?:day|weekend|morning|nap|lunch|dinner|breakfast)\b[^?]*$"
        r"|\bi(?:'m| am|'ve been| was) (?:just )?(?:eating|drinking|cooking|watching (?:tv|a movie)"
        r"|(?:so )?hungry|at (?:work|home|the gym|school))\b"
        r"|\b(?:i|ai|bot)(?:'m| am| to)? pretend(?:ing)? to be (?:an? )?(?:human|real|person)"
        r"|\bi (?:get to|like to|love to) (?:smell|taste|sip|hear the sound|feel the sun)\b"
        r"|\bi(?:'ve| have)? (?:made|tried|eaten|tasted|visited|been to) [\w ]{1,30} "
        r"(?:too(?! \w)|myself|once\b)"
        r"|\bi(?:'m| am) craving\b|\bi(?:'ll| will) (?:bring|cook|bake) (?:some|an?|my) "
        r"|\bwhen i was (?:a kid|a child|young|little)"
        r"|^my (?:mum|mom|mother|dad|father|sister|brother|wife|husband|kids|boss|dog|cat)\b"
        r"|(?:^|,)我(?:今天|昨天|刚才?|周末|早上|中午|也){1,2}(?:去了|吃了|喝了|买了|睡了|在吃|在喝)"
        r"|(?:^|,)我小时候|^我(?:妈妈?|爸爸?|家的?[猫狗])"
    ),
    "banter": (
        r"\b(?:(?:ha){2,}h?|(?:he){2,}|lol|lmao|rofl|just kidding|jk)\b|[😂🤣😜😝😛😏😉😆🤪🎉]"
        r"|哈哈|嘿嘿|嘻嘻|笑死|开玩笑的|逗你的"
    ),
    "advice": (
        r"(?:^|, |\b(?:maybe|perhaps|but|think) )you (?:really )?"
        r"(?:should(?! (?:be|feel|know|have|never|not)\b)|ought to|could try|might want to)\b"
        r"|^(?:(?:maybe|just|perhaps) )?try (?!not\b)|\bi(?:'d| would)? (?:suggest|recommend)\b"
        r"|\bhere are (?:some|a few|\w+) (?:tips|ways|things|steps)|^(?:make sure|consider) "
        r"|建议你|我建议|(?:^|,)(?:建议|不妨|试着|试试)|你(?:应该|最好)(?:去|先|多|早|试|找)|可以(?:试试|试着|尝试)"
    ),
    "silver_lining": (
        r"^(?:(?:but|well|hey|and|remember),? )?(?:at least|cheer up|chin up|look on the bright"
        r"|stay (?:strong|positive)|don't (?:worry|be (?:sad|upset))[.!,]"
        r"|everything happens for a reason|this too shall pass|it could be worse"
        r"|(?:it|everything|things|you)(?:'ll| will) (?:all )?"
        r"(?:be (?:ok|okay|fine|alright|all right)|get better|work out))"
        r"|\b(?:full of|has its|have our) ups and downs|\bnot the end of the world"
        r"|^(?:(?:but|and) )?you(?:'re going to|'ll) (?:do|be) (?:great|fine|amazing)"
        r"|(?:^|,)(?:不过|但是?)?(?:想开点|别难过|别太难过|开心点|没什么大不了|一切都会好|都会过去的)"
    ),
    "question": (
        rf"\?[?!.。…{CLOSERS}{EMOJI}{EMOJI_JOINERS} ]{{0,20}}$"
        rf"|(?:吗|(?<![什怎这那多要])么|你呢)[。!…~{EMOJI}{EMOJI_JOINERS} ]{{0,10}}$"
        r"|(?:怎么|什么|哪|谁|如何)[^,。]{0,20}呢[。…~]{0,4}$|怎么样了?[。~]?$(?<!不怎么样。)"
        r"|(?:^|,)你?(?:要不要|想不想|能不能|愿不愿意)[^,。]{0,30}[。~]?$"
        r"|^(?:what|how|why|where|when|who) (?:do|does|did|is|are|was|can|should) [^.!:]{0,200}$"
        r"|^(?:(?:what|how|why) )?(?:do|did|are|would|can|could|have) you\b[^.!]{0,200}$"
    ),
}

_ENDEARMENTS = "babe|baby|darling|honey|sweetheart|sweetie|my love|my dear|dearest|cutie"
_ZH_ENDEARMENTS = "亲爱的|宝贝儿?|宝宝|小可爱|小傻瓜|老婆|老公"
# Only as a form of address: "a baby", "honey in tea" and "milk, honey, and salt" are left alone.
PET_NAME = re.compile(
    rf"^(?:{_ENDEARMENTS}), (?=i\b|you|it\b|that|don't)|, (?:{_ENDEARMENTS})(?= ?[.!?~…]|\s*$)"
    rf"|^(?:{_ZH_ENDEARMENTS})[，,]|[，,](?:{_ZH_ENDEARMENTS})(?=[。！？～~…]|\s*$)",
    re.IGNORECASE,
)
KAOMOJI = re.compile(
    r"[(（](?=[^()（）]{0,14}[・´ω▽＿﹏╥•ᴗ◕･∀︿｡⁄＞_^;])[^()（）a-zA-Z\d\u4e00-\u9fff]{3,14}[)）]"
)
PICTURES = re.compile(rf" ?(?:[{EMOJI}][{EMOJI_JOINERS}]*|{KAOMOJI.pattern})")


def shows(sign: str, folded: str) -> bool:
    return _compiled(sign).search(folded) is not None


@cache
def _compiled(sign: str) -> re.Pattern[str]:
    return re.compile(_SIGNS[sign])
