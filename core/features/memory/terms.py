"""The words that text is searched by: English stems, and Chinese characters and their pairs."""

import re
from functools import lru_cache

import Stemmer

from core.language.text import HAN, fold

MAX_CHARACTERS = 4000

_TOKEN = re.compile(rf"([{HAN}]+)|([^\W_{HAN}]{{1,40}})(?:'([a-z]{{1,2}})\b)?")
_STOP = frozenset(
    re.findall(
        r"\w+",
        """a about after again ago all also am an and any anything are as at be because been before
        being both but by can cannot could did do does doing done during each else ever every for
        from get gets getting go goes going gone gonna got had has have having he her here hers
        herself him himself his how i if im in into is it its ive just kind kinda let may me might
        mine more most much must my myself no nor not now of off on once one only or other our ours
        out over own quite really same shall she should so some something still such than that the
        their theirs them themselves then there these they thing things this those through to too
        type u up ur us very was we went were what whats when where which while who whom whose why
        will with would you your yours yourself""",
    )
)
# Greetings and fillers say nothing of a subject, so they can't call anything to mind.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """ah aw aww btw bye cool goodbye goodnight haha hahaha hehe hello hey hi hm hmm huh lmao
        lol nah nope oh ok okay omg please sure thank thanks um wow yeah yep yes yup""",
    )
)
# The stemmer knows endings only. Each group is a word and its irregular forms.
_IRREGULAR = {
    form: group.split()[0]
    for group in re.split(
        r"\s*,\s*",
        """become became, begin began begun, break broke broken, bring brought, build built,
        buy bought, catch caught, choose chose chosen, come came, draw drew drawn,
        drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt,
        fight fought, find found, fly flew flown, forget forgot forgotten, give gave given,
        grow grew grown, hear heard, hold held, keep kept, know knew known, learn learnt,
        leave left, lose lost, make made, mean meant, meet met, pay paid, ride rode ridden,
        run ran, say said, see saw seen, sell sold, send sent, shoot shot, sing sang sung, sit sat,
        sleep slept, speak spoke spoken, spend spent, steal stole stolen, swim swam,
        take took taken, teach taught, tell told, think thought, throw threw thrown, wake woke,
        wear wore worn, win won, write wrote written, child children kid kids, person people,
        woman women, man men, foot feet, tooth teeth, wife wives, mother mom mum mommy mummy,
        father dad daddy, grandmother grandma granny, grandfather grandpa grandad,
        favorite favourite favourites fave fav, color colour colours, neighbor neighbour neighbours,
        movie film films, photo pic pics picture pictures, dog puppy puppies pup pups doggo,
        cat kitten kittens kitty, birthday bday, allergy allergic, work job jobs""",
    )
    for form in group.split()[1:]
}
_ZH_STOP = re.compile(
    "为什么|什么|怎么样|怎么|哪里|哪儿|时候|一下|一个|这个|那个|我们|你们|他们|就是|还是|可以|没有"
    "|你好|谢谢|早安|晚安|早上好|晚上好|再见"
    "|[的了吗呢啊呀哦嗯啦嘛呗么我你您她它是在很也就还这那哪谁]"
    "|(?<![成首京])都|(?<![酒网])吧|(?<!吉)他|哈(?![尔密佛利士])|(?<![温暖])和(?!平)"
)


def terms(text: str) -> list[str]:
    found: list[str] = []
    for han, word, ending in _TOKEN.findall(fold(text[:MAX_CHARACTERS])):
        if han:
            for run in _ZH_STOP.split(han):
                found += run
                found += [run[at : at + 2] for at in range(len(run) - 1)]
        elif ending != "t" and word not in _STOP and word not in _FILLER:
            found.append(_stem(word))
    return found


def is_character(term: str) -> bool:
    """A lone Chinese character, which may be a word (猫) but is more often half of one."""
    return len(term) == 1 and term >= "\u3400"


def spellings(term: str) -> tuple[str, ...]:
    """Strings of which one is in any folded text that has the term."""
    irregular = [form for form in _IRREGULAR if _stem(form) == term]
    # A stem may end in a letter that its word lacks: "studi" from study, "bake" from baking.
    start = term[:-1] if term.isascii() and len(term) > 2 and term[-1] in "ie" else term
    return (start, term[:-2] + "ying", *irregular) if term.endswith("ie") else (start, *irregular)


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    # A stemmer can't be shared between threads, and one without a cache costs nothing to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(_IRREGULAR.get(word, word)))
