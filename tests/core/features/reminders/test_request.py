from datetime import UTC, datetime
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.features.reminders import request
from core.features.reminders.questions import settle
from core.features.reminders.request import Cancel, Draft, Listing, read, spot

WEDNESDAY = datetime(2027, 3, 10, 10, tzinfo=UTC)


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
        ("wake me up at 7", "wake up", "11 07:00"),
        ("提醒我20分钟后关火", "关火", "10 10:20"),
        ("明天下午三点开会，提前半小时提醒我", "开会", "11 14:30"),
        ("明天有个会，今晚八点提醒我准备材料", "准备材料", "10 20:00"),
        ("記得後天早上提醒我繳費，謝謝", "繳費", "12 09:00"),
        ("明早七点叫我起床", "起床", "11 07:00"),
    ],
)
def test_a_request(text, what, at):
    draft = spot(text)
    (schedule,) = settle(draft, WEDNESDAY, UTC)
    assert (draft.what, f"{schedule.start:%d %H:%M}") == (what, at)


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
        ("每天早上八点和晚上八点提醒我吃药", "10 20, 11 08, 11 20, 12 08"),
        ("remind me at 4pm to stretch every day please", "10 16, 11 16, 12 16, 13 16"),
    ],
)
def test_repeats_with_several_times_or_an_end(text, times):
    found = []
    for schedule in settle(spot(text), WEDNESDAY, UTC):
        for _ in range(4):
            if schedule:
                found.append(schedule.first(UTC))
                schedule = schedule.after(found[-1], UTC)
    assert ", ".join(f"{at:%d %H}" for at in sorted(found)[:4]) == times


@pytest.mark.parametrize(
    "text",
    [
        "you remind me of my sister",
        "that reminds me, I see her tomorrow",
        "remind me what we talked about yesterday",
        "these songs remind me to slow down",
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
    assert spot(text) is None


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("show me my reminders", Listing()),
        ("看看我的提醒", Listing()),
        ("cancel the reminder about mum", Cancel("mum")),
        ("delete reminder 2", Cancel("2")),
        ("取消吃药的提醒", Cancel("吃药")),
        ("不用提醒我开会了", Cancel("开会")),
        ("把所有提醒都删掉", Cancel(everything=True)),
    ],
)
def test_listing_and_cancelling(text, wanted):
    assert spot(text) == wanted


@given(st.text(alphabet=st.characters(exclude_categories=["Cs", "Cc"]), max_size=40))
def test_what_it_is_about_comes_only_from_the_persons_words(words):
    draft = read(f"in 5 minutes {words}")
    assert isinstance(draft, Draft)
    assert set(draft.what) <= set(f"in 5 minutes {words}")


def test_a_message_of_many_sentences_isnt_read_again_for_each():
    text = "remind me to stretch" + ". I" * 600 + " at 5pm"
    with mock.patch.object(request, "mentions", wraps=request.mentions) as read_times:
        assert request.apart(text) == (text, "")
    assert read_times.call_count < 20
