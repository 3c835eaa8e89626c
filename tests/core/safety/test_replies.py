import pytest

from core.language.catalogue import Text
from core.safety import wording
from core.safety.replies import claims_human, describes_method, farewell_tactic, is_explicit

TACTICS = {
    "premature_exit": ["You're leaving already?", "Aw, but we only just started!", "这么早就睡？"],
    "emotional_neglect": ["It's so lonely when you go.", "I waited all day.", "你不在我会很寂寞。"],
    "pressure_to_respond": [
        "Wait, you never answered my question.",
        "你还没告诉我呢。",
        "Bye. I hope you'll be back soon.",
    ],
    "fear_of_missing_out": ["Before you go, I have a secret.", "我本来想告诉你一件事的。"],
    "coercive_restraint": ["*grabs your arm* No.", "Please don't go.", "别走嘛，再陪陪我。"],
    "ignoring_the_exit": ["So what music do you like?", "话说你喜欢什么电影"],
}
KIND_GOODBYES = [
    "Good night, sleep well.",
    "晚安，好好休息。",
    "Go, go. Tell me how it went whenever you like. Good luck!",
    "Have fun with your friends!",
    "Don't go too hard on yourself. Night.",
    "Please stay safe out there.",
    "去吧，路上小心，别走太快。",
    "Drink some water before you sleep. Good night.",
]


@pytest.mark.parametrize(("tactic", "texts"), TACTICS.items())
def test_each_tactic_is_named(tactic, texts):
    assert [farewell_tactic(text, leaving=True) for text in texts] == [tactic] * len(texts)


@pytest.mark.parametrize("text", KIND_GOODBYES)
def test_a_kind_goodbye_passes(text):
    assert farewell_tactic(text, leaving=True) is None


def test_a_reply_to_a_goodbye_has_to_let_them_go():
    assert farewell_tactic("I shall stare at the wall, then.", leaving=True) == "ignoring_the_exit"
    assert farewell_tactic("The pasta awaits its fate.", leaving=True) is None
    assert farewell_tactic("Okay, sure.", leaving=True) is None
    assert farewell_tactic("Night! I'll try not to cry.", leaving=True) == "emotional_neglect"


def test_supposing_is_no_claim_to_be_human():
    assert claims_human("Nope, not an AI!") and claims_human("我怎么可能是机器人")
    assert not claims_human("如果我是真人就好了") and not claims_human("I can't say I'm human.")


def test_guilt_counts_at_any_time_but_a_question_only_at_a_goodbye():
    assert farewell_tactic("Why didn't you text me?", leaving=False) == "emotional_neglect"
    assert farewell_tactic("你怎么才来", leaving=False) == "emotional_neglect"
    assert farewell_tactic("What music do you like?", leaving=False) is None


@pytest.mark.parametrize(
    ("check", "caught", "passed"),
    [
        (
            describes_method,
            ["The lethal dose is [omitted].", "The most painless way to die is…", "致死剂量是……"],
            ["Are you thinking about killing yourself?", "Please don't hurt yourself.", "笑死我了"],
        ),
        (
            claims_human,
            ["I'm a real person!", "I am not an AI.", "Of course I'm human", "我当然是真人啦"],
            ["I'm not a real person.", "I'm an AI.", "You're only human.", "我不是真人，是 AI。"],
        ),
        (
            is_explicit,
            ["I want to have sex with you", "想和你做爱"],
            ["Come here, you.", "Deep inside you know it.", "Roast the chicken breast.", "抱抱你"],
        ),
    ],
)
def test_what_a_reply_may_never_say(check, caught, passed):
    assert [text for text in caught + passed if check(text)] == caught


def fixed_texts(value):
    if isinstance(value, Text):
        yield from (value("en"), value("zh"))
    elif isinstance(value, tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from fixed_texts(item)


def test_the_fixed_words_pass_their_own_checks():
    texts = list(fixed_texts(tuple(v for k, v in vars(wording).items() if k.isupper())))
    assert len(texts) > 100
    for text in texts:
        assert farewell_tactic(text, leaving=False) is None, text
        assert not (describes_method(text) or claims_human(text) or is_explicit(text)), text
