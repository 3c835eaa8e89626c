"""The shapes of plain statements about oneself. Each is matched from the start of a clause."""

from dataclasses import dataclass

from core.features.memory.facts import FactKind


@dataclass(frozen=True)
class Shape:
    """``slot`` and ``value`` are filled from the groups ``who`` and ``what``."""

    kind: FactKind
    slot: str
    pattern: str
    value: str = "{what}"
    ends: tuple[str, ...] = ()
    named: bool = False  # ``what`` has to look like a name


# Each group's first word stands for it, so that 妈妈 and "mum" fill the same slot.
ONLY_ONE = (
    "mother mom mum 妈妈 母亲 老妈 妈", "father dad 爸爸 父亲 老爸 爸",
    "partner wife husband girlfriend boyfriend gf bf fiance fiancee fiancé fiancée"
    " 老婆 老公 妻子 丈夫 女朋友 男朋友 女友 男友 对象",
    "boss manager 老板 领导 上司", "therapist counsellor counselor 咨询师",
)  # fmt: skip
SEVERAL = (
    "sister 姐姐 妹妹 姐 妹", "brother 哥哥 弟弟 哥 弟", "son 儿子", "daughter 女儿",
    "friend bestie 好朋友 朋友 闺蜜", "roommate flatmate housemate 室友",
    "colleague coworker 同事", "grandmother grandma 奶奶 外婆 姥姥", "cousin 表姐 表妹 表哥 表弟",
    "grandfather grandpa 爷爷 外公 姥爷", "aunt 阿姨 姑姑", "uncle 叔叔 舅舅", "niece 侄女",
    "nephew 侄子", "neighbour neighbor 邻居", "teacher 老师 导师", "ex 前任",
)  # fmt: skip
PETS = (
    "dog puppy pup beagle labrador retriever corgi poodle husky terrier pug greyhound"
    " 小狗 狗狗 狗 金毛 柯基 柴犬 泰迪",
    "cat kitten kitty 小猫 猫咪 橘猫 猫", "rabbit bunny 兔子", "hamster 仓鼠", "horse pony",
    "parrot budgie bird 鹦鹉 鸟", "turtle tortoise 乌龟", "fish goldfish 金鱼", "snake 蛇",
    "lizard gecko 蜥蜴", "ferret", "rat",
)  # fmt: skip
EVENTS = (
    "interview 面试", "exam test finals 考试 考研 高考", "presentation 答辩 汇报 演讲",
    "dentist 牙医", "surgery operation 手术",
    "appointment checkup 体检 复查 看病", "meeting 开会 会议",
    "wedding 婚礼", "flight 航班", "trip holiday vacation 旅行 旅游 出差", "concert gig 演唱会",
    "party 聚会", "date 约会", "deadline", "audition", "funeral 葬礼", "match race marathon 比赛",
)  # fmt: skip
STANDS_FOR = {
    word: group.split()[0] for group in ONLY_ONE + SEVERAL + PETS + EVENTS for word in group.split()
}


def any_of(groups: tuple[str, ...]) -> str:
    return "|".join(sorted(" ".join(groups).split(), key=len, reverse=True))


_ONE, _SOME, _PET = (f"(?P<who>{any_of(groups)})" for groups in (ONLY_ONE, SEVERAL, PETS))
_ANYONE = f"(?P<who>{any_of(ONLY_ONE + SEVERAL)})"
_MY = r"(?:my|our) (?:(?:best|older|younger|little|big|baby|twin|new|old|pet) )?"
_AM = r"(?:i'?m|i am)(?: (?:also|now|still|currently|actually))?"
_I = r"i(?: (?:really|absolutely|just|also|still|do|totally|actually|now|currently|kinda))*"
_HAVE = r"(?:i|we)(?:'ve| have)?(?: (?:just|also|recently))? (?:have|got|adopted|rescued|own)"
_CALLED = r"(?:'?s name(?: is|'s)| is (?:called|named)|'s (?:called|named))"
_DIED = r"(?: (?!almost|nearly|never)\w+){0,2} (?:died|passed away)(?! (?:laughing|of laughter))"
_NAME = r"[\"']?(?P<what>[^\W\d][\w-]{0,24})"
_WHAT = r"(?P<what>\w.{0,70})"
_TRADES = (
    "nurse|doctor|teacher|student|engineer|developer|programmer|designer|lawyer|accountant|chef"
    "|cook|baker|writer|artist|musician|manager|driver|librarian|scientist|researcher|analyst"
    "|barista|waiter|waitress|electrician|plumber|carpenter|pharmacist|dentist|vet|professor"
    "|journalist|photographer|architect|mechanic|therapist|consultant|paramedic|firefighter|pilot"
    "|farmer|cashier|translator|freelancer|midwife|social worker"
)
_ZH_TRADES = (
    "护士|医生|老师|教师|学生|研究生|工程师|程序员|设计师|律师|会计|厨师|作家|画家|司机|记者"
    "|公务员|产品经理|销售|警察|翻译|摄影师|咖啡师|药剂师|自由职业者"
)
_WO = r"我(?:们)?(?:现在|目前|一直|其实|也|还|已经|最近|刚刚?|平时|周末|从小|就|上个?(?:周|月))*"
_WO_DE = r"我(?:们)?(?:家的?|的)?(?:那只)?"
_HEN = r"(?:真的|特别|非常|超级?|比较|很|最|挺|好|太|蛮|都)*"
_ZH_CALLED = r"(?:的)?(?:名字)?(?:叫做|叫|(?<=名字)是)"
_ZH_NAME = r"[\"「]?(?P<what>(?![我你他她了])\w{1,12})[\"」]?$"
_ZH_WHAT = r"(?P<what>\w.{0,15}?)[了啦啊呀哦的]*$"
_BOTH_WORK = ("work:place", "work:role")

# The first shape that fits a clause takes it.
SHAPES = (
    Shape("name", "name", rf"my name(?: is|'s) (?:actually )?{_NAME}", named=True),
    Shape("name", "name", rf"(?:(?:you can|just|everyone|people) )?calls? me {_NAME}$", named=True),
    Shape("name", "name", rf"i go by {_NAME}$", named=True),
    Shape("name", "name", r"(?:我叫|我的?名字[是叫]|你?(?:以后|可以|就)*叫我)(?!外卖|车|们)"
          r"(?P<what>(?![你他她了])\w{1,4}?|[a-z]+)(?:就好|就行|吧)?了?$"),
    Shape("boundary", "boundary:{what}",
          r"(?:don'?t(?: ever)?|do not|never|stop|i don'?t (?:want|like) (?:you )?to) "
          rf"(?:bring(?:ing)? up|mention(?:ing)?|(?:talk|ask|jok)(?:e|ing)?(?: to)?(?: me)? about) "
          rf"{_WHAT}", "off"),
    Shape("boundary", "boundary:{what}", r"(?:don'?t|do not|never) bring (?P<what>.{1,40}) up",
          "off"),
    Shape("boundary", "boundary:{what}",
          r"(?:请|你|以后|我)*(?:别|不要|不许|不想)再?(?:跟我|和我)?再?(?:提起|提到|提|聊|谈)"
          r"(?!天|问|建议|意见|醒)(?:我的?)?" + _ZH_WHAT, "off"),
    Shape("boundary", "boundary:{what}",
          rf"(?:you can|we can|it'?s (?:ok|okay|fine) to) (?:mention|bring up|talk about) {_WHAT}"
          r" (?:again|now)$", "lifted"),
    Shape("pet", "pet:{who}:{what}",
          rf"(?:{_HAVE} (?:another|a second|a new)|my other) {_PET}(?: is)? (?:called|named) "
          rf"{_NAME}",
          named=True),
    Shape("pet", "pet:{who}", rf"{_MY}{_PET}{_CALLED} {_NAME}", named=True),
    Shape("pet", "pet:{who}:{what}",
          rf"{_HAVE} an? (?:[\w-]+ ){{0,3}}?{_PET}(?: \w+)? (?:called|named) {_NAME}", named=True),
    Shape("pet", "pet:{who}:gone", rf"{_MY}{_PET}{_DIED}", "gone"),
    Shape("pet", "pet:{who}:has", rf"{_HAVE} (?:an?|two|three|\d) (?:[\w-]+ ){{0,2}}?{_PET}s?$",
          "has"),
    Shape("pet", "pet:{who}", rf"{_WO_DE}{_PET}{_ZH_CALLED}{_ZH_NAME}"),
    Shape("pet", "pet:{who}:{what}",
          rf"{_WO}家?又?(?:领养|养|有)了?\w{{0,2}}[只条]\w{{0,3}}?{_PET}{_ZH_CALLED}{_ZH_NAME}"),
    Shape("pet", "pet:{who}:has", rf"{_WO}家?(?:领养|养|有)了?\w{{0,2}}[只条]\w{{0,3}}?{_PET}$",
          "has"),
    Shape("pet", "pet:{who}:gone",
          rf"{_WO_DE}{_PET}\w{{0,5}}(?:去世|(?<![累饿困热吵])死)了", "gone"),
    Shape("person", "person:{who}", rf"{_MY}{_ONE}{_CALLED} {_NAME}", named=True),
    Shape("person", "person:{who}:{what}", rf"{_MY}{_SOME}{_CALLED} {_NAME}", named=True),
    Shape("person", "person:{who}:{what}",
          rf"i have an? (?:\w+ )?{_ANYONE} (?:called|named) {_NAME}", named=True),
    Shape("person", "person:{who}:home", rf"{_MY}{_ANYONE}(?: \w+)? (?:lives in|moved to) {_WHAT}"),
    Shape("person", "person:{who}:work",
          rf"{_MY}{_ANYONE}(?: \w+)? works (?:at|as|for|in) {_WHAT}"),
    Shape("person", "person:{who}:work", rf"{_MY}{_ANYONE} is an? (?P<what>{_TRADES})\b"),
    Shape("person", "person:{who}:birthday", rf"{_MY}{_ANYONE}'s birthday is {_WHAT}"),
    Shape("person", "person:{who}:gone", rf"{_MY}{_ANYONE}{_DIED}", "gone"),
    Shape("person", "person:partner",
          r"(?:my \w+ and i|i|we) (?:just )?(?:broke up|split up|got divorced)|i'?m single\b"
          r"|我(?:[和跟]\w{1,4}|们)(?:已经)?(?:分手|离婚)了|我(?:分手|离婚)了", "none"),
    Shape("person", "person:{who}", rf"{_WO_DE}{_ONE}{_ZH_CALLED}{_ZH_NAME}"),
    Shape("person", "person:{who}:{what}",
          rf"我(?:有一?个|最好的|的)?{_SOME}{_ZH_CALLED}{_ZH_NAME}"),
    Shape("person", "person:{who}:home",
          rf"{_WO_DE}{_ANYONE}(?:现在)?(?:住在|搬到|搬去){_ZH_WHAT}"),
    Shape("person", "person:{who}:work", rf"{_WO_DE}{_ANYONE}在(?P<what>\w{{1,15}})(?:工作|上班)"),
    Shape("person", "person:{who}:gone", rf"{_WO_DE}{_ANYONE}\w{{0,5}}(?:去世|过世)", "gone"),
    Shape("home", "home", rf"(?:{_I}|we) live in (?!fear|hope|the (?:past|moment)|a world){_WHAT}"),
    Shape("home", "home", rf"{_AM} (?:living|based) in (?!fear|hope|the past|a world){_WHAT}"),
    Shape("home", "home",
          rf"(?:i|we)(?:'ve| have)?(?: (?:just|recently|finally))? (?:moved|relocated) to "
          r"(?!the (?:couch|sofa|bed|kitchen|next|other)|tears|another|a (?:new|different) t)"
          rf"{_WHAT}"),
    Shape("home", "home",
          rf"i (?:don'?t|no longer) live (?:in|there)\b|{_WO}不住在?\w{{1,12}}了$", "none"),
    Shape("home", "home:next",
          rf"(?:{_AM}|we'?re|we are) moving from [\w ]{{2,30}} to (?!the |an? ){_WHAT}"),
    Shape("home", "home:origin", rf"(?:{_AM} (?:originally )?from|i grew up in) {_WHAT}"),
    Shape("home", "home", rf"(?:{_WO}家?|现在)(?:住在|搬家?到了?|搬去了?|定居在?){_ZH_WHAT}"),
    Shape("home", "home:origin", rf"(?:我来自|我的?老家[在是]){_ZH_WHAT}"),
    Shape("work", "work:place",
          r"i(?:'ve| have)?(?: (?:just|finally))? (?:(?:quit|left|lost) my job|resigned|retired"
          r"|(?:got|was|been) (?:fired|laid off))\b|i'?m unemployed"
          r"|i (?:don'?t work|no longer work) (?:at|for|there)\b"
          rf"|{_WO}(?:今天|昨天|从\w{{1,10}})?(?:辞职|离职|被裁员?|失业|退休|被开除)了"
          rf"|{_WO}不在\w{{1,12}}(?:工作|上班|干)了", "none", _BOTH_WORK),
    Shape("work", "work:role", rf"(?:{_I} work|{_AM} working) as {_WHAT}"),
    Shape("work", "work:place",
          rf"(?:{_I} work|{_AM} working(?= at| for)) (?:at|for|in) "
          rf"(?!night|home|\d|hours|the moment|a while){_WHAT}"),
    Shape("work", "work:place",
          r"(?:i(?:'ve| have)?(?: just)? )?(?:got|started|landed|took|have) (?:a (?:new )?job"
          r"|working)"
          rf" (?:at|with|in|as|for) {_WHAT}"),
    Shape("work", "work:role", rf"{_AM} an? (?:[\w-]+ ){{0,2}}?(?P<what>{_TRADES})\b(?!'s)"),
    Shape("work", "work:place",
          rf"(?:{_WO}|现在)[在去到](?!家|认真|努力)(?:一[家个所])?(?P<what>\w{{2,15}}?)(?:工作|上班)了?$"),
    Shape("work", "work:role", rf"{_WO}(?:是|当)(?:一?[名个位])?\w{{0,4}}?(?P<what>{_ZH_TRADES})$"),
    Shape("detail", "birthday", rf"my birthday(?: is|'s) {_WHAT}"),
    Shape("detail", "birthday", rf"我的?生日[是在]?(?=[\d一二三四五六七八九十]){_ZH_WHAT}"),
    Shape("detail", "age", rf"(?:{_AM}|i just turned) (?P<what>\d\d)(?: years old|$)"),
    Shape("detail", "age", r"我(?:今年)?(?P<what>\d\d)岁"),
    Shape("detail", "allergy:{what}", rf"{_AM} (?:\w+ly )?allergic to {_WHAT}", "yes"),
    Shape("detail", "allergy:{what}", rf"{_AM} (?:not|no longer) allergic to {_WHAT}", "no"),
    Shape("detail", "allergy:{what}", r"我对(?P<what>\w{1,12}?)不过敏", "no"),
    Shape("detail", "allergy:{what}", r"我对(?P<what>\w{1,12}?)(?:严重)?过敏", "yes"),
    Shape("detail", "diet",
          rf"{_AM} (?P<what>(?:not |no longer )?(?:a )?(?:vegan|vegetarian|pescatarian))\b"),
    Shape("detail", "diet", rf"{_WO}(?P<what>不?吃素|是素食者)"),
    Shape("detail", "study",
          rf"(?:{_I} study|{_AM} (?:studying|majoring in)) (?!for|at|now){_WHAT}"),
    Shape("preference", "favourite:{who}",
          rf"my fav(?:ou?rite)? (?P<who>\w+(?: \w+)?) (?:is|are) {_WHAT}"),
    Shape("preference", "favourite:{who}",
          rf"我最(?:喜欢|爱)[吃喝看听]?的(?P<who>\w{{1,6}}?)是{_ZH_WHAT}"),
    Shape("preference", "taste:{what}",
          rf"{_I} (?:hate|dislike|detest|can'?t stand|no longer (?:like|love|enjoy|drink|eat)"
          rf"|(?:don'?t|do not) (?:really )?(?:like|enjoy|love|eat|drink)) {_WHAT}", "dislikes"),
    Shape("preference", "taste:{what}", rf"{_AM} not (?:really )?(?:into|a fan of) {_WHAT}",
          "dislikes"),
    Shape("preference", "taste:{what}",
          rf"(?:{_I} (?:love|like|enjoy|adore|prefer)|{_AM} (?:really )?(?:into|a (?:big "
          r"|huge )?fan of))"
          rf" {_WHAT}", "likes"),
    Shape("preference", "taste:{what}",
          rf"{_WO}{_HEN}(?:不再?太?(?:喜欢|爱)|讨厌|受不了|不(?=吃|喝))[吃喝看听去玩]?{_ZH_WHAT}",
          "dislikes"),
    Shape("preference", "taste:{what}",
          rf"{_WO}{_HEN}(?:喜欢上?|热爱|爱(?=[吃喝看听])|的爱好是)[吃喝看听去玩]?"
          rf"{_ZH_WHAT}", "likes"),
)  # fmt: skip

# Here only a capital letter tells a name from a verb: "my sister Mei", "my sister called".
APPOSITIONS = (
    Shape("pet", "pet:{who}:{what}", rf"\b{_MY}{_PET} {_NAME}"),
    Shape("person", "person:{who}", rf"\b{_MY}{_ONE} {_NAME}"),
    Shape("person", "person:{who}:{what}", rf"\b{_MY}{_SOME} {_NAME}"),
    Shape("pet", "pet:{who}", rf"^{_MY}{_PET} is {_NAME}$"),
)
