"""The local rules for reminders, as pure functions of a message and an agenda."""

from dataclasses import replace
from datetime import UTC, datetime
from unittest import mock
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.language.dates.written import read_schedules
from core.understanding.agenda import Agenda, AgendaItem, Question
from core.understanding.local.requests import reminders_new
from core.understanding.local.requests.reminders import find
from core.understanding.reading import Request


def march(*day_and_time):
    return datetime(2027, 3, *day_and_time, tzinfo=UTC).replace(tzinfo=None)


WEDNESDAY = datetime(2027, 3, 10, 10, tzinfo=UTC)
EMPTY = Agenda(WEDNESDAY, ZoneInfo("UTC"))
BUSY = replace(
    EMPTY,
    reminders=(
        AgendaItem("a", "call Mum", march(10, 17)),
        AgendaItem("b", "stretch", march(11, 8), "FREQ=DAILY"),
        AgendaItem("c", "go to the dentist", march(12, 15)),
        AgendaItem("d", "吃药", march(12, 20)),
    ),
)
RANG = replace(BUSY, rang=AgendaItem("e", "feed the cat", march(10, 9, 58)))


def when(request):
    return request.at and f"{datetime.fromisoformat(request.at):%d %H:%M}"


@pytest.mark.parametrize(
    ("text", "what", "at"),
    [
        ("Can you please remind me tomorrow to call Mum at five?", "call Mum", "11 17:00"),
        ("remind me at 5pm to book a table for Friday", "book a table for Friday", "10 17:00"),
        ("dentist tomorrow at 3pm, remind me an hour before", "dentist", "11 14:00"),
        ("tomorrow at 9 remind me about the rent", "the rent", "11 09:00"),
        ("Wick remind me in 10 min to check the oven", "check the oven", "10 10:10"),
        ("remind me to run for 30 minutes tomorrow at 6pm", "run for 30 minutes", "11 18:00"),
        ("remind me to cancel the alarm at noon", "cancel the alarm", "10 12:00"),
        ("set a reminder for 6pm to water the plants", "water the plants", "10 18:00"),
        ("don't let me forget the cake on Friday", "the cake", "12 09:00"),
        ("remind me two days before March 20 to buy a gift", "buy a gift", "18 09:00"),
        ("明天八点差十分提醒出门", "出门", "11 07:50"),
        ("Set new reminder for the bins on Thursday at 6:30 am", "the bins", "11 06:30"),
        ("remind me 7 tonight to stretch", "stretch", "10 19:00"),
        (
            "don't let me forget the milk tomorrow before I fly at 4",
            "the milk before I fly at 4",
            "11 09:00",
        ),
        ("remind me of the meeting tomorrow at 3pm", "the meeting", "11 15:00"),
        ("text me at 5pm to take the chicken out", "take the chicken out", "10 17:00"),
        ("set a timer for 12 minutes", None, "10 10:12"),
        ("set a 5-minute timer for the pasta", "the pasta", "10 10:05"),
        ("set an alarm for 7am", None, "11 07:00"),
        ("定个十分钟的闹钟", None, "10 10:10"),
        ("/remind move the car at 5pm", "move the car", "10 17:00"),
        ("I fly at 3pm. Remind me an hour before", "I fly", "10 14:00"),
        ("remind me to call Dr. Lee\nat 5pm", "call Dr. Lee", "10 17:00"),
        ("dentist on Friday, remind me at 8am", "dentist", "12 08:00"),
        ("party on Friday, remind me at 5pm to buy a gift", "buy a gift", "10 17:00"),
        ("wake me up at 7", "wake up", "11 07:00"),
        ("提醒我20分钟后关火", "关火", "10 10:20"),
        ("明天下午三点开会，提前半小时提醒我", "开会", "11 14:30"),
        ("明天有个会，今晚八点提醒我准备材料", "准备材料", "10 20:00"),
        ("記得後天早上提醒我繳費，謝謝", "繳費", "12 09:00"),
        ("明早七点叫我起床", "起床", "11 07:00"),
    ],
)
def test_a_request(text, what, at):
    (request,) = find(text, BUSY)
    assert (request.do, request.text, when(request)) == ("remind", what, at)


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("remind me to drink every 4 hours from 9am to 5pm", "10 13, 10 17, 11 09, 11 13"),
        ("每天9点到18点每四小时提醒我喝水", "10 13, 10 17, 11 09, 11 13"),
        ("remind me every day at 9pm to take it until Friday", "10 21, 11 21, 12 21"),
        (
            "remind me on the 1st and 15th of every month at 5pm to pay",
            "15 17, 01 17, 15 17, 01 17",
        ),
        ("remind me every day except Friday at 7am to stretch", "11 07, 13 07, 14 07, 15 07"),
        ("每天早上八点和晚上八点提醒我吃药", "10 20, 11 08, 11 20, 12 08"),
        ("remind me at 4pm to stretch every day please", "10 16, 11 16, 12 16, 13 16"),
    ],
)
def test_repeats_with_several_times_or_an_end(text, times):
    found = []
    for request in find(text, EMPTY):
        (schedule,) = read_schedules(request.at, request.zone, request.repeat, WEDNESDAY, UTC)
        for _ in range(4):
            if schedule:
                found.append(schedule.first(UTC))
                schedule = schedule.after(found[-1], UTC)
    assert ", ".join(f"{at:%d %H}" for at in sorted(found)[:4]) == times


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("remind me tomorrow after work to buy milk", "buy milk"),
        ("remind me to book a table for Friday", "book a table for Friday"),
        ("remind me to pay before Friday", "pay before Friday"),
        ("remind me two days after Easter Monday to buy chocolate", "buy chocolate"),
        ("明天下班后提醒我买菜", "买菜"),
        ("I need to be reminded to pray", "pray"),
    ],
)
def test_a_time_that_is_half_understood_is_a_doubt(text, what):
    (request,) = find(text, EMPTY)
    assert (request.text, request.at, bool(request.doubt)) == (what, None, True)


@pytest.mark.parametrize(
    "text",
    [
        "you remind me of my sister",
        "that reminds me, I see her tomorrow",
        "remind me what we talked about yesterday",
        "these songs remind me to slow down",
        "you remind me of my grandma, she used to call every Sunday",
        "Mondays remind me of school",
        "rainy days remind me of Sunday mornings",
        "can you remind me of your name?",
        "I set a reminder on my phone for 5pm",
        "that was a reminder that life is short",
        "I keep ignoring my reminders, what is wrong with me?",
        "I need to stop snoozing my alarm",
        "I have to set an alarm for 5am, ugh",
        "don't remind me about work",
        "what do you remember about me?",
        "my mum will check on me tonight",
        "tell me tomorrow's weather",
        "delete that message",
        "I'll make some tea and set an alarm for 7am",
        "Setting a 15-minute timer. Back soon",
        "please check with me before you decide. I'm away tomorrow",
        "delete the Mum messages",
        "my mum moved to Spain",
        "he said he'd ping me tomorrow",
        "I can't forget her face tonight",
        "it hit me today that I'm alone",
        "the reminder worked",
        "sorry, I'm so tired today",
        "会议改到三点了",
        "ugh, don't remind me",
        "my boss will text me at 5",
        "谢谢你提醒我",
        "我妈总是提醒我穿秋裤",
        "你提醒我了",
        "老板明天九点叫我去办公室",
        "叫我小明就好",
    ],
)
def test_talk_that_is_no_request(text):
    assert find(text, RANG) == []


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("show me my reminders", {"do": "list_reminders"}),
        ("what did I ask you to remind me about", {"do": "list_reminders"}),
        ("看看我的提醒", {"do": "list_reminders"}),
        ("cancel the reminder about mum", {"number": 1}),
        ("cancel the 5pm one", {"number": 1}),
        ("delete reminder 2", {"number": 2}),
        ("I don't need the dentist reminder anymore", {"number": 3}),
        ("cancel the timer", {"text": "the timer"}),
        ("取消吃药的提醒", {"number": 4}),
        ("不用提醒我吃药了", {"number": 4}),
        ("把所有提醒都删掉", {"kind": "everything"}),
    ],
)
def test_listing_and_cancelling(text, wanted):
    assert find(text, BUSY) == [Request(**{"do": "cancel_reminder", "quote": text, **wanted})]


@pytest.mark.parametrize(
    ("text", "number", "at"),
    [
        ("move the dentist reminder to 6pm", 3, "12 18:00"),
        ("move the dentist reminder from 3 to 6pm", 3, "12 18:00"),
        ("can you push the dentist back an hour", 3, "12 16:00"),
        ("reschedule the reminder to call mum to tomorrow", 1, "11 17:00"),
        ("move the 5pm reminder 30 minutes earlier", 1, "10 16:30"),
        ("change my stretch reminder to 7am", 2, "11 07:00"),
        ("/remind move 1 to Friday", 1, "12 17:00"),
        ("把吃药的提醒改到晚上九点", 4, "12 21:00"),
        ("吃药的提醒推迟半小时", 4, "12 20:30"),
    ],
)
def test_a_move_keeps_what_it_leaves_out(text, number, at):
    (request,) = find(text, BUSY)
    assert (request.do, request.number, when(request)) == ("change_reminder", number, at)


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("snooze that, 20 min", "10 10:20"),
        ("snooze", "10 10:10"),
        ("remind me again in 15 minutes", "10 10:15"),
        ("five more minutes", "10 10:05"),
        ("not now, in an hour", "10 11:00"),
        ("move it to 6pm", "10 18:00"),
        ("snooze till tomorrow", "11 09:00"),
        ("十分钟后再提醒我", "10 10:10"),
        ("推迟十分钟", "10 10:10"),
    ],
)
def test_a_snooze_gives_the_text_of_the_one_that_rang(text, at):
    (request,) = find(text, RANG)
    assert (request.do, request.text, when(request)) == ("remind", "feed the cat", at)


@pytest.mark.parametrize(
    ("text", "at", "repeat"),
    [
        ("could you text me every morning around 8? just a good morning", "11 08:00", "FREQ=DAILY"),
        ("can you check on me tonight around 11?", "10 23:00", None),
        ("can you ask me how it went tomorrow evening?", "11 19:00", None),
        ("每天早上八点跟我说早安", "11 08:00", "FREQ=DAILY"),
    ],
)
def test_asking_for_a_message(text, at, repeat):
    (request,) = find(text, EMPTY)
    assert (request.do, when(request), request.repeat) == ("write_to_me", at, repeat)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("cancel the dentist reminder and remind me at 6pm to cook", [None, "10 18:00"]),
        ("remind me tomorrow at 5pm to eat and at 6pm to run", ["11 17:00", "11 18:00"]),
        ("remind me at 5pm to eat. Tomorrow at 9, remind me to run", ["10 17:00", "11 09:00"]),
        ("明天八点提醒我吃药，九点提醒我开会", ["11 08:00", "11 09:00"]),
        ("remind me at 5pm to call the bank and cancel the alarm", ["10 17:00"]),
    ],
)
def test_several_requests_in_one_message(text, wanted):
    assert [when(request) for request in find(text, BUSY)] == wanted


def brief(request):
    return request.do, request.text or request.number, when(request) or request.doubt


@pytest.mark.parametrize(
    ("text", "first", "second"),
    [
        ("明天八点提醒我吃药，九点开会", "吃药", ("开会", "whether")),
        ("明天八点提醒我吃药十点提醒我开会", "吃药", ("开会", "11 10:00")),
        ("明天早上八点提醒我吃药，晚上八点再提醒一次", "吃药", ("吃药", "11 20:00")),
        ("remind me at 5pm to eat and call Jo at 7pm", "eat", ("call Jo", "whether")),
        ("remind me at 5pm to eat and again at 9pm", "eat", ("eat", "10 21:00")),
        ("remind me at 5pm to wash and dry and at 6pm to run", "wash and dry", ("run", "10 18:00")),
    ],
)
def test_a_second_time_is_never_left_in_the_first_task(text, first, second):
    one, other = find(text, EMPTY)
    assert (one.text, one.doubt, brief(other)[1:]) == (first, None, second)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("每天早上八点提醒我吃药，吃到下周三", ("remind", "吃药", "odd_repeat")),
        ("remind me daily at 8am to revise until my exam", ("remind", "revise", "odd_repeat")),
        ("can you remind me at 9pm to pack? just tonight", ("remind", "pack", "10 21:00")),
        ("bully me at 7pm into studying", ("remind", "studying", "whether")),
        ("明天九点催我交报告", ("remind", "交报告", "whether")),
        ("I'd like an alert for the parcel", ("remind", "the parcel", "when")),
        ("I need to move the dentist to Monday", ("change_reminder", 3, "whether")),
        ("吃药那个不用了", ("cancel_reminder", 4, "whether")),
        ("drop the dentist one", ("cancel_reminder", 3, None)),
    ],
)
def test_what_is_plain_is_done_and_the_rest_is_asked(text, wanted):
    assert list(map(brief, find(text, BUSY))) == [wanted]


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("10 more mins", "10 10:10"),
        ("等半小时吧", "10 10:30"),
        ("I'll try again tomorrow", "whether"),
    ],
)
def test_a_time_and_a_second_thought_just_after_a_ring(text, at):
    assert list(map(brief, find(text, RANG))) == [("remind", "feed the cat", at)]


def test_a_long_message_gets_a_question_only_where_it_plainly_asks():
    story = "It has been such a hard week and I can't think straight. " * 8
    assert find(story + "Set an alarm for it, maybe.", EMPTY) == []
    assert [each.doubt for each in find(story + "Remind me to eat.", EMPTY)] == ["when"]


def test_in_a_long_message_only_the_sentence_that_asks_is_read():
    asks = "Could you check in with me in 20 minutes?"
    before, after = "I was up at 2am. It's been a long day. ", " The essay is due tomorrow." * 3
    (request,) = find(before + asks + after, EMPTY)
    assert (request.quote, request.text, when(request)) == (asks, None, "10 10:20")


def test_hours_after_a_ring_only_plain_words_snooze_it():
    agenda = replace(RANG, now=WEDNESDAY.replace(hour=12))
    found = [find(text, agenda) for text in ("move it to 6pm", "five more minutes", "snooze it")]
    assert list(map(len, found)) == [0, 0, 1]


def test_a_number_means_the_list_as_it_was_shown():
    shown = Question(request=Request(do="list_reminders"), keys=("gone", "a", "b"))
    agenda = replace(BUSY, question=shown)
    assert [find(f"cancel {n}", agenda)[0].number for n in (1, 2, 3)] == [0, 1, 2]


_PIECES = (
    *("remind me", "/remind", "to", "at 7", "tomorrow", "every day", "and", ",", ".", "cancel"),
    *("the", "reminder", "move", "it", "snooze", "20 min", "timer", "set a", "text me", "Mum"),
    *("提醒我", "明天", "三点", "改到", "取消", "1", "İß", "\n", "back", "9999 years", "second"),
)


@given(
    st.lists(st.sampled_from(_PIECES), max_size=9).map(" ".join),
    st.sampled_from([None, "remind", "change_reminder", "cancel_reminder"]),
    st.sampled_from(["", "?"]),
)
def test_any_message_is_quoted_word_for_word(text, about, asked):
    question = about and Question(text=asked, request=Request(do=about), keys=("a",))
    for request in find(text, replace(RANG, question=question)):
        assert request.quote and request.quote in text
        assert not (request.doubt and request.at)


@given(st.text(alphabet=st.characters(exclude_categories=["Cs", "Cc"]), max_size=40))
def test_what_it_is_about_comes_only_from_the_persons_words(words):
    for request in find(f"/remind in 5 minutes {words}", EMPTY):
        assert set(request.text or "") <= set(f"in 5 minutes {words}")


def test_a_message_of_many_sentences_isnt_read_again_for_each():
    text = "remind me to stretch" + ". I" * 600 + " at 5pm"
    with mock.patch.object(reminders_new, "mentions", wraps=reminders_new.mentions) as read_times:
        assert [request.text for request in find(text, EMPTY)] == ["stretch"]
    assert read_times.call_count < 20
