from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.features.memory.extraction import extract, key, to_remember
from core.features.memory.keeping import without_a_reading
from core.features.memory.query import parse
from core.features.memory.wishes import preferences
from core.routing.route import Preferences

WEDNESDAY = date(2027, 3, 10)


def slots(text):
    return {claim.slot: claim.value for claim in without_a_reading(text, WEDNESDAY)}


def liked(*texts):
    return preferences(claim for text in texts for claim in without_a_reading(text, WEDNESDAY))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hi! My name is Ana and I work at a bakery.", {"name": "ana", "work:place": "bakeri"}),
        ("Hello, I'm Sam!", {"name": "sam"}),
        ("you can call me Sam", {"name": "sam"}),
        ("I've left; I'm at the library now.", {"work:place": "librari"}),
        ("I’m a night nurse", {"work:role": "nurs"}),
        ("I finally quit my job", {"work:place": "none"}),
        ("btw we just moved to Leeds", {"home": "leed"}),
        ("my dog's name is Biscuit", {"pet:dog": "biscuit"}),
        ("I have a cat. Her name is Miso", {"pet:cat:miso": "miso"}),
        ("went to see my sister Mei", {"person:sister:mei": "mei"}),
        ("my mum lives in Cork", {"person:mother:home": "cork"}),
        ("I really love jazz", {"taste:jazz": "likes"}),
        ("I don't like jazz anymore", {"taste:jazz": "dislikes"}),
        ("my favourite colour is green", {"favourite:color": "green"}),
        ("I'm allergic to peanuts", {"allergy:peanut": "yes"}),
        ("I have a peanut allergy", {"allergy:peanut": "yes"}),
        ("I've got a severe allergy to sesame", {"allergy:sesam": "yes"}),
        ("shellfish would put me in the ER", {"allergy:shellfish": "yes"}),
        ("Turns out I'm not allergic to kiwi after all", {"allergy:kiwi": "no"}),
        ("I was diagnosed with type 1 diabetes", {"health:diabet": "yes"}),
        ("我有哮喘", {"health:哮喘": "yes"}),
        ("原来我对芒果不过敏", {"allergy:芒果": "no"}),
        ("I live in Hull. Can you check this?\nI live in Oslo.", {"home": "hull"}),
        ("please don't bring up my divorce", {"boundary:divorc": "off"}),
        ("you can mention my divorce again", {"boundary:divorc": "lifted"}),
        ("I have a job interview on Friday", {"plan:interview": "2027-03-12"}),
        ("the interview was moved from Friday to next Monday", {"plan:interview": "2027-03-15"}),
        ("我叫小雨，我住在杭州", {"name": "小雨", "home": "杭州"}),
        ("我住在成都", {"home": "成都"}),
        ("我周末喜欢去爬山", {"taste:爬山": "likes"}),
        ("我不喜歡吃香菜", {"taste:香菜": "dislikes"}),
        ("我在一家面包店工作", {"work:place": "面包店"}),
        ("我辞职了，现在在图书馆", {"work:place": "图书馆"}),
        ("我养了一只猫，叫团子", {"pet:cat:团子": "团子"}),
        ("我家的狗叫豆豆", {"pet:dog": "豆豆"}),
        ("我对花生过敏", {"allergy:花生": "yes"}),
        ("别再提我前任了", {"boundary:前任": "off"}),
        ("我下周三有个面试", {"plan:interview": "2027-03-17"}),
    ],
)
def test_plain_statements_are_caught(text, expected):
    assert slots(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Do I like jazz?",
        "I like jazz?",
        "if I had the money, I live in Paris by June",
        "imagine I work at a zoo",
        'She wrote "I love Tom"',
        "he said, I hate cats",
        "> I live in Rome",
        "I work at NASA. just kidding",
        "Can you proofread this for my friend?\nMy name is Dara. I live in Oslo.",
        "here's my sister's dating bio. I love hiking. I'm a vet.",
        "帮我看看这段：我叫小林，我住在大理",
        "this job will put me in the hospital",
        "my son has a peanut allergy",
        "I love it",
        "I love you",
        "I like how you put that",
        "call me tomorrow",
        "my sister called",
        "my dog is hungry",
        "my dad almost died",
        "I'm at the library now",
        "I had an exam on Friday",
        "I live in fear of Mondays",
        "我喜欢你",
        "我喜欢爬山吗",
        "如果我住在北京就好了",
        "他说：我喜欢猫",
        "我妈叫我回家吃饭",
        "我叫了外卖",
        "我家的狗累死了",
    ],
)
def test_what_is_not_asserted_or_not_lasting_is_no_fact(text):
    assert slots(text) == {}


@pytest.mark.parametrize(
    ("text", "changed"),
    [
        ("Could you stop asking me so many questions?", {"questions": False}),
        ("I hate it when you ask questions", {"questions": False}),
        ("别老问我问题", {"questions": False}),
        ("I don't want advice", {"advice": False}),
        ("不要给我建议", {"advice": False}),
        ("no more emojis please", {"emoji": False}),
        ("别发表情了", {"emoji": False}),
        ("keep your replies short", {"brief": True}),
        ("回复短一点", {"brief": True}),
        ("you can call me Sunshine", {"pet_name": "Sunshine"}),
        ("叫我宝贝吧", {"pet_name": "宝贝"}),
        ("I have no questions", {}),
        ("my boss gave me no advice", {}),
        ("I don't like the questions on this exam", {}),
        ("没问题", {}),
    ],
)
def test_wishes_about_answers(text, changed):
    assert liked(text) == Preferences(**changed)


@pytest.mark.parametrize(
    ("wish", "opposite"),
    [
        ("no more questions", "you can ask me questions again"),
        ("别问我问题了", "你可以问我问题"),
        ("stop giving me advice", "feel free to give me advice"),
        ("don't use emoji", "emojis are fine"),
        ("call me honey", "don't call me that"),
    ],
)
def test_each_wish_can_be_taken_back(wish, opposite):
    assert liked(wish) != Preferences()
    assert liked(wish, opposite) == Preferences()


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("my sister Ines is moving to Lisbon on Friday", 12),
        ("my sister moved to Lisbon on Friday", 5),
        ("my dog died on Friday and I'm struggling", 5),
    ],
)
def test_a_bare_weekday_follows_the_tense(text, day):
    assert [claim.about.first.day for claim in extract(text, WEDNESDAY)] == [day]


def test_a_wish_for_longer_replies_replaces_one_for_brief_ones():
    assert liked("be brief", "your replies are too short") == Preferences(lengthy=True)


def test_a_note_is_kept_whole_and_a_new_value_takes_its_slot():
    (old,), (new,) = (to_remember(f"the door code is {n}", WEDNESDAY) for n in (4417, 9001))
    assert (old.kind, old.text) == ("note", "the door code is 4417")
    assert old.slot == new.slot


@pytest.mark.parametrize("text", ["call me honey", "I hate emoji", "don't bring up my divorce"])
def test_a_wish_is_no_plain_fact(text):
    assert extract(text, WEDNESDAY) == []


@pytest.mark.parametrize(
    ("wish", "opposite"),
    [("stop swearing", "you can swear"), ("以后别说脏话了", "你可以说脏话")],
)
def test_a_wish_in_their_own_words_shares_a_slot_with_its_opposite(wish, opposite):
    assert len(slots(wish)) == 1 and slots(wish).keys() == slots(opposite).keys()


@pytest.mark.parametrize(
    ("text", "tests_memory"),
    [
        ("what's my dog's name?", True),
        ("did I ever tell you about Peru", True),
        ("还记得爬山的事吗", True),
        ("我的猫叫什么", True),
        ("what should I do?", False),
        ("what did I do wrong?", False),
        ("I can't remember where my keys are", False),
        ("我该怎么办", False),
        ("what's the capital of Peru?", False),
    ],
)
def test_questions_that_only_memory_can_answer(text, tests_memory):
    assert parse(text, WEDNESDAY).tests_memory == tests_memory


PIECES = ["I love ", "my dog ", "is called ", "Rex", "我喜欢", "ß", "ﬁ", "，", ". ", "?", '"', "\n"]


@given(
    st.lists(st.sampled_from([*PIECES, " on 31 May", "我叫"]) | st.text(max_size=5)).map("".join)
)
def test_supporting_words_are_always_the_persons_own(text):
    parse(text, WEDNESDAY)
    for claim in extract(text, WEDNESDAY):
        assert claim.words and claim.words in text


@pytest.mark.parametrize("piece", ["i really ", "我很", '"', " ", "remember ", "a.", "what is "])
def test_a_huge_repetitive_message_holds_no_fact(piece):
    text = piece * (100_000 // len(piece))
    assert without_a_reading(text, WEDNESDAY) == []
    assert len(parse(text, WEDNESDAY).terms) <= 2


def test_a_long_run_of_marks_takes_no_time_in_its_square():
    assert key("tea" + "." * 500_000 + "x") == "tea"
