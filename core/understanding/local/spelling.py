"""Chat spelling made plain, so that one pattern covers "ur", "you're" and "you are"."""

import re
from functools import cache

from core.language.text import fold

# A longer message is read by its two ends, which is where people say what they want.
HEAD, TAIL = 2400, 1600

_SHORT_FORMS = """
im=i am|ive=i have|youre=you are|ur=your|u=you|ya=you|r=are|y=why|dont=do not|doesnt=does not
didnt=did not|cant=can not|cannot=can not|can't=can not|wont=will not|won't=will not|isnt=is not
arent=are not|wasnt=was not|havent=have not|shouldnt=should not|wouldnt=would not|ain't=am not
couldnt=could not|aint=am not|thats=that is|that's=that is|it's=it is|whats=what is|what's=what is
he's=he is|she's=she is|hes=he is|shes=she is|here's=here is|there's=there is|let's=let us
lets=let us|wanna=want to|gonna=going to|gotta=got to|kinda=kind of|sorta=sort of|rly=really
idk=i do not know|idc=i do not care|nvm=never mind|jk=just kidding|thx=thanks|ty=thanks
tysm=thanks|pls=please|plz=please|sry=sorry|srry=sorry|soz=sorry|sory=sorry|luv=love
gn=good night|gnight=good night|gtg=got to go|g2g=got to go|cya=see you|bf=boyfriend|ily=i love you
gf=girlfriend|bc=because|cuz=because|rn=right now|tmr=tomorrow|tmrw=tomorrow|abt=about|wat=what
wut=what|fk=fuck|fck=fuck|fking=fucking|fkn=fucking|fuckin=fucking|feelin=feeling|talkin=talking
tierd=tired|tird=tired|tyred=tired|lonley=lonely|lonly=lonely|angy=angry|angery=angry|hapy=happy
jelous=jealous|anxous=anxious|stoopid=stupid|stupd=stupid|noone=no one|dissapointed=disappointed
"""
# One slip of the fingers in a word this long leaves no doubt about what was meant.
_LONG_WORDS = """
exhausted anxious nervous worried terrified depressed miserable devastated heartbroken furious
annoyed frustrated irritated jealous embarrassed embarrassing ashamed humiliated confused
disappointed disappointing stressed overwhelmed excited grateful useless pathetic apologize
apologise remember goodnight betrayed
"""
_SHORT_WORDS = """
so sad mad tired happy lonely angry sorry love you hate bye night good sleepy scared really very
miss no yay ugh hey hi please stupid cute hurt hurts bad cool too what why thanks morning
"""
_ENDINGS = {"n't": " not", "'m": " am", "'re": " are", "'ve": " have", "'ll": " will"}
_ENDINGS["'d"] = " would"
_WORD = re.compile(r"[a-z][a-z0-9]*(?:'[a-z]+)?")
_RUN = re.compile(r"([a-z])\1+")
_BLANKS = re.compile(r"[^\S\n]+")
_YOU_ARE = re.compile(
    r"\byour(?= (?:so|such|a|an|the|not|really|very|too|being|just|always|fucking)\b"
    r"| (?:useless|stupid|dumb|annoying|wrong|cute|amazing|awesome|right|busy)\b(?! \w))"
)


def ends_of(text: str) -> str:
    return f"{text[:HEAD]}\n{text[-TAIL:]}" if len(text) > HEAD + TAIL + 1 else text


def respell(text: str) -> str:
    """Fold ``text``, write out contractions and slang, and mend stretched or mistyped words."""
    plain = _WORD.sub(lambda word: _mend(word[0]), _BLANKS.sub(" ", fold(ends_of(text))))
    return _YOU_ARE.sub("you are", plain)


def _mend(word: str) -> str:
    if known := _spellings().get(word):
        return known
    if "'" in word:
        for ending, written_out in _ENDINGS.items():
            if word.endswith(ending):
                return word.removesuffix(ending) + written_out
    meant = _unstretched().get(_RUN.sub(r"\1", word), word)
    return meant if len(word) > len(meant) or len(meant) > 6 else word


@cache
def _spellings() -> dict[str, str]:
    table = {}
    for word in _LONG_WORDS.split():
        for at in range(1, len(word) - 1):
            table[word[:at] + word[at + 1 :]] = word
            table[word[:at] + word[at + 1] + word[at] + word[at + 2 :]] = word
    del table["exited"]  # a word of its own
    for entry in re.split(r"[|\n]", _SHORT_FORMS.strip()):
        short, written_out = entry.split("=")
        table[short] = written_out
    return table


@cache
def _unstretched() -> dict[str, str]:
    return {_RUN.sub(r"\1", word): word for word in (_LONG_WORDS + _SHORT_WORDS).split()}
