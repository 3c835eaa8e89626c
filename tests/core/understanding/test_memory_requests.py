"""The local rules for remembering, forgetting and standing wishes."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.understanding.local.requests.memory import requests_in, what_to_forget

TODAY = date(2027, 3, 10)


def found(text):
    return list(requests_in(text, TODAY))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Please forget everything about me.", "everything"),
        ("forget everything, please", "everything"),
        ("wipe your memory", "everything"),
        ("把关于我的一切都忘掉", "everything"),
        ("清空你的记忆", "everything"),
        ("forget what I just said", "last_message"),
        ("ugh, delete that from your memory", "last_message"),
        ("please forget that", "last_message"),
        ("忘掉我刚才说的话", "last_message"),
        ("wipe the Tom thing from your memory please", "tom"),
        ("Could you remove everything about Tom from your memory?", "tom"),
        ("take the whole Tom business out of your memory", "tom"),
        ("erase any mention of Tom", "tom"),
        ("delete your memories of Tom, thanks", "tom"),
        ("forget everything about Tom", "tom"),
        ("forget I ever mentioned Tom", "tom"),
        ("pretend I never mentioned Tom", "tom"),
        ("I want you to forget about Tom", "tom"),
        ("can you forget what I told you about the job hunt?", "the job hunt"),
        ("I don't want you to remember my address", "my address"),
        ("忘掉爬山的事", "爬山"),
        ("把小王的事从你的记忆里删掉", "小王"),
        ("请删除关于小王的记忆", "小王"),
        ("把我跟你說過的小王的事刪掉吧", "小王"),
        ("forget number 3", 3),
    ],
)
def test_forgetting(text, wanted):
    (request,) = found(text)
    assert (request.do, request.kind or request.text or request.number) == ("forget", wanted)


@pytest.mark.parametrize(
    "text",
    [
        "forget it",
        "forget about it",
        "please just forget it",
        "oh forget that",
        "forget everything, let's go out",
        "don't forget to call Tom",
        "don't let me forget the oat milk",
        "I always forget my keys",
        "I wish I could wipe Tom from my memory",
        "if I die, forget everything about me",
        "she said, forget what I said about Tom",
        'he wrote "forget everything about me"',
        "forget my dentist reminder",
        "how do I delete photos from the memory card?",
        "remember that time at the lake?",
        "remember my dog?",
        "what do you remember about the lake?",
        "don't mention it",
        "I hate sarcasm",
        "my boss always writes in lowercase",
        "算了",
        "算了吧",
        "忘了带伞",
        "忘记带钥匙了",
        "忘了我刚才说的什么了",
        "别忘了吃饭",
        "别提了",
        "别开玩笑了",
    ],
)
def test_what_only_sounds_like_a_request(text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Please remember that Tom owes me £20.", "Tom owes me £20"),
        ("Can you remember that my locker is 12?", "my locker is 12"),
        ("Long day. Don't forget I take my tea black. How are you?", "I take my tea black"),
        ("Remember this: Ana is my sister. She is 30.", "Ana is my sister. She is 30"),
        ("pls remember im vegan, u keep forgetting", "im vegan"),
        ("帮我记住：门禁密码是4417", "门禁密码是4417"),
    ],
)
def test_remembering(text, kept):
    assert [(each.do, each.text) for each in found(text)] == [("remember", kept)]


@pytest.mark.parametrize("text", ["What do you remember about me?", "你都记得我什么？"])
def test_asking_to_see(text):
    assert [each.do for each in found(text)] == ["list_memories"]


@pytest.mark.parametrize(
    ("text", "kind", "wish"),
    [
        ("no more emojis", "no_emoji", "no more emojis"),
        ("you can call me Sunshine", "pet_name", "Sunshine"),
        ("please don't bring up my divorce again", "avoid_subject", "my divorce"),
        ("could you not bring Tom up?", "avoid_subject", "Tom"),
        ("you can mention my divorce again", "allow_subject", "my divorce"),
        ("别再提我前任了", "avoid_subject", "前任"),
        ("可以聊我前任了", "allow_subject", "前任"),
        ("from now on reply in French", "language", "fr"),
        ("from now on reply in haiku", None, "from now on reply in haiku"),
        ("stop apologising so much", None, "stop apologising so much"),
        ("以后用英文回答", "language", "en"),
    ],
)
def test_wishes(text, kind, wish):
    assert [(r.do, r.kind, r.text, r.at) for r in found(text)] == [("instruct", kind, wish, None)]


def test_a_wish_for_today_has_its_date():
    assert [each.at for each in found("no questions today")] == ["2027-03-10"]


def test_a_quotation_holds_the_request_and_no_more():
    (request,) = found("That was silly. Sorry, forget what I said about Tom, it's been a long day")
    assert request.quote == "Sorry, forget what I said about Tom"


@pytest.mark.parametrize(
    "text",
    ["Tom", "the Tom thing", "what I said about Tom", "Everything the user said about Tom."],
)
def test_the_words_around_a_subject_are_dropped(text):
    assert what_to_forget(text) == (None, "tom")


PIECES = [
    "forget ",
    "my ",
    "remember",
    ": ",
    "no emoji",
    "忘掉",
    "記住",
    "ß",
    "ﬁ",
    "，",
    ". ",
    '"',
    "\n",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join))
def test_a_quotation_is_always_a_slice_of_the_message(text):
    assert all(request.quote and request.quote in text for request in found(text))


@pytest.mark.parametrize("piece", ["please ", "ok, ", "请你", "stop the ", "just ", "我别再"])
def test_a_long_repetitive_message_holds_no_request(piece):
    for length in (230, 590, 100_000):
        assert found(piece * (length // len(piece)) + "keep 记") == []
